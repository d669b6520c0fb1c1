/* One line of a log: from text to JSON, and from JSON to a LoggedPipeline. */
#pragma once

#include "log/read/log.h"

typedef enum {
    LINE_WHOLE,
    LINE_BLANK,
    LINE_CUT_OFF,
    LINE_DAMAGED,
} LineState;

/* Sets `object` if the line is whole, and `error` if it is cut off or damaged. */
LineState line_parse(json_tokener *parser, const char *text, size_t length, json_object **object,
                     VkrefitError *error);

/* Returns NULL and fills `error` if the record is malformed. */
LoggedPipeline *line_to_pipeline(Log *log, json_object *record, VkrefitError *error);

/* The one copy of `name`; NULL gives NULL. */
const char *line_share_name(LogNames *names, const char *name);
