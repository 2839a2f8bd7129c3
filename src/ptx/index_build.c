/* Builds the index from the symbols of a parsed module. */
#include <stdlib.h>

#include "base/kernel_abi.h"
#include "ptx/index_layout.h"

/* C++ keeps the low bit of a pointer to a member function for itself, so ids are spaced like addresses. */
enum {
    FUNCTION_ID_STEP = 8
};

typedef struct Builder {
    Parser parser;
    PtxIndex head;
    Text arrays[INDEX_ARRAY_COUNT];
    PtxIndex *index;
    Arena reach_arena;
} Builder;

static const size_t item_sizes[INDEX_ARRAY_COUNT] = {
    [INDEX_KERNELS] = sizeof(PtxIndexKernel),
    [INDEX_PARAMETERS] = sizeof(PtxIndexParameter),
    [INDEX_VARIABLES] = sizeof(PtxIndexVariable),
    [INDEX_KERNEL_ORDER] = sizeof(IndexName),
    [INDEX_VARIABLE_ORDER] = sizeof(IndexName),
    [INDEX_SYMBOLS] = sizeof(IndexSymbol),
    [INDEX_REFERENCES] = sizeof(uint32_t),
    [INDEX_ADDRESS_TAKEN] = sizeof(uint32_t),
    [INDEX_RUNS] = sizeof(InitialRun),
    [INDEX_DATA] = 1,
    [INDEX_NAMES] = 1,
};

/* Returns the position of the first item. */
static uint32_t append(Builder *builder, IndexArray array, const void *items, size_t count)
{
    uint32_t first = builder->head.arrays[array].count;
    if (count)
        text_append(&builder->arrays[array], builder->parser.arena, items, count * item_sizes[array]);
    builder->head.arrays[array].count += count;
    return first;
}

static bool has_storage(const Symbol *symbol)
{
    return symbol->variable && symbol->is_defined && symbol->variable->space != PTX_SPACE_SHARED;
}

static void place_variables(Builder *builder, PtxSpace space, uint64_t limit)
{
    Parser *parser = &builder->parser;
    PtxIndex *head = &builder->head;
    for (size_t i = 0; i < parser->symbols.count; i++) {
        PtxVariable *variable = parser->symbols.items[i]->variable;
        if (!has_storage(parser->symbols.items[i]) || variable->space != space)
            continue;
        uint32_t alignment = variable->indirect ? sizeof(uint64_t) : variable->alignment;
        variable->placement = align_up(head->storage_bytes, alignment);
        head->storage_bytes = variable->placement + (variable->indirect ? sizeof(uint64_t) : variable->size);
        head->storage_alignment = MAX(head->storage_alignment, alignment);
        if (head->storage_bytes - KERNEL_FIRST_PLACEMENT > limit)
            parser_fail(parser, variable->location, "with '%s', .%s variables take more than %llu bytes",
                        variable->name, ptx_space_name(space), (unsigned long long)limit);
    }
}

static void number_functions(Builder *builder)
{
    for (size_t i = 0; i < builder->parser.symbols.count; i++) {
        const Symbol *symbol = builder->parser.symbols.items[i];
        if (symbol->is_address_taken)
            symbol->function->id = FUNCTION_ID_STEP * (append(builder, INDEX_ADDRESS_TAKEN, &symbol->number, 1) + 1);
    }
}

static void add_kernel(Builder *builder, const Symbol *symbol, uint32_t name)
{
    const PtxFunction *function = symbol->function;
    PtxIndexKernel kernel = {
        .parameter_count = function->parameter_count,
        .parameter_bytes = function->parameter_bytes,
        .min_blocks = function->min_blocks,
        .max_registers = function->max_registers,
        .reads_row = symbol->reads_row,
        .name = name,
        .first_parameter = builder->head.arrays[INDEX_PARAMETERS].count,
        .symbol = symbol->number,
    };
    memcpy(kernel.max_threads, function->max_threads, sizeof kernel.max_threads);
    memcpy(kernel.required_threads, function->required_threads, sizeof kernel.required_threads);
    memcpy(kernel.required_cluster, symbol->required_cluster, sizeof kernel.required_cluster);
    for (uint32_t i = 0; i < function->parameter_count; i++) {
        const PtxVariable *parameter = function->variables[i];
        append(builder, INDEX_PARAMETERS, &(PtxIndexParameter){parameter->placement, parameter->size}, 1);
    }
    append(builder, INDEX_KERNEL_ORDER, &(IndexName){name, append(builder, INDEX_KERNELS, &kernel, 1)}, 1);
}

static void describe_function(Builder *builder, const Symbol *symbol, IndexSymbol *entry)
{
    const char *text = builder->parser.module.text;
    const PtxFunction *function = symbol->function;
    entry->flags |= SYMBOL_FUNCTION | (function->is_kernel ? SYMBOL_KERNEL : 0) | (symbol->aliasee ? SYMBOL_ALIAS : 0) |
                    (symbol->calls_indirectly ? SYMBOL_CALLS_INDIRECTLY : 0);
    entry->placement = (symbol->aliasee ?: symbol)->function->id;
    entry->size = symbol->local_bytes;
    entry->begin = symbol->begin.text - text;
    entry->header_end = symbol->header_end - text;
    entry->end = (symbol->end ?: symbol->header_end) - text;
    entry->line = symbol->begin.line;
    entry->first_reference = append(builder, INDEX_REFERENCES, symbol->references.items, symbol->references.count);
    entry->reference_count = symbol->references.count;
    entry->first_inner = symbol->first_inner;
    entry->inner_count = symbol->inner_count;
    entry->hash = hash_bytes(symbol->begin.text, entry->end - entry->begin);
    if (symbol->aliasee)
        entry->hash = hash_append(entry->hash, symbol->aliasee->name, strlen(symbol->aliasee->name));
    if (function->is_kernel && symbol->is_defined && !symbol->is_hidden)
        add_kernel(builder, symbol, entry->name);
}

static void describe_variable(Builder *builder, const Symbol *symbol, IndexSymbol *entry)
{
    const PtxVariable *variable = symbol->variable;
    entry->flags |= variable->indirect ? SYMBOL_MANAGED : 0;
    entry->placement = variable->placement;
    entry->size = variable->size;
    entry->space = variable->space;
    entry->type = variable->type;
    entry->vector = variable->vector;
    entry->alignment = variable->alignment;
    entry->line = variable->location.line;
    uint64_t facts[] = {entry->flags, entry->size, entry->space, entry->type, entry->vector, entry->alignment};
    entry->hash = hash_append(hash_bytes(facts, sizeof facts), symbol->name, strlen(symbol->name));
    if (!has_storage(symbol))
        return;
    PtxIndexVariable stored = {
        .size = variable->size,
        .placement = variable->placement,
        .alignment = variable->alignment,
        .space = variable->space,
        .type = variable->type,
        .managed = variable->indirect,
        .name = entry->name,
        .symbol = symbol->number,
        .first_run = symbol->first_run,
        .run_count = symbol->run_count,
    };
    entry->position = append(builder, INDEX_VARIABLES, &stored, 1);
    if (!symbol->is_hidden)
        append(builder, INDEX_VARIABLE_ORDER, &(IndexName){entry->name, entry->position}, 1);
}

static void add_symbol(Builder *builder, const Symbol *symbol)
{
    IndexSymbol entry = {
        .number = symbol->number,
        .name = append(builder, INDEX_NAMES, symbol->name, strlen(symbol->name) + 1),
        .flags = (symbol->is_defined ? SYMBOL_DEFINED : 0) | (symbol->is_hidden ? SYMBOL_INNER : 0),
    };
    if (symbol->function)
        describe_function(builder, symbol, &entry);
    else
        describe_variable(builder, symbol, &entry);
    append(builder, INDEX_SYMBOLS, &entry, 1);
}

typedef struct SortedName {
    const char *text;
    IndexName item;
} SortedName;

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const SortedName *)a)->text, ((const SortedName *)b)->text);
}

static void sort_names(Builder *builder, IndexArray order)
{
    IndexName *items = (IndexName *)builder->arrays[order].bytes;
    size_t count = builder->head.arrays[order].count;
    SortedName *sorted = ARENA_ARRAY(builder->parser.arena, SortedName, count);
    for (size_t i = 0; i < count; i++)
        sorted[i] = (SortedName){builder->arrays[INDEX_NAMES].bytes + items[i].name, items[i]};
    qsort(sorted, count, sizeof *sorted, compare_names);
    for (size_t i = 0; i < count; i++)
        items[i] = sorted[i].item;
}

static void flatten(Builder *builder)
{
    PtxIndex *head = &builder->head;
    head->kernel_count = head->arrays[INDEX_KERNELS].count;
    head->variable_count = head->arrays[INDEX_VARIABLES].count;
    head->size = sizeof *head;
    for (IndexArray array = 0; array < INDEX_ARRAY_COUNT; array++) {
        head->arrays[array].offset = head->size;
        head->size = align_up(head->size + builder->arrays[array].length, sizeof(uint64_t));
    }
    builder->index = calloc(1, head->size);
    if (!builder->index)
        arena_abandon(builder->parser.arena, CUDA_ERROR_OUT_OF_MEMORY);
    *builder->index = *head;
    for (IndexArray array = 0; array < INDEX_ARRAY_COUNT; array++)
        memcpy((char *)builder->index + head->arrays[array].offset, text_string(&builder->arrays[array]),
               builder->arrays[array].length);
}

static void lay_out(void *data)
{
    Builder *builder = data;
    const Parser *parser = &builder->parser;
    builder->head = (PtxIndex){
        .format = PTX_INDEX_FORMAT,
        .version = parser->module.version,
        .target = parser->module.target,
        .storage_alignment = KERNEL_FIRST_PLACEMENT,
        .storage_bytes = KERNEL_FIRST_PLACEMENT,
        .constant_begin = KERNEL_FIRST_PLACEMENT,
        .text_size = builder->head.text_size,
    };
    place_variables(builder, PTX_SPACE_CONST, PTX_MAX_CONSTANT_BYTES);
    builder->head.constant_end = builder->head.storage_bytes;
    place_variables(builder, PTX_SPACE_GLOBAL, PTX_MAX_STORAGE_BYTES);
    number_functions(builder);
    for (size_t i = 0; i < parser->symbols.count; i++)
        add_symbol(builder, parser->symbols.items[i]);
    append(builder, INDEX_RUNS, parser->runs.items, parser->runs.count);
    builder->arrays[INDEX_DATA] = parser->data;
    builder->head.arrays[INDEX_DATA].count = parser->data.length;
    sort_names(builder, INDEX_KERNEL_ORDER);
    sort_names(builder, INDEX_VARIABLE_ORDER);
    flatten(builder);
}

static void summarize(const PtxIndex *index, PtxIndexKernel *kernel, const Reach *reach)
{
    uint32_t header[] = {index->version, index->target};
    uint64_t local_bytes = 0;
    kernel->hash = hash_append(index_symbol(index, kernel->symbol)->hash, header, sizeof header);
    for (size_t i = 0; i < reach->symbols.count; i++) {
        const Reached *reached = &reach->symbols.items[i];
        uint64_t facts[] = {reached->symbol->hash.low, reached->symbol->hash.high, reached->placement};
        kernel->hash = hash_append(kernel->hash, facts, sizeof facts);
        local_bytes += reached->symbol->flags & SYMBOL_FUNCTION ? reached->symbol->size : 0;
    }
    kernel->local_bytes = MIN(local_bytes, UINT32_MAX);
    kernel->static_shared_bytes = reach->static_shared_bytes;
    kernel->dynamic_shared_offset = reach->dynamic_shared_offset;
}

static void summarize_kernels(void *data)
{
    Builder *builder = data;
    Parser *parser = &builder->parser;
    unsigned shared_limit = parser->has_specific_target ? PTX_MAX_SPECIFIC_SHARED_BYTES : PTX_MAX_STATIC_SHARED_BYTES;
    uint64_t steps = 0;
    parser->scratch = &builder->reach_arena;
    for (uint32_t i = 0; i < builder->index->kernel_count; i++) {
        PtxIndexKernel *kernel = (PtxIndexKernel *)ptx_index_kernel(builder->index, i);
        const PtxFunction *function = parser->symbols.items[kernel->symbol]->function;
        arena_reset(&builder->reach_arena);
        Reach reach = index_reach(builder->index, kernel, &builder->reach_arena);
        if (reach.static_shared_bytes > shared_limit)
            parser_fail(parser, function->location, "'%s' declares more than %u bytes of shared memory", function->name,
                        shared_limit);
        steps += reach.steps;
        if (steps > PTX_MAX_REACH)
            parser_fail(parser, function->location, "the kernels together reach more than %d references",
                        PTX_MAX_REACH);
        summarize(builder->index, kernel, &reach);
    }
}

static CUresult build(Builder *builder)
{
    TRY(parse_text(&builder->parser));
    TRY(arena_run(builder->parser.arena, lay_out, builder));
    return arena_run(&builder->reach_arena, summarize_kernels, builder);
}

CUresult ptx_index_build(const char *name, const char *text, size_t size, PtxIndex **index, Diagnostic *diagnostic)
{
    Arena arena = {0};
    Builder builder = {.parser = {.arena = &arena, .mode = PARSE_MODULE, .diagnostic = diagnostic}};
    builder.parser.module = (PtxModule){.name = name, .text = text, .text_size = size};
    builder.head.text_size = size;
    CUresult result = build(&builder);
    arena_free(&builder.reach_arena);
    arena_free(&arena);
    if (result == CUDA_SUCCESS)
        *index = builder.index;
    else
        free(builder.index);
    return result;
}
