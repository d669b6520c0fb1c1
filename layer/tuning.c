#include "tuning.h"

#include "drivers/target.h"
#include "optimize.h"
#include "process.h"
#include "record/files.h"
#include "record/tune.h"
#include "results.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

static bool is_for_own_device(const Session *session)
{
    return strcmp(session->settings.tune_for, RECORD_DEVICE_TARGET) == 0;
}

/* ---- The game's side ---- */

static uint64_t key_of(const Session *session, TuningGpu gpu, RecordPipeline unit)
{
    unit.state = (VkrefitState){0};
    uint64_t key = session_key(session, &unit, session->settings.tune_for);
    return is_for_own_device(session)
               ? XXH3_64bits_withSeed(gpu.name, strlen(gpu.name), key + gpu.driver_version)
               : key;
}

const RecordStage *tuning_find(Session *session, TuningGpu gpu, Description *pipeline, RecordPipeline unit,
                               Arena *code_arena)
{
    if (!session->settings.tune_for)
        return NULL;
    Arena *arena = &pipeline->arena;
    DescriptionSearch search = {key_of(session, gpu, unit),
                                (size_t)(unit.stages.items - pipeline->record.stages.items),
                                unit.stages.count, .link = unit.link};
    Blob *value = cache_find(&session->cache, search.key);
    const RecordStage *stages =
        value ? optimize_unpack(value, unit.stages.count, true, arena, code_arena) : NULL;
    blob_release(value);
    search.gpu = stages ? NULL : arena_text(arena, gpu.name);
    if (search.gpu)
        array_push(arena, &pipeline->searches, search);
    return stages;
}

/* ---- Real drivers. They run in processes of the command, so that the game's is safe from them. ---- */

struct TuningDriver {
    Failure failure;
    Arena arena;
    const char *name;
    DriverTarget *target; /* NULL if there is none */
    VkrefitError error;
};

/* The command that is installed or built with this library, whose folder is one or two below the prefix. */
static const char *find_command(Arena *arena)
{
    static const char *const places[] = {"../bin/vkrefit", "../../bin/vkrefit"};
    Dl_info library;
    const char *slash =
        dladdr(places, &library) && library.dli_fname ? strrchr(library.dli_fname, '/') : NULL;
    for (size_t i = 0; slash && i < ARRAY_SIZE(places); i++) {
        const char *path =
            arena_format(arena, "%.*s/%s", (int)(slash - library.dli_fname), library.dli_fname, places[i]);
        if (access(path, X_OK) == 0)
            return path;
    }
    return NULL;
}

static void open_driver(void *argument)
{
    TuningDriver *driver = argument;
    const char *command = find_command(&driver->arena);
    if (command)
        driver->target = driver_target_open(&driver->arena, driver->name, command, &driver->error);
    else
        error_set(&driver->error, "a real driver needs the vkrefit command, installed beside the layer");
}

/* NULL if there is none, or none yet. One thread opens it, and searches that come meanwhile wait. */
static DriverTarget *driver_of(Session *session)
{
    pthread_mutex_lock(&session->tuning_lock);
    TuningDriver *driver = session->tuning_driver;
    if (!driver && (driver = calloc(1, sizeof *driver))) {
        driver->arena.failure = &driver->failure;
        driver->name = session->settings.tune_for;
        if (!failure_guard(&driver->failure, open_driver, driver))
            error_set(&driver->error, "%s", driver->failure.reason);
        if (!driver->target)
            process_say("tune_for: %s; not tuning", driver->error.message);
        session->tuning_driver = driver;
    }
    pthread_mutex_unlock(&session->tuning_lock);
    return driver ? driver->target : NULL;
}

static bool is_the_games(Session *session, const DriverTarget *target, const char *gpu)
{
    const char *found = driver_target_identity(target)->device;
    if (!is_for_own_device(session) || (found && strcmp(found, gpu) == 0))
        return true;
    if (session_first_time(session, (uintptr_t)target))
        process_say("tune_for: the game runs on %s, but the target `driver` is %s; not tuning", gpu,
                    found ? found : "another");
    return false;
}

static void ask_driver(void *target, Arena *arena, const char *name, const VkrefitPipeline *optimized,
                       RecordPipeline *pipeline)
{
    (void)name;
    driver_target_compile(arena, target, pipeline, driver_substitutes(arena, optimized, pipeline), false);
}

void tuning_rest(Session *session)
{
    const TuningDriver *driver = session->tuning_driver;
    if (driver && driver->target)
        driver_target_rest(driver->target);
}

/* The processes are the parent's. */
void tuning_after_fork(Session *session)
{
    session->tuning_driver = NULL;
    pthread_mutex_init(&session->tuning_lock, NULL);
}

/* ---- The workers' side ---- */

typedef struct {
    Session *session;
    RecordPipeline unit;
    RecordTuner tuner;
    Failure failure;
    Arena arena;
    VkrefitPipeline *optimized;
} Request;

static void search_variants(void *argument)
{
    Request *request = argument;
    request->optimized = record_tune(&request->arena, request->session->setup, &request->tuner,
                                     &request->unit, RECORD_VALIDATE_OUTPUT | RECORD_KEEP_UNIMPROVED);
}

static Blob *search_and_pack(void *user, bool *lasting)
{
    Request *request = user;
    Session *session = request->session;
    RecordPipeline *unit = &request->unit;
    Arena arena = {0};
    RecordStage *stages = arena_array(&arena, RecordStage, unit->stages.count);
    for (size_t i = 0; stages && i < unit->stages.count; i++)
        stages[i] = record_copy_stage(&arena, &unit->stages.items[i]);
    unit->stages.items = stages;
    Blob *value = NULL;
    if (!arena.exhausted &&
        capture_read_modules(&arena, session->settings.folder, unit, &(VkrefitError){0}) &&
        session_has_room_for(unit)) {
        request->arena.failure = &request->failure;
        GuardMarker *marker = guard_enter(&session->guard, unit);
        failure_guard(&request->failure, search_variants, request);
        guard_leave(marker);
        if (record_note_optimized(&arena, request->optimized, unit))
            value = results_pack(unit, request->optimized, lasting);
        vkrefit_pipeline_destroy(request->optimized);
        arena_free(&request->arena);
    }
    arena_free(&arena);
    return value;
}

static bool search_unit(Session *session, Description *pipeline, const DescriptionSearch *search)
{
    RecordStage *stages = pipeline->record.stages.items + search->first;
    Request request = {
        .session = session,
        .unit = {.link = search->link, .device = pipeline->record.device, .stages = {stages, search->count}},
        .tuner = {session->settings.tune_for, .ask_driver = ask_driver},
    };
    if (record_is_driver_target(request.tuner.target)) {
        request.tuner.user = driver_of(session);
        if (!request.tuner.user || !is_the_games(session, request.tuner.user, search->gpu))
            return false;
    }
    CacheResult got = cache_get(&session->cache, search->key, search_and_pack, &request);
    if (got.is_new)
        cache_save(&session->cache, search->key, got.value);
    const RecordStage *tuned = got.value ? results_unpack(&pipeline->arena, got.value, search->count) : NULL;
    blob_release(got.value);
    for (size_t i = 0; tuned && i < search->count; i++) {
        stages[i].tuning = tuned[i].tuning;
        stages[i].tuning.is_for_later = true;
    }
    return tuned != NULL;
}

bool tuning_search(Session *session, Description *pipeline)
{
    bool has_found = false;
    array_foreach (const DescriptionSearch, search, &pipeline->searches)
        has_found |= search_unit(session, pipeline, search);
    return has_found;
}
