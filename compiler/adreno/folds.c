/* Finds what need not be an instruction of its own. Selection merges it with its neighbour wherever that
 * one's encoding has the room. */
#include "adreno/generator.h"

static bool is_source_modifier(const IrValue *value)
{
    return value->op == IR_FNEG || value->op == IR_FABS ||
           (value->op == IR_INOT && value->type->kind == IR_TYPE_INT);
}

/* The const file is a second reader of what the preamble stores. */
static bool has_one_reader(const AdrenoGenerator *generator, const IrValue *value)
{
    return ir_has_one_use(value) && !(generator->places[value->index] & PLACE_STORED);
}

/* The const file holds it in full, and a branch or a discard computes its own predicate. */
static bool is_only_widened(const AdrenoGenerator *generator, const IrValue *value)
{
    if (value->type->kind != IR_TYPE_BOOL || !ir_op_is_arithmetic(value->op) || value->op == IR_BCSEL)
        return false;
    for (const IrUse *use = value->uses; use; use = use->next) {
        const IrValue *user = use->user;
        bool chooses =
            user->op == IR_BCSEL && user->type->bit_size == 32 && !adreno_is_float_of_boolean(user);
        bool is_elsewhere = generator->places[value->index] & PLACE_STORED &&
                            !(generator->places[user->index] & PLACE_PREAMBLE);
        if (!chooses && !is_elsewhere && user->op != IR_BRANCH && lower_id(user) != LOWER_DISCARD &&
            lower_id(user) != LOWER_DEMOTE)
            return false;
    }
    return true;
}

void adreno_find_folds(AdrenoGenerator *generator)
{
    generator->folds = arena_array(generator->arena, uint8_t, generator->shader->value_count);
    ir_foreach_block (block, generator->lowering->function) {
        ir_foreach_instruction (value, block) {
            generator->folds[value->index] = (is_source_modifier(value) ? FOLD_INTO_READER : 0) |
                                             (has_one_reader(generator, value) ? FOLD_READER : 0) |
                                             (lower_is_loose_narrowing(value) ? FOLD_NARROWING : 0) |
                                             (is_only_widened(generator, value) ? FOLD_WIDENING : 0);
        }
    }
}
