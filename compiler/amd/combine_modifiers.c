/* Folds clamping, negation and inversion into the instruction that produces the operand. */
#include "amd/combine.h"

/* Saturation is selected as the clamped maximum of a value and itself. The chip clamps after omod. */
bool amd_fold_clamp(AmdCombiner *combiner, MachineInstruction *maximum)
{
    MachineOperand *operands = maximum->operands;
    if (!amd_fields(maximum)->clamp || operands[0].modifiers || operands[1].modifiers ||
        !amd_same_source(operands[0], operands[1], false) || combiner->uses.items[operands[0].value] != 2)
        return false;
    MachineInstruction *producer = amd_producer_of(combiner, maximum, operands[0]);
    if (!producer || !amd_takes_output_modifiers(producer, amd_opcode_info(maximum)->result))
        return false;
    amd_fields(producer)->clamp = true;
    amd_absorb(producer, maximum);
    return true;
}

/* A negation that no reader took as a modifier flips the sign bit. A product can negate a factor instead. */
bool amd_fold_negation(AmdCombiner *combiner, MachineInstruction *flip)
{
    MachineInstruction *product = amd_sole_producer_of(combiner, flip, flip->operands[1]);
    if (!amd_is_constant(flip->operands[0], UINT32_C(1) << 31) || !product ||
        amd_opcode(product) != AMD_V_MUL_F32 || amd_has_output_modifier(product))
        return false;
    product->operands[0].modifiers ^= AMD_NEGATE;
    amd_absorb(product, flip);
    return true;
}

/* A comparison becomes its inverse, and a choice between constant masks chooses between theirs. */
bool amd_fold_inversion(AmdCombiner *combiner, MachineInstruction *inversion)
{
    MachineInstruction *producer = amd_sole_producer_of(combiner, inversion, inversion->operands[0]);
    if (!producer)
        return false;
    MachineOperand *operands = producer->operands;
    if (amd_format(producer) == AMD_VOPC) {
        amd_set_opcode(producer, amd_inverse_opcode(amd_opcode(producer)));
    } else if (amd_opcode(producer) == AMD_SELECT && !operands[0].value && !operands[1].value) {
        operands[0].bits ^= amd_all_lanes(combiner->program).bits;
        operands[1].bits ^= amd_all_lanes(combiner->program).bits;
    } else {
        return false;
    }
    amd_absorb(producer, inversion);
    return true;
}
