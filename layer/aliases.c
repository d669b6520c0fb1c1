#include "aliases.h"

#include "objects.h"
#include "profile/profile.h"
#include "record/files.h"
#include "recorder.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

/* A cached value has this for each stage. Its three parts follow, in this order, with no padding. Processes
 * of 32 and 64 bits share it. */
typedef struct {
    uint64_t substituted;
    uint64_t code_size, entry_size, constant_count;
} Header;

typedef struct {
    uint64_t id, bits;
} Constant;

uint64_t alias_of(AliasKind kind, const void *bytes, size_t size)
{
    return XXH3_64bits_withSeed(bytes, size, kind);
}

uint64_t alias_of_binaries(Device *device, const VkPipelineBinaryKHR *binaries, uint32_t count)
{
    uint64_t alias = ALIAS_PIPELINE_BINARY;
    for (uint32_t i = 0; i < count; i++) {
        VkPipelineBinaryDataInfoKHR info = {VK_STRUCTURE_TYPE_PIPELINE_BINARY_DATA_INFO_KHR, NULL,
                                            binaries[i]};
        VkPipelineBinaryKeyKHR key = {.sType = VK_STRUCTURE_TYPE_PIPELINE_BINARY_KEY_KHR};
        if (!device->next.GetPipelineBinaryDataKHR ||
            device->next.GetPipelineBinaryDataKHR(device->handle, &info, &key, &(size_t){0}, NULL) !=
                VK_SUCCESS ||
            key.keySize == 0)
            return 0;
        alias = XXH3_64bits_withSeed(key.key, key.keySize, alias);
    }
    return alias;
}

static Header header_for(const RecordStage *stage)
{
    const VkrefitStageInfo *info = &stage->info;
    return (Header){stage->substituted, info->code_size, info->entry ? strlen(info->entry) : 0,
                    info->specialization_count};
}

static uint64_t size_of(Header header)
{
    return sizeof header + header.code_size + header.entry_size + header.constant_count * sizeof(Constant);
}

static void add_alias(Session *session, uint64_t alias, const RecordStage *stages, size_t count)
{
    uint64_t size = 0;
    for (size_t i = 0; i < count; i++) {
        if (!stages[i].info.code)
            return;
        size += size_of(header_for(&stages[i]));
    }
    Blob *value = alias && size <= FILE_LARGEST_MODULE ? blob_create(NULL, size) : NULL;
    if (!value)
        return;
    char *end = (char *)value->words;
    for (size_t i = 0; i < count; i++) {
        const VkrefitStageInfo *info = &stages[i].info;
        Header header = header_for(&stages[i]);
        end = mempcpy(mempcpy(end, &header, sizeof header), info->code, header.code_size);
        end = mempcpy(end, info->entry ? info->entry : "", header.entry_size);
        for (size_t j = 0; j < header.constant_count; j++) {
            Constant constant = {info->specializations[j].id, info->specializations[j].bits};
            end = mempcpy(end, &constant, sizeof constant);
        }
    }
    cache_remember(&session->cache, alias, value);
    recorder_add_cache_entry(session, alias, value);
    blob_release(value);
}

/* How many whole stages a value holds. */
static size_t count_stages(const Blob *value)
{
    size_t count = 0;
    Header header;
    for (size_t at = 0; value->size - at >= sizeof header; at += size_of(header), count++) {
        memcpy(&header, (const char *)value->words + at, sizeof header);
        if ((header.code_size | header.entry_size | header.constant_count) > UINT32_MAX ||
            size_of(header) > value->size - at)
            break;
    }
    return count;
}

static void read_entry_point(Description *pipeline, VkrefitStageInfo *info, Header header, const char *bytes)
{
    char *entry = arena_allocate(&pipeline->arena, header.entry_size + 1, 1);
    VkrefitSpecialization *constants =
        arena_allocate(&pipeline->arena, header.constant_count, sizeof *constants);
    if (pipeline->arena.exhausted)
        return;
    info->entry = memcpy(entry, bytes, header.entry_size);
    info->specializations = constants;
    info->specialization_count = header.constant_count;
    for (size_t i = 0; i < header.constant_count; i++) {
        Constant constant;
        memcpy(&constant, bytes + header.entry_size + i * sizeof constant, sizeof constant);
        constants[i] = (VkrefitSpecialization){constant.id, constant.bits};
    }
}

bool alias_resolve(Session *session, uint64_t alias, Description *pipeline, size_t first, size_t count)
{
    Blob *value = alias ? cache_find(&session->cache, alias) : NULL;
    bool is_known = value && count_stages(value) == count;
    const char *next = is_known ? (const char *)value->words : NULL;
    for (size_t i = first; is_known && i < first + count; i++) {
        Header header;
        memcpy(&header, next, sizeof header);
        const char *code = next + sizeof header;
        description_set_code(pipeline, i, blob_create(code, header.code_size));
        pipeline->arena.exhausted |= !pipeline->modules[i];
        pipeline->record.stages.items[i].module = record_module_hash(code, header.code_size);
        pipeline->record.stages.items[i].substituted = header.substituted;
        if (!pipeline->record.stages.items[i].info.entry)
            read_entry_point(pipeline, &pipeline->record.stages.items[i].info, header,
                             code + header.code_size);
        next += size_of(header);
    }
    blob_release(value);
    return is_known;
}

/* ---- Hooks ---- */

static void add_identifier(Device *device, const VkShaderModuleIdentifierEXT *identifier, const void *code,
                           size_t size)
{
    uint64_t alias = alias_of(ALIAS_IDENTIFIER, identifier->identifier, identifier->identifierSize);
    add_alias(device->session, alias, &(RecordStage){.info = {.code = code, .code_size = size}}, 1);
}

VKAPI_ATTR void VKAPI_CALL hook_GetShaderModuleIdentifierEXT(VkDevice handle, VkShaderModule shader_module,
                                                             VkShaderModuleIdentifierEXT *identifier)
{
    Device *device = device_of(handle);
    device->next.GetShaderModuleIdentifierEXT(handle, shader_module, identifier);
    const Module *module = objects_find(device, OBJECT_MODULE, HANDLE_BITS(shader_module));
    if (module && module->code)
        add_identifier(device, identifier, module->code->words, module->code->size);
}

VKAPI_ATTR void VKAPI_CALL hook_GetShaderModuleCreateInfoIdentifierEXT(
    VkDevice handle, const VkShaderModuleCreateInfo *info, VkShaderModuleIdentifierEXT *identifier)
{
    Device *device = device_of(handle);
    device->next.GetShaderModuleCreateInfoIdentifierEXT(handle, info, identifier);
    add_identifier(device, identifier, info->pCode, info->codeSize);
}

static void add_binary(Device *device, uint64_t alias, ObjectKind kind, uint64_t handle)
{
    const Created *created = objects_find(device, kind, handle);
    const Description *source = created ? created->description : NULL;
    if (source)
        add_alias(device->session, alias, source->record.stages.items, source->own_stage_count);
}

VKAPI_ATTR VkResult VKAPI_CALL hook_GetShaderBinaryDataEXT(VkDevice handle, VkShaderEXT shader, size_t *size,
                                                           void *data)
{
    Device *device = device_of(handle);
    VkResult result;
    if (binaries_answer(objects_find(device, OBJECT_SHADER, HANDLE_BITS(shader)), size, data, &result))
        return result;
    result = device->next.GetShaderBinaryDataEXT(handle, shader, size, data);
    if (result == VK_SUCCESS && data)
        add_binary(device, alias_of(ALIAS_SHADER_BINARY, data, *size), OBJECT_SHADER, HANDLE_BITS(shader));
    return result;
}

static Description *describe_any_pipeline(Describer *describer, const VkBaseInStructure *info)
{
    switch (info->sType) {
    case VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO: return describe_graphics_pipeline(describer, info);
    case VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO: return describe_compute_pipeline(describer, info);
    case VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_KHR:
        return describe_ray_tracing_pipeline(describer, info);
    default: return NULL;
    }
}

/* The driver found these binaries in its own cache, by the game's create info. They hold the game's code. */
static void add_cached_binary(Device *device, uint64_t alias, const VkPipelineCreateInfoKHR *info)
{
    Description *source = describe_any_pipeline(&device->describer, info->pNext);
    if (source && !source->arena.exhausted)
        add_alias(device->session, alias, source->record.stages.items, source->own_stage_count);
    description_destroy(source);
}

VKAPI_ATTR VkResult VKAPI_CALL hook_CreatePipelineBinariesKHR(VkDevice handle,
                                                              const VkPipelineBinaryCreateInfoKHR *info,
                                                              const VkAllocationCallbacks *allocator,
                                                              VkPipelineBinaryHandlesInfoKHR *binaries)
{
    Device *device = device_of(handle);
    VkResult result = device->next.CreatePipelineBinariesKHR(handle, info, allocator, binaries);
    if (result != VK_SUCCESS || !binaries->pPipelineBinaries || info->pKeysAndDataInfo)
        return result;
    uint64_t alias = alias_of_binaries(device, binaries->pPipelineBinaries, binaries->pipelineBinaryCount);
    if (info->pipeline)
        add_binary(device, alias, OBJECT_PIPELINE, HANDLE_BITS(info->pipeline));
    else
        add_cached_binary(device, alias, info->pPipelineCreateInfo);
    return result;
}
