/* The grammar is RFC 8259's. */
#include "log/read/scan.h"

#include <json-c/json.h>
#include <string.h>

#define DEEPEST 64

static void skip_space(Scan *scan)
{
    while (*scan->at == ' ' || *scan->at == '\t' || *scan->at == '\r' || *scan->at == '\n')
        scan->at++;
}

static bool accept(Scan *scan, char wanted)
{
    skip_space(scan);
    if (*scan->at != wanted)
        return false;
    scan->at++;
    return true;
}

/* `quoted` ends with its closing quote. Escapes are rare, so json-c decodes them. */
static bool decode_escapes(char *quoted, size_t length)
{
    json_tokener *parser = pool_require(json_tokener_new());
    json_object *string = json_tokener_parse_ex(parser, quoted, (int)length);
    if (string)
        memcpy(quoted + 1, json_object_get_string(string), json_object_get_string_len(string) + 1);
    json_object_put(string);
    json_tokener_free(parser);
    return string != NULL;
}

static const char *scan_string(Scan *scan)
{
    if (!accept(scan, '"'))
        return NULL;
    char *start = scan->at;
    bool has_escapes = false;
    while (*(scan->at += strcspn(scan->at, "\"\\")) == '\\') {
        has_escapes = true;
        scan->at += scan->at[1] ? 2 : 1;
    }
    if (!*scan->at || (has_escapes && !decode_escapes(start - 1, scan->at - start + 2)))
        return NULL;
    *scan->at++ = '\0';
    return start;
}

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static bool scan_number(Scan *scan, double *number)
{
    char *start = scan->at;
    for (*number = 0; is_digit(*scan->at); scan->at++)
        *number = *number * 10 + (*scan->at - '0');
    if (scan->at > start && *scan->at != '.' && *scan->at != 'e' && *scan->at != 'E')
        return true;
    char *end;
    *number = strtod(start, &end);
    scan->at = start + strspn(start, "+-.0123456789eE");
    return end > start && end == scan->at;
}

static bool scan_word(Scan *scan, const char *word)
{
    for (; *word && *scan->at == *word; word++)
        scan->at++;
    return !*word;
}

/* Of a container, this reads only the opening bracket. */
static bool scan_value(Scan *scan, const char *key)
{
    if (scan->count == scan->capacity) {
        scan->capacity = 2 * scan->capacity + 256;
        scan->tokens = pool_require(reallocarray(scan->tokens, scan->capacity, sizeof *scan->tokens));
    }
    skip_space(scan);
    Token *token = &scan->tokens[scan->count++];
    *token = (Token){.extent = 1, .start = scan->at - scan->line, .key = key};
    switch (*scan->at) {
    case '{': token->type = TOKEN_OBJECT; return accept(scan, '{');
    case '[': token->type = TOKEN_ARRAY; return accept(scan, '[');
    case 't': token->type = TOKEN_TRUE; return scan_word(scan, "true");
    case 'f': token->type = TOKEN_FALSE; return scan_word(scan, "false");
    case 'n': token->type = TOKEN_NULL; return scan_word(scan, "null");
    case '"':
        token->type = TOKEN_STRING;
        token->text = scan_string(scan);
        return token->text != NULL;
    default: token->type = TOKEN_NUMBER; return scan_number(scan, &token->number);
    }
}

static bool scan_member(Scan *scan, Token *container)
{
    if (container->count++ && !accept(scan, ','))
        return false;
    if (container->type == TOKEN_ARRAY)
        return scan_value(scan, NULL);
    const char *key = scan_string(scan);
    return key && accept(scan, ':') && scan_value(scan, key);
}

static bool scan_document(Scan *scan)
{
    if (!scan_value(scan, NULL))
        return false;
    size_t open[DEEPEST] = {0}, depth = scan->tokens[0].type <= TOKEN_ARRAY;
    while (depth) {
        Token *container = &scan->tokens[open[depth - 1]];
        if (accept(scan, container->type == TOKEN_OBJECT ? '}' : ']')) {
            container->extent = scan->count - open[--depth];
            container->end = scan->at - scan->line;
        } else if (depth == DEEPEST || !scan_member(scan, container)) {
            return false;
        } else if (scan->tokens[scan->count - 1].type <= TOKEN_ARRAY) {
            open[depth++] = scan->count - 1;
        }
    }
    skip_space(scan);
    return true;
}

const Token *scan_line(Scan *scan, const char *text, size_t length)
{
    scan->at = scan->line = pool_require(realloc(scan->line, length + 1));
    memcpy(scan->line, text, length);
    scan->line[length] = '\0';
    scan->count = 0;
    bool whole = scan_document(scan), at_end = scan->at == scan->line + length;
    scan->cut_off = !whole && at_end;
    return whole && at_end ? scan->tokens : NULL;
}

void scan_release(Scan *scan)
{
    free(scan->tokens);
    free(scan->line);
}

const Token *token_member(const Token *object, const char *key)
{
    if (!object || object->type != TOKEN_OBJECT)
        return NULL;
    token_foreach (member, object) {
        if (member->key[0] == key[0] && strcmp(member->key, key) == 0)
            return member->type == TOKEN_NULL ? NULL : member;
    }
    return NULL;
}

const char *token_text(const Token *object, const char *key)
{
    const Token *member = token_member(object, key);
    return member ? member->text : NULL;
}

uint64_t token_number(const Token *object, const char *key)
{
    const Token *member = token_member(object, key);
    return member && member->number > 0 && member->number < 0x1p64 ? (uint64_t)member->number : 0;
}

bool token_flag(const Token *object, const char *key)
{
    const Token *member = token_member(object, key);
    return member && member->type == TOKEN_TRUE;
}
