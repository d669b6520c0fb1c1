/* What settings mean. */
#include "settings.h"

#include "log/capture.h"
#include "process.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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

static bool parse_switch(const SettingTexts *texts, Setting setting)
{
    static const char *const words[][2] = {{"false", "true"}, {"off", "on"}, {"no", "yes"}};
    for (size_t i = 0; texts->values[setting] && i < LENGTH(words); i++) {
        for (int on = 0; on < 2; on++) {
            if (strcasecmp(texts->values[setting], words[i][on]) == 0)
                return on;
        }
    }
    return parse_choice(texts, setting, "0", "1");
}

static uint64_t parse_size(const SettingTexts *texts, Setting setting, unsigned usual)
{
    const char *value = texts->values[setting];
    if (value && strspn(value, "0123456789") == strlen(value) && strlen(value) <= 9)
        return (uint64_t)strtoul(value, NULL, 10) << 20;
    if (value)
        process_say("%s: '%s' is not a whole number of MiB; using %u", texts->origins[setting], value, usual);
    return (uint64_t)usual << 20;
}

static int compare_hashes(const void *first, const void *second)
{
    uint64_t a = *(const uint64_t *)first, b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

static HashList parse_hashes(SettingTexts *texts, Setting setting)
{
    VkrefitNames names = log_split(&texts->pool, texts->values[setting], LOG_LIST_SEPARATORS);
    uint64_t *hashes = log_pool_array(&texts->pool, names.count, sizeof *hashes);
    HashList list = {.hashes = hashes, .given = texts->values[setting] != NULL};
    if (!hashes)
        return list;
    const char *bad = NULL;
    for (size_t i = 0; i < names.count; i++) {
        if (log_parse_hash(names.names[i], &hashes[list.count]))
            list.count++;
        else if (!bad)
            bad = names.names[i];
    }
    if (bad)
        process_say("%s: '%s' is not a hash of 16 hexadecimal digits; leaving it out",
                    texts->origins[setting], bad);
    qsort(hashes, list.count, sizeof *hashes, compare_hashes);
    return list;
}

bool settings_list_has(HashList list, uint64_t hash)
{
    return list.count && bsearch(&hash, list.hashes, list.count, sizeof hash, compare_hashes);
}

/* No shell has seen a path from a settings file, and the game may yet change its working folder. */
static const char *absolute_path(LogPool *pool, const char *path)
{
    if (!path || path[0] == '/')
        return path;
    const char *home = secure_getenv("HOME");
    if (home && path[0] == '~' && (path[1] == '/' || path[1] == '\0'))
        return log_pool_format(pool, "%s%s", home, path + 1);
    char *working = getcwd(NULL, 0);
    if (working)
        path = log_pool_format(pool, "%s/%s", working, path);
    free(working);
    return path;
}

static VkrefitNames parse_paths(LogPool *pool, const char *list)
{
    VkrefitNames given = log_split(pool, list, ":\n");
    const char **paths = log_pool_array(pool, given.count, sizeof *paths);
    for (size_t i = 0; paths && i < given.count; i++)
        paths[i] = absolute_path(pool, given.names[i]);
    return pool->exhausted ? (VkrefitNames){0} : (VkrefitNames){paths, given.count};
}

static const char *parse_replacement_folder(SettingTexts *texts)
{
    const char *folder = absolute_path(&texts->pool, texts->values[SETTING_REPLACE_DIR]);
    struct stat status;
    if (!folder || (stat(folder, &status) == 0 && S_ISDIR(status.st_mode)))
        return folder;
    process_say("%s: %s is not a folder; replacing nothing", texts->origins[SETTING_REPLACE_DIR], folder);
    return NULL;
}

static void apply(SettingTexts *texts, Setting setting, LogSetupInfo *info)
{
    const char *value = texts->values[setting];
    switch (setting) {
    case SETTING_TARGETS: info->targets = value; break;
    case SETTING_RULES: info->rule_paths = parse_paths(&texts->pool, value); break;
    case SETTING_DISABLE_RULES: info->disabled_rules = value; break;
    case SETTING_DISABLE_PASSES: info->disabled_passes = value; break;
    case SETTING_OPTIONS: info->options = value; break;
    default: break;
    }
}

/* Only the compiler can judge its settings. If it refuses them, they are tried one by one, to keep the good.
 */
static LogSetup *create_compiler(SettingTexts *texts, LogSetupInfo *info)
{
    VkrefitError error;
    LogSetupInfo wanted = *info;
    for (Setting setting = SETTING_TARGETS; setting <= SETTING_OPTIONS; setting++)
        apply(texts, setting, &wanted);
    LogSetup *setup = log_setup_create(&wanted, &error);
    if (setup) {
        *info = wanted;
        return setup;
    }
    for (Setting setting = SETTING_TARGETS; setting <= SETTING_OPTIONS; setting++) {
        if (!texts->values[setting])
            continue;
        wanted = *info;
        apply(texts, setting, &wanted);
        setup = log_setup_create(&wanted, &error);
        if (setup)
            *info = wanted;
        else
            process_say("%s: %s; ignoring the setting", texts->origins[setting], error.message);
        log_setup_destroy(setup);
    }
    setup = log_setup_create(info, &error);
    if (!setup)
        process_say("cannot start the compiler: %s", error.message);
    return setup;
}

LogSetup *settings_parse(SettingTexts *texts, Settings *settings)
{
    for (size_t i = 0; i < texts->complaint_count; i++)
        process_say("%s", texts->complaints[i]);

    const char *folder = texts->values[SETTING_DIR];
    settings->folder = folder ? absolute_path(&texts->pool, folder)
                              : log_capture_default_folder(&texts->pool, program_invocation_name);
    settings->substitute = parse_choice(texts, SETTING_MODE, "log", "substitute");
    settings->substitute_only = parse_hashes(texts, SETTING_SUBSTITUTE_ONLY);
    settings->substitute_skip = parse_hashes(texts, SETTING_SUBSTITUTE_SKIP);
    settings->replacement_folder = parse_replacement_folder(texts);
    settings->executable_properties = parse_switch(texts, SETTING_EXECUTABLE_PROPERTIES);
    settings->quiet = parse_switch(texts, SETTING_QUIET);
    settings->queue_limit = parse_size(texts, SETTING_QUEUE_MIB, DEFAULT_QUEUE_MIB);
    settings->cache_limit = parse_size(texts, SETTING_CACHE_MIB, DEFAULT_CACHE_MIB);

    bool fast = parse_choice(texts, SETTING_MATH, "exact", "fast");
    settings->compiler = (LogSetupInfo){.math = fast ? VKREFIT_MATH_FAST : VKREFIT_MATH_EXACT};
    return create_compiler(texts, &settings->compiler);
}
