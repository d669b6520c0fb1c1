/* Volatile and Coherent: what a declaration promises about every access to its memory. */
#pragma once

#include "ir/ir.h"

/* IR_FLAG_VOLATILE and IR_FLAG_COHERENT, as the decorations have them. Volatile implies Coherent. */
unsigned ir_declared_promises(const IrAnnotations *annotations, int32_t member);

/* Sets those flags on each access that may reach such memory. After that no pass needs to find an access's
 * declaration, however it changes the pointer. Uses the scratch arena. */
void ir_spread_promises(IrShader *shader);
