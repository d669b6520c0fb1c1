/* What a wave gets from the hardware of engine.h, and what it gives. */
#include "engine.h"

#include "ir/float_bits.h"

enum { JUNK = 0xa5a5a5a5, ELEMENT_SIZE = 4, INDEX_STRIDE = 16 };

/* ---- Arguments ---- */

static uint32_t lanes_with_work(const Wave *wave, unsigned half)
{
    uint32_t count = wave->group->counts[half];
    return MIN(count - MIN(count, wave->first_invocation), wave->size);
}

static uint32_t emitted_size(const Wave *wave)
{
    const uint32_t *strides = wave->group->launch->stream_strides;
    return (strides[0] + strides[1] + strides[2] + strides[3]) * wave->size;
}

static uint32_t workgroup_id(const Wave *wave, unsigned axis)
{
    return simulator_system_value(wave->simulation, 0, LOWER_WORKGROUP_ID, axis);
}

static uint32_t workgroup_number(const Wave *wave)
{
    uint32_t number = 0;
    for (unsigned axis = 3; axis--;)
        number = number * simulator_system_value(wave->simulation, 0, LOWER_WORKGROUP_COUNT, axis) +
                 workgroup_id(wave, axis);
    return number;
}

static uint32_t vertices_word(const Wave *wave, const InputPrimitive *primitive, unsigned word)
{
    const uint32_t *corners = primitive->corners;
    if (wave_generation(wave) > 3)
        return corners[3 * word] | corners[3 * word + 1] << 9 | corners[3 * word + 2] << 18 |
               primitive->invocation << 27;
    if (wave->group->launch->is_passthrough)
        return corners[0] | corners[1] << 10 | corners[2] << 20;
    return corners[2 * word] | corners[2 * word + 1] << 16;
}

static bool system_value(const Wave *wave, const AmdArgument *argument, uint32_t thread, uint32_t *bits)
{
    const Group *group = wave->group;
    bool is_control = group->launch->hardware_stage == AMD_HULL;
    switch (argument->index) {
    case LOWER_VERTEX_INDEX:
        *bits = wave->simulation->stage == VKREFIT_STAGE_MESH ? workgroup_number(wave)
                                                              : group->vertices[thread].number;
        return true;
    case LOWER_TESS_COORD:
        *bits = simulator_tess_coordinate(group->vertices[thread].number, argument->component);
        return true;
    case LOWER_PRIMITIVE_ID:
        *bits = group->launch->hardware_stage == AMD_LEGACY_VERTEX ? group->vertices[thread].patch
                                                                   : group->primitives[thread].id;
        return true;
    case LOWER_PATCH_VERTICES:
        *bits = is_control || wave->simulation->draw.first == VKREFIT_STAGE_TESS_EVALUATION
                    ? wave->simulation->draw.primitive_vertices
                    : group->launch->patch_ring.vertices;
        return true;
    default: return false;
    }
}

static bool scalar_argument(const Wave *wave, const AmdArgument *argument, uint32_t *bits)
{
    const Group *group = wave->group;
    const Engine *engine = group->engine;
    uint32_t number = wave->first_invocation / wave->size;
    bool is_mesh = wave->simulation->stage == VKREFIT_STAGE_MESH;
    switch (argument->kind) {
    case AMD_ARGUMENT_STATE:
        *bits =
            group->corner_count % 4 | AMD_QUERIES_STATISTICS | AMD_QUERIES_GENERATED | AMD_QUERIES_WRITTEN;
        return true;
    case AMD_ARGUMENT_CULL_SETTINGS: *bits = engine->settings.cull_settings; return true;
    case AMD_ARGUMENT_VIEWPORT:
        *bits = ir_float_to_bits(engine->settings.viewport[argument->index], 32);
        return true;
    case AMD_ARGUMENT_RING_ENTRY: *bits = FIRST_ENTRY - (is_mesh ? 0 : workgroup_number(wave)); return true;
    case AMD_ARGUMENT_GROUP_INFO:
        *bits = engine->group_count | group->announced_vertices << 12 | group->counts[1] << 22;
        return true;
    case AMD_ARGUMENT_WAVE_INFO:
        *bits = lanes_with_work(wave, 0) | lanes_with_work(wave, 1) << 8 | (0x50 + number) << 16 |
                number << 24 | divide_up(group->thread_count, wave->size) << 28;
        return true;
    case AMD_ARGUMENT_HULL_WAVE: *bits = number | 0xff00; return true;
    case AMD_ARGUMENT_PATCH_OFFSET:
        *bits = is_mesh ? workgroup_id(wave, 0) | workgroup_id(wave, 1) << 16 : RING_START;
        return true;
    case AMD_ARGUMENT_LEVELS_OFFSET: *bits = RING_START; return true;
    case AMD_ARGUMENT_ATTRIBUTE_OFFSET:
        *bits = RING_START / 512 | 0x8000 | workgroup_id(wave, 2) << 16;
        return true;
    case AMD_ARGUMENT_EMITTED_OFFSET: *bits = RING_START + number * emitted_size(wave); return true;
    case AMD_ARGUMENT_FEEDBACK_INFO:
        *bits = 0xffff | lanes_with_work(wave, 0) << 16 | group->stream << 24;
        return true;
    case AMD_ARGUMENT_FEEDBACK_VERTEX:
        *bits = engine->captured_vertices[group->stream] + wave->first_invocation;
        return true;
    case AMD_ARGUMENT_FEEDBACK_OFFSET: *bits = FEEDBACK_START / 4; return true;
    default: return false;
    }
}

/* A lane without work gets a value too, but one that means nothing. */
bool engine_argument(const Wave *wave, const AmdArgument *argument, unsigned lane, uint32_t *bits)
{
    const Group *group = wave->group;
    uint32_t thread = (wave->first_invocation + lane) % AMD_MAX_THREADS;
    const InputVertex *vertex = &group->vertices[thread];
    const InputPrimitive *primitive = &group->primitives[thread];
    switch (argument->kind) {
    case AMD_ARGUMENT_SYSTEM_VALUE: return system_value(wave, argument, thread, bits);
    case AMD_ARGUMENT_VERTICES:
        *bits = group->launch->hardware_stage == AMD_LEGACY_VERTEX
                    ? vertex->number
                    : vertices_word(wave, primitive, argument->index);
        return true;
    case AMD_ARGUMENT_INVOCATION: *bits = primitive->invocation | 0x700; return true;
    case AMD_ARGUMENT_PATCH_ID:
        *bits = group->launch->hardware_stage == AMD_HULL ? primitive->id : vertex->patch;
        return true;
    case AMD_ARGUMENT_PATCH_IN_GROUP: *bits = vertex->patch_in_group; return true;
    case AMD_ARGUMENT_HULL_IDS: *bits = primitive->corners[0] | primitive->invocation << 8; return true;
    case AMD_ARGUMENT_THREAD: *bits = thread; return true;
    default: return scalar_argument(wave, argument, bits);
    }
}

/* ---- Exports ---- */

static void set_output(Element *element, LowerSlot slot, unsigned component, uint32_t bits)
{
    element->words[slot][component] = bits;
    element->written[slot] |= 1U << component;
}

/* As Vulkan writes it. */
static void set_shading_rate(const Wave *wave, Element *element, uint32_t bits)
{
    bool is_x_high = wave_generation(wave) > 2;
    set_output(element, LOWER_SLOT_SHADING_RATE, 0,
               is_x_high ? bits & 15 : (bits & 3) << 2 | (bits >> 2 & 3));
}

static void export_position(const Wave *wave, Element *vertex, LowerSlot slot, unsigned channel,
                            uint32_t bits)
{
    if (slot != LOWER_SLOT_POINT_SIZE || !channel) {
        set_output(vertex, slot, channel, bits);
    } else if (channel == 1) {
        set_shading_rate(wave, vertex, bits >> 2);
    } else {
        set_output(vertex, LOWER_SLOT_LAYER, 0, bits & 0xffff);
        set_output(vertex, LOWER_SLOT_VIEWPORT, 0, bits >> 16);
    }
}

static void export_primitive(const Wave *wave, Element *primitive, unsigned channel, uint32_t bits)
{
    if (!channel) {
        primitive->packed = bits;
        return;
    }
    set_output(primitive, LOWER_SLOT_LAYER, 0, wave_generation(wave) > 2 ? bits & 0x1fff : bits >> 17 & 7);
    set_output(primitive, LOWER_SLOT_VIEWPORT, 0, bits >> 20 & 15);
    set_shading_rate(wave, primitive, bits >> 28);
}

static Element *exported_element(Wave *wave, const AmdFields *fields, LowerRate rate, unsigned lane)
{
    Group *group = wave->group;
    uint32_t index =
        lane + (fields->export.has_row ? wave_read(wave, AMD_M0, 0) * wave->size : wave->first_invocation);
    if (!group->is_allocated || index >= group->allocated[rate])
        wave_fail(wave, "lane %u exports what was not allocated", lane);
    if (!group->exports[rate][index])
        group->exports[rate][index] = arena_new(wave->simulation->arena, Element);
    return group->exports[rate][index];
}

void engine_export(Wave *wave, const AmdInstruction *instruction)
{
    const AmdLaunch *launch = wave->group->launch;
    const AmdFields *fields = &instruction->fields;
    unsigned target = fields->immediate, parameter = target - AMD_EXPORT_PARAMETER;
    bool is_parameter = target >= AMD_EXPORT_PARAMETER;
    LowerRate rate =
        target == AMD_EXPORT_PRIMITIVE || (is_parameter && parameter >= launch->vertex_parameter_count)
            ? LOWER_PER_PRIMITIVE
            : LOWER_PER_VERTEX;
    const Counter *stores = &wave->counters[VECTOR_STORES];
    if (target < AMD_EXPORT_POSITION ||
        (is_parameter && (wave_generation(wave) > 2 || parameter >= launch->parameter_count)))
        wave_fail(wave, "the stage has no such export");
    if (wave_generation(wave) == 3 && fields->export.done && rate == LOWER_PER_VERTEX &&
        stores->finished < wave->last_attribute_store)
        wave_fail(wave, "the parameters may not be in the ring yet");
    /* Mesa's ac_nir_export_position(): with no parameter to wait for, fragment shaders may start at once. */
    if (fields->export.done && rate == LOWER_PER_VERTEX && !launch->parameter_count &&
        stores->finished < wave->last_world_store)
        wave_fail(wave, "a fragment shader may start before the stores have arrived");
    wave_foreach_active (lane, wave) {
        Element *element = exported_element(wave, fields, rate, lane);
        if (element->is_done && !is_parameter)
            wave_fail(wave, "an export after the last");
        element->is_done |= fields->export.done;
        for (unsigned i = 0; i < 4; i++) {
            if (!(fields->export.mask >> i & 1))
                continue;
            uint32_t bits = wave_read(wave, instruction->sources[i], lane);
            if (is_parameter)
                set_output(element, launch->parameters[parameter], i, bits);
            else if (rate == LOWER_PER_PRIMITIVE)
                export_primitive(wave, element, i, bits);
            else
                export_position(wave, element, launch->positions[target - AMD_EXPORT_POSITION], i, bits);
        }
    }
}

/* ---- Messages ---- */

static void allocate(Wave *wave, uint32_t m0)
{
    Group *group = wave->group;
    uint32_t vertices = m0 & 0xfff, primitives = m0 >> 12;
    if (group->is_allocated || wave->first_invocation || !vertices != !primitives)
        wave_fail(wave, "a wrong allocation");
    bool is_mesh = wave->simulation->stage == VKREFIT_STAGE_MESH;
    if (is_mesh && (vertices > group->launch->max_vertices || primitives > group->launch->max_primitives))
        simulator_skip(wave->simulation, "the mesh is larger than it declares");
    if (!is_mesh && vertices > group->announced_vertices)
        wave_fail(wave, "more vertices than were announced");
    group->is_allocated = true;
    group->allocated[LOWER_PER_VERTEX] = vertices;
    group->allocated[LOWER_PER_PRIMITIVE] = primitives;
}

/* The offset of a lane's word, where the words of 16 lanes are interleaved. */
static uint32_t swizzle(uint32_t stride, unsigned lane, uint32_t offset)
{
    return lane / INDEX_STRIDE * INDEX_STRIDE * stride + offset / ELEMENT_SIZE * ELEMENT_SIZE * INDEX_STRIDE +
           lane % INDEX_STRIDE * ELEMENT_SIZE;
}

static void note_emission(Wave *wave, unsigned stream, bool is_cut)
{
    const uint32_t *strides = wave->group->launch->stream_strides;
    uint32_t start = RING_START + wave->first_invocation / wave->size * emitted_size(wave);
    for (unsigned earlier = 0; earlier < stream; earlier++)
        start += strides[earlier] * wave->size;
    wave_foreach_active (lane, wave) {
        EmittedStream *emitted = &wave->group->emitted[wave->first_invocation + lane][stream];
        Emitted vertex = {(start + swizzle(strides[stream], lane, 4 * emitted->vertices.count)) / 4,
                          emitted->is_cut || !emitted->vertices.count};
        if (!is_cut)
            array_push(wave->simulation->arena, &emitted->vertices, vertex);
        emitted->is_cut = is_cut;
    }
}

void engine_message(Wave *wave, unsigned message)
{
    Group *group = wave->group;
    AmdHardwareStage stage = group->launch->hardware_stage;
    if (message == AMD_MESSAGE_FREE_VGPRS && wave_generation(wave) > 2)
        return;
    uint32_t m0 = wave_read(wave, AMD_M0, 0);
    const Counter *stores = &wave->counters[VECTOR_STORES];
    if (stage == AMD_NGG && message == AMD_MESSAGE_ALLOCATE)
        allocate(wave, m0);
    else if (stage == AMD_HULL && message == AMD_MESSAGE_LEVELS && m0 < 2 && !group->level_message)
        group->level_message = m0 + 1;
    else if (stage != AMD_LEGACY_GEOMETRY || m0 != 0x50 + wave->first_invocation / wave->size)
        wave_fail(wave, "a wrong message");
    else if (message != AMD_MESSAGE_GEOMETRY_DONE)
        note_emission(wave, message >> AMD_MESSAGE_STREAM_BIT, (message & 0xff) == AMD_MESSAGE_CUT);
    else if (stores->finished < stores->issued)
        wave_fail(wave, "the vertices may not be in the ring yet");
    else
        group->done_messages++;
}

/* ---- Counters ---- */

uint32_t *engine_counter(Wave *wave, AmdArgumentKind kind, uint32_t offset)
{
    Engine *engine = wave->group->engine;
    bool is_query = kind == AMD_ARGUMENT_QUERIES;
    if (offset >= (is_query ? sizeof engine->query_counters : sizeof engine->feedback_state))
        wave_fail(wave, "there is no such counter");
    return (is_query ? engine->query_counters : engine->feedback_state) + offset / 4;
}

void engine_access_gds(Wave *wave, const AmdInstruction *instruction, unsigned lane)
{
    Engine *engine = wave->group->engine;
    uint32_t offset = instruction->fields.immediate, m0 = wave_read(wave, AMD_M0, 0);
    if (instruction->opcode == AMD_DS_ORDERED_COUNT) {
        if (m0 != engine->turn)
            wave_fail(wave, "it waits for ever for its turn");
        engine->turn += offset == AMD_PASS_TURN_ON;
        wave_write(wave, instruction->destination, lane, 0);
        return;
    }
    uint32_t word = wave_read(wave, instruction->sources[1], lane);
    if (instruction->opcode == AMD_DS_ADD_U32) {
        offset += wave_read(wave, instruction->sources[0], lane);
        if (offset >= MIN(m0, sizeof engine->gds))
            wave_fail(wave, "there is no such counter");
        engine->gds[offset / 4] += word;
        return;
    }
    uint32_t *counter = engine_counter(wave, AMD_ARGUMENT_FEEDBACK_STATE, 2 * offset + 4);
    wave_write_wide(wave, instruction->destination, 2, lane, *counter);
    *counter += instruction->opcode == AMD_DS_ADD_GS_REG_RTN ? word : -word;
}

/* Every other time, an earlier workgroup is late. */
void engine_add_in_order(Wave *wave, const AmdInstruction *instruction, uint64_t address, unsigned lane)
{
    Engine *engine = wave->group->engine;
    uint32_t *state = engine_counter(wave, AMD_ARGUMENT_FEEDBACK_STATE,
                                     address - driver_address(AMD_ARGUMENT_FEEDBACK_STATE));
    uint32_t turn = wave_read(wave, instruction->destination, lane),
             addend = wave_read(wave, instruction->destination + 1, lane);
    engine->has_made_to_wait = !engine->has_made_to_wait;
    wave_write(wave, instruction->destination, lane, state[0] - engine->has_made_to_wait);
    wave_write(wave, instruction->destination + 1, lane, state[1] - engine->has_made_to_wait);
    if (!engine->has_made_to_wait && turn == state[0]) {
        state[0]++;
        state[1] += addend;
    }
}

/* ---- Rings. A descriptor has an offset, the ring's number with a stride from bit 16, and the size ---- */

uint32_t engine_ring_descriptor(const Wave *wave, unsigned ring, unsigned word)
{
    return (const uint32_t[]){0, ring, wave->group->engine->rings[ring].size, RING_DESCRIPTOR}[word];
}

uint32_t engine_ring_offset(Wave *wave, unsigned reg, unsigned lane, uint32_t index, uint32_t offset,
                            uint32_t scalar_offset, unsigned *ring)
{
    const AmdLaunch *launch = wave->group->launch;
    uint32_t start = wave_read(wave, reg, 0) + scalar_offset, stride = wave_read(wave, reg + 1, 0) >> 16;
    *ring = wave_read(wave, reg + 1, 0) & 0xffff;
    if (*ring == AMD_RING_ATTRIBUTES) {
        if (stride != 16 * launch->parameter_count || offset >= stride)
            wave_fail(wave, "a wrong stride");
        wave->last_attribute_store = wave->counters[VECTOR_STORES].issued;
        return start + index * stride + offset;
    }
    if (*ring != AMD_RING_EMITTED)
        return start + offset;
    if (wave_read(wave, reg + 2, 0) != wave->size || offset >= stride)
        wave_fail(wave, "a wrong stride");
    return start + swizzle(stride, lane, offset);
}

static uint32_t offset_in_payload(Engine *engine, uint32_t offset)
{
    uint32_t start = FIRST_ENTRY % TASK_ENTRIES * PAYLOAD_SIZE;
    if (offset - start >= PAYLOAD_SIZE)
        simulator_fail(engine->simulation, "an access to another workgroup's payload");
    return offset - start;
}

uint32_t engine_load(Engine *engine, unsigned ring, uint32_t offset, unsigned size)
{
    if (ring == AMD_RING_PAYLOADS)
        return simulator_load(engine->simulation, SIMULATOR_PAYLOAD, offset_in_payload(engine, offset), size);
    const Ring *memory = &engine->rings[ring == AMD_RING_TO_COPY ? AMD_RING_EMITTED : ring];
    uint32_t bits = 0;
    for (unsigned i = 0; i < size; i++) {
        bool is_written = (uint64_t)offset + i < memory->bytes.count && memory->written.items[offset + i];
        bits |= (uint32_t)(is_written ? memory->bytes.items[offset + i] : JUNK & 0xff) << 8 * i;
    }
    return bits;
}

void engine_store(Engine *engine, unsigned ring, uint32_t offset, unsigned size, uint32_t bits)
{
    Arena *arena = engine->simulation->arena;
    Ring *memory = &engine->rings[ring];
    if (ring == AMD_RING_PAYLOADS) {
        simulator_store(engine->simulation, SIMULATOR_PAYLOAD, offset_in_payload(engine, offset), size, bits);
        return;
    }
    if ((uint64_t)offset + size > memory->size)
        simulator_fail(engine->simulation, "a store at %u, beyond the end of ring %u", offset, ring);
    while (memory->bytes.count < offset + size) {
        array_push(arena, &memory->bytes, 0);
        array_push(arena, &memory->written, false);
    }
    for (unsigned i = 0; i < size; i++) {
        memory->bytes.items[offset + i] = bits >> 8 * i;
        memory->written.items[offset + i] = true;
    }
}
