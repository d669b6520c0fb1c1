#include "describer.h"

#include "aliases.h"
#include "objects.h"
#include "process.h"

static Device *owner_of(Describer *describer)
{
    return (Device *)((char *)describer - offsetof(Device, describer));
}

static const void *find_ingredient(Describer *describer, ObjectKind kind, uint64_t handle)
{
    const Ingredient *ingredient = objects_find(owner_of(describer), kind, handle);
    return ingredient ? ingredient->description : NULL;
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

static const Pipeline *find_library(Describer *describer, VkPipeline handle)
{
    const Created *library = objects_find(owner_of(describer), OBJECT_PIPELINE, HANDLE_BITS(handle));
    return library ? library->description : NULL;
}

/* ---- Code ---- */

/* Takes over the reference to `code`. */
static void set_module(Pipeline *pipeline, size_t index, Blob *code, uint64_t hash)
{
    pipeline_set_code(pipeline, index, code);
    if (code)
        pipeline->stages[index].module = hash;
    else
        pipeline->stages[index].skipped = "the module is over 256 MiB, or memory ran out";
}

static void copy_module(Pipeline *pipeline, size_t index, const void *code, size_t size)
{
    if (!code)
        size = 0;
    set_module(pipeline, index, size <= LOG_MAX_MODULE_SIZE ? blob_create(code, size) : NULL,
               log_module_hash(code, size));
}

static void use_module(Pipeline *pipeline, size_t index, Module *module)
{
    LogStage *stage = &pipeline->stages[index];
    set_module(pipeline, index, blob_keep(module->code), module->hash);
    if (module->has_unknown_struct)
        stage->not_substituted = "the module was created with a struct that this build does not know";
    process_lock();
    module->used = true;
    if (!stage->name)
        stage->name = pipeline_string(pipeline, module->name);
    process_unlock();
}

const VkPipelineShaderStageModuleIdentifierCreateInfoEXT *
describer_find_identifier(const VkPipelineShaderStageCreateInfo *stage)
{
    const VkPipelineShaderStageModuleIdentifierCreateInfoEXT *identifier =
        chain_find(stage->pNext, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT);
    return !stage->module && identifier && identifier->identifierSize ? identifier : NULL;
}

static void find_stage_code(Device *device, Pipeline *pipeline, size_t index,
                            const VkPipelineShaderStageCreateInfo *stage)
{
    Module *module = objects_find(device, OBJECT_MODULE, HANDLE_BITS(stage->module));
    const VkShaderModuleCreateInfo *chained =
        chain_find(stage->pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
    const VkPipelineShaderStageModuleIdentifierCreateInfoEXT *identifier = describer_find_identifier(stage);
    if (module) {
        use_module(pipeline, index, module);
    } else if (identifier) {
        uint64_t alias = alias_of(ALIAS_IDENTIFIER, identifier->pIdentifier, identifier->identifierSize);
        if (alias_resolve(device->session, alias, pipeline, index, 1))
            return;
        pipeline->stages[index].skipped =
            "the game gave only the identifier of a module that the layer has not seen";
        pipeline_salt(pipeline, identifier->pIdentifier, identifier->identifierSize);
        pipeline->keep_original = "the driver must find the pipeline by its module identifiers";
        pipeline->has_unknown_identifier = true;
    } else if (!stage->module && chained) {
        copy_module(pipeline, index, chained->pCode, chained->codeSize);
    } else {
        pipeline->stages[index].skipped = "the game gave no SPIR-V for this stage";
    }
}

static void ask_guard(Device *device, Pipeline *pipeline)
{
    for (size_t i = 0; i < pipeline->own_stage_count; i++) {
        if (!pipeline->stages[i].skipped)
            pipeline->stages[i].skipped =
                guard_objection(&device->session->guard, pipeline->stages[i].module);
    }
}

static void find_code(Describer *describer, Pipeline *pipeline, const PipelineSource *source)
{
    Device *device = owner_of(describer);
    const VkPipelineBinaryInfoKHR *binaries =
        chain_find(source->chain, VK_STRUCTURE_TYPE_PIPELINE_BINARY_INFO_KHR);
    if (binaries && binaries->binaryCount) {
        pipeline->keep_original = "the pipeline was made from binaries";
        uint64_t alias = alias_of_binaries(device, binaries->pPipelineBinaries, binaries->binaryCount);
        bool is_known = alias_resolve(device->session, alias, pipeline, 0, source->stage_count);
        for (uint32_t i = 0; !is_known && i < source->stage_count; i++)
            pipeline->stages[i].skipped =
                "the pipeline was made from binaries that the layer has not seen made";
    } else {
        for (uint32_t i = 0; i < source->stage_count; i++)
            find_stage_code(device, pipeline, i, &source->stages[i]);
    }
    ask_guard(device, pipeline);
}

Pipeline *describer_read_shader(Describer *describer, const void *create_info)
{
    const VkShaderCreateInfoEXT *info = create_info;
    Device *device = owner_of(describer);
    Pipeline *pipeline = describe_shader_object(describer, info);
    if (!pipeline)
        return NULL;
    if (info->codeType == VK_SHADER_CODE_TYPE_SPIRV_EXT) {
        copy_module(pipeline, 0, info->pCode, info->codeSize);
    } else {
        pipeline->keep_original = "the shader was made from a binary";
        if (!alias_resolve(device->session, alias_of(ALIAS_SHADER_BINARY, info->pCode, info->codeSize),
                           pipeline, 0, 1)) {
            pipeline->stages[0].skipped =
                "the shader was made from a binary that the layer has not seen made";
            pipeline_salt(pipeline, info->pCode, info->codeSize);
        }
    }
    ask_guard(device, pipeline);
    return pipeline;
}

Describer describer_for(VkrefitDevice traits)
{
    return (Describer){traits, find_set_layout, find_layout, find_render_pass, find_library, find_code};
}
