/* Varyings between two neighbouring stages. No variable is removed, so the interfaces match as before. */
#include "ir/float_bits.h"
#include "opt/passes.h"
#include "opt/variables.h"

#include <math.h>

enum { MOST_LOCATIONS = 256, ALL_COMPONENTS = 0xf };

/* Where a variable lies in the interface. One whose place is not plain covers every location. */
typedef struct {
    uint32_t first, end;
    uint8_t components;
} Place;

static uint64_t count_locations(const IrType *type)
{
    if (type->lanes)
        return type->bit_size == 64 && type->lanes > 2 ? 2 : 1;
    if (!type->length)
        return MOST_LOCATIONS;
    if (type->kind != IR_TYPE_STRUCT)
        return MIN(type->length * count_locations(type->element), MOST_LOCATIONS);
    uint64_t count = 0;
    for (uint32_t i = 0; i < type->length && count < MOST_LOCATIONS; i++) {
        bool is_placed = ir_find_decoration(type->annotations, i, SpvDecorationLocation);
        count += is_placed ? MOST_LOCATIONS : count_locations(type->members[i]);
    }
    return count;
}

static bool has_decoration(const IrValue *variable, SpvDecoration kind)
{
    return ir_find_decoration(variable->annotations, IR_NO_MEMBER, kind);
}

/* Whether the variable is an array with an element for each vertex or primitive. */
static bool is_arrayed(const IrValue *variable, VkrefitStage stage)
{
    if (has_decoration(variable, SpvDecorationPatch))
        return false;
    if (variable->type->storage == SpvStorageClassOutput)
        return stage == VKREFIT_STAGE_TESS_CONTROL || stage == VKREFIT_STAGE_MESH;
    return stage != VKREFIT_STAGE_FRAGMENT || has_decoration(variable, SpvDecorationPerVertexKHR);
}

static bool is_varying(const IrValue *variable, SpvStorageClass storage)
{
    const IrAnnotations *members = ir_innermost_element(variable->type->element)->annotations;
    return variable->type->storage == storage && variable->uses &&
           !has_decoration(variable, SpvDecorationBuiltIn) &&
           !ir_find_decoration(members, 0, SpvDecorationBuiltIn);
}

static Place place_of(const IrValue *variable, VkrefitStage stage)
{
    const IrType *type = variable->type->element;
    if (type->kind == IR_TYPE_ARRAY && is_arrayed(variable, stage))
        type = type->element;
    uint64_t first =
        ir_decoration_literal(variable->annotations, IR_NO_MEMBER, SpvDecorationLocation, MOST_LOCATIONS);
    uint64_t end = first + count_locations(type);
    if (end >= MOST_LOCATIONS)
        return (Place){0, MOST_LOCATIONS, ALL_COMPONENTS};
    uint32_t component =
        ir_decoration_literal(variable->annotations, IR_NO_MEMBER, SpvDecorationComponent, 0);
    bool is_plain = type->lanes && type->bit_size <= 32 && component < 4;
    return (Place){first, end, is_plain ? ((1U << type->lanes) - 1) << component : ALL_COMPONENTS};
}

static VkrefitStage stage_of(const IrShader *shader)
{
    return shader->entry_points.items[0].stage;
}

/* ---- Outputs that are not read ---- */

static void remove_stores(IrValue *variable)
{
    ir_foreach_use (use, variable) {
        IrValue *user = use->user;
        while (user->uses)
            ir_remove(user->uses->user);
        ir_remove(user);
    }
}

bool opt_remove_unread_outputs(IrShader *producer, const IrShader *consumer, const Optimizer *optimizer)
{
    (void)optimizer;
    /* Transform feedback and a passthrough geometry shader both read with no instruction. */
    if (ir_find_mode(&producer->entry_points.items[0], SpvExecutionModeXfb) ||
        ir_has_capability(consumer, SpvCapabilityGeometryShaderPassthroughNV))
        return false;
    uint8_t read[MOST_LOCATIONS] = {0};
    for (uint32_t i = 0; i < consumer->variables.count; i++) {
        const IrValue *input = consumer->variables.items[i];
        Place place =
            is_varying(input, SpvStorageClassInput) ? place_of(input, stage_of(consumer)) : (Place){0};
        for (uint32_t location = place.first; location < place.end; location++)
            read[location] |= place.components;
    }

    bool progress = false;
    for (uint32_t i = 0; i < producer->variables.count; i++) {
        IrValue *output = producer->variables.items[i];
        if (!is_varying(output, SpvStorageClassOutput))
            continue;
        Place place = place_of(output, stage_of(producer));
        VariableUses uses = opt_survey_variable(output);
        bool is_read = uses.escapes || uses.whole_loads || uses.partial_loads;
        for (uint32_t location = place.first; location < place.end; location++)
            is_read |= (read[location] & place.components) != 0;
        if (!is_read) {
            remove_stores(output);
            progress = true;
        }
    }
    return progress;
}

/* ---- Constant outputs ---- */

/* The constant that every store gives `output`, or NULL. */
static IrValue *only_constant(const IrValue *output)
{
    IrValue *constant = output->operand_count ? ir_operand(output, 0) : NULL;
    ir_foreach_use (use, output) {
        if (use->user->op != IR_STORE || (constant && ir_operand(use->user, 1) != constant))
            return NULL;
        constant = ir_operand(use->user, 1);
    }
    return constant && constant->op == IR_CONSTANT && constant->type->lanes ? constant : NULL;
}

/* Interpolating a constant may be off by a rounding, unless it is zero, and need not keep an infinity. */
static bool arrives_unchanged(const IrValue *input, const IrValue *constant, const Optimizer *optimizer)
{
    if (constant->type->scalar_kind != IR_TYPE_FLOAT || has_decoration(input, SpvDecorationFlat))
        return true;
    for (unsigned lane = 0; lane < constant->type->lanes; lane++) {
        uint64_t bits = ir_lane_bits(constant, lane);
        if (optimizer->freedoms ? !isfinite(ir_float_from_bits(bits, constant->type->bit_size)) : bits != 0)
            return false;
    }
    return true;
}

static bool give_constant(IrShader *consumer, IrValue *input, const IrValue *constant)
{
    const IrType *type = input->type->element->signless;
    if (type->lanes != constant->type->lanes || type->bit_size != constant->type->bit_size ||
        type->scalar_kind != constant->type->scalar_kind || opt_survey_variable(input).escapes)
        return false;
    IrValue *lanes[IR_MAX_LANES];
    const IrType *lane_type = ir_vector_type(consumer, type->scalar_kind, type->bit_size, 1);
    for (unsigned lane = 0; lane < type->lanes; lane++)
        lanes[lane] = ir_constant(consumer, lane_type, ir_lane_bits(constant, lane));
    return opt_fold_loads(input, type->lanes == 1 ? lanes[0] : ir_composite_constant(consumer, type, lanes));
}

bool opt_take_constant_inputs(IrShader *consumer, const IrShader *producer, const Optimizer *optimizer)
{
    const IrValue *constants[MOST_LOCATIONS][4] = {0};
    for (uint32_t i = 0; i < producer->variables.count; i++) {
        const IrValue *output = producer->variables.items[i];
        const IrValue *constant = is_varying(output, SpvStorageClassOutput) ? only_constant(output) : NULL;
        Place place = constant ? place_of(output, stage_of(producer)) : (Place){0};
        if (place.end == place.first + 1 && constant->type->bit_size <= 32)
            constants[place.first][__builtin_ctz(place.components)] = constant;
    }

    bool progress = false;
    for (uint32_t i = 0; i < consumer->variables.count; i++) {
        IrValue *input = consumer->variables.items[i];
        Place place =
            is_varying(input, SpvStorageClassInput) ? place_of(input, stage_of(consumer)) : (Place){0};
        const IrValue *constant =
            place.end == place.first + 1 ? constants[place.first][__builtin_ctz(place.components)] : NULL;
        if (constant && arrives_unchanged(input, constant, optimizer))
            progress |= give_constant(consumer, input, constant);
    }
    return progress;
}
