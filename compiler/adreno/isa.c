/* The tables of opcodes and operands, and what an instruction reads and writes. */
#include "adreno/isa.h"

const AdrenoOpcodeInfo adreno_opcodes[OP_COUNT] = {
    [OP_NONE] = {.name = "none", .category = CATEGORY_PSEUDO, .format = FORMAT_PSEUDO},
#define OP(constant, name, category, format, sources, traits, number)                                        \
    [OP_##constant] = {name, CATEGORY_##category, FORMAT_##format, sources, number, traits},
#include "adreno/opcodes.def"
#undef OP
};

const AdrenoFloat adreno_float_table[FLOAT_TABLE_SIZE] = {
    {"0.0", 0x00000000, 0x0000},        {"0.5", 0x3f000000, 0x3800},       {"1.0", 0x3f800000, 0x3c00},
    {"2.0", 0x40000000, 0x4000},        {"e", 0x402df854, 0x4170},         {"pi", 0x40490fdb, 0x4248},
    {"1/pi", 0x3ea2f983, 0x3518},       {"1/log2(e)", 0x3f317218, 0x398c}, {"log2(e)", 0x3fb8aa3b, 0x3dc5},
    {"1/log2(10)", 0x3e9a209b, 0x34d1}, {"log2(10)", 0x40549a78, 0x42a5},  {"4.0", 0x40800000, 0x4400},
};

unsigned adreno_written_mask(const AdrenoInstruction *instruction)
{
    if (instruction->destination.kind == OPERAND_NONE || instruction->opcode == OP_ALIAS)
        return 0;
    if (instruction->opcode == OP_RESINFO)
        return 7;
    switch (adreno_category(instruction->opcode)) {
    case CATEGORY_TEXTURE: return instruction->write_mask;
    case CATEGORY_MEMORY:
        return (1U << (instruction->last_component + 1) * adreno_data_words(instruction)) - 1;
    default: return (2U << instruction->repeat) - 1;
    }
}

static unsigned texture_source_size(const AdrenoInstruction *instruction, unsigned source)
{
    unsigned flags = instruction->flags;
    unsigned dimensions = flags & FLAG_3D ? 3 : 2;
    if (source == SOURCE_DESCRIPTOR)
        return 2;
    if (!adreno_has_trait(instruction->opcode, TRAIT_SAMPLER) || flags & FLAG_LINEAR)
        return 1;
    if (source == SOURCE_DATA)
        return (flags & FLAG_OFFSETS ? dimensions : 0) + adreno_source_count(instruction->opcode) - 1 +
               !!(flags & FLAG_CLAMP);

    unsigned size = dimensions + __builtin_popcount(flags & (FLAG_SHADOW | FLAG_ARRAY | FLAG_PROJECTIVE));
    if (adreno_has_trait(instruction->opcode, TRAIT_GRADIENTS))
        return MAX(size, 4) + 2 * dimensions;
    return size + (instruction->opcode == OP_ISAMM);
}

static unsigned memory_source_size(const AdrenoInstruction *instruction, unsigned source)
{
    AdrenoOpcode opcode = instruction->opcode;
    if (source == SOURCE_DESCRIPTOR)
        return 1;
    /* The result of an atomic through a descriptor comes first in that run. */
    if (source == SOURCE_DATA)
        return adreno_data_words(instruction) *
               (instruction->last_component + 1 + adreno_has_trait(opcode, TRAIT_COMPARAND) +
                (adreno_format(opcode) == FORMAT_BUFFER_ATOMIC));
    if (opcode == OP_STC)
        return instruction->last_component + 1;
    if (adreno_has_trait(opcode, TRAIT_GLOBAL))
        return 2;
    return instruction->flags & FLAG_TYPED ? instruction->last_dimension + 1 : 1;
}

unsigned adreno_source_size(const AdrenoInstruction *instruction, unsigned source)
{
    switch (adreno_category(instruction->opcode)) {
    case CATEGORY_TEXTURE: return texture_source_size(instruction, source);
    case CATEGORY_MEMORY: return memory_source_size(instruction, source);
    default: return instruction->opcode == OP_BARY_F && source == 1 ? 2 : 1;
    }
}

AdrenoTextureModeInfo adreno_texture_mode(const AdrenoInstruction *instruction)
{
    static const AdrenoTextureModeInfo modes[] = {
        [TEXTURE_BOUND_UNIFORM] = {.has_index_registers = true, .is_uniform = true},
        [TEXTURE_BOUND_NONUNIFORM] = {.has_index_registers = true},
        [TEXTURE_UNIFORM] = {.is_bindless = true, .has_index_registers = true, .is_uniform = true},
        [TEXTURE_NONUNIFORM] = {.is_bindless = true, .has_index_registers = true},
        [TEXTURE_IMMEDIATE] = {.is_bindless = true},
        [TEXTURE_A1_UNIFORM] = {.is_bindless = true,
                                .has_index_registers = true,
                                .is_uniform = true,
                                .reads_a1 = true},
        [TEXTURE_A1_NONUNIFORM] = {.is_bindless = true, .has_index_registers = true, .reads_a1 = true},
        [TEXTURE_A1_IMMEDIATE] = {.is_bindless = true, .reads_a1 = true},
    };
    return instruction->flags & FLAG_EXTENDED ? modes[instruction->mode] : (AdrenoTextureModeInfo){0};
}

bool adreno_runs_on_scalar_alu(const AdrenoInstruction *instruction)
{
    AdrenoOperand source = instruction->sources[0];
    if (instruction->opcode == OP_MOV)
        return adreno_is_shared(instruction->destination) &&
               (source.kind != OPERAND_REGISTER || adreno_is_shared(source));
    return adreno_is_alu(instruction->opcode) &&
           (adreno_is_shared(instruction->destination) || instruction->destination.is_uniform);
}

bool adreno_reads_a0(const AdrenoInstruction *instruction)
{
    const AdrenoOperand *sources = instruction->sources;
    return adreno_is_relative(instruction->destination) || adreno_is_relative(sources[0]) ||
           adreno_is_relative(sources[1]) || adreno_is_relative(sources[2]);
}

bool adreno_reads_a1(const AdrenoInstruction *instruction)
{
    return adreno_texture_mode(instruction).reads_a1 || instruction->opcode == OP_LDC_K ||
           instruction->flags & FLAG_PLUS_A1;
}
