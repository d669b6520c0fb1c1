/* A capture folder: a log for each process, and what the logs name, once: HASH.spv and state/HASH.json. */
#pragma once

#include "record/model.h"
#include "record/state.h"

typedef struct Capture Capture;

/* $XDG_STATE_HOME/vkrefit/PROGRAM; NULL with no home folder. `program` is a file_program_name(). */
char *capture_default_folder(Arena *arena, const char *program);

/* Creates `folder` with its parents, and a new log in it, PROGRAM-DATE-TIME-PID.jsonl. */
Capture *capture_open(const char *folder, const char *program, VkrefitError *error);
void capture_close(Capture *capture);
const char *capture_path(const Capture *capture);

/* These store what the folder lacks, or has in a damaged form. Any thread may call them. */
bool capture_store_modules(Capture *capture, const RecordPipeline *pipeline, VkrefitError *error);
/* With the entries that it names. `entry` may be NULL. */
bool capture_store_state(Capture *capture, StateEntry *entry, VkrefitError *error);
/* Appends a whole line or, on failure, nothing. NULL means that memory ran out. One thread at a time. */
bool capture_append(Capture *capture, const char *line, VkrefitError *error);

/* Gives each stage that is not skipped its code, checked against its hash, and the pipeline its `store`. */
bool capture_read_modules(Arena *arena, const char *folder, RecordPipeline *pipeline, VkrefitError *error);
