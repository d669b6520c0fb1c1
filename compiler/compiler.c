/* VkrefitCompiler: the user's rules and switches. */
#include "compiler.h"

#include "opt/rules.h"
#include "util/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef struct {
    VkrefitCompiler *compiler;
    const VkrefitCompilerInfo *info;
} Creation;

/* The index of the first `length` characters of `name` in a public list of names. */
static size_t find_name(VkrefitCompiler *compiler, const char *what, const char *(*name_at)(size_t),
                        const char *name, size_t length)
{
    Text known = {.arena = &compiler->arena};
    for (size_t i = 0; name_at(i); i++) {
        if (strlen(name_at(i)) == length && strncmp(name_at(i), name, length) == 0)
            return i;
        text_format(&known, "%s%s", i ? ", " : "", name_at(i));
    }
    failure_raise(&compiler->failure, VKREFIT_INVALID, "there is no %s '%.*s'; there are: %s", what,
                  (int)length, name, text_string(&known));
}

static void override_option(VkrefitCompiler *compiler, const char *setting)
{
    size_t length = strcspn(setting, "=");
    size_t index = find_name(compiler, "option", vkrefit_option_name, setting, length);
    OptOptions bit = (OptOptions)1 << index;
    const char *value = setting + length;
    if (strcmp(value, "=1") == 0 || strcasecmp(value, "=true") == 0)
        compiler->option_values |= bit;
    else if (strcmp(value, "=0") == 0 || strcasecmp(value, "=false") == 0)
        compiler->option_values &= ~bit;
    else
        failure_raise(&compiler->failure, VKREFIT_INVALID,
                      "option '%s' needs a value of 0, 1, false or true, as in %.*s=1", setting, (int)length,
                      setting);
    compiler->overridden_options |= bit;
}

static void create(void *argument)
{
    VkrefitCompiler *compiler = ((Creation *)argument)->compiler;
    const VkrefitCompilerInfo *info = ((Creation *)argument)->info;
    compiler->verdicts = arena_new(&compiler->arena, Verdicts);
    compiler->math = info->math;
    compiler->check = info->check;
    compiler->watcher = info->watcher;

    const char **passes = arena_array(&compiler->arena, const char *, info->disabled_passes.count);
    for (size_t i = 0; i < info->disabled_passes.count; i++) {
        const char *name = info->disabled_passes.names[i];
        passes[i] = vkrefit_pass_name(find_name(compiler, "pass", vkrefit_pass_name, name, strlen(name)));
    }
    compiler->disabled_passes = (VkrefitNames){passes, info->disabled_passes.count};
    for (size_t i = 0; i < info->options.count; i++)
        override_option(compiler, info->options.names[i]);
    compiler->rules =
        rules_load(&compiler->arena, info->rule_files, info->rule_file_count, info->disabled_rules);
}

VkrefitCompiler *vkrefit_compiler_create(const VkrefitCompilerInfo *info, VkrefitError *error)
{
    VkrefitCompiler *compiler = calloc(1, sizeof *compiler);
    if (!compiler) {
        snprintf(error->message, sizeof error->message, "out of memory");
        return NULL;
    }
    compiler->arena.failure = &compiler->failure;
    if (failure_guard(&compiler->failure, create, &(Creation){compiler, info}))
        return compiler;
    snprintf(error->message, sizeof error->message, "%s", compiler->failure.reason);
    vkrefit_compiler_destroy(compiler);
    return NULL;
}

void vkrefit_compiler_destroy(VkrefitCompiler *compiler)
{
    if (compiler && compiler->verdicts)
        verdicts_clear(compiler->verdicts);
    if (compiler)
        arena_free(&compiler->arena);
    free(compiler);
}

Optimizer compiler_optimizer(const VkrefitCompiler *compiler, Arena *arena, OptOptions options,
                             uint8_t freedoms)
{
    return (Optimizer){
        .rules = compiler->rules,
        .rule_counts = arena_array(arena, uint32_t, rules_count(compiler->rules)),
        .watcher = compiler->watcher,
        .options = (options & ~compiler->overridden_options) | compiler->option_values,
        .freedoms = freedoms,
        .disabled_passes = compiler->disabled_passes,
        .check = compiler->check,
    };
}

VkrefitCounters compiler_rule_counters(const Optimizer *optimizer, Arena *arena)
{
    return rules_list_fired(arena, optimizer->rules, optimizer->rule_counts);
}

bool compiler_is_internal_error(const Failure *failure)
{
    static const char prefix[] = "internal error: ";
    return failure->status == VKREFIT_FAILED && strncmp(failure->reason, prefix, strlen(prefix)) == 0;
}

uint64_t compiler_time_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (uint64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}
