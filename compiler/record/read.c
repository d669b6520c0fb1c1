#include "record/format.h"

#include "record/cycles.h"
#include "record/files.h"
#include "record/remarks.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* Getters give a harmless value for a damaged field, and note the first one. */
typedef struct {
    RecordReader *shared;
    Arena *arena;
    VkrefitError *error;
    bool is_damaged;
} Reader;

#define damage(reader, ...)                                                                                  \
    ((reader)->is_damaged = (reader)->is_damaged || !error_set((reader)->error, __VA_ARGS__))

static void damage_field(Reader *reader, const char *field)
{
    damage(reader, "the record's \"%s\" is damaged", field);
}

/* NULL if the field is absent. */
static const Json *get(Reader *reader, const Json *object, const char *key, JsonType type)
{
    const Json *value = json_member(object, key);
    if (!value || value->type == type)
        return value;
    damage(reader, "\"%s\" is not %s", key, type == JSON_OBJECT ? "an object" : "a list");
    return NULL;
}

static const char *get_text(Reader *reader, const Json *object, const char *key)
{
    return arena_text(reader->arena, json_text(object, key));
}

const char *record_share_word(RecordReader *shared, const char *word)
{
    HashSlot *slot = word ? hash_set_text_slot(shared->arena, &shared->words, word) : NULL;
    if (slot && !slot->item) {
        const char *copy = arena_text(shared->arena, word);
        slot->item = copy ? arena_copy(shared->arena, &copy, 1, sizeof copy) : NULL;
    }
    return slot && slot->item ? *(const char **)slot->item : NULL;
}

static const char *share(Reader *reader, const char *word)
{
    return record_share_word(reader->shared, word);
}

/* A log that a script made may have other words for hashes. They need only stay apart. */
static uint64_t get_hash(const Json *object, const char *key)
{
    const char *text = json_text(object, key);
    uint64_t hash = 0;
    return !text || record_parse_hash(text, &hash) ? hash : record_module_hash(text, strlen(text));
}

static uint32_t to_number(Reader *reader, const Json *value, const char *field)
{
    if (json_is_whole(value) && value->whole <= UINT32_MAX)
        return value->whole;
    damage_field(reader, field);
    return 0;
}

static uint32_t get_number(Reader *reader, const Json *object, const char *key)
{
    const Json *value = json_member(object, key);
    return value ? to_number(reader, value, key) : 0;
}

/* Returns an array of `size`-byte items for the container's members, and their `count`. */
static void *allocate_for(Reader *reader, const Json *container, size_t size, size_t *count)
{
    void *items =
        container && container->count ? arena_allocate(reader->arena, container->count, size) : NULL;
    *count = items ? container->count : 0;
    return items;
}

/* ---- Results ---- */

/* Their names are shared, so addresses tell whether two are equal. */
static bool counters_equal(const void *first, const void *second)
{
    const VkrefitCounters *a = first, *b = second;
    size_t i = 0;
    while (a->count == b->count && i < a->count && a->items[i].name == b->items[i].name &&
           a->items[i].value == b->items[i].value)
        i++;
    return i == a->count && i == b->count;
}

/* A game's pipelines share shaders, and two logs of it share most figures. */
static VkrefitCounters share_counters(Reader *reader, VkrefitCounters counters, uint32_t hash)
{
    HashSlot *slot = hash_set_slot(reader->arena, &reader->shared->counters, hash, counters_equal, &counters);
    if (slot && !slot->item) {
        counters.items = arena_copy(reader->arena, counters.items, counters.count, sizeof *counters.items);
        slot->item = counters.items ? arena_copy(reader->arena, &counters, 1, sizeof counters) : NULL;
    }
    return reader->arena->exhausted ? (VkrefitCounters){0} : *(const VkrefitCounters *)slot->item;
}

static VkrefitCounters read_counters(Reader *reader, const Json *parent, const char *key)
{
    const Json *object = get(reader, parent, key, JSON_OBJECT);
    if (!object || !object->count || !array_reserve(reader->arena, &reader->shared->scratch, object->count))
        return (VkrefitCounters){0};
    VkrefitCounter *items = reader->shared->scratch.items, *next = items;
    uint32_t hash = 0;
    json_foreach (member, object) {
        if (!json_is_whole(member) || member->whole >> RECORD_COUNTER_BITS)
            damage(reader, "\"%s\" in \"%s\" is not a whole number from 0 to 2^%d", member->key, key,
                   RECORD_COUNTER_BITS);
        *next = (VkrefitCounter){share(reader, member->key), member->whole};
        hash = hash_combine(hash_combine(hash, (uintptr_t)next->name), next->value);
        next++;
    }
    return share_counters(reader, (VkrefitCounters){items, object->count}, hash);
}

/* A word that this build lacks counts as a failure, and is quoted in `reason`. */
static RecordStatus read_status(Reader *reader, const Json *object, const char *(*name_of)(RecordStatus),
                                const char *target, const char **reason)
{
    const char *name = json_text(object, "status");
    *reason = get_text(reader, object, "reason");
    for (RecordStatus status = 0; name && status < RECORD_STATUS_COUNT; status++) {
        if (strcmp(name, name_of(status)) == 0)
            return status;
    }
    if (name)
        *reason = arena_format(reader->arena, "unknown status \"%s\"%s%s", name, *reason ? ": " : "",
                               *reason ? *reason : "");
    else if (target)
        damage(reader, "target \"%s\" has no \"status\"", target);
    else
        damage(reader, "a stage has no \"status\"");
    return RECORD_FAILED;
}

static bool drivers_equal(const void *first, const void *second)
{
    return memcmp(first, second, sizeof(RecordDriver)) == 0;
}

const RecordDriver *record_read_driver(RecordReader *shared, const Json *owner)
{
    const Json *object = json_member(owner, "driver");
    if (!json_is(object, JSON_OBJECT))
        return NULL;
    Reader reader = {shared, shared->arena, NULL, false};
#define WORD(key) .key = share(&reader, json_text(object, #key))
    RecordDriver driver = {WORD(name), WORD(version),      WORD(device),    WORD(chip),  WORD(settings),
                           WORD(like), WORD(instructions), WORD(registers), WORD(waves), WORD(cost)};
#undef WORD
    HashSlot *slot = hash_set_slot(shared->arena, &shared->drivers,
                                   record_module_hash(&driver, sizeof driver), drivers_equal, &driver);
    if (slot && !slot->item)
        slot->item = arena_copy(shared->arena, &driver, 1, sizeof driver);
    return slot ? slot->item : NULL;
}

static bool is_listed(const Json *names, const char *name)
{
    json_foreach (item, names) {
        if (item->type == JSON_TEXT && strcmp(item->text, name) == 0)
            return true;
    }
    return false;
}

/* A driver may give any number. Reports add whole ones up, so they get reals in thousandths, and no hashes.
 */
static void read_driver_statistics(Reader *reader, const Json *parent, RecordProgram *program)
{
    const Json *object = get(reader, parent, "stats", JSON_OBJECT),
               *names = json_member(parent, "real_stats");
    if (!object || !object->count || !array_reserve(reader->arena, &reader->shared->scratch, object->count))
        return;
    VkrefitCounter *items = reader->shared->scratch.items;
    ARRAY(RecordReal) reals = {0};
    bool for_reports = reader->shared->for_reports;
    uint32_t count = 0, hash = 0;
    json_foreach (member, object) {
        if (!json_is(member, JSON_NUMBER)) {
            damage(reader, "\"%s\" in \"stats\" is not a number", member->key);
            return;
        }
        VkrefitCounter counter = {share(reader, member->key), member->whole};
        if (!member->is_whole || is_listed(names, member->key)) {
            double value = member->is_whole ? (double)member->whole : member->real;
            array_push(reader->arena, &reals, (RecordReal){counter.name, value});
            if (!for_reports || value < 0 || value >= 0x1p50)
                continue;
            char name[512];
            snprintf(name, sizeof name, "%s (thousandths)", member->key);
            counter = (VkrefitCounter){share(reader, name), (uint64_t)llround(value * 1000)};
        }
        if (for_reports && (counter.value >> RECORD_COUNTER_BITS || strcasestr(member->key, "hash")))
            continue;
        items[count++] = counter;
        hash = hash_combine(hash_combine(hash, (uintptr_t)counter.name), counter.value);
    }
    program->reals.items = reals.items;
    program->reals.count = reals.count;
    if (count)
        program->statistics = share_counters(reader, (VkrefitCounters){items, count}, hash);
}

static RecordProgram read_program(Reader *reader, const Json *object, const char *target, const char *variant)
{
    const char *reason = NULL;
    RecordStatus status = RECORD_OK;
    /* A variant may consist of its statistics alone. */
    if (!variant || json_member(object, "status"))
        status = read_status(reader, object, record_program_status_name, target, &reason);
    RecordProgram program = {
        .target = share(reader, target),
        .variant = variant,
        .status = status,
        .reason = reason,
        .merged_into = record_stage_from_name(json_text(object, "merged_into")),
        .subgroup_size = json_number(object, "subgroup_size"),
        .time_us = json_number(object, "time_us"),
        .figures = read_counters(reader, object, "figures"),
        .rules = read_counters(reader, object, "rules"),
        .listing = reader->shared->for_reports ? NULL : get_text(reader, object, "listing"),
        .remarks = record_read_remarks(reader->shared, object),
        .driver = record_read_driver(reader->shared, object),
        .is_of_substitute = json_flag(object, "substituted"),
        .caveat = share(reader, json_text(object, "caveat")),
    };
    if (program.driver)
        read_driver_statistics(reader, object, &program);
    else
        program.statistics = read_counters(reader, object, "stats");
    record_parse_hash(json_text(object, "hash"), &program.hash);
    if (program.status == RECORD_OK && !program.merged_into && program.statistics.count &&
        !reader->is_damaged && !reader->arena->exhausted)
        record_read_cost(reader->arena, object, &program);
    return program;
}

static RecordResult read_result(Reader *reader, const Json *object)
{
    const Json *instructions = json_member(object, "instructions"), *times = json_member(object, "time_us");
    const char *reason;
    RecordStatus status = read_status(reader, object, record_stage_status_name, NULL, &reason);
    RecordResult result = {
        .status = status,
        .reason = reason,
        .validator_message = get_text(reader, object, "validator_message"),
        .unimproved = get_text(reader, object, "unimproved"),
        .source_file = share(reader, json_text(object, "source_file")),
        .fingerprint = share(reader, json_text(object, "fingerprint")),
        .instructions_before = json_number(instructions, "before"),
        .instructions_after = json_number(instructions, "after"),
        .rules = read_counters(reader, object, "rules"),
        .validate_us = json_number(times, "validate"),
        .optimize_us = json_number(times, "optimize"),
        .cached = json_flag(object, "cached"),
    };
    const Json *targets = get(reader, object, "targets", JSON_OBJECT);
    array_reserve(reader->arena, &result.programs, targets ? targets->count : 0);
    json_foreach (target, targets) {
        array_push(reader->arena, &result.programs, read_program(reader, target, target->key, NULL));
        json_foreach (variant, json_is(target, JSON_OBJECT) ? target : NULL) {
            if (json_text(variant, "status") || strcmp(variant->key, "binning") == 0)
                array_push(reader->arena, &result.programs,
                           read_program(reader, variant, target->key, share(reader, variant->key)));
        }
    }
    return result;
}

/* ---- What recompiling needs ---- */

static void read_row(Reader *reader, const Json *row, const char *field, uint32_t *cells, size_t count)
{
    for (size_t i = 0; i < count; i++)
        cells[i] = to_number(reader, json_item(row, i), field);
}

static void read_specialization(Reader *reader, const Json *table, VkrefitStageInfo *info)
{
    VkrefitSpecialization *next = allocate_for(reader, table, sizeof *next, &info->specialization_count);
    info->specializations = next;
    json_foreach (row, next ? table : NULL) {
        const Json *bits = json_item(row, 1);
        read_row(reader, row, "specialization", &next->id, 1);
        if (!json_is(bits, JSON_TEXT) || !record_parse_hash(bits->text, &next->bits))
            damage_field(reader, "specialization");
        next++;
    }
}

static void read_stage_inputs(Reader *reader, const Json *object, VkrefitStageInfo *info)
{
    info->required_subgroup_size = get_number(reader, object, "required_subgroup_size");
    info->keep_specialization = json_flag(object, "keep_specialization");
    read_specialization(reader, get(reader, object, "specialization", JSON_ARRAY), info);

    const Json *bytes = get(reader, object, "entry_bytes", JSON_ARRAY);
    char *next = bytes ? arena_array(reader->arena, char, bytes->count + 1) : NULL;
    if (next)
        info->entry = next;
    json_foreach (byte, next ? bytes : NULL)
        *next++ = (char)to_number(reader, byte, "entry_bytes");
}

static RecordTuning read_tuning(Reader *reader, const Json *object)
{
    const Json *instructions = json_member(object, "instructions");
    return (RecordTuning){
        .target = share(reader, json_text(object, "target")),
        .variant = share(reader, json_text(object, "variant")),
        .reason = get_text(reader, object, "reason"),
        .instructions_before = json_number(instructions, "before"),
        .instructions_after = json_number(instructions, "after"),
        .is_for_later = json_flag(object, "for_later"),
    };
}

static VkrefitNames read_names(Reader *reader, const Json *object, const char *key)
{
    const Json *list = get(reader, object, key, JSON_ARRAY);
    VkrefitNames names;
    const char **next = allocate_for(reader, list, sizeof *next, &names.count);
    names.names = next;
    json_foreach (item, next ? list : NULL) {
        if (item->type != JSON_TEXT)
            damage_field(reader, key);
        *next++ = item->type == JSON_TEXT ? share(reader, item->text) : "";
    }
    return names;
}

static const RecordFile *read_file(Reader *reader, const Json *object)
{
    if (!json_text(object, "path"))
        return NULL;
    RecordFile file = {
        .path = share(reader, json_text(object, "path")),
        .entry = share(reader, json_text(object, "entry")),
        .stage = record_stage_from_name(json_text(object, "stage")),
        .language = share(reader, json_text(object, "language")),
        .compiler = share(reader, json_text(object, "compiler")),
        .environment = share(reader, json_text(object, "target_env")),
        .macros = read_names(reader, object, "macros"),
        .include_folders = read_names(reader, object, "include_folders"),
    };
    return arena_copy(reader->arena, &file, 1, sizeof file);
}

static RecordStage read_stage(Reader *reader, const Json *object)
{
    RecordStage stage = {
        .info.stage = record_stage_from_name(json_text(object, "stage")),
        .info.entry = share(reader, json_text(object, "entry")),
        .module = get_hash(object, "module"),
        .name = get_text(reader, object, "name"),
        .substituted = json_flag(object, "substituted"),
        .not_substituted = get_text(reader, object, "not_substituted"),
        .counted = json_flag(object, "counted"),
        .not_counted = share(reader, json_text(object, "not_counted")),
        .replacement = get_hash(object, "replacement"),
        .library = get_hash(object, "library"),
        .file = read_file(reader, get(reader, object, "file", JSON_OBJECT)),
        .tuning = read_tuning(reader, get(reader, object, "tuning", JSON_OBJECT)),
        .result = read_result(reader, object),
    };
    if (!stage.module)
        stage.skipped = stage.result.reason ? stage.result.reason : "the game gave no SPIR-V for this stage";
    if (!reader->shared->for_reports)
        read_stage_inputs(reader, object, &stage.info);
    return stage;
}

static VkrefitDevice read_device(const Json *object)
{
    VkrefitDevice device = {.api_version = json_number(object, "api_version")};
    json_foreach (name, json_member(object, "features")) {
        for (unsigned bit = 0; name->type == JSON_TEXT && record_feature_name(bit); bit++)
            device.features |= (uint32_t)(strcmp(name->text, record_feature_name(bit)) == 0) << bit;
    }
    return device;
}

static void read_tables(Reader *reader, const Json *object, VkrefitState *state)
{
    enum { SAMPLER = 4, DIVISOR = 6 };
    uint32_t cells[SAMPLER + VKREFIT_SAMPLER_WORDS];
    const Json *bindings = get(reader, object, "bindings", JSON_ARRAY);
    VkrefitBinding *binding = allocate_for(reader, bindings, sizeof *binding, &state->binding_count);
    state->bindings = binding;
    json_foreach (row, binding ? bindings : NULL) {
        bool has_sampler = json_length(row) >= ARRAY_SIZE(cells);
        read_row(reader, row, "bindings", cells, has_sampler ? ARRAY_SIZE(cells) : SAMPLER);
        *binding = (VkrefitBinding){cells[0], cells[1], cells[2], cells[3], .has_sampler = has_sampler};
        memcpy(binding++->sampler, cells + SAMPLER, has_sampler ? sizeof cells - SAMPLER * sizeof *cells : 0);
    }
    const Json *attributes = get(reader, object, "attributes", JSON_ARRAY);
    VkrefitAttribute *attribute =
        allocate_for(reader, attributes, sizeof *attribute, &state->attribute_count);
    state->attributes = attribute;
    json_foreach (row, attribute ? attributes : NULL) {
        bool has_divisor = json_length(row) > DIVISOR;
        read_row(reader, row, "attributes", cells, DIVISOR + has_divisor);
        *attribute++ =
            (VkrefitAttribute){cells[0], cells[1],      cells[2],    cells[3],
                               cells[4], cells[5] != 0, has_divisor, has_divisor ? cells[DIVISOR] : 0};
    }
}

static void read_attachments(Reader *reader, const Json *object, const char *key, uint32_t *numbers)
{
    const Json *row = get(reader, object, key, JSON_ARRAY);
    if (json_length(row) > VKREFIT_MAX_COLOR_ATTACHMENTS)
        damage_field(reader, key);
    else
        read_row(reader, row, key, numbers, json_length(row));
}

static VkrefitState read_state(Reader *reader, const Json *object)
{
    VkrefitState state = {
        .has_color_formats = json_member(object, "color_formats") != NULL,
        .alpha_to_coverage = json_flag(object, "alpha_to_coverage"),
        .sample_shading = json_flag(object, "sample_shading"),
        .single_view = json_flag(object, "single_view"),
        .view_mask = get_number(reader, object, "view_mask"),
        .late_attributes = json_flag(object, "late_attributes"),
        .depth = record_depth_use_from_name(json_text(object, "depth")),
    };
    if (reader->shared->for_reports) {
        state.binding_count = json_length(json_member(object, "bindings"));
        state.attribute_count = json_length(json_member(object, "attributes"));
        return state;
    }
    state.samples = get_number(reader, object, "samples");
    state.primitive_vertices = get_number(reader, object, "primitive_vertices");
    state.patch_control_points = get_number(reader, object, "patch_control_points");
    read_tables(reader, object, &state);
    read_attachments(reader, object, "color_formats", state.color_formats);
    uint32_t unused[VKREFIT_MAX_COLOR_ATTACHMENTS] = {0};
    read_attachments(reader, object, "unused_channels", unused);
    for (size_t i = 0; i < ARRAY_SIZE(unused); i++)
        state.unused_channels[i] = unused[i];
    return state;
}

/* ---- Settings. Their words are shared, so addresses tell whether two are equal. ---- */

static bool settings_equal(const void *first, const void *second)
{
    const RecordSettings *a = first, *b = second;
    return a->math == b->math && a->targets == b->targets && a->disabled_rules == b->disabled_rules &&
           a->disabled_passes == b->disabled_passes && a->options == b->options &&
           a->substitute == b->substitute && a->rule_paths.count == b->rule_paths.count &&
           (!a->rule_paths.count || memcmp(a->rule_paths.names, b->rule_paths.names,
                                           a->rule_paths.count * sizeof *a->rule_paths.names) == 0);
}

static const RecordSettings *read_settings(Reader *reader, const Json *object)
{
    if (!json_is(object, JSON_OBJECT))
        return NULL;
    const char *math = json_text(object, "math");
    const Json *rules = json_member(object, "rules");
    const char **paths = arena_array(reader->arena, const char *, json_length(rules));
    RecordSettings settings = {
        .math = math && strcmp(math, "fast") == 0 ? VKREFIT_MATH_FAST : VKREFIT_MATH_EXACT,
        .targets = share(reader, json_text(object, "targets")),
        .rule_paths.names = paths,
        .disabled_rules = share(reader, json_text(object, "disable_rules")),
        .disabled_passes = share(reader, json_text(object, "disable_passes")),
        .options = share(reader, json_text(object, "options")),
        .substitute = json_flag(object, "substitute"),
    };
    uint32_t hash =
        hash_combine(settings.math, (uintptr_t)settings.targets ^ (uintptr_t)settings.disabled_rules);
    hash = hash_combine(hash, (uintptr_t)settings.disabled_passes ^ (uintptr_t)settings.options);
    json_foreach (path, paths && json_length(rules) ? rules : NULL) {
        if (path->type == JSON_TEXT)
            hash = hash_combine(hash,
                                (uintptr_t)(paths[settings.rule_paths.count++] = share(reader, path->text)));
    }
    HashSlot *slot = hash_set_slot(reader->arena, &reader->shared->settings, hash, settings_equal, &settings);
    if (slot && !slot->item)
        slot->item = arena_copy(reader->arena, &settings, 1, sizeof settings);
    return slot ? slot->item : NULL;
}

/* ---- Lines ---- */

RecordLineKind record_line_kind(const Json *line)
{
    if (json_text(line, "event"))
        return RECORD_LINE_EVENT;
    return json_member(line, "stages") ? RECORD_LINE_PIPELINE : RECORD_LINE_FOREIGN;
}

uint64_t record_line_format(const Json *line)
{
    return json_number(line, "format");
}

bool record_read(RecordReader *shared, const Json *line, RecordPipeline *pipeline, VkrefitError *error)
{
    Reader reader = {shared, shared->arena, error, false};
    const Json *stages = get(&reader, line, "stages", JSON_ARRAY);
    *pipeline = (RecordPipeline){
        .hash = get_hash(line, "pipeline"),
        .id = get_text(&reader, line, "pipeline"),
        .kind = share(&reader, json_text(line, "kind")),
        .source = get_text(&reader, line, "source"),
        .name = get_text(&reader, line, "name"),
        .library = json_flag(line, "library"),
        .link = json_flag(line, "link"),
        .device = read_device(json_member(line, "device")),
        .state = read_state(&reader, json_member(line, "state")),
        .create_info = get_hash(line, "create_info"),
        .application = get_hash(line, "application"),
        .settings = read_settings(&reader, json_member(line, "settings")),
    };
    if (!json_text(line, "pipeline"))
        damage(&reader, "the record has no \"pipeline\"");
    RecordStage *next = pipeline->stages.items =
        allocate_for(&reader, stages, sizeof *next, &pipeline->stages.count);
    json_foreach (stage, next ? stages : NULL)
        *next++ = read_stage(&reader, stage);
    return shared->arena->exhausted ? error_set(error, "out of memory") : !reader.is_damaged;
}

static RecordProcess read_process(Reader *reader, const Json *line)
{
    const Json *settings = json_member(line, "settings");
    const char *program = json_text(line, "program");
    /* Logs without "started" may hold a whole command line there. */
    bool is_name = json_text(line, "started") != NULL;
    return (RecordProcess){
        .program = !program || is_name ? arena_text(reader->arena, program)
                                       : file_program_name(reader->arena, program),
        .run = get_text(reader, line, "run"),
        .started = get_text(reader, line, "started"),
        .version = get_text(reader, line, "version"),
        .validator = get_text(reader, line, "validator"),
        .settings_file = get_text(reader, line, "settings_file"),
        .mode = get_text(reader, settings, "mode"),
        .frames = get_text(reader, line, "frames"),
        .pid = json_number(line, "pid"),
        .settings = read_settings(reader, settings),
    };
}

RecordEvent record_read_event(RecordReader *shared, const Json *line)
{
    Reader reader = {shared, shared->arena, NULL, false};
    const char *name = json_text(line, "event");
    RecordEvent event = {0};
    while (event.kind < EVENT_UNKNOWN && (!name || strcmp(name, record_event_name(event.kind)) != 0))
        event.kind++;
    switch (event.kind) {
    case EVENT_PROCESS: event.process = read_process(&reader, line); break;
    case EVENT_DEVICE:
        event.device = (RecordGpu){get_text(&reader, line, "name"),
                                   get_text(&reader, line, "driver"),
                                   get_text(&reader, line, "driver_version"),
                                   json_number(line, "vendor_id"),
                                   json_number(line, "device_id"),
                                   json_number(line, "driver_number")};
        break;
    case EVENT_NAME:
        event.name = (RecordName){get_hash(line, "pipeline"), get_hash(line, "module"),
                                  get_text(&reader, line, "name")};
        break;
    case EVENT_SUMMARY:
        event.summary = (RecordSummary){json_number(line, "pipelines"), json_number(line, "substituted"),
                                        json_number(line, "passed_through"), json_number(line, "pending"),
                                        get_text(&reader, line, "ended")};
        break;
    case EVENT_SUBMISSION: event.submission = record_read_submission(shared->arena, line); break;
    case EVENT_UNKNOWN: break;
    }
    return event;
}
