#include "launch.h"

#include "record/capture.h"
#include "record/files.h"
#include "record/format.h"
#include "record/setup.h"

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

const char *scratch_path(const char *name)
{
    return test_format("%s/%s", folder, name);
}

void scratch_write(const char *name, const void *data, size_t size)
{
    char *parent = test_format("%s", scratch_path(name));
    *strrchr(parent, '/') = '\0';
    assert_true(file_make_folders(parent));
    assert_true(file_replace(scratch_path(name), data, size));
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
    return nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static char *read_text(Arena *arena, const char *path)
{
    VkrefitError error;
    char *text = file_read(arena, path, FILE_LARGEST_MODULE, &(size_t){0}, &error);
    if (!text)
        fail_msg("%s", error.message);
    return text;
}

const char *scratch_read(const char *name)
{
    return read_text(test_arena(), scratch_path(name));
}

static const Json *parse(Arena *arena, char *text, size_t length)
{
    const Json *value = json_parse(arena, text, length, NULL);
    assert_non_null(value);
    return value;
}

const Json *read_json(const char *path)
{
    char *text = read_text(test_arena(), path);
    return parse(test_arena(), text, strlen(text));
}

typedef ARRAY(Json) Values;

static const Json *array_of(Arena *arena, Values values)
{
    for (size_t i = 0; i < values.count; i++)
        values.items[i].next = i + 1 < values.count ? &values.items[i + 1] : NULL;
    return arena_copy(arena, &(Json){JSON_ARRAY, values.count, .first = values.items}, 1, sizeof(Json));
}

static void read_log(Arena *arena, const char *path, Values *lines)
{
    for (char *line = read_text(arena, path), *end; (end = strchr(line, '\n')); line = end + 1) {
        *end = '\0';
        assert_true(json_is_utf8(line));
        array_push(arena, lines, *parse(arena, line, end - line));
    }
}

static const Json *last_records(Arena *arena, Values lines)
{
    typedef struct {
        const char *hash;
        size_t index;
    } Place;
    HashSet places = {0};
    Values records = {0};
    array_foreach (const Json, line, &lines) {
        if (record_line_kind(line) != RECORD_LINE_PIPELINE)
            continue;
        Place place = {json_text(line, "pipeline"), records.count};
        HashSlot *slot = hash_set_text_slot(arena, &places, place.hash);
        if (slot->item) {
            records.items[((Place *)slot->item)->index] = *line;
        } else {
            slot->item = arena_copy(arena, &place, 1, sizeof place);
            array_push(arena, &records, *line);
        }
    }
    return array_of(arena, records);
}

static Outcome read_logs(Arena *arena)
{
    VkrefitNames logs = scratch_find("capture/*.jsonl");
    Values lines = {0};
    for (size_t i = 0; i < logs.count; i++)
        read_log(arena, logs.names[i], &lines);
    return (Outcome){
        .log_count = logs.count, .lines = array_of(arena, lines), .records = last_records(arena, lines)};
}

void wait_for_records(size_t count, bool finished)
{
    for (unsigned delay_us = 2000; count > 0; delay_us += delay_us / 4) {
        usleep(delay_us);
        Arena arena = {0};
        size_t found = 0;
        json_foreach (record, read_logs(&arena).records)
            found += !finished || strcmp(at(record, "/stages/0/status"), "pending") != 0;
        arena_free(&arena);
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
    Outcome outcome = read_logs(test_arena());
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

const Json *find(const Json *root, const char *pointer)
{
    for (char *rest = *pointer ? test_format("%s", pointer + 1) : NULL, *step;
         root && (step = strsep(&rest, "/"));)
        root = root->type == JSON_ARRAY ? json_item(root, strtoul(step, NULL, 10)) : json_member(root, step);
    return root;
}

static const char *print(const Json *value)
{
    switch (value->type) {
    case JSON_NULL: return "null";
    case JSON_BOOLEAN: return value->whole ? "true" : "false";
    case JSON_NUMBER:
        return value->is_whole ? test_format("%" PRIu64, value->whole) : test_format("%g", value->real);
    case JSON_TEXT: return test_format("\"%s\"", value->text);
    default: break;
    }
    const char *members = "";
    json_foreach (member, value) {
        const char *key = value->type == JSON_OBJECT ? test_format("\"%s\":", member->key) : "";
        members = test_format("%s%s%s%s", members, *members ? "," : "", key, print(member));
    }
    return test_format(value->type == JSON_OBJECT ? "{%s}" : "[%s]", members);
}

const char *at(const Json *root, const char *pointer)
{
    const Json *value = find(root, pointer);
    return !value ? "absent" : value->type == JSON_TEXT ? value->text : print(value);
}

const Json *events(Outcome outcome, const char *name)
{
    Values found = {0};
    json_foreach (line, outcome.lines) {
        if (strcmp(at(line, "/event"), name) == 0)
            array_push(test_arena(), &found, *line);
    }
    return array_of(test_arena(), found);
}

const char *hash_text(uint64_t hash)
{
    return test_format(HASH_FORMAT, hash);
}

RecordPipeline read_captured(Arena *arena, const Json *record)
{
    RecordPipeline pipeline;
    VkrefitError error;
    if (!record_read(&(RecordReader){.arena = arena}, record, &pipeline, &error) ||
        !capture_read_modules(arena, scratch_path("capture"), &pipeline, &error))
        fail_msg("%s", error.message);
    return pipeline;
}

static const char *line_without_times(RecordPipeline *pipeline)
{
    array_foreach (RecordStage, stage, &pipeline->stages) {
        stage->result.validate_us = stage->result.optimize_us = 0;
        stage->result.cached = false;
        array_foreach (RecordProgram, program, &stage->result.programs)
            program->time_us = 0;
    }
    return record_write(test_arena(), pipeline, NULL);
}

void assert_recompiles_alike(const Json *record)
{
    RecordPipeline pipeline = read_captured(test_arena(), record);
    const char *logged = line_without_times(&pipeline);
    RecordSetup *setup = record_setup_create(&(RecordSettings){0}, (RecordExtras){0}, &(VkrefitError){0});
    VkrefitPipeline *optimized = record_optimize(setup, &pipeline, 0);
    assert_true(record_finish(test_arena(), setup, optimized, &pipeline));
    assert_string_equal(line_without_times(&pipeline), logged);
    vkrefit_pipeline_destroy(optimized);
    record_setup_destroy(setup);
}
