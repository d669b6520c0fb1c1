#include "counters.h"

#include "../process.h"
#include "../recorder.h"

#include <stdlib.h>
#include <xxhash.h>

/* ---- Instrumenting, through the cache and on a thread with a stack fit for the validator ---- */

/* A cached value starts with this. The derived values, the blocks and the code follow, or else a reason. */
typedef struct {
    uint32_t is_counted, code_size;
    VkrefitCounterLayout layout;
} Header;

typedef struct {
    Session *session;
    RecordPipeline unit; /* of one stage */
    VkrefitInstrumentInfo info;
    uint64_t key;
    CacheCompute *compute;
} Task;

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

static Blob *instrument(void *user, bool *lasting)
{
    const Task *task = user;
    GuardMarker *marker = guard_enter(&task->session->guard, &task->unit);
    VkrefitInstrumented *result = vkrefit_instrument(&task->info);
    guard_leave(marker);
    Blob *value = result ? pack(result) : NULL;
    *lasting = result && result->status != VKREFIT_FAILED;
    vkrefit_instrumented_destroy(result);
    return value;
}

/* Specialization often removes a discard, as that of an alpha test. */
static Blob *find_specialized_effects(void *user, bool *lasting)
{
    const Task *task = user;
    GuardMarker *marker = guard_enter(&task->session->guard, &task->unit);
    VkrefitPipeline *optimized = record_optimize(task->session->setup, &task->unit, 0);
    const VkrefitStageResult *result = optimized ? vkrefit_stage_result(optimized, 0) : NULL;
    uint32_t effects = UINT32_MAX;
    if (result && result->status == VKREFIT_OK && !result->validator_message)
        effects = vkrefit_fragment_effects(
            &(VkrefitStageInfo){.code = result->code, .code_size = result->code_size});
    guard_leave(marker);
    *lasting = result && result->status != VKREFIT_FAILED;
    vkrefit_pipeline_destroy(optimized);
    return blob_create(&effects, sizeof effects);
}

static void *run_task(void *argument)
{
    Task *task = argument;
    CacheResult result = cache_get(&task->session->cache, task->key, task->compute, task);
    if (result.is_new)
        recorder_add_cache_entry(task->session, task->key, result.value);
    return result.value;
}

static Blob *find_or_compute(Task *task, uint64_t key, CacheCompute *compute)
{
    task->key = key;
    task->compute = compute;
    Blob *value = cache_find(&task->session->cache, key);
    return value || !session_has_room_for(&task->unit) ? value : process_call(run_task, task);
}

static Task task_for(const Profiler *profiler, Description *pipeline, size_t index)
{
    RecordStage *stage = &pipeline->record.stages.items[index];
    const Abilities *abilities = &profiler->abilities;
    Task task = {
        .session = profiler->device->session,
        .unit = {.device = pipeline->record.device, .stages = {stage, 1}},
        .info = {stage->info, pipeline->record.device,
                 .has_subgroups = abilities->stages_with_subgroups & describe_stage_bit(stage->info.stage),
                 .has_64_bit_atomics = abilities->has_64_bit_atomics,
                 .lacks_device_scope = abilities->lacks_device_scope},
    };
    task.info.device.api_version = MAX(task.info.device.api_version, PROFILE_API_VERSION);
    return task;
}

/* Without the specialization, so that all pipelines of a module share an entry. */
static uint64_t instrumenting_key(const Task *task)
{
    const VkrefitInstrumentInfo *info = &task->info;
    RecordStage stage = *task->unit.stages.items;
    stage.info.specialization_count = 0;
    const bool abilities[] = {info->has_subgroups, info->has_64_bit_atomics, info->lacks_device_scope};
    RecordPipeline unit = {.device = info->device, .stages = {&stage, 1}};
    return XXH3_64bits_withSeed(abilities, sizeof abilities, session_key(task->session, &unit, "instrument"));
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

static void narrow_effects(Task *task, VkrefitCounterLayout *layout)
{
    if (!layout->effects || !layout->early_tests_offset)
        return;
    Blob *value =
        find_or_compute(task, session_key(task->session, &task->unit, "effects"), find_specialized_effects);
    if (value)
        layout->effects &= value->words[0];
    blob_release(value);
}

Counters *counters_create(Profiler *profiler, Description *pipeline, size_t index, Arena *arena, Code *code)
{
    RecordStage *stage = &pipeline->record.stages.items[index];
    Task task = task_for(profiler, pipeline, index);
    Blob *value = find_or_compute(&task, instrumenting_key(&task), instrument);
    const Header *header = value ? (const Header *)value->words : NULL;
    Counters *counters = NULL;
    if (header && header->is_counted) {
        const char *words = (const char *)(header + 1) + tables_size(&header->layout);
        *code = (Code){arena_copy(arena, words, header->code_size, 1), header->code_size};
        counters = code->words ? allocate_counters(profiler, stage->info.stage, header) : NULL;
    }
    if (counters)
        narrow_effects(&task, &counters->layout);
    else if (header && !header->is_counted)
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
