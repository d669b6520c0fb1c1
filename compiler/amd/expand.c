/* After allocation: replaces macros by instructions. */
#include "amd/program.h"

typedef struct {
    AmdProgram *program;
    /* What last set scc in this block, while the registers that it tells about are unchanged. */
    const MachineInstruction *scc_source;
    MachineInstruction *restore; /* of exec, after the last instruction that ran for `guard` only */
    MachineOperand guard;
} Expander;

static bool overlaps(const MachineDefinition *definition, MachineOperand operand)
{
    return machine_is_register(&operand) && definition->file == operand.file &&
           definition->reg < operand.reg + operand.size && operand.reg < definition->reg + definition->size;
}

static bool is_test(const MachineInstruction *instruction)
{
    return !instruction->definition_count || instruction->definitions[0].reg == AMD_NULL;
}

static void track_scc(Expander *expander, const MachineInstruction *instruction)
{
    const MachineInstruction *source = expander->scc_source;
    AmdOpcode opcode = amd_opcode(instruction);
    if (opcode < AMD_OPCODE_COUNT && amd_has(opcode, AMD_SETS_SCC)) {
        expander->scc_source = is_test(instruction) || amd_has(opcode, AMD_TESTS_RESULT) ? instruction : NULL;
        return;
    }
    for (unsigned i = 0; source && i < instruction->definition_count; i++) {
        const MachineDefinition *definition = &instruction->definitions[i];
        if (is_test(source)
                ? overlaps(definition, source->operands[0]) || overlaps(definition, source->operands[1])
                : overlaps(definition, amd_result(source)))
            expander->scc_source = NULL;
    }
}

/* Sets scc for a macro whose test has these operands. Returns whether scc holds the opposite. */
static bool emit_test(Expander *expander, MachineBuilder *builder, AmdOpcode opcode,
                      const MachineOperand *operands)
{
    const MachineInstruction *source = expander->scc_source;
    if (source && is_test(source)) {
        if (amd_opcode(source) == opcode && amd_same_source(source->operands[0], operands[0], true) &&
            amd_same_source(source->operands[1], operands[1], true))
            return false;
    } else if (source && amd_same_source(amd_result(source), operands[0], true) &&
               amd_is_constant(operands[1], 0)) {
        if (opcode == AMD_S_CMP_LG_U32 || opcode == AMD_S_CMP_LG_MASK || opcode == AMD_S_CMP_EQ_U32)
            return opcode == AMD_S_CMP_EQ_U32;
    }
    MachineOperand result =
        amd_opcodes[opcode].result ? amd_mask_register(expander->program, AMD_NULL) : amd_absent();
    expander->scc_source = amd_emit_list(builder, opcode, result, operands, 2);
    return false;
}

/* A wave with no live lane must still export, to tell the hardware that it is done. */
static MachineBlock *early_exit(AmdProgram *program)
{
    if (!program->early_exit) {
        MachineBuilder builder = {.program = program->machine};
        builder.block = program->early_exit = machine_new_block(builder.program);
        if (program->lowering->usage.has_interlock)
            amd_leave_interlock(&builder);
        amd_emit(&builder, AMD_S_MOV_MASK, amd_exec(program), amd_no_lanes(program));
        AmdFields *fields = amd_fields(amd_emit_immediate(&builder, AMD_EXP, AMD_EXPORT_NULL));
        fields->export.done = fields->export.valid_mask = true;
        amd_emit_immediate(&builder, AMD_S_ENDPGM, 0);
    }
    return program->early_exit;
}

/* Neighbours share one guard. */
static void guard_live_lanes(Expander *expander, MachineInstruction *instruction)
{
    const AmdProgram *program = expander->program;
    MachineBuilder before = machine_before(instruction), after = machine_after(instruction);
    MachineOperand saved = amd_mask_register(program, AMD_SPARE_PAIR);
    MachineOperand lanes = instruction->operands[--instruction->operand_count];
    if (expander->restore && expander->restore == instruction->previous &&
        amd_same_source(lanes, expander->guard, true))
        machine_remove(expander->restore);
    else
        amd_emit(&before, AMD_S_AND_SAVEEXEC_MASK, saved, lanes);
    expander->guard = lanes;
    expander->restore = amd_emit(&after, AMD_S_MOV_MASK, amd_exec(program), saved);
}

/* The driver keeps code within 4 GiB, so nothing carries. */
static void find_constant_data(Expander *expander, MachineBuilder *builder, MachineOperand address)
{
    enum { ANY_LITERAL = 0x12345 };
    amd_emit_list(builder, AMD_S_GETPC_B64, address, NULL, 0);
    MachineInstruction *sum = amd_emit(builder, AMD_S_ADD_U32, amd_word(address, 0), amd_word(address, 0),
                                       amd_constant(ANY_LITERAL));
    amd_details(sum)->marks |= AMD_REACHES_END;
    expander->scc_source = NULL;
}

/* Only then is the chip's note of whether vcc is zero sure to be right. */
static bool is_written_by_comparison(const MachineInstruction *reader)
{
    for (const MachineInstruction *earlier = reader->previous; earlier; earlier = earlier->previous) {
        machine_foreach_definition (definition, earlier) {
            if (overlaps(definition, reader->operands[0]))
                return amd_format(earlier) == AMD_VOPC;
        }
    }
    return false;
}

static void expand(Expander *expander, MachineInstruction *macro)
{
    MachineBuilder builder = machine_before(macro);
    const MachineOperand *operands = macro->operands;
    AmdOpcode test = amd_details(macro)->test;
    bool is_inverted;
    switch (amd_opcode(macro)) {
    case AMD_SELECT:
        is_inverted = emit_test(expander, &builder, test, operands + 2);
        track_scc(expander,
                  amd_emit(&builder, macro->definitions[0].size == 2 ? AMD_S_CSELECT_B64 : AMD_S_CSELECT_B32,
                           amd_result(macro), operands[is_inverted], operands[!is_inverted]));
        break;
    case AMD_BRANCH_IF:
        if (test == AMD_S_CMP_LG_MASK && machine_is_register(&operands[0]) && operands[0].reg == AMD_VCC &&
            is_written_by_comparison(macro)) {
            amd_emit_branch(&builder, amd_fields(macro)->immediate ? AMD_S_CBRANCH_VCCNZ : AMD_S_CBRANCH_VCCZ,
                            macro->target);
            break;
        }
        is_inverted = emit_test(expander, &builder, test, operands);
        amd_emit_branch(&builder,
                        amd_fields(macro)->immediate != is_inverted ? AMD_S_CBRANCH_SCC1 : AMD_S_CBRANCH_SCC0,
                        macro->target);
        break;
    case AMD_REMOVE_LANES:
        track_scc(expander, amd_emit_list(&builder, AMD_S_ANDN2_MASK, amd_result(macro), operands, 2));
        amd_emit_branch(&builder, AMD_S_CBRANCH_SCC0, early_exit(expander->program));
        break;
    case AMD_CONSTANT_ADDRESS: find_constant_data(expander, &builder, amd_result(macro)); break;
    case AMD_INTERPOLATE: amd_expand_interpolation(macro); break;
    case AMD_DUAL_SOURCE_EXPORT:
        amd_expand_dual_source_export(macro);
        expander->scc_source = NULL;
        break;
    default:
        (amd_opcode(macro) == AMD_LANE_MOVE ? amd_expand_lane_move : amd_expand_reduction)(macro);
        expander->scc_source = NULL;
    }
    machine_remove(macro);
}

void amd_expand_macros(AmdProgram *program)
{
    Expander expander = {.program = program};
    machine_foreach_block (block, program->machine) {
        expander.scc_source = NULL;
        machine_foreach_instruction_safe (instruction, block) {
            unsigned opcode = amd_opcode(instruction);
            if (opcode == AMD_PSEUDO) {
                machine_remove(instruction);
            } else if (opcode >= AMD_OPCODE_COUNT && opcode != AMD_FENCE) {
                expand(&expander, instruction);
            } else if (amd_details(instruction)->marks & AMD_LIVE_LANES_ONLY) {
                guard_live_lanes(&expander, instruction);
                expander.scc_source = NULL;
            } else {
                track_scc(&expander, instruction);
            }
        }
    }
    if (program->early_exit) {
        machine_place_block(program->early_exit);
        program->early_exit->runs_with = NULL;
    }
}
