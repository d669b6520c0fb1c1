/* Reads a log line by line, in bounded memory, and without the byte order marks and line ends. */
#pragma once

#include "record/json.h"

#include <stdio.h>
#include <sys/types.h>

#define LINES_LONGEST_MIB 256

typedef struct {
    FILE *stream;
    char *text; /* the current line, with a NUL after it */
    size_t length;
    off_t offset;  /* of its start, counted from where reading began */
    bool too_long; /* it passes the limit, and `text` is empty */

    char *buffer;
    size_t capacity, start, end; /* what is read but not yet returned */
    off_t buffer_offset;
    Arena parsed;
} Lines;

Lines lines_begin(FILE *stream);
/* Returns false at the end, and on an error, which ferror() tells. */
bool lines_next(Lines *lines);
/* The current line as JSON, valid until the next one. It changes `text`. `error` may be NULL. */
const Json *lines_parse(Lines *lines, JsonError *error);
void lines_release(Lines *lines);
