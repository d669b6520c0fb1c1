#include "game/pending.h"

#include "base/arenas.h"
#include "base/messages.h"
#include "work/batch.h"
#include "work/output.h"

#include <string.h>

/* Returns the new log's path, or NULL. */
static const char *finish_file(const Inputs *inputs)
{
    const RecordPipeline *first = inputs->list.items->record;
    const char *path = process_finished_log(command_arena(), log_entry(first)->file);
    VkrefitError error;
    Output output;
    RecordSetup *setup = record_setup_create(first->settings ? first->settings : &(RecordSettings){0},
                                             (RecordExtras){0}, &error);
    bool written = setup && output_open(&output, path, &error);
    if (written) {
        batch_run(&(Batch){inputs, setup, first->settings, output.stream, "finishing", .quiet = true,
                           .as_captured = true});
        written = output_close(&output, &error);
    }
    record_setup_destroy(setup);
    if (!written)
        command_error("%s", error.message);
    return written ? path : NULL;
}

bool pending_finish(const Log *log, Strings *paths)
{
    size_t count = paths->count;
    for (size_t i = 0; i < count; i++) {
        Inputs inputs = {0};
        for (size_t j = 0; j < log->pipelines.count; j++) {
            const RecordPipeline *pipeline = log->pipelines.items[j];
            if (record_is_pending(pipeline) && strcmp(log_entry(pipeline)->file, paths->items[i]) == 0) {
                Input input = inputs_locate(&inputs, pipeline);
                array_push(command_arena(), &inputs.list, input);
            }
        }
        const char *path = inputs.list.count ? finish_file(&inputs) : NULL;
        if (path)
            array_push(command_arena(), paths, path);
    }
    return paths->count > count;
}
