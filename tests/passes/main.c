#include "passes_test.h"

#include <string.h>

SpirvModule compute_module(const char *source)
{
    return test_glsl("comp",
                     test_format("layout(local_size_x = 8) in;\n"
                                 "layout(binding = 0) buffer B { int i[16]; float f[16]; vec4 v[4]; } b;\n"
                                 "layout(binding = 1) uniform U { int i, j; float f, g; vec4 v; } u;\n%s",
                                 source));
}

const char *optimized_without(SpirvModule module, const char *pass)
{
    VkrefitCompilerInfo info = {.disabled_passes = {&pass, pass != NULL}};
    const char *functions = strstr(test_optimized_text(module, &info), " = OpFunction ");
    assert_non_null(functions);
    return functions;
}

const char *optimized(SpirvModule module)
{
    return optimized_without(module, NULL);
}

const char *optimized_compute(const char *source)
{
    return optimized(compute_module(source));
}

IrShader *optimized_ir(SpirvModule module, OptOptions options)
{
    return test_optimize_ir(test_read(module), options, NULL);
}

unsigned count_instructions(const IrShader *shader, IrOp op, unsigned flags)
{
    unsigned count = 0;
    ir_foreach_function (function, shader) {
        ir_foreach_block (block, function) {
            ir_foreach_instruction (instruction, block)
                count += instruction->op == op && (instruction->flags & flags) == flags;
        }
    }
    return count;
}

unsigned count_loops(const IrShader *shader)
{
    unsigned count = 0;
    ir_foreach_function (function, shader) {
        ir_foreach_block (block, function)
            count += block->continue_target != NULL;
    }
    return count;
}

int main(void)
{
    int failures = run_inlining_tests();
    failures += run_variable_tests();
    failures += run_control_flow_tests();
    failures += run_pitfall_tests();
    failures += run_promise_tests();
    failures += run_link_tests();
    failures += run_loop_tests();
    failures += run_origin_tests();
    failures += run_regrouping_tests();
    return failures != 0;
}
