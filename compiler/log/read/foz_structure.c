/* The recursion here is as deep as the JSON, which its parser limits. */
#include "log/read/foz_structure.h"

#include "log/read/base64.h"
#include "log/read/json.h"

#include <string.h>

/* Above what any driver takes. */
#define MOST_ITEMS (1 << 16)

typedef struct {
    LogPool *pool;
    const char *too_long; /* the key of such an array */
} Decoder;

static void read_into(Decoder *decoder, const Structure *structure, json_object *object, char *memory);

static void store_number(char *place, size_t size, uint64_t number)
{
    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a short number is the low bytes");
    memcpy(place, &number, size);
}

static void store_pointer(char *place, const void *pointer)
{
    memcpy(place, &pointer, sizeof pointer);
}

static void read_item(Decoder *decoder, const Member *member, json_object *value, char *place)
{
    uint64_t number = 0;
    if (member->kind == MEMBER_STRUCT) {
        read_into(decoder, member->structure, value, place);
    } else if (member->kind == MEMBER_FLOAT) {
        memcpy(place, &(float){(float)json_object_get_double(value)}, sizeof(float));
    } else if (member->kind == MEMBER_HANDLE) {
        log_parse_hash(json_object_get_string(value), &number);
        store_number(place, member->item_size, number);
    } else {
        int64_t whole = json_object_get_int64(value);
        store_number(place, member->item_size, whole < 0 ? (uint64_t)whole : json_object_get_uint64(value));
    }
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

static void read_array(Decoder *decoder, const Structure *structure, const Member *member, json_object *array,
                       char *memory)
{
    uint64_t count = json_length(array);
    if (is_counted_already(structure, member)) {
        if (!count)
            return;
        memcpy(&count, memory + member->count_offset, member->count_size);
    }
    if (count > MOST_ITEMS) {
        decoder->too_long = member->key;
        count = 0;
    }
    /* Samplers are the one array that may be absent though its count means something. */
    if (count || strcmp(member->key, "immutableSamplers") != 0)
        store_number(memory + member->count_offset, member->count_size, count);
    char *items = count ? pool_array(decoder->pool, char, count * member->item_size) : NULL;
    for (size_t i = 0; i < count; i++)
        read_item(decoder, member, json_item(array, i), items + i * member->item_size);
    store_pointer(memory + member->offset, items);
}

static void read_pointer(Decoder *decoder, const Structure *structure, const Member *member,
                         json_object *value, char *memory)
{
    const char *text = json_object_is_type(value, json_type_string) ? json_object_get_string(value) : NULL;
    if (member->kind == MEMBER_TEXT) {
        store_pointer(memory + member->offset, pool_string(decoder->pool, text));
    } else if (member->kind == MEMBER_BYTES) {
        size_t size;
        store_pointer(memory + member->offset, base64_decode(decoder->pool, text ? text : "", &size));
        store_number(memory + member->count_offset, member->count_size, size);
    } else if (member->count_size) {
        read_array(decoder, structure, member, value, memory);
    } else if (value) {
        char *item = pool_array(decoder->pool, char, member->item_size);
        read_item(decoder, member, value, item);
        store_pointer(memory + member->offset, item);
    }
}

/* Structs that this build does not know are left out. */
static void read_chain(Decoder *decoder, json_object *chain, VkBaseOutStructure *head)
{
    for (size_t i = json_length(chain); i-- > 0;) {
        const Structure *structure = structure_find(json_number(json_item(chain, i), "sType"));
        if (!structure)
            continue;
        VkBaseOutStructure *item = (void *)pool_array(decoder->pool, char, structure->size);
        read_into(decoder, structure, json_item(chain, i), (char *)item);
        item->pNext = head->pNext;
        head->pNext = item;
    }
}

static void read_into(Decoder *decoder, const Structure *structure, json_object *object, char *memory)
{
    if (structure->type != STRUCTURE_PLAIN) {
        ((VkBaseOutStructure *)memory)->sType = structure->type;
        read_chain(decoder, json_object_object_get(object, "pNext"), (VkBaseOutStructure *)memory);
    }
    /* Pointers come last, since an array's length overrules its count. */
    for (int pointers = 0; pointers < 2; pointers++) {
        for (uint32_t i = 0; i < structure->member_count; i++) {
            const Member *member = &structure->members[i];
            json_object *value =
                member->is_pointer == pointers ? json_object_object_get(object, member->key) : NULL;
            if (member->is_pointer && pointers)
                read_pointer(decoder, structure, member, value, memory);
            else if (value)
                read_item(decoder, member, value, memory + member->offset);
        }
    }
}

void *foz_read_structure(LogPool *pool, VkStructureType type, json_object *object, VkrefitError *error)
{
    Decoder decoder = {pool, NULL};
    const Structure *structure = structure_find(type);
    char *memory = pool_array(pool, char, structure->size);
    read_into(&decoder, structure, object, memory);
    if (!decoder.too_long)
        return memory;
    log_fail(error, "\"%s\" has more than the limit of %d items", decoder.too_long, MOST_ITEMS);
    return NULL;
}
