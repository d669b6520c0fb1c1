/* Tests a formula on values, with the folder's arithmetic. */
#pragma once

#include "opt/prove/formula.h"

/* ---- One sample (judge.c) ---- */

/* The worse, the higher. */
typedef enum {
    VALUE_KNOWN,
    VALUE_UNSURE, /* a double is too coarse to tell what the real numbers give */
    VALUE_UNDEFINED,
} ValueState;

typedef struct {
    uint64_t bits;
    double error; /* of a real one: a bound on its distance from the true number */
    ValueState state;
} TermValue;

typedef enum {
    SAMPLE_FAILS_CONDITION,
    SAMPLE_CLAIMS_NOTHING, /* the pattern is undefined, or breaks the promise */
    SAMPLE_UNSURE,
    SAMPLE_AGREES,
    SAMPLE_DIFFERS,
    SAMPLE_JUDGEMENT_COUNT,
} Judgement;

/* Fills `values`, by the terms' indices. */
Judgement prove_judge(const Formula *formula, const Sample *sample, TermValue *values);

/* ---- Many samples (sample.c) ---- */

typedef struct {
    const Formula *formula;
    Sample sample;     /* the last one */
    TermValue *values; /* for that */
    uint32_t counts[SAMPLE_JUDGEMENT_COUNT];
    uint8_t
        outcomes[RULE_MAX_NODES]; /* of a boolean node in the samples that agree: 1 for false, 2 for true */

    uint64_t state;
    uint32_t round;
    Words slots; /* that the formula reads */
    Sample base; /* a sample that meets the assumptions, to vary */
} Tester;

Tester *tester_new(Arena *arena, const Formula *formula);
Judgement tester_try(Tester *tester, const Sample *sample);
/* These stop at the first sample that differs, and then return true. The first begins with the simplest
 * values; the second tries `sample` and others like it. */
bool tester_refutes(Tester *tester, uint32_t rounds);
bool tester_refutes_near(Tester *tester, const Sample *sample, uint32_t rounds);
/* Tries every sample if there are few enough. */
bool tester_refutes_exhaustively(Tester *tester);

/* Whether, for most moderate values, the replacement in floats is far from a result that the pattern has both
 * in floats and over the reals. */
bool tester_replacement_strays(Arena *arena, const Formula *reals, const Formula *floats);

/* SplitMix64. */
uint64_t prove_random(uint64_t *state);

/* ---- In words (counterexample.c) ---- */

/* Such as "at 16 bits, for a = +0.0". */
const char *prove_describe_sample(Arena *arena, const Formula *formula, const Sample *sample);
/* The same of the tester's last sample, with what each side gives. */
const char *prove_describe_difference(Arena *arena, const Tester *tester);
