/* After allocation: adds what must come first of all, while the arguments are still in place. */
#include "amd/program.h"

enum { HIGHEST_PRIORITY = 3 };

static MachineOperand argument_register(const AmdLaunch *launch, AmdArgumentKind kind)
{
    const AmdArgument *argument = amd_find_argument(launch, kind, 0, 0);
    return amd_sgpr(argument->reg, argument->size);
}

void amd_add_prologue(AmdProgram *program)
{
    MachineBlock *entry = program->machine->blocks.items[0];
    MachineBuilder builder = {program->machine, entry, entry->first, 0};
    const AmdLaunch *launch = &program->launch;
    /* Fragments wait for vertex work, so that goes first. */
    if (program->lowering->stage <= VKREFIT_STAGE_GEOMETRY)
        amd_emit_immediate(&builder, AMD_S_SETPRIO, HIGHEST_PRIORITY);
    if (launch->hardware_stage >= AMD_LEGACY_GEOMETRY)
        amd_emit(&builder, AMD_S_MOV_MASK, amd_exec(program), amd_all_lanes(program));
    if (program->live_lanes_register)
        amd_emit(&builder, AMD_S_MOV_MASK, amd_mask_register(program, program->live_lanes_register),
                 amd_exec(program));
    if (program->needs_whole_quads)
        amd_emit(&builder, AMD_S_WQM_MASK, amd_exec(program), amd_exec(program));
    if (!launch->scratch_size || program->chip->has_own_flat_scratch)
        return;
    MachineOperand sum = amd_sgpr(AMD_SPARE_PAIR, 2), base = sum;
    if (amd_find_argument(launch, AMD_ARGUMENT_SCRATCH_BASE, 0, 0))
        base = argument_register(launch, AMD_ARGUMENT_SCRATCH_BASE);
    else
        amd_emit(&builder, AMD_S_LOAD_DWORDX2, base, argument_register(launch, AMD_ARGUMENT_TABLE),
                 amd_absent());
    amd_emit(&builder, AMD_S_ADD_U32, amd_word(sum, 0), amd_word(base, 0),
             argument_register(launch, AMD_ARGUMENT_SCRATCH_OFFSET));
    amd_emit(&builder, AMD_S_ADDC_U32, amd_word(sum, 1), amd_word(base, 1), amd_constant(0));
    for (unsigned i = 0; i < 2; i++) {
        MachineInstruction *set = amd_emit(&builder, AMD_S_SETREG_B32, amd_absent(), amd_absent(),
                                           amd_absent(), amd_absent(), amd_word(sum, i));
        amd_fields(set)->immediate = i ? AMD_FLAT_SCRATCH_HIGH : AMD_FLAT_SCRATCH_LOW;
    }
}
