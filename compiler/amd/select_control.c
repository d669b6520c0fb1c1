/* Selects structured control flow.
 *
 * A uniform branch is a branch. A divergent one narrows exec for each arm in turn, and skips an arm that no
 * lane takes. Lanes that break out of a loop stay off until its end. Code never runs with an empty exec mask:
 * the wave then jumps to the scope's `drain`, the next place where lanes come back. */
#include "amd/select.h"

#include "ir/cfg.h"

typedef enum { UNIFORM_IF, DIVERGENT_IF, DIVERGENT_BREAK, UNIFORM_LOOP, DIVERGENT_LOOP } ScopeKind;

struct AmdScope {
    ScopeKind kind;
    const IrBlock *header;
    AmdScope *outer;
    AmdScope *loop;       /* the innermost, perhaps this one */
    AmdScope *divergent;  /* the innermost that has a drain, perhaps this one; never outside `loop` */
    MachineBlock *before; /* the block that ends with the branch, or that leads into the loop */
    MachineBlock *second; /* a uniform if's false arm; a loop's first block */
    MachineBlock *merge;
    MachineBlocks drain_edges; /* the blocks on the edges to the drain */
    MachineOperand saved;      /* exec on entry */
    uint32_t ifs;              /* as in MachineBlock.flags, with this one */
    bool has_waiting_lanes;    /* this scope or one around it is divergent */
    uint32_t level;            /* how many scopes around it save exec */
    bool is_stored;            /* `saved` is in the spill area, at its level */
    bool is_displaced;         /* and has to be reloaded from there */
    MachineOperand condition;  /* of the arm that runs first, unless `is_inverted` */
    bool is_inverted;
    bool is_swapped;     /* the true arm is empty, so the false one runs first */
    bool is_in_plain_if; /* this, or a scope between it and its loop, is a DIVERGENT_IF */
    bool has_break;      /* of a DIVERGENT_IF: lanes may leave the loop inside it */
    MachineOperand gone; /* of a loop: the variable for the lanes that broke out from inside such ifs */
};

typedef struct {
    AmdSelector *selector;
    MachineBlock **ends;      /* for each IR block, the block in which it ends */
    ARRAY(AmdScope *) levels; /* the open scopes that save exec */
} Walk;

static MachineBlock *current(const Walk *walk)
{
    return walk->selector->builder.block;
}

static MachineBlock *new_block(const Walk *walk)
{
    return machine_new_block(walk->selector->machine);
}

static void enter(Walk *walk, MachineBlock *block)
{
    machine_place_block(block);
    block->flags = walk->selector->scope ? walk->selector->scope->ifs : 0;
    walk->selector->builder.block = block;
    walk->selector->epoch++;
}

static void stand_for(const Walk *walk, const IrBlock *block)
{
    current(walk)->origin = block->origin;
    current(walk)->runs_with = block;
}

static bool is_break(const IrBlock *block)
{
    return block->loop && block->last->op == IR_JUMP && block->successors.items[0] == block->loop->merge;
}

static bool has_breaking_arm(const IrBlock *header)
{
    return header->merge->predecessors.count == 1;
}

static bool is_empty_arm(const IrBlock *header, const IrBlock *block)
{
    return block->first == block->last && block->successors.items[0] == header->merge &&
           block->predecessors.items[0] == header;
}

static AmdScope *push_scope(Walk *walk, ScopeKind kind, const IrBlock *header)
{
    AmdScope *outer = walk->selector->scope;
    AmdScope *scope = walk->selector->scope = arena_new(walk->selector->machine->scratch, AmdScope);
    *scope = (AmdScope){
        .kind = kind, .header = header, .outer = outer, .before = current(walk), .merge = new_block(walk)};
    scope->ifs = outer ? outer->ifs : 0;
    if (kind == UNIFORM_LOOP || kind == DIVERGENT_LOOP)
        scope->loop = scope;
    else
        scope->ifs += kind == UNIFORM_IF ? AMD_IN_UNIFORM_IF : AMD_IN_DIVERGENT_IF;
    if (outer && !scope->loop) {
        scope->loop = outer->loop;
        scope->divergent = outer->divergent;
        scope->is_in_plain_if = outer->is_in_plain_if;
    }
    if (kind != UNIFORM_IF && kind != UNIFORM_LOOP)
        scope->divergent = scope;
    scope->is_in_plain_if |= kind == DIVERGENT_IF;
    scope->has_waiting_lanes = scope->divergent == scope || (outer && outer->has_waiting_lanes);
    return scope;
}

bool amd_has_waiting_lanes(const AmdSelector *selector)
{
    return selector->scope && selector->scope->has_waiting_lanes;
}

/* ---- Saved masks ---- */

/* Masks that the SGPRs could not hold even alone go to the spill area at once, the outermost first. Left to
 * the spiller, each would be live in every block of a deep nest, and the time would grow with its square. */
static void save_exec(Walk *walk, AmdScope *scope, MachineOperand saved)
{
    MachineProgram *machine = walk->selector->machine;
    scope->saved = saved;
    scope->level = walk->levels.count;
    array_push(machine->scratch, &walk->levels, scope);
    uint32_t room = AMD_SPARE_SGPR / saved.size;
    if (scope->level < room)
        return;
    AmdScope *outer = walk->levels.items[scope->level - room];
    if (!outer->saved.value)
        return;
    if (!outer->is_stored) {
        MachineBuilder builder = machine_after(machine_value(machine, outer->saved.value)->definition);
        machine_spill_to(&builder, outer->saved.value, outer->level * saved.size);
        uint32_t *area = &machine->spill_area.units[AMD_SCALAR_FILE];
        *area = MAX(*area, (outer->level + 1) * saved.size);
    }
    outer->is_stored = outer->is_displaced = true;
}

static MachineOperand saved_exec(Walk *walk, AmdScope *scope)
{
    if (scope->is_displaced)
        machine_reload_from(&walk->selector->builder, scope->saved.value, scope->level * scope->saved.size);
    scope->is_displaced = false;
    return scope->saved;
}

/* ---- Draining ---- */

/* Ends the block, and continues in a new one whose only logical predecessor is `logical`. */
static void drain_if_empty(Walk *walk, AmdScope *scope, MachineBlock *logical)
{
    MachineBlock *edge = new_block(walk), *next = new_block(walk);
    array_push(walk->selector->machine->scratch, &scope->drain_edges, edge);
    amd_emit_branch(&walk->selector->builder, AMD_S_CBRANCH_EXECZ, edge);
    machine_add_edge(current(walk), next, MACHINE_LINEAR);
    machine_add_edge(current(walk), edge, MACHINE_LINEAR);
    machine_add_edge(logical, next, MACHINE_LOGICAL);
    enter(walk, next);
}

static void jump_linear(Walk *walk, MachineBlock *target)
{
    amd_emit_branch(&walk->selector->builder, AMD_S_BRANCH, target);
    machine_add_edge(current(walk), target, MACHINE_LINEAR);
}

static void enter_drain(Walk *walk, AmdScope *scope, MachineBlock *drain)
{
    for (uint32_t i = 0; i < scope->drain_edges.count; i++) {
        enter(walk, scope->drain_edges.items[i]);
        current(walk)->runs_with = scope->before->runs_with;
        jump_linear(walk, drain);
    }
    scope->drain_edges.count = 0;
    enter(walk, drain);
}

/* ---- Phis ---- */

static bool is_mask(const IrValue *value)
{
    return value->type->bit_size == 1;
}

static MachineOperand phi_operand(AmdSelector *selector, const IrValue *value, bool is_vector)
{
    MachineOperand operand = amd_get(selector, value);
    if (value->op == IR_UNDEFINED)
        return machine_undefined(operand.size);
    return is_vector ? amd_uniform_source(selector->machine, operand) : operand;
}

static MachineInstruction *emit_phi(AmdSelector *selector, const IrValue *phi, unsigned file)
{
    MachineOperand result =
        amd_new_value(selector->machine, file, amd_get(selector, ir_operand(phi, 0)).size);
    MachineInstruction *instruction = machine_emit(&selector->builder, MACHINE_PHI, 1, phi->operand_count);
    machine_set_definition(instruction, 0, result.value);
    amd_set(selector, phi, result);
    return instruction;
}

/* Where lanes come together from different paths, values are in VGPRs and masks are already merged. */
static void select_merge_phis(Walk *walk, const IrBlock *merge, bool is_divergent)
{
    AmdSelector *selector = walk->selector;
    ir_foreach_phi (phi, merge) {
        if (is_divergent && is_mask(phi))
            continue;
        if (!is_divergent && phi->operand_count == 1) {
            amd_set(selector, phi, amd_get(selector, ir_operand(phi, 0)));
            continue;
        }
        bool is_vector = is_divergent;
        for (uint32_t i = 0; i < phi->operand_count; i++)
            is_vector |= amd_is_vector(amd_get(selector, ir_operand(phi, i)));
        MachineInstruction *instruction =
            emit_phi(selector, phi, is_vector ? AMD_VECTOR_FILE : AMD_SCALAR_FILE);
        for (uint32_t i = 0; i < phi->operand_count; i++)
            instruction->operands[i] = phi_operand(selector, ir_operand(phi, i), is_vector);
    }
}

/* A boolean phi's operand. In an arm of an if, the condition itself is a constant. */
static const IrValue *incoming_mask(const AmdScope *scope, const IrValue *phi, uint32_t edge)
{
    const IrValue *operand = ir_operand(phi, edge);
    if (scope->kind != DIVERGENT_IF)
        return operand;
    const IrValue *condition = ir_operand(scope->header->last, 0);
    bool is_opposite = condition->op == IR_INOT && ir_operand(condition, 0) == operand;
    if (operand != condition && !is_opposite)
        return operand;
    return ir_constant(phi->block->function->shader, phi->type, (edge == 0) != is_opposite);
}

/* The operand of a phi at an if's merge that exists before the if, which the mask can start as; or NULL. */
static const IrValue *initial_mask(const AmdScope *scope, const IrValue *phi)
{
    for (uint32_t i = 0; scope->kind == DIVERGENT_IF && i < 2; i++) {
        const IrValue *operand =
            incoming_mask(scope, phi, i == scope->is_swapped); /* the second arm's first */
        if (!operand->block || operand->block->index <= scope->header->index)
            return operand;
    }
    return NULL;
}

/* A boolean phi is a variable, to which each path contributes the bits of its own lanes. */
static void start_masks(AmdSelector *selector, const AmdScope *scope)
{
    ir_foreach_phi (phi, scope->header->merge) {
        if (!is_mask(phi))
            continue;
        const IrValue *initial = initial_mask(scope, phi);
        MachineOperand source = initial ? amd_get(selector, initial) : amd_no_lanes(selector->program);
        MachineValue variable = machine_copy(&selector->builder, amd_mask_class(selector->program), source);
        amd_set(selector, phi, machine_use(selector->machine, variable));
    }
}

static void contribute_masks(AmdSelector *selector, const AmdScope *scope, const IrBlock *from)
{
    MachineBuilder *builder = &selector->builder;
    const IrBlock *merge = scope->header->merge;
    uint32_t index = merge->first->op == IR_PHI ? ir_predecessor_index(merge, from) : 0;
    ir_foreach_phi (phi, merge) {
        if (!is_mask(phi))
            continue;
        const IrValue *value = incoming_mask(scope, phi, index), *initial = initial_mask(scope, phi);
        if (value == initial || value->op == IR_UNDEFINED)
            continue;
        MachineOperand variable = amd_get(selector, phi), lanes = amd_get(selector, value);
        MachineOperand start = initial ? amd_get(selector, initial) : amd_no_lanes(selector->program);
        if (amd_is_all_lanes(selector->program, lanes)) {
            amd_emit(builder, AMD_S_OR_MASK, variable, variable, amd_exec(selector->program));
        } else if (amd_is_all_lanes(selector->program, start) && !amd_is_constant(lanes, 0)) {
            amd_emit(builder, AMD_S_ORN2_MASK, variable, lanes, amd_exec(selector->program));
        } else if (initial && amd_is_constant(start, 0) && amd_is_clean(selector, value)) {
            MachineInstruction *copy = machine_emit(builder, MACHINE_COPY, 1, 1);
            copy->operands[0] = lanes;
            machine_set_definition(copy, 0, variable.value);
        } else if (initial && amd_is_constant(start, 0)) {
            amd_emit(builder, AMD_S_AND_MASK, variable, lanes, amd_exec(selector->program));
        } else {
            if (!amd_is_constant(start, 0))
                amd_emit(builder, AMD_S_ANDN2_MASK, variable, variable, amd_exec(selector->program));
            if (!amd_is_constant(lanes, 0))
                amd_emit(builder, AMD_S_OR_MASK, variable, variable, amd_active_mask(selector, value));
        }
    }
}

/* ---- Ifs ---- */

static void begin_uniform_if(Walk *walk, const IrBlock *header)
{
    AmdTest test = amd_test(walk->selector, ir_operand(header->last, 0));
    AmdScope *scope = push_scope(walk, UNIFORM_IF, header);
    MachineBlock *first = new_block(walk);
    scope->second = new_block(walk);
    MachineInstruction *instruction =
        amd_emit(&walk->selector->builder, AMD_BRANCH_IF, amd_absent(), test.a, test.b);
    instruction->flags |= MACHINE_TERMINATOR;
    instruction->target = scope->second;
    amd_details(instruction)->test = test.opcode;
    amd_fields(instruction)->immediate = test.is_inverted;
    machine_add_edges(scope->before, first);
    machine_add_edges(scope->before, scope->second);
    enter(walk, first);
}

static void begin_divergent_if(Walk *walk, const IrBlock *header)
{
    AmdSelector *selector = walk->selector;
    const IrValue *condition = ir_operand(header->last, 0);
    AmdScope *scope = push_scope(walk, has_breaking_arm(header) ? DIVERGENT_BREAK : DIVERGENT_IF, header);
    scope->is_swapped = is_empty_arm(header, header->successors.items[0]);
    scope->is_inverted = scope->is_swapped;
    if (scope->kind == DIVERGENT_IF) /* of a break, only that arm gets blocks */
        start_masks(selector, scope);
    if (condition->op == IR_INOT) {
        scope->is_inverted = !scope->is_inverted;
        condition = ir_operand(condition, 0);
    }
    scope->condition = amd_get(selector, condition);
    AmdOpcode narrow = scope->is_inverted ? AMD_S_ANDN1_SAVEEXEC_MASK : AMD_S_AND_SAVEEXEC_MASK;
    if (amd_starts_with_all_lanes(selector->program) && !walk->levels.count) {
        MachineBuilder *builder = &selector->builder;
        amd_emit(builder, AMD_S_MOV_MASK, amd_exec(selector->program),
                 scope->is_inverted ? amd_compute(builder, AMD_S_NOT_MASK, scope->condition)
                                    : scope->condition);
        save_exec(walk, scope, amd_all_lanes(selector->program));
    } else {
        save_exec(walk, scope, amd_compute(&selector->builder, narrow, scope->condition));
    }
    current(walk)->last->flags |= MACHINE_LOGICAL_END;
    drain_if_empty(walk, scope, scope->before);
}

/* Ends the first arm, and switches to the lanes that did not take it. */
static MachineInstruction *invert_lanes(Walk *walk, AmdScope *scope)
{
    MachineBlock *between = new_block(walk);
    between->origin = scope->before->origin;
    jump_linear(walk, between);
    enter_drain(walk, scope, between);
    between->runs_with = scope->before->runs_with;
    MachineOperand saved = saved_exec(walk, scope);
    /* If no lane has left the arm, exec tells who took it, and the condition need not stay in a register. */
    if (scope->kind == DIVERGENT_IF && !scope->has_break)
        return amd_emit(&walk->selector->builder, AMD_S_ANDN2_MASK, amd_exec(walk->selector->program), saved,
                        amd_exec(walk->selector->program));
    return amd_emit(&walk->selector->builder, scope->is_inverted ? AMD_S_AND_MASK : AMD_S_ANDN2_MASK,
                    amd_exec(walk->selector->program), saved, scope->condition);
}

static void begin_second_arm(Walk *walk, AmdScope *scope)
{
    invert_lanes(walk, scope);
    drain_if_empty(walk, scope, scope->before);
}

static void end_arm(Walk *walk, const IrBlock *last)
{
    AmdScope *scope = walk->selector->scope;
    const IrBlock *if_true = scope->header->successors.items[0];
    if (scope->kind == UNIFORM_IF)
        amd_emit_branch(&walk->selector->builder, AMD_S_BRANCH, scope->merge);
    if (scope->kind != DIVERGENT_IF || (scope->is_swapped && last == if_true))
        return;
    contribute_masks(walk->selector, scope, last);
    if (scope->is_swapped) {
        begin_second_arm(walk, scope);
        walk->ends[if_true->index] = current(walk);
        stand_for(walk, if_true);
        contribute_masks(walk->selector, scope, if_true);
    }
}

static void begin_false_arm(Walk *walk, AmdScope *scope)
{
    if (scope->kind == UNIFORM_IF)
        enter(walk, scope->second);
    else if (scope->kind == DIVERGENT_IF && !scope->is_swapped)
        begin_second_arm(walk, scope);
}

static void add_merge_edges(Walk *walk, const AmdScope *scope, bool is_divergent)
{
    const IrBlocks *predecessors = &scope->header->merge->predecessors;
    for (uint32_t i = 0; i < predecessors->count; i++) {
        MachineBlock *end = walk->ends[predecessors->items[i]->index];
        machine_add_edge(end, scope->merge, MACHINE_LOGICAL);
        if (!is_divergent)
            machine_add_edge(end, scope->merge, MACHINE_LINEAR);
    }
}

/* Ends an if that lanes may have left for good, so that none may be left. */
static void continue_after_break(Walk *walk, const AmdScope *scope, MachineBlock *logical)
{
    AmdScope *outer = scope->outer->divergent;
    if (!outer)
        machine_internal_error(walk->selector->machine, "a divergent break from a uniform loop");
    outer->has_break = true;
    drain_if_empty(walk, outer, logical);
}

static void end_construct(Walk *walk, AmdScope *scope)
{
    AmdSelector *selector = walk->selector;
    MachineBuilder *builder = &selector->builder;
    const IrBlock *merge = scope->header->merge;
    selector->scope = scope->outer;
    walk->levels.count -= scope->divergent == scope;
    if (scope->kind == DIVERGENT_BREAK) {
        amd_details(invert_lanes(walk, scope))->marks |= AMD_ENDS_BREAK;
        continue_after_break(walk, scope, scope->before);
        select_merge_phis(walk, merge, false);
        return;
    }

    bool is_divergent = scope->divergent == scope;
    if (scope->kind == DIVERGENT_IF)
        jump_linear(walk, scope->merge);
    add_merge_edges(walk, scope, is_divergent);
    enter_drain(walk, scope, scope->merge);
    select_merge_phis(walk, merge, is_divergent);
    if (scope->kind == DIVERGENT_IF && scope->has_break) {
        scope->merge->origin = scope->before->origin; /* the wave gets here even if all its lanes broke out */
        amd_emit(builder, AMD_S_ANDN2_MASK, amd_exec(selector->program), saved_exec(walk, scope),
                 scope->loop->gone)
            ->flags |= MACHINE_LOGICAL_START;
        continue_after_break(walk, scope, current(walk));
    } else if (is_divergent) {
        amd_emit(builder, AMD_S_MOV_MASK, amd_exec(selector->program), saved_exec(walk, scope))->flags |=
            MACHINE_LOGICAL_START;
    }
}

static void begin_if(Walk *walk, const IrBlock *header)
{
    const AmdScope *outer = walk->selector->scope;
    /* Lanes that wait in an outer if keep the loop going, even if all those here break. */
    bool others_wait = has_breaking_arm(header) && outer->divergent && outer->divergent != outer->loop;
    if (others_wait || lower_is_divergent(walk->selector->lowering, header->last))
        begin_divergent_if(walk, header);
    else
        begin_uniform_if(walk, header);
}

/* ---- Loops ---- */

static void begin_loop(Walk *walk, const IrBlock *header)
{
    AmdSelector *selector = walk->selector;
    bool is_divergent = lower_loop_is_divergent(selector->lowering, header);
    AmdScope *scope = push_scope(walk, is_divergent ? DIVERGENT_LOOP : UNIFORM_LOOP, header);
    if (is_divergent) {
        save_exec(walk, scope, amd_compute(&selector->builder, AMD_S_MOV_MASK, amd_exec(selector->program)));
        start_masks(selector, scope);
    }
    scope->second = new_block(walk);
    machine_add_edges(scope->before, scope->second);
    enter(walk, scope->second);
    ir_foreach_phi (phi, header) {
        bool suits_sgpr = phi->type->kind == IR_TYPE_INT ||
                          (selector->program->chip->has_scalar_floats && phi->type->bit_size < 64);
        bool is_counter = suits_sgpr && !lower_is_divergent(selector->lowering, phi);
        bool is_scalar =
            is_mask(phi) || (is_counter && !amd_is_vector(amd_get(selector, ir_operand(phi, 0))));
        emit_phi(selector, phi, is_scalar ? AMD_SCALAR_FILE : AMD_VECTOR_FILE)->operands[0] =
            phi_operand(selector, ir_operand(phi, 0), !is_scalar);
    }
}

static void select_break(Walk *walk, const IrBlock *from)
{
    AmdSelector *selector = walk->selector;
    AmdScope *scope = selector->scope, *loop = scope->loop;
    if (loop->kind == UNIFORM_LOOP) {
        amd_emit_branch(&walk->selector->builder, AMD_S_BRANCH, loop->merge);
        return;
    }
    contribute_masks(selector, loop, from);
    if (scope->is_in_plain_if) {
        if (!loop->gone.value) {
            MachineBuilder before = machine_at_exit(loop->before, MACHINE_LINEAR);
            loop->gone =
                machine_use(selector->machine, machine_copy(&before, amd_mask_class(selector->program),
                                                            amd_no_lanes(selector->program)));
        }
        amd_emit(&selector->builder, AMD_S_OR_MASK, loop->gone, loop->gone, amd_exec(selector->program));
    }
    if (scope->kind == UNIFORM_IF)
        jump_linear(walk, loop->merge);
}

static void select_back_edge(Walk *walk, const AmdScope *loop)
{
    AmdSelector *selector = walk->selector;
    ir_foreach_phi (phi, loop->header) {
        MachineOperand result = amd_get(selector, phi),
                       next = phi_operand(selector, ir_operand(phi, 1), amd_is_vector(result));
        if (!amd_is_vector(result) && amd_is_vector(next))
            next = amd_copy_to(&selector->builder, AMD_SCALAR_FILE, next);
        machine_value(selector->machine, result.value)->definition->operands[1] = next;
    }
    amd_emit_branch(&walk->selector->builder, AMD_S_BRANCH, loop->second);
    machine_add_edges(current(walk), loop->second);
}

/* ---- The walk ---- */

/* Whether it is an empty arm that gets no block of its own, or not yet. */
static bool is_passed_over(const AmdScope *scope, const IrBlock *block)
{
    if (!scope || !is_empty_arm(scope->header, block))
        return false;
    return scope->kind == DIVERGENT_BREAK ||
           (scope->is_swapped && block == scope->header->successors.items[0]);
}

static void begin_block(Walk *walk, const IrBlock *block)
{
    AmdScope *scope = walk->selector->scope;
    if (scope && block == scope->header->merge)
        end_construct(walk, scope);
    else if (scope && scope->loop != scope && block == scope->header->successors.items[1])
        begin_false_arm(walk, scope);
    if (block->construct == IR_LOOP)
        begin_loop(walk, block);
    if (!is_passed_over(walk->selector->scope, block))
        stand_for(walk, block);
}

static void end_block(Walk *walk, const IrBlock *block)
{
    AmdScope *scope = walk->selector->scope;
    amd_try_to_stop_helpers(walk->selector);
    walk->ends[block->index] = current(walk);
    if (block->last->op == IR_BRANCH)
        begin_if(walk, block);
    else if (!scope)
        return;
    else if (is_break(block))
        select_break(walk, block);
    else if (scope->loop == scope && block == scope->header->continue_target)
        select_back_edge(walk, scope);
    else if (block->successors.items[0] == scope->header->merge)
        end_arm(walk, block);
}

void amd_select_function(AmdSelector *selector)
{
    IrFunction *function = selector->lowering->function;
    Walk walk = {
        .selector = selector,
        .ends = arena_array(selector->machine->scratch, MachineBlock *, function->blocks.count),
    };
    ir_foreach_block (block, function) {
        begin_block(&walk, block);
        amd_select_block(selector, block);
        end_block(&walk, block);
    }
}
