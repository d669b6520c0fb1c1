/* What a driver's statistics mean, so that reports need not know. */
#pragma once

#include "record/model.h"

/* Gives a program that a driver compiled its hash and assessment, and a `driver` that describes its
 * statistics. Leaves any other as it is. */
void driver_explain_program(Arena *arena, RecordProgram *program);
