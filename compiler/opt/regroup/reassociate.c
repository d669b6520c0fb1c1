/* Regroups scalar sums and products: takes them into a graph, lets the search lower its cost, and writes them
 * again. An instruction's note is its Import. */
#include "ir/builder.h"
#include "ir/cfg.h"
#include "ir/float_bits.h"
#include "opt/passes.h"
#include "opt/regroup/graph.h"
#include "opt/regroup/regroup.h"

#include <math.h>

typedef struct {
    Operand operand; /* what stands for the instruction; absent until a leaf is first used */
    uint32_t place;
    bool is_regrouped, is_result;
} Import;

typedef struct {
    IrShader *shader;
    const Optimizer *optimizer;
    Graph graph;
    Bitset uniform;
    Node **outside_leaves; /* by value, for those in no block */
} Pass;

static Import *import_of(const IrValue *instruction)
{
    return instruction->note.data;
}

/* ---- Reading ---- */

static bool has_constant_operand(const IrValue *instruction)
{
    return ir_operand(instruction, 0)->op == IR_CONSTANT || ir_operand(instruction, 1)->op == IR_CONSTANT;
}

/* A driver turns x + 1 < 0 into x < -1. */
static bool folds_into_comparison(const IrValue *sum)
{
    const IrValue *user = ir_has_one_use(sum) ? sum->uses->user : NULL;
    return user && (user->op == IR_FLT || user->op == IR_FGE) && has_constant_operand(sum) &&
           has_constant_operand(user);
}

static bool is_regrouped(const Pass *pass, const IrValue *instruction)
{
    if (instruction->type->lanes != 1)
        return false;
    switch (instruction->op) {
    case IR_FADD:
    case IR_FSUB:
        return !folds_into_comparison(instruction) && regroup_may_change(pass->optimizer, instruction, 0);
    case IR_FMUL:
    case IR_FNEG: return regroup_may_change(pass->optimizer, instruction, 0);
    case IR_FDIV: return regroup_may_change(pass->optimizer, instruction, IR_FREEDOM_RECIP);
    case IR_ISHL:
        return ir_operand(instruction, 1)->op == IR_CONSTANT && ir_operand(instruction, 1)->bits < 31 &&
               regroup_may_change(pass->optimizer, instruction, 0);
    case IR_IADD:
    case IR_ISUB:
    case IR_IMUL:
    case IR_INEG: return regroup_may_change(pass->optimizer, instruction, 0);
    default: return false;
    }
}

static Domain domain_of(const IrValue *instruction)
{
    if (instruction->type->scalar_kind == IR_TYPE_INT)
        return (Domain){.is_integer = true};
    return (Domain){.flags = instruction->flags & IR_FLAG_RELAXED, .freedoms = instruction->freedoms};
}

static Operand read_operand(Pass *pass, const IrValue *instruction, uint32_t index)
{
    IrValue *value = ir_operand(instruction, index);
    if (value->op == IR_CONSTANT) {
        Domain domain = domain_of(instruction);
        double number = domain.is_integer ? (int32_t)value->bits : ir_float_from_bits(value->bits, 32);
        if (graph_is_safe_constant(domain, number))
            return graph_constant(&pass->graph, number);
    }
    Node **node = value->block ? &import_of(value)->operand.node : &pass->outside_leaves[value->index];
    if (!*node)
        *node = graph_leaf(&pass->graph, value, value->block ? import_of(value)->place : 0,
                           regroup_is_uniform(&pass->uniform, value));
    return value->block ? import_of(value)->operand : (Operand){.node = *node};
}

static bool adds(const IrValue *instruction)
{
    IrOp op = instruction->op;
    return op == IR_FADD || op == IR_FSUB || op == IR_IADD || op == IR_ISUB;
}

/* A driver fuses a float product into its users if all of them add. */
static void note_fusable(IrValue *product, Bitset *fusable)
{
    ir_foreach_use (use, product) {
        const IrValue *user = use->user;
        if (user->op == IR_FNEG && ir_has_one_use(user))
            user = user->uses->user;
        if (!adds(user))
            return;
    }
    if (product->type->scalar_kind == IR_TYPE_FLOAT || ir_has_one_use(product))
        bitset_add(fusable, import_of(product)->place);
}

static Definition read_sum(const Pass *pass, const IrValue *sum, Operand a, Operand c, const Bitset *fusable)
{
    const Graph *graph = &pass->graph;
    for (unsigned side = 0; side < 2; side++) {
        Operand product = side ? a : c, addend = side ? c : a;
        const Node *node = product.node;
        if (node->is.b && !node->is.c.node && bitset_has(fusable, node->place) &&
            graph_block(graph, node->place) == sum->block &&
            domains_are_equal(node->domain, domain_of(sum)) && (addend.node->is_uniform || !node->is_uniform))
            return graph_mad((Operand){node->is.a, product.is_negated != node->is.is_negated},
                             (Operand){.node = node->is.b}, addend);
    }
    return graph_mad(a, (Operand){0}, c);
}

static Operand read_reciprocal(Graph *graph, Operand divisor, Domain domain, uint32_t place)
{
    if (divisor.node->is.op == NODE_CONSTANT && graph_is_safe_constant(domain, 1 / divisor.node->magnitude))
        return negated_if(graph_constant(graph, (float)(1 / divisor.node->magnitude)), divisor.is_negated);
    Definition definition = {NODE_RECIPROCAL, .a = divisor.node};
    Operand found = graph_find(graph, &definition, domain, place);
    if (!found.node) {
        /* Live from here on, so that other divisions find it. */
        found.node = graph_new(graph, definition, domain, place);
        graph_retain(graph, found.node);
    }
    return negated_if(found, divisor.is_negated);
}

static Operand read_instruction(Pass *pass, IrValue *instruction, Bitset *fusable)
{
    Graph *graph = &pass->graph;
    Domain domain = domain_of(instruction);
    uint32_t place = import_of(instruction)->place;
    IrOp op = instruction->op;
    Operand a = read_operand(pass, instruction, 0);
    if (op == IR_FNEG || op == IR_INEG)
        return negated_if(a, true);
    Operand b = op == IR_ISHL ? graph_constant(graph, 1U << ir_operand(instruction, 1)->bits)
                              : read_operand(pass, instruction, 1);
    if (op == IR_FDIV)
        b = read_reciprocal(graph, b, domain, place);
    if (op == IR_FDIV && a.node->is.op == NODE_CONSTANT && a.node->magnitude == 1)
        return negated_if(b, a.is_negated);
    if (!adds(instruction))
        note_fusable(instruction, fusable);
    Definition definition =
        adds(instruction)
            ? read_sum(pass, instruction, a, negated_if(b, op == IR_FSUB || op == IR_ISUB), fusable)
            : graph_mad(a, b, (Operand){0});
    return (Operand){.node = graph_new(graph, definition, domain, place)};
}

static void number_instructions(Pass *pass, IrFunction *function)
{
    Graph *graph = &pass->graph;
    ir_foreach_block (block, function) {
        ir_foreach_instruction (instruction, block) {
            Import *import = instruction->note.data = arena_new(graph->arena, Import);
            import->place = graph->instructions.count;
            import->is_regrouped = is_regrouped(pass, instruction);
            array_push(graph->arena, &graph->instructions, instruction);
        }
    }
}

static void read_function(Pass *pass, IrFunction *function)
{
    Graph *graph = &pass->graph;
    number_instructions(pass, function);
    graph_start(graph);
    Bitset fusable = bitset_new(graph->arena, graph->instructions.count);
    array_foreach (IrValue *, instruction, &graph->instructions) {
        Import *import = import_of(*instruction);
        if (!import->is_regrouped)
            continue;
        import->operand = read_instruction(pass, *instruction, &fusable);
        ir_foreach_use (use, *instruction)
            import->is_result |= !import_of(use->user)->is_regrouped;
        if (!import->is_result)
            continue;
        /* Twice, since it must not be taken for the private part of one expression. */
        graph_retain(graph, import->operand.node);
        graph_retain(graph, import->operand.node);
        array_push(graph->arena, &graph->results, import->operand.node);
    }
}

/* ---- Writing ---- */

static IrValue *value_of(IrBuilder *builder, Operand operand, bool is_integer)
{
    const Node *node = operand.node;
    if (node->is.op == NODE_CONSTANT) {
        double number = operand.is_negated ? -node->magnitude : node->magnitude;
        return is_integer ? ir_constant(builder->shader, ir_int_type(builder->shader, 32), (int64_t)number)
                          : ir_float_constant(builder->shader, ir_float_type(builder->shader, 32), number);
    }
    if (operand.is_negated == node->is_written_negated)
        return node->value;
    return ir_arithmetic(builder, is_integer ? IR_INEG : IR_FNEG, node->value);
}

static IrValue *write_product(IrBuilder *builder, Node *a, Node *b, bool is_negated, bool is_integer)
{
    /* A division stays one, which some devices round better. A constant takes the sign. */
    bool swaps = a->is.op == NODE_RECIPROCAL || b->is.op == NODE_CONSTANT;
    Operand first = {swaps ? b : a, is_negated}, second = {swaps ? a : b, false};
    bool divides = second.node->is.op == NODE_RECIPROCAL;
    if (divides)
        second = (Operand){second.node->is.a, second.node->is.is_negated};
    first.is_negated ^= second.is_negated != second.node->is_written_negated;
    second.is_negated = second.node->is_written_negated;
    IrValue *left = value_of(builder, first, is_integer), *right = value_of(builder, second, is_integer);
    return ir_arithmetic(builder, divides ? IR_FDIV : is_integer ? IR_IMUL : IR_FMUL, left, right);
}

static IrValue *write_definition(IrBuilder *builder, const Node *node)
{
    const Definition *is = &node->is;
    bool is_integer = node->domain.is_integer, is_negated = is->is_negated != node->is_written_negated;
    builder->flags = node->domain.flags;
    builder->freedoms = node->domain.freedoms;
    IrValue *first = is->b ? write_product(builder, is->a, is->b, is_negated, is_integer)
                           : value_of(builder, (Operand){is->a, is_negated}, is_integer);
    if (is->op == NODE_RECIPROCAL)
        return ir_arithmetic(builder, IR_FDIV, ir_float_constant(builder->shader, first->type, 1), first);
    if (!is->c.node)
        return first;
    IrValue *addend = value_of(builder, negated_if(is->c, is_negated), is_integer);
    return ir_arithmetic(builder, is_integer ? IR_IADD : IR_FADD, first, addend);
}

static Node *unwritten_operand(const Node *node)
{
    Node *operands[] = {node->is.c.node, node->is.a, node->is.b};
    for (size_t i = 0; i < ARRAY_SIZE(operands); i++) {
        if (operands[i] && operands[i]->is.a && !operands[i]->value)
            return operands[i];
    }
    return NULL;
}

/* An operand whose own place is later in the block comes forward. */
static void write_node(Graph *graph, IrBuilder *builder, Node *wanted)
{
    if (wanted->is.a && !wanted->value)
        array_push(graph->arena, &graph->pending, wanted);
    while (graph->pending.count) {
        Node *node = graph->pending.items[graph->pending.count - 1], *operand = unwritten_operand(node);
        if (operand) {
            array_push(graph->arena, &graph->pending, operand);
        } else {
            node->value = write_definition(builder, node);
            graph->pending.count--;
        }
    }
}

static void write_function(Graph *graph)
{
    Nodes *at = arena_array(graph->arena, Nodes, graph->instructions.count);
    for (uint32_t i = 0; i < graph->bucket_count; i++) {
        for (Node *node = graph->buckets[i]; node; node = node->next) {
            node->is_written_negated = node->is.is_negated;
            array_push(graph->arena, &at[node->place], node);
        }
    }
    /* Negation is free only on the operands of arithmetic. */
    array_foreach (IrValue *, instruction, &graph->instructions) {
        const Import *import = import_of(*instruction);
        if (import->is_result && import->operand.node->is.a)
            import->operand.node->is_written_negated = import->operand.is_negated;
    }
    for (uint32_t place = 0; place < graph->instructions.count; place++) {
        IrValue *instruction = graph->instructions.items[place];
        const Import *import = import_of(instruction);
        IrBuilder builder = ir_builder_before(instruction);
        array_foreach (Node *, node, &at[place])
            write_node(graph, &builder, *node);
        if (!import->is_result)
            continue;
        write_node(graph, &builder, import->operand.node);
        builder = ir_builder_before(instruction);
        ir_replace_uses(instruction, value_of(&builder, import->operand, domain_of(instruction).is_integer));
    }
}

bool opt_reassociate(IrFunction *function, Optimizer *optimizer)
{
    Arena *scratch = function->shader->scratch;
    Pass pass = {
        function->shader,
        optimizer,
        {.arena = scratch, .costs = &optimizer->recipe->costs},
        regroup_find_uniform(function),
        arena_array(scratch, Node *, function->shader->value_count),
    };
    pass.graph.timings = regroup_estimate_timing(function, &pass.uniform);
    read_function(&pass, function);
    int64_t before = pass.graph.cost;
    graph_improve(&pass.graph);
    if (pass.graph.cost == before)
        return false;
    optimizer->saving += before - pass.graph.cost;
    write_function(&pass.graph);
    return true;
}
