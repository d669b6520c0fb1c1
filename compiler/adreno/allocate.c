/* Chooses how many registers a shader may use, and runs the shared scheduler and allocator. */
#include "adreno/machine.h"

enum {
    /* With fewer, samples cannot overlap and delay slots stay empty, which the extra waves hardly make up
       for. */
    LEAST_BUDGET = 6 * 4 * FULL,
    WORKING_UNITS = 9 * FULL,      /* for the largest instruction of a preamble */
    SURE_SHARED_UNITS = 20 * FULL, /* spills take more room than they relieve */
};

uint32_t adreno_choose_wave_size(const AdrenoGenerator *generator, uint32_t registers)
{
    if (generator->job->required_subgroup_size)
        return generator->job->required_subgroup_size;
    uint32_t fibers = generator->launch->footprint.workgroup_fibers;
    if (fibers > ADRENO_WAVE_SIZE * ADRENO_MAX_WAVES)
        return 2 * ADRENO_WAVE_SIZE;
    /* Double size halves the waves that registers allow, so it pays only while enough of them are left. */
    bool may_double = generator->lowering->stage == VKREFIT_STAGE_FRAGMENT || fibers > ADRENO_WAVE_SIZE;
    return may_double && 8 * registers <= generator->chip->register_budget ? 2 * ADRENO_WAVE_SIZE
                                                                           : ADRENO_WAVE_SIZE;
}

/* In units. The waves of a workgroup that meet at a barrier must all be on the core at once. */
static uint32_t register_limit(const AdrenoGenerator *generator)
{
    AdrenoFootprint footprint = generator->launch->footprint;
    uint32_t needed = generator->has_barrier ? footprint.workgroup_fibers : 1;
    for (footprint.registers = A6_REGISTER_COUNT / 4; footprint.registers; footprint.registers--) {
        footprint.wave_size = adreno_choose_wave_size(generator, footprint.registers);
        if (adreno_max_waves(generator->chip, footprint) * footprint.wave_size >= needed)
            break;
    }
    if (!footprint.registers)
        ir_unsupported(generator->shader, "a barrier in a workgroup of %u invocations", needed);
    uint32_t requested = generator->job->request->register_limit;
    return MIN(footprint.registers * 4, requested ? requested : UINT32_MAX) * FULL;
}

/* The last register is kept for the address of the spill area, and costs nothing unless that is used. */
static void set_limit(MachineProgram *program, uint32_t units)
{
    AdrenoContext *context = program->context;
    program->limit.units[FILE_MAIN] = units - FULL;
    context->spill_register = units / FULL - 1;
}

/* All the registers that cost no more occupancy than `units` do. */
static MachineDemand budget_for(const MachineProgram *program, uint32_t units)
{
    MachineDemand budget = program->limit;
    budget.units[FILE_MAIN] =
        MIN(adreno_machine.headroom(program, FILE_MAIN, units), budget.units[FILE_MAIN]);
    return budget;
}

static void reduce_demand(MachineProgram *program, uint32_t free_units)
{
    machine_number_values(program);
    machine_remove_dead_code(program);
    machine_reduce_demand(program, budget_for(program, free_units));
}

static void allocate(MachineProgram *program, uint32_t free_units)
{
    machine_schedule(program, budget_for(program, MAX(program->demand.units[FILE_MAIN], free_units)));
    machine_allocate(program);
    machine_reschedule(program);
}

void adreno_allocate_main(AdrenoGenerator *generator, MachineProgram *program)
{
    set_limit(program, register_limit(generator));
    reduce_demand(program, LEAST_BUDGET);
    allocate(program, LEAST_BUDGET);
}

static uint32_t input_units(const AdrenoLaunch *launch)
{
    uint32_t end = 0;
    for (uint32_t i = 0; i < launch->inputs.count; i++) {
        const AdrenoPort *port = &launch->inputs.items[i];
        end =
            MAX(end, (port->first_register + adreno_mask_length(port->mask)) * (port->is_half ? HALF : FULL));
    }
    return end;
}

static bool has_halves(const MachineProgram *program)
{
    machine_foreach_instruction (instruction, program->blocks.items[0]) {
        machine_foreach_definition (definition, instruction) {
            if (definition->file == FILE_MAIN &&
                machine_value(program, definition->value)->class.alignment == HALF)
                return true;
        }
    }
    return false;
}

/* The preamble's registers count for every wave. It has one fiber, so rather than take more than the main
 * program it spills to the shared registers. */
void adreno_allocate_preamble(AdrenoGenerator *generator, MachineProgram *program, const MachineProgram *body)
{
    AdrenoContext *context = program->context;
    uint32_t limit = register_limit(generator), used = body->used.units[FILE_MAIN];
    set_limit(program, limit);
    reduce_demand(program, used);

    uint32_t demand = program->demand.units[FILE_MAIN];
    if (demand > budget_for(program, used).units[FILE_MAIN] && !has_halves(program)) {
        uint32_t least =
            MAX(input_units(generator->launch) + WORKING_UNITS, demand - MIN(demand, SURE_SHARED_UNITS));
        context->shared_spill_units = (A6_SHARED_END - FIRST_FREE_SHARED) * FULL;
        set_limit(program, MIN(limit, adreno_machine.headroom(program, FILE_MAIN, MAX(least, used))));
    }
    allocate(program, used);
}

static uint8_t port_register(const AdrenoPort *port, unsigned unit)
{
    return port->is_half ? unit : unit / FULL;
}

void adreno_record_ports(AdrenoGenerator *generator, const MachineProgram *program)
{
    AdrenoLaunch *launch = generator->launch;
    const MachineInstruction *entry = program->blocks.items[0]->first;
    uint32_t count = entry && entry->opcode == MACHINE_INPUT ? entry->definition_count : 0;
    /* Inputs that nothing reads are gone. The others are still in order, and known by their values. */
    uint32_t source = 0;
    for (uint32_t i = 0; i < count; i++) {
        while (generator->input_values.items[source] != entry->definitions[i].value)
            source++;
        AdrenoPort *port = &launch->inputs.items[i];
        *port = launch->inputs.items[source];
        port->first_register = port_register(port, entry->definitions[i].reg);
    }
    launch->inputs.count = count;

    const MachineInstruction *end = program->blocks.items[program->blocks.count - 1]->last;
    for (uint32_t i = 0; i < launch->outputs.count; i++) {
        AdrenoPort *port = &launch->outputs.items[i];
        port->first_register = port_register(port, end->operands[i].reg);
    }
}
