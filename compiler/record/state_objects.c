/* The kinds of object that the state has, and how they name one another. */
#include "record/state.h"

#include "record/files.h"
#include "record/model.h"

typedef struct {
    VkStructureType type;
    VkObjectType object;
    const char *group;
} Kind;

static const Kind kinds[] = {
    {VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO, VK_OBJECT_TYPE_SAMPLER, "samplers"},
    {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, VK_OBJECT_TYPE_DESCRIPTOR_SET_LAYOUT, "setLayouts"},
    {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, VK_OBJECT_TYPE_PIPELINE_LAYOUT, "pipelineLayouts"},
    {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, VK_OBJECT_TYPE_SHADER_MODULE, "shaderModules"},
    {VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO, VK_OBJECT_TYPE_RENDER_PASS, "renderPasses"},
    {VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO_2, VK_OBJECT_TYPE_RENDER_PASS, "renderPasses2"},
    {VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO, VK_OBJECT_TYPE_PIPELINE, "graphicsPipelines"},
    {VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, VK_OBJECT_TYPE_PIPELINE, "computePipelines"},
    {VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_KHR, VK_OBJECT_TYPE_PIPELINE, "raytracingPipelines"},
    /* Fossilize has no names for the rest. */
    {VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_NV, VK_OBJECT_TYPE_PIPELINE, "raytracingPipelinesNV"},
    {VK_STRUCTURE_TYPE_SAMPLER_YCBCR_CONVERSION_CREATE_INFO, VK_OBJECT_TYPE_SAMPLER_YCBCR_CONVERSION,
     "conversions"},
    {VK_STRUCTURE_TYPE_SHADER_CREATE_INFO_EXT, VK_OBJECT_TYPE_PIPELINE, "shaderObjects"},
};

static const Kind *kind_of(VkStructureType type)
{
    const Kind *kind = kinds;
    while (kind->type != type && kind + 1 < kinds + ARRAY_SIZE(kinds))
        kind++;
    return kind;
}

const char *state_group(VkStructureType type)
{
    return kind_of(type)->group;
}

VkObjectType state_object_type(VkStructureType type)
{
    return kind_of(type)->object;
}

const Json *state_find(Arena *arena, const StateStore *store, VkObjectType type, uint64_t hash,
                       VkStructureType *kind, VkrefitError *error)
{
    const Json *entry = store->read(arena, store, type, hash, error);
    const char *key = arena_format(arena, HASH_FORMAT, hash);
    for (size_t i = 0; entry && i < ARRAY_SIZE(kinds); i++) {
        const Json *object = json_member(json_member(entry, kinds[i].group), key);
        *kind = kinds[i].type;
        if (kinds[i].object == type && json_is(object, JSON_OBJECT))
            return object;
    }
    if (entry)
        error_set(error, "the state's entry %s holds something else", key);
    return NULL;
}

/* ---- Visiting. The recursion is as deep as Vulkan's structs nest. ---- */

static void visit_structure(const StateVisitor *visitor, const Structure *structure, char *memory);

static void visit_handle(const StateVisitor *visitor, const Member *member, char *place)
{
    uint64_t hash = structure_load(place, member->item_size);
    if (strcmp(member->key, "basePipelineHandle") == 0)
        hash = 0;
    else if (hash && visitor->handle && member->object_type != VK_OBJECT_TYPE_SHADER_MODULE &&
             member->object_type != VK_OBJECT_TYPE_SAMPLER_YCBCR_CONVERSION)
        hash = visitor->handle(visitor->context, member->object_type, hash);
    if (visitor->handle)
        structure_store(place, member->item_size, hash);
}

static void visit_members(const StateVisitor *visitor, const Structure *structure, char *memory)
{
    if (structure->type != STRUCTURE_PLAIN && visitor->structure)
        visitor->structure(visitor->context, memory);
    for (uint32_t i = 0; i < structure->member_count; i++) {
        const Member *member = &structure->members[i];
        if ((member->kind != MEMBER_STRUCT && member->kind != MEMBER_HANDLE) ||
            !structure_selects(member, memory))
            continue;
        char *items = memory + member->offset;
        if (member->is_pointer)
            memcpy(&items, memory + member->offset, sizeof(char *));
        uint64_t count = member->count_size
                             ? structure_load(memory + member->count_offset, member->count_size)
                             : MAX(member->fixed_count, 1);
        for (uint64_t j = 0; items && j < count; j++, items += member->item_size) {
            if (member->kind == MEMBER_STRUCT)
                visit_structure(visitor, member->structure, items);
            else
                visit_handle(visitor, member, items);
        }
    }
}

static void visit_structure(const StateVisitor *visitor, const Structure *structure, char *memory)
{
    visit_members(visitor, structure, memory);
    if (structure->type == STRUCTURE_PLAIN)
        return;
    for (VkBaseOutStructure *item = ((VkBaseOutStructure *)memory)->pNext; item; item = item->pNext)
        visit_members(visitor, structure_find(item->sType), (char *)item);
}

void state_visit(void *info, const StateVisitor *visitor)
{
    visit_structure(visitor, structure_find(*(const VkStructureType *)info), info);
}
