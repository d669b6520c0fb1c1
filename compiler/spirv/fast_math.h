/* Between SPV_KHR_float_controls2's fast-math modes and the IR's freedoms. */
#pragma once

#include "ir/ir.h"

uint8_t spirv_freedoms_of_mode(uint32_t mode);
uint32_t spirv_mode_of_freedoms(unsigned freedoms);

/* A bit for the kind of float that `type` is made of, or 0. An instruction's kinds are those of its result
 * and its operands together. */
unsigned spirv_float_kind(const IrType *type);
/* The freedoms of an instruction that has no mode of its own. */
uint8_t spirv_default_freedoms(const IrShader *shader, unsigned float_kinds);
