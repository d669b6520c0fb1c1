#include "cli/replay.h"
#include "cli/run_choice.h"
#include "log/read/json.h"
#include "log/report/escape.h"
#include "log/report/origin.h"

#include <string.h>

static const char description[] =
    "Prints one pipeline of a log or capture folder: for each stage its SPIR-V before and after, and each "
    "target's statistics and listing, with source lines where the module has debug information.\n\n"
    "PIPELINE is its hash, or any part of a hash, name or path that no other pipeline has. It is compiled "
    "again "
    "with the settings in the log, so its modules must still be where they were.";

typedef struct {
    Strings targets;
    const char *stage, *run;
    bool no_spirv;
} Request;

typedef LIST(const LoggedPipeline *) Candidates;

static bool equals(const char *text, const char *other)
{
    return text && strcasecmp(text, other) == 0;
}

/* A whole hash or name wins over the start of a hash, and that over any other part. */
static int rate_match(const LoggedPipeline *pipeline, const char *wanted)
{
    if (equals(pipeline->id, wanted) || equals(pipeline->name, wanted) || equals(pipeline->source, wanted))
        return 3;
    return strncasecmp(pipeline->id, wanted, strlen(wanted)) == 0 ? 2 : report_matches(pipeline, wanted);
}

static const LoggedPipeline *choose_pipeline(const Log *log, const char *wanted)
{
    enum { MOST_SUGGESTIONS = 10 };
    Candidates candidates = {0};
    int best = 1;
    for (size_t i = 0; i < log->copies.count; i++) {
        if (equals(log->copies.items[i]->source, wanted))
            return log->copies.items[i];
    }
    for (size_t i = 0; i < log->pipelines.count; i++) {
        int rating = rate_match(log->pipelines.items[i], wanted);
        if (rating > best)
            candidates = (Candidates){0};
        best = rating > best ? rating : best;
        if (rating == best)
            list_add(command_pool(), &candidates, log->pipelines.items[i]);
    }
    if (candidates.count == 1)
        return candidates.items[0];
    run_choice_announce(log);
    if (!candidates.count)
        command_error("%s has no pipeline%s%s%s", log->path, *wanted ? " that matches '" : "", wanted,
                      *wanted ? "'" : "");
    else
        command_error("%zu pipelines match; name one by its hash, such as:", candidates.count);
    for (size_t i = 0; i < candidates.count && i < MOST_SUGGESTIONS; i++)
        command_error("  %s  %s", candidates.items[i]->id, report_title(command_pool(), candidates.items[i]));
    return NULL;
}

static const char *safe(const char *text)
{
    return escape_line(command_pool(), text ? text : "unknown");
}

static void print_counters(const LogNames *names, const char *title, LoggedCounters counters)
{
    if (counters.count)
        printf("%s:\n", title);
    list_foreach (LoggedCounter, counter, &counters)
        printf("  %-34s %8" PRIu64 "\n", safe(names->list.items[counter->name]), (uint64_t)counter->value);
}

static void print_spirv(const char *stage, const char *when, const void *code, size_t size)
{
    char *text = code ? vkrefit_disassemble_spirv(code, size) : NULL;
    if (!text)
        return;
    printf("\n---- %s: SPIR-V %s ----\n", stage, when);
    escape_print_lines(stdout, text);
    free(text);
}

static void print_program(const LogNames *names, const char *stage, const LoggedProgram *program,
                          const char *listing)
{
    printf("\n---- %s: %s ----\n", stage, safe(program->target));
    if (program->ok) {
        Assessment assessment = family_assess(names, program);
        printf("Cost %" PRIu64 ", limited by %s (%s)\n", assessment.cost, family_limit_text(assessment.limit),
               assessment.evidence);
    } else {
        printf("%s: %s\n", safe(program->status), safe(program->reason));
    }
    print_counters(names, "Statistics (static)", program->statistics);
    print_counters(names, "Rules", program->rules);
    if (listing) {
        putchar('\n');
        escape_print_lines(stdout, listing);
    }
}

/* `again` is empty if the pipeline could not be compiled again. */
static void print_stage(const Request *request, const LogNames *names, const LoggedStage *stage, size_t index,
                        const ReplayResult *again)
{
    const char *name = safe(stage->stage);
    printf("\n==== %s: entry point %s, module %s", name, safe(stage->entry), safe(stage->module));
    if (stage->name)
        printf(" (%s)", safe(stage->name));
    printf(" ====\n%s", safe(stage->status));
    if (stage->reason)
        printf(": %s", safe(stage->reason));
    if (stage->instructions_before)
        printf(": %u -> %u SPIR-V instructions", stage->instructions_before, stage->instructions_after);
    puts(stage->substituted ? ", substituted" : "");
    if (stage->validator_message)
        printf("The validator rejects it: %s\n", safe(stage->validator_message));
    print_counters(names, "Rules", stage->rules);

    if (again->optimized && index < again->pipeline.info.stage_count && !request->no_spirv) {
        const VkrefitStageInfo *info = &again->pipeline.info.stages[index];
        const VkrefitStageResult *result = vkrefit_stage_result(again->optimized, index);
        print_spirv(name, "before", info->code, info->code_size);
        print_spirv(name, "after", result->code, result->code_size);
    }
    json_object *targets = json_object_object_get(json_item(again->stages, index), "targets");
    list_foreach (LoggedProgram, program, &stage->programs) {
        if (strings_contain(request->targets, program->target))
            print_program(names, name, program,
                          json_text(json_object_object_get(targets, program->target), "listing"));
    }
}

static bool print_pipeline(const Request *request, const Log *log, const LoggedPipeline *pipeline)
{
    const LogNames *names = log->names;
    Replayer replayer = {.targets = request->targets};
    Replay replay = replay_prepare(&replayer, pipeline);
    ReplayResult again = {0};
    VkrefitError error;
    bool replayed = replay_run(command_pool(), &replayer, &replay, &again, &error);

    printf("Pipeline %s (%s): %s\n", safe(pipeline->id), safe(pipeline->kind),
           safe(report_title(command_pool(), pipeline)));
    const char *origin = origin_describe(command_pool(), log);
    if (origin)
        printf("Shown: %s\n", safe(origin));
    for (size_t i = 0; i < pipeline->stages.count; i++) {
        if (!request->stage || strcmp(request->stage, pipeline->stages.items[i].stage) == 0)
            print_stage(request, names, &pipeline->stages.items[i], i, &again);
    }
    fflush(stdout);
    if (!replayed)
        command_error("no SPIR-V and no listings: %s", error.message);
    else if (!replay_agrees(names, pipeline, again.stages))
        command_error(
            "the listings differ from the logged code: the compiler or a rule file has changed since");
    else if (log_is_pending(pipeline))
        command_error("the pipeline is pending, so it has no listings: `vkrefit compile` finishes it");

    json_object_put(again.stages);
    if (again.optimized)
        vkrefit_pipeline_destroy(again.optimized);
    replay_release(&replayer);
    return replayed;
}

/* Returns false, having complained, if the request names what the pipeline lacks. */
static bool complete_request(Request *request, const LoggedPipeline *pipeline)
{
    Strings logged = {0};
    bool has_stage = !request->stage;
    list_foreach (LoggedStage, stage, &pipeline->stages) {
        has_stage |= equals(request->stage, stage->stage);
        list_foreach (LoggedProgram, program, &stage->programs) {
            if (!strings_contain(logged, program->target))
                list_add(command_pool(), &logged, program->target);
        }
    }
    const char *missing = has_stage ? NULL : request->stage;
    for (size_t i = 0; i < request->targets.count; i++)
        missing = strings_contain(logged, request->targets.items[i]) ? missing : request->targets.items[i];
    if (missing)
        command_error("pipeline %s has nothing for '%s'", pipeline->id, missing);
    if (!request->targets.count)
        request->targets = logged;
    return !missing;
}

static bool has_match(const Log *log, const char *wanted)
{
    for (size_t i = 0; i < log->pipelines.count; i++) {
        if (rate_match(log->pipelines.items[i], wanted))
            return true;
    }
    return false;
}

/* Unless a run is asked for, a pipeline that the last one lacks is looked for in all. */
static bool read_log(Log *log, const char *path, const Request *request, const char *wanted)
{
    const Log empty = *log;
    if (!log_read(log, path))
        return false;
    if (request->run || log->runs.count < 2 || has_match(log, wanted))
        return true;
    log_release(log);
    *log = empty;
    log->run = RUNS_ALL;
    return log_read(log, path);
}

int command_show(int argc, char **argv)
{
    Request request = {0};
    const Option options[] = {
        {"targets", "LIST", "only these targets", .names = &request.targets},
        {"stage", "STAGE", "only this stage, such as fragment", .text = &request.stage},
        {"run", "RUN", RUN_CHOICE_HELP, .text = &request.run},
        {"no-spirv", NULL, "leave out the SPIR-V", .flag = &request.no_spirv},
        {0},
    };
    const Command command = {"show [OPTIONS] LOG [PIPELINE]", description, {options}, 1, 2, false};
    Strings operands = command_parse(&command, argc, argv);
    if (request.stage)
        request.stage = vkrefit_stage_name(module_parse_stage(request.stage));

    LogNames names = {0};
    Log log = {&names, .complain = command_error, .run = run_choice_parse(request.run)};
    const LoggedPipeline *pipeline = NULL;
    const char *wanted = operands.count > 1 ? operands.items[1] : "";
    if (read_log(&log, operands.items[0], &request, wanted))
        pipeline = choose_pipeline(&log, wanted);
    int status = EXIT_TROUBLE;
    if (pipeline && complete_request(&request, pipeline))
        status =
            print_pipeline(&request, &log, pipeline) && !log.damaged_lines ? EXIT_SUCCESS : EXIT_BAD_INPUT;
    log_release(&log);
    log_names_release(&names);
    return status;
}
