/* Counterexamples in readable numbers. */
#include "ir/float_bits.h"
#include "opt/prove/prove.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static void write_float(Text *text, uint64_t bits, unsigned size)
{
    double value = ir_float_from_bits(bits, size);
    if (isnan(value)) {
        text_format(text, "NaN");
    } else if (value == 0 || isinf(value)) {
        text_format(text, "%c%s", signbit(value) ? '-' : '+', value == 0 ? "0.0" : "inf");
    } else {
        text_float(text, value, size == 16 ? 5 : size == 32 ? 9 : 17);
        text_format(text, " (0x%0*" PRIx64 ")", (int)size / 4, bits);
    }
}

static const char *describe_bits(Arena *arena, RuleType type, uint64_t bits)
{
    Text text = {.arena = arena};
    if (type.kind == IR_TYPE_BOOL)
        text_format(&text, "%s", bits ? "true" : "false");
    else if (type.kind == IR_TYPE_FLOAT)
        write_float(&text, bits, type.size);
    else if (bits < 10)
        text_format(&text, "%" PRIu64, bits);
    else
        text_format(&text, "%" PRId64 " (0x%0*" PRIx64 ")", ir_sign_extend(bits, type.size), type.size / 4,
                    bits);
    return text_string(&text);
}

/* z3 prints #x1f, #b1, 0.5, (- 0.5) and, where it cut digits off, 0.3333333333?. */
static const char *take_model_value(Arena *arena, RuleType type, const char **lines)
{
    const char *line = *lines;
    size_t length = strcspn(line, "\n");
    *lines += length + (line[length] != '\0');
    if (line[0] == '#' && length > 2)
        return describe_bits(arena, type, strtoull(line + 2, NULL, line[1] == 'x' ? 16 : 2));
    Text text = {.arena = arena};
    for (size_t i = 0; i < length; i++) {
        if (line[i] == '?')
            text_format(&text, "...");
        else if (!strchr("( )", line[i]))
            text_append(&text, &line[i], 1);
    }
    return text_string(&text);
}

static bool is_shown(const Rule *rule, unsigned node)
{
    return rule_declares_variable(rule, node) || node == rule->pattern;
}

static const char *describe(Arena *arena, const RuleInstance *instance, const char *const *values,
                            const char *replacement)
{
    const Rule *rule = instance->rule;
    Text text = {.arena = arena};
    prove_describe_instance(&text, instance);
    const char *before = ", for ";
    for (unsigned i = 0; i < rule->pattern; i++) {
        if (is_shown(rule, i)) {
            text_format(&text, "%s%s = %s", before, rule->nodes[i].name, values[i]);
            before = ", ";
        }
    }
    text_format(&text, ": the pattern gives %s, but the replacement %s%s", values[rule->pattern],
                replacement ? "gives " : "is undefined", replacement ? replacement : "");
    return text_string(&text);
}

const char *prove_describe_model(Arena *arena, const RuleInstance *instance, const char *lines)
{
    const Rule *rule = instance->rule;
    const char *values[RULE_MAX_NODES] = {0};
    for (unsigned i = 0; i <= rule->pattern; i++) {
        if (is_shown(rule, i))
            values[i] = take_model_value(arena, instance->types[i], &lines);
    }
    const char *replacement = take_model_value(arena, instance->types[rule->replacement], &lines);
    return describe(arena, instance, values, strncmp(lines, "false", 5) == 0 ? NULL : replacement);
}

const char *prove_describe_values(Arena *arena, const RuleInstance *instance, const uint64_t *values,
                                  bool replacement_is_defined)
{
    const Rule *rule = instance->rule;
    const char *texts[RULE_MAX_NODES] = {0};
    for (unsigned i = 0; i <= rule->replacement; i++)
        texts[i] = describe_bits(arena, instance->types[i], values[i]);
    return describe(arena, instance, texts, replacement_is_defined ? texts[rule->replacement] : NULL);
}
