/* A hash table from 64-bit keys to the structs in which its entries are embedded. Zeroed, it is empty. It has
 * no lock of its own. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct MapEntry {
    uint64_t key;
    struct MapEntry *next;
} MapEntry;

typedef struct {
    MapEntry **buckets;
    size_t bucket_count, count;
} Map;

MapEntry *map_find(const Map *map, uint64_t key);
/* The newest of equal keys is the one found. Fails only when out of memory. */
bool map_insert(Map *map, MapEntry *entry);
void map_remove(Map *map, MapEntry *entry);
/* Empties the map, and returns its entries as a list through `next`. */
MapEntry *map_take_all(Map *map);
