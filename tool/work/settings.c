#include "work/settings.h"

#include "base/arenas.h"
#include "base/messages.h"
#include "input/protect.h"
#include "work/targets.h"

#include <string.h>

const Option *settings_options(Settings *settings)
{
    const Option options[] = {
        {"math", "MODE",
         "exact (the default) keeps every value of the emitted SPIR-V; fast uses the freedom that Vulkan "
         "gives",
         .text = &settings->math},
        {"rules", "FILE", "add rules, tried before the built-in ones", .texts = &settings->rules},
        {"disable-rule", "NAME", "switch a rule off", .names = &settings->disabled_rules},
        {"disable-pass", "NAME", "switch a pass off (`vkrefit --help` lists them)",
         .names = &settings->disabled_passes},
        {"option", "NAME=VALUE", "set an option of every target to 0 or 1 (`vkrefit --help` lists them)",
         .names = &settings->options},
        {"check", NULL, "run the compiler's own checkers after every pass", .flag = &settings->extras.check},
        {0},
    };
    return arena_copy(command_arena(), options, 1, sizeof options);
}

static const char *comma_list(Strings names)
{
    return names.count ? strings_join(command_arena(), names, ",") : NULL;
}

RecordSettings settings_parse(const Settings *settings)
{
    bool fast = settings->math && strcasecmp(settings->math, "fast") == 0;
    if (settings->math && !fast && strcasecmp(settings->math, "exact") != 0)
        command_fail("--math is exact or fast, not '%s'", settings->math);
    return (RecordSettings){
        .math = fast ? VKREFIT_MATH_FAST : VKREFIT_MATH_EXACT,
        .targets = comma_list(settings->targets),
        .rule_paths = {settings->rules.items, settings->rules.count},
        .disabled_rules = comma_list(settings->disabled_rules),
        .disabled_passes = comma_list(settings->disabled_passes),
        .options = comma_list(settings->options),
        .substitute = settings->substitute,
    };
}

static void require_driver(const Settings *settings, const char *target)
{
    VkrefitError error;
    bool is_live = settings->for_layer && strcmp(target, RECORD_DEVICE_TARGET) == 0;
    if (!is_live && !targets_open_driver(target, &error))
        command_fail("%s", error.message);
}

const char *settings_tune_for(const Settings *settings)
{
    if (!settings->tune_for)
        return NULL;
    VkrefitError error;
    const char *target = record_spell_target(command_arena(), settings->tune_for, &error);
    if (!target)
        command_fail("--tune-for: %s", error.message);
    if (record_is_driver_target(target))
        require_driver(settings, target);
    return target;
}

RecordSetup *settings_create(const Settings *settings)
{
    for (size_t i = 0; i < settings->rules.count; i++)
        protect_input(settings->rules.items[i]);
    RecordSettings parsed = settings_parse(settings);
    VkrefitError error;
    RecordSetup *setup = record_setup_create(&parsed, settings->extras, &error);
    if (!setup)
        command_fail("%s", error.message);
    for (size_t i = 0; i < setup->driver_targets.count; i++)
        require_driver(settings, setup->driver_targets.names[i]);
    return setup;
}

const RecordSettings *settings_for_records(const Settings *settings)
{
    RecordSettings parsed = settings_parse(settings);
    bool is_default = parsed.math == VKREFIT_MATH_EXACT && !parsed.rule_paths.count &&
                      !parsed.disabled_rules && !parsed.disabled_passes && !parsed.options &&
                      !parsed.substitute;
    return is_default ? NULL : arena_copy(command_arena(), &parsed, 1, sizeof parsed);
}

const VkrefitRuleFile *settings_read_rules(Strings paths)
{
    VkrefitError error;
    const VkrefitRuleFile *files =
        record_read_rule_files(command_arena(), (VkrefitNames){paths.items, paths.count}, &error);
    if (!files)
        command_fail("%s", error.message);
    return files;
}
