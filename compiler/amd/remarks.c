/* What RADV makes of the things that backend/remarks.h finds. The depth rules are those by which it fills
 * DB_SHADER_CONTROL, in radv_precompute_registers_hw_fs(). */
#include "amd/assess.h"

/* Only a direction reaches the register. In a pipeline with one sample, nir_opt_fragdepth() removes a copy.
 */
static const char *judge_depth_export(const RemarkFacts *facts)
{
    if (facts->copies_depth && facts->samples == 1)
        return NULL;
    if (facts->depth == REMARK_DEPTH_GREATER || facts->depth == REMARK_DEPTH_LESS)
        return "makes the depth test late; a coarse early one stays if the promised direction is away from "
               "the viewer";
    return "switches the early depth test off; depth_greater or depth_less keeps a coarse one";
}

const char *amd_judge_remark(RemarkKind kind, const RemarkFacts *facts)
{
    if (kind == REMARK_DIVERGENT_DESCRIPTOR)
        return "repeats the access in a loop, once for each value in the wave";
    if (facts->has_early_tests)
        return NULL;
    switch (kind) {
    case REMARK_DISCARD:
    case REMARK_SAMPLE_MASK: return "switches early depth and stencil writes off";
    case REMARK_DEPTH_EXPORT: return judge_depth_export(facts);
    case REMARK_STENCIL_EXPORT: return "switches the early stencil test off";
    default: return "switches the early depth test off; early_fragment_tests keeps it";
    }
}
