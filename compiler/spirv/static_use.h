/* Instructions that act by being there, even if they never run or nothing reads their results. */
#pragma once

#include "ir/ir.h"

/* Sets each entry point's `sample_inputs`. Unreachable blocks count, so they must still be there. */
void spirv_note_static_uses(IrShader *shader);
/* Adds a use, whose result nothing reads, for each that optimization removed. */
void spirv_restore_static_uses(IrShader *shader);
