/* An entry function runs once an invocation, so a Private variable that only it uses is as good as local. */
#include "ir/builder.h"
#include "opt/passes.h"
#include "opt/variables.h"
#include "util/bitset.h"

/* The one function with uses of `variable`, or NULL. */
static IrFunction *only_user(const IrValue *variable)
{
    IrFunction *function = NULL;
    ir_foreach_use (use, variable) {
        if (!use->user->block || (function && use->user->block->function != function))
            return NULL;
        function = use->user->block->function;
    }
    return function;
}

static void localize(IrValue *variable, IrFunction *function)
{
    IrShader *shader = function->shader;
    IrBuilder builder = ir_builder_before(function->blocks.items[0]->first);
    IrValue *local = ir_local_variable(function, variable->type->element);
    local->flags = variable->flags & (IR_FLAG_RELAXED | IR_FLAG_PINNED);
    local->annotations = variable->annotations;
    ir_replace_uses(variable, local);
    ir_foreach_use (use, local) {
        IrValue *access = use->user;
        if (access->op == IR_ACCESS) {
            access->type = ir_pointer_type(shader, SpvStorageClassFunction, access->type->element);
            access->declared_type = NULL;
        }
    }
    if (variable->operand_count)
        ir_store(&builder, local, ir_operand(variable, 0));
}

static bool simplify(IrValue *variable, const Bitset *entry_functions)
{
    VariableUses uses = opt_survey_variable(variable);
    if (uses.escapes)
        return false;
    /* A table that is never written stays global, where no driver can mistake it for scratch memory. */
    if (variable->operand_count && !uses.whole_stores && !uses.partial_stores)
        return opt_fold_loads(variable, ir_operand(variable, 0));
    IrFunction *function = only_user(variable);
    if (!function || !bitset_has(entry_functions, function->index))
        return false;
    localize(variable, function);
    return true;
}

bool opt_localize_variables(IrShader *shader, Optimizer *optimizer)
{
    (void)optimizer;
    Bitset entry_functions = bitset_new(shader->scratch, shader->function_count);
    for (uint32_t i = 0; i < shader->entry_points.count; i++)
        bitset_add(&entry_functions, shader->entry_points.items[i].function->index);

    bool progress = false;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < shader->variables.count; i++) {
        IrValue *variable = shader->variables.items[i];
        bool is_private = variable->type->storage == SpvStorageClassPrivate;
        if (is_private)
            progress |= simplify(variable, &entry_functions);
        if (!is_private || variable->uses)
            shader->variables.items[kept++] = variable;
    }
    shader->variables.count = kept;
    return progress;
}
