/* The lines of a rule file:
 *
 *     [PHASE also MODE...]
 *     NAME: PATTERN => REPLACEMENT  where CONDITION...  needs FREEDOM...  if OPTION...  also MODE...
 *                                   except MODE...  required
 */
#include "opt/rules/scanner.h"
#include "util/text.h"

#include <string.h>

typedef struct {
    const char *name;
    unsigned bits;
} NamedBits;

static const NamedBits phases[] = {
    {"main", RULE_PHASE_MAIN}, {"lower", RULE_PHASE_LOWER}, {"late", RULE_PHASE_LATE}, {0}};
static const NamedBits modes[] = {{"ftz", IR_FLOAT_FLUSH_DENORMALS}, {"rtz", IR_FLOAT_ROUND_TO_ZERO}, {0}};
static const NamedBits freedoms[] = {
    {"nsz", IR_FREEDOM_NSZ},
    {"nnan", IR_FREEDOM_NNAN},
    {"ninf", IR_FREEDOM_NINF},
    {"recip", IR_FREEDOM_RECIP},
    {"contract", IR_FREEDOM_CONTRACT},
    {"reassoc", IR_FREEDOM_REASSOC},
    {0},
};

static const char *const option_names[] = {
#define X(constant, name) #name,
    OPT_OPTIONS(X)
#undef X
};

const char *rule_freedom_names(Arena *arena, unsigned bits)
{
    Text text = {.arena = arena};
    for (const NamedBits *freedom = freedoms; freedom->name; freedom++) {
        if (bits & freedom->bits)
            text_format(&text, "%s%s", text.count ? " " : "", freedom->name);
    }
    return text_string(&text);
}

const char *rule_option_name(OptOption option)
{
    return option_names[option];
}

static bool take_keyword(Scanner *scanner, const char *keyword)
{
    scanner_at_end(scanner);
    Scanner ahead = *scanner;
    if (!word_is(scanner_word(&ahead), keyword))
        return false;
    *scanner = ahead;
    return true;
}

static bool at_end_of_clause(const Scanner *scanner)
{
    static const char *const keywords[] = {"where", "needs", "if", "also", "except", "required"};
    Scanner ahead = *scanner;
    for (size_t i = 0; i < ARRAY_SIZE(keywords); i++) {
        if (take_keyword(&ahead, keywords[i]))
            return true;
    }
    return scanner_at_end(&ahead) || scanner_take(&ahead, "]");
}

static unsigned parse_choice(Scanner *scanner, const NamedBits *choices, const char *wanted)
{
    for (; choices->name; choices++) {
        if (take_keyword(scanner, choices->name))
            return choices->bits;
    }
    scanner_expected(scanner, wanted);
}

static unsigned parse_choices(Scanner *scanner, const NamedBits *choices, const char *wanted)
{
    unsigned bits = 0;
    do
        bits |= parse_choice(scanner, choices, wanted);
    while (scanner_take(scanner, ",") || !at_end_of_clause(scanner));
    return bits;
}

static unsigned parse_modes(Scanner *scanner)
{
    return parse_choices(scanner, modes, "a float mode (ftz or rtz)");
}

static void parse_option(Scanner *scanner)
{
    OptOptions *by_size = scanner_take(scanner, "!") ? scanner->rule->if_clear : scanner->rule->if_set;
    Word word = scanner_word(scanner);
    if (!word.length)
        scanner_expected(scanner, "an option");
    for (unsigned option = 0; option < OPT_OPTION_COUNT; option++) {
        if (strncmp(option_names[option], word.text, word.length) != 0)
            continue;
        const char *rest = option_names[option] + word.length;
        bool has_sizes = strcmp(rest, "16") == 0;
        if (*rest && !has_sizes)
            continue;
        for (unsigned size = 0; size < 3; size++)
            by_size[size] |= (OptOptions)1 << (option + (has_sizes ? size : 0));
        return;
    }
    scanner_error(scanner, word.text, "unknown option '%.*s'", word.length, word.text);
}

static void parse_condition(Scanner *scanner)
{
    Rule *rule = scanner->rule;
    if (rule->condition_count == RULE_MAX_CONDITIONS)
        scanner_error(scanner, scanner->next, "a rule may have at most %d conditions", RULE_MAX_CONDITIONS);
    scanner_at_end(scanner);
    const char *start = scanner->next;
    rule->conditions[rule->condition_count] = rule_parse_expression(scanner, false);
    rule->condition_texts[rule->condition_count++] =
        arena_string(scanner->arena, start, scanner->next - start);
}

static void parse_list(Scanner *scanner, void (*parse_item)(Scanner *))
{
    do
        parse_item(scanner);
    while (scanner_take(scanner, ",") || !at_end_of_clause(scanner));
}

static void parse_clause(Scanner *scanner)
{
    Rule *rule = scanner->rule;
    if (take_keyword(scanner, "where"))
        parse_list(scanner, parse_condition);
    else if (take_keyword(scanner, "needs"))
        rule->needs |=
            parse_choices(scanner, freedoms, "a freedom (nsz, nnan, ninf, recip, contract or reassoc)");
    else if (take_keyword(scanner, "if"))
        parse_list(scanner, parse_option);
    else if (take_keyword(scanner, "also"))
        rule->modes |= parse_modes(scanner);
    else if (take_keyword(scanner, "except"))
        rule->modes &= ~parse_modes(scanner);
    else if (take_keyword(scanner, "required"))
        rule->is_required = true;
    else
        scanner_expected(scanner, "needs, if, where, also, except, required or the end of the line");
}

static uint8_t *list_in_preorder(const Rule *rule, uint8_t root, uint8_t *list)
{
    const RuleNode *node = &rule->nodes[root];
    *list++ = root;
    for (unsigned i = 0; node->form == RULE_OPERATION && i < ir_op_operand_count(node->op); i++)
        list = list_in_preorder(rule, node->operands[i], list);
    return list;
}

static void parse_pattern(Scanner *scanner)
{
    Rule *rule = scanner->rule;
    if (scanner_at_end(scanner) || *scanner->next != '(')
        scanner_expected(scanner, "a pattern, which starts with '('");
    rule->pattern = rule_parse_expression(scanner, true);

    unsigned commutative = 0;
    for (unsigned i = 0; i <= rule->pattern; i++)
        commutative += rule->nodes[i].form == RULE_OPERATION && ir_op_is_commutative(rule->nodes[i].op);
    if (commutative > RULE_MAX_COMMUTATIVE)
        rule_error(scanner->arena, rule, rule->nodes[rule->pattern].column,
                   "a pattern may have at most %d commutative operations", RULE_MAX_COMMUTATIVE);
    uint8_t *preorder = arena_array(scanner->arena, uint8_t, rule->node_count);
    list_in_preorder(rule, rule->pattern, preorder);
    rule->preorder = preorder;
}

static void parse_name(Scanner *scanner)
{
    const char *start = scanner->next;
    if (!scanner_word(scanner).length)
        scanner_expected(scanner, "a rule's name");
    while (scanner_take_adjacent(scanner, '-') || scanner_take_adjacent(scanner, '.'))
        scanner_word(scanner);
    scanner->rule->name = arena_string(scanner->arena, start, scanner->next - start);
    if (!scanner_take(scanner, ":"))
        scanner_expected(scanner, "':' after the rule's name");
}

static Rule *parse_rule(Scanner scanner)
{
    RuleNode nodes[RULE_MAX_NODES];
    Rule *rule = scanner.rule = arena_copy(scanner.arena, scanner.rule, 1, sizeof(Rule));
    rule->nodes = nodes;
    parse_name(&scanner);
    parse_pattern(&scanner);
    if (!scanner_take(&scanner, "=>"))
        scanner_expected(&scanner, "'=>'");
    rule->replacement = rule_parse_expression(&scanner, false);
    while (!scanner_at_end(&scanner))
        parse_clause(&scanner);
    rule->nodes = arena_copy(scanner.arena, nodes, rule->node_count, sizeof(RuleNode));
    rule_infer_types(scanner.arena, rule);
    return rule;
}

static void parse_section(Scanner *scanner)
{
    scanner->rule->phase = parse_choice(scanner, phases, "a phase (main, lower or late)");
    scanner->rule->modes = take_keyword(scanner, "also") ? parse_modes(scanner) : 0;
    if (!scanner_take(scanner, "]"))
        scanner_expected(scanner, "']'");
    if (!scanner_at_end(scanner))
        scanner_expected(scanner, "the end of the line");
}

static bool starts_with(const VkrefitRuleFile *file, const char *mark)
{
    return file->size >= strlen(mark) && memcmp(file->text, mark, strlen(mark)) == 0;
}

void rules_parse(Arena *arena, const VkrefitRuleFile *file, Rules *rules)
{
    if (!file->size)
        return;
    const char *name = file->name ? file->name : "rules";
    /* What the next rule starts as. */
    Rule defaults = {.file = arena_text(arena, name), .line = 1};
    if (starts_with(file, "\xff\xfe") || starts_with(file, "\xfe\xff"))
        rule_error(arena, &defaults, 1, "the file is in UTF-16; save it as UTF-8");

    const char *line = file->text + (starts_with(file, "\xef\xbb\xbf") ? 3 : 0),
               *end = file->text + file->size;
    for (; line < end; defaults.line++) {
        Scanner scanner = {arena, &defaults, line, line, line};
        while (scanner.end < end && *scanner.end != '\n' && *scanner.end != '\r')
            scanner.end++;
        if (scanner_take(&scanner, "[")) {
            parse_section(&scanner);
        } else if (!scanner_at_end(&scanner)) {
            Rule *rule = parse_rule(scanner);
            rule->index = rules->count;
            array_push(arena, rules, rule);
        }
        bool is_crlf = end - scanner.end >= 2 && memcmp(scanner.end, "\r\n", 2) == 0;
        line = scanner.end + (scanner.end < end) + is_crlf;
    }
}
