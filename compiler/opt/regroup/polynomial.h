/* A node spelled out as a sum of products, in which its grouping is forgotten; and the way back. */
#pragma once

#include "opt/regroup/graph.h"

/* What does not fit stays one factor, so the work for a node is bounded. */
enum { MOST_TERMS = 12, MOST_FACTORS = 6, MOST_OPENED = 6 };

typedef struct {
    double coefficient;
    uint32_t place; /* where it was added in: its factors are available there, and the schedule is kept */
    unsigned count;
    Node *factors[MOST_FACTORS + 1]; /* with room for the coefficient */
} Term;

/* Which nodes are looked into although others use them too. */
typedef enum { OPEN_PRIVATE, OPEN_PRODUCTS, OPEN_ALL, OPENING_COUNT } Opening;

typedef struct {
    Graph *graph;
    Node *root;
    Opening opening;
    unsigned count;
    Term terms[MOST_TERMS];
    unsigned operations; /* how many nodes were looked into */
    unsigned opened_count;
    Node *opened[MOST_OPENED]; /* the shared ones among them */
} Polynomial;

/* ---- polynomial.c ---- */

void polynomial_read(Polynomial *polynomial, Graph *graph, Node *root, Opening opening);
/* Multiplies out a sum that is a factor of term `index`. Returns false if there is none that may be. */
bool polynomial_distribute(Polynomial *polynomial, unsigned index);
/* Adds up the terms that have the same factors. Returns false if the polynomial must not be used, since a
 * folded constant is out of range. */
bool polynomial_collect(Polynomial *polynomial);

/* Distributing, factoring and cancelling can turn an infinity into a NaN, and the reverse. */
static inline bool domain_may_distribute(Domain domain)
{
    unsigned needed = IR_FREEDOM_NNAN | IR_FREEDOM_NINF;
    return domain.is_integer || (domain.freedoms & needed) == needed;
}

/* ---- synthesis.c ---- */

/* How many terms, in the whole function, could use each product or sum of two nodes. Each expression
 * counts twice, with and without a look into shared products. Pairs may share a counter: it only guides a
 * choice. */
typedef struct {
    uint8_t *counts;
    uint32_t size; /* a power of two */
} Demand;

void demand_add(Demand *demand, const Polynomial *polynomial);

enum { FACTORING_NONE, FACTORING_COUNT = 4 };

/* Redefines the root from its terms, with what live nodes there are. `factoring` takes out the factor that
 * is the most common (1), the next (2) and so on. Returns false, with nothing changed, if there is none. */
bool polynomial_write(const Polynomial *polynomial, const Demand *demand, unsigned factoring);
