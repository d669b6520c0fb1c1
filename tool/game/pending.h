/* A game that quits does not wait for the layer, and may leave pipelines pending. */
#pragma once

#include "input/log.h"

/* Compiles them with the settings of the process that left them. The records for NAME.jsonl go to
 * NAME-finished.jsonl, whose path is added to `paths`. Returns whether it added any. */
bool pending_finish(const Log *log, Strings *paths);
