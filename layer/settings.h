/* The user's settings, from the environment, vk_layer_settings.txt and VK_EXT_layer_settings, in that order.
 * docs/settings.md and the manifest describe them. */
#pragma once

#include "record/setup.h"

#include <vulkan/vk_layer.h>

#define LAYER_NAME "VK_LAYER_REFIT_recompiler"

typedef enum {
    SETTING_MODE,
    SETTING_MATH,
    SETTING_TARGETS,
    SETTING_RULES,
    SETTING_DISABLE_RULES,
    SETTING_DISABLE_PASSES,
    SETTING_OPTIONS,
    SETTING_TUNE_FOR,
    SETTING_DIR,
    SETTING_FRAMES,
    SETTING_TRIGGER,
    SETTING_SUBSTITUTE_ONLY,
    SETTING_SUBSTITUTE_SKIP,
    SETTING_REPLACE_DIR,
    SETTING_EXECUTABLE_PROPERTIES,
    SETTING_BUDGET_MS,
    SETTING_QUEUE_MIB,
    SETTING_CACHE_MIB,
    SETTING_QUIET,
    SETTING_COUNT,
} Setting;

/* Settings as they were written. */
typedef struct {
    const char *values[SETTING_COUNT];  /* NULL if not given */
    const char *origins[SETTING_COUNT]; /* where, for messages */
    const char *complaints[8];          /* about what names no setting; the first few */
    size_t complaint_count;
    const char *file; /* the settings file, if it gives one of ours */
    Arena arena;
} SettingTexts;

typedef struct {
    uint64_t first, last;
} HashRange;

typedef struct {
    const HashRange *ranges; /* sorted, and apart */
    size_t count;
    bool given;
} HashList;

typedef struct {
    const char *program, *file;
    bool substitute, profile, executable_properties, quiet;
    RecordSettings compiler;
    const char *tune_for;                    /* a target, or NULL */
    const char *folder, *replacement_folder; /* absolute, or NULL */
    bool folder_is_default;
    HashList substitute_only, substitute_skip;
    HashList frames; /* their numbers, in place of hashes */
    const char *frames_text, *trigger;
    uint64_t queue_limit, cache_limit; /* in bytes */
    uint32_t budget_ms;                /* 0: none */
} Settings;

/* VKREFIT and VKREFIT_DISABLE. The loader honours them for only one way of enabling a layer. */
bool settings_layer_disabled(void);

/* Prints nothing. Release the result's arena. */
SettingTexts settings_gather(const VkInstanceCreateInfo *info);
bool settings_equal(const SettingTexts *first, const SettingTexts *second);

/* A bad setting costs one line on standard error and takes its default. `settings` uses the memory of
 * `texts`. Returns the compiler that the settings describe; NULL when out of memory. */
RecordSetup *settings_parse(SettingTexts *texts, Settings *settings);

bool settings_list_has(HashList list, uint64_t hash);
