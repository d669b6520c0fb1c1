/* Whether a driver should get our module. It makes for itself all our rewrites but regrouping and the user's.
 * The others only give it less to read, and that is worth neither worse code nor another picture. */
#include "stage.h"

#include "opt/rules.h"

#include <string.h>

#define NO_GAIN "no gain over a driver's own optimizer"

static bool has_users_rewrites(const StageWork *work)
{
    const Optimizer *optimizer = &work->optimizer;
    for (uint32_t i = 0; i < rules_user_count(optimizer->rules); i++) {
        if (optimizer->rule_counts[i])
            return true;
    }
    return work->pipeline->compiler->option_values;
}

static bool multiplies_halves(const IrShader *shader)
{
    if (!ir_has_capability(shader, SpvCapabilityFloat16))
        return false;
    ir_foreach_function (function, shader) {
        ir_foreach_block (block, function) {
            ir_foreach_instruction (instruction, block) {
                if (instruction->op == IR_FMUL && instruction->type->bit_size == 16 &&
                    !(instruction->flags & IR_FLAG_NO_CONTRACTION))
                    return true;
            }
        }
    }
    return false;
}

uint32_t stage_count_flat_inputs_read(const IrShader *shader)
{
    uint32_t count = 0;
    array_foreach (IrValue *const, variable, &shader->variables) {
        const IrType *pointer = (*variable)->type;
        count += pointer->storage == SpvStorageClassInput && pointer->element->scalar_kind == IR_TYPE_FLOAT &&
                 (*variable)->uses &&
                 ir_find_decoration((*variable)->annotations, IR_NO_MEMBER, SpvDecorationFlat);
    }
    return count;
}

/* A driver fuses and reorders arithmetic by the shape of the code around it, which at 16 bits is enough to
 * move a colour by a step. And lavapipe interpolates otherwise once a flat input is gone. */
static const char *risk_to_picture(const StageWork *work)
{
    if (multiplies_halves(work->shader))
        return NO_GAIN ", which might then round 16-bit floats otherwise";
    if (stage_count_flat_inputs_read(work->shader) < work->flat_inputs_read)
        return NO_GAIN ", which might then interpolate otherwise, with a flat input gone";
    return NULL;
}

const char *stage_lack_of_improvement(const StageWork *work)
{
    bool is_byte_swapped = memcmp(work->info->code, work->input.words, sizeof(uint32_t)) != 0;
    if (is_byte_swapped) /* drivers read only their own order */
        return NULL;
    if (work->optimizer.recipe->is_original)
        return "no gain from any variant, for the target of tuning";
    if (!work->pipeline_info->keep_unimproved || work->optimizer.saving || has_users_rewrites(work))
        return NULL;
    if (work->output.function_instructions >= work->stage->result.instructions_before)
        return NO_GAIN ", and no shorter";
    if (work->optimizer.has_early_returns)
        return NO_GAIN ", which inlines early returns better";
    return work->optimizer.freedoms ? NULL : risk_to_picture(work);
}
