/* Puts a rejected module's sections in order, and mends those outside functions as a driver reads them. */
#include "spirv/repair.h"
#include "spirv/repair_draft.h"

enum { DROPPED = DRAFT_SECTION_COUNT };

static void define_id(Draft *draft, uint32_t *instruction)
{
    SpvOp opcode = spirv_opcode(instruction);
    const SpirvInstruction *info = spirv_find_instruction(opcode);
    bool has_string = opcode == SpvOpExtInstImport || opcode == SpvOpString;
    if (has_string && !spirv_string_at(instruction, 2))
        draft_refuse(draft, "a string does not end");
    if (!info->has_result)
        return;
    uint32_t id = draft_word(instruction, 1 + info->has_type);
    if (!id || id >= draft->bound || draft->ids[id].definition)
        draft_refuse(draft, "id %u is out of bounds, or defined twice", id);
    draft->ids[id].definition = instruction;
}

static bool has_ids_in_bounds(Draft *draft, const uint32_t *instruction)
{
    const bool *is_id = draft_id_words(draft, instruction);
    for (uint32_t i = 1; i < spirv_length(instruction); i++) {
        if (is_id[i] && instruction[i] >= draft->bound)
            return false;
    }
    return true;
}

/* Of all that a driver skips, only debug information that the reader can look at stays. */
static bool is_needless_extended(Draft *draft, const uint32_t *instruction)
{
    const uint32_t *set = draft_find(draft, draft_word(instruction, 3), SpvOpExtInstImport);
    if (!set || spirv_length(instruction) < 5)
        return false;
    bool is_non_semantic = spirv_is_non_semantic_set((const char *)&set[2]);
    if (!spirv_is_debug_set((const char *)&set[2]))
        return is_non_semantic;
    return !is_non_semantic || spirv_opcode(instruction) != SpvOpExtInst ||
           !has_ids_in_bounds(draft, instruction);
}

static bool is_sound_source(const Draft *draft, const uint32_t *instruction)
{
    uint32_t length = spirv_length(instruction);
    return length >= 3 && (length < 4 || draft_find(draft, instruction[3], SpvOpString)) &&
           (length < 5 || spirv_string_at(instruction, 4));
}

/* A DraftSection, or DROPPED. */
static unsigned section_of(Draft *draft, const uint32_t *instruction, bool in_function)
{
    SpvOp opcode = spirv_opcode(instruction);
    uint32_t length = spirv_length(instruction), target = draft_word(instruction, 1);
    DraftSection here = in_function ? DRAFT_CODE : DRAFT_GLOBALS;
    switch (opcode) {
    case SpvOpCapability: return length == 2 ? DRAFT_CAPABILITIES : DROPPED;
    case SpvOpExtension: return spirv_string_at(instruction, 1) ? DRAFT_EXTENSIONS : DROPPED;
    case SpvOpExtInstImport: return DRAFT_IMPORTS;
    case SpvOpMemoryModel: return length == 3 ? DRAFT_MEMORY_MODEL : DROPPED;
    case SpvOpEntryPoint: return DRAFT_ENTRY_POINTS;
    case SpvOpExecutionMode:
    case SpvOpExecutionModeId: return target == draft->entry[2] ? DRAFT_MODES : DROPPED;
    case SpvOpString: return DRAFT_STRINGS;
    case SpvOpSource: return is_sound_source(draft, instruction) ? DRAFT_SOURCES : DROPPED;
    case SpvOpSourceContinued: return spirv_string_at(instruction, 1) ? DRAFT_SOURCES : DROPPED;
    case SpvOpName:
        return draft_definition(draft, target) && spirv_string_at(instruction, 2) ? DRAFT_SOURCES : DROPPED;
    case SpvOpLine: return length == 4 && draft_find(draft, target, SpvOpString) ? here : DROPPED;
    case SpvOpDecorate:
    case SpvOpMemberDecorate: return DRAFT_DECORATIONS;
    case SpvOpDecorationGroup:
    case SpvOpGroupDecorate:
    case SpvOpGroupMemberDecorate:
    case SpvOpMemberDecorateIdEXT: return DRAFT_CHECKED_DECORATIONS;
    case SpvOpDecorateId:
        return draft_word(instruction, 2) == SpvDecorationArrayStrideIdEXT ? DRAFT_CHECKED_DECORATIONS
                                                                           : DROPPED;
    case SpvOpExtInst:
    case SpvOpExtInstWithForwardRefsKHR: return is_needless_extended(draft, instruction) ? DROPPED : here;
    case SpvOpVariable:
    case SpvOpUntypedVariableKHR:
        return draft_word(instruction, 3) == SpvStorageClassFunction ? here : DRAFT_GLOBALS;
    /* These change no code. */
    case SpvOpNop:
    case SpvOpSourceExtension:
    case SpvOpModuleProcessed:
    case SpvOpMemberName:
    case SpvOpDecorateString:
    case SpvOpMemberDecorateString: return DROPPED;
    default: return opcode >= SpvOpTypeVoid && opcode <= SpvOpSpecConstantOp ? DRAFT_GLOBALS : here;
    }
}

static void sort_into_sections(Draft *draft, uint32_t *first, const uint32_t *end)
{
    DraftInstructions *body = NULL;
    for (uint32_t *at = first; at < end; at += spirv_length(at)) {
        SpvOp opcode = spirv_opcode(at);
        if (opcode == SpvOpFunction && body)
            draft_refuse(draft, "a function starts inside another");
        if (opcode == SpvOpFunction)
            body = draft->ids[at[2]].body = arena_new(draft->arena, DraftInstructions);
        unsigned section = section_of(draft, at, body);
        if (section == DROPPED)
            continue;
        if (section >= DRAFT_GLOBALS && !has_ids_in_bounds(draft, at))
            draft_refuse(draft, "an id is out of bounds");
        DraftInstructions *list = section == DRAFT_CODE ? body : &draft->sections[section];
        array_push(draft->arena, list, at);
        if (opcode == SpvOpFunctionEnd)
            body = NULL;
        if (opcode == SpvOpTypeForwardPointer && draft_definition(draft, draft_word(at, 1)))
            draft->ids[at[1]].is_distinct = true;
    }
}

static void check_memory_model(const Draft *draft)
{
    const DraftInstructions *models = &draft->sections[DRAFT_MEMORY_MODEL];
    if (models->count != 1 || models->items[0][1] == SpvAddressingModelPhysical32 ||
        models->items[0][1] == SpvAddressingModelPhysical64 || models->items[0][2] == SpvMemoryModelOpenCL)
        draft_refuse(draft, "the memory model is missing, or is none of Vulkan's");
}

/* ---- Decorations ---- */

static bool is_pointer_type(const uint32_t *instruction)
{
    return spirv_opcode(instruction) == SpvOpTypePointer ||
           spirv_opcode(instruction) == SpvOpTypeUntypedPointerKHR;
}

static bool is_in_place(const Draft *draft, const uint32_t *target, SpvDecoration kind,
                        const uint32_t *literals)
{
    SpvOp opcode = spirv_opcode(target);
    switch (kind) {
    case SpvDecorationIndex:
        return draft->entry[1] == SpvExecutionModelFragment && draft_word(target, 3) == SpvStorageClassOutput;
    case SpvDecorationFPRoundingMode: return opcode == SpvOpFConvert;
    case SpvDecorationBuiltIn:
        if (draft_is_variable(target) || opcode == SpvOpDecorationGroup)
            return true;
        return literals[0] == SpvBuiltInWorkgroupSize && opcode >= SpvOpConstantTrue &&
               opcode <= SpvOpSpecConstantOp;
    default: return !is_pointer_type(target) || kind == SpvDecorationArrayStride;
    }
}

static bool has_effect(Draft *draft, const uint32_t *decoration, uint32_t kind_word)
{
    if (spirv_length(decoration) <= kind_word)
        draft_refuse(draft, "a decoration is cut short");
    const uint32_t *target = draft_definition(draft, decoration[1]);
    const SpirvEnumerant *kind = spirv_find_enumerant(spirv_find_kind("Decoration"), decoration[kind_word]);
    if (!target || !kind)
        return false;
    for (uint32_t i = 0; i < kind->parameters.count; i++) {
        SpirvShape shape = spirv_kinds[spirv_operands[kind->parameters.first + i].kind].shape;
        if (shape == SPIRV_SHAPE_ID || shape == SPIRV_SHAPE_STRING)
            return false;
    }
    if (spirv_length(decoration) != kind_word + 1 + kind->parameters.count)
        draft_refuse(draft, "decoration %s has the wrong number of operands", kind->name);
    if (spirv_opcode(decoration) == SpvOpDecorate)
        return is_in_place(draft, target, kind->value, &decoration[kind_word + 1]);
    if (spirv_opcode(target) != SpvOpTypeStruct || decoration[2] >= spirv_length(target) - 2)
        draft_refuse(draft, "decoration %s is on a member that does not exist", kind->name);
    return true;
}

/* Of repeated decorations the last holds, as in Mesa. */
static void repair_decorations(Draft *draft)
{
    DraftInstructions *decorations = &draft->sections[DRAFT_DECORATIONS];
    HashSet seen = {0};
    uint32_t first_kept = decorations->count;
    for (uint32_t i = decorations->count; i-- > 0;) {
        uint32_t *decoration = decorations->items[i];
        uint32_t kind_word = spirv_opcode(decoration) == SpvOpDecorate ? 2 : 3;
        if (!has_effect(draft, decoration, kind_word) ||
            draft_intern(draft, &seen, decoration, 1, kind_word + 1) != decoration)
            continue;
        decorations->items[--first_kept] = decoration;
        draft->ids[decoration[1]].is_distinct |= is_pointer_type(draft->ids[decoration[1]].definition);
    }
    DraftInstructions kept = {0};
    for (uint32_t i = first_kept; i < decorations->count; i++)
        array_push(draft->arena, &kept, decorations->items[i]);
    *decorations = kept;
}

/* ---- The entry point ---- */

static void repair_modes(Draft *draft)
{
    DraftInstructions kept = {0};
    HashSet seen = {0};
    /* Vulkan knows one origin. */
    if (draft->entry[1] == SpvExecutionModelFragment)
        array_push(draft->arena, &kept,
                   DRAFT_NEW(draft, SpvOpExecutionMode, draft->entry[2], SpvExecutionModeOriginUpperLeft));
    draft_foreach (mode, &draft->sections[DRAFT_MODES]) {
        bool is_origin = draft_word(mode, 2) == SpvExecutionModeOriginUpperLeft ||
                         draft_word(mode, 2) == SpvExecutionModeOriginLowerLeft;
        if (!is_origin && draft_intern(draft, &seen, mode, 1, spirv_length(mode)) == mode)
            array_push(draft->arena, &kept, mode);
    }
    draft->sections[DRAFT_MODES] = kept;
}

/* Drops the other entry points and their variables. A variable that this one lists counts as used. */
static void repair_interface(Draft *draft)
{
    const uint32_t *entry = draft->entry;
    for (uint32_t i = draft_interface_word(draft); i < spirv_length(entry); i++) {
        if (entry[i] < draft->bound)
            draft->ids[entry[i]].is_used = true;
    }
    DraftInstructions kept = {0};
    bool has_others = draft->sections[DRAFT_ENTRY_POINTS].count > 1;
    draft_foreach (global, &draft->sections[DRAFT_GLOBALS]) {
        if (has_others && draft_is_variable(global) && !draft->ids[global[2]].is_used)
            draft->ids[global[2]].definition = NULL;
        else
            array_push(draft->arena, &kept, global);
    }
    draft->sections[DRAFT_GLOBALS] = kept;
    draft_list_interface(draft);
}

SpirvModule spirv_repair(Arena *arena, Arena *scratch, const SpirvModule *module, SpirvEntryPoint entry)
{
    uint32_t *words = arena_copy(scratch, module->words, module->word_count, sizeof *words);
    uint32_t *first = words + SPIRV_HEADER_WORDS, *end = words + module->word_count;
    Draft draft = {
        .arena = scratch,
        .header = words,
        .ids = arena_array(scratch, DraftId, words[3]),
        .bound = words[3],
        .new_bound = words[3],
        .is_id = arena_array(scratch, bool, UINT16_MAX + 1),
        .entry = words + (entry.instruction - module->words),
    };
    if (words[1] < SPIRV_VERSION_1_0 || words[1] & 0xff || words[4])
        draft_refuse(&draft, "the header is damaged");
    for (uint32_t *at = first; at < end; at += spirv_length(at))
        define_id(&draft, at);
    sort_into_sections(&draft, first, end);
    check_memory_model(&draft);

    repair_decorations(&draft);
    repair_modes(&draft);
    draft_repair_functions(&draft);
    repair_interface(&draft);
    draft_merge_types(&draft);
    draft_repair_instructions(&draft);

    SpirvModule repaired = draft_join(&draft, arena);
    draft_check_skeleton(&draft);
    arena_reset(scratch);
    return repaired;
}
