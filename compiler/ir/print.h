/* The IR as text, for people and tests. */
#pragma once

#include "ir/ir.h"
#include "util/text.h"

/* Values are numbered in the order of printing, so equal shaders give equal text. */
const char *ir_print(IrShader *shader);
