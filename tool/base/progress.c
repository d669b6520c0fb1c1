#include "base/progress.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define CLEAR_TO_END "\033[K"
#define SECONDS_BETWEEN_DRAWS 0.1

double clock_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

Progress progress_start(const char *label, size_t total)
{
    const char *terminal = getenv("TERM");
    bool enabled = total > 1 && isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
    return (Progress){label, .total = total, .started = clock_seconds(), .enabled = enabled};
}

void progress_step(Progress *progress)
{
    static const char full[] = "########################", empty[] = "........................";
    progress->done++;
    if (!progress->enabled || clock_seconds() - progress->drawn < SECONDS_BETWEEN_DRAWS)
        return;
    progress->drawn = clock_seconds();
    progress->visible = true;
    double share = (double)progress->done / (double)progress->total;
    int filled = (int)(share * (double)strlen(full));
    unsigned left = (unsigned)((progress->drawn - progress->started) * (1 - share) / share);
    fprintf(stderr, "\r%s [%.*s%s] %zu/%zu, %u:%02u left" CLEAR_TO_END, progress->label, filled, full,
            empty + filled, progress->done, progress->total, left / 60, left % 60);
}

void progress_hide(Progress *progress)
{
    if (progress->visible)
        fputs("\r" CLEAR_TO_END, stderr);
    progress->visible = false;
}
