/* Chooses the samples that the hardware takes before the shader starts. */
#include "adreno/generator.h"

enum { INDEX_LIMIT = 1 << 16, SHORT_LENGTH = 50, MIDDLING_LENGTH = 70 };

static bool is_plain_2d(const LowerImage *image)
{
    return image->dimension == LOWER_2D && !image->layer && !image->compare && !image->lod && !image->bias &&
           !image->min_lod && !(image->flags & LOWER_ACCESS_RESIDENCY) && !image->ddx[0] &&
           !adreno_has_texel_offset(image);
}

/* Two consecutive varyings. All prefetches share one pair of barycentrics. */
static bool is_plain_pair(const AdrenoGenerator *generator, const IrValue *u, const IrValue *v)
{
    const AdrenoLaunch *launch = generator->launch;
    if (lower_id(u) != LOWER_INTERPOLATE || lower_id(v) != LOWER_INTERPOLATE)
        return false;
    LowerSystemValue kind = lower_literal(u, 2);
    return (kind == LOWER_PERSPECTIVE_CENTER || kind == LOWER_LINEAR_CENTER) && lower_literal(v, 2) == kind &&
           (!launch->prefetches.count || launch->prefetch_barycentrics == kind) &&
           adreno_varying_location(generator, v) == adreno_varying_location(generator, u) + 1;
}

static bool is_within_reach(const IrValue *descriptor)
{
    return adreno_is_fixed_descriptor(descriptor) && lower_descriptor(descriptor).element->bits < INDEX_LIMIT;
}

/* No instruction does this work, but the units are as busy. */
static void charge_launch(AdrenoGenerator *generator, const IrValue *sample)
{
    CodeList *work = &generator->job->launch_work;
    array_push(generator->arena, work,
               (CodeEntry){.origin = sample->origin, .unit = VKREFIT_UNIT_INTERPOLATION, .cycles = 2});
    array_push(generator->arena, work,
               (CodeEntry){.origin = sample->origin, .unit = VKREFIT_UNIT_TEXTURE, .operations = 1});
}

static void try_prefetch(AdrenoGenerator *generator, const IrValue *sample)
{
    LowerImage image = lower_image(sample);
    const IrValue *u = image.coordinates[0], *v = image.coordinates[1];
    if (!is_plain_2d(&image) || !is_plain_pair(generator, u, v) || !is_within_reach(image.image) ||
        !is_within_reach(image.sampler))
        return;

    AdrenoLaunch *launch = generator->launch;
    LowerDescriptor texture = lower_descriptor(image.image), sampler = lower_descriptor(image.sampler);
    AdrenoPrefetch prefetch = {
        .varying = adreno_varying_location(generator, u),
        .texture_base = launch->bindings.items[texture.binding].base,
        .texture = texture.element->bits,
        .sampler_base = launch->bindings.items[sampler.binding].base,
        .sampler = sampler.element->bits,
    };
    launch->prefetch_barycentrics = lower_literal(u, 2);
    charge_launch(generator, sample);
    generator->prefetched[launch->prefetches.count] = sample;
    array_push(generator->arena, &launch->prefetches, prefetch);
}

/* A short shader has nothing to do while it waits for many. The lengths are Turnip's. */
static uint32_t most_prefetches(const AdrenoGenerator *generator)
{
    uint32_t length = 0;
    ir_foreach_block (block, generator->lowering->function) {
        ir_foreach_instruction (value, block) {
            length += value->op != IR_EXTRACT;
            if (length == MIDDLING_LENGTH)
                return ADRENO_MOST_PREFETCHES;
        }
    }
    return length < SHORT_LENGTH ? 2 : 3;
}

void adreno_choose_prefetches(AdrenoGenerator *generator)
{
    if (!generator->launch->varyings.count)
        return;
    uint32_t most = most_prefetches(generator);
    ir_foreach_instruction (value, generator->lowering->function->blocks.items[0]) {
        if (lower_id(value) == LOWER_SAMPLE && generator->launch->prefetches.count < most)
            try_prefetch(generator, value);
    }
}
