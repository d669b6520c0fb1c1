/* What the cost model is told: the units' rates, and what each word gives them to do. */
#include "adreno/assess.h"
#include "adreno/generator.h"

/* For 64 arithmetic lanes. Qualcomm gives 16 of those to a texel for the Adreno X1; the other rates are
 * assumed. Arithmetic counts operations of 16 bits. */
const CostTable adreno_cost_table = {
    .operations_per_cycle = {[VKREFIT_UNIT_ARITHMETIC] = 128,
                             [VKREFIT_UNIT_TRANSCENDENTAL] = 8,
                             [VKREFIT_UNIT_TEXTURE] = 4,
                             [VKREFIT_UNIT_MEMORY] = 16,
                             [VKREFIT_UNIT_SHARED] = 16},
    .counted_invocations = 64,
};

static VkrefitUnit unit_of(const AdrenoInstruction *instruction)
{
    AdrenoOpcode opcode = instruction->opcode;
    if (adreno_is_asynchronous(opcode) && instruction->destination.value == REGISTER_NONE)
        return VKREFIT_UNIT_CONTROL; /* it only caches a descriptor */
    switch (adreno_category(opcode)) {
    case CATEGORY_FLOW:
    case CATEGORY_BARRIER: return VKREFIT_UNIT_CONTROL;
    case CATEGORY_SFU: return VKREFIT_UNIT_TRANSCENDENTAL;
    case CATEGORY_TEXTURE: /* derivatives and moves between fibers filter nothing */
        return adreno_has_trait(opcode, TRAIT_TEXTURE) ? VKREFIT_UNIT_TEXTURE : VKREFIT_UNIT_ARITHMETIC;
    case CATEGORY_MEMORY:
        if (instruction->flags & FLAG_TO_SHARED)
            return VKREFIT_UNIT_SCALAR;
        return adreno_has_trait(opcode, TRAIT_LOCAL) ? VKREFIT_UNIT_SHARED : VKREFIT_UNIT_MEMORY;
    default:
        if (adreno_format(opcode) == FORMAT_VARYING)
            return VKREFIT_UNIT_INTERPOLATION;
        return adreno_is_shared(instruction->destination) ? VKREFIT_UNIT_SCALAR : VKREFIT_UNIT_ARITHMETIC;
    }
}

/* An instruction takes at least a cycle, so only a wave of double size gains from halves. */
static bool has_double_rate(const AdrenoGenerator *generator, const AdrenoInstruction *instruction)
{
    return generator->job->subgroup_size == adreno_double_wave_size(generator->chip) &&
           adreno_has_trait(instruction->opcode, TRAIT_FLOAT) && instruction->destination.is_half &&
           instruction->sources[0].is_half;
}

/* A scan goes back once for each cluster but the first, or else for each fiber. */
static void repeat_scan(const AdrenoGenerator *generator, CodeEntry *first, const CodeEntry *branch)
{
    uint32_t cluster = generator->chip->has_fiber_id ? ADRENO_SCAN_CLUSTER : 1;
    for (CodeEntry *entry = first; entry <= branch; entry++)
        entry->repeats = generator->job->subgroup_size / cluster - 1;
}

void adreno_describe_work(AdrenoGenerator *generator)
{
    bool is_in_preamble = false;
    for (uint32_t i = 0; i < generator->lines.count; i++) {
        const AdrenoInstruction *instruction = &generator->lines.items[i].instruction;
        CodeEntry *entry = &generator->job->instructions.items[i];
        entry->unit = unit_of(instruction);
        entry->idle_cycles = instruction->nops;
        entry->operations = adreno_category(instruction->opcode) == CATEGORY_MEMORY
                                ? instruction->last_component + 1U
                                : adreno_steps(instruction);
        if (entry->unit == VKREFIT_UNIT_ARITHMETIC && !has_double_rate(generator, instruction))
            entry->operations *= 2;
        if (instruction->opcode == OP_GETONE && instruction->offset < 0)
            repeat_scan(generator, entry + instruction->offset, entry);
        entry->is_for_each_draw = is_in_preamble;
        is_in_preamble = (is_in_preamble || instruction->opcode == OP_SHPS) && instruction->opcode != OP_SHPE;
    }
}
