/* Source files and lines. The rest of a module's debug information describes variables and scopes that
 * optimization removes, and is dropped. */
#include "spirv/reader.h"

#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>
#include <string.h>

/* Returns 1 + the file's index, or 0 if `id` is no string or the files came beside the module. */
static uint32_t file_named_by(Reader *reader, uint32_t id)
{
    if (reader->ids[id].kind != ID_STRING || reader->module->source)
        return 0;
    IrShader *shader = reader->shader;
    StringSlot *name = reader->ids[id].string;
    if (!name->file) {
        array_push(shader->arena, &shader->source.files, (IrSourceFile){.name = name->text});
        name->file = shader->source.files.count;
    }
    return name->file;
}

static void continue_text(Reader *reader, const char *text)
{
    if (!reader->continued_file)
        return;
    text_append(&reader->source_text, text, strlen(text));
    reader->shader->source.files.items[reader->continued_file - 1].text = text_string(&reader->source_text);
}

static void start_text(Reader *reader, uint32_t name_id, const char *text)
{
    reader->continued_file = file_named_by(reader, name_id);
    reader->source_text = (Text){.arena = reader->shader->arena};
    if (text)
        continue_text(reader, text);
}

/* With a `name_id` of 0, for no line. */
static void set_location(Reader *reader, uint32_t name_id, uint32_t line, uint32_t column)
{
    Arena *arena = reader->shader->arena;
    IrSource *source = &reader->shader->source;
    const IrBlock *block = reader->builder.block;
    uint32_t file = file_named_by(reader, name_id);
    IrLocation location = {file - 1, line, column};
    if (file &&
        (source->locations.count == 1 ||
         memcmp(&location, &source->locations.items[source->locations.count - 1], sizeof location) != 0))
        array_push(arena, &source->locations, location);
    if (!block)
        return;
    IrOrigin origin = source->origins.items[block->origin];
    origin.location = source->locations.count - 1;
    reader->builder.origin = file ? ir_add_origin(arena, source, origin) : block->origin;
}

static const char *string_or_null(const Reader *reader, uint32_t id)
{
    return reader->ids[id].kind == ID_STRING ? reader->ids[id].string->text : NULL;
}

static uint32_t number_or_zero(const Reader *reader, uint32_t id)
{
    const Id *slot = &reader->ids[id];
    return slot->kind == ID_VALUE && slot->value->op == IR_CONSTANT ? slot->value->bits : 0;
}

static void read_debug_info(Reader *reader, const uint32_t *instruction)
{
    /* The older debug sets have literal operands, and leave lines to OpLine. */
    if (!spirv_is_non_semantic_set(reader->ids[instruction[3]].set->name))
        return;
    const uint32_t *operands = instruction + 5;
    uint32_t count = spirv_length(instruction) - 5, number = instruction[4];
    if (number == NonSemanticShaderDebugInfo100DebugSource && count >= 1 &&
        string_or_null(reader, operands[0])) {
        reader->ids[instruction[2]] =
            reader->ids[operands[0]]; /* from here on it stands for the file's name */
        start_text(reader, operands[0], count > 1 ? string_or_null(reader, operands[1]) : NULL);
    } else if (number == NonSemanticShaderDebugInfo100DebugSourceContinued && count >= 1 &&
               string_or_null(reader, operands[0])) {
        continue_text(reader, string_or_null(reader, operands[0]));
    } else if (number == NonSemanticShaderDebugInfo100DebugLine && count >= 4) {
        set_location(reader, operands[0], number_or_zero(reader, operands[1]),
                     number_or_zero(reader, operands[3]));
    } else if (number == NonSemanticShaderDebugInfo100DebugNoLine) {
        set_location(reader, 0, 0, 0);
    }
}

void read_debug(Reader *reader, const uint32_t *instruction)
{
    uint32_t length = spirv_length(instruction);
    switch (spirv_opcode(instruction)) {
    case SpvOpString:
        reader->ids[instruction[1]].kind = ID_STRING;
        reader->ids[instruction[1]].string = arena_new(reader->scratch, StringSlot);
        reader->ids[instruction[1]].string->text = (const char *)&instruction[2];
        break;
    case SpvOpSource:
        reader->shader->source_language = instruction[1];
        reader->shader->source_version = instruction[2];
        start_text(reader, length > 3 ? instruction[3] : 0,
                   length > 4 ? (const char *)&instruction[4] : NULL);
        break;
    case SpvOpSourceContinued: continue_text(reader, (const char *)&instruction[1]); break;
    case SpvOpLine: set_location(reader, instruction[1], instruction[2], instruction[3]); break;
    case SpvOpNoLine: set_location(reader, 0, 0, 0); break;
    case SpvOpExtInst:
    case SpvOpExtInstWithForwardRefsKHR: read_debug_info(reader, instruction); break;
    default: break;
    }
}
