/* Questions about paths. */
#pragma once

#include "util/arena.h"

bool path_is_same_file(const char *first, const char *second);
bool path_is_folder(const char *path);
/* Whether it can be read only once. "-" is standard input. */
bool path_is_pipe(const char *path);

/* As dirname(1). */
char *path_folder(Arena *arena, const char *path);
/* The file that writing `path` replaces or creates: absolute and free of links, as far as it exists. */
char *path_resolve(Arena *arena, const char *path);
