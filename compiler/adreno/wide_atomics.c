/* Atomics of 64 bits. A chip that has them does no arithmetic in them, so that takes a loop. */
#include "adreno/generator.h"

void adreno_check_wide_atomics(AdrenoGenerator *generator)
{
    Lowering *lowering = generator->lowering;
    if (!ir_has_capability(generator->shader, SpvCapabilityInt64Atomics))
        return;
    ir_foreach_block (block, lowering->function) {
        ir_foreach_instruction (value, block) {
            if (lower_id(value) != LOWER_ATOMIC || lower_access(value).size != 8)
                continue;
            if (lower_access(value).space == LOWER_SPACE_SHARED)
                lower_refuse_feature(generator->shader, LOWER_FEATURE_INT64_ATOMICS,
                                     "64-bit atomics on shared memory (Int64Atomics)");
            if (!generator->chip->has_wide_atomics)
                lower_refuse(generator->shader, "Int64Atomics");
            generator->job->changes |= ADRENO_LANE_LOOPS;
        }
    }
}
