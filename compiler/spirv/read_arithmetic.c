/* Lifts arithmetic and composite instructions to the IR's own operations. */
#include "spirv/arithmetic.h"
#include "spirv/reader.h"

/* An op of 0 (IR_CONSTANT) marks a gap. */
typedef struct {
    uint8_t op;
    bool swaps, inverts;
} Lifting;

#define CORE(op, opcode, signs) [opcode] = {op, false, false},
#define PLAIN(op, opcode) [opcode] = {op, false, false},
// clang-format off
static const Lifting core_liftings[] = {
    SPIRV_CORE_ARITHMETIC(CORE)
    SPIRV_BOOLEAN_ARITHMETIC(PLAIN)
    [SpvOpFOrdGreaterThan]        = {IR_FLT, .swaps = true},
    [SpvOpFOrdLessThanEqual]      = {IR_FGE, .swaps = true},
    [SpvOpSGreaterThan]           = {IR_ILT, .swaps = true},
    [SpvOpSLessThanEqual]         = {IR_IGE, .swaps = true},
    [SpvOpUGreaterThan]           = {IR_ULT, .swaps = true},
    [SpvOpULessThanEqual]         = {IR_UGE, .swaps = true},
    [SpvOpFUnordLessThan]         = {IR_FGE, .inverts = true},
    [SpvOpFUnordGreaterThanEqual] = {IR_FLT, .inverts = true},
    [SpvOpFUnordGreaterThan]      = {IR_FGE, .swaps = true, .inverts = true},
    [SpvOpFUnordLessThanEqual]    = {IR_FLT, .swaps = true, .inverts = true},
};
// clang-format on
static const Lifting glsl_liftings[GLSLstd450Count] = {SPIRV_GLSL_ARITHMETIC(PLAIN)};

static IrValue *build(Reader *reader, IrOp op, const IrType *type, IrValue *const *operands)
{
    IrValue *folded = reader->evaluates_constants ? reader_evaluate(reader, op, type, operands) : NULL;
    if (folded)
        return folded;
    IrValue *instruction = ir_build(&reader->builder, op, type, ir_op_operand_count(op), operands);
    instruction->declared_type = type;
    return instruction;
}

static IrValue *operand(const Reader *reader, const Operation *operation, uint32_t index)
{
    return reader_value(reader, operation->operands[index]);
}

static bool is_storage_only(const Reader *reader, const IrType *type)
{
    return reader->storage_only_sizes[type->scalar_kind == IR_TYPE_FLOAT] & type->bit_size;
}

/* Whether the IR's operation covers these types. */
static bool fits(const Reader *reader, IrOp op, const IrType *result, IrValue *const *operands)
{
    bool is_bit_field = op == IR_UBFE || op == IR_IBFE || op == IR_BFI;
    bool needs_32_bits = ir_op_has(op, IR_OP_SPIRV_32);
    for (unsigned i = 0; i <= ir_op_operand_count(op); i++) {
        const IrType *type = i ? operands[i - 1]->type : result;
        if (!type->lanes || is_storage_only(reader, type) || (needs_32_bits && type->bit_size != 32) ||
            (is_bit_field && type->lanes > 1))
            return false;
    }
    return true;
}

static IrValue *lift_by_table(Reader *reader, const Operation *operation, Lifting lifting)
{
    IrOp op = lifting.op;
    if (!ir_op_is_arithmetic(op))
        return NULL;
    IrValue *operands[IR_MAX_ARITHMETIC_OPERANDS] = {0};
    for (unsigned i = 0; i < ir_op_operand_count(op); i++)
        operands[lifting.swaps ? 1 - i : i] = operand(reader, operation, i);
    if (!fits(reader, op, operation->type, operands))
        return NULL;
    if ((op == IR_ISHL || op == IR_ISHR || op == IR_USHR) && operands[1]->type->bit_size != 32) {
        const IrType *count_type = ir_vector_type(reader->shader, IR_TYPE_INT, 32, operation->type->lanes);
        operands[1] = build(reader, IR_U2U, count_type, &operands[1]);
    }
    IrValue *result = build(reader, op, operation->type, operands);
    return lifting.inverts ? build(reader, IR_INOT, operation->type, &result) : result;
}

static IrValue *lift_clamp(Reader *reader, const Operation *operation, IrOp minimum, IrOp maximum)
{
    IrValue *raised = lift_by_table(reader, operation, (Lifting){.op = maximum});
    return raised
               ? build(reader, minimum, operation->type, (IrValue *[]){raised, operand(reader, operation, 2)})
               : NULL;
}

static IrValue *lift_extended(Reader *reader, Operation operation)
{
    uint32_t number = operation.operands[1];
    if (!reader->ids[operation.operands[0]].set->is_glsl || number >= ARRAY_SIZE(glsl_liftings))
        return NULL;
    operation.operands += 2;
    operation.operand_count -= 2;
    switch (number) {
#define CLAMP(minimum, maximum, name)                                                                        \
    case name: return lift_clamp(reader, &operation, minimum, maximum);
        SPIRV_GLSL_CLAMPS(CLAMP)
    default: return lift_by_table(reader, &operation, glsl_liftings[number]);
    }
}

static IrValue *lift_bitcast(Reader *reader, const Operation *operation)
{
    IrValue *source = operand(reader, operation, 0);
    const IrType *type = operation->type;
    if (!type->lanes || type->lanes != source->type->lanes || is_storage_only(reader, type))
        return NULL;
    if (type->signless == source->type)
        return source;
    return build(reader, type->scalar_kind == IR_TYPE_FLOAT ? IR_BITS_FLOAT : IR_FLOAT_BITS, type, &source);
}

static IrValue *lift_select(Reader *reader, const Operation *operation)
{
    IrValue *operands[] = {operand(reader, operation, 0), operand(reader, operation, 1),
                           operand(reader, operation, 2)};
    if (!operation->type->lanes || !operands[0]->type->lanes) {
        bool is_decided = operands[0]->op == IR_CONSTANT && operands[0]->type->lanes == 1;
        return is_decided ? operands[operands[0]->bits ? 1 : 2] : NULL;
    }
    if (operands[0]->type->lanes != operation->type->lanes)
        operands[0] = ir_splat(&reader->builder, operands[0], operation->type->lanes);
    return build(reader, IR_BCSEL, operation->type, operands);
}

static IrValue *lift_shuffle(Reader *reader, const Operation *operation)
{
    IrValue *first = operand(reader, operation, 0), *second = operand(reader, operation, 1);
    if (!operation->type->lanes || !first->type->lanes || !second->type->lanes)
        return NULL;
    IrValue *lanes[IR_MAX_LANES];
    for (unsigned i = 0; i < operation->type->lanes; i++) {
        uint32_t lane = operation->operands[2 + i];
        if (lane == UINT32_MAX)
            lanes[i] = ir_undefined(reader->shader, operation->type->element);
        else if (lane < first->type->lanes)
            lanes[i] = ir_extract(&reader->builder, first, lane);
        else
            lanes[i] = ir_extract(&reader->builder, second, lane - first->type->lanes);
    }
    return ir_construct(&reader->builder, operation->type, lanes);
}

static IrValue *lift_construct(Reader *reader, const Operation *operation)
{
    const IrType *type = operation->type;
    if (!ir_type_is_composite(type) || (!type->lanes && type->length != operation->operand_count))
        return NULL;
    for (uint32_t i = 0; type->lanes && i < operation->operand_count; i++) {
        if (!operand(reader, operation, i)->type->lanes)
            return NULL;
    }
    IrValue **members = arena_array(reader->scratch, IrValue *, type->length);
    for (uint32_t i = 0, count = 0; i < operation->operand_count; i++) {
        IrValue *part = operand(reader, operation, i);
        if (!type->lanes)
            members[count++] = part;
        for (unsigned lane = 0; type->lanes && lane < part->type->lanes; lane++)
            members[count++] = ir_extract(&reader->builder, part, lane);
    }
    return ir_construct(&reader->builder, type, members);
}

/* Specialization can leave an index outside its array, and a cooperative matrix is no composite to us. */
static bool is_path_inside(const IrType *type, const uint32_t *indices, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        if (!ir_type_is_composite(type) || (type->length && indices[i] >= type->length))
            return false;
        type = ir_member_type(type, indices[i]);
    }
    return true;
}

static IrValue *lift_extract(Reader *reader, const Operation *operation)
{
    IrValue *value = operand(reader, operation, 0);
    if (!is_path_inside(value->type, operation->operands + 1, operation->operand_count - 1))
        return NULL;
    for (uint32_t i = 1; i < operation->operand_count; i++)
        value = ir_extract(&reader->builder, value, operation->operands[i]);
    return value;
}

static IrValue *insert_at(Reader *reader, IrValue *composite, const uint32_t *path, uint32_t depth,
                          IrValue *value)
{
    enum { MOST_CONSTANT_MEMBERS = 1 << 14 };
    IrBuilder *builder = &reader->builder;
    if (depth > 1)
        value = insert_at(reader, ir_extract(builder, composite, path[0]), path + 1, depth - 1, value);
    uint32_t length = composite->type->length;
    if (!reader->evaluates_constants || !length || length > MOST_CONSTANT_MEMBERS)
        return ir_insert_member(builder, composite, path[0], value);
    IrValue **members = arena_array(reader->scratch, IrValue *, length);
    for (uint32_t i = 0; i < length; i++)
        members[i] = i == path[0] ? value : ir_extract(builder, composite, i);
    return ir_construct(builder, composite->type, members);
}

static IrValue *lift_insert(Reader *reader, const Operation *operation)
{
    const uint32_t *path = operation->operands + 2;
    uint32_t depth = operation->operand_count - 2;
    if (!depth || !is_path_inside(operation->type, path, depth))
        return NULL;
    return insert_at(reader, operand(reader, operation, 1), path, depth, operand(reader, operation, 0));
}

/* Drivers that assume no NaN fold a != a away but honour OpIsNan, so emitted SPIR-V keeps the two apart. */
static IrValue *lift_nan_test(Reader *reader, const Operation *operation)
{
    IrValue *value = operand(reader, operation, 0);
    if (reader->for_writing || !value->type->lanes || !operation->type->lanes)
        return NULL;
    return build(reader, IR_FNEU, operation->type, (IrValue *[]){value, value});
}

static IrValue *lift_scaling(Reader *reader, const Operation *operation)
{
    if (!operation->type->lanes)
        return NULL;
    IrValue *factor = ir_splat(&reader->builder, operand(reader, operation, 1), operation->type->lanes);
    return build(reader, IR_FMUL, operation->type, (IrValue *[]){operand(reader, operation, 0), factor});
}

IrValue *reader_lift(Reader *reader, const Operation *operation)
{
    if (reader_decoration(reader, operation->id, SpvDecorationFPRoundingMode))
        return NULL;
    switch (operation->opcode) {
    case SpvOpExtInst: return lift_extended(reader, *operation);
    case SpvOpExpectKHR:
    case SpvOpCopyObject: return operand(reader, operation, 0);
    case SpvOpBitcast: return lift_bitcast(reader, operation);
    case SpvOpSelect: return lift_select(reader, operation);
    case SpvOpVectorShuffle: return lift_shuffle(reader, operation);
    case SpvOpCompositeConstruct: return lift_construct(reader, operation);
    case SpvOpCompositeExtract: return lift_extract(reader, operation);
    case SpvOpCompositeInsert: return lift_insert(reader, operation);
    case SpvOpCompositeConstructReplicateEXT:
        return reader_replicate(reader, operation->type, operand(reader, operation, 0));
    case SpvOpIsNan: return lift_nan_test(reader, operation);
    case SpvOpVectorTimesScalar: return lift_scaling(reader, operation);
    default:
        return operation->opcode < ARRAY_SIZE(core_liftings)
                   ? lift_by_table(reader, operation, core_liftings[operation->opcode])
                   : NULL;
    }
}
