/* What depends on the pipeline's state, and the statistics. */
#include "amd_test.h"

#include "backend/machine/machine.h"
#include "program.h"

#include <string.h>
#include <vulkan/vulkan_core.h>

static const char *listing_with(const char *stage, const char *source, VkrefitState state, uint32_t features)
{
    VkrefitStageInfo info = test_stage(test_glsl(stage, source));
    return compile_pipeline(
               &(VkrefitPipelineInfo){
                   .stages = &info, .stage_count = 1, .state = state, .device.features = features})
        ->listing;
}

static const char *fetching(VkrefitAttribute attribute, const char *type, const char *swizzle)
{
    const char *source =
        test_format("layout(location = 0) in %s a; void main() { gl_Position = vec4(a.%s); }", type, swizzle);
    return listing_with("vert", source, (VkrefitState){.attributes = &attribute, .attribute_count = 1}, 0);
}

TEST(attributes_are_fetched_in_their_formats)
{
    const char *listing = fetching(
        (VkrefitAttribute){.format = VK_FORMAT_R32G32_SFLOAT, .offset = 12, .stride = 20}, "vec4", "xyzw");
    assert_contains(listing, "buffer_load_dwordx2");
    assert_contains(listing, "idxen offset:12");
    assert_contains(listing, ", 1.0\n"); /* the missing w */
    assert_contains(fetching((VkrefitAttribute){.format = VK_FORMAT_A2B10G10R10_SNORM_PACK32, .stride = 4},
                             "vec4", "xyzw"),
                    "BUF_FMT_2_10_10_10_SNORM");
    assert_contains(fetching((VkrefitAttribute){.format = VK_FORMAT_R16G16_SINT, .stride = 4}, "ivec2", "y"),
                    "tbuffer_load_format_xy ");
    assert_contains(
        fetching((VkrefitAttribute){.format = VK_FORMAT_R8G8B8A8_UNORM, .stride = 4}, "vec4", "x"),
        "tbuffer_load_format_x ");
    assert_contains(
        fetching((VkrefitAttribute){.format = VK_FORMAT_B8G8R8A8_UNORM, .stride = 4}, "vec4", "x"),
        "tbuffer_load_format_xyz ");
}

TEST(awkward_attributes_are_fetched_by_channel)
{
    assert_count(fetching((VkrefitAttribute){.format = VK_FORMAT_R8G8B8_UNORM, .stride = 3}, "vec4", "xyzw"),
                 "tbuffer_load_format_x ", 3);
    assert_count(fetching((VkrefitAttribute){.format = VK_FORMAT_R16G16_SINT, .offset = 2, .stride = 6},
                          "ivec2", "xyxy"),
                 "BUF_FMT_16_SINT", 2);
}

TEST(instanced_attributes_use_the_instance)
{
    const char *listing = fetching(
        (VkrefitAttribute){
            .binding = 2, .format = VK_FORMAT_R32_SFLOAT, .offset = 5000, .per_instance = true},
        "vec2", "x");
    assert_contains(listing, ", v8\n");
    assert_contains(listing, "offset:904");
}

static const char *exporting(uint32_t format, const char *type)
{
    const char *source = test_format(
        "layout(location = 0) out %s color; void main() { color = %s(gl_FragCoord); }", type, type);
    return listing_with("frag", source, (VkrefitState){.has_color_formats = true, .color_formats = {format}},
                        0);
}

TEST(colours_are_exported_as_their_attachments_need)
{
    assert_count(exporting(VK_FORMAT_B8G8R8A8_UNORM, "vec4"), "v_cvt_pkrtz_f16_f32", 2);
    assert_contains(exporting(VK_FORMAT_B8G8R8A8_UNORM, "vec4"), "done compr vm");
    assert_contains(exporting(VK_FORMAT_R16G16B16A16_UNORM, "vec4"), "v_cvt_pknorm_u16_f32");
    assert_contains(exporting(VK_FORMAT_R16G16_SINT, "ivec2"), "v_cvt_pk_i16_i32");
    assert_contains(exporting(VK_FORMAT_R32_SFLOAT, "vec4"), "off, off, v");
    assert_lacks(exporting(0, "vec4"), "exp ");
}

TEST(descriptors_lie_where_the_layout_puts_them)
{

    const VkrefitBinding bindings[] = {{1, 0, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, .count = 3},
                                       {1, 4, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, .count = 1}};
    const char *listing = listing_with(
        "vert", "layout(set = 1, binding = 4) uniform U { vec4 v; }; void main() { gl_Position = v; }",
        (VkrefitState){.bindings = bindings, .binding_count = 2}, 0);
    assert_contains(listing, "descriptor set 1");
    assert_contains(listing, "], 0x120\n");
}

TEST(neighbouring_descriptors_are_loaded_together)
{
    const char *listing = assert_runs(
        "comp", "layout(binding = 0) buffer A { uint a[]; }; layout(binding = 1) buffer B { uint b[]; };"
                "layout(binding = 2) buffer C { uint c[]; }; void main() { a[0] = b[1] + c[2]; }");
    assert_count(listing, "s_load_dwordx8", 1);
    assert_count(listing, "s_load_dwordx4", 1);
}

TEST(dynamic_buffers_and_inline_blocks_have_no_descriptor_in_their_set)
{
    const char *source =
        "layout(binding = 0) uniform U { uvec4 u[4]; }; layout(binding = 1) buffer B { uint b[]; };"
        "void main() { b[0] = u[1].y + u[b[1] & 3u].z; }";
    const VkrefitBinding bindings[] = {{0, 0, VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK, .count = 64},
                                       {0, 1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC, .count = 1}};
    SpirvModule module = test_glsl("comp", source);
    VkrefitStageInfo info = test_stage(module);
    const VkrefitProgram *program = compile_pipeline(&(VkrefitPipelineInfo){
        .stages = &info, .stage_count = 1, .state = {.bindings = bindings, .binding_count = 2}});
    assert_contains(program->listing, "dynamic buffers");
    assert_count(program->listing, " s_load_", 1);
    SimulatorSetup setup = tested_setup();
    assert_int_equal(simulator_check(&setup, module, program_job(program), program->subgroup_size).verdict,
                     SIMULATOR_RIGHT);
}

TEST(an_immutable_sampler_is_built_in)
{
    const VkSamplerCreateInfo sampler = {.magFilter = VK_FILTER_LINEAR,
                                         .mipmapMode = VK_SAMPLER_MIPMAP_MODE_LINEAR,
                                         .addressModeU = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER,
                                         .addressModeV = VK_SAMPLER_ADDRESS_MODE_MIRROR_CLAMP_TO_EDGE,
                                         .mipLodBias = -0.5F,
                                         .anisotropyEnable = VK_TRUE,
                                         .maxAnisotropy = 12,
                                         .minLod = 1,
                                         .maxLod = 1000,
                                         .borderColor = VK_BORDER_COLOR_FLOAT_OPAQUE_WHITE};
    VkrefitBinding binding = {0, 0, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 1, .has_sampler = true};
    memcpy(binding.sampler, (const char *)&sampler + offsetof(VkSamplerCreateInfo, magFilter),
           sizeof binding.sampler);
    SpirvModule module =
        test_glsl("frag", "layout(binding = 0) uniform sampler2D t; layout(location = 0) in vec2 p;"
                          "layout(location = 0) out vec4 o; void main() { o = texture(t, p); }");
    VkrefitStageInfo info = test_stage(module);
    const VkrefitProgram *program = compile_pipeline(&(VkrefitPipelineInfo){
        .stages = &info, .stage_count = 1, .state = {.bindings = &binding, .binding_count = 1}});
    assert_count(program->listing, " s_load_", 1);
    /* RADV's own words */
    assert_contains(program->listing, "0x61061e\n");
    assert_contains(program->listing, tested_chip()->has_17_levels ? "0x2200100\n" : "0x9f00100\n");
    assert_contains(program->listing, tested_chip()->has_17_levels ? "0x48b03f80\n" : "0x8b03f80\n");
    SimulatorSetup setup = tested_setup();
    assert_int_equal(simulator_check(&setup, module, program_job(program), program->subgroup_size).verdict,
                     SIMULATOR_RIGHT);
}

TEST(push_constants_are_arguments_while_they_fit)
{
    static const char *const shader =
        "layout(push_constant) uniform P { uint p[32]; }; layout(binding = 0) buffer B { uint b[]; };"
        "void main() { for (int i = 0; i < %d; i++) b[i] = p[i]; }";
    const char *listing = assert_runs("comp", test_format(shader, 13));
    assert_count(listing, "push constant word", 13);
    assert_lacks(listing, "push constants");
    listing = assert_runs("comp", test_format(shader, 14));
    assert_count(listing, "push constant word", 8);
    assert_contains(listing, "push constants");
}

TEST(robust_access_keeps_offsets_in_the_bounds_check)
{
    const char *source = compute_source("", "words[c.u.x] = 1u;");
    assert_lacks(listing_with("comp", source, (VkrefitState){0}, 0), "offen");
    assert_contains(listing_with("comp", source, (VkrefitState){0}, VKREFIT_FEATURE_ROBUST_BUFFER_ACCESS),
                    "offen");
}

TEST(uniform_values_stay_in_the_scalar_unit)
{
    const char *listing = assert_computes(
        "uint sum = 0u; for (uint k = 0u; k < (c.u.x & 7u); k++) sum = sum * 5u + c.u.y; U = sum;");
    assert_contains(listing, "s_mul_i32");
    assert_lacks(listing, "exec");
    assert_count(assert_runs("vert",
                             "layout(binding = 0) uniform U { mat4 m; }; layout(location = 0) in vec4 p;"
                             "void main() { gl_Position = m * p; }"),
                 "s_buffer_load_dwordx16", 1);
}

TEST(a_barrier_waits_for_what_it_orders)
{
    static const char *const shader = "layout(local_size_x = %u) in; shared uint s[256]; layout(binding = 0) "
                                      "coherent buffer B { uint b[]; };"
                                      "void main() { uint id = gl_LocalInvocationIndex; s[id] = id; b[id] = "
                                      "1u; %s barrier(); b[id + 256u] = s[id ^ 1u]; }";
    const char *listing = assert_runs("comp", test_format(shader, 256, ""));
    assert_contains(listing, "s_barrier");
    assert_contains(test_format("%.*s", (int)(strstr(listing, "s_barrier") - strstr(listing, "ds_write")),
                                strstr(listing, "ds_write")),
                    "lgkmcnt(0)");
    assert_lacks(listing, "vscnt");
    assert_lacks(assert_runs("comp", test_format(shader, tested_chip()->wave_size, "")), "s_barrier");
    listing = assert_runs("comp", test_format(shader, 64, "memoryBarrierBuffer();"));
    assert_contains(listing, "s_waitcnt_vscnt null, 0x0\n    buffer_gl1_inv\n    buffer_gl0_inv");
}

TEST(statistics_count_the_listing)
{
    const VkrefitProgram *program =
        assert_runs_with("comp", compute_source("", "if (u.x > c.u.x) F = sqrt(abs(f.x));"), 0);
    const char *listing = program->listing;
    assert_int_equal(test_counter(program->statistics, "Instructions"), test_count(listing, "\n    "));
    assert_int_equal(test_counter(program->statistics, "Code size"), program->code_size);
    assert_int_equal(test_counter(program->statistics, "VALU"), test_count(listing, "    v_"));
    assert_int_equal(test_counter(program->statistics, "VMEM"), test_count(listing, "    buffer_"));
    assert_int_equal(test_counter(program->statistics, "SMEM"),
                     test_count(listing, "_load_dword") - test_count(listing, "    buffer_load"));
    assert_int_equal(test_counter(program->statistics, "Branches"), 1);
    assert_int_equal(test_counter(program->statistics, "VGPRs"), program->subgroup_size == 32 ? 16 : 8);
    assert_int_equal(test_counter(program->statistics, "Subgroups per SIMD"),
                     program->subgroup_size == 32 ? 16 : 32);
    assert_in_range(test_counter(program->statistics, "Latency"), 320, 1000);
}

TEST(each_instruction_has_its_unit_and_the_origin_of_its_block)
{
    const char *body =
        "for (uint k = 0u; k < u.y; k++) { if (k == u.x) { F = sqrt(f.x); break; } words[k] = 1u; }"
        "if (u.z > 3u) {} else floats[id + 64u] = exp2(f.y);";
    const BackendJob *job = program_job(compile_module(test_glsl("comp", compute_source("", body)), NULL, 0));
    uint32_t labels[2] = {0}, count = 0,
             first_label = job->shader->source.origins.items[job->machine->blocks.items[0]->origin].label;
    array_foreach (const CodeEntry, entry, &job->instructions) {
        if (entry->unit != VKREFIT_UNIT_TRANSCENDENTAL)
            continue;
        assert_in_range(count, 0, 1);
        assert_int_equal(entry->cycles, job->subgroup_size / 8);
        labels[count] = job->shader->source.origins.items[entry->block->origin].label;
        assert_int_equal(labels[count++], job->shader->source.origins.items[entry->origin].label);
    }
    assert_int_equal(count, 2);
    assert_true(first_label && labels[0] != first_label && labels[1] != first_label &&
                labels[0] != labels[1]);
}

TEST(shared_memory_limits_occupancy)
{
    const VkrefitProgram *program = assert_runs_with(
        "comp", compute_source("shared uint s[4000];", "s[id] = u.x; barrier(); U = s[id ^ 1u];"), 0);
    assert_int_equal(test_counter(program->statistics, "LDS size"), 16384);
    assert_int_equal(test_counter(program->statistics, "Subgroups per SIMD"), 4);
}

TEST(what_is_not_supported_is_named)
{
    VkrefitGenerateInfo request = {.target = "navi21"};
    const VkrefitProgram *program =
        test_generate(test_glsl("comp", compute_source("shared uint s[20000];", "s[id] = u.x; U = s[u.y];")),
                      NULL, request);
    assert_int_equal(program->status, VKREFIT_UNSUPPORTED);
    assert_contains(program->reason, "shared memory");
}

int run_interface_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(attributes_are_fetched_in_their_formats),
        cmocka_unit_test(awkward_attributes_are_fetched_by_channel),
        cmocka_unit_test(instanced_attributes_use_the_instance),
        cmocka_unit_test(colours_are_exported_as_their_attachments_need),
        cmocka_unit_test(descriptors_lie_where_the_layout_puts_them),
        cmocka_unit_test(neighbouring_descriptors_are_loaded_together),
        cmocka_unit_test(dynamic_buffers_and_inline_blocks_have_no_descriptor_in_their_set),
        cmocka_unit_test(an_immutable_sampler_is_built_in),
        cmocka_unit_test(push_constants_are_arguments_while_they_fit),
        cmocka_unit_test(robust_access_keeps_offsets_in_the_bounds_check),
        cmocka_unit_test(uniform_values_stay_in_the_scalar_unit),
        cmocka_unit_test(a_barrier_waits_for_what_it_orders),
        cmocka_unit_test(statistics_count_the_listing),
        cmocka_unit_test(each_instruction_has_its_unit_and_the_origin_of_its_block),
        cmocka_unit_test(shared_memory_limits_occupancy),
        cmocka_unit_test(what_is_not_supported_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
