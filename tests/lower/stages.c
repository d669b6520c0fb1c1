/* Inputs and outputs of tessellation, geometry and mesh shaders, and the checker's hold on their forms. */
#include "backend/lower/passes.h"
#include "ir/print.h"
#include "lower/targets.h"
#include "support/support.h"

#include <string.h>

#define MESH "#version 460\n#extension GL_EXT_mesh_shader : require\n"

/* The `index`th intrinsic of its kind, or NULL. */
static IrValue *find(const Lowering *lowering, LowerIntrinsic id, unsigned index)
{
    ir_foreach_block (block, lowering->function) {
        ir_foreach_instruction (instruction, block) {
            if (lower_id(instruction) == id && index-- == 0)
                return instruction;
        }
    }
    return NULL;
}

static LowerIndexed find_indexed(const Lowering *lowering, LowerIntrinsic id, unsigned index)
{
    const IrValue *instruction = find(lowering, id, index);
    if (!instruction)
        fail_msg("%s", ir_print(lowering->shader));
    return lower_indexed(instruction);
}

/* The names of all that has a side effect or reads an output, in order. */
static const char *effects_of(const Lowering *lowering)
{
    const char *names = "";
    ir_foreach_block (block, lowering->function) {
        ir_foreach_instruction (instruction, block) {
            if (instruction->op == IR_INTRINSIC && ir_effects(instruction) & IR_EFFECT_READS)
                names = test_format("%s%s%s", names, *names ? " " : "", instruction->intrinsic->info->name);
        }
    }
    return names;
}

static bool is_system_value(const IrValue *value, LowerSystemValue which)
{
    return lower_id(value) == LOWER_SYSTEM_VALUE && lower_literal(value, 0) == which;
}

static bool is_word(const IrValue *value, uint32_t bits)
{
    return value->op == IR_CONSTANT && value->bits == bits;
}

static Lowering *lower_geometry(void)
{
    return test_lower_glsl(
        TEST_CHIP_WIDE, "geom",
        "layout(triangles) in; layout(points, max_vertices = 9) out;"
        "layout(location = 2) in vec2 v[]; layout(location = 1) out float o;"
        "layout(location = 3, stream = 1) out float other;"
        "void main() { for (int i = gl_PrimitiveIDIn; i < 3; i++) { o = v[i].y; EmitVertex(); }"
        "o = 1; EmitVertex(); EndPrimitive(); other = 2; EmitStreamVertex(1); }");
}

static Lowering *lower_control(void)
{
    return test_lower_glsl(TEST_CHIP_WIDE, "tesc",
                           "layout(vertices = 4) out; layout(location = 1) in float v[];"
                           "layout(location = 5) out float o[];"
                           "void main() { o[gl_InvocationID] = v[gl_InvocationID]; barrier();"
                           "gl_TessLevelOuter[gl_InvocationID] = o[2]; }");
}

static void a_geometry_shader_writes_outputs_for_each_vertex(void **state)
{
    (void)state;
    const Lowering *lowering = lower_geometry();
    assert_string_equal(effects_of(lowering),
                        "output emit_vertex output emit_vertex end_primitive output emit_vertex");
    const IrValue *first = find(lowering, LOWER_OUTPUT, 0);
    assert_non_null(first->block->loop);
    LowerIndexed input = lower_indexed(ir_operand(first, 0));
    assert_true(input.id == LOWER_LOAD_INPUT && input.place == 4 * 2 + 1 && input.element->op == IR_PHI);
    assert_int_equal(lower_literal(find(lowering, LOWER_OUTPUT, 2), 2), 1);
    assert_int_equal(lower_literal(find(lowering, LOWER_EMIT_VERTEX, 2), 0), 1);
    assert_int_equal(lowering->usage.indexed_inputs[LOWER_PER_VERTEX][2], 2);
    assert_true(lowering->usage.system_values[LOWER_PRIMITIVE_ID]);
}

static void a_control_shader_shares_its_outputs_across_a_barrier(void **state)
{
    (void)state;
    const Lowering *lowering = lower_control();
    assert_string_equal(effects_of(lowering), "store_output barrier load_output store_output");
    assert_int_equal(lower_literal(find(lowering, LOWER_BARRIER, 0), 1), 1 << LOWER_SPACE_OUTPUT);

    LowerIndexed own = find_indexed(lowering, LOWER_STORE_OUTPUT, 0),
                 level = find_indexed(lowering, LOWER_STORE_OUTPUT, 1), other = lower_indexed(level.data);
    assert_true(own.rate == LOWER_PER_VERTEX && own.place == 4 * 5 && is_word(own.offset, 0));
    assert_true(is_system_value(own.element, LOWER_INVOCATION_ID));
    assert_true(other.place == own.place && is_word(other.element, 2));
    assert_true(lower_is_divergent(lowering, level.data));
    /* Each invocation writes its own level, and no other. */
    assert_true(level.rate == LOWER_PER_PATCH && level.place == 4 * LOWER_SLOT_OUTER_LEVELS &&
                level.span == 4);
    assert_true(is_system_value(level.offset, LOWER_INVOCATION_ID));
    assert_int_equal(lowering->usage.indexed_outputs[LOWER_PER_PATCH][LOWER_SLOT_OUTER_LEVELS], 15);
}

static void an_evaluation_shader_reads_by_vertex_and_gathers(void **state)
{
    (void)state;
    const Lowering *lowering = test_lower_glsl(
        TEST_CHIP_WIDE, "tese",
        "layout(triangles) in; layout(location = 3) patch in vec3 p[2]; layout(location = 0) out float o;"
        "in gl_PerVertex { float gl_ClipDistance[3]; float gl_CullDistance[2]; } gl_in[];"
        "void main() { o = gl_in[1].gl_CullDistance[1]; if (gl_TessCoord.x > 0) o = p[gl_PrimitiveID].z; }");
    assert_string_equal(effects_of(lowering), "output");
    LowerIndexed cull = find_indexed(lowering, LOWER_LOAD_INPUT, 0),
                 patch = find_indexed(lowering, LOWER_LOAD_INPUT, 1);
    assert_true(cull.place == 4 * LOWER_SLOT_CULL_DISTANCES0 + 1 && is_word(cull.element, 1));
    /* Three scalars apart in the array, but four components apart in the slots. */
    assert_true(patch.rate == LOWER_PER_PATCH && patch.place == 4 * 3 + 2 && patch.span == 5);
    assert_true(patch.offset->op == IR_ISHL && is_word(ir_operand(patch.offset, 1), 2));
}

static void whole_arrays_and_wide_values_are_taken_apart(void **state)
{
    (void)state;
    const Lowering *lowering =
        test_lower_glsl(TEST_CHIP_WIDE, "tesc",
                        "layout(vertices = 1) out; layout(location = 0) in double v[]; layout(location = 0) "
                        "patch out double o;"
                        "void main() { double copy[gl_MaxPatchVertices] = v; o = copy[7]; }");
    for (unsigned word = 0; word < 2; word++) {
        LowerIndexed store = find_indexed(lowering, LOWER_STORE_OUTPUT, word),
                     load = lower_indexed(store.data);
        assert_true(store.place == word && load.place == word && is_word(load.element, 7));
    }
}

static void a_mesh_shader_writes_vertices_and_primitives(void **state)
{
    (void)state;
    const Lowering *lowering = test_lower_glsl(
        TEST_CHIP_WIDE, "mesh",
        MESH "layout(local_size_x = 32) in; layout(lines, max_vertices = 64, max_primitives = 32) out;"
             "layout(location = 1) perprimitiveEXT out uint o[];"
             "void main() { uint i = gl_LocalInvocationIndex; SetMeshOutputsEXT(64, 32);"
             "gl_MeshVerticesEXT[i].gl_Position.w = 1; gl_PrimitiveLineIndicesEXT[i] = uvec2(i, 5);"
             "gl_MeshPrimitivesEXT[i].gl_CullPrimitiveEXT = true; o[3] = i; }");
    assert_true(is_word(ir_operand(find(lowering, LOWER_SET_MESH_COUNTS, 0), 1), 32));
    static const uint32_t places[] = {4 * LOWER_SLOT_POSITION + 3, 4 * LOWER_SLOT_INDICES,
                                      4 * LOWER_SLOT_INDICES + 1, 4 * LOWER_SLOT_CULL_PRIMITIVE, 4};
    for (unsigned i = 0; i < ARRAY_SIZE(places); i++) {
        LowerIndexed store = find_indexed(lowering, LOWER_STORE_OUTPUT, i);
        assert_int_equal(store.place, places[i]);
        assert_int_equal(store.rate, i ? LOWER_PER_PRIMITIVE : LOWER_PER_VERTEX);
        assert_true(i == 4 ? is_word(store.element, 3) : is_system_value(store.element, LOWER_LOCAL_ID));
    }
    assert_true(is_word(find_indexed(lowering, LOWER_STORE_OUTPUT, 3).data, 1));
}

/* ---- The checker ---- */

static void check(void *lowering)
{
    lower_check(lowering);
}

static void assert_broken(Lowering *lowering, const char *complaint)
{
    Arena *arena = lowering->shader->arena;
    Failure failure = {0}, *usual = arena->failure;
    arena->failure = &failure;
    failure_guard(&failure, check, lowering);
    arena->failure = usual;
    assert_int_equal(failure.status, VKREFIT_FAILED);
    assert_contains(failure.reason, complaint);
}

static void the_checker_holds_each_stage_to_its_form(void **state)
{
    (void)state;
    Lowering *lowering = lower_geometry();
    lowering->gathers_outputs = true;
    assert_broken(lowering, "before the last block");
    lowering->gathers_outputs = false;
    lowering->stage = VKREFIT_STAGE_TESS_EVALUATION;
    assert_broken(lowering, "is for geometry shaders");
    lowering->stage = VKREFIT_STAGE_TESS_CONTROL;
    assert_broken(lowering, "lacks its vertex or primitive");

    lowering = lower_control();
    lowering->stage = VKREFIT_STAGE_GEOMETRY;
    assert_broken(lowering, "a rate that the stage lacks");

    lowering = test_lower_glsl(TEST_CHIP_WIDE, "vert", "void main() { gl_PointSize = 1; }");
    IrValue *output = find(lowering, LOWER_OUTPUT, 0);
    ir_insert(output->block, output, ir_clone_value(lowering->shader, output));
    assert_broken(lowering, "writes an output again");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_geometry_shader_writes_outputs_for_each_vertex),
        cmocka_unit_test(a_control_shader_shares_its_outputs_across_a_barrier),
        cmocka_unit_test(an_evaluation_shader_reads_by_vertex_and_gathers),
        cmocka_unit_test(whole_arrays_and_wide_values_are_taken_apart),
        cmocka_unit_test(a_mesh_shader_writes_vertices_and_primitives),
        cmocka_unit_test(the_checker_holds_each_stage_to_its_form),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
