#include "record/json.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <yajl/yajl_gen.h>

/* More than yajl_gen_alloc() takes. It checks only one of its allocations. */
#define GENERATOR_SIZE 1024

#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

/* The length of the character at `text`, or 0 if it is not well formed (Unicode, table 3-7). */
static size_t utf8_length(const unsigned char *text)
{
    unsigned lead = text[0];
    if (lead < 0x80)
        return 1;
    if (lead < 0xc2 || lead > 0xf4)
        return 0;
    unsigned lowest = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    unsigned highest = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
    if (text[1] < lowest || text[1] > highest)
        return 0;
    size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    for (size_t i = 2; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
    }
    return length;
}

bool json_is_utf8(const char *text)
{
    for (size_t length; *text; text += length) {
        length = utf8_length((const unsigned char *)text);
        if (!length)
            return false;
    }
    return true;
}

const char *json_mend_utf8(Arena *arena, const char *text)
{
    if (json_is_utf8(text))
        return text;
    Text mended = {.arena = arena};
    while (*text) {
        size_t length = utf8_length((const unsigned char *)text);
        text_append(&mended, length ? text : REPLACEMENT_CHARACTER,
                    length ? length : strlen(REPLACEMENT_CHARACTER));
        text += MAX(length, 1);
    }
    return text_string(&mended);
}

static void *allocate(void *arena, size_t size)
{
    return arena_allocate(arena, size, 1);
}

/* With a callback to print, the generator neither grows nor frees anything. */
static void *never_grow(void *arena, void *block, size_t size)
{
    (void)arena;
    (void)block;
    (void)size;
    return NULL;
}

static void never_free(void *arena, void *block)
{
    (void)arena;
    (void)block;
}

static void print(void *text, const char *characters, size_t length)
{
    text_append(text, characters, length);
}

void json_begin(JsonWriter *writer, Arena *arena)
{
    *writer = (JsonWriter){.text.arena = arena};
    if (!arena_make_room(arena, GENERATOR_SIZE))
        return;
    writer->generator = yajl_gen_alloc(&(yajl_alloc_funcs){allocate, never_grow, never_free, arena});
    yajl_gen_config(writer->generator, yajl_gen_print_callback, print, &writer->text);
}

char *json_end(JsonWriter *writer, size_t *length)
{
    if (length)
        *length = writer->text.count;
    return writer->text.arena->exhausted ? NULL : writer->text.items;
}

static void put_string(JsonWriter *writer, const char *text)
{
    text = json_mend_utf8(writer->text.arena, text);
    yajl_gen_string(writer->generator, (const unsigned char *)text, strlen(text));
}

/* Returns whether the value can be written. */
static bool put_key(JsonWriter *writer, const char *key)
{
    if (writer->generator && key)
        put_string(writer, key);
    return writer->generator != NULL;
}

void json_open_object(JsonWriter *writer, const char *key)
{
    if (put_key(writer, key))
        yajl_gen_map_open(writer->generator);
}

void json_close_object(JsonWriter *writer)
{
    if (writer->generator)
        yajl_gen_map_close(writer->generator);
}

void json_open_array(JsonWriter *writer, const char *key)
{
    if (put_key(writer, key))
        yajl_gen_array_open(writer->generator);
}

void json_close_array(JsonWriter *writer)
{
    if (writer->generator)
        yajl_gen_array_close(writer->generator);
}

void json_put_number(JsonWriter *writer, const char *key, uint64_t number)
{
    char digits[24];
    if (put_key(writer, key))
        yajl_gen_number(writer->generator, digits, snprintf(digits, sizeof digits, "%" PRIu64, number));
}

void json_put_real(JsonWriter *writer, const char *key, double number, int digits)
{
    Text text = {.arena = writer->text.arena};
    text_float(&text, isfinite(number) ? number : 0, digits);
    if (put_key(writer, key))
        yajl_gen_number(writer->generator, text_string(&text), text.count);
}

void json_put_boolean(JsonWriter *writer, const char *key, bool value)
{
    if (put_key(writer, key))
        yajl_gen_bool(writer->generator, value);
}

void json_put_text(JsonWriter *writer, const char *key, const char *text)
{
    if (text && put_key(writer, key))
        put_string(writer, text);
    else if (!text && !key && writer->generator)
        yajl_gen_null(writer->generator);
}

/* Recurses as deep as the JSON, which its parser limits. */
void json_put_value(JsonWriter *writer, const char *key, const Json *value)
{
    bool is_object = value->type == JSON_OBJECT;
    if (value->type == JSON_BOOLEAN) {
        json_put_boolean(writer, key, value->whole);
    } else if (json_is_whole(value)) {
        json_put_number(writer, key, value->whole);
    } else if (value->type == JSON_NUMBER) {
        json_put_real(writer, key, value->real, 17);
    } else if (!is_object && value->type != JSON_ARRAY) {
        json_put_text(writer, key, value->type == JSON_TEXT ? value->text : NULL);
    } else {
        (is_object ? json_open_object : json_open_array)(writer, key);
        json_foreach (member, value)
            json_put_value(writer, is_object ? member->key : NULL, member);
        (is_object ? json_close_object : json_close_array)(writer);
    }
}

void json_put_flag(JsonWriter *writer, const char *key, bool flag)
{
    if (flag)
        json_put_boolean(writer, key, true);
}

void json_put_nonzero(JsonWriter *writer, const char *key, uint64_t number)
{
    if (number)
        json_put_number(writer, key, number);
}
