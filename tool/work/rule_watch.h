/* Follows the rules of one file through a batch: where they fire, and what holds them back. */
#pragma once

#include "work/batch.h"

typedef struct RuleWatch RuleWatch;

/* `file` must be the first rule file of the batch's setup. */
RuleWatch *rule_watch_new(const VkrefitRuleFile *file);
/* For that setup. */
VkrefitRuleWatcher rule_watch_watcher(RuleWatch *watch);
/* For the batch's `use`, with the watch as its `context`. */
void rule_watch_end_pipeline(const Batch *batch, BatchJob *job, const RecordPipeline *pipeline,
                             const VkrefitPipeline *optimized);
/* On standard error. Says nothing of a rule that fired wherever it matched. */
void rule_watch_print(RuleWatch *watch);
