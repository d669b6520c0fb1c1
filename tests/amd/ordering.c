/* Waits, hazards and interlock: the code is right with them, and the simulator notices when they are missing.
 */
#include "amd_test.h"

#include "program.h"

#include <string.h>

typedef struct {
    const char *stage, *source;
} Shader;

static const char *fragment(const char *declarations, const char *body)
{
    return test_format("%s layout(binding = 0) uniform sampler2D t; layout(location = 0) in vec4 a; "
                       "layout(location = 1) in vec4 b;"
                       "layout(location = 0) out vec4 color; void main() { %s }",
                       declarations, body);
}

static bool shows_hazard(AmdChip chip, Shader shader)
{
    SimulatorSetup setup = tested_setup();
    Target target = *setup.unlisted;
    target.chip = &chip;
    setup.unlisted = &target;
    SimulatorResult result = simulator_check_module(&setup, test_glsl(shader.stage, shader.source));
    return result.verdict == SIMULATOR_WRONG && strstr(result.detail, "hazard");
}

TEST(each_hazard_of_the_chip_shows_unless_it_is_avoided)
{
    const char *subgroups = "#extension GL_KHR_shader_subgroup_arithmetic : require\n#extension "
                            "GL_KHR_shader_subgroup_shuffle : require\n";
    const struct {
        AmdHazard hazard;
        Shader shader;
    } cases[] = {
        {AMD_HAZARD_SCATTERED_IMAGE,
         {"frag", fragment("", "vec4 r = textureGrad(t, a.xy, b.xy, b.zw); if (a.z > 0.5) r = textureLod(t, "
                               "r.xy, 2.0); color = r + textureGrad(t, a.yx, b.wy, b.zx);")}},
        {AMD_HAZARD_PERMUTE_AFTER_COMPARE,
         {"comp",
          compute_source(subgroups, "U = u.x; if (u.x != 0xdeadbeefu) U = subgroupShuffleXor(u.x, 16u);")}},
        {AMD_HAZARD_TRANSCENDENTAL_USE, {"comp", compute_source("", "F = exp2(f.x) + f.y;")}},
        {AMD_HAZARD_PARTIAL_FORWARDING,
         {"comp", compute_source(
                      "", "uint x = id * 3u; if (id > 40u || id == 7u) { x = (id ^ 5u) * x + (id ^ 9u) * x; "
                          "for (int k = 0; k < 4; k++) x = x * x + 7u / x; } U = x;")}},
        {AMD_HAZARD_MASK_WRITE,
         {"comp",
          compute_source("", "bool a = u.x > u.y; uint x = a ? u.z : u.w; U = a && x > id ? x : u.x;")}},
        {AMD_HAZARD_SGPR_READ,
         {"comp",
          compute_source(
              "", "uint n = u.x; for (uint k = 0u; k < (c.u.x & 3u) + 2u; k++) n = n * 3u + k; U = n;")}},
    };
    unsigned only_in_wave64 = AMD_HAZARD_PARTIAL_FORWARDING | AMD_HAZARD_MASK_WRITE;
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        AmdChip careless = *tested_chip();
        if (!(careless.hazards & cases[i].hazard & ~(careless.wave_size == 32 ? only_in_wave64 : 0)))
            continue;
        const char *listing = assert_runs(cases[i].shader.stage, cases[i].shader.source);
        careless.hazards &= ~cases[i].hazard;
        if (!shows_hazard(careless, cases[i].shader))
            fail_msg("hazard %zu does not show in\n%s", i, listing);
    }
}

static bool is_wait(const AmdInstruction *instruction)
{
    return wave_name_has(instruction, "S_WAIT");
}

/* The reasons why the shader is wrong without each of its waits in turn. */
static const char *faults_without_waits(Shader shader)
{
    SpirvModule module = test_glsl(shader.stage, shader.source);
    const VkrefitProgram *program = assert_runs_with(shader.stage, shader.source, 0);
    const AmdGeneration *generation = tested_chip()->generation;
    SimulatorSetup setup = tested_setup();
    BackendJob job = *program_job(program);
    const Words code = job.code;
    const char *faults = "";
    AmdInstruction instruction;
    for (uint32_t offset = 0, size; offset < code.count; offset += size) {
        size = amd_decode(generation, program->subgroup_size, code.items + offset, code.count - offset,
                          &instruction);
        if (!is_wait(&instruction))
            continue;
        uint32_t words[AMD_MAX_INSTRUCTION_WORDS];
        amd_encode(generation, &(AmdInstruction){.opcode = AMD_S_NOP, .format = AMD_SOPP}, words);
        job.code.items = arena_copy(test_arena(), code.items, code.count, sizeof *code.items);
        job.code.items[offset] = words[0];
        faults = test_format("%s%s\n", faults,
                             simulator_check(&setup, module, &job, program->subgroup_size).detail);
    }
    return faults;
}

static Shader across_waves(const char *body)
{
    return (Shader){"comp",
                    test_format("#extension GL_KHR_memory_scope_semantics : require\nlayout(local_size_x = "
                                "256) in; layout(binding = 0) coherent buffer "
                                "B { uint b[]; }; shared uint s[256];"
                                "void main() { uint id = gl_LocalInvocationIndex; %s }",
                                body)};
}

TEST(barriers_wait_for_the_memory_that_they_order)
{
    assert_contains(faults_without_waits(across_waves("s[id] = id; barrier(); b[id] = s[255u - id];")),
                    "shared memory may pass the barrier");
    assert_contains(
        faults_without_waits(across_waves(
            "b[id] = id; controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, gl_StorageSemanticsBuffer, "
            "gl_SemanticsAcquireRelease); b[id + 256u] = b[255u - id];")),
        "a store may pass the barrier");
    assert_contains(faults_without_waits(across_waves(
                        "uint flag = b[id]; memoryBarrierBuffer(); b[id + 512u] = b[id + 256u] + flag;")),
                    "a load may pass the barrier");
}

TEST(a_critical_section_waits_for_earlier_waves_and_for_its_stores)
{
    const char *declarations =
        "#extension GL_ARB_fragment_shader_interlock : require\nlayout(pixel_interlock_ordered) in; "
        "layout(binding = 1, r32ui) coherent uniform uimage2D counts;";
    const char *section = "ivec2 p = ivec2(gl_FragCoord.xy); beginInvocationInterlockARB(); "
                          "imageStore(counts, p, imageLoad(counts, p) + 1u); endInvocationInterlockARB();";
    const char *faults = faults_without_waits((Shader){"frag", fragment(declarations, section)});
    assert_contains(faults, "a store may leave the critical section");
    if (tested_chip()->generation != &amd_rdna2)
        assert_contains(faults, "has not waited for those that it overlaps");
    assert_runs("frag",
                fragment(declarations,
                         test_format("color = texture(t, a.xy); %s if (color.x > 0.5) discard;", section)));
}

int run_ordering_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_hazard_of_the_chip_shows_unless_it_is_avoided),
        cmocka_unit_test(barriers_wait_for_the_memory_that_they_order),
        cmocka_unit_test(a_critical_section_waits_for_earlier_waves_and_for_its_stores),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
