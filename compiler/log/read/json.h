/* Reading members of JSON that anyone may have written: what is missing or of another type is empty. */
#pragma once

#include "log/record.h"

static inline json_object *json_member(json_object *object, const char *key, json_type type)
{
    json_object *member = json_object_object_get(object, key);
    return json_object_is_type(member, type) ? member : NULL;
}

static inline const char *json_text(json_object *object, const char *key)
{
    return json_object_get_string(json_member(object, key, json_type_string));
}

static inline uint64_t json_number(json_object *object, const char *key)
{
    return json_object_get_uint64(json_member(object, key, json_type_int));
}

static inline bool json_flag(json_object *object, const char *key)
{
    return json_object_get_boolean(json_object_object_get(object, key));
}

/* NULL past the end, and for what is no array. */
static inline json_object *json_item(json_object *array, size_t index)
{
    return json_object_is_type(array, json_type_array) ? json_object_array_get_idx(array, index) : NULL;
}

static inline size_t json_length(json_object *array)
{
    return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}
