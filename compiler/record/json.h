/* JSON in and out, through yajl, in arenas. */
#pragma once

#include "util/text.h"

/* ---- Reading ---- */

typedef enum { JSON_NULL, JSON_BOOLEAN, JSON_NUMBER, JSON_TEXT, JSON_ARRAY, JSON_OBJECT } JsonType;

typedef struct Json {
    JsonType type;
    uint32_t count;  /* of a container's members */
    const char *key; /* of an object's member */
    struct Json *next;
    union {
        struct Json *first;
        const char *text;
        uint64_t whole; /* a boolean, or a number if `is_whole` */
        double real;
    };
    bool is_whole; /* from 0 to 2^64 - 1 */
} Json;

typedef struct {
    size_t column; /* from 1 */
    bool is_cut_off;
} JsonError;

/* Strings point into `text`, which is changed. Returns NULL if it is not one JSON value, is nested absurdly
 * deep, or exhausts the arena. `error` may be NULL. */
const Json *json_parse(Arena *arena, char *text, size_t length, JsonError *error);

/* Anyone may have written it, so each of these takes NULL or a value of another type as empty. A member that
 * is null is absent. */
const Json *json_member(const Json *object, const char *key);
const Json *json_item(const Json *array, size_t index);
const char *json_text(const Json *object, const char *key);
uint64_t json_number(const Json *object, const char *key);
bool json_flag(const Json *object, const char *key);

static inline bool json_is(const Json *value, JsonType type)
{
    return value && value->type == type;
}

static inline bool json_is_whole(const Json *value)
{
    return json_is(value, JSON_NUMBER) && value->is_whole;
}

static inline size_t json_length(const Json *array)
{
    return json_is(array, JSON_ARRAY) ? array->count : 0;
}

static inline const Json *json_first(const Json *container)
{
    return container && container->type >= JSON_ARRAY ? container->first : NULL;
}

#define json_foreach(member, container)                                                                      \
    for (const Json *member = json_first(container); member; member = member->next)

/* ---- Writing ---- */

typedef struct {
    struct yajl_gen_t *generator;
    Text text;
} JsonWriter;

/* The writer must not move until json_end(). */
void json_begin(JsonWriter *writer, Arena *arena);
/* One line with no newline, in the arena; NULL if that is exhausted. `length` may be NULL. */
char *json_end(JsonWriter *writer, size_t *length);

/* `key` is NULL outside an object. A byte that is not UTF-8 becomes U+FFFD. */
void json_open_object(JsonWriter *writer, const char *key);
void json_close_object(JsonWriter *writer);
void json_open_array(JsonWriter *writer, const char *key);
void json_close_array(JsonWriter *writer);
void json_put_number(JsonWriter *writer, const char *key, uint64_t number);
/* What is not finite becomes 0. */
void json_put_real(JsonWriter *writer, const char *key, double number, int digits);
void json_put_boolean(JsonWriter *writer, const char *key, bool value);
/* A NULL text is left out of an object, and is null elsewhere. */
void json_put_text(JsonWriter *writer, const char *key, const char *text);
/* Anything that json_parse() has made. */
void json_put_value(JsonWriter *writer, const char *key, const Json *value);
/* These leave out what is false or 0. */
void json_put_flag(JsonWriter *writer, const char *key, bool flag);
void json_put_nonzero(JsonWriter *writer, const char *key, uint64_t number);

bool json_is_utf8(const char *text);
/* `text` itself, or a copy with U+FFFD for each byte that is not UTF-8. */
const char *json_mend_utf8(Arena *arena, const char *text);
