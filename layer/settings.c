/* What settings mean. */
#include "settings.h"

#include "process.h"
#include "record/capture.h"
#include "record/files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define DEFAULT_BUDGET_MS 1000
#define DEFAULT_QUEUE_MIB 256
#define DEFAULT_CACHE_MIB 1024

/* Whether the setting has the second of its two values. */
static bool parse_choice(const SettingTexts *texts, Setting setting, const char *usual, const char *other)
{
    const char *value = texts->values[setting];
    if (!value || strcasecmp(value, usual) == 0)
        return false;
    if (strcasecmp(value, other) == 0)
        return true;
    process_say("%s: '%s' is neither %s nor %s; using %s", texts->origins[setting], value, usual, other,
                usual);
    return false;
}

static bool spells(const char *value, bool on)
{
    static const char *const words[][2] = {{"0", "1"}, {"false", "true"}, {"off", "on"}, {"no", "yes"}};
    for (size_t i = 0; value && i < ARRAY_SIZE(words); i++) {
        if (strcasecmp(value, words[i][on]) == 0)
            return true;
    }
    return false;
}

static bool parse_switch(const SettingTexts *texts, Setting setting)
{
    const char *value = texts->values[setting];
    return spells(value, true) || (!spells(value, false) && parse_choice(texts, setting, "0", "1"));
}

/* The loader heeds a disabling variable whatever its value, so the layer must too. */
bool settings_layer_disabled(void)
{
    const char *disable = getenv("VKREFIT_DISABLE");
    if (spells(disable, false))
        process_say("the layer is off: VKREFIT_DISABLE switches it off with any value, even '%s'", disable);
    return disable || spells(getenv("VKREFIT"), false);
}

static uint32_t parse_number(const SettingTexts *texts, Setting setting, const char *unit, unsigned usual)
{
    const char *value = texts->values[setting];
    if (value && strspn(value, "0123456789") == strlen(value) && strlen(value) <= 9)
        return strtoul(value, NULL, 10);
    if (value)
        process_say("%s: '%s' is not a whole number of %s; using %u", texts->origins[setting], value, unit,
                    usual);
    return usual;
}

/* The hashes that start with these digits. */
static bool parse_prefix(const char *text, HashRange *range)
{
    uint64_t prefix;
    if (!record_parse_hash(text, &prefix))
        return false;
    size_t missing_bits = 64 - 4 * (strlen(text) - (strncasecmp(text, "0x", 2) == 0 ? 2 : 0));
    range->first = prefix << missing_bits;
    range->last = range->first + ((UINT64_C(1) << missing_bits) - 1);
    return true;
}

static int compare_starts(const void *first, const void *second)
{
    uint64_t a = ((const HashRange *)first)->first, b = ((const HashRange *)second)->first;
    return (a > b) - (a < b);
}

static size_t merge_ranges(HashRange *ranges, size_t count)
{
    qsort(ranges, count, sizeof *ranges, compare_starts);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (!kept || ranges[i].first > ranges[kept - 1].last)
            ranges[kept++] = ranges[i];
        else if (ranges[i].last > ranges[kept - 1].last)
            ranges[kept - 1].last = ranges[i].last;
    }
    return kept;
}

static HashList parse_hashes(SettingTexts *texts, Setting setting)
{
    VkrefitNames names = record_split(&texts->arena, texts->values[setting], RECORD_LIST_SEPARATORS);
    HashRange *ranges = arena_allocate(&texts->arena, names.count, sizeof *ranges);
    HashList list = {.ranges = ranges, .given = texts->values[setting] != NULL};
    if (!ranges)
        return list;
    const char *bad = NULL;
    for (size_t i = 0; i < names.count; i++) {
        if (parse_prefix(names.names[i], &ranges[list.count]))
            list.count++;
        else if (!bad)
            bad = names.names[i];
    }
    if (bad)
        process_say("%s: '%s' is not a hash of up to 16 hexadecimal digits; leaving it out",
                    texts->origins[setting], bad);
    list.count = merge_ranges(ranges, list.count);
    return list;
}

static void parse_frames(SettingTexts *texts, Settings *settings)
{
    settings->trigger = file_absolute_path(&texts->arena, texts->values[SETTING_TRIGGER]);
    VkrefitNames names = record_split(&texts->arena, texts->values[SETTING_FRAMES], RECORD_LIST_SEPARATORS);
    HashRange *ranges = arena_allocate(&texts->arena, names.count, sizeof *ranges);
    if (!ranges || !names.count)
        return;
    for (size_t i = 0; i < names.count; i++) {
        if (!record_parse_frames(names.names[i], &ranges[i].first, &ranges[i].last)) {
            process_say("%s: '%s' is not " RECORD_FRAMES_FORMS "; ignoring the setting",
                        texts->origins[SETTING_FRAMES], names.names[i]);
            return;
        }
    }
    settings->frames = (HashList){ranges, merge_ranges(ranges, names.count), true};
    settings->frames_text = texts->values[SETTING_FRAMES];
}

static void parse_mode(const SettingTexts *texts, Settings *settings)
{
    const char *mode = texts->values[SETTING_MODE] ? texts->values[SETTING_MODE] : "log";
    settings->substitute = strcasecmp(mode, "substitute") == 0;
    settings->profile = strcasecmp(mode, "profile") == 0;
    if (!settings->substitute && !settings->profile && strcasecmp(mode, "log") != 0)
        process_say("%s: '%s' is not log, substitute or profile; using log", texts->origins[SETTING_MODE],
                    mode);
}

static int compare_to_range(const void *key, const void *item)
{
    uint64_t hash = *(const uint64_t *)key;
    const HashRange *range = item;
    return (hash > range->last) - (hash < range->first);
}

bool settings_list_has(HashList list, uint64_t hash)
{
    return list.count && bsearch(&hash, list.ranges, list.count, sizeof *list.ranges, compare_to_range);
}

static VkrefitNames parse_paths(Arena *arena, const char *list)
{
    VkrefitNames given = record_split(arena, list, ":\n");
    const char **paths = arena_allocate(arena, given.count, sizeof *paths);
    for (size_t i = 0; paths && i < given.count; i++)
        paths[i] = file_absolute_path(arena, given.names[i]);
    return arena->exhausted ? (VkrefitNames){0} : (VkrefitNames){paths, given.count};
}

static const char *parse_replacement_folder(SettingTexts *texts)
{
    const char *folder = file_absolute_path(&texts->arena, texts->values[SETTING_REPLACE_DIR]);
    struct stat status;
    if (!folder || (stat(folder, &status) == 0 && S_ISDIR(status.st_mode)))
        return folder;
    process_say("%s: %s is not a folder; replacing nothing", texts->origins[SETTING_REPLACE_DIR], folder);
    return NULL;
}

static const char *parse_tune_for(SettingTexts *texts, bool substitutes)
{
    const char *value = texts->values[SETTING_TUNE_FOR];
    VkrefitError error = {"it needs the mode substitute"};
    const char *target = value && substitutes ? record_spell_target(&texts->arena, value, &error) : NULL;
    if (value && !target)
        process_say("%s: %s; ignoring the setting", texts->origins[SETTING_TUNE_FOR], error.message);
    return target;
}

static void apply(SettingTexts *texts, Setting setting, RecordSettings *info)
{
    const char *value = texts->values[setting];
    switch (setting) {
    case SETTING_TARGETS: info->targets = value; break;
    case SETTING_RULES: info->rule_paths = parse_paths(&texts->arena, value); break;
    case SETTING_DISABLE_RULES: info->disabled_rules = value; break;
    case SETTING_DISABLE_PASSES: info->disabled_passes = value; break;
    case SETTING_OPTIONS: info->options = value; break;
    default: break;
    }
}

/* Only the compiler can judge its settings. If it refuses them, they are tried one by one, to keep the good.
 */
static RecordSetup *create_compiler(SettingTexts *texts, RecordSettings *info)
{
    VkrefitError error;
    RecordSettings wanted = *info;
    for (Setting setting = SETTING_TARGETS; setting <= SETTING_OPTIONS; setting++)
        apply(texts, setting, &wanted);
    RecordSetup *setup = record_setup_create(&wanted, (RecordExtras){0}, &error);
    if (setup) {
        *info = wanted;
        return setup;
    }
    for (Setting setting = SETTING_TARGETS; setting <= SETTING_OPTIONS; setting++) {
        if (!texts->values[setting])
            continue;
        wanted = *info;
        apply(texts, setting, &wanted);
        setup = record_setup_create(&wanted, (RecordExtras){0}, &error);
        if (setup)
            *info = wanted;
        else
            process_say("%s: %s; ignoring the setting", texts->origins[setting], error.message);
        record_setup_destroy(setup);
    }
    setup = record_setup_create(info, (RecordExtras){0}, &error);
    if (!setup)
        process_say("cannot start the compiler: %s", error.message);
    return setup;
}

RecordSetup *settings_parse(SettingTexts *texts, Settings *settings)
{
    for (size_t i = 0; i < texts->complaint_count; i++)
        process_say("%s", texts->complaints[i]);

    /* No shell has seen a path from a settings file, and the game may yet change its working folder. */
    settings->file = file_absolute_path(&texts->arena, texts->file);
    if (settings->file)
        process_say("reading settings from %s", settings->file);

    const char *folder = texts->values[SETTING_DIR];
    settings->program = file_program_name(&texts->arena, program_invocation_name);
    settings->folder_is_default = !folder;
    settings->folder = folder ? file_absolute_path(&texts->arena, folder)
                              : capture_default_folder(&texts->arena, settings->program);
    parse_mode(texts, settings);
    if (settings->profile)
        parse_frames(texts, settings);
    settings->tune_for = parse_tune_for(texts, settings->substitute);
    settings->substitute_only = parse_hashes(texts, SETTING_SUBSTITUTE_ONLY);
    settings->substitute_skip = parse_hashes(texts, SETTING_SUBSTITUTE_SKIP);
    settings->replacement_folder = parse_replacement_folder(texts);
    settings->executable_properties = parse_switch(texts, SETTING_EXECUTABLE_PROPERTIES);
    settings->quiet = parse_switch(texts, SETTING_QUIET);
    settings->budget_ms = parse_number(texts, SETTING_BUDGET_MS, "milliseconds", DEFAULT_BUDGET_MS);
    settings->queue_limit = (uint64_t)parse_number(texts, SETTING_QUEUE_MIB, "MiB", DEFAULT_QUEUE_MIB) << 20;
    settings->cache_limit = (uint64_t)parse_number(texts, SETTING_CACHE_MIB, "MiB", DEFAULT_CACHE_MIB) << 20;

    bool fast = parse_choice(texts, SETTING_MATH, "exact", "fast");
    settings->compiler = (RecordSettings){.math = fast ? VKREFIT_MATH_FAST : VKREFIT_MATH_EXACT};
    return create_compiler(texts, &settings->compiler);
}
