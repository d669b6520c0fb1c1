/* Two logs compared in the formats of Mesa's commit messages: shader-db's and fossil-db's. */
#include "log/report/difference.h"
#include "log/report/escape.h"
#include "log/report/origin.h"
#include "log/report/sample.h"
#include "log/report/tally.h"

#include <ctype.h>
#include <math.h>

#define MEAN "x\u0304"
#define MEDIAN "x\u0303"

/* Released after each statistic. */
typedef struct {
    Report *report;
    const ReportTarget *target;
    FILE *stream;
    LogPool pool;
} Printer;

/* ---- shader-db ---- */

static const char *plain_percent(LogPool *pool, double share)
{
    return share != 0 && fabs(share) < 0.0001 ? "<.01%" : pool_format(pool, "%.2f%%", 100 * share);
}

static const char *plain_change(LogPool *pool, Totals totals)
{
    const char *text = pool_format(pool, "%" PRIu64 " -> %" PRIu64, totals.before, totals.after);
    if (!totals.before || !totals.after)
        return text;
    return pool_format(pool, "%s (%s)", text,
                       plain_percent(pool, (double)totals.after / (double)totals.before - 1));
}

typedef struct {
    SampleSummary absolute, relative;
} ChangeSummary;

/* As in Mesa, a change from zero counts as no relative change. */
static ChangeSummary summarize(LogPool *pool, Changes changes, bool is_signed)
{
    double *absolute = pool_array(pool, double, changes.count),
           *relative = pool_array(pool, double, changes.count);
    for (size_t i = 0; i < changes.count; i++) {
        double before = (double)changes.items[i].before, delta = (double)changes.items[i].after - before;
        absolute[i] = is_signed ? delta : fabs(delta);
        relative[i] = before > 0 ? absolute[i] / before : 0;
    }
    return (ChangeSummary){sample_summarize(absolute, changes.count),
                           sample_summarize(relative, changes.count)};
}

static void print_spread(Printer *printer, const char *word, const char *padding, Changes changes)
{
    if (!changes.count)
        return;
    LogPool *pool = &printer->pool;
    ChangeSummary summary = summarize(pool, changes, false);
    SampleSummary absolute = summary.absolute, relative = summary.relative;
    fprintf(printer->stream, "%s stats (abs) %smin: %.0f max: %.0f " MEAN ": %.2f " MEDIAN ": %.15g\n", word,
            padding, absolute.minimum, absolute.maximum, absolute.mean, absolute.median);
    fprintf(printer->stream, "%s stats (rel) %smin: %s max: %s " MEAN ": %s " MEDIAN ": %s\n", word, padding,
            plain_percent(pool, relative.minimum), plain_percent(pool, relative.maximum),
            plain_percent(pool, relative.mean), plain_percent(pool, relative.median));
}

static void print_verdict(Printer *printer, const Statistic *statistic, Changes changes)
{
    FILE *stream = printer->stream;
    const char *name = statistic->shader_db;
    ChangeSummary summary = summarize(&printer->pool, changes, true);
    SampleSummary absolute = summary.absolute, relative = summary.relative;
    fprintf(stream, "95%% mean confidence interval for %s value: %.2f %.2f\n", name, absolute.low,
            absolute.high);
    fprintf(stream, "95%% mean confidence interval for %s %%-change: %s %s\n", name,
            plain_percent(&printer->pool, relative.low), plain_percent(&printer->pool, relative.high));

    if (absolute.low < 0 && absolute.high > 0)
        fputs("Inconclusive result (value mean confidence interval includes 0).\n", stream);
    else if (relative.low < 0 && relative.high > 0)
        fputs("Inconclusive result (%-change mean confidence interval includes 0).\n", stream);
    else if ((absolute.low < 0) != (relative.low < 0))
        fputs("Inconclusive result (value mean confidence interval and %-change mean confidence interval "
              "disagree).\n",
              stream);
    else
        fprintf(stream, "%c%s are %s.\n", toupper((unsigned char)name[0]), name + 1,
                (absolute.low < 0) != statistic->more_is_better ? "helped" : "HURT");
}

/* Returns whether it printed anything. */
static bool print_shader_db_statistic(Printer *printer, const Statistic *statistic, bool changes_only)
{
    enum { LEAST_FOR_VERDICT = 4 };
    LogPool *pool = &printer->pool;
    Difference difference = difference_of(pool, printer->report, printer->target, statistic);
    Changes all = {0};
    list_foreach (Change, change, &difference.helped)
        list_add(pool, &all, *change);
    list_foreach (Change, change, &difference.hurt)
        list_add(pool, &all, *change);
    if (changes_only ? !all.count : !difference.shared_count)
        return false;

    const char *name = statistic->shader_db;
    fprintf(printer->stream, "total %s in shared programs: %s\n", name,
            plain_change(pool, difference.shared));
    fprintf(printer->stream, "%s in affected programs: %s\n", name, plain_change(pool, difference_sum(all)));
    fprintf(printer->stream, "helped: %zu\nHURT: %zu\n", difference.helped.count, difference.hurt.count);
    print_spread(printer, "helped", "", difference.helped);
    print_spread(printer, "HURT", "  ", difference.hurt);
    if (all.count >= LEAST_FOR_VERDICT)
        print_verdict(printer, statistic, all);
    putc('\n', printer->stream);
    return true;
}

static void print_shader_db(Printer *printer, bool changes_only)
{
    const Family *family = printer->target->family;
    bool printed = false;
    for (size_t i = 0; i < family->statistic_count; i++) {
        printed |= print_shader_db_statistic(printer, &family->statistics[i], changes_only);
        log_pool_release(&printer->pool);
    }
    if (!printed)
        fputs("No changes.\n\n", printer->stream);
}

/* ---- fossil-db ---- */

static const char *signed_percent(LogPool *pool, double change, uint64_t base)
{
    return base ? pool_format(pool, "%+.2f%%", 100 * change / (double)base) : "+inf%";
}

static double net_change(Changes changes)
{
    Totals totals = difference_sum(changes);
    return (double)totals.after - (double)totals.before;
}

static void print_fossil_db(Printer *printer)
{
    LogPool *pool = &printer->pool;
    ReportTarget affected = {printer->target->name, .family = printer->target->family};
    size_t shared_count = 0;
    list_foreach (ReportShader, shader, &printer->target->shaders) {
        shared_count += shader->before && shader->after;
        if (difference_affects(shader))
            list_add(&printer->report->pool, &affected.shaders, *shader);
    }
    fprintf(printer->stream, "Totals from %zu (%.2f%% of %zu) affected shaders:\n", affected.shaders.count,
            shared_count ? 100.0 * (double)affected.shaders.count / (double)shared_count : 0, shared_count);

    for (size_t i = 0; i < affected.family->statistic_count; i++) {
        const Statistic *statistic = &affected.family->statistics[i];
        Difference difference = difference_of(pool, printer->report, &affected, statistic);
        Totals totals = difference.shared;
        double helped = net_change(difference.helped), hurt = net_change(difference.hurt);
        if (totals.before != totals.after) {
            fprintf(printer->stream, "%s: %" PRIu64 " -> %" PRIu64 " (%s)", statistic->fossil_db,
                    totals.before, totals.after, signed_percent(pool, helped + hurt, totals.before));
            if (difference.helped.count && difference.hurt.count)
                fprintf(printer->stream, "; split: %s, %s", signed_percent(pool, helped, totals.before),
                        signed_percent(pool, hurt, totals.before));
            putc('\n', printer->stream);
        }
        log_pool_release(pool);
    }
    putc('\n', printer->stream);
}

/* ---- What follows either ---- */

static void print_changes(Printer *printer, const char *word, const char *statistic, Changes changes)
{
    if (!changes.count)
        return;
    LogPool *pool = &printer->pool;
    difference_sort(&changes);
    fprintf(printer->stream, "Most %s, by %s:\n", word, escape_line(pool, statistic));
    size_t length = report_list_length(printer->report, changes.count);
    for (const Change *change = changes.items; change < changes.items + length; change++) {
        fprintf(printer->stream, "  %8s %7" PRIu64 " -> %-7" PRIu64 " %s\n",
                signed_percent(pool, (double)change->after - (double)change->before, change->before),
                change->before, change->after, report_shader_name(pool, change->shader));
    }
    report_print_rest(printer->stream, changes.count - length);
    putc('\n', printer->stream);
}

static void print_extremes(Printer *printer, bool uses_shader_db)
{
    const char *sort = printer->report->options.sort;
    Statistic statistic;
    if (!sort || !report_find_statistic(printer->report, printer->target, sort, &statistic))
        statistic = *printer->target->family->instructions;
    Difference difference = difference_of(&printer->pool, printer->report, printer->target, &statistic);
    const char *name = uses_shader_db ? statistic.shader_db : statistic.fossil_db;
    print_changes(printer, "helped", name, difference.helped);
    print_changes(printer, "hurt", name, difference.hurt);
}

/* Returns how many shaders only one log has. */
static size_t print_unshared(Printer *printer, bool lost)
{
    size_t count = 0, length = report_list_length(printer->report, SIZE_MAX);
    list_foreach (ReportShader, shader, &printer->target->shaders) {
        if (!(lost ? shader->after : shader->before) && count++ < length)
            fprintf(printer->stream, "%s %s\n",
                    lost ? "LOST:  " : "GAINED:", report_shader_name(&printer->pool, shader));
    }
    report_print_rest(printer->stream, count > length ? count - length : 0);
    if (count)
        putc('\n', printer->stream);
    return count;
}

static void print_target(Report *report, const ReportTarget *target, ComparisonFormat format, FILE *stream)
{
    Printer printer = {report, target, .stream = stream};
    bool uses_shader_db =
        format == COMPARISON_TEXT ? target->family->uses_shader_db : format == COMPARISON_SHADER_DB;
    fprintf(stream, "%s:\n", escape_line(&printer.pool, target->name));
    if (uses_shader_db)
        print_shader_db(&printer, format == COMPARISON_TEXT);
    else
        print_fossil_db(&printer);
    print_extremes(&printer, uses_shader_db);
    size_t lost = print_unshared(&printer, true), gained = print_unshared(&printer, false);
    if (lost || gained || format == COMPARISON_SHADER_DB)
        fprintf(stream, "LOST:   %zu\nGAINED: %zu\n\n", lost, gained);
    log_pool_release(&printer.pool);
}

static void print_overall(Report *report, FILE *stream)
{
    Totals instructions = {0};
    list_foreach (ReportPipeline, pipeline, &report->pipelines) {
        list_foreach (ReportStage, stage, &pipeline->stages) {
            if (stage->before && stage->after && stage->before->instructions_after &&
                stage->after->instructions_after) {
                instructions.before += stage->before->instructions_after;
                instructions.after += stage->after->instructions_after;
            }
        }
    }
    fprintf(stream, "Optimized SPIR-V instructions: %s\n", plain_change(&report->pool, instructions));
    size_t tolerated = tally_stages(report).tolerated;
    if (tolerated)
        fprintf(stream, "Stages compiled though the validator rejects them: %zu\n", tolerated);
    if (report->matched_by_name)
        fprintf(stream, "Pipelines whose hash changed, matched by name: %zu\n", report->matched_by_name);

    RuleTallies rules = tally_rules(report);
    size_t length = report_list_length(report, rules.count);
    if (rules.count)
        fputs("\nRules that fired more or less often:\n", stream);
    for (size_t i = 0; i < length; i++)
        fprintf(stream, "  %-32s %8" PRIu64 " -> %" PRIu64 "\n",
                escape_line(&report->pool, rules.items[i].name), rules.items[i].before, rules.items[i].after);
    report_print_rest(stream, rules.count - length);
    fputs("\nCounts are static.\n", stream);
}

void report_print_comparison(Report *report, ComparisonFormat format, FILE *stream)
{
    /* Unless targets are named, Mesa's formats cover the targets that Mesa uses them for, if there are any.
     */
    bool wants_shader_db = format == COMPARISON_SHADER_DB, has_own = false;
    list_foreach (ReportTarget, target, &report->targets)
        has_own |= target->family->uses_shader_db == wants_shader_db;
    bool all = format == COMPARISON_TEXT || report->options.targets.count || !has_own;
    if (format == COMPARISON_TEXT)
        origin_print(report, stream);
    list_foreach (ReportTarget, target, &report->targets) {
        if (all || target->family->uses_shader_db == wants_shader_db)
            print_target(report, target, format, stream);
    }
    if (!report->targets.count)
        fputs("No shader has statistics.\n", stream);
    if (format == COMPARISON_TEXT)
        print_overall(report, stream);
}
