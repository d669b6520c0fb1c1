/* On newer chips Turnip does not write the const file itself. It has the preamble fetch what belongs there.
 */
#include "adreno/machine.h"

enum {
    MOST_FETCHED = 64,     /* words, by one stsc */
    LITERALS_AT_ONCE = 24, /* they pass through shared registers */
};

bool adreno_has_fixed_consts(const AdrenoGenerator *generator)
{
    const AdrenoLaunch *launch = generator->launch;
    return (generator->chip->push_constant_copies && launch->push_words) ||
           (generator->chip->loads_consts_in_preamble &&
            launch->driver_values.count + launch->literals.count);
}

static void set_a1(AdrenoLineBuilder *builder, uint32_t value)
{
    AdrenoOperand number = adreno_immediate(value);
    number.is_half = true;
    adreno_add_line(builder, (AdrenoInstruction){OP_MOV, .type = TYPE_U16, .source_type = TYPE_U16,
                                                 .destination = adreno_register(REGISTER_A1, true),
                                                 .sources = {number}});
}

static void fetch_push_constants(AdrenoLineBuilder *builder, uint32_t words, uint32_t flags)
{
    for (uint32_t first = 0; first < words; first += MOST_FETCHED)
        adreno_add_line(builder, (AdrenoInstruction){OP_STSC, .type = TYPE_U32,
                                                     .last_component = MIN(words - first, MOST_FETCHED) - 1,
                                                     .flags = flags, .offset = (int32_t)first,
                                                     .sources = {adreno_immediate(first)}});
}

static void fetch_driver_values(AdrenoLineBuilder *builder, const AdrenoLaunch *launch)
{
    set_a1(builder, launch->push_words);
    adreno_add_line(builder, (AdrenoInstruction){
                                 OP_LDC_K, .type = TYPE_U32,
                                 .last_component = divide_up(launch->driver_values.count, 4) - 1,
                                 .sources = {[SOURCE_ADDRESS] = adreno_immediate(0),
                                             [SOURCE_DESCRIPTOR] = adreno_immediate(ADRENO_DRIVER_BUFFER)}});
}

static void store_literals(AdrenoLineBuilder *builder, const AdrenoLaunch *launch, uint32_t start,
                           uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        adreno_add_move(builder, adreno_register(FIRST_FREE_SHARED + i, false),
                        adreno_immediate(launch->literals.items[start + i]));
    uint32_t first = launch->first_literal + start, base = first + count > STC_REACH ? first : 0;
    if (base)
        set_a1(builder, base);
    for (uint32_t i = 0; i < count; i += 4)
        adreno_add_line(builder, (AdrenoInstruction){
                                     OP_STC, .type = TYPE_U32, .last_component = MIN(count - i, 4) - 1,
                                     .flags = base ? FLAG_PLUS_A1 : 0, .offset = (int32_t)(first + i - base),
                                     .sources = {adreno_register(FIRST_FREE_SHARED + i, false)}});
}

void adreno_add_fixed_consts(const AdrenoGenerator *generator, AdrenoLineBuilder *builder)
{
    const AdrenoLaunch *launch = generator->launch;
    for (unsigned copy = 0; copy < generator->chip->push_constant_copies; copy++)
        fetch_push_constants(builder, launch->push_words, copy ? FLAG_SS : 0);
    if (!generator->chip->loads_consts_in_preamble)
        return;
    if (launch->driver_values.count)
        fetch_driver_values(builder, launch);
    for (uint32_t start = 0; start < launch->literals.count; start += LITERALS_AT_ONCE)
        store_literals(builder, launch, start, MIN(launch->literals.count - start, LITERALS_AT_ONCE));
}
