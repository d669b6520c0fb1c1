#include "ir/check.h"

#include "ir/arithmetic.h"
#include "ir/cfg.h"
#include "util/bitset.h"

typedef struct {
    IrShader *shader;
    const char *after_pass;
    const IrValue *instruction; /* being checked */
    Bitset seen;                /* instructions before it, in block order */
} Checker;

static void require(const Checker *checker, bool holds, const char *complaint)
{
    const IrValue *instruction = checker->instruction;
    if (!holds)
        ir_internal_error(checker->shader, "after %s: %s in b%u %s", checker->after_pass,
                          ir_op_name(instruction->op), instruction->block ? instruction->block->index : 0,
                          complaint);
}

static bool lives_in_blocks(const IrValue *value)
{
    if (value->op == IR_VARIABLE)
        return value->type->storage == SpvStorageClassFunction;
    if (value->op == IR_SPIRV)
        return value->previous || value->next; /* a removed instruction keeps its neighbours */
    return ir_op_is_instruction(value->op);
}

static void check_operand(const Checker *checker, const IrUse *use)
{
    const IrValue *value = use->value, *user = checker->instruction;
    require(checker, value, "lacks an operand");
    require(checker, use->user == user && *use->link == use, "has a damaged use list");
    if (!value->block) {
        require(checker, !lives_in_blocks(value), "uses a removed value");
        return;
    }
    require(checker, value->block->function == user->block->function, "uses another function's value");
    require(checker,
            ir_dominates(value->block, ir_use_block(use)) &&
                (user->op == IR_PHI || bitset_has(&checker->seen, value->index)),
            "uses a value that does not dominate it");
}

static bool has_type(const IrValue *user, uint32_t operand, const IrType *type)
{
    return operand < user->operand_count && ir_operand(user, operand)->type == type->signless;
}

static bool has_member(const IrType *type, uint32_t member)
{
    return ir_type_is_composite(type) && (member < type->length || !type->length);
}

static bool points_to(const IrValue *pointer, const IrType *type)
{
    return ir_type_is_untyped_pointer(pointer->type) ||
           (pointer->type->kind == IR_TYPE_POINTER && pointer->type->element->signless == type);
}

static bool operands_fit(const IrValue *value)
{
    for (uint32_t i = 0; i < value->operand_count; i++) {
        const IrType *expected = value->type;
        if (value->op == IR_CONSTRUCT)
            expected = ir_member_type(value->type, i);
        else if (value->op == IR_CALL)
            expected = value->function->parameters.items[i]->type;
        /* Before inlining, a pointer argument need only match logically. */
        if (!has_type(value, i, expected) && expected->kind != IR_TYPE_POINTER)
            return false;
    }
    return true;
}

static bool is_well_typed(const IrValue *value)
{
    const IrBlock *block = value->block;
    const IrValue *first = value->operand_count ? ir_operand(value, 0) : NULL;
    switch (value->op) {
    case IR_PHI: return value->operand_count == block->predecessors.count && operands_fit(value);
    case IR_COPY: return first && operands_fit(value);
    case IR_CONSTRUCT: return value->operand_count == value->type->length && operands_fit(value);
    case IR_CALL: return value->operand_count == value->function->parameters.count && operands_fit(value);
    case IR_EXTRACT:
        return first && has_member(first->type, value->member) &&
               ir_member_type(first->type, value->member)->signless == value->type;
    case IR_INSERT:
        return has_type(value, 0, value->type) && !value->type->lanes &&
               has_member(value->type, value->member) &&
               has_type(value, 1, ir_member_type(value->type, value->member));
    case IR_VARIABLE: return block->index == 0 && value->type->kind == IR_TYPE_POINTER;
    case IR_ACCESS:
        return first && first->type->kind == IR_TYPE_POINTER && first->type->storage == value->type->storage;
    case IR_LOAD: return first && points_to(first, value->type);
    case IR_STORE: return value->operand_count >= 2 && points_to(first, ir_operand(value, 1)->type);
    case IR_JUMP: return block->successors.count == 1;
    case IR_BRANCH:
        return first && first->type->kind == IR_TYPE_BOOL && block->successors.count == 2 &&
               block->successors.items[0] != block->successors.items[1];
    case IR_SWITCH: return first && first->type->kind == IR_TYPE_INT && block->successors.count >= 1;
    case IR_RETURN:
        return !block->successors.count && (first ? has_type(value, 0, block->function->return_type)
                                                  : block->function->return_type->kind == IR_TYPE_VOID);
    case IR_UNREACHABLE:
    case IR_EXIT: return !block->successors.count;
    case IR_SPIRV:
    case IR_INTRINSIC: return true;
    default:
        return ir_op_is_arithmetic(value->op) && !value->annotations && ir_arithmetic_is_well_typed(value);
    }
}

static void check_edges(const Checker *checker, const IrBlock *block)
{
    for (uint32_t i = 0; i < block->successors.count; i++) {
        const IrBlock *successor = block->successors.items[i];
        require(checker, ir_predecessor_index(successor, block) < successor->predecessors.count,
                "is missing from its target's predecessors");
        require(checker,
                successor->index > block->index ||
                    (successor->construct == IR_LOOP && ir_dominates(successor, block)),
                "goes back to a block that is not its loop's header");
    }
    for (uint32_t i = 0; i < block->predecessors.count; i++) {
        const IrBlocks *successors = &block->predecessors.items[i]->successors;
        bool found = false;
        for (uint32_t j = 0; j < successors->count; j++)
            found |= successors->items[j] == block;
        require(checker, found, "ends a block with a false predecessor");
    }
    require(checker, !block->merge || ir_dominates(block, block->merge), "does not dominate its merge block");
}

static void check_block(Checker *checker, const IrBlock *block)
{
    if (!block->last)
        ir_internal_error(checker->shader, "after %s: b%u is empty", checker->after_pass, block->index);
    const IrValue *previous = NULL;
    ir_foreach_instruction (instruction, block) {
        checker->instruction = instruction;
        require(checker, instruction->block == block && instruction->previous == previous, "is badly linked");
        require(checker, ir_op_is_terminator(instruction->op) == (instruction == block->last),
                "breaks the rule that a terminator, and no other, comes last");
        require(checker, instruction->op != IR_PHI || !previous || previous->op == IR_PHI,
                "follows a non-phi");
        for (uint32_t i = 0; i < instruction->operand_count; i++)
            check_operand(checker, &instruction->operands[i]);
        require(checker, instruction->type == instruction->type->signless && is_well_typed(instruction),
                "has the wrong operands or type");
        bitset_add(&checker->seen, instruction->index);
        previous = instruction;
    }
    check_edges(checker, block);
}

void ir_check(IrShader *shader, const char *after_pass)
{
    ir_foreach_function (function, shader)
        ir_order_blocks(function);
    Checker checker = {shader, after_pass, .seen = bitset_new(shader->scratch, shader->value_count)};
    ir_foreach_function (function, shader) {
        ir_foreach_block (block, function)
            check_block(&checker, block);
    }
}
