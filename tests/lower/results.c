/* The lowered IR computes what the module does, on each made-up target. */
#include "differential/lavapipe.h"
#include "lower/execute.h"
#include "support/support.h"

#include <string.h>

static const char extensions[] = "#version 460\n"
                                 "#extension GL_EXT_shader_explicit_arithmetic_types : require\n"
                                 "#extension GL_EXT_shader_atomic_int64 : require\n"
                                 "#extension GL_EXT_shader_subgroup_extended_types_int64 : require\n"
                                 "#extension GL_EXT_shader_subgroup_extended_types_int16 : require\n"
                                 "#extension GL_EXT_buffer_reference2 : require\n"
                                 "#extension GL_EXT_scalar_block_layout : require\n"
                                 "#extension GL_EXT_nonuniform_qualifier : require\n"
                                 "#extension GL_EXT_null_initializer : require\n"
                                 "#extension GL_EXT_demote_to_helper_invocation : require\n"
                                 "#extension GL_KHR_shader_subgroup_arithmetic : require\n"
                                 "#extension GL_KHR_shader_subgroup_ballot : require\n"
                                 "#extension GL_KHR_shader_subgroup_clustered : require\n"
                                 "#extension GL_KHR_shader_subgroup_quad : require\n"
                                 "#extension GL_KHR_shader_subgroup_shuffle : require\n"
                                 "#extension GL_KHR_shader_subgroup_shuffle_relative : require\n"
                                 "#extension GL_KHR_shader_subgroup_vote : require\n";

/* Each invocation has floats x and y, random words a and b, and a small n. put() appends a result. */
static const char compute_frame[] =
    "%s"
    "layout(local_size_x = 12, local_size_y = 6) in;\n"
    "struct Input { vec4 x, y; uvec2 bits; uint n; };\n"
    "layout(binding = 0) readonly buffer Inputs { Input inputs[]; };\n"
    "layout(binding = 1) buffer Outputs { uint outputs[]; };\n"
    "uint i = gl_LocalInvocationIndex, next = 0;\n"
    "void put(uint v) { outputs[i * 128 + next++] = v; }\n"
    "void put(int v) { put(uint(v)); }\n"
    "void put(bool v) { put(uint(v)); }\n"
    "void put(float v) { put(floatBitsToUint(v)); }\n"
    "void put(uint64_t v) { put(uint(v)); put(uint(v >> 32)); }\n"
    "void put(vec2 v) { put(v.x); put(v.y); }\n"
    "void put(vec3 v) { put(v.xy); put(v.z); }\n"
    "void put(vec4 v) { put(v.xy); put(v.zw); }\n"
    "%s\n"
    "void main() {\n"
    "vec4 x = inputs[i].x, y = inputs[i].y;\n"
    "uint a = inputs[i].bits.x ^ 1, b = inputs[i].bits.y ^ 1, n = inputs[i].n + 0;\n"
    "%s\n}\n";

static const char fragment_frame[] = "%s"
                                     "layout(location = 0) in vec4 x;\n"
                                     "layout(location = 1) flat in ivec4 n;\n"
                                     "layout(location = 0) out vec4 o[8];\n"
                                     "%s\nvoid main() {\n%s\n}\n";

static void assert_right(const char *stage, const char *source)
{
    for (TestChip chip = TEST_CHIP_WIDE; chip < TEST_CHIP_COUNT; chip++) {
        SimulatorSetup setup = test_lowered_setup(chip);
        if (chip == TEST_CHIP_NARROW && strstr(source, "double"))
            continue;
        SimulatorResult result = simulator_check_module(&setup, test_glsl(stage, source));
        if (result.verdict != SIMULATOR_RIGHT || result.unjudged > result.compared / 4)
            fail_msg("%s\n%s (%u words not judged)", source, result.detail, result.unjudged);
    }
}

static void compute(const char *declarations, const char *body)
{
    assert_right("comp", test_format(compute_frame, extensions, declarations, body));
}

static void fragment(const char *declarations, const char *body)
{
    assert_right("frag", test_format(fragment_frame, extensions, declarations, body));
}

static void matrices(void **state)
{
    (void)state;
    compute("", "mat3x2 m = mat3x2(x, y.xy); mat2x3 k = mat2x3(y, x.wz);"
                "put(m * y.xyz); put(x.xy * m); put((m * k)[1]); put((k * m)[2]); put(transpose(m)[1]);"
                "put(outerProduct(x.xyz, y.xy)[1]); put((m * y.w)[2]); put(dot(x, y));");
    compute("", "mat4 m = mat4(x, y, x.wzyx * y, y.zxwy + 1);"
                "put(determinant(m)); put(determinant(mat3(m))); put(determinant(mat2(m)));"
                "put(inverse(m)[1]); put(inverse(mat3(m))[2]); put(inverse(mat2(m))[0]);");
}

static void functions(void **state)
{
    (void)state;
    compute("",
            "put(tan(x)); put(asin(x / 4)); put(acos(x / 4)); put(atan(x)); put(atan(x, y)); put(sinh(x));"
            "put(cosh(x)); put(tanh(x * 8)); put(asinh(x)); put(acosh(abs(x) + 1)); put(atanh(x / 4));"
            "put(asin(x)); put(acos(y)); put(asin(x / 4096));");
    compute("",
            "put(length(x)); put(distance(x, y)); put(cross(x.xyz, y.xyz)); put(normalize(x));"
            "put(faceforward(x, y, x.wzyx)); put(reflect(x, y)); put(refract(x, y, x.x)); put(step(x, y));"
            "put(smoothstep(-x * x, y * y, x)); put(round(x)); put(radians(x)); put(degrees(x));"
            "put(isinf(x.x)); put(x[n & 3]); x[n & 3] = y.x; put(x);");
    compute(
        "",
        "vec4 whole; put(modf(x, whole)); put(whole); int e; put(frexp(x.x * 100, e)); put(e);"
        "put(ldexp(x, ivec4(n) - 3)); put(packSnorm4x8(x)); put(packUnorm4x8(x)); put(packSnorm2x16(x.xy));"
        "put(packUnorm2x16(x.xy)); put(packHalf2x16(x.xy)); put(unpackSnorm4x8(a)); put(unpackUnorm4x8(a));"
        "put(unpackSnorm2x16(a)); put(unpackUnorm2x16(a)); put(unpackHalf2x16(a & 0xbfffbfff));");
}

static void division(void **state)
{
    (void)state;
    compute(
        "",
        "uint d = b >> (i % 32) | 1; put(a / d); put(a % d); put(0xffffffff / d); put(a / (a | 1));"
        "int s = int(b) >> (i % 32) | 2; put(int(a) / s); put(int(a) % s); put(a / 7); put(int(a) % -7);");
    compute("", "uint64_t p = pack64(uvec2(a, b)), q = pack64(uvec2(b, a)) >> (i % 64) | 2;"
                "put(p / q); put(p % q); put(uint64_t(int64_t(p) / -int64_t(q))); put(uint64_t(int64_t(p) % "
                "int64_t(q)));");
}

static void wide_integers(void **state)
{
    (void)state;
    compute("", "uint64_t p = pack64(uvec2(a, b)), q = pack64(uvec2(b * a, i < 30 ? b : a)); int64_t s = "
                "int64_t(p), t = int64_t(q);"
                "put(p + q); put(p - q); put(p * q); put(-p); put(~p & q | p ^ 5); put(p << i % 64); put(p "
                ">> i % 64);"
                "put(uint64_t(s >> i % 64)); put(p << 7); put(p >> 40); put(p < q); put(s < t); put(p >= q); "
                "put(p == q);"
                "put(min(p, q)); put(uint64_t(max(s, t))); put(uint64_t(abs(s))); put(uint64_t(sign(s))); "
                "put(uint64_t(int(a)));"
                "put(float(p >> i % 64)); put(float(s)); put(uint64_t(abs(x.x) * 68719476736.0)); "
                "put(uint64_t(int64_t(x.y * 68719476736.0)));"
                "for (uint k = 0; k < n; k++) p = p * 3 + q; put(p);"
                "uint carry, high, low; put(uaddCarry(a, b, carry)); put(carry); put(usubBorrow(a, b, "
                "carry)); put(carry);"
                "umulExtended(a, b, high, low); put(high); put(low);");
    compute(
        "",
        "double d = double(x.x) * y.y + double(int64_t(a) << 9); put(float(d)); put(float(double(a) / 3));"
        "put(uint64_t(double(a) * 4096 + 0.5)); put(unpackDouble2x32(double(x.y)).y); "
        "put(float(float16_t(double(x.z))));");
}

static void narrow_integers(void **state)
{
    (void)state;
    for (unsigned bits = 8; bits <= 16; bits *= 2) {
        compute(test_format("#define U uint%u_t\n#define S int%u_t", bits, bits),
                "U p = U(a), q = U(b) | U(2); S s = S(a), t = S(q);"
                "put(uint(p + q)); put(int(s * t)); put(uint((p + q) >> 3)); put(int((s - t) >> 2)); "
                "put(uint(p << 3));"
                "put(uint(p / q)); put(int(s % t)); put(p + q < q); put(s + t < t); put(p * q == U(0)); "
                "put(uint(min(p + q, q)));"
                "put(int(abs(s))); put(float(s + t)); put(float(p + q)); put(uint(U(abs(x.x) * 16))); "
                "put(uint64_t(s + t));"
                "put(float(float16_t(s >> 4))); for (uint k = 0; k < n; k++) p = p * q + U(1); put(uint(p));"
                "put(uint(unpack8(a).z)); put(pack32(u16vec2(p, q))); "
                "put(uint(float16BitsToUint16(float16_t(x.x))));");
    }
}

static void relaxed_precision(void **state)
{
    (void)state;
    fragment("layout(binding = 0) uniform mediump sampler2D s;",
             "mediump vec4 c = texture(s, x.xy), d = x; for (int k = 0; k < n.x; k++) d = d * 0.5 + c;"
             "o[0] = d * c; o[1] = x * 1000.125;");
}

static void buffer_layouts(void **state)
{
    (void)state;
    compute("struct Part { vec3 v; float f; mat2x3 m; };"
            "layout(binding = 2, row_major) uniform U { float lone; Part parts[4]; layout(column_major) mat3 "
            "c[2]; } u;"
            "layout(binding = 3, scalar, row_major) buffer S { float first; Part parts[]; } s;"
            "layout(push_constant) uniform P { vec2 v; float f[4]; } p;",
            "put(u.parts[n & 3].m[1]); put(u.parts[1].m[n & 1][n % 3]); put(u.c[n & 1] * x.xyz); put(u.lone);"
            "put(s.parts[i].v); s.parts[i] = u.parts[i & 3]; s.parts[i].m[1] = y.xyz; put(s.parts[i].m[0]);"
            "put(p.v); put(p.f[n & 3]); put(s.parts.length());");
    compute("layout(binding = 2, scalar) uniform U { f16vec3 h[8]; u8vec3 b[8]; } u;"
            "struct Small { f16vec4 h; uint8_t b; int16_t s; uint64_t w; };"
            "layout(binding = 3) buffer S { Small small[]; }; layout(binding = 4) buffer H { float16_t "
            "halves[]; };",
            "put(vec3(u.h[i & 7])); put(uint(u.b[i & 7].y)); put(vec4(small[i].h)); put(int(small[i].s)); "
            "put(small[i].w);"
            "small[i] = Small(f16vec4(x), uint8_t(a), int16_t(b), pack64(uvec2(a, b))); halves[i] += "
            "float16_t(x.x);");
}

static void buffer_addresses(void **state)
{
    (void)state;
    compute("layout(buffer_reference) buffer Node;"
            "layout(buffer_reference, buffer_reference_align = 16) buffer Node { vec4 v; Node next; uint "
            "words[]; };"
            "layout(push_constant) uniform P { Node first, second; };",
            "Node node = i < 9 ? first : second; for (uint k = 0; k < (n & 3); k++) node = node.next;"
            "put(node.v); put(uint64_t(node)); first.words[i + 2] = a; put(Node(uint64_t(second) + 16 * "
            "i).words[1]);");
}

static void neighbouring_accesses(void **state)
{
    (void)state;
    compute(
        "layout(binding = 2) buffer W { uint w[]; }; layout(binding = 3, scalar) uniform U { uint u[64]; };",
        "uint k = i * 8 + 4; put(w[k + 1]); w[k] = a; put(w[k]); put(w[k - 1]); w[k + 1] = b; w[k + (n & 1)] "
        "= n;"
        "w[k + 2] = w[k + 1]; w[k + 1] = 7; put(u[n + 1] + u[n + 2] + u[n] + u[4 * n + 3] + u[4 * n + 4]);");
}

static void local_arrays(void **state)
{
    (void)state;
    compute(
        "struct S { float f; bool b; uvec2 u; };",
        "S s[3][2]; for (int k = 0; k < 6; k++) s[k / 2][k % 2] = S(x[k % 4], k > n, uvec2(a, k));"
        "s[n % 3][i & 1].u[i / 2 & 1] = b; S t = s[i % 3][n & 1]; put(t.f); put(t.b); put(t.u.x); put(t.u.y);"
        "float two[2] = {x.x, x.y}; two[n & 1] = y.x; put(two[i & 1]);"
        "const vec2 table[9] = {{1, 2}, {3, 4}, {5, 6}, {7, 8}, {9, 1}, {2, 3}, {4, 5}, {6, 7}, {8, 9}}; "
        "put(table[i % 9]);"
        "int changing[5] = {1, 2, 3, 4, 5}; put(changing[i % 5]); changing[2] = 9; put(changing[i % 5]);"
        "int maybe[5] = {1, 2, 3, 4, 5}; if (n > 3) maybe[2] = 9; put(maybe[i % 5]);");
}

static void shared_memory_and_atomics(void **state)
{
    (void)state;
    compute("shared uint total = {}, cleared[700] = {}; shared vec3 row[72]; shared bool flags[72]; shared "
            "int64_t wide[72];"
            "layout(binding = 2) buffer C { int least; uint words[]; }; layout(binding = 3, r32ui) uniform "
            "uimage2D image;",
            "put(cleared[699 - i]); row[i] = x.xyz; flags[i] = a < b; wide[i] = 1; atomicAdd(total, n); "
            "barrier();"
            "put(row[71 - i]); put(flags[71 - i]); put(total); atomicMin(least, int(a)); "
            "put(atomicCompSwap(words[i], i & 1, a));"
            "put(uint64_t(atomicAdd(wide[i], int64_t(a) << 8))); put(uint64_t(wide[i])); "
            "put(imageAtomicMax(image, ivec2(i, 1), n));");
}

static void subgroups(void **state)
{
    (void)state;
    compute("", "if (i % 7 != 2) { put(subgroupAdd(a)); put(subgroupInclusiveMin(int(a))); "
                "put(subgroupExclusiveXor(a));"
                "put(subgroupMax(x.xy)); put(subgroupExclusiveAnd(n > 1)); put(subgroupClusteredAdd(a, 8));"
                "put(subgroupInclusiveAdd(pack64(uvec2(a, b)))); put(int(subgroupExclusiveMax(int16_t(a)))); "
                "put(subgroupElect());"
                "put(subgroupAll(n > 0)); put(subgroupAny(n > 7)); put(subgroupAllEqual(i / 64)); "
                "put(subgroupBroadcastFirst(x.xy));"
                "put(subgroupBroadcast(a, 3)); put(subgroupShuffle(a, b % 8)); put(subgroupShuffleXor(a, "
                "5)); put(subgroupShuffleUp(a, 1));"
                "put(subgroupShuffleDown(x.x, 2)); put(subgroupQuadBroadcast(a, 1)); "
                "put(subgroupQuadSwapDiagonal(a)); }");
    compute("",
            "uvec4 m = subgroupBallot(a < b); put(m.x); put(m.y); put(m.z); put(subgroupBallotBitCount(m));"
            "put(subgroupBallotInclusiveBitCount(m)); put(subgroupBallotExclusiveBitCount(m)); "
            "put(subgroupBallotFindLSB(m));"
            "put(subgroupBallotFindMSB(m)); put(subgroupInverseBallot(m)); put(subgroupBallotBitExtract(m, a "
            "% 64));"
            "put(gl_SubgroupGeMask.y); put(gl_SubgroupLtMask.x); put(gl_SubgroupEqMask.z); "
            "put(gl_NumSubgroups); put(gl_SubgroupID);");
}

static void control_flow(void **state)
{
    (void)state;
    compute("", "uint sum = 0; for (uint j = 0; j < n; j++) { for (uint k = 0; k < n; k++) {"
                "  if ((a >> k & 3) == 0) continue; if ((b >> j + k & 31) == 0) { put(sum); return; }"
                "  switch (a >> j & 7) { case 0: sum++; case 1: if (k == 2) break; sum += 5; case 5: "
                "continue; case 2: break;"
                "  default: sum *= 3; } if (sum > 90) break; sum += subgroupAdd(1); } } put(sum + 1);");
    compute("", "uint k = 0; do { k += 2; } while (k < n); put(k); if (n > 999) { for (;;) put(1); }");
}

static void long_rows_of_exits(void **state)
{
    (void)state;
    const char *cases = "", *exits = "";
    for (unsigned i = 0; i < 70; i++) {
        cases = test_format("%s case %u: sum = sum * 3 + inputs[%u].bits.x; %s", cases, i, i,
                            i % 3 ? "break;" : "");
        exits = test_format(
            "%s sum += inputs[%u].bits.y; if (a %% 7 == %u) { put(sum); if (b %% 9 == 0) EXIT; next--; }",
            exits, i, i % 7);
    }
    compute("", test_format("uint sum = 1; switch (a %% 75) { %s } put(sum);", cases));
    compute("#define EXIT return", test_format("uint sum = 1; if (n != 2) { %s } put(sum);", exits));
    compute("#define EXIT continue",
            test_format("uint sum = 1; for (uint k = 0; k < (n & 3); k++, b++) { %s } put(sum);", exits));
}

static void varyings(void **state)
{
    (void)state;
    fragment("layout(location = 2, component = 1) noperspective centroid in vec2 c; layout(location = 3) "
             "sample in mat2 m;"
             "layout(location = 5) in Block { float f; layout(location = 9) flat uvec2 u[2]; } block; in "
             "float gl_ClipDistance[2], gl_CullDistance[3];",
             "o[0] = vec4(c, m[n.x & 1]); o[1] = vec4(block.f, block.u[n.y & 1], gl_CullDistance[2]); o[2] = "
             "gl_FragCoord;"
             "o[3] = vec4(interpolateAtOffset(c, x.xy / 16), interpolateAtSample(x.z, 2), "
             "interpolateAtCentroid(x.w));"
             "o[4] = vec4(dFdx(x.x * x.y), dFdyFine(x.x * x.y), fwidth(x.z), gl_FrontFacing); o[5 + (n.z & "
             "1)] = x;"
             "gl_FragDepth = gl_SamplePosition.y; gl_SampleMask[0] = gl_PrimitiveID;");
    assert_right("vert", "layout(location = 1) in mat2x4 m; layout(location = 3, component = 2) in ivec2 n;"
                         "layout(location = 4) out struct { vec3 v; int i[2]; } s; out float "
                         "gl_ClipDistance[3], gl_CullDistance[2];"
                         "void main() { gl_Position = m[0]; s.v = m[1].xyz; s.i[n.x & 1] = gl_VertexIndex; "
                         "gl_PointSize = gl_BaseInstance;"
                         "gl_ClipDistance[1] = m[0].y; gl_CullDistance[1] = n.y; }");
}

static void discards(void **state)
{
    (void)state;
    fragment(
        "",
        "vec2 at = gl_FragCoord.xy; if (at.x > 9) { if (at.y > 15) discard; o[1] = x; } if (at.y < 11) "
        "demote;"
        "o[0] = dFdxFine(x * x); for (int k = 0; k < (n.x & 3); k++) { for (int j = 0; j < (n.y & 3); j++)"
        "if (at.x == 7.5 + k + j) discard; } o[2] = x;");
}

static void images(void **state)
{
    (void)state;
    fragment(
        "layout(binding = 0) uniform sampler2DArray layers; layout(binding = 1) uniform samplerCube cube;"
        "layout(binding = 2) uniform sampler2DShadow shadow; layout(binding = 3) uniform texture3D "
        "volumes[4];"
        "layout(binding = 4) uniform sampler samplers[2]; layout(binding = 5) uniform usampler2D words;",
        "o[0] = textureOffset(layers, x.xyz, ivec2(1, -2), x.w); o[1] = textureLod(cube, x.xyz, x.w);"
        "o[2] = vec4(textureProj(shadow, x), textureQueryLod(cube, x.xyz), textureQueryLevels(cube));"
        "o[3] = textureGrad(nonuniformEXT(sampler3D(volumes[int(gl_FragCoord.x) & 3], samplers[n.x & 1])), "
        "x.xyz, x.yzw, x.wzy);"
        "o[4] = textureGatherOffsets(layers, x.xyz, ivec2[](ivec2(0), ivec2(1), ivec2(2, 0), ivec2(-3)), 2);"
        "o[5] = textureGatherOffset(shadow, x.xy, x.z, n.xy & 7); o[6] = texture(words, x.xy) + "
        "texelFetchOffset(words, n.xy, n.z, ivec2(1));"
        "o[7].xyz = textureSize(layers, 1);");
    fragment(
        "layout(binding = 0, rgba32f) uniform imageCubeArray cubes; layout(binding = 1) uniform "
        "samplerBuffer texels;"
        "layout(binding = 2) uniform sampler2DMS samples; layout(binding = 3, input_attachment_index = 0) "
        "uniform subpassInput pass;",
        "ivec3 at = ivec3(gl_FragCoord.xy, 7); o[0] = imageLoad(cubes, at); imageStore(cubes, at, x); o[1] = "
        "imageLoad(cubes, at);"
        "o[2] = texelFetch(texels, n.x); o[3] = texelFetch(samples, n.xy, n.z); o[4] = subpassLoad(pass);"
        "o[5] = vec4(imageSize(cubes), textureSamples(samples));");
}

static void random_shaders(void **state)
{
    (void)state;
    for (TestChip chip = TEST_CHIP_WIDE; chip < TEST_CHIP_COUNT; chip++) {
        SimulatorSetup setup = test_lowered_setup(chip);
        simulator_assert_random(&setup, 100 * chip, 6);
    }
}

static void agrees_with_lavapipe(void **state)
{
    (void)state;
    if (!lavapipe_is_available())
        skip();
    SimulatorSetup setup = test_lowered_setup(TEST_CHIP_WIDE);
    setup.uses_lavapipe = true;
    const char *body =
        "put(inverse(mat2(x))[1]); put(cross(x.xyz, y.xyz)); put(packUnorm4x8(x)); put(a / (n + 1));";
    SimulatorResult result =
        simulator_check_module(&setup, test_glsl("comp", test_format(compute_frame, extensions, "", body)));
    assert_string_equal(result.detail, "");
    assert_true(result.matches_lavapipe);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matrices),
        cmocka_unit_test(functions),
        cmocka_unit_test(division),
        cmocka_unit_test(wide_integers),
        cmocka_unit_test(narrow_integers),
        cmocka_unit_test(relaxed_precision),
        cmocka_unit_test(buffer_layouts),
        cmocka_unit_test(buffer_addresses),
        cmocka_unit_test(neighbouring_accesses),
        cmocka_unit_test(local_arrays),
        cmocka_unit_test(shared_memory_and_atomics),
        cmocka_unit_test(subgroups),
        cmocka_unit_test(control_flow),
        cmocka_unit_test(long_rows_of_exits),
        cmocka_unit_test(varyings),
        cmocka_unit_test(discards),
        cmocka_unit_test(images),
        cmocka_unit_test(random_shaders),
        cmocka_unit_test(agrees_with_lavapipe),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
