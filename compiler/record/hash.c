/* Numbers go in one by one, so that 32-bit and 64-bit processes agree. */
#include "record/model.h"

#include <string.h>
#include <xxhash.h>

uint64_t record_module_hash(const void *code, size_t size)
{
    return XXH3_64bits(code, size);
}

static uint64_t mix(uint64_t hash, uint64_t first, uint64_t second)
{
    const uint64_t numbers[] = {hash, first, second};
    return XXH3_64bits(numbers, sizeof numbers);
}

static uint64_t hash_stage(uint64_t hash, const VkrefitStageInfo *stage, uint64_t module)
{
    hash = mix(hash, module, stage->entry ? XXH3_64bits(stage->entry, strlen(stage->entry)) : 0);
    hash = mix(hash, stage->stage, stage->required_subgroup_size);
    hash = mix(hash, stage->specialization_count, stage->keep_specialization);
    for (size_t i = 0; i < stage->specialization_count; i++)
        hash = mix(hash, stage->specializations[i].id, stage->specializations[i].bits);
    return hash;
}

static uint64_t hash_state(uint64_t hash, const VkrefitState *state)
{
    hash = mix(hash, state->binding_count, state->attribute_count);
    for (size_t i = 0; i < state->binding_count; i++) {
        const VkrefitBinding *binding = &state->bindings[i];
        hash = mix(hash, (uint64_t)binding->set << 32 | binding->binding,
                   (uint64_t)binding->type << 32 | binding->count);
    }
    for (size_t i = 0; i < state->attribute_count; i++) {
        const VkrefitAttribute *attribute = &state->attributes[i];
        hash = mix(hash, attribute->location, attribute->binding);
        hash = mix(hash, attribute->format, attribute->offset);
        hash = mix(hash, attribute->stride, attribute->per_instance);
    }
    if (state->has_color_formats)
        hash = XXH3_64bits_withSeed(state->color_formats, sizeof state->color_formats, hash);
    return hash;
}

uint64_t record_pipeline_hash(const RecordPipeline *pipeline, uint64_t salt)
{
    uint64_t hash = mix(salt, pipeline->stages.count, pipeline->link);
    array_foreach (const RecordStage, stage, &pipeline->stages)
        hash = hash_stage(hash, &stage->info, stage->module);
    return hash_state(hash, &pipeline->state);
}

uint64_t record_pipeline_key(const RecordPipeline *pipeline, uint64_t salt)
{
    const VkrefitState *state = &pipeline->state;
    salt = XXH3_64bits_withSeed(state->unused_channels, sizeof state->unused_channels, salt);
    salt = mix(salt, state->samples,
               state->alpha_to_coverage | state->sample_shading << 1 | state->single_view << 2 |
                   state->depth << 3 | state->late_attributes << 5);
    salt =
        mix(salt, state->view_mask, (uint64_t)state->primitive_vertices << 32 | state->patch_control_points);
    for (size_t i = 0; i < state->attribute_count; i++) {
        if (state->attributes[i].has_divisor)
            salt = mix(salt, state->attributes[i].location, state->attributes[i].divisor);
    }
    salt = mix(salt, pipeline->device.api_version, pipeline->device.features);
    for (size_t i = 0; i < pipeline->stages.count; i++) {
        const char *skipped = pipeline->stages.items[i].skipped;
        salt = XXH3_64bits_withSeed(skipped, skipped ? strlen(skipped) : 0, salt);
    }
    return record_pipeline_hash(pipeline, salt);
}
