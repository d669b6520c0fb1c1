/* --spec: the values of a lone module's specialization constants, as users type them: "ID=VALUE". */
#pragma once

#include "base/strings.h"

/* Fails if one is malformed. */
void specialization_check(Strings texts);
/* Reads each value as the type that the module in `info` gives it. `path` is for `error`. */
bool specialization_apply(Arena *arena, const char *path, Strings texts, VkrefitStageInfo *info,
                          VkrefitError *error);
