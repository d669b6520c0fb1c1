/* A module's sections, in the order in which they depend on each other. */
#include "spirv/reader.h"

#include "ir/promises.h"
#include "spirv/static_use.h"
#include "util/bitset.h"

#include <string.h>

/* What can be read only after the types and global values. */
typedef struct {
    Instructions entry_points, modes, reflection;
} Deferred;

void reader_reject_id(const Reader *reader, uint32_t id)
{
    ir_unsupported(reader->shader, "id %u is used in a way that the reader does not know", id);
}

static void read_import(Reader *reader, const uint32_t *instruction)
{
    ExtendedSet *set = arena_new(reader->scratch, ExtendedSet);
    set->name = (const char *)&instruction[2];
    set->is_glsl = strcmp(set->name, SPIRV_GLSL_SET) == 0;
    set->is_debug = spirv_is_debug_set(set->name);
    if (!set->is_debug && !spirv_is_non_semantic_set(set->name)) {
        set->grammar = spirv_find_kind(set->name);
        if (!set->grammar)
            ir_unsupported(reader->shader, "the instruction set %s", set->name);
    }
    reader->ids[instruction[1]].kind = ID_SET;
    reader->ids[instruction[1]].set = set;
}

/* Returns the function's last instruction. */
static const uint32_t *note_function(Reader *reader, const uint32_t *instruction)
{
    Id *id = &reader->ids[instruction[2]];
    id->kind = ID_FUNCTION;
    id->function = arena_new(reader->scratch, FunctionSlot);
    id->function->start = instruction;
    for (; spirv_opcode(instruction) != SpvOpFunctionEnd; instruction += spirv_length(instruction)) {
        reader->shader->has_is_nan |= reader->for_writing && spirv_opcode(instruction) == SpvOpIsNan;
        reader->shader->has_is_inf |= reader->for_writing && spirv_opcode(instruction) == SpvOpIsInf;
    }
    return instruction;
}

static void find_storage_only_sizes(Reader *reader)
{
    const IrShader *shader = reader->shader;
    reader->storage_only_sizes[0] = (ir_has_capability(shader, SpvCapabilityInt8) ? 0 : 8) |
                                    (ir_has_capability(shader, SpvCapabilityInt16) ? 0 : 16);
    reader->storage_only_sizes[1] = ir_has_capability(shader, SpvCapabilityFloat16) ? 0 : 16;
}

static void read_sections(Reader *reader, const SpirvModule *module, Deferred *deferred)
{
    IrShader *shader = reader->shader;
    const uint32_t *end = module->words + module->word_count;
    for (const uint32_t *at = module->words + SPIRV_HEADER_WORDS; at < end; at += spirv_length(at)) {
        switch (spirv_opcode(at)) {
        case SpvOpCapability:
            if (!ir_has_capability(shader, at[1]))
                array_push(shader->arena, &shader->capabilities, at[1]);
            break;
        case SpvOpExtension: array_push(shader->arena, &shader->extensions, (const char *)&at[1]); break;
        case SpvOpExtInstImport: read_import(reader, at); break;
        case SpvOpMemoryModel:
            shader->addressing_model = at[1];
            shader->memory_model = at[2];
            if (reader->for_writing)
                find_storage_only_sizes(reader);
            break;
        case SpvOpSamplerImageAddressingModeNV: shader->handle_bits = at[1]; break;
        case SpvOpEntryPoint: array_push(reader->scratch, &deferred->entry_points, at); break;
        case SpvOpExecutionMode:
        case SpvOpExecutionModeId: array_push(reader->scratch, &deferred->modes, at); break;
        case SpvOpString:
        case SpvOpSource:
        case SpvOpSourceContinued: read_debug(reader, at); break;
        case SpvOpName:
        case SpvOpMemberName:
        case SpvOpDecorate:
        case SpvOpDecorateId:
        case SpvOpDecorateString:
        case SpvOpMemberDecorate:
        case SpvOpMemberDecorateIdEXT:
        case SpvOpMemberDecorateString:
        case SpvOpGroupDecorate:
        case SpvOpGroupMemberDecorate: read_annotation(reader, at); break;
        case SpvOpExtInst:
        case SpvOpExtInstWithForwardRefsKHR:
            if (reader->ids[at[3]].set->is_debug)
                read_debug(reader, at);
            else if (spirv_opcode(at) == SpvOpExtInst)
                array_push(reader->scratch, &deferred->reflection, at);
            break;
        case SpvOpFunction: at = note_function(reader, at); break;
        case SpvOpNop:
        case SpvOpLine:
        case SpvOpNoLine:
        case SpvOpSourceExtension:
        case SpvOpModuleProcessed:
        case SpvOpDecorationGroup: break;
        default: read_global(reader, at);
        }
    }
}

/* Reflection may name anything; unless all that it names is kept, none of it is. */
static void read_reflection(Reader *reader, const Instructions *instructions)
{
    IrShader *shader = reader->shader;
    for (uint32_t i = 0; i < instructions->count; i++) {
        Operation operation = reader_operation(reader, instructions->items[i]);
        for (uint32_t j = 2; j < operation.operand_count; j++) {
            const Id *id = &reader->ids[operation.operands[j]];
            if (id->kind != ID_TYPE && id->kind != ID_STRING &&
                !(id->kind == ID_FUNCTION && id->function->function) &&
                !(id->kind == ID_VALUE && !id->value->block)) {
                shader->reflection.count = 0;
                return;
            }
        }
        IrValue *value = reader_opaque(reader, IR_SPIRV, &operation);
        reader_define(reader, &operation, value);
        array_push(shader->arena, &shader->reflection, value);
    }
}

/* Variables of the entry points that were left behind could be invalid in this stage. */
static void drop_foreign_variables(IrShader *shader)
{
    const IrValues *interface = &shader->entry_points.items[0].interface;
    Bitset listed = bitset_new(shader->scratch, shader->value_count);
    for (uint32_t i = 0; i < interface->count; i++)
        bitset_add(&listed, interface->items[i]->index);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < shader->variables.count; i++) {
        IrValue *variable = shader->variables.items[i];
        if (variable->uses || bitset_has(&listed, variable->index))
            shader->variables.items[kept++] = variable;
    }
    shader->variables.count = kept;
}

/* A code generator knows each stride and offset, so it gets the decorations with literals. */
static void resolve_id_decoration(Reader *reader, IrDecoration *decoration, uint32_t id)
{
    IrValue *operand = reader_any_operand(reader, id);
    bool is_stride = decoration->kind == SpvDecorationArrayStrideIdEXT;
    if (reader->for_writing || operand->op != IR_CONSTANT ||
        (!is_stride && decoration->kind != SpvDecorationOffsetIdEXT)) {
        decoration->operand = operand;
        decoration->literal_count = 0;
        return;
    }
    decoration->opcode = SpvOpDecorate;
    decoration->kind = is_stride ? SpvDecorationArrayStride : SpvDecorationOffset;
    decoration->literals = arena_copy(reader->shader->arena, &(uint32_t){operand->bits}, 1, sizeof(uint32_t));
}

static void read_functions(Reader *reader)
{
    IrShader *shader = reader->shader;
    bool writes_modes = reader->for_writing && ir_has_capability(shader, SpvCapabilityFloatControls2);
    reader->freedom_mask = writes_modes ? UINT8_MAX : IR_FREEDOM_ALL;
    while (reader->unread_functions.count)
        read_function(reader, array_pop(&reader->unread_functions));
    if (reader->for_writing)
        spirv_note_static_uses(shader);
    ir_foreach_function (function, shader)
        reader_order_function(function);
    if (reader->has_promises)
        ir_spread_promises(shader);
}

/* For writing, there are no `descriptor_sizes`. */
static IrShader *read_module(Arena *arena, Arena *scratch, const SpirvModule *module,
                             const VkrefitStageInfo *stage, const SpirvDescriptorSizes *descriptor_sizes)
{
    bool for_writing = !descriptor_sizes;
    IrShader *shader = ir_new_shader(arena, scratch);
    shader->version = module->words[1];
    shader->generator = module->words[2];
    if (module->source)
        shader->source = ir_copy_source(arena, module->source);
    Reader reader = {.shader = shader,
                     .scratch = scratch,
                     .builder = {.shader = shader},
                     .module = module,
                     .stage = stage,
                     .for_writing = for_writing,
                     .descriptor_sizes = for_writing ? (SpirvDescriptorSizes){0} : *descriptor_sizes,
                     .ids = arena_array(scratch, Id, module->words[3] + 1)};

    const uint32_t *chosen = spirv_find_entry_point(module, stage).instruction;
    if (!chosen)
        ir_fail(shader, VKREFIT_INVALID, "no such entry point");
    bool keeps_all = stage->keep_entry_points && !stage->stage && !stage->entry;
    read_float_modes(&reader, keeps_all ? 0 : chosen[2]);

    Deferred deferred = {0};
    read_sections(&reader, module, &deferred);
    for (uint32_t i = 0; i < reader.id_decorations.count; i++) {
        IdDecoration pending = reader.id_decorations.items[i];
        resolve_id_decoration(&reader, pending.decoration, pending.id);
    }
    for (uint32_t i = 0; i < deferred.entry_points.count; i++) {
        if (keeps_all || deferred.entry_points.items[i] == chosen)
            read_entry_point(&reader, deferred.entry_points.items[i], &deferred.modes);
    }
    read_functions(&reader);

    if (shader->entry_points.count < deferred.entry_points.count)
        drop_foreign_variables(shader);
    else if (for_writing)
        read_reflection(&reader, &deferred.reflection);
    arena_reset(scratch);
    return shader;
}

IrShader *spirv_read_for_target(Arena *arena, Arena *scratch, const SpirvModule *module,
                                const VkrefitStageInfo *stage, SpirvDescriptorSizes sizes)
{
    return read_module(arena, scratch, module, stage, &sizes);
}

IrShader *spirv_read_for_writing(Arena *arena, Arena *scratch, const SpirvModule *module,
                                 const VkrefitStageInfo *stage)
{
    return read_module(arena, scratch, module, stage, NULL);
}
