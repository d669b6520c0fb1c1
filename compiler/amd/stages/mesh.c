/* A mesh shader, as an NGG workgroup. A thread exports one vertex and one primitive, so the workgroup may
 * have more threads than the shader asks for, unless the chip can export in rows. */
#include "amd/stages/mesh.h"

/* Bytes at the start of the frame's shared memory. */
enum { COUNTS = 0, BARRIER_TOTAL = 8, HEADER_SIZE = 16 };

typedef struct {
    AmdMesh mesh;
    uint32_t invocations, header;
    IrValue *counts[2], *barriers; /* local variables; the last only if idle waves must keep pace */
} Lowerer;

/* ---- Built-ins ---- */

static IrValue *coordinate(IrBuilder *builder, IrValue *index, IrValue *const *sizes, unsigned axis)
{
    for (unsigned i = 0; i < axis; i++)
        index = emit(builder, IR_UDIV, index, sizes[i]);
    bool is_last = true;
    for (unsigned i = axis + 1; i < 3; i++)
        is_last &= ir_is_constant(sizes[i], 1);
    return is_last ? index : emit(builder, IR_UMOD, index, sizes[axis]);
}

/* Without rows, workgroups are launched as vertices are, and have only a number. Most launches are along x,
 * and are spared the divisions. */
static void find_workgroup_id(AmdFrame *frame, IrValue **id)
{
    IrBuilder *builder = &frame->builder;
    if (frame->program->chip->exports_rows) {
        for (unsigned axis = 0; axis < 2; axis++)
            id[axis] = amd_argument_bits(frame, AMD_ARGUMENT_PATCH_OFFSET, 16 * axis, 16);
        id[2] = amd_argument_bits(frame, AMD_ARGUMENT_ATTRIBUTE_OFFSET, 16, 16);
        return;
    }
    IrValue *number = emit_system_value(builder, LOWER_VERTEX_INDEX, 0), *sizes[3], *divided[3];
    id[0] = lower_build(builder, LOWER_READ_FIRST, number->type, (LowerArguments){.operands = {number}});
    id[1] = id[2] = emit_word(builder, 0);
    frame->launch->has_one_row = amd_neighbours(frame->program)->has_one_row;
    if (frame->launch->has_one_row)
        return;
    for (unsigned axis = 0; axis < 3; axis++)
        sizes[axis] = emit_system_value(builder, LOWER_WORKGROUP_COUNT, axis);
    amd_if(frame, emit_int(builder, IR_INE, emit(builder, IR_IADD, sizes[1], sizes[2]), 2));
    for (unsigned axis = 0; axis < 3; axis++)
        divided[axis] = coordinate(builder, id[0], sizes, axis);
    amd_end_if(frame);
    for (unsigned axis = 0; axis < 3; axis++)
        id[axis] = amd_phi(frame, divided[axis], id[axis]);
}

static void lower_built_ins(AmdFrame *frame, const IrValues *reads, IrValue *thread)
{
    IrBuilder *builder = &frame->builder;
    IrValue *sizes[3], *workgroup[3];
    for (unsigned axis = 0; axis < 3; axis++)
        sizes[axis] = emit_word(builder, frame->lowering->workgroup_size[axis]);
    find_workgroup_id(frame, workgroup);
    for (uint32_t i = 0; i < reads->count; i++) {
        IrValue *read = reads->items[i];
        unsigned axis = lower_literal(read, 1);
        if (lower_is_system_value(read, LOWER_LOCAL_ID))
            ir_replace(read, coordinate(builder, thread, sizes, axis));
        else if (lower_is_system_value(read, LOWER_WORKGROUP_ID))
            ir_replace(read, workgroup[axis]);
        else if (lower_is_system_value(read, LOWER_SUBGROUP_ID))
            ir_replace(read, amd_wave(frame));
    }
}

/* ---- Barriers and counts ---- */

static bool waits(const IrValue *instruction)
{
    return lower_id(instruction) == LOWER_BARRIER && lower_literal(instruction, 0) & LOWER_BARRIER_WORKGROUP;
}

static void lower_barriers_and_counts(Lowerer *lowerer, AmdFrame *start, const IrValues *found)
{
    AmdProgram *program = start->program;
    uint32_t busy_waves = divide_up(lowerer->invocations, program->wave_size);
    for (uint32_t i = 0; i < found->count; i++) {
        IrValue *instruction = found->items[i];
        IrBuilder builder = amd_frame_within(program, instruction).builder;
        if (waits(instruction) && busy_waves > 1 && busy_waves < amd_waves_per_workgroup(program)) {
            if (!lowerer->barriers)
                lowerer->barriers = amd_new_zeroed_local(start);
            ir_store(&builder, lowerer->barriers,
                     emit_int(&builder, IR_IADD, ir_load(&builder, lowerer->barriers), 1));
        }
        if (lower_id(instruction) == LOWER_BARRIER) {
            amd_redirect_barrier(instruction, LOWER_SPACE_OUTPUT, LOWER_SPACE_SHARED, busy_waves > 1);
            continue;
        }
        for (unsigned k = 0; k < 2; k++)
            ir_store(&builder, lowerer->counts[k], ir_operand(instruction, k));
        ir_remove(instruction);
    }
}

static void set_barrier_total(const Lowerer *lowerer, AmdFrame *frame, IrValue *total)
{
    amd_if(frame, emit_int(&frame->builder, IR_IEQ, lowerer->mesh.thread, 0));
    amd_store_words(frame, amd_in_shared(frame, NULL, lowerer->header + BARRIER_TOTAL), &total, 1);
    amd_end_if(frame);
    amd_barrier(frame, true);
}

/* A barrier waits for all waves. The idle ones pass barriers until they learn that they have had them all. */
static void keep_pace(const Lowerer *lowerer, AmdFrame *frame)
{
    IrBuilder *builder = &frame->builder;
    uint32_t busy_waves = divide_up(lowerer->invocations, frame->program->wave_size);
    amd_if(frame, emit_int(builder, IR_ULT, amd_wave(frame), busy_waves));
    set_barrier_total(lowerer, frame, ir_load(builder, lowerer->barriers));
    amd_else(frame);
    IrValue *passed = amd_loop(frame, emit_word(builder, 0));
    amd_barrier(frame, true);
    amd_break_if(frame,
                 emit(builder, IR_IEQ,
                      amd_load_word(frame, amd_in_shared(frame, NULL, lowerer->header + BARRIER_TOTAL)),
                      passed));
    amd_end_loop(frame, emit_int(builder, IR_IADD, passed, 1));
    amd_end_if(frame);
}

/* Those of the first invocation hold. The rasterizer takes vertices only with primitives, and the reverse. */
static void agree_on_counts(const Lowerer *lowerer, AmdFrame *frame, IrValue **counts)
{
    IrBuilder *builder = &frame->builder;
    for (unsigned i = 0; i < 2; i++)
        counts[i] = ir_load(builder, lowerer->counts[i]);
    if (amd_waves_per_workgroup(frame->program) > 1) {
        LowerAccess access = amd_in_shared(frame, NULL, lowerer->header + COUNTS);
        amd_if(frame, emit_int(builder, IR_IEQ, lowerer->mesh.thread, 0));
        amd_store_words(frame, access, counts, 2);
        amd_end_if(frame);
        amd_barrier(frame, true);
        amd_load_words(frame, access, counts, 2);
    } else {
        amd_barrier(frame, false);
    }
    for (unsigned i = 0; i < 2; i++)
        counts[i] = lower_build(builder, LOWER_READ_FIRST, counts[i]->type,
                                (LowerArguments){.operands = {counts[i]}});
    IrValue *is_empty = emit_int(builder, IR_IEQ, emit(builder, IR_UMIN, counts[0], counts[1]), 0);
    for (unsigned i = 0; i < 2; i++)
        counts[i] = emit(builder, IR_BCSEL, is_empty, emit_word(builder, 0), counts[i]);
}

/* ---- Exports ---- */

/* An index beyond the last vertex could hang the chip. */
static void export_primitive(AmdFrame *frame, AmdOutputs *outputs, IrValue *vertex_count, IrValue *row)
{
    IrBuilder *builder = &frame->builder;
    IrValue *last = emit_int(builder, IR_IADD, vertex_count, UINT32_MAX), *vertices[3];
    for (unsigned i = 0; i < frame->launch->primitive_vertices; i++) {
        IrValue *index = outputs->slots[LOWER_SLOT_INDICES][i];
        vertices[i] = index ? emit(builder, IR_UMIN, index, last) : emit_word(builder, 0);
    }
    IrValue *primitive = amd_pack_primitive(frame, vertices),
            *is_culled = outputs->slots[LOWER_SLOT_CULL_PRIMITIVE][0];
    if (is_culled)
        primitive = emit(builder, IR_IOR, primitive,
                         emit(builder, IR_BCSEL, emit_int(builder, IR_INE, is_culled, 0),
                              emit_word(builder, AMD_NULL_PRIMITIVE), emit_word(builder, 0)));
    amd_add_view_layer(frame, outputs);
    amd_export_primitive(frame, primitive, outputs, row);
}

/* With a ring, all parameters are stored in a round of their own, before anything is exported. */
static void export_elements(Lowerer *lowerer, AmdFrame *frame, LowerRate rate, IrValue *const *counts,
                            bool only_parameters)
{
    IrBuilder *builder = &frame->builder;
    const AmdProgram *program = frame->program;
    uint32_t waves = amd_waves_per_workgroup(program);
    bool repeats = (rate == LOWER_PER_VERTEX ? frame->launch->max_vertices : frame->launch->max_primitives) >
                   waves * program->wave_size;
    IrValue *round = repeats ? amd_loop(frame, emit_word(builder, 0)) : emit_word(builder, 0);
    IrValue *element =
        emit(builder, IR_IADD, lowerer->mesh.thread, amd_product(frame, round, waves * program->wave_size));
    IrValue *row = program->chip->exports_rows
                       ? emit(builder, IR_IADD, amd_wave(frame), amd_product(frame, round, waves))
                       : NULL;
    if (repeats)
        amd_break_if(frame, emit(builder, IR_UGE, element, counts[rate]));
    else
        amd_if(frame, emit(builder, IR_ULT, element, counts[rate]));

    AmdOutputs outputs;
    amd_load_mesh_outputs(frame, &lowerer->mesh, rate, element, &outputs);
    if (!only_parameters && rate == LOWER_PER_VERTEX)
        amd_export_position(frame, &outputs, row);
    else if (!only_parameters)
        export_primitive(frame, &outputs, counts[LOWER_PER_VERTEX], row);
    if (only_parameters == program->chip->has_attribute_ring)
        amd_export_parameters(frame, &outputs, rate, element);

    if (repeats)
        amd_end_loop(frame, emit_int(builder, IR_IADD, round, 1));
    else
        amd_end_if(frame);
}

static void export_mesh(Lowerer *lowerer, AmdFrame *frame)
{
    IrValue *counts[2];
    amd_begin_job(frame, "exports");
    agree_on_counts(lowerer, frame, counts);
    for (LowerRate rate = 0; rate < 2 && frame->program->chip->has_attribute_ring; rate++)
        export_elements(lowerer, frame, rate, counts, true);
    amd_wait_for_attributes(frame);
    if (frame->program->chip->draws_before_attributes && frame->launch->parameter_count)
        amd_barrier(frame, true);
    amd_allocate_in_first_wave(frame, counts[0], counts[1]);
    for (LowerRate rate = 0; rate < 2; rate++)
        export_elements(lowerer, frame, rate, counts, false);
}

static uint32_t size_workgroup(AmdProgram *program)
{
    const Lowering *lowering = program->lowering;
    AmdLaunch *launch = &program->launch;
    uint32_t invocations = launch->workgroup_size;
    launch->max_vertices = lowering->modes.output_vertices;
    launch->max_primitives = lowering->modes.output_primitives;
    uint32_t most = MAX(invocations, MAX(launch->max_vertices, launch->max_primitives));
    if (most > AMD_MAX_THREADS)
        ir_unsupported(lowering->shader,
                       "a mesh shader with more than %d invocations, vertices or primitives",
                       AMD_MAX_THREADS);
    launch->workgroup_size = program->chip->exports_rows ? invocations : most;
    return invocations;
}

void amd_lower_mesh(AmdProgram *program)
{
    Lowering *lowering = program->lowering;
    lower_find_usage(lowering);
    program->writes_memory = lowering->usage.writes_memory;
    amd_lower_payload(program);
    Lowerer lowerer = {.invocations = size_workgroup(program), .header = round_up(lowering->shared_size, 16)};
    AmdBody body;
    AmdFrame frame = amd_start_frame(program, &body);
    IrBuilder *builder = &frame.builder;
    IrValues reads = amd_find_intrinsics(lowering, AMD_ID(SYSTEM_VALUE));
    IrValues accesses = amd_find_intrinsics(lowering, AMD_ID(LOAD_OUTPUT) | AMD_ID(STORE_OUTPUT));
    IrValues controls = amd_find_intrinsics(lowering, AMD_ID(BARRIER) | AMD_ID(SET_MESH_COUNTS));
    amd_plan_mesh_outputs(&frame, &lowerer.mesh, &accesses, lowerer.header + HEADER_SIZE);
    amd_lower_mesh_outputs(program, &lowerer.mesh, &accesses);
    for (unsigned i = 0; i < 2; i++)
        lowerer.counts[i] = amd_new_zeroed_local(&frame);
    lower_barriers_and_counts(&lowerer, &frame, &controls);
    lowerer.mesh.thread = amd_thread(&frame);
    lower_built_ins(&frame, &reads, lowerer.mesh.thread);

    if (lowerer.barriers)
        set_barrier_total(&lowerer, &frame, emit_word(builder, UINT32_MAX));
    bool has_idle_lanes = lowerer.invocations < round_up(program->launch.workgroup_size, program->wave_size);
    if (has_idle_lanes)
        amd_if(&frame, emit_int(builder, IR_ULT, lowerer.mesh.thread, lowerer.invocations));
    amd_insert_body(&frame, body);
    if (has_idle_lanes)
        amd_end_if(&frame);
    if (lowerer.barriers)
        keep_pace(&lowerer, &frame);
    export_mesh(&lowerer, &frame);
    amd_finish_frame(&frame);
}
