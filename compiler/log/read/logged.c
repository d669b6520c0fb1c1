#include "log/read/logged.h"

#include <string.h>

#define COUNTER_NAMES (1 << 20)
#define COUNTER_VALUES 0x1p44

static unsigned long hash_name(const void *name)
{
    return log_module_hash(name, strlen(name));
}

static int names_equal(const void *first, const void *second)
{
    return strcmp(first, second) == 0;
}

int32_t log_names_find(const LogNames *names, const char *name)
{
    void *index;
    return names->indices && lh_table_lookup_ex(names->indices, name, &index) ? (int32_t)(intptr_t)index : -1;
}

static int32_t add_name(LogNames *names, const char *name)
{
    int32_t index = log_names_find(names, name);
    if (index >= 0)
        return index;
    if (!names->indices)
        names->indices = pool_require(lh_table_new(1024, NULL, hash_name, names_equal));
    index = (int32_t)names->list.count;
    list_add(&names->pool, &names->list, pool_string(&names->pool, name));
    lh_table_insert(names->indices, names->list.items[index], (void *)(intptr_t)index);
    return index;
}

const char *logged_name(LogNames *names, const char *name)
{
    if (!name)
        return NULL;
    int32_t index = add_name(names, name);
    return names->list.items[index];
}

void log_names_release(LogNames *names)
{
    if (names->indices)
        lh_table_free(names->indices);
    log_pool_release(&names->pool);
    *names = (LogNames){0};
}

/* Sets `object` to NULL if the member is absent. */
static bool optional_object(const Token *parent, const char *key, const Token **object, VkrefitError *error)
{
    *object = token_member(parent, key);
    return !*object || (*object)->type == TOKEN_OBJECT || log_fail(error, "\"%s\" is not an object", key);
}

static bool is_count(const Token *token)
{
    return token->type == TOKEN_NUMBER && token->number >= 0 && token->number < COUNTER_VALUES &&
           token->number == (double)(uint64_t)token->number;
}

static bool read_counters(Log *log, const Token *parent, const char *key, LoggedCounters *counters,
                          VkrefitError *error)
{
    const Token *object;
    if (!optional_object(parent, key, &object, error))
        return false;
    if (!object || !object->count)
        return true;
    counters->items = pool_array(&log->pool, LoggedCounter, object->count);
    token_foreach (member, object) {
        if (!is_count(member))
            return log_fail(error, "\"%s\" in \"%s\" is not a whole number from 0 to 2^44", member->key, key);
        int32_t name = add_name(log->names, member->key);
        if (name >= COUNTER_NAMES)
            return log_fail(error, "more than the limit of %d different names", COUNTER_NAMES);
        counters->items[counters->count++] = (LoggedCounter){name, (uint64_t)member->number};
    }
    return true;
}

static const char *shared_text(Log *log, const Token *object, const char *key)
{
    return logged_name(log->names, token_text(object, key));
}

static const char *own_text(Log *log, const Token *object, const char *key)
{
    return pool_string(&log->pool, token_text(object, key));
}

static bool read_program(Log *log, const char *target, const Token *object, LoggedProgram *program,
                         VkrefitError *error)
{
    *program = (LoggedProgram){
        .target = logged_name(log->names, target),
        .status = shared_text(log, object, "status"),
        .reason = own_text(log, object, "reason"),
        .subgroup_size = token_number(object, "subgroup_size"),
        .time_us = token_number(object, "time_us"),
    };
    if (!program->status)
        return log_fail(error, "target \"%s\" has no \"status\"", target);
    program->ok = strcmp(program->status, "ok") == 0;
    log_parse_hash(token_text(object, "hash"), &program->hash);
    return read_counters(log, object, "stats", &program->statistics, error) &&
           read_counters(log, object, "rules", &program->rules, error);
}

static bool read_stage(Log *log, const Token *object, LoggedStage *stage, VkrefitError *error)
{
    const Token *instructions = token_member(object, "instructions");
    *stage = (LoggedStage){
        .stage = shared_text(log, object, "stage"),
        .status = shared_text(log, object, "status"),
        .reason = own_text(log, object, "reason"),
        .entry = own_text(log, object, "entry"),
        .module = own_text(log, object, "module"),
        .name = own_text(log, object, "name"),
        .not_substituted = own_text(log, object, "not_substituted"),
        .validator_message = own_text(log, object, "validator_message"),
        .substituted = token_flag(object, "substituted"),
        .instructions_before = token_number(instructions, "before"),
        .instructions_after = token_number(instructions, "after"),
    };
    if (!stage->status)
        return log_fail(error, "a stage has no \"status\"");
    if (!stage->stage)
        stage->stage = vkrefit_stage_name(VKREFIT_STAGE_ANY);

    const Token *targets;
    if (!read_counters(log, object, "rules", &stage->rules, error) ||
        !optional_object(object, "targets", &targets, error))
        return false;
    if (!targets)
        return true;
    stage->programs.items = pool_array(&log->pool, LoggedProgram, targets->count);
    token_foreach (target, targets) {
        if (!read_program(log, target->key, target, &stage->programs.items[stage->programs.count++], error))
            return false;
    }
    return true;
}

LoggedPipeline *logged_pipeline(Log *log, const Token *record, VkrefitError *error)
{
    const Token *stages = token_member(record, "stages");
    if (stages->type != TOKEN_ARRAY || !token_text(record, "pipeline")) {
        log_fail(error,
                 stages->type == TOKEN_ARRAY ? "the record has no \"pipeline\"" : "\"stages\" is not a list");
        return NULL;
    }
    const char *kind = shared_text(log, record, "kind");
    LoggedPipeline *pipeline = pool_new(&log->pool, LoggedPipeline);
    *pipeline = (LoggedPipeline){
        .id = own_text(log, record, "pipeline"),
        .kind = kind ? kind : "unknown",
        .source = own_text(log, record, "source"),
        .name = own_text(log, record, "name"),
        .library = token_flag(record, "library"),
        .stages = {pool_array(&log->pool, LoggedStage, stages->count), 0},
    };
    pipeline->shares_source =
        token_member(record, "link") || token_member(record, "device") || token_member(record, "state");
    token_foreach (stage, stages) {
        if (!read_stage(log, stage, &pipeline->stages.items[pipeline->stages.count++], error))
            return NULL;
    }
    return pipeline;
}

const LoggedCounter *log_counter(LoggedCounters counters, int32_t name)
{
    list_foreach (LoggedCounter, counter, &counters) {
        if ((int32_t)counter->name == name)
            return counter;
    }
    return NULL;
}

const LoggedProgram *log_program(const LoggedStage *stage, const char *target)
{
    list_foreach (LoggedProgram, program, &stage->programs) {
        if (strcmp(program->target, target) == 0)
            return program;
    }
    return NULL;
}

bool log_is_pending(const LoggedPipeline *pipeline)
{
    list_foreach (LoggedStage, stage, &pipeline->stages) {
        if (strcmp(stage->status, "pending") == 0)
            return true;
    }
    return false;
}
