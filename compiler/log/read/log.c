#include "log/read/log.h"

#include "log/capture.h"
#include "log/read/json.h"
#include "log/read/lines.h"
#include "log/read/logged.h"

#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define MOST_COMPLAINTS 20
#define LOG_NAMES "*.[jJ][sS][oO][nN][lL]"

typedef struct {
    const char *path;
    off_t offset; /* of the current line; negative in a pipe */
    size_t line, whole_lines, cut_off_line;
    const char *program, *settings; /* from its last "process" event */
} File;

typedef struct {
    Log *log;
    Scan scan;
    struct lh_table *positions; /* in log->pipelines, by id */
    json_object *pipeline_names, *module_names;
    File file;
} Reader;

static void note_damage(Reader *reader, size_t line, const char *cause)
{
    Log *log = reader->log;
    if (++log->damaged_lines <= MOST_COMPLAINTS)
        log->complain("%s:%zu: %s", reader->file.path, line, cause);
}

static const char *settings_in(Log *log, const Token *object, const char *line)
{
    const Token *settings = token_member(object, "settings");
    if (!settings || settings->type != TOKEN_OBJECT)
        return NULL;
    char *text = pool_require(strndup(line + settings->start, settings->end - settings->start));
    const char *shared = logged_name(log->names, text);
    free(text);
    return shared;
}

static void add_pipeline(Reader *reader, LoggedPipeline *pipeline)
{
    Log *log = reader->log;
    pipeline->file = reader->file.path;
    pipeline->offset = reader->file.offset;
    pipeline->line = reader->file.line;
    if (!pipeline->source) {
        pipeline->program = reader->file.program;
        pipeline->settings = pipeline->settings ? pipeline->settings : reader->file.settings;
    }

    void *position;
    if (!lh_table_lookup_ex(reader->positions, pipeline->id, &position)) {
        lh_table_insert(reader->positions, pipeline->id, (void *)log->pipelines.count);
        list_add(&log->pool, &log->pipelines, pipeline);
        return;
    }
    /* A run that quit early takes nothing from what another run finished. */
    LoggedPipeline **earlier = &log->pipelines.items[(size_t)position];
    const char *source = (*earlier)->source;
    if (!pipeline->source && !pipeline->program)
        pipeline->program = (*earlier)->program;
    if (source && pipeline->source && !pipeline->shares_source && strcmp(source, pipeline->source) != 0)
        list_add(&log->pool, &log->copies, *earlier);
    if ((*earlier)->file == pipeline->file || !log_is_pending(pipeline))
        *earlier = pipeline;
}

static void add_device(Log *log, const Token *event)
{
    enum { MOST_DEVICES = 8 };
    const char *name = token_text(event, "name"), *keys[] = {"driver", "driver_version"};
    if (!name || log->devices.count == MOST_DEVICES)
        return;
    Strings driver = {0};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (token_text(event, keys[i]) && *token_text(event, keys[i]))
            list_add(&log->pool, &driver, token_text(event, keys[i]));
    }
    const char *device =
        driver.count ? pool_format(&log->pool, "%s with %s", name, strings_join(&log->pool, driver, " "))
                     : pool_string(&log->pool, name);
    if (!strings_contain(log->devices, device))
        list_add(&log->pool, &log->devices, device);
}

static void apply_event(Reader *reader, const Token *event, const char *line)
{
    const char *kind = token_text(event, "event");
    const char *pipeline = token_text(event, "pipeline"), *module = token_text(event, "module");
    if (strcmp(kind, "process") == 0) {
        /* Logs of vkrefit 0.2.0 may hold a whole command line here. */
        const char *program = token_text(event, "program");
        reader->file.program = program ? log_program_name(&reader->log->pool, program) : NULL;
        reader->file.settings = settings_in(reader->log, event, line);
    } else if (strcmp(kind, "device") == 0) {
        add_device(reader->log, event);
    } else if (strcmp(kind, "name") == 0 && (pipeline || module)) {
        log_json_set(pipeline ? reader->pipeline_names : reader->module_names, pipeline ? pipeline : module,
                     log_json_text(token_text(event, "name")));
    }
}

static bool apply_object(Reader *reader, const Token *object, const char *line, VkrefitError *error)
{
    if (token_text(object, "event")) {
        apply_event(reader, object, line);
        return true;
    }
    if (!token_member(object, "stages"))
        return log_fail(error, "the line has neither \"stages\" nor \"event\"");
    if (!token_number(object, "format"))
        return log_fail(error, "the record has no \"format\" number");
    LoggedPipeline *pipeline = logged_pipeline(reader->log, object, error);
    if (!pipeline)
        return false;
    pipeline->settings = settings_in(reader->log, object, line);
    add_pipeline(reader, pipeline);
    return true;
}

static const Token *parse_line(Scan *scan, const Lines *lines, VkrefitError *error)
{
    const Token *object = NULL;
    scan->cut_off = false;
    if (lines->too_long) {
        log_fail(error, "the line is longer than the limit of %d MiB", LINES_LONGEST_MIB);
    } else if (lines->text[strspn(lines->text, " \t")] != '{') {
        log_fail(error, "not a JSON object");
    } else {
        object = scan_line(scan, lines->text, lines->length);
        if (!object && scan->at > scan->line && scan->at[-1] == '\r' && *scan->at == '{')
            log_fail(error, "lines end in CR alone; save the log with LF or CRLF");
        else if (!object)
            log_fail(error, "bad JSON at column %td: %.*s", scan->at - scan->line + 1,
                     (int)MIN(strlen(scan->at), (size_t)20), scan->at);
    }
    return object;
}

/* Returns false if there is no sense in reading on. */
static bool read_line(Reader *reader, const Lines *lines)
{
    File *file = &reader->file;
    const char *line = lines->text;
    if (!lines->length && !lines->too_long)
        return true;
    if (!file->whole_lines && (*line == '[' || (*line == '{' && lines->length == 1))) {
        reader->log->complain(
            "%s:%zu: a log has each record on one line, as `jq -c` writes them, and no list around them",
            file->path, file->line);
        return false;
    }
    if (file->cut_off_line)
        note_damage(reader, file->cut_off_line, "the line ends in the middle of its JSON");
    file->cut_off_line = 0;

    VkrefitError error;
    const Token *object = parse_line(&reader->scan, lines, &error);
    if (token_number(object, "format") > LOG_FORMAT) {
        reader->log->complain(
            "%s:%zu: log format %" PRIu64 " is newer than format %d, which vkrefit %s reads", file->path,
            file->line, token_number(object, "format"), LOG_FORMAT, VKREFIT_VERSION);
        return false;
    }
    if (object && apply_object(reader, object, line, &error))
        file->whole_lines++;
    else if (!object && reader->scan.cut_off)
        file->cut_off_line = file->line; /* which only the last line may be */
    else
        note_damage(reader, file->line, error.message);
    return file->whole_lines || (!lines->too_long && reader->log->damaged_lines < MOST_COMPLAINTS);
}

/* What a file is instead of a log, by its first byte; NULL if it may be one. */
static const char *find_mistake(int first)
{
    if (first == 0x03 || first == 0x07 || first == 0x81)
        return "not a log; `vkrefit compile` makes one from modules and archives";
    if (first == 0x1f)
        return "compressed; give it through a pipe, as in `zcat FILE | vkrefit report -`";
    return first == 0xfe || first == 0xff ? "the text is UTF-16; save it as UTF-8" : NULL;
}

static bool read_stream(Reader *reader, FILE *stream)
{
    File *file = &reader->file;
    int first = ungetc(getc(stream), stream);
    const char *mistake = find_mistake(first);
    bool read = !mistake, can_seek = file->offset >= 0;
    Lines lines = {.stream = stream};
    while (read && lines_next(&lines)) {
        file->line++;
        file->offset = can_seek ? lines.offset : -1;
        read = read_line(reader, &lines);
    }
    if (read && ferror(stream))
        mistake = strerror(errno);
    else if (read && first == 0 && !file->whole_lines)
        mistake = "not a log: it starts with zero bytes";
    lines_release(&lines);
    if (mistake)
        reader->log->complain("%s: %s", file->path, mistake);
    return read && !mistake;
}

static bool read_file(Reader *reader, const char *path)
{
    if (strcmp(path, "-") == 0) {
        reader->file = (File){"standard input", .offset = -1};
        return read_stream(reader, stdin);
    }
    FILE *stream = fopen(path, "rbe");
    if (!stream) {
        reader->log->complain("%s: %s", path, strerror(errno));
        return false;
    }
    reader->file = (File){pool_string(&reader->log->pool, path), .offset = ftello(stream)};
    list_add(&reader->log->pool, &reader->log->files, reader->file.path);
    bool read = read_stream(reader, stream);
    fclose(stream);
    return read;
}

/* The game may name an object before or after its record is written. */
static void apply_names(Reader *reader)
{
    Log *log = reader->log;
    for (size_t i = 0; i < log->pipelines.count; i++) {
        LoggedPipeline *pipeline = log->pipelines.items[i];
        const char *name = json_text(reader->pipeline_names, pipeline->id);
        if (name)
            pipeline->name = pool_string(&log->pool, name);
        list_foreach (LoggedStage, stage, &pipeline->stages) {
            name = stage->module ? json_text(reader->module_names, stage->module) : NULL;
            if (name)
                stage->name = pool_string(&log->pool, name);
        }
    }
}

bool log_read_files(Log *log, Strings paths)
{
    Reader reader = {
        .log = log,
        .positions = pool_require(lh_kchar_table_new(1024, NULL)),
        .pipeline_names = pool_require(json_object_new_object()),
        .module_names = pool_require(json_object_new_object()),
    };
    size_t refused = 0;
    for (size_t i = 0; i < paths.count; i++)
        refused += !read_file(&reader, paths.items[i]);
    if (log->damaged_lines > MOST_COMPLAINTS)
        log->complain("%zu more lines are damaged", log->damaged_lines - MOST_COMPLAINTS);
    log->damaged_lines += refused;
    apply_names(&reader);
    scan_release(&reader.scan);
    lh_table_free(reader.positions);
    json_object_put(reader.pipeline_names);
    json_object_put(reader.module_names);
    return refused < paths.count && (log->pipelines.count || !log->damaged_lines);
}

static Strings find_logs(LogPool *pool, const char *folder, const char *pattern)
{
    size_t length = strlen(folder);
    char *literal = pool_array(pool, char, 2 * length + 1), *end = literal;
    for (size_t i = 0; i < length && folder[i + strspn(folder + i, "/")]; i++) {
        if (strchr("*?[\\", folder[i]))
            *end++ = '\\';
        *end++ = folder[i];
    }
    Strings paths = {0};
    glob_t found = {0};
    glob(pool_format(pool, "%s/%s", literal, pattern), 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        list_add(pool, &paths, pool_string(pool, found.gl_pathv[i]));
    globfree(&found);
    return paths;
}

Strings log_list_folder(LogPool *pool, const char *folder)
{
    return find_logs(pool, folder, LOG_NAMES);
}

Strings log_list_subfolders(LogPool *pool, const char *folder)
{
    return find_logs(pool, folder, "*/" LOG_NAMES);
}

static bool read_folder(Log *log, const char *folder)
{
    Strings paths = log_list_folder(&log->pool, folder);
    if (!paths.count)
        paths = log_list_subfolders(&log->pool, folder);
    if (!paths.count) {
        log->complain("%s: %s", folder,
                      access(folder, R_OK)
                          ? strerror(errno)
                          : "the folder holds no log (*.jsonl); `vkrefit compile` makes one from modules");
        return false;
    }
    paths = runs_choose(&log->pool, paths, log->run, &log->runs);
    size_t most_runs = 0;
    list_foreach (LogRun, run, &log->runs)
        most_runs = MAX(most_runs, run->number);
    if (log->run == RUNS_ALL || log->run <= most_runs)
        return log_read_files(log, paths);
    log->complain("%s has no run %u, only %zu", folder, log->run, most_runs);
    return false;
}

bool log_read(Log *log, const char *path)
{
    log->path = strcmp(path, "-") == 0 ? "standard input" : path;
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists && S_ISDIR(status.st_mode))
        return read_folder(log, path);
    const char *paths[] = {path, process_finished_log(&log->pool, path)};
    return log_read_files(log, (Strings){paths, exists && access(paths[1], F_OK) == 0 ? 2 : 1});
}

void log_release(Log *log)
{
    log_pool_release(&log->pool);
}

json_object *log_read_record(const LoggedPipeline *pipeline, VkrefitError *error)
{
    FILE *stream = pipeline->offset < 0 ? NULL : fopen(pipeline->file, "rbe");
    Lines lines = {.stream = stream};
    bool read = stream && fseeko(stream, pipeline->offset, SEEK_SET) == 0 && lines_next(&lines);
    json_object *record = read ? json_tokener_parse(lines.text) : NULL;
    lines_release(&lines);
    if (stream)
        fclose(stream);

    const char *id = json_text(record, "pipeline");
    if (id && strcmp(id, pipeline->id) == 0)
        return record;
    json_object_put(record);
    log_fail(error, "%s:%zu: the record cannot be read a second time", pipeline->file, pipeline->line);
    return NULL;
}
