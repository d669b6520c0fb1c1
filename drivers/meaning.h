/* What a driver's statistics mean, so that reports need not know. */
#pragma once

#include "record/model.h"

/* Gives a program that a driver compiled its hash and assessment, and a `driver` that describes its
 * statistics. Leaves any other as it is. */
void driver_explain_program(Arena *arena, RecordProgram *program);

/* The machine code, if the listing has all its words in comments, as RADV's has; else nothing. */
Words driver_listed_code(Arena *arena, const RecordProgram *program);
