#include "cli/settings.h"

#include "cli/protect.h"
#include "log/read/json.h"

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
        {"check", NULL, "run the compiler's own checkers after every pass", .flag = &settings->check},
        {0},
    };
    return pool_require(log_pool_copy(command_pool(), options, sizeof options));
}

static const char *comma_list(Strings names)
{
    return names.count ? strings_join(command_pool(), names, ",") : NULL;
}

LogSetupInfo settings_info(const Settings *settings)
{
    bool fast = settings->math && strcasecmp(settings->math, "fast") == 0;
    if (settings->math && !fast && strcasecmp(settings->math, "exact") != 0)
        command_fail("--math is exact or fast, not '%s'", settings->math);
    return (LogSetupInfo){
        .math = fast ? VKREFIT_MATH_FAST : VKREFIT_MATH_EXACT,
        .targets = comma_list(settings->targets),
        .rule_paths = {settings->rules.items, settings->rules.count},
        .disabled_rules = comma_list(settings->disabled_rules),
        .disabled_passes = comma_list(settings->disabled_passes),
        .options = comma_list(settings->options),
        .check = settings->check,
        .listings = settings->listings,
        .source_lines = settings->source_lines,
    };
}

LogSetup *settings_create(const Settings *settings)
{
    for (size_t i = 0; i < settings->rules.count; i++)
        protect_input(settings->rules.items[i]);
    LogSetupInfo info = settings_info(settings);
    VkrefitError error;
    LogSetup *setup = log_setup_create(&info, &error);
    if (!setup)
        command_fail("%s", error.message);
    return setup;
}

const char *settings_to_json(const Settings *settings)
{
    LogSetupInfo info = settings_info(settings);
    if (info.math == VKREFIT_MATH_EXACT && !info.rule_paths.count && !info.disabled_rules &&
        !info.disabled_passes && !info.options)
        return NULL;
    json_object *object = log_settings_json(&info);
    size_t length;
    const char *json = pool_string(command_pool(), log_line(object, &length));
    json_object_put(object);
    return json;
}

/* A list of one item that holds all the commas. */
static Strings list_at(json_object *object, const char *key)
{
    Strings list = {0};
    if (json_text(object, key))
        list_add(command_pool(), &list, pool_string(command_pool(), json_text(object, key)));
    return list;
}

Settings settings_from_json(const char *json)
{
    json_object *object = json ? json_tokener_parse(json) : NULL;
    const char *math = json_text(object, "math");
    Settings settings = {
        .math = math && strcmp(math, "fast") == 0 ? "fast" : "exact",
        .targets = list_at(object, "targets"),
        .disabled_rules = list_at(object, "disable_rules"),
        .disabled_passes = list_at(object, "disable_passes"),
        .options = list_at(object, "options"),
    };
    json_object *rules = json_object_object_get(object, "rules");
    for (size_t i = 0; i < json_length(rules); i++) {
        const char *path = json_object_get_string(json_item(rules, i));
        if (path)
            list_add(command_pool(), &settings.rules, pool_string(command_pool(), path));
    }
    json_object_put(object);
    return settings;
}
