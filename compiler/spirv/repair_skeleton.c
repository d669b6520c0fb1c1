/* The skeleton of a draft: the same types, values and control flow, less each detail that the reader takes as
 * it comes. If SPIRV-Tools accepts the skeleton, the reader can trust the draft. */
#include "ir/evaluate.h"
#include "spirv/repair_draft.h"

#include <string.h>

/* Only a built-in input or output may hold booleans. Calling all of them one leaves that rule to
 * spirv_check_for_vulkan(). */
static void declare_built_ins(Draft *draft)
{
    draft_foreach (global, &draft->sections[DRAFT_GLOBALS]) {
        SpvStorageClass storage = draft_word(global, 3);
        if (spirv_opcode(global) == SpvOpVariable &&
            (storage == SpvStorageClassInput || storage == SpvStorageClassOutput))
            array_push(draft->arena, &draft->sections[DRAFT_DECORATIONS],
                       DRAFT_NEW(draft, SpvOpDecorate, global[2], SpvDecorationBuiltIn, SpvBuiltInPosition));
    }
}

static bool belongs_in_skeleton(const Draft *draft, const uint32_t *instruction)
{
    switch (spirv_opcode(instruction)) {
    case SpvOpExtInstImport: {
        const char *name = (const char *)&instruction[2];
        return !spirv_is_debug_set(name) && !spirv_is_non_semantic_set(name);
    }
    case SpvOpExecutionMode: return draft_word(instruction, 2) != SpvExecutionModeMaximallyReconvergesKHR;
    case SpvOpString:
    case SpvOpSource:
    case SpvOpSourceContinued:
    case SpvOpName:
    case SpvOpMemberDecorate: return false;
    /* Pointer arithmetic asks for a stride, and a heap is known by its built-in. */
    case SpvOpDecorate:
        if (instruction[2] == SpvDecorationBuiltIn)
            return draft_find(draft, instruction[1], SpvOpUntypedVariableKHR);
        return draft_definition(draft, instruction[1]) && draft->ids[instruction[1]].is_distinct;
    default: return !draft_is_debug(draft, instruction);
    }
}

/* The bits of a literal's word that its type has. */
static uint32_t literal_mask(const Draft *draft, uint32_t type)
{
    return ir_mask(draft_word(draft_definition(draft, type), 2));
}

/* Integers lose their signs, and any composite constant may hold specialization constants. */
static void loosen_literals(const Draft *draft, uint32_t *instruction)
{
    uint32_t length = spirv_length(instruction);
    switch (spirv_opcode(instruction)) {
    case SpvOpTypeInt:
        if (length == 4 && instruction[3] == 1)
            instruction[3] = 0;
        break;
    case SpvOpConstant:
    case SpvOpSpecConstant:
        if (length == 4)
            instruction[3] &= literal_mask(draft, instruction[1]);
        break;
    case SpvOpConstantComposite:
        instruction[0] = length << SpvWordCountShift | SpvOpSpecConstantComposite;
        break;
    case SpvOpSwitch:
        for (uint32_t i = 3; i < length; i += draft_case_words(draft, instruction))
            instruction[i] &= literal_mask(draft, draft_type_of(draft, instruction[1]));
        break;
    default: break;
    }
}

/* The place of the first operand of a kind among those that take a word each; 0 if there is none. */
static uint32_t find_operand(const uint32_t *instruction, const char *kind_name, uint32_t after)
{
    const SpirvInstruction *info = spirv_find_instruction(spirv_opcode(instruction));
    uint32_t word = 1 + info->has_type + info->has_result;
    for (uint32_t i = 0; i < info->operands.count && word < spirv_length(instruction); i++, word++) {
        const SpirvKind *kind = &spirv_kinds[spirv_operands[info->operands.first + i].kind];
        if (word > after && strcmp(kind->name, kind_name) == 0)
            return word;
        if (kind->shape != SPIRV_SHAPE_ID)
            break;
    }
    return 0;
}

/* An offset need not be constant, and no extension brings the Nontemporal hint to SPIR-V 1.5. */
static void loosen_image_operands(uint32_t *instruction)
{
    uint32_t word = find_operand(instruction, "ImageOperands", 0);
    if (!word)
        return;
    instruction[word] &= ~SpvImageOperandsNontemporalMask;
    uint32_t offsets = SpvImageOperandsConstOffsetMask | SpvImageOperandsOffsetMask;
    if ((instruction[word] & offsets) == SpvImageOperandsConstOffsetMask)
        instruction[word] ^= offsets;
}

/* Any constant will do as memory semantics. `stand_ins` has the ids of one that orders nothing, and of one
 * for the barriers that must order something. */
static void erase_semantics(Draft *draft, uint32_t *instruction, uint32_t stand_ins[2])
{
    enum { ORDERING = SpvMemorySemanticsAcquireReleaseMask | SpvMemorySemanticsUniformMemoryMask };
    bool orders = spirv_opcode(instruction) == SpvOpMemoryBarrier;
    for (uint32_t word = 0; (word = find_operand(instruction, "IdMemorySemantics", word));) {
        const uint32_t *constant = draft_find(draft, instruction[word], SpvOpConstant);
        const uint32_t *type = draft_find(draft, draft_word(constant, 1), SpvOpTypeInt);
        if (draft_word(type, 2) != 32)
            continue;
        if (!stand_ins[orders]) {
            stand_ins[orders] = draft->new_bound++;
            array_push(draft->arena, &draft->sections[DRAFT_GLOBALS],
                       DRAFT_NEW(draft, SpvOpConstant, type[1], stand_ins[orders], orders ? ORDERING : 0));
        }
        instruction[word] = stand_ins[orders];
    }
}

/* A copy of a sampled image may be used in any block. */
static void emit_sampled_image(Draft *draft, uint32_t *instruction)
{
    uint32_t result = instruction[2];
    instruction[2] = draft->new_bound++;
    draft_emit(draft, instruction);
    draft_emit(draft, DRAFT_NEW(draft, SpvOpCopyObject, instruction[1], result, instruction[2]));
}

/* An access through an address must state an alignment, and any other may. */
static uint32_t *aligned(Draft *draft, uint32_t *access)
{
    SpvOp opcode = spirv_opcode(access);
    if (opcode == SpvOpLoad && spirv_length(access) == 4)
        return DRAFT_NEW(draft, opcode, access[1], access[2], access[3], SpvMemoryAccessAlignedMask, 16);
    if (opcode == SpvOpStore && spirv_length(access) == 3)
        return DRAFT_NEW(draft, opcode, access[1], access[2], SpvMemoryAccessAlignedMask, 16);
    return access;
}

/* A mesh shader may not read its outputs. A store asks the same of the pointer. */
static void emit_load(Draft *draft, uint32_t *load)
{
    const uint32_t *pointer = draft_find(draft, draft_type_of(draft, draft_word(load, 3)), SpvOpTypePointer);
    if (draft_word(pointer, 2) != SpvStorageClassOutput || spirv_length(load) != 4) {
        draft_emit(draft, aligned(draft, load));
        return;
    }
    draft_emit(draft, DRAFT_NEW(draft, SpvOpUndef, load[1], load[2]));
    draft_emit(draft, DRAFT_NEW(draft, SpvOpStore, load[3], load[2]));
}

/* An input attachment must be read at a constant zero. The copy keeps the real coordinate in use. */
static void emit_image_read(Draft *draft, uint32_t *read)
{
    const uint32_t *image = draft_find(draft, draft_type_of(draft, draft_word(read, 3)), SpvOpTypeImage);
    uint32_t type = draft_type_of(draft, draft_word(read, 4));
    if (type && draft_word(image, 3) == SpvDimSubpassData) {
        draft_emit(draft, DRAFT_NEW(draft, SpvOpCopyObject, type, draft->new_bound++, read[4]));
        read[4] = draft->new_bound++;
        array_push(draft->arena, &draft->sections[DRAFT_GLOBALS],
                   DRAFT_NEW(draft, SpvOpConstantNull, type, read[4]));
    }
    draft_emit(draft, read);
}

/* The type of an argument that points into a local variable, where only a whole one may be passed; else 0. */
static uint32_t inner_pointer_type(const Draft *draft, uint32_t argument)
{
    uint32_t type = draft_type_of(draft, argument);
    SpvStorageClass storage = draft_word(draft_find(draft, type, SpvOpTypePointer), 2);
    bool is_inner = draft_find(draft, argument, SpvOpAccessChain) ||
                    draft_find(draft, argument, SpvOpInBoundsAccessChain);
    return is_inner && ir_storage_is_private(storage) ? type : 0;
}

/* Declares a variable for each type of such arguments in the function whose first block starts at `at`. */
static void declare_stand_ins(Draft *draft, uint32_t *const *at)
{
    uint32_t first_own = draft->new_bound;
    for (; spirv_opcode(*at) != SpvOpFunctionEnd; at++) {
        for (uint32_t i = 4; spirv_opcode(*at) == SpvOpFunctionCall && i < spirv_length(*at); i++) {
            uint32_t type = inner_pointer_type(draft, (*at)[i]);
            if (!type || draft->ids[type].stand_in >= first_own)
                continue;
            uint32_t id = draft->ids[type].stand_in = draft->new_bound++;
            SpvStorageClass storage = draft->ids[type].definition[2];
            DraftSection section = storage == SpvStorageClassFunction ? DRAFT_CODE : DRAFT_GLOBALS;
            array_push(draft->arena, &draft->sections[section],
                       DRAFT_NEW(draft, SpvOpVariable, type, id, storage));
        }
    }
}

static void emit_call(Draft *draft, uint32_t *call)
{
    for (uint32_t i = 4; i < spirv_length(call); i++) {
        uint32_t type = inner_pointer_type(draft, call[i]);
        if (type) {
            draft_emit(draft, DRAFT_NEW(draft, SpvOpCopyObject, type, draft->new_bound++, call[i]));
            call[i] = draft->ids[type].stand_in;
        }
    }
    draft_emit(draft, call);
}

static void loosen_code(Draft *draft)
{
    DraftInstructions code = draft->sections[DRAFT_CODE];
    draft->sections[DRAFT_CODE] = (DraftInstructions){0};
    uint32_t semantics[2] = {0};
    draft_foreach (instruction, &code) {
        erase_semantics(draft, instruction, semantics);
        loosen_image_operands(instruction);
        switch (spirv_opcode(instruction)) {
        case SpvOpSampledImage: emit_sampled_image(draft, instruction); break;
        case SpvOpLoad: emit_load(draft, instruction); break;
        case SpvOpFunctionCall: emit_call(draft, instruction); break;
        case SpvOpLabel:
            draft_emit(draft, instruction);
            if (draft->ids[instruction[1]].block == 1)
                declare_stand_ins(draft, &code.items[instruction_index]);
            break;
        case SpvOpImageRead: emit_image_read(draft, instruction); break;
        default: draft_emit(draft, aligned(draft, instruction));
        }
    }
}

void draft_check_skeleton(Draft *draft)
{
    for (DraftInstructions *section = draft->sections; section < draft->sections + DRAFT_SECTION_COUNT;
         section++) {
        DraftInstructions kept = {0};
        draft_foreach (instruction, section) {
            loosen_literals(draft, instruction);
            if (belongs_in_skeleton(draft, instruction))
                array_push(draft->arena, &kept, instruction);
        }
        *section = kept;
    }
    draft_grant_features(draft);
    declare_built_ins(draft);
    loosen_code(draft);
    draft_list_interface(draft);
    draft_merge_types(draft);

    /* It allows all that earlier versions do, and with extensions all that later ones add. */
    draft->header[1] = SPIRV_VERSION_1_5;
    SpirvModule skeleton = draft_join(draft, draft->arena);
    VkrefitError error;
    if (!spirv_validate_core(draft->arena->failure, &skeleton, &error))
        draft_refuse(draft, "%s", error.message);
}
