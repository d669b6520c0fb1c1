/* What reports need for a target that is a real driver, all from what the log says of it. */
#pragma once

#include "report/report.h"

/* NULL for one of our generators. The target must have a shader. */
const RecordDriver *drivers_of_target(const ReportTarget *target);

/* How to read the statistics of the target's shaders, whoever compiled them. */
const VkrefitFamily *drivers_family(Arena *arena, const ReportTarget *target);

/* Sentences that start with a target's name, and are not escaped. The first gives what spoils a comparison,
 * such as another version. The second gives those, and which driver each target is, and how its pipelines
 * differ from the game's. */
Strings drivers_warnings(Arena *arena, const Report *report);
Strings drivers_notes(Arena *arena, const Report *report);
