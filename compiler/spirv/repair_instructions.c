/* Rewrites the invalid instructions that drivers take to mean valid ones. */
#include "spirv/repair_draft.h"

static uint32_t pointee_of(const Draft *draft, uint32_t pointer)
{
    return draft_word(draft_find(draft, draft_type_of(draft, pointer), SpvOpTypePointer), 3);
}

static bool are_other_aggregates(const Draft *draft, uint32_t type, uint32_t other)
{
    return type != other && draft_definition(draft, other) &&
           (draft_find(draft, type, SpvOpTypeStruct) || draft_find(draft, type, SpvOpTypeArray));
}

/* Old compilers declare an aggregate once for each layout, and load and store as if they were one. */
static void emit_store(Draft *draft, uint32_t *store)
{
    uint32_t pointee = pointee_of(draft, draft_word(store, 1));
    if (are_other_aggregates(draft, pointee, draft_type_of(draft, draft_word(store, 2)))) {
        draft_emit(draft, DRAFT_NEW(draft, SpvOpCopyLogical, pointee, draft->new_bound, store[2]));
        store[2] = draft->new_bound++;
    }
    draft_emit(draft, store);
}

static void emit_load(Draft *draft, uint32_t *load)
{
    uint32_t pointee = pointee_of(draft, draft_word(load, 3));
    if (!are_other_aggregates(draft, pointee, load[1])) {
        draft_emit(draft, load);
        return;
    }
    uint32_t *exact = draft_instruction(draft, SpvOpLoad, load + 1, spirv_length(load) - 1);
    exact[1] = pointee;
    exact[2] = draft->new_bound++;
    draft_emit(draft, exact);
    draft_emit(draft, DRAFT_NEW(draft, SpvOpCopyLogical, load[1], load[2], exact[2]));
}

/* Of a scalar or a vector's lanes; 0 unless `scalar` declares them. */
static uint32_t bit_size_of(const Draft *draft, uint32_t type, SpvOp scalar)
{
    const uint32_t *vector = draft_find(draft, type, SpvOpTypeVector);
    return draft_word(draft_find(draft, vector ? draft_word(vector, 2) : type, scalar), 2);
}

/* A conversion to the same width is a copy. */
static void emit_conversion(Draft *draft, uint32_t *conversion, SpvOp scalar)
{
    uint32_t bit_size = bit_size_of(draft, conversion[1], scalar);
    if (bit_size && bit_size == bit_size_of(draft, draft_type_of(draft, draft_word(conversion, 3)), scalar))
        conversion = draft_instruction(draft, SpvOpCopyObject, conversion + 1, spirv_length(conversion) - 1);
    draft_emit(draft, conversion);
}

/* Some compilers name a parent once for each of its edges. The last value holds. */
static void emit_phi(Draft *draft, uint32_t *phi)
{
    uint32_t length = spirv_length(phi), kept = 3;
    for (uint32_t i = 3; i + 1 < length; i += 2)
        draft->ids[phi[i + 1]].last_mention = i;
    for (uint32_t i = 3; i < length; i += 2) {
        if (i + 1 == length)
            draft_refuse(draft, "a phi's value has no parent");
        if (draft->ids[phi[i + 1]].last_mention == i) {
            phi[kept++] = phi[i];
            phi[kept++] = phi[i + 1];
        }
    }
    phi[0] = kept << SpvWordCountShift | SpvOpPhi;
    draft_emit(draft, phi);
}

/* ---- Scalars that are accessed as another type, as Zink does for atomics on floats ---- */

static uint32_t scalar_bit_size(const Draft *draft, uint32_t type)
{
    return draft_word(draft_find(draft, type, SpvOpTypeInt), 2) |
           draft_word(draft_find(draft, type, SpvOpTypeFloat), 2);
}

static SpvStorageClass storage_of(const Draft *draft, uint32_t type)
{
    return draft_word(draft_find(draft, type, SpvOpTypePointer), 2);
}

/* Whether `pointer` leads into memory, to a scalar that differs from `type` but has its size. */
static bool is_punned(const Draft *draft, uint32_t pointer, uint32_t type)
{
    SpvStorageClass storage = storage_of(draft, draft_type_of(draft, pointer));
    uint32_t pointee = pointee_of(draft, pointer), bit_size = scalar_bit_size(draft, type);
    return (storage == SpvStorageClassStorageBuffer || storage == SpvStorageClassWorkgroup) &&
           pointee != type && bit_size && bit_size == scalar_bit_size(draft, pointee);
}

static void emit_untyped_copy(Draft *draft, uint32_t result, uint32_t pointer)
{
    SpvStorageClass storage = storage_of(draft, draft_type_of(draft, pointer));
    uint32_t *type = &draft->untyped_pointers[storage == SpvStorageClassWorkgroup];
    if (!*type) {
        *type = draft->new_bound++;
        array_push(draft->arena, &draft->sections[DRAFT_GLOBALS],
                   DRAFT_NEW(draft, SpvOpTypeUntypedPointerKHR, *type, storage));
        array_push(draft->arena, &draft->sections[DRAFT_CAPABILITIES],
                   DRAFT_NEW(draft, SpvOpCapability, SpvCapabilityUntypedPointersKHR));
    }
    draft_emit(draft, DRAFT_NEW(draft, SpvOpUntypedAccessChainKHR, *type, result, pointee_of(draft, pointer),
                                pointer));
}

static void emit_bitcast(Draft *draft, uint32_t *cast)
{
    uint32_t source = draft_word(cast, 3);
    const uint32_t *type = draft_find(draft, draft_word(cast, 1), SpvOpTypePointer);
    if (spirv_length(cast) == 4 && is_punned(draft, source, draft_word(type, 3)) &&
        type[2] == storage_of(draft, draft_type_of(draft, source)))
        emit_untyped_copy(draft, cast[2], source);
    else
        draft_emit(draft, cast);
}

static void emit_atomic(Draft *draft, uint32_t *atomic)
{
    if (is_punned(draft, draft_word(atomic, 3), draft_word(atomic, 1))) {
        uint32_t untyped = draft->new_bound++;
        emit_untyped_copy(draft, untyped, atomic[3]);
        atomic[3] = untyped;
    }
    draft_emit(draft, atomic);
}

/* ---- Stages without derivatives ---- */

static bool has_derivatives(const Draft *draft)
{
    draft_foreach (mode, &draft->sections[DRAFT_MODES]) {
        if (draft_word(mode, 2) == SpvExecutionModeDerivativeGroupQuadsKHR ||
            draft_word(mode, 2) == SpvExecutionModeDerivativeGroupLinearKHR)
            return true;
    }
    return draft->entry[1] == SpvExecutionModelFragment;
}

static uint32_t declare_float_zero(Draft *draft)
{
    DraftInstructions *globals = &draft->sections[DRAFT_GLOBALS];
    uint32_t type = 0;
    draft_foreach (global, globals) {
        if (spirv_opcode(global) == SpvOpTypeFloat && spirv_length(global) == 3 && global[2] == 32)
            type = global[1];
    }
    if (!type)
        array_push(draft->arena, globals, DRAFT_NEW(draft, SpvOpTypeFloat, type = draft->new_bound++, 32));
    array_push(draft->arena, globals, DRAFT_NEW(draft, SpvOpConstant, type, draft->new_bound, 0));
    return draft->new_bound++;
}

/* An implicit level of detail is the bias, or zero. */
static void emit_explicit_sample(Draft *draft, const uint32_t *sample, uint32_t *zero)
{
    SpvOp opcode = spirv_opcode(sample);
    bool compares =
        opcode == SpvOpImageSampleDrefImplicitLod || opcode == SpvOpImageSampleProjDrefImplicitLod;
    uint32_t mask_word = 5 + compares, mask = draft_word(sample, mask_word);
    if (!*zero)
        *zero = declare_float_zero(draft);
    Words operands = {0};
    for (uint32_t i = 1; i < mask_word; i++)
        array_push(draft->arena, &operands, draft_word(sample, i));
    array_push(draft->arena, &operands, (mask & ~SpvImageOperandsBiasMask) | SpvImageOperandsLodMask);
    if (!(mask & (SpvImageOperandsBiasMask | SpvImageOperandsLodMask)))
        array_push(draft->arena, &operands, *zero);
    for (uint32_t i = mask_word + 1; i < spirv_length(sample); i++)
        array_push(draft->arena, &operands, sample[i]);
    /* Each explicit opcode follows its implicit one. */
    draft_emit(draft, draft_instruction(draft, opcode + 1, operands.items, operands.count));
}

/* A derivative is undefined. */
static void emit_undefined_derivative(Draft *draft, uint32_t *derivative)
{
    bool is_well_formed = spirv_length(derivative) == 4 &&
                          bit_size_of(draft, derivative[1], SpvOpTypeFloat) &&
                          draft_type_of(draft, derivative[3]) == derivative[1];
    draft_emit(draft,
               is_well_formed ? DRAFT_NEW(draft, SpvOpUndef, derivative[1], derivative[2]) : derivative);
}

static void emit_without_derivatives(Draft *draft, uint32_t *instruction, uint32_t *zero)
{
    SpvOp opcode = spirv_opcode(instruction);
    if (opcode == SpvOpImageSampleImplicitLod || opcode == SpvOpImageSampleDrefImplicitLod ||
        opcode == SpvOpImageSampleProjImplicitLod || opcode == SpvOpImageSampleProjDrefImplicitLod)
        emit_explicit_sample(draft, instruction, zero);
    else if (spirv_find_instruction(opcode)->class == SPIRV_CLASS_DERIVATIVE)
        emit_undefined_derivative(draft, instruction);
    else
        draft_emit(draft, instruction);
}

void draft_repair_instructions(Draft *draft)
{
    DraftInstructions code = draft->sections[DRAFT_CODE];
    draft->sections[DRAFT_CODE] = (DraftInstructions){0};
    bool may_derive = has_derivatives(draft);
    uint32_t zero = 0;
    draft_foreach (instruction, &code) {
        switch (spirv_opcode(instruction)) {
        case SpvOpLoad: emit_load(draft, instruction); break;
        case SpvOpStore: emit_store(draft, instruction); break;
        case SpvOpPhi: emit_phi(draft, instruction); break;
        case SpvOpBitcast: emit_bitcast(draft, instruction); break;
        case SpvOpAtomicExchange:
        case SpvOpAtomicFAddEXT:
        case SpvOpAtomicFMinEXT:
        case SpvOpAtomicFMaxEXT: emit_atomic(draft, instruction); break;
        case SpvOpUConvert:
        case SpvOpSConvert: emit_conversion(draft, instruction, SpvOpTypeInt); break;
        case SpvOpFConvert: emit_conversion(draft, instruction, SpvOpTypeFloat); break;
        default:
            if (may_derive)
                draft_emit(draft, instruction);
            else
                emit_without_derivatives(draft, instruction, &zero);
        }
    }
}
