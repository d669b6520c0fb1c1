#include "report/match.h"

#include "base/arenas.h"
#include "report/names.h"

#include <stdlib.h>
#include <string.h>

#define COPY SIZE_MAX

typedef enum {
    KEY_HASH,
    KEY_NAME,          /* an edited shader has a new hash */
    KEY_RELATIVE_PATH, /* and may lie in another copy of the tree */
    KEY_COUNT,
} KeyKind;

typedef struct {
    const char *key;
    const RecordPipeline *pipeline;
    size_t index; /* in its log's pipelines, or COPY */
    bool is_after;
} Key;

typedef ARRAY(Key) Keys;

typedef struct {
    Arena *arena;
    const Log *before, *after;
    Matching matching;
    bool *taken; /* for each of the earlier log's pipelines */
} Matcher;

/* Counts on into the copies: of two files that held one module, only one may have been edited. */
static const RecordPipeline *pipeline_at(const Log *log, size_t index)
{
    if (index < log->pipelines.count)
        return log->pipelines.items[index];
    index -= log->pipelines.count;
    return index < log->copies.count ? log->copies.items[index] : NULL;
}

size_t match_common_folder_length(const Log *log)
{
    const char *first = NULL;
    size_t length = 0;
    for (size_t i = 0; pipeline_at(log, i); i++) {
        const char *source = pipeline_at(log, i)->source;
        if (source && !first) {
            first = source;
            length = strlen(source);
        }
        while (source && length && (first[length - 1] != '/' || strncmp(first, source, length) != 0))
            length--;
    }
    return length;
}

static void add_keys(Arena *arena, const Log *log, KeyKind kind, bool is_after, Keys *keys)
{
    size_t folder_length = kind == KEY_RELATIVE_PATH ? match_common_folder_length(log) : 0;
    size_t count = log->pipelines.count + (kind == KEY_HASH ? 0 : log->copies.count);
    for (size_t i = 0; i < count; i++) {
        const RecordPipeline *pipeline = pipeline_at(log, i);
        const char *key = kind == KEY_HASH ? pipeline->id : report_given_name(arena, pipeline);
        if (kind == KEY_RELATIVE_PATH)
            key = key && key == pipeline->source ? key + folder_length : NULL;
        if (key)
            array_push(arena, keys, (Key){key, pipeline, i < log->pipelines.count ? i : COPY, is_after});
    }
}

static int compare_keys(const void *first, const void *second)
{
    const Key *a = first, *b = second;
    int order = strcmp(a->key, b->key);
    return order ? order : ORDER(a->is_after, b->is_after);
}

/* Does nothing unless one of the two would otherwise be lost or gained. */
static void pair(Matcher *matcher, const Key *before, const Key *after)
{
    Matching *matching = &matcher->matching;
    if (after->index != COPY && !matching->matches.items[after->index].before)
        matching->matches.items[after->index].before = before->pipeline;
    else if (before->index != COPY && !matcher->taken[before->index])
        array_push(matcher->arena, &matching->matches, (Match){before->pipeline, after->pipeline});
    else
        return;
    if (before->index != COPY)
        matcher->taken[before->index] = true;
    matching->by_name += strcmp(before->pipeline->id, after->pipeline->id) != 0;
}

/* Pairs the pipelines whose key occurs once in each log. */
static void pair_by_key(Matcher *matcher, KeyKind kind)
{
    Arena arena = TOOL_ARENA;
    Keys keys = {0};
    add_keys(&arena, matcher->before, kind, false, &keys);
    add_keys(&arena, matcher->after, kind, true, &keys);
    array_sort(&keys, compare_keys);
    for (size_t start = 0, end = 0; start < keys.count; start = end) {
        while (end < keys.count && strcmp(keys.items[start].key, keys.items[end].key) == 0)
            end++;
        if (end - start == 2 && !keys.items[start].is_after && keys.items[start + 1].is_after)
            pair(matcher, &keys.items[start], &keys.items[start + 1]);
    }
    arena_free(&arena);
}

Matching match_logs(Arena *arena, const Log *before, const Log *after)
{
    Matcher matcher = {arena, before, .after = after};
    for (size_t i = 0; i < after->pipelines.count; i++)
        array_push(arena, &matcher.matching.matches, (Match){.after = after->pipelines.items[i]});
    if (!before)
        return matcher.matching;

    matcher.taken = arena_array(arena, bool, before->pipelines.count);
    for (KeyKind kind = 0; kind < KEY_COUNT; kind++)
        pair_by_key(&matcher, kind);
    for (size_t i = 0; i < before->pipelines.count; i++) {
        if (!matcher.taken[i])
            array_push(arena, &matcher.matching.matches, (Match){.before = before->pipelines.items[i]});
    }
    return matcher.matching;
}
