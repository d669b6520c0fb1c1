#include "record/format.h"

#include "record/cycles.h"
#include "record/remarks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* As text, because many JSON readers round integers above 2^53. */
static void put_bits(JsonWriter *json, const char *key, uint64_t bits)
{
    char text[17];
    snprintf(text, sizeof text, HASH_FORMAT, bits);
    json_put_text(json, key, text);
}

static void put_hash(JsonWriter *json, const char *key, uint64_t hash)
{
    if (hash)
        put_bits(json, key, hash);
}

static void put_numbers(JsonWriter *json, const char *key, const uint32_t *numbers, size_t count)
{
    json_open_array(json, key);
    for (size_t i = 0; i < count; i++)
        json_put_number(json, NULL, numbers[i]);
    json_close_array(json);
}

static void put_counters(JsonWriter *json, const char *key, VkrefitCounters counters)
{
    json_open_object(json, key);
    array_foreach (const VkrefitCounter, counter, &counters)
        json_put_number(json, counter->name, counter->value);
    json_close_object(json);
}

/* ---- Results ---- */

void record_put_driver(JsonWriter *json, const RecordDriver *driver)
{
    json_open_object(json, "driver");
    json_put_text(json, "name", driver->name);
    json_put_text(json, "version", driver->version);
    json_put_text(json, "device", driver->device);
    json_put_text(json, "chip", driver->chip);
    json_put_text(json, "settings", driver->settings);
    json_put_text(json, "like", driver->like);
    json_put_text(json, "instructions", driver->instructions);
    json_put_text(json, "registers", driver->registers);
    json_put_text(json, "waves", driver->waves);
    json_put_text(json, "cost", driver->cost);
    json_close_object(json);
}

static void put_statistics(JsonWriter *json, const RecordProgram *program)
{
    json_open_object(json, "stats");
    array_foreach (const VkrefitCounter, counter, &program->statistics)
        json_put_number(json, counter->name, counter->value);
    array_foreach (const RecordReal, real, &program->reals)
        json_put_real(json, real->name, real->value, 15);
    json_close_object(json);
    if (!program->reals.count)
        return;
    json_open_array(json, "real_stats");
    array_foreach (const RecordReal, real, &program->reals)
        json_put_text(json, NULL, real->name);
    json_close_array(json);
}

static void put_program_fields(JsonWriter *json, const RecordProgram *program, bool with_times)
{
    json_put_text(json, "status", record_program_status_name(program->status));
    json_put_text(json, "reason", program->reason);
    if (with_times)
        json_put_number(json, "time_us", program->time_us);
    if (program->merged_into)
        json_put_text(json, "merged_into", vkrefit_stage_name(program->merged_into));
    if (program->driver)
        record_put_driver(json, program->driver);
    json_put_flag(json, "substituted", program->is_of_substitute);
    json_put_text(json, "caveat", program->caveat);
    if (program->status != RECORD_OK || program->merged_into)
        return;
    json_put_number(json, "subgroup_size", program->subgroup_size);
    put_hash(json, "hash", program->hash);
    put_statistics(json, program);
    if (program->figures.count)
        put_counters(json, "figures", program->figures);
    record_put_cost(json, program);
    record_put_remarks(json, program->remarks);
    put_counters(json, "rules", program->rules);
    json_put_text(json, "listing", program->listing);
}

static void put_targets(JsonWriter *json, const RecordResult *result, bool with_times)
{
    json_open_object(json, "targets");
    const RecordProgram *programs = result->programs.items;
    for (size_t i = 0; i < result->programs.count;) {
        json_open_object(json, programs[i].target);
        put_program_fields(json, &programs[i], with_times);
        while (++i < result->programs.count && programs[i].variant) {
            json_open_object(json, programs[i].variant);
            put_program_fields(json, &programs[i], with_times);
            json_close_object(json);
        }
        json_close_object(json);
    }
    json_close_object(json);
}

static void put_result_fields(JsonWriter *json, const RecordStage *stage, bool with_times)
{
    const RecordResult *result = &stage->result;
    json_put_text(json, "reason", result->reason);
    json_put_text(json, "validator_message", result->validator_message);
    json_put_text(json, "unimproved", result->unimproved);
    json_put_text(json, "source_file", result->source_file);
    json_put_text(json, "fingerprint", result->fingerprint);
    if (result->status == RECORD_OK) {
        json_open_object(json, "instructions");
        json_put_number(json, "before", result->instructions_before);
        json_put_number(json, "after", result->instructions_after);
        json_close_object(json);
        put_counters(json, "rules", result->rules);
    }
    if (with_times && result->status != RECORD_PENDING && !stage->skipped) {
        json_open_object(json, "time_us");
        json_put_number(json, "validate", result->validate_us);
        json_put_number(json, "optimize", result->optimize_us);
        json_close_object(json);
    }
    if (result->status == RECORD_OK || result->programs.count)
        put_targets(json, result, with_times);
    json_put_flag(json, "cached", result->cached);
}

/* ---- What recompiling needs ---- */

static void put_entry(JsonWriter *json, const char *entry)
{
    json_put_text(json, "entry", entry);
    if (!entry || json_is_utf8(entry))
        return;
    json_open_array(json, "entry_bytes");
    for (; *entry; entry++)
        json_put_number(json, NULL, (unsigned char)*entry);
    json_close_array(json);
}

static void put_specialization(JsonWriter *json, const VkrefitStageInfo *info)
{
    json_open_array(json, "specialization");
    for (size_t i = 0; i < info->specialization_count; i++) {
        json_open_array(json, NULL);
        json_put_number(json, NULL, info->specializations[i].id);
        put_bits(json, NULL, info->specializations[i].bits);
        json_close_array(json);
    }
    json_close_array(json);
}

static void put_tuning(JsonWriter *json, const RecordTuning *tuning)
{
    json_open_object(json, "tuning");
    json_put_text(json, "target", tuning->target);
    json_put_text(json, "variant", tuning->variant);
    json_put_text(json, "reason", tuning->reason);
    if (tuning->instructions_before) {
        double before = (double)tuning->instructions_before, after = (double)tuning->instructions_after;
        json_open_object(json, "instructions");
        json_put_number(json, "before", tuning->instructions_before);
        json_put_number(json, "after", tuning->instructions_after);
        json_close_object(json);
        json_put_real(json, "gain_percent", 100 * (before - after) / before, 2);
    }
    json_put_flag(json, "for_later", tuning->is_for_later);
    json_close_object(json);
}

static void put_names(JsonWriter *json, const char *key, VkrefitNames names)
{
    if (!names.count)
        return;
    json_open_array(json, key);
    for (size_t i = 0; i < names.count; i++)
        json_put_text(json, NULL, names.names[i]);
    json_close_array(json);
}

static void put_file(JsonWriter *json, const RecordFile *file)
{
    json_open_object(json, "file");
    json_put_text(json, "path", file->path);
    json_put_text(json, "language", file->language);
    json_put_text(json, "compiler", file->compiler);
    json_put_text(json, "stage", file->stage ? vkrefit_stage_name(file->stage) : NULL);
    json_put_text(json, "entry", file->entry);
    json_put_text(json, "target_env", file->environment);
    put_names(json, "macros", file->macros);
    put_names(json, "include_folders", file->include_folders);
    json_close_object(json);
}

static void put_stage(JsonWriter *json, const RecordStage *stage, bool with_times)
{
    json_open_object(json, NULL);
    json_put_text(json, "stage", vkrefit_stage_name(stage->info.stage));
    put_entry(json, stage->info.entry);
    put_hash(json, "module", stage->module);
    json_put_text(json, "name", stage->name);
    json_put_text(json, "status", record_stage_status_name(stage->result.status));
    json_put_boolean(json, "substituted", stage->substituted);
    json_put_text(json, "not_substituted", stage->not_substituted);
    json_put_flag(json, "counted", stage->counted);
    json_put_text(json, "not_counted", stage->not_counted);
    put_hash(json, "replacement", stage->replacement);
    put_hash(json, "library", stage->library);
    if (stage->file)
        put_file(json, stage->file);
    if (stage->tuning.target)
        put_tuning(json, &stage->tuning);
    if (stage->info.specialization_count)
        put_specialization(json, &stage->info);
    json_put_flag(json, "keep_specialization", stage->info.keep_specialization);
    json_put_nonzero(json, "required_subgroup_size", stage->info.required_subgroup_size);
    put_result_fields(json, stage, with_times);
    json_close_object(json);
}

static void put_device(JsonWriter *json, VkrefitDevice device)
{
    json_open_object(json, "device");
    json_put_number(json, "api_version", device.api_version);
    json_open_array(json, "features");
    for (unsigned bit = 0; record_feature_name(bit); bit++) {
        if (device.features >> bit & 1)
            json_put_text(json, NULL, record_feature_name(bit));
    }
    json_close_array(json);
    json_close_object(json);
}

static size_t without_last_zeros(const uint32_t *numbers, size_t count)
{
    while (count > 0 && numbers[count - 1] == 0)
        count--;
    return count;
}

static void put_state(JsonWriter *json, const VkrefitState *state)
{
    json_open_object(json, "state");
    json_open_array(json, "bindings");
    for (size_t i = 0; i < state->binding_count; i++) {
        const VkrefitBinding *binding = &state->bindings[i];
        uint32_t row[4 + VKREFIT_SAMPLER_WORDS] = {binding->set, binding->binding, binding->type,
                                                   binding->count};
        memcpy(row + 4, binding->sampler, sizeof binding->sampler);
        put_numbers(json, NULL, row, binding->has_sampler ? ARRAY_SIZE(row) : 4);
    }
    json_close_array(json);
    json_open_array(json, "attributes");
    for (size_t i = 0; i < state->attribute_count; i++) {
        const VkrefitAttribute *attribute = &state->attributes[i];
        const uint32_t row[] = {attribute->location, attribute->binding, attribute->format,
                                attribute->offset,   attribute->stride,  attribute->per_instance,
                                attribute->divisor};
        put_numbers(json, NULL, row, ARRAY_SIZE(row) - !attribute->has_divisor);
    }
    json_close_array(json);

    uint32_t unused[VKREFIT_MAX_COLOR_ATTACHMENTS];
    for (size_t i = 0; i < ARRAY_SIZE(unused); i++)
        unused[i] = state->unused_channels[i];
    if (state->has_color_formats)
        put_numbers(json, "color_formats", state->color_formats,
                    without_last_zeros(state->color_formats, ARRAY_SIZE(unused)));
    if (without_last_zeros(unused, ARRAY_SIZE(unused)))
        put_numbers(json, "unused_channels", unused, without_last_zeros(unused, ARRAY_SIZE(unused)));
    json_put_nonzero(json, "samples", state->samples);
    json_put_flag(json, "alpha_to_coverage", state->alpha_to_coverage);
    json_put_flag(json, "sample_shading", state->sample_shading);
    json_put_flag(json, "single_view", state->single_view);
    json_put_nonzero(json, "view_mask", state->view_mask);
    json_put_nonzero(json, "primitive_vertices", state->primitive_vertices);
    json_put_nonzero(json, "patch_control_points", state->patch_control_points);
    json_put_flag(json, "late_attributes", state->late_attributes);
    json_put_text(json, "depth", state->depth ? record_depth_use_name(state->depth) : NULL);
    json_close_object(json);
}

/* `mode` is NULL outside the layer. */
static void put_settings(JsonWriter *json, const RecordSettings *settings, const char *mode,
                         bool resolves_paths)
{
    json_open_object(json, "settings");
    json_put_text(json, "math", settings->math == VKREFIT_MATH_FAST ? "fast" : "exact");
    json_put_text(json, "targets", settings->targets ? settings->targets : RECORD_DEFAULT_TARGETS);
    json_open_array(json, "rules");
    for (size_t i = 0; i < settings->rule_paths.count; i++) {
        char *absolute = resolves_paths ? realpath(settings->rule_paths.names[i], NULL) : NULL;
        json_put_text(json, NULL, absolute ? absolute : settings->rule_paths.names[i]);
        free(absolute);
    }
    json_close_array(json);
    json_put_text(json, "disable_rules", settings->disabled_rules);
    json_put_text(json, "disable_passes", settings->disabled_passes);
    json_put_text(json, "options", settings->options);
    json_put_flag(json, "substitute", settings->substitute);
    json_put_text(json, "mode", mode);
    json_close_object(json);
}

/* ---- Lines ---- */

static void begin_line(JsonWriter *json, Arena *arena)
{
    json_begin(json, arena);
    json_open_object(json, NULL);
    json_put_number(json, "format", RECORD_FORMAT);
}

static char *end_line(JsonWriter *json, size_t *length)
{
    json_close_object(json);
    return json_end(json, length);
}

char *record_write(Arena *arena, const RecordPipeline *pipeline, size_t *length)
{
    JsonWriter json;
    begin_line(&json, arena);
    put_bits(&json, "pipeline", pipeline->hash);
    json_put_text(&json, "kind", record_kind(pipeline));
    json_put_text(&json, "source", pipeline->source);
    json_put_text(&json, "name", pipeline->name);
    json_put_flag(&json, "library", pipeline->library);
    json_open_array(&json, "stages");
    array_foreach (const RecordStage, stage, &pipeline->stages)
        put_stage(&json, stage, !pipeline->reproducible);
    json_close_array(&json);
    json_put_flag(&json, "link", pipeline->link);
    if (pipeline->device.api_version || pipeline->device.features)
        put_device(&json, pipeline->device);
    if (record_has_state(&pipeline->state))
        put_state(&json, &pipeline->state);
    put_hash(&json, "create_info", pipeline->create_info);
    put_hash(&json, "application", pipeline->application);
    if (pipeline->settings)
        put_settings(&json, pipeline->settings, NULL, !pipeline->reproducible);
    return end_line(&json, length);
}

static void put_process(JsonWriter *json, const RecordProcess *process)
{
    json_put_text(json, "program", process->program);
    json_put_number(json, "pid", process->pid);
    json_put_text(json, "run", process->run);
    json_put_text(json, "started", process->started);
    json_put_text(json, "settings_file", process->settings_file);
    json_put_text(json, "validator", process->validator);
    json_put_text(json, "version", process->version);
    json_put_text(json, "frames", process->frames);
    put_settings(json, process->settings, process->mode, true);
}

static void put_gpu(JsonWriter *json, const RecordGpu *gpu)
{
    json_put_text(json, "name", gpu->name);
    json_put_number(json, "vendor_id", gpu->vendor_id);
    json_put_number(json, "device_id", gpu->device_id);
    json_put_text(json, "driver", gpu->driver);
    json_put_text(json, "driver_version", gpu->driver_version);
    json_put_number(json, "driver_number", gpu->driver_number);
}

static void put_name(JsonWriter *json, const RecordName *name)
{
    put_hash(json, "pipeline", name->pipeline);
    put_hash(json, "module", name->module);
    json_put_text(json, "name", name->name);
}

static void put_summary(JsonWriter *json, const RecordSummary *summary)
{
    json_put_number(json, "pipelines", summary->pipelines);
    json_put_number(json, "substituted", summary->substituted);
    json_put_number(json, "passed_through", summary->passed_through);
    json_put_number(json, "pending", summary->pending);
    json_put_text(json, "ended", summary->ended);
}

char *record_write_event(Arena *arena, const RecordEvent *event, size_t *length)
{
    JsonWriter json;
    begin_line(&json, arena);
    json_put_text(&json, "event", record_event_name(event->kind));
    switch (event->kind) {
    case EVENT_PROCESS: put_process(&json, &event->process); break;
    case EVENT_DEVICE: put_gpu(&json, &event->device); break;
    case EVENT_NAME: put_name(&json, &event->name); break;
    case EVENT_SUMMARY: put_summary(&json, &event->summary); break;
    case EVENT_SUBMISSION: record_put_submission(&json, arena, &event->submission); break;
    case EVENT_UNKNOWN: break;
    }
    return end_line(&json, length);
}
