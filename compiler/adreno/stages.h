/* What the passes for the stages before the rasterizer share. docs/adreno-stages.md describes the scheme. */
#pragma once

#include "adreno/generator.h"

/* BackendPipeline.context: what one program leaves for those that are compiled after it. */
typedef struct {
    bool needs_primitive_id; /* a stage after the control shader reads it */
    bool has_position_per_view;
    bool has_binning_shader;
    uint32_t const_rows[VKREFIT_STAGE_FRAGMENT + 1]; /* by stage */
} AdrenoPipeline;

/* Refuses a stage that the chip lacks. */
void adreno_check_stage(const BackendJob *job);

/* Leaves a binning shader only the outputs that binning needs, and chooses how a vertex shader serves views.
 */
AdrenoPass adreno_choose_outputs;
/* Runs a vertex shader once for each view, where one fiber serves them all. */
AdrenoPass adreno_loop_over_views;
/* Turns what a geometry shader emits into the outputs of the one vertex that each fiber keeps. */
AdrenoPass adreno_lower_emissions;
/* Zeroes the position in the views that the hardware runs although they are not in the mask. */
AdrenoPass adreno_mask_views;
/* Turns inputs and outputs between stages into accesses to memory, and fills launch->layout. */
AdrenoPass adreno_lower_stage_memory;

/* Adds to job->launch_work what fetching the attributes and transform feedback take. */
AdrenoPass adreno_charge_fixed_functions;

/* ---- Building blocks ---- */

/* The block that returns. */
IrBlock *adreno_last_block(const AdrenoGenerator *generator);
/* Moves the code of the first block to a new one, which is returned. The first is left with no terminator. */
IrBlock *adreno_open_first_block(const AdrenoGenerator *generator);
/* Builds at the end of the block, as the driver's code for `job`. */
IrBuilder adreno_fixed_builder(IrBlock *block, const char *job);
IrValue *adreno_header_field(IrBuilder *builder, unsigned first_bit, unsigned bit_count);
/* `place` is 4 * slot + component, and the slot may be an AdrenoSlot. */
void adreno_build_output(IrBuilder *builder, uint32_t place, uint32_t view, IrValue *value);

static inline AdrenoPipeline *adreno_pipeline(const AdrenoGenerator *generator)
{
    return generator->job->pipeline->context;
}

static inline bool adreno_tessellates(const AdrenoGenerator *generator)
{
    return backend_find_stage(generator->job->pipeline, VKREFIT_STAGE_TESS_CONTROL) ||
           backend_find_stage(generator->job->pipeline, VKREFIT_STAGE_TESS_EVALUATION);
}
