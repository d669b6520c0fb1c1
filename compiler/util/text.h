/* A growing string in an arena. */
#pragma once

#include "util/arena.h"

/* Starts as (Text){.arena = ...}. */
typedef struct {
    Arena *arena;
    char *items;
    uint32_t count, capacity;
} Text;

void text_append(Text *text, const char *characters, size_t length);
/* Not for floats, which the locale would spell: see text_float(). */
void text_format(Text *text, const char *format, ...) PRINTF_LIKE(2);
/* As "%.*g" in the C locale. */
void text_float(Text *text, double value, int digits);

static inline const char *text_string(const Text *text)
{
    return text->items ? text->items : "";
}
