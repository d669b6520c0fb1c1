/* What has an origin in the machine code. docs/backend.md lists what has none. */
#include "backend/machine/machine.h"
#include "backend/suites.h"
#include "program.h"
#include "spirv/grammar.h"
#include "support/support.h"

/* NULL if the target refuses the module. */
static const BackendJob *generate(SpirvModule module, const char *target)
{
    const VkrefitProgram *program = test_generate(module, NULL, (VkrefitGenerateInfo){.target = target});
    return program->status == VKREFIT_OK ? program_job(program) : NULL;
}

static SpirvModule fragment_shader(const char *functions)
{
    return test_glsl("frag", test_format("#version 460\n"
                                         "#extension GL_EXT_nonuniform_qualifier : require\n"
                                         "layout(location = 0) in vec4 v; layout(location = 0) out float o;\n"
                                         "layout(binding = 0) uniform sampler2D t[4];\n%s",
                                         functions));
}

/* The driver's code is in blocks that start a program, or that no edge leads to. */
static void assert_all_charged(const BackendJob *job, const char *name)
{
    array_foreach (const CodeEntry, entry, &job->instructions) {
        if (!entry->origin && entry->block && entry->block->predecessors[MACHINE_LINEAR].count)
            fail_msg("%s: word %u has no origin on %s", name, entry->offset, job->target->name);
    }
}

TEST(code_for_made_up_control_flow_is_charged)
{
    static const char *const sources[] = {
        "void main() { o = textureLod(t[nonuniformEXT(int(v.x))], v.yz, 0).x; }",
        "void main() { o = 1; switch (int(v.x)) { case 1: o = textureLod(t[0], v.yz, 0).x;\n"
        "    case 4: o += textureLod(t[1], v.yz, 0).x; break; case 9: discard; } }",
        "float f(float x) { while (x < v.y) { if (x > v.z) return 3; x += textureLod(t[0], v.xx * x, 0).x; "
        "}\n"
        "    return x; }\n"
        "void main() { o = f(v.x); }",
    };
    for (size_t i = 0; i < ARRAY_SIZE(sources); i++) {
        SpirvModule module = fragment_shader(sources[i]);
        for (size_t target = 0; vkrefit_target_name(target); target++) {
            const BackendJob *job = generate(module, vkrefit_target_name(target));
            assert_non_null(job);
            assert_all_charged(job, sources[i]);
        }
    }
}

/* The id of the module's block that holds the first `opcode`. */
static uint32_t label_around(SpirvModule module, SpvOp opcode)
{
    enum { HEADER_WORDS = 5 };
    uint32_t label = 0;
    for (const uint32_t *word = module.words + HEADER_WORDS; spirv_opcode(word) != opcode;
         word += spirv_length(word))
        label = spirv_opcode(word) == SpvOpLabel ? word[1] : label;
    return label;
}

TEST(an_arm_that_the_optimizer_empties_keeps_its_count)
{
    SpirvModule module = fragment_shader("void main() { float x = 2, y;\n"
                                         "    if (v.x > 0) y = textureLod(t[0], v.yz, 0).x; else y = -x;\n"
                                         "    o = y; }");
    for (size_t target = 0; vkrefit_target_name(target); target++) {
        const BackendJob *job = generate(module, vkrefit_target_name(target));
        unsigned in_arm = 0;
        array_foreach (const CodeEntry, entry, &job->instructions) {
            if (!entry->block || entry->block->program != job->machine)
                continue;
            assert_int_not_equal(entry->block->origin, 0);
            in_arm += job->shader->source.origins.items[entry->block->origin].label ==
                      label_around(module, SpvOpFNegate);
        }
        assert_int_not_equal(in_arm, 0);
    }
}

TEST(all_of_the_corpus_is_charged)
{
    TestPaths paths = test_corpus();
    VkrefitCompiler *compiler = vkrefit_compiler_create(&(VkrefitCompilerInfo){0}, &(VkrefitError){0});
    for (uint32_t i = 0; i < paths.count; i++) {
        VkrefitStageInfo stage = test_stage(test_load(paths.items[i]));
        VkrefitPipeline *pipeline =
            vkrefit_optimize(compiler, &(VkrefitPipelineInfo){.stages = &stage, .stage_count = 1});
        for (size_t target = 0; vkrefit_target_name(target); target++) {
            VkrefitProgram *program =
                vkrefit_generate(pipeline, &(VkrefitGenerateInfo){.target = vkrefit_target_name(target)});
            if (program->status == VKREFIT_OK)
                assert_all_charged(program_job(program), paths.items[i]);
            vkrefit_program_destroy(program);
        }
        vkrefit_pipeline_destroy(pipeline);
    }
    vkrefit_compiler_destroy(compiler);
}

int run_origin_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(code_for_made_up_control_flow_is_charged),
        cmocka_unit_test(an_arm_that_the_optimizer_empties_keeps_its_count),
        cmocka_unit_test(all_of_the_corpus_is_charged),
    };
    return cmocka_run_group_tests_name("origins", tests, NULL, NULL);
}
