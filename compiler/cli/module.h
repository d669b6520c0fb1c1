/* A lone module as a pipeline of one stage. */
#pragma once

#include "cli/command.h"
#include "log/record.h"

typedef struct {
    const char *entry, *stage;
    Strings constants; /* "ID=VALUE" */
    bool keep_open;    /* keep all entry points and specialization constants, but for those chosen */
} ModuleChoice;

const Option *module_options(ModuleChoice *choice);
/* Fails if a choice is malformed. */
void module_check_choice(const ModuleChoice *choice);

/* These fill `error`, starting with the path, when they return NULL or false. */
const void *module_read(LogPool *pool, const char *path, size_t *size, VkrefitError *error);
bool module_load(LogPool *pool, const char *path, const ModuleChoice *choice, LogPipeline *pipeline,
                 VkrefitError *error);

/* Fails if there is no such stage. Takes glslang's short names too. */
VkrefitStage module_parse_stage(const char *name);
