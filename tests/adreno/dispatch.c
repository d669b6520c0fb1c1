/* Plays the driver and the hardware around a shader: loads what its launch asks for, and runs its waves. */
#include "adreno/wave.h"

#include <string.h>

enum { GARBAGE = 0x7bad, DISPATCH_BASE = 1 };

uint32_t wave_usual_driver_value(const Simulation *simulation, AdrenoDriverValue value)
{
    if (value.value == LOWER_WORKGROUP_ID)
        return DISPATCH_BASE;
    if (value.value == LOWER_SUBGROUP_ID)
        return __builtin_ctz(simulation->subgroup_size);
    return simulator_system_value(simulation, 0, value.value, value.component);
}

uint32_t wave_driver_value(const Core *core, uint32_t index)
{
    if (index >= core->launch->driver_values.count)
        return GARBAGE;
    AdrenoDriverValue value = core->launch->driver_values.items[index];
    return value.value < LOWER_SYSTEM_VALUE_COUNT ? wave_usual_driver_value(core->simulation, value)
                                                  : core->feed->driver_value(core->feed->context, value);
}

static void load_consts(Core *core)
{
    const AdrenoLaunch *launch = core->launch;
    uint32_t push_words = core->chip->push_constant_copies ? 0 : launch->push_words;
    for (uint32_t i = 0; i < CONST_COUNT; i++)
        core->consts[i] = i < push_words
                              ? simulator_load(core->simulation, SIMULATOR_PUSH_CONSTANTS, 4 * i, 4)
                              : GARBAGE * 0x10001;
    if (core->chip->loads_consts_in_preamble)
        return;
    for (uint32_t i = 0; i < launch->driver_values.count; i++)
        core->consts[launch->push_words + i] = wave_driver_value(core, i);
    for (uint32_t i = 0; i < launch->literals.count; i++)
        core->consts[launch->first_literal + i] = launch->literals.items[i];
}

uint32_t wave_usual_input(Simulation *simulation, uint32_t invocation, const AdrenoPort *port,
                          unsigned component)
{
    if (port->kind == ADRENO_INPUT_ATTRIBUTE)
        return simulator_attribute(simulation,
                                   simulator_system_value(simulation, invocation, LOWER_VERTEX_INDEX, 0),
                                   port->index, component);
    uint32_t bits = simulator_system_value(simulation, invocation, port->index, component);
    if (port->index == LOWER_FRAG_COORD && component < 2)
        return (uint32_t)(wave_to_float(bits, false) * 16);
    if (port->index == LOWER_SHADING_RATE)
        return bits >> 2 | (bits & 3) << 2;
    return port->index == LOWER_FRONT_FACING ? bits - 1 : bits;
}

static void start_fiber(Wave *wave, unsigned lane)
{
    Simulation *simulation = wave->core->simulation;
    const AdrenoLaunch *launch = wave->core->launch;
    const WaveFeed *feed = wave->core->feed;
    uint32_t invocation = wave->first_invocation + lane;
    Fiber *fiber = &wave->fibers[lane];
    fiber->state = FIBER_ACTIVE;
    fiber->is_helper = invocation < 64 && simulation->helpers >> invocation & 1;
    fiber->private_memory = arena_array(simulation->arena, uint8_t, launch->private_size);
    for (unsigned i = 0; i < 8 * launch->footprint.registers; i++)
        fiber->cells[i].bits = GARBAGE;

    array_foreach (const AdrenoPort, port, &launch->inputs) {
        for (unsigned component = 0; port->kind != ADRENO_INPUT_PREFETCH && port->mask >> component;
             component++)
            wave_preload(wave, lane, adreno_port_register(port), component,
                         feed ? feed->input(feed->context, invocation, port, component)
                              : wave_usual_input(simulation, invocation, port, component),
                         false);
    }
}

static void start_wave(Wave *wave, Core *core, uint32_t first_invocation)
{
    const Simulation *simulation = core->simulation;
    wave->core = core;
    wave->first_invocation = first_invocation;
    wave->size = simulation->subgroup_size;
    wave->owed_flags = core->launch->continues ? FLAG_SS | FLAG_SY : 0;
    for (unsigned kind = 0; kind < WAIT_KINDS; kind++)
        wave->waits[kind] = 1;
    for (unsigned lane = 0; lane < MIN(wave->size, core->fiber_count - first_invocation); lane++)
        start_fiber(wave, lane);
    array_foreach (const AdrenoPort, port, &core->launch->inputs) {
        wave_foreach_active (lane, wave) {
            if (port->kind == ADRENO_INPUT_PREFETCH)
                wave_prefetch(wave, lane, port);
        }
    }
    for (unsigned axis = 0; core->launch->workgroup_id_mask >> axis; axis++)
        wave_preload(wave, 0, adreno_register(REGISTER_FIRST_SHARED, false), axis,
                     simulator_system_value(simulation, 0, LOWER_WORKGROUP_ID, axis) - DISPATCH_BASE, false);
}

static uint32_t aliased_colour(const Wave *wave, unsigned index)
{
    AdrenoOperand source = wave->core->target_aliases[index];
    if (source.kind == OPERAND_NONE)
        wave_reject(wave, "missing alias.rt");
    return source.kind == OPERAND_CONST ? wave->core->consts[source.value] : (uint32_t)source.value;
}

static unsigned position_slot(const Simulation *simulation, const WaveVertex *vertex)
{
    unsigned further = ADRENO_SLOT_FURTHER_POSITIONS + simulation->view - 1;
    return simulation->view && further < ADRENO_SLOT_COUNT && vertex->masks[further] ? further
                                                                                     : LOWER_SLOT_POSITION;
}

void wave_put_vertex(Simulation *simulation, uint32_t number, const WaveVertex *vertex)
{
    for (unsigned slot = 0; slot < LOWER_SLOT_COUNT; slot++) {
        unsigned source = slot == LOWER_SLOT_POSITION ? position_slot(simulation, vertex) : slot;
        for (unsigned mask = vertex->masks[source]; mask; mask &= mask - 1)
            simulator_output(simulation, number, slot, __builtin_ctz(mask),
                             vertex->words[4 * source + __builtin_ctz(mask)]);
    }
}

static void collect_outputs(Wave *wave, unsigned lane)
{
    const WaveFeed *feed = wave->core->feed;
    if (feed && wave->fibers[lane].is_helper)
        return;
    WaveVertex vertex = {0};
    array_foreach (const AdrenoPort, port, &wave->core->launch->outputs) {
        for (unsigned component = 0; component < 4; component++) {
            if (!((port->mask | port->aliased_mask) >> component & 1))
                continue;
            uint32_t bits = port->mask >> component & 1
                                ? wave_collect(wave, lane, adreno_port_register(port), component)
                                : aliased_colour(wave, 4 * port->index + component);
            vertex.words[4 * port->index + component] =
                port->is_half ? wave_resize_float(bits, true, false) : bits;
            vertex.masks[port->index] |= 1U << component;
        }
    }
    if (feed)
        feed->output(feed->context, wave->first_invocation + lane, &vertex);
    else
        wave_put_vertex(wave->core->simulation, wave->first_invocation + lane, &vertex);
}

static Core *new_core(Simulation *simulation, const AdrenoProgram *program, uint32_t fiber_count,
                      const WaveFeed *feed)
{
    Core *core = arena_new(simulation->arena, Core);
    core->simulation = simulation;
    core->program = program;
    core->fiber_count = fiber_count;
    core->feed = feed;
    core->launch = program->launch;
    core->chip = program->launch->chip;
    core->shared_memory = arena_array(simulation->arena, uint8_t, program->launch->footprint.shared_size);
    core->unfenced = arena_array(simulation->arena, int16_t, program->launch->footprint.shared_size);
    core->instructions = arena_array(simulation->arena, AdrenoInstruction, program->instruction_count);
    for (uint32_t i = 0; i < program->instruction_count; i++) {
        if (!adreno_decode(core->chip->generation,
                           (uint64_t)program->words[2 * i + 1] << 32 | program->words[2 * i],
                           &core->instructions[i]))
            simulator_skip(simulation, "word %u does not decode", i);
    }
    if (program->consts)
        memcpy(core->consts, program->consts, sizeof core->consts);
    else
        load_consts(core);
    return core;
}

void adreno_run_program(Simulation *simulation, const void *program)
{
    Core *core = new_core(simulation, program, simulation->invocation_count, NULL);
    uint32_t wave_count = (simulation->invocation_count - 1) / simulation->subgroup_size + 1;
    Wave *waves = arena_array(simulation->arena, Wave, wave_count);
    for (uint32_t i = 0; i < wave_count; i++)
        start_wave(&waves[i], core, i * simulation->subgroup_size);

    for (uint32_t running = wave_count; running;) {
        for (uint32_t i = 0; i < wave_count; i++) {
            Wave *wave = &waves[simulator_runs_backwards(simulation) ? wave_count - 1 - i : i];
            if (wave->is_done)
                continue;
            wave_run(wave);
            running -= wave->is_done;
        }
    }
    for (Wave *wave = waves; wave < waves + wave_count; wave++) {
        wave_foreach_active (lane, wave) {
            if (!wave->fibers[lane].is_helper)
                collect_outputs(wave, lane);
        }
    }
}

/* The shape of an image is in its descriptor, not in the code, so it is taken from the shader's IR. */
AdrenoProgram wave_job_program(Arena *arena, const BackendJob *job)
{
    const AdrenoLaunch *launch = job->launch;
    LowerDimension *dimensions = arena_array(arena, LowerDimension, launch->bindings.count);
    for (uint32_t i = 0; i < launch->bindings.count; i++)
        dimensions[i] = WAVE_NO_IMAGE;
    ir_foreach_block (block, job->shader->entry_points.items[0].function) {
        ir_foreach_instruction (value, block) {
            if (!lower_is_image(lower_id(value)))
                continue;
            LowerImage image = lower_image(value);
            dimensions[lower_descriptor(image.image).binding] = image.dimension;
        }
    }
    return (AdrenoProgram){job->code.items, job->code.count / 2, launch, dimensions, NULL};
}

static uint32_t feed_as_usual(const void *simulation, uint32_t fiber, const AdrenoPort *port,
                              unsigned component)
{
    return wave_usual_input((Simulation *)simulation, fiber, port, component);
}

static void expect_no_position(void *simulation, uint32_t fiber, const WaveVertex *vertex)
{
    const uint32_t *position = vertex->words + 4 * position_slot(simulation, vertex);
    if (position[0] | position[1] | position[2] | position[3])
        simulator_fail(simulation, "vertex %u is drawn in a view that the mask lacks", fiber);
}

/* Where the chip draws every view up to the last, the shader must collapse the others: see Mesa's
 * tu_nir_lower_multiview.cc. */
static void check_absent_view(Simulation simulation, const BackendJob *job)
{
    const AdrenoLaunch *launch = job->launch;
    uint32_t mask = job->state->view_mask;
    if (simulation.stage != VKREFIT_STAGE_VERTEX || !(mask & (mask + 1)) ||
        job->lowering->usage.writes_memory || (launch->chip->has_view_mask && !launch->served_views))
        return;
    simulation.view = __builtin_ctz(~mask);
    simulation.observer = NULL;
    wave_run_fibers(&simulation, job, simulation.invocation_count,
                    &(WaveFeed){&simulation, feed_as_usual, .output = expect_no_position});
}

void adreno_run_job(Simulation *simulation, const void *job)
{
    check_absent_view(*simulation, job);
    AdrenoProgram program = wave_job_program(simulation->arena, job);
    adreno_run_program(simulation, &program);
}

/* No wave of a draw waits for another of its stage, so they run one after another. */
void wave_run_fibers(Simulation *simulation, const BackendJob *job, uint32_t count, const WaveFeed *feed)
{
    AdrenoProgram program = wave_job_program(simulation->arena, job);
    Core *core = new_core(simulation, &program, count, feed);
    Wave *wave = arena_new(simulation->arena, Wave);
    for (uint32_t first = 0; first < count; first += simulation->subgroup_size) {
        memset(wave, 0, sizeof *wave);
        start_wave(wave, core, first);
        while (!wave->is_done)
            wave_run(wave);
        wave_foreach_active (lane, wave)
            collect_outputs(wave, lane);
    }
}
