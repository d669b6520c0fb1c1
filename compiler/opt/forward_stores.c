/* For memory that only this invocation sees, and that could not become SSA values: replaces a load by the
 * value last stored or loaded there, and removes a store that is overwritten unread. */
#include "opt/passes.h"

enum { MOST_FACTS = 16 };

typedef struct {
    IrValue *pointer, *value;
    IrValue *unread_store; /* or NULL */
} Fact;

typedef struct {
    bool outputs_are_shared;
    Fact facts[MOST_FACTS];
    uint32_t count, oldest;
} Memory;

static bool has_shared_outputs(const IrShader *shader)
{
    for (uint32_t i = 0; i < shader->entry_points.count; i++) {
        VkrefitStage stage = shader->entry_points.items[i].stage;
        if (stage == VKREFIT_STAGE_TESS_CONTROL || stage == VKREFIT_STAGE_TASK || stage == VKREFIT_STAGE_MESH)
            return true;
    }
    return false;
}

static bool is_private_storage(const Memory *memory, SpvStorageClass storage)
{
    return ir_storage_is_private(storage) ||
           (storage == SpvStorageClassOutput && !memory->outputs_are_shared);
}

/* The variable that `pointer` is, or is one access chain away from; else NULL. */
static const IrValue *variable_of(const IrValue *pointer)
{
    const IrValue *root = pointer->op == IR_ACCESS ? ir_operand(pointer, 0) : pointer;
    return root->op == IR_VARIABLE && !(root->flags & IR_FLAG_VOLATILE) ? root : NULL;
}

static bool may_overlap(const IrValue *a, const IrValue *b)
{
    if (variable_of(a) != variable_of(b))
        return false;
    if (a->op != IR_ACCESS || b->op != IR_ACCESS)
        return true;
    for (uint32_t i = 1; i < MIN(a->operand_count, b->operand_count); i++) {
        const IrValue *x = ir_operand(a, i), *y = ir_operand(b, i);
        if (x->op == IR_CONSTANT && y->op == IR_CONSTANT && x->bits != y->bits)
            return false;
    }
    return true;
}

static void learn(Memory *memory, Fact fact)
{
    uint32_t slot = memory->count < MOST_FACTS ? memory->count++ : memory->oldest++ % MOST_FACTS;
    memory->facts[slot] = fact;
}

static bool forward_to_load(Memory *memory, IrValue *load)
{
    IrValue *pointer = ir_operand(load, 0);
    for (uint32_t i = 0; i < memory->count; i++) {
        if (memory->facts[i].pointer == pointer) {
            opt_replace(load, memory->facts[i].value);
            return true;
        }
    }
    for (uint32_t i = 0; i < memory->count; i++) {
        if (may_overlap(memory->facts[i].pointer, pointer))
            memory->facts[i].unread_store = NULL;
    }
    if (!(load->flags & IR_FLAG_RELAXED))
        learn(memory, (Fact){pointer, load, NULL});
    return false;
}

static bool record_store(Memory *memory, IrValue *store)
{
    IrValue *pointer = ir_operand(store, 0);
    bool progress = false;
    for (uint32_t i = memory->count; i-- > 0;) {
        Fact *fact = &memory->facts[i];
        if (!may_overlap(fact->pointer, pointer))
            continue;
        if (fact->unread_store && (fact->pointer == pointer || pointer->op == IR_VARIABLE)) {
            ir_remove(fact->unread_store);
            progress = true;
        }
        *fact = memory->facts[--memory->count];
    }
    learn(memory, (Fact){pointer, ir_operand(store, 1), store});
    return progress;
}

static bool visit(Memory *memory, IrValue *instruction)
{
    if (instruction->op == IR_LOAD || instruction->op == IR_STORE) {
        const IrValue *pointer = ir_operand(instruction, 0);
        if (!is_private_storage(memory, pointer->type->storage))
            return false;
        if (variable_of(pointer) && !instruction->spirv && !(instruction->flags & IR_FLAG_VOLATILE))
            return instruction->op == IR_LOAD ? forward_to_load(memory, instruction)
                                              : record_store(memory, instruction);
        memory->count = 0;
    } else if (ir_op_is_opaque(instruction->op) &&
               ir_effects(instruction) & (IR_EFFECT_READS | IR_EFFECT_WRITES)) {
        memory->count = 0;
    }
    return false;
}

/* A lowered shader has none. */
static bool has_variables(const IrFunction *function)
{
    const IrValues *globals = &function->shader->variables;
    for (uint32_t i = 0; i < globals->count; i++) {
        if (globals->items[i]->uses)
            return true;
    }
    ir_foreach_instruction (instruction, function->blocks.items[0]) {
        if (instruction->op == IR_VARIABLE)
            return true;
    }
    return false;
}

bool opt_forward_stores(IrFunction *function, Optimizer *optimizer)
{
    (void)optimizer;
    if (!has_variables(function))
        return false;
    Memory memory = {.outputs_are_shared = has_shared_outputs(function->shader)};
    bool progress = false;
    ir_foreach_block (block, function) {
        if (block->predecessors.count != 1 || block->predecessors.items[0]->index + 1 != block->index)
            memory.count = 0;
        for (uint32_t i = 0; i < memory.count; i++)
            memory.facts[i].unread_store = NULL;
        ir_foreach_instruction_safe (instruction, block)
            progress |= visit(&memory, instruction);
    }
    return progress;
}
