/* A lone module as a pipeline of one stage. */
#pragma once

#include "base/options.h"
#include "record/model.h"

typedef struct {
    const char *entry, *stage;
    Strings constants; /* "ID=VALUE" */
    bool keep_open;    /* keep all entry points and specialization constants, but for those chosen */
} ModuleChoice;

const Option *module_options(ModuleChoice *choice);
/* Fails if a choice is malformed. */
void module_check_choice(const ModuleChoice *choice);

/* These fill `error`, starting with the path, when they return NULL or false. */
const void *module_read(Arena *arena, const char *path, size_t *size, VkrefitError *error);
bool module_load(Arena *arena, const char *path, const ModuleChoice *choice, RecordPipeline *pipeline,
                 VkrefitError *error);

/* Takes glslang's short names too. VKREFIT_STAGE_ANY if there is no such stage. */
VkrefitStage module_find_stage(const char *name);
/* The same, but it fails on an unknown name. NULL gives VKREFIT_STAGE_ANY. */
VkrefitStage module_parse_stage(const char *name);
