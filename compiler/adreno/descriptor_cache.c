/* Has the preamble bring the main program's descriptors into their cache, by accesses that have no result.
 * It takes those that fit in an instruction's word. */
#include "adreno/machine.h"

enum { MOST_DESCRIPTORS = 32 /* as in Turnip */ };

static void add_access(AdrenoGenerator *generator, AdrenoInstruction access)
{
    array_foreach (const AdrenoInstruction, other, &generator->descriptor_accesses) {
        if (other->opcode == access.opcode && other->base == access.base &&
            other->texture == access.texture && other->sampler == access.sampler &&
            other->sources[SOURCE_DESCRIPTOR].value == access.sources[SOURCE_DESCRIPTOR].value)
            return;
    }
    access.destination = adreno_register(REGISTER_NONE, false);
    if (generator->descriptor_accesses.count < MOST_DESCRIPTORS)
        array_push(generator->arena, &generator->descriptor_accesses, access);
}

static void add_pair(AdrenoGenerator *generator, uint8_t base, uint8_t texture, uint8_t sampler)
{
    add_access(generator, (AdrenoInstruction){OP_SAM, .type = TYPE_F32, .write_mask = 0xf,
                                              .flags = FLAG_EXTENDED, .mode = TEXTURE_IMMEDIATE, .base = base,
                                              .texture = texture, .sampler = sampler,
                                              .sources = {adreno_register(REGISTER_FIRST_SHARED, false)}});
}

static void add_single(AdrenoGenerator *generator, uint8_t base, uint32_t index)
{
    add_access(generator,
               (AdrenoInstruction){OP_RESINFO, .type = TYPE_U32, .flags = FLAG_BINDLESS, .base = base,
                                   .sources[SOURCE_DESCRIPTOR] = adreno_immediate(index)});
}

static void add_descriptors_of(AdrenoGenerator *generator, const MachineInstruction *instruction)
{
    AdrenoInstruction form = adreno_form(instruction);
    if (adreno_category(form.opcode) == CATEGORY_MEMORY) {
        const MachineOperand *index = &instruction->operands[SOURCE_DESCRIPTOR];
        if (form.flags & FLAG_BINDLESS && form.opcode != OP_LDC && index->kind == MACHINE_OPERAND_CONSTANT)
            add_single(generator, form.base, index->bits);
    } else if (form.flags & FLAG_EXTENDED && form.mode == TEXTURE_IMMEDIATE) {
        bool is_fetch = form.opcode == OP_ISAM || form.opcode == OP_ISAML || form.opcode == OP_ISAMM;
        if (adreno_has_trait(form.opcode, TRAIT_SAMPLER) && !is_fetch)
            add_pair(generator, form.base, form.texture, form.sampler);
        else
            add_single(generator, form.base, form.texture);
    }
}

void adreno_cache_descriptors(AdrenoGenerator *generator)
{
    if (!generator->chip->has_descriptor_prefetch)
        return;
    array_foreach (const AdrenoPrefetch, sample, &generator->launch->prefetches) {
        if (sample->texture_base == sample->sampler_base &&
            MAX(sample->texture, sample->sampler) < SMALL_INDEX_LIMIT)
            add_pair(generator, sample->texture_base, sample->texture, sample->sampler);
    }
    machine_foreach_block (block, generator->body) {
        machine_foreach_instruction (instruction, block) {
            AdrenoCategory category = adreno_category(adreno_opcode_of(instruction));
            if (category == CATEGORY_TEXTURE || category == CATEGORY_MEMORY)
                add_descriptors_of(generator, instruction);
        }
    }
}
