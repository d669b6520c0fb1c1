#pragma once

#include "util/arena.h"

/* Sorts in rising order, several times as fast as qsort(), and fastest if the keys nearly are in order. */
void sort_keys(Arena *scratch, uint64_t *keys, uint32_t count);
