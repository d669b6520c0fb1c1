#pragma once

#include "ir/ir.h"

/* Checks lists, edges, dominance and types, and raises VKREFIT_FAILED naming `after_pass` if one is wrong. */
void ir_check(IrShader *shader, const char *after_pass);
