/* The register files as the shared scheduler and allocator see them, and the budgets that steer those. */
#include "amd/program.h"

/* Vectors need aligned runs of SGPRs, which a full file lacks. */
enum { SGPR_SLACK = 8 };

static const char *opcode_name(unsigned opcode)
{
    opcode -= MACHINE_FIRST_TARGET_OPCODE;
    switch (opcode) {
    case AMD_SELECT: return "SELECT";
    case AMD_BRANCH_IF: return "BRANCH_IF";
    case AMD_REMOVE_LANES: return "REMOVE_LANES";
    case AMD_FENCE: return "FENCE";
    case AMD_LANE_MOVE: return "LANE_MOVE";
    case AMD_CONSTANT_ADDRESS: return "CONSTANT_ADDRESS";
    case AMD_INTERPOLATE: return "INTERPOLATE";
    case AMD_DUAL_SOURCE_EXPORT: return "DUAL_SOURCE_EXPORT";
    case AMD_REDUCE: return "REDUCE";
    case AMD_INCLUSIVE_SCAN: return "INCLUSIVE_SCAN";
    case AMD_EXCLUSIVE_SCAN: return "EXCLUSIVE_SCAN";
    default: return amd_opcodes[opcode].name;
    }
}

static MachineTiming timing(const MachineInstruction *instruction)
{
    return amd_timing(amd_program(instruction->block->program), amd_opcode(instruction))->machine;
}

/* Scalar spills live in the lanes of VGPRs, above those for reductions. */
static unsigned reserved_vgprs(const MachineProgram *machine)
{
    const AmdProgram *program = amd_program(machine);
    unsigned lanes = program->wave_size;
    return program->whole_wave_vgprs + (machine->spill_area.units[AMD_SCALAR_FILE] + lanes - 1) / lanes;
}

unsigned amd_whole_wave_vgpr(const MachineProgram *machine)
{
    return machine->used.units[AMD_VECTOR_FILE];
}

/* Every wave gets all SGPRs. */
static unsigned headroom(const MachineProgram *machine, unsigned file, unsigned demand)
{
    const AmdProgram *program = amd_program(machine);
    if (file == AMD_SCALAR_FILE)
        return machine->limit.units[file];
    unsigned reserved = reserved_vgprs(machine);
    return MAX(demand,
               amd_vgprs_for_waves(program, amd_waves_per_simd(program, demand + reserved)) - reserved);
}

static void move(MachineBuilder *builder, MachineOperand to, MachineOperand from)
{
    bool is_wide = to.size == 2 &&
                   (machine_is_register(&from) || amd_inline_constant(from.bits, AMD_B64) != AMD_LITERAL);
    if (is_wide && !amd_is_vector(to) && !amd_is_vector(from)) {
        from.size = 2;
        amd_emit(builder, AMD_S_MOV_B64, to, from);
        return;
    }
    AmdOpcode opcode = amd_move_opcode(to.file, from);
    for (unsigned i = 0; i < to.size; i++)
        amd_emit(builder, opcode, amd_word(to, i), amd_word(from, i));
}

static void swap(MachineBuilder *builder, MachineOperand a, MachineOperand b)
{
    if (amd_is_vector(a)) {
        MachineInstruction *instruction =
            machine_emit(builder, MACHINE_FIRST_TARGET_OPCODE + AMD_V_SWAP_B32, 2, AMD_DATA_OPERAND + 1);
        instruction->definitions[0] = machine_register_definition(a.file, a.reg, 1);
        instruction->definitions[1] = machine_register_definition(b.file, b.reg, 1);
        instruction->operands[0] = b;
        instruction->operands[AMD_DATA_OPERAND] = a;
        return;
    }
    MachineOperand spare = amd_sgpr(AMD_SPARE_PAIR, a.size);
    move(builder, spare, a);
    move(builder, a, b);
    move(builder, b, spare);
}

static MachineOperand spill_vgpr(const MachineProgram *machine, uint32_t slot)
{
    const AmdProgram *program = amd_program(machine);
    return amd_vgpr(amd_whole_wave_vgpr(machine) + program->whole_wave_vgprs + slot / program->wave_size);
}

static MachineOperand spill_lane(const MachineProgram *machine, uint32_t slot)
{
    return amd_constant(slot % amd_program(machine)->wave_size);
}

static uint32_t spill_area_start(const AmdProgram *program)
{
    return (program->lowering->scratch_size + 3) & ~3U;
}

static void access_spill_area(MachineBuilder *builder, MachineOperand reg, uint32_t slot, bool is_store)
{
    const AmdProgram *program = amd_program(builder->program);
    AmdOpcode opcode = (is_store ? amd_store_opcode : amd_load_opcode)(AMD_SCRATCH, 4 * reg.size);
    uint32_t offset = spill_area_start(program) + 4 * slot, max_offset = amd_max_offset(program, AMD_SCRATCH);
    MachineOperand base = amd_absent();
    if (offset > max_offset) {
        base = amd_sgpr(AMD_SPARE_SGPR, 1);
        amd_emit(builder, AMD_S_MOV_B32, base, amd_constant(offset & ~max_offset));
    }
    MachineInstruction *access = amd_emit(builder, opcode, is_store ? amd_absent() : reg, amd_absent(), base,
                                          amd_absent(), is_store ? reg : amd_absent());
    amd_fields(access)->immediate = offset & max_offset;
    *(is_store ? &access->writes : &access->reads) |= AMD_ORDER_SCRATCH;
}

static void spill(MachineBuilder *builder, MachineOperand reg, uint32_t slot)
{
    if (amd_is_vector(reg)) {
        access_spill_area(builder, reg, slot, true);
        return;
    }
    for (unsigned i = 0; i < reg.size; i++) {
        MachineOperand lanes = spill_vgpr(builder->program, slot + i);
        amd_emit(builder, AMD_V_WRITELANE_B32, lanes, amd_word(reg, i),
                 spill_lane(builder->program, slot + i), amd_absent(), lanes);
    }
}

static void reload(MachineBuilder *builder, MachineOperand reg, uint32_t slot)
{
    if (amd_is_vector(reg)) {
        access_spill_area(builder, reg, slot, false);
        return;
    }
    for (unsigned i = 0; i < reg.size; i++)
        amd_emit(builder, AMD_V_READLANE_B32, amd_word(reg, i), spill_vgpr(builder->program, slot + i),
                 spill_lane(builder->program, slot + i));
}

const MachineTarget amd_machine_target = {
    .files =
        {
            [AMD_SCALAR_FILE] = {.name = "s",
                                 .allocatable = AMD_SPARE_SGPR,
                                 .unit_bits = 32,
                                 .widest_move = 2,
                                 .is_uniform = true},
            [AMD_VECTOR_FILE] =
                {.name = "v", .allocatable = AMD_VGPR_COUNT, .unit_bits = 32, .widest_move = 1},
        },
    .execution_mask = AMD_ORDER_EXEC,
    .opcode_name = opcode_name,
    .timing = timing,
    .headroom = headroom,
    .move = move,
    .swap = swap,
    .spill = spill,
    .reload = reload,
};

static void limit_vgprs(AmdProgram *program)
{
    MachineProgram *machine = program->machine;
    unsigned limit = amd_vgprs_for_waves(program, amd_least_waves(program)),
             reserved = reserved_vgprs(machine);
    limit = MIN(limit, AMD_VGPR_COUNT - program->launch.shared_vgpr_count);
    if (program->job->request->register_limit)
        limit = MIN(limit, program->job->request->register_limit);
    if (reserved >= limit)
        machine_fail(machine, VKREFIT_UNSUPPORTED, "too few registers: %u VGPRs", limit);
    machine->limit.units[AMD_VECTOR_FILE] = limit - reserved;
}

/* Code is reordered to save registers only where it would spill: ACO does not do it to gain waves. */
void amd_limit_registers(AmdProgram *program)
{
    MachineProgram *machine = program->machine;
    limit_vgprs(program);
    machine->budget.units[AMD_SCALAR_FILE] = AMD_SPARE_SGPR - SGPR_SLACK;
    machine->budget.units[AMD_VECTOR_FILE] = machine->limit.units[AMD_VECTOR_FILE];
}

/* Latency is hidden with the registers that the occupancy leaves. As in ACO, a few more are worth some waves,
 * while enough remain. */
void amd_budget_for_latency(AmdProgram *program)
{
    enum { LEAST_DEMAND = 24, EXTRA_IN_512 = 12, ENOUGH_WAVES = 8 };
    MachineProgram *machine = program->machine;
    program->demand_before_scheduling = machine->demand;
    unsigned demand = machine->demand.units[AMD_VECTOR_FILE],
             file = program->chip->vgprs / amd_passes(program->wave_size);
    unsigned wanted = MAX(demand, LEAST_DEMAND) + EXTRA_IN_512 * file / 512;
    unsigned waves = MIN(MAX(file / wanted, ENOUGH_WAVES), amd_waves_per_simd(program, demand));
    machine->budget.units[AMD_VECTOR_FILE] =
        MAX(headroom(machine, AMD_VECTOR_FILE, demand), amd_vgprs_for_waves(program, waves));
}

/* Ahead of allocation, because spilled SGPRs take VGPRs from it. */
void amd_spill_sgprs(AmdProgram *program)
{
    if (program->demand_before_scheduling.units[AMD_SCALAR_FILE] > AMD_SPARE_SGPR - SGPR_SLACK)
        machine_spill(program->machine, AMD_SCALAR_FILE);
    limit_vgprs(program);
}

void amd_size_launch(AmdProgram *program)
{
    const MachineProgram *machine = program->machine;
    AmdLaunch *launch = &program->launch;
    launch->vgpr_count = amd_whole_wave_vgpr(machine) + reserved_vgprs(machine);
    array_foreach (const AmdArgument, argument, &launch->arguments) { /* the hardware fills unused ones too */
        if (argument->reg >= AMD_VGPR)
            launch->vgpr_count = MAX(launch->vgpr_count, argument->reg + 1U - AMD_VGPR);
    }
    launch->vgpr_count = amd_allocated_vgprs(program, launch->vgpr_count);
    launch->scratch_size = spill_area_start(program) + 4 * machine->spill_area.units[AMD_VECTOR_FILE];
}
