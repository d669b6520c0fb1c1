/* Each returns the number of its tests that failed. */
#pragma once

int test_syntax(void);
int test_matching(void);
int test_required_optimizations(void);
int test_limits(void);
int test_facts(void);
int test_random_expressions(void);

int test_folding_against_smt(void);
int test_folding_against_lavapipe(void);
