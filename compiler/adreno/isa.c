/* What an instruction reads and writes, and how long it takes. */
#include "adreno/formats.h"

unsigned adreno_category(AdrenoOpcode opcode)
{
    return adreno_formats[adreno_opcodes[opcode].format].category;
}

unsigned adreno_written_mask(const AdrenoInstruction *instruction)
{
    if (instruction->destination.kind == OPERAND_NONE)
        return 0;
    if (instruction->opcode == A6_RESINFO)
        return 7;
    unsigned category = adreno_category(instruction->opcode);
    if (category == 5)
        return instruction->write_mask;
    return (2U << (category == 6 ? instruction->last_component : instruction->repeat)) - 1;
}

static unsigned texture_source_size(const AdrenoInstruction *instruction, unsigned source)
{
    unsigned flags = instruction->flags;
    unsigned dimensions = flags & A6_3D ? 3 : 2;
    if (source == SOURCE_DESCRIPTOR)
        return 2;
    if (!adreno_has_trait(instruction->opcode, TRAIT_SAMPLER) || flags & A6_LINEAR)
        return 1;
    if (source == SOURCE_DATA)
        return (flags & A6_OFFSETS ? dimensions : 0) + adreno_opcodes[instruction->opcode].source_count - 1 +
               !!(flags & A6_CLAMP);

    unsigned size = dimensions + __builtin_popcount(flags & (A6_SHADOW | A6_ARRAY | A6_PROJECTIVE));
    if (adreno_has_trait(instruction->opcode, TRAIT_GRADIENTS))
        return MAX(size, 4) + 2 * dimensions;
    return size + (instruction->opcode == A6_ISAMM);
}

static unsigned memory_source_size(const AdrenoInstruction *instruction, unsigned source)
{
    AdrenoOpcode opcode = instruction->opcode;
    AdrenoFormat format = adreno_opcodes[opcode].format;
    if (source == SOURCE_DESCRIPTOR)
        return 1;
    if (source == SOURCE_DATA) {
        bool compares = opcode == A6_BUFFER_ATOMIC_CMPXCHG || opcode == A6_SHARED_ATOMIC_CMPXCHG ||
                        opcode == A6_GLOBAL_ATOMIC_CMPXCHG;
        return instruction->last_component + 1 + compares + (format == FORMAT_BUFFER_ATOMIC);
    }
    if (opcode == A6_STC)
        return instruction->last_component + 1;
    if (adreno_has_trait(opcode, TRAIT_GLOBAL))
        return 2;
    return instruction->flags & A6_TYPED ? instruction->last_dimension + 1 : 1;
}

unsigned adreno_source_size(const AdrenoInstruction *instruction, unsigned source)
{
    switch (adreno_category(instruction->opcode)) {
    case 5: return texture_source_size(instruction, source);
    case 6: return memory_source_size(instruction, source);
    default: return instruction->opcode == A6_BARY_F && source == 1 ? 2 : 1;
    }
}

bool adreno_reads_a1(const AdrenoInstruction *instruction)
{
    if (instruction->flags & A6_EXTENDED)
        return instruction->mode == A6_TEXTURE_A1_UNIFORM || instruction->mode == A6_TEXTURE_A1_NONUNIFORM ||
               instruction->mode == A6_TEXTURE_A1_IMMEDIATE;
    return instruction->opcode == A6_LDC_K || instruction->flags & A6_PLUS_A1;
}

unsigned adreno_cycles(const AdrenoInstruction *instruction)
{
    switch (instruction->opcode) {
    case A6_JUMP:
    case A6_BR:
    case A6_BRAO:
    case A6_BRAA: return 0;
    case A6_SWZ: return 2;
    default:
        return adreno_category(instruction->opcode) < 4 ? 1 + instruction->repeat + instruction->nops : 0;
    }
}
