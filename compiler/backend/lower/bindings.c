/* The descriptor layout: the pipeline's own, or one derived from the module. */
#include "backend/lower/passes.h"
#include "spirv/spirv.h"

#include <stdlib.h>
#include <vulkan/vulkan_core.h>

enum { USED_FOR_STORAGE = 2, HEAP_SIZE = 1 << 26 };

static bool is_resource(const IrValue *variable)
{
    SpvStorageClass storage = variable->type->storage;
    return storage == SpvStorageClassUniform || storage == SpvStorageClassUniformConstant ||
           storage == SpvStorageClassStorageBuffer;
}

static const IrType *strip_arrays(const IrType *type, uint32_t *count)
{
    for (*count = 1; type->kind == IR_TYPE_ARRAY || type->kind == IR_TYPE_RUNTIME_ARRAY; type = type->element)
        *count *= type->length ? type->length : LOWER_RUNTIME_DESCRIPTORS;
    return type;
}

static VkDescriptorType image_descriptor_type(const IrType *image)
{
    const uint32_t *literals = image->spirv->literals;
    bool is_storage = literals[IMAGE_SAMPLED] == USED_FOR_STORAGE;
    if (literals[IMAGE_DIMENSION] == SpvDimSubpassData)
        return VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT;
    if (literals[IMAGE_DIMENSION] == SpvDimBuffer)
        return is_storage ? VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER : VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER;
    return is_storage ? VK_DESCRIPTOR_TYPE_STORAGE_IMAGE : VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE;
}

static VkDescriptorType descriptor_type(SpvStorageClass storage, const IrType *type)
{
    if (type->kind == IR_TYPE_STRUCT && storage != SpvStorageClassUniformConstant) {
        bool is_storage = storage == SpvStorageClassStorageBuffer ||
                          ir_find_decoration(type->annotations, IR_NO_MEMBER, SpvDecorationBufferBlock);
        return is_storage ? VK_DESCRIPTOR_TYPE_STORAGE_BUFFER : VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
    }
    switch (type->kind == IR_TYPE_OPAQUE ? type->spirv->opcode : SpvOpNop) {
    case SpvOpTypeSampler: return VK_DESCRIPTOR_TYPE_SAMPLER;
    case SpvOpTypeImage: return image_descriptor_type(type);
    case SpvOpTypeSampledImage:
        return image_descriptor_type(type->element) == VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER
                   ? VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER
                   : VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
    case SpvOpTypeAccelerationStructureKHR: return VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR;
    default: return VK_DESCRIPTOR_TYPE_MAX_ENUM;
    }
}

LowerDescriptorKind lower_descriptor_kind(IrShader *shader, SpvStorageClass storage, const IrType *type)
{
    uint32_t count;
    type = strip_arrays(type, &count);
    switch (descriptor_type(storage, type)) {
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER: return LOWER_UNIFORM_BUFFER;
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER: return LOWER_STORAGE_BUFFER;
    case VK_DESCRIPTOR_TYPE_SAMPLER: return LOWER_SAMPLER;
    case VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE:
    case VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT:
    case VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER: return LOWER_SAMPLED_IMAGE;
    case VK_DESCRIPTOR_TYPE_STORAGE_IMAGE: return LOWER_STORAGE_IMAGE;
    case VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER: return LOWER_UNIFORM_TEXELS;
    case VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER: return LOWER_STORAGE_TEXELS;
    default:
        if (type->kind == IR_TYPE_OPAQUE)
            lower_refuse_type(shader, type);
        ir_unsupported(shader, "a uniform outside a block");
    }
}

uint32_t lower_heap_of(const IrValue *variable)
{
    switch (ir_decoration_literal(variable->annotations, IR_NO_MEMBER, SpvDecorationBuiltIn, SpvBuiltInMax)) {
    case SpvBuiltInResourceHeapEXT: return LOWER_RESOURCE_HEAP;
    case SpvBuiltInSamplerHeapEXT: return LOWER_SAMPLER_HEAP;
    default: return 0;
    }
}

static LowerBinding declared_binding(const IrValue *variable)
{
    LowerBinding binding = {
        .set = ir_decoration_literal(variable->annotations, IR_NO_MEMBER, SpvDecorationDescriptorSet, 0),
        .binding = ir_decoration_literal(variable->annotations, IR_NO_MEMBER, SpvDecorationBinding, 0),
    };
    binding.type =
        descriptor_type(variable->type->storage, strip_arrays(ir_variable_type(variable), &binding.count));
    return binding;
}

static int compare_places(const void *left, const void *right)
{
    const LowerBinding *a = left, *b = right;
    return a->set != b->set ? ORDER(a->set, b->set) : ORDER(a->binding, b->binding);
}

/* Orders variables that share a binding too, so that the result does not depend on the sort. */
static int compare_bindings(const void *left, const void *right)
{
    const LowerBinding *a = left, *b = right;
    int order = compare_places(a, b);
    return order ? order : ORDER(a->type, b->type);
}

/* The type of a binding that variables of two types share. `first` is that of the lower ones. */
static uint32_t join_types(uint32_t first, uint32_t second)
{
    bool has_sampler =
        first == VK_DESCRIPTOR_TYPE_SAMPLER || first == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
    return first == second ? first
           : has_sampler   ? VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER
                           : VK_DESCRIPTOR_TYPE_MUTABLE_EXT;
}

/* Sorts, and joins variables that share a binding. */
static void tidy_bindings(Lowering *lowering)
{
    LowerBinding *items = lowering->bindings.items;
    if (!items)
        return;
    array_sort(&lowering->bindings, compare_bindings);
    uint32_t last = 0;
    for (uint32_t i = 1; i < lowering->bindings.count; i++) {
        if (compare_places(&items[last], &items[i])) {
            items[++last] = items[i];
            continue;
        }
        items[last].count = MAX(items[last].count, items[i].count);
        items[last].type = join_types(items[last].type, items[i].type);
    }
    lowering->bindings.count = last + 1;
}

static const LowerBinding *find_binding(const Lowering *lowering, const LowerBinding *wanted, uint32_t count)
{
    return count ? bsearch(wanted, lowering->bindings.items, count, sizeof *wanted, compare_places) : NULL;
}

static const LowerBinding *find_heap(const Lowering *lowering, uint32_t heap)
{
    for (uint32_t i = 0; i < lowering->bindings.count; i++) {
        if (lowering->bindings.items[i].type == heap)
            return &lowering->bindings.items[i];
    }
    return NULL;
}

static void add_heap(Lowering *lowering, uint32_t heap)
{
    uint32_t set = 0;
    for (uint32_t i = 0; i < lowering->bindings.count; i++)
        set += lowering->bindings.items[i].set == set;
    array_push(
        lowering->shader->arena, &lowering->bindings,
        (LowerBinding){
            .set = set, .binding = heap, .type = heap, .count = HEAP_SIZE / lowering->options.heap_unit});
    tidy_bindings(lowering);
}

bool lower_find_bindings(Lowering *lowering)
{
    Arena *arena = lowering->shader->arena;
    const VkrefitState *state = lowering->job->state;
    for (size_t i = 0; i < state->binding_count; i++) {
        const VkrefitBinding *given = &state->bindings[i];
        array_push(arena, &lowering->bindings,
                   (LowerBinding){given->set, given->binding, given->type, given->count,
                                  .sampler = given->has_sampler ? given->sampler : NULL});
    }
    tidy_bindings(lowering);

    uint32_t given_count = lowering->bindings.count;
    const IrValues *variables = &lowering->shader->variables;
    for (uint32_t i = 0; i < variables->count; i++) {
        const IrValue *variable = variables->items[i];
        if (!is_resource(variable) || lower_heap_of(variable) || (given_count && !variable->uses))
            continue;
        LowerBinding binding = declared_binding(variable);
        if (binding.type != VK_DESCRIPTOR_TYPE_MAX_ENUM && !find_binding(lowering, &binding, given_count))
            array_push(arena, &lowering->bindings, binding);
    }
    tidy_bindings(lowering);

    for (uint32_t i = 0; i < variables->count; i++) {
        uint32_t heap = lower_heap_of(variables->items[i]);
        if (heap && variables->items[i]->uses && !find_heap(lowering, heap))
            add_heap(lowering, heap);
    }
    return false;
}

uint32_t lower_add_binding(Lowering *lowering, LowerBinding binding)
{
    for (uint32_t i = 0; i < lowering->bindings.count; i++) {
        LowerBinding *known = &lowering->bindings.items[i];
        if (compare_places(known, &binding) == 0) {
            known->count = MAX(known->count, binding.count);
            known->type = join_types(MIN(known->type, binding.type), MAX(known->type, binding.type));
            return i;
        }
    }
    array_push(lowering->shader->arena, &lowering->bindings, binding);
    return lowering->bindings.count - 1;
}

uint32_t lower_binding_index(const Lowering *lowering, const IrValue *variable)
{
    if (lower_heap_of(variable))
        return find_heap(lowering, lower_heap_of(variable)) - lowering->bindings.items;
    LowerBinding wanted = declared_binding(variable);
    return find_binding(lowering, &wanted, lowering->bindings.count) - lowering->bindings.items;
}
