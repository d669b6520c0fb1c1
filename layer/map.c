#include "map.h"

#include <stdlib.h>
#include <xxhash.h>

static MapEntry **bucket_of(const Map *map, uint64_t key)
{
    return &map->buckets[XXH3_64bits(&key, sizeof key) & (map->bucket_count - 1)];
}

static void link_entry(Map *map, MapEntry *entry)
{
    MapEntry **bucket = bucket_of(map, entry->key);
    entry->next = *bucket;
    *bucket = entry;
    map->count++;
}

static void grow(Map *map)
{
    Map grown = {.bucket_count = map->bucket_count ? 2 * map->bucket_count : 16};
    grown.buckets = calloc(grown.bucket_count, sizeof *grown.buckets);
    if (!grown.buckets)
        return;
    for (MapEntry *entry = map_take_all(map), *next; entry; entry = next) {
        next = entry->next;
        link_entry(&grown, entry);
    }
    *map = grown;
}

MapEntry *map_find(const Map *map, uint64_t key)
{
    MapEntry *entry = map->count ? *bucket_of(map, key) : NULL;
    while (entry && entry->key != key)
        entry = entry->next;
    return entry;
}

bool map_insert(Map *map, MapEntry *entry)
{
    if (map->count >= map->bucket_count)
        grow(map);
    if (!map->buckets)
        return false;
    link_entry(map, entry);
    return true;
}

void map_remove(Map *map, MapEntry *entry)
{
    MapEntry **link = bucket_of(map, entry->key);
    while (*link != entry)
        link = &(*link)->next;
    *link = entry->next;
    if (--map->count == 0)
        map_take_all(map);
}

MapEntry *map_take_all(Map *map)
{
    MapEntry *list = NULL;
    for (size_t i = 0; i < map->bucket_count; i++) {
        for (MapEntry *entry = map->buckets[i], *next; entry; entry = next) {
            next = entry->next;
            entry->next = list;
            list = entry;
        }
    }
    free(map->buckets);
    *map = (Map){0};
    return list;
}
