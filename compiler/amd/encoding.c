/* Instructions to words and back. One table of bit fields serves both directions. */
#include "amd/isa.h"

#include <string.h>

/* `width` bits at `position` hold a member of AmdInstruction, from its bit `shift` up, after the bits of
 * `flip` were inverted. A list of fields ends with a width of 0. */
typedef struct {
    uint8_t member, member_size, position, width, shift;
    uint16_t flip;
} Field;

#define BITS(member, position, width, shift, flip)                                                           \
    {                                                                                                        \
        offsetof(AmdInstruction, member), sizeof((AmdInstruction){0}.member), position, width, shift, flip   \
    }
#define FIELD(member, position, width) BITS(member, position, width, 0, 0)
#define BIT_OF(member, position, bit) BITS(member, position, 1, bit, 0)
#define VGPR(member, position) BITS(member, position, 8, 0, AMD_VGPR)
#define DESCRIPTOR(member, position) BITS(member, position, 5, 2, 0)
#define FIELDS(...) ((const Field[]){__VA_ARGS__, {0}})

#define THREE_SOURCES                                                                                        \
    VGPR(destination, 0), FIELD(fields.clamp, 15, 1), FIELD(sources[0], 32, 9), FIELD(sources[1], 41, 9),    \
        FIELD(sources[2], 50, 9), FIELD(fields.negate, 61, 3)
#define BUFFER_FIELDS                                                                                        \
    FIELD(fields.immediate, 0, 12), FIELD(fields.memory.has_offset, 12, 1),                                  \
        FIELD(fields.memory.has_index, 13, 1), FIELD(fields.memory.glc, 14, 1),                              \
        FIELD(fields.memory.dlc, 15, 1), VGPR(sources[0], 32), VGPR(destination, 40),                        \
        DESCRIPTOR(sources[1], 48), FIELD(fields.memory.slc, 54, 1), FIELD(sources[2], 56, 8)
#define FLAT_FIELDS                                                                                          \
    FIELD(fields.immediate, 0, 12), FIELD(fields.memory.dlc, 12, 1), FIELD(fields.memory.glc, 16, 1),        \
        FIELD(fields.memory.slc, 17, 1), VGPR(sources[0], 32), FIELD(sources[1], 48, 7)

typedef struct {
    uint32_t mark, mark_mask; /* the bits of the first word that identify the format */
    uint8_t words, opcode_position, opcode_width;
    const Field *fields;
} Layout;

/* A format comes before those whose marks are prefixes of its own. */
static const Layout layouts[AMD_FORMAT_COUNT] = {
    [AMD_SOP1] = {0xbe800000, 0xff800000, 1, 8, 8,
                  FIELDS(FIELD(sources[0], 0, 8), FIELD(destination, 16, 7))},
    [AMD_SOPC] = {0xbf000000, 0xff800000, 1, 16, 7, FIELDS(FIELD(sources[0], 0, 8), FIELD(sources[1], 8, 8))},
    [AMD_SOPP] = {0xbf800000, 0xff800000, 1, 16, 7, FIELDS(FIELD(fields.immediate, 0, 16))},
    [AMD_SOPK] = {0xb0000000, 0xf0000000, 1, 23, 5,
                  FIELDS(FIELD(fields.immediate, 0, 16), FIELD(destination, 16, 7))},
    [AMD_SOP2] = {0x80000000, 0xc0000000, 1, 23, 7,
                  FIELDS(FIELD(sources[0], 0, 8), FIELD(sources[1], 8, 8), FIELD(destination, 16, 7))},
    [AMD_SMEM] = {0xf4000000, 0xfc000000, 2, 18, 8,
                  FIELDS(BITS(sources[0], 0, 6, 1, 0), FIELD(destination, 6, 7),
                         FIELD(fields.memory.dlc, 14, 1), FIELD(fields.memory.glc, 16, 1),
                         FIELD(fields.immediate, 32, 20), FIELD(sources[1], 57, 7))},
    [AMD_VOP1] = {0x7e000000, 0xfe000000, 1, 9, 8, FIELDS(VGPR(destination, 17))},
    [AMD_VOPC] = {0x7c000000, 0xfe000000, 1, 17, 8, FIELDS(VGPR(sources[1], 9))},
    [AMD_VOP2] = {0x00000000, 0x80000000, 1, 25, 6, FIELDS(VGPR(sources[1], 9), VGPR(destination, 17))},
    [AMD_VOP3] = {0xd4000000, 0xfc000000, 2, 16, 10, FIELDS(THREE_SOURCES, FIELD(fields.omod, 59, 2))},
    [AMD_VOP3P] = {0xcc000000, 0xff000000, 2, 16, 7,
                   FIELDS(THREE_SOURCES, FIELD(fields.absolute, 8, 3), FIELD(fields.opsel, 11, 3),
                          BIT_OF(fields.opsel_high, 14, 2), FIELD(fields.opsel_high, 59, 2))},
    [AMD_VINTRP] = {0xc8000000, 0xfc000000, 1, 16, 2,
                    FIELDS(VGPR(sources[0], 0), FIELD(fields.immediate, 8, 8), VGPR(destination, 18))},
    [AMD_DS] = {0xd8000000, 0xfc020000, 2, 18, 8,
                FIELDS(FIELD(fields.immediate, 0, 16), VGPR(sources[0], 32), VGPR(sources[1], 40),
                       VGPR(sources[2], 48), VGPR(destination, 56))},
    [AMD_MUBUF] = {0xe0000000, 0xfc010000, 2, 18, 8, FIELDS(BUFFER_FIELDS)},
    [AMD_MTBUF] = {0xe8000000, 0xfc000000, 2, 16, 3,
                   FIELDS(BUFFER_FIELDS, FIELD(fields.memory.format, 19, 7))},
    [AMD_MIMG] = {0xf0000000, 0xfc000001, 2, 18, 7,
                  FIELDS(FIELD(address_words, 1, 2), FIELD(fields.memory.dimension, 3, 3),
                         FIELD(fields.memory.dlc, 7, 1), FIELD(fields.memory.mask, 8, 4),
                         FIELD(fields.memory.unnormalized, 12, 1), FIELD(fields.memory.glc, 13, 1),
                         FIELD(fields.memory.residency, 16, 1), FIELD(fields.memory.slc, 25, 1),
                         VGPR(sources[0], 32), VGPR(destination, 40), DESCRIPTOR(sources[1], 48),
                         DESCRIPTOR(sources[2], 53))},
    [AMD_GLOBAL] = {0xdc008000, 0xfc00e000, 2, 18, 7, FIELDS(FLAT_FIELDS)},
    [AMD_SCRATCH] = {0xdc004000, 0xfc00e000, 2, 18, 7, FIELDS(FLAT_FIELDS)},
    [AMD_EXP_FORMAT] = {0xf8000000, 0xfc000000, 2, 0, 0,
                        FIELDS(FIELD(fields.export.mask, 0, 4), FIELD(fields.immediate, 4, 6),
                               FIELD(fields.export.compressed, 10, 1), FIELD(fields.export.done, 11, 1),
                               FIELD(fields.export.valid_mask, 12, 1), VGPR(sources[0], 32),
                               VGPR(sources[1], 40), VGPR(sources[2], 48), VGPR(sources[3], 56))},
};

#define SDWA_SOURCES                                                                                         \
    VGPR(sources[0], 32), FIELD(fields.sdwa.select[0], 48, 3), BIT_OF(fields.sdwa.sign_extend, 51, 0),       \
        BIT_OF(fields.negate, 52, 0), BIT_OF(fields.absolute, 53, 0), BITS(sources[0], 55, 1, 8, AMD_VGPR),  \
        FIELD(fields.sdwa.select[1], 56, 3), BIT_OF(fields.sdwa.sign_extend, 59, 1),                         \
        BIT_OF(fields.negate, 60, 1), BIT_OF(fields.absolute, 61, 1)
#define SDWA_RESULT                                                                                          \
    FIELD(fields.sdwa.result_select, 40, 3), FIELD(fields.sdwa.unused_bits, 43, 2),                          \
        FIELD(fields.clamp, 45, 1), FIELD(fields.omod, 46, 2)
#define SDWA_SCALAR_SOURCE_1 BITS(sources[1], 63, 1, 8, AMD_VGPR)

static const Field *const no_fields = (const Field[]){{0}};
static const Field *const plain_fields = FIELDS(FIELD(sources[0], 0, 9));
static const Field *const sdwa_unary_fields = FIELDS(SDWA_SOURCES, SDWA_RESULT);
static const Field *const sdwa_binary_fields = FIELDS(SDWA_SOURCES, SDWA_RESULT, SDWA_SCALAR_SOURCE_1);
static const Field *const dpp_fields =
    FIELDS(VGPR(sources[0], 32), FIELD(fields.dpp.control, 40, 9), FIELD(fields.dpp.fetch_inactive, 50, 1),
           FIELD(fields.dpp.bound_control, 51, 1), BIT_OF(fields.negate, 52, 0),
           BIT_OF(fields.absolute, 53, 0), BIT_OF(fields.negate, 54, 1), BIT_OF(fields.absolute, 55, 1),
           FIELD(fields.dpp.bank_mask, 56, 4), FIELD(fields.dpp.row_mask, 60, 4));
static const Field *const modifier_fields = FIELDS(FIELD(fields.absolute, 8, 3), FIELD(fields.opsel, 11, 4));
static const Field *const carry_fields = FIELDS(FIELD(carry, 8, 7));
static const Field *const flat_load_fields = FIELDS(VGPR(destination, 56));
static const Field *const flat_store_fields = FIELDS(VGPR(destination, 40));
static const Field *const flat_exchange_fields = FIELDS(VGPR(destination, 40), VGPR(destination, 56));

/* The fields that depend on more than the format. */
static const Field *variant_fields(const AmdInstruction *instruction)
{
    AmdOpcode opcode = instruction->opcode;
    switch (instruction->format) {
    case AMD_VOP1:
    case AMD_VOP2:
    case AMD_VOPC:
        if (instruction->fields.extension == AMD_SDWA)
            return instruction->format == AMD_VOP1 ? sdwa_unary_fields : sdwa_binary_fields;
        return instruction->fields.extension == AMD_DPP ? dpp_fields : plain_fields;
    case AMD_VOP3: return amd_has(opcode, AMD_CARRIES) ? carry_fields : modifier_fields;
    case AMD_GLOBAL:
    case AMD_SCRATCH:
        if (amd_has(opcode, AMD_ATOMIC) && instruction->fields.memory.glc)
            return flat_exchange_fields;
        return amd_has(opcode, AMD_STORES | AMD_ATOMIC) ? flat_store_fields : flat_load_fields;
    default: return no_fields;
    }
}

static uint32_t get_member(const AmdInstruction *instruction, const Field *field)
{
    const void *member = (const char *)instruction + field->member;
    if (field->member_size == 1)
        return *(const uint8_t *)member;
    return field->member_size == 2 ? *(const uint16_t *)member : *(const uint32_t *)member;
}

static void set_member(AmdInstruction *instruction, const Field *field, uint32_t value)
{
    void *member = (char *)instruction + field->member;
    if (field->member_size == 1)
        *(uint8_t *)member = value;
    else if (field->member_size == 2)
        *(uint16_t *)member = value;
    else
        *(uint32_t *)member = value;
}

static uint64_t pack(const AmdInstruction *instruction, const Field *fields)
{
    uint64_t bits = 0;
    for (const Field *field = fields; field->width; field++) {
        uint32_t value = (get_member(instruction, field) ^ field->flip) >> field->shift;
        bits |= (uint64_t)(value & ((1U << field->width) - 1)) << field->position;
    }
    return bits;
}

static void unpack(AmdInstruction *instruction, const Field *fields, uint64_t bits)
{
    for (const Field *field = fields; field->width; field++) {
        uint32_t mask = (1U << field->width) - 1;
        uint32_t value = ((uint32_t)(bits >> field->position & mask) << field->shift) ^ field->flip;
        uint32_t others = get_member(instruction, field) & ~(mask << field->shift);
        set_member(instruction, field, others | value);
    }
}

/* Where the short formats lie among the numbers of VOP3. */
enum {
    VOP3_COMPARES = 0x000,
    VOP3_BINARY = 0x100,
    VOP3_OWN = 0x140,
    VOP3_UNARY = 0x180,
    VOP3_UNARY_END = 0x200
};

static unsigned encoded_number(const AmdInstruction *instruction)
{
    const AmdOpcodeInfo *info = amd_info(instruction);
    if (instruction->format == info->format)
        return info->number;
    return info->number + (info->format == AMD_VOP1   ? VOP3_UNARY
                           : info->format == AMD_VOP2 ? VOP3_BINARY
                                                      : VOP3_COMPARES);
}

static AmdOpcode decoded_opcode(AmdFormat format, unsigned number)
{
    if (format == AMD_VOP3 && number < VOP3_BINARY)
        return amd_find_opcode(AMD_VOPC, number);
    if (format == AMD_VOP3 && number < VOP3_OWN)
        return amd_find_opcode(AMD_VOP2, number - VOP3_BINARY);
    if (format == AMD_VOP3 && number >= VOP3_UNARY && number < VOP3_UNARY_END)
        return amd_find_opcode(AMD_VOP1, number - VOP3_UNARY);
    return amd_find_opcode(format, number);
}

static bool has_literal(const AmdInstruction *instruction)
{
    const uint16_t *sources = instruction->sources;
    return sources[0] == AMD_LITERAL || sources[1] == AMD_LITERAL || sources[2] == AMD_LITERAL;
}

unsigned amd_encode(const AmdInstruction *instruction, uint32_t *words)
{
    /* v_fmamk keeps its addend, the third source, where other instructions have their second. */
    AmdInstruction stored = *instruction;
    if (stored.opcode == AMD_V_FMAMK_F32)
        stored.sources[1] = stored.sources[2];

    const Layout *layout = &layouts[stored.format];
    uint64_t bits = layout->mark | encoded_number(&stored) << layout->opcode_position;
    bits |= pack(&stored, layout->fields) | pack(&stored, variant_fields(&stored));
    if (stored.fields.extension)
        bits |= stored.fields.extension == AMD_SDWA ? AMD_SDWA_MARK : AMD_DPP_MARK;

    unsigned count = layout->words + (stored.fields.extension != AMD_PLAIN);
    words[0] = (uint32_t)bits;
    words[1] = bits >> 32;
    if (has_literal(instruction))
        words[count++] = stored.literal;
    memcpy(words + count, stored.addresses, stored.address_words * sizeof *words);
    return count + stored.address_words;
}

static void fill_implied_operands(AmdInstruction *instruction)
{
    const AmdOpcodeInfo *info = amd_info(instruction);
    AmdFormat format = instruction->format;
    if (amd_is_vector_alu(format) && (info->result == AMD_MASK || info->result == AMD_S32))
        instruction->destination = format == AMD_VOPC ? AMD_VCC : instruction->destination - AMD_VGPR;
    if (format == AMD_VOP2 && info->sources[2] == AMD_MASK)
        instruction->sources[2] = AMD_VCC;
    if (format == AMD_VOP2 && (info->properties & AMD_CARRIES))
        instruction->carry = AMD_VCC;
    if (instruction->opcode == AMD_V_FMAAK_F32)
        instruction->sources[2] = AMD_LITERAL;
    if (instruction->opcode == AMD_V_FMAMK_F32) {
        instruction->sources[2] = instruction->sources[1];
        instruction->sources[1] = AMD_LITERAL;
    }
    if (format == AMD_GLOBAL || format == AMD_SCRATCH)
        instruction->fields.immediate = (instruction->fields.immediate ^ 0x800) - 0x800;
}

unsigned amd_decode(const uint32_t *words, size_t word_count, AmdInstruction *instruction)
{
    AmdFormat format = 0;
    while (format < AMD_FORMAT_COUNT && (words[0] & layouts[format].mark_mask) != layouts[format].mark)
        format++;
    if (format == AMD_FORMAT_COUNT)
        return 0;
    const Layout *layout = &layouts[format];
    unsigned number = words[0] >> layout->opcode_position & ((1U << layout->opcode_width) - 1);
    *instruction = (AmdInstruction){.opcode = decoded_opcode(format, number), .format = format};
    if (format >= AMD_VOP1 && format <= AMD_VOP2) {
        unsigned mark = words[0] & 0x1ff;
        instruction->fields.extension = mark == AMD_SDWA_MARK  ? AMD_SDWA
                                        : mark == AMD_DPP_MARK ? AMD_DPP
                                                               : AMD_PLAIN;
    }
    unsigned count = layout->words + (instruction->fields.extension != AMD_PLAIN);
    bool is_extended_compare = format == AMD_VOPC && instruction->fields.extension;
    if (instruction->opcode == AMD_OPCODE_COUNT || count > word_count || is_extended_compare)
        return 0;

    uint64_t bits = words[0] | (count > 1 ? (uint64_t)words[1] << 32 : 0);
    unpack(instruction, layout->fields, bits);
    unpack(instruction, variant_fields(instruction), bits);
    fill_implied_operands(instruction);
    if (count + has_literal(instruction) + instruction->address_words > word_count)
        return 0;
    if (has_literal(instruction))
        instruction->literal = words[count++];
    memcpy(instruction->addresses, words + count, instruction->address_words * sizeof *words);
    return count + instruction->address_words;
}
