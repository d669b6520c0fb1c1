/* The driver's code around the stages before the rasterizer. Each draw runs in the simulator, which also
 * tries it with culling on and with a feedback buffer that runs full. */
#include "amd_test.h"

#include "engine.h"
#include "program.h"
#include "simulator/pipelines.h"

#include <string.h>
#include <vulkan/vulkan_core.h>

#define STAGES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define MESH "#extension GL_EXT_mesh_shader : require\n"
#define UNIFORMS "layout(binding = 0) uniform U { mat4 m; vec4 u[8]; uint n; };\n"

static const VkrefitState no_state;

static VkrefitPipeline *pipeline;
static VkrefitPrograms *programs;

static int destroy_programs(void **unused)
{
    (void)unused;
    vkrefit_programs_destroy(programs);
    vkrefit_pipeline_destroy(pipeline);
    programs = NULL;
    pipeline = NULL;
    return 0;
}

/* Fills `programs`. The stages are linked if they end in a fragment shader. */
static void compile(VkrefitState state, const char *const *sources)
{
    VkrefitStageInfo stages[VKREFIT_STAGE_COUNT];
    VkrefitPipelineInfo info = {.stages = stages, .state = state};
    for (; *sources; sources += 2) {
        stages[info.stage_count++] = test_stage(test_glsl(sources[0], sources[1]));
        info.link = strcmp(sources[0], "frag") == 0;
    }
    destroy_programs(NULL);
    pipeline = vkrefit_optimize(test_compiler(NULL), &info);
    programs =
        program_generate_jobs(pipeline, tested_setup().unlisted, &(VkrefitGenerateInfo){.listing = true});
    array_foreach (const VkrefitProgram, program, programs) {
        if (!program->merged_into)
            keep_program("a test's stage", program);
    }
}

static void draw(VkrefitState state, const char *const *sources)
{
    SimulatorSetup setup = tested_setup();
    setup.state = state;
    simulator_assert_pipeline(&setup, sources);
    compile(state, sources);
}

static const AmdLaunch *launch_of(size_t index)
{
    return programs_job(programs, index)->launch;
}

static bool has_parameter(size_t index, LowerSlot slot)
{
    return memchr(launch_of(index)->parameters, slot, launch_of(index)->parameter_count);
}

static bool chip_culls(void)
{
    return tested_chip()->most_inputs_to_cull;
}

static const char *vertex(const char *declarations, const char *body)
{
    return test_format(
        UNIFORMS "layout(location = 0) in vec4 p; layout(location = 1) in vec4 q;\n%s\nvoid main() { %s }",
        declarations, body);
}

static const char *plain_vertex(void)
{
    return vertex("layout(location = 0) out vec4 a;", "gl_Position = p; a = q;");
}

static const char *fragment(const char *declarations, const char *value)
{
    return test_format("%s layout(location = 0) out vec4 o; void main() { o = vec4(%s); }", declarations,
                       value);
}

static const char *plain_fragment(void)
{
    return fragment("layout(location = 0) in vec4 a;", "a");
}

TEST(the_pipelines_of_every_target_are_right)
{
    SimulatorSetup setup = tested_setup();
    for (const SimulatorPipeline *listed = simulator_pipelines; listed->name; listed++)
        simulator_assert_listed(setup, listed, (const char *const[]){setup.target, NULL});
}

/* ---- Vertices ---- */

/* Each three vertices lie around one place, at a size that goes from tiny to the whole view. */
TEST(exactly_the_invisible_triangles_are_culled)
{
    const char *source =
        vertex("layout(location = 0) out vec4 a; out float gl_ClipDistance[1]; out float gl_CullDistance[1];"
               "float noise(int k) { return float((k * k * 7919 + k * 104729 >> 3) & 255) / 128.0 - 1.0; }",
               "int v = gl_VertexIndex - gl_BaseVertex, near = v / 5; float w = near % 7 == 3 ? -1.5 : v % "
               "11 == 0 ? -0.5 : 2.0;"
               "vec2 at = 1.4 * vec2(noise(near), noise(near + 50)) + vec2(noise(v + 99), noise(v + 333)) / "
               "(1 << near % 4 * 2);"
               "gl_Position = vec4(at * w, p.z, w); gl_ClipDistance[0] = near % 9 == 4 ? -1 : 1; "
               "gl_CullDistance[0] = noise(v) + 0.5;"
               "a = m * q + gl_Position + gl_InstanceIndex;");
    engine_culling_tally = (CullingTally){0};
    draw(no_state, STAGES("vert", source));
    CullingTally tally = engine_culling_tally;
    assert_int_equal(launch_of(0)->culls, chip_culls());
    assert_int_equal(launch_of(0)->is_passthrough, !chip_culls());
    if (chip_culls())
        assert_true(tally.kept && tally.behind && tally.clipped && tally.facing_away && tally.outside &&
                    tally.between_samples);
}

TEST(a_shader_with_control_flow_is_split_around_culling)
{
    draw(
        no_state,
        STAGES(
            "vert",
            vertex(
                "layout(location = 0) out vec4 a; layout(binding = 1) uniform sampler2D t;",
                "vec4 sum = p, other = q; for (uint k = 0; k < (n & 3); k++) { sum += u[k]; other *= sum.x; }"
                "if (q.x > 0) other += textureLod(t, q.xy, 0); else sum.y = u[5].x; gl_Position = m * sum; a "
                "= other + u[6];")));
    assert_int_equal(launch_of(0)->culls, chip_culls());
}

static bool culls_before_inputs(unsigned count)
{
    compile(no_state,
            STAGES("vert",
                   vertex(test_format("layout(location = 0) out vec4 a[%u];", count),
                          "gl_Position = p; for (int k = 0; k < a.length(); k++) a[k] = q * (p + k);"),
                   "frag",
                   test_format("layout(location = 0) in vec4 a[%u]; layout(location = 0) out vec4 o;"
                               "void main() { o = gl_FragCoord; for (int k = 0; k < a.length(); k++) o = "
                               "o.yzwx * a[k] + o; }",
                               count)));
    return launch_of(0)->culls;
}

static bool culls(VkrefitState state, const char *source)
{
    compile(state, STAGES("vert", source));
    return launch_of(0)->culls;
}

TEST(culling_is_left_out_where_the_driver_leaves_it_out)
{
    if (!chip_culls()) {
        assert_false(culls(no_state, plain_vertex()));
        return;
    }
    assert_true(culls_before_inputs(tested_chip()->most_inputs_to_cull));
    assert_false(culls_before_inputs(tested_chip()->most_inputs_to_cull + 1));
    assert_true(culls((VkrefitState){.primitive_vertices = VKREFIT_DYNAMIC}, plain_vertex()));
    assert_false(culls((VkrefitState){.primitive_vertices = 2}, plain_vertex()));
    assert_false(culls((VkrefitState){.late_attributes = true}, plain_vertex()));
    assert_false(culls(no_state, vertex("layout(binding = 1) buffer B { vec4 b[]; };",
                                        "gl_Position = b[gl_VertexIndex] = p;")));
}

/* Only the last sum is an instruction of its own in the module. */
TEST(an_invariant_position_is_fused_within_instructions_only)
{
    draw((VkrefitState){.primitive_vertices = 1},
         STAGES("vert", vertex("invariant gl_Position;",
                               "gl_Position = vec4(dot(p, q), cross(p.xyz, q.wzx)) + p * q;")));
    assert_count(programs->items[0].listing, "_fma", 6);
}

TEST(attributes_arrive_in_every_layout)
{
    static const VkrefitAttribute attributes[] = {
        {0, 0, VK_FORMAT_R32G32B32_SFLOAT, 4, .stride = 20},
        {1, 3, VK_FORMAT_B8G8R8A8_UNORM, 4100, 8, .per_instance = true},
    };
    draw((VkrefitState){.attributes = attributes, .attribute_count = 2},
         STAGES("vert", vertex("layout(location = 0) out vec3 a;", "gl_Position = p.xyzx; a = q.yww;")));
    assert_int_equal(launch_of(0)->vertex_buffers, 1 | 1 << 3);
}

TEST(instances_share_elements_by_their_divisors)
{
    static const VkrefitAttribute attributes[] = {
        {0, 0, VK_FORMAT_R32G32B32A32_SFLOAT, 0, 16, true, .has_divisor = true, .divisor = 3},
        {1, 1, VK_FORMAT_R32G32B32A32_SFLOAT, 0, 16, true, .has_divisor = true, .divisor = 0},
    };
    draw((VkrefitState){.attributes = attributes, .attribute_count = 2}, STAGES("vert", plain_vertex()));
    assert_contains(programs->items[0].listing, "0xaaaaaaab");
}

TEST(built_ins_that_fragments_read_are_parameters)
{
    const char *clipping =
        vertex("out float gl_ClipDistance[2];", "gl_Position = p; gl_ClipDistance = float[](q.x, q.y);");
    draw(no_state,
         STAGES("vert", clipping, "frag",
                fragment("in float gl_ClipDistance[2];", "gl_ClipDistance[1], gl_PrimitiveID, 0, 1")));
    assert_true(has_parameter(0, LOWER_SLOT_DISTANCES0) && has_parameter(0, LOWER_SLOT_PRIMITIVE_ID));
    draw(no_state, STAGES("vert", clipping, "frag", fragment("", "gl_PrimitiveID")));
    compile(no_state, STAGES("vert", clipping, "frag", fragment("", "1")));
    assert_int_equal(launch_of(0)->parameter_count, 0);
    assert_int_equal(launch_of(0)->positions[1], LOWER_SLOT_DISTANCES0);
}

TEST(each_view_is_drawn_to_its_layer)
{
    draw((VkrefitState){.view_mask = 6},
         STAGES("vert",
                "#extension GL_EXT_multiview : require\n" UNIFORMS
                "layout(location = 0) in vec4 p; void main() { gl_Position = p * u[gl_ViewIndex]; }"));
    assert_non_null(amd_find_argument(launch_of(0), AMD_ARGUMENT_SYSTEM_VALUE, LOWER_VIEW_INDEX, 0));
}

TEST(feedback_is_captured_for_every_topology)
{
    static const uint32_t topologies[] = {1, 2, 3, VKREFIT_DYNAMIC};
    const char *source =
        vertex("layout(location = 0, xfb_buffer = 0, xfb_offset = 4, xfb_stride = 24) out vec4 a;"
               "layout(location = 1, xfb_buffer = 3, xfb_offset = 0) out ivec2 b;",
               "gl_Position = p; a = q * 2; b = ivec2(gl_VertexIndex, 7);");
    for (size_t i = 0; i < ARRAY_SIZE(topologies); i++)
        draw((VkrefitState){.primitive_vertices = topologies[i]}, STAGES("vert", source));
    assert_int_equal(launch_of(0)->hardware_stage,
                     tested_chip()->has_attribute_ring ? AMD_NGG : AMD_LEGACY_VERTEX);
}

/* ---- Tessellation and geometry ---- */

static const char *control(unsigned vertices, const char *body)
{
    return test_format(
        "layout(vertices = %u) out; layout(location = 0) in vec4 a[]; layout(location = 0) out vec4 b[];"
        "layout(location = 1) patch out vec4 c;\n#define i gl_InvocationID\nvoid main() { %s }",
        vertices, body);
}

static const char *evaluation(const char *domain)
{
    return test_format("layout(%s) in; layout(location = 0) in vec4 b[]; layout(location = 1) patch in vec4 "
                       "c; layout(location = 0) out vec4 a;"
                       "void main() { gl_Position = b[0] + b[2] * gl_TessCoord.xyxy; a = c + gl_TessCoord.y "
                       "+ gl_PrimitiveID; }",
                       domain);
}

static const char *const own_points =
    "b[i] = a[i]; c = vec4(2); gl_TessLevelOuter = float[](2, 3, 4, 5); gl_TessLevelInner = float[](6, 7);";

static const char *geometry(const char *layouts, const char *body)
{
    return test_format("%s layout(location = 0) in vec4 from[]; layout(location = 0) out vec4 a;"
                       "void put(int k) { gl_Position = gl_in[k %% gl_in.length()].gl_Position + k / 3; a = "
                       "from[0] + k + gl_InvocationID; EmitVertex(); }"
                       "void main() { int some = floatBitsToInt(from[0].x) >> 20 & 3; %s }",
                       layouts, body);
}

static const char *one_triangle(void)
{
    return geometry("layout(triangles) in; layout(triangle_strip, max_vertices = 3) out;",
                    "put(0); put(1); put(2);");
}

TEST(stages_are_merged_as_the_chip_merges_them)
{
    static const VkrefitStage hosts[] = {VKREFIT_STAGE_TESS_CONTROL, VKREFIT_STAGE_ANY,
                                         VKREFIT_STAGE_GEOMETRY, VKREFIT_STAGE_ANY, VKREFIT_STAGE_ANY};
    draw(no_state, STAGES("vert", plain_vertex(), "tesc", control(4, own_points), "tese",
                          evaluation("triangles"), "geom", one_triangle(), "frag", plain_fragment()));
    assert_int_equal(programs->count, ARRAY_SIZE(hosts));
    for (size_t i = 0; i < ARRAY_SIZE(hosts); i++)
        assert_int_equal(programs->items[i].merged_into, hosts[i]);
    assert_int_equal(launch_of(1)->inputs.slots, 0); /* each invocation has its vertex in registers */
    assert_false(launch_of(1)->votes_on_levels);
    assert_int_equal(launch_of(3)->culls, chip_culls());
}

TEST(invocations_of_a_patch_share_inputs_and_outputs)
{
    static const uint32_t points[] = {3, 5, VKREFIT_DYNAMIC};
    static const char *const domains[] = {"triangles", "isolines", "quads"};
    const char *source =
        control(3, "b[i] = a[(i + 1) % gl_PatchVerticesIn]; barrier(); if (i == 1) c = b[2] - b[0];"
                   "gl_TessLevelOuter[i] = abs(b[2 - i].x) + 2; gl_TessLevelOuter[3] = 3; gl_TessLevelInner "
                   "= float[](4, 5);");
    for (size_t i = 0; i < ARRAY_SIZE(points); i++) {
        draw((VkrefitState){.patch_control_points = points[i]},
             STAGES("vert", plain_vertex(), "tesc", source, "tese", evaluation(domains[i])));
        assert_true(launch_of(1)->inputs.slots && launch_of(1)->votes_on_levels);
    }
}

TEST(a_workgroup_may_agree_on_its_levels)
{
    static const char *const levels[] = {"1", "min(abs(a[0].x) + 0.5, 1)"};
    for (size_t i = 0; i < ARRAY_SIZE(levels); i++) {
        draw(no_state,
             STAGES(
                 "vert", plain_vertex(), "tesc",
                 control(
                     4,
                     test_format(
                         "b[i] = a[i]; c = vec4(2); gl_TessLevelOuter[i] = %s; gl_TessLevelInner[i & 1] = 1;",
                         levels[i])),
                 "tese", evaluation("quads")));
        assert_int_equal(strstr(programs->items[1].listing, "s_sendmsg") != NULL,
                         tested_chip()->takes_level_messages);
    }
}

TEST(emitted_vertices_are_compacted_into_strips)
{
    draw(no_state,
         STAGES(
             "vert", plain_vertex(), "geom",
             geometry("layout(triangles, invocations = 3) in; layout(triangle_strip, max_vertices = 8) out;",
                      "for (int k = 0; k < 4 + some; k++) { put(k); if (k == some) EndPrimitive(); }")));
    draw(no_state,
         STAGES("vert", plain_vertex(), "geom",
                geometry("layout(triangles_adjacency) in; layout(line_strip, max_vertices = 4) out;",
                         "put(5); put(4); EndPrimitive(); put(3); if (some > 1) put(1);")));
    assert_false(launch_of(1)->culls || launch_of(1)->splits_invocations);
}

static const char *many_points(void)
{
    return geometry("layout(points, invocations = 3) in; layout(points, max_vertices = 100) out;",
                    "for (int k = 0; k < some; k++) put(k);");
}

TEST(invocations_that_emit_too_much_get_a_workgroup_each)
{
    draw(no_state, STAGES("vert", plain_vertex(), "geom", many_points()));
    assert_true(launch_of(1)->splits_invocations);
    draw(no_state, STAGES("vert", plain_vertex(), "tesc", control(4, own_points), "tese",
                          evaluation("quads, point_mode"), "geom", many_points()));
    assert_int_equal(launch_of(3)->hardware_stage,
                     tested_chip()->has_attribute_ring ? AMD_NGG : AMD_LEGACY_GEOMETRY);
}

TEST(streams_are_captured_apart)
{
    draw(no_state,
         STAGES("vert", plain_vertex(), "geom",
                geometry("layout(lines) in; layout(points, max_vertices = 5) out;"
                         "layout(location = 1, stream = 0, xfb_buffer = 1, xfb_offset = 0) out int first;"
                         "layout(location = 2, stream = 3, xfb_buffer = 2, xfb_offset = 0) out vec2 last; "
                         "layout(stream = 0) out;",
                         "for (int k = 0; k < some; k++) { first = k; put(k); } last = from[1].yz; "
                         "EmitStreamVertex(3);")));
    bool has_copy = !tested_chip()->has_attribute_ring;
    assert_int_equal(programs->count, 2 + has_copy);
    if (has_copy)
        assert_string_equal(programs->items[2].variant, "copy");
}

TEST(a_shader_that_never_ends_gets_its_frame)
{
    compile(no_state,
            STAGES("vert", plain_vertex(), "tesc", control(3, "for (;;) b[i] = a[i];"), "tese",
                   evaluation("quads, point_mode"), "geom",
                   geometry("layout(points) in; layout(points, max_vertices = 2) out;", "for (;;) put(0);")));
    assert_contains(programs->items[3].listing, " prim v");
}

/* ---- Task and mesh ---- */

#define PAYLOAD MESH "struct P { vec4 v[40]; uint count; }; taskPayloadSharedEXT P payload;\n" UNIFORMS

TEST(a_task_launches_meshes_with_its_payload)
{
    draw(
        no_state,
        STAGES(
            "task",
            PAYLOAD "layout(local_size_x = 80) in; void main() { uint i = gl_LocalInvocationIndex;"
                    "if (i < 40) payload.v[i] = u[i & 7]; if (i == 0) payload.count = 0; barrier(); "
                    "atomicAdd(payload.count, 1); EmitMeshTasksEXT(1 + (n & 3), 2, 1); }",
            "mesh",
            PAYLOAD
            "layout(local_size_x = 32) in; layout(points, max_vertices = 32, max_primitives = 32) out;"
            "void main() { uint i = gl_LocalInvocationIndex; SetMeshOutputsEXT(32, 20 + (payload.count & 7));"
            "gl_MeshVerticesEXT[i].gl_Position = payload.v[i] + gl_WorkGroupID.y; if (i < 20 + "
            "(payload.count & 7)) gl_PrimitivePointIndicesEXT[i] = 31 - i; }"));
    assert_int_equal(launch_of(0)->hardware_stage, AMD_COMPUTE);
    assert_int_equal(launch_of(1)->hardware_stage, AMD_NGG);
}

/* Without rows, there are then waves that only export, and must pass as many barriers as the others. */
TEST(a_mesh_may_outnumber_its_invocations)
{
    draw(
        no_state,
        STAGES("mesh", MESH UNIFORMS
               "layout(local_size_x = 10, local_size_y = 7) in; layout(triangles, max_vertices = 140, "
               "max_primitives = 200) out;"
               "layout(location = 0) out vec4 a[]; layout(location = 1) perprimitiveEXT out int b[]; shared "
               "vec4 s[70];"
               "void main() { uint i = gl_LocalInvocationIndex; SetMeshOutputsEXT(140, 200); s[i] = u[i & 7];"
               "for (uint k = 0; k <= (n & 1); k++) { barrier(); vec4 next = s[69 - i]; barrier(); s[i] = "
               "next + i; }"
               "for (uint k = i; k < 140; k += 70) { gl_MeshVerticesEXT[k].gl_Position = s[i]; a[139 - k] = "
               "vec4(gl_LocalInvocationID, k); }"
               "for (uint k = i; k < 200; k += 70) { gl_PrimitiveTriangleIndicesEXT[k] = uvec3(i, k / 2, "
               "139); b[k] = int(k);"
               "gl_MeshPrimitivesEXT[k].gl_CullPrimitiveEXT = k % 3 == 0; gl_MeshPrimitivesEXT[k].gl_Layer = "
               "int(k & 7); } }"));
    assert_int_equal(launch_of(0)->workgroup_size < 200, tested_chip()->exports_rows);
}

/* ---- Origins ---- */

/* The root is the vertex shader's, the sine the geometry shader's, and all that talks to the hardware the
 * driver's. */
TEST(origins_tell_whose_an_instruction_is)
{
    compile(no_state,
            STAGES("vert",
                   vertex("layout(location = 0) out vec4 a;", "gl_Position = p; a = vec4(sqrt(q.x));"),
                   "geom",
                   geometry("layout(triangles) in; layout(triangle_strip, max_vertices = 3) out;",
                            "put(0); put(1); put(int(4 * sin(from[1].y)) & 3);")));
    const BackendJob *job = programs_job(programs, 1);
    unsigned seen = 0;
    array_foreach (const CodeEntry, entry, &job->instructions) {
        AmdInstruction instruction;
        amd_decode(tested_chip()->generation, job->subgroup_size, job->code.items + entry->offset,
                   job->code.count - entry->offset, &instruction);
        IrAuthor author = ir_origin_author(&job->shader->source, entry->origin);
        if (instruction.opcode == AMD_V_SQRT_F32)
            assert_int_equal(author, IR_BY_MERGED_STAGE);
        else if (instruction.opcode == AMD_V_SIN_F32)
            assert_int_equal(author, IR_BY_SHADER);
        else if (instruction.opcode == AMD_S_SENDMSG || instruction.format == AMD_EXP_FORMAT ||
                 instruction.format == AMD_MUBUF)
            assert_int_equal(author, IR_BY_DRIVER);
        else
            continue;
        seen |= 1U << author;
    }
    assert_int_equal(__builtin_popcount(seen), 3);
}

int run_stage_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_pipelines_of_every_target_are_right),
        cmocka_unit_test(exactly_the_invisible_triangles_are_culled),
        cmocka_unit_test(a_shader_with_control_flow_is_split_around_culling),
        cmocka_unit_test(culling_is_left_out_where_the_driver_leaves_it_out),
        cmocka_unit_test(an_invariant_position_is_fused_within_instructions_only),
        cmocka_unit_test(attributes_arrive_in_every_layout),
        cmocka_unit_test(instances_share_elements_by_their_divisors),
        cmocka_unit_test(built_ins_that_fragments_read_are_parameters),
        cmocka_unit_test(each_view_is_drawn_to_its_layer),
        cmocka_unit_test(feedback_is_captured_for_every_topology),
        cmocka_unit_test(stages_are_merged_as_the_chip_merges_them),
        cmocka_unit_test(invocations_of_a_patch_share_inputs_and_outputs),
        cmocka_unit_test(a_workgroup_may_agree_on_its_levels),
        cmocka_unit_test(emitted_vertices_are_compacted_into_strips),
        cmocka_unit_test(invocations_that_emit_too_much_get_a_workgroup_each),
        cmocka_unit_test(streams_are_captured_apart),
        cmocka_unit_test(a_shader_that_never_ends_gets_its_frame),
        cmocka_unit_test(a_task_launches_meshes_with_its_payload),
        cmocka_unit_test(a_mesh_may_outnumber_its_invocations),
        cmocka_unit_test(origins_tell_whose_an_instruction_is),
    };
    return cmocka_run_group_tests(tests, NULL, destroy_programs);
}
