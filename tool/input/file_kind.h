/* Tells what a file or folder holds. */
#pragma once

#include <stdbool.h>

typedef enum {
    FILE_OTHER, /* also what is absent, empty, or no regular file */
    FILE_MODULE,
    FILE_SOURCE,
    FILE_ARCHIVE,
    FILE_RULES,
    FILE_LOG,         /* of `compile` or `opt` */
    FILE_CAPTURE_LOG, /* of the layer, which cannot be made again */
} FileKind;

/* By its content or, if that says nothing, by its name. */
FileKind file_kind(const char *path);
/* By its extension, in any case; never FILE_CAPTURE_LOG. */
FileKind file_kind_by_name(const char *path);
/* Such as "a rule file". */
const char *file_kind_text(FileKind kind);

/* Whether it is HASH.spv, as the layer names modules. */
bool file_is_named_by_hash(const char *name);
/* Whether the folder holds a log of the layer, and a module named by its hash. */
bool file_is_capture_folder(const char *folder);
