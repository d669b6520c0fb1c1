/* Volatile and Coherent reach every access, by whatever way. */
#include "passes_test.h"

/* A way to %pointer or, if `body` has none, to %image. */
typedef struct {
    const char *target; /* of the decoration */
    const char *body;
} Route;

static const char declarations[] = "%void = OpTypeVoid\n"
                                   "%signature = OpTypeFunction %void\n"
                                   "%bool = OpTypeBool\n"
                                   "%uint = OpTypeInt 32 0\n"
                                   "%ulong = OpTypeInt 64 0\n"
                                   "%uvec2 = OpTypeVector %uint 2\n"
                                   "%uvec4 = OpTypeVector %uint 4\n"
                                   "%zero = OpConstant %uint 0\n"
                                   "%one = OpConstant %uint 1\n"
                                   "%origin = OpConstantComposite %uvec2 %zero %zero\n"
                                   "%Data = OpTypeStruct %uint %uint\n"
                                   "%Plain = OpTypeStruct %uint %ulong\n"
                                   "%Image = OpTypeImage %uint 2D 0 0 0 2 R32ui\n"
                                   "%to_data = OpTypePointer StorageBuffer %Data\n"
                                   "%to_plain = OpTypePointer StorageBuffer %Plain\n"
                                   "%to_word = OpTypePointer StorageBuffer %uint\n"
                                   "%to_address = OpTypePointer StorageBuffer %ulong\n"
                                   "%to_image = OpTypePointer UniformConstant %Image\n"
                                   "%to_pointer = OpTypePointer Private %to_word\n"
                                   "%far_data = OpTypePointer PhysicalStorageBuffer %Data\n"
                                   "%far_word = OpTypePointer PhysicalStorageBuffer %uint\n"
                                   "%untyped = OpTypeUntypedPointerKHR StorageBuffer\n"
                                   "%passes_pointer = OpTypeFunction %to_word %to_word\n"
                                   "%data = OpVariable %to_data StorageBuffer\n"
                                   "%raw = OpUntypedVariableKHR %untyped StorageBuffer %Data\n"
                                   "%plain = OpVariable %to_plain StorageBuffer\n"
                                   "%picture = OpVariable %to_image UniformConstant\n"
                                   "%slot = OpVariable %to_pointer Private\n"
                                   "%same = OpFunction %to_word DontInline %passes_pointer\n"
                                   "%argument = OpFunctionParameter %to_word\n"
                                   "%same_entry = OpLabel\n"
                                   "OpReturnValue %argument\n"
                                   "OpFunctionEnd\n"
                                   "%main = OpFunction %void None %signature\n"
                                   "%entry = OpLabel\n"
                                   "%out = OpAccessChain %to_word %plain %zero\n"
                                   "%input = OpLoad %uint %out\n"
                                   "%open = OpIEqual %bool %input %one\n";

/* The route's target gets `decoration`, if any; `use` follows the route. */
static const char *follow(Route route, const char *decoration, const char *use)
{
    static const char preamble[] = "OpCapability Shader\n"
                                   "OpCapability Int64\n"
                                   "OpCapability VariablePointers\n"
                                   "OpCapability PhysicalStorageBufferAddresses\n"
                                   "OpCapability UntypedPointersKHR\n"
                                   "OpCapability ShaderNonUniform\n"
                                   "OpExtension \"SPV_KHR_untyped_pointers\"\n"
                                   "OpMemoryModel PhysicalStorageBuffer64 GLSL450\n"
                                   "OpEntryPoint GLCompute %main \"main\" %data %raw %plain %picture %slot\n"
                                   "OpExecutionMode %main LocalSize 1 1 1\n"
                                   "OpDecorate %Data Block\n"
                                   "OpMemberDecorate %Data 0 Offset 0\n"
                                   "OpMemberDecorate %Data 1 Offset 4\n"
                                   "OpDecorate %Plain Block\n"
                                   "OpMemberDecorate %Plain 0 Offset 0\n"
                                   "OpMemberDecorate %Plain 1 Offset 8\n"
                                   "OpDecorate %to_word ArrayStride 4\n"
                                   "OpDecorate %untyped ArrayStride 4\n";
    const char *variables[] = {"data", "raw", "plain", "picture"}, *decorations = "";
    for (unsigned i = 0; i < ARRAY_SIZE(variables); i++)
        decorations = test_format("%sOpDecorate %%%s DescriptorSet 0\n OpDecorate %%%s Binding %u\n",
                                  decorations, variables[i], variables[i], i);
    if (decoration)
        decorations = test_format("%s%s %s\n", decorations, route.target, decoration);
    return optimized(test_assemble(test_format("%s%s%s%s\n%s\n OpReturn\n OpFunctionEnd", preamble,
                                               decorations, declarations, route.body, use)));
}

#define VARIABLE "OpDecorate %data"
#define MEMBER "OpMemberDecorate %Data 1"
#define FIELD "%field = OpAccessChain %to_word %data %one\n"
#define FAR_FIELD                                                                                            \
    "%where = OpAccessChain %to_address %plain %one\n"                                                       \
    "%address = OpLoad %ulong %where\n"                                                                      \
    "%far = OpConvertUToPtr %far_data %address\n"                                                            \
    "%field = OpAccessChain %far_word %far %one\n"

static const Route pointer_routes[] = {
    {VARIABLE, "%pointer = OpInBoundsAccessChain %to_word %data %one"},
    {MEMBER, FIELD "%pointer = OpCopyObject %to_word %field"},
    {VARIABLE, FIELD "%pointer = OpPtrAccessChain %to_word %field %input"},
    {MEMBER, FIELD "%pointer = OpSelect %to_word %open %out %field"},
    {VARIABLE, FIELD "OpSelectionMerge %join None\n"
                     "OpBranchConditional %open %then %join\n"
                     "%then = OpLabel\n"
                     "OpBranch %join\n"
                     "%join = OpLabel\n"
                     "%pointer = OpPhi %to_word %out %entry %field %then\n"},
    {VARIABLE, FIELD "%pointer = OpFunctionCall %to_word %same %field"},
    {"OpDecorate %argument", FIELD "%pointer = OpFunctionCall %to_word %same %field"},
    {MEMBER, FIELD "OpStore %slot %field\n %pointer = OpLoad %to_word %slot"},
    {"OpDecorate %raw", "%pointer = OpUntypedAccessChainKHR %untyped %Data %raw %one"},
    {MEMBER, "%pointer = OpUntypedAccessChainKHR %untyped %Plain %raw %zero"},
    {MEMBER, FIELD "%pointer = OpUntypedPtrAccessChainKHR %untyped %uint %field %input"},
    {MEMBER, FAR_FIELD "%pointer = OpCopyObject %far_word %field"},
    {MEMBER,
     FAR_FIELD "%number = OpConvertPtrToU %ulong %field\n %pointer = OpConvertUToPtr %far_word %number"},
};

static const Route image_routes[] = {
    {"OpDecorate %picture", "%image = OpLoad %Image %picture"},
    {"OpDecorate %image NonUniform\n OpDecorate %picture",
     "%loaded = OpLoad %Image %picture\n %image = OpCopyObject %Image %loaded"},
};

#define LOAD(id) id " = OpLoad %uint %pointer Aligned 4\n"
#define READ(id)                                                                                             \
    id "_texel = OpImageRead %uvec4 %image %origin\n" id " = OpCompositeExtract %uint " id "_texel 0\n"
#define TWICE(access) access("%a") access("%b") "%difference = OpISub %uint %a %b\n OpStore %out %difference"
#define POLL(access)                                                                                         \
    "OpBranch %loop\n %loop = OpLabel\n" access("%flag") "%waits = OpIEqual %bool %flag %zero\n"             \
                                                         "OpLoopMerge %done %loop None\n"                    \
                                                         "OpBranchConditional %waits %loop %done\n"          \
                                                         "%done = OpLabel\n"

TEST(volatile_reads_stay_on_every_route)
{
    for (size_t i = 0; i < ARRAY_SIZE(pointer_routes); i++) {
        assert_count(follow(pointer_routes[i], "Volatile", TWICE(LOAD)), "Aligned 4", 2);
        assert_lacks(follow(pointer_routes[i], NULL, TWICE(LOAD)), "Aligned 4");
    }
    for (size_t i = 0; i < ARRAY_SIZE(image_routes); i++) {
        assert_count(follow(image_routes[i], "Volatile", TWICE(READ)), "OpImageRead", 2);
        assert_lacks(follow(image_routes[i], NULL, TWICE(READ)), "OpImageRead");
    }
}

TEST(a_loop_that_polls_coherent_memory_stays_on_every_route)
{
    for (size_t i = 0; i < ARRAY_SIZE(pointer_routes); i++) {
        assert_contains(follow(pointer_routes[i], "Coherent", POLL(LOAD)), "OpLoopMerge");
        assert_lacks(follow(pointer_routes[i], NULL, POLL(LOAD)), "OpLoopMerge");
    }
    for (size_t i = 0; i < ARRAY_SIZE(image_routes); i++) {
        assert_contains(follow(image_routes[i], "Coherent", POLL(READ)), "OpLoopMerge");
        assert_lacks(follow(image_routes[i], NULL, POLL(READ)), "OpLoopMerge");
    }
}

TEST(a_volatile_member_leaves_its_neighbours_alone)
{
    Route neighbour = {MEMBER, "%pointer = OpAccessChain %to_word %data %zero"};
    assert_lacks(follow(neighbour, "Volatile", TWICE(LOAD)), "Aligned 4");
}

static SpirvModule image_parameter_module(const char *of_variable, const char *of_parameter)
{
    return compute_module(test_format(
        "#extension GL_EXT_shader_image_load_formatted : require\n"
        "layout(binding = 2) %s uniform iimage2D picture;\n"
        "int change(%s iimage2D p) { return imageLoad(p, ivec2(0)).x - imageLoad(p, ivec2(0)).x; }\n"
        "void main() { b.i[0] = change(picture); }",
        of_variable, of_parameter));
}

TEST(a_promise_on_a_parameter_alone_reaches_the_driver)
{
    const char *text = test_optimized_text(image_parameter_module("", "volatile"), NULL);
    assert_contains(text, "OpDecorate %p Volatile");
    assert_count(text, "OpImageRead", 2);
    assert_contains(test_optimized_text(image_parameter_module("", "coherent"), NULL),
                    "OpDecorate %p Coherent");

    text = optimized(image_parameter_module("volatile", "volatile"));
    assert_lacks(text, "OpFunctionCall");
    assert_count(text, "OpImageRead", 2);
}

TEST(and_a_code_generator_after_inlining)
{
    const IrShader *shader = optimized_ir(image_parameter_module("", "volatile"), OPT_BIT(MACHINE_CODE));
    assert_int_equal(count_instructions(shader, IR_CALL, 0), 0);
    assert_int_equal(count_instructions(shader, IR_SPIRV, IR_FLAG_VOLATILE | IR_FLAG_COHERENT), 2);
}

int run_promise_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(volatile_reads_stay_on_every_route),
        cmocka_unit_test(a_loop_that_polls_coherent_memory_stays_on_every_route),
        cmocka_unit_test(a_volatile_member_leaves_its_neighbours_alone),
        cmocka_unit_test(a_promise_on_a_parameter_alone_reaches_the_driver),
        cmocka_unit_test(and_a_code_generator_after_inlining),
    };
    return cmocka_run_group_tests_name("promise", tests, NULL, NULL);
}
