/* The IR's printer, checker, block order and types. */
#include "ir/builder.h"
#include "ir/cfg.h"
#include "ir/check.h"
#include "ir/print.h"
#include "suites.h"

static IrShader *diamond(void)
{
    return test_read(compute_module("", "", "",
                                    "%x = OpLoad %uint %word\n %big = OpUGreaterThan %bool %x %uint_2\n"
                                    "OpSelectionMerge %join None\n OpBranchConditional %big %then %join\n"
                                    "%then = OpLabel\n %sum = OpIAdd %uint %x %uint_1\n OpBranch %join\n"
                                    "%join = OpLabel\n %y = OpPhi %uint %sum %then %uint_0 %entry\n"
                                    "OpStore %word %y\n OpReturn"));
}

TEST(the_printer_shows_blocks_and_values)
{
    assert_contains(ir_print(diamond()), "b0: selection merge b2\n"
                                         "    %2:i32* = access %1, 0\n"
                                         "    %3:i32 = load %2\n"
                                         "    %4:bool = ult 2, %3\n"
                                         "    branch %4 -> b1, b2\n"
                                         "b1:\n"
                                         "    %5:i32 = iadd %3, 1\n"
                                         "    jump -> b2\n"
                                         "b2:\n"
                                         "    %6:i32 = phi b0: 0, b1: %5\n"
                                         "    store %2, %6\n"
                                         "    return\n");
}

static void run_checker(void *shader)
{
    ir_check(shader, "damage");
}

static const char *complaint(IrShader *shader)
{
    Failure *failure = arena_new(test_arena(), Failure);
    shader->arena->failure = failure;
    assert_false(failure_guard(failure, run_checker, shader));
    assert_int_equal(failure->status, VKREFIT_FAILED);
    return failure->reason;
}

static IrValue *first_of(const IrShader *shader, uint32_t block)
{
    return shader->functions->blocks.items[block]->first;
}

TEST(the_checker_finds_each_kind_of_damage)
{
    IrShader *shader = diamond();
    ir_set_operand(first_of(shader, 2)->next, 1, first_of(shader, 1));
    assert_contains(complaint(shader), "after damage: store in b2 uses a value that does not dominate it");

    shader = diamond();
    ir_remove(first_of(shader, 1));
    assert_contains(complaint(shader), "phi in b2 uses a removed value");

    shader = diamond();
    ir_set_operand(first_of(shader, 1), 1, ir_float_constant(shader, ir_float_type(shader, 32), 1));
    assert_contains(complaint(shader), "iadd in b1 has the wrong operands or type");

    shader = diamond();
    ir_remove(first_of(shader, 2)->block->last);
    assert_contains(complaint(shader), "terminator");
}

TEST(phis_follow_their_edges)
{
    IrShader *shader = diamond();
    IrBlock *entry = first_of(shader, 0)->block, *then = first_of(shader, 1)->block;
    ir_remove_terminator(entry);
    ir_jump(entry, then);
    ir_check(shader, "removing an edge");
    assert_contains(ir_print(shader), "= phi b1: %");
    assert_lacks(ir_print(shader), "selection");
}

TEST(blocks_know_their_constructs)
{
    IrShader *shader = test_read(
        test_glsl("comp", "layout(binding = 0) buffer B { int x; };"
                          "void main() { for (; x < 9; x = 2) { if (x == 3) { x = 4; break; } } x = 5; }"));
    const IrBlock *storing[6] = {0};
    ir_foreach_block (block, shader->functions) {
        ir_foreach_instruction (instruction, block) {
            if (instruction->op == IR_STORE)
                storing[ir_operand(instruction, 1)->bits] = block;
        }
    }
    const IrBlock *step = storing[2], *breaking = storing[4], *after = storing[5];
    assert_true(step->in_continue && step->header == step->loop && step->loop->continue_target == step);
    assert_true(!breaking->in_continue && breaking->header->construct == IR_SELECTION &&
                breaking->loop == step->loop);
    assert_true(!after->header && !after->loop && step->loop->merge == after);
    assert_true(breaking->index < step->index && step->index < after->index);
    assert_true(ir_dominates(step->loop, after) && !ir_dominates(breaking, after));
}

/* Each level doubles the members, so no pass may walk them all. */
TEST(a_type_knows_what_it_holds_however_deep)
{
    IrShader *shader = ir_new_shader(test_arena(), test_arena());
    const IrType *address =
        ir_pointer_type(shader, SpvStorageClassPhysicalStorageBuffer, ir_bool_type(shader));
    const IrType *type = address;
    for (unsigned depth = 0; depth < 100; depth++) {
        const IrType **members =
            arena_copy(shader->arena, (const IrType *[]){type, type}, 2, sizeof *members);
        type = ir_new_type(shader, &(IrType){IR_TYPE_STRUCT, .length = 2, .members = members});
    }
    assert_int_equal(type->contents, IR_HOLDS_ADDRESS);

    IrFunction *function = ir_new_function(shader, ir_void_type(shader));
    IrBuilder builder = ir_builder_at_end(ir_new_block(function));
    ir_load(&builder, ir_local_variable(function, type));
    ir_build(&builder, IR_RETURN, NULL, 0, NULL);
    assert_int_equal(test_optimize_ir(shader, 0, NULL)->functions->blocks.items[0]->first->op, IR_RETURN);
}

int run_ir_tests(void)
{
    const struct CMUnitTest ir[] = {
        cmocka_unit_test(the_printer_shows_blocks_and_values),
        cmocka_unit_test(the_checker_finds_each_kind_of_damage),
        cmocka_unit_test(phis_follow_their_edges),
        cmocka_unit_test(blocks_know_their_constructs),
        cmocka_unit_test(a_type_knows_what_it_holds_however_deep),
    };
    return cmocka_run_group_tests(ir, NULL, NULL);
}
