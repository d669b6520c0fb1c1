/* Finds the files of a log or a capture folder. */
#pragma once

#include "input/log.h"

/* Reads a file with the log that finishes it, or the chosen runs of a folder or else of its folders, as
 * log_read_files() does. */
bool log_read(Log *log, const char *path);

/* The paths of a folder's *.jsonl files, in any case, sorted. */
Strings log_list_folder(Arena *arena, const char *folder);
/* The same for each of its folders. */
Strings log_list_subfolders(Arena *arena, const char *folder);
