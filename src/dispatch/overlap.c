/* The known races. Both are in ggml, the library of llama.cpp and Ollama, whose allocator may give a fused kernel's
 * output the memory of its input. It has avoided that since llama.cpp's pull requests 19916 and 21566. */
#include "dispatch/overlap.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_OUTPUTS = 2,
    ELEMENT_BYTES = 4
};

typedef struct Call {
    const OverlapRule *rule;
    const ProgramKernel *kernel;
    const uint32_t *grid;
    const char *parameters;
} Call;

/* What a pointer parameter reaches, in elements. */
typedef struct Reach {
    unsigned parameter;
    int64_t elements;
} Reach;

typedef struct Accesses {
    Reach input;
    Reach outputs[MAX_OUTPUTS];
} Accesses;

/* A mangled name holds the types of the parameters, so it tells one version of a kernel from another. */
struct OverlapRule {
    const char *prefix;
    const char *signature;
    uint32_t parameter_count;
    unsigned first_integer; /* the position of that parameter */
    Accesses (*describe)(const Call *call);
};

static uint64_t parameter(const Call *call, unsigned position)
{
    const ProgramParameter *place = &call->kernel->parameters[position];
    uint64_t value = 0;
    memcpy(&value, call->parameters + place->offset, MIN(place->size, sizeof value));
    return value;
}

static int64_t integer(const Call *call, unsigned number)
{
    return (int32_t)parameter(call, call->rule->first_integer + number);
}

/* mul_mat_vec_f, fused with a gate. The grid is rows by channels by samples. */
static Accesses describe_gated_product(const Call *call)
{
    enum {
        VECTOR_POINTER = 1,
        EXPERTS_POINTER = 2,
        RESULT_POINTER = 4
    };
    enum {
        PAIRS = 0,
        VECTOR_CHANNELS = 1,
        VECTOR_CHANNEL_STRIDE = 7,
        RESULT_CHANNEL_STRIDE = 8,
        VECTOR_SAMPLE_STRIDE = 11,
        RESULT_SAMPLE_STRIDE = 12
    };
    int64_t channels = call->grid[1];
    int64_t last_sample = call->grid[2] - 1;
    int64_t read_channels = parameter(call, EXPERTS_POINTER) ? MIN(channels, integer(call, VECTOR_CHANNELS)) : channels;
    return (Accesses){
        .input = {VECTOR_POINTER, 2 * integer(call, PAIRS) +
                                      (read_channels - 1) * integer(call, VECTOR_CHANNEL_STRIDE) +
                                      last_sample * integer(call, VECTOR_SAMPLE_STRIDE)},
        .outputs = {{RESULT_POINTER, call->grid[0] + (channels - 1) * integer(call, RESULT_CHANNEL_STRIDE) +
                                         last_sample * integer(call, RESULT_SAMPLE_STRIDE)}},
    };
}

/* topk_moe_cuda, which takes logits and gives weights and numbers of experts. One warp does each row, so a single row
 * is safe. The first argument of the template is the number of experts. */
static Accesses describe_router(const Call *call)
{
    int64_t experts = (int32_t)strtol(call->kernel->name + strlen(call->rule->prefix), NULL, 10);
    int64_t rows = integer(call, 0);
    return (Accesses){{0, rows > 1 ? rows * experts : 0}, {{1, rows * integer(call, 1)}, {2, rows * experts}}};
}

static const OverlapRule rules[] = {
    {"_Z13mul_mat_vec_fI", "Lb1EEvPKT_PKfPKi31ggml_cuda_mm_fusion_args_devicePfiiiii5uint3iii", 18, 5,
     describe_gated_product},
    {"_Z13topk_moe_cudaILi", "EEvPKfPfPiiif", 6, 3, describe_router},
    {"_Z13topk_moe_cudaILi", "EEvPKfPfPiS2_iiff15topk_moe_config", 9, 4, describe_router},
};

const OverlapRule *overlap_rule(const ProgramKernel *kernel)
{
    for (const OverlapRule *rule = rules; rule < rules + COUNT_OF(rules); rule++)
        if (kernel->parameter_count == rule->parameter_count &&
            strncmp(kernel->name, rule->prefix, strlen(rule->prefix)) == 0 && strstr(kernel->name, rule->signature))
            return rule;
    return NULL;
}

bool overlap_find(const OverlapRule *rule, const ProgramKernel *kernel, const uint32_t grid[3], const char *parameters,
                  Overlap *input)
{
    Call call = {rule, kernel, grid, parameters};
    Accesses accesses = rule->describe(&call);
    if (accesses.input.elements <= 0)
        return false;
    *input = (Overlap){parameter(&call, accesses.input.parameter), (uint64_t)accesses.input.elements * ELEMENT_BYTES,
                       kernel->parameters[accesses.input.parameter].offset};
    for (const Reach *output = accesses.outputs; output < accesses.outputs + MAX_OUTPUTS; output++) {
        uint64_t start = parameter(&call, output->parameter);
        if (output->elements > 0 && start < input->address + input->bytes &&
            input->address < start + (uint64_t)output->elements * ELEMENT_BYTES)
            return true;
    }
    return false;
}
