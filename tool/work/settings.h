/* The options that set up the compiler, which most commands share. */
#pragma once

#include "base/options.h"
#include "record/setup.h"

typedef struct {
    const char *math, *tune_for;
    Strings targets, rules, disabled_rules, disabled_passes, options;
    RecordExtras extras;
    bool substitute; /* as in RecordSettings */
    bool for_layer;  /* so the device at hand is the game's, which need not be ours */
} Settings;

#define SETTINGS_SUBSTITUTE_HELP                                                                             \
    "give real drivers the optimized SPIR-V, as --math fast, --rules and --disable-* also do"

/* All but --targets, which commands word differently. */
const Option *settings_options(Settings *settings);

/* These fail on a bad setting. */
RecordSettings settings_parse(const Settings *settings);
RecordSetup *settings_create(const Settings *settings);
/* The target of `tune_for` as logs spell it, or NULL if none is given. */
const char *settings_tune_for(const Settings *settings);
/* NULL if they are the defaults. */
const RecordSettings *settings_for_records(const Settings *settings);
/* One file for each path. */
const VkrefitRuleFile *settings_read_rules(Strings paths);
