/* Takes the right results from lavapipe, as a check on the reference. */
#include "simulator/world.h"

#include "differential/lavapipe.h"

#include <string.h>

typedef struct {
    SimulatorResource resources[LAVAPIPE_MOST_BUFFERS + 1];
    LavapipeBuffer buffers[LAVAPIPE_MOST_BUFFERS + 1];
    unsigned count;
} Bindings;

static unsigned find_buffer(const Bindings *bindings, SimulatorResource resource)
{
    unsigned index = 0;
    while (index < bindings->count && memcmp(&bindings->resources[index], &resource, sizeof resource) != 0)
        index++;
    return index;
}

static bool find_bindings(Simulation *simulation, const IrShader *shader, Bindings *bindings)
{
    for (uint32_t i = 0; i < shader->variables.count; i++) {
        const IrValue *variable = shader->variables.items[i];
        const IrType *type = variable->type->element;
        SpvStorageClass storage = variable->type->storage;
        uint32_t built_in =
            ir_decoration_literal(variable->annotations, IR_NO_MEMBER, SpvDecorationBuiltIn, 0);
        if (!variable->uses || storage == SpvStorageClassPrivate || storage == SpvStorageClassWorkgroup ||
            (built_in >= SpvBuiltInNumWorkgroups && built_in <= SpvBuiltInLocalInvocationIndex))
            continue;
        if ((storage != SpvStorageClassUniform && storage != SpvStorageClassStorageBuffer) ||
            type->kind != IR_TYPE_STRUCT)
            return false;
        SimulatorResource resource = {
            ir_decoration_literal(variable->annotations, IR_NO_MEMBER, SpvDecorationDescriptorSet, 0),
            ir_decoration_literal(variable->annotations, IR_NO_MEMBER, SpvDecorationBinding, 0), 0};
        unsigned index = find_buffer(bindings, resource);
        if (index == LAVAPIPE_MOST_BUFFERS)
            return false;
        bool is_uniform = storage == SpvStorageClassUniform &&
                          ir_find_decoration(type->annotations, IR_NO_MEMBER, SpvDecorationBlock);
        bindings->resources[index] = resource;
        bindings->buffers[index] = (LavapipeBuffer){
            arena_allocate(simulation->arena, SIMULATOR_BUFFER_SIZE, 1), SIMULATOR_BUFFER_SIZE, is_uniform};
        bindings->count += index == bindings->count;
    }
    return bindings->count;
}

/* The runner wants the buffers in set 0, in a row. */
static SpirvModule renumber(Arena *arena, SpirvModule module, const Bindings *bindings)
{
    enum { HEADER_WORDS = 5, BOUND = 3 };
    uint32_t *words = arena_copy(arena, module.words, module.word_count, sizeof *words);
    uint32_t *sets = arena_array(arena, uint32_t, words[BOUND]);
    for (unsigned pass = 0; pass < 2; pass++) {
        for (uint32_t *word = words + HEADER_WORDS; word < words + module.word_count;
             word += *word >> SpvWordCountShift) {
            if ((*word & SpvOpCodeMask) != SpvOpDecorate)
                continue;
            if (pass == 0 && word[2] == SpvDecorationDescriptorSet) {
                sets[word[1]] = word[3];
                word[3] = 0;
            } else if (pass == 1 && word[2] == SpvDecorationBinding) {
                word[3] = find_buffer(bindings, (SimulatorResource){sets[word[1]], word[3], 0});
            }
        }
    }
    module.words = words;
    return module;
}

static uint32_t *word_in(const Bindings *bindings, const Word *word)
{
    unsigned index = find_buffer(bindings, word->address.resource);
    if (index == bindings->count || word->address.offset >= SIMULATOR_BUFFER_SIZE)
        return NULL;
    return (uint32_t *)bindings->buffers[index].data + word->address.offset / 4;
}

bool world_take_from_lavapipe(Simulation *simulation, const IrShader *shader, SpirvModule module)
{
    World *world = simulation->world;
    Bindings bindings = {0};
    if (simulation->stage != VKREFIT_STAGE_COMPUTE || world->is_beyond_lavapipe ||
        world->style->is_displaced || strcmp(shader->entry_points.items[0].name, "main") != 0 ||
        !find_bindings(simulation, shader, &bindings) || !lavapipe_is_available())
        return false;
    for (uint32_t i = 0; i < world->words.count; i++) {
        uint32_t *place = word_in(&bindings, world->words.items[i]);
        if (!place)
            return false;
        *place = world_contents(world, world->words.items[i], 0, 0);
    }
    lavapipe_run(renumber(simulation->arena, module, &bindings), bindings.buffers, bindings.count, 1);
    /* Both results may now be off by the bound. */
    for (uint32_t i = 0; i < world->words.count; i++) {
        Word *word = world->words.items[i];
        word->expected = *word_in(&bindings, word);
        word->errors[0] *= 2;
        word->errors[1] *= 2;
    }
    return true;
}
