/* The columns that tell pipelines and stages apart, whatever the target. */
#include "report/names.h"

#include "base/arenas.h"
#include "page/column.h"
#include "page/parts.h"
#include "report/match.h"
#include "report/redact.h"

#include <string.h>

/* An absolute path keeps what lies below its log's common folder, which tells equal names apart. Where that
 * folder is as high as /home, the rest would still tell too much. */
static const char *short_source(Arena *arena, const char *source, size_t folder_length)
{
    if (!source || !redact_is_absolute(source))
        return source;
    bool is_deep = folder_length > 2 && memchr(source + 1, '/', folder_length - 2);
    return is_deep ? source + folder_length : redact_path(arena, source);
}

typedef struct {
    size_t before, after;
} FolderLengths;

static const char *title_of(Arena *arena, const ReportPipeline *pipeline, FolderLengths folders)
{
    const char *source = pipeline->latest->source;
    if (!source || strcmp(pipeline->title, source) != 0)
        return pipeline->title;
    return short_source(arena, source, pipeline->after ? folders.after : folders.before);
}

static void add_keyword(Arena *arena, Strings *words, const char *word)
{
    if (word)
        array_push(arena, words, redact_text(arena, word));
}

static const char *list_keywords(Arena *arena, const RecordPipeline *pipeline, size_t folder_length)
{
    if (!pipeline)
        return "";
    Strings words = {0};
    add_keyword(arena, &words, pipeline->id);
    add_keyword(arena, &words, pipeline->name);
    add_keyword(arena, &words, short_source(arena, pipeline->source, folder_length));
    array_foreach (const RecordStage, stage, &pipeline->stages) {
        add_keyword(arena, &words, stage->name);
        add_keyword(arena, &words, report_module_name(arena, stage));
    }
    return strings_join(arena, words, " ");
}

/* What report_matches() looks at. */
static const char *keywords_of(Arena *arena, const ReportPipeline *pipeline, FolderLengths folders)
{
    Arena scratch = TOOL_ARENA;
    const char *before = list_keywords(&scratch, pipeline->before, folders.before);
    const char *after = list_keywords(&scratch, pipeline->after, folders.after);
    const char *both = arena_format(arena, "%s %s", after, strcmp(before, after) == 0 ? "" : before);
    arena_free(&scratch);
    return both;
}

static void print_pipelines(const Page *page)
{
    enum { ID, EARLIER_ID, TITLE, KEYWORDS, COUNT };
    static const char *const names[COUNT] = {"id", "earlierId", "title", "keywords"};
    const Report *report = page->report;
    FolderLengths folders = {report->before ? match_common_folder_length(report->before) : 0,
                             match_common_folder_length(report->after)};
    Column columns[COUNT];
    columns_begin(columns, names, COUNT);
    array_foreach (ReportPipeline, pipeline, &report->pipelines) {
        const char *id = pipeline->latest->id, *earlier_id = pipeline->before ? pipeline->before->id : id;
        column_put_text(&columns[ID], id);
        column_put_text(&columns[EARLIER_ID], strcmp(earlier_id, id) != 0 ? earlier_id : NULL);
        column_put_text(&columns[TITLE], title_of(&columns[TITLE].arena, pipeline, folders));
        column_put_text(&columns[KEYWORDS], keywords_of(&columns[KEYWORDS].arena, pipeline, folders));
    }
    columns_print(columns, COUNT, "pipelines", page->stream);
}

/* Where the pipeline's details have the stage. */
static void put_place(Column *column, const RecordPipeline *pipeline, const RecordStage *stage)
{
    if (stage)
        column_put_number(column, stage - pipeline->stages.items);
    else
        column_put_null(column);
}

static void print_stages(const Page *page)
{
    enum { PIPELINE, KIND, MODULE, NAME, MESSAGE, BEFORE, AFTER, COUNT };
    static const char *const names[COUNT] = {"pipeline",         "kind",   "module", "name",
                                             "validatorMessage", "before", "after"};
    Column columns[COUNT];
    columns_begin(columns, names, COUNT);
    array_foreach (PageRow, row, &page->rows) {
        const RecordStage *stage = page_row_stage(row);
        column_put_number(&columns[PIPELINE], row->pipeline - page->report->pipelines.items);
        column_put_text(&columns[KIND], report_stage_name(stage));
        column_put_text(&columns[MODULE], report_module_name(&columns[MODULE].arena, stage));
        column_put_text(&columns[NAME], stage->name);
        column_put_text(&columns[MESSAGE],
                        redact_quotes(&columns[MESSAGE].arena, stage->result.validator_message));
        put_place(&columns[BEFORE], row->pipeline->before, row->pair->before);
        put_place(&columns[AFTER], row->pipeline->after, row->pair->after);
    }
    columns_print(columns, COUNT, "stages", page->stream);
}

void page_print_names(const Page *page)
{
    print_pipelines(page);
    print_stages(page);
}
