/* The recursion here is as deep as Vulkan's structs nest. */
#include "record/state.h"

#include "record/base64.h"
#include "record/model.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FOSSILIZE_VERSION 6

typedef struct {
    const StateSource *source;
    Arena arena;
    JsonWriter json;
    ARRAY(StateEntry *) named;
} Encoder;

static void put_members(Encoder *encoder, const Structure *structure, const char *memory);

static uint64_t hash_of_handle(Encoder *encoder, VkObjectType type, uint64_t handle)
{
    if (type == VK_OBJECT_TYPE_SHADER_MODULE || !handle)
        return handle;
    StateEntry *entry = encoder->source->find(encoder->source->user, type, handle);
    return entry && array_push(&encoder->arena, &encoder->named, entry) ? entry->hash : 0;
}

static void put_item(Encoder *encoder, const Member *member, const char *key, const char *place)
{
    JsonWriter *json = &encoder->json;
    uint64_t bits = member->kind == MEMBER_STRUCT ? 0 : structure_load(place, member->item_size);
    float real;
    char hash[17];
    switch (member->kind) {
    case MEMBER_STRUCT:
        json_open_object(json, key);
        put_members(encoder, member->structure, place);
        json_close_object(json);
        break;
    case MEMBER_FLOAT:
        memcpy(&real, place, sizeof real);
        json_put_real(json, key, real, 9);
        break;
    case MEMBER_SIGNED: json_put_real(json, key, (int32_t)bits, 10); break;
    case MEMBER_HANDLE:
        snprintf(hash, sizeof hash, HASH_FORMAT, hash_of_handle(encoder, member->object_type, bits));
        json_put_text(json, key, hash);
        break;
    default: json_put_number(json, key, bits);
    }
}

static void put_array(Encoder *encoder, const Member *member, const char *items, uint64_t count)
{
    json_open_array(&encoder->json, member->key);
    for (uint64_t i = 0; i < count; i++)
        put_item(encoder, member, NULL, items + i * member->item_size);
    json_close_array(&encoder->json);
}

static void put_pointer(Encoder *encoder, const Member *member, const char *memory)
{
    const StateSource *source = encoder->source;
    const char *pointer;
    memcpy(&pointer, memory + member->offset, sizeof pointer);
    uint64_t count =
        member->count_size ? structure_load(memory + member->count_offset, member->count_size) : 1;
    if (member->has_bit_count)
        count = count == 64 ? 2 : 1;
    if (!pointer || !count ||
        (member->is_conditional && !(source->is_valid && source->is_valid(source->context, memory, pointer))))
        return;
    if (member->kind == MEMBER_TEXT)
        json_put_text(&encoder->json, member->key, pointer);
    else if (member->kind == MEMBER_BYTES)
        json_put_text(&encoder->json, member->key, base64_encode(&encoder->arena, pointer, count));
    else if (member->count_size)
        put_array(encoder, member, pointer, count);
    else
        put_item(encoder, member, member->key, pointer);
}

/* Leaves out structs that this build does not know, and those that are no state. */
static void put_chain(Encoder *encoder, const void *chain)
{
    bool is_open = false;
    for (const VkBaseInStructure *item = chain; item; item = item->pNext) {
        const Structure *structure = structure_find(item->sType);
        if (!structure || !structure->member_count)
            continue;
        if (!is_open)
            json_open_array(&encoder->json, "pNext");
        is_open = true;
        json_open_object(&encoder->json, NULL);
        json_put_number(&encoder->json, "sType", item->sType);
        /* Its own pNext is the rest of this chain. */
        put_members(encoder, &(Structure){STRUCTURE_PLAIN, 0, structure->members, structure->member_count},
                    (const char *)item);
        json_close_object(&encoder->json);
    }
    if (is_open)
        json_close_array(&encoder->json);
}

static void put_members(Encoder *encoder, const Structure *structure, const char *memory)
{
    for (const Member *member = structure->members; member < structure->members + structure->member_count;
         member++) {
        if (!structure_selects(member, memory))
            continue;
        if (member->is_pointer)
            put_pointer(encoder, member, memory);
        else if (member->fixed_count)
            put_array(encoder, member, memory + member->offset, member->fixed_count);
        else
            put_item(encoder, member, member->key, memory + member->offset);
    }
    if (structure->type != STRUCTURE_PLAIN)
        put_chain(encoder, ((const VkBaseInStructure *)memory)->pNext);
}

/* Frees the encoder. With a `group`, the JSON so far is the object to store under that. */
static StateEntry *finish_entry(Encoder *encoder, const char *group)
{
    size_t length;
    json_close_object(&encoder->json);
    const char *text = json_end(&encoder->json, &length);
    uint64_t hash = text ? record_module_hash(text, length) : 0;
    if (text && group)
        text = arena_format(&encoder->arena, "{\"version\":%d,\"%s\":{\"" HASH_FORMAT "\":%s}}",
                            FOSSILIZE_VERSION, group, hash, text);
    size_t named_size = encoder->named.count * sizeof(StateEntry *);
    StateEntry *entry = text ? malloc(sizeof *entry + named_size + strlen(text) + 1) : NULL;
    if (entry) {
        *entry = (StateEntry){1,
                              false,
                              hash,
                              {(StateEntry **)(entry + 1), encoder->named.count},
                              strlen(text),
                              (char *)(entry + 1) + named_size};
        memcpy(entry->text, text, entry->length + 1);
        for (size_t i = 0; i < entry->named.count; i++)
            entry->named.items[i] = state_entry_keep(encoder->named.items[i]);
    }
    arena_free(&encoder->arena);
    return entry;
}

static void begin_entry(Encoder *encoder, const StateSource *source)
{
    *encoder = (Encoder){.source = source};
    json_begin(&encoder->json, &encoder->arena);
    json_open_object(&encoder->json, NULL);
}

StateEntry *state_entry_create(const StateSource *source, VkStructureType type, const void *info)
{
    Encoder encoder;
    begin_entry(&encoder, source);
    put_members(&encoder, structure_find(type), info);
    return finish_entry(&encoder, state_group(type));
}

StateEntry *state_application_create(const VkApplicationInfo *application, const VkDeviceCreateInfo *device)
{
    const VkPhysicalDeviceFeatures2 *chained =
        chain_find(device->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2);
    const VkPhysicalDeviceFeatures *features = chained ? &chained->features : device->pEnabledFeatures;
    Encoder encoder;
    begin_entry(&encoder, &(StateSource){0});
    json_put_number(&encoder.json, "version", FOSSILIZE_VERSION);
    json_open_object(&encoder.json, "applicationInfo");
    if (application)
        put_members(&encoder, structure_find(VK_STRUCTURE_TYPE_APPLICATION_INFO), (const char *)application);
    json_close_object(&encoder.json);
    json_open_object(&encoder.json, "physicalDeviceFeatures");
    json_put_number(&encoder.json, "robustBufferAccess", features && features->robustBufferAccess);
    /* Fossilize has no such member, and so it tells that all features are here. */
    put_item(&encoder, structure_find(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2)->members, "features",
             (const char *)(features ? features : &(VkPhysicalDeviceFeatures){0}));
    put_chain(&encoder, device->pNext);
    json_close_object(&encoder.json);
    return finish_entry(&encoder, NULL);
}

StateEntry *state_entry_keep(StateEntry *entry)
{
    if (entry)
        atomic_fetch_add(&entry->references, 1);
    return entry;
}

void state_entry_release(StateEntry *entry)
{
    if (!entry || atomic_fetch_sub(&entry->references, 1) != 1)
        return;
    for (size_t i = 0; i < entry->named.count; i++)
        state_entry_release(entry->named.items[i]);
    free(entry);
}
