/* What there is to compile: lone modules, the pipelines of archives, and those of logs. */
#pragma once

#include "input/foz.h"
#include "input/module.h"

/* A lone module unless `archive` or `record` is set. */
typedef struct {
    const char *path; /* the module, the archive, or the capture folder with the record's modules */
    const Foz *archive;
    const FozEntry *entry;
    const RecordPipeline *record; /* of a Log */
    bool in_folder;
} Input;

/* Empty when zeroed. Its memory comes from command_arena(). */
typedef struct {
    ARRAY(Input) list;
    ModuleChoice choice;
    uint32_t threads;
    uint32_t run; /* as in Log */
    bool has_bad; /* something was complained of */
    ARRAY(Foz *) archives;
    size_t log_count;
} Inputs;

/* Adds all that an operand holds, in an order that depends on names alone. */
void inputs_add(Inputs *inputs, const char *path);
void inputs_add_module(Inputs *inputs, const char *path);
/* Adds every *.spv under a folder, leaving out the folder `skipped`, which may be NULL. */
void inputs_add_modules(Inputs *inputs, const char *folder, const char *skipped);
/* After the last inputs_add(). Drops the pipelines that an earlier archive has too, and complains if there is
 * nothing to compile. */
void inputs_finish(Inputs *inputs, Strings operands);
/* Finds where the modules of a logged pipeline are. */
Input inputs_locate(Inputs *inputs, const RecordPipeline *record);
/* Puts each capture's pipelines in the order of their hashes, since a game's threads decide their own. */
void inputs_sort_captured(Inputs *inputs);
/* Keeps the share that "I/N" names, or fails if that is malformed. */
void inputs_keep_shard(Inputs *inputs, const char *shard);

/* Any thread may call it. `error` names the file. */
bool inputs_load(Arena *arena, const Inputs *inputs, const Input *input, RecordPipeline *pipeline,
                 VkrefitError *error);
