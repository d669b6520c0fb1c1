/* Packed 16-bit arithmetic. The IR is scalar, so pairs are found again here: two equal operations become one
 * if they read the same registers, whichever halves. The first then gives both results, and the second's is a
 * shift, which its readers can fold. So pairing spreads forward from values that were loaded or converted in
 * pairs. */
#include "amd/combine.h"

enum { HALF_BITS = 16, HALF_MASK = 0xffff, WINDOW = 8 };

static const MachineInstruction *definition_of(const AmdCombiner *combiner, MachineOperand operand)
{
    const MachineValueInfo *value = machine_value(combiner->machine, operand.value);
    return operand.value && !value->is_variable && value->class.size == 1 ? value->definition : NULL;
}

/* What `operand` is masked from, if only its low half is kept; else itself. */
static MachineOperand without_mask(const AmdCombiner *combiner, MachineOperand operand)
{
    const MachineInstruction *mask = definition_of(combiner, operand);
    if (!mask || (amd_opcode(mask) != AMD_V_AND_B32 && amd_opcode(mask) != AMD_S_AND_B32) ||
        !amd_is_plain(mask))
        return operand;
    for (unsigned i = 0; i < 2; i++) {
        if (amd_is_constant(mask->operands[i], HALF_MASK) && mask->operands[!i].value)
            return mask->operands[!i];
    }
    return operand;
}

/* A 16-bit operand as a half of the register that it comes from. */
static MachineOperand as_half(const AmdCombiner *combiner, MachineOperand operand)
{
    MachineOperand half = without_mask(combiner, operand);
    const MachineInstruction *shift = definition_of(combiner, half);
    bool is_vector = shift && amd_opcode(shift) == AMD_V_LSHRREV_B32;
    if ((is_vector || (shift && amd_opcode(shift) == AMD_S_LSHR_B32)) && amd_is_plain(shift) &&
        amd_is_constant(shift->operands[!is_vector], HALF_BITS) && shift->operands[is_vector].value) {
        half = shift->operands[is_vector];
        half.modifiers = amd_part_modifier(AMD_WORD_1);
    }
    half.modifiers |= operand.modifiers;
    return half;
}

static bool is_float_half(const AmdCombiner *combiner, MachineOperand operand)
{
    const MachineInstruction *producer = definition_of(combiner, operand);
    return producer && amd_format(producer) != AMD_NO_FORMAT && amd_opcode_info(producer)->result == AMD_F16;
}

/* low & 0xffff | high << 16. v_pack_b32_f16 may flush and quieten, so it gets only results of arithmetic. */
bool amd_form_pack(AmdCombiner *combiner, MachineInstruction *join)
{
    for (unsigned i = 0; i < 2; i++) {
        const MachineInstruction *shift = definition_of(combiner, join->operands[i]);
        if (!shift || amd_opcode(shift) != AMD_V_LSHLREV_B32 || !amd_is_plain(shift) ||
            !amd_is_constant(shift->operands[0], HALF_BITS))
            continue;
        MachineOperand low = without_mask(combiner, join->operands[!i]),
                       high = without_mask(combiner, shift->operands[1]);
        if (low.value == join->operands[!i].value)
            continue;
        if (is_float_half(combiner, low) && is_float_half(combiner, high))
            amd_replace(combiner, join, AMD_V_PACK_B32_F16, AMD_OPERANDS(low, high));
        else
            amd_replace(combiner, join, AMD_V_PERM_B32,
                        AMD_OPERANDS(high, low, amd_constant(AMD_LOW_HALVES)));
        return true;
    }
    return false;
}

static AmdOpcode packed_opcode(const MachineInstruction *instruction)
{
    if (amd_format(instruction) == AMD_NO_FORMAT || !amd_type_is_half(amd_opcode_info(instruction)->result) ||
        amd_fields(instruction)->omod || amd_fields(instruction)->extension)
        return AMD_NO_OPCODE;
    machine_foreach_operand (operand, instruction) {
        if (operand->modifiers & AMD_ABSOLUTE)
            return AMD_NO_OPCODE;
    }
    switch (amd_opcode(instruction)) {
    case AMD_V_ADD_F16: return AMD_V_PK_ADD_F16;
    case AMD_V_MUL_F16: return AMD_V_PK_MUL_F16;
    case AMD_V_FMA_F16: return AMD_V_PK_FMA_F16;
    case AMD_V_MIN_F16: return AMD_V_PK_MIN_F16;
    case AMD_V_MAX_F16: return AMD_V_PK_MAX_F16;
    case AMD_V_ADD_NC_U16: return AMD_V_PK_ADD_U16;
    case AMD_V_SUB_NC_U16: return AMD_V_PK_SUB_U16;
    case AMD_V_MUL_LO_U16: return AMD_V_PK_MUL_LO_U16;
    case AMD_V_MAD_U16: return AMD_V_PK_MAD_U16;
    case AMD_V_MIN_I16: return AMD_V_PK_MIN_I16;
    case AMD_V_MAX_I16: return AMD_V_PK_MAX_I16;
    case AMD_V_MIN_U16: return AMD_V_PK_MIN_U16;
    case AMD_V_MAX_U16: return AMD_V_PK_MAX_U16;
    case AMD_V_LSHLREV_B16: return AMD_V_PK_LSHLREV_B16;
    case AMD_V_LSHRREV_B16: return AMD_V_PK_LSHRREV_B16;
    case AMD_V_ASHRREV_I16: return AMD_V_PK_ASHRREV_I16;
    default: return AMD_NO_OPCODE;
    }
}

/* Gives the operand that serves both operations, if there is one. */
static bool pair_operands(MachineOperand low, MachineOperand high, AmdType type, MachineOperand *pair)
{
    if (low.kind != high.kind || (low.value && !amd_same_source(low, high, false)))
        return false;
    *pair = low;
    bool reads_high = amd_part(high) == AMD_WORD_1;
    if (low.kind == MACHINE_OPERAND_CONSTANT &&
        (low.bits != high.bits || amd_inline_constant(low.bits, type) == AMD_LITERAL)) {
        pair->bits = low.bits | high.bits << HALF_BITS;
        reads_high = true;
    }
    pair->modifiers |=
        (reads_high ? AMD_OPSEL_HIGH : 0) | (high.modifiers & AMD_NEGATE ? AMD_NEGATE_HIGH : 0);
    return true;
}

static void define_as_high_half(AmdCombiner *combiner, MachineInstruction *instruction, MachineOperand pair)
{
    *amd_details(amd_replace(combiner, instruction, AMD_V_LSHRREV_B32,
                             AMD_OPERANDS(amd_constant(HALF_BITS), pair))) = (AmdDetails){0};
}

static bool pair_arithmetic(AmdCombiner *combiner, MachineInstruction *first, MachineInstruction *second)
{
    if (amd_opcode(first) != amd_opcode(second) || amd_fields(first)->clamp != amd_fields(second)->clamp)
        return false;
    const AmdOpcodeInfo *packed = &amd_opcodes[packed_opcode(first)];
    for (unsigned exchange = 0; exchange <= !!(packed->properties & AMD_COMMUTES); exchange++) {
        MachineOperand operands[3];
        unsigned count = 0;
        while (count < first->operand_count &&
               pair_operands(as_half(combiner, first->operands[count]),
                             as_half(combiner, second->operands[count < 2 ? count ^ exchange : count]),
                             packed->result, &operands[count]))
            count++;
        if (count == first->operand_count) {
            define_as_high_half(
                combiner, second,
                amd_result(amd_replace(combiner, first, packed_opcode(first), operands, count)));
            return true;
        }
    }
    return false;
}

/* The second of two conversions writes the high half of the first's register, at no cost. */
static void pair_conversions(AmdCombiner *combiner, MachineInstruction *first, MachineInstruction *second)
{
    MachineProgram *machine = combiner->machine;
    MachineOperand pair = amd_result(first), low = amd_new_value(machine, AMD_VECTOR_FILE, 1);
    array_push(machine->arena, &combiner->uses, 1);
    machine_value(machine, pair.value)->definition = NULL;
    machine_set_definition(first, 0, low.value);

    MachineBuilder builder = machine_before(second);
    bool has_sdwa = combiner->program->chip->has_sdwa;
    MachineOperand minus_zero = amd_constant(0);
    minus_zero.modifiers = AMD_NEGATE;
    MachineInstruction *high = has_sdwa ? amd_emit(&builder, AMD_V_CVT_F16_F32, pair, second->operands[0],
                                                   amd_absent(), amd_absent(), low)
                                        : amd_emit(&builder, AMD_V_FMA_MIXHI_F16, pair, second->operands[0],
                                                   amd_constant(AMD_FLOAT_ONE), minus_zero, low);
    combiner->uses.items[second->operands[0].value]++;
    high->definitions[0].tie = AMD_DATA_OPERAND + 1;
    *amd_details(high) = *amd_details(second);
    if (has_sdwa) {
        amd_fields(high)->extension = AMD_SDWA;
        amd_fields(high)->sdwa.unused_bits = AMD_UNUSED_PRESERVE;
    }
    define_as_high_half(combiner, second, pair);
}

static bool is_narrowing(const MachineInstruction *instruction)
{
    return instruction && amd_opcode(instruction) == AMD_V_CVT_F16_F32 && instruction->operand_count == 1 &&
           instruction->operands[0].value;
}

/* Packing the two halves of one register gives that register. */
static void skip_needless_pack(AmdCombiner *combiner, MachineInstruction *pack)
{
    unsigned first = amd_opcode(pack) == AMD_V_PERM_B32;
    MachineOperand low = pack->operands[first], high = as_half(combiner, pack->operands[!first]);
    if (amd_same_source(low, high, false) && amd_part(high) == AMD_WORD_1)
        amd_replace_by_copy(pack, low);
}

void amd_pack_halves(AmdCombiner *combiner, MachineBlock *block)
{
    MachineInstruction *unpaired[WINDOW] = {0};
    unsigned next = 0;
    machine_foreach_instruction_safe (instruction, block) {
        if (is_narrowing(instruction) && !amd_fields(instruction)->omod &&
            is_narrowing(instruction->previous)) {
            pair_conversions(combiner, instruction->previous, instruction);
        } else if (amd_opcode(instruction) == AMD_V_PACK_B32_F16 ||
                   (amd_opcode(instruction) == AMD_V_PERM_B32 &&
                    amd_is_constant(instruction->operands[2], AMD_LOW_HALVES))) {
            skip_needless_pack(combiner, instruction);
        } else if (packed_opcode(instruction)) {
            unsigned i = 0;
            while (i < WINDOW && !(unpaired[i] && pair_arithmetic(combiner, unpaired[i], instruction)))
                i++;
            if (i < WINDOW)
                unpaired[i] = NULL;
            else
                unpaired[next++ % WINDOW] = instruction;
        }
    }
}
