/* Rewrite rules: parsing them, and applying them with constant folding. */
#pragma once

#include "opt/passes.h"

typedef enum { RULE_PHASE_MAIN, RULE_PHASE_LOWER, RULE_PHASE_LATE, RULE_PHASE_COUNT } RulePhase;

/* Parses `files` and then the built-in rules. Raises VKREFIT_INVALID with "file:line:column: cause", or for a
 * name in `disabled` that no rule has. */
const RuleSet *rules_load(Arena *arena, const VkrefitRuleFile *files, size_t file_count,
                          VkrefitNames disabled);

uint32_t rules_count(const RuleSet *rules);
/* The user's rules come first. */
uint32_t rules_user_count(const RuleSet *rules);
const char *rules_name(const RuleSet *rules, uint32_t index);
/* From a count for each rule. Rules of one name are added up. */
VkrefitCounters rules_list_fired(Arena *arena, const RuleSet *rules, const uint32_t *counts);

/* Applies one phase's rules until none matches, each time after `folder` unless that is NULL. Keeps the
 * control-flow graph. */
bool opt_apply_rules(IrFunction *function, Optimizer *optimizer, RulePhase phase, const OptFolder *folder);
