/* Keeps a mesh shader's outputs until they are exported: in registers, in shared memory, or where the chip
 * has a ring for parameters, straight in that. */
#include "amd/stages/mesh.h"

/* So many accesses are searched for stores to the same slot. */
enum { MERGE_DISTANCE = 16 };

static uint64_t byte_slots(void)
{
    return amd_slot_bit(LOWER_SLOT_INDICES) | amd_slot_bit(LOWER_SLOT_CULL_PRIMITIVE);
}

static uint32_t element_size(const AmdMesh *mesh, LowerRate rate)
{
    return 16 * __builtin_popcountll(mesh->in_shared[rate] & ~byte_slots());
}

static bool is_own(const Lowering *lowering, const IrValue *element)
{
    return lower_is_system_value(element, LOWER_LOCAL_ID) && !lower_literal(element, 1) &&
           lowering->workgroup_size[1] * lowering->workgroup_size[2] == 1;
}

void amd_plan_mesh_outputs(AmdFrame *frame, AmdMesh *mesh, const IrValues *accesses, uint32_t start)
{
    Lowering *lowering = frame->lowering;
    uint64_t is_read_or_indexed[2] = {0};
    for (uint32_t i = 0; i < accesses->count; i++) {
        LowerIndexed access = amd_indexed(accesses->items[i]);
        uint64_t slots = amd_reached_slots(&access);
        mesh->in_shared[access.rate] |= access.span > 1 || !is_own(lowering, access.element) ? slots : 0;
        is_read_or_indexed[access.rate] |= access.span > 1 || !access.data ? slots : 0;
        mesh->written[access.rate] |= access.data ? slots : 0;
        for (uint32_t place = access.place; access.data && place < access.place + access.span; place++)
            mesh->components[access.rate][place / 4] |= 1U << place % 4;
    }
    amd_plan_parameters(frame->program, mesh->written[LOWER_PER_VERTEX], mesh->written[LOWER_PER_PRIMITIVE]);

    const uint32_t counts[] = {lowering->modes.output_vertices, lowering->modes.output_primitives};
    uint64_t only_parameters =
        (amd_slot_bit(LOWER_LOCATION_COUNT) - 1) | amd_slot_bit(LOWER_SLOT_PRIMITIVE_ID);
    for (LowerRate rate = 0; rate < 2; rate++) {
        if (frame->program->chip->has_attribute_ring)
            mesh->in_ring[rate] = mesh->written[rate] & only_parameters & ~is_read_or_indexed[rate];
        mesh->in_shared[rate] &= ~mesh->in_ring[rate];
        mesh->starts[rate] = start;
        start += counts[rate] * element_size(mesh, rate);
    }
    mesh->bytes_start = start;
    lowering->shared_size = start + (mesh->in_shared[LOWER_PER_PRIMITIVE] & byte_slots() ? 4 * counts[1] : 0);
}

/* Returns what a load gives. */
static IrValue *access_bytes(AmdFrame *frame, const AmdMesh *mesh, const LowerIndexed *output)
{
    IrBuilder *builder = &frame->builder;
    bool is_flag = output->place / 4 == LOWER_SLOT_CULL_PRIMITIVE;
    LowerAccess access =
        amd_in_shared(frame, emit(builder, IR_IADD, amd_product(frame, output->element, 4), output->offset),
                      mesh->bytes_start + (is_flag ? 3 : output->place % 4));
    if (!output->data)
        return amd_load_byte(frame, access);
    IrValue *word = emit_to_bits(builder, output->data);
    amd_store_byte(frame, access,
                   is_flag ? emit_bool_to_word(builder, emit_int(builder, IR_INE, word, 0)) : word);
    return NULL;
}

static IrValue *access_output(AmdFrame *frame, AmdMesh *mesh, const LowerIndexed *output)
{
    IrBuilder *builder = &frame->builder;
    uint64_t slot = amd_slot_bit(output->place / 4);
    if (!(mesh->in_shared[output->rate] & slot)) {
        IrValue **local = &mesh->locals[output->rate][output->place];
        if (!*local)
            *local = amd_new_local(frame);
        return output->data ? ir_store(builder, *local, emit_to_bits(builder, output->data))
                            : ir_load(builder, *local);
    }
    if (slot & byte_slots())
        return access_bytes(frame, mesh, output);
    IrValue *address =
        emit(builder, IR_IADD, amd_product(frame, output->element, element_size(mesh, output->rate)),
             amd_product(frame, output->offset, 4));
    LowerAccess access =
        amd_in_shared(frame, address,
                      mesh->starts[output->rate] +
                          amd_place_offset(mesh->in_shared[output->rate] & ~byte_slots(), output->place, 16));
    access.alignment = output->span == 1 ? amd_place_alignment(output->place) : 4;
    if (!output->data)
        return amd_load_word(frame, access);
    amd_store_words(frame, access, &output->data, 1);
    return NULL;
}

/* Takes in the stores that follow to the same slot of the element, and stores all where the last one was. */
static void store_in_ring(AmdProgram *program, IrValues *accesses, uint32_t index)
{
    IrValue *last = accesses->items[index], *words[5] = {0};
    LowerIndexed first = amd_indexed(last);
    words[first.place % 4] = first.data;
    for (uint32_t i = index + 1; i < MIN(accesses->count, index + MERGE_DISTANCE); i++) {
        IrValue *store = accesses->items[i];
        if (!store->block)
            continue;
        LowerIndexed other = amd_indexed(store);
        bool is_same_slot = other.rate == first.rate && other.place / 4 == first.place / 4;
        if (store->block != last->block || (is_same_slot && other.element != first.element))
            break;
        if (!is_same_slot)
            continue;
        words[other.place % 4] = other.data;
        ir_remove(last);
        last = store;
    }
    AmdFrame frame = amd_frame_within(program, last);
    for (unsigned start = 0, end; start < 4; start = end + 1) {
        for (end = start; words[end];)
            end++;
        if (end > start)
            amd_store_attribute(&frame, first.rate, first.element, (first.place & ~3U) + start, words + start,
                                end - start);
    }
    ir_remove(last);
}

void amd_lower_mesh_outputs(AmdProgram *program, AmdMesh *mesh, IrValues *accesses)
{
    for (uint32_t i = 0; i < accesses->count; i++) {
        IrValue *instruction = accesses->items[i];
        if (!instruction->block)
            continue;
        LowerIndexed access = amd_indexed(instruction);
        AmdFrame frame = amd_frame_within(program, instruction);
        if (mesh->in_ring[access.rate] & amd_slot_bit(access.place / 4)) {
            store_in_ring(program, accesses, i);
        } else if (access.data) {
            access_output(&frame, mesh, &access);
            ir_remove(instruction);
        } else {
            amd_replace_by_word(&frame, instruction, access_output(&frame, mesh, &access));
        }
    }
}

void amd_load_mesh_outputs(AmdFrame *frame, AmdMesh *mesh, LowerRate rate, IrValue *element,
                           AmdOutputs *outputs)
{
    *outputs = (AmdOutputs){0};
    LowerIndexed access = {
        .rate = rate, .element = element, .offset = emit_word(&frame->builder, 0), .span = 1};
    for (; access.place < 4 * LOWER_SLOT_COUNT; access.place++) {
        LowerSlot slot = access.place / 4;
        if (mesh->components[rate][slot] >> access.place % 4 & 1 &&
            !(mesh->in_ring[rate] & amd_slot_bit(slot)))
            outputs->slots[slot][access.place % 4] = access_output(frame, mesh, &access);
    }
}
