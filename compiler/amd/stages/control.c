/* The tessellation control shader, which runs in one program with the vertex shader before it. An output
 * stays in its invocation's registers if no other needs it, and else lives in shared memory. At the end the
 * outputs go to the ring, once each. */
#include "amd/stages/tessellation.h"

/* Two workgroups should fit a compute unit. */
enum { BEST_SHARED_SIZE = 32 * 1024 };

/* Where the frame finds the vote, among the outputs. */
enum { VOTE_SLOT = LOWER_SLOT_CULL_PRIMITIVE };

typedef struct {
    AmdProgram *program;
    IrValues accesses;
    uint64_t written[2], in_shared[2]; /* slots, as in AmdPatchRing */
    uint32_t patch_size;               /* of the outputs in shared memory */
    IrValue *locals[2][4 * LOWER_SLOT_COUNT];
    AmdOutputs constants; /* of a patch: what every store gives, or else some instruction */
} Control;

static bool is_invocation(const IrValue *value)
{
    return lower_is_system_value(value, LOWER_INVOCATION_ID);
}

/* The arm of an if that only a patch's first invocation takes, or NULL. */
static const IrBlock *first_invocations_arm(const IrBlock *header)
{
    const IrValue *test = header->last->op == IR_BRANCH ? ir_operand(header->last, 0) : NULL;
    if (!test || !ir_op_is_arithmetic(test->op) || test->operand_count != 2 ||
        !is_invocation(ir_operand(test, 0)))
        return NULL;
    bool is_bound = test->op == IR_ULT || test->op == IR_ILT || test->op == IR_UGE || test->op == IR_IGE;
    if ((!is_bound && test->op != IR_IEQ && test->op != IR_INE) ||
        !ir_is_constant(ir_operand(test, 1), is_bound))
        return NULL;
    const IrBlock *arm =
        header->successors.items[test->op == IR_INE || test->op == IR_UGE || test->op == IR_IGE];
    return arm->predecessors.count == 1 ? arm : NULL;
}

static bool only_first_invocation_runs(const IrBlock *block)
{
    for (const IrBlock *header = block->header; header; header = header->header) {
        const IrBlock *arm = first_invocations_arm(header);
        if (arm && ir_dominates(arm, block))
            return true;
    }
    return false;
}

/* A patch's registers are those of its first invocation. What all invocations store, that one stores too. */
static bool may_use_registers(const Control *control, const IrValue *instruction, const LowerIndexed *access)
{
    if (access->span > 1)
        return false;
    if (control->program->lowering->modes.output_vertices == 1)
        return true;
    if (access->rate == LOWER_PER_VERTEX)
        return access->id == LOWER_STORE_OUTPUT || is_invocation(access->element);
    return (access->id == LOWER_STORE_OUTPUT && !instruction->block->header) ||
           only_first_invocation_runs(instruction->block);
}

/* With as many vertices in as out, an invocation has the thread of the vertex with its number. */
static bool is_own_input(const AmdProgram *program, const LowerIndexed *input)
{
    return program->launch.first_stage == VKREFIT_STAGE_VERTEX && input->span == 1 &&
           is_invocation(input->element) &&
           amd_input_points(program) == program->lowering->modes.output_vertices;
}

static void note_constants(Control *control, IrValue *store, const LowerIndexed *access)
{
    for (uint32_t place = access->place; place < access->place + access->span; place++) {
        IrValue **known = &control->constants.slots[place / 4][place % 4];
        *known = access->span == 1 && (!*known || *known == access->data) ? access->data : store;
    }
}

/* Returns the slots of the inputs that pass through shared memory. */
static uint64_t survey(Control *control)
{
    uint64_t inputs = 0;
    for (uint32_t i = 0; i < control->accesses.count; i++) {
        IrValue *instruction = control->accesses.items[i];
        LowerIndexed access = amd_indexed(instruction);
        unsigned part = amd_patch_part(access.rate);
        if (access.id == LOWER_LOAD_INPUT) {
            inputs |= is_own_input(control->program, &access) ? 0 : amd_reached_slots(&access);
            continue;
        }
        if (!may_use_registers(control, instruction, &access))
            control->in_shared[part] |= amd_reached_slots(&access);
        if (access.id == LOWER_STORE_OUTPUT)
            control->written[part] |= amd_reached_slots(&access);
        if (access.id == LOWER_STORE_OUTPUT && part)
            note_constants(control, instruction, &access);
    }
    return inputs;
}

/* The inputs come last, since a draw may set their number. A last wave that is mostly empty is left out. */
static void size_workgroup(Control *control)
{
    AmdProgram *program = control->program;
    AmdLaunch *launch = &program->launch;
    uint32_t vertices = launch->patch_ring.vertices,
             points = amd_input_points(program) ? amd_input_points(program) : vertices;
    control->patch_size = 16 * (vertices * __builtin_popcountll(control->in_shared[0]) +
                                __builtin_popcountll(control->in_shared[1]));
    uint32_t size = control->patch_size + points * launch->inputs.stride, threads = MAX(points, vertices);
    uint32_t patches =
        MAX(MIN(launch->patch_ring.patches, (BEST_SHARED_SIZE - AMD_VOTE_SIZE) / MAX(size, 1)), 1);
    uint32_t rest = patches * threads % program->wave_size;
    if (patches * threads > program->wave_size && program->wave_size - rest >= MAX(threads, 8))
        patches = (patches * threads - rest) / threads;
    launch->max_primitives = patches;
    launch->max_vertices = patches * points;
    launch->workgroup_size = patches * threads;
    launch->inputs.start = AMD_VOTE_SIZE + patches * control->patch_size;
    program->lowering->shared_size = AMD_VOTE_SIZE + patches * size;
}

static bool patches_cross_waves(const AmdProgram *program)
{
    return program->wave_size % program->launch.patch_ring.vertices;
}

/* ---- Inputs and outputs ---- */

static void load_input(AmdFrame *frame, IrValue *load)
{
    IrBuilder *builder = &frame->builder;
    uint32_t points = amd_input_points(frame->program);
    IrValue *first =
        emit(builder, IR_UMUL24, amd_patch_in_group(frame),
             points ? emit_word(builder, points) : emit_system_value(builder, LOWER_PATCH_VERTICES, 0));
    amd_load_shared_input(frame, load, first, amd_indexed(load).element);
}

static LowerAccess shared_output(const Control *control, AmdFrame *frame, const LowerIndexed *output)
{
    IrBuilder *builder = &frame->builder;
    unsigned part = amd_patch_part(output->rate);
    uint32_t vertex_size = 16 * __builtin_popcountll(control->in_shared[0]);
    uint32_t start = AMD_VOTE_SIZE + part * vertex_size * frame->launch->patch_ring.vertices;
    IrValue *address =
        emit(builder, IR_IADD, amd_product(frame, amd_patch_in_group(frame), control->patch_size),
             amd_product(frame, output->element, vertex_size));
    LowerAccess access =
        amd_in_shared(frame, emit(builder, IR_IADD, address, amd_product(frame, output->offset, 4)),
                      start + amd_place_offset(control->in_shared[part], output->place, 16));
    access.alignment = output->span == 1 ? amd_place_alignment(output->place) : 4;
    return access;
}

/* Returns what a load gives. */
static IrValue *access_output(Control *control, AmdFrame *frame, const LowerIndexed *output)
{
    IrBuilder *builder = &frame->builder;
    unsigned part = amd_patch_part(output->rate);
    if (control->in_shared[part] & amd_slot_bit(output->place / 4)) {
        if (!output->data)
            return amd_load_word(frame, shared_output(control, frame, output));
        amd_store_words(frame, shared_output(control, frame, output), &output->data, 1);
        return NULL;
    }
    IrValue **local = &control->locals[part][output->place];
    if (!*local)
        *local = amd_new_local(frame);
    return output->data ? ir_store(builder, *local, emit_to_bits(builder, output->data))
                        : ir_load(builder, *local);
}

static void lower_accesses(Control *control)
{
    for (uint32_t i = 0; i < control->accesses.count; i++) {
        IrValue *instruction = control->accesses.items[i];
        LowerIndexed access = amd_indexed(instruction);
        AmdFrame frame = amd_frame_within(control->program, instruction);
        if (access.id == LOWER_LOAD_OUTPUT) {
            amd_replace_by_word(&frame, instruction, access_output(control, &frame, &access));
        } else if (access.id == LOWER_STORE_OUTPUT) {
            access_output(control, &frame, &access);
            ir_remove(instruction);
        } else if (!is_own_input(control->program, &access)) {
            load_input(&frame, instruction);
        }
    }
}

static void lower_the_rest(AmdProgram *program)
{
    IrValues found = amd_find_intrinsics(program->lowering, AMD_ID(SYSTEM_VALUE) | AMD_ID(BARRIER));
    for (uint32_t i = 0; i < found.count; i++) {
        IrValue *instruction = found.items[i];
        AmdFrame frame = amd_frame_within(program, instruction);
        if (lower_id(instruction) == LOWER_BARRIER)
            amd_redirect_barrier(instruction, LOWER_SPACE_OUTPUT, LOWER_SPACE_SHARED,
                                 patches_cross_waves(program));
        else if (is_invocation(instruction))
            ir_replace(instruction, amd_invocation_in_patch(&frame));
        else if (lower_is_system_value(instruction, LOWER_PRIMITIVE_ID))
            ir_replace(instruction, amd_build_argument(&frame.builder, AMD_ARGUMENT_PATCH_ID, 0));
    }
}

/* ---- The end ---- */

/* NULL if the shader never writes it. */
static IrValue *final_value(Control *control, AmdFrame *frame, LowerRate rate, uint32_t place)
{
    unsigned part = amd_patch_part(rate);
    IrValue *zero = emit_word(&frame->builder, 0);
    if (!(control->written[part] & amd_slot_bit(place / 4)) ||
        !(control->in_shared[part] & amd_slot_bit(place / 4) || control->locals[part][place]))
        return NULL;
    return access_output(control, frame,
                         &(LowerIndexed){.rate = rate,
                                         .element = part ? zero : amd_invocation_in_patch(frame),
                                         .place = place,
                                         .offset = zero,
                                         .span = 1});
}

static uint32_t level_place(const AmdLevels *levels, unsigned index)
{
    return index < levels->outer_count ? 4 * LOWER_SLOT_OUTER_LEVELS + index
                                       : 4 * LOWER_SLOT_INNER_LEVELS + index - levels->outer_count;
}

/* One that is never written is 0. */
static AmdLevels constant_levels(const Control *control, IrBuilder *builder)
{
    StageDomain domain = control->program->lowering->modes.domain;
    AmdLevels levels = {.outer_count = modes_outer_levels(domain),
                        .count = modes_outer_levels(domain) + modes_inner_levels(domain)};
    for (unsigned i = 0; i < levels.count; i++) {
        IrValue *known = control->constants.slots[level_place(&levels, i) / 4][level_place(&levels, i) % 4];
        levels.words[i] = !known ? emit_word(builder, 0) : known->op == IR_CONSTANT ? known : NULL;
    }
    return levels;
}

static void store_patch_outputs(Control *control, AmdFrame *frame, IrValue *is_first_invocation,
                                IrValue *vote)
{
    IrBuilder *builder = &frame->builder;
    amd_if(frame,
           emit(builder, IR_IAND, is_first_invocation, emit_int(builder, IR_INE, vote, AMD_ALL_DISCARDED)));
    for (uint64_t slots = frame->launch->patch_ring.slots[1]; slots; slots &= slots - 1) {
        uint32_t place = 4 * __builtin_ctzll(slots);
        IrValue *words[4];
        for (unsigned i = 0; i < 4; i++)
            words[i] = final_value(control, frame, LOWER_PER_PATCH, place + i);
        amd_store_words(frame, amd_in_patch_ring(frame, 1, amd_patch_in_group(frame), place), words, 4);
    }
    amd_end_if(frame);
}

static void finish_patch(Control *control)
{
    AmdProgram *program = control->program;
    AmdFrame frame = amd_frame_before(program, amd_find_return(program->lowering), "tessellation");
    IrBuilder *builder = &frame.builder;
    AmdLevels levels = constant_levels(control, builder);
    bool is_open = program->launch.votes_on_levels = amd_needs_vote(&levels);
    if (is_open || control->in_shared[1])
        amd_barrier(&frame, is_open || patches_cross_waves(program));
    for (unsigned i = 0; i < levels.count; i++) {
        if (!levels.words[i])
            levels.words[i] = final_value(control, &frame, LOWER_PER_PATCH, level_place(&levels, i));
    }
    IrValue *is_first_invocation = emit_int(builder, IR_IEQ, amd_invocation_in_patch(&frame), 0);
    IrValue *vote = amd_vote_on_levels(&frame, &levels, is_first_invocation, is_open);
    amd_write_levels(&frame, &levels, is_first_invocation, vote);
    store_patch_outputs(control, &frame, is_first_invocation, vote);

    amd_keep_for_frame(&frame, 4 * VOTE_SLOT, vote);
    for (uint32_t place = 0; place < 4 * LOWER_SLOT_COUNT; place++) {
        if (program->launch.patch_ring.slots[0] & amd_slot_bit(place / 4))
            amd_keep_for_frame(&frame, place, final_value(control, &frame, LOWER_PER_VERTEX, place));
    }
}

void amd_lower_control(AmdProgram *program)
{
    const AmdNeighbours *neighbours = amd_neighbours(program);
    Lowering *lowering = program->lowering;
    if (!lowering->modes.output_vertices)
        ir_unsupported(lowering->shader,
                       "a tessellation control shader that does not say its number of vertices");
    Control control = {.program = program,
                       .accesses = amd_find_intrinsics(lowering, AMD_ID(LOAD_INPUT) | AMD_ID(LOAD_OUTPUT) |
                                                                     AMD_ID(STORE_OUTPUT))};
    amd_plan_shared_inputs(program, survey(&control));
    amd_plan_patch_ring(program,
                        neighbours->knows_evaluation ? neighbours->evaluation_slots : control.written);
    size_workgroup(&control);
    lower_accesses(&control);
    lower_the_rest(program);
    finish_patch(&control);
}

/* ---- The frame ---- */

/* The lanes beyond the last vertex write to room that the ring's alignment leaves, or that is not read. */
static void store_vertex_outputs(AmdFrame *frame, const AmdOutputs *outputs)
{
    IrBuilder *builder = &frame->builder;
    IrValue *vote = outputs->slots[VOTE_SLOT][0];
    amd_if(frame, amd_fills_lines(frame, amd_argument_bits(frame, AMD_ARGUMENT_WAVE_INFO, 8, 8)));
    if (vote->block) {
        vote = lower_build(builder, LOWER_READ_FIRST, vote->type, (LowerArguments){.operands = {vote}});
        amd_if(frame, emit_int(builder, IR_INE, vote, AMD_ALL_DISCARDED));
    }
    IrValue *first = amd_first_hull_thread(frame);
    IrValue *thread = emit(builder, IR_IADD, first, emit_system_value(builder, LOWER_SUBGROUP_LANE, 0));
    for (uint64_t slots = frame->launch->patch_ring.slots[0]; slots; slots &= slots - 1) {
        LowerSlot slot = __builtin_ctzll(slots);
        amd_store_words(frame, amd_in_patch_ring(frame, 0, thread, 4 * slot), outputs->slots[slot], 4);
    }
    if (vote->block)
        amd_end_if(frame);
    amd_end_if(frame);
}

void amd_frame_control(AmdProgram *program)
{
    IrValues own_inputs = amd_find_intrinsics(program->lowering, AMD_ID(LOAD_INPUT));
    AmdBody body;
    AmdOutputs inputs, outputs;
    AmdFrame frame = amd_start_frame(program, &body);
    amd_take_outputs(body, &outputs);
    amd_run_first_half(&frame, &inputs,
                       amd_input_points(program) != program->launch.patch_ring.vertices ||
                           patches_cross_waves(program));
    for (uint32_t i = 0; i < own_inputs.count; i++) {
        IrValue *load = own_inputs.items[i];
        uint32_t place = amd_indexed(load).place;
        IrValue *word = inputs.slots[place / 4][place % 4];
        word = amd_as_type(&frame, word ? word : emit_word(&frame.builder, 0), load->type);
        amd_replace_in_body(&outputs, load, word);
    }

    amd_begin_job(&frame, "tessellation");
    amd_if(&frame, amd_has_work(&frame, 1));
    if (program->launch.votes_on_levels)
        amd_start_vote(&frame);
    amd_insert_body(&frame, body);
    amd_end_if(&frame);
    amd_carry_outputs(&frame, &outputs);
    const IrValue *vote = outputs.slots[VOTE_SLOT][0];
    if (program->launch.patch_ring.slots[0] && vote && !ir_is_constant(vote, AMD_ALL_DISCARDED))
        store_vertex_outputs(&frame, &outputs);
    amd_finish_frame(&frame);
}
