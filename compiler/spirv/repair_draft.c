/* Looking into a draft, and putting it together again. */
#include "spirv/repair_draft.h"

#include <string.h>

uint32_t draft_type_of(const Draft *draft, uint32_t id)
{
    const uint32_t *definition = draft_definition(draft, id);
    return definition && spirv_find_instruction(spirv_opcode(definition))->has_type ? definition[1] : 0;
}

uint32_t draft_case_words(const Draft *draft, const uint32_t *instruction)
{
    const uint32_t *type = draft_definition(draft, draft_type_of(draft, draft_word(instruction, 1)));
    return draft_word(type, 2) > 32 ? 3 : 2;
}

bool draft_is_debug(const Draft *draft, const uint32_t *instruction)
{
    SpvOp opcode = spirv_opcode(instruction);
    if (opcode != SpvOpExtInst)
        return opcode == SpvOpLine || opcode == SpvOpNoLine;
    const uint32_t *set = draft_find(draft, draft_word(instruction, 3), SpvOpExtInstImport);
    return set && spirv_is_debug_set((const char *)&set[2]);
}

const bool *draft_id_words(Draft *draft, const uint32_t *instruction)
{
    SpvOp opcode = spirv_opcode(instruction);
    const SpirvInstruction *info = spirv_find_instruction(opcode);
    uint32_t first = 1 + info->has_type + info->has_result, length = spirv_length(instruction);
    memset(draft->is_id, 0, length);
    if (opcode == SpvOpPhi)
        memset(draft->is_id + first, true, length - first);
    else if (opcode != SpvOpSwitch)
        spirv_walk_operands(draft->arena->failure, info, instruction + first, length - first,
                            draft->is_id + first);
    if (info->has_type || opcode == SpvOpSwitch)
        draft->is_id[1] = true;
    return draft->is_id;
}

uint32_t *draft_instruction(Draft *draft, SpvOp opcode, const uint32_t *operands, uint32_t count)
{
    if (count >= UINT16_MAX)
        draft_refuse(draft, "an instruction grows too long");
    uint32_t *instruction = arena_array(draft->arena, uint32_t, 1 + count);
    instruction[0] = (1 + count) << SpvWordCountShift | opcode;
    memcpy(instruction + 1, operands, count * sizeof *operands);
    return instruction;
}

typedef struct {
    const uint32_t *instruction;
    uint32_t first, end;
} Key;

static bool has_key(const void *item, const void *wanted)
{
    const uint32_t *instruction = item;
    const Key *key = wanted;
    return instruction[0] == key->instruction[0] &&
           memcmp(instruction + key->first, key->instruction + key->first,
                  (key->end - key->first) * sizeof *instruction) == 0;
}

uint32_t *draft_intern(Draft *draft, HashSet *set, uint32_t *instruction, uint32_t first, uint32_t end)
{
    uint32_t hash = instruction[0];
    for (uint32_t i = first; i < end; i++)
        hash = hash_combine(hash, instruction[i]);
    HashSlot *slot = hash_set_slot(draft->arena, set, hash, has_key, &(Key){instruction, first, end});
    if (!slot->item)
        slot->item = instruction;
    return slot->item;
}

static void replace_types(Draft *draft, uint32_t *instruction)
{
    const bool *is_id = draft_id_words(draft, instruction);
    for (uint32_t i = 1; i < spirv_length(instruction); i++) {
        if (is_id[i] && instruction[i] < draft->bound && draft->ids[instruction[i]].replacement)
            instruction[i] = draft->ids[instruction[i]].replacement;
    }
}

static bool may_merge(const Draft *draft, const uint32_t *instruction)
{
    SpvOp opcode = spirv_opcode(instruction);
    const SpirvInstruction *info = spirv_find_instruction(opcode);
    return info->has_result && !info->has_type && opcode != SpvOpTypeArray &&
           opcode != SpvOpTypeRuntimeArray && opcode != SpvOpTypeStruct && instruction[1] < draft->bound &&
           !draft->ids[instruction[1]].is_distinct;
}

void draft_merge_types(Draft *draft)
{
    DraftInstructions kept = {0};
    HashSet types = {0};
    draft_foreach (global, &draft->sections[DRAFT_GLOBALS]) {
        replace_types(draft, global);
        const uint32_t *first =
            may_merge(draft, global) ? draft_intern(draft, &types, global, 2, spirv_length(global)) : global;
        if (first == global)
            array_push(draft->arena, &kept, global);
        else
            draft->ids[global[1]] = (DraftId){.replacement = first[1]};
    }
    draft->sections[DRAFT_GLOBALS] = kept;
    draft_foreach (instruction, &draft->sections[DRAFT_CODE])
        replace_types(draft, instruction);
    draft_foreach (mode, &draft->sections[DRAFT_MODES])
        replace_types(draft, mode);
}

uint32_t draft_interface_word(const Draft *draft)
{
    return 3 + spirv_string_words(strlen((const char *)&draft->entry[3]));
}

void draft_list_interface(Draft *draft)
{
    uint32_t count = draft_interface_word(draft) - 1;
    Words operands = {arena_copy(draft->arena, draft->entry + 1, count, sizeof(uint32_t)), count, count};
    draft_foreach (global, &draft->sections[DRAFT_GLOBALS]) {
        if (draft_is_variable(global) && (global[2] >= draft->bound || draft->ids[global[2]].is_used))
            array_push(draft->arena, &operands, global[2]);
    }
    DraftInstructions *entries = &draft->sections[DRAFT_ENTRY_POINTS];
    entries->items[0] = draft_instruction(draft, SpvOpEntryPoint, operands.items, operands.count);
    entries->count = 1;
}

SpirvModule draft_join(const Draft *draft, Arena *arena)
{
    size_t total = SPIRV_HEADER_WORDS;
    for (size_t section = 0; section < DRAFT_SECTION_COUNT; section++) {
        draft_foreach (instruction, &draft->sections[section])
            total += spirv_length(instruction);
    }
    uint32_t *words = arena_array(arena, uint32_t, total);
    uint32_t *next = mempcpy(words, draft->header, SPIRV_HEADER_WORDS * sizeof *words);
    words[3] = draft->new_bound;
    for (size_t section = 0; section < DRAFT_SECTION_COUNT; section++) {
        draft_foreach (instruction, &draft->sections[section])
            next = mempcpy(next, instruction, spirv_length(instruction) * sizeof *words);
    }
    return (SpirvModule){.words = words, .word_count = total};
}
