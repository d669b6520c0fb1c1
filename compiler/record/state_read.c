/* The recursion here is as deep as the JSON, which its parser limits. */
#include "record/state.h"

#include "record/base64.h"
#include "record/files.h"
#include "record/model.h"

#include <string.h>

/* Above what any driver takes. */
#define MOST_ITEMS (1 << 16)

typedef struct {
    Arena *arena;
    const char *too_long; /* the key of such an array */
} Decoder;

static void read_into(Decoder *decoder, const Structure *structure, const Json *object, char *memory);

static void store_pointer(char *place, const void *pointer)
{
    memcpy(place, &pointer, sizeof pointer);
}

static double real_of(const Json *value)
{
    return !json_is(value, JSON_NUMBER) ? 0 : value->is_whole ? (double)value->whole : value->real;
}

static uint64_t bits_of(const Member *member, const Json *value)
{
    uint64_t hash;
    if (member->kind == MEMBER_HANDLE)
        return json_is(value, JSON_TEXT) && record_parse_hash(value->text, &hash) ? hash : 0;
    if (json_is_whole(value) || json_is(value, JSON_BOOLEAN))
        return value->whole;
    return real_of(value) < 0 && real_of(value) >= INT32_MIN ? (uint64_t)(int64_t)real_of(value) : 0;
}

static void read_item(Decoder *decoder, const Member *member, const Json *value, char *place)
{
    if (member->kind == MEMBER_STRUCT)
        read_into(decoder, member->structure, value, place);
    else if (member->kind == MEMBER_FLOAT)
        memcpy(place, &(float){(float)real_of(value)}, sizeof(float));
    else
        structure_store(place, member->item_size, bits_of(member, value));
}

static void read_items(Decoder *decoder, const Member *member, const Json *array, char *items, size_t count)
{
    const Json *item = json_length(array) ? array->first : NULL;
    for (size_t i = 0; i < count; i++, item = item ? item->next : NULL)
        read_item(decoder, member, item, items + i * member->item_size);
}

/* Whether an earlier array has decided the count that `member` shares with it. */
static bool is_counted_already(const Structure *structure, const Member *member)
{
    for (const Member *other = structure->members; other < member; other++) {
        if (other->count_size && other->count_offset == member->count_offset)
            return true;
    }
    return false;
}

static void read_array(Decoder *decoder, const Structure *structure, const Member *member, const Json *array,
                       char *memory)
{
    uint64_t count = json_length(array);
    bool is_counted = is_counted_already(structure, member);
    if (!count && (is_counted || member->may_be_absent))
        return;
    if (is_counted)
        count = structure_load(memory + member->count_offset, member->count_size);
    if (count > MOST_ITEMS) {
        decoder->too_long = member->key;
        count = 0;
    }
    char *items = count ? arena_allocate(decoder->arena, count, member->item_size) : NULL;
    read_items(decoder, member, array, items, count);
    store_pointer(memory + member->offset, items);
    structure_store(memory + member->count_offset, member->count_size, count);
}

static void read_pointer(Decoder *decoder, const Structure *structure, const Member *member,
                         const Json *value, char *memory)
{
    const char *text = json_is(value, JSON_TEXT) ? value->text : NULL;
    if (member->kind == MEMBER_TEXT) {
        store_pointer(memory + member->offset, arena_text(decoder->arena, text));
    } else if (member->kind == MEMBER_BYTES) {
        size_t size;
        store_pointer(memory + member->offset, base64_decode(decoder->arena, text ? text : "", &size));
        structure_store(memory + member->count_offset, member->count_size, size);
    } else if (member->has_bit_count) {
        char *words = json_length(value) ? arena_allocate(decoder->arena, 2, member->item_size) : NULL;
        read_items(decoder, member, value, words, words ? 2 : 0);
        store_pointer(memory + member->offset, words);
    } else if (member->count_size) {
        read_array(decoder, structure, member, value, memory);
    } else if (value) {
        char *item = arena_allocate(decoder->arena, 1, member->item_size);
        read_item(decoder, member, value, item);
        store_pointer(memory + member->offset, item);
    }
}

/* Structs that this build does not know are left out. */
static void read_chain(Decoder *decoder, const Json *chain, VkBaseOutStructure *last)
{
    json_foreach (object, chain) {
        const Structure *structure = structure_find(json_number(object, "sType"));
        if (!structure)
            continue;
        last->pNext = arena_allocate(decoder->arena, 1, structure->size);
        read_into(decoder, structure, object, (char *)last->pNext);
        while (last->pNext)
            last = last->pNext;
    }
}

static void read_into(Decoder *decoder, const Structure *structure, const Json *object, char *memory)
{
    if (structure->type != STRUCTURE_PLAIN) {
        ((VkBaseOutStructure *)memory)->sType = structure->type;
        read_chain(decoder, json_member(object, "pNext"), (VkBaseOutStructure *)memory);
    }
    const Member *end = structure->members + structure->member_count;
    for (const Member *member = structure->members; member < end; member++) {
        const Json *value = member->is_pointer ? NULL : json_member(object, member->key);
        if (value && member->fixed_count)
            read_items(decoder, member, value, memory + member->offset, member->fixed_count);
        else if (value && structure_selects(member, memory))
            read_item(decoder, member, value, memory + member->offset);
    }
    /* Pointers come last, since an array's length overrules its count. */
    for (const Member *member = structure->members; member < end; member++) {
        if (member->is_pointer)
            read_pointer(decoder, structure, member, json_member(object, member->key), memory);
    }
}

void *state_read(Arena *arena, VkStructureType type, const Json *object, VkrefitError *error)
{
    Decoder decoder = {arena, NULL};
    const Structure *structure = structure_find(type);
    char *memory = arena_allocate(arena, 1, structure->size);
    read_into(&decoder, structure, object, memory);
    if (!decoder.too_long)
        return memory;
    error_set(error, "\"%s\" has more than the limit of %d items", decoder.too_long, MOST_ITEMS);
    return NULL;
}
