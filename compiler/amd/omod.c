/* Folds a multiplication by 2, 4 or 0.5 into the instruction that produces its operand, and one by 0 away.
 *
 * omod acts as a legacy multiplication, which turns -0 into +0, and it is ignored while denormals are kept
 * (the ISA guide, "Instruction Outputs"). */
#include "amd/combine.h"

#include "ir/float_bits.h"

static AmdOutputModifier output_modifier_for(uint64_t bits, AmdType type)
{
    double factor = ir_float_from_bits(bits, amd_type_bit_size(type));
    return factor == 0.5 ? AMD_OMOD_HALF
           : factor == 2 ? AMD_OMOD_TIMES_2
           : factor == 4 ? AMD_OMOD_TIMES_4
                         : AMD_OMOD_NONE;
}

static void fold_multiplication(AmdCombiner *combiner, MachineInstruction *multiply)
{
    AmdType type = amd_opcode_info(multiply)->result;
    unsigned keeps = amd_opcode(multiply) == AMD_V_MUL_LEGACY_F32 ? 0 : amd_details(multiply)->marks;
    unsigned constant = multiply->operands[1].kind == MACHINE_OPERAND_CONSTANT;
    MachineOperand factor = multiply->operands[constant];
    if (keeps & AMD_KEEPS_SIGNED_ZERO || factor.kind != MACHINE_OPERAND_CONSTANT || !amd_is_plain(multiply))
        return;
    if (factor.bits == 0 && !(keeps & AMD_KEEPS_SPECIALS)) {
        amd_replace_by_copy(multiply, factor);
        return;
    }

    AmdOutputModifier omod = output_modifier_for(factor.bits, type);
    if (!omod || amd_float_mode(&combiner->program->launch, type).keeps_denormals)
        return;
    if (!combiner->machine) /* most programs never need the uses counted */
        *combiner = amd_new_combiner(combiner->program);
    MachineInstruction *producer = amd_sole_producer_of(combiner, multiply, multiply->operands[!constant]);
    if (!producer || !amd_takes_output_modifiers(producer, type) || amd_format(producer) == AMD_VOP3P ||
        amd_has_output_modifier(producer))
        return;
    amd_fields(producer)->omod = omod;
    amd_absorb(producer, multiply);
}

static bool is_multiplication(unsigned opcode)
{
    return opcode == AMD_V_MUL_F16 || opcode == AMD_V_MUL_F32 || opcode == AMD_V_MUL_F64 ||
           opcode == AMD_V_MUL_LEGACY_F32;
}

void amd_form_output_modifiers(AmdProgram *program)
{
    AmdCombiner combiner = {.program = program};
    machine_foreach_block (block, program->machine) {
        machine_foreach_instruction_safe (instruction, block) {
            if (is_multiplication(amd_opcode(instruction)) && amd_is_arithmetic(instruction))
                fold_multiplication(&combiner, instruction);
        }
    }
}
