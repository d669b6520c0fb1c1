/* Files, folders and their names, for the layer and the command alike. */
#pragma once

#include "util/arena.h"

#define FILE_LARGEST_MODULE ((size_t)256 << 20)

/* Fills `error` and returns false. */
bool error_set(VkrefitError *error, const char *format, ...) PRINTF_LIKE(2);

/* Reads a whole file or pipe of at most `limit` bytes, and adds a NUL that `size` does not count. On failure
 * returns NULL, with "PATH: cause" in `error`. */
void *file_read(Arena *arena, const char *path, size_t limit, size_t *size, VkrefitError *error);

/* On failure these set errno. */
bool file_write_all(int file, const void *data, size_t size);
/* Other processes see all of the file or none. */
bool file_replace(const char *path, const void *data, size_t size);
/* Like mkdir -p. */
bool file_make_folders(const char *path);
/* The same for this user alone, as the XDG Base Directory Specification asks. */
bool file_make_private_folders(const char *path);

/* $VARIABLE/vkrefit, or $HOME/FALLBACK/vkrefit, as that specification says; or NULL. */
char *file_xdg_folder(Arena *arena, const char *variable, const char *fallback);
/* A path that holds after a change of working folder. "~" and "~/" start at the home folder. NULL gives NULL.
 */
const char *file_absolute_path(Arena *arena, const char *path);
/* A program's file name, from an argv[0] that may be a Windows path or a whole command line. */
const char *file_program_name(Arena *arena, const char *command);
