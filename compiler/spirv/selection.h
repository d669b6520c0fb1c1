/* The SPIR-V instruction that stands for each value of a function. */
#pragma once

#include "ir/ir.h"

/* Of an integer scalar or vector; without meaning for other types. */
typedef enum {
    SIGN_FREE,
    SIGN_UNSIGNED,
    SIGN_SIGNED,
    SIGN_OF_RESULT, /* operands only */
} Sign;

typedef struct {
    IrValue *value; /* NULL: the word is `literal` */
    uint32_t literal;
    Sign sign;
} SelectedWord;

typedef struct Selected {
    SpvOp opcode;
    const char *set; /* of OpExtInst */
    uint32_t set_opcode;
    uint8_t flags; /* the IrFlag bits to decorate with */
    Sign sign;

    /* While signs are chosen: a union-find node, and the casts that each choice would cost the whole set. */
    struct Selected *leader;
    int64_t signed_advantage;

    uint32_t id;
    bool needs_cast; /* some user needs the other sign */
    uint32_t cast_id;

    uint32_t word_count;
    SelectedWord words[]; /* after the result id, and the set and number of OpExtInst */
} Selected;

static inline Sign sign_of(const IrType *type)
{
    return type->is_signed ? SIGN_SIGNED : SIGN_UNSIGNED;
}

static inline bool has_sign(const IrValue *value)
{
    return value->type->scalar_kind == IR_TYPE_INT;
}

/* Whether a value is selected for each function, rather than declared once. */
static inline bool is_function_value(const IrValue *value)
{
    return value->block || value->op == IR_PARAMETER;
}

/* NULL for an instruction that is not needed, or became part of another. */
static inline Selected *selected(const IrValue *value)
{
    return value->note.data;
}

static inline Selected *new_choice(IrShader *shader, SpvOp opcode, uint32_t most_words)
{
    Selected *choice = arena_allocate(shader->scratch, 1, sizeof *choice + most_words * sizeof(SelectedWord));
    choice->opcode = opcode;
    return choice;
}

static inline void add_value(Selected *choice, IrValue *value, Sign sign)
{
    choice->words[choice->word_count++] = (SelectedWord){.value = value, .sign = sign};
}

static inline void add_literal(Selected *choice, uint32_t literal)
{
    choice->words[choice->word_count++] = (SelectedWord){.literal = literal};
}

/* Repeats the loads of images and samplers, and OpSampledImage, in each block that uses them. */
void spirv_bring_handles_to_users(IrFunction *function);

/* Sets each instruction's and parameter's note to its Selected, in the scratch arena. Terminators get only
 * their value operands. */
void spirv_select(IrFunction *function);
/* The words of an opaque instruction, inside a function or not. */
Selected *spirv_select_opaque(IrShader *shader, const IrValue *value);
/* Of IR_CONSTRUCT, IR_EXTRACT and IR_INSERT. */
Selected *spirv_select_composite(IrShader *shader, const IrValue *value);

/* Settles every SIGN_FREE result and SIGN_OF_RESULT operand, with few casts. */
void spirv_choose_signs(IrFunction *function);
