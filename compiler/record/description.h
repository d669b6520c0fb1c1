/* A pipeline's record while it is being made from a create info, with the memory and the code that it needs
 * to outlive that. */
#pragma once

#include "record/blob.h"
#include "record/model.h"
#include "record/state.h"

/* What the fragment output state allows a fragment shader to leave out, if the two are compiled together. */
typedef struct {
    uint8_t unused_channels[VKREFIT_MAX_COLOR_ATTACHMENTS];
    uint32_t samples;
} OutputState;

/* Stages that are to be tuned together, in the background. */
typedef struct {
    uint64_t key; /* of the result, in the cache */
    size_t first, count;
    bool link;
    const char *gpu; /* the name of the game's */
} DescriptionSearch;

/* The state that decides whether fragments may be tested before they are shaded. */
typedef enum {
    FRAGMENT_DEPTH_TEST = 1 << 0,
    FRAGMENT_DEPTH_WRITE = 1 << 1,
    FRAGMENT_BOUNDS_TEST = 1 << 2,
    FRAGMENT_STENCIL_TEST = 1 << 3,
    FRAGMENT_STENCIL_WRITE = 1 << 4,  /* possibly, if the test is on */
    FRAGMENT_DEPTH_FEEDBACK = 1 << 5, /* the shader may sample the depth or stencil attachment */
    FRAGMENT_ALPHA_TO_COVERAGE = 1 << 6,
    FRAGMENT_ALL_TESTS = (1 << 7) - 1,
    FRAGMENT_CAN_HIDE = FRAGMENT_DEPTH_TEST | FRAGMENT_BOUNDS_TEST | FRAGMENT_STENCIL_TEST,
} FragmentTest;

/* FragmentTest bits. A library knows only some. */
typedef struct {
    uint8_t known, on, dynamic;
} FragmentTests;

typedef struct {
    RecordPipeline record;
    Blob **modules;                        /* each stage's code, or NULL */
    StateEntry *create_info, *application; /* may be NULL */
    size_t own_stage_count; /* the stages of the create info, in its order; its libraries' follow */

    uint64_t salt; /* a hash of the state that tells pipelines apart but does not affect our code */
    const char *keep_original; /* NULL, or why the driver must get this create info's own modules */
    uint64_t flags;            /* VkPipelineCreateFlags2 */
    OutputState output;        /* if the state has colour formats */
    FragmentTests tests;       /* of the create info, without its libraries; only with the whole state */
    bool has_unknown_identifier;
    bool has_vertex_input, discards_primitives;
    ARRAY(DescriptionSearch) searches;

    Arena arena; /* if it is exhausted, the description is not whole */
} Description;

/* Room for `stage_capacity` stages, and none yet. Returns NULL when out of memory. */
Description *description_create(const char *kind, size_t stage_capacity);
void description_destroy(Description *pipeline);

/* The memory that it takes without its modules. */
size_t description_size(const Description *pipeline);

void description_salt(Description *pipeline, const void *data, size_t size);

/* Takes over the reference to `code`, which may be NULL. */
void description_set_code(Description *pipeline, size_t stage, Blob *code);
void description_drop_code(Description *pipeline);
size_t description_code_size(const Description *pipeline);

/* Adds the stages of `library`, and the state that `pipeline` lacks. */
void description_add_library(Description *pipeline, const Description *library);
/* Shares the code. Returns NULL when out of memory. */
Description *description_clone(const Description *pipeline);
