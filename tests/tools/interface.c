#include "interface.h"

#include "tool.h"

#include <spirv/unified1/spirv.h>
#include <stdlib.h>

enum { RUNTIME_ARRAY_LENGTH = 1024, COMPUTED_ARRAY_LENGTH = 16 };

typedef struct {
    const uint32_t *definition;
    uint32_t set, binding, location, attachment;
    bool has_binding, has_location, is_buffer_block;
} Id;

static SpvOp opcode_of(const uint32_t *instruction)
{
    return instruction[0] & SpvOpCodeMask;
}

static VkDescriptorType descriptor_type(const Id *type, SpvStorageClass storage)
{
    const uint32_t *words = type->definition;
    switch (opcode_of(words)) {
    case SpvOpTypeSampler: return VK_DESCRIPTOR_TYPE_SAMPLER;
    case SpvOpTypeSampledImage: return VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
    case SpvOpTypeAccelerationStructureKHR: return VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR;
    case SpvOpTypeImage:
        if (words[3] == SpvDimSubpassData)
            return VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT;
        if (words[3] == SpvDimBuffer)
            return words[7] == 2 ? VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER
                                 : VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER;
        return words[7] == 2 ? VK_DESCRIPTOR_TYPE_STORAGE_IMAGE : VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE;
    default:
        return storage == SpvStorageClassStorageBuffer || type->is_buffer_block
                   ? VK_DESCRIPTOR_TYPE_STORAGE_BUFFER
                   : VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
    }
}

/* Strips arrays and matrices from a type, and returns how many elements they held. */
static uint32_t strip_arrays(const Id *ids, const Id **type)
{
    for (uint32_t count = 1;; *type = &ids[(*type)->definition[2]]) {
        const uint32_t *words = (*type)->definition;
        if (opcode_of(words) == SpvOpTypeRuntimeArray) {
            count *= RUNTIME_ARRAY_LENGTH;
        } else if (opcode_of(words) == SpvOpTypeArray) {
            const uint32_t *length = ids[words[3]].definition;
            count *= opcode_of(length) == SpvOpSpecConstantOp ? COMPUTED_ARRAY_LENGTH : length[3];
        } else if (opcode_of(words) == SpvOpTypeMatrix) {
            count *= words[3];
        } else {
            return count;
        }
    }
}

static void add_descriptor(Interface *interface, const Id *ids, const Id *variable, const Id *type)
{
    uint32_t count = strip_arrays(ids, &type), set = variable->set;
    if (set >= MAX_SETS || interface->binding_counts[set] == MAX_BINDINGS)
        return;
    VkDescriptorType kind = descriptor_type(type, variable->definition[3]);
    if (kind == VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT &&
        variable->attachment + count > interface->input_attachment_count)
        interface->input_attachment_count = variable->attachment + count;

    VkDescriptorSetLayoutBinding *bindings = interface->bindings[set];
    for (uint32_t i = 0; i < interface->binding_counts[set]; i++) {
        if (bindings[i].binding != variable->binding)
            continue;
        if ((bindings[i].descriptorType == VK_DESCRIPTOR_TYPE_SAMPLER) !=
            (kind == VK_DESCRIPTOR_TYPE_SAMPLER))
            bindings[i].descriptorType = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
        return;
    }
    bindings[interface->binding_counts[set]++] =
        (VkDescriptorSetLayoutBinding){variable->binding, kind, count, VK_SHADER_STAGE_ALL, NULL};
    if (set >= interface->set_count)
        interface->set_count = set + 1;
}

static void add_locations(Interface *interface, const Id *ids, const Id *variable, const Id *type)
{
    uint32_t count = strip_arrays(ids, &type);
    if (opcode_of(type->definition) == SpvOpTypeVector)
        type = &ids[type->definition[2]];
    VkFormat format = VK_FORMAT_R32G32B32A32_SFLOAT;
    if (opcode_of(type->definition) == SpvOpTypeInt)
        format = type->definition[3] ? VK_FORMAT_R32G32B32A32_SINT : VK_FORMAT_R32G32B32A32_UINT;

    for (uint32_t at = variable->location; at < variable->location + count; at++) {
        if (interface->stage == VK_SHADER_STAGE_VERTEX_BIT && interface->attribute_count < MAX_ATTRIBUTES) {
            interface->attributes[interface->attribute_count++] =
                (VkVertexInputAttributeDescription){at, 0, format, 16 * at};
        } else if (interface->stage == VK_SHADER_STAGE_FRAGMENT_BIT && at < MAX_COLORS) {
            interface->colors[at] = format;
            if (at >= interface->color_count)
                interface->color_count = at + 1;
        }
    }
}

static void add_variable(Interface *interface, Id *ids, const uint32_t *words)
{
    Id *variable = &ids[words[2]];
    variable->definition = words;
    const Id *type = &ids[ids[words[1]].definition[3]];
    SpvStorageClass located =
        interface->stage == VK_SHADER_STAGE_VERTEX_BIT ? SpvStorageClassInput : SpvStorageClassOutput;
    if (variable->has_binding)
        add_descriptor(interface, ids, variable, type);
    else if (variable->has_location && words[3] == located)
        add_locations(interface, ids, variable, type);
}

static void decorate(Id *id, const uint32_t *words)
{
    switch (words[2]) {
    case SpvDecorationDescriptorSet: id->set = words[3]; break;
    case SpvDecorationInputAttachmentIndex: id->attachment = words[3]; break;
    case SpvDecorationBufferBlock: id->is_buffer_block = true; break;
    case SpvDecorationBinding:
        id->binding = words[3];
        id->has_binding = true;
        break;
    case SpvDecorationLocation:
        id->location = words[3];
        id->has_location = true;
        break;
    default: break;
    }
}

static VkShaderStageFlagBits stage_of(SpvExecutionModel model)
{
    switch (model) {
    case SpvExecutionModelVertex: return VK_SHADER_STAGE_VERTEX_BIT;
    case SpvExecutionModelFragment: return VK_SHADER_STAGE_FRAGMENT_BIT;
    case SpvExecutionModelGLCompute: return VK_SHADER_STAGE_COMPUTE_BIT;
    default: return 0;
    }
}

void reflect_interface(const uint32_t *code, size_t word_count, Interface *interface)
{
    if (word_count <= 5 || code[0] != SpvMagicNumber)
        return;
    Id *ids = calloc(code[3], sizeof *ids);
    REQUIRE(ids);
    for (const uint32_t *words = code + 5; words < code + word_count && opcode_of(words) != SpvOpFunction;
         words += words[0] >> SpvWordCountShift) {
        SpvOp opcode = opcode_of(words);
        if (opcode == SpvOpEntryPoint && !interface->entry) {
            interface->stage = stage_of(words[1]);
            interface->entry = (const char *)&words[3];
        } else if (opcode == SpvOpDecorate) {
            decorate(&ids[words[1]], words);
        } else if ((opcode >= SpvOpTypeVoid && opcode <= SpvOpTypePointer) ||
                   opcode == SpvOpTypeAccelerationStructureKHR) {
            ids[words[1]].definition = words;
        } else if (opcode >= SpvOpConstantTrue && opcode <= SpvOpSpecConstantOp) {
            ids[words[2]].definition = words;
        } else if (opcode == SpvOpVariable) {
            add_variable(interface, ids, words);
        }
    }
    free(ids);
}
