/* Turns an allocated instruction into the fields of its shortest encoding. */
#include "amd/program.h"

static unsigned register_number(unsigned file, unsigned reg)
{
    return file == AMD_VECTOR_FILE ? AMD_VGPR + reg : reg;
}

static unsigned source_number(AmdInstruction *result, MachineOperand operand, AmdType type)
{
    if (machine_is_register(&operand))
        return register_number(operand.file, operand.reg);
    unsigned source = amd_inline_constant(operand.bits, type);
    if (source == AMD_LITERAL)
        result->literal = type == AMD_F64 ? operand.bits >> 32 : operand.bits;
    return source;
}

/* What goes in a field that has no operand. */
static unsigned absent_source(const MachineInstruction *instruction, unsigned index)
{
    enum { P10, P20, P0 };
    static const uint8_t parameter_of_vertex[] = {P0, P10, P20};
    AmdFormat format = amd_format(instruction);
    if (format == AMD_SCRATCH && index == 1)
        return machine_is_register(&instruction->operands[0]) ? AMD_NULL : AMD_SCRATCH_NO_ADDRESS;
    if ((format == AMD_SMEM || format == AMD_GLOBAL) && index == 1 && instruction->operand_count)
        return AMD_NULL;
    if (amd_opcode(instruction) == AMD_V_INTERP_MOV_F32 && index == 0)
        return parameter_of_vertex[amd_fields(instruction)->vertex];
    return 0;
}

static void exchange_sources(AmdInstruction *instruction)
{
    uint16_t first = instruction->sources[0];
    instruction->sources[0] = instruction->sources[1];
    instruction->sources[1] = first;
}

static void shorten_multiply_add(AmdInstruction *instruction)
{
    uint16_t *sources = instruction->sources;
    if (sources[1] < AMD_VGPR)
        exchange_sources(instruction);
    bool is_single = instruction->opcode == AMD_V_FMA_F32;
    if (sources[1] >= AMD_VGPR && sources[2] == instruction->destination) {
        instruction->opcode = amd_accumulating_opcode(instruction->opcode);
        sources[2] = 0;
    } else if (is_single && sources[1] >= AMD_VGPR && sources[2] == AMD_LITERAL) {
        instruction->opcode = AMD_V_FMAAK_F32;
    } else if (is_single && sources[2] >= AMD_VGPR &&
               (sources[0] == AMD_LITERAL) != (sources[1] == AMD_LITERAL)) {
        if (sources[0] == AMD_LITERAL)
            exchange_sources(instruction);
        instruction->opcode = AMD_V_FMAMK_F32;
    }
    instruction->format = amd_info(instruction)->format;
}

/* An addition with one negated source is a subtraction, which may then need no modifier. */
static void form_subtraction(AmdInstruction *instruction)
{
    enum { FIRST = 1, SECOND = 2 };
    AmdFields *fields = &instruction->fields;
    if (instruction->opcode != AMD_V_ADD_F32 && instruction->opcode != AMD_V_ADD_F16)
        return;
    if (fields->negate == FIRST && !fields->absolute)
        exchange_sources(instruction);
    else if (fields->negate != SECOND)
        return;
    instruction->opcode = instruction->opcode == AMD_V_ADD_F32 ? AMD_V_SUB_F32 : AMD_V_SUB_F16;
    fields->negate = 0;
}

/* The short formats have no modifiers, a VGPR as second source, and vcc for every mask. */
static void shorten_vector(AmdInstruction *instruction)
{
    form_subtraction(instruction);
    const AmdFields *fields = &instruction->fields;
    const AmdOpcodeInfo *info = amd_info(instruction);
    AmdOpcode opcode = instruction->opcode;
    instruction->format = AMD_VOP3;
    if (fields->negate || fields->absolute || fields->clamp || fields->omod || fields->opsel)
        return;
    if (amd_accumulating_opcode(opcode)) {
        shorten_multiply_add(instruction);
        return;
    }
    if (info->format == AMD_VOP3 || (info->result == AMD_MASK && instruction->destination != AMD_VCC) ||
        (info->sources[2] == AMD_MASK && instruction->sources[2] != AMD_VCC) ||
        (info->properties & AMD_CARRIES && instruction->carry != AMD_VCC))
        return;
    if (info->format != AMD_VOP1 && instruction->sources[1] < AMD_VGPR) {
        if (instruction->sources[0] < AMD_VGPR || !amd_swapped_opcode(opcode))
            return;
        instruction->opcode = amd_swapped_opcode(opcode);
        exchange_sources(instruction);
    }
    instruction->format = info->format;
}

static void take_modifiers(AmdInstruction *result, const MachineInstruction *instruction)
{
    AmdFields *fields = &result->fields;
    for (unsigned i = 0; i < MIN(instruction->operand_count, 3); i++) {
        MachineOperand operand = instruction->operands[i];
        if (!operand.modifiers && fields->extension != AMD_SDWA)
            continue;
        fields->negate |= !!(operand.modifiers & AMD_NEGATE) << i;
        fields->absolute |= !!(operand.modifiers & (AMD_ABSOLUTE | AMD_NEGATE_HIGH)) << i;
        if (fields->extension == AMD_SDWA && operand.kind != MACHINE_OPERAND_UNDEFINED) {
            fields->sdwa.select[i] = amd_part(operand);
            fields->sdwa.sign_extend |= !!(operand.modifiers & AMD_SIGN_EXTEND) << i;
            fields->sdwa.result_select =
                fields->sdwa.unused_bits == AMD_UNUSED_PRESERVE ? AMD_WORD_1 : AMD_DWORD;
        } else if (fields->extension == AMD_PLAIN) {
            fields->opsel |= (amd_part(operand) == AMD_WORD_1) << i;
            fields->opsel_high |= !!(operand.modifiers & AMD_OPSEL_HIGH) << i;
        }
    }
    if (amd_info(result)->result == AMD_PAIR && instruction->operand_count == 2)
        fields->opsel_high |= 1 << 2; /* as assemblers set the unused bit */
}

static void shorten_scalar(AmdInstruction *instruction)
{
    bool is_short = (int16_t)instruction->literal == (int32_t)instruction->literal;
    if (instruction->opcode == AMD_S_MOV_B32 && instruction->sources[0] == AMD_LITERAL && is_short)
        *instruction = (AmdInstruction){.opcode = AMD_S_MOVK_I32,
                                        .format = AMD_SOPK,
                                        .destination = instruction->destination,
                                        .fields.immediate = instruction->literal & 0xffff};
}

static void take_addresses(AmdInstruction *result, const MachineInstruction *instruction)
{
    unsigned count = instruction->operand_count - AMD_DATA_OPERAND - 1;
    bool is_consecutive = true;
    for (unsigned i = 0; i < count; i++) {
        result->addresses[i] = instruction->operands[AMD_DATA_OPERAND + 1 + i].reg;
        is_consecutive &= result->addresses[i] == instruction->operands[0].reg + 1 + i;
    }
    result->address_words = is_consecutive ? 0 : (count + 3) / 4;
}

AmdInstruction amd_choose_form(const AmdProgram *program, const MachineInstruction *instruction)
{
    AmdInstruction result = {.opcode = amd_opcode_for_wave(amd_opcode(instruction), program->wave_size),
                             .format = amd_format(instruction),
                             .wave_size = program->wave_size,
                             .fields = *amd_fields(instruction)};
    const AmdOpcodeInfo *info = amd_info(&result);
    bool is_export = result.format == AMD_EXP_FORMAT;
    for (unsigned i = 0; i < (is_export ? 4U : 3U); i++) {
        if (i < instruction->operand_count && instruction->operands[i].kind != MACHINE_OPERAND_UNDEFINED)
            result.sources[i] =
                source_number(&result, instruction->operands[i], is_export ? AMD_B32 : info->sources[i]);
        else
            result.sources[i] = absent_source(instruction, i);
    }
    if (instruction->definition_count)
        result.destination =
            register_number(instruction->definitions[0].file, instruction->definitions[0].reg);
    else if (instruction->operand_count > AMD_DATA_OPERAND && !is_export)
        result.destination = register_number(instruction->operands[AMD_DATA_OPERAND].file,
                                             instruction->operands[AMD_DATA_OPERAND].reg);
    if (info->properties & AMD_CARRIES)
        result.carry = instruction->definitions[1].reg;

    if (amd_takes_modifiers(result.format))
        take_modifiers(&result, instruction);
    if ((amd_is_short_vector(result.format) || result.format == AMD_VOP3) && !result.fields.extension)
        shorten_vector(&result);
    else if (result.format == AMD_SOP1)
        shorten_scalar(&result);
    else if (result.format == AMD_MIMG)
        take_addresses(&result, instruction);
    return result;
}
