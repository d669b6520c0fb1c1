/* What current compilers emit. These are in assembly, since Debian 12's glslang knows none of it. */
#include "suites.h"

static const char *optimized(SpirvModule module)
{
    return test_optimized_text(module, NULL);
}

/* A structure in the resource heap, with an image and then buffers. */
static SpirvModule heap_module(void)
{
    return test_assemble("OpCapability Shader\n"
                         "OpCapability UntypedPointersKHR\n"
                         "OpCapability DescriptorHeapEXT\n"
                         "OpExtension \"SPV_KHR_untyped_pointers\"\n"
                         "OpExtension \"SPV_EXT_descriptor_heap\"\n"
                         "OpMemoryModel Logical GLSL450\n"
                         "OpEntryPoint GLCompute %main \"main\" %heap\n"
                         "OpExecutionMode %main LocalSize 1 1 1\n"
                         "OpName %Heap \"Heap\"\n"
                         "OpDecorate %heap BuiltIn ResourceHeapEXT\n"
                         "OpDecorateId %buffers ArrayStrideIdEXT %buffer_size\n"
                         "OpMemberDecorateIdEXT %Heap 0 OffsetIdEXT %zero\n"
                         "OpMemberDecorateIdEXT %Heap 1 OffsetIdEXT %offset\n"
                         "OpDecorate %Data Block\n"
                         "OpMemberDecorate %Data 0 Offset 0\n"
                         "%void = OpTypeVoid\n"
                         "%signature = OpTypeFunction %void\n"
                         "%uint = OpTypeInt 32 0\n"
                         "%zero = OpConstant %uint 0\n"
                         "%one = OpConstant %uint 1\n"
                         "%two = OpConstant %uint 2\n"
                         "%image = OpTypeImage %uint 2D 0 0 0 1 Unknown\n"
                         "%buffer = OpTypeBufferEXT StorageBuffer\n"
                         "%image_size = OpConstantSizeOfEXT %uint %image\n"
                         "%buffer_size = OpConstantSizeOfEXT %uint %buffer\n"
                         "%offset = OpSpecConstantOp %uint IAdd %image_size %image_size\n"
                         "%buffers = OpTypeArray %buffer %two\n"
                         "%Heap = OpTypeStruct %image %buffers\n"
                         "%Data = OpTypeStruct %uint\n"
                         "%in_heap = OpTypeUntypedPointerKHR UniformConstant\n"
                         "%in_buffer = OpTypeUntypedPointerKHR StorageBuffer\n"
                         "%heap = OpUntypedVariableKHR %in_heap UniformConstant\n"
                         "%main = OpFunction %void None %signature\n"
                         "%entry = OpLabel\n"
                         "%slot = OpUntypedAccessChainKHR %in_heap %Heap %heap %one %one\n"
                         "%same_slot = OpUntypedAccessChainKHR %in_heap %Heap %heap %one %one\n"
                         "%data = OpBufferPointerEXT %in_buffer %slot\n"
                         "%same_data = OpBufferPointerEXT %in_buffer %same_slot\n"
                         "%word = OpUntypedAccessChainKHR %in_buffer %Data %data %zero\n"
                         "%same_word = OpUntypedAccessChainKHR %in_buffer %Data %same_data %zero\n"
                         "%value = OpLoad %uint %word\n"
                         "%sum = OpIAdd %uint %value %one\n"
                         "OpStore %same_word %sum\n"
                         "OpReturn\n"
                         "OpFunctionEnd\n");
}

TEST(a_heap_keeps_its_layout_open_for_the_driver)
{
    const char *text = optimized(heap_module());
    assert_count(text, "OpConstantSizeOfEXT", 2);
    assert_count(text, "OpMemberDecorateIdEXT %Heap", 2);
    assert_count(text, "ArrayStrideIdEXT", 1);
    assert_count(text, "OpBufferPointerEXT", 1);
    assert_count(text, "OpUntypedAccessChainKHR", 2);
}

TEST(a_target_gets_the_heap_laid_out_with_its_own_sizes)
{
    SpirvModule module = heap_module();
    IrShader *shader = spirv_read_for_target(test_arena(), test_arena(), &module, &(VkrefitStageInfo){0},
                                             (SpirvDescriptorSizes){.sampler = 8, .image = 64, .buffer = 32});
    assert_int_equal(shader->open_constants.count, 0);
    const IrValue *slot = shader->functions->blocks.items[0]->first;
    const IrType *heap = ir_operand(slot, 0)->named_type;
    assert_int_equal(ir_decoration_literal(heap->annotations, 1, SpvDecorationOffset, 0), 128);
    assert_int_equal(
        ir_decoration_literal(heap->members[1]->annotations, IR_NO_MEMBER, SpvDecorationArrayStride, 0), 32);
}

TEST(an_untyped_pointer_reads_with_the_type_of_each_load)
{
    const char *text =
        optimized(compute_module("OpCapability UntypedPointersKHR\n OpExtension \"SPV_KHR_untyped_pointers\"",
                                 "", "%untyped = OpTypeUntypedPointerKHR StorageBuffer",
                                 "%place = OpUntypedAccessChainKHR %untyped %Buffer %buffer %uint_0\n"
                                 "%integer = OpLoad %int %place\n"
                                 "%real = OpLoad %float %place\n"
                                 "%converted = OpConvertSToF %float %integer\n"
                                 "%sum = OpFAdd %float %real %converted\n"
                                 "OpStore %place %sum\n"
                                 "OpCopyMemory %word %place\n"
                                 "OpReturn\n"));
    assert_count(text, "OpLoad", 2);
    assert_count(text, "OpLoad %float", 1);
    assert_count(text, "OpCopyMemory", 1);
}

TEST(replicated_composites_fold)
{
    const char *text = optimized(compute_module(
        "OpCapability ReplicatedCompositesEXT\n OpExtension \"SPV_EXT_replicated_composites\"", "",
        "%uvec3 = OpTypeVector %uint 3\n"
        "%pair = OpTypeArray %uvec3 %uint_2\n"
        "%seven = OpSpecConstant %uint 7\n"
        "%twos = OpConstantCompositeReplicateEXT %uvec3 %uint_2\n"
        "%sevens = OpSpecConstantCompositeReplicateEXT %uvec3 %seven\n",
        "%product = OpIMul %uvec3 %twos %sevens\n"
        "%products = OpCompositeConstructReplicateEXT %pair %product\n"
        "%last = OpCompositeExtract %uint %products 1 2\n"
        "OpStore %word %last\n"
        "OpReturn\n"));
    assert_contains(text, "OpConstant %uint 14");
    assert_lacks(text, "ReplicateEXT");
}

TEST(hints_do_not_stand_in_the_way)
{
    const char *text = optimized(
        compute_module("OpCapability ExpectAssumeKHR\n OpExtension \"SPV_KHR_expect_assume\"", "", "",
                       "%value = OpLoad %uint %word\n"
                       "%is_small = OpULessThan %bool %value %uint_2\n"
                       "OpAssumeTrueKHR %is_small\n"
                       "%expected = OpExpectKHR %uint %value %uint_1\n"
                       "%difference = OpISub %uint %expected %value\n"
                       "OpStore %word %difference\n"
                       "OpReturn\n"));
    assert_lacks(text, "OpLoad");
}

/* As a half, 0x3fc0 would be 1.9375. */
TEST(bfloat16_is_never_taken_for_a_half)
{
    VkrefitStageInfo stage = test_stage(compute_module(
        "OpCapability BFloat16TypeKHR\n OpCapability Float16\n OpExtension \"SPV_KHR_bfloat16\"",
        "OpDecorate %scale SpecId 0",
        "%brain = OpTypeFloat 16 BFloat16KHR\n"
        "%pair = OpTypeVector %brain 2\n"
        "%local = OpTypePointer Function %brain\n"
        "%scale = OpSpecConstant %brain 2\n"
        "%scales = OpSpecConstantComposite %pair %scale %scale\n",
        "%first = OpCompositeExtract %brain %scales 0\n"
        "%wide = OpFConvert %float %first\n"
        "%bits = OpBitcast %uint %wide\n"
        "OpStore %word %bits\n"
        "OpReturn\n"));
    stage.specializations = &(VkrefitSpecialization){0, 0x3fc0};
    stage.specialization_count = 1;
    const char *text = test_result_text(vkrefit_stage_result(test_optimize(stage, NULL), 0));
    assert_contains(text, "OpTypeFloat 16 BFloat16KHR");
    assert_contains(text, " 0x1.8p+0\n");
    assert_contains(text, "OpFConvert %float");
    assert_lacks(text, "SpecId");
}

TEST(long_vectors_mix_with_short_ones)
{
    const char *text =
        optimized(compute_module("OpCapability LongVectorEXT\n OpExtension \"SPV_EXT_long_vector\"", "",
                                 "%five = OpConstant %uint 5\n"
                                 "%uvec4 = OpTypeVector %uint 4\n"
                                 "%uvec8 = OpTypeVector %uint 8\n"
                                 "%uvec5 = OpTypeVectorIdEXT %uint %five\n",
                                 "%value = OpLoad %uint %word\n"
                                 "%short = OpCompositeConstruct %uvec4 %value %uint_0 %uint_1 %uint_2\n"
                                 "%long = OpVectorShuffle %uvec8 %short %short 0 1 2 3 4 5 6 7\n"
                                 "%odd = OpCompositeConstruct %uvec5 %short %value\n"
                                 "%unused = OpIAdd %uvec5 %odd %odd\n"
                                 "%square = OpIMul %uvec8 %long %long\n"
                                 "%same_square = OpIMul %uvec8 %long %long\n"
                                 "%part = OpVectorShuffle %uvec4 %square %same_square 4 15 0 0\n"
                                 "%result = OpCompositeExtract %uint %part 1\n"
                                 "OpStore %word %result\n"
                                 "OpReturn\n"));
    assert_count(text, "OpIMul", 1);
    assert_lacks(text, "OpIAdd");
}

TEST(a_fused_multiply_add_is_merged_but_never_respelled)
{
    SpirvModule module = compute_module("OpCapability FMAKHR\n OpExtension \"SPV_KHR_fma\"", "", "",
                                        "%bits = OpLoad %uint %word\n"
                                        "%x = OpBitcast %float %bits\n"
                                        "%a = OpFmaKHR %float %x %x %x\n"
                                        "%b = OpFmaKHR %float %x %x %x\n"
                                        "%product = OpFMul %float %a %b\n"
                                        "%result = OpBitcast %uint %product\n"
                                        "OpStore %word %result\n"
                                        "OpReturn\n");
    const char *text = test_optimized_text(module, &(VkrefitCompilerInfo){.math = VKREFIT_MATH_FAST});
    assert_count(text, "OpFmaKHR", 1);
}

TEST(rotations_and_quad_votes_stay_in_their_control_flow)
{
    const char *text = optimized(
        compute_module("OpCapability GroupNonUniformRotateKHR\n"
                       "OpCapability QuadControlKHR\n"
                       "OpExtension \"SPV_KHR_subgroup_rotate\"\n"
                       "OpExtension \"SPV_KHR_quad_control\"\n"
                       "OpExtension \"SPV_KHR_maximal_reconvergence\"\n",
                       "OpExecutionMode %main MaximallyReconvergesKHR", "%subgroup = OpConstant %uint 3",
                       "%value = OpLoad %uint %word\n"
                       "%outer = OpGroupNonUniformRotateKHR %uint %subgroup %value %uint_1\n"
                       "%is_one = OpIEqual %bool %outer %uint_1\n"
                       "%unused = OpGroupNonUniformQuadAllKHR %bool %is_one\n"
                       "%any = OpGroupNonUniformQuadAnyKHR %bool %is_one\n"
                       "OpSelectionMerge %after None\n"
                       "OpBranchConditional %any %then %after\n"
                       "%then = OpLabel\n"
                       "%inner = OpGroupNonUniformRotateKHR %uint %subgroup %value %uint_1\n"
                       "OpBranch %after\n"
                       "%after = OpLabel\n"
                       "%result = OpPhi %uint %inner %then %outer %entry\n"
                       "OpStore %word %result\n"
                       "OpReturn\n"));
    assert_count(text, "OpGroupNonUniformRotateKHR", 2);
    assert_contains(text, "OpBranchConditional");
    assert_contains(text, "MaximallyReconvergesKHR");
    assert_lacks(text, "QuadAllKHR");
}

TEST(debug_information_may_refer_ahead_and_stand_before_a_phi)
{
    SpirvModule module =
        compute_module("OpExtension \"SPV_KHR_relaxed_extended_instruction\"\n"
                       "%debug = OpExtInstImport \"NonSemantic.Shader.DebugInfo.100\"\n",
                       "%name = OpString \"a.slang\"",
                       "%source = OpExtInst %void %debug DebugSource %name\n"
                       "%early = OpExtInstWithForwardRefsKHR %void %debug DebugTypeFunction %uint_0 %late\n"
                       "%late = OpExtInst %void %debug DebugTypeBasic %name %uint_2 %uint_2 %uint_0\n",
                       "OpBranch %next\n"
                       "%next = OpLabel\n"
                       "%line = OpExtInst %void %debug DebugLine %source %uint_2 %uint_2 %uint_0 %uint_0\n"
                       "%value = OpPhi %uint %uint_1 %entry\n"
                       "OpStore %word %value\n"
                       "OpReturn\n");
    SpirvModule written =
        spirv_write(spirv_read_for_writing(test_arena(), test_arena(), &module, &(VkrefitStageInfo){0}));
    test_validate(written);
    assert_contains(test_disassemble(written), " 2 0\n               OpStore");
}

TEST(the_size_of_bindless_handles_is_kept)
{
    const char *text = round_trip(test_assemble(
        "OpCapability Shader\n OpCapability BindlessTextureNV\n OpExtension \"SPV_NV_bindless_texture\"\n"
        "OpMemoryModel Logical GLSL450\n OpSamplerImageAddressingModeNV 64\n"
        "OpEntryPoint Vertex %main \"main\"\n %void = OpTypeVoid\n %signature = OpTypeFunction %void\n"
        "%main = OpFunction %void None %signature\n %entry = OpLabel\n OpReturn\n OpFunctionEnd"));
    assert_contains(text, "OpSamplerImageAddressingModeNV 64");
}

TEST(an_abort_ends_its_block)
{
    const char *text = optimized(compute_module("OpCapability AbortKHR\n OpExtension \"SPV_KHR_abort\"", "",
                                                "", "OpAbortKHR %uint %uint_1"));
    assert_contains(text, "OpAbortKHR %uint %uint_1");
}

int run_extension_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_heap_keeps_its_layout_open_for_the_driver),
        cmocka_unit_test(a_target_gets_the_heap_laid_out_with_its_own_sizes),
        cmocka_unit_test(an_untyped_pointer_reads_with_the_type_of_each_load),
        cmocka_unit_test(replicated_composites_fold),
        cmocka_unit_test(hints_do_not_stand_in_the_way),
        cmocka_unit_test(bfloat16_is_never_taken_for_a_half),
        cmocka_unit_test(long_vectors_mix_with_short_ones),
        cmocka_unit_test(a_fused_multiply_add_is_merged_but_never_respelled),
        cmocka_unit_test(rotations_and_quad_votes_stay_in_their_control_flow),
        cmocka_unit_test(debug_information_may_refer_ahead_and_stand_before_a_phi),
        cmocka_unit_test(the_size_of_bindless_handles_is_kept),
        cmocka_unit_test(an_abort_ends_its_block),
    };
    return cmocka_run_group_tests_name("extension", tests, NULL, NULL);
}
