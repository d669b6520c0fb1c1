/* What the tables of passes share: the optimizer's in optimizer.c, and each generator's (backend/passes.h).
 * A row starts with a label. */
#pragma once

#include "util/arena.h"

typedef struct Optimizer Optimizer;

typedef struct {
    const char *name;
    bool is_optional; /* the user may switch it off, and the result stays right */
} PassLabel;

#define PASS_REQUIRED(name) .label = {name, false}
#define PASS_OPTIONAL(name) .label = {name, true}

/* ---- Running ---- */

typedef struct {
    const Optimizer *optimizer;
    Arena *scratch; /* reset after each pass; may be NULL */
    /* Runs after each pass if optimizer->check is set, and raises on a broken subject. May be NULL. */
    void (*check)(void *subject, const char *pass);
    void *subject;
} PassRunner;

/* These go around each pass. The second returns `progress`. */
bool pass_is_due(const Optimizer *optimizer, const PassLabel *label);
bool pass_finish(const PassRunner *runner, const PassLabel *label, bool progress);

/* ---- Listing ---- */

/* The labels of a table, whatever the type of its functions. */
typedef struct {
    const void *rows;
    size_t count, row_size;
} PassList;

/* clang-format off */
#define PASS_LIST(table) {table, ARRAY_SIZE(table), sizeof *(table)}
/* clang-format on */

/* Counts through the names of the optional passes, each once however many rows have it. NULL past the end. */
const char *pass_optional_name(const PassList *lists, size_t list_count, size_t index);
