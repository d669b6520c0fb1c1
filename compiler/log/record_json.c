/* The JSON values that logs are made of. */
#include "log/record.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

/* The length of the character at `text`, or 0 if it is not well formed (Unicode, table 3-7). */
static size_t utf8_length(const unsigned char *text)
{
    unsigned lead = text[0];
    if (lead < 0x80)
        return 1;
    if (lead < 0xc2 || lead > 0xf4)
        return 0;
    unsigned lowest = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    unsigned highest = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
    if (text[1] < lowest || text[1] > highest)
        return 0;
    size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    for (size_t i = 2; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
    }
    return length;
}

json_object *log_json_text(const char *text)
{
    char *clean = text ? malloc(strlen(text) * strlen(REPLACEMENT_CHARACTER) + 1) : NULL;
    if (!clean)
        return NULL;
    char *end = clean;
    while (*text) {
        size_t length = utf8_length((const unsigned char *)text);
        end = length ? mempcpy(end, text, length) : stpcpy(end, REPLACEMENT_CHARACTER);
        text += length ? length : 1;
    }
    json_object *string = json_object_new_string_len(clean, (int)(end - clean));
    free(clean);
    return string;
}

json_object *log_json_hash(uint64_t hash)
{
    char text[17];
    snprintf(text, sizeof text, LOG_HASH, hash);
    return json_object_new_string(text);
}

bool log_parse_hash(const char *text, uint64_t *hash)
{
    if (!text)
        return false;
    if (strncasecmp(text, "0x", 2) == 0)
        text += 2;
    size_t digits = strspn(text, "0123456789abcdefABCDEF");
    if (digits == 0 || digits > 16 || text[digits] != '\0')
        return false;
    *hash = strtoull(text, NULL, 16);
    return true;
}

void log_json_set(json_object *object, const char *key, json_object *value)
{
    if (!object || !value || json_object_object_add(object, key, value) != 0)
        json_object_put(value);
}

void log_json_append(json_object *array, json_object *value)
{
    if (!array || !value || json_object_array_add(array, value) != 0)
        json_object_put(value);
}

json_object *log_event(const char *name)
{
    json_object *event = json_object_new_object();
    log_json_set(event, "format", json_object_new_int(LOG_FORMAT));
    log_json_set(event, "event", json_object_new_string(name));
    return event;
}

json_object *log_settings_json(const LogSetupInfo *info)
{
    json_object *rules = json_object_new_array();
    for (size_t i = 0; i < info->rule_paths.count; i++) {
        char *absolute = realpath(info->rule_paths.names[i], NULL);
        log_json_append(rules, log_json_text(absolute ? absolute : info->rule_paths.names[i]));
        free(absolute);
    }
    json_object *settings = json_object_new_object();
    log_json_set(settings, "math", log_json_text(info->math == VKREFIT_MATH_FAST ? "fast" : "exact"));
    log_json_set(settings, "targets", log_json_text(info->targets ? info->targets : LOG_DEFAULT_TARGETS));
    log_json_set(settings, "rules", rules);
    log_json_set(settings, "disable_rules", log_json_text(info->disabled_rules));
    log_json_set(settings, "disable_passes", log_json_text(info->disabled_passes));
    log_json_set(settings, "options", log_json_text(info->options));
    return settings;
}

const char *log_line(json_object *object, size_t *length)
{
    int flags = JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE;
    return object ? json_object_to_json_string_length(object, flags, length) : NULL;
}
