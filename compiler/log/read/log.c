/* Lines are parsed in batches on all cores, and take effect in their order. */
#include "log/read/log.h"

#include "log/read/jobs.h"
#include "log/read/json.h"
#include "log/read/line.h"

#include <dirent.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum {
    LINES_PER_BATCH = 32,
    LONGEST_LINE_MIB = 256,
    MOST_COMPLAINTS = 20,
};

typedef struct {
    char *text;
    size_t length, number;
    off_t offset;
    /* What it turned out to be; at most one is set. */
    LoggedPipeline *pipeline;
    json_object *event;
    char *damage;
    int64_t newer_format;

    bool cut_off;
} Line;

typedef struct {
    Line lines[LINES_PER_BATCH];
    size_t count;
} Batch;

typedef struct {
    Log *log;
    pthread_mutex_t lock;       /* for the log's pool and names */
    struct lh_table *positions; /* in log->pipelines, by id */
    json_object *pipeline_names, *module_names;

    /* Of the file being read. */
    const char *path;
    FILE *stream;
    off_t offset;
    size_t line_count, whole_lines, cut_off_line;
    int read_error;
    const char *program, *settings;
    bool refused;
} Reader;

static void *read_batch(void *context)
{
    Reader *reader = context;
    Batch *batch = pool_require(calloc(1, sizeof *batch));
    while (batch->count < LINES_PER_BATCH) {
        char *text = NULL;
        size_t capacity;
        ssize_t length = getline(&text, &capacity, reader->stream);
        if (length < 0) {
            reader->read_error = feof(reader->stream) ? 0 : errno;
            free(text);
            break;
        }
        batch->lines[batch->count++] = (Line){text, length, ++reader->line_count, .offset = reader->offset};
        if (reader->offset >= 0)
            reader->offset += length;
    }
    if (batch->count)
        return batch;
    free(batch);
    return NULL;
}

static const char *share_settings(Log *log, json_object *object)
{
    size_t length;
    json_object *settings = json_member(object, "settings", json_type_object);
    return settings ? line_share_name(log->names, log_line(settings, &length)) : NULL;
}

static bool understand(Reader *reader, Line *line, json_object *object, VkrefitError *error)
{
    int64_t format = json_object_get_int64(json_object_object_get(object, "format"));
    if (format > LOG_FORMAT) {
        line->newer_format = format;
        return true;
    }
    if (!json_object_object_get_ex(object, "stages", NULL)) {
        if (!json_text(object, "event"))
            return log_fail(error, "the line has neither \"stages\" nor \"event\"");
        line->event = json_object_get(object);
        return true;
    }
    if (format < 1)
        return log_fail(error, "the record has no \"format\" number");

    pthread_mutex_lock(&reader->lock);
    line->pipeline = line_to_pipeline(reader->log, object, error);
    if (line->pipeline)
        line->pipeline->settings = share_settings(reader->log, object);
    pthread_mutex_unlock(&reader->lock);
    return line->pipeline != NULL;
}

static void parse_batch(void *context, void *job)
{
    Batch *batch = job;
    json_tokener *parser = pool_require(json_tokener_new());
    for (Line *line = batch->lines; line < batch->lines + batch->count; line++) {
        VkrefitError error;
        json_object *object = NULL;
        LineState state = LINE_DAMAGED;
        if (line->length > (size_t)LONGEST_LINE_MIB << 20)
            log_fail(&error, "the line is longer than the limit of %d MiB", LONGEST_LINE_MIB);
        else if (line->number == 1 &&
                 (strncmp(line->text, "\xff\xfe", 2) == 0 || strncmp(line->text, "\xfe\xff", 2) == 0))
            log_fail(&error, "the text is UTF-16; save it as UTF-8");
        else
            state = line_parse(parser, line->text, line->length, &object, &error);
        if (state == LINE_WHOLE && !understand(context, line, object, &error))
            state = LINE_DAMAGED;
        if (state == LINE_DAMAGED)
            line->damage = pool_require(strdup(error.message));
        line->cut_off = state == LINE_CUT_OFF;
        json_object_put(object);
        free(line->text);
    }
    json_tokener_free(parser);
}

static void note_damage(Reader *reader, size_t line, const char *cause)
{
    Log *log = reader->log;
    if (++log->damaged_lines <= MOST_COMPLAINTS)
        log->complain("%s:%zu: %s", reader->path, line, cause);
}

static void add_pipeline(Reader *reader, const Line *line)
{
    Log *log = reader->log;
    LoggedPipeline *pipeline = line->pipeline;
    pipeline->file = reader->path;
    pipeline->offset = line->offset;
    pipeline->line = line->number;
    if (!pipeline->source) {
        pipeline->program = reader->program;
        pipeline->settings = pipeline->settings ? pipeline->settings : reader->settings;
    }

    void *position;
    if (!lh_table_lookup_ex(reader->positions, pipeline->id, &position)) {
        lh_table_insert(reader->positions, pipeline->id, (void *)log->pipelines.count);
        list_add(&log->pool, &log->pipelines, pipeline);
        return;
    }
    /* A run that quit early takes nothing from what another run finished. */
    LoggedPipeline **earlier = &log->pipelines.items[(size_t)position];
    if ((*earlier)->file == pipeline->file || !log_is_pending(pipeline))
        *earlier = pipeline;
}

static void apply_event(Reader *reader, json_object *event)
{
    const char *kind = json_text(event, "event");
    if (strcmp(kind, "process") == 0) {
        reader->program = line_share_name(reader->log->names, json_text(event, "program"));
        reader->settings = share_settings(reader->log, event);
    } else if (strcmp(kind, "name") == 0) {
        const char *pipeline = json_text(event, "pipeline"), *module = json_text(event, "module");
        json_object *name = json_member(event, "name", json_type_string);
        if (pipeline || module)
            log_json_set(pipeline ? reader->pipeline_names : reader->module_names,
                         pipeline ? pipeline : module, json_object_get(name));
    }
}

static void apply_line(Reader *reader, const Line *line)
{
    bool blank = !line->pipeline && !line->event && !line->damage && !line->newer_format && !line->cut_off;
    if (blank)
        return;
    /* Only the last line may be cut off. */
    if (reader->cut_off_line)
        note_damage(reader, reader->cut_off_line, "the line ends in the middle of its JSON");
    reader->cut_off_line = line->cut_off ? line->number : 0;
    reader->whole_lines += line->pipeline || line->event;

    if (line->pipeline) {
        add_pipeline(reader, line);
    } else if (line->event) {
        apply_event(reader, line->event);
    } else if (line->damage) {
        note_damage(reader, line->number, line->damage);
    } else if (line->newer_format) {
        reader->log->complain("%s:%zu: log format %" PRId64
                              " is newer than format %d, which vkrefit %s reads",
                              reader->path, line->number, line->newer_format, LOG_FORMAT, VKREFIT_VERSION);
        reader->refused = true;
    }
    if (!reader->whole_lines && reader->log->damaged_lines >= MOST_COMPLAINTS)
        reader->refused = true;
}

static void apply_batch(void *context, void *job)
{
    Reader *reader = context;
    Batch *batch = job;
    pthread_mutex_lock(&reader->lock);
    for (Line *line = batch->lines; line < batch->lines + batch->count; line++) {
        if (!reader->refused)
            apply_line(reader, line);
        json_object_put(line->event);
        free(line->damage);
    }
    pthread_mutex_unlock(&reader->lock);
    free(batch);
}

/* SPIR-V and Fossilize archives, by their first byte. */
static bool looks_like_shaders(FILE *stream)
{
    int first = ungetc(getc(stream), stream);
    return first == 0x03 || first == 0x07 || first == 0x81;
}

static bool read_file(Reader *reader, const char *path)
{
    Log *log = reader->log;
    bool is_standard_input = strcmp(path, "-") == 0;
    reader->stream = is_standard_input ? stdin : fopen(path, "rbe");
    if (!reader->stream) {
        log->complain("%s: %s", path, strerror(errno));
        return false;
    }
    reader->path = pool_string(&log->pool, is_standard_input ? "standard input" : path);
    reader->offset = is_standard_input ? -1 : ftello(reader->stream);
    reader->line_count = reader->whole_lines = reader->cut_off_line = 0;
    reader->program = reader->settings = NULL;

    if (looks_like_shaders(reader->stream)) {
        log->complain("%s: not a log; `vkrefit compile` makes one from modules and archives", reader->path);
        reader->refused = true;
    } else {
        jobs_run(&(Jobs){read_batch, parse_batch, apply_batch, reader, log->threads});
    }
    if (reader->read_error)
        log->complain("%s: %s", reader->path, strerror(reader->read_error));
    if (!is_standard_input)
        fclose(reader->stream);
    return !reader->refused && !reader->read_error;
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
        log,
        PTHREAD_MUTEX_INITIALIZER,
        .positions = pool_require(lh_kchar_table_new(1024, NULL)),
        .pipeline_names = pool_require(json_object_new_object()),
        .module_names = pool_require(json_object_new_object()),
    };
    bool read = true;
    for (size_t i = 0; read && i < paths.count; i++)
        read = read_file(&reader, paths.items[i]);
    if (log->damaged_lines > MOST_COMPLAINTS)
        log->complain("%zu more lines are damaged", log->damaged_lines - MOST_COMPLAINTS);
    apply_names(&reader);
    lh_table_free(reader.positions);
    json_object_put(reader.pipeline_names);
    json_object_put(reader.module_names);
    return read && (log->pipelines.count || !log->damaged_lines);
}

static int is_log_name(const struct dirent *entry)
{
    const char *extension = strrchr(entry->d_name, '.');
    return entry->d_name[0] != '.' && extension && strcmp(extension, ".jsonl") == 0;
}

Strings log_list_folder(LogPool *pool, const char *folder)
{
    Strings paths = {0};
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_log_name, alphasort);
    const char *separator = *folder && folder[strlen(folder) - 1] == '/' ? "" : "/";
    for (int i = 0; i < count; i++) {
        list_add(pool, &paths, pool_format(pool, "%s%s%s", folder, separator, entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
    return paths;
}

bool log_read(Log *log, const char *path)
{
    log->path = path;
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISDIR(status.st_mode))
        return log_read_files(log, (Strings){&path, 1});
    errno = 0;
    Strings paths = log_list_folder(&log->pool, path);
    if (!paths.count)
        log->complain("%s: %s", path, errno ? strerror(errno) : "the folder holds no log (*.jsonl)");
    return paths.count && log_read_files(log, paths);
}

void log_release(Log *log)
{
    log_pool_release(&log->pool);
}

json_object *log_read_record(const LoggedPipeline *pipeline, VkrefitError *error)
{
    FILE *stream = pipeline->offset < 0 ? NULL : fopen(pipeline->file, "rbe");
    char *text = NULL;
    size_t capacity;
    ssize_t length = -1;
    if (stream && fseeko(stream, pipeline->offset, SEEK_SET) == 0)
        length = getline(&text, &capacity, stream);
    if (stream)
        fclose(stream);

    json_object *record = NULL;
    json_tokener *parser = pool_require(json_tokener_new());
    if (length > 0)
        line_parse(parser, text, length, &record, error);
    json_tokener_free(parser);
    free(text);

    const char *id = json_text(record, "pipeline");
    if (id && strcmp(id, pipeline->id) == 0)
        return record;
    json_object_put(record);
    log_fail(error, "%s:%zu: the record cannot be read a second time", pipeline->file, pipeline->line);
    return NULL;
}
