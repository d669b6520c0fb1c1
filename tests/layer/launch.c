#include "launch.h"

#include "log/capture.h"

#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define GAME_TIME_LIMIT_SECONDS 240

static const char *folder;
static json_object *kept; /* all JSON of the running test */

static json_object *keep(json_object *object)
{
    json_object_array_add(kept, object);
    return object;
}

const char *scratch_path(const char *name)
{
    return test_format("%s/%s", folder, name);
}

void scratch_write(const char *name, const void *data, size_t size)
{
    char *parent = test_format("%s", scratch_path(name));
    *strrchr(parent, '/') = '\0';
    assert_true(log_make_folders(parent));
    assert_true(log_replace_file(scratch_path(name), data, size));
}

void scratch_write_text(const char *name, const char *text)
{
    scratch_write(name, text, strlen(text));
}

VkrefitNames scratch_find(const char *pattern)
{
    glob_t found;
    if (glob(scratch_path(pattern), 0, NULL, &found) != 0)
        return (VkrefitNames){0};
    const char **names = arena_allocate(test_arena(), found.gl_pathc, sizeof *names);
    for (size_t i = 0; i < found.gl_pathc; i++)
        names[i] = test_format("%s", found.gl_pathv[i]);
    VkrefitNames result = {names, found.gl_pathc};
    globfree(&found);
    return result;
}

void set_variable(const char *name, const char *value)
{
    assert_int_equal(value ? setenv(name, value, 1) : unsetenv(name), 0);
}

static void clear_variables(const char *prefix)
{
    for (size_t i = 0; environ[i];) {
        if (strncmp(environ[i], prefix, strlen(prefix)) == 0)
            unsetenv(test_format("%.*s", (int)strcspn(environ[i], "="), environ[i]));
        else
            i++;
    }
}

int launch_set_up(void **state)
{
    (void)state;
    folder = mkdtemp(test_format("/tmp/vkrefit-layer-XXXXXX"));
    kept = json_object_new_array();
    clear_variables("VK");
    clear_variables("XDG_");
    set_variable("HOME", folder);
    set_variable("XDG_DATA_DIRS", BUILD_DATA_FOLDER);
    set_variable("VK_ICD_FILENAMES", MOCK_MANIFEST);
    set_variable("VKREFIT", "1");
    set_variable("VKREFIT_DIR", scratch_path("capture"));
    set_variable("VKREFIT_QUIET", "1");
    return folder ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

int launch_tear_down(void **state)
{
    (void)state;
    json_object_put(kept);
    return nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static char *read_text(const char *path)
{
    size_t size;
    VkrefitError error;
    char *text = log_read_file(path, LOG_MAX_MODULE_SIZE, &size, &error);
    if (!text)
        fail_msg("%s", error.message);
    return text;
}

const char *scratch_read(const char *name)
{
    char *text = read_text(scratch_path(name));
    const char *kept_text = test_format("%s", text);
    free(text);
    return kept_text;
}

/* Each whole line must be strictly valid. */
static void read_log(const char *path, json_object *lines)
{
    char *text = read_text(path);
    json_tokener *tokener = json_tokener_new();
    json_tokener_set_flags(tokener, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8);
    for (char *line = text, *end; (end = strchr(line, '\n')); line = end + 1) {
        json_object *object = json_tokener_parse_ex(tokener, line, (int)(end - line));
        assert_non_null(object);
        json_object_array_add(lines, object);
    }
    json_tokener_free(tokener);
    free(text);
}

/* The caller releases `lines` and `records`. */
static Outcome read_logs(void)
{
    VkrefitNames logs = scratch_find("capture/*.jsonl");
    Outcome outcome = {
        .log_count = logs.count, .lines = json_object_new_array(), .records = json_object_new_array()};
    for (size_t i = 0; i < logs.count; i++)
        read_log(logs.names[i], outcome.lines);

    json_object *latest = json_object_new_object();
    for (size_t i = 0; i < json_object_array_length(outcome.lines); i++) {
        json_object *line = json_object_array_get_idx(outcome.lines, i);
        if (json_object_object_get(line, "stages"))
            json_object_object_add(latest, json_object_get_string(json_object_object_get(line, "pipeline")),
                                   json_object_get(line));
    }
    json_object_object_foreach (latest, hash, record) {
        (void)hash;
        json_object_array_add(outcome.records, json_object_get(record));
    }
    json_object_put(latest);
    return outcome;
}

void wait_for_records(size_t count, bool finished)
{
    for (unsigned delay_us = 2000; count > 0; delay_us += delay_us / 4) {
        usleep(delay_us);
        Outcome outcome = read_logs();
        size_t found = 0;
        for (size_t i = 0; i < json_object_array_length(outcome.records); i++)
            found +=
                !finished ||
                strcmp(at(json_object_array_get_idx(outcome.records, i), "/stages/0/status"), "pending") != 0;
        json_object_put(outcome.lines);
        json_object_put(outcome.records);
        if (found >= count)
            return;
    }
}

pid_t launch_start(void (*game)(void))
{
    VkrefitNames logs = scratch_find("capture/*.jsonl");
    for (size_t i = 0; i < logs.count; i++)
        unlink(logs.names[i]);
    fflush(NULL);
    pid_t child = fork();
    assert_true(child >= 0);
    if (child > 0)
        return child;

    /* cmocka's assertions then end the game, with their message in its output. */
    set_variable("CMOCKA_TEST_ABORT", "1");
    int errors = open(scratch_path("errors"), O_WRONLY | O_CREAT | O_TRUNC, 0666);
    if (errors < 0 || dup2(errors, STDERR_FILENO) < 0 || chdir(folder) != 0)
        abort();
    alarm(GAME_TIME_LIMIT_SECONDS);
    game();
    exit(0);
}

Outcome launch_finish(pid_t game)
{
    int status;
    assert_int_equal(waitpid(game, &status, 0), game);
    Outcome outcome = read_logs();
    keep(outcome.lines);
    keep(outcome.records);
    outcome.status = status;
    outcome.errors = scratch_read("errors");
    return outcome;
}

Outcome launch(void (*game)(void))
{
    Outcome outcome = launch_finish(launch_start(game));
    if (outcome.status != 0) {
        fputs(outcome.errors, stderr);
        fail_msg("the game ended with status %#x", outcome.status);
    }
    return outcome;
}

const char *at(json_object *root, const char *pointer)
{
    json_object *value;
    if (json_pointer_get(root, pointer, &value) != 0)
        return "absent";
    return json_object_is_type(value, json_type_string) ? json_object_get_string(value)
                                                        : log_line(value, NULL);
}

json_object *events(Outcome outcome, const char *name)
{
    json_object *found = keep(json_object_new_array());
    for (size_t i = 0; i < json_object_array_length(outcome.lines); i++) {
        json_object *line = json_object_array_get_idx(outcome.lines, i);
        if (strcmp(at(line, "/event"), name) == 0)
            json_object_array_add(found, json_object_get(line));
    }
    return found;
}

const char *hash_text(uint64_t hash)
{
    return test_format(LOG_HASH, hash);
}

static void forget_times(json_object *record)
{
    json_object *stages = json_object_object_get(record, "stages");
    for (size_t i = 0; i < json_object_array_length(stages); i++) {
        json_object *stage = json_object_array_get_idx(stages, i),
                    *targets = json_object_object_get(stage, "targets");
        json_object_object_del(stage, "time_us");
        json_object_object_del(stage, "cached");
        json_object_object_del(json_object_object_get(targets, "navi21"), "time_us");
        json_object_object_del(json_object_object_get(targets, "a660"), "time_us");
    }
}

void assert_recompiles_alike(json_object *record)
{
    LogPool pool = {0};
    LogPipeline pipeline;
    VkrefitError error;
    LogSetup *setup = log_setup_create(&(LogSetupInfo){0}, &error);
    if (!setup || !log_pipeline_from_record(&pool, record, scratch_path("capture"), &pipeline, &error))
        fail_msg("%s", error.message);
    json_object *again = log_record(&pipeline, log_results(setup, &pipeline, NULL));
    forget_times(record);
    forget_times(again);
    assert_string_equal(log_line(again, NULL), log_line(record, NULL));
    json_object_put(again);
    log_setup_destroy(setup);
    log_pool_release(&pool);
}
