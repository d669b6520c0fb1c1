/* Modules that the validator rejects, and drivers compile all the same: see docs/validation.md. */
#pragma once

#include "spirv/spirv.h"

/* Returns the entry point and what it uses as a module that the reader can trust, or raises the Failure. It
 * serves for costing only: it may still break the rules that mean nothing to the reader. */
SpirvModule spirv_repair(Arena *arena, Arena *scratch, const SpirvModule *module, SpirvEntryPoint entry);

/* Raises the Failure unless a repaired shader keeps those rules of Vulkan's that lowering relies on. */
void spirv_check_for_vulkan(IrShader *shader);
