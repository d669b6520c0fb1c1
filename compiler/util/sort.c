/* A merge sort, from short runs upwards. */
#include "util/sort.h"

#include <string.h>

enum { SHORT_RUN = 16 };

static void sort_by_insertion(uint64_t *keys, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        uint64_t key = keys[i];
        size_t place = i;
        for (; place && keys[place - 1] > key; place--)
            keys[place] = keys[place - 1];
        keys[place] = key;
    }
}

static void merge(uint64_t *keys, size_t middle, size_t end, uint64_t *spare)
{
    if (keys[middle - 1] <= keys[middle])
        return;
    memcpy(spare, keys, middle * sizeof *keys);
    for (size_t left = 0, right = middle, place = 0; left < middle; place++)
        keys[place] = right < end && keys[right] < spare[left] ? keys[right++] : spare[left++];
}

void sort_keys(Arena *scratch, uint64_t *keys, uint32_t count)
{
    for (size_t start = 0; start < count; start += SHORT_RUN)
        sort_by_insertion(keys + start, MIN(SHORT_RUN, count - start));
    uint64_t *spare = count > SHORT_RUN ? arena_array(scratch, uint64_t, count) : NULL;
    for (size_t run = SHORT_RUN; run < count; run *= 2) {
        for (size_t start = 0; start + run < count; start += 2 * run)
            merge(keys + start, run, MIN(2 * run, count - start), spare);
    }
}
