/* An output file that takes the place of the old one only when it is whole. */
#pragma once

#include "input/file_kind.h"
#include "util/arena.h"

#include <stdio.h>

typedef struct {
    FILE *stream;
    const char *name;
    Arena arena;
    /* NULL when writing in place: to a pipe, a device or standard output. */
    const char *destination, *temporary;
} Output;

/* NULL and "-" are standard output. Any thread may call these. */
bool output_open(Output *output, const char *path, VkrefitError *error);
bool output_close(Output *output, VkrefitError *error);
/* Closes it, and leaves the old file. */
void output_abandon(Output *output);
bool output_write_file(const char *path, const void *data, size_t size, VkrefitError *error);

/* For a command's main output: these fail on an error, and if protect_check() does. */
Output output_begin(const char *path, FileKind kind);
void output_end(Output *output);
