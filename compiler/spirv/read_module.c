/* A module's sections, and its entry points. */
#include "spirv/reader.h"

#include "ir/promises.h"
#include "spirv/fast_math.h"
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
    if (!set->is_debug && strncmp(set->name, "NonSemantic.", strlen("NonSemantic.")) != 0) {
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

static unsigned float_mode_of(SpvExecutionMode mode)
{
    switch (mode) {
    case SpvExecutionModeDenormFlushToZero: return IR_FLOAT_FLUSH_DENORMALS;
    case SpvExecutionModeDenormPreserve: return IR_FLOAT_KEEP_DENORMALS;
    case SpvExecutionModeRoundingModeRTE: return IR_FLOAT_ROUND_TO_EVEN;
    case SpvExecutionModeRoundingModeRTZ: return IR_FLOAT_ROUND_TO_ZERO;
    case SpvExecutionModeSignedZeroInfNanPreserve: return IR_FLOAT_KEEP_SPECIALS;
    default: return 0;
    }
}

static size_t float_size_index(uint32_t bit_size)
{
    return MIN(bit_size / 32, 2);
}

/* Specialization folds floats too, so these modes are needed before any constant. */
static void read_float_modes(Reader *reader, const SpirvModule *module, uint32_t entry_function)
{
    const uint32_t *end = module->words + module->word_count, *at = module->words + SPIRV_HEADER_WORDS;
    for (; at < end && spirv_opcode(at) != SpvOpTypeFunction; at += spirv_length(at)) {
        if (spirv_opcode(at) == SpvOpExecutionMode && float_mode_of(at[2]) &&
            (!entry_function || at[1] == entry_function))
            reader->shader->float_modes[float_size_index(at[3])] |= float_mode_of(at[2]);
    }
    for (size_t i = 0; i < ARRAY_SIZE(reader->shader->default_freedoms); i++) {
        bool keeps_specials = reader->shader->float_modes[i] & IR_FLOAT_KEEP_SPECIALS;
        reader->shader->default_freedoms[i] =
            (IR_FREEDOM_ALL | IR_FREEDOM_REORDER) &
            ~(keeps_specials ? IR_FREEDOM_NNAN | IR_FREEDOM_NINF | IR_FREEDOM_NSZ : 0);
    }
}

/* Once an entry point gives any type a default, the others have no freedom. */
static void apply_fast_math_defaults(Reader *reader, const IrEntryPoint *entry)
{
    if (!ir_find_mode(entry, SpvExecutionModeFPFastMathDefault))
        return;
    uint8_t freedoms[3] = {0};
    for (uint32_t i = 0; i < entry->modes.count; i++) {
        const IrExecutionMode *mode = &entry->modes.items[i];
        if (mode->mode != SpvExecutionModeFPFastMathDefault || mode->operands.count < 2)
            continue;
        const IrValue *target = mode->operands.items[0], *flags = mode->operands.items[1];
        if (target->op == IR_NAMED_TYPE && target->named_type->kind == IR_TYPE_FLOAT &&
            flags->op == IR_CONSTANT)
            freedoms[float_size_index(target->named_type->bit_size)] = spirv_freedoms_of_mode(flags->bits);
    }
    reader->shader->has_fast_math_defaults = true;
    for (size_t i = 0; i < ARRAY_SIZE(freedoms); i++)
        reader->shader->default_freedoms[i] &= freedoms[i];
}

static IrExecutionMode read_mode(Reader *reader, const uint32_t *instruction)
{
    IrExecutionMode mode = {.mode = instruction[2]};
    if (spirv_opcode(instruction) == SpvOpExecutionMode) {
        mode.literals = instruction + 3;
        mode.literal_count = spirv_length(instruction) - 3;
        return mode;
    }
    for (uint32_t i = 3; i < spirv_length(instruction); i++)
        array_push(reader->shader->arena, &mode.operands, reader_any_operand(reader, instruction[i]));
    return mode;
}

static void read_entry_point(Reader *reader, const uint32_t *instruction, const Instructions *modes)
{
    Arena *arena = reader->shader->arena;
    IrEntryPoint entry = {
        .model = instruction[1],
        .stage = spirv_stage_of(instruction[1]),
        .function = reader_function(reader, instruction[2]),
        .name = (const char *)&instruction[3],
    };
    if (entry.stage == VKREFIT_STAGE_ANY)
        ir_unsupported(reader->shader, "%s shaders", spirv_enumerant_name("ExecutionModel", entry.model));
    for (uint32_t i = 3 + spirv_string_words(strlen(entry.name)); i < spirv_length(instruction); i++)
        array_push(arena, &entry.interface, reader_value(reader, instruction[i]));
    for (uint32_t i = 0; i < modes->count; i++) {
        if (modes->items[i][1] == instruction[2])
            array_push(arena, &entry.modes, read_mode(reader, modes->items[i]));
    }
    /* Selects, merged branches and many rules would need proofs about poison. */
    if (ir_find_mode(&entry, SpvExecutionModeArithmeticPoisonKHR))
        ir_unsupported(reader->shader, "arithmetic that gives poison (ArithmeticPoisonKHR)");
    apply_fast_math_defaults(reader, &entry);
    array_push(arena, &reader->shader->entry_points, entry);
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
                     .module = module,
                     .stage = stage,
                     .for_writing = for_writing,
                     .descriptor_sizes = for_writing ? (SpirvDescriptorSizes){0} : *descriptor_sizes,
                     .ids = arena_array(scratch, Id, module->words[3] + 1)};

    const uint32_t *chosen = spirv_find_entry_point(module, stage).instruction;
    if (!chosen)
        ir_fail(shader, VKREFIT_INVALID, "no such entry point");
    bool keeps_all = stage->keep_entry_points && !stage->stage && !stage->entry;
    read_float_modes(&reader, module, keeps_all ? 0 : chosen[2]);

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

IrShader *spirv_read(Arena *arena, Arena *scratch, const SpirvModule *module, const VkrefitStageInfo *stage)
{
    return read_module(arena, scratch, module, stage,
                       &(SpirvDescriptorSizes){.sampler = 16, .image = 32, .buffer = 16});
}

IrShader *spirv_read_for_writing(Arena *arena, Arena *scratch, const SpirvModule *module,
                                 const VkrefitStageInfo *stage)
{
    return read_module(arena, scratch, module, stage, NULL);
}
