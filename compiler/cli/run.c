#include "cli/environment.h"
#include "cli/expose.h"
#include "cli/launch.h"
#include "cli/output.h"
#include "cli/pending.h"
#include "cli/run_logs.h"
#include "cli/settings.h"
#include "log/capture.h"
#include "log/report/escape.h"
#include "log/report/report.h"

#include <errno.h>
#include <libgen.h>
#include <string.h>
#include <unistd.h>

#define SUMMARY_LENGTH 3

static const char description[] = "Runs a program under the layer, then prints a summary on standard error. "
                                  "An option that is not given is left to "
                                  "its VKREFIT_ variable.\n\n"
                                  "The exit status is the program's, and signals are passed on to it.";

static void export_settings(const Settings *settings, const char *mode)
{
    if (mode && strcmp(mode, "log") != 0 && strcmp(mode, "substitute") != 0)
        command_fail("--mode is log or substitute, not '%s'", mode);
    if (settings->check)
        command_fail("the layer has no checkers; use --check with `vkrefit compile` on the capture");
    for (size_t i = 0; i < settings->rules.count; i++) {
        if (output_is_pipe(settings->rules.items[i]))
            command_fail("%s: the game must be able to read the rules too, so save them in a file",
                         settings->rules.items[i]);
    }
    /* The layer would go on without a bad setting. Here it can be mended before the game starts. */
    log_setup_destroy(settings_create(settings));

    LogSetupInfo info = settings_info(settings);
    Strings rules = {0};
    for (size_t i = 0; i < settings->rules.count; i++) {
        list_add(command_pool(), &rules, environment_absolute_path(settings->rules.items[i]));
        if (strchr(rules.items[i], ':'))
            command_fail("%s: the layer cannot read a rule file with a colon in its path", rules.items[i]);
    }
    environment_set("VKREFIT_MODE", mode);
    environment_set("VKREFIT_MATH", settings->math);
    environment_set("VKREFIT_TARGETS", info.targets);
    environment_set("VKREFIT_RULES", rules.count ? strings_join(command_pool(), rules, ":") : NULL);
    environment_set("VKREFIT_DISABLE_RULES", info.disabled_rules);
    environment_set("VKREFIT_DISABLE_PASSES", info.disabled_passes);
    environment_set("VKREFIT_OPTIONS", info.options);
    environment_set("VKREFIT_QUIET", "1");
}

/* `folder` is NULL if it was the layer's choice. */
static void explain_silence(const char *program, const char *folder)
{
    if (getenv("VKREFIT_DISABLE"))
        command_error("nothing was captured, because VKREFIT_DISABLE is set");
    else if (folder && (!log_make_folders(folder) || access(folder, W_OK) != 0))
        command_error("nothing was captured: %s: %s", folder, strerror(errno));
    else
        command_error("nothing was captured: did %s make a Vulkan pipeline? An OpenGL program needs zink "
                      "(MESA_LOADER_DRIVER_OVERRIDE=zink)",
                      program);
}

static void print_summary(const Log *log)
{
    Report report;
    VkrefitError error;
    if (report_create(&report, NULL, log, (ReportOptions){.top = SUMMARY_LENGTH}, &error)) {
        fputs("\nvkrefit: ", stderr);
        report_print_summary(&report, stderr);
        fprintf(stderr, "\nThe whole report: vkrefit report %s\n",
                escape_line(&report.pool, escape_word(&report.pool, log->path)));
    }
    log_pool_release(&report.pool);
}

/* Returns whether the logs hold a pipeline. */
static bool conclude_folder(const char *folder, Strings paths, bool quiet)
{
    LogNames names = {0};
    const Log empty = {&names, command_error, .path = folder};
    Log log = empty;
    bool read = log_read_files(&log, paths);
    if (read && pending_finish(&log, &paths)) {
        log_release(&log);
        log = empty;
        read = log_read_files(&log, paths);
    }
    bool has_pipeline = read && log.pipelines.count;
    if (has_pipeline && !quiet)
        print_summary(&log);
    log_release(&log);
    log_names_release(&names);
    return has_pipeline;
}

/* A launcher and its game each have a folder by default. `typed` is the user's spelling of one, or NULL. */
static void conclude(Strings logs, const char *typed, bool quiet)
{
    LogPool *pool = command_pool();
    bool has_pipeline = false;
    for (size_t next = 0; next < logs.count;) {
        const char *folder = dirname(pool_string(pool, logs.items[next]));
        Strings paths = {0};
        for (; next < logs.count && strcmp(dirname(pool_string(pool, logs.items[next])), folder) == 0; next++)
            list_add(pool, &paths, logs.items[next]);
        has_pipeline |=
            conclude_folder(typed && output_is_same_file(typed, folder) ? typed : folder, paths, quiet);
    }
    if (!has_pipeline && !quiet)
        command_error("no pipeline was captured, though the layer was loaded; its log is %s", logs.items[0]);
}

int command_run(int argc, char **argv)
{
    Settings settings = {0};
    const char *mode = NULL, *folder = NULL;
    bool quiet = false;
    const Option options[] = {
        {"dir", "FOLDER",
         "the capture folder (default: the layer's dir setting, or $XDG_STATE_HOME/vkrefit/GAME)",
         .text = &folder, .letter = 'd'},
        {"mode", "MODE", "log (the default), or substitute to give the driver the optimized SPIR-V",
         .text = &mode},
        {"targets", "LIST", "the targets (default " LOG_DEFAULT_TARGETS "), or none",
         .names = &settings.targets},
        {"quiet", NULL, "print no summary", .flag = &quiet, .letter = 'q'},
        {0},
    };
    const Command command = {"run [OPTIONS] -- GAME [ARGUMENTS]",
                             description,
                             {options, settings_options(&settings)},
                             1,
                             SIZE_MAX,
                             true};
    Strings game = command_parse(&command, argc, argv);
    export_settings(&settings, mode);
    expose_layer();
    if (!folder)
        folder = environment_get("VKREFIT_DIR", NULL);
    /* The game may change its working folder. With no folder here, the layer chooses one. */
    RunLogs run = run_logs_begin(folder ? environment_absolute_path(folder) : NULL);
    environment_set("VKREFIT_DIR", run.folder);

    int status = launch_and_wait((char **)game.items);
    Strings logs = run_logs_end(&run);
    if (logs.count)
        conclude(logs, folder, quiet);
    else if (!quiet)
        explain_silence(game.items[0], run.folder);
    return launch_end_alike(status);
}
