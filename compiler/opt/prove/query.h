/* A formula in SMT-LIB. Term i has the value vi and the flag di, which says that it is defined. What z3 has
 * no meaning for is left open, so "unsat" can be trusted, while "sat" has to be computed again. */
#pragma once

#include "opt/prove/formula.h"

/* z3 needs minutes for two wide multipliers. So a first try leaves results open, but for lemmas. */
typedef enum { OPEN_SUMS_AND_PRODUCTS, OPEN_PRODUCTS, OPEN_NOTHING } Opening;

/* What a script looks for, among the samples of which the formula claims something. */
typedef struct {
    const Term *term; /* NULL: one that refutes it. Else one where this boolean ... */
    bool value;       /* ... is so */
    Opening opening;
} Goal;

/* ---- query.c ---- */

/* NULL if the goal's opening would leave no more open than the next. */
const char *prove_write_query(Arena *arena, const Formula *formula, Goal goal);
/* From what z3 printed after "sat". */
Sample prove_read_model(const Formula *formula, const char *lines);
/* Names what a query with OPEN_NOTHING leaves open all the same; NULL if there is nothing. */
const char *prove_find_inexpressible(const Formula *formula);

/* ---- symmetry.c ---- */

/* By the terms' indices. NULL as for prove_write_query(). */
const bool *prove_find_open_terms(Arena *arena, const Formula *formula, Opening opening);
void prove_write_symmetries(Text *text, const Formula *formula, const bool *is_open);

/* ---- reals.c ---- */

bool real_has_meaning(const Term *term);
/* The value of a real term, or of a comparison of two. */
void real_write_term(Text *text, const Term *term);
void real_write_equality(Text *text, const Term *a, const Term *b, bool ignores_zero_sign);
/* These ask for an input's value, and take the answer off z3's output. */
void real_ask_for_value(Text *text, const Term *input);
double real_take_value(const char **lines);
