/* The last read of a varying frees their storage with (ei). So every fiber has to reach it, and none may be
 * killed before it. */
#include "adreno/generator.h"

enum { MAX_VARYINGS = 128 };

static void number_varyings(AdrenoGenerator *generator)
{
    const LowerUsage *usage = &generator->lowering->usage;
    AdrenoLaunch *launch = generator->launch;
    for (unsigned slot = 0; slot < LOWER_SLOT_COUNT; slot++) {
        for (unsigned component = 0; component < 4; component++) {
            if (!((usage->inputs[slot] | usage->flat_inputs[slot]) >> component & 1))
                continue;
            if (launch->varyings.count == MAX_VARYINGS)
                ir_unsupported(generator->shader, "more than %d components of varyings", MAX_VARYINGS);
            generator->varying_locations[slot][component] = launch->varyings.count;
            array_push(generator->arena, &launch->varyings,
                       (AdrenoVarying){slot, component, usage->flat_inputs[slot] >> component & 1});
        }
    }
}

void adreno_place_varyings(AdrenoGenerator *generator)
{
    if (generator->lowering->stage != VKREFIT_STAGE_FRAGMENT)
        return;
    number_varyings(generator);

    IrValue *latest = NULL; /* the last place so far that is good for a read */
    bool has_killed = false;
    ir_foreach_block (block, generator->lowering->function) {
        ir_foreach_instruction_safe (value, block) {
            unsigned id = lower_id(value);
            bool is_good = adreno_is_top_level(block) && !has_killed;
            if (!is_good && (id == LOWER_INTERPOLATE || id == LOWER_FLAT_INPUT)) {
                ir_unlink(value);
                ir_insert(latest->block, latest, value);
            }
            if (is_good)
                latest = value;
            has_killed |= id == LOWER_DISCARD || id == LOWER_DEMOTE;
        }
    }
}
