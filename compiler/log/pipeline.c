#include "log/pipeline.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

/* What the pool and malloc add to each allocation. */
#define ALLOCATION_OVERHEAD 40

void *pipeline_allocate(Pipeline *pipeline, size_t count, size_t item_size)
{
    if (count == 0)
        return NULL;
    pipeline->size += count * item_size + ALLOCATION_OVERHEAD;
    return log_pool_array(&pipeline->pool, count, item_size);
}

void *pipeline_copy(Pipeline *pipeline, const void *items, size_t count, size_t item_size)
{
    void *copy = items ? pipeline_allocate(pipeline, count, item_size) : NULL;
    return copy ? memcpy(copy, items, count * item_size) : NULL;
}

const char *pipeline_string(Pipeline *pipeline, const char *text)
{
    return text ? pipeline_copy(pipeline, text, strlen(text) + 1, 1) : NULL;
}

Pipeline *pipeline_create(const char *kind, size_t stage_capacity)
{
    Pipeline *pipeline = malloc(sizeof *pipeline);
    if (!pipeline)
        return NULL;
    *pipeline = (Pipeline){.log.kind = kind, .size = sizeof *pipeline + ALLOCATION_OVERHEAD};
    pipeline->infos = pipeline_allocate(pipeline, stage_capacity, sizeof *pipeline->infos);
    pipeline->stages = pipeline_allocate(pipeline, stage_capacity, sizeof *pipeline->stages);
    pipeline->modules = pipeline_allocate(pipeline, stage_capacity, sizeof *pipeline->modules);
    pipeline->log.info.stages = pipeline->infos;
    pipeline->log.stages = pipeline->stages;
    if (!pipeline->pool.exhausted)
        return pipeline;
    pipeline_destroy(pipeline);
    return NULL;
}

void pipeline_destroy(Pipeline *pipeline)
{
    if (!pipeline)
        return;
    pipeline_drop_code(pipeline);
    log_pool_release(&pipeline->pool);
    free(pipeline);
}

void pipeline_salt(Pipeline *pipeline, const void *data, size_t size)
{
    pipeline->salt = XXH3_64bits_withSeed(data, size, pipeline->salt);
}

bool pipeline_has_stage(const Pipeline *pipeline, VkrefitStage stage)
{
    for (size_t i = 0; i < pipeline->log.info.stage_count; i++) {
        if (pipeline->infos[i].stage == stage)
            return true;
    }
    return false;
}

void pipeline_set_code(Pipeline *pipeline, size_t stage, Blob *code)
{
    blob_release(pipeline->modules[stage]);
    pipeline->modules[stage] = code;
    pipeline->infos[stage].code = code ? code->words : NULL;
    pipeline->infos[stage].code_size = code ? code->size : 0;
}

void pipeline_drop_code(Pipeline *pipeline)
{
    for (size_t i = 0; i < pipeline->log.info.stage_count; i++)
        pipeline_set_code(pipeline, i, NULL);
}

size_t pipeline_code_size(const Pipeline *pipeline)
{
    size_t size = 0;
    for (size_t i = 0; i < pipeline->log.info.stage_count; i++)
        size += pipeline->infos[i].code_size;
    return size;
}

static void add_stages(Pipeline *pipeline, const Pipeline *source)
{
    for (size_t i = 0; i < source->log.info.stage_count; i++) {
        size_t index = pipeline->log.info.stage_count++;
        VkrefitStageInfo *info = &pipeline->infos[index];
        *info = source->infos[i];
        info->entry = pipeline_string(pipeline, info->entry);
        info->specializations = pipeline_copy(pipeline, info->specializations, info->specialization_count,
                                              sizeof *info->specializations);
        pipeline->modules[index] = blob_keep(source->modules[i]);

        LogStage *stage = &pipeline->stages[index];
        *stage = source->stages[i];
        stage->name = pipeline_string(pipeline, stage->name);
        stage->skipped = pipeline_string(pipeline, stage->skipped);
        stage->not_substituted = pipeline_string(pipeline, stage->not_substituted);
    }
}

/* Libraries with independent sets each know only some of them. Both lists are sorted, and so is the result.
 */
static void merge_bindings(Pipeline *pipeline, const VkrefitState *other)
{
    VkrefitState *state = &pipeline->log.info.state;
    if (other->binding_count == 0)
        return;
    VkrefitBinding *merged =
        pipeline_allocate(pipeline, state->binding_count + other->binding_count, sizeof *merged);
    if (!merged)
        return;
    size_t count = 0, own = 0;
    for (size_t i = 0; i < other->binding_count; i++) {
        uint32_t set = other->bindings[i].set;
        while (own < state->binding_count && state->bindings[own].set <= set)
            merged[count++] = state->bindings[own++];
        if (own == 0 || state->bindings[own - 1].set != set)
            merged[count++] = other->bindings[i];
    }
    while (own < state->binding_count)
        merged[count++] = state->bindings[own++];
    state->bindings = merged;
    state->binding_count = count;
}

static void add_state(Pipeline *pipeline, const Pipeline *source)
{
    VkrefitState *state = &pipeline->log.info.state;
    const VkrefitState *other = &source->log.info.state;
    merge_bindings(pipeline, other);
    if (source->has_vertex_input) {
        pipeline->has_vertex_input = true;
        state->attributes =
            pipeline_copy(pipeline, other->attributes, other->attribute_count, sizeof *other->attributes);
        state->attribute_count = other->attribute_count;
    }
    if (other->has_color_formats) {
        state->has_color_formats = true;
        memcpy(state->color_formats, other->color_formats, sizeof state->color_formats);
        state->alpha_to_coverage = other->alpha_to_coverage;
        pipeline->output = source->output;
    }
    if (pipeline_has_stage(source, VKREFIT_STAGE_FRAGMENT)) {
        memcpy(state->unused_channels, other->unused_channels, sizeof state->unused_channels);
        state->samples = other->samples;
    }
    state->sample_shading |= other->sample_shading;
    state->single_view |= other->single_view;
    pipeline->discards_primitives |= source->discards_primitives;
}

void pipeline_add_library(Pipeline *pipeline, const Pipeline *library)
{
    size_t first = pipeline->log.info.stage_count;
    add_stages(pipeline, library);
    for (size_t i = 0; i < library->own_stage_count; i++)
        pipeline->stages[first + i].library = library->log.hash;
    add_state(pipeline, library);
    pipeline_salt(pipeline, &library->log.hash, sizeof library->log.hash);
}

Pipeline *pipeline_clone(const Pipeline *pipeline)
{
    Pipeline *clone = pipeline_create(pipeline->log.kind, pipeline->log.info.stage_count);
    if (!clone)
        return NULL;
    add_stages(clone, pipeline);
    add_state(clone, pipeline);
    clone->flags = pipeline->flags;
    clone->own_stage_count = pipeline->own_stage_count;
    clone->log.hash = pipeline->log.hash;
    clone->log.library = pipeline->log.library;
    clone->log.info.device = pipeline->log.info.device;
    clone->log.info.link = pipeline->log.info.link;
    if (!clone->pool.exhausted)
        return clone;
    pipeline_destroy(clone);
    return NULL;
}

LogPipeline pipeline_unit(const LogPipeline *pipeline, size_t first)
{
    LogPipeline unit = *pipeline;
    if (pipeline->info.link)
        return unit;
    unit.stages += first;
    unit.info.stages += first;
    unit.info.stage_count = 1;
    if (unit.info.stages->stage != VKREFIT_STAGE_VERTEX)
        unit.info.state.attribute_count = 0;
    if (unit.info.stages->stage != VKREFIT_STAGE_FRAGMENT) {
        const VkrefitState *state = &unit.info.state;
        unit.info.state = (VkrefitState){state->bindings, state->binding_count, state->attributes,
                                         state->attribute_count, .single_view = state->single_view};
    }
    return unit;
}
