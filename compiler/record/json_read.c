#include "record/json.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <yajl/yajl_parse.h>

#define DEEPEST 64

typedef struct {
    Arena *arena;
    char *text, *end;
    const char *key; /* of the member to come */
    Json *root;
    Json *open[DEEPEST];
    Json **link[DEEPEST]; /* where each open container's next member goes */
    unsigned depth;
} Builder;

static Json *add(Builder *builder, JsonType type)
{
    Json *value = arena_new(builder->arena, Json);
    if (!value)
        return NULL;
    value->type = type;
    value->key = builder->key;
    builder->key = NULL;
    if (!builder->depth)
        return builder->root = value;
    builder->open[builder->depth - 1]->count++;
    *builder->link[builder->depth - 1] = value;
    builder->link[builder->depth - 1] = &value->next;
    return value;
}

/* A string without escapes is still in the input, whose closing quote the parser has passed. */
static const char *keep_string(Builder *builder, const unsigned char *characters, size_t length)
{
    size_t offset = (uintptr_t)characters - (uintptr_t)builder->text;
    if (offset >= (size_t)(builder->end - builder->text))
        return arena_string(builder->arena, (const char *)characters, length);
    builder->text[offset + length] = '\0';
    return builder->text + offset;
}

static int on_null(void *builder)
{
    return add(builder, JSON_NULL) != NULL;
}

static int on_boolean(void *builder, int truth)
{
    Json *value = add(builder, JSON_BOOLEAN);
    if (value)
        value->whole = truth != 0;
    return value != NULL;
}

/* Whatever the locale of the program around us. */
static double parse_real(const char *text)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    double real = strtod_l(text, NULL, plain);
    freelocale(plain);
    return real;
}

/* yajl's own integers are signed, and Vulkan's are not. */
static int on_number(void *context, const char *text, size_t length)
{
    Builder *builder = context;
    Json *value = add(builder, JSON_NUMBER);
    if (!value)
        return false;
    value->is_whole = true;
    for (size_t i = 0; i < length && value->is_whole; i++)
        value->is_whole = (unsigned)(text[i] - '0') <= 9 &&
                          !__builtin_mul_overflow(value->whole, 10, &value->whole) &&
                          !__builtin_add_overflow(value->whole, text[i] - '0', &value->whole);
    if (value->is_whole)
        return true;
    const char *copy = arena_string(builder->arena, text, length);
    double real = value->real = copy ? parse_real(copy) : 0;
    value->is_whole = real >= 0 && real < 0x1p64 && real == (double)(uint64_t)real;
    if (value->is_whole)
        value->whole = (uint64_t)real;
    return copy != NULL;
}

static int on_string(void *builder, const unsigned char *characters, size_t length)
{
    Json *value = add(builder, JSON_TEXT);
    return value && (value->text = keep_string(builder, characters, length));
}

static int on_key(void *context, const unsigned char *characters, size_t length)
{
    Builder *builder = context;
    builder->key = keep_string(builder, characters, length);
    return builder->key != NULL;
}

static int open_container(Builder *builder, JsonType type)
{
    Json *value = builder->depth < DEEPEST ? add(builder, type) : NULL;
    if (!value)
        return false;
    builder->open[builder->depth] = value;
    builder->link[builder->depth++] = &value->first;
    return true;
}

static int on_object(void *builder)
{
    return open_container(builder, JSON_OBJECT);
}

static int on_array(void *builder)
{
    return open_container(builder, JSON_ARRAY);
}

static int on_end(void *builder)
{
    ((Builder *)builder)->depth--;
    return true;
}

/* yajl checks no allocation, so its memory is set aside beforehand. A block starts with its size. */
static void *grow_block(void *arena, void *old, size_t size)
{
    size_t *block = arena_allocate(arena, sizeof(uint64_t) + size, 1);
    *block = size;
    void *bytes = (char *)block + sizeof(uint64_t);
    return old ? memcpy(bytes, old, MIN(size, *(size_t *)((char *)old - sizeof(uint64_t)))) : bytes;
}

static void *new_block(void *arena, size_t size)
{
    return grow_block(arena, NULL, size);
}

static void forget_block(void *arena, void *block)
{
    (void)arena;
    (void)block;
}

const Json *json_parse(Arena *arena, char *text, size_t length, JsonError *error)
{
    static const yajl_callbacks callbacks = {on_null,   on_boolean, NULL,   NULL,     on_number, on_string,
                                             on_object, on_key,     on_end, on_array, on_end};
    /* Two buffers, each of which doubles until it holds a token. */
    Arena own = {0};
    Arena *parser_arena = arena->failure ? arena : &own;
    if (!arena->failure && !arena_make_room(&own, 8 * length + (16 << 10))) {
        arena->exhausted = true;
        return NULL;
    }
    Builder builder = {arena, text, text + length, .depth = 0};
    yajl_alloc_funcs memory = {new_block, grow_block, forget_block, parser_arena};
    yajl_handle parser = yajl_alloc(&callbacks, &memory, &builder);
    yajl_config(parser, yajl_dont_validate_strings, 1);

    bool is_right_so_far = yajl_parse(parser, (const unsigned char *)text, length) == yajl_status_ok;
    size_t column = is_right_so_far ? length + 1 : MAX(yajl_get_bytes_consumed(parser), 1);
    bool is_whole = is_right_so_far && yajl_complete_parse(parser) == yajl_status_ok;
    if (error)
        *error = (JsonError){column, is_right_so_far && !is_whole};
    arena_free(&own);
    return is_whole ? builder.root : NULL;
}

const Json *json_member(const Json *object, const char *key)
{
    json_foreach (member, json_is(object, JSON_OBJECT) ? object : NULL) {
        if (member->key[0] == key[0] && strcmp(member->key, key) == 0)
            return member->type == JSON_NULL ? NULL : member;
    }
    return NULL;
}

const Json *json_item(const Json *array, size_t index)
{
    const Json *item = index < json_length(array) ? array->first : NULL;
    while (item && index--)
        item = item->next;
    return item;
}

const char *json_text(const Json *object, const char *key)
{
    const Json *member = json_member(object, key);
    return json_is(member, JSON_TEXT) ? member->text : NULL;
}

uint64_t json_number(const Json *object, const char *key)
{
    const Json *member = json_member(object, key);
    return json_is_whole(member) ? member->whole : 0;
}

bool json_flag(const Json *object, const char *key)
{
    const Json *member = json_member(object, key);
    return json_is(member, JSON_BOOLEAN) && member->whole;
}
