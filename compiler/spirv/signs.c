/* Gives the IR's signless integers the signed or unsigned types that SPIR-V wants. Results that must agree
 * form a set, and each set takes the sign that most of its neighbours demand. */
#include "spirv/selection.h"

/* A demand saves a cast; the module's own spelling only breaks a tie. */
enum { DEMAND_WEIGHT = 1 << 10, HINT_WEIGHT = 1 };

static Selected *leader_of(Selected *choice)
{
    while (choice->leader) {
        if (choice->leader->leader)
            choice->leader = choice->leader->leader;
        choice = choice->leader;
    }
    return choice;
}

static void vote(Selected *choice, Sign sign, int weight)
{
    leader_of(choice)->signed_advantage += sign == SIGN_SIGNED ? weight : -weight;
}

static void unite(Selected *a, Selected *b)
{
    a = leader_of(a);
    b = leader_of(b);
    if (a != b) {
        b->leader = a;
        a->signed_advantage += b->signed_advantage;
    }
}

static void weigh_operand(Selected *user, const SelectedWord *word)
{
    const IrValue *value = word->value;
    Sign demanded = word->sign == SIGN_OF_RESULT ? user->sign : word->sign;
    if (!is_function_value(value)) {
        /* Other constants come in either sign for nothing. */
        if (value->op == IR_SPIRV && demanded == SIGN_FREE)
            vote(user, sign_of(value->declared_type), DEMAND_WEIGHT);
        return;
    }
    Selected *source = selected(value);
    if (source->sign == SIGN_FREE && demanded == SIGN_FREE)
        unite(source, user);
    else if (source->sign == SIGN_FREE)
        vote(source, demanded, DEMAND_WEIGHT);
    else if (demanded == SIGN_FREE)
        vote(user, source->sign, DEMAND_WEIGHT);
}

static bool is_constrained(const SelectedWord *word)
{
    return word->value && word->sign != SIGN_FREE && has_sign(word->value);
}

static void weigh(const IrValue *instruction, Selected *choice)
{
    if (choice->sign == SIGN_FREE && has_sign(instruction) && instruction->declared_type)
        vote(choice, sign_of(instruction->declared_type), HINT_WEIGHT);
    for (uint32_t i = 0; i < choice->word_count; i++) {
        if (is_constrained(&choice->words[i]))
            weigh_operand(choice, &choice->words[i]);
    }
}

static Sign settle(Selected *choice)
{
    if (choice->sign == SIGN_FREE)
        choice->sign = leader_of(choice)->signed_advantage > 0 ? SIGN_SIGNED : SIGN_UNSIGNED;
    return choice->sign;
}

static void request_casts(Selected *choice)
{
    settle(choice);
    for (uint32_t i = 0; i < choice->word_count; i++) {
        SelectedWord *word = &choice->words[i];
        if (!is_constrained(word))
            continue;
        if (word->sign == SIGN_OF_RESULT)
            word->sign = choice->sign;
        if (is_function_value(word->value) && settle(selected(word->value)) != word->sign)
            selected(word->value)->needs_cast = true;
    }
}

void spirv_choose_signs(IrFunction *function)
{
    ir_foreach_block (block, function) {
        ir_foreach_instruction (instruction, block) {
            if (selected(instruction))
                weigh(instruction, selected(instruction));
        }
    }
    ir_foreach_block (block, function) {
        ir_foreach_instruction (instruction, block) {
            if (selected(instruction))
                request_casts(selected(instruction));
        }
    }
}
