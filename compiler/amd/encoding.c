/* Instructions to words and back. A generation's one table of bit fields serves both directions. */
#include "amd/layouts.h"

#include <string.h>

/* Most instructions have a format that has never changed. For those the tables are known here, so that the
 * compiler can unroll them into shifts and masks. */
static const AmdGeneration unchanged = {EVERY_GENERATION};

#define UNROLLED static inline __attribute__((always_inline))

UNROLLED AmdVariant variant_of(const AmdInstruction *instruction)
{
    AmdOpcode opcode = instruction->opcode;
    switch (instruction->format) {
    case AMD_SOPP: return opcode == AMD_S_WAITCNT ? AMD_VARIANT_WAIT : AMD_VARIANT_IMMEDIATE;
    case AMD_SOP1: return opcode == AMD_S_SENDMSG_RTN_B64 ? AMD_VARIANT_MESSAGE : AMD_VARIANT_SOURCE;
    case AMD_VOP1:
    case AMD_VOP2:
    case AMD_VOPC:
        if (instruction->fields.extension == AMD_SDWA)
            return instruction->format == AMD_VOP1 ? AMD_VARIANT_SDWA_UNARY : AMD_VARIANT_SDWA_BINARY;
        return instruction->fields.extension == AMD_DPP ? AMD_VARIANT_DPP : AMD_VARIANT_PLAIN;
    case AMD_VOP3: return amd_has(opcode, AMD_CARRIES) ? AMD_VARIANT_CARRY : AMD_VARIANT_MODIFIERS;
    case AMD_GLOBAL:
    case AMD_SCRATCH:
        if (amd_has(opcode, AMD_ATOMIC) && instruction->fields.memory.glc)
            return AMD_VARIANT_FLAT_EXCHANGE;
        return amd_has(opcode, AMD_STORES | AMD_ATOMIC) ? AMD_VARIANT_FLAT_STORE : AMD_VARIANT_FLAT_LOAD;
    default: return AMD_VARIANT_NONE;
    }
}

UNROLLED uint32_t get_member(const AmdInstruction *instruction, const AmdBitField *field)
{
    const void *member = (const char *)instruction + field->member;
    if (field->member_size == 1)
        return *(const uint8_t *)member;
    return field->member_size == 2 ? *(const uint16_t *)member : *(const uint32_t *)member;
}

UNROLLED void set_member(AmdInstruction *instruction, const AmdBitField *field, uint32_t value)
{
    void *member = (char *)instruction + field->member;
    if (field->member_size == 1)
        *(uint8_t *)member = value;
    else if (field->member_size == 2)
        *(uint16_t *)member = value;
    else
        *(uint32_t *)member = value;
}

UNROLLED void move_field(AmdInstruction *instruction, const AmdBitField *field, uint32_t *words, bool packs)
{
    uint32_t mask = (1U << field->width) - 1, member = get_member(instruction, field);
    if (packs) {
        words[field->position / 32] |= ((member ^ field->flip) >> field->shift & mask)
                                       << field->position % 32;
        return;
    }
    uint32_t bits = words[field->position / 32] >> field->position % 32 & mask;
    if (field->is_signed && bits > mask / 2)
        bits |= ~mask;
    set_member(instruction, field, (member & ~(mask << field->shift)) | (bits << field->shift ^ field->flip));
}

UNROLLED void move_known_list(AmdInstruction *instruction, const AmdBitField *fields, uint32_t *words,
                              bool packs)
{
    enum { LONGEST_KNOWN_LIST = 8 };
#pragma GCC unroll 8
    for (unsigned i = 0; i < LONGEST_KNOWN_LIST; i++) {
        if (!fields || !fields[i].width)
            return;
        move_field(instruction, &fields[i], words, packs);
    }
}

/* Into the words, or out of them. */
UNROLLED void move_fields(const AmdGeneration *generation, const AmdLayout *layout,
                          AmdInstruction *instruction, uint32_t *words, bool packs)
{
#define KNOWN(format, variant)                                                                               \
    case format:                                                                                             \
        if (variant_of(instruction) != (variant))                                                            \
            break;                                                                                           \
        move_known_list(instruction, unchanged.layouts[format].fields, words, packs);                        \
        move_known_list(instruction, unchanged.variants[variant], words, packs);                             \
        return

    switch (instruction->format) {
        KNOWN(AMD_VOP1, AMD_VARIANT_PLAIN);
        KNOWN(AMD_VOP2, AMD_VARIANT_PLAIN);
        KNOWN(AMD_VOPC, AMD_VARIANT_PLAIN);
        KNOWN(AMD_VOP3, AMD_VARIANT_MODIFIERS);
        KNOWN(AMD_SOP1, AMD_VARIANT_SOURCE);
        KNOWN(AMD_SOP2, AMD_VARIANT_NONE);
        KNOWN(AMD_SOPP, AMD_VARIANT_IMMEDIATE);
    default: break;
    }
#undef KNOWN
    for (const AmdBitField *field = layout->fields; field && field->width; field++)
        move_field(instruction, field, words, packs);
    /* A flat instruction's variant depends on the fields above. */
    for (const AmdBitField *field = generation->variants[variant_of(instruction)]; field && field->width;
         field++)
        move_field(instruction, field, words, packs);
}

static bool names_literal(const uint16_t *sources)
{
    return (sources[0] == AMD_LITERAL) | (sources[1] == AMD_LITERAL) | (sources[2] == AMD_LITERAL);
}

static inline bool has_literal(const AmdInstruction *instruction)
{
    return names_literal(instruction->sources) ||
           (instruction->format == AMD_VOPD && names_literal(instruction->partner.sources));
}

static void exchange_m0_with_null(uint16_t *reg)
{
    _Static_assert((AMD_M0 ^ 1) == AMD_NULL, "the two differ in one bit");
    *reg ^= (*reg | 1) == AMD_NULL;
}

static void exchange_registers(AmdInstruction *instruction)
{
    exchange_m0_with_null(&instruction->destination);
    exchange_m0_with_null(&instruction->carry);
    for (unsigned i = 0; i < 3; i++)
        exchange_m0_with_null(&instruction->sources[i]);
    if (instruction->format == AMD_VOPD)
        exchange_m0_with_null(&instruction->partner.sources[0]);
}

enum { DUAL_NUMBER_BITS = 5, DUAL_NUMBER_COUNT = 1 << DUAL_NUMBER_BITS };

static const uint16_t dual_opcodes[DUAL_NUMBER_COUNT] = {
    AMD_V_FMAC_F32,
    AMD_V_FMAAK_F32,
    AMD_V_FMAMK_F32,
    AMD_V_MUL_F32,
    AMD_V_ADD_F32,
    AMD_V_SUB_F32,
    AMD_V_SUBREV_F32,
    AMD_V_MUL_LEGACY_F32,
    AMD_V_MOV_B32,
    AMD_V_CNDMASK_B32,
    AMD_V_MAX_F32,
    AMD_V_MIN_F32,
    [AMD_FIRST_SECOND_ONLY] = AMD_V_ADD_NC_U32,
    AMD_V_LSHLREV_B32,
    AMD_V_AND_B32,
};

int amd_dual_number(AmdOpcode opcode)
{
    for (int number = 0; opcode && number < DUAL_NUMBER_COUNT; number++) {
        if (dual_opcodes[number] == opcode)
            return number;
    }
    return -1;
}

/* These keep their addend, the third source, where other instructions have their second. */
static bool multiplies_by_literal(AmdOpcode opcode)
{
    return opcode == AMD_V_FMAMK_F32 || opcode == AMD_S_FMAMK_F32;
}

/* Without a bit that says whether scratch has a vector address, this scalar address says that it has neither.
 */
enum { NO_SCRATCH_ADDRESS = 127 };

static bool marks_absent_addresses(const AmdGeneration *generation, const AmdInstruction *instruction)
{
    return instruction->format == AMD_SCRATCH && !generation->exchanges_m0_with_null;
}

static uint32_t opcode_number(const AmdGeneration *generation, const AmdInstruction *instruction)
{
    AmdFormat own = amd_info(instruction)->format;
    if (instruction->format == AMD_VOPD)
        return amd_dual_number(instruction->opcode) * DUAL_NUMBER_COUNT +
               amd_dual_number(instruction->partner.opcode);
    uint32_t number = generation->numbers[instruction->opcode] - 1;
    if (own == AMD_VOPC && instruction->destination == AMD_EXEC)
        number += generation->exec_comparisons;
    return number + generation->layouts[own].vop3_base - generation->layouts[instruction->format].vop3_base;
}

unsigned amd_encode(const AmdGeneration *generation, const AmdInstruction *instruction, uint32_t *words)
{
    if (!amd_generation_has(generation, instruction->opcode))
        return 0;
    const AmdLayout *layout = &generation->layouts[instruction->format];
    if (amd_has_sampler(instruction->opcode) && generation->layouts[AMD_VSAMPLE].words)
        layout = &generation->layouts[AMD_VSAMPLE];
    unsigned address_words = MIN(divide_up(instruction->further_addresses, 4), layout->address_words);

    AmdInstruction stored = *instruction;
    stored.further_addresses = 4 * address_words;
    if (multiplies_by_literal(stored.opcode))
        stored.sources[1] = stored.sources[2];
    if (stored.format == AMD_VOPD && multiplies_by_literal(stored.partner.opcode))
        stored.partner.sources[1] = stored.partner.sources[2];
    if (marks_absent_addresses(generation, &stored) && stored.sources[1] == AMD_NULL &&
        !stored.fields.memory.has_offset)
        stored.sources[1] = NO_SCRATCH_ADDRESS;
    if (stored.format == AMD_MUBUF) /* as assemblers fill the field, where there is one */
        stored.fields.memory.format = 1;
    if (generation->exchanges_m0_with_null)
        exchange_registers(&stored);

    memset(words, 0, AMD_MAX_INSTRUCTION_WORDS * sizeof *words);
    words[0] = layout->mark | opcode_number(generation, instruction) << layout->opcode_position;
    if (stored.fields.extension)
        words[0] |= stored.fields.extension == AMD_SDWA ? AMD_SDWA_MARK : AMD_DPP_MARK;
    move_fields(generation, layout, &stored, words, true);

    unsigned count = layout->words + (stored.fields.extension != AMD_PLAIN);
    if (has_literal(instruction))
        words[count++] = stored.literal;
    if (address_words)
        memcpy(words + count, stored.addresses, address_words * sizeof *words);
    return count + address_words;
}

static AmdOpcode find_opcode(const AmdGeneration *generation, AmdFormat format, unsigned number)
{
    return number < AMD_NUMBER_LIMIT ? generation->opcodes[AMD_NUMBER_LIMIT * format + number]
                                     : AMD_NO_OPCODE;
}

/* `number` counts among those of VOP3. */
static void decode_vector_opcode(const AmdGeneration *generation, unsigned number,
                                 AmdInstruction *instruction)
{
    const AmdLayout *layouts = generation->layouts;
    AmdFormat own = number < layouts[AMD_VOP2].vop3_base   ? AMD_VOPC
                    : number < layouts[AMD_VOP1].vop3_base ? AMD_VOP2
                                                           : AMD_VOP1;
    if (own == AMD_VOPC && number & generation->exec_comparisons) {
        number -= generation->exec_comparisons;
        instruction->destination = AMD_EXEC;
    }
    instruction->opcode = find_opcode(generation, own, number - layouts[own].vop3_base);
    if (!instruction->opcode)
        instruction->opcode = find_opcode(generation, AMD_VOP3, number);
}

/* One format's mark may be a prefix of another's, but then no opcode of the first has those bits. */
static const AmdLayout *decode_opcode(const AmdGeneration *generation, uint32_t word,
                                      AmdInstruction *instruction)
{
    for (AmdFormat format = 0; format < AMD_FORMAT_COUNT; format++) {
        const AmdLayout *layout = &generation->layouts[format];
        if ((word & layout->mark_mask) != layout->mark || !layout->words)
            continue;
        unsigned number = word >> layout->opcode_position & ((1U << layout->opcode_width) - 1);
        instruction->format = format == AMD_VSAMPLE ? AMD_MIMG : format;
        if (amd_is_short_vector(format) || format == AMD_VOP3) {
            decode_vector_opcode(generation, number + layout->vop3_base, instruction);
        } else if (format == AMD_VOPD) {
            instruction->partner.opcode = dual_opcodes[number % DUAL_NUMBER_COUNT];
            instruction->opcode = instruction->partner.opcode ? dual_opcodes[number / DUAL_NUMBER_COUNT] : 0;
        } else {
            instruction->opcode = find_opcode(generation, instruction->format, number);
        }
        if (instruction->opcode)
            return layout;
    }
    return NULL;
}

static AmdExtension decode_extension(AmdFormat format, uint32_t word)
{
    unsigned first_source = amd_is_short_vector(format) ? word & 0x1ff : 0;
    return first_source == AMD_SDWA_MARK ? AMD_SDWA : first_source == AMD_DPP_MARK ? AMD_DPP : AMD_PLAIN;
}

/* Of a format that has no field for it. */
static void fill_third_source(AmdOpcode opcode, uint16_t *sources)
{
    if (multiplies_by_literal(opcode)) {
        sources[2] = sources[1];
        sources[1] = AMD_LITERAL;
    } else if (amd_opcodes[opcode].sources[2]) {
        sources[2] = amd_opcodes[opcode].sources[2] == AMD_MASK ? AMD_VCC : AMD_LITERAL;
    }
}

static void take_half(AmdInstruction *instruction, uint16_t *reg, AmdType type, unsigned opsel_bit)
{
    enum { HIGH_HALF = 128 };
    if (amd_type_is_half(type) && *reg >= AMD_VGPR + HIGH_HALF) {
        *reg -= HIGH_HALF;
        instruction->fields.opsel |= 1 << opsel_bit;
    }
}

static void fill_implied_operands(const AmdGeneration *generation, AmdInstruction *instruction,
                                  bool sets_exec)
{
    const AmdOpcodeInfo *info = amd_info(instruction);
    AmdFormat format = instruction->format;
    if (amd_is_vector_alu(format) && amd_has_scalar_result(instruction->opcode))
        instruction->destination = sets_exec            ? AMD_EXEC
                                   : format == AMD_VOPC ? AMD_VCC
                                                        : instruction->destination - AMD_VGPR;
    if (format == AMD_VOP2 || format == AMD_SOP2 || format == AMD_VOPD)
        fill_third_source(instruction->opcode, instruction->sources);
    if (format == AMD_VOP2 && (info->properties & AMD_CARRIES))
        instruction->carry = AMD_VCC;
    if (format == AMD_VOPD) { /* one destination is even and the other odd */
        instruction->partner.destination |= ~instruction->destination & 1;
        fill_third_source(instruction->partner.opcode, instruction->partner.sources);
    }
    if (generation->has_half_registers && amd_is_short_vector(format) && !instruction->fields.extension) {
        take_half(instruction, &instruction->sources[0], info->sources[0], 0);
        take_half(instruction, &instruction->sources[1], info->sources[1], 1);
        take_half(instruction, &instruction->destination, info->result, 3);
    }
    if (marks_absent_addresses(generation, instruction)) {
        instruction->fields.memory.has_offset = instruction->sources[1] == AMD_NULL;
        if (instruction->sources[1] == NO_SCRATCH_ADDRESS)
            instruction->sources[1] = AMD_NULL;
    }
}

unsigned amd_decode(const AmdGeneration *generation, unsigned wave_size, const uint32_t *words,
                    size_t word_count, AmdInstruction *instruction)
{
    *instruction = (AmdInstruction){.wave_size = wave_size};
    const AmdLayout *layout = word_count ? decode_opcode(generation, words[0], instruction) : NULL;
    if (!layout)
        return 0;
    AmdExtension extension = instruction->fields.extension = decode_extension(instruction->format, words[0]);
    unsigned count = layout->words + (extension != AMD_PLAIN);
    if (count > word_count ||
        (extension && (instruction->format == AMD_VOPC || !generation->variants[variant_of(instruction)])))
        return 0;

    bool sets_exec = instruction->destination == AMD_EXEC;
    move_fields(generation, layout, instruction, (uint32_t *)words, false);
    fill_implied_operands(generation, instruction, sets_exec);
    if (generation->exchanges_m0_with_null)
        exchange_registers(instruction);
    unsigned address_words = instruction->further_addresses / 4;
    if (count + has_literal(instruction) + address_words > word_count)
        return 0;
    if (has_literal(instruction))
        instruction->literal = words[count++];
    if (instruction->format == AMD_MIMG) {
        memcpy(instruction->addresses, words + count, address_words * sizeof *words);
        unsigned room = layout->address_words ? 4 * address_words : generation->named_addresses - 1U;
        instruction->further_addresses = MIN(room, amd_address_count(instruction) - 1);
    }
    return count + address_words;
}

unsigned amd_encode_buffer_format(const AmdGeneration *generation, AmdBufferFormat format)
{
    for (const AmdBufferLayout *layout = generation->buffer_layouts; layout->channels; layout++) {
        if (layout->channels == format.channels && layout->bits == format.bits)
            return layout->numbers[format.kind];
    }
    return 0;
}

AmdBufferFormat amd_decode_buffer_format(const AmdGeneration *generation, unsigned field)
{
    for (const AmdBufferLayout *layout = generation->buffer_layouts; field && layout->channels; layout++) {
        for (AmdNumberKind kind = 0; kind < AMD_NUMBER_KIND_COUNT; kind++) {
            if (layout->numbers[kind] == field)
                return (AmdBufferFormat){layout->channels, layout->bits, kind};
        }
    }
    return (AmdBufferFormat){0};
}
