#include "report/budgets.h"

#include "base/messages.h"
#include "base/paths.h"
#include "input/lines.h"
#include "record/files.h"

#include <errno.h>
#include <string.h>

#define SPACES " \t"

typedef struct {
    Budgets *budgets;
    const char *path, *place;
    size_t section, statements;
    VkrefitError error;
} Parser;

Budgets budgets_create(Arena *arena)
{
    Budgets budgets = {.arena = arena};
    array_push(arena, &budgets.sections, (BudgetSection){0});
    return budgets;
}

bool budgets_are_empty(const Budgets *budgets)
{
    array_foreach (BudgetSection, section, &budgets->sections) {
        if (section->conditions.count || section->waivers.count)
            return false;
    }
    return true;
}

static bool ends_line(const char *text)
{
    text += strspn(text, SPACES);
    return !*text || *text == '#';
}

/* Without the spaces around it, and the quotes that it had in a shell. */
static char *copy_value(Arena *arena, const char *start, const char *end)
{
    while (start < end && strchr(SPACES, *start))
        start++;
    while (start < end && strchr(SPACES, end[-1]))
        end--;
    bool is_quoted = end - start >= 2 && strchr("'\"", *start) && end[-1] == *start;
    return arena_string(arena, start + is_quoted, end - start - 2 * is_quoted);
}

static bool parse_heading(Parser *parser, const char *line)
{
    Budgets *budgets = parser->budgets;
    const char *end = strchr(line, ']');
    while (end && !ends_line(end + 1))
        end = strchr(end + 1, ']');
    const char *pattern = end ? copy_value(budgets->arena, line + 1, end) : "";
    if (!*pattern)
        return error_set(&parser->error, "a heading is a name, path or hash in brackets, alone on its line");
    parser->section = strcmp(pattern, "*") == 0 ? 0 : budgets->sections.count;
    if (parser->section)
        array_push(budgets->arena, &budgets->sections, (BudgetSection){pattern, .place = parser->place});
    return true;
}

static bool add_condition(Parser *parser, const char *value, bool is_waiver)
{
    Arena *arena = parser->budgets->arena;
    BudgetSection *section = &parser->budgets->sections.items[parser->section];
    Condition condition;
    if (!(is_waiver ? condition_parse_waiver : condition_parse)(arena, value, &condition, &parser->error))
        return false;
    condition.place = parser->place;
    return array_push(arena, is_waiver ? &section->waivers : &section->conditions, condition);
}

static bool add_exclusion(Parser *parser, const char *value, bool is_log)
{
    Budgets *budgets = parser->budgets;
    if (parser->section)
        return error_set(&parser->error, "an exclusion belongs before the first heading, or under [*]");
    if (is_log && *value != '/')
        value = arena_format(budgets->arena, "%s/%s", path_folder(budgets->arena, parser->path), value);
    return array_push(budgets->arena, is_log ? &budgets->excluded_logs : &budgets->excluded, value);
}

static bool parse_statement(Parser *parser, const char *line)
{
    enum { FAIL_ON, WAIVE, EXCLUDE, EXCLUDE_LOG, WORD_COUNT };
    static const char *const words[WORD_COUNT] = {"fail-on", "waive", "exclude", "exclude-log"};
    size_t length = strcspn(line, SPACES), word = 0;
    while (word < WORD_COUNT &&
           (strlen(words[word]) != length || strncasecmp(line, words[word], length) != 0))
        word++;
    if (word == WORD_COUNT)
        return error_set(&parser->error,
                         "a line starts with fail-on, waive, exclude, exclude-log, [ or #, not with '%.*s'",
                         (int)MIN(length, 40), line);
    const char *end = line + length;
    while (*end && !(*end == '#' && strchr(SPACES, end[-1])))
        end++;
    const char *value = copy_value(parser->budgets->arena, line + length, end);
    if (!*value)
        return error_set(&parser->error, "%s needs a value", words[word]);
    parser->statements++;
    return word <= WAIVE ? add_condition(parser, value, word == WAIVE)
                         : add_exclusion(parser, value, word == EXCLUDE_LOG);
}

/* Text pasted from a web page has no-break spaces. */
static void make_spaces_plain(char *line)
{
    char *to = line;
    for (const char *from = line; *from; from++) {
        bool is_no_break = from[0] == '\xc2' && from[1] == '\xa0';
        *to++ = is_no_break ? ' ' : *from;
        from += is_no_break;
    }
    *to = '\0';
}

static bool parse_line(Parser *parser, char *line)
{
    make_spaces_plain(line);
    line += strspn(line, SPACES);
    if (strchr(line, '\r'))
        return error_set(&parser->error, "lines end in CR alone; save the file with LF or CRLF");
    if (ends_line(line))
        return true;
    return *line == '[' ? parse_heading(parser, line) : parse_statement(parser, line);
}

/* Returns how many lines are wrong. */
static size_t parse_lines(Parser *parser, FILE *stream)
{
    size_t mistakes = 0;
    Lines lines = lines_begin(stream);
    for (size_t number = 1; mistakes < MOST_COMPLAINTS && lines_next(&lines); number++) {
        parser->place = arena_format(parser->budgets->arena, "%s:%zu", parser->path, number);
        bool is_text = !lines.too_long && strlen(lines.text) == lines.length;
        if (is_text && parse_line(parser, lines.text))
            continue;
        command_error("%s: %s", parser->place,
                      is_text ? parser->error.message : "not text; save it as UTF-8");
        mistakes = is_text ? mistakes + 1 : MOST_COMPLAINTS;
    }
    lines_release(&lines);
    return mistakes;
}

bool budgets_read(Budgets *budgets, const char *path)
{
    Parser parser = {budgets, .path = path};
    FILE *stream = fopen(path, "rbe");
    size_t mistakes = stream ? parse_lines(&parser, stream) : 0;
    bool is_read = stream && !ferror(stream);
    if (!is_read)
        command_error("%s: %s", path, strerror(errno));
    else if (!mistakes && !parser.statements)
        command_error("%s: the file holds no budget", path);
    if (stream)
        fclose(stream);
    return is_read && !mistakes && parser.statements;
}
