/* The page's tables. Each column is an element of its own, so that a browser parses only those that it shows.
 */
#pragma once

#include "record/json.h"
#include "util/hash_set.h"

#include <stdio.h>

/* Holds numbers or texts, and nulls. It must not move until it is printed. */
typedef struct {
    const char *name; /* the program's own word, never a log's */
    Arena arena;
    JsonWriter json;
    HashSet known;
    ARRAY(const char *) texts; /* each once, with `values` giving their places */
} Column;

void columns_begin(Column *columns, const char *const *names, size_t count);
/* Also frees them. */
void columns_print(Column *columns, size_t count, const char *table, FILE *stream);

void column_put_number(Column *column, uint64_t number);
void column_put_null(Column *column);
void column_put_optional(Column *column, const uint64_t *number);
/* As page_put_text() would. NULL puts a null. The text must last until it is printed. */
void column_put_text(Column *column, const char *text);
