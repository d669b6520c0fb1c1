/* Makes one instruction of two. */
#include "amd/combine.h"

#include "ir/float_bits.h"

/* outer(inner(a, b), c) is `combined` of the operands that `order` spells. The outer operation commutes,
 * unless the order starts with '>': then the inner one must be its second operand. */
typedef struct {
    uint16_t outer, inner, combined;
    char order[5];
} Pair;

static const Pair pairs[] = {
    {AMD_V_ADD_NC_U32, AMD_V_MUL_U32_U24, AMD_V_MAD_U32_U24, "abc"},
    {AMD_V_ADD_NC_U32, AMD_V_MUL_I32_I24, AMD_V_MAD_I32_I24, "abc"},
    {AMD_V_ADD_NC_U32, AMD_V_LSHLREV_B32, AMD_V_LSHL_ADD_U32, "bac"},
    {AMD_V_ADD_NC_U32, AMD_V_ADD_NC_U32, AMD_V_ADD3_U32, "abc"},
    {AMD_V_ADD_NC_U32, AMD_V_XOR_B32, AMD_V_XAD_U32, "abc"},
    {AMD_V_LSHLREV_B32, AMD_V_ADD_NC_U32, AMD_V_ADD_LSHL_U32, ">abc"},
    {AMD_V_OR_B32, AMD_V_LSHLREV_B32, AMD_V_LSHL_OR_B32, "bac"},
    {AMD_V_OR_B32, AMD_V_AND_B32, AMD_V_AND_OR_B32, "abc"},
    {AMD_V_OR_B32, AMD_V_OR_B32, AMD_V_OR3_B32, "abc"},
    {AMD_V_OR_B32, AMD_V_NOT_B32, AMD_V_BFI_B32, "ac1"},
    {AMD_V_AND_B32, AMD_V_NOT_B32, AMD_V_BFI_B32, "a0c"},
    {AMD_V_XOR_B32, AMD_V_XOR_B32, AMD_V_XOR3_B32, "abc"},
    {AMD_V_NOT_B32, AMD_V_XOR_B32, AMD_V_XNOR_B32, "ab"},
    {AMD_V_MIN_F32, AMD_V_MIN_F32, AMD_V_MIN3_F32, "abc"},
    {AMD_V_MAX_F32, AMD_V_MAX_F32, AMD_V_MAX3_F32, "abc"},
    {AMD_V_MIN_F16, AMD_V_MIN_F16, AMD_V_MIN3_F16, "abc"},
    {AMD_V_MAX_F16, AMD_V_MAX_F16, AMD_V_MAX3_F16, "abc"},
    {AMD_V_MIN_I32, AMD_V_MIN_I32, AMD_V_MIN3_I32, "abc"},
    {AMD_V_MAX_I32, AMD_V_MAX_I32, AMD_V_MAX3_I32, "abc"},
    {AMD_V_MIN_U32, AMD_V_MIN_U32, AMD_V_MIN3_U32, "abc"},
    {AMD_V_MAX_U32, AMD_V_MAX_U32, AMD_V_MAX3_U32, "abc"},
    {AMD_S_AND_B32, AMD_S_NOT_B32, AMD_S_ANDN2_B32, "ca"},
    {AMD_S_AND_B64, AMD_S_NOT_B64, AMD_S_ANDN2_B64, "ca"},
    {AMD_S_OR_B32, AMD_S_NOT_B32, AMD_S_ORN2_B32, "ca"},
    {AMD_S_OR_B64, AMD_S_NOT_B64, AMD_S_ORN2_B64, "ca"},
    {AMD_S_ANDN2_B64, AMD_S_NOT_B64, AMD_S_AND_B64, ">ca"},
    {AMD_S_NOT_B64, AMD_S_AND_B64, AMD_S_NAND_B64, "ab"},
    {AMD_S_NOT_B64, AMD_S_OR_B64, AMD_S_NOR_B64, "ab"},
    {AMD_S_NOT_B64, AMD_S_XOR_B64, AMD_S_XNOR_B64, "ab"},
};

static void merge_pair(AmdCombiner *combiner, MachineInstruction *outer, unsigned index,
                       MachineInstruction *inner, AmdOpcode opcode, const char *order)
{
    MachineOperand operands[3];
    unsigned count = 0;
    for (; *order; order++) {
        if (*order == '0' || *order == '1')
            operands[count++] = amd_constant(*order == '0' ? 0 : UINT32_MAX);
        else
            operands[count++] = *order == 'c' ? outer->operands[!index] : inner->operands[*order - 'a'];
    }
    amd_replace(combiner, outer, opcode, operands, count);
    amd_drop_if_unused(combiner, inner);
}

/* Whether min(max(x, low), high) or max(min(x, high), low) has constant bounds in that order. With NaN,
 * v_med3_f32 gives the least of its operands, which only the first form does. */
static AmdOpcode median_opcode(const MachineInstruction *outer, MachineOperand bound,
                               const MachineInstruction *inner)
{
    static const uint16_t families[][3] = {{AMD_V_MIN_F32, AMD_V_MAX_F32, AMD_V_MED3_F32},
                                           {AMD_V_MIN_F16, AMD_V_MAX_F16, AMD_V_MED3_F16},
                                           {AMD_V_MIN_I32, AMD_V_MAX_I32, AMD_V_MED3_I32},
                                           {AMD_V_MIN_U32, AMD_V_MAX_U32, AMD_V_MED3_U32}};
    for (unsigned i = 0; i < ARRAY_SIZE(families) * 2 && bound.kind == MACHINE_OPERAND_CONSTANT; i++) {
        const uint16_t *family = families[i / 2];
        bool is_outer_maximum = i % 2;
        if (amd_opcode(outer) != family[is_outer_maximum] || amd_opcode(inner) != family[!is_outer_maximum])
            continue;
        MachineOperand other = inner->operands[inner->operands[1].kind == MACHINE_OPERAND_CONSTANT];
        if (other.kind != MACHINE_OPERAND_CONSTANT || other.modifiers || bound.modifiers)
            break;
        uint64_t low = is_outer_maximum ? bound.bits : other.bits,
                 high = is_outer_maximum ? other.bits : bound.bits;
        unsigned bit_size = family[2] == AMD_V_MED3_F16 ? 16 : 32;
        bool is_ordered =
            family[2] == AMD_V_MED3_U32 ? low <= high
            : family[2] == AMD_V_MED3_I32
                ? (int32_t)low <= (int32_t)high
                : !is_outer_maximum && ir_float_from_bits(low, bit_size) < ir_float_from_bits(high, bit_size);
        return is_ordered ? family[2] : 0;
    }
    return 0;
}

bool amd_combine_operand(AmdCombiner *combiner, MachineInstruction *outer, unsigned index)
{
    MachineInstruction *inner = amd_sole_producer_of(combiner, outer, outer->operands[index]);
    if (!inner || outer->operands[index].modifiers || amd_has_output_modifier(inner) ||
        amd_fields(inner)->extension)
        return false;
    unsigned outer_opcode = amd_opcode(outer), inner_opcode = amd_opcode(inner);
    for (const Pair *pair = pairs; pair < pairs + ARRAY_SIZE(pairs); pair++) {
        bool is_ordered = pair->order[0] == '>';
        if (pair->outer == outer_opcode && pair->inner == inner_opcode && (!is_ordered || index == 1)) {
            merge_pair(combiner, outer, index, inner, pair->combined, pair->order + is_ordered);
            return true;
        }
    }
    if (outer_opcode == AMD_S_ADD_U32 && inner_opcode == AMD_S_LSHL_B32 &&
        inner->operands[1].kind == MACHINE_OPERAND_CONSTANT && inner->operands[1].bits - 1 < 4) {
        merge_pair(combiner, outer, index, inner, AMD_S_LSHL1_ADD_U32 + inner->operands[1].bits - 1, "ac");
        return true;
    }
    AmdOpcode median = outer->operand_count == 2 ? median_opcode(outer, outer->operands[!index], inner) : 0;
    if (median)
        merge_pair(combiner, outer, index, inner, median, "abc");
    return median;
}

bool amd_fold_inversion(AmdCombiner *combiner, MachineInstruction *inversion)
{
    MachineInstruction *producer = amd_sole_producer_of(combiner, inversion, inversion->operands[0]);
    if (producer && amd_format(producer) == AMD_VOPC) {
        amd_set_opcode(producer, amd_inverse_comparison(amd_opcode(producer)));
    } else if (producer && amd_opcode(producer) == AMD_SELECT && !producer->operands[0].value &&
               !producer->operands[1].value) {
        producer->operands[0].bits = ~producer->operands[0].bits;
        producer->operands[1].bits = ~producer->operands[1].bits;
    } else {
        return false;
    }
    amd_absorb(producer, inversion);
    return true;
}
