#include "page/column.h"

#include "base/arenas.h"
#include "page/text.h"

typedef struct {
    const char *text;
    size_t index;
} KnownText;

void columns_begin(Column *columns, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        columns[i] = (Column){names[i], .arena = TOOL_ARENA};
        json_begin(&columns[i].json, &columns[i].arena);
        json_open_object(&columns[i].json, NULL);
        json_open_array(&columns[i].json, "values");
    }
}

void columns_print(Column *columns, size_t count, const char *table, FILE *stream)
{
    for (Column *column = columns; column < columns + count; column++) {
        JsonWriter *json = &column->json;
        json_close_array(json);
        if (column->texts.count) {
            json_open_array(json, "texts");
            for (size_t i = 0; i < column->texts.count; i++)
                page_put_text(json, NULL, column->texts.items[i]);
            json_close_array(json);
        }
        json_close_object(json);
        page_print_json(json, arena_format(&column->arena, "%s.%s", table, column->name), stream);
        arena_free(&column->arena);
    }
}

void column_put_number(Column *column, uint64_t number)
{
    json_put_number(&column->json, NULL, number);
}

void column_put_null(Column *column)
{
    json_put_text(&column->json, NULL, NULL);
}

void column_put_text(Column *column, const char *text)
{
    if (!text) {
        column_put_null(column);
        return;
    }
    HashSlot *slot = hash_set_text_slot(&column->arena, &column->known, text);
    if (!slot->item) {
        slot->item =
            arena_copy(&column->arena, &(KnownText){text, column->texts.count}, 1, sizeof(KnownText));
        array_push(&column->arena, &column->texts, text);
    }
    column_put_number(column, ((const KnownText *)slot->item)->index);
}

void column_put_optional(Column *column, const uint64_t *number)
{
    if (number)
        column_put_number(column, *number);
    else
        column_put_null(column);
}
