#include "opt/rules/scanner.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST_WORD = 200 };

void rule_error(Arena *arena, const Rule *rule, uint32_t column, const char *format, ...)
{
    char cause[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    failure_raise(arena->failure, VKREFIT_INVALID, "%s:%u:%u: %s", rule->file, rule->line, column, cause);
}

bool scanner_at_end(Scanner *scanner)
{
    for (; scanner->next < scanner->end; scanner->next++) {
        /* Text pasted from a web page has no-break spaces. */
        if (*scanner->next == '\xc2' && scanner->next + 1 < scanner->end && scanner->next[1] == '\xa0')
            scanner->next++;
        else if (*scanner->next != ' ' && *scanner->next != '\t')
            return *scanner->next == '#';
    }
    return true;
}

bool scanner_take(Scanner *scanner, const char *punctuation)
{
    size_t length = strlen(punctuation);
    if (scanner_at_end(scanner) || (size_t)(scanner->end - scanner->next) < length ||
        memcmp(scanner->next, punctuation, length) != 0)
        return false;
    scanner->next += length;
    return true;
}

bool scanner_take_adjacent(Scanner *scanner, char character)
{
    bool fits = scanner->next < scanner->end && *scanner->next == character;
    scanner->next += fits;
    return fits;
}

static bool is_word_character(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

Word scanner_word(Scanner *scanner)
{
    const char *start = scanner->next;
    while (scanner->next < scanner->end && is_word_character(*scanner->next))
        scanner->next++;
    if (scanner->next - start > LONGEST_WORD)
        scanner_error(scanner, start, "a name may have at most %d characters", LONGEST_WORD);
    return (Word){start, (int)(scanner->next - start)};
}

bool word_is(Word word, const char *text)
{
    return word.length && word.text[0] == text[0] && strncmp(word.text, text, word.length) == 0 &&
           !text[word.length];
}

void scanner_expected(Scanner *scanner, const char *wanted)
{
    if (scanner_at_end(scanner))
        scanner_error(scanner, scanner->next, "expected %s, but the line ends", wanted);
    const char *place = scanner->next;
    unsigned char byte = *place;
    if (byte < ' ' || byte > '~')
        scanner_error(scanner, place, "expected %s, but found the byte 0x%02X; only comments may hold %s",
                      wanted, byte, byte > '~' ? "characters outside ASCII" : "control characters");
    Word word = scanner_word(scanner);
    scanner_error(scanner, place, "expected %s, but found '%.*s'", wanted, MAX(word.length, 1), place);
}
