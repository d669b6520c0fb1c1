#include "toy.h"

typedef struct {
    const char *name;
    uint16_t flags, reads, writes;
} ToyInfo;

static const ToyInfo opcodes[] = {
    [TOY_MIX] = {"mix", 0, 0, 0},
    [TOY_SAMPLE] = {"sample", 0, 0, 0},
    [TOY_LOAD] = {"load", 0, TOY_MEMORY, 0},
    [TOY_STORE] = {"store", 0, TOY_MASK, TOY_MEMORY},
    [TOY_DECREMENT] = {"decrement", 0, 0, 0},
    [TOY_BALLOT] = {"ballot", MACHINE_CONVERGENT, 0, 0},
    [TOY_IF] = {"if", MACHINE_LOGICAL_END, 0, TOY_MASK},
    [TOY_ELSE] = {"else", MACHINE_LOGICAL_START, 0, TOY_MASK},
    [TOY_END_IF] = {"end_if", MACHINE_LOGICAL_START, 0, TOY_MASK},
    [TOY_LOOP] = {"loop", MACHINE_BARRIER, 0, 0},
    [TOY_BREAK] = {"break", MACHINE_LOGICAL_END, 0, TOY_MASK},
    [TOY_END_LOOP] = {"end_loop", MACHINE_LOGICAL_START, 0, TOY_MASK},
    [TOY_JUMP] = {"jump", MACHINE_TERMINATOR, 0, 0},
    [TOY_JUMP_IF_CLEAR] = {"jump_if_clear", MACHINE_TERMINATOR, 0, 0},
    [TOY_MOVE] = {"move", 0, 0, 0},
    [TOY_SWAP] = {"swap", 0, 0, 0},
    [TOY_SPILL] = {"save", 0, 0, TOY_MEMORY},
    [TOY_RELOAD] = {"restore", 0, TOY_MEMORY, 0},
};

MachineInstruction *toy_emit(MachineBuilder *builder, ToyOpcode opcode, unsigned definition_count,
                             unsigned operand_count)
{
    MachineInstruction *instruction = machine_emit(builder, opcode, definition_count, operand_count);
    instruction->flags = opcodes[opcode].flags;
    instruction->reads = opcodes[opcode].reads;
    instruction->writes = opcodes[opcode].writes;
    return instruction;
}

static const char *opcode_name(unsigned opcode)
{
    return opcodes[opcode].name;
}

static MachineTiming timing(const MachineInstruction *instruction)
{
    if (instruction->opcode == TOY_SAMPLE || instruction->opcode == TOY_LOAD)
        return (MachineTiming){.issue = 1, .latency = 40, .clause = 1, .queue = 1, .is_asynchronous = true};
    return (MachineTiming){.issue = 1, .latency = 3};
}

static unsigned headroom(const MachineProgram *program, unsigned file, unsigned demand)
{
    (void)program;
    return file == TOY_VECTOR ? (demand + 7) / 8 * 8 : demand;
}

static MachineDefinition definition_of(MachineOperand reg)
{
    return machine_register_definition(reg.file, reg.reg, reg.size);
}

static void assert_movable(MachineOperand operand)
{
    assert_in_range(operand.size, 1, 2);
    assert_true(!machine_is_register(&operand) || operand.reg % operand.size == 0);
}

static void move(MachineBuilder *builder, MachineOperand to, MachineOperand from)
{
    assert_movable(to);
    assert_movable(from);
    MachineInstruction *instruction = toy_emit(builder, TOY_MOVE, 1, 1);
    instruction->definitions[0] = definition_of(to);
    instruction->operands[0] = from;
}

static void swap(MachineBuilder *builder, MachineOperand a, MachineOperand b)
{
    assert_movable(a);
    assert_movable(b);
    MachineInstruction *instruction = toy_emit(builder, TOY_SWAP, 2, 2);
    instruction->definitions[0] = definition_of(a);
    instruction->definitions[1] = definition_of(b);
    instruction->operands[0] = b;
    instruction->operands[1] = a;
}

static void spill(MachineBuilder *builder, MachineOperand reg, uint32_t slot)
{
    MachineInstruction *instruction = toy_emit(builder, TOY_SPILL, 0, 1);
    instruction->operands[0] = reg;
    instruction->fields[0] = slot;
}

static void reload(MachineBuilder *builder, MachineOperand reg, uint32_t slot)
{
    MachineInstruction *instruction = toy_emit(builder, TOY_RELOAD, 1, 0);
    instruction->definitions[0] = definition_of(reg);
    instruction->fields[0] = slot;
}

static const MachineTarget target = {
    .files = {[TOY_VECTOR] = {"v", 384, 16, 2, false}, [TOY_SCALAR] = {"s", TOY_HINTED, 16, 2, true}},
    .execution_mask = TOY_MASK,
    .opcode_name = opcode_name,
    .timing = timing,
    .headroom = headroom,
    .move = move,
    .swap = swap,
    .spill = spill,
    .reload = reload,
};

typedef struct {
    Toy toy;
    void (*work)(Toy *toy, void *argument);
    void *argument;
} Attempt;

static void run_attempt(void *argument)
{
    Attempt *attempt = argument;
    Toy *toy = &attempt->toy;
    toy->program = machine_new_program(&toy->job, &target);
    toy->builder = (MachineBuilder){.program = toy->program, .block = toy->program->blocks.items[0]};
    attempt->work(toy, attempt->argument);
}

const char *toy_try(void (*work)(Toy *toy, void *argument), void *argument)
{
    Attempt attempt = {.work = work, .argument = argument};
    Toy *toy = &attempt.toy;
    toy->arena.failure = toy->scratch.failure = &toy->failure;
    toy->shader = (IrShader){.arena = &toy->arena, .scratch = &toy->scratch};
    toy->optimizer.check = true;
    toy->job = (BackendJob){.shader = &toy->shader, .optimizer = &toy->optimizer};
    bool has_succeeded = failure_guard(&toy->failure, run_attempt, &attempt);
    arena_free(&toy->arena);
    arena_free(&toy->scratch);
    return has_succeeded ? NULL : test_format("%s", toy->failure.reason);
}

const char *toy_text(const MachineProgram *program)
{
    Text text = {.arena = program->arena};
    machine_print(&text, program);
    return text_string(&text);
}
