/* Tessellation, geometry, binning, views and the chip's fixed functions. */
#include "adreno/wave.h"
#include "differential/lavapipe.h"
#include "program.h"
#include "simulator/pipelines.h"
#include "support/support.h"

#include <string.h>

static const SimulatorPipeline *listed(const char *name)
{
    const SimulatorPipeline *pipeline = simulator_pipelines;
    while (strcmp(pipeline->name, name) != 0)
        pipeline++;
    return pipeline;
}

/* The result lasts as long as the test. */
static VkrefitPrograms compile(const char *target, const SimulatorPipeline *source)
{
    VkrefitStageInfo stages[SIMULATOR_MOST_STAGES];
    VkrefitPipelineInfo info = {.stages = stages, .state.view_mask = source->view_mask, .link = true};
    for (const char *const *next = source->stages; *next; next += 2)
        stages[info.stage_count++] = test_stage(test_glsl(next[0], next[1]));
    VkrefitCompiler *compiler =
        vkrefit_compiler_create(&(VkrefitCompilerInfo){.check = true}, &(VkrefitError){0});
    VkrefitPipeline *pipeline = vkrefit_optimize(compiler, &info);
    VkrefitPrograms *made =
        vkrefit_generate_all(pipeline, &(VkrefitGenerateInfo){.target = target, .listing = true});
    VkrefitProgram *kept = arena_copy(test_arena(), made->items, made->count, sizeof *kept);
    VkrefitPrograms result = {kept, made->count};
    for (size_t i = 0; i < made->count; i++) {
        kept[i].listing = arena_text(test_arena(), kept[i].listing);
        kept[i].statistics.items = arena_copy(test_arena(), kept[i].statistics.items,
                                              kept[i].statistics.count, sizeof *kept[i].statistics.items);
        kept[i].reason = arena_text(test_arena(), kept[i].reason);
    }
    vkrefit_programs_destroy(made);
    vkrefit_pipeline_destroy(pipeline);
    vkrefit_compiler_destroy(compiler);
    return result;
}

TEST(pipelines_are_right)
{
    SimulatorSetup setup = {.run = adreno_run_job, .run_stages = adreno_run_stages};
    for (const SimulatorPipeline *pipeline = simulator_pipelines; pipeline->name; pipeline++)
        simulator_assert_listed(setup, pipeline, (const char *const[]){"a630", "a660", "a740", "a750", NULL});
}

TEST(captured_draws_agree_with_lavapipe)
{
    if (!lavapipe_is_available())
        skip();
    SimulatorSetup setup = {.run = adreno_run_job, .run_stages = adreno_run_stages, .uses_lavapipe = true};
    for (const SimulatorPipeline *pipeline = simulator_pipelines; pipeline->name; pipeline++) {
        if (pipeline->is_for_lavapipe)
            simulator_assert_listed(setup, pipeline, (const char *const[]){"a660", NULL});
    }
}

TEST(stages_meet_in_memory)
{
    VkrefitPrograms all = compile("a660", listed("all five stages"));
    assert_int_equal(all.count, 5);
    const char *const expected[][3] = {{"stl.u32", "chmask", "chsh"},
                                       {"bar", "ldl.u32", "stg.a.u32"},
                                       {"ldg.a.u32", "stlw.u32", "chsh"},
                                       {"ldlw.u32", "kill", "start of a strip"}};
    for (size_t stage = 0; stage < ARRAY_SIZE(expected); stage++) {
        for (size_t i = 0; i < ARRAY_SIZE(*expected); i++)
            assert_contains(all.items[stage].listing, expected[stage][i]);
    }
    const char *control = compile("a630", listed("tessellation")).items[1].listing;
    assert_contains(control, "ldlw.u32");
    assert_lacks(control, "bar");
}

TEST(stages_hand_over_only_what_is_needed)
{
    VkrefitPrograms all = compile("a660", listed("tessellation"));
    /* Of the position, one word is constant and two repeat a varying. */
    assert_count(all.items[0].listing, "stl.u32", 2);
    assert_count(all.items[1].listing, "ldl.u32", 7);
    assert_lacks(compile("a660",
                         &(SimulatorPipeline){
                             .stages = {"tesc", "layout(vertices = 1) out; layout(location = 0) in float "
                                                "a[]; void main() { gl_TessLevelOuter[0] = a[0];"
                                                "gl_TessLevelOuter[0] = min(gl_TessLevelOuter[0], 9); }"}})
                     .items[0]
                     .listing,
                 "ldg");
    assert_lacks(
        compile("a660",
                &(SimulatorPipeline){
                    .stages = {"tesc", "layout(vertices = 3) out; layout(location = 0) in vec4 a[]; void "
                                       "main() { vec4 copy[3] = vec4[](a[0], a[1], a[2]);"
                                       "gl_out[gl_InvocationID].gl_Position = copy[gl_InvocationID]; }"}})
            .items[0]
            .listing,
        "a0.x");
}

#define READS_300_ROWS(output)                                                                               \
    "#extension GL_EXT_control_flow_attributes : require\n"                                                  \
    "layout(binding = 0) uniform U { vec4 u[300]; }; layout(location = 0) in float v;"                       \
    "layout(location = 0) out float o; void main() { float sum = v;"                                         \
    "[[unroll]] for (int k = 0; k < 300; k += 4) sum = sum * u[k].x + v; o = sum;" output "}"

TEST(stages_share_the_const_file)
{
    VkrefitPrograms all =
        compile("a660", &(SimulatorPipeline){.stages = {"vert", READS_300_ROWS("gl_Position = vec4(v);"),
                                                        "frag", READS_300_ROWS("")}});
    uint64_t fragment = test_counter(all.items[1].statistics, "Const file size");
    assert_in_range(fragment, 300, 320);
    assert_in_range(test_counter(all.items[0].statistics, "Const file size"), 100, 512 - fragment);
}

TEST(a_binning_shader_computes_only_the_position)
{
    VkrefitPrograms all = compile("a660", listed("varyings for each view"));
    assert_int_equal(all.count, 3);
    assert_string_equal(all.items[2].variant, "binning");
    assert_contains(all.items[0].listing, "location 0");
    assert_lacks(all.items[2].listing, "location 0");
    assert_contains(all.items[0].listing, "add.f");
    assert_lacks(all.items[2].listing, "add.f");
    assert_true(all.items[2].assessment.cost > 0);
    assert_int_equal(compile("a660", listed("feedback from a vertex shader")).count, 2);
}

TEST(one_fiber_serves_views_that_differ_only_in_position)
{
    VkrefitPrograms all = compile("a740", listed("a position for each view"));
    assert_contains(all.items[0].listing, "position in view 3");
    assert_contains(all.items[2].listing, "position in view 3");
    assert_lacks(all.items[0].listing, "view index");
    assert_contains(compile("a740", listed("varyings for each view")).items[0].listing, "view index");
}

static double cycles_of(const char *stage, const char *source, VkrefitUnit unit)
{
    return test_generate(test_glsl(stage, source), &(VkrefitCompilerInfo){0},
                         (VkrefitGenerateInfo){.target = "a660"})
        ->paths.longest.units[unit];
}

TEST(fetching_and_feedback_cost_memory_cycles)
{
    const char *source =
        "layout(location = 0) in %s p; layout(location = 0 %s) out %s o; void main() { o = p; }";
    double one = cycles_of("vert", test_format(source, "float", "", "float"), VKREFIT_UNIT_MEMORY);
    assert_true(one > 0);
    assert_true(cycles_of("vert", test_format(source, "vec3", "", "vec3"), VKREFIT_UNIT_MEMORY) == 3 * one);
    assert_true(cycles_of("vert", test_format(source, "vec3", ", xfb_offset = 0", "vec3"),
                          VKREFIT_UNIT_MEMORY) == 6 * one);
}

TEST(a_geometry_shader_runs_once_for_each_vertex_that_it_may_emit)
{
    const char *source = "layout(points) in; layout(points, max_vertices = %d) out; void main() { "
                         "gl_Position = gl_in[0].gl_Position; EmitVertex(); }";
    double two = cycles_of("geom", test_format(source, 2), VKREFIT_UNIT_SHARED);
    assert_true(two > 0);
    assert_true(cycles_of("geom", test_format(source, 8), VKREFIT_UNIT_SHARED) == 4 * two);
}

TEST(the_chip_lacks_task_and_mesh_shaders)
{
    VkrefitPrograms all = compile(
        "a750",
        &(SimulatorPipeline){
            .stages = {
                "task", "#extension GL_EXT_mesh_shader : require\nvoid main() { EmitMeshTasksEXT(1, 1, 1); }",
                "mesh",
                "#extension GL_EXT_mesh_shader : require\nlayout(points, max_vertices = 1, max_primitives = "
                "1) out; void main() {}"}});
    assert_int_equal(all.items[0].status, VKREFIT_UNSUPPORTED);
    assert_string_equal(all.items[0].reason, "the chip lacks task shaders");
    assert_string_equal(all.items[1].reason, "the chip lacks mesh shaders");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pipelines_are_right),
        cmocka_unit_test(captured_draws_agree_with_lavapipe),
        cmocka_unit_test(stages_meet_in_memory),
        cmocka_unit_test(stages_hand_over_only_what_is_needed),
        cmocka_unit_test(stages_share_the_const_file),
        cmocka_unit_test(a_binning_shader_computes_only_the_position),
        cmocka_unit_test(one_fiber_serves_views_that_differ_only_in_position),
        cmocka_unit_test(fetching_and_feedback_cost_memory_cycles),
        cmocka_unit_test(a_geometry_shader_runs_once_for_each_vertex_that_it_may_emit),
        cmocka_unit_test(the_chip_lacks_task_and_mesh_shaders),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
