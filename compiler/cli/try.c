#include "cli/batch.h"
#include "cli/environment.h"
#include "cli/output.h"
#include "cli/presentation.h"
#include "cli/settings.h"
#include "log/report/escape.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static const char description[] = "Proves the rules in RULES, compiles each INPUT without and with them, and "
                                  "prints the comparison. An INPUT is "
                                  "what `vkrefit compile` takes.\n\n"
                                  "If a rule is not proved, nothing is compiled and the exit status is that "
                                  "of `vkrefit prove`. Otherwise it is 1 "
                                  "if an input was bad or a --fail-on condition holds.";

/* A file without a name, so that nothing is left however the command ends. */
static FILE *open_scratch_file(void)
{
    const char *path;
    int file = environment_temporary_file(&path);
    if (file < 0)
        command_fail("%s: %s", path, strerror(errno));
    unlink(path);
    return pool_require(fdopen(file, "w"));
}

static const char *path_of(FILE *scratch)
{
    return pool_format(command_pool(), "/proc/self/fd/%d", fileno(scratch));
}

/* Everything is read more than once, so what comes through a pipe is kept in a file. */
static void save_pipes(Strings paths)
{
    for (size_t i = 0; i < paths.count; i++) {
        if (!output_is_pipe(paths.items[i]))
            continue;
        size_t size;
        VkrefitError error;
        const void *bytes = module_read(command_pool(), paths.items[i], &size, &error);
        if (!bytes)
            command_fail("%s", error.message);
        FILE *copy = open_scratch_file();
        if (fwrite(bytes, 1, size, copy) != size || fflush(copy) != 0)
            command_fail("a temporary file: %s", strerror(errno));
        paths.items[i] = path_of(copy);
    }
}

/* Returns whether an input was bad. */
static bool compile_into(Log *log, Batch batch, const Settings *settings)
{
    LogSetup *setup = settings_create(settings);
    batch.setup = setup;
    batch.settings = settings_to_json(settings);
    batch_run(&batch);
    if (ferror(batch.log))
        command_fail("a temporary file: %s", strerror(errno));
    log_setup_destroy(setup);
    if (!log_read(log, path_of(batch.log)))
        exit(EXIT_TROUBLE);
    log->path = batch.label;
    return batch.has_bad;
}

/* Selects no rule: this is how the library lists them. */
static bool note_if_idle(void *names, const char *rule)
{
    if (log_names_find(names, rule) < 0)
        command_error("rule %s never fired", rule);
    return false;
}

static int compare(const Presentation *presentation, const Inputs *inputs, const Settings *without,
                   const Settings *with, Strings operands)
{
    LogNames names = {0};
    Log before = {&names, .complain = command_error}, after = before;
    FILE *first = open_scratch_file(), *second = open_scratch_file();
    const char *rules = escape_line(command_pool(), basename(operands.items[0]));
    bool has_bad = compile_into(
        &before, (Batch){inputs, .log = first, .label = pool_format(command_pool(), "without %s", rules)},
        without);
    bool has_failed = compile_into(
        &after,
        (Batch){inputs, .log = second, .label = pool_format(command_pool(), "with %s", rules), .quiet = true},
        with);

    int status = after.pipelines.count ? presentation_write(presentation, &before, &after) : EXIT_BAD_INPUT;
    VkrefitRuleFile file = command_read_rules(operands.items[0]);
    VkrefitError error;
    /* A failed compile counts no rule, not even one that loops. */
    if (!has_failed)
        vkrefit_prove(&(VkrefitProveInfo){&file, 1, note_if_idle, .user = &names}, &error);
    log_release(&before);
    log_release(&after);
    log_names_release(&names);
    fclose(first);
    fclose(second);
    return status == EXIT_SUCCESS && (has_bad || has_failed) ? EXIT_BAD_INPUT : status;
}

int command_try(int argc, char **argv)
{
    Presentation presentation;
    Settings without = {0};
    bool skips_proof = false;
    uint32_t timeout = 60;
    const Option options[] = {
        {"no-prove", NULL, "compile without proving the rules", .flag = &skips_proof},
        {"timeout", "SECONDS", "how long z3 may take for each query (default 60)", .number = &timeout},
        {0},
    };
    const Command command = {"try [OPTIONS] RULES INPUT...",
                             description,
                             {options, presentation_options(&presentation), settings_options(&without)},
                             2,
                             SIZE_MAX,
                             false};
    Strings operands = command_parse(&command, argc, argv);
    presentation_check(&presentation, true);
    if (presentation.runs.count > 1)
        command_fail("--run takes one run here, since both sides compile the same pipelines");
    save_pipes(operands);
    save_pipes(without.rules);
    without.targets = presentation.options.targets;
    presentation.options.targets = (Strings){0};

    Settings with = without;
    with.rules = (Strings){0};
    list_add(command_pool(), &with.rules, operands.items[0]);
    for (size_t i = 0; i < without.rules.count; i++)
        list_add(command_pool(), &with.rules, without.rules.items[i]);
    /* A mistake in the rules or the settings should not wait for a proof or a compile. */
    log_setup_destroy(settings_create(&with));

    VkrefitRuleFile file = command_read_rules(operands.items[0]);
    int status = skips_proof ? EXIT_SUCCESS : command_prove_files(&file, 1, timeout);
    if (status != EXIT_SUCCESS) {
        command_error("nothing was compiled; --no-prove goes on without a proof");
        return status;
    }
    Inputs inputs = {.threads = presentation.threads, .run = presentation.after_run};
    for (size_t i = 1; i < operands.count; i++)
        inputs_add(&inputs, operands.items[i]);
    inputs_finish(&inputs, (Strings){operands.items + 1, operands.count - 1});
    status = compare(&presentation, &inputs, &without, &with, operands);
    inputs_release(&inputs);
    return status;
}
