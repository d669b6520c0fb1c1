/* Counterexamples in readable numbers. */
#include "ir/float_bits.h"
#include "opt/prove/tester.h"

#include <inttypes.h>
#include <math.h>

static void write_float(Text *text, uint64_t bits, unsigned size, bool shows_bits)
{
    double value = ir_float_from_bits(bits, size);
    if (value == 0 || isinf(value)) {
        text_format(text, "%c%s", signbit(value) ? '-' : '+', value == 0 ? "0.0" : "inf");
        return;
    }
    if (isnan(value))
        text_format(text, "NaN");
    else
        text_float(text, value, size == 16 ? 5 : size == 32 ? 9 : 17);
    if (shows_bits)
        text_format(text, " (0x%0*" PRIx64 ")", (int)size / 4, bits);
}

static void write_bits(Text *text, RuleType type, uint64_t bits, bool shows_nan_bits)
{
    if (type.kind == IR_TYPE_BOOL)
        text_format(text, "%s", bits ? "true" : "false");
    else if (type.kind == IR_TYPE_FLOAT)
        write_float(text, bits, type.size, shows_nan_bits || !isnan(ir_float_from_bits(bits, type.size)));
    else if (bits < 10)
        text_format(text, "%" PRIu64, bits);
    else
        text_format(text, "%" PRId64 " (0x%0*" PRIx64 ")", ir_sign_extend(bits, type.size), type.size / 4,
                    bits);
}

static void write_result(Text *text, const Tester *tester, const Term *term)
{
    uint64_t bits = tester->values[term->index].bits;
    if (term->is_real)
        write_float(text, bits, term->type.size, false);
    else
        write_bits(text, term->type, bits, false);
}

const char *prove_describe_sample(Arena *arena, const Formula *formula, const Sample *sample)
{
    const RuleInstance *instance = formula->instance;
    const Rule *rule = instance->rule;
    Text text = {.arena = arena};
    prove_describe_instance(&text, instance);
    text_format(&text, "%s%s%s%s", formula->reading & READ_REALS ? ", over the reals" : "",
                formula->reading & READ_SPLIT ? ", with multiply-adds split" : "",
                formula->reading & READ_FUSED ? ", with multiply-adds fused" : "",
                formula->reading & READ_RECIPROCALS ? ", with reciprocals for divisions" : "");
    bool reads_bits = rule_count_operations(rule, 0, rule->node_count - 1, IR_FLOAT_BITS);
    const char *before = ", for ";
    for (unsigned i = 0; i < rule->pattern; i++) {
        if (rule_declares_variable(rule, i)) {
            text_format(&text, "%s%s = ", before, rule->nodes[i].name);
            write_bits(&text, instance->types[i], sample->slots[i], reads_bits);
            before = ", ";
        }
    }
    return text_string(&text);
}

/* What a device did in the sample that the variables do not show, or "". */
static const char *describe_device(Arena *arena, const Tester *tester)
{
    const Formula *formula = tester->formula;
    const Rule *rule = formula->instance->rule;
    for (uint32_t i = 0; i < tester->slots.count; i++) {
        unsigned node = tester->slots.items[i];
        if (node > rule->replacement || rule->nodes[node].form != RULE_OPERATION)
            continue;
        const Term *term = formula->nodes[node];
        if (isnan(ir_float_from_bits(tester->values[term->index].bits, term->type.size)))
            return arena_format(arena, "; the bits of a NaN from %s are not known",
                                ir_op_name(rule->nodes[node].op));
    }
    for (uint32_t i = 0; i < formula->terms.list.count && tester->sample.device_errs; i++) {
        const Term *term = formula->terms.list.items[i];
        if (term_is_approximated(term) && !term->is_real && !term->is_folded)
            return arena_format(arena, "; devices only approximate %s", ir_op_name(term->operation.op));
    }
    return "";
}

const char *prove_describe_difference(Arena *arena, const Tester *tester)
{
    const Formula *formula = tester->formula;
    Text text = {.arena = arena};
    text_format(&text, "%s: the pattern gives ", prove_describe_sample(arena, formula, &tester->sample));
    write_result(&text, tester, formula->patterns.items[0]);
    bool is_defined = tester->values[formula->replacement->index].state != VALUE_UNDEFINED;
    text_format(&text, ", but the replacement %s", is_defined ? "gives " : "is undefined");
    if (is_defined)
        write_result(&text, tester, formula->replacement);
    text_format(&text, "%s", describe_device(arena, tester));
    return text_string(&text);
}
