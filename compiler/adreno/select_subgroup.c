/* Instruction selection: what reads other fibers of the quad or the wave. */
#include "adreno/select.h"

static MachineInstruction *emit_exchange(Selector *selector, AdrenoInstruction form, MachineOperand first,
                                         MachineOperand second)
{
    MachineInstruction *instruction = select_emit(selector, form, 1, 2, (MachineOperand[]){first, second});
    instruction->reads = ORDER_FIBERS;
    instruction->flags = MACHINE_CONVERGENT;
    return instruction;
}

/* Category 5 with one component and no descriptor. */
static MachineOperand select_texture_unit(Selector *selector, AdrenoOpcode opcode, AdrenoType type,
                                          const IrValue *source, MachineOperand second)
{
    if (adreno_format(opcode) == FORMAT_QUAD && !selector->generator->chip->has_fiber_id)
        lower_refuse(selector->generator->shader, "GroupNonUniformQuad");
    AdrenoInstruction form = {.opcode = opcode, .type = type, .write_mask = 1};
    MachineInstruction *instruction =
        emit_exchange(selector, form, select_register(selector, source), second);
    MachineOperand result = select_define(selector, instruction, FULL);
    /* These become two instructions, and the second reads the source again. */
    instruction->definitions[0].is_early = opcode == OP_DSXPP || opcode == OP_DSYPP;
    return result;
}

static MachineOperand select_sample_position(Selector *selector, const IrValue *value)
{
    unsigned component = lower_literal(value, 0);
    AdrenoInstruction form = {.opcode = OP_RGETPOS, .type = TYPE_F32, .write_mask = 1U << component};
    MachineOperand sample = select_register(selector, ir_operand(value, 0));
    MachineInstruction *instruction = emit_exchange(selector, form, sample, select_absent());
    MachineOperand from_centre = select_define_lanes(selector, instruction, FULL, component + 1)[component];
    return select_alu(selector, OP_ADD_F, FULL, from_centre, machine_constant(FLOAT_ONE_HALF, FULL));
}

static MachineOperand select_sequence(Selector *selector, const IrValue *value, AdrenoOpcode opcode,
                                      MachineOperand first, MachineOperand second)
{
    AdrenoInstruction form = {opcode, .destination.is_half = select_width(value) == HALF};
    MachineInstruction *instruction = emit_exchange(selector, form, first, second);
    select_set_lanes(selector, value,
                     select_define_lanes(selector, instruction, select_width(value), value->type->lanes));
    return selector->operands[value->index];
}

static MachineOperand select_read_lane(Selector *selector, const IrValue *value)
{
    MachineOperand source = select_register(selector, ir_operand(value, 0));
    MachineOperand lane = select_operand(selector, ir_operand(value, 1));
    if (lane.kind == MACHINE_OPERAND_CONSTANT)
        lane.bits %= adreno_double_wave_size(selector->generator->chip);
    else
        lane = select_address(
            selector, REGISTER_A0,
            select_in_register(selector, select_resized(selector, ir_operand(value, 1), HALF)));
    return select_sequence(selector, value, OP_READ_FIBER, source, lane);
}

static MachineOperand select_broadcast_up(Selector *selector, const IrValue *value)
{
    AdrenoInstruction form = {OP_BRCST, .type = TYPE_U32, .mode = __builtin_ctz(lower_literal(value, 0)) - 1,
                              .write_mask = 1};
    MachineOperand source = select_register(selector, ir_operand(value, 0));
    MachineOperand otherwise = select_operand(selector, ir_operand(value, 1));
    otherwise =
        machine_use(selector->program, machine_copy(&selector->builder, adreno_class(FULL, 1), otherwise));
    MachineInstruction *broadcast = emit_exchange(selector, form, source, otherwise);
    MachineOperand result = select_define(selector, broadcast, FULL);
    broadcast->definitions->tie = 2;
    return result;
}

static MachineOperand select_scan(Selector *selector, const IrValue *value)
{
    IrOp op = lower_literal(value, 0);
    bool is_exclusive = lower_literal(value, 1) == LOWER_EXCLUSIVE_SCAN;
    AdrenoInstruction form = {lower_literal(value, 1) == LOWER_REDUCE ? OP_REDUCE : OP_SCAN,
                              .mode = select_opcode_of(op), .offset = (int32_t)lower_identity(op, 32)};
    MachineOperand inclusive = select_register(selector, ir_operand(value, 0));
    MachineInstruction *scan =
        emit_exchange(selector, form, inclusive,
                      is_exclusive ? select_register(selector, ir_operand(value, 1)) : select_absent());
    MachineOperand result = select_define_lanes(selector, scan, FULL, 1 + is_exclusive)[is_exclusive];
    scan->definitions->is_early = true;
    return result;
}

MachineOperand select_fiber_operation(Selector *selector, const IrValue *value)
{
    static const AdrenoOpcode derivatives[2][2] = {{OP_DSX, OP_DSXPP}, {OP_DSY, OP_DSYPP}};
    static const AdrenoOpcode swaps[] = {[1] = OP_QUAD_HORIZ, [2] = OP_QUAD_VERT, [3] = OP_QUAD_DIAG};
    const IrValue *source = value->operand_count ? ir_operand(value, 0) : NULL;
    uint32_t literal = lower_literal(value, 0);
    MachineOperand none = select_absent();
    switch (lower_id(value)) {
    case LOWER_SAMPLE_POSITION: return select_sample_position(selector, value);
    case LOWER_DERIVATIVE:
        return select_texture_unit(selector, derivatives[literal][lower_literal(value, 1)], TYPE_F32, source,
                                   none);
    case LOWER_QUAD_SWAP: return select_texture_unit(selector, swaps[literal], TYPE_U32, source, none);
    case LOWER_QUAD_BROADCAST:
        return select_texture_unit(selector, OP_QUAD_BRCST, TYPE_U32, source,
                                   select_in_register(selector, machine_constant(literal, FULL)));
    case ADRENO_SHUFFLE: {
        AdrenoInstruction form = {.opcode = OP_SHFL, .type = TYPE_U32, .mode = literal};
        MachineOperand distance = value->operand_count > 1 ? select_register(selector, ir_operand(value, 1))
                                                           : machine_constant(lower_literal(value, 1), FULL);
        return select_define(
            selector, emit_exchange(selector, form, select_register(selector, source), distance), FULL);
    }
    case ADRENO_BROADCAST_UP: return select_broadcast_up(selector, value);
    case ADRENO_SCAN: return select_scan(selector, value);
    case LOWER_ELECT: return select_sequence(selector, value, OP_ELECT, none, none);
    case LOWER_ANY:
        return select_sequence(selector, value, OP_ANY, select_predicate(selector, source, true), none);
    case LOWER_ALL:
        return select_sequence(selector, value, OP_ALL, select_predicate(selector, source, true), none);
    case LOWER_BALLOT:
        return select_sequence(selector, value, OP_BALLOT, select_predicate(selector, source, true), none);
    case LOWER_READ_FIRST:
        return select_sequence(selector, value, OP_READ_FIRST, select_register(selector, source), none);
    case LOWER_READ_LANE:
        if (selector->generator->chip->has_fiber_id)
            return select_read_lane(selector, value);
        /* Here the second operand says whether the fiber is the one: see adreno_prepare(). */
        MachineOperand data = select_register(selector, source);
        return select_sequence(selector, value, OP_READ_IF, data,
                               select_predicate(selector, ir_operand(value, 1), true));
    default: ir_unsupported(selector->generator->shader, "%s", value->intrinsic->info->name);
    }
}
