#include "lower/execute.h"

#include "ir/cfg.h"
#include "ir/evaluate.h"
#include "ir/float_bits.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    Simulation *simulation;
    const Lowering *lowering;
    uint64_t **values; /* by value, then by invocation and lane */
    const IrBlock **next, **previous;
    bool *is_helper;
    uint8_t *shared, *scratch;
    uint32_t *active, active_count;
    uint32_t invocation;
} Machine;

static uint64_t *slot_of(Machine *machine, const IrValue *value, uint32_t invocation)
{
    uint64_t **slots = &machine->values[value->index];
    if (!*slots)
        *slots = arena_array(machine->simulation->arena, uint64_t,
                             machine->simulation->invocation_count * value->type->lanes + 1);
    return *slots + invocation * value->type->lanes;
}

static uint64_t get_in(Machine *machine, const IrValue *value, uint32_t invocation)
{
    if (!value || value->op == IR_UNDEFINED || invocation >= machine->simulation->invocation_count)
        return 0;
    return value->op == IR_CONSTANT ? value->bits : *slot_of(machine, value, invocation);
}

static uint64_t get(Machine *machine, const IrValue *value)
{
    return get_in(machine, value, machine->invocation);
}

static float get_float(Machine *machine, const IrValue *value)
{
    return ir_float_from_bits(get(machine, value), 32);
}

/* An undefined result is made unlikely to pass for a right one. */
static uint64_t evaluate(IrEvaluation evaluation)
{
    uint64_t result;
    return ir_evaluate(&evaluation, &result) ? result
                                             : UINT64_C(0xdeadbeefdeadbeef) & ir_mask(evaluation.result_size);
}

static SimulatorResource resource_of(Machine *machine, const IrValue *value)
{
    if (!value)
        return (SimulatorResource){0};
    LowerDescriptor descriptor = lower_descriptor(value);
    const LowerBinding *binding = &machine->lowering->bindings.items[descriptor.binding];
    return simulator_descriptor(binding->set, binding->binding, get(machine, value),
                                machine->lowering->options.heap_unit);
}

/* ---- Memory ---- */

/* NULL for the world's memory. What is out of bounds lies in `spare`. */
static uint8_t *own_bytes(Machine *machine, LowerSpace space, uint64_t offset, uint8_t *spare)
{
    const Lowering *lowering = machine->lowering;
    switch (space) {
    case LOWER_SPACE_SHARED: return offset < lowering->shared_size ? machine->shared + offset : spare;
    case LOWER_SPACE_SCRATCH:
        return offset < lowering->scratch_size
                   ? machine->scratch + machine->invocation * lowering->scratch_size + offset
                   : spare;
    case LOWER_SPACE_CONSTANT:
        return offset < lowering->constant_data.count * 4 ? (uint8_t *)lowering->constant_data.items + offset
                                                          : spare;
    default: return NULL;
    }
}

static uint32_t transfer(Machine *machine, const LowerAccess *access, uint64_t offset, const uint32_t *stored)
{
    uint32_t size = MIN(access->size, 4), bits = 0;
    uint8_t spare[4] = {0}, *own = own_bytes(machine, access->space, offset, spare);
    SimulatorResource buffer = access->space == LOWER_SPACE_PUSH      ? SIMULATOR_PUSH_CONSTANTS
                               : access->space == LOWER_SPACE_PAYLOAD ? SIMULATOR_PAYLOAD
                               : access->space == LOWER_SPACE_GLOBAL
                                   ? SIMULATOR_GLOBAL_MEMORY
                                   : resource_of(machine, access->descriptor);
    if (own)
        memcpy(stored ? (void *)own : &bits, stored ? (const void *)stored : own, size);
    else if (!stored)
        bits = simulator_load(machine->simulation, buffer, offset, size);
    else if (!machine->is_helper[machine->invocation])
        simulator_store(machine->simulation, buffer, offset, size, *stored);
    return bits;
}

static void access_memory(Machine *machine, const IrValue *instruction, uint64_t *result)
{
    const LowerOptions *options = &machine->lowering->options;
    LowerAccess access = lower_access(instruction);
    uint64_t offset = get(machine, access.offset) + access.constant_offset;
    offset &= options->wrapping_spaces >> access.space & 1 ? UINT32_MAX : UINT64_MAX;
    offset += get(machine, access.address[0]) | get(machine, access.address[1]) << 32;
    if (offset % access.alignment && access.space != LOWER_SPACE_GLOBAL)
        simulator_fail(machine->simulation, "offset %#lx is not aligned to %u", (unsigned long)offset,
                       access.alignment);
    if (access.space == LOWER_SPACE_UNIFORM && options->uniform_rows && offset % 16 + 4 * access.count > 16)
        simulator_fail(machine->simulation, "a load crosses a row");

    unsigned words = access.id == LOWER_ATOMIC ? access.size / 4 : access.count;
    uint32_t data[4];
    for (unsigned i = 0; i < 4; i++)
        data[i] = get(machine, access.data[i]);
    for (unsigned i = 0; i < words && access.id != LOWER_STORE; i++)
        result[i] = transfer(machine, &access, offset + 4 * i, NULL);
    if (access.id == LOWER_ATOMIC) {
        uint64_t mask = ir_mask(32 * words);
        uint64_t new = simulator_atomic(
            access.atomic, 32 * words, (result[0] | result[words - 1] << 32) & mask,
            (data[0] | (uint64_t)data[1] << 32) & mask, (data[words] | (uint64_t)data[3] << 32) & mask);
        data[0] = new;
        data[1] = new >> 32;
    }
    for (unsigned i = 0; i < words && access.id != LOWER_LOAD; i++)
        transfer(machine, &access, offset + 4 * i, &data[i]);
}

/* ---- Images ---- */

static uint32_t sample_channel(Machine *machine, const LowerImage *image, unsigned channel)
{
    SimulatorSample sample = {
        .image = resource_of(machine, image->image),
        .sampler = resource_of(machine, image->sampler),
        .dimension = image->dimension,
        .layer = (int32_t)fminf(fmaxf(rintf(get_float(machine, image->layer)), 0), 2048),
        .compare = get_float(machine, image->compare),
        .bias = get_float(machine, image->bias),
        .lod = get_float(machine, image->lod),
        .min_lod = get_float(machine, image->min_lod),
        .is_gather = image->id == LOWER_GATHER,
        .is_lod_query = image->id == LOWER_QUERY_LOD,
        .component = image->component,
    };
    for (unsigned i = 0; i < 3; i++) {
        sample.coordinates[i] = get_float(machine, image->coordinates[i]);
        sample.offset[i] = get(machine, image->offset[i]);
        sample.ddx[i] = get_float(machine, image->ddx[i]);
        sample.ddy[i] = get_float(machine, image->ddy[i]);
    }
    if (!sample.is_gather && !image->lod && !image->ddx[0] &&
        machine->simulation->stage == VKREFIT_STAGE_FRAGMENT) {
        float quad[3][3];
        for (unsigned i = 0; i < 9; i++)
            quad[i / 3][i % 3] = ir_float_from_bits(
                get_in(machine, image->coordinates[i % 3], machine->invocation / 4 * 4 + i / 3), 32);
        simulator_differentiate(machine->simulation, &sample, quad);
    }
    return simulator_sample(machine->simulation, &sample, channel);
}

static uint32_t image_channel(Machine *machine, const LowerImage *image, unsigned channel)
{
    SimulatorTexel texel = {
        resource_of(machine, image->image), {0}, get(machine, image->lod), get(machine, image->sample)};
    unsigned count = lower_coordinate_count(image->dimension);
    for (unsigned i = 0; i < 3; i++)
        texel.coordinates[i] = get(machine, i == count ? image->layer : image->coordinates[i]);
    SimulatorImageSize size = simulator_image_size(texel.image, texel.lod);
    uint32_t old = 0, new = get(machine, image->data[channel]);
    switch (image->id) {
    case LOWER_FETCH:
    case LOWER_IMAGE_LOAD: return simulator_load_texel(machine->simulation, &texel, channel);
    case LOWER_IMAGE_SIZE:
        return channel < (image->dimension == LOWER_CUBE ? 2 : count) ? size.extent[channel] : size.layers;
    case LOWER_IMAGE_LEVELS: return size.levels;
    case LOWER_IMAGE_SAMPLES: return size.samples;
    case LOWER_IMAGE_ATOMIC:
        old = simulator_load_texel(machine->simulation, &texel, 0);
        new = simulator_atomic(image->atomic, 32, old, new, get(machine, image->data[1]));
        /* fall through */
    case LOWER_IMAGE_STORE:
        if (!machine->is_helper[machine->invocation])
            simulator_store_texel(machine->simulation, &texel, channel, new);
        return old;
    default: return sample_channel(machine, image, channel);
    }
}

static void access_image(Machine *machine, const IrValue *instruction, uint64_t *result)
{
    LowerImage image = lower_image(instruction);
    for (unsigned i = 0; image.id == LOWER_IMAGE_STORE && i < image.data_count; i++)
        image_channel(machine, &image, i);
    for (unsigned i = 0; i < instruction->type->lanes; i++) {
        result[i] = image_channel(machine, &image, i);
        if (instruction->type->bit_size == 16)
            result[i] = ir_float_to_bits(ir_float_from_bits(result[i], 32), 16);
    }
}

/* ---- Several lanes ---- */

static bool is_in_subgroup(const Machine *machine, uint32_t invocation, uint32_t cluster)
{
    cluster = cluster ? cluster : machine->simulation->subgroup_size;
    return invocation / cluster == machine->invocation / cluster;
}

static uint32_t first_active(const Machine *machine)
{
    uint32_t index = 0;
    while (!is_in_subgroup(machine, machine->active[index], 0))
        index++;
    return machine->active[index];
}

/* Folds the active lanes below `end`. */
static uint64_t reduce(Machine *machine, const IrValue *value, IrOp op, uint32_t cluster, uint32_t end)
{
    uint8_t size = value->type->bit_size;
    uint64_t sum = lower_identity(op, size);
    for (uint32_t i = 0; i < machine->active_count && machine->active[i] < end; i++) {
        if (is_in_subgroup(machine, machine->active[i], cluster))
            sum = evaluate((IrEvaluation){op, size, size,
                                          .operands = {sum, get_in(machine, value, machine->active[i])}});
    }
    return sum;
}

static void ballot(Machine *machine, const IrValue *instruction, uint64_t *result)
{
    memset(result, 0, instruction->type->lanes * sizeof *result);
    for (uint32_t i = 0; i < machine->active_count; i++) {
        uint32_t lane = machine->active[i] % machine->simulation->subgroup_size;
        if (is_in_subgroup(machine, machine->active[i], 0))
            result[lane / 32] |= get_in(machine, ir_operand(instruction, 0), machine->active[i]) << lane % 32;
    }
}

/* An inactive lane gives rubbish. */
static uint64_t read_lane(Machine *machine, const IrValue *value, uint32_t lane)
{
    uint32_t size = machine->simulation->subgroup_size,
             invocation = machine->invocation / size * size + lane % size;
    bool is_active = invocation < machine->simulation->invocation_count &&
                     machine->next[invocation] == machine->next[machine->invocation];
    return is_active ? get_in(machine, value, invocation) : 0xdeadbeef;
}

/* ---- One instruction ---- */

static uint32_t interpolate(Machine *machine, const IrValue *instruction)
{
    double corners[3], sum;
    for (unsigned i = 0; i < 3; i++)
        corners[i] = ir_float_from_bits(simulator_varying(machine->simulation, lower_literal(instruction, 0),
                                                          lower_literal(instruction, 1), i),
                                        32);
    sum = corners[0];
    for (unsigned i = 0; i < 2; i++) {
        uint32_t weight = instruction->operand_count
                              ? get(machine, ir_operand(instruction, i))
                              : simulator_system_value(machine->simulation, machine->invocation,
                                                       lower_literal(instruction, 2), i);
        sum += ir_float_from_bits(weight, 32) * (corners[i + 1] - corners[0]);
    }
    return ir_float_to_bits(sum, 32);
}

static void store_mesh_output(Machine *machine, const IrValue *instruction)
{
    LowerIndexed access = lower_indexed(instruction);
    uint32_t place = access.place + get(machine, access.offset);
    (access.rate == LOWER_PER_VERTEX ? simulator_output : simulator_primitive_output)(
        machine->simulation, get(machine, access.element), place / 4, place % 4, get(machine, access.data));
}

static uint64_t compute_intrinsic(Machine *machine, const IrValue *instruction)
{
    Simulation *simulation = machine->simulation;
    uint32_t own = machine->invocation, first = lower_literal(instruction, 0),
             second = lower_literal(instruction, 1);
    const IrValue *value = instruction->operand_count ? ir_operand(instruction, 0) : NULL;
    uint64_t bits = get(machine, value);
    switch (lower_id(instruction)) {
    case LOWER_SYSTEM_VALUE: return simulator_system_value(simulation, own, first, second);
    case LOWER_ATTRIBUTE:
        return simulator_attribute(simulation, simulator_system_value(simulation, own, LOWER_VERTEX_INDEX, 0),
                                   first, second);
    case LOWER_FLAT_INPUT: return simulator_varying(simulation, first, second, 0);
    case LOWER_INTERPOLATE:
    case LOWER_INTERPOLATE_AT: return interpolate(machine, instruction);
    case LOWER_SAMPLE_POSITION: return simulator_sample_position(bits, first);
    case LOWER_STORE_OUTPUT: store_mesh_output(machine, instruction); return 0;
    case LOWER_SET_MESH_COUNTS:
        for (unsigned i = 0; i < 2; i++)
            simulator_count(simulation, i,
                            bits && get(machine, ir_operand(instruction, 1))
                                ? get(machine, ir_operand(instruction, i))
                                : 0);
        return 0;
    case LOWER_OUTPUT:
        if (first == LOWER_SLOT_MESH_GROUPS)
            simulator_count(simulation, second, bits);
        simulator_output(simulation, own, first, second,
                         value->type->bit_size == 16 ? ir_float_to_bits(ir_float_from_bits(bits, 16), 32)
                                                     : bits);
        return 0;
    case LOWER_BUFFER_SIZE: return SIMULATOR_BUFFER_SIZE;
    case LOWER_DERIVATIVE:
        own &= second ? ~0U : ~3U;
        return evaluate((IrEvaluation){IR_FSUB, 32, 32,
                                       .operands = {read_lane(machine, value, own | (first + 1)),
                                                    read_lane(machine, value, own & ~(first + 1))}});
    case LOWER_DISCARD:
    case LOWER_DEMOTE:
        machine->is_helper[own] |= bits;
        if (bits)
            simulator_discard(simulation, own);
        if (bits && lower_id(instruction) == LOWER_DISCARD)
            machine->next[own] = NULL;
        return 0;
    case LOWER_IS_HELPER: return machine->is_helper[own];
    case LOWER_ELECT: return own == first_active(machine);
    case LOWER_ANY: return reduce(machine, value, IR_IOR, 0, UINT32_MAX);
    case LOWER_ALL: return reduce(machine, value, IR_IAND, 0, UINT32_MAX);
    case LOWER_READ_FIRST: return get_in(machine, value, first_active(machine));
    case LOWER_READ_LANE:
        return read_lane(machine, value, get_in(machine, ir_operand(instruction, 1), first_active(machine)));
    case LOWER_SHUFFLE: return read_lane(machine, value, get(machine, ir_operand(instruction, 1)));
    case LOWER_QUAD_BROADCAST: return read_lane(machine, value, own / 4 * 4 + first);
    case LOWER_QUAD_SWAP: return read_lane(machine, value, own ^ first);
    case LOWER_REDUCE: return reduce(machine, value, first, second, UINT32_MAX);
    case LOWER_INCLUSIVE_SCAN: return reduce(machine, value, first, 0, own + 1);
    case LOWER_EXCLUSIVE_SCAN: return reduce(machine, value, first, 0, own);
    default: return bits; /* a descriptor is its element, and all run in step, so a barrier is nothing */
    }
}

static void execute(Machine *machine, const IrValue *instruction)
{
    uint64_t *result = slot_of(machine, instruction, machine->invocation);
    unsigned id = lower_id(instruction);
    if (instruction->op == IR_EXTRACT) {
        *result = slot_of(machine, ir_operand(instruction, 0), machine->invocation)[instruction->member];
    } else if (id == LOWER_NO_INTRINSIC) {
        IrEvaluation evaluation = {
            instruction->op, ir_operand(instruction, ir_op_sizing_operand(instruction->op))->type->bit_size,
            instruction->type->bit_size, .operands = {0}};
        for (uint32_t i = 0; i < instruction->operand_count; i++)
            evaluation.operands[i] = get(machine, ir_operand(instruction, i));
        *result = evaluate(evaluation);
    } else if (lower_is_access(id)) {
        access_memory(machine, instruction, result);
    } else if (lower_is_image(id)) {
        access_image(machine, instruction, result);
    } else if (id == LOWER_BALLOT) {
        ballot(machine, instruction, result);
    } else {
        *result = compute_intrinsic(machine, instruction);
    }
}

/* ---- Control flow ---- */

/* A derivative beside an inactive lane is undefined, and so may differ. */
static void check_uniformity(Machine *machine, const IrValue *value)
{
    if (lower_is_divergent(machine->lowering, value) || !value->type->lanes ||
        lower_id(value) == LOWER_DERIVATIVE)
        return;
    for (uint32_t i = 1; i < machine->active_count; i++) {
        machine->invocation = machine->active[i];
        if (is_in_subgroup(machine, machine->active[i - 1], 0) &&
            get(machine, value) != get_in(machine, value, machine->active[i - 1]))
            simulator_fail(machine->simulation, "%s in b%u is not uniform", ir_op_name(value->op),
                           value->block->index);
    }
}

static void take_phis(Machine *machine, const IrBlock *block)
{
    uint32_t count = 0;
    ir_foreach_phi (phi, block)
        count++;
    uint64_t *taken = count ? arena_array(machine->simulation->arena, uint64_t, count) : NULL;
    for (uint32_t i = 0; count && i < machine->active_count; i++) {
        machine->invocation = machine->active[i];
        uint32_t edge = ir_predecessor_index(block, machine->previous[machine->invocation]), index = 0;
        ir_foreach_phi (phi, block)
            taken[index++] = get(machine, ir_operand(phi, edge));
        index = 0;
        ir_foreach_phi (phi, block)
            *slot_of(machine, phi, machine->invocation) = taken[index++];
    }
}

static void find_active(Machine *machine, const IrBlock *block)
{
    machine->active_count = 0;
    for (uint32_t i = 0; i < machine->simulation->invocation_count; i++) {
        if (machine->next[i] == block)
            machine->active[machine->active_count++] = i;
    }
}

static uint32_t run_block(Machine *machine, const IrBlock *block)
{
    uint32_t steps = 1;
    find_active(machine, block);
    take_phis(machine, block);
    for (const IrValue *instruction = block->first; instruction != block->last;
         instruction = instruction->next, steps++) {
        for (uint32_t i = 0; instruction->op != IR_PHI && i < machine->active_count; i++) {
            machine->invocation = machine->active[i];
            execute(machine, instruction);
        }
        check_uniformity(machine, instruction);
        if (lower_id(instruction) == LOWER_DISCARD)
            find_active(machine, block);
    }
    for (uint32_t i = 0; i < machine->active_count; i++) {
        uint32_t invocation = machine->active[i];
        bool is_false =
            block->last->op == IR_BRANCH && !get_in(machine, ir_operand(block->last, 0), invocation);
        machine->next[invocation] = block->successors.count ? block->successors.items[is_false] : NULL;
        machine->previous[invocation] = block;
    }
    return steps;
}

static void run(Simulation *simulation, const void *program)
{
    const Lowering *lowering = program;
    Arena *arena = simulation->arena;
    uint32_t count = simulation->invocation_count;
    Machine machine = {
        .simulation = simulation,
        .lowering = lowering,
        .values = arena_array(arena, uint64_t *, lowering->shader->value_count),
        .next = arena_array(arena, const IrBlock *, count),
        .previous = arena_array(arena, const IrBlock *, count),
        .is_helper = arena_array(arena, bool, count),
        .shared = arena_array(arena, uint8_t, lowering->shared_size + 1),
        .scratch = arena_array(arena, uint8_t, (size_t)lowering->scratch_size * count + 1),
        .active = arena_array(arena, uint32_t, count),
    };
    for (uint32_t i = 0; i < count; i++) {
        machine.next[i] = lowering->function->blocks.items[0];
        machine.is_helper[i] = simulation->helpers >> i % 64 & 1;
    }
    for (unsigned i = 0; i < 2 && lowering->stage == VKREFIT_STAGE_MESH; i++)
        simulator_count(simulation, i, 0);
    for (uint32_t steps = 0; steps < SIMULATOR_STEP_LIMIT;) {
        const IrBlock *block = NULL;
        for (uint32_t i = 0; i < count; i++) {
            if (machine.next[i] && (!block || machine.next[i]->index < block->index))
                block = machine.next[i];
        }
        if (!block)
            return;
        steps += run_block(&machine, block);
    }
    simulator_fail(simulation, "the run does not end");
}

/* ---- The harness ---- */

typedef struct {
    const SimulatorSetup *setup;
    SpirvModule module;
    Arena arena, scratch;
    SimulatorResult result;
} Job;

static void lower_and_check(void *argument)
{
    Job *job = argument;
    TestChip chip = 0;
    while (chip < TEST_CHIP_COUNT && strcmp(job->setup->target, test_chip_name(chip)) != 0)
        chip++;
    if (chip == TEST_CHIP_COUNT)
        failure_raise(job->arena.failure, VKREFIT_UNSUPPORTED, "there is no target '%s'", job->setup->target);
    const Lowering *lowering =
        test_lower(&job->arena, &job->scratch, job->module, chip, job->setup->compiler);
    uint32_t size = lowering->options.subgroup_size;
    job->result = simulator_check(job->setup, job->module, lowering, size ? size : LOWER_MAX_SUBGROUP_SIZE);
}

static SimulatorResult check_module(const SimulatorSetup *setup, SpirvModule module)
{
    Failure failure = {0};
    Job job = {setup, module, {.failure = &failure}, {.failure = &failure}, {0}};
    if (!failure_guard(&failure, lower_and_check, &job)) {
        job.result.verdict = failure.status == VKREFIT_FAILED ? SIMULATOR_WRONG : SIMULATOR_NOT_RUN;
        snprintf(job.result.detail, sizeof job.result.detail, "not compiled: %.900s", failure.reason);
    }
    arena_free(&job.arena);
    arena_free(&job.scratch);
    return job.result;
}

SimulatorSetup test_lowered_setup(TestChip chip)
{
    return (SimulatorSetup){.target = test_chip_name(chip), .run = run, .check_module = check_module};
}
