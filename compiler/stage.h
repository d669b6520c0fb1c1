/* One stage's way from the game's SPIR-V to optimized SPIR-V. It fails alone, so it has its own Failure and
 * arenas, and a step does nothing after one that failed. */
#pragma once

#include "compiler.h"

typedef struct StageWork {
    Failure failure;
    Arena arena, scratch;
    VkrefitPipeline *pipeline;
    const VkrefitPipelineInfo *pipeline_info;
    const VkrefitStageInfo *info;
    BackendStage *stage;
    SpirvModule input;            /* repaired, if the validator rejects it */
    bool is_tolerated;            /* it does, and our own checks have passed */
    bool has_tolerated_neighbour; /* at any distance */
    bool feeds_rasterizer;
    uint32_t flat_inputs_read; /* by the module as it came */
    IrShader *shader;
    SpirvModule output; /* for a driver */
    Optimizer optimizer;
    struct StageWork *producer; /* while linking */
    uint64_t validate_ns, total_ns;
} StageWork;

/* The steps, in their order. The first validates the module and, if that rejects it, repairs it. */
void stage_load(StageWork *work, VkrefitPipeline *pipeline, const VkrefitPipelineInfo *info, size_t index);
void stage_optimize(StageWork *work);
void stage_link(StageWork *producer, StageWork *consumer);
/* Writes the module, moves the results into the pipeline's arena and frees the stage's own. */
void stage_finish(StageWork *work);

void stage_free(StageWork *work);

/* ---- improvement.c ---- */

/* Once `output` is written: why a driver is to get the module as it came, or NULL. */
const char *stage_lack_of_improvement(const StageWork *work);
/* Those of floats. */
uint32_t stage_count_flat_inputs_read(const IrShader *shader);
