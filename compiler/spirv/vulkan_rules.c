/* The rules that Vulkan adds to SPIR-V's, as far as lowering relies on them. */
#include "spirv/repair.h"

enum {
    VERTEX = 1 << VKREFIT_STAGE_VERTEX,
    FRAGMENT = 1 << VKREFIT_STAGE_FRAGMENT,
    COMPUTE = 1 << VKREFIT_STAGE_COMPUTE,
    /* The stages whose interface has no array around it, and for which `built_ins` is complete. */
    PLAIN = VERTEX | FRAGMENT | COMPUTE,
    WITH_WORKGROUPS = COMPUTE | 1 << VKREFIT_STAGE_TASK | 1 << VKREFIT_STAGE_MESH,
};

enum { ANY_ARRAY = 0, LANE_MASK = UINT8_MAX };

typedef struct {
    SpvBuiltIn name;
    IrTypeKind kind;
    uint8_t scalars;          /* the most, ANY_ARRAY or LANE_MASK */
    uint16_t inputs, outputs; /* stages */
} BuiltIn;

static const BuiltIn built_ins[] = {
    {SpvBuiltInPosition, IR_TYPE_FLOAT, 4, 0, VERTEX},
    {SpvBuiltInPointSize, IR_TYPE_FLOAT, 1, 0, VERTEX},
    {SpvBuiltInClipDistance, IR_TYPE_FLOAT, ANY_ARRAY, FRAGMENT, VERTEX},
    {SpvBuiltInCullDistance, IR_TYPE_FLOAT, ANY_ARRAY, FRAGMENT, VERTEX},
    {SpvBuiltInLayer, IR_TYPE_INT, 1, FRAGMENT, VERTEX},
    {SpvBuiltInViewportIndex, IR_TYPE_INT, 1, FRAGMENT, VERTEX},
    {SpvBuiltInPrimitiveShadingRateKHR, IR_TYPE_INT, 1, 0, VERTEX},
    {SpvBuiltInVertexIndex, IR_TYPE_INT, 1, VERTEX, 0},
    {SpvBuiltInInstanceIndex, IR_TYPE_INT, 1, VERTEX, 0},
    {SpvBuiltInBaseVertex, IR_TYPE_INT, 1, VERTEX, 0},
    {SpvBuiltInBaseInstance, IR_TYPE_INT, 1, VERTEX, 0},
    {SpvBuiltInDrawIndex, IR_TYPE_INT, 1, VERTEX, 0},
    {SpvBuiltInViewIndex, IR_TYPE_INT, 1, VERTEX | FRAGMENT, 0},
    {SpvBuiltInPrimitiveId, IR_TYPE_INT, 1, FRAGMENT, 0},
    {SpvBuiltInFragCoord, IR_TYPE_FLOAT, 4, FRAGMENT, 0},
    {SpvBuiltInPointCoord, IR_TYPE_FLOAT, 2, FRAGMENT, 0},
    {SpvBuiltInFrontFacing, IR_TYPE_BOOL, 1, FRAGMENT, 0},
    {SpvBuiltInHelperInvocation, IR_TYPE_BOOL, 1, FRAGMENT, 0},
    {SpvBuiltInFullyCoveredEXT, IR_TYPE_BOOL, 1, FRAGMENT, 0},
    {SpvBuiltInSampleId, IR_TYPE_INT, 1, FRAGMENT, 0},
    {SpvBuiltInSamplePosition, IR_TYPE_FLOAT, 2, FRAGMENT, 0},
    {SpvBuiltInSampleMask, IR_TYPE_INT, ANY_ARRAY, FRAGMENT, FRAGMENT},
    {SpvBuiltInShadingRateKHR, IR_TYPE_INT, 1, FRAGMENT, 0},
    {SpvBuiltInFragSizeEXT, IR_TYPE_INT, 2, FRAGMENT, 0},
    {SpvBuiltInFragInvocationCountEXT, IR_TYPE_INT, 1, FRAGMENT, 0},
    {SpvBuiltInBaryCoordKHR, IR_TYPE_FLOAT, 3, FRAGMENT, 0},
    {SpvBuiltInBaryCoordNoPerspKHR, IR_TYPE_FLOAT, 3, FRAGMENT, 0},
    {SpvBuiltInFragDepth, IR_TYPE_FLOAT, 1, 0, FRAGMENT},
    {SpvBuiltInFragStencilRefEXT, IR_TYPE_INT, 1, 0, FRAGMENT},
    {SpvBuiltInNumWorkgroups, IR_TYPE_INT, 3, COMPUTE, 0},
    {SpvBuiltInWorkgroupSize, IR_TYPE_INT, 3, COMPUTE, 0},
    {SpvBuiltInWorkgroupId, IR_TYPE_INT, 3, COMPUTE, 0},
    {SpvBuiltInLocalInvocationId, IR_TYPE_INT, 3, COMPUTE, 0},
    {SpvBuiltInGlobalInvocationId, IR_TYPE_INT, 3, COMPUTE, 0},
    {SpvBuiltInLocalInvocationIndex, IR_TYPE_INT, 1, COMPUTE, 0},
    {SpvBuiltInNumSubgroups, IR_TYPE_INT, 1, COMPUTE, 0},
    {SpvBuiltInSubgroupId, IR_TYPE_INT, 1, COMPUTE, 0},
    {SpvBuiltInDeviceIndex, IR_TYPE_INT, 1, PLAIN, 0},
    {SpvBuiltInSubgroupSize, IR_TYPE_INT, 1, PLAIN, 0},
    {SpvBuiltInSubgroupLocalInvocationId, IR_TYPE_INT, 1, PLAIN, 0},
    {SpvBuiltInSubgroupEqMask, IR_TYPE_INT, LANE_MASK, PLAIN, 0},
    {SpvBuiltInSubgroupGeMask, IR_TYPE_INT, LANE_MASK, PLAIN, 0},
    {SpvBuiltInSubgroupGtMask, IR_TYPE_INT, LANE_MASK, PLAIN, 0},
    {SpvBuiltInSubgroupLeMask, IR_TYPE_INT, LANE_MASK, PLAIN, 0},
    {SpvBuiltInSubgroupLtMask, IR_TYPE_INT, LANE_MASK, PLAIN, 0},
};

typedef struct {
    IrShader *shader;
    unsigned stage;   /* as a bit */
    uint8_t *checked; /* by a struct's index: as an input (1), as an output (2) */
} Checker;

static void require(const Checker *checker, bool holds, const char *complaint)
{
    if (!holds)
        ir_fail(checker->shader, VKREFIT_INVALID, "%s", complaint);
}

/* ---- The interface ---- */

static bool has_type_of(const BuiltIn *built_in, const IrType *type)
{
    const IrType *leaf = ir_innermost_element(type);
    if (leaf->scalar_kind != built_in->kind)
        return false;
    if (built_in->scalars == LANE_MASK)
        return (type->lanes == 4 && type->bit_size == 32) || (type->lanes == 1 && type->bit_size == 64);
    /* Drivers take a part of a vector, and one word as the sample mask. */
    bool has_size = type->scalar_count <= built_in->scalars;
    if (built_in->scalars == ANY_ARRAY)
        has_size = type->kind == IR_TYPE_ARRAY ? type->element->lanes == 1 : type->kind == IR_TYPE_INT;
    return has_size && (leaf->bit_size == 32 || leaf->scalar_kind == IR_TYPE_BOOL);
}

/* Lowering refuses the built-ins that the table lacks. */
static void check_built_in(const Checker *checker, SpvBuiltIn name, const IrType *type, bool is_output)
{
    for (const BuiltIn *built_in = built_ins; built_in < built_ins + ARRAY_SIZE(built_ins); built_in++) {
        if (built_in->name != name)
            continue;
        bool is_arrayed = !(checker->stage & PLAIN) && type->kind == IR_TYPE_ARRAY;
        require(checker, has_type_of(built_in, type) || (is_arrayed && has_type_of(built_in, type->element)),
                "a built-in has the wrong type");
        require(checker, checker->stage & (~PLAIN | (is_output ? built_in->outputs : built_in->inputs)),
                "a built-in is not the stage's");
    }
}

/* A variable, or a member of a struct in one. */
static void check_interface(const Checker *checker, const IrType *type, const IrAnnotations *annotations,
                            int32_t member, bool is_output)
{
    bool is_built_in = false;
    for (const IrDecoration *decoration = ir_first_decoration(annotations, member);
         decoration && decoration->member == member; decoration = decoration->next) {
        if (decoration->kind == SpvDecorationComponent)
            require(checker, decoration->literals[0] < 4, "a component is past the last");
        if (decoration->kind == SpvDecorationPerVertexKHR)
            require(checker, checker->stage == FRAGMENT && !is_output,
                    "only a fragment's inputs have vertices");
        if (decoration->kind == SpvDecorationBuiltIn) {
            check_built_in(checker, decoration->literals[0], type, is_output);
            is_built_in = true;
        }
    }
    const IrType *block = ir_innermost_element(type);
    if (is_built_in)
        return;
    if (block->kind != IR_TYPE_STRUCT) {
        require(checker, !(checker->stage & COMPUTE) && !(block->contents & IR_HOLDS_BOOL),
                "the stage can have no such input or output");
        return;
    }
    uint8_t direction = is_output ? 2 : 1;
    for (uint32_t i = 0; !(checker->checked[block->index] & direction) && i < block->length; i++)
        check_interface(checker, block->members[i], block->annotations, i, is_output);
    checker->checked[block->index] |= direction;
}

/* ---- Variables ---- */

static bool is_descriptor(const IrType *type)
{
    enum { IMAGE_SAMPLED = 4 };
    if (type->kind != IR_TYPE_OPAQUE)
        return false;
    if (type->spirv->opcode == SpvOpTypeSampledImage)
        type = type->element;
    if (type->spirv->opcode == SpvOpTypeImage)
        return type->element->lanes == 1 && type->spirv->literals[IMAGE_SAMPLED];
    return type->spirv->opcode == SpvOpTypeSampler ||
           type->spirv->opcode == SpvOpTypeAccelerationStructureKHR;
}

/* Only the outermost array of descriptors may have an open length. */
static bool has_inner_runtime_array(const IrType *type)
{
    for (; type->kind == IR_TYPE_ARRAY || type->kind == IR_TYPE_RUNTIME_ARRAY; type = type->element) {
        if (type->element->kind == IR_TYPE_RUNTIME_ARRAY)
            return true;
    }
    return false;
}

static bool is_block(SpvStorageClass storage)
{
    return storage == SpvStorageClassUniform || storage == SpvStorageClassStorageBuffer ||
           storage == SpvStorageClassPushConstant;
}

static void check_variable(const Checker *checker, const IrValue *variable)
{
    const IrType *type = ir_variable_type(variable), *element = ir_innermost_element(type);
    SpvStorageClass storage = variable->type->storage;
    unsigned contents = type->contents;
    bool is_data = !(contents & (IR_HOLDS_NON_DATA | IR_HOLDS_RUNTIME_ARRAY)), fits,
         may_have_initializer = false;
    switch (storage) {
    case SpvStorageClassUniformConstant: fits = is_descriptor(element); break;
    case SpvStorageClassUniform:
    case SpvStorageClassStorageBuffer:
        fits = element->kind == IR_TYPE_STRUCT && !(contents & IR_HOLDS_NON_DATA);
        break;
    case SpvStorageClassPushConstant:
        fits = type->kind == IR_TYPE_STRUCT && !(contents & IR_HOLDS_NON_DATA);
        break;
    case SpvStorageClassInput:
    case SpvStorageClassOutput:
        fits = is_data;
        may_have_initializer = storage == SpvStorageClassOutput;
        break;
    case SpvStorageClassWorkgroup:
        fits = is_data && (checker->stage & WITH_WORKGROUPS || !variable->uses);
        may_have_initializer = true;
        break;
    case SpvStorageClassPrivate:
    case SpvStorageClassFunction:
        fits = !(contents & IR_HOLDS_RUNTIME_ARRAY) && type->kind != IR_TYPE_VOID;
        may_have_initializer = true;
        break;
    default: fits = storage > SpvStorageClassStorageBuffer; /* those of extensions, not of OpenCL or OpenGL */
    }
    /* A heap, or a buffer that is whatever each access takes it for. */
    fits |= type->kind == IR_TYPE_VOID && (storage == SpvStorageClassUniformConstant || is_block(storage));
    require(checker, fits && !has_inner_runtime_array(type),
            "a variable's type does not suit its storage class");
    require(checker, may_have_initializer || !variable->operand_count, "a variable can have no initializer");
    if ((storage == SpvStorageClassInput || storage == SpvStorageClassOutput) &&
        (variable->uses || variable->operand_count))
        check_interface(checker, type, variable->annotations, IR_NO_MEMBER, storage == SpvStorageClassOutput);
}

static bool writes_through_first_operand(const IrValue *instruction)
{
    if (instruction->op != IR_SPIRV)
        return instruction->op == IR_STORE;
    SpvOp opcode = instruction->spirv->opcode;
    return opcode == SpvOpCopyMemory || (opcode >= SpvOpAtomicStore && opcode <= SpvOpAtomicXor) ||
           opcode == SpvOpAtomicFMinEXT || opcode == SpvOpAtomicFMaxEXT || opcode == SpvOpAtomicFAddEXT;
}

static void check_instruction(const Checker *checker, const IrValue *instruction)
{
    if (instruction->op == IR_VARIABLE)
        check_variable(checker, instruction);
    if (writes_through_first_operand(instruction)) {
        const IrValue *root = ir_pointer_root(ir_operand(instruction, 0));
        require(checker, root->op != IR_VARIABLE || !(root->flags & IR_FLAG_READ_ONLY),
                "read-only memory is written");
    }
}

static void check_workgroup_size(const Checker *checker, const IrEntryPoint *entry)
{
    const IrValue *size = checker->shader->workgroup_size;
    require(checker, !size || size->type == ir_vector_type(checker->shader, IR_TYPE_INT, 32, 3),
            "the workgroup's size has the wrong type");
    require(checker,
            !(checker->stage & COMPUTE) || size || ir_find_mode(entry, SpvExecutionModeLocalSize) ||
                ir_find_mode(entry, SpvExecutionModeLocalSizeId),
            "the workgroup has no size");
}

void spirv_check_for_vulkan(IrShader *shader)
{
    const IrEntryPoint *entry = &shader->entry_points.items[0];
    Checker checker = {
        .shader = shader,
        .stage = 1U << entry->stage,
        .checked = arena_array(shader->scratch, uint8_t, shader->type_count),
    };
    check_workgroup_size(&checker, entry);
    for (uint32_t i = 0; i < shader->variables.count; i++)
        check_variable(&checker, shader->variables.items[i]);
    ir_foreach_function (function, shader) {
        ir_foreach_block (block, function) {
            ir_foreach_instruction (instruction, block)
                check_instruction(&checker, instruction);
        }
    }
}
