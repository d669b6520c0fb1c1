/* Spells constructions, extractions and insertions with the fewest instructions. */
#include "spirv/selection.h"

enum { MAX_PATH = 8 };

static bool is_lane(const IrValue *value)
{
    return value->op == IR_EXTRACT && ir_operand(value, 0)->type->kind == IR_TYPE_VECTOR;
}

static bool is_member_of(const IrValue *value, const IrValue *composite, uint32_t member)
{
    return value->op == IR_EXTRACT && ir_operand(value, 0) == composite && value->member == member;
}

/* The vector whose lanes, all and in order, are those of `construct` from `first` on; or NULL. */
static IrValue *whole_vector_at(const IrValue *construct, uint32_t first)
{
    if (!is_lane(ir_operand(construct, first)))
        return NULL;
    IrValue *vector = ir_operand(ir_operand(construct, first), 0);
    for (uint32_t i = 0; i < vector->type->lanes; i++) {
        if (first + i == construct->operand_count ||
            !is_member_of(ir_operand(construct, first + i), vector, i))
            return NULL;
    }
    return vector;
}

/* Sets `extractions` to the number of lanes that must first be taken out of other vectors. */
static Selected *select_concatenation(IrShader *shader, const IrValue *construct, unsigned *extractions)
{
    Selected *choice = new_choice(shader, SpvOpCompositeConstruct, construct->operand_count);
    *extractions = 0;
    for (uint32_t i = 0; i < construct->operand_count;) {
        IrValue *vector = whole_vector_at(construct, i);
        IrValue *part = vector && vector->type != construct->type ? vector : ir_operand(construct, i);
        *extractions += is_lane(part);
        add_value(choice, part, SIGN_OF_RESULT);
        i += part->type->lanes;
    }
    return choice;
}

/* Constant lanes come from one constant vector, for which `construct` itself stands until it is made. */
static Selected *select_shuffle(IrShader *shader, const IrValue *construct)
{
    const IrValue *sources[2] = {0};
    IrValue *constants[IR_MAX_LANES];
    uint32_t slots[IR_MAX_LANES], lanes[IR_MAX_LANES];
    for (uint32_t i = 0; i < construct->operand_count; i++) {
        IrValue *lane = ir_operand(construct, i);
        bool is_constant = lane->op == IR_CONSTANT || lane->op == IR_UNDEFINED;
        if (!is_constant && !is_lane(lane))
            return NULL;
        const IrValue *source = is_constant ? construct : ir_operand(lane, 0);
        constants[i] = is_constant ? lane : ir_zero(shader, lane->type);
        lanes[i] = is_constant ? i : lane->member;
        slots[i] = sources[0] && sources[0] != source;
        if (sources[slots[i]] && sources[slots[i]] != source)
            return NULL;
        sources[slots[i]] = source;
    }

    Selected *choice = new_choice(shader, SpvOpVectorShuffle, 2 + construct->operand_count);
    for (unsigned i = 0; i < 2; i++) {
        const IrValue *source = sources[i] ? sources[i] : sources[0];
        add_value(choice,
                  source == construct ? ir_composite_constant(shader, construct->type, constants)
                                      : (IrValue *)source,
                  SIGN_OF_RESULT);
    }
    for (uint32_t i = 0; i < construct->operand_count; i++)
        add_literal(choice, slots[i] * sources[0]->type->lanes + lanes[i]);
    return choice;
}

/* If `value` is `base` with one member replaced, returns that member's new value and sets `member`. */
static IrValue *replaced_member(const IrValue *value, const IrValue *base, uint32_t *member)
{
    if (value->op == IR_INSERT && ir_operand(value, 0) == base) {
        *member = value->member;
        return ir_operand(value, 1);
    }
    if (value->op != IR_CONSTRUCT || value->type != base->type)
        return NULL;
    IrValue *replacement = NULL;
    for (uint32_t i = 0; i < value->operand_count; i++) {
        if (is_member_of(ir_operand(value, i), base, i))
            continue;
        if (replacement)
            return NULL;
        replacement = ir_operand(value, i);
        *member = i;
    }
    return replacement;
}

/* The composite that a construction or insertion may be an altered copy of. */
static IrValue *likely_base(const IrValue *value)
{
    if (value->op == IR_INSERT)
        return ir_operand(value, 0);
    for (uint32_t i = 0; value->op == IR_CONSTRUCT && i < MIN(value->operand_count, 2); i++) {
        const IrValue *member = ir_operand(value, i);
        if (member->op == IR_EXTRACT && member->member == i && ir_operand(member, 0)->type == value->type)
            return ir_operand(member, 0);
    }
    return NULL;
}

static Selected *select_insertion(IrShader *shader, const IrValue *value)
{
    IrValue *outermost = likely_base(value);
    uint32_t path[MAX_PATH], depth = 1;
    IrValue *inserted = outermost ? replaced_member(value, outermost, &path[0]) : NULL;
    if (!inserted)
        return NULL;

    const IrValue *base = outermost;
    for (; depth < MAX_PATH && ir_has_one_use(inserted); depth++) {
        const IrValue *inner_base = likely_base(inserted);
        IrValue *inner = inner_base && is_member_of(inner_base, base, path[depth - 1])
                             ? replaced_member(inserted, inner_base, &path[depth])
                             : NULL;
        if (!inner)
            break;
        inserted = inner;
        base = inner_base;
    }

    const IrType *type = value->type;
    for (uint32_t i = 0; i < depth; i++)
        type = ir_member_type(type, path[i]);
    Selected *choice = new_choice(shader, SpvOpCompositeInsert, 2 + depth);
    add_value(choice, inserted, value->type->lanes ? SIGN_OF_RESULT : sign_of(type));
    add_value(choice, outermost, SIGN_OF_RESULT);
    for (uint32_t i = 0; i < depth; i++)
        add_literal(choice, path[i]);
    return choice;
}

static Selected *select_construction(IrShader *shader, const IrValue *construct)
{
    Selected *choice;
    if (!construct->type->lanes) {
        choice = select_insertion(shader, construct);
        if (choice)
            return choice;
        choice = new_choice(shader, SpvOpCompositeConstruct, construct->operand_count);
        for (uint32_t i = 0; i < construct->operand_count; i++)
            add_value(choice, ir_operand(construct, i), sign_of(ir_member_type(construct->type, i)));
        return choice;
    }
    unsigned extractions;
    Selected *concatenation = select_concatenation(shader, construct, &extractions);
    if (!extractions)
        return concatenation;
    choice = select_shuffle(shader, construct);
    if (!choice)
        choice = select_insertion(shader, construct);
    return choice ? choice : concatenation;
}

static Selected *select_extraction(IrShader *shader, const IrValue *extract)
{
    uint32_t path[MAX_PATH], depth = 0;
    path[depth++] = extract->member;
    IrValue *composite = ir_operand(extract, 0);
    for (; composite->op == IR_EXTRACT && depth < MAX_PATH; composite = ir_operand(composite, 0))
        path[depth++] = composite->member;

    Selected *choice = new_choice(shader, SpvOpCompositeExtract, 1 + depth);
    add_value(choice, composite, SIGN_OF_RESULT);
    const IrType *type = composite->type;
    while (depth--) {
        add_literal(choice, path[depth]);
        type = ir_member_type(type, path[depth]);
    }
    if (!composite->type->lanes)
        choice->sign = sign_of(type);
    return choice;
}

Selected *spirv_select_composite(IrShader *shader, const IrValue *value)
{
    switch (value->op) {
    case IR_CONSTRUCT: return select_construction(shader, value);
    case IR_EXTRACT: return select_extraction(shader, value);
    default: return select_insertion(shader, value);
    }
}
