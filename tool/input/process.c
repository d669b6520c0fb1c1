#include "input/process.h"

#include "input/lines.h"
#include "record/format.h"

#include <string.h>

/* More than a summary takes. */
#define TAIL_SIZE 4096

static const Json *next_line(Lines *lines)
{
    while (lines_next(lines) && !lines->too_long) {
        if (lines->length)
            return lines_parse(lines, NULL);
    }
    return NULL;
}

static void read_head(RecordReader *reader, FILE *stream, LogProcess *process)
{
    Lines lines = lines_begin(stream);
    const Json *line = next_line(&lines);
    RecordEvent first = record_read_event(reader, line);
    process->is_readable = line != NULL;
    process->is_from_layer = first.kind == EVENT_PROCESS;
    if (process->is_from_layer)
        process->event = first.process;
    while (line && record_line_kind(line) != RECORD_LINE_PIPELINE)
        line = next_line(&lines);
    process->has_pipeline = line != NULL;
    lines_release(&lines);
}

static void read_tail(RecordReader *reader, FILE *stream, LogProcess *process)
{
    if (fseeko(stream, -TAIL_SIZE, SEEK_END) != 0 && fseeko(stream, 0, SEEK_SET) != 0)
        return;
    Lines lines = lines_begin(stream);
    while (lines_next(&lines)) {
        RecordEvent event = record_read_event(reader, lines_parse(&lines, NULL));
        if (event.kind == EVENT_SUMMARY)
            process->ended = event.summary.ended;
    }
    lines_release(&lines);
}

LogProcess process_of_log(Arena *arena, const char *path)
{
    LogProcess process = {.path = path};
    FILE *stream = fopen(path, "rbe");
    if (!stream)
        return process;
    RecordReader reader = {.arena = arena};
    read_head(&reader, stream, &process);
    if (process.event.started)
        read_tail(&reader, stream, &process);
    fclose(stream);
    return process;
}

char *process_finished_log(Arena *arena, const char *path)
{
    const char *dot = strrchr(path, '.');
    size_t stem = dot && !strchr(dot, '/') ? (size_t)(dot - path) : strlen(path);
    return arena_format(arena, "%.*s-finished.jsonl", (int)stem, path);
}
