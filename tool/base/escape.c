#include "base/escape.h"

#include "base/arenas.h"
#include "record/json.h"

#include <ctype.h>
#include <string.h>

typedef enum {
    SPELL_FOR_PEOPLE,
    SPELL_FOR_JSON,
} Spelling;

/* Controls, and what reorders text or hides in it. The joiners stay, since scripts and emoji need them. */
static bool is_unsafe(uint32_t character)
{
    static const uint32_t ranges[][2] = {
        {0x00, 0x1f},     {0x7f, 0x9f},     {0x061c, 0x061c}, {0x200b, 0x200b}, {0x200e, 0x200f},
        {0x2028, 0x202e}, {0x2060, 0x206f}, {0xfeff, 0xfeff}, {0xfff9, 0xfffb}, {0xe0000, 0xe007f},
    };
    for (size_t i = 0; i < ARRAY_SIZE(ranges) && character >= ranges[i][0]; i++) {
        if (character <= ranges[i][1])
            return true;
    }
    return false;
}

/* Returns the length of the character at `text`, which is valid UTF-8. */
static size_t decode(const unsigned char *text, uint32_t *character)
{
    size_t length = text[0] < 0x80 ? 1 : text[0] < 0xe0 ? 2 : text[0] < 0xf0 ? 3 : 4;
    *character = length == 1 ? text[0] : text[0] & (0x7f >> length);
    for (size_t i = 1; i < length; i++)
        *character = *character << 6 | (text[i] & 0x3f);
    return length;
}

static int spell(char *text, uint32_t character, Spelling spelling)
{
    if (character > 0xffff)
        return sprintf(text, "\\u%04x\\u%04x", 0xd7c0 + (character >> 10), 0xdc00 + (character & 0x3ff));
    return sprintf(text, character < 0x80 && spelling == SPELL_FOR_PEOPLE ? "\\x%02x" : "\\u%04x", character);
}

static char *escape(Arena *arena, const char *text, const char *kept, Spelling spelling)
{
    const char *next = json_mend_utf8(arena, text);
    char *escaped = arena_array(arena, char, strlen(next) * strlen("\\u0000") + 1);
    for (char *end = escaped; *next;) {
        uint32_t character;
        size_t length = decode((const unsigned char *)next, &character);
        if (is_unsafe(character) && !strchr(kept, *next))
            end += spell(end, character, spelling);
        else
            end = mempcpy(end, next, length);
        next += length;
    }
    return escaped;
}

char *escape_line(Arena *arena, const char *text)
{
    return escape(arena, text, "", SPELL_FOR_PEOPLE);
}

char *escape_lines(Arena *arena, const char *text)
{
    return escape(arena, text, "\n\t", SPELL_FOR_PEOPLE);
}

char *escape_json(Arena *arena, const char *json)
{
    return escape(arena, json, "", SPELL_FOR_JSON);
}

void escape_print_lines(FILE *stream, const char *text)
{
    Arena arena = TOOL_ARENA;
    fputs(escape_lines(&arena, text), stream);
    arena_free(&arena);
}

const char *escape_word(Arena *arena, const char *text)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+,-./:@_";
    if (*text && !text[strspn(text, plain)])
        return text;
    char *word = arena_array(arena, char, strlen(text) * strlen("'\\''") + sizeof "''");
    char *end = stpcpy(word, "'");
    for (; *text; text++)
        end = *text == '\'' ? stpcpy(end, "'\\''") : mempcpy(end, text, 1);
    *end = '\'';
    return word;
}

void escape_print_csv(FILE *stream, const char *text)
{
    Arena arena = TOOL_ARENA;
    text = escape_line(&arena, text);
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
    arena_free(&arena);
}

const char *escape_markdown(Arena *arena, const char *text)
{
    text = escape_line(arena, text);
    /* Renderers differ on backticks around these, and some let a tag through. */
    bool is_plain = *text && *text != ' ' && !strpbrk(text, "`|");
    for (const char *angle = text; is_plain && (angle = strchr(angle, '<')); angle++)
        is_plain = !isalpha((unsigned char)angle[1]) && !strchr("/!?", angle[1]);
    if (is_plain)
        return arena_format(arena, "`%s`", text);
    Text code = {.arena = arena};
    for (; *text; text++) {
        if (ispunct((unsigned char)*text))
            text_format(&code, "&#%d;", *text);
        else
            text_append(&code, text, 1);
    }
    return arena_format(arena, "<code>%s</code>", text_string(&code));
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
