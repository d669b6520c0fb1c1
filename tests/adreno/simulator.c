/* Tests the simulator itself: it must get right answers from programs that Turnip (Mesa 26.1.6) compiled, and
 * must fail when a delay or a flag is taken out of them. */
#include "adreno/wave.h"
#include "compiler.h"
#include "simulator/binary.h"
#include "support/support.h"

typedef struct {
    const char *source;
    const uint64_t *words;
    uint32_t word_count;
    uint32_t literals[4]; /* in c0 */
    bool is_for_a740;     /* else for the a660 */
    bool is_fragment;
} TurnipProgram;

static const uint64_t arithmetic_words[] = {
    0x038200000000000a, /* shps #10 */
    0x0282000000000009, /* getone #9 */
    0xc02604c000c79900, /* ldc.u.offset0.2.imm.base0 r48.x, 0, 2 */
    0x204880f500000010, /* mova1 a1.x, 16 */
    0x521010c000c100c0, /* (sy)(ss)add.u r48.x, r48.x, r48.y */
    0x0000100000000000, /* (ss)nop */
    0xc706000001800180, /* stc.u32 c[0], r48.x, 1 */
    0x0000040000000000, /* (rpt4)nop */
    0xc036040300c78100, /* ldc.4.k.imm.base0 c[a1.x], 0, 2 */
    0x1402100000000000, /* (sy)(ss)shpe */
    0xa80c3303c0040001, /* (jp)isam.v.base0 (u32)(xy)r0.w, r0.x, s#0, t#0 */
    0x4650000800000000, /* mull.u r2.x, r0.x, r0.x */
    0x2024400500000000, /* mov.f32f32 r1.y, c0.x */
    0x2024400a00000016, /* mov.f32f32 r2.z, c5.z */
    0x0000000000000000, /* nop */
    0x200c400800000008, /* cov.u32f32 r2.x, r2.x */
    0x0000050000000000, /* (rpt5)nop */
    0x80d0000800000008, /* sqrt r2.x, r2.x */
    0x4018180828010008, /* (ss)(nop3) add.f r2.x, r2.x, (0.5) */
    0x2004c00800000008, /* cov.f32u32 r2.x, r2.x */
    0x0000020000000000, /* (rpt2)nop */
    0x4650080b10160008, /* (nop1) mull.u r2.w, r2.x, c5.z */
    0x6185080a000b0008, /* (nop1) madsh.m16 r2.z, r2.x, r2.z, r2.w */
    0x61840008000a1016, /* madsh.m16 r2.x, c5.z, r2.x, r2.z */
    0x56b0000700000003, /* (sy)clz.b r1.w, r0.w */
    0x4650000610000003, /* mull.u r1.z, r0.w, c0.x */
    0x64020404103f3003, /* shrm r1.x, 3, r1.x, 63 */
    0x6182800500060003, /* madsh.m16 r1.y, r0.w, r1.y, r1.z */
    0x425000090007201f, /* sub.u r2.y, 31, r1.w */
    0x6181800500059000, /* (nop2) madsh.m16 r1.y, c0.x, r0.w, r1.y */
    0x6481800900070009, /* sel.b32 r2.y, r2.y, r0.w, r1.w */
    0x4218080500040005, /* (nop3) add.u r1.y, r1.y, r1.x */
    0x6784880500088005, /* (nop3) sad.s32 r1.y, r1.y, r2.y, r2.x */
    0x0000020000000000, /* (rpt2)nop */
    0xc026020500674100, /* stib.b.untyped.1d.u32.1.imm.base0 r1.y, r0.x, 1 */
    0x0300000000000000, /* end */
};

static const uint64_t loop_words[] = {
    0xa00c3103c0040001, /* isam.v.base0 (u32)(x)r0.w, r0.x, s#0, t#0 */
    0x204cc00400000000, /* mov.u32u32 r1.x, 0 */
    0x5390000320ff0003, /* (sy)and.b r0.w, r0.w, 255 */
    0x0000020000000000, /* (rpt2)nop */
    0x429000f900000004, /* cmps.u.lt p0.y, r1.x, r0.x */
    0x429808fa00032001, /* (nop3) cmps.u.lt p0.z, 1, r0.w */
    0x0000020000000000, /* (rpt2)nop */
    0x00d0602000000010, /* brao !p0.z, !p0.y, #16 */
    0x439808f820010003, /* (nop3) and.b p0.x, r0.w, 1 */
    0x0000020000000000, /* (rpt2)nop */
    0x0682000000000000, /* predt */
    0x4650080500032003, /* (nop1) mull.u r1.y, 3, r0.w */
    0x6181980300059000, /* (ss)(nop3) madsh.m16 r0.w, c0.x, r0.w, r1.y */
    0x4218080320010003, /* (nop3) add.u r0.w, r0.w, 1 */
    0x0000020000000000, /* (rpt2)nop */
    0xc026020300e74130, /* stib.b.untyped.1d.u32.1.imm.base0 r0.w, r0.x+96, 1 */
    0x0702000000000000, /* predf */
    0x0000040000000000, /* (rpt4)nop */
    0x46f0100320010003, /* (ss)shr.b r0.w, r0.w, 1 */
    0x0782000000000000, /* prede */
    0x0000060000000000, /* (rpt6)nop */
    0x4210000420010004, /* add.u r1.x, r1.x, 1 */
    0x01000000ffffffed, /* jump #-19 */
    0xc826020400674100, /* (jp)stib.b.untyped.1d.u32.1.imm.base0 r1.x, r0.x, 1 */
    0x0300000000000000, /* end */
};

static const uint64_t barrier_words[] = {
    0xa00c3103c0040001, /* isam.v.base0 (u32)(x)r0.w, r0.x, s#0, t#0 */
    0x4350000500004000, /* absneg.s r1.y, (neg)r0.x */
    0x46d8000420020000, /* (nop2) shl.b r1.x, r0.x, 2 */
    0x46d8080520020005, /* (nop3) shl.b r1.y, r1.y, 2 */
    0xd106090001800006, /* (sy)stl.u32 l[r1.x], r0.w, 1 */
    0xe09a000000000000, /* fence.r.w */
    0x0000100000000000, /* (ss)nop */
    0xf042000000000000, /* (sy)bar.g */
    0x0000110000000000, /* (ss)(rpt1)nop */
    0xd0460007018142f9, /* (sy)ldl.u32 r1.w, l[r1.y+380], 1 */
    0x4390100810010007, /* (ss)and.b r2.x, r1.w, c0.y */
    0x46f8000920100007, /* (nop2) shr.b r2.y, r1.w, 16 */
    0x4650000a10030008, /* mull.u r2.z, r2.x, c0.w */
    0x4650000c10030009, /* mull.u r3.x, r2.y, c0.w */
    0x4650000b10020008, /* mull.u r2.w, r2.x, c0.z */
    0x4650000d10020009, /* mull.u r3.y, r2.y, c0.z */
    0x46f8080a2010000a, /* (nop3) shr.b r2.z, r2.z, 16 */
    0x4218080c000a000c, /* (nop3) add.u r3.x, r3.x, r2.z */
    0x4390000e1001000c, /* and.b r3.z, r3.x, c0.y */
    0x46f8000c2010000c, /* (nop2) shr.b r3.x, r3.x, 16 */
    0x4218080b000e000b, /* (nop3) add.u r2.w, r2.w, r3.z */
    0x46f8080b2010000b, /* (nop3) shr.b r2.w, r2.w, 16 */
    0x6786080b000d800b, /* (nop3) sad.s32 r2.w, r2.w, r3.x, r3.y */
    0x46f8080b2001000b, /* (nop3) shr.b r2.w, r2.w, 1 */
    0x4650080f2003000b, /* (nop1) mull.u r3.w, r2.w, 3 */
    0x6185880b000f9000, /* (nop3) madsh.m16 r2.w, c0.x, r2.w, r3.w */
    0x4258080b000b0007, /* (nop3) sub.u r2.w, r1.w, r2.w */
    0x42bc08f82000000b, /* (nop3) cmps.s.eq p0.x, r2.w, 0 */
    0x0000020000000000, /* (rpt2)nop */
    0x0682000000000000, /* predt */
    0x204cc000000000c8, /* mov.u32u32 r0.x, 200 */
    0x204cc00600000000, /* mov.u32u32 r1.z, 0 */
    0x0000050000000000, /* (rpt5)nop */
    0xc036020600640100, /* atomic.b.add.untyped.1d.u32.1.imm.base0 r1.z, r0.x, 1 */
    0x0702000000000000, /* predf */
    0x0000040000000000, /* (rpt4)nop */
    0xc026020700674100, /* stib.b.untyped.1d.u32.1.imm.base0 r1.w, r0.x, 1 */
    0x0782000000000000, /* prede */
    0x0000060000000000, /* (rpt6)nop */
    0x0300000000000000, /* end */
};

static const uint64_t newer_words[] = {
    0x0382000000000008, /* shps #8 */
    0x0282000000000007, /* getone #7 */
    0xc02608c000c79900, /* ldc.u.offset0.2.imm.base0 r48.x, 0, 4 */
    0xc02600fc0063c100, /* resinfo.b.untyped.1d.u32.1.imm.base0 r63.x, 0 */
    0x521010c000c100c0, /* (sy)(ss)add.u r48.x, r48.x, r48.y */
    0x0000100000000000, /* (ss)nop */
    0xc706000001800180, /* stc.u32 c[0], r48.x, 1 */
    0x1402100000000000, /* (sy)(ss)shpe */
    0xa80c3103c0040001, /* (jp)isam.v.base0 (u32)(x)r0.w, r0.x, s#0, t#0 */
    0x2024400400000000, /* mov.f32f32 r1.x, c0.x */
    0x4350000700004000, /* absneg.s r1.w, (neg)r0.x */
    0x46d0080620020000, /* (nop1) shl.b r1.z, r0.x, 2 */
    0x46d0000720020407, /* shl.b r1.w, (last)r1.w, 2 */
    0x5650080510000003, /* (sy)(nop1) mull.u r1.y, r0.w, c0.x */
    0x6182080404050003, /* (nop1) madsh.m16 r1.x, r0.w, r1.x, (last)r1.y */
    0x6181880304049000, /* (nop3) madsh.m16 r0.w, c0.x, r0.w, (last)r1.x */
    0x0000010000000000, /* (rpt1)nop */
    0xc1060d0001800006, /* stl.u32 l[r1.z], r0.w, 1 */
    0xe09a000000000000, /* fence.r.w */
    0x0000100000000000, /* (ss)nop */
    0xf042000000000000, /* (sy)bar.g */
    0x0000100000000000, /* (ss)nop */
    0xd04600080181c2f9, /* (sy)ldl.u32 r2.x, l[r1.w+380], 1 */
    0x0000000100000000, /* (eolm)nop */
    0x429818f800080000, /* (ss)(nop3) cmps.u.lt p0.x, r0.x, r2.x */
    0x0000010000000000, /* (rpt1)nop */
    0x0682000000000000, /* predt */
    0x4398000820ff0408, /* (nop2) and.b r2.x, (last)r2.x, 255 */
    0x200c400800000408, /* cov.u32f32 r2.x, (last)r2.x */
    0x0000040000000000, /* (rpt4)nop */
    0x80d0000800000408, /* sqrt r2.x, (last)r2.x */
    0x4018100828010408, /* (ss)(nop2) add.f r2.x, (last)r2.x, (0.5) */
    0x2004c00800000408, /* cov.f32u32 r2.x, (last)r2.x */
    0x0000010000000000, /* (rpt1)nop */
    0x4650080900000008, /* (nop1) mull.u r2.y, r2.x, r0.x */
    0x6180080904090008, /* (nop1) madsh.m16 r2.y, r2.x, r0.x, (last)r2.y */
    0x6184080804098000, /* (nop3) madsh.m16 r2.x, r0.x, r2.x, (last)r2.y */
    0x0000010000000000, /* (rpt1)nop */
    0xc026040800674100, /* stib.b.untyped.1d.u32.1.imm.base0 r2.x, r0.x, 2 */
    0x0782000000000000, /* prede */
    0x0000060200000000, /* (eogm)(rpt6)nop */
    0x0300000000000000, /* end */
};

static const uint64_t sample_words[] = {
    0x4730890200002000, /* (rpt1)bary.f (ei)r0.z, (r)0, r0.x */
    0x204cc00400000000, /* mov.u32u32 r1.x, 0 */
    0x0000000000000000, /* nop */
    0x4070000528030002, /* mul.f r1.y, r0.z, (2.0) */
    0x4010000700020003, /* add.f r1.w, r0.w, r0.z */
    0x4078000628030003, /* (nop2) mul.f r1.z, r0.w, (2.0) */
    0x200cc00800000007, /* mov.u32u32 r2.x, r1.w */
    0x0001020000000000, /* (eq)(rpt2)nop */
    0xa1481f00c020080b, /* saml.base0 (f32)(xyzw)r0.x, r1.y, r1.x, s#1, t#0 */
    0x0000020000000000, /* (rpt2)nop */
    0xa0c81f09c020000f, /* sam.base0 (f32)(xyzw)r2.y, r1.w, s#1, t#0 */
    0x50180b0400090000, /* (sy)(rpt3)add.f r1.x, (r)r0.x, (r)r2.y */
    0x0300000000000000, /* end */
};

static const TurnipProgram arithmetic = {
    "layout(binding = 2) uniform U { uvec4 u, w; }; void main() { x[i] = a[i] * (u.x + u.y) + (a[i + 1] >> 3 "
    "& 63) + findMSB(a[i]) + uint(sqrt(float(i * i)) + 0.5) * w.z; }",
    arithmetic_words, ARRAY_SIZE(arithmetic_words), .literals = {0}};
static const TurnipProgram loop = {
    "void main() { uint n = a[i] & 255, steps = 0; while (n > 1 && steps < i) { if ((n & 1) == 1) { n = 3 * "
    "n + 1; x[i + 96] = n; } else { n >>= 1; } steps++; } x[i] = steps; }",
    loop_words, ARRAY_SIZE(loop_words), .literals = {3}};
static const TurnipProgram barrier = {"shared uint s[96]; void main() { s[i] = a[i]; barrier(); uint n = "
                                      "s[95 - i]; if (n % 3 == 0) atomicAdd(x[200], n); else x[i] = n; }",
                                      barrier_words, ARRAY_SIZE(barrier_words),
                                      .literals = {3, 0xffff, 0xaaaa, 0xaaab}};

static const TurnipProgram newer = {
    "layout(binding = 2) uniform U { uvec4 u, w; }; shared uint s[96]; void main() { s[i] = a[i] * (u.x + "
    "u.y);"
    "barrier(); uint n = s[95 - i]; if (n > i) x[i] = uint(sqrt(float(n & 255)) + 0.5) * i; }",
    newer_words, ARRAY_SIZE(newer_words), .is_for_a740 = true};
static const TurnipProgram sample = {"layout(binding = 0) uniform sampler2D t; layout(location = 0) in vec2 "
                                     "v; layout(location = 0) out vec4 o;"
                                     "void main() { o = textureLod(t, v + v, 0.0) + texture(t, v.yx + v); }",
                                     sample_words, ARRAY_SIZE(sample_words), .is_fragment = true};

static SpirvModule module_of(const TurnipProgram *program)
{
    if (program->is_fragment)
        return test_glsl("frag", program->source);
    return test_glsl(
        "comp",
        test_format("layout(local_size_x = 96) in; layout(binding = 0) readonly buffer A { uint a[]; };"
                    "layout(binding = 1) buffer X { uint x[]; }; uint i = gl_LocalInvocationID.x; %s",
                    program->source));
}

static const AdrenoChip *chip_of(const TurnipProgram *program)
{
    return compiler_find_target(program->is_for_a740 ? "a740" : "a660")->chip;
}

static SimulatorResult run(const TurnipProgram *program, SpirvModule module, const uint64_t *words)
{
    AdrenoPort input = {ADRENO_INPUT_SYSTEM, LOWER_LOCAL_ID, .mask = 7},
               colour = {.first_register = 4, .mask = 15};
    AdrenoVarying varyings[] = {{0, 0, false}, {0, 1, false}};
    /* On the a740, Turnip gives a storage buffer two descriptors. */
    uint32_t step = program->is_for_a740 ? 2 : 1;
    AdrenoBinding bindings[] = {{0, 0, 1, 0, 0, 1}, {0, 1, 1, 0, step, 1}, {0, 2, 1, 0, 2 * step, 1}};
    AdrenoLaunch launch = {
        .chip = chip_of(program),
        .footprint = {.registers = 4, .branch_stack = 2, .shared_size = 96 * 4},
        .inputs = {&input, 1, 1},
        .bindings = {bindings, ARRAY_SIZE(bindings), ARRAY_SIZE(bindings)},
        .literals = {(uint32_t *)program->literals, 4, 4},
    };
    if (program->is_fragment) {
        input = (AdrenoPort){ADRENO_INPUT_SYSTEM, LOWER_PERSPECTIVE_CENTER, .mask = 3};
        bindings[0].stride = 2;
        launch.bindings.count = 1;
        array_push(test_arena(), &launch.outputs, colour);
        for (size_t i = 0; i < ARRAY_SIZE(varyings); i++)
            array_push(test_arena(), &launch.varyings, varyings[i]);
    }
    uint32_t *halves = arena_array(test_arena(), uint32_t, 2 * program->word_count);
    for (uint32_t i = 0; i < 2 * program->word_count; i++)
        halves[i] = words[i / 2] >> i % 2 * 32;
    LowerDimension dimension = LOWER_2D;
    AdrenoProgram code = {halves, program->word_count, &launch, program->is_fragment ? &dimension : NULL,
                          NULL};
    return simulator_check(&(SimulatorSetup){.run = adreno_run_program}, module, &code,
                           adreno_double_wave_size(launch.chip));
}

TEST(gives_right_answers)
{
    const TurnipProgram *programs[] = {&arithmetic, &loop, &barrier, &newer, &sample};
    for (size_t i = 0; i < ARRAY_SIZE(programs); i++) {
        SimulatorResult result = run(programs[i], module_of(programs[i]), programs[i]->words);
        if (result.verdict != SIMULATOR_RIGHT)
            fail_msg("%s", result.detail);
        assert_true(result.compared >= 64);
    }
}

TEST(whole_binaries_give_right_answers)
{
    static const char *const chips[] = {"a630", "a660", "a740", "a750"};
    for (size_t i = 0; i < ARRAY_SIZE(chips); i++)
        simulator_assert_binaries(&(SimulatorSetup){.target = chips[i], .run_binary = adreno_run_binary});
}

typedef bool Damage(AdrenoInstruction *instruction, uint32_t flag);

static bool drop_flag(AdrenoInstruction *instruction, uint32_t flag)
{
    bool has_flag = instruction->flags & flag;
    instruction->flags &= ~flag;
    return has_flag;
}

static bool drop_cycle(AdrenoInstruction *instruction, uint32_t flag)
{
    (void)flag;
    uint8_t *cycles = instruction->opcode == OP_NOP ? &instruction->repeat : &instruction->nops;
    return *cycles && (*cycles)--;
}

/* Damages each instruction in turn, and returns how many of them went unnoticed. */
static unsigned count_unnoticed(const TurnipProgram *program, Damage *damage, uint32_t flag,
                                const char *complaint)
{
    SpirvModule module = module_of(program);
    unsigned noticed = 0, unnoticed = 0;
    for (uint32_t i = 0; i < program->word_count; i++) {
        uint64_t *words = arena_copy(test_arena(), program->words, program->word_count, sizeof *words);
        AdrenoInstruction instruction;
        assert_true(adreno_decode(chip_of(program)->generation, words[i], &instruction));
        if (!damage(&instruction, flag))
            continue;
        assert_true(adreno_encode(chip_of(program)->generation, &instruction, &words[i]));
        SimulatorResult result = run(program, module, words);
        if (result.verdict == SIMULATOR_WRONG)
            assert_contains(result.detail, complaint);
        noticed += result.verdict == SIMULATOR_WRONG;
        unnoticed += result.verdict != SIMULATOR_WRONG;
    }
    assert_true(noticed > 0);
    return unnoticed;
}

TEST(fails_on_a_missing_delay)
{
    assert_int_equal(count_unnoticed(&arithmetic, drop_cycle, 0, "missing delay"), 0);
    assert_int_equal(count_unnoticed(&barrier, drop_cycle, 0, "missing "), 0);
    assert_int_equal(count_unnoticed(&newer, drop_cycle, 0, "missing "), 0);
}

TEST(fails_on_a_missing_wait)
{
    assert_int_equal(count_unnoticed(&arithmetic, drop_flag, FLAG_SS, "missing (ss)"), 0);
    assert_int_equal(count_unnoticed(&arithmetic, drop_flag, FLAG_SY, "missing (sy)"), 0);
    assert_int_equal(count_unnoticed(&barrier, drop_flag, FLAG_SS, "(ss)"), 0);
    assert_int_equal(count_unnoticed(&barrier, drop_flag, FLAG_SY, "(sy)"), 0);
    assert_int_equal(count_unnoticed(&newer, drop_flag, FLAG_SS, "(ss)"), 0);
    /* Its shpe has nothing left to wait for. */
    assert_int_equal(count_unnoticed(&newer, drop_flag, FLAG_SY, "(sy)"), 1);
}

TEST(fails_on_a_missing_join_point)
{
    assert_int_equal(count_unnoticed(&loop, drop_flag, FLAG_JP, "missing (jp)"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gives_right_answers),           cmocka_unit_test(whole_binaries_give_right_answers),
        cmocka_unit_test(fails_on_a_missing_delay),      cmocka_unit_test(fails_on_a_missing_wait),
        cmocka_unit_test(fails_on_a_missing_join_point),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
