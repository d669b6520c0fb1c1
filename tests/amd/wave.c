/* The waves of a run: their registers, and the loop that steps them. */
#include "engine.h"

#include <stdarg.h>
#include <stdio.h>

enum { UNWRITTEN_BITS = 0x7badbad7 };

/* The instruction at wave->offset. Returns its size, or 0. */
static unsigned decode(Wave *wave, AmdInstruction *instruction)
{
    const WaveProgram *program = wave->program;
    if (wave->offset >= program->word_count)
        return 0;
    const uint32_t *code = program->code + wave->offset;
    size_t count = program->word_count - wave->offset;
    unsigned size = wave->simulation->is_foreign
                        ? wave_decode(program->generation, wave->size, code, count, instruction, &wave->twist)
                        : amd_decode(program->generation, wave->size, code, count, instruction);
    wave->has_short_data = size && instruction->format == AMD_MIMG ? instruction->fields.memory.has_halves
                                                                   : wave->twist.has_short_data;
    return size;
}

void wave_fail(Wave *wave, const char *format, ...)
{
    char cause[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);

    Text text = {.arena = wave->simulation->arena};
    AmdInstruction instruction;
    if (decode(wave, &instruction))
        amd_print_instruction(&text, wave->program->generation, &instruction, NULL);
    simulator_fail(wave->simulation, "at byte %u, %s: %s", 4 * wave->offset, text_string(&text), cause);
}

bool wave_is_written(const Wave *wave, unsigned source, unsigned lane)
{
    return amd_source_is_constant(source) || source == AMD_NULL || wave->written[source] >> lane & 1;
}

uint32_t wave_peek(const Wave *wave, unsigned reg, unsigned lane)
{
    if (!wave_is_written(wave, reg, lane))
        return UNWRITTEN_BITS;
    return reg >= AMD_VGPR ? wave->vectors[reg - AMD_VGPR][lane] : wave->scalars[reg];
}

uint32_t wave_read(Wave *wave, unsigned reg, unsigned lane)
{
    if (reg == AMD_POPS_EXITING_WAVE)
        return wave_poll_interlock(wave);
    if (!wave_is_written(wave, reg, lane) && !wave->program->has_undefined_values)
        wave_fail(wave, "%c%u is unwritten in lane %u", reg >= AMD_VGPR ? 'v' : 's', reg % AMD_VGPR, lane);
    return wave_peek(wave, reg, lane);
}

uint64_t wave_read_source(Wave *wave, const AmdInstruction *instruction, unsigned source, AmdType type,
                          unsigned lane)
{
    type = amd_type_for_wave(type, wave->size);
    if (amd_source_is_constant(source))
        return amd_constant_bits(source, instruction->literal, type);
    uint64_t bits = wave_read(wave, source, lane);
    if (amd_type_size(type) == 2 && source != AMD_NULL)
        bits |= (uint64_t)wave_read(wave, source + 1, lane) << 32;
    return bits;
}

void wave_write(Wave *wave, unsigned reg, unsigned lane, uint32_t bits)
{
    if (reg >= AMD_VGPR) {
        wave->vectors[reg - AMD_VGPR][lane] = bits;
        wave->written[reg] |= UINT64_C(1) << lane;
        if (reg - AMD_VGPR >= wave->program->launch->vgpr_count) { /* a shared one */
            wave->vectors[reg - AMD_VGPR][lane ^ 32] = bits;
            wave->written[reg] |= UINT64_C(1) << (lane ^ 32);
        }
    } else if (reg != AMD_NULL) {
        wave->scalars[reg] = bits;
        wave->written[reg] = UINT64_MAX;
    }
}

void wave_write_wide(Wave *wave, unsigned reg, unsigned size, unsigned lane, uint64_t bits)
{
    for (unsigned i = 0; i < size && reg != AMD_NULL; i++)
        wave_write(wave, reg + i, lane, bits >> 32 * i);
}

void wave_write_mask(Wave *wave, unsigned reg, uint64_t lanes)
{
    wave_write_wide(wave, reg, wave->size / 32, 0, lanes);
}

void wave_copy(Wave *wave, unsigned to, unsigned to_lane, unsigned from, unsigned from_lane)
{
    if (wave_is_written(wave, from, from_lane))
        wave_write(wave, to, to_lane, wave_peek(wave, from, from_lane));
    else
        wave->written[to] &= to >= AMD_VGPR ? ~(UINT64_C(1) << to_lane) : 0;
}

/* Helpers that skip a load go on computing with whatever its registers hold. */
static void excuse_helpers(Wave *wave, AmdRange results)
{
    for (unsigned reg = results.first; reg < results.first + results.count; reg++) {
        for (uint64_t rest = ~(wave_exec(wave) | wave->written[reg]); rest; rest &= rest - 1)
            wave->vectors[reg - AMD_VGPR][__builtin_ctzll(rest)] = UNWRITTEN_BITS;
        wave->written[reg] |= ~wave_exec(wave);
    }
}

static void step(Wave *wave)
{
    const WaveProgram *program = wave->program;
    AmdInstruction instruction;
    wave->offset = wave->next_offset;
    if (wave->offset >= program->word_count)
        wave_fail(wave, "ran off the end");
    unsigned size = decode(wave, &instruction);
    if (!size)
        wave_fail(wave, "%08x does not decode", program->code[wave->offset]);
    wave->next_offset += size;
    simulator_note_step(wave->simulation, &program->code[wave->offset]);
    AmdAccesses accesses;
    wave_find_accesses(&instruction, &wave->twist, &accesses);
    wave_track_counters(wave, &instruction, &accesses);
    wave_track_hazards(wave, &instruction, &accesses);

    if (amd_is_scalar_alu(instruction.format) || instruction.format == AMD_SOPP)
        wave_execute_scalar(wave, &instruction);
    else if (amd_is_vector_alu(instruction.format))
        wave_execute_vector(wave, &instruction);
    else if (instruction.format == AMD_LDSDIR)
        wave_load_parameter(wave, &instruction);
    else if (instruction.format == AMD_MIMG)
        wave_execute_image(wave, &instruction);
    else if (instruction.format == AMD_EXP_FORMAT)
        (wave->group ? engine_export : wave_execute_export)(wave, &instruction);
    else
        wave_execute_memory(wave, &instruction);
    wave->simulation->access = (SimulatorAccess){0};
    if (wave->has_ended && !wave->group && wave->counters[EXPORTS].issued && !wave->has_final_export)
        wave_fail(wave, "no export was marked as the last");
    if (amd_is_vector_memory(instruction.format) && accesses.write_count && wave->has_whole_quads)
        excuse_helpers(wave, accesses.writes[0]);
}

/* Each wave runs up to its next barrier in turn. */
static void run_waves(Simulation *simulation, const WaveProgram *program, Group *group, uint32_t threads,
                      uint8_t *shared)
{
    const AmdLaunch *launch = program->launch;
    uint32_t size = simulation->subgroup_size, count = divide_up(threads, size);
    Wave *waves = arena_array(simulation->arena, Wave, count);
    for (uint32_t i = 0; i < count; i++) {
        Wave *wave = &waves[i];
        wave->simulation = simulation;
        wave->program = program;
        wave->group = group;
        wave->size = size;
        wave->first_invocation = i * size;
        wave->shared = shared;
        wave->scratch = arena_allocate(simulation->arena, launch->scratch_size + 1, size);
        wave->scratch_unwritten = arena_array(simulation->arena, uint64_t, launch->scratch_size / 4 + 1);
        driver_start_wave(wave);
    }

    uint64_t steps = 0;
    for (bool is_running = true; is_running;) {
        is_running = false;
        for (uint32_t i = 0; i < count; i++) {
            Wave *wave = &waves[simulator_runs_backwards(simulation) ? count - 1 - i : i];
            for (wave->is_waiting = false; !wave->is_waiting && !wave->has_ended; steps++) {
                if (steps > SIMULATOR_STEP_LIMIT)
                    wave_fail(wave, "does not end");
                step(wave);
            }
            is_running |= !wave->has_ended;
        }
    }
}

void wave_run_program(Simulation *simulation, const void *opaque)
{
    const WaveProgram *program = opaque;
    run_waves(simulation, program, NULL, simulation->invocation_count,
              arena_array(simulation->arena, uint8_t, program->launch->lowering->shared_size + 1));
}

bool wave_is_drivers(const BackendJob *job, const IrValue *instruction)
{
    return instruction->origin && ir_origin_author(&job->shader->source, instruction->origin) == IR_BY_DRIVER;
}

/* What the frame leaves undefined, it must not read. */
bool wave_has_undefined_values(const BackendJob *job)
{
    ir_foreach_block (block, job->lowering->function) {
        ir_foreach_phi (phi, block) {
            for (uint32_t i = 0; i < phi->operand_count; i++) {
                if (ir_operand(phi, i)->op == IR_UNDEFINED && !wave_is_drivers(job, phi))
                    return true;
            }
        }
    }
    return false;
}

static uint32_t ordered_spaces(const IrFunction *function)
{
    uint32_t spaces = UINT32_MAX;
    ir_foreach_block (block, function) {
        ir_foreach_instruction (instruction, block) {
            if (lower_id(instruction) == LOWER_BARRIER &&
                lower_literal(instruction, 0) & LOWER_BARRIER_WORKGROUP)
                spaces &= lower_literal(instruction, 1);
        }
    }
    return spaces;
}

static bool mixes_descriptor_kinds(const Lowering *lowering)
{
    ir_foreach_block (block, lowering->function) {
        ir_foreach_instruction (instruction, block) {
            if (lower_id(instruction) == LOWER_DESCRIPTOR &&
                !driver_has_descriptor(lowering, lower_descriptor(instruction)))
                return true;
            if (lower_id(instruction) == LOWER_IMAGE_SIZE &&
                lower_image(instruction).dimension != LOWER_BUFFER &&
                !driver_has_image_size(lowering, lower_descriptor(lower_image(instruction).image)))
                return true;
        }
    }
    return false;
}

static WaveProgram program_of(Simulation *simulation, const BackendJob *job)
{
    const AmdChip *chip = job->target->chip;
    if (mixes_descriptor_kinds(job->lowering))
        simulator_skip(simulation, "a descriptor is used as another kind than its binding has");
    return (WaveProgram){chip->generation,
                         job->code.items,
                         job->code.count,
                         job->launch,
                         simulation->is_foreign || wave_has_undefined_values(job),
                         ordered_spaces(job->lowering->function)};
}

void wave_run_group(Simulation *simulation, const BackendJob *job, Group *group, uint32_t threads,
                    uint8_t *shared)
{
    WaveProgram program = program_of(simulation, job);
    run_waves(simulation, &program, group, threads, shared);
}

void wave_run_job(Simulation *simulation, const void *opaque)
{
    WaveProgram program = program_of(simulation, opaque);
    switch (simulation->stage) {
    case VKREFIT_STAGE_VERTEX: engine_run_vertices(simulation, opaque); break;
    case VKREFIT_STAGE_TASK: engine_run_task(simulation, opaque); break;
    case VKREFIT_STAGE_MESH: engine_run_mesh(simulation, opaque); break;
    default: wave_run_program(simulation, &program);
    }
}
