/* Listings: instructions, labels, and the lines of source that they came from. */
#include "backend/machine/machine.h"

#include <stdio.h>
#include <string.h>

/* So that a minified source does not multiply the listing's size. */
enum { LONGEST_QUOTE = 200 };

typedef struct {
    const IrSource *source;
    Text *listing;
    uint32_t file, line; /* last quoted */
    Words *line_starts;  /* for each file; empty until it is quoted */
} Quoter;

/* The text is the module's: no byte of it may end the comment or steer a terminal. */
static void append_line(Text *listing, const char *text)
{
    for (size_t i = 0; text[i] && text[i] != '\n' && text[i] != '\r'; i++) {
        unsigned char byte = text[i];
        bool continues_character = (byte & 0xc0) == 0x80;
        if (i >= LONGEST_QUOTE + 3 || (i >= LONGEST_QUOTE && !continues_character)) {
            text_format(listing, "...");
            return;
        }
        text_append(listing, byte < ' ' || byte == 0x7f ? " " : &text[i], 1);
    }
}

/* Before SPIR-V 1.1, glslang puts comments and a "#line 1" of its own in front of the source. */
static uint32_t first_line_start(const char *text)
{
    static const char comment[] = "// OpModuleProcessed", directive[] = "\n#line 1\n";
    const char *found = strncmp(text, comment, strlen(comment)) == 0 ? strstr(text, directive) : NULL;
    return found ? found + strlen(directive) - text : 0;
}

static const char *find_line(const Quoter *quoter, const IrLocation *location)
{
    Arena *arena = quoter->listing->arena;
    const char *text = quoter->source->files.items[location->file].text;
    if (!text)
        return NULL;
    Words *starts = &quoter->line_starts[location->file];
    if (!starts->count) {
        array_push(arena, starts, first_line_start(text));
        for (const char *end = strchr(text + starts->items[0], '\n'); end; end = strchr(end + 1, '\n'))
            array_push(arena, starts, end + 1 - text);
    }
    if (!location->line || location->line > starts->count)
        return NULL;
    const char *line = text + starts->items[location->line - 1];
    return line + strspn(line, " \t");
}

/* Appends a comment if `origin` is on another line than the last. */
static void quote(Quoter *quoter, uint32_t origin)
{
    const IrLocation *location = ir_origin_location(quoter->source, origin);
    if (!location || (location->file == quoter->file && location->line == quoter->line))
        return;
    quoter->file = location->file;
    quoter->line = location->line;

    Text *listing = quoter->listing;
    const char *name = quoter->source->files.items[location->file].name, *line = find_line(quoter, location);
    text_format(listing, "; ");
    append_line(listing, name ? name : "");
    text_format(listing, ":%u", location->line);
    if (line) {
        text_format(listing, ": ");
        append_line(listing, line);
    }
    text_format(listing, "\n");
}

/* For each word of the code, its label's number or 0. They are numbered in order. */
static const uint32_t *number_labels(const BackendJob *job, Arena *arena)
{
    uint32_t *labels = arena_array(arena, uint32_t, job->code.count), count = 0;
    array_foreach (const CodeEntry, entry, &job->instructions) {
        if (entry->target)
            labels[entry->target->offset] = 1;
    }
    for (uint32_t offset = 0; offset < job->code.count; offset++)
        labels[offset] = labels[offset] ? ++count : 0;
    return labels;
}

void code_write_listing(BackendJob *job, Text *text, CodePrinter *print)
{
    const uint32_t *labels = number_labels(job, text->arena);
    const IrSource *source = &job->shader->source;
    Quoter quoter = {source, text, .line_starts = arena_array(text->arena, Words, source->files.count)};
    array_foreach (const CodeEntry, entry, &job->instructions) {
        char label[16];
        if (labels[entry->offset])
            text_format(text, "BB%u:\n", labels[entry->offset]);
        if (entry->target)
            snprintf(label, sizeof label, "BB%u", labels[entry->target->offset]);
        if (job->request->source_lines)
            quote(&quoter, entry->origin);
        print(text, job, entry, entry->target ? label : NULL);
        text_append(text, "\n", 1);
    }
    job->listing = text_string(text);
}
