#include "input/lines.h"

#include "base/arenas.h"

#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define LONGEST ((size_t)LINES_LONGEST_MIB << 20)
#define CHUNK ((size_t)16 << 10)

/* Leaves room for a NUL after what it reads. */
static bool read_more(Lines *lines)
{
    if (lines->buffer && lines->start) {
        memmove(lines->buffer, lines->buffer + lines->start, lines->end - lines->start);
        lines->buffer_offset += (off_t)lines->start;
        lines->end -= lines->start;
        lines->start = 0;
    }
    if (lines->end + CHUNK >= lines->capacity) {
        lines->capacity = MIN(2 * lines->capacity, LONGEST) + 2 * CHUNK;
        lines->buffer = require(realloc(lines->buffer, lines->capacity));
    }
    size_t count = fread(lines->buffer + lines->end, 1, CHUNK, lines->stream);
    lines->end += count;
    return count > 0;
}

/* How many bytes come before the next newline or the end; more than LONGEST if it gave up. */
static size_t measure_line(Lines *lines)
{
    size_t length = 0;
    do {
        size_t waiting = lines->end - lines->start;
        const char *start = waiting > length ? lines->buffer + lines->start : NULL;
        const char *newline = start ? memchr(start + length, '\n', waiting - length) : NULL;
        if (newline)
            return newline - start;
        length = waiting;
    } while (length <= LONGEST && read_more(lines));
    return length;
}

static void skip_rest_of_line(Lines *lines)
{
    do {
        lines->start += measure_line(lines);
    } while (lines->start == lines->end && read_more(lines));
    lines->start = MIN(lines->start + 1, lines->end);
}

Lines lines_begin(FILE *stream)
{
    return (Lines){stream, .parsed = TOOL_ARENA};
}

bool lines_next(Lines *lines)
{
    if (lines->too_long)
        skip_rest_of_line(lines);
    size_t length = measure_line(lines);
    lines->offset = lines->buffer_offset + (off_t)lines->start;
    lines->too_long = length > LONGEST;
    lines->text = "";
    lines->length = 0;
    if (lines->too_long || lines->start == lines->end)
        return lines->too_long;

    char *text = lines->buffer + lines->start;
    text[length] = '\0';
    lines->start = MIN(lines->start + length + 1, lines->end);
    /* Any line may start with a mark, since logs are concatenated. */
    size_t mark = strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0 ? strlen(BYTE_ORDER_MARK) : 0;
    /* This takes NULs too, which a file system may leave after a crash where the last writes were to go. */
    while (length > mark && strchr(" \t\r", text[length - 1]))
        text[--length] = '\0';
    lines->text = text + mark;
    lines->length = length - mark;
    return true;
}

const Json *lines_parse(Lines *lines, JsonError *error)
{
    arena_reset(&lines->parsed);
    return json_parse(&lines->parsed, lines->text, lines->length, error);
}

void lines_release(Lines *lines)
{
    arena_free(&lines->parsed);
    free(lines->buffer);
}
