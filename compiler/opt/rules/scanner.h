/* Reads one line of a rule file. */
#pragma once

#include "opt/rules/rule.h"

typedef struct {
    Arena *arena;
    Rule *rule; /* its file and line go into messages */
    const char *line, *next, *end;
} Scanner;

typedef struct {
    const char *text;
    int length;
} Word;

#define scanner_error(scanner, place, ...)                                                                   \
    rule_error((scanner)->arena, (scanner)->rule, (place) - (scanner)->line + 1, __VA_ARGS__)

/* Skips blanks and a comment, and returns whether that is all. */
bool scanner_at_end(Scanner *scanner);
/* These two take what is next only if it fits. The first skips blanks. */
bool scanner_take(Scanner *scanner, const char *punctuation);
bool scanner_take_adjacent(Scanner *scanner, char character);
/* Letters, digits and underscores; empty if none is next. */
Word scanner_word(Scanner *scanner);
bool word_is(Word word, const char *text);
/* Says that `wanted` should be next, and what is there instead. */
_Noreturn void scanner_expected(Scanner *scanner, const char *wanted);

/* Appends an expression's nodes to the rule, and returns its root. */
uint8_t rule_parse_expression(Scanner *scanner, bool is_pattern);
