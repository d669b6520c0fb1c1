#include "drivers/worker/interface.h"

#include "util/hash_set.h"

#include <spirv/unified1/spirv.h>

enum { HEADER_WORDS = 5, RUNTIME_ARRAY_LENGTH = 1024, COMPUTED_ARRAY_LENGTH = 16, MOST_ATTRIBUTES = 32 };

typedef struct {
    uint64_t number;
    const uint32_t *definition;
    uint32_t set, binding, location, attachment, specialization;
    bool has_binding, has_location, has_specialization, is_buffer_block;
} Id;

typedef struct {
    Arena *arena;
    Interface *interface;
    const VkrefitStageInfo *stage;
    HashSet ids;
    ARRAY(VkSpecializationMapEntry) constants;
} Module;

static SpvOp opcode_of(const uint32_t *instruction)
{
    return instruction ? instruction[0] & SpvOpCodeMask : SpvOpNop;
}

/* 0 past the instruction's end. */
static uint32_t word_of(const uint32_t *instruction, uint32_t index)
{
    return instruction && index < instruction[0] >> SpvWordCountShift ? instruction[index] : 0;
}

static Id *find_id(Module *module, uint32_t number)
{
    HashSlot *slot = hash_set_number_slot(module->arena, &module->ids, number);
    if (!slot->item)
        slot->item = arena_copy(module->arena, &(Id){.number = number}, 1, sizeof(Id));
    return slot->item;
}

static const Id *operand_of(Module *module, const uint32_t *instruction, uint32_t index)
{
    return find_id(module, word_of(instruction, index));
}

static const VkrefitSpecialization *find_specialization(const Module *module, const Id *constant)
{
    for (size_t i = 0; constant->has_specialization && i < module->stage->specialization_count; i++) {
        if (module->stage->specializations[i].id == constant->specialization)
            return &module->stage->specializations[i];
    }
    return NULL;
}

static uint32_t length_of(const Module *module, const Id *constant)
{
    const VkrefitSpecialization *given = find_specialization(module, constant);
    if (opcode_of(constant->definition) == SpvOpSpecConstantOp)
        return COMPUTED_ARRAY_LENGTH;
    return given ? given->bits : word_of(constant->definition, 3);
}

/* Strips arrays and matrices from a type, and returns how many elements they held. */
static uint32_t strip_arrays(Module *module, const Id **type)
{
    for (uint32_t count = 1;;) {
        const uint32_t *words = (*type)->definition;
        switch (opcode_of(words)) {
        case SpvOpTypeRuntimeArray: count *= RUNTIME_ARRAY_LENGTH; break;
        case SpvOpTypeArray: count *= length_of(module, operand_of(module, words, 3)); break;
        case SpvOpTypeMatrix: count *= word_of(words, 3); break;
        default: return count;
        }
        *type = operand_of(module, words, 2);
        /* A type comes after its elements, so this ends. */
        if ((*type)->definition >= words)
            return count;
    }
}

static VkDescriptorType descriptor_type(const Id *type, SpvStorageClass storage)
{
    const uint32_t *words = type->definition;
    bool is_storage = word_of(words, 7) == 2;
    switch (opcode_of(words)) {
    case SpvOpTypeSampler: return VK_DESCRIPTOR_TYPE_SAMPLER;
    case SpvOpTypeSampledImage: return VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
    case SpvOpTypeAccelerationStructureKHR: return VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR;
    case SpvOpTypeImage:
        if (word_of(words, 3) == SpvDimSubpassData)
            return VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT;
        if (word_of(words, 3) == SpvDimBuffer)
            return is_storage ? VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER
                              : VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER;
        return is_storage ? VK_DESCRIPTOR_TYPE_STORAGE_IMAGE : VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE;
    default:
        return storage == SpvStorageClassStorageBuffer || type->is_buffer_block
                   ? VK_DESCRIPTOR_TYPE_STORAGE_BUFFER
                   : VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
    }
}

static void add_descriptor(Module *module, const Id *variable, const Id *type)
{
    Interface *interface = module->interface;
    uint32_t count = strip_arrays(module, &type);
    VkDescriptorType kind = descriptor_type(type, word_of(variable->definition, 3));
    if (kind == VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT)
        interface->input_attachment_count =
            MAX(interface->input_attachment_count, variable->attachment + count);
    array_foreach (VkrefitBinding, binding, &interface->bindings) {
        if (binding->set != variable->set || binding->binding != variable->binding)
            continue;
        if ((binding->type == VK_DESCRIPTOR_TYPE_SAMPLER) != (kind == VK_DESCRIPTOR_TYPE_SAMPLER))
            binding->type = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
        return;
    }
    array_push(module->arena, &interface->bindings,
               (VkrefitBinding){variable->set, variable->binding, kind, .count = count});
}

static void add_locations(Module *module, const Id *variable, const Id *type)
{
    Interface *interface = module->interface;
    uint64_t end = (uint64_t)variable->location + strip_arrays(module, &type);
    if (opcode_of(type->definition) == SpvOpTypeVector)
        type = operand_of(module, type->definition, 2);
    VkFormat format = VK_FORMAT_R32G32B32A32_SFLOAT;
    if (opcode_of(type->definition) == SpvOpTypeInt)
        format = word_of(type->definition, 3) ? VK_FORMAT_R32G32B32A32_SINT : VK_FORMAT_R32G32B32A32_UINT;

    bool is_vertex = module->stage->stage == VKREFIT_STAGE_VERTEX;
    for (uint32_t at = variable->location; at < end; at++) {
        if (is_vertex ? interface->attributes.count == MOST_ATTRIBUTES : at >= VKREFIT_MAX_COLOR_ATTACHMENTS)
            break;
        if (is_vertex)
            array_push(module->arena, &interface->attributes,
                       (VkrefitAttribute){at, 0, format, 16 * at, .stride = 16 * MOST_ATTRIBUTES});
        else
            interface->color_formats[at] = format;
    }
}

static void add_variable(Module *module, const uint32_t *words)
{
    Id *variable = find_id(module, word_of(words, 2));
    variable->definition = words;
    const Id *type = opcode_of(words) == SpvOpVariable
                         ? operand_of(module, operand_of(module, words, 1)->definition, 3)
                         : operand_of(module, words, 4);
    VkrefitStage stage = module->stage->stage;
    SpvStorageClass storage = word_of(words, 3);
    if (variable->has_binding)
        add_descriptor(module, variable, type);
    else if (variable->has_location &&
             ((stage == VKREFIT_STAGE_VERTEX && storage == SpvStorageClassInput) ||
              (stage == VKREFIT_STAGE_FRAGMENT && storage == SpvStorageClassOutput)))
        add_locations(module, variable, type);
}

static void add_constant(Module *module, const uint32_t *words)
{
    Id *constant = find_id(module, word_of(words, 2));
    constant->definition = words;
    const VkrefitSpecialization *given = find_specialization(module, constant);
    if (!given)
        return;
    uint32_t bits = word_of(operand_of(module, words, 1)->definition, 2);
    VkSpecializationMapEntry entry = {
        given->id, (const char *)&given->bits - (const char *)module->stage->specializations,
        bits ? bits / 8 : sizeof(VkBool32)};
    array_push(module->arena, &module->constants, entry);
}

static void decorate(Id *id, SpvDecoration decoration, uint32_t value)
{
    switch (decoration) {
    case SpvDecorationDescriptorSet: id->set = value; break;
    case SpvDecorationInputAttachmentIndex: id->attachment = value; break;
    case SpvDecorationBufferBlock: id->is_buffer_block = true; break;
    case SpvDecorationBinding:
        id->binding = value;
        id->has_binding = true;
        break;
    case SpvDecorationLocation:
        id->location = value;
        id->has_location = true;
        break;
    case SpvDecorationSpecId:
        id->specialization = value;
        id->has_specialization = true;
        break;
    default: break;
    }
}

static void note_topology(Interface *interface, SpvExecutionMode mode)
{
    switch (mode) {
    case SpvExecutionModeInputPoints: interface->topology = VK_PRIMITIVE_TOPOLOGY_POINT_LIST; break;
    case SpvExecutionModeInputLines: interface->topology = VK_PRIMITIVE_TOPOLOGY_LINE_LIST; break;
    case SpvExecutionModeInputLinesAdjacency:
        interface->topology = VK_PRIMITIVE_TOPOLOGY_LINE_LIST_WITH_ADJACENCY;
        break;
    case SpvExecutionModeInputTrianglesAdjacency:
        interface->topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST_WITH_ADJACENCY;
        break;
    default: return;
    }
    interface->has_topology = true;
}

static void read_instruction(Module *module, const uint32_t *words)
{
    SpvOp opcode = opcode_of(words);
    if (opcode == SpvOpExecutionMode && module->stage->stage == VKREFIT_STAGE_GEOMETRY)
        note_topology(module->interface, word_of(words, 2));
    else if (opcode == SpvOpDecorate)
        decorate(find_id(module, word_of(words, 1)), word_of(words, 2), word_of(words, 3));
    else if ((opcode >= SpvOpTypeVoid && opcode <= SpvOpTypePointer) ||
             opcode == SpvOpTypeAccelerationStructureKHR)
        find_id(module, word_of(words, 1))->definition = words;
    else if (opcode >= SpvOpConstantTrue && opcode <= SpvOpSpecConstantOp)
        add_constant(module, words);
    else if (opcode == SpvOpVariable || opcode == SpvOpUntypedVariableKHR)
        add_variable(module, words);
}

const VkSpecializationInfo *interface_add(Arena *arena, Interface *interface, const VkrefitStageInfo *stage)
{
    Module module = {arena, interface, .stage = stage};
    const uint32_t *words = stage->code;
    size_t count = stage->code_size / sizeof *words;
    for (size_t at = HEADER_WORDS, length; at < count && opcode_of(words + at) != SpvOpFunction;
         at += length) {
        length = words[at] >> SpvWordCountShift;
        if (!length || length > count - at)
            break;
        read_instruction(&module, words + at);
    }
    VkSpecializationInfo info = {module.constants.count, module.constants.items,
                                 stage->specialization_count * sizeof *stage->specializations,
                                 stage->specializations};
    return info.mapEntryCount ? arena_copy(arena, &info, 1, sizeof info) : NULL;
}
