/* Patterns that pick pipelines and shaders by name, path or hash. */
#pragma once

#include "record/model.h"
#include "util/hash_set.h"

typedef struct Pattern Pattern;

/* Starts as (Patterns){.arena = ...}. Many plain patterns take no longer to try than one. */
typedef struct {
    Arena *arena;
    HashSet plain;
    size_t most_slashes; /* of those */
    ARRAY(const Pattern *) wild;
    Words found;
    ARRAY(char) subject;
} Patterns;

typedef enum {
    PATTERN_WHOLE,    /* a whole name, or whole parts of a path */
    PATTERN_ANYWHERE, /* any part of either */
} PatternReach;

/* `*` is any text and `?` any byte, and case does not count. Eight digits or more also match the start of a
 * hash. */
void patterns_add(Patterns *patterns, const char *text, PatternReach reach, uint32_t tag);

/* Adds to `patterns->found` the tags that it lacks of those that match the pipeline itself or its `stage`;
 * any of its stages if that is NULL. */
void patterns_find(Patterns *patterns, const RecordPipeline *pipeline, const RecordStage *stage);
