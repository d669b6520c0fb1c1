/* Instructions as words; names, decorations and source files. */
#include "spirv/writer.h"

#include <string.h>

enum { MAX_INSTRUCTION_WORDS = 0xffff, TEXT_PER_INSTRUCTION = 4 * (MAX_INSTRUCTION_WORDS - 8) };

uint32_t *writer_instruction(Writer *writer, Words *section, SpvOp opcode, size_t length)
{
    if (length > MAX_INSTRUCTION_WORDS)
        ir_unsupported(writer->shader, "%s would be longer than SPIR-V allows",
                       spirv_find_instruction(opcode)->name);
    array_reserve(writer->arena, section, section->count + length);
    uint32_t *words = section->items + section->count;
    section->count += length;
    words[0] = length << SpvWordCountShift | opcode;
    if (section == &writer->functions && opcode != SpvOpLine && opcode != SpvOpNoLine) {
        writer->function_instructions++;
        array_reserve(writer->arena, &writer->origins, section->count);
        writer->origins.items[words - section->items] = writer->origin;
        writer->origins.count = section->count;
    }
    return words + 1;
}

void writer_emit(Writer *writer, Words *section, SpvOp opcode, const uint32_t *words, size_t count)
{
    uint32_t *operands = writer_instruction(writer, section, opcode, 1 + count);
    for (size_t i = 0; i < count; i++)
        operands[i] = words[i];
}

uint32_t *writer_with_string(Writer *writer, Words *section, SpvOp opcode, size_t count, const char *string,
                             size_t length)
{
    /* A section's unused words are zero, which ends and pads the string. */
    uint32_t *operands = writer_instruction(writer, section, opcode, 1 + count + spirv_string_words(length));
    memcpy(operands + count, string, length);
    return operands;
}

static void write_decoration(Writer *writer, uint32_t id, const IrDecoration *decoration)
{
    if (decoration->operand) {
        array_push(writer->arena, &writer->id_decorations, (PendingDecoration){id, decoration});
        return;
    }
    bool has_member = decoration->member != IR_NO_MEMBER;
    SpvOp opcode = decoration->opcode;
    if (has_member)
        opcode = opcode == SpvOpDecorate ? SpvOpMemberDecorate : SpvOpMemberDecorateString;
    uint32_t *words =
        writer_instruction(writer, &writer->decorations, opcode, 3 + has_member + decoration->literal_count);
    *words++ = id;
    if (has_member)
        *words++ = decoration->member;
    *words++ = decoration->kind;
    for (uint32_t i = 0; i < decoration->literal_count; i++)
        words[i] = decoration->literals[i];
}

void writer_annotate(Writer *writer, uint32_t id, const IrAnnotations *annotations)
{
    if (!annotations)
        return;
    if (annotations->name)
        *writer_with_string(writer, &writer->names, SpvOpName, 1, annotations->name,
                            strlen(annotations->name)) = id;
    for (uint32_t i = 0; annotations->member_names && i < annotations->member_count; i++) {
        const char *name = annotations->member_names[i];
        if (!name)
            continue;
        uint32_t *words = writer_with_string(writer, &writer->names, SpvOpMemberName, 2, name, strlen(name));
        words[0] = id;
        words[1] = i;
    }
    for (const IrDecoration *decoration = annotations->decorations; decoration; decoration = decoration->next)
        write_decoration(writer, id, decoration);
}

void writer_decorate_flags(Writer *writer, uint32_t id, unsigned flags)
{
    if (flags & IR_FLAG_NO_CONTRACTION)
        EMIT(writer, decorations, SpvOpDecorate, id, SpvDecorationNoContraction);
    if (flags & IR_FLAG_RELAXED)
        EMIT(writer, decorations, SpvOpDecorate, id, SpvDecorationRelaxedPrecision);
    if (flags & IR_FLAG_NON_UNIFORM)
        EMIT(writer, decorations, SpvOpDecorate, id, SpvDecorationNonUniform);
}

uint32_t writer_import(Writer *writer, const char *set)
{
    for (uint32_t i = 0; i < writer->imports.count; i++) {
        if (strcmp(writer->imports.items[i].name, set) == 0)
            return writer->imports.items[i].id;
    }
    uint32_t id = new_id(writer);
    array_push(writer->arena, &writer->imports, (Import){set, id});
    return id;
}

/* How much of `text` fits one instruction, without cutting a UTF-8 character. */
static size_t piece_length(const char *text)
{
    size_t length = strnlen(text, TEXT_PER_INSTRUCTION);
    for (unsigned i = 0; i < 3 && (text[length] & 0xc0) == 0x80; i++)
        length--;
    return length;
}

uint32_t writer_file(Writer *writer, uint32_t file)
{
    if (writer->file_ids.items[file])
        return writer->file_ids.items[file];
    const IrShader *shader = writer->shader;
    const char *name = shader->source.files.items[file].name, *text = shader->source.files.items[file].text;
    uint32_t id = writer->file_ids.items[file] = new_id(writer);
    *writer_with_string(writer, &writer->sources, SpvOpString, 1, name, strlen(name)) = id;
    for (const char *piece = text; piece && *piece; piece += piece_length(piece)) {
        if (piece != text) {
            writer_with_string(writer, &writer->sources, SpvOpSourceContinued, 0, piece, piece_length(piece));
            continue;
        }
        uint32_t *words =
            writer_with_string(writer, &writer->sources, SpvOpSource, 3, piece, piece_length(piece));
        words[0] = shader->source_language;
        words[1] = shader->source_version;
        words[2] = id;
    }
    return id;
}
