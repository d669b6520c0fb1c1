/* Each test launches a "game", a function that runs in a process of its own, and then reads what it left. */
#pragma once

#include "record/json.h"
#include "record/model.h"
#include "support/support.h"

#include <sys/types.h>

/* Each test starts with VKREFIT=1, the mock driver, and an empty folder for everything that is written. */
int launch_set_up(void **state);
int launch_tear_down(void **state);
#define LAYER_TEST(function) cmocka_unit_test_setup_teardown(function, launch_set_up, launch_tear_down)

/* A path in the test's folder. */
const char *scratch_path(const char *name);
void scratch_write(const char *name, const void *data, size_t size);
void scratch_write_text(const char *name, const char *text);
const char *scratch_read(const char *name);
/* The paths that match a pattern in the test's folder. */
VkrefitNames scratch_find(const char *pattern);

void set_variable(const char *name, const char *value);

typedef struct {
    int status;         /* as from waitpid() */
    const char *errors; /* standard error */
    size_t log_count;
    const Json *lines;   /* of all logs in the capture folder */
    const Json *records; /* the last of each pipeline, in the order of their first */
} Outcome;

/* Removes earlier logs, runs the game, and fails unless it exits with 0. */
Outcome launch(void (*game)(void));
pid_t launch_start(void (*game)(void));
Outcome launch_finish(pid_t game);

/* For a game: so that a busy machine cannot make the layer run out of time at exit. */
void wait_for_records(size_t count, bool finished);

const Json *read_json(const char *path);
/* The value at a JSON pointer such as "/0/stages/1/status", or NULL. */
const Json *find(const Json *root, const char *pointer);
/* The same as text: a string bare, anything else as JSON, or "absent". */
const char *at(const Json *root, const char *pointer);
#define assert_at(root, pointer, expected) assert_string_equal(at(root, pointer), expected)
#define assert_records(outcome, count) assert_int_equal(json_length((outcome).records), count)

/* The lines with this event. */
const Json *events(Outcome outcome, const char *name);
const char *hash_text(uint64_t hash);

/* With its code. */
RecordPipeline read_captured(Arena *arena, const Json *record);
/* Compiles a record again from the capture folder, as the command would. */
void assert_recompiles_alike(const Json *record);
