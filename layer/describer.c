#include "describer.h"

#include "aliases.h"
#include "objects.h"
#include "record/files.h"

static Device *owner_of(Describer *describer)
{
    return (Device *)((char *)describer - offsetof(Device, describer));
}

static const void *find_ingredient(Describer *describer, ObjectKind kind, uint64_t handle)
{
    const Ingredient *ingredient = objects_find(owner_of(describer), kind, handle);
    return ingredient ? ingredient->description : NULL;
}

static const VkSamplerCreateInfo *find_sampler(Describer *describer, VkSampler handle)
{
    return find_ingredient(describer, OBJECT_SAMPLER, HANDLE_BITS(handle));
}

static const Layout *find_set_layout(Describer *describer, VkDescriptorSetLayout handle)
{
    return find_ingredient(describer, OBJECT_SET_LAYOUT, HANDLE_BITS(handle));
}

static const Layout *find_layout(Describer *describer, VkPipelineLayout handle)
{
    return find_ingredient(describer, OBJECT_PIPELINE_LAYOUT, HANDLE_BITS(handle));
}

static const RenderPass *find_render_pass(Describer *describer, VkRenderPass handle)
{
    return find_ingredient(describer, OBJECT_RENDER_PASS, HANDLE_BITS(handle));
}

static const Description *find_library(Describer *describer, VkPipeline handle)
{
    const Created *library = objects_find(owner_of(describer), OBJECT_PIPELINE, HANDLE_BITS(handle));
    return library ? library->description : NULL;
}

static StateEntry *find_state(void *describer, VkObjectType type, uint64_t handle)
{
    ObjectKind kind;
    switch (type) {
    case VK_OBJECT_TYPE_SAMPLER: kind = OBJECT_SAMPLER; break;
    case VK_OBJECT_TYPE_DESCRIPTOR_SET_LAYOUT: kind = OBJECT_SET_LAYOUT; break;
    case VK_OBJECT_TYPE_PIPELINE_LAYOUT: kind = OBJECT_PIPELINE_LAYOUT; break;
    case VK_OBJECT_TYPE_RENDER_PASS: kind = OBJECT_RENDER_PASS; break;
    case VK_OBJECT_TYPE_PIPELINE: {
        const Description *library = find_library(describer, (VkPipeline)handle);
        return library ? library->create_info : NULL;
    }
    default: return NULL;
    }
    const Ingredient *ingredient = objects_find(owner_of(describer), kind, handle);
    return ingredient ? ingredient->state : NULL;
}

/* ---- Code ---- */

/* Takes over the reference to `code`. */
static void set_module(Description *pipeline, size_t index, Blob *code, uint64_t hash)
{
    description_set_code(pipeline, index, code);
    if (code)
        pipeline->record.stages.items[index].module = hash;
    else
        pipeline->record.stages.items[index].skipped = "the module is over 256 MiB, or memory ran out";
}

static void copy_module(Description *pipeline, size_t index, const void *code, size_t size)
{
    if (!code)
        size = 0;
    set_module(pipeline, index, size <= FILE_LARGEST_MODULE ? blob_create(code, size) : NULL,
               record_module_hash(code, size));
}

static void use_module(Device *device, Description *pipeline, size_t index, Module *module)
{
    RecordStage *stage = &pipeline->record.stages.items[index];
    set_module(pipeline, index, blob_keep(module->code), module->hash);
    if (module->has_unknown_struct)
        stage->not_substituted = "the module was created with a struct that this build does not know";
    pthread_mutex_lock(&device->lock);
    module->used = true;
    if (!stage->name)
        stage->name = arena_text(&pipeline->arena, module->name);
    pthread_mutex_unlock(&device->lock);
}

const VkPipelineShaderStageModuleIdentifierCreateInfoEXT *
describer_find_identifier(const VkPipelineShaderStageCreateInfo *stage)
{
    const VkPipelineShaderStageModuleIdentifierCreateInfoEXT *identifier =
        chain_find(stage->pNext, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT);
    return !stage->module && identifier && identifier->identifierSize ? identifier : NULL;
}

static void find_stage_code(Device *device, Description *pipeline, size_t index,
                            const VkPipelineShaderStageCreateInfo *stage)
{
    Module *module = objects_find(device, OBJECT_MODULE, HANDLE_BITS(stage->module));
    const VkShaderModuleCreateInfo *chained =
        chain_find(stage->pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
    const VkPipelineShaderStageModuleIdentifierCreateInfoEXT *identifier = describer_find_identifier(stage);
    if (module) {
        use_module(device, pipeline, index, module);
    } else if (identifier) {
        uint64_t alias = alias_of(ALIAS_IDENTIFIER, identifier->pIdentifier, identifier->identifierSize);
        if (alias_resolve(device->session, alias, pipeline, index, 1))
            return;
        pipeline->record.stages.items[index].skipped =
            "the game gave only the identifier of a module that the layer has not seen";
        description_salt(pipeline, identifier->pIdentifier, identifier->identifierSize);
        pipeline->keep_original = "the driver must find the pipeline by its module identifiers";
        pipeline->has_unknown_identifier = true;
    } else if (!stage->module && chained) {
        copy_module(pipeline, index, chained->pCode, chained->codeSize);
    } else {
        pipeline->record.stages.items[index].skipped = "the game gave no SPIR-V for this stage";
    }
}

static void ask_guard(Device *device, Description *pipeline)
{
    for (size_t i = 0; i < pipeline->own_stage_count; i++) {
        if (!pipeline->record.stages.items[i].skipped)
            pipeline->record.stages.items[i].skipped =
                guard_objection(&device->session->guard, pipeline->record.stages.items[i].module);
    }
}

static void find_code(Describer *describer, Description *pipeline, const PipelineSource *source)
{
    Device *device = owner_of(describer);
    const VkPipelineBinaryInfoKHR *binaries =
        chain_find(source->chain, VK_STRUCTURE_TYPE_PIPELINE_BINARY_INFO_KHR);
    if (binaries && binaries->binaryCount) {
        pipeline->keep_original = "the pipeline was made from binaries";
        uint64_t alias = alias_of_binaries(device, binaries->pPipelineBinaries, binaries->binaryCount);
        bool is_known = alias_resolve(device->session, alias, pipeline, 0, source->stage_count);
        for (uint32_t i = 0; !is_known && i < source->stage_count; i++)
            pipeline->record.stages.items[i].skipped =
                "the pipeline was made from binaries that the layer has not seen made";
    } else {
        for (uint32_t i = 0; i < source->stage_count; i++)
            find_stage_code(device, pipeline, i, &source->stages[i]);
    }
    ask_guard(device, pipeline);
}

Description *describer_read_shader(Describer *describer, const void *create_info)
{
    const VkShaderCreateInfoEXT *info = create_info;
    Device *device = owner_of(describer);
    Description *pipeline = describe_shader_object(describer, info);
    if (!pipeline)
        return NULL;
    if (info->codeType == VK_SHADER_CODE_TYPE_SPIRV_EXT) {
        copy_module(pipeline, 0, info->pCode, info->codeSize);
    } else {
        pipeline->keep_original = "the shader was made from a binary";
        if (!alias_resolve(device->session, alias_of(ALIAS_SHADER_BINARY, info->pCode, info->codeSize),
                           pipeline, 0, 1)) {
            pipeline->record.stages.items[0].skipped =
                "the shader was made from a binary that the layer has not seen made";
            description_salt(pipeline, info->pCode, info->codeSize);
        }
    }
    ask_guard(device, pipeline);
    return pipeline;
}

Describer describer_for(VkrefitDevice traits)
{
    return (Describer){traits,           find_sampler, find_set_layout, find_layout,
                       find_render_pass, find_library, find_code,       find_state};
}
