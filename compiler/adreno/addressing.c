/* Turns byte offsets into what each memory instruction counts in. */
#include "adreno/generator.h"

enum {
    SEARCH_DEPTH = 4,
    BUFFER_OFFSET_LIMIT = 128,
    ADDRESS_OFFSET_LIMIT = 4096,
    PUSH_CONSTANT_SIZE = 256,
};

IrValue *adreno_add_constant(IrBuilder *builder, IrValue *value, uint32_t constant)
{
    return constant ? emit_int(builder, IR_IADD, value, constant) : value;
}

static IrValue *constant_operand(const IrValue *value)
{
    return value->operand_count == 2 && ir_operand(value, 1)->op == IR_CONSTANT ? ir_operand(value, 1) : NULL;
}

static bool is_multiple(const IrValue *value, uint32_t unit, unsigned depth)
{
    if (value->op == IR_CONSTANT)
        return value->bits % unit == 0;
    const IrValue *constant = constant_operand(value);
    switch (value->op) {
    case IR_ISHL: return constant && constant->bits < 32 && (1U << constant->bits) % unit == 0;
    case IR_IMUL:
    case IR_IAND: return constant && constant->bits % unit == 0;
    case IR_IADD:
    case IR_IOR:
        return depth && is_multiple(ir_operand(value, 0), unit, depth - 1) &&
               is_multiple(ir_operand(value, 1), unit, depth - 1);
    default: return false;
    }
}

/* An offset within a buffer does not overflow, so its terms can be divided one by one. */
static IrValue *divide_multiple(IrBuilder *builder, IrValue *value, uint32_t unit)
{
    if (value->op == IR_CONSTANT)
        return emit_word(builder, (uint32_t)((int32_t)value->bits / (int32_t)unit));
    IrValue *left = ir_operand(value, 0), *right = ir_operand(value, 1);
    unsigned shift = __builtin_ctz(unit);
    switch (value->op) {
    case IR_ISHL: return right->bits == shift ? left : emit_int(builder, IR_ISHL, left, right->bits - shift);
    case IR_IMUL: return emit(builder, IR_IMUL, left, divide_multiple(builder, right, unit));
    case IR_IAND:
        left = emit_int(builder, IR_ISHR, left, shift);
        return emit(builder, IR_IAND, left, divide_multiple(builder, right, unit));
    default:
        left = divide_multiple(builder, left, unit);
        return emit(builder, value->op, left, divide_multiple(builder, right, unit));
    }
}

static IrValue *divide(IrBuilder *builder, IrValue *offset, uint32_t unit)
{
    if (unit == 1)
        return offset;
    if (is_multiple(offset, unit, SEARCH_DEPTH))
        return divide_multiple(builder, offset, unit);
    return emit_int(builder, IR_ISHR, offset,
                    __builtin_ctz(unit)); /* the constant may yet bring it above 0 */
}

/* Moves what the instruction cannot add into the offset. Neighbouring accesses then share that sum. */
static void limit_constant(IrBuilder *builder, LowerAccess *access, uint32_t unit, uint32_t limit)
{
    uint32_t excess = access->constant_offset / unit / limit * limit;
    access->offset = adreno_add_constant(builder, access->offset, excess);
    access->constant_offset -= excess * unit;
}

static void address_uniforms(const AdrenoGenerator *generator, IrBuilder *builder, LowerAccess *access)
{
    bool is_by_row = access->constant_offset % ADRENO_ROW + 4 * access->count <= ADRENO_ROW &&
                     (is_multiple(access->offset, ADRENO_ROW, SEARCH_DEPTH) ||
                      (access->alignment == ADRENO_ROW && access->constant_offset % ADRENO_ROW == 0));
    /* Push constants and tables that fit are read from the const file, where every word has its own address.
     */
    bool is_in_memory =
        access->space == LOWER_SPACE_UNIFORM ||
        (access->space == LOWER_SPACE_CONSTANT && access->limit / 4 > generator->const_limit * 3 / 4);
    if (!is_in_memory && access->offset->op != IR_CONSTANT)
        is_by_row = false;
    access->alignment = is_by_row ? ADRENO_ROW : 4;
    access->offset = divide(builder, access->offset, access->alignment);
    if (is_by_row)
        limit_constant(builder, access, ADRENO_ROW, 1);
}

static void note_push_constants(AdrenoLaunch *launch, const LowerAccess *access)
{
    uint64_t end = access->limit == UINT32_MAX ? PUSH_CONSTANT_SIZE : access->limit;
    if (access->offset->op == IR_CONSTANT)
        end = access->offset->bits + access->constant_offset + 4 * access->count;
    launch->push_words = MAX(launch->push_words, (end + ADRENO_ROW - 1) / ADRENO_ROW * 4);
}

static void address_global(IrBuilder *builder, LowerAccess *access, uint32_t limit)
{
    limit_constant(builder, access, 1, limit);
    if (access->offset->op == IR_CONSTANT && !access->offset->bits)
        return;
    IrValue *low = emit(builder, IR_IADD, access->address[0], access->offset);
    IrValue *has_carry = emit(builder, IR_ULT, low, access->offset);

    access->address[0] = low;
    access->address[1] = emit(builder, IR_IADD, access->address[1], emit_bool_to_word(builder, has_carry));
    access->offset = emit_word(builder, 0);
}

static IrValue *build_access(const AdrenoGenerator *generator, IrBuilder *builder, LowerAccess access)
{
    bool has_offset = access.id != LOWER_ATOMIC;
    if (access.space == LOWER_SPACE_PUSH)
        note_push_constants(generator->launch, &access);
    if (access.flags & LOWER_ACCESS_IN_REGISTERS) {
        access.offset = divide(builder, access.offset, adreno_array_of(generator, &access)->stride);
    } else if (adreno_is_uniform_space(access.space)) {
        address_uniforms(generator, builder, &access);
    } else if (access.space == LOWER_SPACE_STORAGE) {
        /* A 64-bit atomic counts in halves, as in Turnip's code. */
        uint32_t unit = access.size == 8 ? 2 : access.size;
        access.offset = divide(builder, access.offset, unit);
        limit_constant(builder, &access, unit,
                       has_offset && generator->chip->has_buffer_offsets ? BUFFER_OFFSET_LIMIT : 1);
    } else if (access.space == LOWER_SPACE_GLOBAL) {
        address_global(builder, &access, has_offset ? ADDRESS_OFFSET_LIMIT : 1);
    } else {
        limit_constant(builder, &access, 1, has_offset ? ADDRESS_OFFSET_LIMIT : 1);
    }
    return lower_build_access(builder, &access);
}

static bool has_size(const AdrenoChip *chip, const LowerAccess *access)
{
    if (access->size >= 4)
        return true;
    if (access->space == LOWER_SPACE_STORAGE)
        return access->size == 2 && chip->has_16_bit_storage;
    return !adreno_is_uniform_space(access->space);
}

/* Reaches a byte or a half through its word. A store takes two atomics, as others may own the rest of it. */
static IrValue *access_within_word(const AdrenoGenerator *generator, IrBuilder *builder, LowerAccess access)
{
    IrValue *mask = emit_word(builder, (1U << 8 * access.size) - 1);
    IrValue *offset = adreno_add_constant(builder, access.offset, access.constant_offset);
    IrValue *shift;
    if (offset->op == IR_CONSTANT) {
        shift = emit_word(builder, offset->bits % 4 * 8);
        access.offset = emit_word(builder, 0);
        access.constant_offset = offset->bits & ~3U;
    } else {
        shift = emit(builder, IR_IAND, emit_int(builder, IR_ISHL, offset, 3), emit_word(builder, 24));
        access.offset = emit(builder, IR_ISHL, emit_int(builder, IR_USHR, offset, 2), emit_word(builder, 2));
        access.constant_offset = 0;
    }
    access.size = access.alignment = 4;
    if (access.id == LOWER_LOAD)
        return emit(builder, IR_IAND, emit(builder, IR_USHR, build_access(generator, builder, access), shift),
                    mask);

    IrValue *bits = emit(builder, IR_ISHL, emit(builder, IR_IAND, access.data[0], mask), shift);
    access.id = LOWER_ATOMIC;
    access.atomic = LOWER_ATOMIC_AND;
    access.data[0] = emit(builder, IR_INOT, emit(builder, IR_ISHL, mask, shift));
    build_access(generator, builder, access);
    access.atomic = LOWER_ATOMIC_OR;
    access.data[0] = bits;
    return build_access(generator, builder, access);
}

bool adreno_prepare_access(AdrenoGenerator *generator, IrValue *instruction)
{
    IrBuilder builder = ir_builder_before(instruction);
    LowerAccess access = lower_access(instruction);
    bool is_direct = has_size(generator->chip, &access);
    ir_replace(instruction, is_direct ? build_access(generator, &builder, access)
                                      : access_within_word(generator, &builder, access));
    return !is_direct || access.offset->op != IR_CONSTANT || access.space == LOWER_SPACE_GLOBAL;
}
