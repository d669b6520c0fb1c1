/* Instructions that ride along as they are, with their operands from the grammar. */
#include "spirv/reader.h"

static IrValue *new_stand_in(Reader *reader, uint32_t id)
{
    const Id *slot = &reader->ids[id];
    IrValue *value;
    switch (slot->kind) {
    case ID_TYPE:
        value = ir_new_value(reader->shader, IR_NAMED_TYPE, NULL, 0);
        value->named_type = slot->type;
        return value;
    case ID_FUNCTION:
        value = ir_new_value(reader->shader, IR_NAMED_FUNCTION, NULL, 0);
        value->function = reader_function(reader, id);
        return value;
    case ID_STRING:
        value = ir_new_value(reader->shader, IR_STRING, NULL, 0);
        value->string = slot->string->text;
        return value;
    default: reader_reject_id(reader, id);
    }
}

IrValue *reader_any_operand(Reader *reader, uint32_t id)
{
    Id *slot = &reader->ids[id];
    if (slot->kind == ID_VALUE)
        return slot->value;
    if (!slot->stand_in)
        slot->stand_in = new_stand_in(reader, id);
    return slot->stand_in;
}

static void name_extended(Reader *reader, IrSpirvForm *form, const ExtendedSet *set, uint32_t number)
{
    form->name = form->set = set->name;
    form->set_opcode = number;
    form->is_glsl = set->is_glsl;
    if (!set->grammar)
        return;
    const SpirvEnumerant *instruction = spirv_find_enumerant(set->grammar, number);
    if (!instruction)
        ir_unsupported(reader->shader, "instruction %u of %s is not in the grammar of this build", number,
                       set->name);
    form->name = instruction->name;
}

IrValue *reader_opaque(Reader *reader, IrOp op, const Operation *operation)
{
    Arena *arena = reader->shader->arena;
    const SpirvInstruction *info = spirv_find_instruction(operation->opcode);
    const uint32_t *words = operation->operands;
    uint32_t count = operation->operand_count;
    IrSpirvForm *form = arena_new(arena, IrSpirvForm);
    *form = (IrSpirvForm){.opcode = operation->opcode, .name = info->name};

    bool *is_id = NULL; /* NULL: all are */
    if (operation->opcode == SpvOpExtInst) {
        name_extended(reader, form, reader->ids[words[0]].set, words[1]);
        words += 2;
        count -= 2;
    } else if (!info->has_only_ids) {
        is_id = arena_array(reader->scratch, bool, count);
        spirv_walk_operands(arena->failure, info, words, count, is_id);
    }
    uint32_t id_count = 0;
    for (uint32_t i = 0; i < count; i++)
        id_count += !is_id || is_id[i];

    IrValue *value = ir_new_value(reader->shader, op, operation->type, id_count);
    uint32_t *literals = arena_array(arena, uint32_t, count - id_count);
    uint16_t *positions = arena_array(arena, uint16_t, id_count);
    const IrType **types = arena_array(arena, const IrType *, id_count);
    for (uint32_t i = 0, operand = 0; i < count; i++) {
        if (is_id && !is_id[i]) {
            literals[form->literal_count++] = words[i];
            continue;
        }
        ir_set_operand(value, operand, reader_any_operand(reader, words[i]));
        const IrType *declared = reader->ids[words[i]].declared_type;
        types[operand] = declared ? declared : ir_void_type(reader->shader);
        positions[operand++] = form->literal_count;
    }
    form->literals = literals;
    form->operand_positions = positions;
    form->operand_types = types;
    value->spirv = form;
    form->effects = reader_effects(reader->shader, value);
    value->declared_type = operation->type;
    value->annotations = reader_annotations(reader, operation->id);
    return value;
}
