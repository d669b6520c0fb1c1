#include "simulator/kinds.h"

#include "simulator/binary.h"
#include "support/support.h"

#include <glob.h>
#include <string.h>
#include <vulkan/vulkan_core.h>

static const SimulatorSetup *all_setups;
static size_t setup_count;
static uint32_t register_limit;

/* A chip may lack a feature, but one of them must have it. Outputs may not fit in few registers. */
static void assert_right_on_all(SpirvModule module, VkrefitState state, bool is_robust, bool spills)
{
    SimulatorResult result = {0};
    bool has_run = false;
    for (size_t i = 0; i < setup_count; i++) {
        SimulatorSetup setup = all_setups[i];
        setup.state = state;
        setup.is_robust = is_robust;
        setup.trusts_atomics = true;
        setup.seed = i;
        setup.register_limit = spills ? register_limit : 0;
        result = simulator_check_module(&setup, module);
        if (result.verdict != SIMULATOR_RIGHT && !strstr(result.detail, "not compiled: "))
            fail_msg("%s%s: %s", setup.target, spills ? " with few registers" : "", result.detail);
        if (result.verdict == SIMULATOR_WRONG || result.unjudged > result.compared)
            fail_msg("%s: %u words are not judged. %s", setup.target, result.unjudged, result.detail);
        has_run |= result.verdict == SIMULATOR_RIGHT;
    }
    if (!has_run && !spills)
        fail_msg("%s", result.detail);
}

static void shader_is_right(void **state)
{
    SpirvModule module = simulator_load_shader(*state);
    assert_right_on_all(module, (VkrefitState){0}, false, false);
    assert_right_on_all(module, (VkrefitState){0}, false, true);
}

static const char *vector_for(SimulatorFormat format)
{
    return format.kind == SIMULATOR_UINT ? "uvec4" : format.kind == SIMULATOR_SINT ? "ivec4" : "vec4";
}

/* Returns how many of the next formats it has taken; 0 after the last. */
static unsigned take_formats(uint32_t *next, uint32_t *formats, bool are_attachments)
{
    unsigned count = 0;
    for (; *next <= VK_FORMAT_B10G11R11_UFLOAT_PACK32 && count < VKREFIT_MAX_COLOR_ATTACHMENTS; ++*next) {
        SimulatorFormat format = simulator_format(*next);
        bool is_scaled = format.kind == SIMULATOR_USCALED || format.kind == SIMULATOR_SSCALED,
             is_srgb = format.bits == 8 && format.kind == SIMULATOR_FLOAT;
        if (format.channels && (are_attachments ? !is_scaled && (format.channels != 3 || format.bits % 8) &&
                                                      (format.bits < 32 || format.channels == 4)
                                                : !is_srgb && format.bits >= 8))
            formats[count++] = *next;
    }
    return count;
}

static void attributes_of_every_format(void **state)
{
    (void)state;
    uint32_t formats[VKREFIT_MAX_COLOR_ATTACHMENTS];
    VkrefitAttribute attributes[ARRAY_SIZE(formats)];
    for (uint32_t next = 0, count; (count = take_formats(&next, formats, false));) {
        const char *globals = "", *body = "";
        for (uint32_t i = 0; i < count; i++) {
            const char *type = vector_for(simulator_format(formats[i]));
            attributes[i] = (VkrefitAttribute){i, i % 2, formats[i], 16 * i, .stride = 128};
            globals = test_format("%s layout(location = %u) in %s a%u; layout(location = %u) out %s o%u;",
                                  globals, i, type, i, i, type, i);
            body = test_format("%s o%u = a%u;", body, i, i);
        }
        assert_right_on_all(
            test_glsl("vert", test_format("%s void main() { %s gl_Position = vec4(1); }", globals, body)),
            (VkrefitState){.attributes = attributes, .attribute_count = count}, false, false);
    }
}

static void attachments_of_every_format(void **state)
{
    (void)state;
    VkrefitState pipeline = {.has_color_formats = true};
    for (uint32_t next = 0, count; (count = take_formats(&next, pipeline.color_formats, true));) {
        const char *globals = "layout(location = 0) in vec4 x;", *body = "";
        for (uint32_t i = 0; i < count; i++) {
            SimulatorFormat format = simulator_format(pipeline.color_formats[i]);
            const char *value = format.kind == SIMULATOR_UINT   ? "uvec4(n)"
                                : format.kind == SIMULATOR_SINT ? "ivec4(n) - 20"
                                                                : "x * 0.3 - 0.1";
            globals = test_format("%s layout(location = %u) out %s o%u;", globals, i, vector_for(format), i);
            body = test_format("%s o%u = %s;", body, i, value);
        }
        assert_right_on_all(
            test_glsl("frag",
                      test_format("%s void main() { vec4 n = gl_FragCoord.xyxy + vec4(0, 9, 18, -9); %s }",
                                  globals, body)),
            pipeline, false, false);
        memset(pipeline.color_formats, 0, sizeof pipeline.color_formats);
    }
}

static void views_with_a_gap(void **state)
{
    (void)state;
    static const char *const bodies[] = {"gl_Position = p + gl_ViewIndex; o = p;",
                                         "gl_Position = p; o = p * gl_ViewIndex;"};
    for (size_t i = 0; i < ARRAY_SIZE(bodies); i++)
        assert_right_on_all(
            test_glsl(
                "vert",
                test_format(
                    "#extension GL_EXT_multiview : require\n"
                    "layout(location = 0) in vec4 p; layout(location = 0) out vec4 o; void main() { %s }",
                    bodies[i])),
            (VkrefitState){.view_mask = 5}, false, false);
}

/* A buffer has 16384 words. */
static void robust_buffers_end(void **state)
{
    (void)state;
    SpirvModule module = test_glsl(
        "comp",
        "layout(local_size_x = 64) in; layout(binding = 0) buffer A { uint a[]; };"
        "layout(binding = 1) readonly buffer B { uint b[]; }; layout(binding = 2) buffer R { uint r[]; };"
        "void main() { uint i = gl_LocalInvocationIndex, near = 16352u + i, far = 16383u + gl_WorkGroupID.x;"
        "  r[i] = a[near] + b[near + 1u] + b[far] + b[far + 1u] + b[(i - 8u) + 8u] + b[20000];"
        "  a[near] = i; atomicAdd(a[near + 64u], 1u); }");
    assert_right_on_all(module, (VkrefitState){0}, true, false);
}

int simulator_test_kinds(const SimulatorSetup *setups, size_t count, uint32_t few_registers)
{
    all_setups = setups;
    setup_count = count;
    register_limit = few_registers;
    const struct CMUnitTest others[] = {
        cmocka_unit_test(attributes_of_every_format),
        cmocka_unit_test(attachments_of_every_format),
        cmocka_unit_test(views_with_a_gap),
        cmocka_unit_test(robust_buffers_end),
    };
    glob_t found;
    if (glob(SIMULATOR_FOLDER "/shaders/*", 0, NULL, &found))
        return 1;
    int failures = 0;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        char *name = strrchr(found.gl_pathv[i], '/') + 1;
        const struct CMUnitTest shader[] = {
            {.name = name, .test_func = shader_is_right, .initial_state = name}};
        failures += cmocka_run_group_tests(shader, NULL, NULL);
    }
    globfree(&found);
    return failures + cmocka_run_group_tests(others, NULL, NULL);
}
