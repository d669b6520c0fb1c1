/* Random control flow in which each block also counts itself, the plain way. PROFILE_SEEDS=N tries more. */
#include "counts.h"

#include "scene.h"
#include "spirv/grammar.h"
#include "util/text.h"

#include <stdlib.h>

enum { MOST_MARKS = PIXELS / 2 };

typedef struct {
    Text text;
    uint64_t random;
    uint32_t marks, functions;
    bool is_fragment;
} Writer;

static uint32_t pick(Writer *writer, uint32_t count)
{
    return test_random(&writer->random) % count;
}

static void write_mark(Writer *writer)
{
    text_format(&writer->text, "MARK(%u)\n", writer->marks++);
}

// NOLINTNEXTLINE(misc-no-recursion): `depth` limits it
static void write_statements(Writer *writer, uint32_t depth, bool in_loop)
{
    Text *text = &writer->text;
    write_mark(writer);
    for (uint32_t left = depth ? 1 + pick(writer, 2) : 0; left > 0; left--) {
        uint32_t kind = pick(writer, 6);
        static const char *const starts[] = {"if (%s(2) == 0) {",
                                             "if (%s(3) == 0) {",
                                             "for (uint i = %s(4); i > 0; i--) {",
                                             "do {",
                                             "switch (%s(4)) { case 0: case 3:",
                                             "if (%s(5) == 0) {"};
        static const char *const middles[] = {NULL, "} else {", NULL, NULL, "case 1:", NULL};
        const char *const exits[] = {"return;", writer->is_fragment ? "discard;" : "return;",
                                     in_loop ? "break;" : "", in_loop ? "continue;" : ""};
        text_format(text, starts[kind], pick(writer, 3) ? "roll" : pick(writer, 2) ? "some" : "other");
        write_statements(writer, depth - 1, in_loop || kind == 2 || kind == 3);
        if (middles[kind]) {
            text_format(text, "%s\n", middles[kind]);
            write_statements(writer, depth - 1, in_loop);
        }
        text_format(text, "%s }%s\n", kind == 5 ? exits[pick(writer, 4)] : "",
                    kind == 3 ? " while (roll(3) == 0);" : "");
        if (writer->functions && pick(writer, 4) == 0)
            text_format(text, "f%u();\n", pick(writer, writer->functions));
        write_mark(writer);
    }
}

static Writer start_shader(uint64_t seed, bool is_fragment)
{
    Writer writer = {{.arena = test_arena()}, seed, .is_fragment = is_fragment};
    text_format(
        &writer.text,
        "#version 460\n#extension GL_KHR_shader_subgroup_ballot : require\n" GLSL_START "%s\n"
        "#define MARK(i) atomicAdd(words[2 * i], 1);"
        "  atomicAdd(words[2 * i + 1], uint(subgroupBallotExclusiveBitCount(subgroupBallot(%s)) == 0));\n"
        "uint state; uint roll(uint n) { state = state * 747796405u + 2891336453u; return (state >> 20) %% "
        "n; }\n"
        "layout(constant_id = 0) const uint bits = 1; uint some(uint n) { return bits %% n; }"
        "uint other(uint n) { return bits * 30 %% n; }",
        is_fragment ? "" : "layout(local_size_x = 20) in;", is_fragment ? "!gl_HelperInvocation" : "true");
    return writer;
}

static SpirvModule write_shader(uint64_t seed, bool is_fragment)
{
    Writer writer = start_shader(seed, is_fragment);
    for (; writer.functions < 2; writer.functions++) {
        text_format(&writer.text, "void f%u() {", writer.functions);
        write_statements(&writer, 1, false);
        text_format(&writer.text, "}\n");
    }
    text_format(&writer.text, "void main() { state = 2654435761u * uint(%s);",
                is_fragment ? "gl_FragCoord.x + 64 * gl_FragCoord.y" : "gl_GlobalInvocationID.x");
    write_statements(&writer, 3, false);
    text_format(&writer.text, "}\n");
    assert_true(writer.marks <= MOST_MARKS);
    return test_glsl(is_fragment ? "frag" : "comp", text_string(&writer.text));
}

static SpirvModule shader, vertex_shader;

static void random_game(void)
{
    scene_start(0);
    VkCommandBuffer commands = scene_begin();
    if (vertex_shader.words) {
        scene_begin_pass(commands, 0);
        scene_draw(
            commands,
            scene_graphics((Graphics){
                .stages = {[VKREFIT_STAGE_VERTEX] = vertex_shader, [VKREFIT_STAGE_FRAGMENT] = shader}}),
            1, 3);
        vkCmdEndRendering(commands);
    } else {
        scene_dispatch(commands, scene_compute(shader, NULL), 0, 5);
    }
    scene_run(commands);
    scratch_write("words", scene.words, PIXELS * sizeof(uint32_t));
    scene_end();
}

static VkrefitBlockCount count_of(const VkrefitCounts *counts, uint32_t id)
{
    for (size_t i = 0; i < counts->block_count; i++) {
        if (counts->blocks[i].id == id)
            return counts->blocks[i];
    }
    return (VkrefitBlockCount){0};
}

/* Each atomic's pointer ends in a constant, which is its word. */
static void compare_with_marks(const VkrefitCounts *counts)
{
    const uint32_t *words = (const void *)scratch_read("words");
    uint32_t *last_words = arena_array(test_arena(), uint32_t, shader.words[3]), label = 0, compared = 0;
    for (uint32_t at = SPIRV_HEADER_WORDS; at < shader.word_count; at += spirv_length(&shader.words[at])) {
        const uint32_t *instruction = &shader.words[at];
        SpvOp opcode = spirv_opcode(instruction);
        if (opcode == SpvOpLabel)
            label = instruction[1];
        if (opcode == SpvOpConstant || opcode == SpvOpAccessChain)
            last_words[instruction[2]] = instruction[spirv_length(instruction) - 1];
        /* After a call that discards, fewer reach a mark than have entered its block. */
        if (opcode == SpvOpFunctionCall && vertex_shader.words)
            label = 0;
        if (opcode != SpvOpAtomicIAdd || !label)
            continue;
        uint32_t word = last_words[last_words[instruction[3]]];
        VkrefitBlockCount count = count_of(counts, label);
        assert_int_equal(word % 2 ? count.waves : count.invocations, words[word]);
        compared += words[word] > 0;
    }
    assert_true(compared > 2);
}

static uint64_t seed_count(void)
{
    const char *count = getenv("PROFILE_SEEDS");
    return count ? strtoull(count, NULL, 10) : 1;
}

TEST(random_compute_shaders_are_counted_exactly)
{
    vertex_shader = (SpirvModule){0};
    for (uint64_t seed = 0; seed < seed_count(); seed++) {
        shader = write_shader(seed, false);
        const VkrefitCounts *counts =
            &stage_of(pass_at(profile_of(random_game), 0, 0), 0, VKREFIT_STAGE_COMPUTE)->counts;
        assert_int_equal(counts->invocations, 100);
        assert_int_equal(counts->waves, 5 * divide_up(20, counts->subgroup_size));
        compare_with_marks(counts);
    }
}

/* Lavapipe 22 runs the lanes that fill up a workgroup's last wave, and leaves them out of ballots. */
TEST(lanes_without_an_invocation_lose_no_counts)
{
    Writer writer = start_shader(0, false);
    text_format(&writer.text,
                "void main() { uint lane = gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID;");
    for (int i = 0; i < 16; i++) {
        text_format(&writer.text, i < 8 ? "if (lane >= 20) {" : "if (lane == 16) {");
        write_mark(&writer);
        text_format(&writer.text, "}");
    }
    vertex_shader = (SpirvModule){0};
    shader = test_glsl("comp", test_format("%s }", text_string(&writer.text)));
    compare_with_marks(&stage_of(pass_at(profile_of(random_game), 0, 0), 0, VKREFIT_STAGE_COMPUTE)->counts);
}

static void game_with_two_specializations(void)
{
    scene_start(0);
    scene_compute(shader, NULL);
    VkSpecializationInfo even = {1, &(VkSpecializationMapEntry){0, 0, 4}, 4, &(uint32_t){6}};
    VkCommandBuffer commands = scene_begin();
    scene_dispatch(commands, scene_compute(shader, &even), 0, 5);
    scene_run(commands);
    scratch_write("words", scene.words, PIXELS * sizeof(uint32_t));
    scene_end();
}

TEST(each_specialization_is_counted_by_its_own_branches)
{
    Writer writer = start_shader(0, false);
    text_format(&writer.text,
                "void main() { state = gl_GlobalInvocationID.x;"
                "if (some(2) == 0) { MARK(0) if (roll(2) == 0) { MARK(1) } } else { MARK(2) } }");
    vertex_shader = (SpirvModule){0};
    shader = test_glsl("comp", text_string(&writer.text));
    Profile profile = profile_of(game_with_two_specializations);
    compare_with_marks(&stage_of(pass_at(profile, 0, 0), 0, VKREFIT_STAGE_COMPUTE)->counts);
}

TEST(random_fragment_shaders_are_counted_exactly)
{
    vertex_shader = test_glsl("vert", "void main() { gl_Position = vec4(gl_VertexIndex == 1 ? 1 : -1,"
                                      "gl_VertexIndex == 2 ? 1.01 : -1, 0, 1); }");
    for (uint64_t seed = 0; seed < seed_count(); seed++) {
        shader = write_shader(100 + seed, true);
        const VkrefitCounts *counts =
            &stage_of(pass_at(profile_of(random_game), 0, 0), 0, VKREFIT_STAGE_FRAGMENT)->counts;
        /* The diagonal leaves three pixels in each of its 32 quads. */
        assert_int_equal(counts->invocations, SIDE * (SIDE + 1) / 2);
        assert_int_equal(counts->helpers, SIDE / 2);
        compare_with_marks(counts);
    }
}

static VkrefitPrice price_of(const char *target, const VkrefitCounts *counts)
{
    const VkrefitProgram *program =
        test_generate(shader, NULL, (VkrefitGenerateInfo){target, .keep_model = true});
    VkrefitPrice price;
    assert_true(
        vkrefit_price(program->model, &(VkrefitProfile){.stages[VKREFIT_STAGE_COMPUTE] = *counts}, &price));
    return price;
}

static void game_with_growing_work(void)
{
    scene_start(0);
    VkPipeline pipeline = scene_compute(shader, NULL);
    static const uint32_t steps[][2] = {{100, 1}, {1000, 1}, {100, 3}, {0, 1}};
    for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
        VkCommandBuffer commands = scene_begin();
        scene_dispatch(commands, pipeline, steps[i][0], steps[i][1]);
        scene_run(commands);
    }
    scene_end();
}

TEST(executed_cycles_follow_the_work_on_both_vendors)
{
    shader = test_glsl(
        "comp", GLSL_START
        "layout(local_size_x = 128) in;"
        "float walk(float x) { for (uint i = 0; i < n; i++) x = sin(x) * x + cos(x); return x; }"
        "void main() { uint i = gl_GlobalInvocationID.x; words[i] = uint(walk(i) + walk(i + 0.5)); }");
    Profile profile = profile_of(game_with_growing_work);
    static const char *const targets[] = {"navi21", "a660"};
    for (size_t i = 0; i < ARRAY_SIZE(targets); i++) {
        uint64_t cycles[4];
        for (size_t step = 0; step < ARRAY_SIZE(cycles); step++) {
            const VkrefitCounts *counts =
                &stage_of(pass_at(profile, step, 0), 0, VKREFIT_STAGE_COMPUTE)->counts;
            VkrefitPrice price = price_of(targets[i], counts);
            cycles[step] = (uint64_t)price.cycles.total;
            assert_true(price.cycles.total <= price.most);
        }
        assert_in_range(cycles[1], 9 * cycles[0], 10 * cycles[0]);
        assert_in_range(cycles[2], 3 * cycles[0] - 3, 3 * cycles[0] + 3);
        assert_in_range(cycles[3], 1, cycles[0] / 20);
    }
}

/* ---- What the layer does not choose on this driver ---- */

static void game_with_narrow_counters(void)
{
    scene_start(NEEDS_ADDRESSES);
    VkDeviceAddress address = vkGetBufferDeviceAddress(
        scene.device,
        &(VkBufferDeviceAddressInfo){VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, NULL, scene.buffer});
    VkrefitCounterMemory *memory = (VkrefitCounterMemory *)scene.words;
    for (int has_subgroups = 0; has_subgroups < 2; has_subgroups++) {
        VkrefitInstrumented *result =
            vkrefit_instrument(&(VkrefitInstrumentInfo){test_stage(shader), .has_subgroups = has_subgroups});
        uint32_t id = result->layout.address_id;
        VkSpecializationInfo constants = {2, (VkSpecializationMapEntry[]){{id, 0, 4}, {id + 1, 4, 4}}, 8,
                                          &address};
        VkPipeline pipeline = scene_compute(
            (SpirvModule){.words = result->code, .word_count = result->code_size / sizeof(uint32_t)},
            &constants);
        const uint64_t start = (UINT64_C(5) << 32) - 30;
        for (memory->is_on = 0; memory->is_on < 2; memory->is_on++) {
            memory->counters[result->layout.invocations] = start;
            VkCommandBuffer commands = scene_begin();
            scene_dispatch(commands, pipeline, 0, 5);
            scene_run(commands);
            assert_int_equal(memory->counters[result->layout.invocations], start + (memory->is_on ? 100 : 0));
        }
        vkrefit_instrumented_destroy(result);
    }
    scene_end();
}

TEST(without_wide_atomics_a_counter_carries)
{
    shader = test_glsl("comp", "layout(local_size_x = 20) in; void main() {}");
    set_variable("VKREFIT_DISABLE", "1");
    launch(game_with_narrow_counters);
}

int test_blocks(void)
{
    const struct CMUnitTest tests[] = {
        PROFILE_TEST(random_compute_shaders_are_counted_exactly),
        PROFILE_TEST(lanes_without_an_invocation_lose_no_counts),
        PROFILE_TEST(each_specialization_is_counted_by_its_own_branches),
        PROFILE_TEST(random_fragment_shaders_are_counted_exactly),
        PROFILE_TEST(executed_cycles_follow_the_work_on_both_vendors),
        PROFILE_TEST(without_wide_atomics_a_counter_carries),
    };
    return cmocka_run_group_tests_name("blocks", tests, NULL, NULL);
}
