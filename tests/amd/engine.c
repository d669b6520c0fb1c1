/* Forms and runs the workgroups that feed the rasterizer. */
#include "engine.h"

enum { RING_SIZE = 1 << 24, LEAST_TO_CULL = 16, PADDED_PRIMITIVES = 60 };

void engine_start(Engine *engine, Simulation *simulation, const BackendJob *const *jobs,
                  DrawSettings settings)
{
    *engine = (Engine){.simulation = simulation, .jobs = jobs, .settings = settings};
    for (unsigned ring = 0; ring < RING_COUNT; ring++)
        engine->rings[ring].size = RING_SIZE;
    engine->rings[AMD_RING_DRAWS].size = 16 * TASK_ENTRIES;
    engine->rings[AMD_RING_PAYLOADS].size = PAYLOAD_SIZE * TASK_ENTRIES;
    for (unsigned buffer = 0; buffer < LOWER_CAPTURE_BUFFERS; buffer++) {
        engine->feedback_state[2 * buffer + 1] = FEEDBACK_START;
        if (settings.feedback_sizes[buffer])
            engine->rings[FEEDBACK_RINGS + buffer].size = settings.feedback_sizes[buffer];
    }
}

uint32_t engine_primitive_count(const Engine *engine)
{
    return engine->settings.is_padded ? PADDED_PRIMITIVES : engine->simulation->draw.primitive_count;
}

/* Shared memory starts as what an earlier workgroup might have left. */
Group *engine_new_group(Engine *engine, const BackendJob *job)
{
    Arena *arena = engine->simulation->arena;
    const AmdLaunch *launch = job->launch;
    Group *group = arena_new(arena, Group);
    group->engine = engine;
    group->job = job;
    group->launch = launch;
    group->shared = memset(arena_array(arena, uint8_t, launch->lowering->shared_size + 1), 0x35,
                           launch->lowering->shared_size);
    return group;
}

static void read_attributes(Group *group, LowerRate rate, uint32_t index)
{
    const AmdLaunch *launch = group->launch;
    Element *element = group->exports[rate][index];
    for (uint32_t i = 0; i < launch->parameter_count; i++) {
        if ((i < launch->vertex_parameter_count) != (rate == LOWER_PER_VERTEX))
            continue;
        for (unsigned k = 0; k < 4; k++) {
            uint32_t offset = RING_START + 16 * (index * launch->parameter_count + i) + 4 * k;
            const Ring *ring = &group->engine->rings[AMD_RING_ATTRIBUTES];
            if (offset >= ring->written.count || !ring->written.items[offset])
                continue;
            element->words[launch->parameters[i]][k] =
                engine_load(group->engine, AMD_RING_ATTRIBUTES, offset, 4);
            element->written[launch->parameters[i]] |= 1U << k;
        }
    }
}

void engine_run_group(Group *group)
{
    Engine *engine = group->engine;
    const AmdLaunch *launch = group->launch;
    const AmdChip *chip = group->job->target->chip;
    bool has_ring = chip->generation != &amd_rdna2;
    if (launch->hardware_stage == AMD_LEGACY_VERTEX || (launch->is_passthrough && has_ring)) {
        group->is_allocated = true;
        memcpy(group->allocated, group->counts, sizeof group->allocated);
    }
    if (has_ring && launch->parameter_count && !launch->vertex_parameter_count)
        simulator_fail(engine->simulation, "the first parameter is always one of the vertices");
    engine->rings[AMD_RING_ATTRIBUTES] = (Ring){.size = RING_SIZE};
    wave_run_group(engine->simulation, group->job, group, group->thread_count, group->shared);
    engine->group_count += launch->hardware_stage == AMD_NGG;
    if (launch->hardware_stage == AMD_NGG && !group->is_allocated)
        simulator_fail(engine->simulation, "the workgroup allocated no exports");
    for (LowerRate rate = 0; rate < 2 && !group->stream; rate++) {
        for (uint32_t i = 0; i < group->allocated[rate]; i++) {
            if (!group->exports[rate][i] || !group->exports[rate][i]->is_done)
                simulator_fail(engine->simulation, "%s %u was never exported", rate ? "primitive" : "vertex",
                               i);
            if (has_ring)
                read_attributes(group, rate, i);
        }
    }
}

uint32_t engine_corner(const Group *group, const Element *primitive, unsigned corner)
{
    const AmdChip *chip = group->job->target->chip;
    unsigned bits = chip->generation == &amd_rdna4 ? 9 : 10;
    uint32_t vertex = primitive->packed >> bits * corner & ((1U << (bits - 1)) - 1);
    if (vertex >= group->allocated[LOWER_PER_VERTEX])
        simulator_fail(group->engine->simulation, "a primitive has vertex %u, which was not exported",
                       vertex);
    return vertex;
}

/* For a lone second half. */
void engine_fill_shared_inputs(Group *group)
{
    const AmdSharedInputs *inputs = &group->launch->inputs;
    if (group->launch->first_stage != group->launch->lowering->stage)
        return;
    for (uint32_t thread = 0; thread < group->counts[0]; thread++) {
        uint8_t *next = group->shared + inputs->start + thread * inputs->stride;
        for (uint32_t place = 0; place < 4 * LOWER_SLOT_COUNT; place++) {
            if (!(inputs->slots & amd_slot_bit(place / 4)))
                continue;
            uint32_t bits = simulator_vertex_input(group->engine->simulation, group->vertices[thread].number,
                                                   place / 4, place % 4);
            next = (uint8_t *)memcpy(next, &bits, sizeof bits) + sizeof bits;
        }
    }
}

/* ---- Forming workgroups ---- */

/* A place in a batch, where each primitive counts once for each invocation. */
typedef struct {
    const Batch *batch;
    uint32_t next, invocations;
} Feed;

/* Primitives share the threads of their vertices. */
static Group *take_group(Engine *engine, const BackendJob *job, Feed *feed)
{
    const Batch *batch = feed->batch;
    Group *group = engine_new_group(engine, job);
    const AmdLaunch *launch = group->launch;
    uint32_t *threads = arena_array(engine->simulation->arena, uint32_t, batch->vertices.count);
    uint32_t most = launch->splits_invocations ? 1 : launch->max_primitives * feed->invocations;
    group->corner_count = batch->corner_count;
    for (; feed->next < batch->primitives.count * feed->invocations && group->counts[1] < most;
         feed->next++) {
        InputPrimitive primitive = batch->primitives.items[feed->next / feed->invocations];
        primitive.invocation = feed->next % feed->invocations;
        if (!primitive.invocation && group->counts[0] + batch->corner_count > launch->max_vertices)
            break;
        for (unsigned i = 0; i < batch->corner_count; i++) {
            uint32_t *thread = &threads[primitive.corners[i]];
            if (!*thread) {
                group->vertices[group->counts[0]] = batch->vertices.items[primitive.corners[i]];
                *thread = ++group->counts[0];
            }
            primitive.corners[i] = *thread - 1;
        }
        group->primitives[group->counts[1]++] = primitive;
    }
    bool is_geometry = launch->lowering->stage == VKREFIT_STAGE_GEOMETRY;
    group->announced_vertices = !is_geometry ? group->counts[0]
                                : launch->hardware_stage == AMD_NGG
                                    ? group->counts[1] * launch->lowering->modes.output_vertices
                                    : 0;
    group->thread_count = MAX(group->announced_vertices, MAX(group->counts[0], group->counts[1]));
    if (!group->counts[1] || group->thread_count > launch->workgroup_size)
        simulator_fail(engine->simulation, "the workgroup's limits do not fit each other");
    if (is_geometry) {
        engine->geometry_invocations += group->counts[1];
        engine_fill_shared_inputs(group);
    }
    return group;
}

static void draw_exports(Group *group)
{
    Engine *engine = group->engine;
    bool is_geometry = group->launch->lowering->stage == VKREFIT_STAGE_GEOMETRY;
    bool was_tested = engine->settings.cull_settings && group->counts[1] >= LEAST_TO_CULL;
    bool is_used[AMD_MAX_THREADS] = {0};
    for (uint32_t i = 0; i < group->allocated[LOWER_PER_PRIMITIVE]; i++) {
        const Element *primitive = group->exports[LOWER_PER_PRIMITIVE][i];
        Drawn drawn = {.own = primitive,
                       .id = group->primitives[i].id,
                       .key = engine->group_count * AMD_MAX_THREADS + i,
                       .was_tested = group->counts[1] >= LEAST_TO_CULL};
        if (primitive->packed & AMD_NULL_PRIMITIVE)
            continue;
        for (unsigned k = 0; k < (is_geometry ? group->launch->primitive_vertices : group->corner_count);
             k++) {
            uint32_t vertex = engine_corner(group, primitive, k);
            is_used[vertex] = true;
            drawn.corners[k] = group->exports[LOWER_PER_VERTEX][vertex];
            drawn.numbers[k] = group->vertices[group->primitives[i].corners[k]].number;
        }
        array_push(engine->simulation->arena, &engine->drawn, drawn);
    }
    if (was_tested && memchr(is_used, false, group->allocated[LOWER_PER_VERTEX]))
        simulator_fail(engine->simulation, "a vertex of no visible triangle was exported");
}

/* ---- The legacy stages ---- */

/* Each corner of each primitive gets a lane. */
static void run_legacy_vertices(Engine *engine, const BackendJob *job, const Batch *batch, unsigned stream)
{
    uint32_t corners = batch->corner_count, most = AMD_MAX_THREADS / corners;
    for (uint32_t first = 0; first < batch->primitives.count; first += most) {
        Group *group = engine_new_group(engine, job);
        const InputPrimitive *primitives = batch->primitives.items + first;
        uint32_t count = MIN(most, batch->primitives.count - first);
        group->stream = stream;
        group->thread_count = group->counts[0] = count * corners;
        for (uint32_t i = 0; i < count * corners; i++) {
            group->vertices[i] = batch->vertices.items[primitives[i / corners].corners[i % corners]];
            group->vertices[i].patch = primitives[i / corners].id;
        }
        engine_run_group(group);
        engine->captured_vertices[stream] += group->counts[0];
        for (uint32_t i = 0; i < count && !stream; i++) {
            Drawn drawn = {.id = primitives[i].id};
            for (unsigned k = 0; k < corners; k++) {
                drawn.corners[k] = group->exports[LOWER_PER_VERTEX][i * corners + k];
                drawn.numbers[k] = group->vertices[i * corners + k].number;
            }
            array_push(engine->simulation->arena, &engine->drawn, drawn);
        }
    }
}

static void assemble_strips(Arena *arena, const EmittedStream *emitted, Batch *batch)
{
    uint32_t in_strip = 0;
    array_foreach (const Emitted, vertex, &emitted->vertices) {
        in_strip = vertex->starts_strip ? 1 : in_strip + 1;
        array_push(arena, &batch->vertices, (InputVertex){.number = vertex->word});
        if (in_strip < batch->corner_count)
            continue;
        uint32_t first = batch->vertices.count - batch->corner_count,
                 is_odd = batch->corner_count == 3 && in_strip % 2 == 0;
        array_push(arena, &batch->primitives,
                   (InputPrimitive){.corners = {first, first + 1 + is_odd, first + 2 - is_odd}});
    }
}

static void copy_emitted(Group *group)
{
    Engine *engine = group->engine;
    if (group->done_messages != divide_up(group->counts[1], engine->simulation->subgroup_size))
        simulator_fail(engine->simulation, "a wave did not say that it is done");
    for (unsigned stream = 0; stream < AMD_STREAMS; stream++) {
        Batch batch = {.corner_count = group->launch->primitive_vertices};
        for (uint32_t thread = 0; thread < group->counts[1]; thread++)
            assemble_strips(engine->simulation->arena, &group->emitted[thread][stream], &batch);
        run_legacy_vertices(engine, engine->jobs[SIMULATOR_COPY_SHADER], &batch, stream);
    }
}

void engine_run_batch(Engine *engine, const Batch *batch)
{
    const BackendJob *job = engine->jobs[engine->simulation->stage];
    const AmdLaunch *launch = job->launch;
    Feed feed = {batch, 0, MAX(launch->lowering->modes.invocations, 1)};
    if (launch->hardware_stage == AMD_LEGACY_VERTEX) {
        run_legacy_vertices(engine, job, batch, 0);
        return;
    }
    while (feed.next < batch->primitives.count * feed.invocations) {
        Group *group = take_group(engine, job, &feed);
        engine_run_group(group);
        (launch->hardware_stage == AMD_NGG ? draw_exports : copy_emitted)(group);
    }
}
