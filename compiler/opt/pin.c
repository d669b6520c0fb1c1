/* Marks the arithmetic whose rounding a game may rely on. Two vertex shaders that spell a position alike must
 * compute it alike, whatever else they do and whether or not they say Invariant. */
#include "ir/cfg.h"
#include "opt/passes.h"

typedef struct {
    IrShader *shader;
    bool pins_position;
    bool pinned_memory, pinned_returns;
    IrValues pending;
    IrValues memory_writes; /* all but those to variables of the invocation's own */
    IrValues returns;
} Pinner;

static void pin(Pinner *pinner, IrValue *value)
{
    if (!(value->flags & IR_FLAG_PINNED) && (value->block || value->op == IR_VARIABLE)) {
        value->flags |= IR_FLAG_PINNED;
        array_push(pinner->shader->scratch, &pinner->pending, value);
    }
}

static void pin_once(Pinner *pinner, const IrValues *values, bool *done)
{
    for (uint32_t i = 0; !*done && i < values->count; i++)
        pin(pinner, values->items[i]);
    *done = true;
}

static void pin_edges_into(Pinner *pinner, const IrBlock *block)
{
    for (uint32_t i = 0; block && i < block->predecessors.count; i++)
        pin(pinner, block->predecessors.items[i]->last);
}

/* Pins the conditions that decide whether, and how often, `block` runs. */
static void pin_conditions(Pinner *pinner, const IrBlock *block)
{
    if (block->construct == IR_LOOP)
        pin(pinner, block->last);
    if (block->header)
        pin(pinner, block->header->last);
}

static bool is_own_variable(const IrValue *root)
{
    SpvStorageClass storage = root->type->storage;
    return root->op == IR_VARIABLE && (ir_storage_is_private(storage) || storage == SpvStorageClassOutput);
}

static void pin_sources(Pinner *pinner, IrValue *value)
{
    for (uint32_t i = 0; i < value->operand_count; i++) {
        /* Writing one member of an output block does not make the others matter. */
        IrValue *operand = ir_operand(value, i);
        if (operand->op != IR_VARIABLE || operand->type->storage != SpvStorageClassOutput)
            pin(pinner, operand);
    }
    if (!value->block || value->op == IR_VARIABLE)
        return;

    unsigned effects = ir_effects(value);
    IrValue *root = value->op == IR_LOAD ? ir_pointer_root(ir_operand(value, 0)) : NULL;
    if (root && is_own_variable(root))
        pin(pinner, root);
    else if (effects & IR_EFFECT_READS)
        pin_once(pinner, &pinner->memory_writes, &pinner->pinned_memory);

    if (value->op == IR_PHI)
        pin_edges_into(pinner, value->block);
    if (effects & IR_EFFECT_WRITES)
        pin_conditions(pinner, value->block);
    if (ir_op_is_terminator(value->op)) {
        pin_edges_into(pinner, value->block->merge);
        pin_edges_into(pinner, value->block->continue_target);
    } else if (effects & IR_EFFECT_WRITES) {
        pin_once(pinner, &pinner->returns, &pinner->pinned_returns);
    }
}

/* Pins whatever may write through `variable`. */
static void pin_writers(Pinner *pinner, IrValue *variable)
{
    IrValues pointers = {0};
    for (IrValue *pointer = variable; pointer; pointer = pointers.count ? array_pop(&pointers) : NULL) {
        ir_foreach_use (use, pointer) {
            IrValue *user = use->user;
            if (user->op == IR_ACCESS || user->op == IR_COPY)
                array_push(pinner->shader->scratch, &pointers, user);
            else if (user->op != IR_LOAD)
                pin(pinner, user);
        }
    }
}

static bool is_invariant(const Pinner *pinner, const IrAnnotations *annotations, int32_t member)
{
    return ir_find_decoration(annotations, member, SpvDecorationInvariant) ||
           (pinner->pins_position && ir_decoration_literal(annotations, member, SpvDecorationBuiltIn,
                                                           UINT32_MAX) == SpvBuiltInPosition);
}

static bool has_invariant_member(const Pinner *pinner, const IrType *type)
{
    return type->contents & (IR_HOLDS_INVARIANT | (pinner->pins_position ? IR_HOLDS_POSITION : 0));
}

/* Whether the access chain picks an invariant member, or something that holds one. */
static bool reaches_invariant_member(const Pinner *pinner, const IrValue *access)
{
    const IrType *type = ir_operand(access, 0)->type->element;
    for (uint32_t i = 1; i < access->operand_count; i++) {
        uint32_t member = type->kind == IR_TYPE_STRUCT ? ir_operand(access, i)->bits : 0;
        if (type->kind == IR_TYPE_STRUCT && is_invariant(pinner, type->annotations, member))
            return true;
        type = ir_member_type(type, member);
    }
    return has_invariant_member(pinner, type);
}

static void pin_output(Pinner *pinner, IrValue *variable)
{
    if (is_invariant(pinner, variable->annotations, IR_NO_MEMBER)) {
        pin(pinner, variable);
        return;
    }
    if (!has_invariant_member(pinner, variable->type->element))
        return;
    ir_foreach_use (use, variable) {
        IrValue *user = use->user;
        if (user->op == IR_COPY || (user->op == IR_ACCESS && reaches_invariant_member(pinner, user)))
            pin_writers(pinner, user);
        else if (user->op != IR_ACCESS && user->op != IR_LOAD)
            pin(pinner, user);
    }
}

static void survey(Pinner *pinner, IrValue *instruction)
{
    Arena *scratch = pinner->shader->scratch;
    instruction->flags &= ~IR_FLAG_PINNED;
    if (instruction->flags & IR_FLAG_NO_CONTRACTION)
        pin(pinner, instruction);
    if (instruction->op == IR_RETURN)
        array_push(scratch, &pinner->returns, instruction);
    if ((instruction->op != IR_STORE && !ir_op_is_opaque(instruction->op)) ||
        !(ir_effects(instruction) & IR_EFFECT_WRITES))
        return;
    if (instruction->op != IR_STORE || !is_own_variable(ir_pointer_root(ir_operand(instruction, 0))))
        array_push(scratch, &pinner->memory_writes, instruction);
}

/* Few calls outlive inlining, so take it that each of them matters, with all that it runs. */
static void pin_calls(Pinner *pinner)
{
    IrShader *shader = pinner->shader;
    bool *is_entry = arena_array(shader->scratch, bool, shader->function_count);
    for (uint32_t i = 0; i < shader->entry_points.count; i++)
        is_entry[shader->entry_points.items[i].function->index] = true;
    ir_foreach_function (function, shader) {
        ir_foreach_block (block, function) {
            ir_foreach_instruction (instruction, block) {
                if (instruction->op == IR_CALL || !is_entry[function->index])
                    pin(pinner, instruction);
            }
        }
    }
}

bool opt_pin_arithmetic(IrShader *shader, Optimizer *optimizer)
{
    Pinner pinner = {shader, .pins_position = !opt_is_for_machine(optimizer)};
    ir_foreach_function (function, shader) {
        ir_order_blocks(function);
        ir_foreach_block (block, function) {
            ir_foreach_instruction (instruction, block)
                survey(&pinner, instruction);
        }
    }
    for (uint32_t i = 0; i < shader->variables.count; i++) {
        IrValue *variable = shader->variables.items[i];
        variable->flags &= ~IR_FLAG_PINNED;
        if (variable->type->storage == SpvStorageClassOutput)
            pin_output(&pinner, variable);
    }
    bool has_pinned = pinner.pending.count;
    if (has_pinned && shader->functions->next)
        pin_calls(&pinner);

    while (pinner.pending.count) {
        IrValue *value = array_pop(&pinner.pending);
        pin_sources(&pinner, value);
        if (is_own_variable(value))
            pin_writers(&pinner, value);
    }
    return has_pinned;
}
