#include "batch.h"

#include "chain.h"
#include "describer.h"
#include "driver_targets.h"
#include "executables.h"
#include "profile/profile.h"
#include "recorder.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    Description *pipeline;     /* NULL if memory ran out */
    VkShaderModule *modules;   /* those that we made, for each own stage */
    bool changed;              /* the driver gets code other than the game's */
    bool put_off;              /* the game must ask again, with its SPIR-V and the will to wait */
    const char *no_statistics; /* why the driver was not asked for them, or NULL */
    Creation *counting;        /* in a profile */
} Item;

typedef struct {
    Batch batch;
    Item *items;
    char *infos; /* our copies, if any has to differ from the game's */
    Arena arena;
} Run;

/* The pipelines of a deferred call, waiting for their handles. */
typedef struct {
    Object object;
    const void *handles;
    uint32_t count;
    Object *created[];
} Deferred;

static uint64_t handle_at(const void *handles, uint32_t index)
{
    uint64_t handle;
    memcpy(&handle, (const char *)handles + index * sizeof handle, sizeof handle);
    return handle;
}

static const void *original_info(const Run *run, uint32_t index)
{
    return (const char *)run->batch.infos + index * run->batch.kind->info_size;
}

/* NULL when out of memory. */
static void *own_info(Run *run, uint32_t index)
{
    size_t size = run->batch.kind->info_size;
    if (!run->infos)
        run->infos = arena_copy(&run->arena, run->batch.infos, run->batch.count, size);
    return run->infos ? run->infos + index * size : NULL;
}

static Description *describe(const Run *run, uint32_t index)
{
    Description *pipeline =
        run->batch.kind->describe(&run->batch.device->describer, original_info(run, index));
    if (pipeline && pipeline->arena.exhausted) {
        description_destroy(pipeline);
        return NULL;
    }
    if (!pipeline)
        return NULL;
    pipeline->record.hash = record_pipeline_hash(&pipeline->record, pipeline->salt);
    pipeline->application = state_entry_keep(run->batch.device->application);
    pipeline->record.application = pipeline->application ? pipeline->application->hash : 0;
    if (run->batch.device->keep_original)
        pipeline->keep_original = run->batch.device->keep_original;
    return pipeline;
}

/* ---- Substituting ---- */

static const char *set_stage_identifier(Run *run, VkPipelineShaderStageCreateInfo *stage,
                                        const VkShaderModuleCreateInfo *module)
{
    Device *device = run->batch.device;
    VkShaderModuleIdentifierEXT *identifier = arena_allocate(&run->arena, 1, sizeof *identifier);
    VkPipelineShaderStageModuleIdentifierCreateInfoEXT *chained =
        chain_edit(&run->arena, &stage->pNext,
                   VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT);
    if (!identifier || !chained)
        return "the identifier is chained behind a struct that this build does not know";
    identifier->sType = VK_STRUCTURE_TYPE_SHADER_MODULE_IDENTIFIER_EXT;
    device->next.GetShaderModuleCreateInfoIdentifierEXT(device->handle, module, identifier);
    chained->pIdentifier = identifier->identifier;
    chained->identifierSize = identifier->identifierSize;
    return NULL;
}

/* The code goes in the way that the game's came. Returns NULL, or why it cannot. */
static const char *set_stage_code(Run *run, VkPipelineShaderStageCreateInfo *stage, Substitute code,
                                  VkShaderModule *made)
{
    VkShaderModuleCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .pCode = code.code, .codeSize = code.size};
    if (describer_find_identifier(stage))
        return set_stage_identifier(run, stage, &info);
    if (!stage->module) {
        VkShaderModuleCreateInfo *chained =
            chain_edit(&run->arena, &stage->pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
        if (!chained)
            return "the SPIR-V is chained behind a struct that this build does not know";
        chained->pCode = code.code;
        chained->codeSize = code.size;
        return NULL;
    }
    Device *device = run->batch.device;
    if (device->next.CreateShaderModule(device->handle, &info, run->batch.allocator, made) != VK_SUCCESS) {
        *made = VK_NULL_HANDLE;
        return "the driver refused the substitute module";
    }
    stage->module = *made;
    return NULL;
}

static void keep_original(RecordStage *stage, const char *reason)
{
    stage->substituted = false;
    stage->replacement = 0;
    stage->not_substituted = reason;
}

static void substitute(Run *run, uint32_t index)
{
    Item *item = &run->items[index];
    const BatchKind *kind = run->batch.kind;
    size_t count = item->pipeline->own_stage_count;
    void *info = own_info(run, index);
    VkPipelineShaderStageCreateInfo *stages =
        info && kind->own_stages ? kind->own_stages(&run->arena, info, count) : NULL;
    item->modules = arena_allocate(&run->arena, count, sizeof *item->modules);
    if (run->arena.exhausted)
        return;

    const Device *device = run->batch.device;
    bool is_complete;
    const Substitute *substitutes =
        substitute_choose(device->session, (TuningGpu){device->name, device->driver_version}, item->pipeline,
                          &run->arena, &is_complete);
    item->put_off = item->pipeline->flags & VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT &&
                    !device->keep_original && (!is_complete || item->pipeline->has_unknown_identifier);
    for (size_t i = 0; substitutes && !item->put_off && i < count; i++) {
        if (!substitutes[i].code)
            continue;
        const char *problem = NULL;
        if (stages) {
            problem = set_stage_code(run, &stages[i], substitutes[i], &item->modules[i]);
        } else {
            VkShaderCreateInfoEXT *shader = info;
            shader->pCode = substitutes[i].code;
            shader->codeSize = substitutes[i].size;
        }
        item->pipeline->record.stages.items[i].substituted = true;
        if (problem)
            keep_original(&item->pipeline->record.stages.items[i], problem);
        item->changed |= !problem;
    }
}

static void count(Run *run, uint32_t index)
{
    Item *item = &run->items[index];
    item->counting = creation_begin(&run->batch, item->pipeline, own_info(run, index), &run->arena);
    item->changed |= creation_has_changed_info(item->counting);
    item->put_off |= item->counting && item->pipeline->has_unknown_identifier &&
                     item->pipeline->flags & VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT;
}

static void hide_capture_flags(Run *run, uint32_t index)
{
    const Device *device = run->batch.device;
    if (device->offers_executables && !device->driver_has_executables &&
        run->batch.kind->object == OBJECT_PIPELINE && own_info(run, index))
        executables_hide_flags(&run->arena, own_info(run, index));
}

/* After an error, gives the changed items that failed their own code back. Returns whether there were any. */
static bool revert_failures(Run *run)
{
    /* A driver that does not say which failed puts them all under suspicion. */
    bool any_failed = false;
    for (uint32_t i = 0; i < run->batch.count; i++)
        any_failed |= !handle_at(run->batch.handles, i);

    bool reverted = false;
    for (uint32_t i = 0; i < run->batch.count; i++) {
        Item *item = &run->items[i];
        if (!item->changed || (any_failed && handle_at(run->batch.handles, i)))
            continue;
        memcpy(own_info(run, i), original_info(run, i), run->batch.kind->info_size);
        hide_capture_flags(run, i);
        for (size_t j = 0; j < item->pipeline->own_stage_count; j++) {
            if (item->pipeline->record.stages.items[j].substituted)
                keep_original(&item->pipeline->record.stages.items[j],
                              "the driver refused the substituted pipeline");
        }
        creation_give_up(item->counting);
        item->changed = false;
        reverted = true;
    }
    return reverted;
}

static void destroy_handles(const Batch *batch)
{
    Device *device = batch->device;
    for (uint32_t i = 0; i < batch->count; i++) {
        uint64_t handle = handle_at(batch->handles, i);
        if (handle && batch->kind->object == OBJECT_SHADER)
            device->next.DestroyShaderEXT(device->handle, (VkShaderEXT)handle, batch->allocator);
        else if (handle)
            device->next.DestroyPipeline(device->handle, (VkPipeline)handle, batch->allocator);
    }
}

/* Returns whether any create info had been changed. */
static bool stop_asking_of_failures(Run *run, char *asking, const char *infos)
{
    size_t size = run->batch.kind->info_size;
    bool stopped = false;
    for (uint32_t i = 0; i < run->batch.count; i++) {
        if (handle_at(run->batch.handles, i) || memcmp(asking + i * size, infos + i * size, size) == 0)
            continue;
        memcpy(asking + i * size, infos + i * size, size);
        run->items[i].no_statistics = "the driver would not make it with statistics" DRIVER_TARGETS_OFFLINE;
        stopped = true;
    }
    return stopped;
}

/* Asks for statistics too, if the driver is a target. What then fails, or is missing from a cache, is made as
 * the game asked. */
static VkResult call_driver(Run *run, const Batch *batch, const void *infos)
{
    const char *obstacle = "out of memory";
    char *asking = NULL;
    if (batch->kind->object == OBJECT_SHADER)
        obstacle = "Vulkan gives no statistics for a shader object" DRIVER_TARGETS_OFFLINE;
    else if (profile_is_counting(batch->device))
        obstacle = "the driver got shaders that count" DRIVER_TARGETS_OFFLINE;
    else if (batch->operation)
        obstacle = "the game deferred its creation" DRIVER_TARGETS_OFFLINE;
    else if (batch->device->driver && !batch->device->lacks_statistics)
        asking = arena_copy(&run->arena, infos, batch->count, batch->kind->info_size);
    for (uint32_t i = 0; i < batch->count; i++)
        run->items[i].no_statistics =
            asking ? driver_targets_ask(&run->arena, asking + i * batch->kind->info_size) : obstacle;
    if (!asking)
        return batch->kind->create(batch, infos);
    for (;;) {
        memset(batch->handles, 0, batch->count * sizeof(uint64_t));
        VkResult result = batch->kind->create(batch, asking);
        if (result == VK_SUCCESS || !stop_asking_of_failures(run, asking, infos))
            return result;
        destroy_handles(batch);
    }
}

/* The driver is asked for such items too, since the others may refer to them by index. It will not compile
 * them, but it may have the game's own code in its cache. */
static VkResult withdraw_put_off_items(const Run *run, VkResult result)
{
    const Batch *batch = &run->batch;
    bool returned_early = false;
    for (uint32_t i = 0; i < batch->count; i++) {
        const Item *item = &run->items[i];
        if (!item->put_off && !returned_early)
            continue;
        returned_early |=
            item->put_off && item->pipeline->flags & VK_PIPELINE_CREATE_EARLY_RETURN_ON_FAILURE_BIT;
        VkPipeline *handle = (VkPipeline *)batch->handles + i;
        if (*handle)
            batch->device->next.DestroyPipeline(batch->device->handle, *handle, batch->allocator);
        *handle = VK_NULL_HANDLE;
        result = result < 0 ? result : VK_PIPELINE_COMPILE_REQUIRED;
    }
    return result;
}

/* A retry repeats the whole batch, since its items may refer to each other by index. The call is never
 * deferred, as Vulkan allows, so that a refusal can be answered before the game sees it. */
static VkResult create_substituted(Run *run)
{
    Batch batch = run->batch;
    batch.operation = VK_NULL_HANDLE;
    for (;;) {
        memset(batch.handles, 0, batch.count * sizeof(uint64_t));
        VkResult result = call_driver(run, &batch, run->infos);
        if (result >= 0 || !revert_failures(run)) {
            result = withdraw_put_off_items(run, result);
            return result == VK_SUCCESS && run->batch.operation ? VK_OPERATION_NOT_DEFERRED_KHR : result;
        }
        destroy_handles(&batch);
    }
}

/* ---- Remembering and logging ---- */

static void release_created(Object *object)
{
    Created *created = (Created *)object;
    executables_destroy(created->executables);
    description_destroy(created->description);
    creation_forget(created->profiled);
}

/* `handle` is 0 if the driver has not made it yet. */
static Object *remember(const Batch *batch, Item *item, uint64_t handle)
{
    const Description *pipeline = item->pipeline;
    bool needs_code = batch->device->offers_executables || batch->kind->object == OBJECT_SHADER ||
                      pipeline->flags & VK_PIPELINE_CREATE_2_CAPTURE_DATA_BIT_KHR;
    Created *created = malloc(sizeof *created);
    if (!created)
        return NULL;
    *created = (Created){
        .object.release = release_created,
        .hash = pipeline->record.hash,
        .logged = pipeline->record.stages.count > 0,
        .description = pipeline->record.library || needs_code ? description_clone(pipeline) : NULL,
        .profiled = creation_end(item->counting, handle),
    };
    item->counting = NULL;
    /* A game may hold tens of thousands of libraries, and their code is in the capture folder. */
    if (created->description && !needs_code)
        description_drop_code(created->description);
    return &created->object;
}

static void release_deferred(Object *object)
{
    Deferred *deferred = (Deferred *)object;
    for (uint32_t i = 0; i < deferred->count; i++)
        object_destroy(deferred->created[i]);
}

static void defer(const Run *run)
{
    const Batch *batch = &run->batch;
    Deferred *deferred = malloc(sizeof *deferred + batch->count * sizeof *deferred->created);
    if (!deferred)
        return;
    *deferred =
        (Deferred){.object.release = release_deferred, .handles = batch->handles, .count = batch->count};
    for (uint32_t i = 0; i < batch->count; i++)
        deferred->created[i] = run->items[i].pipeline ? remember(batch, &run->items[i], 0) : NULL;
    objects_remove(batch->device, OBJECT_DEFERRED_OPERATION, HANDLE_BITS(batch->operation));
    objects_add(batch->device, OBJECT_DEFERRED_OPERATION, HANDLE_BITS(batch->operation), &deferred->object);
}

/* All under the lock: as soon as any thread hears of completion, the game may free its array of handles. */
void batch_complete_deferred(Device *device, VkDeferredOperationKHR operation)
{
    HashSet *operations = &device->objects[OBJECT_DEFERRED_OPERATION];
    pthread_mutex_lock(&device->lock);
    Deferred *deferred = hash_set_find_number(operations, HANDLE_BITS(operation));
    if (deferred) {
        hash_set_remove_number(operations, deferred);
        for (uint32_t i = 0; i < deferred->count; i++) {
            uint64_t handle = handle_at(deferred->handles, i);
            deferred->created[i] = objects_add_locked(device, OBJECT_PIPELINE, handle, deferred->created[i]);
        }
    }
    pthread_mutex_unlock(&device->lock);
    object_destroy((Object *)deferred);
}

static void finish_item(Run *run, uint32_t index, VkResult result)
{
    Device *device = run->batch.device;
    Description *pipeline = run->items[index].pipeline;
    const VkShaderModule *modules = run->items[index].modules;
    for (size_t i = 0; modules && i < pipeline->own_stage_count; i++) {
        if (modules[i])
            device->next.DestroyShaderModule(device->handle, modules[i], run->batch.allocator);
    }

    bool deferred = result == VK_OPERATION_DEFERRED_KHR;
    uint64_t handle = deferred ? 0 : handle_at(run->batch.handles, index);
    Object *created = handle ? remember(&run->batch, &run->items[index], handle) : NULL;
    creation_forget(creation_end(run->items[index].counting, 0));
    /* With no handle and no error, the driver has only put the pipeline off, and the game will ask again. */
    if (pipeline->record.stages.count && (handle || deferred || result < 0)) {
        driver_targets_add_programs(device, pipeline, handle,
                                    handle || deferred ? run->items[index].no_statistics
                                                       : "the driver refused it");
        recorder_add_device(device->session, atomic_exchange(&device->event, NULL));
        recorder_add_pipeline(device->session, pipeline, !handle && !deferred);
    } else {
        description_destroy(pipeline);
    }
    if (created)
        objects_add(device, run->batch.kind->object, handle, created);
}

VkResult batch_run(Batch batch)
{
    Run run = {.batch = batch};
    run.items = arena_allocate(&run.arena, batch.count, sizeof *run.items);
    if (!run.items)
        return batch.kind->create(&batch, batch.infos);

    bool changed = false;
    for (uint32_t i = 0; i < batch.count; i++) {
        Item *item = &run.items[i];
        item->pipeline = describe(&run, i);
        hide_capture_flags(&run, i);
        if (item->pipeline && item->pipeline->own_stage_count && substitute_is_on(batch.device->session))
            substitute(&run, i);
        if (item->pipeline && batch.device->profiler)
            count(&run, i);
        changed |= item->changed || item->put_off;
    }

    /* A deferred call goes on reading its create infos, so it gets the game's. */
    const void *infos = run.infos && !batch.operation ? run.infos : batch.infos;
    VkResult result = changed ? create_substituted(&run) : call_driver(&run, &batch, infos);
    if (result == VK_OPERATION_DEFERRED_KHR)
        defer(&run);
    for (uint32_t i = 0; i < batch.count; i++) {
        if (run.items[i].pipeline)
            finish_item(&run, i, result);
    }
    arena_free(&run.arena);
    return result;
}
