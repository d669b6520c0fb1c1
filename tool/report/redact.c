#include "report/redact.h"

#include <ctype.h>
#include <string.h>

static bool is_separator(char character)
{
    return character == '/' || character == '\\';
}

bool redact_is_absolute(const char *path)
{
    if (strncasecmp(path, "file://", strlen("file://")) == 0)
        return true;
    if (isalpha((unsigned char)path[0]) && path[1] == ':')
        return is_separator(path[2]);
    return (path[0] == '/' && path[1] && path[1] != ' ') || (path[0] == '\\' && path[1] == '\\');
}

/* Copies the path from `start` to `end`, shortened if it is absolute, and returns the end of the copy. */
static char *copy_path(char *copy, const char *start, const char *end)
{
    if (redact_is_absolute(start)) {
        while (end - start > 1 && is_separator(end[-1]))
            end--;
        const char *name = end;
        while (name > start && !is_separator(name[-1]))
            name--;
        start = name;
    }
    return mempcpy(copy, start, end - start);
}

char *redact_path(Arena *arena, const char *path)
{
    char *copy = arena_array(arena, char, strlen(path) + 1);
    copy_path(copy, path, path + strlen(path));
    return copy;
}

/* A folder's name may hold spaces, so a path runs on to what plainly ends it. */
static const char *end_of_path(const char *start)
{
    const char *end = start + 1;
    while (*end && *end != '"' && *end != '\n' && strncmp(end, ": ", 2) != 0 && strncmp(end, " + ", 3) != 0 &&
           !(*end == ' ' && redact_is_absolute(end + 1)))
        end++;
    return end;
}

char *redact_text(Arena *arena, const char *text)
{
    char *copy = arena_array(arena, char, strlen(text) + 1), *end = copy;
    for (const char *next = text; *next;) {
        if ((next == text || strchr(" \t\n\"'`([=,", next[-1])) && redact_is_absolute(next)) {
            const char *start = next;
            next = end_of_path(start);
            end = copy_path(end, start, next);
        } else {
            *end++ = *next++;
        }
    }
    return copy;
}

char *redact_quotes(Arena *arena, const char *reason)
{
    char *copy = arena_text(arena, reason);
    for (char *space = copy ? strchr(copy, ' ') : NULL; space; space = strchr(space + 1, ' ')) {
        const char *word = space + 1;
        bool is_result = *word == '%' && strncmp(word + strcspn(word, " "), " = Op", strlen(" = Op")) == 0;
        bool holds_source =
            strncmp(word, "OpSource", strlen("OpSource")) == 0 && space > copy && strchr(word, '"');
        if (is_result || holds_source || strncmp(word, "--> ", strlen("--> ")) == 0) {
            *space = '\0';
            break;
        }
    }
    return copy;
}

/* Finds the ":LINE" of a quote, and sets `rest` to what follows it. NULL if the line is no quote. */
static const char *find_line_number(const char *line, const char *end, const char **rest)
{
    if (strncmp(line, "; ", 2) != 0)
        return NULL;
    for (const char *colon = line; (colon = memchr(colon, ':', end - colon)); colon++) {
        *rest = colon + 1 + strspn(colon + 1, "0123456789");
        if (*rest > colon + 1 && (*rest == end || strncmp(*rest, ": ", 2) == 0))
            return colon;
    }
    return NULL;
}

char *redact_listing(Arena *arena, const char *listing, bool keep_source, bool *has_source)
{
    char *copy = arena_array(arena, char, strlen(listing) + 1), *out = copy;
    for (const char *line = listing; *line;) {
        const char *end = strchrnul(line, '\n'), *start = line + strspn(line, " \t"), *source;
        const char *number = find_line_number(start, end, &source);
        if (number) {
            const char *file = start + strlen("; ");
            out = copy_path(mempcpy(out, line, file - line), file, number);
            out = mempcpy(out, number, (keep_source ? end : source) - number);
            *has_source |= keep_source && source < end;
        } else {
            out = mempcpy(out, line, end - line);
        }
        if (*end)
            *out++ = *end++;
        line = end;
    }
    return copy;
}
