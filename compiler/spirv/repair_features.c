/* The capabilities and extensions that drivers do not ask a module to declare. */
#include "spirv/repair_draft.h"

#include <string.h>

#define C(name) SpvCapability##name

typedef struct {
    const char *extension;
    SpvCapability capabilities[8]; /* up to a 0 */
} Feature;

/* Every skeleton declares these, in place of what its module declares. A capability that allows types or
 * pointers of which Vulkan knows nothing, such as Kernel, must stay out. */
// clang-format off
static const Feature granted[] = {
    {NULL, {C(Shader), C(Geometry), C(Tessellation), C(ClipDistance), C(CullDistance), C(SampleRateShading)}},
    {NULL, {C(Int8), C(Int16), C(Int64), C(Int64Atomics), C(Float16), C(Float64)}},
    {NULL, {C(ImageGatherExtended), C(ImageCubeArray), C(Image1D), C(ImageBuffer), C(ImageMSArray),
            C(ImageQuery)}},
    {NULL, {C(StorageImageMultisample), C(StorageImageExtendedFormats), C(InputAttachment), C(MinLod)}},
    {NULL, {C(StorageImageReadWithoutFormat), C(StorageImageWriteWithoutFormat), C(SparseResidency)}},
    {NULL, {C(DerivativeControl), C(InterpolationFunction), C(TransformFeedback), C(GeometryStreams)}},
    {NULL, {C(MultiViewport), C(ShaderLayer), C(ShaderViewportIndex), C(DrawParameters), C(DeviceGroup),
            C(MultiView)}},
    {NULL, {C(GroupNonUniformVote), C(GroupNonUniformArithmetic), C(GroupNonUniformBallot),
            C(GroupNonUniformQuad)}},
    {NULL, {C(GroupNonUniformShuffle), C(GroupNonUniformShuffleRelative), C(GroupNonUniformClustered)}},
    {NULL, {C(UniformAndStorageBuffer16BitAccess), C(StoragePushConstant16), C(StorageInputOutput16)}},
    {NULL, {C(UniformAndStorageBuffer8BitAccess), C(StoragePushConstant8), C(RuntimeDescriptorArray)}},
    {NULL, {C(DenormPreserve), C(DenormFlushToZero), C(SignedZeroInfNanPreserve), C(RoundingModeRTE),
            C(RoundingModeRTZ)}},
    {NULL, {C(VariablePointers), C(PhysicalStorageBufferAddresses), C(VulkanMemoryModel),
            C(VulkanMemoryModelDeviceScope)}},
    {"SPV_AMD_gcn_shader", {0}},
    {"SPV_AMD_gpu_shader_half_float_fetch", {C(Float16ImageAMD)}},
    {"SPV_AMD_gpu_shader_int16", {0}},
    {"SPV_AMD_shader_ballot", {C(Groups)}},
    {"SPV_AMD_shader_early_and_late_fragment_tests", {0}},
    {"SPV_AMD_shader_explicit_vertex_parameter", {0}},
    {"SPV_AMD_shader_fragment_mask", {C(FragmentMaskAMD)}},
    {"SPV_AMD_shader_image_load_store_lod", {C(ImageReadWriteLodAMD)}},
    {"SPV_AMD_shader_trinary_minmax", {0}},
    {"SPV_AMD_texture_gather_bias_lod", {C(ImageGatherBiasLodAMD)}},
    {"SPV_EXT_demote_to_helper_invocation", {C(DemoteToHelperInvocation)}},
    {"SPV_EXT_fragment_fully_covered", {C(FragmentFullyCoveredEXT)}},
    {"SPV_EXT_fragment_invocation_density", {C(FragmentDensityEXT)}},
    {"SPV_EXT_fragment_shader_interlock", {C(FragmentShaderSampleInterlockEXT),
                                           C(FragmentShaderPixelInterlockEXT),
                                           C(FragmentShaderShadingRateInterlockEXT)}},
    {"SPV_EXT_mesh_shader", {C(MeshShadingEXT)}},
    {"SPV_EXT_opacity_micromap", {C(RayTracingOpacityMicromapEXT)}},
    {"SPV_EXT_optnone", {C(OptNoneEXT)}},
    {"SPV_EXT_replicated_composites", {C(ReplicatedCompositesEXT)}},
    {"SPV_EXT_shader_atomic_float16_add", {C(AtomicFloat16AddEXT)}},
    {"SPV_EXT_shader_atomic_float_add", {C(AtomicFloat32AddEXT), C(AtomicFloat64AddEXT)}},
    {"SPV_EXT_shader_atomic_float_min_max", {C(AtomicFloat16MinMaxEXT), C(AtomicFloat32MinMaxEXT),
                                             C(AtomicFloat64MinMaxEXT)}},
    {"SPV_EXT_shader_image_int64", {C(Int64ImageEXT)}},
    {"SPV_EXT_shader_invocation_reorder", {C(ShaderInvocationReorderEXT)}},
    {"SPV_EXT_shader_stencil_export", {C(StencilExportEXT)}},
    {"SPV_KHR_abort", {C(AbortKHR)}},
    {"SPV_KHR_compute_shader_derivatives", {C(ComputeDerivativeGroupQuadsKHR),
                                            C(ComputeDerivativeGroupLinearKHR)}},
    {"SPV_KHR_cooperative_matrix", {C(CooperativeMatrixKHR)}},
    {"SPV_KHR_expect_assume", {C(ExpectAssumeKHR)}},
    {"SPV_KHR_float_controls2", {C(FloatControls2)}},
    {"SPV_KHR_fma", {C(FMAKHR)}},
    {"SPV_KHR_fragment_shader_barycentric", {C(FragmentBarycentricKHR)}},
    {"SPV_KHR_fragment_shading_rate", {C(FragmentShadingRateKHR)}},
    {"SPV_KHR_integer_dot_product", {C(DotProduct), C(DotProductInputAll), C(DotProductInput4x8Bit),
                                     C(DotProductInput4x8BitPacked)}},
    {"SPV_KHR_poison_freeze", {C(PoisonFreezeKHR)}},
    {"SPV_KHR_post_depth_coverage", {C(SampleMaskPostDepthCoverage)}},
    {"SPV_KHR_quad_control", {C(QuadControlKHR)}},
    {"SPV_KHR_ray_cull_mask", {C(RayCullMaskKHR)}},
    {"SPV_KHR_ray_query", {C(RayQueryKHR), C(RayTraversalPrimitiveCullingKHR)}},
    {"SPV_KHR_ray_tracing", {C(RayTracingKHR)}},
    {"SPV_KHR_ray_tracing_position_fetch", {C(RayTracingPositionFetchKHR), C(RayQueryPositionFetchKHR)}},
    {"SPV_KHR_shader_ballot", {C(SubgroupBallotKHR)}},
    {"SPV_KHR_shader_clock", {C(ShaderClockKHR)}},
    {"SPV_KHR_subgroup_rotate", {C(GroupNonUniformRotateKHR)}},
    {"SPV_KHR_subgroup_uniform_control_flow", {0}},
    {"SPV_KHR_subgroup_vote", {C(SubgroupVoteKHR)}},
    {"SPV_KHR_terminate_invocation", {0}},
    {"SPV_KHR_workgroup_memory_explicit_layout", {C(WorkgroupMemoryExplicitLayoutKHR)}},
    {"SPV_NV_mesh_shader", {C(MeshShadingNV)}},
    {"SPV_NV_raw_access_chains", {C(RawAccessChainsNV)}},
    {"SPV_NV_ray_tracing", {C(RayTracingNV)}},
    {"SPV_NV_ray_tracing_motion_blur", {C(RayTracingMotionBlurNV)}},
    {"SPV_NV_shader_invocation_reorder", {C(ShaderInvocationReorderNV)}},
    {"SPV_NV_shader_subgroup_partitioned", {C(GroupNonUniformPartitionedNV)}},
};

/* These would make sense of what is more likely damage, so the module must declare the first capability. */
static const Feature granted_on_request[] = {
    {"SPV_EXT_descriptor_heap", {C(DescriptorHeapEXT)}},
    {"SPV_EXT_float8", {C(Float8EXT), C(Float8CooperativeMatrixEXT)}},
    {"SPV_EXT_long_vector", {C(LongVectorEXT)}},
    {"SPV_KHR_bfloat16", {C(BFloat16TypeKHR), C(BFloat16DotProductKHR), C(BFloat16CooperativeMatrixKHR)}},
    {"SPV_KHR_constant_data", {C(ConstantDataKHR)}},
    {"SPV_KHR_untyped_pointers", {C(UntypedPointersKHR)}},
    {"SPV_KHR_untyped_pointers", {C(DescriptorHeapEXT)}},
    {"SPV_NV_cooperative_matrix", {C(CooperativeMatrixNV)}},
};
// clang-format on

static bool declares(const Draft *draft, SpvCapability capability)
{
    draft_foreach (feature, &draft->sections[DRAFT_CAPABILITIES]) {
        if (feature[1] == capability)
            return true;
    }
    return false;
}

static void grant(Draft *draft, const Feature *feature)
{
    for (const SpvCapability *capability = feature->capabilities; *capability; capability++)
        array_push(draft->arena, &draft->sections[DRAFT_CAPABILITIES],
                   DRAFT_NEW(draft, SpvOpCapability, *capability));
    if (!feature->extension)
        return;
    size_t length = strlen(feature->extension);
    uint32_t *name = arena_array(draft->arena, uint32_t, spirv_string_words(length));
    memcpy(name, feature->extension, length + 1);
    array_push(draft->arena, &draft->sections[DRAFT_EXTENSIONS],
               draft_instruction(draft, SpvOpExtension, name, spirv_string_words(length)));
}

void draft_grant_features(Draft *draft)
{
    bool is_requested[ARRAY_SIZE(granted_on_request)];
    for (size_t i = 0; i < ARRAY_SIZE(granted_on_request); i++)
        is_requested[i] = declares(draft, granted_on_request[i].capabilities[0]);
    draft->sections[DRAFT_CAPABILITIES].count = draft->sections[DRAFT_EXTENSIONS].count = 0;
    for (size_t i = 0; i < ARRAY_SIZE(granted); i++)
        grant(draft, &granted[i]);
    for (size_t i = 0; i < ARRAY_SIZE(granted_on_request); i++) {
        if (is_requested[i])
            grant(draft, &granted_on_request[i]);
    }
    draft->sections[DRAFT_MEMORY_MODEL].items[0] =
        DRAFT_NEW(draft, SpvOpMemoryModel, SpvAddressingModelPhysicalStorageBuffer64, SpvMemoryModelVulkan);
}
