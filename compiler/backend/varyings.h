/* The varyings that reach a fragment shader, for linking in the code generators. */
#pragma once

#include "ir/ir.h"

enum { VARYING_PLACES = 4 * 32 }; /* 4 * location + component */

/* What a stage gives to each. It is found once, for all targets. */
typedef struct {
    uint8_t first_equal; /* the lowest place that always has the same value: most often its own */
    bool is_constant;
    uint32_t bits;
} VaryingSource;

/* VARYING_PLACES of them. NULL unless it is a stage whose outputs only a fragment shader can see. */
const VaryingSource *varyings_find_sources(Arena *arena, const IrShader *shader);

enum { VARYING_UNREAD = 0xff };

/* What the compile of a fragment shader leaves for the stage before it. */
typedef struct {
    const VaryingSource *sources; /* NULL if the two are not linked */
    VkrefitStage producer;
    bool is_packed;
    uint8_t places[VARYING_PLACES]; /* where each has gone, or VARYING_UNREAD */
} VaryingLink;
