/* The expressions of a rule: operations, variables and literals, with their sizes and guards. */
#include "ir/evaluate.h"
#include "ir/float_bits.h"
#include "opt/rules/scanner.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* ---- Literals ---- */

/* A literal rules out the sizes at which it would overflow or vanish. */
static uint8_t sizes_holding_float(double number)
{
    uint8_t sizes = 0;
    for (unsigned size = 16; size <= 64; size *= 2) {
        double rounded = ir_float_from_bits(ir_float_to_bits(number, size), size);
        if (rounded == number || (isfinite(rounded) && rounded != 0))
            sizes |= size;
    }
    return sizes;
}

static uint8_t sizes_holding_integer(uint64_t magnitude, bool is_negative)
{
    uint8_t sizes = magnitude == 0 || (magnitude == 1 && is_negative) ? 1 : 0;
    for (unsigned size = 8; size <= 64; size *= 2) {
        if (magnitude <= (is_negative ? ir_mask(size - 1) + 1 : ir_mask(size)))
            sizes |= size;
    }
    return sizes;
}

static void set_float(RuleNode *node, double number)
{
    node->form = RULE_FLOAT;
    node->number = number;
    node->kinds = RULE_KIND_FLOAT;
    node->sizes = sizes_holding_float(number);
}

static double read_float(Scanner *scanner, const char *text, char **end)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        failure_raise(scanner->arena->failure, VKREFIT_FAILED, "out of memory");
    errno = 0;
    double number = strtod_l(text, end, plain);
    freelocale(plain);
    return number;
}

static bool is_infinity(Word word)
{
    return word_is(word, "inf") || word_is(word, "Inf") || word_is(word, "INF") || word_is(word, "infinity");
}

static void parse_number(Scanner *scanner, RuleNode *node)
{
    const char *start = scanner->next;
    while (scanner->next != scanner->end && *scanner->next > ' ' && *scanner->next <= '~' &&
           !strchr("()@:#", *scanner->next))
        scanner->next++;
    char *text = arena_string(scanner->arena, start, scanner->next - start), *end;
    bool is_negative = text[0] == '-';
    const char *digits = text + (is_negative || text[0] == '+');
    bool is_hex = digits[0] == '0' && (digits[1] == 'x' || digits[1] == 'X');
    bool is_too_large;

    if (is_infinity((Word){digits, (int)strlen(digits)})) {
        set_float(node, is_negative ? -INFINITY : INFINITY);
        return;
    }
    if (strpbrk(digits, is_hex ? ".pP" : ".eE")) {
        set_float(node, read_float(scanner, text, &end));
        is_too_large = isinf(node->number) || (errno == ERANGE && node->number == 0);
    } else {
        errno = 0;
        uint64_t magnitude = strtoull(digits, &end, is_hex ? 16 : 10);
        node->form = RULE_INTEGER;
        node->integer = is_negative ? -magnitude : magnitude;
        node->sizes = sizes_holding_integer(magnitude, is_negative);
        is_too_large = errno == ERANGE || !node->sizes;
        /* A small decimal serves as a float too. -0 would lose its sign. */
        bool may_be_float = !is_hex && magnitude <= 2048 && !(is_negative && magnitude == 0);
        node->kinds = may_be_float ? RULE_ALL_KINDS : RULE_KIND_BOOL | RULE_KIND_INT;
    }
    if (*end || !*digits || !strchr("0123456789.", *digits))
        scanner_error(scanner, start, "'%.40s' is not a number", text);
    if (is_too_large)
        scanner_error(scanner, start, "%.40s does not fit in 64 bits", text);
}

static void parse_named_constant(Scanner *scanner, RuleNode *node)
{
    static const char *const names[] = {"int_min", "int_max", "bits", "top_bit"};
    Word word = scanner_word(scanner);
    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        if (word_is(word, names[i])) {
            node->form = RULE_INT_MIN + i;
            node->kinds = RULE_KIND_INT;
            return;
        }
    }
    scanner_error(scanner, word.text - 1,
                  "unknown constant; there are $int_min, $int_max, $bits and $top_bit");
}

uint64_t rule_literal_bits(const RuleNode *literal, unsigned size, unsigned rule_size)
{
    switch (literal->form) {
    case RULE_FLOAT: return ir_float_to_bits(literal->number, size);
    case RULE_INT_MIN: return ir_mask(size - 1) + 1;
    case RULE_INT_MAX: return ir_mask(size - 1);
    case RULE_BITS: return rule_size;
    case RULE_TOP_BIT: return rule_size - 1;
    default: return literal->integer & ir_mask(size);
    }
}

/* ---- Sizes and guards ---- */

static uint8_t parse_sizes(Scanner *scanner)
{
    static const struct {
        const char *name;
        uint8_t sizes;
    } names[] = {{"1", 1}, {"8", 8}, {"16", 16}, {"32", 32}, {"64", 64}};
    uint8_t sizes = 0;
    do {
        Word word = scanner_word(scanner);
        size_t i = 0;
        while (i < ARRAY_SIZE(names) && !word_is(word, names[i].name))
            i++;
        if (i == ARRAY_SIZE(names))
            scanner_error(scanner, word.text, "a size is 8, 16, 32, 64, or 1 for a boolean");
        sizes |= names[i].sizes;
    } while (scanner_take_adjacent(scanner, ','));
    return sizes;
}

static RuleGuard parse_guard(Scanner *scanner, const RuleNode *node, bool is_pattern)
{
    static const char *const names[] = {"once", "const", "varying", "unsaturated"};
    Word word = scanner_word(scanner);
    if (!is_pattern || rule_node_is_literal(node))
        scanner_error(scanner, word.text, "only the pattern's operations and variables take guards");
    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        if (!word_is(word, names[i]))
            continue;
        if (1 << i == RULE_GUARD_CONST && node->form == RULE_OPERATION)
            scanner_error(scanner, word.text, "an operation is never a constant");
        return 1 << i;
    }
    scanner_error(scanner, word.text, "unknown guard '%.*s'; there are once, const, varying and unsaturated",
                  word.length, word.text);
}

static void parse_suffixes(Scanner *scanner, RuleNode *node, bool is_pattern)
{
    while (true) {
        if (scanner_take_adjacent(scanner, '@'))
            node->sizes &= parse_sizes(scanner);
        else if (scanner_take_adjacent(scanner, ':'))
            node->guards |= parse_guard(scanner, node, is_pattern);
        else
            return;
    }
}

/* ---- Variables and operations ---- */

static void parse_name(Scanner *scanner, RuleNode *node, bool is_pattern)
{
    Word word = scanner_word(scanner);
    if (!word.length)
        scanner_expected(scanner, "a variable, a number or '('");
    if (word_is(word, "true") || word_is(word, "false")) {
        node->form = RULE_INTEGER;
        node->integer = word_is(word, "true");
        node->kinds = RULE_KIND_BOOL;
        return;
    }
    if (is_infinity(word)) {
        set_float(node, INFINITY);
        return;
    }
    if (word_is(word, "nan") || word_is(word, "NaN") || word_is(word, "NAN"))
        scanner_error(scanner, word.text, "there is no NaN literal; (fneu a a) says that a is one");
    node->form = RULE_VARIABLE;
    const Rule *rule = scanner->rule;
    for (unsigned i = 0; i < rule->node_count; i++) {
        if (rule->nodes[i].form == RULE_VARIABLE && word_is(word, rule->nodes[i].name)) {
            node->name = rule->nodes[i].name;
            node->first_equal = i;
            return;
        }
    }
    if (!is_pattern)
        scanner_error(scanner, word.text, "the pattern has no variable '%.*s'", word.length, word.text);
    node->name = arena_string(scanner->arena, word.text, word.length);
}

static IrOp parse_operation_name(Scanner *scanner, bool is_pattern)
{
    scanner_at_end(scanner);
    Word word = scanner_word(scanner);
    if (!word.length)
        scanner_expected(scanner, "an operation");
    for (IrOp op = IR_FIRST_ARITHMETIC; op < IR_OP_COUNT; op++) {
        if (ir_op_name(op)[0] != word.text[0] || !word_is(word, ir_op_name(op)))
            continue;
        if (is_pattern && ir_op_has(op, IR_OP_RULES_ONLY))
            scanner_error(scanner, word.text, "%s is never an instruction, so it cannot match",
                          ir_op_name(op));
        return op;
    }
    scanner_error(scanner, word.text, "unknown operation '%.*s'", word.length, word.text);
}

static uint8_t parse_at_depth(Scanner *scanner, bool is_pattern, unsigned depth);

static void parse_operation(Scanner *scanner, RuleNode *node, bool is_pattern, unsigned depth)
{
    const char *start = scanner->next - 1;
    node->form = RULE_OPERATION;
    node->op = parse_operation_name(scanner, is_pattern);
    parse_suffixes(scanner, node, is_pattern);

    unsigned wanted = ir_op_operand_count(node->op), given = 0;
    while (!scanner_take(scanner, ")")) {
        if (scanner_at_end(scanner) || *scanner->next == '=')
            scanner_expected(scanner, "')'");
        uint8_t operand = parse_at_depth(scanner, is_pattern, depth + 1);
        if (given < wanted)
            node->operands[given] = operand;
        given++;
    }
    if (given != wanted)
        scanner_error(scanner, start, "%s takes %u operand%s, not %u", ir_op_name(node->op), wanted,
                      wanted == 1 ? "" : "s", given);

    /* A size on a comparison can only mean its operands'. */
    if (ir_op_table[node->op].result == 'b' && !(node->sizes & 1)) {
        scanner->rule->nodes[node->operands[0]].sizes &= node->sizes;
        node->sizes = 1;
    }
}

static void parse_leaf(Scanner *scanner, RuleNode *node, bool is_pattern)
{
    if (scanner_take(scanner, "$"))
        parse_named_constant(scanner, node);
    else if (!scanner_at_end(scanner) && *scanner->next && strchr("+-.0123456789", *scanner->next))
        parse_number(scanner, node);
    else
        parse_name(scanner, node, is_pattern);
    parse_suffixes(scanner, node, is_pattern);
}

static uint8_t parse_at_depth(Scanner *scanner, bool is_pattern, unsigned depth)
{
    Rule *rule = scanner->rule;
    scanner_at_end(scanner);
    /* Each operation that is still open will take a node too. */
    if (rule->node_count + depth >= RULE_MAX_NODES)
        scanner_error(scanner, scanner->next, "a rule may have at most %d operations and operands",
                      RULE_MAX_NODES);
    RuleNode node = {.kinds = RULE_ALL_KINDS,
                     .sizes = RULE_ALL_SIZES,
                     .first_equal = UINT8_MAX,
                     .column = scanner->next - scanner->line + 1};
    if (scanner_take(scanner, "("))
        parse_operation(scanner, &node, is_pattern, depth);
    else
        parse_leaf(scanner, &node, is_pattern);
    node.first_equal = MIN(node.first_equal, rule->node_count);
    rule->nodes[rule->node_count] = node;
    return rule->node_count++;
}

uint8_t rule_parse_expression(Scanner *scanner, bool is_pattern)
{
    return parse_at_depth(scanner, is_pattern, 0);
}
