/* Which of an invocation's own outputs count, and where they go. */
#include "backend/lower/translate.h"

/* A built-in array counts, whole, once any of it is written. */
static uint32_t written_distances(const Translator *translator, SpvBuiltIn built_in)
{
    uint32_t count = 0;
    bool is_written = false;
    for (uint32_t i = 0; i < translator->outputs.count; i++) {
        const Variable *variable = translator->outputs.items[i];
        for (uint32_t j = 0; j < variable->declaration->type->element->scalar_count; j++) {
            if (variable->interface[j].built_in == built_in) {
                count++;
                is_written |= variable->scalars[j] != NULL;
            }
        }
    }
    return is_written ? count : 0;
}

/* Whether nothing after a fragment shader looks at this channel of a colour. */
static bool is_unused_color(const Lowering *lowering, const InterfaceScalar *scalar)
{
    enum { ALPHA = 3 };
    const VkrefitState *state = lowering->job->state;
    if (lowering->stage != VKREFIT_STAGE_FRAGMENT || !lowering->options.knows_attachments ||
        scalar->built_in != SpvBuiltInMax || (scalar->index == ALPHA && state->alpha_to_coverage))
        return false;
    uint32_t location = scalar->index / 4,
             attachment = lowering->has_dual_source && location == 1 ? 0 : location;
    return attachment >= VKREFIT_MAX_COLOR_ATTACHMENTS ||
           (state->has_color_formats && !state->color_formats[attachment]) ||
           state->unused_channels[attachment] >> scalar->index % 4 & 1;
}

LowerOutput translate_output(const Translator *translator, const Variable *variable, uint32_t index)
{
    const InterfaceScalar *scalar = &variable->interface[index];
    return (LowerOutput){variable->scalars[index], translate_find_place(translator, scalar),
                         scalar->is_signed, scalar->is_relaxed, scalar->stream};
}

void translate_hold_outputs(Translator *translator)
{
    Lowering *lowering = translator->lowering;
    if (lowering->stage != VKREFIT_STAGE_FRAGMENT) {
        lowering->clip_distance_count = written_distances(translator, SpvBuiltInClipDistance);
        lowering->cull_distance_count = written_distances(translator, SpvBuiltInCullDistance);
    }
    for (uint32_t i = 0; i < translator->outputs.count; i++) {
        const Variable *variable = translator->outputs.items[i];
        for (uint32_t j = 0; j < variable->declaration->type->element->scalar_count; j++) {
            if (variable->scalars[j] && !is_unused_color(lowering, &variable->interface[j]))
                array_push(translator->shader->arena, &lowering->held_outputs,
                           translate_output(translator, variable, j));
        }
    }
}
