/* Hands positions, primitives and parameters to the rasterizer. */
#include "amd/stages/frame.h"

enum { MAX_PARAMETERS = 32, ATTRIBUTE_SIZE = 16 };

static void add_parameters(AmdProgram *program, uint64_t slots)
{
    const AmdNeighbours *neighbours = amd_neighbours(program);
    AmdLaunch *launch = &program->launch;
    slots &= (amd_slot_bit(LOWER_LOCATION_COUNT) - 1) | amd_slot_bit(LOWER_SLOT_DISTANCES0) |
             amd_slot_bit(LOWER_SLOT_DISTANCES1) | amd_slot_bit(LOWER_SLOT_VIEWPORT) |
             amd_slot_bit(LOWER_SLOT_PRIMITIVE_ID);
    if (neighbours->knows_fragment)
        slots &= neighbours->fragment_slots;
    /* With all locations taken, no fragment shader has room to read more. */
    else if (launch->parameter_count + __builtin_popcountll(slots) > MAX_PARAMETERS)
        slots &= amd_slot_bit(LOWER_LOCATION_COUNT) - 1;
    for (; slots; slots &= slots - 1)
        launch->parameters[launch->parameter_count++] = __builtin_ctzll(slots);
}

void amd_plan_parameters(AmdProgram *program, uint64_t vertex_slots, uint64_t primitive_slots)
{
    AmdLaunch *launch = &program->launch;
    add_parameters(program, vertex_slots);
    launch->vertex_parameter_count = launch->parameter_count;
    add_parameters(program, primitive_slots & ~vertex_slots);
    /* In the ring the first is always the vertices': see RADV's radv_set_vs_output_param(). */
    if (program->chip->has_attribute_ring && !launch->vertex_parameter_count && launch->parameter_count) {
        launch->parameters[0] = LOWER_SLOT_POINT_COORD; /* which no stage writes */
        launch->vertex_parameter_count = launch->parameter_count = 1;
        add_parameters(program, primitive_slots & ~vertex_slots);
    }
}

void amd_add_view_layer(AmdFrame *frame, AmdOutputs *outputs)
{
    if (frame->program->job->state->view_mask && !outputs->slots[LOWER_SLOT_LAYER][0])
        outputs->slots[LOWER_SLOT_LAYER][0] = emit_system_value(&frame->builder, LOWER_VIEW_INDEX, 0);
}

/* Either may be NULL. */
static IrValue *insert_bits(IrBuilder *builder, IrValue *word, IrValue *bits, unsigned offset)
{
    if (!bits)
        return word;
    bits = emit_int(builder, IR_ISHL, emit_to_bits(builder, bits), offset);
    return word ? emit(builder, IR_IOR, bits, word) : bits;
}

/* Only one wave may. */
static void allocate(AmdFrame *frame, IrValue *vertices, IrValue *primitives)
{
    amd_build_message(&frame->builder, AMD_MESSAGE_ALLOCATE,
                      insert_bits(&frame->builder, vertices, primitives, AMD_ALLOCATED_PRIMITIVES_BIT));
}

void amd_allocate_in_first_wave(AmdFrame *frame, IrValue *vertices, IrValue *primitives)
{
    amd_if(frame, amd_is_first_wave(frame));
    allocate(frame, vertices, primitives);
    amd_end_if(frame);
}

void amd_allocate_all(AmdFrame *frame)
{
    amd_if(frame, amd_is_first_wave(frame));
    IrValue *vertices = amd_argument_bits(frame, AMD_ARGUMENT_GROUP_INFO, AMD_GROUP_VERTICES_BIT, 9);
    allocate(frame, vertices, amd_argument_bits(frame, AMD_ARGUMENT_GROUP_INFO, AMD_GROUP_PRIMITIVES_BIT, 9));
    amd_end_if(frame);
}

IrValue *amd_pack_primitive(AmdFrame *frame, IrValue *const *vertices)
{
    IrValue *primitive = NULL;
    for (unsigned i = 0; i < frame->launch->primitive_vertices; i++)
        primitive =
            insert_bits(&frame->builder, primitive, vertices[i], i * frame->program->chip->index_bits);
    return primitive;
}

/* The hardware's four bits, from Vulkan's. It shades at most 2 by 2 pixels at once. */
static IrValue *shading_rate(AmdFrame *frame, const AmdOutputs *outputs)
{
    IrBuilder *builder = &frame->builder;
    IrValue *rate = outputs->slots[LOWER_SLOT_SHADING_RATE][0], *bits = NULL;
    for (unsigned is_x = 0; rate && is_x < 2; is_x++) {
        IrValue *size = emit(builder, IR_UBFE, emit_to_bits(builder, rate), emit_word(builder, 2 * is_x),
                             emit_word(builder, 2));
        bits = insert_bits(builder, bits, emit_int(builder, IR_UMIN, size, 1),
                           is_x == frame->program->chip->has_attribute_ring ? 2 : 0);
    }
    return bits;
}

/* The rasterizer waits for a position even if the shader gives none, and starts as soon as it has them. */
void amd_export_position(AmdFrame *frame, const AmdOutputs *outputs, IrValue *row)
{
    static const LowerSlot slots[] = {LOWER_SLOT_POSITION, LOWER_SLOT_POINT_SIZE, LOWER_SLOT_DISTANCES0,
                                      LOWER_SLOT_DISTANCES1};
    IrBuilder *builder = &frame->builder;
    IrValue *channels[ARRAY_SIZE(slots)][4];
    unsigned count = 0;
    for (size_t position = 0; position < ARRAY_SIZE(slots); position++) {
        IrValue **words = channels[count];
        for (unsigned i = 0; i < 4; i++) {
            words[i] = outputs->slots[slots[position]][i];
            if (!position && !words[i])
                words[i] = emit_word(builder, i == 3 ? AMD_FLOAT_ONE : 0);
        }
        if (slots[position] == LOWER_SLOT_POINT_SIZE) {
            words[1] = insert_bits(builder, NULL, shading_rate(frame, outputs), 2);
            words[2] =
                insert_bits(builder, insert_bits(builder, NULL, outputs->slots[LOWER_SLOT_LAYER][0], 0),
                            outputs->slots[LOWER_SLOT_VIEWPORT][0], 16);
        }
        if (words[0] || words[1] || words[2] || words[3])
            frame->launch->positions[count++] = slots[position];
    }
    /* With no parameter to wait for, fragments could run before the stores are done. */
    if (frame->program->writes_memory && !frame->launch->parameter_count)
        amd_finish_stores(frame);
    for (unsigned i = 0; i < count; i++)
        amd_build_export(builder, AMD_EXPORT_POSITION + i, channels[i], row, i + 1 == count);
}

void amd_export_primitive(AmdFrame *frame, IrValue *primitive, const AmdOutputs *outputs, IrValue *row)
{
    IrBuilder *builder = &frame->builder;
    IrValue *channels[4] = {primitive};
    if (outputs) {
        channels[1] = insert_bits(builder, NULL, outputs->slots[LOWER_SLOT_LAYER][0],
                                  frame->program->chip->has_attribute_ring ? 0 : 17);
        channels[1] = insert_bits(builder, channels[1], outputs->slots[LOWER_SLOT_VIEWPORT][0], 20);
        channels[1] = insert_bits(builder, channels[1], shading_rate(frame, outputs), 28);
    }
    amd_build_export(builder, AMD_EXPORT_PRIMITIVE, channels, row, true);
}

static AmdRingAddress attribute_address(AmdFrame *frame, IrValue *index)
{
    enum { OFFSET_BITS = 15, OFFSET_UNIT = 512 };
    IrBuilder *builder = &frame->builder;
    IrValue *ring =
        amd_build_driver_buffer(frame->lowering, builder, AMD_ARGUMENT_TABLE, AMD_RING_ATTRIBUTES);
    IrValue *start = amd_argument_bits(frame, AMD_ARGUMENT_ATTRIBUTE_OFFSET, 0, OFFSET_BITS);
    return (AmdRingAddress){
        .descriptor = amd_build_ring(builder, ring, ATTRIBUTE_SIZE * frame->launch->parameter_count, 0, 0),
        .index = index,
        .scalar_offset = amd_product(frame, start, OFFSET_UNIT)};
}

static bool has_rate(const AmdLaunch *launch, unsigned parameter, LowerRate rate)
{
    return (parameter < launch->vertex_parameter_count) == (rate == LOWER_PER_VERTEX);
}

/* A store to the ring has four words in any case, since only whole lines are written without being read. */
void amd_export_parameters(AmdFrame *frame, const AmdOutputs *outputs, LowerRate rate, IrValue *index)
{
    const AmdLaunch *launch = frame->launch;
    AmdRingAddress address = {0};
    for (unsigned i = 0; i < launch->parameter_count; i++) {
        IrValue *const *words = outputs->slots[launch->parameters[i]];
        if (!has_rate(launch, i, rate) || !(words[0] || words[1] || words[2] || words[3]))
            continue;
        if (!frame->program->chip->has_attribute_ring) {
            amd_build_export(&frame->builder, AMD_EXPORT_PARAMETER + i, words, NULL, false);
            continue;
        }
        if (!address.descriptor)
            address = attribute_address(frame, index ? index : amd_thread(frame));
        address.constant_offset = ATTRIBUTE_SIZE * i;
        amd_build_ring_store(&frame->builder, address, words, 4);
    }
}

void amd_store_attribute(AmdFrame *frame, LowerRate rate, IrValue *index, uint32_t place,
                         IrValue *const *words, unsigned count)
{
    for (unsigned i = 0; i < frame->launch->parameter_count; i++) {
        if (frame->launch->parameters[i] != place / 4 || !has_rate(frame->launch, i, rate))
            continue;
        AmdRingAddress address = attribute_address(frame, index);
        address.constant_offset = ATTRIBUTE_SIZE * i + 4 * (place % 4);
        amd_build_ring_store(&frame->builder, address, words, count);
    }
}

void amd_wait_for_attributes(AmdFrame *frame)
{
    if (frame->program->chip->draws_before_attributes && frame->launch->parameter_count)
        amd_finish_stores(frame);
}
