/* The skeleton of a draft: the same types, values and control flow, less each detail that the reader takes as
 * it comes. If SPIRV-Tools accepts the skeleton, the reader can trust the draft. */
#include "spirv/check_draft.h"

#include <string.h>

/* The last version to allow all that the earlier ones do. */
enum { SPIRV_VERSION_1_5 = 0x10500 };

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
    {NULL, {C(ImageGatherExtended), C(ImageCubeArray), C(Image1D), C(ImageBuffer), C(ImageMSArray), C(ImageQuery)}},
    {NULL, {C(StorageImageMultisample), C(StorageImageExtendedFormats), C(InputAttachment), C(MinLod)}},
    {NULL, {C(StorageImageReadWithoutFormat), C(StorageImageWriteWithoutFormat), C(SparseResidency)}},
    {NULL, {C(DerivativeControl), C(InterpolationFunction), C(TransformFeedback), C(GeometryStreams)}},
    {NULL, {C(MultiViewport), C(ShaderLayer), C(ShaderViewportIndex), C(DrawParameters), C(DeviceGroup), C(MultiView)}},
    {NULL, {C(GroupNonUniformVote), C(GroupNonUniformArithmetic), C(GroupNonUniformBallot), C(GroupNonUniformQuad)}},
    {NULL, {C(GroupNonUniformShuffle), C(GroupNonUniformShuffleRelative), C(GroupNonUniformClustered)}},
    {NULL, {C(UniformAndStorageBuffer16BitAccess), C(StoragePushConstant16), C(StorageInputOutput16)}},
    {NULL, {C(UniformAndStorageBuffer8BitAccess), C(StoragePushConstant8), C(RuntimeDescriptorArray)}},
    {NULL, {C(DenormPreserve), C(DenormFlushToZero), C(SignedZeroInfNanPreserve), C(RoundingModeRTE), C(RoundingModeRTZ)}},
    {NULL, {C(VariablePointers), C(PhysicalStorageBufferAddresses), C(VulkanMemoryModel), C(VulkanMemoryModelDeviceScope)}},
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
    {"SPV_EXT_fragment_shader_interlock", {C(FragmentShaderSampleInterlockEXT), C(FragmentShaderPixelInterlockEXT),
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
    {"SPV_KHR_compute_shader_derivatives", {C(ComputeDerivativeGroupQuadsKHR), C(ComputeDerivativeGroupLinearKHR)}},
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

static void declare_features(Draft *draft)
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

/* Only a built-in input or output may hold booleans. Calling all of them one leaves that rule to
 * spirv_check_for_vulkan(). */
static void declare_built_ins(Draft *draft)
{
    draft_foreach (global, &draft->sections[DRAFT_GLOBALS]) {
        SpvStorageClass storage = draft_word(global, 3);
        if (spirv_opcode(global) == SpvOpVariable &&
            (storage == SpvStorageClassInput || storage == SpvStorageClassOutput))
            array_push(draft->arena, &draft->sections[DRAFT_DECORATIONS],
                       DRAFT_NEW(draft, SpvOpDecorate, global[2], SpvDecorationBuiltIn, SpvBuiltInPosition));
    }
}

static bool is_bone(const Draft *draft, const uint32_t *instruction)
{
    switch (spirv_opcode(instruction)) {
    case SpvOpExtInstImport: {
        const char *name = (const char *)&instruction[2];
        return !spirv_is_debug_set(name) && strncmp(name, "NonSemantic.", strlen("NonSemantic.")) != 0;
    }
    case SpvOpExecutionMode: return draft_word(instruction, 2) != SpvExecutionModeMaximallyReconvergesKHR;
    case SpvOpString:
    case SpvOpSource:
    case SpvOpSourceContinued:
    case SpvOpName:
    case SpvOpMemberDecorate: return false;
    /* Pointer arithmetic asks for a stride, and a heap is known by its built-in. */
    case SpvOpDecorate:
        if (instruction[2] == SpvDecorationBuiltIn)
            return draft_find(draft, instruction[1], SpvOpUntypedVariableKHR);
        return draft_definition(draft, instruction[1]) && draft->ids[instruction[1]].is_distinct;
    default: return !draft_is_debug(draft, instruction);
    }
}

/* The bits of a literal's word that its type has. */
static uint32_t literal_mask(const Draft *draft, uint32_t type)
{
    uint32_t bit_size = draft_word(draft_definition(draft, type), 2);
    return bit_size < 32 ? (1U << bit_size) - 1 : UINT32_MAX;
}

static void erase_signs(const Draft *draft, uint32_t *instruction)
{
    uint32_t length = spirv_length(instruction);
    switch (spirv_opcode(instruction)) {
    case SpvOpTypeInt:
        if (length == 4 && instruction[3] == 1)
            instruction[3] = 0;
        break;
    case SpvOpConstant:
    case SpvOpSpecConstant:
        if (length == 4)
            instruction[3] &= literal_mask(draft, instruction[1]);
        break;
    case SpvOpSwitch:
        for (uint32_t i = 3; i < length; i += draft_case_words(draft, instruction))
            instruction[i] &= literal_mask(draft, draft_type_of(draft, instruction[1]));
        break;
    default: break;
    }
}

/* Any constant will do as memory semantics. `stand_ins` has the ids of one that orders nothing, and of one
 * for the barriers that must order something. */
static void erase_semantics(Draft *draft, uint32_t *instruction, uint32_t stand_ins[2])
{
    enum { ORDERING = SpvMemorySemanticsAcquireReleaseMask | SpvMemorySemanticsUniformMemoryMask };
    bool orders = spirv_opcode(instruction) == SpvOpMemoryBarrier;
    const SpirvInstruction *info = spirv_find_instruction(spirv_opcode(instruction));
    uint32_t first = 1 + info->has_type + info->has_result;
    for (uint32_t i = 0; info->has_only_ids && i < info->operands.count; i++) {
        const uint32_t *constant = draft_find(draft, draft_word(instruction, first + i), SpvOpConstant);
        const uint32_t *type = draft_find(draft, draft_word(constant, 1), SpvOpTypeInt);
        if (draft_word(type, 2) != 32 ||
            strcmp(spirv_kinds[spirv_operands[info->operands.first + i].kind].name, "IdMemorySemantics") != 0)
            continue;
        if (!stand_ins[orders]) {
            stand_ins[orders] = draft->new_bound++;
            array_push(draft->arena, &draft->sections[DRAFT_GLOBALS],
                       DRAFT_NEW(draft, SpvOpConstant, type[1], stand_ins[orders], orders ? ORDERING : 0));
        }
        instruction[first + i] = stand_ins[orders];
    }
}

/* A copy of a sampled image may be used in any block. */
static void emit_sampled_image(Draft *draft, uint32_t *instruction)
{
    uint32_t result = instruction[2];
    instruction[2] = draft->new_bound++;
    draft_emit(draft, instruction);
    draft_emit(draft, DRAFT_NEW(draft, SpvOpCopyObject, instruction[1], result, instruction[2]));
}

/* An access through an address must state an alignment, and any other may. */
static uint32_t *aligned(Draft *draft, uint32_t *access)
{
    SpvOp opcode = spirv_opcode(access);
    if (opcode == SpvOpLoad && spirv_length(access) == 4)
        return DRAFT_NEW(draft, opcode, access[1], access[2], access[3], SpvMemoryAccessAlignedMask, 16);
    if (opcode == SpvOpStore && spirv_length(access) == 3)
        return DRAFT_NEW(draft, opcode, access[1], access[2], SpvMemoryAccessAlignedMask, 16);
    return access;
}

/* A mesh shader may not read its outputs. A store asks the same of the pointer. */
static void emit_load(Draft *draft, uint32_t *load)
{
    const uint32_t *pointer = draft_find(draft, draft_type_of(draft, draft_word(load, 3)), SpvOpTypePointer);
    if (draft_word(pointer, 2) != SpvStorageClassOutput || spirv_length(load) != 4) {
        draft_emit(draft, aligned(draft, load));
        return;
    }
    draft_emit(draft, DRAFT_NEW(draft, SpvOpUndef, load[1], load[2]));
    draft_emit(draft, DRAFT_NEW(draft, SpvOpStore, load[3], load[2]));
}

/* An input attachment must be read at a constant zero. The copy keeps the real coordinate in use. */
static void emit_image_read(Draft *draft, uint32_t *read)
{
    const uint32_t *image = draft_find(draft, draft_type_of(draft, draft_word(read, 3)), SpvOpTypeImage);
    uint32_t type = draft_type_of(draft, draft_word(read, 4));
    if (type && draft_word(image, 3) == SpvDimSubpassData) {
        draft_emit(draft, DRAFT_NEW(draft, SpvOpCopyObject, type, draft->new_bound++, read[4]));
        read[4] = draft->new_bound++;
        array_push(draft->arena, &draft->sections[DRAFT_GLOBALS],
                   DRAFT_NEW(draft, SpvOpConstantNull, type, read[4]));
    }
    draft_emit(draft, read);
}

static void loosen_code(Draft *draft)
{
    DraftInstructions code = draft->sections[DRAFT_CODE];
    draft->sections[DRAFT_CODE] = (DraftInstructions){0};
    uint32_t semantics[2] = {0};
    draft_foreach (instruction, &code) {
        erase_semantics(draft, instruction, semantics);
        switch (spirv_opcode(instruction)) {
        case SpvOpSampledImage: emit_sampled_image(draft, instruction); break;
        case SpvOpLoad: emit_load(draft, instruction); break;
        case SpvOpImageRead: emit_image_read(draft, instruction); break;
        default: draft_emit(draft, aligned(draft, instruction));
        }
    }
}

void check_skeleton(Draft *draft)
{
    for (DraftInstructions *section = draft->sections; section < draft->sections + DRAFT_SECTION_COUNT;
         section++) {
        DraftInstructions bones = {0};
        draft_foreach (instruction, section) {
            erase_signs(draft, instruction);
            if (is_bone(draft, instruction))
                array_push(draft->arena, &bones, instruction);
        }
        *section = bones;
    }
    declare_features(draft);
    declare_built_ins(draft);
    loosen_code(draft);
    draft_merge_types(draft);

    draft->header[1] = MAX(draft->header[1], SPIRV_VERSION_1_5);
    SpirvModule skeleton = draft_join(draft, draft->arena);
    VkrefitError error;
    if (!spirv_validate_core(draft->arena->failure, &skeleton, &error))
        draft_refuse(draft, "%s", error.message);
}
