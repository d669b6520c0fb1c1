#include "optimize.h"

#include "process.h"
#include "recorder.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_OVERDUE 4
#define OVERDUE_NICENESS 10

static const char out_of_time[] = "optimizing takes longer than the time budget (budget_ms)";
static const char out_of_memory[] = "the process is short of memory or address space";

/* ---- A cached value has this for each stage, and then `size` bytes, padded to whole words. ---- */

typedef struct {
    uint32_t status;
    uint32_t size; /* of the code or else of the reason, with its NUL */
    uint32_t words[];
} Packed;

static size_t packed_size(size_t content_size)
{
    return sizeof(Packed) + (content_size + 3) / 4 * 4;
}

static const void *content_of(const VkrefitStageResult *result, size_t *size)
{
    const char *reason = result->reason ? result->reason : result->validator_message;
    *size = reason ? strlen(reason) + 1 : result->code_size;
    return reason ? (const void *)reason : result->code;
}

static Blob *pack(const VkrefitPipeline *optimized, size_t stage_count, bool *lasting)
{
    size_t total = 0, size;
    for (size_t i = 0; i < stage_count; i++) {
        content_of(vkrefit_stage_result(optimized, i), &size);
        total += packed_size(size);
    }
    Blob *value = blob_create(NULL, total);
    char *next = value ? memset(value->words, 0, total) : NULL;
    for (size_t i = 0; next && i < stage_count; i++) {
        const VkrefitStageResult *result = vkrefit_stage_result(optimized, i);
        const void *content = content_of(result, &size);
        Packed *packed = (Packed *)next;
        *packed = (Packed){result->validator_message ? VKREFIT_INVALID : result->status, (uint32_t)size};
        memcpy(packed->words, content, size);
        next += packed_size(size);
        *lasting &= result->status != VKREFIT_FAILED;
    }
    return value;
}

static const Optimized *unpack(const Blob *value, size_t stage_count, LogPool *pool)
{
    Optimized *stages = log_pool_array(pool, stage_count, sizeof *stages);
    const char *next = log_pool_copy(pool, value->words, value->size);
    if (!stages || !next)
        return NULL;
    size_t left = value->size;
    for (size_t i = 0; i < stage_count; i++) {
        const Packed *packed = (const Packed *)next;
        if (left < sizeof *packed || packed->size > left || packed_size(packed->size) > left)
            return NULL;
        stages[i] = packed->status == VKREFIT_OK
                        ? (Optimized){.code = packed->words, .size = packed->size}
                        : (Optimized){packed->status, .reason = (const char *)packed->words};
        next += packed_size(packed->size);
        left -= packed_size(packed->size);
    }
    return stages;
}

/* ---- Each miss gets a thread, since a game's own may have a stack of 64 KiB. ---- */

typedef struct {
    Session *session;
    LogPipeline unit; /* a copy, since the task may outlive the game's call */
    uint64_t key;
    LogPool pool;
    Blob *value;
    bool is_new;

    /* These need the lock. */
    pthread_cond_t finished;
    pid_t thread; /* 0 until it runs */
    bool is_finished, is_overdue;
    MapEntry overdue_entry;
} Task;

/* The tasks that no one waits for any more. */
static Map overdue;

static void destroy_task(Task *task)
{
    blob_release(task->value);
    log_pool_release(&task->pool);
    free(task);
}

static Task *create_task(Session *session, LogPipeline unit, uint64_t key)
{
    Task *task = malloc(sizeof *task);
    if (!task)
        return NULL;
    *task = (Task){session, unit, key, .finished = PTHREAD_COND_INITIALIZER, .overdue_entry.key = key};
    LogPool *pool = &task->pool;
    VkrefitStageInfo *infos = log_pool_copy(pool, unit.info.stages, unit.info.stage_count * sizeof *infos);
    LogStage *stages = log_pool_array(pool, unit.info.stage_count, sizeof *stages);
    for (size_t i = 0; infos && stages && i < unit.info.stage_count; i++) {
        stages[i] =
            (LogStage){unit.stages[i].module, .skipped = log_pool_string(pool, unit.stages[i].skipped)};
        infos[i].code = log_pool_copy(pool, infos[i].code, infos[i].code_size);
        infos[i].entry = log_pool_string(pool, infos[i].entry);
        infos[i].specializations = log_pool_copy(
            pool, infos[i].specializations, infos[i].specialization_count * sizeof *infos->specializations);
    }
    task->unit = (LogPipeline){.info = unit.info, .stages = stages};
    task->unit.info.stages = infos;
    if (!pool->exhausted)
        return task;
    destroy_task(task);
    return NULL;
}

static Blob *run_optimizer(void *user, bool *lasting)
{
    Task *task = user;
    GuardMarker *marker = guard_enter(&task->session->guard, &task->unit);
    VkrefitPipeline *optimized = log_optimize(task->session->setup, &task->unit);
    guard_leave(marker);
    Blob *value = optimized ? pack(optimized, task->unit.info.stage_count, lasting) : NULL;
    vkrefit_pipeline_destroy(optimized);
    return value;
}

static void *run_task(void *argument)
{
    Task *task = argument;
    process_lock();
    task->thread = gettid();
    process_unlock();
    task->value = cache_get(&task->session->cache, task->key, run_optimizer, task, &task->is_new);

    process_lock();
    task->is_finished = true;
    bool is_overdue = task->is_overdue;
    if (is_overdue)
        map_remove(&overdue, &task->overdue_entry);
    pthread_cond_signal(&task->finished);
    process_unlock();
    if (is_overdue && task->is_new)
        cache_save(&task->session->cache, task->key, task->value);
    if (is_overdue)
        destroy_task(task);
    return NULL;
}

/* Returns false if the task has been left to itself. */
static bool wait_for(Task *task, pthread_t thread, uint64_t deadline)
{
    process_lock();
    while (!task->is_finished && process_wait_until(&task->finished, deadline)) {
    }
    bool is_overdue = task->is_overdue = !task->is_finished && map_insert(&overdue, &task->overdue_entry);
    if (is_overdue && task->thread)
        process_step_back(task->thread, OVERDUE_NICENESS);
    process_unlock();
    if (is_overdue)
        pthread_detach(thread);
    else
        pthread_join(thread, NULL);
    return !is_overdue;
}

static Blob *compute(Session *session, LogPipeline unit, uint64_t key, uint64_t deadline, const char **reason)
{
    process_lock();
    bool is_hopeless = map_find(&overdue, key) || overdue.count >= MAX_OVERDUE;
    process_unlock();
    if (is_hopeless || process_now() >= deadline) {
        *reason = out_of_time;
        return NULL;
    }
    pthread_t thread;
    Task *task = session_has_room_for(&unit) ? create_task(session, unit, key) : NULL;
    if (!task)
        return NULL;
    if (process_start_thread(&thread, run_task, task) && !wait_for(task, thread, deadline)) {
        *reason = out_of_time;
        return NULL;
    }
    Blob *value = blob_keep(task->value);
    if (task->is_new)
        recorder_add_cache_entry(session, key, value);
    destroy_task(task);
    return value;
}

const Optimized *optimize_unit(Session *session, LogPipeline unit, uint64_t deadline, LogPool *pool,
                               const char **reason)
{
    /* State matters only to code generation, so pipelines that differ in nothing else share an entry. */
    unit.info.state = (VkrefitState){0};
    unit.info.validate_output = true;
    uint64_t key = session_key(session, &unit, "substitute");
    *reason = out_of_memory;
    Blob *value = cache_find(&session->cache, key);
    if (!value)
        value = compute(session, unit, key, deadline, reason);
    const Optimized *stages = value ? unpack(value, unit.info.stage_count, pool) : NULL;
    blob_release(value);
    return stages;
}

void optimize_after_fork(void)
{
    free(overdue.buckets);
    overdue = (Map){0};
}
