#include "work/targets.h"

#include "base/arenas.h"
#include "drivers/target.h"
#include "record/tune.h"

#include <pthread.h>
#include <string.h>

typedef struct Driver {
    struct Driver *next;
    const char *name;
    pthread_mutex_t opening;
    bool was_tried;
    DriverTarget *target;
    VkrefitError error; /* if there is no target */
    Arena arena;
} Driver;

static Driver *drivers;
static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;

/* They would end by themselves, but not count towards this command's time. */
static void end_workers(void)
{
    for (Driver *driver = drivers; driver; driver = driver->next) {
        if (driver->target)
            driver_target_rest(driver->target);
    }
}

static Driver *find_or_add(const char *name)
{
    pthread_mutex_lock(&list_lock);
    Driver *driver = drivers;
    while (driver && strcmp(driver->name, name) != 0)
        driver = driver->next;
    if (!drivers)
        atexit(end_workers);
    if (!driver) {
        driver = require(malloc(sizeof *driver));
        *driver = (Driver){drivers, .opening = PTHREAD_MUTEX_INITIALIZER, .arena = TOOL_ARENA};
        driver->name = arena_text(&driver->arena, name);
        drivers = driver;
    }
    pthread_mutex_unlock(&list_lock);
    return driver;
}

static const Driver *open_driver(const char *name)
{
    Driver *driver = find_or_add(name);
    pthread_mutex_lock(&driver->opening);
    if (!driver->was_tried)
        driver->target = driver_target_open(&driver->arena, name, NULL, &driver->error);
    driver->was_tried = true;
    pthread_mutex_unlock(&driver->opening);
    return driver;
}

const RecordDriver *targets_open_driver(const char *target, VkrefitError *error)
{
    const Driver *driver = open_driver(target);
    *error = driver->error;
    return driver->target ? driver_target_identity(driver->target) : NULL;
}

void targets_compile(Arena *arena, const char *target, RecordExtras extras, bool substitute,
                     const VkrefitPipeline *optimized, RecordPipeline *pipeline)
{
    if (!record_is_driver_target(target)) {
        require(record_generate(arena, target, extras, optimized, pipeline) ? pipeline : NULL);
        return;
    }
    const Driver *driver = open_driver(target);
    if (driver->target) {
        driver_target_compile(arena, driver->target, pipeline,
                              substitute ? driver_substitutes(arena, optimized, pipeline) : NULL,
                              extras.listings);
        return;
    }
    array_foreach (RecordStage, stage, &pipeline->stages) {
        array_push(arena, &stage->result.programs,
                   (RecordProgram){driver->name, .status = RECORD_FAILED, .reason = driver->error.message});
    }
}

bool targets_finish(Arena *arena, const RecordSetup *setup, const VkrefitPipeline *optimized,
                    RecordPipeline *pipeline)
{
    if (!record_finish(arena, setup, optimized, pipeline))
        return false;
    for (size_t i = 0; i < setup->driver_targets.count; i++)
        targets_compile(arena, setup->driver_targets.names[i], setup->extras, setup->substitute, optimized,
                        pipeline);
    return true;
}

static void ask_driver(void *user, Arena *arena, const char *target, const VkrefitPipeline *optimized,
                       RecordPipeline *pipeline)
{
    (void)user;
    targets_compile(arena, target, (RecordExtras){0}, true, optimized, pipeline);
}

VkrefitPipeline *targets_tune(Arena *arena, const RecordSetup *setup, const char *target,
                              RecordPipeline *pipeline, unsigned flags)
{
    return record_tune(arena, setup, &(RecordTuner){target, .ask_driver = ask_driver}, pipeline, flags);
}
