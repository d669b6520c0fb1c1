#include "commands/presentation.h"

#include "base/arenas.h"
#include "base/messages.h"
#include "input/module.h"
#include "input/protect.h"
#include "input/run_choice.h"
#include "page/details.h"
#include "page/html.h"
#include "work/output.h"

#include <string.h>

#define NOT_GIVEN UINT32_MAX
#define DEFAULT_TOP 10
#define DEFAULT_LISTINGS 2000

static const char *const format_names[FORMAT_COUNT] = {"text", "shader-db", "fossil-db", "csv", "html"};

const Option *presentation_options(Presentation *presentation)
{
    *presentation = (Presentation){.options.top = NOT_GIVEN, .listings = DEFAULT_LISTINGS};
    ReportOptions *report = &presentation->options;
    const Option options[] = {
        {"format", "FORMAT",
         "text (the default), shader-db, fossil-db, csv or html; also taken from the output's extension",
         .text = &presentation->format_name, .letter = 'f'},
        {"output", "FILE", "write the report there, not to standard output", .text = &presentation->path,
         .letter = 'o'},
        {"run", "RUN", RUN_CHOICE_HELP "; for two logs also one for each, such as 1,2",
         .names = &presentation->runs},
        {"targets", "LIST", "only these targets", .names = &report->targets},
        {"stage", "STAGE", "only this stage, such as fragment", .text = &presentation->stage},
        {"match", "TEXT", "only pipelines with TEXT in a name, path or hash", .text = &report->match},
        {"limited-by", "LIMIT",
         "only shaders limited by spills, registers, shared-memory, texture, memory or arithmetic",
         .text = &report->limited_by},
        {"sort", "KEY", "by cost (the default), name, or a statistic such as VGPRs", .text = &report->sort},
        {"top", "N", "list N of each kind (default 10, and all in csv); 0 lists all", .number = &report->top},
        {"fail-on", "CONDITION",
         "exit with status 1 if it holds: 'VGPRs>+10%', 'waves<8', 'a660:total:Instrs>+1%', 'invalid>0', "
         "'lost>0'",
         .texts = &presentation->conditions},
        {"max-listings", "N", "html holds the listings of N pipelines (default 2000)",
         .number = &presentation->listings},
        {"no-source", NULL, "html quotes no source lines", .flag = &presentation->no_source},
        {"jobs", "N", "use N threads (default: all cores)", .number = &presentation->threads, .letter = 'j'},
        {0},
    };
    return arena_copy(command_arena(), options, 1, sizeof options);
}

static Format choose_format(const Presentation *presentation)
{
    const char *dot = presentation->path ? strrchr(presentation->path, '.') : NULL;
    const char *name = presentation->format_name ? presentation->format_name : dot ? dot + 1 : "";
    for (Format format = 0; format < FORMAT_COUNT; format++) {
        if (strcasecmp(name, format_names[format]) == 0)
            return format;
    }
    if (presentation->format_name)
        command_fail("unknown format '%s' (choose from text, shader-db, fossil-db, csv, html)", name);
    return FORMAT_TEXT;
}

void presentation_check(Presentation *presentation, bool compares)
{
    Format format = presentation->format = choose_format(presentation);
    if (!compares && (format == FORMAT_SHADER_DB || format == FORMAT_FOSSIL_DB))
        command_fail("the %s format compares two logs: give BEFORE and AFTER", format_names[format]);
    protect_check(presentation->path, FILE_OTHER);
    Strings runs = presentation->runs;
    if (runs.count > (compares ? 2 : 1))
        command_fail("--run takes one run for each log");
    presentation->before_run = run_choice_parse(runs.count ? runs.items[0] : NULL);
    presentation->after_run = run_choice_parse(runs.count ? runs.items[runs.count - 1] : NULL);
    ReportOptions *options = &presentation->options;
    if (options->top == NOT_GIVEN)
        options->top = format == FORMAT_CSV ? 0 : DEFAULT_TOP;
    options->stage = module_parse_stage(presentation->stage);

    for (size_t i = 0; i < presentation->conditions.count; i++) {
        Gate gate;
        VkrefitError error;
        if (!gate_parse(command_arena(), presentation->conditions.items[i], &gate, &error))
            command_fail("--fail-on %s", error.message);
        array_push(command_arena(), &presentation->gates, gate);
    }
}

static int check_gates(const Presentation *presentation, Report *report)
{
    int status = EXIT_SUCCESS;
    array_foreach (Gate, gate, &presentation->gates) {
        Strings breaches = {0};
        VkrefitError error;
        if (!gate_check(report, gate, &breaches, &error)) {
            command_error("--fail-on %s", error.message);
            status = EXIT_TROUBLE;
        }
        size_t length = report_list_length(report, breaches.count);
        for (size_t i = 0; i < length; i++)
            command_error("fails on %s: %s", gate->text, breaches.items[i]);
        if (length < breaches.count)
            command_error("fails on %s: %zu more", gate->text, breaches.count - length);
        if (breaches.count && status == EXIT_SUCCESS)
            status = EXIT_BAD_INPUT;
    }
    return status;
}

static void print_page(const Presentation *presentation, Report *report, const Output *output)
{
    Details details = details_collect(
        report, (DetailsOptions){presentation->listings, presentation->threads, !presentation->no_source});
    html_print(report, details.packed, output->stream);
    if (details.has_source)
        command_error("%s: the page quotes the shaders' source; --no-source leaves it out", output->name);
}

static void print_report(const Presentation *presentation, Report *report, const Output *output)
{
    FILE *stream = output->stream;
    /* Other programs read these formats, which have no place for it. */
    if (presentation->format != FORMAT_TEXT && presentation->format != FORMAT_HTML) {
        if (report->before)
            run_choice_announce(report->before);
        run_choice_announce(report->after);
    }
    switch (presentation->format) {
    case FORMAT_SHADER_DB: report_print_comparison(report, COMPARISON_SHADER_DB, stream); break;
    case FORMAT_FOSSIL_DB: report_print_comparison(report, COMPARISON_FOSSIL_DB, stream); break;
    case FORMAT_CSV: report_print_csv(report, stream); break;
    case FORMAT_HTML: print_page(presentation, report, output); break;
    default:
        if (report->before)
            report_print_comparison(report, COMPARISON_TEXT, stream);
        else
            report_print_text(report, stream);
    }
}

int presentation_write(const Presentation *presentation, const Log *before, const Log *after)
{
    Report report;
    VkrefitError error;
    int status = EXIT_TROUBLE;
    if (report_create(&report, command_arena(), before, after, presentation->options, &error)) {
        Output output = output_begin(presentation->path, FILE_OTHER);
        print_report(presentation, &report, &output);
        output_end(&output);
        status = check_gates(presentation, &report);
    } else {
        command_error("%s", error.message);
    }
    return status;
}
