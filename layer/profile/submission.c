#include "submission.h"

#include <stdlib.h>

/* ---- Errands ---- */

static void destroy_errand(Profiler *profiler, Errand *errand)
{
    profiler->next.DestroyFence(profiler->device->handle, errand->fence, NULL);
    profiler->next.DestroyCommandPool(profiler->device->handle, errand->pool, NULL);
    free(errand);
}

static bool fill_errand(Profiler *profiler, Errand *errand)
{
    const ProfileFunctions *next = &profiler->next;
    VkDevice device = profiler->device->handle;
    VkCommandPoolCreateInfo pool_info = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, NULL,
                                         VK_COMMAND_POOL_CREATE_TRANSIENT_BIT, errand->family};
    VkCommandPool pool;
    if (next->CreateCommandPool(device, &pool_info, NULL, &pool) != VK_SUCCESS)
        return false;
    errand->pool = pool;
    VkCommandBuffer buffers[2];
    VkCommandBufferAllocateInfo allocation = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, NULL, pool,
                                              VK_COMMAND_BUFFER_LEVEL_PRIMARY, ARRAY_SIZE(buffers)};
    VkFence fence;
    if (next->AllocateCommandBuffers(device, &allocation, buffers) != VK_SUCCESS ||
        profiler->set_loader_data(device, errand->before = buffers[0]) != VK_SUCCESS ||
        profiler->set_loader_data(device, errand->after = buffers[1]) != VK_SUCCESS ||
        next->CreateFence(device, &(VkFenceCreateInfo){.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO}, NULL,
                          &fence) != VK_SUCCESS)
        return false;
    errand->fence = fence;
    return true;
}

static bool reset_errand(Profiler *profiler, const Errand *errand)
{
    return profiler->next.ResetCommandPool(profiler->device->handle, errand->pool, 0) == VK_SUCCESS &&
           profiler->next.ResetFences(profiler->device->handle, 1, &errand->fence) == VK_SUCCESS;
}

static Errand *take_errand(Profiler *profiler, uint32_t family)
{
    profiler_lock(profiler);
    Errand **link = &profiler->idle_errands;
    while (*link && (*link)->family != family)
        link = &(*link)->next;
    Errand *errand = *link;
    if (errand)
        *link = errand->next;
    profiler_unlock(profiler);

    if (!errand && (errand = calloc(1, sizeof *errand)))
        errand->family = family;
    if (!errand || (errand->pool ? reset_errand(profiler, errand) : fill_errand(profiler, errand)))
        return errand;
    destroy_errand(profiler, errand);
    return NULL;
}

void errands_destroy(Profiler *profiler)
{
    while (profiler->idle_errands) {
        Errand *errand = profiler->idle_errands;
        profiler->idle_errands = errand->next;
        destroy_errand(profiler, errand);
    }
}

/* ---- What is submitted. These need the lock. ---- */

typedef void CountersAction(Submission *submission, Counters *counters);

static void for_all_counters(Submission *submission, CountersAction *action)
{
    array_foreach (Submitted *const, submitted, &submission->recordings) {
        array_foreach (Pass *const, pass, &(*submitted)->recording->passes) {
            array_foreach (Reading *const, reading, &(*pass)->readings)
                action(submission, (*reading)->counters);
        }
    }
}

static void switch_counters(Counters *counters, bool is_on)
{
    if (counters->is_on != is_on)
        ((VkrefitCounterMemory *)counters->memory->bytes)->is_on = counters->is_on = is_on;
}

static void start_reading(Submission *submission, Counters *counters)
{
    switch_counters(counters, true);
    counters->readers++;
    if (counters->is_stale &&
        array_push(&submission->arena, &submission->baselines, (Baseline){counters, submission->size}))
        submission->size += counters->size;
    counters->is_stale = false;
}

static void stop_reading(Submission *submission, Counters *counters)
{
    (void)submission;
    counters->readers--;
}

/* They may still move: work that is counted may be under way, or may follow before this has run. */
static void leave_unread(Submission *submission, Counters *counters)
{
    (void)submission;
    switch_counters(counters, counters->readers > 0);
    counters->is_stale = true;
}

static void add_recording(Submission *submission, HashSet *seen, const Queue *queue, Recording *recording)
{
    Arena *arena = &submission->arena;
    HashSlot *slot = hash_set_number_slot(arena, seen, (uintptr_t)recording);
    if (slot && slot->item) {
        ((Submitted *)slot->item)->repeats++;
        return;
    }
    Submitted *submitted = slot ? arena_new(arena, Submitted) : NULL;
    if (!submitted || !array_push(arena, &submission->recordings, submitted))
        return;
    *submitted = (Submitted){
        (uintptr_t)recording, recording_keep(recording), 1, arena_text(arena, queue->own_labels.path),
        queue->labels,        submission->size};
    slot->item = submitted;
    array_foreach (Pass *const, pass, &recording->passes)
        submission->size += (*pass)->size;
}

static void add_recordings(Submission *submission, Queue *queue, const VkCommandBuffer *handles, size_t count)
{
    const HashSet *buffers = &submission->profiler->device->objects[OBJECT_COMMAND_BUFFER];
    HashSet seen = {0};
    for (size_t i = 0; i < count; i++) {
        const CommandBuffer *commands = hash_set_find_number(buffers, (uintptr_t)handles[i]);
        Recording *recording = commands ? commands->state.recording : NULL;
        if (!recording || recording->arena.exhausted) {
            submission->arena.exhausted = true;
            return;
        }
        if (recording->passes.count)
            add_recording(submission, &seen, queue, recording);
        for (uint32_t closed = 0; closed < recording->closed_labels; closed++)
            labels_pop(&queue->labels);
        labels_push_all(&queue->labels, &recording->open_labels);
    }
}

/* ---- Our own submissions ---- */

static bool begin_copies(const Profiler *profiler, VkCommandBuffer commands)
{
    VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                     .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    if (profiler->next.BeginCommandBuffer(commands, &info) != VK_SUCCESS)
        return false;
    record_barrier(profiler, commands, true);
    return true;
}

static bool submit_copies(const Profiler *profiler, VkQueue queue, VkCommandBuffer commands, VkFence fence)
{
    record_barrier(profiler, commands, false);
    VkSubmitInfo info = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
    return profiler->next.EndCommandBuffer(commands) == VK_SUCCESS &&
           profiler->next.QueueSubmit(queue, 1, &info, fence) == VK_SUCCESS;
}

static bool submit_baselines(const Submission *submission, VkQueue queue)
{
    VkCommandBuffer commands = submission->errand->before;
    if (!begin_copies(submission->profiler, commands))
        return false;
    array_foreach (const Baseline, baseline, &submission->baselines)
        record_copy(submission->profiler, commands, baseline->counters->memory, submission->results,
                    baseline->offset, baseline->counters->size);
    return submit_copies(submission->profiler, queue, commands, VK_NULL_HANDLE);
}

static bool submit_results(const Submission *submission, VkQueue queue)
{
    const Profiler *profiler = submission->profiler;
    VkCommandBuffer commands = submission->errand->after;
    if (!begin_copies(profiler, commands))
        return false;
    array_foreach (Submitted *const, submitted, &submission->recordings) {
        size_t offset = (*submitted)->offset;
        array_foreach (Pass *const, pass, &(*submitted)->recording->passes) {
            if ((*pass)->snapshot)
                record_copy(profiler, commands, (*pass)->snapshot, submission->results, offset,
                            (*pass)->size);
            else
                record_snapshot(profiler, commands, *pass, submission->results, offset);
            offset += (*pass)->size;
        }
    }
    return submit_copies(profiler, queue, commands, submission->errand->fence);
}

/* ---- The steps ---- */

/* Returns whether it is to be counted. */
static bool gather(Submission *submission, Queue *queue, const VkCommandBuffer *handles, size_t count)
{
    Profiler *profiler = submission->profiler;
    profiler_lock(profiler);
    add_recordings(submission, queue, handles, count);
    profiler_unlock(profiler);
    submission->is_reading = submission->recordings.count && !profiler->has_failed &&
                             frames_place(profiler->device->session, &submission->record);
    profiler_lock(profiler);
    for_all_counters(submission, submission->is_reading ? start_reading : leave_unread);
    profiler_unlock(profiler);
    return submission->is_reading;
}

static bool prepare_reading(Submission *submission, VkQueue handle, uint32_t family)
{
    Profiler *profiler = submission->profiler;
    submission->results = heap_allocate(profiler, &profiler->snapshots, submission->size);
    submission->errand = take_errand(profiler, family);
    return submission->results && submission->errand &&
           (!submission->baselines.count || submit_baselines(submission, handle));
}

Submission *submission_begin(Profiler *profiler, VkQueue handle, const VkCommandBuffer *handles, size_t count)
{
    if (profiler->obstacle || !count)
        return NULL;
    Queue *queue = objects_find(profiler->device, OBJECT_QUEUE, (uintptr_t)handle);
    Submission *submission = queue && handles ? calloc(1, sizeof *submission) : NULL;
    if (!submission) {
        profiler_fail(profiler, "out of memory");
        return NULL;
    }
    submission->profiler = profiler;
    bool is_counted = gather(submission, queue, handles, count), is_whole = !submission->arena.exhausted;
    if (is_counted && is_whole && prepare_reading(submission, handle, queue->family))
        return submission;
    if (is_counted || !is_whole)
        profiler_fail(profiler, "the process or the GPU is short of memory");
    submission_destroy(submission);
    return NULL;
}

void submission_end(Submission *submission, VkQueue queue, VkResult games_result)
{
    if (!submission)
        return;
    submission->is_refused = games_result != VK_SUCCESS;
    if (submit_results(submission, queue)) {
        collector_add(submission->profiler, submission);
        return;
    }
    /* Once the profile has ended no errand is used again, so it does not matter if this one is pending. */
    profiler_fail(submission->profiler, "the driver refused the commands that read the counts back");
    submission_destroy(submission);
}

void submission_destroy(Submission *submission)
{
    Profiler *profiler = submission->profiler;
    profiler_lock(profiler);
    if (submission->is_reading)
        for_all_counters(submission, stop_reading);
    if (submission->errand) {
        submission->errand->next = profiler->idle_errands;
        profiler->idle_errands = submission->errand;
    }
    profiler_unlock(profiler);
    heap_free(profiler, &profiler->snapshots, submission->results);
    array_foreach (Submitted *const, submitted, &submission->recordings)
        recording_release((*submitted)->recording);
    arena_free(&submission->arena);
    free(submission);
}
