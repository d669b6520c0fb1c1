/* What each shared pass makes of a few toy instructions. */
#include "toy.h"

#include "backend/machine/internal.h"

typedef struct {
    void (*work)(Toy *toy);
    const char *fault; /* part of the failure that it must raise, or NULL */
} Case;

#define VALUES(...)                                                                                          \
    (const MachineValue[])                                                                                   \
    {                                                                                                        \
        __VA_ARGS__, 0                                                                                       \
    }
#define NONE VALUES(0)

static MachineInstruction *emit(Toy *toy, ToyOpcode opcode, unsigned definition_count,
                                const MachineValue *operands)
{
    unsigned count = 0;
    while (operands[count])
        count++;
    MachineInstruction *instruction = toy_emit(&toy->builder, opcode, definition_count, count);
    for (unsigned i = 0; i < count; i++)
        instruction->operands[i] = machine_use(toy->program, operands[i]);
    return instruction;
}

static MachineValue compute(Toy *toy, ToyOpcode opcode, MachineClass class, const MachineValue *operands)
{
    MachineInstruction *instruction = emit(toy, opcode, 1, operands);
    instruction->fields[0] = toy->program->values.count;
    return machine_define(instruction, 0, class);
}

static MachineValue mix(Toy *toy, const MachineValue *operands)
{
    return compute(toy, TOY_MIX, TOY_FULL(1), operands);
}

static void store(Toy *toy, const MachineValue *operands)
{
    emit(toy, TOY_STORE, 0, operands);
}

static MachineValue collect(Toy *toy, const MachineValue *values)
{
    MachineOperand parts[4];
    unsigned count = 0;
    for (; values[count]; count++)
        parts[count] = machine_use(toy->program, values[count]);
    return machine_collect(&toy->builder, TOY_FULL(count), parts, count);
}

static MachineInstruction *definition_of(const Toy *toy, MachineValue value)
{
    return machine_value(toy->program, value)->definition;
}

/* Allocates, sees that the result is the same, and returns the program as text. */
static const char *allocate(Toy *toy)
{
    uint64_t expected = toy_run(toy->program);
    machine_allocate(toy->program);
    assert_int_equal(toy_run(toy->program), expected);
    return toy_text(toy->program);
}

static void assert_order(const Toy *toy, const MachineValue *values)
{
    machine_foreach_instruction (instruction, toy->builder.block) {
        if (instruction->definition_count)
            assert_int_equal(instruction->definitions->value, *values++);
    }
    assert_int_equal(*values, 0);
}

/* ---- Allocation ---- */

static void parts_are_computed_where_their_vector_needs_them(Toy *toy)
{
    MachineValue z = mix(toy, NONE);
    MachineValue other = mix(toy, NONE);
    MachineValue x = mix(toy, VALUES(other));
    MachineValue y = mix(toy, VALUES(other, x));
    MachineValue texel[4];
    machine_split(&toy->builder, compute(toy, TOY_SAMPLE, TOY_FULL(4), VALUES(collect(toy, VALUES(x, y, z)))),
                  TOY_FULL(1), texel);
    store(toy, VALUES(other, collect(toy, VALUES(texel[0], texel[1], mix(toy, VALUES(texel[2], texel[3]))))));
    assert_lacks(allocate(toy), "move");
}

/* Returns the loop's only block, whose phis count two rounds and then hold `first` and `second`. */
static MachineBlock *start_loop(Toy *toy, MachineValue *first, MachineValue *second)
{
    MachineOperand starts[3] = {machine_constant(2, 1), machine_use(toy->program, *first),
                                machine_use(toy->program, *second)};
    MachineBlock *header = machine_new_block(toy->program);
    machine_add_edges(toy->builder.block, header);
    machine_place_block(header);
    toy->builder.block = header;
    MachineValue *results[3] = {&(MachineValue){0}, first, second};
    for (unsigned i = 0; i < 3; i++) {
        MachineInstruction *phi = machine_emit(&toy->builder, MACHINE_PHI, 1, 2);
        phi->operands[0] = starts[i];
        *results[i] = machine_define(phi, 0, i ? TOY_FULL(1) : TOY_UNIFORM(1));
    }
    return header;
}

static void end_loop(Toy *toy, MachineBlock *header, MachineValue first, MachineValue second)
{
    MachineValue rounds =
        compute(toy, TOY_DECREMENT, TOY_UNIFORM(1), VALUES(header->first->definitions->value));
    header->first->operands[1] = machine_use(toy->program, rounds);
    header->first->next->operands[1] = machine_use(toy->program, first);
    header->first->next->next->operands[1] = machine_use(toy->program, second);
    MachineInstruction *branch = emit(toy, TOY_JUMP_IF_CLEAR, 0, VALUES(rounds));
    branch->fields[0] = UINT16_MAX;
    for (unsigned i = 0; i < 2; i++) {
        toy->builder.block = branch->target = machine_new_block(toy->program);
        machine_place_block(toy->builder.block);
        machine_add_edges(header, toy->builder.block);
        if (i == 0) {
            emit(toy, TOY_JUMP, 0, NONE)->target = header;
            machine_add_edges(toy->builder.block, header);
        }
    }
}

static void values_that_pass_a_block_neither_arrive_nor_depart(Toy *toy)
{
    MachineProgram *program = toy->program;
    MachineValue values[3 * MACHINE_SET_WORD_BITS];
    for (unsigned i = 0; i < ARRAY_SIZE(values); i++)
        values[i] = mix(toy, NONE);
    MachineBlock *top = toy->builder.block;
    MachineBlock *bypassed = machine_new_block(program);
    MachineBlock *bottom = machine_new_block(program);
    machine_place_block(bypassed);
    machine_place_block(bottom);
    machine_add_edge(top, bypassed, MACHINE_LINEAR);
    machine_add_edge(bypassed, bottom, MACHINE_LINEAR);
    machine_add_edge(top, bottom, MACHINE_LOGICAL);
    toy->builder.block = bottom;
    for (unsigned i = 0; i < ARRAY_SIZE(values); i++)
        store(toy, VALUES(values[i]));

    machine_compute_liveness(program);
    Words live = machine_set_list(program, &bottom->live_in, NULL);
    assert_int_equal(live.count, ARRAY_SIZE(values));
    assert_memory_equal(live.items, values, sizeof values);
    assert_int_equal(top->exit_demand.units[TOY_VECTOR], 2 * ARRAY_SIZE(values));
    assert_int_equal(machine_departing_values(top).count, 0);
    assert_int_equal(machine_arriving_values(bottom).count, 0);
}

static void a_loop_keeps_its_values_in_place(Toy *toy)
{
    MachineValue a = mix(toy, NONE);
    MachineValue b = mix(toy, NONE);
    MachineBlock *header = start_loop(toy, &a, &b);
    MachineValue temporary = mix(toy, VALUES(a, b));
    MachineValue next_b = mix(toy, VALUES(temporary));
    MachineValue next_a = mix(toy, VALUES(temporary));
    end_loop(toy, header, next_a, next_b);
    store(toy, VALUES(next_a, next_b));
    /* The one move sets the counter. */
    assert_count(allocate(toy), "move", 1);
}

static void phis_that_trade_places_become_one_swap(Toy *toy)
{
    MachineValue a = mix(toy, NONE);
    MachineValue b = mix(toy, NONE);
    MachineBlock *header = start_loop(toy, &a, &b);
    store(toy, VALUES(a, b));
    end_loop(toy, header, b, a);
    const char *text = allocate(toy);
    assert_count(text, "swap", 1);
    assert_count(text, "move", 1);
}

static void a_tied_operand_is_copied_only_if_it_lives_on(Toy *toy)
{
    MachineValue kept = mix(toy, NONE);
    MachineValue first = mix(toy, VALUES(kept));
    MachineValue second = mix(toy, VALUES(first));
    definition_of(toy, first)->definitions->tie = definition_of(toy, second)->definitions->tie = 1;
    store(toy, VALUES(kept, second));
    assert_count(allocate(toy), "move", 1);
}

static void a_flag_leaves_its_register_and_comes_back(Toy *toy)
{
    MachineValue flags[2];
    for (unsigned i = 0; i < 2; i++) {
        flags[i] = compute(toy, TOY_MIX, TOY_UNIFORM(1), NONE);
        definition_of(toy, flags[i])->definitions->is_fixed = true;
        definition_of(toy, flags[i])->definitions->reg = TOY_FLAG;
    }
    for (unsigned i = 2; i--;)
        toy_emit(&toy->builder, TOY_STORE, 0, 1)->operands[0] =
            machine_use_fixed(toy->program, flags[i], TOY_FLAG);
    const char *text = allocate(toy);
    assert_contains(text, "s0 = move s200");
    assert_contains(text, "s200 = move s0");
    assert_count(text, "move", 2);
}

static void values_move_to_make_room_for_a_vector(Toy *toy)
{
    MachineValue parts[4];
    machine_split(&toy->builder, compute(toy, TOY_MIX, TOY_FULL(4), NONE), TOY_FULL(1), parts);
    store(toy, VALUES(compute(toy, TOY_MIX, TOY_FULL(2), NONE), parts[0], parts[2]));
    assert_count(allocate(toy), "move", 1);
    assert_int_equal(toy->program->used.units[TOY_VECTOR], 8);
}

static void the_value_needed_last_is_spilled_and_a_constant_made_again(Toy *toy)
{
    MachineValue constant = machine_copy(&toy->builder, TOY_FULL(1), machine_constant(7, 2));
    MachineValue late = mix(toy, VALUES(constant));
    store(toy, VALUES(mix(toy, NONE), mix(toy, NONE), mix(toy, NONE)));
    store(toy, VALUES(late, constant));
    toy->program->limit.units[TOY_VECTOR] = 7;
    const char *text = allocate(toy);
    assert_count(text, "save", 1);
    assert_count(text, "restore", 1);
    assert_count(text, "move 0x7", 2);
    assert_int_equal(toy->program->spill_area.units[TOY_VECTOR], 2);
}

static void a_limit_below_one_instruction_is_refused(Toy *toy)
{
    store(toy, VALUES(mix(toy, NONE), mix(toy, NONE), mix(toy, NONE)));
    toy->program->limit.units[TOY_VECTOR] = 4;
    machine_allocate(toy->program);
}

/* ---- Scheduling ---- */

static void run_in_budget(const Toy *toy, MachinePass *pass, MachineDemand budget)
{
    toy->program->budget = budget;
    machine_compute_liveness(toy->program);
    pass(toy->program);
}

static void independent_chains_fill_each_others_delays(Toy *toy)
{
    MachineValue a = mix(toy, NONE);
    MachineValue after_a = mix(toy, VALUES(a));
    MachineValue b = mix(toy, NONE);
    MachineValue after_b = mix(toy, VALUES(b));
    store(toy, VALUES(after_a, after_b));
    run_in_budget(toy, machine_schedule, toy->program->limit);
    assert_order(toy, VALUES(a, b, after_a, after_b));
}

static void samples_form_a_clause_as_far_as_the_budget_allows(Toy *toy)
{
    MachineValue samples[3];
    MachineValue sums[4] = {0};
    for (unsigned i = 0; i < 3; i++) {
        samples[i] = compute(toy, TOY_SAMPLE, TOY_FULL(4), NONE);
        sums[i + 1] = mix(toy, VALUES(samples[i], sums[i]));
    }
    store(toy, VALUES(sums[3]));
    run_in_budget(toy, machine_schedule, (MachineDemand){{22}});
    assert_order(toy, VALUES(samples[0], samples[1], sums[1], samples[2], sums[2], sums[3]));
    run_in_budget(toy, machine_schedule, (MachineDemand){{32}});
    assert_order(toy, VALUES(samples[0], samples[1], samples[2], sums[1], sums[2], sums[3]));
}

static void a_load_stays_behind_a_store(Toy *toy)
{
    MachineValue stored = mix(toy, NONE);
    store(toy, VALUES(stored));
    MachineValue loaded = compute(toy, TOY_LOAD, TOY_FULL(1), NONE);
    MachineValue sampled = compute(toy, TOY_SAMPLE, TOY_FULL(1), NONE);
    store(toy, VALUES(loaded, sampled));
    run_in_budget(toy, machine_schedule, toy->program->limit);
    assert_order(toy, VALUES(sampled, stored, loaded));
}

static void early_loads_sink_to_their_uses(Toy *toy)
{
    MachineValue samples[4];
    for (unsigned i = 0; i < 4; i++)
        samples[i] = compute(toy, TOY_SAMPLE, TOY_FULL(4), NONE);
    for (unsigned i = 0; i < 4; i++)
        store(toy, VALUES(samples[i]));
    run_in_budget(toy, machine_reduce_demand, (MachineDemand){{32}});
    assert_int_equal(toy->program->demand.units[TOY_VECTOR], 32);
    run_in_budget(toy, machine_reduce_demand, (MachineDemand){{31}});
    assert_int_equal(toy->program->demand.units[TOY_VECTOR], 8);
}

/* ---- Cleaning up ---- */

static void equal_work_is_shared_but_loads_are_not(Toy *toy)
{
    for (unsigned i = 0; i < 2; i++) {
        MachineValue address = machine_define(emit(toy, TOY_MIX, 1, NONE), 0, TOY_FULL(1));
        store(toy, VALUES(machine_define(emit(toy, TOY_LOAD, 1, VALUES(address)), 0, TOY_FULL(1))));
    }
    machine_number_values(toy->program);
    assert_count(toy_text(toy->program), "mix", 1);
    assert_count(toy_text(toy->program), "load %1", 2);
}

static void a_dead_cycle_of_phis_goes(Toy *toy)
{
    MachineValue a = machine_add_input(toy->program, TOY_FULL(1), MACHINE_NO_REGISTER);
    MachineValue b = mix(toy, NONE);
    MachineBlock *header = start_loop(toy, &a, &b);
    end_loop(toy, header, mix(toy, VALUES(b)), mix(toy, VALUES(a)));
    machine_remove_dead_code(toy->program);
    assert_lacks(toy_text(toy->program), "v*2");
    assert_count(toy_text(toy->program), "phi", 1);
}

/* ---- The checkers ---- */

static void a_use_before_its_definition_is_found(Toy *toy)
{
    store(toy, VALUES(machine_new_value(toy->program, TOY_FULL(1))));
    machine_check(toy->program, "this");
}

static void a_collect_of_the_wrong_size_is_found(Toy *toy)
{
    machine_collect(&toy->builder, TOY_FULL(2), (MachineOperand[]){machine_constant(0, 2)}, 1);
    machine_check(toy->program, "this");
}

static void two_live_values_in_one_register_are_found(Toy *toy)
{
    store(toy, VALUES(mix(toy, NONE), mix(toy, NONE)));
    machine_check_allocation(toy->program);
}

static void work_on(Toy *toy, void *argument)
{
    ((const Case *)argument)->work(toy);
    machine_check(toy->program, "the test");
}

static void run_case(void **state)
{
    const Case *test = *state;
    const char *fault = toy_try(work_on, *state);
    if (test->fault)
        assert_contains(fault ? fault : "", test->fault);
    else if (fault)
        fail_msg("%s", fault);
}

#define FAILING(function, fault)                                                                             \
    {                                                                                                        \
#function, run_case, NULL, NULL, &(Case)                                                             \
        {                                                                                                    \
            function, fault                                                                                  \
        }                                                                                                    \
    }
#define PASSING(function) FAILING(function, NULL)

int main(void)
{
    const struct CMUnitTest tests[] = {
        PASSING(parts_are_computed_where_their_vector_needs_them),
        PASSING(values_that_pass_a_block_neither_arrive_nor_depart),
        PASSING(a_loop_keeps_its_values_in_place),
        PASSING(phis_that_trade_places_become_one_swap),
        PASSING(a_tied_operand_is_copied_only_if_it_lives_on),
        PASSING(a_flag_leaves_its_register_and_comes_back),
        PASSING(values_move_to_make_room_for_a_vector),
        PASSING(the_value_needed_last_is_spilled_and_a_constant_made_again),
        FAILING(a_limit_below_one_instruction_is_refused, "more registers than the limit"),
        PASSING(independent_chains_fill_each_others_delays),
        PASSING(samples_form_a_clause_as_far_as_the_budget_allows),
        PASSING(a_load_stays_behind_a_store),
        PASSING(early_loads_sink_to_their_uses),
        PASSING(equal_work_is_shared_but_loads_are_not),
        PASSING(a_dead_cycle_of_phis_goes),
        FAILING(a_use_before_its_definition_is_found, "%1 is not defined"),
        FAILING(a_collect_of_the_wrong_size_is_found, "parts that do not add up"),
        FAILING(two_live_values_in_one_register_are_found, "an operand without its value"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
