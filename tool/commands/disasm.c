#include "base/arenas.h"
#include "base/escape.h"
#include "base/messages.h"
#include "commands/commands.h"
#include "input/protect.h"
#include "work/batch.h"
#include "work/output.h"
#include "work/settings.h"

#include <string.h>

static const char description[] =
    "Compiles a SPIR-V module for one target and prints the listing. The exit status is 1 if the module "
    "is bad or the target does not support it.";

typedef struct {
    const char *path, *binary_path;
    VkrefitGenerateInfo generate;
    bool statistics;
} Request;

static bool refuse(const Request *request, const char *target, VkrefitStatus status, const char *reason)
{
    const char *word = record_stage_status_name(record_status_of(status));
    command_error("%s: %s%s%s: %s", request->path, target, *target ? ": " : "", word, reason);
    return false;
}

static bool print_program(const Request *request, const VkrefitProgram *program)
{
    if (program->status != VKREFIT_OK)
        return refuse(request, request->generate.target, program->status, program->reason);
    if (!request->binary_path || strcmp(request->binary_path, "-") != 0)
        escape_print_lines(stdout, program->listing);
    if (request->statistics) {
        printf("; Subgroup size: %u\n", program->subgroup_size);
        for (size_t i = 0; i < program->statistics.count; i++)
            printf("; %s: %" PRIu64 "\n", program->statistics.items[i].name,
                   program->statistics.items[i].value);
    }
    if (request->binary_path) {
        Output output = output_begin(request->binary_path, FILE_OTHER);
        fwrite(program->code, 1, program->code_size, output.stream);
        output_end(&output);
    }
    return true;
}

static bool disassemble(const Request *request, const RecordSetup *setup, const ModuleChoice *choice)
{
    if (foz_is_archive(request->path))
        command_fail("%s: a Fossilize archive, not a module; `vkrefit compile` and `vkrefit show` read those",
                     request->path);
    RecordPipeline pipeline;
    VkrefitError error;
    if (!module_load(command_arena(), request->path, choice, &pipeline, &error)) {
        command_error("%s", error.message);
        return false;
    }
    VkrefitPipeline *optimized = require(record_optimize(setup, &pipeline, 0));
    const VkrefitStageResult *result = vkrefit_stage_result(optimized, 0);
    bool printed = result->status == VKREFIT_OK || refuse(request, "", result->status, result->reason);
    if (printed && result->validator_message)
        command_error("%s: " BATCH_TOLERATED ": %s", request->path, result->validator_message);
    if (printed) {
        VkrefitProgram *program = require(vkrefit_generate(optimized, &request->generate));
        printed = print_program(request, program);
        vkrefit_program_destroy(program);
    }
    vkrefit_pipeline_destroy(optimized);
    return printed;
}

int command_disasm(int argc, char **argv)
{
    Settings settings = {0};
    ModuleChoice choice = {0};
    Request request = {.generate.listing = true};
    const Option options[] = {
        {"target", "TARGET", "the target (`vkrefit --help` lists them)", .names = &settings.targets,
         .letter = 't'},
        {"binary", "OUT", "write the code words alone there", .text = &request.binary_path},
        {"source", NULL, "quote source lines, where the module has debug information",
         .flag = &request.generate.source_lines},
        {"stats", NULL, "add the statistics, as comments", .flag = &request.statistics},
        {"registers", "N", "use at most N 32-bit registers for each invocation",
         .number = &request.generate.register_limit},
        {0},
    };
    const Command command = {"disasm --target TARGET [OPTIONS] FILE",
                             description,
                             {options, settings_options(&settings), module_options(&choice)},
                             1,
                             1,
                             false};
    request.path = command_parse(&command, argc, argv).items[0];
    module_check_choice(&choice);
    if (settings.targets.count != 1 || strcasecmp(settings.targets.items[0], "none") == 0)
        command_fail("disasm needs one target, such as --target navi21 or --target a660");
    RecordSetup *setup = settings_create(&settings);
    request.generate.target = setup->targets.names[0];
    protect_input(request.path);
    protect_check(request.binary_path, FILE_OTHER);

    bool printed = disassemble(&request, setup, &choice);
    record_setup_destroy(setup);
    return printed ? EXIT_SUCCESS : EXIT_BAD_INPUT;
}
