#include "adreno/lines.h"

static void add(AdrenoLineBuilder *builder, const AdrenoInstruction *instruction, uint32_t label)
{
    array_push(builder->lines->arena, builder->lines,
               (AdrenoLine){*instruction, label, builder->source.origin, builder->source.block});
}

void adreno_add_line(AdrenoLineBuilder *builder, AdrenoInstruction instruction)
{
    add(builder, &instruction, 0);
}

void adreno_add_move(AdrenoLineBuilder *builder, AdrenoOperand to, AdrenoOperand from)
{
    AdrenoType type = to.is_half ? TYPE_U16 : TYPE_U32;
    from.is_half = to.is_half;
    AdrenoInstruction move = {
        .opcode = OP_MOV, .type = type, .source_type = type, .destination = to, .sources = {from}};
    add(builder, &move, 0);
}

void adreno_add_label(AdrenoLineBuilder *builder, uint32_t label)
{
    add(builder, &(AdrenoInstruction){.opcode = OP_LABEL}, label);
}

void adreno_add_branch(AdrenoLineBuilder *builder, AdrenoInstruction branch, uint32_t label)
{
    add(builder, &branch, label);
}

uint32_t adreno_add_skip(AdrenoLineBuilder *builder, AdrenoInstruction branch)
{
    add(builder, &branch, builder->lines->label_count);
    return builder->lines->label_count++;
}

uint32_t *adreno_find_labels(Arena *arena, const AdrenoLines *lines)
{
    uint32_t *positions = arena_array(arena, uint32_t, lines->label_count);
    for (uint32_t i = 0; i < lines->count; i++) {
        if (adreno_is_label(&lines->items[i]))
            positions[lines->items[i].label] = i;
    }
    return positions;
}
