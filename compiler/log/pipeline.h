/* A description of a pipeline or a shader object, which outlives its create info. */
#pragma once

#include "log/blob.h"
#include "log/record.h"

/* What the fragment output state allows a fragment shader to leave out, if the two are compiled together. */
typedef struct {
    uint8_t unused_channels[VKREFIT_MAX_COLOR_ATTACHMENTS];
    uint32_t samples;
} OutputState;

typedef struct {
    LogPipeline log; /* points to the arrays below */
    VkrefitStageInfo *infos;
    LogStage *stages;
    Blob **modules;         /* each stage's code, or NULL */
    size_t own_stage_count; /* the stages of the create info, in its order; its libraries' follow */

    uint64_t salt; /* a hash of the state that tells pipelines apart but does not affect our code */
    const char *keep_original; /* NULL, or why the driver must get this create info's own modules */
    uint64_t flags;            /* VkPipelineCreateFlags2 */
    OutputState output;        /* if the state has colour formats */
    bool has_unknown_identifier;
    bool has_vertex_input, discards_primitives;

    size_t size; /* in bytes, without the modules */
    LogPool pool;
} Pipeline;

/* Room for `stage_capacity` stages, and none yet. Returns NULL when out of memory. */
Pipeline *pipeline_create(const char *kind, size_t stage_capacity);
void pipeline_destroy(Pipeline *pipeline);

/* Memory that lives as long as the pipeline. If it runs out, `pool.exhausted` tells. */
void *pipeline_allocate(Pipeline *pipeline, size_t count, size_t item_size);
void *pipeline_copy(Pipeline *pipeline, const void *items, size_t count, size_t item_size);
const char *pipeline_string(Pipeline *pipeline, const char *text);

void pipeline_salt(Pipeline *pipeline, const void *data, size_t size);

bool pipeline_has_stage(const Pipeline *pipeline, VkrefitStage stage);

/* Takes over the reference to `code`, which may be NULL. */
void pipeline_set_code(Pipeline *pipeline, size_t stage, Blob *code);
void pipeline_drop_code(Pipeline *pipeline);
size_t pipeline_code_size(const Pipeline *pipeline);

/* Adds the stages of `library`, and the state that `pipeline` lacks. */
void pipeline_add_library(Pipeline *pipeline, const Pipeline *library);
/* Shares the code. Returns NULL when out of memory. */
Pipeline *pipeline_clone(const Pipeline *pipeline);

/* The stages that are compiled together, starting at `first`: all of a linked pipeline, or else one, with
 * only the state that it can depend on. Results are cached by unit, so a library's stage is compiled only
 * once. */
LogPipeline pipeline_unit(const LogPipeline *pipeline, size_t first);
