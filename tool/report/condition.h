/* Conditions such as "VGPRs>+10%", on which a report fails a build. */
#pragma once

#include "report/difference.h"

/* What a condition's name stands for. */
typedef enum {
    TOPIC_FIGURE, /* cost or a statistic */
    TOPIC_LOST,   /* this and the next count shaders */
    TOPIC_GAINED,
    TOPIC_REMOVED, /* these two pipelines */
    TOPIC_NEW,
    TOPIC_STATUS, /* and this stages */
    TOPIC_ALL,    /* only of a waiver */
} Topic;

typedef struct {
    const char *text;  /* as typed */
    const char *place; /* "FILE:LINE"; NULL on the command line */
    const char *target, *name;
    VkrefitStage stage;
    Topic topic;
    RecordStatus status;
    bool is_total; /* of all shaders, not of each */
    bool has_threshold;
    bool is_change; /* between two logs, not the value in the later one */
    bool is_percent, below, or_equal;
    double threshold;
} Condition;

bool condition_parse(Arena *arena, const char *text, Condition *condition, VkrefitError *error);
/* The same, but the relation and the number may be left out. */
bool condition_parse_waiver(Arena *arena, const char *text, Condition *waiver, VkrefitError *error);

bool condition_holds(const Condition *condition, Totals figures);
bool condition_needs_two_logs(const Condition *condition);
bool condition_covers_target(const Condition *condition, const char *target);
