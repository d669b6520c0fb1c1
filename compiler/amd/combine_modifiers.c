/* Folds clamping, negation, inversion and multiplications by 2, 4 and 0.5 into the instruction that produces
 * the operand. */
#include "amd/combine.h"

#include "ir/float_bits.h"

static bool takes_output_modifiers(const MachineInstruction *producer, AmdType type)
{
    return amd_takes_modifiers(amd_format(producer)) && amd_opcode_info(producer)->result == type &&
           amd_fields(producer)->extension != AMD_DPP && producer->operand_count <= AMD_DATA_OPERAND;
}

static AmdOutputModifier output_modifier_for(uint64_t bits, AmdType type)
{
    double factor = ir_float_from_bits(bits, amd_type_bit_size(type));
    return factor == 0.5 ? AMD_OMOD_HALF
           : factor == 2 ? AMD_OMOD_TIMES_2
           : factor == 4 ? AMD_OMOD_TIMES_4
                         : AMD_OMOD_NONE;
}

/* omod acts as a legacy multiplication, which turns -0 into +0, and it is ignored while denormals are kept
 * (the ISA guide, "Instruction Outputs"). */
bool amd_fold_multiplication(AmdCombiner *combiner, MachineInstruction *multiply)
{
    AmdType type = amd_opcode_info(multiply)->result;
    unsigned keeps = amd_opcode(multiply) == AMD_V_MUL_LEGACY_F32 ? 0 : amd_details(multiply)->marks;
    unsigned constant = multiply->operands[1].kind == MACHINE_OPERAND_CONSTANT;
    MachineOperand factor = multiply->operands[constant];
    if (!combiner->may_use_omod || keeps & AMD_KEEPS_SIGNED_ZERO || factor.kind != MACHINE_OPERAND_CONSTANT ||
        !amd_is_plain(multiply))
        return false;
    if (factor.bits == 0 && !(keeps & AMD_KEEPS_SPECIALS)) {
        amd_replace_by_copy(multiply, factor);
        return true;
    }

    AmdOutputModifier omod = output_modifier_for(factor.bits, type);
    MachineInstruction *producer = amd_sole_producer_of(combiner, multiply, multiply->operands[!constant]);
    if (!omod || amd_float_mode(&combiner->program->launch, type).keeps_denormals || !producer ||
        !takes_output_modifiers(producer, type) || amd_format(producer) == AMD_VOP3P ||
        amd_has_output_modifier(producer))
        return false;
    amd_fields(producer)->omod = omod;
    amd_absorb(producer, multiply);
    return true;
}

/* Saturation is selected as the clamped maximum of a value and itself. The chip clamps after omod. */
bool amd_fold_clamp(AmdCombiner *combiner, MachineInstruction *maximum)
{
    MachineOperand *operands = maximum->operands;
    if (!amd_fields(maximum)->clamp || operands[0].modifiers || operands[1].modifiers ||
        !amd_same_source(operands[0], operands[1], false) || combiner->uses.items[operands[0].value] != 2)
        return false;
    MachineInstruction *producer = amd_producer_of(combiner, maximum, operands[0]);
    if (!producer || !takes_output_modifiers(producer, amd_opcode_info(maximum)->result))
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
