/* A capture folder: a log for each process, and each module once, as HASH.spv. */
#pragma once

#include "log/record.h"

typedef struct LogCapture LogCapture;

/* A program's file name, from an argv[0] that may be a Windows path or a whole command line. */
const char *log_program_name(LogPool *pool, const char *command);

/* Below, `program` is such a name. */

/* $XDG_STATE_HOME/vkrefit/PROGRAM; NULL with no home folder. */
char *log_capture_default_folder(LogPool *pool, const char *program);

/* Creates `folder` with its parents, and a new log in it, PROGRAM-DATE-TIME-PID.jsonl. */
LogCapture *log_capture_open(const char *folder, const char *program, VkrefitError *error);
void log_capture_close(LogCapture *capture);
const char *log_capture_path(const LogCapture *capture);

/* Stores the modules that the folder lacks, or has in a damaged form. Any thread may call it. */
bool log_capture_store_modules(LogCapture *capture, const LogPipeline *pipeline, VkrefitError *error);
/* Appends a whole line or, on failure, nothing. One thread at a time may call it. */
bool log_capture_append(LogCapture *capture, json_object *line, VkrefitError *error);

/* Reads a module and checks it against its hash. */
const void *log_capture_read_module(LogPool *pool, const char *folder, uint64_t hash, size_t *size,
                                    VkrefitError *error);

/* Like mkdir -p. On failure sets errno. */
bool log_make_folders(const char *path);
/* The same, for this user alone, as the XDG Base Directory Specification asks. */
bool log_make_private_folders(const char *path);
/* Writes a file so that other processes see all of it or none. On failure sets errno. */
bool log_replace_file(const char *path, const void *data, size_t size);
/* $VARIABLE/vkrefit, or $HOME/FALLBACK/vkrefit, as the XDG Base Directory Specification says; or NULL. */
char *log_xdg_folder(LogPool *pool, const char *variable, const char *fallback);
