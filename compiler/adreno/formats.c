/* The tables of opcodes and formats. */
#include "adreno/formats.h"

const AdrenoOpcodeInfo adreno_opcodes[A6_OPCODE_COUNT] = {
#define X(constant, name, format, bits, sources, traits) {name, bits, FORMAT_##format, sources, traits},
    ADRENO_OPCODES(X)
#undef X
};

const AdrenoFloat adreno_float_table[A6_FLOAT_COUNT] = {
    {"0.0", 0x00000000, 0x0000},        {"0.5", 0x3f000000, 0x3800},       {"1.0", 0x3f800000, 0x3c00},
    {"2.0", 0x40000000, 0x4000},        {"e", 0x402df854, 0x4170},         {"pi", 0x40490fdb, 0x4248},
    {"1/pi", 0x3ea2f983, 0x3518},       {"1/log2(e)", 0x3f317218, 0x398c}, {"log2(e)", 0x3fb8aa3b, 0x3dc5},
    {"1/log2(10)", 0x3e9a209b, 0x34d1}, {"log2(10)", 0x40549a78, 0x42a5},  {"4.0", 0x40800000, 0x4400},
};

static bool has_target(const AdrenoInstruction *instruction)
{
    return adreno_has_trait(instruction->opcode, TRAIT_TARGET);
}

static bool is_nop(const AdrenoInstruction *instruction)
{
    return instruction->opcode == A6_NOP;
}

static bool can_end_helpers(const AdrenoInstruction *instruction)
{
    return !has_target(instruction) || adreno_opcodes[instruction->opcode].format == FORMAT_BRANCH;
}

static bool has_first_source(const AdrenoInstruction *instruction)
{
    return adreno_opcodes[instruction->opcode].source_count > 0;
}

static bool has_second_source(const AdrenoInstruction *instruction)
{
    return adreno_opcodes[instruction->opcode].source_count > 1 ||
           instruction->flags & (A6_OFFSETS | A6_CLAMP);
}

static bool has_offset(const AdrenoInstruction *instruction)
{
    return instruction->flags & A6_HAS_OFFSET;
}

static bool has_bound_descriptors(const AdrenoInstruction *instruction)
{
    return !(instruction->flags & A6_EXTENDED);
}

static bool is_extended(const AdrenoInstruction *instruction)
{
    return instruction->flags & A6_EXTENDED;
}

static bool has_descriptor_registers(const AdrenoInstruction *instruction)
{
    return is_extended(instruction) && instruction->mode < A6_TEXTURE_IMMEDIATE;
}

static bool has_small_indices(const AdrenoInstruction *instruction)
{
    return is_extended(instruction) && instruction->mode == A6_TEXTURE_IMMEDIATE;
}

static bool has_large_sampler(const AdrenoInstruction *instruction)
{
    return is_extended(instruction) && instruction->mode == A6_TEXTURE_A1_IMMEDIATE;
}

static bool has_immediate_index(const AdrenoInstruction *instruction)
{
    return instruction->mode == A6_INDEX_IMMEDIATE;
}

static bool has_register_index(const AdrenoInstruction *instruction)
{
    return instruction->mode != A6_INDEX_IMMEDIATE;
}

// clang-format off
#define BIT(number) (UINT64_C(1) << (number))
#define BITS(high, low) (BIT((high) + 1) - BIT(low))
#define FIELD(kind, target, high, low, shift, is_present) {FIELD_##kind, target, low, (high) - (low) + 1, shift, is_present}
#define PART(kind, target, high, low) FIELD(kind, target, high, low, 0, NULL)
#define PART_IF(is_present, kind, target, high, low) FIELD(kind, target, high, low, 0, is_present)
#define FLAG(flag, bit) PART(FLAG, __builtin_ctz(A6_##flag), bit, bit)
#define MEMBER(member) offsetof(AdrenoInstruction, member)
#define NUMBER(member, high, low) PART(NUMBER, MEMBER(member), high, low)
#define END {FIELD_END, 0, 0, 0, 0, NULL}

#define DESTINATION PART(REGISTER, FIELD_DESTINATION, 39, 32)
#define MODIFIERS(source, low) PART(NEGATE, source, (low) + 14, (low) + 14), PART(ABSOLUTE, source, (low) + 15, (low) + 15)
#define ALU_COMMON FLAG(SS, 44), FLAG(UL, 45), NUMBER(repeat, 41, 40)
#define MOVE_COMMON FLAG(SAT, 42), NUMBER(type, 48, 46), NUMBER(source_type, 52, 50), NUMBER(mode, 56, 55)
#define MOVE_DESTINATION FIELD(REGISTER_OR_RELATIVE, FIELD_DESTINATION, 39, 32, 49, NULL)
#define ONE_SOURCE ALU_COMMON, DESTINATION, FLAG(SAT, 42), FLAG(OTHER_WIDTH, 46), FLAG(FULL_SOURCES, 52), \
    PART(ALU_SOURCE, 0, 13, 0), MODIFIERS(0, 0), PART(STEPS, 0, 43, 43)
#define TWO_SOURCES ONE_SOURCE, FLAG(EI, 47), PART_IF(has_second_source, ALU_SOURCE, 1, 29, 16), MODIFIERS(1, 16), \
    PART(STEPS, 1, 51, 51)
#define THREE_SOURCES(kind) ALU_COMMON, DESTINATION, FLAG(OTHER_WIDTH, 46), \
    PART(kind, 0, 12, 0), PART(NEGATE, 0, 14, 14), PART(STEPS, 0, 43, 43), \
    PART(REGISTER, 1, 54, 47), PART(NEGATE, 1, 30, 30), PART(STEPS, 1, 15, 15), \
    PART(kind, 2, 28, 16), PART(NEGATE, 2, 31, 31), PART(STEPS, 2, 29, 29)
#define TEXTURE_OPERANDS DESTINATION, NUMBER(write_mask, 43, 40), NUMBER(type, 46, 44), FLAG(FULL_SOURCES, 0), \
    PART_IF(has_first_source, REGISTER, SOURCE_ADDRESS, 8, 1), PART_IF(has_second_source, REGISTER, SOURCE_DATA, 16, 9)
#define TEXTURE_DESCRIPTORS FLAG(EXTENDED, 51), \
    PART_IF(has_bound_descriptors, NUMBER, MEMBER(sampler), 24, 21), \
    PART_IF(has_bound_descriptors, NUMBER, MEMBER(texture), 31, 25), \
    PART_IF(is_extended, NUMBER, MEMBER(mode), 31, 29), \
    PART_IF(is_extended, NUMBER, MEMBER(base), 47, 47), FIELD(NUMBER, MEMBER(base), 20, 19, 1, is_extended), \
    PART_IF(has_descriptor_registers, REGISTER, SOURCE_DESCRIPTOR, 28, 21), \
    PART_IF(has_small_indices, NUMBER, MEMBER(sampler), 24, 21), \
    PART_IF(has_small_indices, NUMBER, MEMBER(texture), 28, 25), \
    PART_IF(has_large_sampler, NUMBER, MEMBER(sampler), 28, 21)
#define MEMORY_TYPE NUMBER(type, 51, 49)
#define DESCRIPTOR MEMORY_TYPE, NUMBER(base, 3, 1), NUMBER(mode, 7, 6), FLAG(BINDLESS, 8), \
    PART_IF(has_immediate_index, IMMEDIATE, SOURCE_DESCRIPTOR, 48, 41), \
    PART_IF(has_register_index, REGISTER, SOURCE_DESCRIPTOR, 48, 41)
#define SHAPE NUMBER(last_dimension, 10, 9), FLAG(TYPED, 11), NUMBER(last_component, 13, 12)
#define BUFFER_ACCESS DESCRIPTOR, SHAPE, PART(REGISTER, SOURCE_ADDRESS, 31, 24), FLAG(RESIDENCY, 40), FLAG(HAS_OFFSET, 23), \
    PART_IF(has_offset, OFFSET, 0, 58, 54), FIELD(OFFSET, 0, 5, 4, 5, has_offset)
#define UNIFORM_OFFSET FIELD(REGISTER_OR_IMMEDIATE, SOURCE_ADDRESS, 31, 24, 23, NULL)

static const AdrenoField flow[] = {
    FLAG(SS, 44), PART_IF(can_end_helpers, FLAG, __builtin_ctz(A6_EQ_HELPERS), 48, 48),
    PART_IF(is_nop, NUMBER, MEMBER(repeat), 42, 40),
    PART_IF(has_target, SIGNED_OFFSET, 0, 31, 0),
    PART_IF(has_first_source, PREDICATE, 0, 54, 53), PART_IF(has_first_source, NEGATE, 0, 52, 52),
    PART_IF(has_second_source, PREDICATE, 1, 47, 46), PART_IF(has_second_source, NEGATE, 1, 45, 45), END};
static const AdrenoField getlast[] = {
    FLAG(SS, 44), PART(SIGNED_OFFSET, 0, 31, 0), NUMBER(mode, 54, 52), END};
static const AdrenoField move[] = {
    ALU_COMMON, MOVE_COMMON, MOVE_DESTINATION, PART(MOVE_SOURCE, 0, 31, 0), PART(STEPS, 0, 43, 43), END};
static const AdrenoField move_fiber[] = {
    ALU_COMMON, MOVE_COMMON, MOVE_DESTINATION, PART(REGISTER, 0, 7, 0), PART(STEPS, 0, 43, 43), PART(FIBER, 1, 30, 23), END};
static const AdrenoField swap[] = {
    FLAG(SS, 44), FLAG(UL, 45), MOVE_COMMON, DESTINATION,
    PART(REGISTER, 0, 7, 0), PART(REGISTER, 1, 15, 8), PART(REGISTER, 2, 23, 16), END};
static const AdrenoField move_mask[] = {ALU_COMMON, MOVE_DESTINATION, END};
static const AdrenoField alu[] = {TWO_SOURCES, END};
static const AdrenoField compare[] = {TWO_SOURCES, NUMBER(mode, 50, 48), END};
static const AdrenoField mad[] = {THREE_SOURCES(MAD_SOURCE), FLAG(SAT, 42), END};
static const AdrenoField shift[] = {THREE_SOURCES(SHIFT_SOURCE), FLAG(FULL_SOURCES, 42), END};
static const AdrenoField special[] = {ONE_SOURCE, END};
static const AdrenoField texture[] = {
    FLAG(CLAMP, 18), FLAG(3D, 48), FLAG(ARRAY, 49), FLAG(SHADOW, 50), FLAG(OFFSETS, 52), FLAG(PROJECTIVE, 53),
    TEXTURE_OPERANDS, TEXTURE_DESCRIPTORS, END};
static const AdrenoField fetch[] = {
    FLAG(LINEAR, 18), FLAG(3D, 48), FLAG(ARRAY, 49), FLAG(VECTOR, 50), FLAG(OFFSETS, 52), FLAG(HAS_OFFSET, 53),
    TEXTURE_OPERANDS, PART_IF(has_offset, OFFSET, 0, 16, 9), TEXTURE_DESCRIPTORS, END};
static const AdrenoField broadcast[] = {TEXTURE_OPERANDS, NUMBER(mode, 20, 19), END};
static const AdrenoField quad[] = {TEXTURE_OPERANDS, END};
static const AdrenoField buffer_load[] = {BUFFER_ACCESS, DESTINATION, END};
static const AdrenoField buffer_store[] = {BUFFER_ACCESS, PART(REGISTER, SOURCE_DATA, 39, 32), END};
static const AdrenoField buffer_atomic[] = {DESCRIPTOR, SHAPE, PART(REGISTER, SOURCE_ADDRESS, 31, 24), DESTINATION, END};
static const AdrenoField resource_info[] = {DESCRIPTOR, SHAPE, DESTINATION, END};
static const AdrenoField uniform_load[] = {
    DESCRIPTOR, UNIFORM_OFFSET, NUMBER(last_dimension, 10, 9), FLAG(TO_SHARED, 11), NUMBER(last_component, 13, 12),
    DESTINATION, END};
static const AdrenoField uniform_copy[] = {DESCRIPTOR, UNIFORM_OFFSET, NUMBER(last_component, 39, 32), END};
static const AdrenoField fiber_id[] = {MEMORY_TYPE, DESTINATION, END};
static const AdrenoField load[] = {
    MEMORY_TYPE, DESTINATION, PART(SIGNED_OFFSET, 0, 13, 1), PART(REGISTER, SOURCE_ADDRESS, 21, 14), PART(COUNT, 0, 31, 24), END};
static const AdrenoField store[] = {
    MEMORY_TYPE, PART(REGISTER, SOURCE_DATA, 8, 1), PART(OFFSET, 0, 39, 32), FIELD(SIGNED_OFFSET, 0, 13, 9, 8, NULL),
    PART(REGISTER, SOURCE_ADDRESS, 48, 41), PART(COUNT, 0, 31, 24), END};
static const AdrenoField address_atomic[] = {
    MEMORY_TYPE, SHAPE, DESTINATION, FIELD(REGISTER_OR_IMMEDIATE, SOURCE_ADDRESS, 21, 14, 22, NULL),
    FIELD(REGISTER_OR_IMMEDIATE, SOURCE_DATA, 31, 24, 23, NULL), END};
static const AdrenoField shuffle[] = {
    MEMORY_TYPE, DESTINATION, PART(REGISTER, SOURCE_ADDRESS, 8, 1), FIELD(REGISTER_OR_IMMEDIATE, SOURCE_DATA, 31, 24, 23, NULL),
    NUMBER(mode, 47, 45), END};
static const AdrenoField const_store[] = {
    MEMORY_TYPE, PART(REGISTER, SOURCE_ADDRESS, 8, 1), PART(COUNT, 0, 26, 24), PART(OFFSET, 0, 39, 32), FLAG(PLUS_A1, 40), END};
static const AdrenoField barrier[] = {
    FLAG(SS, 44), FLAG(FENCE_WRITES, 51), FLAG(FENCE_READS, 52), FLAG(FENCE_LOCAL, 53), FLAG(FENCE_GLOBAL, 54), END};

#define FLOW_MASK (BITS(58, 55) | BIT(49))
#define DESCRIPTOR_FORM (BIT(53) | BIT(22))
#define DESCRIPTOR_MASK (DESCRIPTOR_FORM | BIT(52) | BITS(19, 14))

const AdrenoFormatInfo adreno_formats[FORMAT_COUNT] = {
    [FORMAT_FLOW]          = {0, FLOW_MASK, 0, flow},
    [FORMAT_BRANCH]        = {0, FLOW_MASK | BITS(39, 37), 0, flow},
    [FORMAT_GETLAST]       = {0, FLOW_MASK, 0, getlast},
    [FORMAT_MOVE]          = {1, BITS(58, 57), 0, move},
    [FORMAT_MOVE_FIBER]    = {1, BITS(58, 57) | BITS(54, 53) | BIT(31) | BIT(11), BIT(31), move_fiber},
    [FORMAT_SWAP]          = {1, BITS(58, 57) | BITS(41, 40), BIT(58), swap},
    [FORMAT_MOVE_MASK]     = {1, BITS(58, 57), BITS(58, 57) | BITS(51, 50) | BITS(47, 46), move_mask},
    [FORMAT_ALU]           = {2, BITS(58, 53), 0, alu},
    [FORMAT_COMPARE]       = {2, BITS(58, 53), 0, compare},
    [FORMAT_VARYING]       = {2, BITS(58, 53) | BIT(50), 0, alu},
    [FORMAT_MAD]           = {3, BITS(58, 55) | BIT(13), 0, mad},
    [FORMAT_SHIFT]         = {3, BITS(58, 55) | BIT(13), BIT(13), shift},
    [FORMAT_SPECIAL]       = {4, BITS(58, 53), 0, special},
    [FORMAT_TEXTURE]       = {5, BITS(58, 54), 0, texture},
    [FORMAT_FETCH]         = {5, BITS(58, 54), 0, fetch},
    [FORMAT_BROADCAST]     = {5, BITS(58, 53), 0, broadcast},
    [FORMAT_QUAD]          = {5, BITS(58, 53) | BITS(20, 19), 0, quad},
    [FORMAT_BUFFER_LOAD]   = {6, DESCRIPTOR_MASK, DESCRIPTOR_FORM | BIT(21), buffer_load},
    [FORMAT_BUFFER_STORE]  = {6, DESCRIPTOR_MASK, DESCRIPTOR_FORM | BIT(21), buffer_store},
    [FORMAT_BUFFER_ATOMIC] = {6, DESCRIPTOR_MASK, DESCRIPTOR_FORM | BIT(21) | BIT(52), buffer_atomic},
    [FORMAT_RESOURCE_INFO] = {6, DESCRIPTOR_MASK, DESCRIPTOR_FORM | BIT(21), resource_info},
    [FORMAT_UNIFORM_LOAD]  = {6, DESCRIPTOR_MASK, DESCRIPTOR_FORM, uniform_load},
    [FORMAT_UNIFORM_COPY]  = {6, DESCRIPTOR_MASK, DESCRIPTOR_FORM | BIT(52), uniform_copy},
    [FORMAT_FIBER_ID]      = {6, DESCRIPTOR_MASK, DESCRIPTOR_FORM | BIT(23), fiber_id},
    [FORMAT_LOAD]          = {6, BITS(58, 52) | BIT(22), BIT(23) | BIT(0), load},
    [FORMAT_STORE]         = {6, BITS(58, 52), BIT(40) | BIT(23), store},
    [FORMAT_SHARED_ATOMIC] = {6, BITS(58, 52), BIT(0), address_atomic},
    [FORMAT_GLOBAL_ATOMIC] = {6, BITS(58, 52), BIT(52) | BIT(0), address_atomic},
    [FORMAT_SHUFFLE]       = {6, BITS(58, 53) | BIT(22), BIT(53), shuffle},
    [FORMAT_CONST_STORE]   = {6, BITS(58, 53), BIT(23), const_store},
    [FORMAT_BARRIER]       = {7, BITS(58, 55), BIT(49), barrier},
};
// clang-format on
