/* Builds a polynomial from multiply-adds. Every choice here is a guess, whose price the search then checks.
 * Recursion takes a factor out of each term at each level. */
#include "opt/regroup/polynomial.h"

#include <math.h>

typedef struct {
    Graph *graph;
    Node *root;
    const Demand *demand;
} Synthesis;

/* Its terms' coefficients are 1 or -1: any other has become a factor. */
typedef struct {
    unsigned count;
    Term terms[MOST_TERMS];
} Sum;

static Sum sum_of(const Polynomial *polynomial)
{
    Sum sum;
    sum.count = polynomial->count;
    for (unsigned i = 0; i < sum.count; i++) {
        Term *term = &sum.terms[i];
        *term = polynomial->terms[i];
        if (fabs(term->coefficient) != 1 || !term->count)
            term->factors[term->count++] = graph_constant(polynomial->graph, term->coefficient).node;
        term->coefficient = copysign(1, term->coefficient);
    }
    return sum;
}

static Operand signed_factor(const Term *term, unsigned index)
{
    return index < term->count ? (Operand){term->factors[index], index == 0 && term->coefficient < 0}
                               : (Operand){0};
}

static Definition product_of(Node *a, Node *b)
{
    return graph_mad((Operand){.node = a}, (Operand){.node = b}, (Operand){0});
}

/* `term` has one or two factors, and `addend` one. */
static Definition term_plus(const Term *term, const Term *addend)
{
    return graph_mad(signed_factor(term, 0), signed_factor(term, 1), signed_factor(addend, 0));
}

static bool is_uniform(const Term *term)
{
    for (unsigned i = 0; i < term->count; i++) {
        if (!term->factors[i]->is_uniform)
            return false;
    }
    return true;
}

static void remove_term(Sum *sum, unsigned index)
{
    for (sum->count--; index < sum->count; index++)
        sum->terms[index] = sum->terms[index + 1];
}

/* ---- Demand ---- */

static uint8_t *counter_of(const Demand *demand, Definition definition)
{
    return &demand->counts[graph_hash(&definition) & (demand->size - 1)];
}

static void count_pair(Demand *demand, Definition definition)
{
    uint8_t *counter = counter_of(demand, definition);
    *counter += *counter < UINT8_MAX;
}

void demand_add(Demand *demand, const Polynomial *polynomial)
{
    Sum sum = sum_of(polynomial);
    for (const Term *term = sum.terms; term < sum.terms + sum.count; term++) {
        for (unsigned i = 1; i < term->count; i++) {
            for (unsigned j = 0; j < i; j++)
                count_pair(demand, product_of(term->factors[i], term->factors[j]));
        }
        for (const Term *other = sum.terms; term->count == 1 && other < term; other++) {
            if (other->count == 1)
                count_pair(demand, term_plus(term, other));
        }
    }
}

/* ---- Operations ---- */

static Operand find(const Synthesis *synthesis, Definition definition)
{
    return graph_find(synthesis->graph, &definition, synthesis->root->domain, synthesis->root->place);
}

static int32_t ready_of(const Synthesis *synthesis, const Term *term)
{
    int32_t ready = 0;
    for (unsigned i = 0; i < term->count; i++)
        ready = MAX(ready, graph_ready(synthesis->graph, term->factors[i], term->place));
    return ready;
}

/* A term of one factor. */
static Term build(const Synthesis *synthesis, Definition definition, uint32_t place)
{
    Operand result = find(synthesis, definition);
    const Node *root = synthesis->root;
    if (!result.node)
        result.node = graph_new(synthesis->graph, definition, root->domain, place);
    else if (result.node->place > place)
        place = graph_share_loop(synthesis->graph, result.node, root) ? MIN(result.node->place, root->place)
                                                                      : root->place;
    return (Term){result.is_negated ? -1 : 1, place, 1, {result.node}};
}

/* The least is the demand of a single expression. */
enum { WORTH_NOTHING = 2, WORTH_UNIFORM = 1 << 10, WORTH_EXISTING = 1 << 11 };

/* What speaks for doing this operation before others: it is there already, it is cheap, or others want it. */
static unsigned worth_of(const Synthesis *synthesis, Definition definition, bool is_uniform)
{
    if (find(synthesis, definition).node)
        return WORTH_EXISTING;
    bool is_cheap = is_uniform && synthesis->graph->costs->uniform < OPT_COST_OF_INSTRUCTION;
    return (is_cheap ? WORTH_UNIFORM : 0) + MAX(*counter_of(synthesis->demand, definition), WORTH_NOTHING);
}

static void multiply_best_pair(const Synthesis *synthesis, Term *term)
{
    unsigned best = 0, first = 0, second = 1;
    int32_t earliest = 0;
    for (unsigned j = 1; j < term->count; j++) {
        for (unsigned i = 0; i < j; i++) {
            Node *a = term->factors[i], *b = term->factors[j];
            unsigned worth = worth_of(synthesis, product_of(a, b), a->is_uniform && b->is_uniform);
            /* Other things being equal a constant comes last, where a driver may fold it into the user. */
            int32_t ready = a->is.op == NODE_CONSTANT || b->is.op == NODE_CONSTANT;
            if (synthesis->graph->costs->delay)
                ready += ready_of(synthesis, &(Term){.place = term->place, .count = 2, .factors = {a, b}});
            if (worth > best || (worth == best && ready < earliest)) {
                best = worth;
                earliest = ready;
                first = i;
                second = j;
            }
        }
    }
    Term product = build(synthesis, product_of(term->factors[first], term->factors[second]), term->place);
    term->coefficient *= product.coefficient;
    term->place = product.place;
    term->factors[first] = product.factors[0];
    term->factors[second] = term->factors[--term->count];
}

static void multiply_down_to(const Synthesis *synthesis, Term *term, unsigned count)
{
    while (term->count > count)
        multiply_best_pair(synthesis, term);
}

static Term add_terms(const Synthesis *synthesis, const Term *term, const Term *addend)
{
    bool is_ready = addend->factors[0]->place < term->place;
    return build(synthesis, term_plus(term, addend),
                 is_ready ? term->place : MAX(term->place, addend->place));
}

/* Adds two terms whose sum exists, or is wanted elsewhere too. */
static bool add_best_pair(const Synthesis *synthesis, Sum *sum)
{
    unsigned best = WORTH_NOTHING, first = 0, second = 0;
    for (unsigned j = 0; j < sum->count; j++) {
        for (unsigned i = 0; sum->terms[j].count == 1 && i < sum->count; i++) {
            const Term *term = &sum->terms[i], *addend = &sum->terms[j];
            if (term->count == 1 && i >= j)
                continue;
            unsigned worth =
                worth_of(synthesis, term_plus(term, addend), is_uniform(term) && is_uniform(addend));
            if (worth > best) {
                best = worth;
                first = i;
                second = j;
            }
        }
    }
    if (first == second)
        return false;
    sum->terms[first] = add_terms(synthesis, &sum->terms[first], &sum->terms[second]);
    remove_term(sum, second);
    return true;
}

/* The term that a chain of multiply-adds starts from: best one that needs no multiplication of its own. */
static unsigned choose_start(const Synthesis *synthesis, const Sum *sum)
{
    unsigned best = 0, start = 0;
    for (unsigned i = 0; i < sum->count; i++) {
        const Term *term = &sum->terms[i];
        unsigned worth =
            term->count == 1
                ? WORTH_EXISTING + 1
                : worth_of(synthesis, product_of(term->factors[0], term->factors[1]), is_uniform(term));
        if (worth > best) {
            best = worth;
            start = i;
        }
    }
    return start;
}

/* The order of the source keeps registers few, but where waiting costs, what is ready goes first. */
static bool goes_after(const Synthesis *synthesis, const Term *a, const Term *b)
{
    const Graph *graph = synthesis->graph;
    if (graph->costs->delay && graph_block(graph, a->place) == graph_block(graph, b->place))
        return ready_of(synthesis, a) > ready_of(synthesis, b);
    return a->place > b->place;
}

static void sort_terms(const Synthesis *synthesis, Sum *sum)
{
    for (unsigned i = 1; i < sum->count; i++) {
        Term term = sum->terms[i];
        unsigned j = i;
        for (; j > 0 && goes_after(synthesis, &sum->terms[j - 1], &term); j--)
            sum->terms[j] = sum->terms[j - 1];
        sum->terms[j] = term;
    }
}

static Term build_chain(const Synthesis *synthesis, Sum *sum)
{
    bool has_uniform_start = false;
    for (Term *term = sum->terms; term < sum->terms + sum->count; term++) {
        multiply_down_to(synthesis, term, 2);
        if (is_uniform(term) && synthesis->graph->costs->uniform < OPT_COST_OF_INSTRUCTION &&
            !has_uniform_start) {
            multiply_down_to(synthesis, term, 1);
            has_uniform_start = true;
        }
    }
    while (add_best_pair(synthesis, sum)) {
    }
    sort_terms(synthesis, sum);
    unsigned start = choose_start(synthesis, sum);
    Term total = sum->terms[start];
    multiply_down_to(synthesis, &total, 1);
    for (unsigned i = 0; i < sum->count; i++) {
        if (i != start)
            total = add_terms(synthesis, &sum->terms[i], &total);
    }
    return total;
}

/* ---- Factoring ---- */

/* Returns false if the term lacks the factor. */
static bool divide(const Term *term, const Node *factor, Term *quotient)
{
    for (unsigned i = 0; i < term->count; i++) {
        if (term->factors[i] == factor) {
            *quotient = *term;
            quotient->factors[i] = term->factors[--quotient->count];
            return true;
        }
    }
    return false;
}

/* Uniform factors are as good as one where their product is cheap. */
static unsigned multiplications(const Synthesis *synthesis, const Term *term)
{
    unsigned uniform = 0;
    for (unsigned i = 0; synthesis->graph->costs->uniform < OPT_COST_OF_INSTRUCTION && i < term->count; i++)
        uniform += term->factors[i]->is_uniform;
    return MAX(term->count - uniform + (uniform > 0), 1) - 1;
}

typedef struct {
    Node *factor;
    unsigned terms;  /* that have it */
    int saving;      /* of operations, roughly */
    bool takes_bare; /* a term that is the factor alone becomes a 1, which pays only among uniform terms */
} Common;

static Common survey_factor(const Synthesis *synthesis, const Sum *sum, Node *factor)
{
    Common common = {factor, .saving = -1, .takes_bare = !factor->is_uniform};
    unsigned bare = 0;
    for (const Term *term = sum->terms; term < sum->terms + sum->count; term++) {
        Term quotient;
        if (!divide(term, factor, &quotient))
            continue;
        bare += !quotient.count;
        common.terms += quotient.count != 0;
        common.takes_bare &= is_uniform(&quotient);
        unsigned before = multiplications(synthesis, term);
        common.saving += (before > 1 && multiplications(synthesis, &quotient) < before) ||
                         (is_uniform(&quotient) && !factor->is_uniform);
    }
    common.terms += common.takes_bare ? bare : 0;
    return common;
}

static bool is_better(const Common *a, const Common *b)
{
    if (a->saving != b->saving)
        return a->saving > b->saving;
    return a->terms != b->terms ? a->terms > b->terms : a->factor->id < b->factor->id;
}

/* The best factor that two terms share and that is worse than `limit`, if that is not NULL. */
static Common find_common(const Synthesis *synthesis, const Sum *sum, const Common *limit)
{
    Common best = {0};
    for (unsigned i = 0; i + 1 < sum->count; i++) {
        for (unsigned j = 0; j < sum->terms[i].count; j++) {
            Common common = survey_factor(synthesis, sum, sum->terms[i].factors[j]);
            if (common.terms > 1 && (!limit || is_better(limit, &common)) &&
                (!best.factor || is_better(&common, &best)))
                best = common;
        }
    }
    return best;
}

static Term build_factored(const Synthesis *synthesis, Sum *sum);

static void take_out(const Synthesis *synthesis, Sum *sum, const Common *common)
{
    Sum inner;
    inner.count = 0;
    for (unsigned i = sum->count; i-- > 0;) {
        Term quotient;
        if (!divide(&sum->terms[i], common->factor, &quotient) || !(quotient.count || common->takes_bare))
            continue;
        if (!quotient.count)
            quotient.factors[quotient.count++] = graph_constant(synthesis->graph, 1).node;
        inner.terms[inner.count++] = quotient;
        remove_term(sum, i);
    }
    /* The factor is available wherever one of these terms was. */
    uint32_t earliest = UINT32_MAX;
    for (unsigned i = 0; i < inner.count; i++)
        earliest = MIN(earliest, inner.terms[i].place);
    Term product = build_factored(synthesis, &inner);
    product.factors[product.count++] = common->factor;
    product.place = MAX(product.place, earliest);
    sum->terms[sum->count++] = product;
}

/* The result may have several factors. */
static Term build_factored(const Synthesis *synthesis, Sum *sum)
{
    for (;;) {
        Common common = find_common(synthesis, sum, NULL);
        if (!common.factor || (common.saving <= 0 && common.terms < sum->count))
            break;
        take_out(synthesis, sum, &common);
    }
    return sum->count == 1 ? sum->terms[0] : build_chain(synthesis, sum);
}

/* ---- The whole ---- */

static void hold_factors(const Polynomial *polynomial, void (*action)(Graph *, Node *))
{
    for (const Term *term = polynomial->terms; term < polynomial->terms + polynomial->count; term++) {
        for (unsigned i = 0; i < term->count; i++)
            action(polynomial->graph, term->factors[i]);
    }
}

bool polynomial_write(const Polynomial *polynomial, const Demand *demand, unsigned factoring)
{
    Graph *graph = polynomial->graph;
    Synthesis synthesis = {graph, polynomial->root, demand};
    Sum sum = sum_of(polynomial);
    Common common = {0};
    for (unsigned rank = 0; rank < factoring; rank++) {
        common = find_common(&synthesis, &sum, rank ? &common : NULL);
        if (!common.factor || !domain_may_distribute(polynomial->root->domain))
            return false;
    }

    /* With the old operations gone, those that are found are there for the sake of others. */
    Definition zero = {NODE_COPY, .a = graph_constant(graph, 0).node};
    hold_factors(polynomial, graph_retain);
    graph_redefine(graph, polynomial->root, zero);
    if (sum.count) {
        if (common.factor)
            take_out(&synthesis, &sum, &common);
        Term total = common.factor ? build_factored(&synthesis, &sum) : build_chain(&synthesis, &sum);
        multiply_down_to(&synthesis, &total, 1);
        Node *result = total.factors[0];
        Definition definition =
            result->is.a && !result->references ? result->is : (Definition){NODE_COPY, .a = result};
        definition.is_negated ^= total.coefficient < 0;
        graph_redefine(graph, polynomial->root, definition);
    }
    hold_factors(polynomial, graph_release);
    return true;
}
