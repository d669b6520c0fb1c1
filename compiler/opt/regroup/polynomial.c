/* Recursion here is bounded by the size of a polynomial, and by MOST_OPERATIONS. */
#include "opt/regroup/polynomial.h"

#include <math.h>

enum { MOST_OPERATIONS = 48 };

static bool is_sum(const Node *node)
{
    return node->is.op == NODE_MAD && node->is.c.node;
}

/* Nothing is drawn into a loop or out of one, so an instruction saved is work saved. */
static bool may_open(const Polynomial *polynomial, const Node *node, bool is_behind_shared)
{
    const Node *root = polynomial->root;
    if (node == root)
        return true;
    if (!node->is.a || polynomial->operations == MOST_OPERATIONS ||
        !domains_are_equal(node->domain, root->domain) || !graph_share_loop(polynomial->graph, node, root))
        return false;
    return node->references == 1 || (!is_behind_shared && polynomial->opened_count < MOST_OPENED &&
                                     polynomial->opening >= (is_sum(node) ? OPEN_ALL : OPEN_PRODUCTS));
}

/* Returns whether the node is shared. */
static bool open(Polynomial *polynomial, Node *node)
{
    bool is_shared = node != polynomial->root && node->references > 1;
    polynomial->operations++;
    if (is_shared)
        polynomial->opened[polynomial->opened_count++] = node;
    return is_shared;
}

static void scale(const Polynomial *polynomial, Term *term, double factor)
{
    term->coefficient = graph_multiply_constants(polynomial->root->domain, term->coefficient, factor);
}

/* `reserved` factors are still to come. */
static void multiply(Polynomial *polynomial, Term *term, Node *node, unsigned reserved, bool is_behind_shared)
{
    const Definition *is = &node->is;
    if (is->op == NODE_CONSTANT) {
        scale(polynomial, term, node->magnitude);
        return;
    }
    bool is_product = is->op == NODE_COPY || (is->op == NODE_MAD && !is->c.node);
    if (!is_product || term->count + reserved + 2 > MOST_FACTORS ||
        !may_open(polynomial, node, is_behind_shared)) {
        term->factors[term->count++] = node;
        return;
    }
    is_behind_shared |= open(polynomial, node);
    if (is->is_negated)
        scale(polynomial, term, -1);
    multiply(polynomial, term, is->a, reserved + (is->b != NULL), is_behind_shared);
    if (is->b)
        multiply(polynomial, term, is->b, reserved, is_behind_shared);
    graph_retime(polynomial->graph, node);
}

typedef struct {
    Term common;       /* multiplies each term */
    unsigned reserved; /* terms that are still to come */
    bool is_behind_shared, distributes;
} Context;

static void add_term(Polynomial *polynomial, Context context, Node *a, Node *b)
{
    Term term = context.common;
    multiply(polynomial, &term, a, b != NULL, context.is_behind_shared);
    if (b)
        multiply(polynomial, &term, b, 0, context.is_behind_shared);
    polynomial->terms[polynomial->count++] = term;
}

/* Two values that vary may cancel, as in the roots of a quadratic, and their rounded products would not. And
 * where a divisor is zero, two quotients would add up to a NaN in place of an infinity. */
static bool is_risky_to_distribute(const Term *common, const Node *sum)
{
    const Definition *is = &sum->is;
    bool is_risky = !is->c.node->is_uniform && !(is->a->is_uniform && (!is->b || is->b->is_uniform));
    for (unsigned i = 0; i < common->count; i++)
        is_risky |= common->factors[i]->is.op == NODE_RECIPROCAL;
    return is_risky && !sum->domain.is_integer;
}

static bool may_open_sum(const Polynomial *polynomial, const Context *context, const Node *node)
{
    return is_sum(node) && polynomial->count + context->reserved + 2 <= MOST_TERMS &&
           context->common.count + 2 <= MOST_FACTORS &&
           may_open(polynomial, node, context->is_behind_shared) &&
           !(context->distributes && is_risky_to_distribute(&context->common, node));
}

static void add(Polynomial *polynomial, Context context, Operand operand)
{
    Node *node = operand.node;
    if (operand.is_negated)
        scale(polynomial, &context.common, -1);
    if (!may_open_sum(polynomial, &context, node)) {
        add_term(polynomial, context, node, NULL);
        return;
    }
    context.is_behind_shared |= open(polynomial, node);
    if (!context.is_behind_shared && !context.distributes)
        context.common.place = MIN(context.common.place, node->place);
    if (node->is.is_negated)
        scale(polynomial, &context.common, -1);

    context.reserved++;
    add(polynomial, context, node->is.c);
    context.reserved--;
    if (node->is.b)
        add_term(polynomial, context, node->is.a, node->is.b);
    else
        add(polynomial, context, (Operand){.node = node->is.a});
    graph_retime(polynomial->graph, node);
}

void polynomial_read(Polynomial *polynomial, Graph *graph, Node *root, Opening opening)
{
    polynomial->graph = graph;
    polynomial->root = root;
    polynomial->opening = opening;
    polynomial->count = polynomial->operations = polynomial->opened_count = 0;
    add(polynomial, (Context){.common = {.coefficient = 1, .place = root->place}}, (Operand){.node = root});
}

static unsigned occurrences(const Term *term, const Node *factor)
{
    unsigned count = 0;
    for (unsigned i = 0; i < term->count; i++)
        count += term->factors[i] == factor;
    return count;
}

bool polynomial_distribute(Polynomial *polynomial, unsigned index)
{
    const Term *term = &polynomial->terms[index];
    if (!domain_may_distribute(polynomial->root->domain))
        return false;
    for (unsigned i = 0; i < term->count; i++) {
        Node *sum = term->factors[i];
        Context context = {*term, .distributes = true};
        context.common.factors[i] = term->factors[--context.common.count];
        /* A square that is multiplied out can come out negative. */
        if (occurrences(term, sum) > 1 || !may_open_sum(polynomial, &context, sum))
            continue;
        add(polynomial, context, (Operand){.node = sum});
        polynomial->terms[index] = polynomial->terms[--polynomial->count];
        return true;
    }
    return false;
}

static bool have_same_factors(const Term *a, const Term *b)
{
    for (unsigned i = 0; a->count == b->count && i < a->count; i++) {
        if (occurrences(a, a->factors[i]) != occurrences(b, a->factors[i]))
            return false;
    }
    return a->count == b->count;
}

bool polynomial_collect(Polynomial *polynomial)
{
    Domain domain = polynomial->root->domain;
    Term *terms = polynomial->terms;
    unsigned kept = 0;
    for (unsigned i = 0; i < polynomial->count; i++) {
        if (!graph_is_safe_constant(domain, terms[i].coefficient))
            return false;
        unsigned like = terms[i].count && !domain_may_distribute(domain) ? kept : 0;
        while (like < kept && !have_same_factors(&terms[like], &terms[i]))
            like++;
        if (like < kept)
            terms[like].coefficient =
                graph_add_constants(domain, terms[like].coefficient, terms[i].coefficient);
        else
            terms[kept++] = terms[i];
    }
    polynomial->count = 0;
    for (unsigned i = 0; i < kept; i++) {
        if (terms[i].coefficient == 0)
            continue;
        if (!graph_is_safe_constant(domain, terms[i].coefficient))
            return false;
        terms[polynomial->count++] = terms[i];
    }
    return true;
}
