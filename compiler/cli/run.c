#include "cli/launch.h"
#include "cli/output.h"
#include "cli/pending.h"
#include "cli/settings.h"
#include "log/capture.h"
#include "log/report/escape.h"
#include "log/report/report.h"

#include <errno.h>
#include <libgen.h>
#include <string.h>
#include <unistd.h>

#define MANIFESTS "vulkan/implicit_layer.d"
#define SUMMARY_LENGTH 3

static const char description[] = "Runs a program under the layer, then prints a summary on standard error. "
                                  "An option that is not given is left to "
                                  "its VKREFIT_ variable.\n\n"
                                  "The exit status is the program's, and signals are passed on to it.";

static void set_variable(const char *name, const char *value)
{
    if (value && setenv(name, value, true) != 0)
        pool_require(NULL);
}

/* The game may change its working folder. */
static const char *absolute(const char *path)
{
    char *here = path[0] == '/' ? NULL : getcwd(NULL, 0);
    const char *whole = here ? pool_format(command_pool(), "%s/%s", here, path) : path;
    free(here);
    return whole;
}

/* The manifests lie beside the command's own folder, in the build tree and in an installation alike. Putting
 * them in front of XDG_DATA_DIRS is the one way that all loaders have of finding an implicit layer. */
static void expose_layer(void)
{
    char *command = realpath("/proc/self/exe", NULL);
    if (!command)
        command_fail("/proc/self/exe: %s", strerror(errno));
    const char *share = pool_format(command_pool(), "%s/share", dirname(dirname(command)));
    free(command);
    if (access(pool_format(command_pool(), "%s/" MANIFESTS, share), R_OK) != 0)
        command_fail("the layer is not installed beside this command: %s/" MANIFESTS ": %s", share,
                     strerror(errno));
    if (strchr(share, ':'))
        command_fail("%s: the Vulkan loader cannot search a folder with a colon in its name", share);
    const char *others = getenv("XDG_DATA_DIRS");
    set_variable("XDG_DATA_DIRS", pool_format(command_pool(), "%s:%s", share,
                                              others && *others ? others : "/usr/local/share:/usr/share"));
    set_variable("VKREFIT", "1");
}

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
        list_add(command_pool(), &rules, absolute(settings->rules.items[i]));
        if (strchr(rules.items[i], ':'))
            command_fail("%s: the layer cannot read a rule file with a colon in its path", rules.items[i]);
    }
    set_variable("VKREFIT_MODE", mode);
    set_variable("VKREFIT_MATH", settings->math);
    set_variable("VKREFIT_TARGETS", info.targets);
    set_variable("VKREFIT_RULES", rules.count ? strings_join(command_pool(), rules, ":") : NULL);
    set_variable("VKREFIT_DISABLE_RULES", info.disabled_rules);
    set_variable("VKREFIT_DISABLE_PASSES", info.disabled_passes);
    set_variable("VKREFIT_OPTIONS", info.options);
    set_variable("VKREFIT_QUIET", "1");
}

static const char *choose_folder(const char *folder, const char *program)
{
    if (!folder)
        folder = getenv("VKREFIT_DIR");
    if (!folder || !*folder)
        folder = log_capture_default_folder(command_pool(), program);
    if (!folder)
        command_fail("there is no home folder for the capture; give --dir");
    set_variable("VKREFIT_DIR", absolute(folder));
    return folder;
}

static void explain_silence(const char *program, const char *folder)
{
    const char *disabled = getenv("VKREFIT_DISABLE");
    if (disabled && *disabled)
        command_error("nothing was captured, because VKREFIT_DISABLE is set");
    else if (!log_make_folders(folder) || access(folder, W_OK) != 0)
        command_error("nothing was captured: %s: %s", folder, strerror(errno));
    else
        command_error("nothing was captured in %s: did %s use Vulkan? An OpenGL program needs zink "
                      "(MESA_LOADER_DRIVER_OVERRIDE=zink)",
                      folder, program);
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

static void conclude(const char *folder, Strings paths, bool quiet)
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
    if (read && !quiet)
        print_summary(&log);
    log_release(&log);
    log_names_release(&names);
}

int command_run(int argc, char **argv)
{
    Settings settings = {0};
    const char *mode = NULL, *folder = NULL;
    bool quiet = false;
    const Option options[] = {
        {"dir", "FOLDER", "the capture folder (default: $XDG_STATE_HOME/vkrefit/GAME)", .text = &folder,
         .letter = 'd'},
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
    folder = choose_folder(folder, game.items[0]);

    Strings old_logs = log_list_folder(command_pool(), folder), new_logs = {0};
    int status = launch_and_wait((char **)game.items);
    Strings logs = log_list_folder(command_pool(), folder);
    for (size_t i = 0; i < logs.count; i++) {
        if (!strings_contain(old_logs, logs.items[i]))
            list_add(command_pool(), &new_logs, logs.items[i]);
    }
    if (new_logs.count)
        conclude(folder, new_logs, quiet);
    else if (!quiet)
        explain_silence(game.items[0], folder);
    return launch_end_alike(status);
}
