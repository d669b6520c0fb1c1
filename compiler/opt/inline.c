/* Inlines from the entry points downwards, so that the work is linear in the size of the result. */
#include "ir/builder.h"
#include "ir/promises.h"
#include "opt/control_flow.h"
#include "opt/passes.h"

enum { GROWTH_LIMIT = 500000 }; /* instructions added to a module */

typedef enum { UNSEEN, OPEN, MEASURED } Visit;

typedef struct {
    Visit visit;
    ARRAY(IrFunction *) callees; /* one for each call */
    uint32_t next_callee;
    uint64_t size;       /* with all calls inlined; saturates above the limit */
    uint32_t call_count; /* of calls to this function that still exist */
    bool is_kept;
    bool is_unified;
} FunctionInfo;

typedef struct {
    IrValue *call;
    bool in_loop, in_continue;
} CallSite;

typedef struct {
    IrShader *shader;
    Optimizer *optimizer;
    FunctionInfo *functions; /* by index */
    uint64_t original_size;
    ARRAY(IrFunction *) kept;
    ARRAY(CallSite) sites;
    Words inlined_origins; /* by origin: its latest copy */
} Inliner;

static FunctionInfo *info_of(const Inliner *inliner, const IrFunction *function)
{
    return &inliner->functions[function->index];
}

static void keep(Inliner *inliner, IrFunction *function)
{
    if (!info_of(inliner, function)->is_kept)
        array_push(inliner->shader->scratch, &inliner->kept, function);
    info_of(inliner, function)->is_kept = true;
}

static void keep_named_functions(Inliner *inliner, const IrValue *instruction)
{
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        if (ir_operand(instruction, i)->op == IR_NAMED_FUNCTION)
            keep(inliner, ir_operand(instruction, i)->function);
    }
}

/* ---- The call graph ---- */

static void open_function(Inliner *inliner, IrFunction *function)
{
    FunctionInfo *info = info_of(inliner, function);
    info->visit = OPEN;
    ir_order_blocks(function);
    ir_foreach_block (block, function) {
        ir_foreach_instruction (instruction, block) {
            info->size++;
            if (instruction->op == IR_SPIRV)
                keep_named_functions(inliner, instruction);
            if (instruction->op != IR_CALL)
                continue;
            array_push(inliner->shader->scratch, &info->callees, instruction->function);
            info_of(inliner, instruction->function)->call_count++;
        }
    }
    inliner->original_size += info->size;
}

static void measure(Inliner *inliner, IrFunction *root)
{
    ARRAY(IrFunction *) path = {0};
    array_push(inliner->shader->scratch, &path, root);
    while (path.count) {
        FunctionInfo *info = info_of(inliner, path.items[path.count - 1]);
        if (info->visit == UNSEEN)
            open_function(inliner, path.items[path.count - 1]);
        if (info->next_callee == info->callees.count) {
            info->visit = MEASURED;
            path.count--;
            continue;
        }
        IrFunction *callee = info->callees.items[info->next_callee];
        if (info_of(inliner, callee)->visit == OPEN)
            ir_fail(inliner->shader, VKREFIT_INVALID, "a function calls itself");
        if (info_of(inliner, callee)->visit == UNSEEN) {
            array_push(inliner->shader->scratch, &path, callee);
            continue;
        }
        info->size = MIN(info->size + info_of(inliner, callee)->size, UINT32_MAX);
        info->next_callee++;
    }
}

/* ---- One call ---- */

/* In emitted SPIR-V, a continue construct must always reach its back edge. */
static bool fits_in_continue(IrFunction *callee)
{
    cfg_supply_merges(callee);
    ir_foreach_block (block, callee) {
        if (block->last->op == IR_EXIT || block->last->op == IR_UNREACHABLE ||
            (block->construct && !block->merge))
            return false;
    }
    return true;
}

/* SPIR-V has no other place for a Volatile or Coherent that only a parameter declares. */
static bool adds_promise(const IrValue *parameter, IrValue *argument)
{
    unsigned promises = ir_declared_promises(parameter->annotations, IR_NO_MEMBER);
    if (!promises)
        return false;
    return promises & ~ir_declared_promises(ir_pointer_root(argument)->annotations, IR_NO_MEMBER);
}

static bool has_effects_or_loops(const IrFunction *function)
{
    ir_foreach_block (block, function) {
        if (block->construct == IR_LOOP)
            return true;
        for (const IrValue *instruction = block->first; instruction != block->last;
             instruction = instruction->next) {
            bool is_own = instruction->op == IR_STORE &&
                          ir_storage_is_private(ir_operand(instruction, 0)->type->storage);
            if (instruction->op != IR_CALL && !is_own && ir_effects(instruction) & IR_EFFECT_WRITES)
                return true;
        }
    }
    return false;
}

static bool can_inline(Inliner *inliner, CallSite site)
{
    IrFunction *callee = site.call->function;
    if (callee->control & SpvFunctionControlDontInlineMask && !opt_is_for_machine(inliner->optimizer))
        return false;
    for (uint32_t i = 0; i < callee->parameters.count; i++) {
        const IrValue *parameter = callee->parameters.items[i];
        if (ir_operand(site.call, i)->type != parameter->type ||
            (!opt_is_for_machine(inliner->optimizer) && adds_promise(parameter, ir_operand(site.call, i))))
            return false;
    }
    ir_order_blocks(callee);
    if (!info_of(inliner, callee)->is_unified) {
        bool does_more_than_compute = has_effects_or_loops(callee);
        inliner->optimizer->has_early_returns |= opt_unify_returns(callee) && does_more_than_compute;
        info_of(inliner, callee)->is_unified = true;
    }
    return !site.in_continue || opt_is_for_machine(inliner->optimizer) || fits_in_continue(callee);
}

/* Queues the calls that `block` has, or will have once it is inlined at `site`. */
static void add_sites(Inliner *inliner, const IrBlock *block, CallSite site, bool is_copied)
{
    site.in_loop |= block->loop || block->construct == IR_LOOP;
    site.in_continue |= block->in_continue;
    ir_foreach_instruction (instruction, block) {
        if (instruction->op != IR_CALL)
            continue;
        site.call = is_copied ? instruction->note.value : instruction;
        info_of(inliner, instruction->function)->call_count += is_copied;
        array_push(inliner->shader->scratch, &inliner->sites, site);
    }
}

static void bind_parameters(IrValue *call)
{
    IrBuilder builder = ir_builder_before(call);
    for (uint32_t i = 0; i < call->operand_count; i++) {
        IrValue *parameter = call->function->parameters.items[i], *argument = ir_operand(call, i);
        if (parameter->flags & ~argument->flags & IR_FLAG_NON_UNIFORM) {
            argument = ir_build(&builder, IR_COPY, argument->type, 1, &argument);
            argument->flags = IR_FLAG_NON_UNIFORM;
        }
        parameter->note.value = argument;
    }
}

/* Appends the callee's blocks to the caller's. The last call takes the originals. */
static void bring_body(Inliner *inliner, CallSite site)
{
    IrFunction *caller = site.call->block->function, *callee = site.call->function;
    FunctionInfo *info = info_of(inliner, callee);
    bool is_copied = --info->call_count || info->is_kept;
    bind_parameters(site.call);
    if (is_copied)
        cfg_copy_blocks(caller, callee, 0, callee->blocks.count);
    ir_foreach_block (block, callee)
        add_sites(inliner, block, site, is_copied);
    if (is_copied)
        return;

    for (uint32_t i = 0; i < callee->parameters.count; i++)
        ir_replace_uses(callee->parameters.items[i], callee->parameters.items[i]->note.value);
    for (uint32_t i = 0; i < callee->blocks.count; i++) {
        IrBlock *block = callee->blocks.items[i];
        block->function = caller;
        block->index = caller->blocks.count;
        array_push(inliner->shader->arena, &caller->blocks, block);
    }
    callee->blocks.count = 0;
}

/* A copy of `origin`, and of the calls that it was inlined by before, within `call`. The copies for that
 * call start at `first_copy`. */
static uint32_t inlined_origin(Inliner *inliner, uint32_t origin, uint32_t call, uint32_t first_copy)
{
    IrSource *source = &inliner->shader->source;
    uint32_t *copy_of = inliner->inlined_origins.items, first_new = source->origins.count;
    for (uint32_t at = origin; at && copy_of[at] < first_copy; at = source->origins.items[at].call)
        copy_of[at] = ir_add_origin(inliner->shader->arena, source, source->origins.items[at]);
    for (uint32_t i = first_new; i < source->origins.count; i++) {
        IrOrigin *copy = &source->origins.items[i];
        copy->call = copy->call ? copy_of[copy->call] : call;
        copy->copies *= MAX(source->origins.items[call].copies, 1);
    }
    return copy_of[origin];
}

static void note_call_site(Inliner *inliner, IrBlock *body, uint32_t call)
{
    uint32_t first_copy = inliner->shader->source.origins.count;
    array_reserve(inliner->shader->scratch, &inliner->inlined_origins, first_copy);
    for (IrBlock *block = body; block; block = ir_block_at(body->function, block->index + 1)) {
        block->origin = inlined_origin(inliner, block->origin, call, first_copy);
        ir_foreach_instruction (instruction, block)
            instruction->origin = inlined_origin(inliner, instruction->origin, call, first_copy);
    }
}

static void hoist_variables(IrBlock *body, CallSite site)
{
    IrBlock *entry = body->function->blocks.items[0];
    IrBuilder builder = ir_builder_before(site.call);
    ir_foreach_instruction_safe (variable, body) {
        if (variable->op != IR_VARIABLE)
            continue;
        ir_unlink(variable);
        ir_insert(entry, entry->first, variable);
        /* Each call starts afresh, so nothing needs carrying from one iteration to the next. */
        if (site.in_loop && variable->type->element->lanes)
            ir_store(&builder, variable, ir_undefined(builder.shader, variable->type->element));
    }
}

static void inline_call(Inliner *inliner, CallSite site)
{
    IrValue *call = site.call;
    IrFunction *caller = call->block->function;
    if (call->block->construct == IR_LOOP)
        cfg_isolate_loop_header(call->block);
    IrBlock *head = call->block, *tail = cfg_split_block(call->next);
    bring_body(inliner, site);
    IrBlock *body = caller->blocks.items[tail->index + 1];
    note_call_site(inliner, body, call->origin);
    hoist_variables(body, site);

    IrValue *result = NULL;
    for (IrBlock *block = body; block; block = ir_block_at(caller, block->index + 1)) {
        if (block->last->op != IR_RETURN)
            continue;
        result = block->last->operand_count ? ir_operand(block->last, 0) : NULL;
        cfg_jump_instead(block, tail);
    }
    if (call->uses) {
        result = result ? result : ir_undefined(inliner->shader, call->type);
        ir_unlink(call);
        ir_insert(tail, tail->first, call);
        opt_replace(call, result);
    } else {
        ir_remove(call);
    }
    ir_jump(head, body);
}

static void inline_into(Inliner *inliner, IrFunction *function)
{
    if (!info_of(inliner, function)->callees.count)
        return;
    ir_order_blocks(function);
    ir_foreach_block (block, function)
        add_sites(inliner, block, (CallSite){0}, false);
    /* Last first, so that splitting a block never moves an instruction twice. */
    while (inliner->sites.count) {
        CallSite site = array_pop(&inliner->sites);
        if (can_inline(inliner, site))
            inline_call(inliner, site);
        else
            keep(inliner, site.call->function);
    }
}

bool opt_inline(IrShader *shader, Optimizer *optimizer)
{
    if (shader->functions && !shader->functions->next)
        return false;
    Inliner inliner = {shader, optimizer,
                       .functions = arena_array(shader->scratch, FunctionInfo, shader->function_count)};
    for (uint32_t i = 0; i < shader->entry_points.count; i++)
        keep(&inliner, shader->entry_points.items[i].function);
    for (uint32_t i = 0; i < shader->reflection.count; i++)
        keep_named_functions(&inliner, shader->reflection.items[i]);
    for (uint32_t i = 0; i < inliner.kept.count; i++)
        measure(&inliner, inliner.kept.items[i]);

    uint64_t size = 0;
    for (uint32_t i = 0; i < inliner.kept.count; i++)
        size += info_of(&inliner, inliner.kept.items[i])->size;
    if (size > inliner.original_size + GROWTH_LIMIT)
        ir_unsupported(shader, "inlining would add more than the limit of %d instructions", GROWTH_LIMIT);

    for (uint32_t i = 0; i < inliner.kept.count; i++)
        inline_into(&inliner, inliner.kept.items[i]);
    ir_foreach_function (function, shader) {
        if (!info_of(&inliner, function)->is_kept)
            ir_remove_function(function);
    }
    return true;
}
