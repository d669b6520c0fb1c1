/* Each word is charged to the game's module and lies in a block that says how often it runs, unless it is
 * the driver's fixed code. */
#include "adreno/generator.h"
#include "program.h"
#include "support/support.h"

#include <inttypes.h>

typedef struct {
    uint64_t words, fixed_words, words_without_origin;
    uint64_t blocks, blocks_without_origin; /* of the main program, and with words */
} Tally;

/* What docs/adreno.md lists, and the delays between those. */
static bool is_fixed_code(const AdrenoInstruction *instruction)
{
    switch (instruction->opcode) {
    case OP_NOP:
    case OP_SHPS:
    case OP_GETONE:
    case OP_SHPE:
    case OP_STSC:
    case OP_STC:
    case OP_LDC_K:
    case OP_ALIAS: return true;
    case OP_ADD_U: return adreno_is_shared(instruction->destination);
    case OP_SAM:
    case OP_RESINFO: return instruction->destination.value == REGISTER_NONE;
    case OP_MOV: return instruction->sources[0].kind == OPERAND_IMMEDIATE;
    default: return false;
    }
}

static void tally_program(Tally *tally, const VkrefitProgram *program)
{
    const BackendJob *job = program_job(program);
    const MachineBlock *previous = NULL;
    array_foreach (const CodeEntry, entry, &job->instructions) {
        AdrenoInstruction instruction = adreno_decode_entry(job, entry);
        tally->words++;
        if (!entry->block) {
            assert_true(is_fixed_code(&instruction));
            assert_int_equal(entry->origin, 0);
            tally->fixed_words++;
            continue;
        }
        tally->words_without_origin += !entry->origin;
        if (entry->block->program == job->machine && (!previous || entry->block->index > previous->index)) {
            previous = entry->block;
            tally->blocks++;
            tally->blocks_without_origin += !entry->block->origin;
        }
    }
}

static void assert_all_is_charged(VkrefitGenerateInfo request, const char *stage, const char *source)
{
    static const char *const targets[] = {"a660", "a630", "a750"};
    SpirvModule module = test_glsl(stage, source);
    for (size_t i = 0; i < ARRAY_SIZE(targets); i++) {
        request.target = targets[i];
        const VkrefitProgram *program = test_generate(module, NULL, request);
        assert_int_equal(program->status, VKREFIT_OK);
        Tally tally = {0};
        tally_program(&tally, program);
        if (tally.words_without_origin || tally.blocks_without_origin)
            fail_msg("%s: a word or a block has no origin in\n%s", targets[i], program->listing);
    }
}

#define FRAGMENT(body) "frag", "layout(location = 0) in vec4 v; layout(location = 0) out vec4 o;" body
#define COMPUTE(body)                                                                                        \
    "comp", "layout(local_size_x = 64) in; layout(binding = 0) volatile buffer B { uint x[]; };"             \
            "uint i = gl_GlobalInvocationID.x;" body

TEST(the_preamble_is_charged)
{
    assert_all_is_charged((VkrefitGenerateInfo){0}, FRAGMENT("layout(binding = 0) uniform U { vec4 a, b; };"
                                                             "void main() { o = v * sqrt(a.x) + b; }"));
}

TEST(what_inputs_need_is_charged)
{
    assert_all_is_charged((VkrefitGenerateInfo){0}, FRAGMENT("layout(binding = 0) uniform sampler2D t;"
                                                             "void main() { o = texture(t, v.xy); }"));
    assert_all_is_charged((VkrefitGenerateInfo){0},
                          FRAGMENT("void main() { o = gl_HelperInvocation ? v : gl_FragCoord.wzyx; }"));
}

TEST(branches_and_predicates_are_charged)
{
    assert_all_is_charged((VkrefitGenerateInfo){0},
                          COMPUTE("void main() { for (uint k = 0; k < x[0]; k++) { if (i > k) x[i] = k; }"
                                  "if (i > 3) x[i] = 1; else atomicAdd(x[0], i); }"));
}

TEST(a_loop_over_fibers_is_charged_but_has_no_twin)
{
    SpirvModule module = test_glsl(
        "comp", "#extension GL_KHR_shader_subgroup_arithmetic : require\n"
                "layout(binding = 0) buffer B { uint x[]; };"
                "void main() { x[gl_SubgroupInvocationID] = subgroupMul(x[gl_SubgroupInvocationID]); }");
    Tally tally = {0};
    tally_program(&tally, test_generate(module, NULL, (VkrefitGenerateInfo){.target = "a660"}));
    assert_int_equal(tally.words_without_origin, 0);
    assert_in_range(tally.blocks_without_origin, 1, 2);
}

TEST(spills_are_charged)
{
    assert_all_is_charged((VkrefitGenerateInfo){.register_limit = 16},
                          COMPUTE("void main() { uint a[20]; for (int k = 0; k < 20; k++) a[k] = x[i + k];"
                                  "for (int k = 0; k < 20; k++) x[i + k] = a[19 - k]; }"));
}

TEST(the_corpus_is_charged)
{
    TestPaths corpus = test_corpus();
    VkrefitCompiler *compiler = vkrefit_compiler_create(&(VkrefitCompilerInfo){0}, &(VkrefitError){0});
    Tally tally = {0};
    for (size_t i = 0; i < corpus.count; i++) {
        VkrefitStageInfo stage = test_stage(test_load(corpus.items[i]));
        VkrefitPipeline *pipeline =
            vkrefit_optimize(compiler, &(VkrefitPipelineInfo){.stages = &stage, .stage_count = 1});
        VkrefitProgram *program = vkrefit_generate(pipeline, &(VkrefitGenerateInfo){.target = "a660"});
        if (program->status == VKREFIT_OK)
            tally_program(&tally, program);
        vkrefit_program_destroy(program);
        vkrefit_pipeline_destroy(pipeline);
    }
    vkrefit_compiler_destroy(compiler);
    print_message("%" PRIu64 " words: %" PRIu64 " fixed, %" PRIu64 " others without an origin\n", tally.words,
                  tally.fixed_words, tally.words_without_origin);
    print_message("%" PRIu64 " blocks: %" PRIu64 " without an origin\n", tally.blocks,
                  tally.blocks_without_origin);
    assert_int_equal(tally.words_without_origin, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_preamble_is_charged),
        cmocka_unit_test(what_inputs_need_is_charged),
        cmocka_unit_test(branches_and_predicates_are_charged),
        cmocka_unit_test(a_loop_over_fibers_is_charged_but_has_no_twin),
        cmocka_unit_test(spills_are_charged),
        cmocka_unit_test(the_corpus_is_charged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
