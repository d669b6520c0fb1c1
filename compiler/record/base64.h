/* Base64 (RFC 4648), in which Fossilize stores bytes and the HTML report its listings. */
#pragma once

#include "util/arena.h"

/* These return NULL if the arena is exhausted. */
char *base64_encode(Arena *arena, const void *data, size_t size);
/* Stops at the first character that is no digit. */
uint8_t *base64_decode(Arena *arena, const char *text, size_t *size);
