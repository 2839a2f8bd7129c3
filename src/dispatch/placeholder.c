/* Tells a placeholder from a kernel that is meant to do little, by the size of the machine code beside it. */
#include "dispatch/placeholder.h"

#include "ptx/module.h"

enum {
    LARGEST_SLICE = 32 << 10,
    /* Machine code for idle instructions takes at most half of this. */
    MACHINE_BYTES_PER_KERNEL = 512,
    MACHINE_BYTES_PER_INSTRUCTION = 128
};

/* What it takes to choose a thread, and to call printf or assert. A callee with a body is judged by that. */
static bool is_idle(const PtxInstruction *instruction)
{
    switch (instruction->opcode) {
    case PTX_OP_LD:
    case PTX_OP_ST:
        return instruction->spaces[0] == PTX_SPACE_PARAM || instruction->spaces[0] == PTX_SPACE_LOCAL;
    case PTX_OP_ADD:
    case PTX_OP_AND:
    case PTX_OP_BRA:
    case PTX_OP_BRKPT:
    case PTX_OP_CALL:
    case PTX_OP_CVT:
    case PTX_OP_CVTA:
    case PTX_OP_EXIT:
    case PTX_OP_MOV:
    case PTX_OP_OR:
    case PTX_OP_RET:
    case PTX_OP_SETP:
    case PTX_OP_TRAP:
        return true;
    default:
        return false;
    }
}

static bool count_if_idle(const PtxModule *module, size_t *count)
{
    *count = 0;
    for (uint32_t i = 0; i < module->function_count; i++) {
        const PtxFunction *function = module->functions[i];
        for (uint32_t j = 0; j < function->instruction_count; j++)
            if (!is_idle(&function->instructions[j]))
                return false;
        *count += function->instruction_count;
    }
    return true;
}

/* A slice that does not parse is left for the compiler to report. */
CUresult placeholder_refuse(const Source *source, const char *slice, size_t size, Arena *arena, Diagnostic *diagnostic)
{
    PtxModule *module;
    size_t count;
    if (!source->image.machine_code.size || size > LARGEST_SLICE ||
        ptx_parse_slice(arena, slice, size, &module, diagnostic) != CUDA_SUCCESS || !count_if_idle(module, &count))
        return CUDA_SUCCESS;
    size_t machine_bytes = image_machine_code_bytes(&source->image, module->kernel->name);
    if (machine_bytes <= MACHINE_BYTES_PER_KERNEL + count * MACHINE_BYTES_PER_INSTRUCTION)
        return CUDA_SUCCESS;
    return diagnose(diagnostic, CUDA_ERROR_NOT_SUPPORTED,
                    "the PTX (for sm_%u) of kernel %.1500s is a placeholder: only its NVIDIA machine code (for sm_%u) "
                    "does the work; rebuild with PTX for compute_%u",
                    module->target, module->kernel->name, source->image.machine_code.target,
                    source->image.machine_code.target);
}
