/* A progress bar on standard error, if that is a terminal. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const char *label;
    size_t done, total;
    double started, drawn; /* in seconds */
    bool enabled, visible;
} Progress;

Progress progress_start(const char *label, size_t total);
void progress_step(Progress *progress);
/* Takes the bar off the screen: before a message, and at the end. */
void progress_hide(Progress *progress);

/* Of a clock that only goes forward. */
double clock_seconds(void);
