/* Decodes what ACO emits beyond our tables: each such instruction is one that they have, with a twist. The
 * numbers are those of "Microcode Formats" in the ISA guides. */
#include "wave.h"

enum { DPP8_MARK = 233, DPP8_INACTIVE_MARK = 234, HIGH_HALF = 128 };

/* By generation, from RDNA2; 0 where it lacks one. */
static const struct {
    AmdFormat format;
    uint16_t numbers[3];
    AmdOpcode like;
    WaveTwist twist;
} relatives[] = {
    {AMD_MUBUF, {0x20, 0x1e, 0x1e}, AMD_BUFFER_LOAD_UBYTE, {.half = WAVE_LOW_HALF}},
    {AMD_MUBUF, {0x21, 0x21, 0x21}, AMD_BUFFER_LOAD_UBYTE, {.half = WAVE_HIGH_HALF}},
    {AMD_MUBUF, {0x24, 0x20, 0x20}, AMD_BUFFER_LOAD_USHORT, {.half = WAVE_LOW_HALF}},
    {AMD_MUBUF, {0x25, 0x23, 0x23}, AMD_BUFFER_LOAD_USHORT, {.half = WAVE_HIGH_HALF}},
    {AMD_MUBUF, {0x19, 0x24, 0x24}, AMD_BUFFER_STORE_BYTE, {.half = WAVE_HIGH_HALF}},
    {AMD_MUBUF, {0x1b, 0x25, 0x25}, AMD_BUFFER_STORE_SHORT, {.half = WAVE_HIGH_HALF}},
    {AMD_MUBUF, {0x80, 0x08, 0x08}, AMD_BUFFER_LOAD_FORMAT_X, {.has_short_data = true}},
    {AMD_MUBUF, {0x81, 0x09, 0x09}, AMD_BUFFER_LOAD_FORMAT_XY, {.has_short_data = true}},
    {AMD_MUBUF, {0x82, 0x0a, 0x0a}, AMD_BUFFER_LOAD_FORMAT_XYZ, {.has_short_data = true}},
    {AMD_MUBUF, {0x83, 0x0b, 0x0b}, AMD_BUFFER_LOAD_FORMAT_XYZW, {.has_short_data = true}},
    {AMD_MUBUF, {0x84, 0x0c, 0x0c}, AMD_BUFFER_STORE_FORMAT_X, {.has_short_data = true}},
    {AMD_MUBUF, {0x85, 0x0d, 0x0d}, AMD_BUFFER_STORE_FORMAT_XY, {.has_short_data = true}},
    {AMD_MUBUF, {0x86, 0x0e, 0x0e}, AMD_BUFFER_STORE_FORMAT_XYZ, {.has_short_data = true}},
    {AMD_MUBUF, {0x87, 0x0f, 0x0f}, AMD_BUFFER_STORE_FORMAT_XYZW, {.has_short_data = true}},
    {AMD_DS, {0xa2, 0xa2, 0xa2}, AMD_DS_READ_U8, {.half = WAVE_LOW_HALF}},
    {AMD_DS, {0xa3, 0xa3, 0xa3}, AMD_DS_READ_U8, {.half = WAVE_HIGH_HALF}},
    {AMD_DS, {0xa6, 0xa6, 0xa6}, AMD_DS_READ_U16, {.half = WAVE_LOW_HALF}},
    {AMD_DS, {0xa7, 0xa7, 0xa7}, AMD_DS_READ_U16, {.half = WAVE_HIGH_HALF}},
    {AMD_DS, {0xa0, 0xa0, 0xa0}, AMD_DS_WRITE_B8, {.half = WAVE_HIGH_HALF}},
    {AMD_DS, {0xa1, 0xa1, 0xa1}, AMD_DS_WRITE_B16, {.half = WAVE_HIGH_HALF}},
    {AMD_VOP1, {0, 0x1c, 0x1c}, AMD_V_TRUNC_F16, {.operation = WAVE_MOVE_HALF}},
    {AMD_VOP1, {0, 0x66, 0x66}, AMD_V_TRUNC_F16, {.operation = WAVE_SWAP_HALVES}},
    {AMD_VOP1, {0x3f, 0x3f, 0x3f}, AMD_V_CVT_I32_F32, {.operation = WAVE_EXPONENT}},
    {AMD_VOP1, {0x40, 0x40, 0x40}, AMD_V_FRACT_F32, {.operation = WAVE_MANTISSA}},
    {AMD_VOP2, {0x3c, 0x3c, 0x3c}, AMD_V_ADD_F32, {.operation = WAVE_ACCUMULATE_PAIR}},
    {AMD_VOP3, {0, 0x260, 0x26b}, AMD_V_MED3_F16, {.operation = WAVE_MAXMIN}},
    {AMD_VOP3, {0, 0x261, 0x26a}, AMD_V_MED3_F16, {.operation = WAVE_MINMAX}},
    {AMD_VOP3, {0, 0x25d, 0x25d}, AMD_V_MED3_F16, {.operation = WAVE_CHOOSE_HALF}},
    {AMD_SOP1, {0x16, 0x0b, 0x0b}, AMD_S_FF1_I32_B64, {.operation = WAVE_LEADING_ZEROS}},
};

static bool has_format(const AmdGeneration *generation, AmdFormat format, uint32_t word)
{
    const AmdLayout *layout = &generation->layouts[format];
    return layout->words && (word & layout->mark_mask) == layout->mark;
}

/* Returns the bit, and clears it. */
static bool take_bit(uint32_t *words, unsigned bit)
{
    bool is_set = words[bit / 32] >> bit % 32 & 1;
    words[bit / 32] &= ~(1U << bit % 32);
    return is_set;
}

static void replace_relative(const AmdGeneration *generation, uint32_t *words, WaveTwist *twist)
{
    for (size_t i = 0; i < ARRAY_SIZE(relatives); i++) {
        AmdFormat format = relatives[i].format;
        bool is_long = amd_is_short_vector(format) && has_format(generation, AMD_VOP3, words[0]);
        const AmdLayout *layout = &generation->layouts[is_long ? AMD_VOP3 : format];
        unsigned base = is_long ? generation->layouts[format].vop3_base : 0,
                 number = relatives[i].numbers[wave_generation_number(generation) - 2];
        if (number && (is_long || has_format(generation, format, words[0])) &&
            (words[0] >> layout->opcode_position & ((1U << layout->opcode_width) - 1)) == base + number) {
            words[0] += (generation->numbers[relatives[i].like] - 1U - number) << layout->opcode_position;
            *twist = relatives[i].twist;
            return;
        }
    }
}

static void take_short_forms(const AmdGeneration *generation, uint32_t *words, WaveTwist *twist)
{
    static const uint8_t a16[] = {62, 16, 6}, typed_d16[] = {53, 18, 17};
    unsigned column = wave_generation_number(generation) - 2;
    if (words[0] >> 26 == generation->layouts[AMD_MIMG].mark >> 26 ||
        (column == 2 && words[0] >> 26 == generation->layouts[AMD_VSAMPLE].mark >> 26)) {
        twist->has_short_addresses = take_bit(words, a16[column]);
    } else if (has_format(generation, AMD_MTBUF, words[0])) {
        twist->has_short_data = take_bit(words, typed_d16[column]);
    }
}

static void extend_by_sdwa(AmdInstruction *comparison, uint32_t word)
{
    AmdFields *fields = &comparison->fields;
    fields->extension = AMD_SDWA;
    comparison->sources[0] = AMD_VGPR + (word & 0xff);
    if (word >> 15 & 1 && comparison->destination != AMD_EXEC)
        comparison->destination = word >> 8 & 0x7f;
    for (unsigned i = 0, bits = word >> 16; i < 2; i++, bits >>= 8) {
        fields->sdwa.select[i] = bits & 7;
        fields->sdwa.sign_extend |= (bits >> 3 & 1) << i;
        fields->negate |= (bits >> 4 & 1) << i;
        fields->absolute |= (bits >> 5 & 1) << i;
        comparison->sources[i] -= bits & 0x80 ? AMD_VGPR : 0;
    }
}

static void extend_by_dpp(AmdInstruction *instruction, unsigned mark, uint32_t word, WaveTwist *twist)
{
    AmdFields *fields = &instruction->fields;
    twist->selects_halves = true;
    twist->opsel = fields->opsel;
    twist->opsel_high = fields->opsel_high;
    fields->extension = AMD_DPP;
    fields->dpp.control = word >> 8 & 0x1ff;
    fields->dpp.fetch_inactive = word >> 18 & 1;
    fields->dpp.bound_control = word >> 19 & 1;
    fields->dpp.bank_mask = word >> 24 & 15;
    fields->dpp.row_mask = word >> 28;
    if (mark != AMD_DPP_MARK) {
        twist->octet_lanes = word >> 8 | 1U << 24;
        fields->dpp.fetch_inactive = mark == DPP8_INACTIVE_MARK;
        fields->dpp.bound_control = true;
        fields->dpp.bank_mask = fields->dpp.row_mask = 15;
    } else if (amd_is_short_vector(instruction->format)) {
        fields->negate = (word >> 20 & 1) | (word >> 21 & 2);
        fields->absolute = (word >> 21 & 1) | (word >> 22 & 2);
    }
}

/* The operand's mark gives way to the VGPR that the further word names. */
static unsigned decode_extended(const AmdGeneration *generation, unsigned wave_size, uint32_t *words,
                                AmdInstruction *instruction, WaveTwist *twist)
{
    bool is_long = has_format(generation, AMD_VOP3, words[0]) || has_format(generation, AMD_VOP3P, words[0]);
    unsigned mark = is_long || !(words[0] >> 31) ? words[is_long] & 0x1ff : 0;
    bool is_sdwa = mark == AMD_SDWA_MARK && has_format(generation, AMD_VOPC, words[0]);
    if (!is_sdwa && mark != AMD_DPP_MARK && mark != DPP8_MARK && mark != DPP8_INACTIVE_MARK)
        return amd_decode(generation, wave_size, words, AMD_MAX_INSTRUCTION_WORDS, instruction);
    uint32_t further = words[is_long + 1];
    words[is_long] += AMD_VGPR + (further & 0xff) - mark;
    unsigned size = amd_decode(generation, wave_size, words, AMD_MAX_INSTRUCTION_WORDS, instruction);
    if (is_sdwa)
        extend_by_sdwa(instruction, further);
    else
        extend_by_dpp(instruction, mark, further, twist);
    return size ? size + 1 : 0;
}

static unsigned address_words(const AmdInstruction *image)
{
    unsigned packed = amd_coordinate_count(image->fields.memory.dimension) +
                      amd_has(image->opcode, AMD_WITH_LEVEL | AMD_WITH_CLAMP);
    return image->opcode == AMD_IMAGE_GET_RESINFO ? 1 : amd_address_count(image) - packed / 2;
}

unsigned wave_decode(const AmdGeneration *generation, unsigned wave_size, const uint32_t *code, size_t count,
                     AmdInstruction *instruction, WaveTwist *twist)
{
    uint32_t words[AMD_MAX_INSTRUCTION_WORDS] = {0};
    memcpy(words, code, MIN(count * sizeof *code, sizeof words));
    *twist = (WaveTwist){0};
    replace_relative(generation, words, twist);
    take_short_forms(generation, words, twist);
    unsigned size = decode_extended(generation, wave_size, words, instruction, twist);
    if (twist->has_short_addresses)
        instruction->further_addresses = MIN(instruction->further_addresses, address_words(instruction) - 1);
    /* Our table takes the mask of classes for a whole register. */
    if (instruction->opcode == AMD_V_CMP_CLASS_F16 && instruction->format == AMD_VOPC &&
        generation->has_half_registers && instruction->sources[1] >= AMD_VGPR + HIGH_HALF) {
        instruction->sources[1] -= HIGH_HALF;
        instruction->fields.opsel |= 2;
    }
    if (twist->operation == WAVE_ACCUMULATE_PAIR) {
        instruction->opcode = AMD_V_PK_FMA_F16;
        instruction->format = AMD_VOP3P;
        instruction->sources[2] = instruction->destination;
        instruction->fields.opsel_high = 7;
    }
    return size <= count ? size : 0;
}

static void shorten(AmdRange *ranges, unsigned count, unsigned first, unsigned size, unsigned short_size)
{
    for (unsigned i = 0; i < count; i++) {
        if (ranges[i].first >= first && ranges[i].first + ranges[i].count == first + size)
            ranges[i].count -= MIN(ranges[i].count, size - short_size);
    }
}

void wave_find_accesses(const AmdInstruction *instruction, const WaveTwist *twist, AmdAccesses *accesses)
{
    amd_find_accesses(instruction, accesses);
    if (twist->has_short_addresses) {
        unsigned named = instruction->further_addresses;
        shorten(accesses->reads, accesses->read_count, amd_address_register(instruction, named),
                amd_address_count(instruction) - named, address_words(instruction) - named);
    }
    if (twist->has_short_data) {
        unsigned size = amd_destination_size(instruction);
        bool stores = amd_has(instruction->opcode, AMD_STORES);
        shorten(stores ? accesses->reads : accesses->writes,
                stores ? accesses->read_count : accesses->write_count, instruction->destination, size,
                (size + 1) / 2);
    }
}
