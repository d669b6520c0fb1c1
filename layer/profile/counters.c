#include "counters.h"

#include "../optimize.h"

#include <stdlib.h>
#include <xxhash.h>

/* ---- Instrumenting ---- */

/* A cached value starts with this. The derived values, the blocks and the code follow, or else a reason. */
typedef struct {
    uint32_t is_counted, code_size;
    VkrefitCounterLayout layout;
} Header;

/* A job's options. */
enum { HAS_SUBGROUPS = 1, HAS_64_BIT_ATOMICS = 2, LACKS_DEVICE_SCOPE = 4 };

static size_t derived_size(const VkrefitCounterLayout *layout)
{
    return layout->derived_count * sizeof(VkrefitDerivedValue);
}

static size_t tables_size(const VkrefitCounterLayout *layout)
{
    return derived_size(layout) + layout->block_count * sizeof(VkrefitBlockValues);
}

static Blob *pack(const VkrefitInstrumented *result)
{
    Header header = {result->status == VKREFIT_OK, result->code_size, result->layout};
    size_t tables = tables_size(&header.layout), derived = derived_size(&header.layout);
    size_t rest = header.is_counted ? tables + header.code_size : strlen(result->reason) + 1;
    Blob *value = blob_create(NULL, sizeof header + rest);
    if (!value)
        return NULL;
    char *next = mempcpy(value->words, &header, sizeof header);
    if (!header.is_counted) {
        memcpy(next, result->reason, rest);
        return value;
    }
    if (derived)
        next = mempcpy(next, result->derived, derived);
    memcpy(mempcpy(next, result->blocks, tables - derived), result->code, header.code_size);
    return value;
}

static Blob *instrument(const OptimizeJob *job, bool *lasting)
{
    VkrefitInstrumented *result = vkrefit_instrument(&(VkrefitInstrumentInfo){
        job->unit->stages.items->info, job->unit->device, job->options & HAS_SUBGROUPS,
        job->options & HAS_64_BIT_ATOMICS, job->options & LACKS_DEVICE_SCOPE});
    Blob *value = result ? pack(result) : NULL;
    *lasting = result && result->status != VKREFIT_FAILED;
    vkrefit_instrumented_destroy(result);
    return value;
}

static Blob *find_instrumented(const Profiler *profiler, RecordPipeline unit, uint64_t deadline,
                               const char **reason)
{
    const Abilities *abilities = &profiler->abilities;
    Session *session = profiler->device->session;
    unit.device.api_version = MAX(unit.device.api_version, PROFILE_API_VERSION);
    OptimizeWork work = {instrument, "adding the counters takes longer than the time budget (budget_ms)",
                         (abilities->stages_with_subgroups & describe_stage_bit(unit.stages.items->info.stage)
                              ? HAS_SUBGROUPS
                              : 0) |
                             (abilities->has_64_bit_atomics ? HAS_64_BIT_ATOMICS : 0) |
                             (abilities->lacks_device_scope ? LACKS_DEVICE_SCOPE : 0)};
    uint64_t key =
        XXH3_64bits_withSeed(&work.options, sizeof work.options, session_key(session, &unit, "instrument"));
    return optimize_in_time(session, unit, key, work, deadline, reason).value;
}

static Blob *find_specialized_effects(const OptimizeJob *job, bool *lasting)
{
    VkrefitPipeline *optimized = record_optimize(job->setup, job->unit, 0);
    const VkrefitStageResult *result = optimized ? vkrefit_stage_result(optimized, 0) : NULL;
    uint32_t effects = UINT32_MAX;
    if (result && result->status == VKREFIT_OK && !result->validator_message)
        effects = vkrefit_fragment_effects(
            &(VkrefitStageInfo){.code = result->code, .code_size = result->code_size});
    *lasting = result && result->status != VKREFIT_FAILED;
    vkrefit_pipeline_destroy(optimized);
    return blob_create(&effects, sizeof effects);
}

/* Specialization often removes a discard, as that of an alpha test. */
static void narrow_effects(Session *session, RecordPipeline unit, uint64_t deadline,
                           VkrefitCounterLayout *layout)
{
    if (!layout->effects || !layout->early_tests_offset)
        return;
    const char *reason;
    Blob *value = optimize_in_time(session, unit, session_key(session, &unit, "effects"),
                                   (OptimizeWork){.run = find_specialized_effects}, deadline, &reason)
                      .value;
    if (value)
        layout->effects &= value->words[0];
    blob_release(value);
}

/* ---- Counters ---- */

static Counters *allocate_counters(Profiler *profiler, VkrefitStage stage, const Header *header)
{
    size_t seen_size = header->layout.counter_count * sizeof(uint64_t), tables = tables_size(&header->layout);
    size_t size = sizeof(VkrefitCounterMemory) + seen_size;
    Counters *counters = calloc(1, sizeof *counters + seen_size + tables);
    Range *memory = counters ? heap_allocate(profiler, &profiler->counters, size) : NULL;
    if (!memory) {
        free(counters);
        return NULL;
    }
    memset(memory->bytes, 0, size);
    const char *copy = memcpy((char *)counters->seen + seen_size, header + 1, tables);
    *counters = (Counters){1,
                           profiler,
                           stage,
                           header->layout,
                           (const void *)copy,
                           (const void *)(copy + derived_size(&header->layout)),
                           memory,
                           .size = size};
    return counters;
}

Counters *counters_create(Profiler *profiler, Description *pipeline, size_t index, uint64_t deadline,
                          Arena *arena, Code *code)
{
    RecordStage *stage = &pipeline->record.stages.items[index];
    RecordPipeline unit = {.device = pipeline->record.device, .stages = {stage, 1}};
    const char *reason;
    Blob *value = find_instrumented(profiler, unit, deadline, &reason);
    const Header *header = value ? (const Header *)value->words : NULL;
    Counters *counters = NULL;
    if (header && header->is_counted) {
        const char *words = (const char *)(header + 1) + tables_size(&header->layout);
        *code = (Code){arena_copy(arena, words, header->code_size, 1), header->code_size};
        counters = code->words ? allocate_counters(profiler, stage->info.stage, header) : NULL;
    }
    if (counters)
        narrow_effects(profiler->device->session, unit, deadline, &counters->layout);
    else if (!header)
        stage->not_counted = reason;
    else if (!header->is_counted)
        stage->not_counted = arena_text(&pipeline->arena, (const char *)(header + 1));
    if (!counters && !stage->not_counted)
        stage->not_counted = "the process or the GPU is short of memory";
    blob_release(value);
    return counters;
}

Counters *counters_keep(Counters *counters)
{
    counters->references++;
    return counters;
}

void counters_release(Counters *counters)
{
    if (!counters || --counters->references)
        return;
    heap_free(counters->profiler, &counters->profiler->counters, counters->memory);
    free(counters);
}

Profiled *profiled_keep(Profiled *object)
{
    object->references++;
    return object;
}

void profiled_release(Profiled *object)
{
    if (--object->references)
        return;
    for (size_t i = 0; i < ARRAY_SIZE(object->stages); i++)
        counters_release(object->stages[i]);
    blob_release(object->binary);
    free(object);
}
