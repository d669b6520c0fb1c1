/* The options that set up the compiler, which most commands share. */
#pragma once

#include "cli/command.h"
#include "log/record.h"

typedef struct {
    const char *math;
    Strings targets, rules, disabled_rules, disabled_passes, options;
    bool check, listings, source_lines;
} Settings;

/* All but --targets, which commands word differently. */
const Option *settings_options(Settings *settings);

/* These fail on a bad setting. */
LogSetupInfo settings_info(const Settings *settings);
LogSetup *settings_create(const Settings *settings);

/* What a record says of them, as JSON; NULL if they are the defaults. */
const char *settings_to_json(const Settings *settings);
/* The inverse. NULL gives the defaults. */
Settings settings_from_json(const char *json);
