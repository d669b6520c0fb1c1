/* Constant folding. It makes no sweep of its own: a rule or a branch must see a constant as soon as there is
 * one, or each link of a chain would take a round. */
#include "opt/passes.h"
#include "opt/rules/match.h"

/* Only what every contract allows: the rule engine does the rest in the next round. */
static IrValue *fold(const IrValue *instruction)
{
    IrValue *operands[IR_MAX_ARITHMETIC_OPERANDS];
    for (uint32_t i = 0; i < instruction->operand_count; i++)
        operands[i] = ir_operand(instruction, i);
    if (instruction->type->bit_size != 32 && instruction->type->bit_size != 1)
        return NULL;
    return ir_fold(instruction->block->function->shader, instruction->op, instruction->type, operands);
}

static void spread_constant(IrValue *instruction, IrValue *constant)
{
    IrShader *shader = instruction->block->function->shader;
    IrValues users = {0};
    while (instruction) {
        ir_foreach_use (use, instruction) {
            if (constant && ir_op_is_arithmetic(use->user->op))
                array_push(shader->scratch, &users, use->user);
        }
        if (constant)
            ir_replace(instruction, constant);
        instruction = users.count ? array_pop(&users) : NULL;
        constant = instruction && instruction->block ? fold(instruction) : NULL;
    }
}

const OptFolder opt_constant_folder = {rule_fold, spread_constant};
