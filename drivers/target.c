#include "drivers/target.h"

#include "drivers/meaning.h"
#include "drivers/process.h"
#include "record/disk_cache.h"
#include "record/files.h"
#include "record/state.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#define CACHE_LIMIT (UINT64_C(512) << 20)
#define MOST_WORKERS 256

struct DriverTarget {
    const char *name;
    WorkerLaunch launch;
    Greeting greeting;
    uint64_t seed; /* of the cache's keys */
    DiskCache cache;
    pthread_mutex_t lock; /* for the idle workers */
    Worker idle[MOST_WORKERS];
    size_t idle_count;
};

/* ---- Opening ---- */

static bool start_first_worker(Arena *arena, DriverTarget *target, const WorkerChoice *choice,
                               VkrefitError *error)
{
    target->idle_count = worker_prepare(arena, choice, &target->launch, error) &&
                         worker_start(arena, &target->launch, target->idle, &target->greeting, error);
    return target->idle_count;
}

static bool refuse_chip(Arena *arena, const WorkerChoice *choice, VkrefitError *error)
{
    Text known = {.arena = arena};
    for (const MesaChip *chip = mesa_chips; chip->name; chip++) {
        if (chip->driver == choice->driver)
            text_format(&known, "%s%s", known.count ? ", " : "", chip->name);
    }
    return error_set(error, "unknown chip '%s' for %s (choose from %s)", choice->chip, choice->driver->name,
                     text_string(&known));
}

static bool open_mesa(Arena *arena, DriverTarget *target, const char *command, VkrefitError *error)
{
    const MesaDriver *driver = mesa_driver_of_target(target->name);
    WorkerChoice choice = {driver, .chip = strchr(target->name, ':') + 1, .shim = true, .command = command};
    if (!*choice.chip || strncmp(choice.chip, driver->chip_prefix, strlen(driver->chip_prefix)) != 0 ||
        (*driver->chip_prefix && choice.chip[1 + strspn(choice.chip + 1, "0123456789")]))
        return refuse_chip(arena, &choice, error);
    if (!mesa_locate(arena, &choice.place, error))
        return false;
    VkrefitError cause;
    bool started = start_first_worker(arena, target, &choice, &cause);
    choice.shim = false;
    if (!started && driver->null_variable && !choice.place.libraries)
        started = start_first_worker(arena, target, &choice, &(VkrefitError){0});
    if (started) {
        target->greeting.driver.chip = choice.chip;
        return true;
    }
    const MesaChip *chip = mesa_find_chip(choice.chip);
    if (!target->launch.arguments)
        return error_set(error, "%s", cause.message);
    if (!chip || chip->driver != driver)
        return refuse_chip(arena, &choice, error);
    return error_set(error, "%s: %s cannot pretend to be that chip (%.600s): " MESA_ADVICE, target->name,
                     choice.place.libraries ? "the Mesa in VKREFIT_MESA" : "this system's Mesa",
                     cause.message);
}

static bool open_device_at_hand(Arena *arena, DriverTarget *target, const char *command, VkrefitError *error)
{
    VkrefitError cause;
    return start_first_worker(arena, target, &(WorkerChoice){.command = command}, &cause) ||
           error_set(error, "%s: %.900s; radv:CHIP and turnip:CHIP need no GPU", target->name, cause.message);
}

static uint64_t hash_text(uint64_t seed, const char *text)
{
    return XXH3_64bits_withSeed(text, text ? strlen(text) + 1 : 0, seed);
}

/* All but the request that decides an answer. Mesa takes options from two files too. */
static uint64_t hash_driver(Arena *arena, const DriverTarget *target)
{
    const Bytes identity = greeting_write(arena, &target->greeting);
    uint64_t hash = hash_text(XXH3_64bits(identity.data, identity.size), VKREFIT_VERSION);
    const char *home = getenv("HOME");
    const char *files[] = {"/etc/drirc", arena_format(arena, "%s/.drirc", home ? home : "")};
    for (size_t i = 0; i < ARRAY_SIZE(files); i++)
        hash = hash_text(hash, file_read(arena, files[i], 1 << 20, &(size_t){0}, &(VkrefitError){0}));
    return hash;
}

DriverTarget *driver_target_open(Arena *arena, const char *name, const char *command, VkrefitError *error)
{
    DriverTarget *target = arena_new(arena, DriverTarget);
    target->name = arena_text(arena, name);
    if (!(mesa_driver_of_target(name) ? open_mesa : open_device_at_hand)(arena, target, command, error))
        return NULL;
    pthread_mutex_init(&target->lock, NULL);
    target->seed = hash_driver(arena, target);
    const char *base = file_xdg_folder(arena, "XDG_CACHE_HOME", ".cache");
    target->cache = (DiskCache){base ? arena_format(arena, "%s/drivers", base) : NULL, .limit = CACHE_LIMIT};
    return target;
}

const RecordDriver *driver_target_identity(const DriverTarget *target)
{
    return &target->greeting.driver;
}

/* ---- Compiling ---- */

static bool take_idle_worker(DriverTarget *target, Worker *worker)
{
    pthread_mutex_lock(&target->lock);
    bool found = target->idle_count > 0;
    if (found)
        *worker = target->idle[--target->idle_count];
    pthread_mutex_unlock(&target->lock);
    return found;
}

void driver_target_rest(DriverTarget *target)
{
    for (Worker worker; take_idle_worker(target, &worker);)
        worker_stop(&worker);
}

static void return_worker(DriverTarget *target, Worker *worker)
{
    pthread_mutex_lock(&target->lock);
    bool fits = target->idle_count < MOST_WORKERS;
    if (fits)
        target->idle[target->idle_count++] = *worker;
    pthread_mutex_unlock(&target->lock);
    if (!fits)
        worker_stop(worker);
}

/* An earlier pipeline may have left the damage that a worker dies of, so only a fresh one's crash counts. */
static Bytes ask_worker(Arena *arena, DriverTarget *target, Bytes request, VkrefitError *error)
{
    Worker worker;
    Bytes answer = {0};
    WorkerOutcome outcome = WORKER_CRASHED;
    if (take_idle_worker(target, &worker))
        outcome = worker_ask(arena, &target->launch, &worker, request, &answer, error);
    if (outcome == WORKER_CRASHED && worker_start(arena, &target->launch, &worker, &(Greeting){0}, error))
        outcome = worker_ask(arena, &target->launch, &worker, request, &answer, error);
    if (outcome == WORKER_ANSWERED)
        return_worker(target, &worker);
    return answer;
}

static bool find_answer(Arena *arena, DriverTarget *target, Bytes request, RecordPipeline *answer,
                        VkrefitError *error)
{
    uint64_t key = XXH3_64bits_withSeed(request.data, request.size, target->seed);
    Blob *kept = disk_cache_load(&target->cache, key);
    bool is_kept = kept && answer_read(arena, (Bytes){kept->words, kept->size}, answer);
    blob_release(kept);
    if (is_kept)
        return true;
    Bytes message = ask_worker(arena, target, request, error);
    if (!message.data)
        return false;
    if (!answer_read(arena, message, answer))
        return error_set(error, "the driver's answer is damaged");
    if (!record_has_failure(answer)) {
        disk_cache_save(&target->cache, key, message.data, message.size);
        disk_cache_trim(&target->cache);
    }
    return true;
}

/* A driver may take what is beyond our own compiler. */
static bool is_for_drivers(const RecordStage *stage)
{
    return !stage->skipped && stage->result.status != RECORD_INVALID && stage->info.stage &&
           stage->info.entry;
}

/* Returns the status for all stages if there is no answer. */
static RecordStatus compile(Arena *arena, DriverTarget *target, const RecordPipeline *pipeline,
                            const Bytes *substitutes, bool listings, RecordPipeline *answer,
                            VkrefitError *error)
{
    array_foreach (const RecordStage, stage, &pipeline->stages) {
        if (!is_for_drivers(stage)) {
            error_set(error, "a driver needs the whole pipeline, and its %s stage is %s",
                      vkrefit_stage_name(stage->info.stage), record_stage_status_name(stage->result.status));
            return RECORD_UNSUPPORTED;
        }
    }
    Bytes request = request_write(arena, pipeline, substitutes, listings, error);
    return request.data && find_answer(arena, target, request, answer, error) &&
                   answer->stages.count == pipeline->stages.count
               ? RECORD_OK
               : RECORD_FAILED;
}

const Bytes *driver_substitutes(Arena *arena, const VkrefitPipeline *optimized,
                                const RecordPipeline *pipeline)
{
    Bytes *substitutes = arena_array(arena, Bytes, pipeline->stages.count);
    for (size_t i = 0; i < pipeline->stages.count; i++) {
        const VkrefitStageResult *result = vkrefit_stage_result(optimized, i);
        if (result->status == VKREFIT_OK)
            substitutes[i] = (Bytes){result->code, result->code_size};
    }
    return substitutes;
}

void driver_target_compile(Arena *arena, DriverTarget *target, RecordPipeline *pipeline,
                           const Bytes *substitutes, bool listings)
{
    RecordPipeline answer;
    VkrefitError error = {"the driver's answer is for another pipeline"};
    RecordStatus status = compile(arena, target, pipeline, substitutes, listings, &answer, &error);
    RecordProgram refusal = {.status = status, .reason = arena_text(arena, error.message)};
    for (size_t i = 0; i < pipeline->stages.count; i++) {
        RecordStage *stage = &pipeline->stages.items[i];
        const RecordResult *given = status == RECORD_OK ? &answer.stages.items[i].result : NULL;
        for (size_t j = 0; is_for_drivers(stage) && j < (given ? given->programs.count : 1); j++) {
            RecordProgram program = given ? given->programs.items[j] : refusal;
            program.target = target->name;
            program.driver = &target->greeting.driver;
            program.is_of_substitute = substitutes && substitutes[i].data;
            if (given && pipeline->store && !pipeline->store->pipeline)
                program.caveat = pipeline->store->lacking;
            driver_explain_program(arena, &program);
            array_push(arena, &stage->result.programs, program);
        }
    }
}
