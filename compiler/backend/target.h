/* What a code generator is given, and what it gives back. A target gets a pipeline, and says which programs
 * the chip runs for it. Each program is a job, with memory of its own, and fails alone. */
#pragma once

#include "backend/cost/cost.h"
#include "backend/lower/features.h"
#include "backend/modes.h"
#include "backend/remarks.h"
#include "backend/varyings.h"
#include "opt/optimizer.h"
#include "spirv/spirv.h"

typedef struct Target Target;
typedef struct BackendPipeline BackendPipeline;
typedef struct Lowering Lowering;
typedef struct MachineProgram MachineProgram;

/* ---- One program ---- */

struct BackendJob {
    const Target *target;
    const BackendPipeline *pipeline;
    /* The target's own copy of the optimized shader: one entry point, no open specialization constant. */
    IrShader *shader;
    Optimizer *optimizer; /* with the target's options and all of Vulkan's freedom */
    const VkrefitState *state;
    VkrefitDevice device;
    uint32_t required_subgroup_size;
    const VkrefitGenerateInfo *request;
    BackendJob *merged;  /* for BackendProgramInfo.merged, in the same arenas; its results are not read */
    const char *variant; /* from BackendProgramInfo */
    VaryingLink *link;   /* the pipeline's. A variant that reads no varying may point it at its own */

    /* What the rows of passes.h work on. */
    Lowering *lowering;
    MachineProgram *machine; /* the generator sets it */
    uint32_t changes;        /* BackendChange bits */

    /* Results, in the shader's arena. */
    Words code;
    CodeList instructions;
    CodeList launch_work; /* what the hardware does for a wave before its first instruction */
    uint32_t subgroup_size;
    CostGroup cost_group;
    uint32_t resident_waves; /* on one SIMD */
    /* Unless 0: so many lanes each run all of one invocation, or one lane serves so many views. */
    uint32_t lanes_per_invocation, views_per_lane;
    ARRAY(VkrefitCounter) statistics;
    ARRAY(VkrefitCounter) figures;
    const char *caveat;
    const char *listing;
    const VkrefitCostModel *cost_model; /* made from the rest, once the generator has returned */
    VkrefitRuleInput ir;                /* if it is asked for */
    const void *launch; /* in the target's own terms: what a driver would have to set up to run the code */
};

/* Raises VKREFIT_UNSUPPORTED with the name of what it cannot compile. */
typedef void BackendCompile(BackendJob *job);

/* ---- A pipeline ---- */

typedef struct {
    VkrefitStageResult result;
    SpirvModule optimized; /* what the targets compile, if the result is VKREFIT_OK */
    uint32_t required_subgroup_size;
    StageModes modes;
    const VaryingSource *varyings; /* if the pipeline is linked; see varyings_find_sources() */
} BackendStage;

typedef struct {
    BackendCompile *compile;
    const BackendStage *stage;
    const BackendStage *merged; /* NULL, or an earlier stage that runs as a part of this program */
    const char *variant;        /* NULL for the stage's own program; else a static name for a further one */
    bool is_needed;             /* by a later program, so it is compiled even if nobody asked for it */
} BackendProgramInfo;

struct BackendPipeline {
    const Target *target;
    const BackendStage *stages; /* all of them, in the caller's order, also if only one is asked for */
    size_t stage_count;
    bool is_linked; /* no other shader will run with these, and their varyings have been pruned */
    const VkrefitState *state;
    void *context; /* the target's: what one program leaves for the next, since a job's memory goes */

    /* Compiles one program, if it is asked for. Returns whether that was done and succeeded. */
    bool (*add_program)(BackendPipeline *pipeline, const BackendProgramInfo *info);
    /* Makes a program of each stage that is in none yet. The last goes first, since a stage keeps only the
     * outputs that the next one reads. */
    void (*add_other_stages)(BackendPipeline *pipeline, BackendCompile *compile);
    /* The same for only those graphics stages that follow `stage`. */
    void (*add_later_stages)(BackendPipeline *pipeline, BackendCompile *compile, VkrefitStage stage);
};

/* One stage of a graphics pipeline; NULL if it has none such. */
static inline const BackendStage *backend_find_stage(const BackendPipeline *pipeline, VkrefitStage stage)
{
    /* One with more stages traces rays, and may have thousands. */
    for (size_t i = 0; i < pipeline->stage_count && i < VKREFIT_STAGE_FRAGMENT; i++) {
        if (pipeline->stages[i].result.stage == stage)
            return &pipeline->stages[i];
    }
    return NULL;
}

/* The neighbours of a graphics stage; NULL if there is none, or no pipeline. */
static inline const BackendStage *backend_stage_before(const BackendPipeline *pipeline, VkrefitStage stage)
{
    const BackendStage *found = NULL;
    while (pipeline && !found && stage > VKREFIT_STAGE_VERTEX && stage <= VKREFIT_STAGE_FRAGMENT)
        found = backend_find_stage(pipeline, --stage);
    return found;
}

static inline const BackendStage *backend_stage_after(const BackendPipeline *pipeline, VkrefitStage stage)
{
    const BackendStage *found = NULL;
    while (pipeline && !found && stage < VKREFIT_STAGE_FRAGMENT)
        found = backend_find_stage(pipeline, ++stage);
    return found;
}

/* ---- A target ---- */

struct Target {
    const char *name, *description;
    const char *driver; /* "radv" if the target radv:NAME traces rays in its place; else NULL */
    OptOptions options;
    PassList passes;  /* its table of BACKEND_PASS rows */
    const void *chip; /* the target's own table */
    /* Adds the pipeline's programs, in any order. Each stage must be in one that is no variant. */
    void (*generate)(BackendPipeline *pipeline);
    SpirvDescriptorSizes descriptor_sizes;
    const VkrefitFamily *family;
    const CostTable *cost_table;
    RemarkJudge *judge_remark; /* NULL for no remarks */
    /* May be NULL, or return that. Else a clause to follow the reason why a program is unsupported. */
    const char *(*explain_refusal)(const Target *target, LowerFeature feature);
    /* For vkrefit_estimate(). */
    VkrefitAssessment (*estimate)(const Target *target, VkrefitCounters statistics, uint32_t subgroup_size);
};
