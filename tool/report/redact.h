/* A page gets passed around, so it tells nothing of the user's folders, and quotes source only when it says
 * so. */
#pragma once

#include "util/arena.h"

#include <stdbool.h>

/* Unix, or Windows as modules built there have them. */
bool redact_is_absolute(const char *path);
/* The last part of an absolute path; any other is returned whole. */
char *redact_path(Arena *arena, const char *path);
/* Does that to each absolute path in a name or message. */
char *redact_text(Arena *arena, const char *text);
/* A reason without the instruction and source line that the validator quotes after its message. NULL gives
 * NULL. */
char *redact_quotes(Arena *arena, const char *reason);

/* Shortens the files in a listing's "; FILE:LINE: SOURCE" lines. Sets `has_source` if it keeps any SOURCE. */
char *redact_listing(Arena *arena, const char *listing, bool keep_source, bool *has_source);
