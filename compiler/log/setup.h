/* A compiler and its targets, from settings as users write them. */
#pragma once

#include "log/pool.h"
#include "vkrefit.h"

#define LOG_DEFAULT_TARGETS "navi21,a660"

/* Lists are separated by commas or white space. Zero is the default for every field. */
typedef struct {
    VkrefitMath math;
    const char *targets; /* a list, or "none" */
    VkrefitNames rule_paths;
    const char *disabled_rules, *disabled_passes, *options;
    bool check;
    bool listings;     /* add each target's "listing" to records */
    bool source_lines; /* quote source lines in those listings */
} LogSetupInfo;

/* Never changes once created, so threads may share it. */
typedef struct {
    VkrefitCompiler *compiler;
    VkrefitMath math;
    VkrefitNames targets;
    bool listings, source_lines;
    uint64_t hash; /* of all settings and rule texts that affect results */
    LogPool pool;
} LogSetup;

/* Returns NULL and fills `error` if a name is unknown or a rule file cannot be read or parsed. */
LogSetup *log_setup_create(const LogSetupInfo *info, VkrefitError *error);
void log_setup_destroy(LogSetup *setup);

/* Splits at any of `separators` and drops empty items. NULL is the empty list. */
VkrefitNames log_split(LogPool *pool, const char *list, const char *separators);
#define LOG_LIST_SEPARATORS ", \t\r\n"

/* Reads a whole file or pipe of at most `limit` bytes, and adds a NUL that `size` does not count. The result
 * is released with free(). On failure returns NULL, with "PATH: cause" in `error`. */
void *log_read_file(const char *path, size_t limit, size_t *size, VkrefitError *error);
#define LOG_MAX_MODULE_SIZE ((size_t)256 << 20)

/* One file for each path, or NULL and `error`. */
const VkrefitRuleFile *log_read_rule_files(LogPool *pool, VkrefitNames paths, VkrefitError *error);

/* Fills `error` and returns false. */
bool log_fail(VkrefitError *error, const char *format, ...) __attribute__((format(printf, 2, 3)));
