/* Runs compiled shaders in the simulator, on every chip, against the reference interpreter. */
#include "adreno/adreno.h"
#include "adreno/wave.h"
#include "support/support.h"

#define EXTENSION(name) "#extension " name " : require\n"
#define BUFFERS                                                                                              \
    "layout(local_size_x = 96) in; layout(binding = 0) readonly buffer A { uint a[]; };"                     \
    "layout(binding = 1) buffer X { uint x[]; }; uint i = gl_LocalInvocationID.x;"
#define VARYINGS "layout(location = 0) in vec4 v; layout(location = 0) out vec4 o;"
#define SUBGROUPS                                                                                            \
    EXTENSION("GL_KHR_shader_subgroup_ballot")                                                               \
    EXTENSION("GL_KHR_shader_subgroup_vote")                                                                 \
    EXTENSION("GL_KHR_shader_subgroup_arithmetic")                                                           \
    EXTENSION("GL_KHR_shader_subgroup_shuffle")                                                              \
    EXTENSION("GL_KHR_shader_subgroup_shuffle_relative") EXTENSION("GL_KHR_shader_subgroup_quad")
#define SMALL_TYPES EXTENSION("GL_EXT_shader_explicit_arithmetic_types")

typedef struct {
    const char *name, *stage, *source;
} Shader;

static const Shader shaders[] = {
    {"bit operations", "comp",
     BUFFERS "void main() { uint n = a[i] >> (i & 31); x[i * 4] = bitCount(n) + (findMSB(n) << 8) + "
             "(findLSB(n) << 16);"
             "x[i * 4 + 1] = findMSB(int(a[i]) >> (i & 31)) ^ bitfieldReverse(n); x[i * 4 + 2] = (n >> 3 & "
             "63) | (n << 9) | (~n & i);"
             "x[i * 4 + 3] = n * a[i + 1] + abs(int(n)) / 7; }"},
    {"a sparse fetch whose code is not used", "frag",
     EXTENSION("GL_ARB_sparse_texture2") VARYINGS
     "layout(binding = 0) uniform sampler2D t;"
     "void main() { sparseTexelFetchARB(t, ivec2(gl_FragCoord.xy), 0, o); }"},
    {"residency, a least level and reciprocals", "frag",
     EXTENSION("GL_ARB_sparse_texture2") EXTENSION("GL_ARB_sparse_texture_clamp") VARYINGS
     "layout(binding = 0) uniform sampler2D t[2]; void main() { vec4 a, b;"
     "bool has_a = sparseTexelsResidentARB(sparseTextureARB(t[0], v.xy, a)), has_b = "
     "sparseTexelsResidentARB(sparseTexelFetchARB(t[1], ivec2(3), 0, b));"
     "o = (has_a ? a : v) + (has_b ? b : -v) + textureClampARB(t[0], v.zw, 40.0 + v.x) + 1.0 / (abs(v) + "
     "1.0); }"},
    {"tests of one value, from the preamble", "comp",
     BUFFERS
     "layout(push_constant) uniform P { uint n; }; void main() { uint k = n & 3;"
     "if (k == 7) x[i] = 1; x[i] += n * 7; if (k == 8) x[i] = 2; x[i + 96] = n * 9; if (k == 9) x[i] = 3; }"},
    {"uniform values in divergent control flow", "comp",
     BUFFERS "layout(binding = 2) uniform U { uvec4 u[5000]; }; void main() { uint p = gl_WorkGroupID.x, q = "
             "1, k = 0;"
             "for (; k < 9; k++) { uint t = p; p = q * 77777 + k; q = t ^ u[k * 500].y; if ((a[i] >> k & 7) "
             "== 0) break;"
             "if ((i & 1) == 0) { if ((p & 4) == 0) x[i] += p * q; else x[i] -= q; } else x[i] ^= "
             "uint(float(k) * 2.5 + 1.25); }"
             "x[i + 96] = p + q + k; }"},
    {"more uniform values than shared registers", "comp",
     EXTENSION("GL_EXT_control_flow_attributes") BUFFERS
     "void main() { uint s[40]; [[unroll]] for (int k = 0; k < 40; k++) s[k] = gl_WorkGroupID.x + k;"
     "for (uint n = 0; n < gl_NumWorkGroups.x % 3 + 2; n++) { [[unroll]] for (int k = 0; k < 40; k++) s[k] = "
     "s[k] * 5 ^ s[(k + 1) % 40]; }"
     "uint sum = i; [[unroll]] for (int k = 0; k < 40; k++) sum = sum * 3 + s[k]; x[i] = sum; }"},
    {"scans in a fragment shader", "frag",
     SUBGROUPS
     "layout(location = 0) out uvec2 o; void main() { uint n = uint(gl_FragCoord.x) * 5 + "
     "uint(gl_FragCoord.y);"
     "o = uvec2(0); if (n % 3 != 0) o = uvec2(subgroupOr(1u << n % 31), subgroupInclusiveAdd(n)); }"},
    {"trinary functions", "frag",
     EXTENSION("GL_AMD_shader_trinary_minmax") VARYINGS
     "void main() { o = vec4(min3(v.x, v.y, v.z), max3(v.y, v.z, v.w), mid3(v.xy, v.yz, v.zw)); }"},
    {"loops with divergent exits", "comp",
     BUFFERS "void main() { uint sum = 0; for (uint k = 0; k < (a[i] & 7); k++) { if (((a[k] ^ i) & 3) == 1) "
             "continue;"
             "for (uint m = k; m < 9; m++) { if (a[m] % 5 == i % 5) break; if ((i & m) == 2) x[i + 96] = m; "
             "sum += m; }"
             "if (sum > 40) break; } x[i] = sum; }"},
    {"a uniform branch inside a divergent one", "comp",
     BUFFERS "layout(push_constant) uniform P { uint n; }; void main() { if (i > 20) { if ((n & 1) == 0) "
             "x[i] = a[i]; }"
             "else { x[i] = a[i + 1]; } if ((i & 1) == 0) { if ((n & 1) == 1) x[i + 96] = 1; } else x[i + "
             "96] = 2; }"},
    {"shared memory and atomics", "comp",
     BUFFERS "shared uint s[96]; shared int t; void main() { s[i] = a[i]; if (i == 0) t = 0; barrier();"
             "atomicMin(t, int(s[95 - i])); atomicAdd(x[500], i); barrier(); atomicCompSwap(s[i], a[i], i);"
             "x[i] = t + s[i] + atomicCompSwap(x[i + 96], x[i + 96], 5) + atomicExchange(x[i + 200], i); }"},
    {"private arrays and tables", "comp",
     BUFFERS
     "const uint table[20] = {9, 1, 88, 3, 4000, 5, 6, 77, 8, 9, 10, 1100, 12, 13, 14, 15, 160, 17, 18, 19};"
     "void main() { uint p[40]; for (uint k = 0; k < 40; k++) p[k] = k * i; p[a[i] % 40] = 7;"
     "x[i] = p[a[i + 1] % 40] + table[a[i] % 20]; }"},
    {"arrays in registers: a stack in a loop, one component of vectors, and halves", "comp",
     SMALL_TYPES BUFFERS
     "void main() { uint stack[8], top = 0; uvec4 rows[30]; uint16_t halves[9];"
     "for (uint k = 0; k < 30; k++) rows[k] = uvec4(k, k * i, 2, 3);"
     "for (uint k = 0; k < 9; k++) halves[k] = uint16_t(a[i] << k); stack[0] = 1;"
     "for (uint k = 0; k < (a[i] & 7); k++) { if ((a[k] ^ i) % 3 != 0) stack[++top] = rows[a[k] % 30].y;"
     "else halves[k] += uint16_t(stack[top]); } x[i] = stack[top] + stack[0] + halves[i % 9]; }"},
    {"an array that is copied piece by piece", "comp",
     BUFFERS "uint f(uint q[300], uint k) { q[k] += 5; return q[k & ~1u] + q[k]; }"
             "void main() { uint p[300]; for (uint k = 0; k < 300; k++) p[k] = k * i;"
             "x[i] = f(p, a[i] % 300) ^ f(p, a[i] % 300 / 2) ^ p[a[i] % 300]; }"},
    {"indexed uniforms and push constants", "comp",
     EXTENSION("GL_EXT_scalar_block_layout") BUFFERS
     "layout(binding = 2) uniform U { uvec4 rows[600]; }; layout(binding = 3, scalar) uniform W { uvec3 "
     "near[9]; uint far[3000]; };"
     "layout(push_constant) uniform P { uint words[16]; };"
     "void main() { x[i] = rows[a[i] % 600].y + rows[400].w + near[i % 9].z + far[a[i] % 3000] + words[i & "
     "15] + words[3] * words[4]; }"},
    {"arrays of descriptors", "comp",
     EXTENSION("GL_EXT_nonuniform_qualifier") BUFFERS
     "layout(binding = 2) buffer Y { uint y[]; } ys[300]; layout(set = 1, binding = 0) uniform texture2D "
     "t[40];"
     "layout(set = 4, binding = 0) uniform sampler s[3]; layout(set = 6, binding = 0) uniform sampler2D "
     "c[20];"
     "void main() { vec2 p = vec2(i) / 128; ys[nonuniformEXT(i % 7)].y[i] = ys[299].y[i]; vec4 sum = "
     "textureLod(sampler2D(t[30], s[2]), p, 0)"
     "+ textureLod(nonuniformEXT(sampler2D(t[i % 5], s[1])), p, 1) + textureLod(c[a[0] % 20], p, 0) + "
     "textureLod(c[19], p, 2);"
     "x[i] = floatBitsToUint(sum.x + sum.w); }"},
    {"buffer addresses and 64-bit integers", "comp",
     SMALL_TYPES EXTENSION("GL_EXT_buffer_reference") BUFFERS
     "layout(buffer_reference, std430) buffer R { uint r[]; }; void main() { R p = R(0x1fffffe00ul + (a[0] & "
     "0xf0));"
     "p.r[i + 2000] = p.r[i] + uint(uint64_t(a[i]) * a[i + 1] >> 20); x[i] = atomicOr(p.r[i + 200], i); }"},
    {"small types", "comp",
     SMALL_TYPES BUFFERS "layout(binding = 2) buffer H { uint16_t h[200]; int8_t b[200]; float16_t f[200]; "
                         "}; shared uint8_t s[96];"
                         "void main() { s[i] = uint8_t(a[i]); barrier(); uint16_t n = h[i] * h[i] + (h[i] >> "
                         "(i & 7)); h[i + 96] = n > 900us ? n : 700us;"
                         "b[i + 96] = b[i] + int8_t(s[95 - i]); f[i] = i > 9 ? float16_t(n & 63us) * 0.25hf "
                         "+ 3.0hf : float16_t(a[0] & 15); }"},
    {"storage images", "comp",
     BUFFERS
     "layout(binding = 2, rgba32f) uniform image2DArray m; layout(binding = 3, r32ui) uniform uimage2D n;"
     "layout(binding = 4, rgba32f) uniform imageCubeArray c;"
     "void main() { imageStore(m, ivec3(i, 1, 2), imageLoad(m, ivec3(i, 0, 1)).wzyx); x[i] = "
     "imageAtomicAdd(n, ivec2(i, 3), i)"
     "+ imageSize(m).z + imageSize(c).z * 100 + a.length(); }"},
    {"votes and ballots", "comp",
     SUBGROUPS BUFFERS "void main() { x[i] = gl_SubgroupID + gl_SubgroupSize + gl_WorkGroupID.y * "
                       "gl_NumWorkGroups.x; if (i % 5 == 0) return;"
                       "uvec4 b = subgroupBallot((a[i] & 1) == 1); x[i + 96] = b.x ^ b.y ^ b.z ^ b.w ^ "
                       "subgroupBallot(i > 500).x;"
                       "x[i + 192] = uint(subgroupElect()) + 2 * uint(subgroupAny(i == 7)) + 4 * "
                       "uint(subgroupAll(i != 70)) + 8 * subgroupBroadcastFirst(i); }"},
    {"reductions and shuffles", "comp",
     SUBGROUPS BUFFERS "void main() { x[i] = subgroupShuffleXor(a[i], 5) + subgroupShuffle(i * 3, a[i] & 15) "
                       "+ subgroupBroadcast(a[i], 3); uint up = subgroupShuffleUp(a[i], 2), down = "
                       "subgroupShuffleDown(a[i], 3);"
                       "if (gl_SubgroupInvocationID - 2 < 20) x[i + 200] = up * 3 + down; if (i % 3 != 0) "
                       "x[i + 96] = subgroupAdd(a[i]) ^ "
                       "subgroupExclusiveMax(a[i]); }"},
    {"reductions of full waves", "comp",
     SUBGROUPS EXTENSION(
         "GL_KHR_shader_subgroup_clustered") "layout(local_size_x = 128, local_size_y = 2) in; "
                                             "layout(binding = 0) buffer X { uvec4 x[]; }; void main() { "
                                             "uint i = gl_LocalInvocationIndex;"
                                             "uvec4 n = x[i]; x[i] = uvec4(subgroupAdd(n.x), "
                                             "subgroupInclusiveMax(int(n.y)), subgroupExclusiveMul(n.z | 1), "
                                             "subgroupClusteredXor(n.w, 8)); }"},
    {"reductions of a small workgroup", "comp",
     SUBGROUPS "layout(local_size_x = 64) in; layout(binding = 0) buffer X { uvec2 x[]; }; void main() { "
               "uint i = gl_LocalInvocationIndex;"
               "x[i] = uvec2(subgroupAdd(float(x[i].x & 255)), subgroupExclusiveAdd(x[i].y)); }"},
    {"vertex inputs", "vert",
     VARYINGS "layout(binding = 0) uniform U { mat4 m, n; }; layout(binding = 1) uniform sampler2D t; "
              "layout(location = 1) out ivec3 k;"
              "void main() { gl_Position = m * n * v; o = textureGrad(t, v.xy, v.zw, v.wz) + sin(v.x * 9);"
              "k = ivec3(gl_VertexIndex - gl_BaseVertex, gl_InstanceIndex, gl_DrawID); gl_PointSize = 2; }"},
    {"a preamble that spills", "frag",
     VARYINGS "layout(binding = 0) uniform U { mat4 m, n; }; layout(binding = 1) uniform sampler2D t;"
              "void main() { o = (m * n * m)[0] * v + texture(t, v.xy) * determinant(m * n); }"},
    {"sampling forms", "frag",
     VARYINGS "layout(binding = 0) uniform sampler2D t; layout(binding = 1) uniform sampler2DArrayShadow s; "
              "layout(binding = 2) uniform samplerCube c;"
              "layout(binding = 3) uniform sampler1DArray l; layout(binding = 4) uniform sampler2DMS m; "
              "layout(binding = 5) uniform samplerBuffer b;"
              "void main() { ivec2 p = ivec2(gl_FragCoord); o = texture(t, v.xy) + textureOffset(t, v.zw, "
              "ivec2(1, -2), v.x) + texture(s, v)"
              "+ textureGrad(c, v.xyz, v.yzw, v.zwx) + texture(l, v.wx) + textureGather(t, v.yz, 2) + "
              "texelFetch(t, p, 1) + texelFetch(m, p, 2)"
              "+ texelFetch(b, p.x) + texelFetch(l, p, 0); o.x += textureSize(s, 1).z + textureSize(b) + "
              "textureQueryLevels(t) + textureSamples(m); }"},
    {"fragment inputs", "frag",
     VARYINGS
     "layout(location = 1) flat in int k; layout(location = 2) noperspective centroid in float n;"
     "void main() { o = gl_FrontFacing ? gl_FragCoord : v; o.x += k + n + gl_SampleID + gl_SamplePosition.y;"
     "o.y += dFdx(v.x) + dFdyFine(v.y) + interpolateAtOffset(v.z, vec2(0.25)); gl_FragDepth = v.w; }"},
    {"an interpolation in a loop", "frag",
     VARYINGS "void main() { o = v; for (int k = 0; k < 9; k++) { if (k > int(gl_FragCoord.x) % 4) break; "
              "o.x += interpolateAtSample(v.y, k & 3); } }"},
    {"short branches in a loop", "comp",
     BUFFERS "void main() { for (uint k = 0; k < a[0] % 4 + 2; k++) { if ((a[i] >> k & 1) == 1) x[i] = k;"
             "if ((a[i] >> k & 2) == 2) x[i + 96] = k; else atomicAdd(x[200], k); } }"},
    {"more results than stc reaches", "comp",
     EXTENSION("GL_EXT_control_flow_attributes") BUFFERS
     "layout(binding = 2) uniform U { uvec4 u[250]; }; void main() { uvec4 sum = uvec4(i);"
     "[[unroll]] for (int k = 0; k < 250; k++) sum = sum + (u[k] >> 3) ^ i; x[i] = sum.x ^ sum.y ^ sum.z ^ "
     "sum.w; }"},
    {"more halves than their registers reach", "comp",
     EXTENSION("GL_EXT_control_flow_attributes") SMALL_TYPES BUFFERS
     "layout(binding = 2) volatile buffer V { uint v[]; }; void main() { uint16_t h[210]; uint w[60];"
     "[[unroll]] for (int k = 0; k < 60; k++) w[k] = v[i * 512 + k];"
     "[[unroll]] for (int k = 0; k < 210; k++) h[k] = uint16_t(v[i * 512 + 100 + k]) * 3us; uint16_t sum = "
     "uint16_t(v[i * 512]);"
     "[[unroll]] for (int k = 0; k < 210; k++) { sum = sum * 5us + h[209 - k]; if (k < 60) v[i * 512 + k] = "
     "w[k] + sum; } x[i] = sum; }"},
    {"discard and demote", "frag",
     EXTENSION("GL_EXT_demote_to_helper_invocation") VARYINGS
     "layout(binding = 0) buffer X { uint x[]; }; void main() { uint n = uint(gl_FragCoord.x) + 64 * "
     "uint(gl_FragCoord.y);"
     "if (n % 3 == 0) demote; o = dFdx(v) + float(helperInvocationEXT()); x[n] = 1;"
     "for (uint k = 0; k < n % 4; k++) { if (x[k + 9000] % 4 == 0) discard; o.x += v.w; } }"},
    {"relaxed precision", "frag",
     "#version 310 es\nprecision mediump float;" VARYINGS
     "layout(binding = 0) uniform U { vec4 u; }; layout(binding = 1) uniform sampler2D t;"
     "void main() { o = texture(t, v.xy) * (u.x * u.y) + (v.z > 0.25 ? u : v) * inversesqrt(abs(v.w) + 1.0); "
     "}"},
};

static SimulatorSetup setup_for(const char *target)
{
    return (SimulatorSetup){.target = target, .run = adreno_run_job, .run_stages = adreno_run_stages};
}

static void gives_right_results(void **state)
{
    const Shader *shader = *state;
    SpirvModule module = test_glsl(shader->stage, shader->source);
    for (size_t i = 0; adreno_target(i); i++) {
        SimulatorSetup setup = setup_for(adreno_target(i)->name);
        SimulatorResult result = simulator_check_module(&setup, module);
        if (result.verdict != SIMULATOR_RIGHT)
            fail_msg("%s: %s", setup.target, result.detail);
        assert_true(result.compared > 0);
    }
}

TEST(quad_operations_need_the_a660)
{
    const char *source =
        SUBGROUPS BUFFERS "void main() { x[i] = subgroupQuadSwapDiagonal(i) + subgroupQuadSwapVertical(a[i]) "
                          "* subgroupQuadBroadcast(a[i], 2); }";
    SimulatorSetup a660 = setup_for("a660"), a630 = setup_for("a630");
    simulator_assert_right(&a660, "comp", source);
    assert_contains(simulator_check_module(&a630, test_glsl("comp", source)).detail, "GroupNonUniformQuad");
}

TEST(wide_atomics_need_the_a740)
{
    const char *source = EXTENSION("GL_EXT_shader_atomic_int64") EXTENSION("GL_ARB_gpu_shader_int64")
        EXTENSION("GL_EXT_buffer_reference") BUFFERS
        "layout(binding = 2) buffer W { uint64_t w[]; }; layout(binding = 3) buffer S { int64_t s[]; };"
        "layout(buffer_reference) buffer R { uint64_t r[]; }; layout(push_constant) uniform P { R p; };"
        "void main() { uint64_t n = uint64_t(a[i]) * 0x9e3779b97f4a7c15ul; atomicAdd(w[0], n); "
        "atomicMax(w[1], n);"
        "atomicMin(w[2], n); atomicMax(s[0], int64_t(n)); atomicMin(s[1], int64_t(n)); atomicXor(w[3], n);"
        "w[i + 200] = atomicAdd(w[i + 4], n) + atomicCompSwap(w[i + 100], w[i + 100], n) +"
        "atomicExchange(p.r[i], n) + atomicMax(p.r[i + 96], n); }";
    SimulatorSetup a740 = setup_for("a740"), a660 = setup_for("a660");
    simulator_assert_right(&a740, "comp", source);
    assert_contains(simulator_check_module(&a660, test_glsl("comp", source)).detail, "which the chip lacks");
}

#define PACKED_DOT(name, id)                                                                                 \
    "spirv_instruction(extensions = [\"SPV_KHR_integer_dot_product\"], capabilities = [6018, 6019], "        \
    "id = " #id ") uint " #name "(uint a, uint b, spirv_literal int format);"

TEST(packed_dot_products_take_one_instruction)
{
    const char *source =
        EXTENSION("GL_EXT_spirv_intrinsics") PACKED_DOT(s, 4450) PACKED_DOT(u, 4451) PACKED_DOT(m, 4452)
            BUFFERS "void main() { uint p = (a[i] + i) * 0x9e3779b1u, q = p * 0x7feb352du; x[i] = s(p, q, "
                    "0); x[i + 96] = u(p, q, 0) + i; x[i + 200] = m(p, q, 0); }";
    SimulatorSetup a660 = setup_for("a660"), a630 = setup_for("a630");
    simulator_assert_right(&a660, "comp", source);
    simulator_assert_right(&a630, "comp", source);
    assert_count(test_generate(test_glsl("comp", source), &(VkrefitCompilerInfo){0},
                               (VkrefitGenerateInfo){.target = "a660"})
                     ->listing,
                 "dp4acc", 2);
}

TEST(random_shaders_are_right)
{
    SimulatorSetup a660 = setup_for("a660"), a630 = setup_for("a630");
    simulator_assert_random(&a660, 1, 12);
    SimulatorSetup a740 = setup_for("a740"), a750 = setup_for("a750");
    simulator_assert_random(&a630, 101, 4);
    simulator_assert_random(&a740, 301, 4);
    simulator_assert_random(&a750, 401, 4);
}

TEST(spilling_keeps_results)
{
    SimulatorSetup setup = setup_for("a660");
    setup.register_limit = 10;
    simulator_assert_random(&setup, 201, 10);
    /* The spills must not overlap the array. */
    simulator_assert_right(
        &setup, "comp",
        EXTENSION("GL_EXT_control_flow_attributes") BUFFERS
        "layout(binding = 2) volatile buffer V { uint v[]; }; void main() { uint p[70], w[16]; for (uint k = "
        "0; k < 70; k++) p[k] = k * i;"
        "[[unroll]] for (int k = 0; k < 16; k++) w[k] = v[i * 16 + k]; p[a[i] % 70]++;"
        "[[unroll]] for (int k = 0; k < 16; k++) v[i * 16 + k] = w[15 - k] + p[(a[i] + k * 5) % 70]; }");
}

TEST(ifs_nest_deeper_than_the_branch_stack)
{
    const char *body = "x[i] = n;";
    for (unsigned depth = 0; depth < 70; depth++)
        body = test_format("if (k != %u) { n = n * 3 + a[%u]; %s x[i] ^= n; }", depth, depth, body);
    SimulatorSetup setup = setup_for("a660");
    simulator_assert_right(&setup, "comp",
                           test_format(BUFFERS "void main() { uint n = i, k = i ^ (a[0] & 1); %s }", body));
}

int main(void)
{
    struct CMUnitTest tests[ARRAY_SIZE(shaders) + 6] = {
        cmocka_unit_test(packed_dot_products_take_one_instruction),
        cmocka_unit_test(wide_atomics_need_the_a740),
        cmocka_unit_test(ifs_nest_deeper_than_the_branch_stack),
        cmocka_unit_test(quad_operations_need_the_a660),
        cmocka_unit_test(random_shaders_are_right),
        cmocka_unit_test(spilling_keeps_results)};
    for (size_t i = 0; i < ARRAY_SIZE(shaders); i++)
        tests[i + 6] = (struct CMUnitTest){
            .name = shaders[i].name, .test_func = gives_right_results, .initial_state = (void *)&shaders[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
