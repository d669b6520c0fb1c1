#include "log/report/escape.h"

#include "log/record.h"

#include <string.h>

/* Returns how many bytes the character at `text` has if it is unsafe, else 0. */
static size_t find_unsafe(const unsigned char *text, unsigned *character)
{
    *character = text[0];
    if (text[0] < ' ' || text[0] == 0x7f)
        return 1;
    if (text[0] == 0xc2 && text[1] < 0xa0) {
        *character = text[1];
        return 2;
    }
    if (text[0] != 0xe2)
        return 0;
    /* Line separators, and the embeddings, overrides and isolates of bidirectional text. */
    *character = 0x2000 | (text[1] & 0x3f) << 6 | (text[2] & 0x3f);
    bool unsafe =
        (*character >= 0x2028 && *character <= 0x202e) || (*character >= 0x2066 && *character <= 0x2069);
    return unsafe ? 3 : 0;
}

static char *escape(LogPool *pool, const char *text, const char *kept)
{
    json_object *valid = pool_require(log_json_text(text));
    const char *next = json_object_get_string(valid);
    char *escaped = pool_array(pool, char, strlen(next) * strlen("\\x00") + 1);
    for (char *end = escaped; *next;) {
        unsigned character;
        size_t length = find_unsafe((const unsigned char *)next, &character);
        if (!length || strchr(kept, *next)) {
            *end++ = *next++;
        } else {
            end += sprintf(end, length == 1 ? "\\x%02x" : "\\u%04x", character);
            next += length;
        }
    }
    json_object_put(valid);
    return escaped;
}

char *escape_line(LogPool *pool, const char *text)
{
    return escape(pool, text, "");
}

void escape_print_lines(FILE *stream, const char *text)
{
    LogPool pool = {0};
    fputs(escape(&pool, text, "\n\t"), stream);
    log_pool_release(&pool);
}

const char *escape_word(LogPool *pool, const char *text)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+,-./:@_";
    if (*text && !text[strspn(text, plain)])
        return text;
    char *word = pool_array(pool, char, strlen(text) * strlen("'\\''") + sizeof "''");
    char *end = stpcpy(word, "'");
    for (; *text; text++)
        end = *text == '\'' ? stpcpy(end, "'\\''") : mempcpy(end, text, 1);
    *end = '\'';
    return word;
}

void escape_print_csv(FILE *stream, const char *text)
{
    LogPool pool = {0};
    text = escape_line(&pool, text);
    bool quoted = strpbrk(text, "\",;") != NULL;
    if (quoted)
        putc('"', stream);
    char first = text[strspn(text, " ")];
    if (first && strchr("=+-@", first))
        putc('\'', stream);
    for (; *text; text++) {
        if (*text == '"')
            putc('"', stream);
        putc(*text, stream);
    }
    if (quoted)
        putc('"', stream);
    log_pool_release(&pool);
}

void escape_print_script(FILE *stream, const char *json)
{
    for (; *json; json++) {
        if (*json == '<')
            fputs("\\u003c", stream);
        else
            putc(*json, stream);
    }
}
