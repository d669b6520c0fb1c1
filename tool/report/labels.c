/* What reports call a report's shaders and pipelines. */
#include "base/escape.h"
#include "report/names.h"
#include "report/redact.h"
#include "report/report.h"

#include <string.h>

const char *report_shader_stage(Arena *arena, const ReportShader *shader)
{
    const char *text = report_stage_name(shader->stage), *variant = report_latest(shader)->variant;
    for (VkrefitStage stage = VKREFIT_STAGE_COUNT; stage-- > 0;) {
        if (shader->merged >> stage & 1)
            text = arena_format(arena, "%s+%s", vkrefit_stage_name(stage), text);
    }
    return variant ? arena_format(arena, "%s (%s)", text, variant) : text;
}

const char *report_shader_name(Arena *arena, const ReportShader *shader)
{
    const ReportPipeline *pipeline = shader->pipeline;
    return escape_line(arena, arena_format(arena, "%s (%s) %s", pipeline->title, pipeline->latest->id,
                                           report_shader_stage(arena, shader)));
}

static const char *with_reason(Arena *arena, const char *status, const char *reason)
{
    return reason ? arena_format(arena, "%s: %s", status, redact_quotes(arena, reason)) : status;
}

const char *report_why_no_figures(Arena *arena, const RecordStage *stage, const char *target,
                                  const char *variant)
{
    if (!stage)
        return "the pipeline lacks this stage";
    const RecordProgram *program = record_variant(stage, target, variant);
    program = program ? program : record_program(stage, target);
    if (!program && stage->result.status != RECORD_OK)
        return with_reason(arena, record_stage_status_name(stage->result.status), stage->result.reason);
    if (!program)
        return "not compiled for this target";
    if (program->status != RECORD_OK)
        return with_reason(arena, record_program_status_name(program->status), program->reason);
    if (program->merged_into)
        return arena_format(arena, "merged into the %s stage", vkrefit_stage_name(program->merged_into));
    return program->assessment ? "it needs no such variant" : "ok, but with no statistics";
}

const char *report_loss_reason(Arena *arena, const ReportShader *shader)
{
    return report_why_no_figures(arena, shader->pair->after, shader->before->target, shader->before->variant);
}

/* A path keeps what lies below its log's common folder, which tells equal names apart. Where that folder is
 * as high as /home, the rest would still tell too much. */
const char *report_public_source(Arena *arena, const Report *report, const RecordPipeline *pipeline)
{
    const char *source = pipeline->source;
    if (!source || !redact_is_absolute(source))
        return source;
    size_t folder = log_entry(pipeline)->log == report->after ? report->after_folder : report->before_folder;
    bool is_deep = folder > 2 && memchr(source + 1, '/', folder - 2);
    return is_deep ? source + folder : redact_path(arena, source);
}

const char *report_public_title(Arena *arena, const Report *report, const RecordPipeline *pipeline)
{
    const char *title = report_title(arena, pipeline);
    bool is_source = pipeline->source && strcmp(title, pipeline->source) == 0;
    return is_source ? report_public_source(arena, report, pipeline) : redact_text(arena, title);
}
