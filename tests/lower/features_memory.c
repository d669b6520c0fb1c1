/* Descriptors, heaps and pointers. */
#include "lower/features.h"

#define NON_UNIFORM EXTENSION("GL_EXT_nonuniform_qualifier")

TEST(an_index_that_is_only_declared_non_uniform_needs_no_loop)
{
    static const char textures[] = NON_UNIFORM "layout(binding = 0) uniform sampler2D t[];"
                                               "layout(set = 1, binding = 0) uniform U { float f; uint n; };";
    assert_lacks(
        listing_on("navi21",
                   fragment_module(textures, "o[0] = texture(t[nonuniformEXT(floatBitsToUint(f))], v.xy);")),
        "s_cbranch");
    SpirvModule counted = fragment_module(
        textures,
        "o[0] = v; for (uint k = 0; k <= n % 4; k++) o[0] += textureLod(t[nonuniformEXT(k)], v.xy, 0);");
    assert_lacks(listing_on("navi21", counted), "v_readfirstlane");
    assert_right_on(ON_ALL, counted);
    assert_right_on(
        ON_ALL, fragment_module(
                    textures,
                    "uint k = 0; while (k < p.x % 4) k++; o[0] = textureLod(t[nonuniformEXT(k)], v.xy, 0);"
                    "o[1] = textureLod(t[nonuniformEXT(floatBitsToUint(uintBitsToFloat(p.y)))], v.xy, 0);"));
}

TEST(offsets_that_are_not_constant)
{
    static const char sampling[] =
        "layout(binding = 0) uniform sampler2D t; layout(binding = 1) uniform sampler3D u;"
        "spirv_instruction(capabilities = [25], id = 87) vec4 implicit(sampler2D, vec2, spirv_literal int "
        "mask, ivec2);"
        "spirv_instruction(id = 88) vec4 atLevel(sampler3D, vec3, spirv_literal int mask, float, ivec3);"
        "spirv_instruction(id = 88) vec4 withSlopes(sampler2D, vec2, spirv_literal int mask, vec2, vec2, "
        "ivec2);";
    assert_right_on(
        ON_ALL,
        fragment_module(
            sampling,
            "ivec3 d = ivec3(p, p.x ^ p.y) % 16 - 8; o[0] = implicit(t, v.xy, 0x10, d.xy);"
            "o[1] = atLevel(u, v.xyz, 0x12, v.w, d); o[2] = withSlopes(t, v.xy, 0x14, v.yz, v.zw, d.zx);"));
}

TEST(descriptors_of_several_kinds_in_one_binding)
{
    static const char heap[] = NON_UNIFORM EXTENSION(
        "GL_EXT_samplerless_texture_functions") "layout(set = 1, binding = 0) uniform utexture2D textures[]; "
                                                "layout(set = 1, binding = 0) uniform utextureBuffer "
                                                "texels[];"
                                                "layout(set = 1, binding = 0) uniform U { uvec4 rows[8]; } "
                                                "uniforms[];"
                                                "layout(set = 1, binding = 0) buffer W { uint w[]; } "
                                                "words[]; layout(set = 1, binding = 0) buffer V { uvec2 w[]; "
                                                "} pairs[];";
    SpirvModule module = compute_module(
        heap, "put(texelFetch(textures[nonuniformEXT(i % 3)], ivec2(i, 1), 0).x);"
              "put(texelFetch(texels[4], int(i)).y); put(uniforms[nonuniformEXT(5 + i % 2)].rows[i % 8].z);"
              "words[7].w[2 * i + 1] = a; put(pairs[7].w[i].y); words[7].w[2 * i + 1] = b;");
    assert_right_on(ON_ALL, module);
    assert_lacks(listing_on("navi21", module), ", 48");
}

TEST(a_read_only_address_is_read_by_the_scalar_unit)
{
    static const char roots[] = EXTENSION("GL_EXT_buffer_reference2")
        EXTENSION("GL_EXT_buffer_reference_uvec2") "layout(buffer_reference) %s buffer R { uint r[4]; }; "
                                                   "layout(push_constant) uniform P { uvec2 root; };";
    static const char body[] = "put(a); put(R(root & ~15u).r[1] + b);";
    SpirvModule module = compute_module(test_format(roots, "readonly"), body);
    assert_right_on(ON_ALL, module);
    assert_lacks(listing_on("navi21", module), "global_load");
    assert_contains(listing_on("navi21", compute_module(test_format(roots, "readonly coherent"), body)),
                    "glc");
}

/* The body has %i, the invocation's index. */
static SpirvModule with_pointers(const char *interface, const char *decorations, const char *globals,
                                 const char *body)
{
    return test_assemble(test_format(
        "%s %s %s %s %s %s %s %s OpReturn OpFunctionEnd",
        "OpCapability Shader OpCapability Int8 OpCapability Int64 OpCapability StorageBuffer8BitAccess\n"
        "OpCapability UntypedPointersKHR OpCapability DescriptorHeapEXT OpCapability RawAccessChainsNV\n"
        "OpCapability PhysicalStorageBufferAddresses OpCapability WorkgroupMemoryExplicitLayoutKHR\n"
        "OpCapability VariablePointers\n"
        "OpExtension \"SPV_KHR_untyped_pointers\" OpExtension \"SPV_EXT_descriptor_heap\"\n"
        "OpExtension \"SPV_NV_raw_access_chains\" OpExtension \"SPV_KHR_workgroup_memory_explicit_layout\"\n"
        "OpMemoryModel PhysicalStorageBuffer64 GLSL450 OpEntryPoint GLCompute %main \"main\" %index",
        interface,
        "OpExecutionMode %main LocalSize 64 1 1 OpDecorate %index BuiltIn LocalInvocationIndex\n"
        "OpDecorate %words ArrayStride 4 OpDecorate %Words Block OpMemberDecorate %Words 0 Offset 0\n"
        "OpDecorate %quads ArrayStride 16 OpDecorate %Quads Block OpMemberDecorate %Quads 0 Offset 32\n",
        decorations,
        "%void = OpTypeVoid %fn = OpTypeFunction %void %uint = OpTypeInt 32 0 %float = OpTypeFloat 32\n"
        "%byte = OpTypeInt 8 0 %ulong = OpTypeInt 64 0\n"
        "%uvec2 = OpTypeVector %uint 2 %uvec4 = OpTypeVector %uint 4 %vec2 = OpTypeVector %float 2 %vec4 = "
        "OpTypeVector %float 4\n"
        "%0u = OpConstant %uint 0 %1u = OpConstant %uint 1 %2u = OpConstant %uint 2 %3u = OpConstant %uint "
        "3\n"
        "%8u = OpConstant %uint 8 %16u = OpConstant %uint 16 %64u = OpConstant %uint 64 %0f = OpConstant "
        "%float 0\n"
        "%words = OpTypeRuntimeArray %uint %Words = OpTypeStruct %words\n"
        "%quads = OpTypeRuntimeArray %uvec4 %Quads = OpTypeStruct %quads\n"
        "%storage = OpTypeUntypedPointerKHR StorageBuffer %input = OpTypePointer Input %uint %index = "
        "OpVariable %input Input\n",
        globals, "%main = OpFunction %void None %fn %entry = OpLabel %i = OpLoad %uint %index\n", body));
}

#define TWO_BUFFERS                                                                                          \
    "OpDecorate %in DescriptorSet 0 OpDecorate %in Binding 0 OpDecorate %out DescriptorSet 0 OpDecorate "    \
    "%out Binding 1\n"

TEST(untyped_pointers_into_buffers)
{
    assert_right_on(
        ON_ALL, with_pointers(
                    "%in %out", TWO_BUFFERS "OpDecorate %bytes ArrayStride 1",
                    "%bytes = OpTypeRuntimeArray %byte %several = OpTypeArray %Words %3u\n"
                    "%in = OpUntypedVariableKHR %storage StorageBuffer %several %out = OpUntypedVariableKHR "
                    "%storage StorageBuffer %Words",
                    "%third = OpUntypedAccessChainKHR %storage %several %in %2u\n"
                    "%quad = OpUntypedAccessChainKHR %storage %Quads %third %0u %i %q = OpLoad %uvec4 %quad\n"
                    "%at = OpUntypedInBoundsAccessChainKHR %storage %bytes %quad %3u %b = OpLoad %byte %at\n"
                    "%wide = OpUConvert %uint %b %length = OpUntypedArrayLengthKHR %uint %Quads %third 0\n"
                    "%sum = OpIAdd %uint %wide %length %r = OpCompositeInsert %uvec4 %sum %q 1\n"
                    "%to = OpUntypedAccessChainKHR %storage %Quads %out %0u %i OpStore %to %r\n"
                    "%old = OpAtomicIAdd %uint %out %1u %0u %i"));
    assert_right_on(
        ON_ALL,
        with_pointers(
            "%in %out", TWO_BUFFERS,
            "%in = OpUntypedVariableKHR %storage StorageBuffer %Words %out = OpUntypedVariableKHR %storage "
            "StorageBuffer %Words",
            "%from = OpUntypedAccessChainKHR %storage %Quads %in %0u %i %to = OpUntypedAccessChainKHR "
            "%storage %Quads %out %0u %i\n"
            "OpCopyMemorySized %to %from %8u\n"
            "%rest = OpUntypedAccessChainKHR %storage %words %to %2u OpCopyMemorySized %rest %from %3u"));
}

TEST(untyped_addresses_and_shared_memory)
{
    assert_right_on(
        ON_ALL,
        with_pointers(
            "%out %tile",
            "OpDecorate %out DescriptorSet 0 OpDecorate %out Binding 1\n"
            "OpDecorate %address ArrayStride 8 OpDecorate %pairs ArrayStride 8 OpDecorate %Tile Block "
            "OpMemberDecorate %Tile 0 Offset 0",
            "%address = OpTypeUntypedPointerKHR PhysicalStorageBuffer %base = OpConstant %ulong "
            "0x1fffffff00\n"
            "%pairs = OpTypeArray %uvec2 %64u %Tile = OpTypeStruct %pairs %shared = OpTypeUntypedPointerKHR "
            "Workgroup\n"
            "%tile = OpUntypedVariableKHR %shared Workgroup %Tile %out = OpUntypedVariableKHR %storage "
            "StorageBuffer %Words\n"
            "%ordered = OpConstant %uint 0x108",
            "%start = OpConvertUToPtr %address %base %from = OpUntypedPtrAccessChainKHR %address %uvec2 "
            "%start %i\n"
            "%pair = OpLoad %uvec2 %from Aligned 8 %own = OpUntypedAccessChainKHR %shared %Tile %tile %0u %i "
            "OpStore %own %pair\n"
            "OpControlBarrier %2u %2u %ordered %j = OpBitwiseXor %uint %i %3u\n"
            "%other = OpUntypedAccessChainKHR %shared %Tile %tile %0u %j %1u %w = OpLoad %uint %other\n"
            "%to = OpUntypedAccessChainKHR %storage %Words %out %0u %i OpStore %to %w"));
}

TEST(raw_access_chains)
{
    SpirvModule module = with_pointers("%in %out", TWO_BUFFERS,
                                       "%block = OpTypePointer StorageBuffer %Words %in = OpVariable %block "
                                       "StorageBuffer %out = OpVariable %block StorageBuffer\n"
                                       "%four = OpTypePointer StorageBuffer %uvec4",
                                       "%from = OpRawAccessChainNV %four %in %64u %i %16u "
                                       "RobustnessPerElementNV %q = OpLoad %uvec4 %from Aligned 16\n"
                                       "%bytes = OpIMul %uint %i %16u %to = OpRawAccessChainNV %four %out "
                                       "%0u %0u %bytes RobustnessPerComponentNV\n"
                                       "OpStore %to %q Aligned 4");
    assert_right_on(ON_ALL, module);
    assert_count(listing_on("navi21", module), "buffer_load_dwordx4", 1);
}

/* The body makes %result, and has `odd`, two buffers in an array, and two shared arrays that hold i and 8i.
 */
static SpirvModule with_choices(const char *body)
{
    return with_pointers(
        "%in %out %left %right %list",
        TWO_BUFFERS "OpDecorate %word ArrayStride 4 OpDecorate %cell ArrayStride 4",
        "%bool = OpTypeBool %Two = OpTypeArray %Words %2u %Row = OpTypeArray %uint %64u\n"
        "%two = OpTypePointer StorageBuffer %Two %block = OpTypePointer StorageBuffer %Words\n"
        "%word = OpTypePointer StorageBuffer %uint %null = OpConstantNull %word\n"
        "%row = OpTypePointer Workgroup %Row %cell = OpTypePointer Workgroup %uint\n"
        "%in = OpVariable %two StorageBuffer %out = OpVariable %block StorageBuffer\n"
        "%left = OpVariable %row Workgroup %right = OpVariable %row Workgroup\n"
        "%List = OpTypeArray %word %16u %kept = OpTypePointer Private %word\n"
        "%all_kept = OpTypePointer Private %List %list = OpVariable %all_kept Private",
        test_format(
            "%s %s %s",
            "%bit = OpBitwiseAnd %uint %i %1u %odd = OpIEqual %bool %bit %1u %8i = OpIMul %uint %i %8u\n"
            "%l = OpAccessChain %cell %left %i OpStore %l %i\n"
            "%r = OpAccessChain %cell %right %i OpStore %r %8i\n"
            "%first = OpAccessChain %word %in %0u %0u %i %second = OpAccessChain %word %in %1u %0u %8i\n"
            "%to = OpAccessChain %word %out %0u %i",
            body, "OpStore %to %result"));
}

TEST(selects_of_pointers)
{
    assert_same_on(ON_CHIPS,
                   with_choices("%p = OpSelect %word %odd %first %second %result = OpLoad %uint %p"),
                   with_choices("%a = OpLoad %uint %first %b = OpLoad %uint %second\n"
                                "%result = OpSelect %uint %odd %a %b"));
    assert_same_on(ON_CHIPS,
                   with_choices("%p = OpSelect %cell %odd %l %r OpStore %p %3u\n"
                                "%a = OpLoad %uint %l %b = OpLoad %uint %r %result = OpISub %uint %a %b"),
                   with_choices("%a = OpSelect %uint %odd %3u %i %b = OpSelect %uint %odd %8i %3u\n"
                                "%result = OpISub %uint %a %b"));
    assert_same_on(
        ON_CHIPS,
        with_choices("%p = OpSelect %word %odd %first %null %is_set = OpPtrNotEqual %bool %p %null\n"
                     "%result = OpSelect %uint %is_set %1u %0u"),
        with_choices("%result = OpCopyObject %uint %bit"));
}

TEST(a_pointer_into_either_of_two_bindings)
{
    assert_same_on(
        ON_CHIPS,
        with_choices("OpStore %to %8i %p = OpSelect %word %odd %second %to %a = OpLoad %uint %p\n"
                     "%b = OpAtomicIAdd %uint %p %1u %0u %3u %is_out = OpPtrEqual %bool %p %to\n"
                     "%c = OpLoad %uint %to %d = OpSelect %uint %is_out %c %b %result = OpIAdd %uint %a %d"),
        with_choices("%seen = OpLoad %uint %second\n"
                     "%add = OpSelect %uint %odd %3u %0u %old = OpAtomicIAdd %uint %second %1u %0u %add\n"
                     "%a = OpSelect %uint %odd %seen %8i %c = OpIAdd %uint %8i %3u\n"
                     "%d = OpSelect %uint %odd %old %c %result = OpIAdd %uint %a %d"));
}

TEST(pointers_that_are_kept_in_arrays)
{
    assert_same_on(
        ON_CHIPS,
        with_choices("OpStore %to %8i %s0 = OpAccessChain %kept %list %0u OpStore %s0 %first\n"
                     "%s1 = OpAccessChain %kept %list %1u OpStore %s1 %second\n"
                     "%s2 = OpAccessChain %kept %list %2u OpStore %s2 %to\n"
                     "%k = OpUMod %uint %i %3u %at = OpAccessChain %kept %list %k\n"
                     "%p = OpLoad %word %at %result = OpLoad %uint %p"),
        with_choices("%a = OpLoad %uint %first %b = OpLoad %uint %second %k = OpUMod %uint %i %3u\n"
                     "%is_0 = OpIEqual %bool %k %0u %is_1 = OpIEqual %bool %k %1u\n"
                     "%later = OpSelect %uint %is_1 %b %8i %result = OpSelect %uint %is_0 %a %later"));
}

TEST(a_shared_variable_that_only_a_variable_pointer_reads)
{
    assert_same_on(ON_CHIPS, with_choices("%p = OpSelect %cell %odd %l %r %result = OpLoad %uint %p"),
                   with_choices("%result = OpSelect %uint %odd %i %8i"));
    assert_same_on(
        ON_CHIPS,
        with_choices("%start = OpAccessChain %cell %right %0u %p = OpPtrAccessChain %cell %start %i\n"
                     "%result = OpLoad %uint %p"),
        with_choices("%result = OpCopyObject %uint %8i"));
}

TEST(a_pointer_that_walks_a_buffer)
{
    assert_same_on(ON_CHIPS,
                   with_choices("%end = OpAccessChain %word %in %0u %0u %8i OpBranch %loop\n"
                                "%loop = OpLabel %p = OpPhi %word %first %entry %next %step\n"
                                "%is_last = OpPtrEqual %bool %p %end\n"
                                "OpLoopMerge %done %step None OpBranchConditional %is_last %done %step\n"
                                "%step = OpLabel %next = OpPtrAccessChain %word %p %1u OpBranch %loop\n"
                                "%done = OpLabel %a = OpLoad %uint %p %b = OpPtrDiff %uint %first %p\n"
                                "%result = OpIAdd %uint %a %b"),
                   with_choices("%end = OpAccessChain %word %in %0u %0u %8i %a = OpLoad %uint %end\n"
                                "%b = OpISub %uint %i %8i %result = OpIAdd %uint %a %b"));
}

TEST(an_array_length_of_64_bits)
{
    SpirvModule module =
        with_pointers("%in %out", TWO_BUFFERS,
                      "%block = OpTypePointer StorageBuffer %Words %in = OpVariable %block StorageBuffer\n"
                      "%out = OpUntypedVariableKHR %storage StorageBuffer %Words",
                      "%length = OpArrayLength %ulong %in 0\n"
                      "%to = OpUntypedAccessChainKHR %storage %Quads %out %0u %i OpStore %to %length");
    assert_same_on(ON_CHIPS, module, module);
}

static SpirvModule with_heaps(const char *slot)
{
    return with_pointers(
        "%resources %samplers",
        "OpDecorate %resources BuiltIn ResourceHeapEXT OpDecorate %samplers BuiltIn SamplerHeapEXT\n"
        "OpDecorateId %images ArrayStrideIdEXT %image_size OpDecorateId %counters ArrayStrideIdEXT "
        "%image_size\n"
        "OpDecorateId %buffers ArrayStrideIdEXT %image_size OpDecorateId %filters ArrayStrideIdEXT "
        "%sampler_size\n"
        "OpDecorate %Table Block OpMemberDecorateIdEXT %Table 0 OffsetIdEXT %far",
        "%heap = OpTypeUntypedPointerKHR UniformConstant %texel = OpTypeUntypedPointerKHR Image\n"
        "%resources = OpUntypedVariableKHR %heap UniformConstant %samplers = OpUntypedVariableKHR %heap "
        "UniformConstant\n"
        "%image = OpTypeImage %float 2D 0 0 0 1 Unknown %counter = OpTypeImage %uint 2D 0 0 0 2 R32ui\n"
        "%sampler = OpTypeSampler %both = OpTypeSampledImage %image %buffer = OpTypeBufferEXT StorageBuffer\n"
        "%image_size = OpConstantSizeOfEXT %uint %image %sampler_size = OpConstantSizeOfEXT %uint %sampler\n"
        "%far = OpSpecConstantOp %uint IMul %image_size %64u\n"
        "%images = OpTypeRuntimeArray %image %counters = OpTypeRuntimeArray %counter\n"
        "%buffers = OpTypeRuntimeArray %buffer %filters = OpTypeRuntimeArray %sampler %Table = OpTypeStruct "
        "%buffers",
        test_format("%%slot = %s\n%s", slot,
                    "%pi = OpUntypedAccessChainKHR %heap %images %resources %slot %t = OpLoad %image %pi\n"
                    "%ps = OpUntypedAccessChainKHR %heap %filters %samplers %3u %s = OpLoad %sampler %ps\n"
                    "%x = OpConvertUToF %float %i %uv = OpCompositeConstruct %vec2 %x %0f %ts = "
                    "OpSampledImage %both %t %s\n"
                    "%color = OpImageSampleExplicitLod %vec4 %ts %uv Lod %0f\n"
                    "%pb = OpUntypedAccessChainKHR %heap %Table %resources %0u %slot %data = "
                    "OpBufferPointerEXT %storage %pb\n"
                    "%to = OpUntypedAccessChainKHR %storage %Quads %data %0u %i OpStore %to %color\n"
                    "%pc = OpUntypedAccessChainKHR %heap %counters %resources %16u %xy = "
                    "OpCompositeConstruct %uvec2 %i %1u\n"
                    "%count = OpUntypedImageTexelPointerEXT %texel %counter %pc %xy %0u %old = OpAtomicIAdd "
                    "%uint %count %1u %0u %i"));
}

TEST(descriptor_heaps)
{
    SpirvModule fixed = with_heaps("OpIAdd %uint %1u %1u"), varying = with_heaps("OpBitwiseAnd %uint %i %3u");
    assert_right_on(ON_ALL, fixed);
    assert_right_on(ON_ALL, varying);
    assert_right_on(
        ON_ALL,
        with_heaps("OpCopyObject %uint %0u %pn = OpUntypedAccessChainKHR %heap %words %samplers %i\n"
                   "%n = OpLoad %uint %pn %pw = OpUntypedAccessChainKHR %heap %Table %resources %0u %8u\n"
                   "%w = OpBufferPointerEXT %storage %pw\n"
                   "%own = OpUntypedAccessChainKHR %storage %Words %w %0u %i OpStore %own %n"));
    assert_lacks(listing_on("navi21", fixed), "v_readfirstlane");
    assert_contains(listing_on("navi21", varying), "v_readfirstlane");
    assert_contains(listing_on("a660", varying), "nonuniform");
}

int run_memory_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_index_that_is_only_declared_non_uniform_needs_no_loop),
        cmocka_unit_test(offsets_that_are_not_constant),
        cmocka_unit_test(descriptors_of_several_kinds_in_one_binding),
        cmocka_unit_test(a_read_only_address_is_read_by_the_scalar_unit),
        cmocka_unit_test(untyped_pointers_into_buffers),
        cmocka_unit_test(untyped_addresses_and_shared_memory),
        cmocka_unit_test(raw_access_chains),
        cmocka_unit_test(selects_of_pointers),
        cmocka_unit_test(a_pointer_into_either_of_two_bindings),
        cmocka_unit_test(pointers_that_are_kept_in_arrays),
        cmocka_unit_test(a_shared_variable_that_only_a_variable_pointer_reads),
        cmocka_unit_test(a_pointer_that_walks_a_buffer),
        cmocka_unit_test(an_array_length_of_64_bits),
        cmocka_unit_test(descriptor_heaps),
    };
    return cmocka_run_group_tests_name("memory", tests, NULL, NULL);
}
