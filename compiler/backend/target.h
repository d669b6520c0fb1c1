/* What a code generator is given, and what it gives back. */
#pragma once

#include "opt/optimizer.h"
#include "spirv/spirv.h"

typedef struct Target Target;

typedef struct {
    const Target *target;
    /* The target's own copy of the optimized shader: one entry point, no open specialization constant. */
    IrShader *shader;
    Optimizer *optimizer; /* with the target's options and all of Vulkan's freedom */
    const VkrefitState *state;
    VkrefitDevice device;
    uint32_t required_subgroup_size;
    const VkrefitGenerateInfo *request;

    /* Results, in the shader's arena. */
    Words code;
    uint32_t subgroup_size;
    ARRAY(VkrefitCounter) statistics;
    const char *listing;
    const void *launch; /* in the target's own terms: what a driver would have to set up to run the code */
} BackendJob;

struct Target {
    const char *name;
    OptOptions options;
    PassList passes;
    const void *chip; /* the target's own table */
    /* Raises VKREFIT_UNSUPPORTED with the name of what it cannot compile. */
    void (*generate)(BackendJob *job);
    SpirvDescriptorSizes descriptor_sizes;
    const VkrefitFamily *family;
    /* From statistics alone, so that it serves for logs that hold no assessment. */
    VkrefitAssessment (*assess)(const Target *target, VkrefitCounters statistics, uint32_t subgroup_size);
};

extern const PassList backend_passes;
