/* Tables of passes, and their one runner: for the optimizer, the lowering and each code generator.
 *
 *     typedef void ChipPass(ChipProgram *program);
 *     static const PASS(ChipPass) passes[] = {
 *         {PASS_REQUIRED("chip_select"), select_instructions},
 *         {PASS_OPTIONAL("chip_combine"), combine_instructions},
 *         {PASS_OPTIONAL("chip_omod")},
 *     };
 *     pass_run_all(&runner, passes, program);
 *
 * A row without a function names a part of another pass, which asks opt_pass_is_enabled() for it. */
#pragma once

#include "util/arena.h"

typedef struct Optimizer Optimizer;

typedef struct {
    const char *name;
    bool is_optional; /* the user may switch it off, and the result stays right */
} PassLabel;

#define PASS_REQUIRED(name) .label = {name, false}
#define PASS_OPTIONAL(name) .label = {name, true}

/* A row. The macros below also take rows with further columns after these two. */
#define PASS(Function)                                                                                       \
    struct {                                                                                                 \
        PassLabel label;                                                                                     \
        Function *run;                                                                                       \
    }

/* ---- Running ---- */

typedef struct {
    const Optimizer *optimizer;
    Arena *scratch; /* reset after each pass; may be NULL */
    /* Runs after each pass if optimizer->check is set, and raises on a broken subject. May be NULL. */
    void (*check)(void *subject, const char *pass);
    void *subject;
} PassRunner;

bool opt_pass_is_enabled(const Optimizer *optimizer, const char *name);

/* The two halves of pass_run(). The second returns `progress`. */
bool pass_is_due(const PassRunner *runner, const PassLabel *label);
bool pass_finish(const PassRunner *runner, const PassLabel *label, bool progress);

/* Calls a row's function with the arguments, unless it is switched off. Returns whether it made progress. */
#define pass_run(runner, pass, ...)                                                                          \
    (pass_is_due(runner, &(pass)->label) && pass_finish(runner, &(pass)->label, (pass)->run(__VA_ARGS__)))

/* The same for each row of an array in turn. The functions need return nothing. */
#define pass_run_all(runner, table, ...)                                                                     \
    for (size_t pass_row = 0; pass_row < ARRAY_SIZE(table); pass_row++) {                                    \
        if ((table)[pass_row].run && pass_is_due(runner, &(table)[pass_row].label)) {                        \
            (table)[pass_row].run(__VA_ARGS__);                                                              \
            pass_finish(runner, &(table)[pass_row].label, true);                                             \
        }                                                                                                    \
    }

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
