#include "page/text.h"

#include "base/escape.h"
#include "report/redact.h"

void page_put_text(JsonWriter *json, const char *key, const char *text)
{
    Arena *arena = json->text.arena;
    if (text)
        json_put_text(json, key, escape_line(arena, redact_text(arena, text)));
}

void page_put_reason(JsonWriter *json, const char *key, const char *reason)
{
    page_put_text(json, key, redact_quotes(json->text.arena, reason));
}

void page_print_json(JsonWriter *json, const char *id, FILE *stream)
{
    fprintf(stream, "<script type=\"application/json\" id=\"%s\">", id);
    escape_print_script(stream, json_end(json, NULL));
    fputs("</script>\n", stream);
}
