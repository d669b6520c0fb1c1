#include "log/setup.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

#define MAX_RULE_FILE_SIZE ((size_t)16 << 20)

bool log_fail(VkrefitError *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return false;
}

VkrefitNames log_split(LogPool *pool, const char *list, const char *separators)
{
    char *copy = log_pool_string(pool, list);
    const char **names = copy ? log_pool_array(pool, strlen(copy) / 2 + 1, sizeof *names) : NULL;
    size_t count = 0;
    if (names) {
        char *rest;
        for (char *name = strtok_r(copy, separators, &rest); name; name = strtok_r(NULL, separators, &rest))
            names[count++] = name;
    }
    return (VkrefitNames){names, count};
}

/* Starts with room for `capacity` bytes. On failure sets errno. */
static char *read_stream(FILE *file, size_t capacity, size_t limit, size_t *size)
{
    char *data = NULL;
    for (*size = 0;; capacity *= 2) {
        char *grown = realloc(data, capacity);
        if (!grown)
            break;
        data = grown;
        *size += fread(data + *size, 1, capacity - *size, file);
        if (*size > limit)
            errno = EFBIG;
        if (*size > limit || ferror(file))
            break;
        if (*size < capacity) {
            data[*size] = '\0';
            return data;
        }
    }
    free(data);
    return NULL;
}

void *log_read_file(const char *path, size_t limit, size_t *size, VkrefitError *error)
{
    char *data = NULL;
    struct stat status;
    FILE *file = fopen(path, "rbe");
    if (file && fstat(fileno(file), &status) == 0) {
        if ((uint64_t)status.st_size > limit)
            errno = EFBIG;
        else
            data = read_stream(file, (size_t)status.st_size + 1, limit, size);
    }
    if (!data && errno == EFBIG)
        log_fail(error, "%s: larger than the limit of %zu MiB", path, limit >> 20);
    else if (!data)
        log_fail(error, "%s: %s", path, strerror(errno));
    if (file)
        fclose(file);
    return data;
}

const VkrefitRuleFile *log_read_rule_files(LogPool *pool, VkrefitNames paths, VkrefitError *error)
{
    VkrefitRuleFile *files = log_pool_array(pool, paths.count, sizeof *files);
    for (size_t i = 0; files && i < paths.count; i++) {
        char *text = log_read_file(paths.names[i], MAX_RULE_FILE_SIZE, &files[i].size, error);
        if (!text)
            return NULL;
        files[i].name = log_pool_string(pool, paths.names[i]);
        files[i].text = log_pool_copy(pool, text, files[i].size + 1);
        free(text);
    }
    if (pool->exhausted) {
        log_fail(error, "out of memory");
        return NULL;
    }
    return files;
}

static const char *find_target(const char *name)
{
    for (size_t i = 0; vkrefit_target_name(i); i++) {
        if (strcasecmp(name, vkrefit_target_name(i)) == 0)
            return vkrefit_target_name(i);
    }
    return NULL;
}

static bool refuse_target(LogPool *pool, const char *name, VkrefitError *error)
{
    const char *known = "";
    for (size_t i = 0; known && vkrefit_target_name(i); i++)
        known = log_pool_format(pool, "%s%s, ", known, vkrefit_target_name(i));
    return log_fail(error, "unknown target '%s' (choose from %sor none alone)", name, known ? known : "");
}

static bool choose_targets(LogSetup *setup, const char *list, VkrefitError *error)
{
    VkrefitNames names = log_split(&setup->pool, list, LOG_LIST_SEPARATORS);
    if (names.count == 0)
        names = log_split(&setup->pool, LOG_DEFAULT_TARGETS, LOG_LIST_SEPARATORS);
    if (names.count == 1 && strcasecmp(names.names[0], "none") == 0)
        return true;

    const char **targets = log_pool_array(&setup->pool, names.count, sizeof *targets);
    if (!targets)
        return log_fail(error, "out of memory");
    size_t count = 0;
    for (size_t i = 0; i < names.count; i++) {
        const char *target = find_target(names.names[i]);
        if (!target)
            return refuse_target(&setup->pool, names.names[i], error);
        size_t place = 0;
        while (place < count && targets[place] != target)
            place++;
        if (place == count)
            targets[count++] = target;
    }
    setup->targets = (VkrefitNames){targets, count};
    return true;
}

static uint64_t hash_names(VkrefitNames names, uint64_t seed)
{
    for (size_t i = 0; i < names.count; i++)
        seed = XXH3_64bits_withSeed(names.names[i], strlen(names.names[i]), seed);
    return XXH3_64bits_withSeed(NULL, 0, seed);
}

static uint64_t hash_setup(const LogSetup *setup, const VkrefitCompilerInfo *info)
{
    const uint8_t switches[] = {(uint8_t)info->math, info->check, setup->listings, setup->source_lines};
    uint64_t hash = XXH3_64bits(switches, sizeof switches);
    for (size_t i = 0; i < info->rule_file_count; i++)
        hash = XXH3_64bits_withSeed(info->rule_files[i].text, info->rule_files[i].size, hash);
    hash = hash_names(setup->targets, hash);
    hash = hash_names(info->disabled_rules, hash);
    hash = hash_names(info->disabled_passes, hash);
    return hash_names(info->options, hash);
}

static bool create_compiler(LogSetup *setup, const LogSetupInfo *info, VkrefitError *error)
{
    VkrefitCompilerInfo compiler_info = {
        .math = info->math,
        .disabled_rules = log_split(&setup->pool, info->disabled_rules, LOG_LIST_SEPARATORS),
        .disabled_passes = log_split(&setup->pool, info->disabled_passes, LOG_LIST_SEPARATORS),
        .options = log_split(&setup->pool, info->options, LOG_LIST_SEPARATORS),
        .check = info->check,
    };
    compiler_info.rule_files = log_read_rule_files(&setup->pool, info->rule_paths, error);
    compiler_info.rule_file_count = info->rule_paths.count;
    if (!compiler_info.rule_files)
        return false;
    setup->hash = hash_setup(setup, &compiler_info);
    setup->compiler = vkrefit_compiler_create(&compiler_info, error);
    return setup->compiler != NULL;
}

LogSetup *log_setup_create(const LogSetupInfo *info, VkrefitError *error)
{
    LogSetup *setup = malloc(sizeof *setup);
    if (!setup) {
        log_fail(error, "out of memory");
        return NULL;
    }
    *setup = (LogSetup){.math = info->math, .listings = info->listings, .source_lines = info->source_lines};
    if (choose_targets(setup, info->targets, error) && create_compiler(setup, info, error))
        return setup;
    log_setup_destroy(setup);
    return NULL;
}

void log_setup_destroy(LogSetup *setup)
{
    if (!setup)
        return;
    if (setup->compiler)
        vkrefit_compiler_destroy(setup->compiler);
    log_pool_release(&setup->pool);
    free(setup);
}
