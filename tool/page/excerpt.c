#include "page/excerpt.h"

#include "base/arenas.h"
#include "base/escape.h"
#include "page/text.h"
#include "record/base64.h"
#include "report/redact.h"

#include <zlib.h>

static void put_rules(JsonWriter *json, VkrefitCounters rules)
{
    json_open_object(json, "rules");
    array_foreach (const VkrefitCounter, rule, &rules)
        json_put_number(json, escape_line(json->text.arena, rule->name), rule->value);
    json_close_object(json);
}

static void put_program(JsonWriter *json, Excerpt *excerpt, const RecordProgram *program)
{
    Arena *arena = json->text.arena;
    json_open_object(json, program->target);
    put_rules(json, program->rules);
    if (program->listing) {
        const char *listing =
            redact_listing(arena, program->listing, excerpt->keep_source, &excerpt->has_source);
        json_put_text(json, "listing", escape_lines(arena, listing));
    }
    json_close_object(json);
}

static void put_stage(JsonWriter *json, Excerpt *excerpt, const RecordStage *stage)
{
    json_open_object(json, NULL);
    put_rules(json, stage->result.rules);
    json_open_object(json, "targets");
    array_foreach (const ReportTarget, target, &excerpt->report->targets) {
        const RecordProgram *program = record_program(stage, target->name);
        if (program)
            put_program(json, excerpt, program);
    }
    json_close_object(json);
    json_close_object(json);
}

/* Stages keep their places, with null for those that the report leaves out. */
static void put_side(JsonWriter *json, Excerpt *excerpt, const char *key, ExcerptSide side)
{
    if (!side.record) {
        page_put_text(json, key, side.problem);
        return;
    }
    VkrefitStage chosen = excerpt->report->options.stage;
    const RecordStage *stages = side.record->stages.items;
    size_t count = side.record->stages.count;
    while (chosen && count && stages[count - 1].info.stage != chosen)
        count--;
    json_open_array(json, key);
    for (size_t i = 0; i < count; i++) {
        if (!chosen || stages[i].info.stage == chosen)
            put_stage(json, excerpt, &stages[i]);
        else
            json_put_text(json, NULL, NULL);
    }
    json_close_array(json);
}

const char *excerpt_pack(Arena *arena, Excerpt *excerpt)
{
    JsonWriter json;
    json_begin(&json, arena);
    json_open_object(&json, NULL);
    put_side(&json, excerpt, "before", excerpt->before);
    put_side(&json, excerpt, "after", excerpt->after);
    json_close_object(&json);
    size_t length;
    const char *text = json_end(&json, &length);

    uLongf size = compressBound(length);
    uint8_t *deflated = arena_array(arena, uint8_t, size);
    require(compress(deflated, &size, (const uint8_t *)text, length) == Z_OK ? deflated : NULL);
    return base64_encode(arena, deflated, size);
}
