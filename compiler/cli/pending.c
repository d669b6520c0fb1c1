#include "cli/pending.h"

#include "cli/batch.h"
#include "cli/output.h"
#include "cli/settings.h"

#include <string.h>

/* Returns the new log's path, or NULL. */
static const char *finish_file(const Inputs *inputs)
{
    const LoggedPipeline *first = inputs->list.items->record;
    const char *path = process_finished_log(command_pool(), first->file);
    Settings settings = settings_from_json(first->settings);
    LogSetupInfo info = settings_info(&settings);
    VkrefitError error;
    Output output;
    LogSetup *setup = log_setup_create(&info, &error);
    bool written = setup && output_open(&output, path, &error);
    if (written) {
        batch_run(&(Batch){inputs, setup, first->settings, output.stream, "finishing", .quiet = true,
                           .as_captured = true});
        written = output_close(&output, &error);
    }
    log_setup_destroy(setup);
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
            const LoggedPipeline *pipeline = log->pipelines.items[j];
            if (log_is_pending(pipeline) && strcmp(pipeline->file, paths->items[i]) == 0) {
                Input input = inputs_locate(&inputs, pipeline);
                list_add(command_pool(), &inputs.list, input);
            }
        }
        const char *path = inputs.list.count ? finish_file(&inputs) : NULL;
        if (path)
            list_add(command_pool(), paths, path);
    }
    return paths->count > count;
}
