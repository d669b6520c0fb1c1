/* Where settings come from. */
#include "settings.h"

#include "chain.h"
#include "process.h"
#include "record/files.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define FILE_NAME "vk_layer_settings.txt"
#define FILE_PREFIX "refit_recompiler."
#define MAX_FILE_SIZE ((size_t)16 << 20)

/* In a file or a struct, they may have either case. */
static const char *const keys[SETTING_COUNT] = {
    [SETTING_MODE] = "MODE",
    [SETTING_MATH] = "MATH",
    [SETTING_TARGETS] = "TARGETS",
    [SETTING_RULES] = "RULES",
    [SETTING_DISABLE_RULES] = "DISABLE_RULES",
    [SETTING_DISABLE_PASSES] = "DISABLE_PASSES",
    [SETTING_OPTIONS] = "OPTIONS",
    [SETTING_TUNE_FOR] = "TUNE_FOR",
    [SETTING_DIR] = "DIR",
    [SETTING_FRAMES] = "FRAMES",
    [SETTING_TRIGGER] = "TRIGGER",
    [SETTING_SUBSTITUTE_ONLY] = "SUBSTITUTE_ONLY",
    [SETTING_SUBSTITUTE_SKIP] = "SUBSTITUTE_SKIP",
    [SETTING_REPLACE_DIR] = "REPLACE_DIR",
    [SETTING_EXECUTABLE_PROPERTIES] = "EXECUTABLE_PROPERTIES",
    [SETTING_BUDGET_MS] = "BUDGET_MS",
    [SETTING_QUEUE_MIB] = "QUEUE_MIB",
    [SETTING_CACHE_MIB] = "CACHE_MIB",
    [SETTING_QUIET] = "QUIET",
};

static void complain(SettingTexts *texts, const char *origin, const char *problem)
{
    const char *complaint = arena_format(&texts->arena, "%s: %s", origin, problem);
    if (complaint && texts->complaint_count < ARRAY_SIZE(texts->complaints))
        texts->complaints[texts->complaint_count++] = complaint;
}

/* Cuts white space off both ends, and then a pair of quotes. */
static char *trim(char *text)
{
    text += strspn(text, " \t\r\n");
    size_t length = strlen(text);
    while (length > 0 && strchr(" \t\r\n", text[length - 1]))
        length--;
    if (length >= 2 && strchr("\"'", text[0]) && text[length - 1] == text[0]) {
        text++;
        length -= 2;
    }
    text[length] = '\0';
    return text;
}

/* Overrides what an earlier source gave. An empty value is none, but for the list of what alone to
 * substitute: a script that has halved it to nothing must not get everything. */
static void set(SettingTexts *texts, const char *key, const char *value, const char *origin)
{
    Setting setting = 0;
    while (setting < SETTING_COUNT && strcasecmp(key, keys[setting]) != 0)
        setting++;
    char *copy = arena_text(&texts->arena, value);
    if (!copy || !origin)
        return;
    if (setting == SETTING_COUNT) {
        complain(texts, origin, "there is no such setting");
        return;
    }
    copy = trim(copy);
    if (*copy || setting == SETTING_SUBSTITUTE_ONLY) {
        texts->values[setting] = copy;
        texts->origins[setting] = origin;
    }
}

static const char *value_text(Arena *arena, const VkLayerSettingEXT *setting, uint32_t index, bool hashes)
{
    switch (setting->type) {
    case VK_LAYER_SETTING_TYPE_STRING_EXT: return ((const char *const *)setting->pValues)[index];
    case VK_LAYER_SETTING_TYPE_BOOL32_EXT:
        return ((const VkBool32 *)setting->pValues)[index] ? "true" : "false";
    case VK_LAYER_SETTING_TYPE_INT32_EXT:
        return arena_format(arena, "%" PRId32, ((const int32_t *)setting->pValues)[index]);
    case VK_LAYER_SETTING_TYPE_UINT32_EXT:
        return arena_format(arena, "%" PRIu32, ((const uint32_t *)setting->pValues)[index]);
    case VK_LAYER_SETTING_TYPE_INT64_EXT:
    case VK_LAYER_SETTING_TYPE_UINT64_EXT:
        return arena_format(arena, hashes ? HASH_FORMAT : "%" PRIu64,
                            ((const uint64_t *)setting->pValues)[index]);
    default: return NULL;
    }
}

/* Several values become a list, an item a line. */
static void read_structure(SettingTexts *texts, const VkLayerSettingEXT *setting)
{
    const char *key = setting->pSettingName;
    const char *origin = arena_format(&texts->arena, "VK_EXT_layer_settings: %s", key);
    const char **items = arena_allocate(&texts->arena, setting->valueCount, sizeof *items);
    if (!origin || !items || !setting->valueCount)
        return;
    bool hashes = strncasecmp(key, "substitute_", strlen("substitute_")) == 0;
    size_t size = 1;
    for (uint32_t i = 0; i < setting->valueCount; i++) {
        items[i] = value_text(&texts->arena, setting, i, hashes);
        if (!items[i]) {
            complain(texts, origin, "the value must be a string, an integer or a boolean");
            return;
        }
        size += strlen(items[i]) + 1;
    }
    char *list = arena_allocate(&texts->arena, size, 1), *end = list;
    for (uint32_t i = 0; list && i < setting->valueCount; i++)
        end = stpcpy(stpcpy(end, items[i]), "\n");
    set(texts, key, list, origin);
}

static void read_structures(SettingTexts *texts, const void *chain)
{
    const VkLayerSettingsCreateInfoEXT *info;
    while ((info = chain_find(chain, VK_STRUCTURE_TYPE_LAYER_SETTINGS_CREATE_INFO_EXT))) {
        for (uint32_t i = 0; i < info->settingCount; i++) {
            if (strcmp(info->pSettings[i].pLayerName, LAYER_NAME) == 0)
                read_structure(texts, &info->pSettings[i]);
        }
        chain = info->pNext;
    }
}

static bool is_kind(const char *path, mode_t kind)
{
    struct stat status;
    return path && stat(path, &status) == 0 && (status.st_mode & S_IFMT) == kind;
}

/* A file that the user names, or else vkconfig's, or else one in the working folder. */
static const char *find_file(Arena *arena)
{
    const char *named = secure_getenv("VK_LAYER_SETTINGS_PATH");
    if (named && *named) {
        const char *path = is_kind(named, S_IFDIR) ? arena_format(arena, "%s/" FILE_NAME, named) : named;
        return path == named || is_kind(path, S_IFREG) ? path : NULL;
    }
    const char *data = secure_getenv("XDG_DATA_HOME"), *home = secure_getenv("HOME");
    if (!data || !*data)
        data = home ? arena_format(arena, "%s/.local/share", home) : NULL;
    const char *path = data ? arena_format(arena, "%s/vulkan/settings.d/" FILE_NAME, data) : NULL;
    if (is_kind(path, S_IFREG))
        return path;
    return is_kind(FILE_NAME, S_IFREG) ? FILE_NAME : NULL;
}

static void read_line(SettingTexts *texts, char *line, const char *path, unsigned number)
{
    for (char *mark = strchr(line, '#'); mark; mark = strchr(mark + 1, '#')) {
        if (mark == line || strchr(" \t", mark[-1])) {
            *mark = '\0';
            break;
        }
    }
    const char *key = trim(strsep(&line, "="));
    if (strncasecmp(key, FILE_PREFIX, strlen(FILE_PREFIX)) != 0)
        return;
    const char *origin = arena_format(&texts->arena, "%s:%u: %s", path, number, key);
    texts->file = path;
    if (!line && origin)
        complain(texts, origin, "expected KEY = VALUE");
    else if (line &&
             line[strspn(line, " \t")]) /* Vulkan Configurator writes every key, with or without a value */
        set(texts, key + strlen(FILE_PREFIX), line, origin);
}

static void read_file(SettingTexts *texts)
{
    const char *path = find_file(&texts->arena);
    if (!path)
        return;
    Arena scratch = {0};
    size_t size;
    VkrefitError error;
    char *text = file_read(&scratch, path, MAX_FILE_SIZE, &size, &error);
    if (!text) {
        complain(texts, "cannot read settings", error.message);
    } else if (strlen(text) != size) {
        complain(texts, path, "not UTF-8 text (was it saved as UTF-16?)");
    } else {
        static const char byte_order_mark[] = "\xef\xbb\xbf";
        char *rest = text;
        if (strncmp(rest, byte_order_mark, strlen(byte_order_mark)) == 0)
            rest += strlen(byte_order_mark);
        for (unsigned number = 1; rest; number++) {
            bool is_crlf = strncmp(rest + strcspn(rest, "\r\n"), "\r\n", 2) == 0;
            char *line = strsep(&rest, "\r\n");
            rest = is_crlf ? rest + 1 : rest;
            read_line(texts, line, path, number);
        }
    }
    arena_free(&scratch);
}

/* Khronos' layers take a variable that is named after the layer, with or without its vendor. Ours wins. */
static void read_variables(SettingTexts *texts, Setting setting)
{
    static const char *const prefixes[] = {"VK_RECOMPILER_", "VK_REFIT_RECOMPILER_", "VKREFIT_"};
    for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
        const char *name = arena_format(&texts->arena, "%s%s", prefixes[i], keys[setting]);
        if (name)
            set(texts, keys[setting], secure_getenv(name), name);
    }
}

SettingTexts settings_gather(const VkInstanceCreateInfo *info)
{
    SettingTexts texts = {0};
    read_structures(&texts, info->pNext);
    read_file(&texts);
    for (Setting i = 0; i < SETTING_COUNT; i++)
        read_variables(&texts, i);
    return texts;
}

bool settings_equal(const SettingTexts *first, const SettingTexts *second)
{
    for (Setting i = 0; i < SETTING_COUNT; i++) {
        const char *a = first->values[i], *b = second->values[i];
        if (a && b ? strcmp(a, b) != 0 : a != b)
            return false;
    }
    return true;
}
