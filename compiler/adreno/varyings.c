/* The last read of a varying frees their storage with (ei). So every fiber has to reach it, and none may be
 * killed before it. As in Turnip, the reads go first, a slot at a time. */
#include "adreno/generator.h"
#include "util/sort.h"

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

    Arena *scratch = generator->shader->scratch;
    IrValues reads = {0};
    ARRAY(uint64_t) keys = {0};
    uint8_t ranks[LOWER_SLOT_COUNT] = {0}, slot_count = 0;
    ir_foreach_block (block, generator->lowering->function) {
        ir_foreach_instruction (value, block) {
            if (lower_id(value) != LOWER_INTERPOLATE && lower_id(value) != LOWER_FLAT_INPUT)
                continue;
            uint8_t *rank = &ranks[lower_literal(value, 0)];
            *rank = *rank ? *rank : ++slot_count;
            array_push(scratch, &keys, (uint64_t)(*rank * 4 + lower_literal(value, 1)) << 32 | reads.count);
            array_push(scratch, &reads, value);
        }
    }
    sort_keys(scratch, keys.items, keys.count);
    IrBlock *entry = generator->lowering->function->blocks.items[0];
    while (keys.count) {
        IrValue *read = reads.items[(uint32_t)keys.items[--keys.count]];
        ir_unlink(read);
        ir_insert(entry, entry->first, read);
    }
}
