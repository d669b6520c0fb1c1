/* RDNA2 as the shared scheduler and register allocator see it, and the calls to them. */
#include "amd/program.h"

/* Vectors need aligned runs of SGPRs, which a full file lacks. */
enum { SGPR_SLACK = 8 };

static const char *opcode_name(unsigned opcode)
{
    static const char *const macros[] = {"SELECT", "BRANCH_IF",      "REMOVE_LANES",  "FENCE",
                                         "REDUCE", "INCLUSIVE_SCAN", "EXCLUSIVE_SCAN"};
    opcode -= MACHINE_FIRST_TARGET_OPCODE;
    return opcode < AMD_OPCODE_COUNT ? amd_opcodes[opcode].name : macros[opcode - AMD_OPCODE_COUNT];
}

static MachineTiming timing(const MachineInstruction *instruction)
{
    unsigned opcode = amd_opcode(instruction);
    if (opcode < AMD_OPCODE_COUNT)
        return amd_timing(opcode);
    return opcode >= AMD_REDUCE ? (MachineTiming){.issue = 48, .latency = 52}
                                : (MachineTiming){.issue = 3, .latency = 4};
}

/* Scalar spills live in the lanes of VGPRs, above those for reductions. */
static unsigned reserved_vgprs(const MachineProgram *machine)
{
    const AmdProgram *program = machine->context;
    unsigned spill_vgprs = (machine->spill_area.units[AMD_SCALAR_FILE] + AMD_WAVE_SIZE - 1) / AMD_WAVE_SIZE;
    return (program->needs_whole_wave_vgprs ? AMD_WHOLE_WAVE_VGPRS : 0) + spill_vgprs;
}

unsigned amd_whole_wave_vgpr(const MachineProgram *machine)
{
    return machine->used.units[AMD_VECTOR_FILE];
}

/* Every wave gets all SGPRs. */
static unsigned headroom(const MachineProgram *machine, unsigned file, unsigned demand)
{
    const AmdProgram *program = machine->context;
    if (file == AMD_SCALAR_FILE)
        return machine->limit.units[file];
    unsigned reserved = reserved_vgprs(machine);
    return MAX(demand,
               amd_vgprs_for_waves(amd_waves_per_simd(program->lowering, demand + reserved)) - reserved);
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
    AmdOpcode opcode = amd_is_vector(to)     ? AMD_V_MOV_B32
                       : amd_is_vector(from) ? AMD_V_READFIRSTLANE_B32
                                             : AMD_S_MOV_B32;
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
    const AmdProgram *program = machine->context;
    return amd_vgpr(amd_whole_wave_vgpr(machine) +
                    (program->needs_whole_wave_vgprs ? AMD_WHOLE_WAVE_VGPRS : 0) + slot / AMD_WAVE_SIZE);
}

static uint32_t spill_area_start(const AmdProgram *program)
{
    return (program->lowering->scratch_size + 3) & ~3U;
}

static void access_spill_area(MachineBuilder *builder, MachineOperand reg, uint32_t slot, bool is_store)
{
    enum { MAX_IMMEDIATE = 2047 };
    static const uint16_t opcodes[2][4] = {
        {AMD_SCRATCH_LOAD_DWORD, AMD_SCRATCH_LOAD_DWORDX2, AMD_SCRATCH_LOAD_DWORDX3,
         AMD_SCRATCH_LOAD_DWORDX4},
        {AMD_SCRATCH_STORE_DWORD, AMD_SCRATCH_STORE_DWORDX2, AMD_SCRATCH_STORE_DWORDX3,
         AMD_SCRATCH_STORE_DWORDX4},
    };
    uint32_t offset = spill_area_start(builder->program->context) + 4 * slot;
    MachineOperand base = amd_absent();
    if (offset > MAX_IMMEDIATE) {
        base = amd_sgpr(AMD_SPARE_SGPR, 1);
        amd_emit(builder, AMD_S_MOV_B32, base, amd_constant(offset & ~MAX_IMMEDIATE));
    }
    MachineInstruction *access =
        amd_emit(builder, opcodes[is_store][reg.size - 1], is_store ? amd_absent() : reg, amd_absent(), base,
                 amd_absent(), is_store ? reg : amd_absent());
    amd_fields(access)->immediate = offset & MAX_IMMEDIATE;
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
                 amd_constant((slot + i) % AMD_WAVE_SIZE), amd_absent(), lanes);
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
                 amd_constant((slot + i) % AMD_WAVE_SIZE));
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
    unsigned limit = amd_vgprs_for_waves(amd_least_waves(program->lowering)),
             reserved = reserved_vgprs(machine);
    if (program->job->request->register_limit)
        limit = MIN(limit, program->job->request->register_limit);
    if (reserved >= limit)
        machine_fail(machine, VKREFIT_UNSUPPORTED, "too few registers: %u VGPRs", limit);
    machine->limit.units[AMD_VECTOR_FILE] = limit - reserved;
}

/* Occupancy comes first; latency is hidden with the registers that it leaves. */
void amd_schedule(AmdProgram *program)
{

    MachineProgram *machine = program->machine;
    limit_vgprs(program);
    MachineDemand budget = {{AMD_SPARE_SGPR - SGPR_SLACK, headroom(machine, AMD_VECTOR_FILE, 1)}};
    machine_reduce_demand(machine, budget);
    program->demand_before_scheduling = machine->demand;
    budget.units[AMD_VECTOR_FILE] =
        headroom(machine, AMD_VECTOR_FILE, machine->demand.units[AMD_VECTOR_FILE]);
    machine_schedule(machine, budget);
}

void amd_allocate_registers(AmdProgram *program)
{
    MachineProgram *machine = program->machine;
    if (program->demand_before_scheduling.units[AMD_SCALAR_FILE] > AMD_SPARE_SGPR - SGPR_SLACK)
        machine_spill(machine, AMD_SCALAR_FILE);
    limit_vgprs(program);
    machine_allocate(machine);

    AmdLaunch *launch = &program->launch;
    launch->vgpr_count = amd_whole_wave_vgpr(machine) + reserved_vgprs(machine);
    for (uint32_t i = 0; i < launch->arguments.count; i++) { /* the hardware fills unused ones too */
        if (launch->arguments.items[i].reg >= AMD_VGPR)
            launch->vgpr_count = MAX(launch->vgpr_count, launch->arguments.items[i].reg + 1U - AMD_VGPR);
    }
    launch->vgpr_count = amd_allocated_vgprs(launch->vgpr_count);
    launch->scratch_size = spill_area_start(program) + 4 * machine->spill_area.units[AMD_VECTOR_FILE];
}
