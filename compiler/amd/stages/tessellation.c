/* The ring in memory that carries a workgroup's patches from the control shader to the evaluation shader, and
 * the second of these. The ring holds one slot of all vertices together, so that a wave's stores are dense.
 */
#include "amd/stages/tessellation.h"

enum { BEST_THREADS = 192, MAX_PATCHES = 127, MAX_POINTS = 32, DEFAULT_POINTS = 4 };
enum { RING_BLOCK_SIZE = 32 * 1024, RING_ALIGNMENT = 256 };

uint32_t amd_input_points(const AmdProgram *program)
{
    uint32_t points = program->job->state->patch_control_points;
    return points == VKREFIT_DYNAMIC ? 0 : points ? points : DEFAULT_POINTS;
}

static uint32_t size_ring(AmdPatchRing *ring)
{
    ring->strides[0] = round_up(16 * ring->vertices * ring->patches, RING_ALIGNMENT);
    ring->strides[1] = round_up(16 * ring->patches, RING_ALIGNMENT);
    return ring->strides[0] * __builtin_popcountll(ring->slots[0]) +
           ring->strides[1] * __builtin_popcountll(ring->slots[1]);
}

void amd_plan_patch_ring(AmdProgram *program, const uint64_t *slots)
{
    AmdPatchRing *ring = &program->launch.patch_ring;
    uint32_t vertices = program->lowering->modes.output_vertices;
    if (vertices > MAX_POINTS || amd_input_points(program) > MAX_POINTS)
        ir_unsupported(program->lowering->shader, "a patch of more than %d control points", MAX_POINTS);
    *ring = (AmdPatchRing){.slots = {slots[0], slots[1]}, .vertices = vertices ? vertices : MAX_POINTS};
    ring->patches = MIN(BEST_THREADS / MAX(ring->vertices, amd_input_points(program)), MAX_PATCHES);
    while (size_ring(ring) > RING_BLOCK_SIZE && ring->patches > 1)
        ring->patches--;
}

LowerAccess amd_in_patch_ring(AmdFrame *frame, unsigned part, IrValue *element, uint32_t place)
{
    IrBuilder *builder = &frame->builder;
    const AmdPatchRing *ring = &frame->launch->patch_ring;
    IrValue *address = emit(builder, IR_IADD, amd_product(frame, element, 16),
                            amd_build_argument(builder, AMD_ARGUMENT_PATCH_OFFSET, 0));
    return amd_in_ring(frame, AMD_RING_PATCHES, address, amd_patch_ring_offset(ring, part, place));
}

IrValue *amd_invocation_in_patch(AmdFrame *frame)
{
    return amd_argument_bits(frame, AMD_ARGUMENT_HULL_IDS, 8, 5);
}

IrValue *amd_patch_in_group(AmdFrame *frame)
{
    return amd_argument_bits(frame, AMD_ARGUMENT_HULL_IDS, 0, 8);
}

IrValue *amd_first_hull_thread(AmdFrame *frame)
{
    IrBuilder *builder = &frame->builder;
    if (frame->program->chip->numbers_hull_waves)
        return amd_product(frame, amd_wave(frame), frame->program->wave_size);
    IrValue *ids = amd_build_argument(builder, AMD_ARGUMENT_HULL_IDS, 0);
    ids = lower_build(builder, LOWER_READ_FIRST, ids->type, (LowerArguments){.operands = {ids}});
    IrValue *patch = emit_int(builder, IR_IAND, ids, 0xff);
    IrValue *invocation = emit(builder, IR_UBFE, ids, emit_word(builder, 8), emit_word(builder, 5));
    return emit(builder, IR_IADD, emit_int(builder, IR_IMUL, patch, frame->launch->patch_ring.vertices),
                invocation);
}

static void load_input(AmdFrame *frame, IrValue *load)
{
    IrBuilder *builder = &frame->builder;
    const AmdPatchRing *ring = &frame->launch->patch_ring;
    LowerIndexed input = amd_indexed(load);
    unsigned part = amd_patch_part(input.rate);
    IrValue *element = amd_build_argument(builder, AMD_ARGUMENT_PATCH_IN_GROUP, 0);
    if (!part)
        element = amd_product(frame, element, ring->vertices);
    LowerAccess access =
        amd_in_patch_ring(frame, part, element, input.span > 1 ? input.place & ~3U : input.place);
    access.offset = emit(builder, IR_IADD, access.offset, amd_product(frame, input.element, 16));
    if (input.span > 1) {
        IrValue *component = emit_int(builder, IR_IADD, input.offset, input.place % 4);
        IrValue *slot = amd_product(frame, emit_int(builder, IR_USHR, component, 2), ring->strides[part]);
        IrValue *within = amd_product(frame, emit_int(builder, IR_IAND, component, 3), 4);
        access.offset = emit(builder, IR_IADD, access.offset, emit(builder, IR_IADD, slot, within));
    }
    access.flags |= LOWER_ACCESS_READ_ONLY;
    amd_replace_by_word(frame, load, amd_load_word(frame, access));
}

void amd_lower_evaluation(AmdProgram *program)
{
    AmdNeighbours *neighbours = amd_neighbours(program);
    IrValues reads = amd_find_intrinsics(program->lowering, AMD_ID(LOAD_INPUT) | AMD_ID(SYSTEM_VALUE));
    uint64_t slots[2] = {0};
    for (uint32_t i = 0; i < reads.count; i++) {
        if (lower_id(reads.items[i]) != LOWER_LOAD_INPUT)
            continue;
        LowerIndexed input = amd_indexed(reads.items[i]);
        slots[amd_patch_part(input.rate)] |= amd_reached_slots(&input);
    }
    amd_plan_patch_ring(program, slots);
    neighbours->knows_evaluation = true;
    neighbours->evaluation_slots[0] = slots[0];
    neighbours->evaluation_slots[1] = slots[1];

    for (uint32_t i = 0; i < reads.count; i++) {
        IrValue *read = reads.items[i];
        AmdFrame frame = amd_frame_within(program, read);
        if (lower_id(read) == LOWER_LOAD_INPUT)
            load_input(&frame, read);
        else if (lower_is_system_value(read, LOWER_PRIMITIVE_ID))
            ir_replace(read, amd_build_argument(&frame.builder, AMD_ARGUMENT_PATCH_ID, 0));
    }
}
