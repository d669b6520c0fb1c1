/* A few lines of GLSL beside the Adreno instructions that must come of them. */
#include "backend/assess.h"
#include "backend/machine/machine.h"
#include "program.h"
#include "support/support.h"

#include <string.h>

#define FRAGMENT(body) "frag", "layout(location = 0) in vec4 v; layout(location = 0) out vec4 o;" body
#define VERTEX(body) "vert", "layout(location = 0) in vec4 v; layout(location = 0) out vec4 o;" body
#define COMPUTE(body)                                                                                        \
    "comp", "layout(local_size_x = 64) in; layout(binding = 0) buffer B { uint x[]; };"                      \
            "uint i = gl_LocalInvocationID.x;" body

typedef struct {
    const char *target, *disabled_pass, *option;
    uint32_t register_limit;
} Settings;

static const VkrefitProgram *try_compile(Settings settings, const char *stage, const char *source)
{
    VkrefitCompilerInfo info = {.disabled_passes = {&settings.disabled_pass, settings.disabled_pass != NULL},
                                .options = {&settings.option, settings.option != NULL}};
    VkrefitGenerateInfo request = {.target = settings.target ? settings.target : "a660",
                                   .register_limit = settings.register_limit};
    return test_generate(test_glsl(stage, source), &info, request);
}

static const VkrefitProgram *compile_with(Settings settings, const char *stage, const char *source)
{
    const VkrefitProgram *program = try_compile(settings, stage, source);
    if (program->status != VKREFIT_OK)
        fail_msg("%s", program->reason);
    return program;
}

static const char *listing(const char *stage, const char *source)
{
    return compile_with((Settings){0}, stage, source)->listing;
}

static const char *listing_without(const char *pass, const char *stage, const char *source)
{
    return compile_with((Settings){.disabled_pass = pass}, stage, source)->listing;
}

static uint64_t statistic(const VkrefitProgram *program, const char *name)
{
    return test_counter(program->statistics, name);
}

#define MULTIPLY_AND_MAD                                                                                     \
    COMPUTE("void main() { x[i] = x[i] * x[i + 64]; x[i + 64] = floatBitsToUint(float(i) * 3.0 + 7.0); }")

#define INDEXED(length) COMPUTE("void main() { uint p[" #length "]; p[x[i]] = i; x[i] = p[x[i + 1]]; }")

TEST(small_arrays_stay_in_registers)
{
    const char *code = listing(INDEXED(64));
    assert_count(code, "r<a0.x", 2);
    assert_lacks(code, "stp");
    assert_contains(listing(INDEXED(65)), "stp");
}

TEST(a_boolean_takes_half_a_register)
{
    const char *code = listing(FRAGMENT("void main() { o = vec4(v.x < v.y, !(v.z < v.w), 0, 0); }"));
    assert_contains(code, "cmps.f.lt hr");
    assert_contains(code, "cov.u16f32");
    assert_lacks(code, "sel");
}

#define TWO_STEPS_ON_A_VECTOR                                                                                \
    VERTEX("layout(location = 1) in vec4 w; void main() { vec4 t = v * w;"                                   \
           "o = vec4(floor(t.x), floor(t.y), floor(t.z), floor(t.w)); gl_Position = v; }")

TEST(work_on_a_vector_is_repeated)
{
    assert_contains(listing(TWO_STEPS_ON_A_VECTOR), "(rpt3)floor.f");
}

TEST(a_product_with_other_readers_is_not_fused)
{
    assert_lacks(listing(FRAGMENT("void main() { float p = v.x * v.y; o = vec4(p, p + v.z, 0, 0); }")),
                 "mad");
}

TEST(a_lone_vertex_shader_has_one_view)
{
    assert_lacks(listing("vert", "#extension GL_EXT_multiview : require\n"
                                 "void main() { gl_Position = vec4(gl_ViewIndex); }"),
                 "cov");
}

#define TESTED_TWICE                                                                                         \
    COMPUTE("void main() { bool b = x[i] == 3; if (b) { x[0] = i; if (x[1] == 2) x[2] = i; }"                \
            "x[3] = i; if (b) { x[4] = i; if (x[5] == 2) x[6] = i; } }")

TEST(a_predicate_serves_later_branches)
{
    assert_count(listing(TESTED_TWICE), "cmps", 3);
    assert_count(listing_without("adreno_keep_predicates", TESTED_TWICE), "cmps", 4);
}

TEST(tests_of_one_value_share_a_delay)
{
    assert_contains(
        listing(
            COMPUTE("void main() { uint k = x[i]; if (k == 3) return; x[0] = i; if (k == 9) return; x[1] = i;"
                    "if (k == 7) return; x[2] = i; if (k == 1) return; x[3] = i; }")),
        "p0.z");
}

TEST(an_unchanging_image_is_fetched)
{
    assert_contains(listing(COMPUTE("layout(binding = 1, r32ui) uniform uimage2D t;"
                                    "void main() { x[i] = imageLoad(t, ivec2(i)).x; }")),
                    "isam");
}

#define ANY_ZERO(use)                                                                                        \
    COMPUTE("void main() { bool b = any(equal(uintBitsToFloat(uvec2(x[i], x[i + 1])), vec2(0)));" use "}")

TEST(zero_tests_are_joined_only_as_values)
{
    assert_contains(listing(ANY_ZERO("x[i] = b ? i : 9;")), "min.f");
    assert_lacks(listing(ANY_ZERO("if (b) x[0] = i;")), "min.f");
    assert_contains(listing_without("adreno_split_zero_tests", ANY_ZERO("if (b) x[0] = i;")), "min.f");
}

TEST(mad_survives_an_integer_multiply)
{
    const char *code = listing(MULTIPLY_AND_MAD);
    assert_count(code, "mull.u", 1);
    assert_count(code, "madsh.m16", 2);
    assert_count(code, "mad.f32", 1);
    assert_lacks(listing_without("adreno_fuse_again", MULTIPLY_AND_MAD), "mad.f32");
}

TEST(known_zero_bits_save_partial_products)
{
    assert_count(listing(COMPUTE("void main() { x[i] = x[i] * (x[i + 64] >> 16); }")), "madsh.m16", 1);
    assert_count(listing(COMPUTE("void main() { x[i] = x[i] * (x[i + 64] >> 15); }")), "madsh.m16", 2);
}

TEST(modifiers_fold)
{
#define MODIFIED VERTEX("void main() { o.x = clamp(-v.x * abs(v.y), 0.0, 1.0); }")
    const char *code = listing(MODIFIED);
    assert_contains(code, "mul.f (sat)");
    assert_contains(code, "(abs)");
    assert_lacks(code, "absneg.f");
    assert_contains(listing_without("adreno_modifiers", MODIFIED), "absneg.f");
    /* mad has no (abs), and category 4 no (sat). */
    assert_count(listing(VERTEX("void main() { o.x = abs(v.x) * v.y + v.z; o.y = v.w * v.y + v.z; }")),
                 "(abs)", 1);
    assert_contains(listing(VERTEX("void main() { o.x = clamp(log2(v.x), 0.0, 1.0); }")), "max.f (sat)");
}

TEST(constants_become_immediates_or_literals)
{
    const char *code = listing(VERTEX("void main() { o.x = v.x * -0.5; o.y = v.y * 3.0; }"));
    assert_contains(code, "(0.5)");
    assert_contains(code, "; c0 = 0x40400000\n");
    assert_lacks(code, "mov");
}

#define UNIFORM_WORK                                                                                         \
    VERTEX("layout(binding = 0) uniform U { vec4 a, b; }; void main() { o = v * sqrt(a.x) + b; }")

TEST(uniform_work_goes_to_the_preamble)
{
    const VkrefitProgram *program = compile_with((Settings){0}, UNIFORM_WORK);
    assert_contains(program->listing, "ldc.4.k");
    assert_count(program->listing, "stc.u32", 1);
    assert_contains(program->listing, "(sy)(ss)shpe\n(jp)");
    assert_int_equal(statistic(program, "Instruction Count"), 5);
    assert_int_equal(statistic(program, "cat3 instructions"), 4);
    assert_true(statistic(program, "Preamble Instruction Count") > 0);

    assert_lacks(listing_without("adreno_preamble", UNIFORM_WORK), "stc");
    assert_lacks(listing_without("adreno_promote_uniforms", UNIFORM_WORK), ".k");
    assert_lacks(listing(VERTEX("layout(push_constant) uniform P { vec4 a; }; void main() { o = v * a; }")),
                 "shps");
}

TEST(the_preamble_costs_no_waves)
{
    const VkrefitProgram *program = compile_with(
        (Settings){0},
        FRAGMENT("layout(binding = 0) uniform U { mat4 m; }; void main() { o = v * determinant(m * m); }"));
    assert_contains(program->listing, "ldc.u");
    assert_int_equal(statistic(program, "STP Count"), 0);
    assert_in_range(statistic(program, "Registers used"), 1, 6);
}

TEST(a_guarded_descriptor_is_not_read_early)
{
    assert_lacks(
        listing(VERTEX(
            "layout(binding = 0) uniform U { vec4 a; } u[4]; layout(push_constant) uniform P { int n; };"
            "void main() { o = v; if (v.x > 0.0) o += u[n].a; }")),
        "shps");
}

#define SAMPLE(coordinates)                                                                                  \
    FRAGMENT("layout(binding = 0) uniform sampler2D t; void main() { o = texture(t, " coordinates "); }")

TEST(an_early_preamble_caches_descriptors)
{
    const VkrefitProgram *program =
        compile_with((Settings){.target = "a740"}, SAMPLE("v.xy * v.zw) + texture(t, v.yx"));
    assert_count(program->listing, "r63.x, r48.x, s#1, t#0", 1);
    assert_int_equal(statistic(program, "Early preamble"), 1);
    assert_lacks(listing(SAMPLE("v.xy * v.zw")), "shps");
}

TEST(plain_samples_are_prefetched)
{
    const char *code = listing(SAMPLE("v.xy"));
    assert_contains(code, "prefetch");
    assert_lacks(code, "sam.");
    assert_contains(code, "bary.f (ei)r63.x");
    assert_contains(code, "(sy)end");
    assert_contains(listing(SAMPLE("v.yx")), "sam.");
    assert_contains(listing_without("adreno_prefetch", SAMPLE("v.xy")), "sam.");
}

TEST(a_loop_over_samples_is_peeled_four_times)
{
    assert_count(listing("frag",
                         "layout(binding = 0) uniform sampler2DMS t; layout(location = 0) flat in ivec3 p;"
                         "layout(location = 0) out vec4 o; void main() { o = vec4(0);"
                         "for (int k = 0; k < p.z; k++) o += texelFetch(t, p.xy, k); }"),
                 "isamm", 5);
}

TEST(repeats_and_nops_fold)
{
#define VECTOR FRAGMENT("void main() { o = v; }")
    assert_contains(listing(VECTOR), "(rpt3)bary.f (ei)");
    assert_count(listing_without("adreno_repeats", VECTOR), "bary.f", 4);
    const VkrefitProgram *program =
        compile_with((Settings){0}, VERTEX("void main() { o.x = floor(v.x * v.y); }"));
    assert_contains(program->listing, "(nop3) mul.f");
    assert_int_equal(statistic(program, "Instruction Count"), 6);
    assert_int_equal(statistic(program, "NOPs Count"), 3);
    assert_int_equal(statistic(program, "cat0 instructions"), 4);
    assert_int_equal(statistic(program, "Code size"), 32);
}

TEST(only_divergent_branches_have_join_points)
{
#define CHOICE(condition)                                                                                    \
    COMPUTE("layout(push_constant) uniform P { uint n; }; void main() { if (" condition                      \
            ") x[i] = 1; else atomicAdd(x[0], i); }")
    assert_lacks(listing_without("adreno_preamble", CHOICE("n > 3")), "(jp)");
    assert_count(listing_without("adreno_predication", CHOICE("i > 3")), "(jp)", 2);
    const VkrefitProgram *loop = compile_with(
        (Settings){0}, COMPUTE("void main() { uint k = i; do { k = x[k]; } while (k > 9); x[i] = k; }"));
    assert_count(loop->listing, "(jp)", 1);
    assert_lacks(loop->listing, "jump");
    assert_int_equal(statistic(loop, "Loops"), 1);
}

TEST(short_branches_are_predicated)
{
#define SHORT_IF COMPUTE("void main() { if (i > 3) x[i] = i; }")
    const char *code = compile_with((Settings){.target = "a630"}, SHORT_IF)->listing;
    assert_count(code, "pred", 2);
    assert_lacks(code, "(jp)");
    assert_lacks(compile_with((Settings){"a630", "adreno_predication", NULL, 0}, SHORT_IF)->listing, "pred");
    assert_contains(listing(SHORT_IF), "prede\n(rpt6)nop");
    assert_lacks(
        listing(COMPUTE(
            "void main() { if (i > 3) { uint n = i; for (int k = 0; k < 16; k++) n ^= n + 5; x[i] = n; } }")),
        "pred");
}

TEST(neighbouring_barriers_share_a_fence)
{
    assert_count(listing(COMPUTE(
                     "void main() { x[i] = i; memoryBarrierBuffer(); barrier(); x[i + 64] = x[63 - i]; }")),
                 "fence.g", 1);
    assert_count(listing(COMPUTE("shared uint s[64]; void main() { s[i] = i; memoryBarrierShared(); "
                                 "barrier(); x[i] = s[63 - i]; }")),
                 "fence", 1);
}

TEST(a_scalar_predicate_is_listed_with_its_width)
{
    assert_contains(
        compile_with(
            (Settings){.target = "a740"},
            COMPUTE("void main() { uvec3 g = gl_WorkGroupID; if (g.x > 3 && g.y > 4 && g.z > 5) x[i] = i; }"))
            ->listing,
        "hup0");
}

TEST(a_uniform_load_feeds_the_scalar_alu)
{
    const char *code = listing(COMPUTE("void main() { x[i] = i + (x[0] + 3 ^ 5); }"));
    assert_contains(code, "mov.u32u32 r48");
    assert_contains(code, "xor.b r48");
}

TEST(an_invariant_branch_goes_to_the_preamble)
{
    const char *code =
        listing(VERTEX("layout(binding = 0) uniform U { vec4 a; }; layout(binding = 1) uniform sampler2D t;"
                       "void main() { o = v * (a.x > 0.0 ? textureLod(t, a.yz, 0.0).x : a.w); }"));
    assert_lacks(code, "br ");
    assert_contains(strstr(code, "saml"), "shpe");
}

TEST(every_option_leaves_code_for_the_chip)
{
    for (size_t i = 0; vkrefit_option_name(i / 2); i++) {
        Settings settings = {.option = test_format("%s=%zu", vkrefit_option_name(i / 2), i % 2)};
        compile_with(
            settings,
            VERTEX(
                "layout(location = 1) in uvec4 n; void main() { uint high, low; umulExtended(n.x, n.y, high, "
                "low);"
                "o = vec4(mix(v.x, v.y, v.z) / pow(v.w, v.x), clamp(fract(v.y) - v.z, 0.0, 1.0),"
                "v.x == 0.0 || v.y == 0.0 ? 0.0 : v.x * v.y, bitfieldExtract(high, 3, int(n.z)) - low); }"));
    }
}

static const char *listing_on(const char *target, const char *stage, const char *source)
{
    return compile_with((Settings){.target = target}, stage, source)->listing;
}

TEST(scans_go_by_clusters)
{
#define REDUCTION(guard, call)                                                                               \
    "comp", "#extension GL_KHR_shader_subgroup_arithmetic : require\n"                                       \
            "layout(local_size_x = 64) in; layout(binding = 0) buffer B { uint x[]; };"                      \
            "void main() { uint i = gl_LocalInvocationID.x;" guard "x[i] = " call "(x[i]); }"
    const char *code = listing(REDUCTION("if (i > 5)", "subgroupExclusiveAdd"));
    assert_count(code, "brcst.active", 3);
    assert_count(code, "getlast.w8", 1);
    assert_lacks(code, "movs");
    assert_count(listing(REDUCTION("", "subgroupMul")), "shfl.xor", 6);
}

#define UNIFORM_LOOP                                                                                         \
    COMPUTE("layout(push_constant) uniform P { uint n; };"                                                   \
            "void main() { uint sum = i; for (uint k = 0; k < n; k++) sum = (sum ^ k * k) + x[i]; x[i] = "   \
            "sum; }")

TEST(uniform_work_goes_to_the_scalar_alu)
{
    const char *code = listing(UNIFORM_LOOP);
    assert_contains(code, "mull.u r4");
    assert_lacks(code, "madsh");
    assert_lacks(code, "up0");
    assert_contains(listing_on("a740", UNIFORM_LOOP), "up0.x");
    assert_contains(listing_on("a630", UNIFORM_LOOP), "madsh");
    assert_contains(listing_without("adreno_scalar_alu", UNIFORM_LOOP), "madsh");
}

TEST(a_preamble_without_a_fibers_registers_is_early)
{
    assert_int_equal(statistic(compile_with((Settings){.target = "a740"}, UNIFORM_WORK), "Early preamble"),
                     1);
    assert_contains(listing_on("a740", UNIFORM_WORK), "mova1.u");
    assert_contains(
        listing_on("a740",
                   VERTEX("layout(push_constant) uniform P { vec4 a; }; void main() { o = v * floor(a); }")),
        "], r48.x, 4");
    assert_int_equal(statistic(compile_with((Settings){0}, UNIFORM_WORK), "Early preamble"), 0);
    const VkrefitProgram *program = compile_with((Settings){.target = "a740"},
                                                 VERTEX("layout(binding = 0) uniform sampler2D t; void "
                                                        "main() { o = v * textureLod(t, vec2(0.3), 0.0); }"));
    assert_int_equal(statistic(program, "Early preamble"), 0);
}

TEST(newer_chips_load_their_consts_in_the_preamble)
{
#define PUSHED                                                                                               \
    VERTEX("layout(push_constant) uniform P { vec4 a; }; void main() { o = v * a * 3.0 + gl_DrawID * v.x; "  \
           "}")
    assert_count(listing_on("a740", PUSHED), "stsc", 2);
    assert_lacks(listing_on("a740", PUSHED), "ldc");
    const char *code = listing_on("a750", PUSHED);
    assert_count(code, "stsc", 1);
    assert_contains(code, "ldc.1.k.imm c[a1.x], 0, 1");
    assert_contains(code, ", 0x40400000\n");
}

TEST(aliases_replace_moves)
{
#define SCATTERED                                                                                            \
    FRAGMENT("layout(binding = 0) uniform sampler2D t; void main() { o = vec4(textureLod(t, vec2(v.x, "      \
             "0.25), 0.0).xyz, 1.0); }")
    const char *code = listing_on("a750", SCATTERED);
    assert_contains(code, "alias.tex.b32.1");
    assert_contains(code, "alias.rt.b32.0 rt0.w, (0x3f800000)");
    assert_lacks(code, "mov");
    assert_count(listing_on("a740", SCATTERED), "mov", 1);
    assert_lacks(
        compile_with((Settings){.target = "a750", .disabled_pass = "adreno_aliases"}, SCATTERED)->listing,
        "alias");
}

TEST(memory_is_released_after_its_last_use)
{
    const char *code = listing_on(
        "a740", COMPUTE("shared uint s[64]; void main() { s[i] = i; barrier(); if (s[x[i]] > 3) return;"
                        "memoryBarrierBuffer(); x[i] = 1; }"));
    assert_contains(strstr(code, "ldl"), "(eolm)");
    assert_contains(strstr(code, "stib"), "(eogm)");
    assert_contains(code, "ccinv");
}

TEST(indexed_rows_are_read_in_place)
{
    const char *code = listing(VERTEX(
        "layout(binding = 0) uniform U { mat4 m[30]; }; void main() { o = m[gl_InstanceIndex] * v; }"));
    assert_count(code, "mova ", 1);
    assert_count(code, "c<a0.x", 16);
    assert_lacks(code, "mov.");
}

TEST(images_get_what_turnip_gives_them)
{
    assert_contains(listing(COMPUTE("layout(binding = 1, r8i) uniform iimage2D t; void main() { "
                                    "imageStore(t, ivec2(i), ivec4(-i)); }")),
                    ".s32");
    assert_contains(
        listing(COMPUTE("layout(binding = 1, r8) uniform image2D t; void main() { x[i] = imageSize(t).x; }")),
        "1\n(ss)nop");
    /* The barycentrics are divided by w, moved with it, and multiplied again. */
    assert_count(listing(FRAGMENT("void main() { o.x = interpolateAtOffset(v.x, vec2(0.25)); }")), "dsx", 3);
}

TEST(relaxed_precision_uses_half_registers)
{
#define RELAXED                                                                                              \
    "frag", "#version 310 es\nprecision mediump float; layout(location = 0) in vec4 v; layout(location = "   \
            "0) out vec4 o; void main() { o = v * v.wzyx + v.x; }"
    assert_contains(listing(RELAXED), "mad.f16");
    assert_lacks(listing(RELAXED), "cov");
    assert_lacks(listing_without("adreno_relaxed_precision", RELAXED), "mad.f16");
}

/* The loads cannot pass the stores, so all of them are live at once. */
static const VkrefitProgram *compile_live_values(Settings settings, unsigned count)
{
    const char *source =
        test_format("#extension GL_EXT_control_flow_attributes : require\n"
                    "layout(local_size_x = 128) in; layout(binding = 0) volatile buffer B { uint x[]; };"
                    "void main() { uint a[%u], i = gl_LocalInvocationID.x * 256;"
                    "[[unroll]] for (int k = 0; k < a.length(); k++) a[k] = x[i + k];"
                    "[[unroll]] for (int k = 0; k < a.length(); k++) x[i + k] = a[a.length() - 1 - k]; }",
                    count);
    return compile_with(settings, "comp", source);
}

TEST(registers_decide_waves_and_their_size)
{
    const VkrefitProgram *program = compile_live_values((Settings){0}, 29);
    assert_int_equal(statistic(program, "Registers used"), 8);
    assert_int_equal(program->subgroup_size, 128);
    assert_int_equal(statistic(program, "Max Waves Per Core"), 8);

    program = compile_live_values((Settings){0}, 33);
    assert_int_equal(statistic(program, "Registers used"), 9);
    assert_int_equal(program->subgroup_size, 64);
    assert_int_equal(statistic(program, "Max Waves Per Core"), 14);

    program = compile_live_values((Settings){.target = "a630"}, 20);
    assert_in_range(statistic(program, "Registers used"), 9, 12);
    assert_int_equal(program->subgroup_size, 128);
}

TEST(too_many_values_spill)
{
    assert_int_equal(statistic(compile_live_values((Settings){0}, 30), "STP Count"), 0);
    const VkrefitProgram *program = compile_live_values((Settings){.register_limit = 16}, 30);
    assert_int_equal(statistic(program, "Registers used"), 4);
    assert_in_range(statistic(program, "STP Count"), 15, 20);
    assert_in_range(statistic(program, "LDP Count"), 15, 20);
}

TEST(the_a630_lacks_newer_instructions)
{
#define THREE_WAY COMPUTE("void main() { x[i] = x[i + 1] + x[i + 200] + i; }")
    assert_contains(listing(THREE_WAY), "sad.s32");
    const char *code = compile_with((Settings){.target = "a630"}, THREE_WAY)->listing;
    assert_lacks(code, "sad");
    assert_lacks(code, "+1");
}

static uint32_t cycles_in(const CodeList *list, VkrefitUnit unit)
{
    uint32_t cycles = 0;
    array_foreach (const CodeEntry, entry, list)
        cycles += entry->unit == unit ? entry->cycles : 0;
    return cycles;
}

TEST(the_list_has_each_word_with_its_unit_and_cycles)
{
    const VkrefitProgram *program = compile_with(
        (Settings){.disabled_pass = "adreno_repeats"},
        FRAGMENT("layout(binding = 0) uniform sampler2D t; layout(binding = 1) buffer B { float x; };"
                 "void main() { o = texture(t, v.zx); x = log2(v.y); }"));
    const CodeList *list = &program_job(program)->instructions;
    assert_int_equal(list->count, program->code_size / sizeof(uint64_t));
    assert_int_equal(list->items[list->count - 1].offset, 2 * (list->count - 1));
    assert_int_equal(cycles_in(list, VKREFIT_UNIT_INTERPOLATION), 3);
    assert_int_equal(cycles_in(list, VKREFIT_UNIT_TRANSCENDENTAL), 1);
    assert_int_equal(cycles_in(list, VKREFIT_UNIT_TEXTURE), 1);
    assert_int_equal(cycles_in(list, VKREFIT_UNIT_MEMORY), 1);
    assert_int_equal(cycles_in(list, VKREFIT_UNIT_CONTROL), statistic(program, "NOPs Count") + 1);
}

TEST(the_estimate_is_cycles_and_shared_stalls)
{
    const VkrefitProgram *program =
        compile_with((Settings){0}, FRAGMENT("layout(binding = 0) uniform sampler2D t;"
                                             "void main() { o = texture(t, v.zx) * log2(v.y); }"));
    uint64_t short_stalls = statistic(program, "Estimated cycles stalled on SS"),
             long_stalls = statistic(program, "Estimated cycles stalled on SY");
    assert_in_range(short_stalls, 1, 10);
    assert_in_range(long_stalls, 20, 39);
    assert_int_equal(program->estimate.cost,
                     statistic(program, "Instruction Count") +
                         (short_stalls + long_stalls) / statistic(program, "Max Waves Per Core"));
}

TEST(the_list_knows_what_is_in_a_loop)
{
    const VkrefitProgram *program =
        compile_with((Settings){0}, COMPUTE("shared uint s[64]; void main() { s[i] = x[i]; barrier();"
                                            "uint k = i; do { k = s[k]; } while (k > 9); x[i] = k; }"));
    uint32_t shared_by_depth[2] = {0};
    array_foreach (const CodeEntry, entry, &program_job(program)->instructions) {
        if (entry->unit == VKREFIT_UNIT_SHARED)
            shared_by_depth[entry->block->loop_depth]++;
    }
    assert_int_equal(shared_by_depth[0], 1);
    assert_int_equal(shared_by_depth[1], 1);
}

static void assert_unsupported(const char *reason, const char *stage, const char *source)
{
    const VkrefitProgram *program = try_compile((Settings){0}, stage, source);
    assert_int_equal(program->status, VKREFIT_UNSUPPORTED);
    assert_contains(program->reason, reason);
}

static uint64_t figure(const VkrefitProgram *program, const char *name)
{
    return assess_statistic(program->figures, name);
}

TEST(figures_say_what_to_act_on)
{
    const VkrefitProgram *program = compile_with(
        (Settings){0},
        FRAGMENT("layout(binding = 0) uniform U { vec4 u; }; layout(binding = 1) uniform sampler2D t;"
                 "void main() { mediump float h = v.x; o.x = h * h; o.y = v.y * (u.x * u.y);"
                 "o.z = v.z + u.z; o.w = v.w + texelFetch(t, ivec2(1), 0).x; }"));
    assert_int_equal(figure(program, "half_arithmetic"), 1);
    assert_int_equal(figure(program, "arithmetic"), 4);
    assert_int_equal(figure(program, "preamble_operations"), 1);
    assert_int_equal(figure(program, "preamble_reads"), 1);
    assert_int_equal(figure(program, "preamble_rows"), 4);
    assert_int_equal(figure(program, "registers_to_step"), 0);

    program = compile_with((Settings){0}, FRAGMENT("void main() { o = vec4(v.x < v.y != v.z < v.w); }"));
    assert_int_equal(figure(program, "half_arithmetic"), 0);

    program = compile_with((Settings){0}, "vert",
                           "layout(location = 0) in vec4 v[10]; layout(location = 0) out vec4 o[10];"
                           "void main() { o = v; }");
    assert_int_equal(figure(program, "registers_to_step"), 1);
    assert_int_equal(figure(program, "step_waves"), 14);
}

TEST(what_the_chip_has_is_not_blamed_on_it)
{
    const char *source = "#extension GL_EXT_shader_image_int64 : require\n"
                         "#extension GL_ARB_gpu_shader_int64 : require\n"
                         "layout(binding = 0, r64ui) uniform u64image2D t;"
                         "void main() { imageStore(t, ivec2(1), u64vec4(1)); }";
    assert_contains(try_compile((Settings){.target = "a660"}, "comp", source)->reason,
                    "which the chip lacks");
    assert_contains(try_compile((Settings){.target = "a740"}, "comp", source)->reason, "but vkrefit lacks");
}

TEST(what_the_chip_lacks_is_named)
{
    assert_unsupported("(Float64), which the chip lacks",
                       VERTEX("void main() { o.x = float(double(v.x) * 1.1lf); }"));
    assert_unsupported("BaryCoordKHR", "frag",
                       "#extension GL_EXT_fragment_shader_barycentric : require\n"
                       "layout(location = 0) out vec3 o; void main() { o = gl_BaryCoordEXT; }");
    assert_unsupported("PerVertex", "frag",
                       "#extension GL_EXT_fragment_shader_barycentric : require\n"
                       "layout(location = 0) pervertexEXT in float a[]; layout(location = 0) out float o;"
                       "void main() { o = a[1]; }");
    assert_unsupported("OpReadClockKHR", "frag",
                       "#extension GL_ARB_shader_clock : require\n"
                       "layout(location = 0) out uvec2 o; void main() { o = clock2x32ARB(); }");
    assert_unsupported("OpAtomicFAddEXT", "comp",
                       "#extension GL_EXT_shader_atomic_float : require\n"
                       "shared float s; void main() { atomicAdd(s, 1.0); }");
    assert_unsupported("shared memory",
                       COMPUTE("shared uint s[9000]; void main() { s[x[i]] = i; x[i] = s[i]; }"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_arrays_stay_in_registers),
        cmocka_unit_test(a_boolean_takes_half_a_register),
        cmocka_unit_test(work_on_a_vector_is_repeated),
        cmocka_unit_test(a_product_with_other_readers_is_not_fused),
        cmocka_unit_test(a_lone_vertex_shader_has_one_view),
        cmocka_unit_test(a_predicate_serves_later_branches),
        cmocka_unit_test(tests_of_one_value_share_a_delay),
        cmocka_unit_test(an_unchanging_image_is_fetched),
        cmocka_unit_test(zero_tests_are_joined_only_as_values),
        cmocka_unit_test(mad_survives_an_integer_multiply),
        cmocka_unit_test(known_zero_bits_save_partial_products),
        cmocka_unit_test(modifiers_fold),
        cmocka_unit_test(constants_become_immediates_or_literals),
        cmocka_unit_test(uniform_work_goes_to_the_preamble),
        cmocka_unit_test(the_preamble_costs_no_waves),
        cmocka_unit_test(a_guarded_descriptor_is_not_read_early),
        cmocka_unit_test(an_early_preamble_caches_descriptors),
        cmocka_unit_test(plain_samples_are_prefetched),
        cmocka_unit_test(a_loop_over_samples_is_peeled_four_times),
        cmocka_unit_test(repeats_and_nops_fold),
        cmocka_unit_test(only_divergent_branches_have_join_points),
        cmocka_unit_test(short_branches_are_predicated),
        cmocka_unit_test(neighbouring_barriers_share_a_fence),
        cmocka_unit_test(a_scalar_predicate_is_listed_with_its_width),
        cmocka_unit_test(a_uniform_load_feeds_the_scalar_alu),
        cmocka_unit_test(an_invariant_branch_goes_to_the_preamble),
        cmocka_unit_test(every_option_leaves_code_for_the_chip),
        cmocka_unit_test(scans_go_by_clusters),
        cmocka_unit_test(uniform_work_goes_to_the_scalar_alu),
        cmocka_unit_test(a_preamble_without_a_fibers_registers_is_early),
        cmocka_unit_test(newer_chips_load_their_consts_in_the_preamble),
        cmocka_unit_test(aliases_replace_moves),
        cmocka_unit_test(memory_is_released_after_its_last_use),
        cmocka_unit_test(indexed_rows_are_read_in_place),
        cmocka_unit_test(images_get_what_turnip_gives_them),
        cmocka_unit_test(relaxed_precision_uses_half_registers),
        cmocka_unit_test(registers_decide_waves_and_their_size),
        cmocka_unit_test(too_many_values_spill),
        cmocka_unit_test(the_a630_lacks_newer_instructions),
        cmocka_unit_test(the_list_has_each_word_with_its_unit_and_cycles),
        cmocka_unit_test(the_estimate_is_cycles_and_shared_stalls),
        cmocka_unit_test(the_list_knows_what_is_in_a_loop),
        cmocka_unit_test(figures_say_what_to_act_on),
        cmocka_unit_test(what_the_chip_has_is_not_blamed_on_it),
        cmocka_unit_test(what_the_chip_lacks_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
