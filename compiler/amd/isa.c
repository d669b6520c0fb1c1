/* The opcode table, constants, and the sizes of operands. */
#include "amd/isa.h"

/* Short names for the properties in the rows. */
enum {
    COMMUTES = AMD_COMMUTES,
    SETS_SCC = AMD_SETS_SCC,
    TESTS_RESULT = AMD_SETS_SCC | AMD_TESTS_RESULT,
    READS_SCC = AMD_READS_SCC,
    SETS_EXEC = AMD_SETS_EXEC,
    READS_EXEC = AMD_READS_EXEC,
    SAVES_EXEC = AMD_READS_EXEC | AMD_SETS_EXEC | AMD_SETS_SCC,
    IGNORES_EXEC = AMD_IGNORES_EXEC,
    ACCUMULATES = AMD_ACCUMULATES,
    CARRIES = AMD_CARRIES,
    QUARTER_RATE = AMD_QUARTER_RATE,
    ONE_FORM = AMD_ONE_FORM,
    READS_VCC = AMD_READS_VCC,
    SCALAR_RESULT = AMD_SCALAR_RESULT,
    DUAL_RATE = AMD_DUAL_RATE,
    BRANCHES = AMD_BRANCHES,
    STORES = AMD_STORES,
    ATOMIC = AMD_ATOMIC,
    COMPARES = AMD_COMPARES,
    TWO_OFFSETS = AMD_TWO_OFFSETS,
    GATHERS = AMD_GATHERS,
    WITH_OFFSET = AMD_WITH_OFFSET,
    WITH_BIAS = AMD_WITH_BIAS,
    WITH_REFERENCE = AMD_WITH_REFERENCE,
    WITH_GRADIENTS = AMD_WITH_GRADIENTS,
    WITH_LEVEL = AMD_WITH_LEVEL,
    WITH_CLAMP = AMD_WITH_CLAMP,
};

const AmdOpcodeInfo amd_opcodes[AMD_OPCODE_COUNT] = {
    [AMD_NO_OPCODE] = {.name = "NONE", .format = AMD_NO_FORMAT},
#define OP(name, format, result, a, b, c, properties, ...)                                                   \
    [AMD_##name] = {#name, AMD_##format, AMD_##result, {AMD_##a, AMD_##b, AMD_##c}, properties},
#include "amd/mask_opcodes.def"
#include "amd/opcodes.def"
#undef OP
};

enum { INLINE_FLOAT_COUNT = 9 };

static const uint64_t inline_floats[3][INLINE_FLOAT_COUNT] = {
    {0x3800, 0xb800, 0x3c00, 0xbc00, 0x4000, 0xc000, 0x4400, 0xc400, 0x3118},
    {0x3f000000, 0xbf000000, 0x3f800000, 0xbf800000, 0x40000000, 0xc0000000, 0x40800000, 0xc0800000,
     0x3e22f983},
    {0x3fe0000000000000, 0xbfe0000000000000, 0x3ff0000000000000, 0xbff0000000000000, 0x4000000000000000,
     0xc000000000000000, 0x4010000000000000, 0xc010000000000000, 0x3fc45f306dc9c882},
};

unsigned amd_type_bit_size(AmdType type)
{
    return amd_type_is_half(type) || amd_type_is_packed(type) ? 16 : 32 * amd_type_size(type);
}

unsigned amd_inline_constant(uint64_t bits, AmdType type)
{
    unsigned bit_size = amd_type_bit_size(type);
    if (amd_type_is_packed(type) && bits >> 16)
        return AMD_LITERAL;
    int64_t integer = bit_size == 16 ? (int16_t)bits : bit_size == 32 ? (int32_t)bits : (int64_t)bits;
    if (integer >= 0 && integer <= 64)
        return AMD_ZERO + integer;
    if (integer < 0 && integer >= -16 && !amd_type_is_packed(type))
        return AMD_MINUS_ONE - 1 - integer;
    for (unsigned i = 0; i < INLINE_FLOAT_COUNT && type != AMD_B16 && type != AMD_SHORTS; i++) {
        if (inline_floats[bit_size / 32][i] == (bit_size == 64 ? bits : (uint32_t)bits))
            return AMD_HALF + i;
    }
    return AMD_LITERAL;
}

uint64_t amd_constant_bits(unsigned source, uint32_t literal, AmdType type)
{
    unsigned bit_size = amd_type_bit_size(type);
    if (source == AMD_LITERAL)
        return type == AMD_F64 ? (uint64_t)literal << 32 : literal;
    if (source >= AMD_HALF)
        return inline_floats[bit_size / 32][source - AMD_HALF];
    int64_t integer = source < AMD_MINUS_ONE ? (int)source - AMD_ZERO : AMD_MINUS_ONE - 1 - (int)source;
    return bit_size == 64 ? (uint64_t)integer : (uint32_t)integer;
}

unsigned amd_coordinate_count(AmdDimension dimension)
{
    static const uint8_t counts[] = {1, 2, 3, 3, 2, 3, 3, 4};
    return counts[dimension];
}

unsigned amd_gradient_count(AmdDimension dimension)
{
    static const uint8_t counts[] = {2, 4, 6, 4, 2, 4, 4, 4};
    return counts[dimension];
}

unsigned amd_address_count(const AmdInstruction *image)
{
    enum {
        ONE_EACH = AMD_WITH_OFFSET | AMD_WITH_BIAS | AMD_WITH_REFERENCE | AMD_WITH_LEVEL | AMD_WITH_CLAMP
    };
    AmdDimension dimension = image->fields.memory.dimension;
    if (image->opcode == AMD_IMAGE_GET_RESINFO)
        return 1;
    unsigned gradients = amd_has(image->opcode, AMD_WITH_GRADIENTS) ? amd_gradient_count(dimension) : 0;
    return amd_coordinate_count(dimension) + gradients +
           __builtin_popcount(amd_info(image)->properties & ONE_EACH);
}

unsigned amd_address_register(const AmdInstruction *image, unsigned index)
{
    unsigned named = MIN(index, image->further_addresses);
    return (named ? AMD_VGPR + image->addresses[named - 1] : image->sources[0]) + index - named;
}

static inline unsigned operand_size(const AmdInstruction *instruction, AmdType type)
{
    return amd_type_size(amd_type_for_wave(type, instruction->wave_size));
}

unsigned amd_destination_size(const AmdInstruction *instruction)
{
    if (instruction->format != AMD_MIMG)
        return operand_size(instruction, amd_info(instruction)->result);
    unsigned channels =
        amd_has(instruction->opcode, AMD_GATHERS) ? 4 : __builtin_popcount(instruction->fields.memory.mask);
    return divide_up(channels, 1 + instruction->fields.memory.has_halves) +
           instruction->fields.memory.residency;
}

unsigned amd_source_size(const AmdInstruction *instruction, unsigned index)
{
    const AmdFields *fields = &instruction->fields;
    if (instruction->format == AMD_EXP_FORMAT) {
        if (fields->export.compressed)
            return index < 2 && fields->export.mask >> 2 * index & 3;
        return fields->export.mask >> index & 1;
    }
    if (index == 0) {
        switch (instruction->format) {
        case AMD_MUBUF:
        case AMD_MTBUF: return fields->memory.has_index + fields->memory.has_offset;
        case AMD_MIMG: return instruction->further_addresses ? 1 : amd_address_count(instruction);
        case AMD_GLOBAL:
            return !amd_info(instruction)->sources[0] ? 0 : instruction->sources[1] == AMD_NULL ? 2 : 1;
        case AMD_SCRATCH: return fields->memory.has_offset;
        default: break;
        }
    }
    return index < 3 ? operand_size(instruction, amd_info(instruction)->sources[index]) : 0;
}

/* No branch could predict which operands are registers, so the others are written too, and not counted. */
static inline void add_range(AmdRange *ranges, uint8_t *count, unsigned first, unsigned size)
{
    ranges[*count] = (AmdRange){first, size};
    *count += (size != 0) & (first != AMD_NULL) & !amd_source_is_constant(first);
}

static inline void add_read(AmdAccesses *accesses, unsigned first, unsigned size)
{
    add_range(accesses->reads, &accesses->read_count, first, size);
}

static inline void add_write(AmdAccesses *accesses, unsigned first, unsigned size)
{
    add_range(accesses->writes, &accesses->write_count, first, size);
}

static void add_data(AmdAccesses *accesses, const AmdInstruction *instruction)
{
    unsigned size = amd_destination_size(instruction);
    unsigned properties = amd_info(instruction)->properties;
    bool is_memory = amd_is_vector_memory(instruction->format);
    bool may_keep = instruction->format == AMD_MIMG && instruction->fields.memory.residency;
    if ((properties & AMD_ACCUMULATES) || may_keep || (is_memory && (properties & (AMD_STORES | AMD_ATOMIC))))
        add_read(accesses, instruction->destination, size);
    if (is_memory && (properties & AMD_ATOMIC))
        size = !instruction->fields.memory.glc ? 0 : properties & AMD_COMPARES ? size / 2 : size;
    if (!(properties & AMD_STORES))
        add_write(accesses, instruction->destination, size);
}

static void add_implied(AmdAccesses *accesses, const AmdInstruction *instruction)
{
    enum {
        IMPLIED = AMD_READS_SCC | AMD_READS_VCC | AMD_READS_EXEC | AMD_SETS_SCC | AMD_SETS_EXEC | AMD_CARRIES
    };
    AmdOpcode opcode = instruction->opcode;
    AmdFormat format = instruction->format;
    if (format == AMD_VINTRP || format == AMD_LDSDIR ||
        (format == AMD_DS && instruction->fields.memory.gds) ||
        (opcode == AMD_S_SENDMSG && instruction->fields.immediate != AMD_MESSAGE_FREE_VGPRS &&
         instruction->fields.immediate != AMD_MESSAGE_ORDERED_DONE) ||
        (format == AMD_EXP_FORMAT && instruction->fields.export.has_row))
        add_read(accesses, AMD_M0, 1);
    if (opcode == AMD_V_SWAP_B32)
        add_write(accesses, instruction->sources[0], 1);
    if (!amd_has(opcode, IMPLIED))
        return;
    unsigned mask_size = amd_passes(instruction->wave_size);
    if (amd_has(opcode, AMD_READS_EXEC))
        add_read(accesses, AMD_EXEC, mask_size);
    if (amd_has(opcode, AMD_READS_SCC))
        add_read(accesses, AMD_SCC, 1);
    if (amd_has(opcode, AMD_READS_VCC))
        add_read(accesses, AMD_VCC, mask_size);
    if (amd_has(opcode, AMD_SETS_SCC))
        add_write(accesses, AMD_SCC, 1);
    if (amd_has(opcode, AMD_SETS_EXEC))
        add_write(accesses, AMD_EXEC, mask_size);
    if (amd_has(opcode, AMD_CARRIES))
        add_write(accesses, instruction->carry, mask_size);
}

AmdInstruction amd_dual_half(const AmdInstruction *dual, unsigned index)
{
    const uint16_t *sources = index ? dual->partner.sources : dual->sources;
    AmdOpcode opcode = index ? dual->partner.opcode : dual->opcode;
    return (AmdInstruction){.opcode = opcode,
                            .format = amd_opcodes[opcode].format,
                            .wave_size = dual->wave_size,
                            .destination = index ? dual->partner.destination : dual->destination,
                            .sources = {sources[0], sources[1], sources[2]},
                            .literal = dual->literal};
}

static void add_operands(AmdAccesses *accesses, const AmdInstruction *instruction)
{
    const uint8_t *types = amd_info(instruction)->sources;
    if (amd_is_vector_memory(instruction->format) || instruction->format == AMD_EXP_FORMAT) {
        for (unsigned i = 0; i < ARRAY_SIZE(instruction->sources); i++)
            add_read(accesses, instruction->sources[i], amd_source_size(instruction, i));
    } else {
        for (unsigned i = 0; i < 3 && types[i]; i++)
            add_read(accesses, instruction->sources[i], operand_size(instruction, types[i]));
    }
    for (unsigned i = 1; instruction->further_addresses && i < amd_address_count(instruction); i++)
        add_read(accesses, amd_address_register(instruction, i), 1);
    add_data(accesses, instruction);
    add_implied(accesses, instruction);
}

/* Most instructions are arithmetic that implies no operand but exec, scc and the accumulator. */
static bool add_simple_operands(AmdAccesses *accesses, const AmdInstruction *instruction)
{
    enum {
        SIMPLE = AMD_COMMUTES | AMD_SETS_SCC | AMD_TESTS_RESULT | AMD_ACCUMULATES | AMD_QUARTER_RATE |
                 AMD_DUAL_RATE | AMD_ONE_FORM
    };
    const AmdOpcodeInfo *info = amd_info(instruction);
    bool is_vector = amd_takes_modifiers(instruction->format);
    if (!(is_vector | amd_is_scalar_alu(instruction->format)) | !!(info->properties & ~SIMPLE) |
        (instruction->opcode == AMD_V_SWAP_B32))
        return false;
    uint8_t reads = 0, writes = 0;
    unsigned size = operand_size(instruction, info->result);
#pragma GCC unroll 3
    for (unsigned i = 0; i < 3; i++)
        add_range(accesses->reads, &reads, instruction->sources[i],
                  operand_size(instruction, info->sources[i]));
    add_range(accesses->reads, &reads, instruction->destination,
              size * !!(info->properties & AMD_ACCUMULATES));
    accesses->operand_count = reads;
    add_range(accesses->reads, &reads, AMD_EXEC, is_vector * amd_passes(instruction->wave_size));
    add_range(accesses->writes, &writes, instruction->destination, size);
    add_range(accesses->writes, &writes, AMD_SCC, !!(info->properties & AMD_SETS_SCC));
    accesses->read_count = reads;
    accesses->write_count = writes;
    accesses->has_sgpr = (instruction->destination < AMD_TRAP_SGPR) |
                         (instruction->sources[0] < AMD_TRAP_SGPR) |
                         (info->sources[1] && instruction->sources[1] < AMD_TRAP_SGPR) |
                         (info->sources[2] && instruction->sources[2] < AMD_TRAP_SGPR);
    return true;
}

void amd_find_accesses(const AmdInstruction *instruction, AmdAccesses *accesses)
{
    if (add_simple_operands(accesses, instruction))
        return;
    accesses->read_count = accesses->write_count = 0;
    accesses->has_sgpr = true;
    add_operands(accesses, instruction);
    if (instruction->format == AMD_VOPD) {
        AmdInstruction partner = amd_dual_half(instruction, 1);
        add_operands(accesses, &partner);
    }
    accesses->operand_count = accesses->read_count;
    if (!amd_is_scalar(instruction->format) && amd_reads_exec(instruction->opcode))
        add_read(accesses, AMD_EXEC, amd_passes(instruction->wave_size));
}
