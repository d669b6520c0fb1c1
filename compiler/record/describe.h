/* The one interpreter of Vulkan's create infos, whether they come from a game or from an archive. It never
 * follows a pointer that Vulkan says is ignored. Each function returns NULL when out of memory. */
#pragma once

#include "record/description.h"
#include "record/structures.h"

/* A non-dispatchable handle is a pointer in a 64-bit process and an integer in a 32-bit one. */
#define HANDLE_BITS(handle) ((uint64_t)(handle))

/* A descriptor set layout or a pipeline layout. */
typedef struct {
    size_t count;
    VkrefitBinding bindings[]; /* sorted */
} Layout;

/* The same serves for dynamic rendering. */
typedef struct {
    uint32_t color_formats[VKREFIT_MAX_COLOR_ATTACHMENTS];
    uint32_t depth_format, view_mask;
} Subpass;

typedef struct {
    uint32_t count;
    Subpass subpasses[];
} RenderPass;

/* What the create infos of all kinds of pipeline have in common. */
typedef struct {
    const char *kind;
    const void *chain;
    VkPipelineCreateFlags flags;
    const VkPipelineShaderStageCreateInfo *stages;
    uint32_t stage_count;
    VkPipelineLayout layout;
    const VkPipelineLibraryCreateInfoKHR *libraries;
} PipelineSource;

/* What handles stand for. A function that finds nothing returns NULL. */
typedef struct Describer {
    VkrefitDevice device;
    const VkSamplerCreateInfo *(*find_sampler)(struct Describer *self, VkSampler handle);
    const Layout *(*find_set_layout)(struct Describer *self, VkDescriptorSetLayout handle);
    const Layout *(*find_layout)(struct Describer *self, VkPipelineLayout handle);
    const RenderPass *(*find_render_pass)(struct Describer *self, VkRenderPass handle);
    const Description *(*find_library)(struct Describer *self, VkPipeline handle);
    /* Gives each of the pipeline's own stages its code, or else says why it is `skipped`. */
    void (*find_code)(struct Describer *self, Description *pipeline, const PipelineSource *source);
    /* NULL if the whole state is not wanted, as for an archive, which has it. It takes `self`. */
    StateEntry *(*find_state)(void *self, VkObjectType type, uint64_t handle);
} Describer;

/* Release these with free(). */
/* Also NULL for a sampler with flags or extensions. */
VkSamplerCreateInfo *describe_sampler(const VkSamplerCreateInfo *info);
Layout *describe_set_layout(Describer *describer, const VkDescriptorSetLayoutCreateInfo *info);
Layout *describe_layout(Describer *describer, const VkDescriptorSetLayout *sets, uint32_t set_count);
RenderPass *describe_render_pass(const VkRenderPassCreateInfo *info);
RenderPass *describe_render_pass_2(const VkRenderPassCreateInfo2 *info);

/* The entry of a sampler's, a layout's or a render pass's create info. */
StateEntry *describe_ingredient_state(Describer *describer, VkStructureType type, const void *info);

/* Each takes its own kind of create info. */
typedef Description *DescribePipeline(Describer *describer, const void *create_info);
DescribePipeline describe_graphics_pipeline, describe_compute_pipeline, describe_ray_tracing_pipeline,
    describe_ray_tracing_pipeline_nv;
/* The caller gives its one stage the code. The state leaves that out. */
Description *describe_shader_object(Describer *describer, const VkShaderCreateInfoEXT *info);

VkShaderStageFlagBits describe_stage_bit(VkrefitStage stage);

/* ---- For the interpreter's own files ---- */

Description *describe_common_parts(Describer *describer, const PipelineSource *source);
/* Pointers that may be followed, among those that Vulkan sometimes ignores. */
typedef struct {
    const void *items[24];
    size_t count;
} ValidPointers;

/* A copy of the create info's stages, with hashes for their modules; NULL if the state is not wanted. */
VkPipelineShaderStageCreateInfo *describe_hashed_stages(const Describer *describer, Description *pipeline,
                                                        Arena *arena,
                                                        const VkPipelineShaderStageCreateInfo *stages);
/* `info` has those stages. */
void describe_whole_state(Describer *describer, Description *pipeline, VkStructureType type, const void *info,
                          const ValidPointers *valid);
/* With maintenance5, those in the chain replace the create info's own. */
VkFlags64 describe_flags(const void *chain, VkPipelineCreateFlags flags);
