/* Text that is fit for the page: escaped, and with no absolute path. NULL puts nothing. */
#pragma once

#include "record/json.h"

#include <stdio.h>

void page_put_text(JsonWriter *json, const char *key, const char *text);
/* Also without what the validator quotes of a module. */
void page_put_reason(JsonWriter *json, const char *key, const char *reason);

/* Ends the writer, and prints an element that the page's script finds by `id`. */
void page_print_json(JsonWriter *json, const char *id, FILE *stream);
