/* Makes one instruction of two: an outer one, and the inner one whose result only it reads. */
#include "amd/combine.h"

#include "ir/float_bits.h"

/* The operands of outer(inner(A, B), C), and two constants. */
typedef enum { NONE, A, B, C, ZERO, ONES } Source;

typedef struct {
    uint16_t outer, inner, combined;
    uint8_t sources[3]; /* Source: the operands of `combined` */
    bool is_second;     /* the outer one does not commute, and the inner one must be its second operand */
} Pair;

#define PAIR(outer, inner, combined, ...)                                                                    \
    {                                                                                                        \
        AMD_##outer, AMD_##inner, AMD_##combined, {__VA_ARGS__}, false                                       \
    }
#define SECOND(outer, inner, combined, ...)                                                                  \
    {                                                                                                        \
        AMD_##outer, AMD_##inner, AMD_##combined, {__VA_ARGS__}, true                                        \
    }

static const Pair pairs[] = {
    PAIR(V_ADD_NC_U32, V_MUL_U32_U24, V_MAD_U32_U24, A, B, C),
    PAIR(V_ADD_NC_U32, V_MUL_I32_I24, V_MAD_I32_I24, A, B, C),
    PAIR(V_ADD_NC_U32, V_LSHLREV_B32, V_LSHL_ADD_U32, B, A, C),
    PAIR(V_ADD_NC_U32, V_ADD_NC_U32, V_ADD3_U32, A, B, C),
    PAIR(V_ADD_NC_U32, S_LSHL_B32, V_LSHL_ADD_U32, A, B, C),
    PAIR(V_ADD_NC_U32, S_ADD_U32, V_ADD3_U32, A, B, C),
    PAIR(V_ADD_NC_U16, V_MUL_LO_U16, V_MAD_U16, A, B, C),
    PAIR(V_ADD_NC_U32, V_XOR_B32, V_XAD_U32, A, B, C),
    SECOND(V_LSHLREV_B32, V_ADD_NC_U32, V_ADD_LSHL_U32, A, B, C),

    PAIR(V_OR_B32, V_LSHLREV_B32, V_LSHL_OR_B32, B, A, C),
    PAIR(V_OR_B32, V_AND_B32, V_AND_OR_B32, A, B, C),
    PAIR(V_OR_B32, V_OR_B32, V_OR3_B32, A, B, C),
    PAIR(V_OR_B32, V_NOT_B32, V_BFI_B32, A, C, ONES),
    PAIR(V_AND_B32, V_NOT_B32, V_BFI_B32, A, ZERO, C),
    PAIR(V_XOR_B32, V_XOR_B32, V_XOR3_B32, A, B, C),
    PAIR(V_NOT_B32, V_XOR_B32, V_XNOR_B32, A, B),

    PAIR(V_MIN_F32, V_MIN_F32, V_MIN3_F32, A, B, C),
    PAIR(V_MAX_F32, V_MAX_F32, V_MAX3_F32, A, B, C),
    PAIR(V_MIN_F16, V_MIN_F16, V_MIN3_F16, A, B, C),
    PAIR(V_MAX_F16, V_MAX_F16, V_MAX3_F16, A, B, C),
    PAIR(V_MIN_I32, V_MIN_I32, V_MIN3_I32, A, B, C),
    PAIR(V_MAX_I32, V_MAX_I32, V_MAX3_I32, A, B, C),
    PAIR(V_MIN_U32, V_MIN_U32, V_MIN3_U32, A, B, C),
    PAIR(V_MAX_U32, V_MAX_U32, V_MAX3_U32, A, B, C),

    PAIR(V_MIN_F32, V_MAX_F32, V_MAXMIN_F32, A, B, C),
    PAIR(V_MAX_F32, V_MIN_F32, V_MINMAX_F32, A, B, C),
    PAIR(V_MIN_I32, V_MAX_I32, V_MAXMIN_I32, A, B, C),
    PAIR(V_MAX_I32, V_MIN_I32, V_MINMAX_I32, A, B, C),
    PAIR(V_MIN_U32, V_MAX_U32, V_MAXMIN_U32, A, B, C),
    PAIR(V_MAX_U32, V_MIN_U32, V_MINMAX_U32, A, B, C),

    PAIR(S_AND_B32, S_NOT_B32, S_ANDN2_B32, C, A),
    PAIR(S_OR_B32, S_NOT_B32, S_ORN2_B32, C, A),
    PAIR(S_AND_MASK, S_NOT_MASK, S_ANDN2_MASK, C, A),
    PAIR(S_OR_MASK, S_NOT_MASK, S_ORN2_MASK, C, A),
    SECOND(S_ANDN2_MASK, S_NOT_MASK, S_AND_MASK, C, A),
    PAIR(S_NOT_MASK, S_AND_MASK, S_NAND_MASK, A, B),
    PAIR(S_NOT_MASK, S_OR_MASK, S_NOR_MASK, A, B),
    PAIR(S_NOT_MASK, S_XOR_MASK, S_XNOR_MASK, A, B),
};

typedef struct {
    MachineInstruction *outer, *inner;
    unsigned index; /* of the outer one's operand that the inner one computes */
} Match;

static MachineOperand operand_of(const Match *match, Source source)
{
    switch (source) {
    case A: return match->inner->operands[0];
    case B: return match->inner->operands[1];
    case C: return match->outer->operands[!match->index];
    default: return amd_constant(source == ONES ? UINT32_MAX : 0);
    }
}

/* Returns true, for the caller to pass on. */
static bool merge(AmdCombiner *combiner, const Match *match, AmdOpcode combined, const uint8_t sources[3])
{
    MachineOperand operands[3];
    unsigned count = 0;
    for (; count < 3 && sources[count] != NONE; count++)
        operands[count] = operand_of(match, sources[count]);
    amd_replace(combiner, match->outer, combined, operands, count);
    amd_drop_if_unused(combiner, match->inner);
    return true;
}

static bool form_listed_pair(AmdCombiner *combiner, const Match *match)
{
    unsigned outer = amd_opcode(match->outer), inner = amd_opcode(match->inner);
    for (const Pair *pair = pairs; pair < pairs + ARRAY_SIZE(pairs); pair++) {
        if (pair->outer == outer && pair->inner == inner && (!pair->is_second || match->index == 1) &&
            amd_chip_has(combiner->program,
                         amd_opcode_for_wave(pair->combined, combiner->program->wave_size)))
            return merge(combiner, match, pair->combined, pair->sources);
    }
    return false;
}

/* (A << B) + C, where B is from 1 to 4. */
static bool form_scaled_sum(AmdCombiner *combiner, const Match *match)
{
    static const uint16_t by_shift[] = {AMD_NO_OPCODE, AMD_S_LSHL1_ADD_U32, AMD_S_LSHL2_ADD_U32,
                                        AMD_S_LSHL3_ADD_U32, AMD_S_LSHL4_ADD_U32};
    if (amd_opcode(match->outer) != AMD_S_ADD_U32 || amd_opcode(match->inner) != AMD_S_LSHL_B32)
        return false;
    MachineOperand shift = operand_of(match, B);
    if (shift.kind != MACHINE_OPERAND_CONSTANT || shift.bits >= ARRAY_SIZE(by_shift) || !by_shift[shift.bits])
        return false;
    return merge(combiner, match, by_shift[shift.bits], (const uint8_t[3]){A, C});
}

/* ---- Medians: a value that is clamped between two constants ---- */

typedef struct {
    uint16_t outer, inner, median;
    bool is_outer_high; /* the outer one applies the upper bound */
} Clamp;

/* With NaN, a median of floats is the least of its operands, which only min(max(x, low), high) gives. */
static const Clamp clamps[] = {
    {AMD_V_MIN_F32, AMD_V_MAX_F32, AMD_V_MED3_F32, true},
    {AMD_V_MIN_F16, AMD_V_MAX_F16, AMD_V_MED3_F16, true},
    {AMD_V_MIN_I32, AMD_V_MAX_I32, AMD_V_MED3_I32, true},
    {AMD_V_MAX_I32, AMD_V_MIN_I32, AMD_V_MED3_I32, false},
    {AMD_V_MIN_U32, AMD_V_MAX_U32, AMD_V_MED3_U32, true},
    {AMD_V_MAX_U32, AMD_V_MIN_U32, AMD_V_MED3_U32, false},
};

static bool are_bounds(AmdOpcode median, MachineOperand low, MachineOperand high)
{
    if (low.kind != MACHINE_OPERAND_CONSTANT || high.kind != MACHINE_OPERAND_CONSTANT || low.modifiers ||
        high.modifiers)
        return false;
    switch (median) {
    case AMD_V_MED3_U32: return low.bits <= high.bits;
    case AMD_V_MED3_I32: return (int32_t)low.bits <= (int32_t)high.bits;
    case AMD_V_MED3_F16: return ir_float_from_bits(low.bits, 16) < ir_float_from_bits(high.bits, 16);
    default: return ir_float_from_bits(low.bits, 32) < ir_float_from_bits(high.bits, 32);
    }
}

static bool form_median(AmdCombiner *combiner, const Match *match)
{
    unsigned outer = amd_opcode(match->outer), inner = amd_opcode(match->inner);
    for (const Clamp *clamp = clamps; clamp < clamps + ARRAY_SIZE(clamps); clamp++) {
        if (clamp->outer != outer || clamp->inner != inner)
            continue;
        Source inner_bound = operand_of(match, B).kind == MACHINE_OPERAND_CONSTANT ? B : A;
        MachineOperand low = operand_of(match, clamp->is_outer_high ? inner_bound : C);
        MachineOperand high = operand_of(match, clamp->is_outer_high ? C : inner_bound);
        return are_bounds(clamp->median, low, high) &&
               merge(combiner, match, clamp->median, (const uint8_t[3]){A, B, C});
    }
    return false;
}

static bool may_be_outer(unsigned opcode)
{
    bool is_listed = opcode == AMD_S_ADD_U32; /* the medians' are among the pairs' */
#pragma GCC unroll 64
    for (size_t i = 0; i < ARRAY_SIZE(pairs); i++)
        is_listed |= pairs[i].outer == opcode;
    return is_listed;
}

bool amd_combine_pair(AmdCombiner *combiner, MachineInstruction *outer)
{
    if (!may_be_outer(amd_opcode(outer)))
        return false;
    for (unsigned index = 0; outer->operand_count <= 2 && index < outer->operand_count; index++) {
        MachineInstruction *inner = amd_sole_producer_of(combiner, outer, outer->operands[index]);
        if (!inner || outer->operands[index].modifiers || amd_has_output_modifier(inner) ||
            amd_fields(inner)->extension)
            continue;
        Match match = {outer, inner, index};
        if (form_median(combiner, &match) || form_listed_pair(combiner, &match) ||
            form_scaled_sum(combiner, &match))
            return true;
    }
    return false;
}
