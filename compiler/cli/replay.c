#include "cli/replay.h"

#include "log/read/json.h"

#include <string.h>

static const ReplaySetup *find_setup(Replayer *replayer, const char *json)
{
    /* Logs store each text of settings once. */
    for (size_t i = 0; i < replayer->setups.count; i++) {
        if (replayer->setups.items[i]->settings == json)
            return replayer->setups.items[i];
    }
    Settings settings = settings_from_json(json);
    settings.targets = (Strings){0};
    settings.listings = settings.source_lines = true;
    for (size_t i = 0; vkrefit_target_name(i); i++) {
        if (strings_contain(replayer->targets, vkrefit_target_name(i)))
            list_add(command_pool(), &settings.targets, vkrefit_target_name(i));
    }
    if (!settings.targets.count)
        list_add(command_pool(), &settings.targets, "none");

    LogSetupInfo info = settings_info(&settings);
    ReplaySetup *setup = pool_new(command_pool(), ReplaySetup);
    setup->settings = json;
    setup->setup = log_setup_create(&info, &setup->error);
    list_add(command_pool(), &replayer->setups, setup);
    return setup;
}

Replay replay_prepare(Replayer *replayer, const LoggedPipeline *pipeline)
{
    return (Replay){inputs_locate(&replayer->inputs, pipeline), find_setup(replayer, pipeline->settings)};
}

void replay_release(Replayer *replayer)
{
    for (size_t i = 0; i < replayer->setups.count; i++)
        log_setup_destroy(replayer->setups.items[i]->setup);
    inputs_release(&replayer->inputs);
}

bool replay_run(LogPool *pool, const Replayer *replayer, const Replay *replay, ReplayResult *result,
                VkrefitError *error)
{
    const LogSetup *setup = replay->setup->setup;
    if (!setup)
        return log_fail(error, "the log's settings cannot be used again: %s", replay->setup->error.message);
    if (!inputs_load(pool, &replayer->inputs, &replay->input, &result->pipeline, error))
        return false;
    result->optimized = pool_require(log_optimize(setup, &result->pipeline));
    result->stages = pool_require(log_results(setup, &result->pipeline, result->optimized));
    return true;
}

static bool program_agrees(const LogNames *names, const LoggedProgram *logged, json_object *program)
{
    uint64_t hash;
    if (!log_parse_hash(json_text(program, "hash"), &hash) || (logged->hash && hash != logged->hash))
        return false;
    json_object *statistics = json_object_object_get(program, "stats");
    list_foreach (LoggedCounter, counter, &logged->statistics) {
        if (json_number(statistics, names->list.items[counter->name]) != counter->value)
            return false;
    }
    return true;
}

bool replay_agrees(const LogNames *names, const LoggedPipeline *logged, json_object *stages)
{
    for (size_t i = 0; i < logged->stages.count; i++) {
        json_object *targets = json_object_object_get(json_item(stages, i), "targets");
        list_foreach (LoggedProgram, program, &logged->stages.items[i].programs) {
            json_object *again = json_object_object_get(targets, program->target);
            if (program->ok && again && !program_agrees(names, program, again))
                return false;
        }
    }
    return true;
}
