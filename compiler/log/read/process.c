#include "log/read/process.h"

#include "log/capture.h"
#include "log/read/lines.h"
#include "log/read/scan.h"

#include <string.h>

/* More than a summary takes. */
#define TAIL_SIZE 4096

static const Token *next_object(Lines *lines, Scan *scan)
{
    while (lines_next(lines) && !lines->too_long) {
        if (lines->length)
            return scan_line(scan, lines->text, lines->length);
    }
    return NULL;
}

static bool is_event(const Token *object, const char *name)
{
    const char *event = token_text(object, "event");
    return event && strcmp(event, name) == 0;
}

static void read_head(LogPool *pool, FILE *stream, Scan *scan, LogProcess *process)
{
    Lines lines = {.stream = stream};
    const Token *object = next_object(&lines, scan);
    process->is_readable = object != NULL;
    process->is_from_layer = is_event(object, "process");
    if (process->is_from_layer) {
        const Token *settings = token_member(object, "settings");
        const char *program = token_text(object, "program");
        process->program = program ? log_program_name(pool, program) : NULL;
        process->run = pool_string(pool, token_text(object, "run"));
        process->started = pool_string(pool, token_text(object, "started"));
        process->mode = pool_string(pool, token_text(settings, "mode"));
        process->math = pool_string(pool, token_text(settings, "math"));
    }
    while (object && !token_member(object, "stages"))
        object = next_object(&lines, scan);
    process->has_pipeline = object != NULL;
    lines_release(&lines);
}

static void read_tail(LogPool *pool, FILE *stream, Scan *scan, LogProcess *process)
{
    if (fseeko(stream, -TAIL_SIZE, SEEK_END) != 0 && fseeko(stream, 0, SEEK_SET) != 0)
        return;
    Lines lines = {.stream = stream};
    while (lines_next(&lines)) {
        const Token *object = scan_line(scan, lines.text, lines.length);
        if (is_event(object, "summary"))
            process->ended = pool_string(pool, token_text(object, "ended"));
    }
    lines_release(&lines);
}

LogProcess process_of_log(LogPool *pool, const char *path)
{
    LogProcess process = {.path = path};
    FILE *stream = fopen(path, "rbe");
    if (!stream)
        return process;
    Scan scan = {0};
    read_head(pool, stream, &scan, &process);
    if (process.started)
        read_tail(pool, stream, &scan, &process);
    scan_release(&scan);
    fclose(stream);
    return process;
}

char *process_finished_log(LogPool *pool, const char *path)
{
    const char *dot = strrchr(path, '.');
    size_t stem = dot && !strchr(dot, '/') ? (size_t)(dot - path) : strlen(path);
    return pool_format(pool, "%.*s-finished.jsonl", (int)stem, path);
}
