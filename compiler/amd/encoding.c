/* Instructions to words and back. A generation's one table of bit fields serves both directions. */
#include "amd/generation.h"

#include <string.h>

static AmdVariant variant_of(const AmdInstruction *instruction)
{
    AmdOpcode opcode = instruction->opcode;
    switch (instruction->format) {
    case AMD_SOPP: return opcode == AMD_S_WAITCNT ? AMD_VARIANT_WAIT : AMD_VARIANT_IMMEDIATE;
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

static uint32_t get_member(const AmdInstruction *instruction, const AmdBitField *field)
{
    const void *member = (const char *)instruction + field->member;
    if (field->member_size == 1)
        return *(const uint8_t *)member;
    return field->member_size == 2 ? *(const uint16_t *)member : *(const uint32_t *)member;
}

static void set_member(AmdInstruction *instruction, const AmdBitField *field, uint32_t value)
{
    void *member = (char *)instruction + field->member;
    if (field->member_size == 1)
        *(uint8_t *)member = value;
    else if (field->member_size == 2)
        *(uint16_t *)member = value;
    else
        *(uint32_t *)member = value;
}

static void pack(const AmdInstruction *instruction, const AmdBitField *fields, uint32_t *words)
{
    for (const AmdBitField *field = fields; field && field->width; field++) {
        uint32_t value = (get_member(instruction, field) ^ field->flip) >> field->shift;
        words[field->position / 32] |= (value & ((1U << field->width) - 1)) << field->position % 32;
    }
}

static void unpack(AmdInstruction *instruction, const AmdBitField *fields, const uint32_t *words)
{
    for (const AmdBitField *field = fields; field && field->width; field++) {
        uint32_t mask = (1U << field->width) - 1;
        uint32_t bits = words[field->position / 32] >> field->position % 32 & mask;
        if (field->is_signed && bits > mask / 2)
            bits |= ~mask;
        uint32_t others = get_member(instruction, field) & ~(mask << field->shift);
        set_member(instruction, field, others | (bits << field->shift ^ field->flip));
    }
}

static bool has_literal(const AmdInstruction *instruction)
{
    const uint16_t *sources = instruction->sources;
    return sources[0] == AMD_LITERAL || sources[1] == AMD_LITERAL || sources[2] == AMD_LITERAL;
}

static void exchange_m0_with_null(AmdInstruction *instruction)
{
    uint16_t *registers[] = {&instruction->destination, &instruction->carry, &instruction->sources[0],
                             &instruction->sources[1], &instruction->sources[2]};
    for (size_t i = 0; i < ARRAY_SIZE(registers); i++) {
        if (*registers[i] == AMD_M0 || *registers[i] == AMD_NULL)
            *registers[i] = *registers[i] == AMD_M0 ? AMD_NULL : AMD_M0;
    }
}

unsigned amd_encode(const AmdGeneration *generation, const AmdInstruction *instruction, uint32_t *words)
{
    AmdInstruction stored = *instruction;
    /* v_fmamk keeps its addend, the third source, where other instructions have their second. */
    if (stored.opcode == AMD_V_FMAMK_F32)
        stored.sources[1] = stored.sources[2];
    if (generation->exchanges_m0_with_null)
        exchange_m0_with_null(&stored);

    if (!generation->numbers[stored.opcode])
        return 0;
    uint32_t number = generation->numbers[stored.opcode] - 1;
    if (stored.format == AMD_VOP3)
        number += generation->layouts[amd_info(&stored)->format].vop3_base;
    const AmdLayout *layout = &generation->layouts[stored.format];
    memset(words, 0, AMD_MAX_INSTRUCTION_WORDS * sizeof *words);
    words[0] = layout->mark | number << layout->opcode_position;
    if (stored.fields.extension)
        words[0] |= stored.fields.extension == AMD_SDWA ? AMD_SDWA_MARK : AMD_DPP_MARK;
    pack(&stored, layout->fields, words);
    pack(&stored, generation->variants[variant_of(&stored)], words);

    unsigned count = layout->words + (stored.fields.extension != AMD_PLAIN);
    if (has_literal(instruction))
        words[count++] = stored.literal;
    memcpy(words + count, stored.addresses, stored.address_words * sizeof *words);
    return count + stored.address_words;
}

static AmdOpcode find_opcode(const AmdGeneration *generation, AmdFormat format, unsigned number)
{
    return number < AMD_NUMBER_LIMIT ? generation->opcodes[AMD_NUMBER_LIMIT * format + number]
                                     : AMD_NO_OPCODE;
}

/* One format's mark may be a prefix of another's, but then no opcode of the first has those bits. */
static AmdOpcode decode_opcode(const AmdGeneration *generation, AmdFormat format, uint32_t word)
{
    static const AmdFormat short_formats[] = {AMD_VOP2, AMD_VOPC, AMD_VOP1};
    const AmdLayout *layout = &generation->layouts[format];
    if ((word & layout->mark_mask) != layout->mark || !layout->words)
        return AMD_NO_OPCODE;
    unsigned number = word >> layout->opcode_position & ((1U << layout->opcode_width) - 1);
    AmdOpcode opcode = find_opcode(generation, format, number);
    for (size_t i = 0; !opcode && format == AMD_VOP3 && i < ARRAY_SIZE(short_formats); i++)
        opcode = find_opcode(generation, short_formats[i],
                             number - generation->layouts[short_formats[i]].vop3_base);
    return opcode;
}

static AmdExtension decode_extension(AmdFormat format, uint32_t word)
{
    unsigned first_source = amd_is_short_vector(format) ? word & 0x1ff : 0;
    return first_source == AMD_SDWA_MARK ? AMD_SDWA : first_source == AMD_DPP_MARK ? AMD_DPP : AMD_PLAIN;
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
}

unsigned amd_decode(const AmdGeneration *generation, unsigned wave_size, const uint32_t *words,
                    size_t word_count, AmdInstruction *instruction)
{
    *instruction = (AmdInstruction){.wave_size = wave_size};
    for (AmdFormat format = 0; word_count && !instruction->opcode && format < AMD_FORMAT_COUNT; format++) {
        instruction->format = format;
        instruction->opcode = decode_opcode(generation, format, words[0]);
    }
    if (!instruction->opcode)
        return 0;
    const AmdLayout *layout = &generation->layouts[instruction->format];
    AmdExtension extension = instruction->fields.extension = decode_extension(instruction->format, words[0]);
    unsigned count = layout->words + (extension != AMD_PLAIN);
    if (count > word_count || (instruction->format == AMD_VOPC && extension))
        return 0;

    unpack(instruction, layout->fields, words);
    unpack(instruction, generation->variants[variant_of(instruction)], words);
    fill_implied_operands(instruction);
    if (generation->exchanges_m0_with_null)
        exchange_m0_with_null(instruction);
    if (count + has_literal(instruction) + instruction->address_words > word_count)
        return 0;
    if (has_literal(instruction))
        instruction->literal = words[count++];
    memcpy(instruction->addresses, words + count, instruction->address_words * sizeof *words);
    return count + instruction->address_words;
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
