#include "log/report/excerpt.h"

#include "log/read/json.h"
#include "log/report/escape.h"
#include "log/report/html.h"
#include "log/report/redact.h"

/* What a stage and its result on a target both have. */
static json_object *copy_outcome(LogPool *pool, json_object *result)
{
    json_object *copy = pool_require(json_object_new_object()), *rules = json_object_new_object();
    html_set_text(copy, "status", json_text(result, "status"));
    html_set_reason(copy, "reason", json_text(result, "reason"));
    json_object *fired = json_member(result, "rules", json_type_object);
    if (fired) {
        json_object_object_foreach (fired, name, count)
            log_json_set(rules, escape_line(pool, name),
                         json_object_new_uint64(json_object_get_uint64(count)));
    }
    log_json_set(copy, "rules", rules);
    return copy;
}

static json_object *copy_stage(Excerpt *excerpt, json_object *stage)
{
    LogPool pool = {0};
    json_object *copy = copy_outcome(&pool, stage), *targets = json_object_new_object();
    list_foreach (const ReportTarget, target, &excerpt->report->targets) {
        json_object *program = json_object_object_get(json_object_object_get(stage, "targets"), target->name);
        if (!program)
            continue;
        json_object *shown = copy_outcome(&pool, program);
        const char *listing = json_text(program, "listing");
        if (listing) {
            listing = redact_listing(&pool, listing, excerpt->keep_source, &excerpt->has_source);
            log_json_set(shown, "listing", json_object_new_string(escape_lines(&pool, listing)));
        }
        log_json_set(targets, target->name, shown);
    }
    log_json_set(copy, "targets", targets);
    log_pool_release(&pool);
    return copy;
}

static void copy_side(Excerpt *excerpt, json_object *details, bool is_after, json_object *stages)
{
    const char *key = is_after ? "after" : "before";
    if (!json_object_is_type(stages, json_type_array)) {
        html_set_text(details, key, json_object_get_string(stages));
        return;
    }
    const LoggedPipeline *logged = is_after ? excerpt->pipeline->after : excerpt->pipeline->before;
    json_object *copy = pool_require(json_object_new_array());
    list_foreach (const ReportStage, pair, &excerpt->pipeline->stages) {
        const LoggedStage *stage = is_after ? pair->after : pair->before;
        if (stage) {
            size_t index = stage - logged->stages.items;
            json_object_array_put_idx(copy, index, copy_stage(excerpt, json_item(stages, index)));
        }
    }
    log_json_set(details, key, copy);
}

json_object *excerpt_details(Excerpt *excerpt, json_object *before, json_object *after)
{
    json_object *details = pool_require(json_object_new_object());
    copy_side(excerpt, details, false, before);
    copy_side(excerpt, details, true, after);
    return details;
}
