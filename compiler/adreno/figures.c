/* Counts what an author can act on, and Mesa's statistics do not tell. docs/adreno.md defines each figure. */
#include "adreno/generator.h"

static void add(const AdrenoGenerator *generator, const char *name, uint64_t value)
{
    array_push(generator->arena, &generator->job->figures, (VkrefitCounter){name, value});
}

static void count_precision(const AdrenoGenerator *generator)
{
    uint64_t all = 0, half = 0;
    array_foreach (const AdrenoLine, line, &generator->lines) {
        const AdrenoInstruction *instruction = &line->instruction;
        AdrenoCategory category = adreno_category(instruction->opcode);
        if (instruction->opcode == OP_SHPE)
            all = half = 0;
        if (category < CATEGORY_ALU2 || category > CATEGORY_SFU ||
            adreno_format(instruction->opcode) == FORMAT_VARYING)
            continue;
        all += adreno_steps(instruction);
        /* Booleans are in half registers too. */
        bool is_logic =
            adreno_has_trait(instruction->opcode, TRAIT_BITWISE) || instruction->opcode == OP_CMPS_S;
        half += instruction->sources[0].is_half && !is_logic ? adreno_steps(instruction) : 0;
    }
    add(generator, "arithmetic", all);
    add(generator, "half_arithmetic", half);
}

/* More waves of half the size are no step. */
static void find_next_step(const AdrenoGenerator *generator)
{
    AdrenoFootprint now = generator->launch->footprint, next = now;
    uint32_t fibers = now.wave_size * adreno_max_waves(generator->chip, now);
    while (next.registers > 1) {
        next.wave_size = adreno_wave_size_for(generator, --next.registers);
        uint32_t waves = adreno_max_waves(generator->chip, next);
        if (waves * next.wave_size > fibers) {
            add(generator, "registers_to_step", now.registers - next.registers);
            add(generator, "step_waves", waves);
            add(generator, "step_subgroup_size", next.wave_size);
            return;
        }
    }
}

/* Bit casts, the parts of a vector and descriptors take no instruction. */
static bool is_work(const IrValue *value)
{
    return value->op != IR_FLOAT_BITS && value->op != IR_BITS_FLOAT && ir_op_is_arithmetic(value->op);
}

static void count_preamble(const AdrenoGenerator *generator)
{
    uint64_t operations = 0, reads = 0, rows = 0;
    for (uint32_t i = 0; i < generator->preamble_values.count; i++) {
        const IrValue *value = generator->preamble_values.items[i];
        if (generator->places[value->index] & PLACE_MAIN)
            continue;
        operations += is_work(value);
        reads += lower_id(value) == LOWER_LOAD ? !adreno_is_uniform_space(lower_access(value).space)
                                               : lower_is_image(lower_id(value));
    }
    array_foreach (const AdrenoRange, range, &generator->ranges)
        rows += range->row_count;
    add(generator, "preamble_operations", operations);
    add(generator, "preamble_reads", reads);
    add(generator, "preamble_rows", rows);
}

void adreno_count_figures(AdrenoGenerator *generator)
{
    count_precision(generator);
    find_next_step(generator);
    count_preamble(generator);
}
