/* Draws samples: edge values, random ones, and values that the rule itself has or computes. */
#include "ir/float_bits.h"
#include "opt/prove/tester.h"

#include <math.h>

enum {
    SIMPLEST_ROUNDS = 48, /* so that a counterexample is easy to read */
    SIMPLE_ROUNDS = 300,
    SIMPLE_SHARE = 7, /* one in so many later rounds is simple too */
    MOST_EXHAUSTED_BITS = 17,
    MODERATE_ROUNDS = 64,
};

uint64_t prove_random(uint64_t *state)
{
    uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

static uint32_t random_below(Tester *tester, uint32_t limit)
{
    return (prove_random(&tester->state) >> 32) * limit >> 32;
}

static RuleType slot_type(const Tester *tester, unsigned slot)
{
    return slot < SAMPLE_CHOICES ? tester->formula->instance->types[slot] : TERM_BOOL;
}

/* ---- Values ---- */

static uint64_t simple_value(Tester *tester, RuleType type)
{
    enum { SIMPLEST = 4 };
    static const double floats[] = {1, 2, 3, 0, -0.0, -1, -2, 0.5, -0.5, 1.5, INFINITY, -INFINITY, NAN};
    const uint64_t integers[] = {
        0, 1, 2, 3, -1, -2, 7, 8, ir_mask(type.size - 1), ir_mask(type.size - 1) + 1};
    size_t count = type.kind == IR_TYPE_FLOAT ? ARRAY_SIZE(floats) : ARRAY_SIZE(integers);
    unsigned choice = random_below(tester, tester->round < SIMPLEST_ROUNDS ? SIMPLEST : count);
    return type.kind == IR_TYPE_FLOAT ? ir_float_to_bits(floats[choice], type.size) : integers[choice];
}

/* Of any length, and often near a power of two or its negation. */
static uint64_t random_integer(Tester *tester, unsigned size)
{
    uint64_t bits = prove_random(&tester->state);
    unsigned length = random_below(tester, size + 1);
    switch (random_below(tester, 5)) {
    case 0: bits = ir_mask(length) + bits % 5 - 1; break;
    case 1: bits = ir_mask(length) << bits % size; break;
    case 2: break;
    default: bits &= ir_mask(length); break;
    }
    return (random_below(tester, 4) ? bits : -bits) & ir_mask(size);
}

/* Between 2^-spread and 2^spread. */
static double moderate_number(Tester *tester, unsigned spread)
{
    double fraction = 1 + ldexp((double)(prove_random(&tester->state) >> 12), -52);
    return ldexp(random_below(tester, 2) ? fraction : -fraction,
                 (int)random_below(tester, 2 * spread) - (int)spread);
}

static uint64_t random_float(Tester *tester, unsigned size)
{
    unsigned digits = ir_float_fraction_bits(size), top = ir_mask(size - 1 - digits), bias = top / 2;
    const unsigned edges[] = {0,       0,  1, 2, bias / 2, bias - 1, bias, bias + digits, bias * 3 / 2,
                              top - 1, top};
    uint64_t sign = (uint64_t)random_below(tester, 2) << (size - 1), exponent = random_below(tester, top);
    switch (random_below(tester, 7)) {
    case 0: return simple_value(tester, (RuleType){IR_TYPE_FLOAT, size});
    case 1: return sign | ir_float_to_bits(random_below(tester, 256) / 4.0, size);
    case 2: return ir_float_to_bits(moderate_number(tester, 2), size);
    case 3: return ir_float_to_bits(moderate_number(tester, 10), size);
    case 4: break;
    default: exponent = edges[random_below(tester, ARRAY_SIZE(edges))]; break;
    }
    return sign | exponent << digits | random_integer(tester, digits);
}

static uint64_t convert(Tester *tester, uint64_t bits, RuleType from, RuleType to)
{
    bool keeps_bits = from.kind != to.kind && from.size == to.size && random_below(tester, 2);
    if (keeps_bits || (from.kind != IR_TYPE_FLOAT && to.kind != IR_TYPE_FLOAT))
        return ir_sign_extend(bits, from.size);
    double number = from.kind == IR_TYPE_FLOAT ? ir_float_from_bits(bits, from.size)
                                               : (double)ir_sign_extend(bits, from.size);
    if (to.kind == IR_TYPE_FLOAT)
        return ir_float_to_bits(number, to.size);
    return fabs(number) < 0x1p63 ? (int64_t)number : 0;
}

/* A literal or a result of the last sample, or something like it. That finds where an equality holds. */
static uint64_t borrowed_value(Tester *tester, RuleType type)
{
    const Terms *terms = &tester->formula->terms;
    const Term *term = terms->list.items[random_below(tester, terms->list.count)];
    for (unsigned tries = 0; tries < 3 && term->type.kind == IR_TYPE_BOOL; tries++)
        term = terms->list.items[random_below(tester, terms->list.count)];
    uint64_t bits = convert(tester, tester->values[term->index].bits, term->type, type) & ir_mask(type.size);
    uint64_t step = (uint64_t)random_below(tester, 5) - 2;
    switch (random_below(tester, 6)) {
    case 0: return bits + step;
    case 1: return type.kind == IR_TYPE_FLOAT ? bits ^ (ir_mask(type.size - 1) + 1) : -bits;
    case 2: return bits ^ UINT64_C(1) << random_below(tester, type.size);
    case 3: /* where a division by it steps */
        return type.kind == IR_TYPE_INT && bits ? random_integer(tester, type.size) / bits * bits + step
                                                : bits;
    default: return bits;
    }
}

static uint64_t any_value(Tester *tester, RuleType type, bool is_variation)
{
    if (type.kind == IR_TYPE_BOOL)
        return random_below(tester, 2);
    if (tester->round < SIMPLE_ROUNDS || tester->round % SIMPLE_SHARE == 0)
        return simple_value(tester, type);
    if (random_below(tester, is_variation ? 2 : 6) == 0)
        return borrowed_value(tester, type);
    /* An integer may be a float's bits. */
    bool is_float = type.kind == IR_TYPE_FLOAT || (type.size >= 16 && random_below(tester, 8) == 0);
    return is_float ? random_float(tester, type.size) : random_integer(tester, type.size);
}

/* ---- Samples ---- */

static void copy_sample(const Tester *tester, Sample *to, const Sample *from)
{
    for (uint32_t i = 0; i < tester->slots.count; i++)
        to->slots[tester->slots.items[i]] = from->slots[tester->slots.items[i]];
    to->device_errs = from->device_errs;
}

static void draw_slot(Tester *tester, unsigned slot, bool is_variation)
{
    RuleType type = slot_type(tester, slot);
    tester->sample.slots[slot] = any_value(tester, type, is_variation) & ir_mask(type.size);
}

static void draw(Tester *tester)
{
    for (uint32_t i = 0; i < tester->slots.count; i++)
        draw_slot(tester, tester->slots.items[i], false);
}

static void vary(Tester *tester, const Sample *sample)
{
    copy_sample(tester, &tester->sample, sample);
    for (unsigned changes = 1 + random_below(tester, 2); changes && tester->slots.count; changes--)
        draw_slot(tester, tester->slots.items[random_below(tester, tester->slots.count)], true);
}

static Judgement judge(Tester *tester)
{
    const Formula *formula = tester->formula;
    Judgement judgement = prove_judge(formula, &tester->sample, tester->values);
    tester->counts[judgement]++;
    if (judgement != SAMPLE_AGREES)
        return judgement;
    copy_sample(tester, &tester->base, &tester->sample);
    for (unsigned i = 0; i <= formula->instance->rule->replacement; i++) {
        if (formula->nodes[i]->type.kind == IR_TYPE_BOOL)
            tester->outcomes[i] |= 1 << tester->values[formula->nodes[i]->index].bits;
    }
    return judgement;
}

Tester *tester_new(Arena *arena, const Formula *formula)
{
    Tester *tester = arena_new(arena, Tester);
    tester->formula = formula;
    tester->values = arena_array(arena, TermValue, formula->terms.list.count);
    bool is_listed[SAMPLE_SLOTS] = {0};
    for (uint32_t i = 0; i < formula->terms.list.count; i++) {
        const Term *term = formula->terms.list.items[i];
        if (term->form == TERM_INPUT && !is_listed[term->bits]) {
            is_listed[term->bits] = true;
            array_push(arena, &tester->slots, term->bits);
        }
    }
    return tester;
}

Judgement tester_try(Tester *tester, const Sample *sample)
{
    copy_sample(tester, &tester->sample, sample);
    return judge(tester);
}

bool tester_refutes(Tester *tester, uint32_t rounds)
{
    for (uint32_t end = tester->round + rounds; tester->round < end; tester->round++) {
        unsigned way = tester->round < SIMPLE_ROUNDS ? 0 : random_below(tester, 4);
        if (way < 2)
            draw(tester);
        else
            vary(tester, way == 2 ? &tester->base : &tester->sample);
        tester->sample.device_errs = tester->round >= 2 * SIMPLE_ROUNDS && random_below(tester, 2);
        if (judge(tester) == SAMPLE_DIFFERS)
            return true;
    }
    return false;
}

bool tester_refutes_near(Tester *tester, const Sample *sample, uint32_t rounds)
{
    if (tester_try(tester, sample) == SAMPLE_DIFFERS)
        return true;
    tester->round = MAX(tester->round, SIMPLE_ROUNDS);
    for (; rounds; rounds--) {
        vary(tester, sample);
        if (judge(tester) == SAMPLE_DIFFERS)
            return true;
    }
    return false;
}

bool tester_refutes_exhaustively(Tester *tester)
{
    unsigned total = 0;
    for (uint32_t i = 0; i < tester->slots.count; i++)
        total += slot_type(tester, tester->slots.items[i]).size;
    for (uint32_t all = 0; total <= MOST_EXHAUSTED_BITS && all < 1U << total; all++) {
        for (uint32_t i = 0, rest = all; i < tester->slots.count; i++) {
            unsigned slot = tester->slots.items[i], size = slot_type(tester, slot).size;
            tester->sample.slots[slot] = rest & ir_mask(size);
            rest >>= size;
        }
        if (judge(tester) == SAMPLE_DIFFERS)
            return true;
    }
    return false;
}

/* ---- Floats beside real numbers ---- */

static double number_of(const Tester *tester, const Term *term)
{
    uint64_t bits = tester->values[term->index].bits;
    return term->type.kind == IR_TYPE_FLOAT ? ir_float_from_bits(bits, term->type.size) : (double)bits;
}

static bool is_near(double number, double truth)
{
    return fabs(number - truth) <= fabs(truth) / 8;
}

bool tester_replacement_strays(Arena *arena, const Formula *reals, const Formula *floats)
{
    Tester *ideal = tester_new(arena, reals), *actual = tester_new(arena, floats);
    unsigned cases = 0, strays = 0;
    ideal->round = SIMPLE_ROUNDS;
    for (unsigned round = 0; round < MODERATE_ROUNDS; round++) {
        draw(ideal);
        for (uint32_t i = 0; i < ideal->slots.count; i++) {
            RuleType type = slot_type(ideal, ideal->slots.items[i]);
            if (type.kind == IR_TYPE_FLOAT)
                ideal->sample.slots[ideal->slots.items[i]] =
                    ir_float_to_bits(moderate_number(ideal, 1), type.size);
        }
        Judgement judgement = judge(ideal);
        double truth = number_of(ideal, reals->patterns.items[0]);
        if (judgement < SAMPLE_UNSURE || tester_try(actual, &ideal->sample) < SAMPLE_UNSURE ||
            !is_near(number_of(actual, floats->patterns.items[0]), truth))
            continue;
        cases++;
        strays += judgement != SAMPLE_DIFFERS && !is_near(number_of(actual, floats->replacement), truth);
    }
    return cases >= MODERATE_ROUNDS / 8 && strays > cases / 2;
}
