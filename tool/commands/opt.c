#include "base/arenas.h"
#include "base/escape.h"
#include "base/messages.h"
#include "base/paths.h"
#include "commands/commands.h"
#include "input/protect.h"
#include "record/files.h"
#include "work/batch.h"
#include "work/output.h"
#include "work/settings.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

static const char description[] =
    "Writes the validated SPIR-V that substitution would use. If IN is a folder, OUT mirrors its tree of "
    "*.spv files. OUT may be IN, but not a capture folder.\n\n"
    "All entry points are kept unless one is named, and specialization constants stay open unless given. "
    "A module that is beyond this build is copied as it is, and for an invalid one nothing is written. "
    "Either way the reason is printed and the exit status is 1. A module that only the validator rejects "
    "is copied too, with status 0, and so is one that drivers would do no better with.";

typedef struct {
    const char *in, *out;
    bool in_is_folder;
} Paths;

static const char *destination(Arena *arena, const Paths *paths, const char *source)
{
    if (!paths->in_is_folder && !path_is_folder(paths->out))
        return paths->out;
    const char *relative = paths->in_is_folder ? source + strlen(paths->in) : basename(source);
    return arena_format(arena, "%s/%s", paths->out, relative + strspn(relative, "/"));
}

static void write_module(const Batch *batch, BatchJob *job, const RecordPipeline *pipeline,
                         const VkrefitPipeline *optimized)
{
    const Paths *paths = batch->context;
    const VkrefitStageResult *result = vkrefit_stage_result(optimized, 0);
    const char *source = job->input->path;
    if (result->ir)
        job->text = paths->in_is_folder
                        ? arena_format(job->arena, "; %s\n%s", escape_line(job->arena, source), result->ir)
                        : arena_text(job->arena, result->ir);
    if (!paths->out || (result->status != VKREFIT_OK && result->status != VKREFIT_UNSUPPORTED))
        return;

    const VkrefitStageInfo *original = &pipeline->stages.items->info;
    bool is_optimized = result->status == VKREFIT_OK && !result->validator_message;
    const char *path = destination(job->arena, paths, source);
    const char *folder = path_folder(job->arena, path);
    VkrefitError error;
    if (paths->in_is_folder && !file_make_folders(folder))
        batch_complain(job, arena_format(job->arena, "%s: %s", folder, strerror(errno)));
    else if (!output_write_file(path, is_optimized ? result->code : original->code,
                                is_optimized ? result->code_size : original->code_size, &error))
        batch_complain(job, error.message);
}

static void find_modules(Inputs *inputs, const Paths *paths)
{
    if (!paths->in_is_folder) {
        if (foz_is_archive(paths->in))
            command_fail("%s: a Fossilize archive, not a module; `vkrefit compile` reads those", paths->in);
        inputs_add_module(inputs, paths->in);
        return;
    }
    inputs_add_modules(inputs, paths->in, paths->out);
    if (!inputs->list.count)
        command_fail("%s: the folder holds no module (*.spv)", paths->in);
    if (paths->out && strcmp(paths->out, "-") == 0)
        command_fail("%s is a folder, so the output must be one too", paths->in);
}

/* Whether both are one entry of one folder, as opposed to one being a link to the other. */
static bool is_in_place(const char *source, const char *path)
{
    struct stat a, b;
    return lstat(source, &a) == 0 && lstat(path, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

/* Fails before anything is written. */
static void check_destinations(const Inputs *inputs, const Paths *paths, const char *log_path)
{
    const char *log = log_path ? path_resolve(command_arena(), log_path) : "";
    HashSet checked_folders = {0};
    array_foreach (const Input, input, &inputs->list) {
        Arena arena = TOOL_ARENA;
        const char *path = destination(&arena, paths, input->path);
        const char *resolved = path_resolve(&arena, path);
        if (strcmp(resolved, log) == 0 && strcmp(log, "/dev/null") != 0)
            command_fail("%s would get both a module and the log; choose another output", path);
        const char *folder = path_folder(&arena, resolved);
        if (strcmp(path, "-") != 0 && !hash_set_find_text(&checked_folders, folder)) {
            if (file_is_capture_folder(folder))
                command_fail(
                    "%s is a capture folder, whose logs need its modules as they are; choose another output",
                    folder);
            strings_set_add(command_arena(), &checked_folders, arena_text(command_arena(), folder));
        }
        if (!is_in_place(input->path, path))
            protect_check(path, FILE_MODULE);
        arena_free(&arena);
    }
}

int command_opt(int argc, char **argv)
{
    Settings settings = {0};
    Inputs inputs = {.choice.keep_open = true};
    Paths paths = {0};
    const char *log_path = NULL;
    bool print_ir = false, always = false;
    const Option options[] = {
        {"output", "OUT", "the file or folder to write", .text = &paths.out, .letter = 'o'},
        {"log", "FILE", "write a log record for each module there", .text = &log_path},
        {"tune-for", "TARGET",
         "try several variants, and keep the one that this generator or real driver does best with",
         .text = &settings.tune_for},
        {"always", NULL, "write the optimizer's module even where it is no improvement", .flag = &always},
        {"ir", NULL, "print the optimized IR", .flag = &print_ir},
        {"jobs", "N", "use N threads (default: all cores)", .number = &inputs.threads, .letter = 'j'},
        {0},
    };
    const Command command = {"opt [OPTIONS] IN -o OUT",
                             description,
                             {options, settings_options(&settings), module_options(&inputs.choice)},
                             1,
                             1,
                             false};
    Strings operands = command_parse(&command, argc, argv);
    if (!paths.out && !log_path && !print_ir)
        command_fail("opt needs -o OUT, or else --ir or --log FILE");
    module_check_choice(&inputs.choice);
    array_push(command_arena(), &settings.targets, "none");
    RecordSetup *setup = settings_create(&settings);
    const char *tune_for = settings_tune_for(&settings);

    paths.in = operands.items[0];
    paths.in_is_folder = path_is_folder(paths.in);
    find_modules(&inputs, &paths);
    protect_check(log_path, FILE_LOG);
    if (paths.out && paths.in_is_folder && (!file_make_folders(paths.out) || !path_is_folder(paths.out)))
        command_fail("%s: %s", paths.out, strerror(errno == EEXIST ? ENOTDIR : errno));
    if (paths.out)
        check_destinations(&inputs, &paths, log_path);
    Output log = log_path ? output_begin(log_path, FILE_LOG) : (Output){0};
    /* The module as it came lacks what was chosen of it. */
    always |= inputs.choice.entry || inputs.choice.stage || inputs.choice.constants.count;
    Batch batch = {
        .inputs = &inputs,
        .setup = setup,
        .settings = settings_for_records(&settings),
        .log = log.stream,
        .label = "optimizing",
        .tolerated = "left as it is, since the validator rejects it",
        .flags =
            RECORD_VALIDATE_OUTPUT | (always ? 0 : RECORD_KEEP_UNIMPROVED) | (print_ir ? RECORD_PRINT_IR : 0),
        .tune_for = tune_for,
        .use = write_module,
        .context = &paths,
    };
    batch_run(&batch);
    if (log_path && !batch.record_count)
        output_abandon(&log);
    else if (log_path)
        output_end(&log);

    record_setup_destroy(setup);
    return batch.has_bad ? EXIT_BAD_INPUT : EXIT_SUCCESS;
}
