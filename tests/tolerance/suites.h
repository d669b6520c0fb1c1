#pragma once

#include "support/support.h"

int run_edit_tests(void);
int run_pipeline_tests(void);

/* edits.c: valid modules that use a little of everything. */
extern const char fragment_text[], compute_text[];
/* `text` with the first `before` replaced. */
const char *edited(const char *text, const char *before, const char *after);
/* Fails the test unless every target gives the two stages the same code. */
void assert_same_machine_code(const VkrefitPipeline *first, const VkrefitPipeline *second, size_t stage_index,
                              const char *what);
