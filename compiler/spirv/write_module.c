/* A module's sections, and its entry points. */
#include "spirv/spirv.h"
#include "spirv/static_use.h"
#include "spirv/writer.h"

#include <string.h>

/* False for a variable, function or open constant that a pass removed. */
static bool survives(Writer *writer, const IrValue *value)
{
    if (value->op == IR_NAMED_FUNCTION)
        return writer->function_ids.items[value->function->index];
    if (value->op != IR_VARIABLE && value->op != IR_SPIRV)
        return true;
    const GlobalIds *ids = writer_global_ids(writer, value);
    return ids->by_sign[0] || ids->by_sign[1];
}

static void write_mode(Writer *writer, uint32_t function, const IrExecutionMode *mode)
{
    uint32_t count = mode->literal_count + mode->operands.count;
    uint32_t *words = writer_instruction(
        writer, &writer->modes, mode->operands.count ? SpvOpExecutionModeId : SpvOpExecutionMode, 3 + count);
    *words++ = function;
    *words++ = mode->mode;
    for (uint32_t i = 0; i < count; i++)
        words[i] = mode->operands.count ? writer_global(writer, mode->operands.items[i], SIGN_FREE)
                                        : mode->literals[i];
}

static void write_entry_points(Writer *writer)
{
    const IrShader *shader = writer->shader;
    bool *has_modes = arena_array(writer->arena, bool, shader->function_count);
    for (uint32_t i = 0; i < shader->entry_points.count; i++) {
        const IrEntryPoint *entry = &shader->entry_points.items[i];
        uint32_t function = writer->function_ids.items[entry->function->index];
        uint32_t name_words = spirv_string_words(strlen(entry->name)), count = 2 + name_words;
        uint32_t *words = arena_array(writer->arena, uint32_t, count + entry->interface.count);
        words[0] = entry->model;
        words[1] = function;
        memcpy(words + 2, entry->name, strlen(entry->name) + 1);
        for (uint32_t j = 0; j < entry->interface.count; j++) {
            if (survives(writer, entry->interface.items[j]))
                words[count++] = writer_global(writer, entry->interface.items[j], SIGN_FREE);
        }
        writer_emit(writer, &writer->entry_points, SpvOpEntryPoint, words, count);

        /* Modes belong to the function, which entry points may share. */
        for (uint32_t j = 0; !has_modes[entry->function->index] && j < entry->modes.count; j++)
            write_mode(writer, function, &entry->modes.items[j]);
        has_modes[entry->function->index] = true;
    }
}

static void write_reflection(Writer *writer)
{
    const IrValues *reflection = &writer->shader->reflection;
    for (uint32_t i = 0; i < reflection->count; i++) {
        const IrValue *instruction = reflection->items[i];
        bool is_whole = true;
        for (uint32_t j = 0; j < instruction->operand_count; j++)
            is_whole &= survives(writer, ir_operand(instruction, j));
        if (is_whole)
            write_global_opaque(writer, &writer->reflection, instruction);
    }
}

static void write_late_decorations(Writer *writer)
{
    const IrValue *size = writer->shader->workgroup_size;
    if (size && size->op != IR_SPIRV) { /* an open constant has kept its own decorations */
        /* A constant of its own, since other stages may use the same value but not this built-in. */
        uint32_t id = new_id(writer);
        writer_declare_constant(writer, size, SIGN_UNSIGNED, id);
        EMIT(writer, decorations, SpvOpDecorate, id, SpvDecorationBuiltIn, SpvBuiltInWorkgroupSize);
    }
    for (uint32_t i = 0; i < writer->id_decorations.count; i++) {
        PendingDecoration pending = writer->id_decorations.items[i];
        if (!survives(writer, pending.decoration->operand))
            continue;
        uint32_t operand = writer_global(writer, pending.decoration->operand, SIGN_FREE);
        if (pending.decoration->member == IR_NO_MEMBER)
            EMIT(writer, decorations, SpvOpDecorateId, pending.target, pending.decoration->kind, operand);
        else
            EMIT(writer, decorations, SpvOpMemberDecorateIdEXT, pending.target, pending.decoration->member,
                 pending.decoration->kind, operand);
    }
}

static Words write_preamble(Writer *writer)
{
    const IrShader *shader = writer->shader;
    Words preamble = {0};
    /* The generator word stays, because drivers choose workarounds by it. */
    uint32_t header[SPIRV_HEADER_WORDS] = {SpvMagicNumber, shader->version, shader->generator,
                                           writer->id_bound, 0};
    for (size_t i = 0; i < SPIRV_HEADER_WORDS; i++)
        array_push(writer->arena, &preamble, header[i]);
    for (uint32_t i = 0; i < shader->capabilities.count; i++)
        writer_emit(writer, &preamble, SpvOpCapability, &shader->capabilities.items[i], 1);
    for (uint32_t i = 0; i < shader->extensions.count; i++)
        writer_with_string(writer, &preamble, SpvOpExtension, 0, shader->extensions.items[i],
                           strlen(shader->extensions.items[i]));
    for (uint32_t i = 0; i < writer->imports.count; i++) {
        const Import *import = &writer->imports.items[i];
        *writer_with_string(writer, &preamble, SpvOpExtInstImport, 1, import->name, strlen(import->name)) =
            import->id;
    }
    writer_emit(writer, &preamble, SpvOpMemoryModel,
                (uint32_t[]){shader->addressing_model, shader->memory_model}, 2);
    if (shader->handle_bits)
        writer_emit(writer, &preamble, SpvOpSamplerImageAddressingModeNV, &shader->handle_bits, 1);
    return preamble;
}

static SpirvModule join_sections(Writer *writer)
{
    const Words sections[] = {
        write_preamble(writer), writer->entry_points, writer->modes,     writer->sources,    writer->names,
        writer->decorations,    writer->globals,      writer->functions, writer->reflection,
    };
    size_t total = 0;
    for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
        total += sections[i].count;
    uint32_t *words = arena_array(writer->shader->arena, uint32_t, total), *next = words;
    for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
        if (sections[i].count)
            next = mempcpy(next, sections[i].items, sections[i].count * sizeof *words);
    }
    uint32_t *origins = arena_array(writer->shader->arena, uint32_t, total);
    memcpy(origins + total - writer->reflection.count - writer->functions.count, writer->origins.items,
           writer->origins.count * sizeof *origins);
    return (SpirvModule){words, total, writer->function_instructions, &writer->shader->source, origins};
}

SpirvModule spirv_write(IrShader *shader)
{
    spirv_restore_static_uses(shader);
    Writer writer = {
        .shader = shader,
        .arena = shader->scratch,
        .id_bound = 1,
        .has_float_controls_2 = ir_has_capability(shader, SpvCapabilityFloatControls2),
    };
    array_reserve(writer.arena, &writer.function_ids, shader->function_count);
    array_reserve(writer.arena, &writer.file_ids, shader->source.files.count);
    ir_foreach_function (function, shader)
        writer.function_ids.items[function->index] = new_id(&writer);
    if (shader->source_language != SpvSourceLanguageUnknown)
        EMIT(&writer, sources, SpvOpSource, shader->source_language, shader->source_version);

    for (uint32_t i = 0; i < shader->open_constants.count; i++)
        write_global_opaque(&writer, &writer.globals, shader->open_constants.items[i]);
    for (uint32_t i = 0; i < shader->variables.count; i++)
        write_global_variable(&writer, shader->variables.items[i]);
    ir_foreach_function (function, shader)
        write_function(&writer, function);
    write_entry_points(&writer);
    write_reflection(&writer);
    write_late_decorations(&writer);

    SpirvModule module = join_sections(&writer);
    arena_reset(shader->scratch);
    return module;
}
