/* Chooses how many registers a shader may use, and runs the shared scheduler and allocator. */
#include "adreno/machine.h"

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

void adreno_allocate(AdrenoGenerator *generator, MachineProgram *program)
{
    /* The last register is kept for the address of the spill area, and costs nothing unless that is used. */
    uint32_t limit = program->limit.units[FILE_MAIN] = register_limit(generator) - FULL;
    generator->spill_register = limit / FULL;

    machine_number_values(program);
    machine_remove_dead_code(program);
    MachineDemand budget = program->limit;
    budget.units[FILE_MAIN] = MIN(adreno_machine.headroom(program, FILE_MAIN, generator->used_units), limit);
    machine_reduce_demand(program, budget);

    uint32_t demand = program->demand.units[FILE_MAIN];
    budget.units[FILE_MAIN] =
        MIN(adreno_machine.headroom(program, FILE_MAIN, MAX(demand, generator->used_units)), limit);
    machine_schedule(program, budget);
    machine_allocate(program);
    machine_reschedule(program);
    generator->used_units = program->used.units[FILE_MAIN];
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
