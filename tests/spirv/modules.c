#include "ir/check.h"
#include "suites.h"

SpirvModule compute_module(const char *capabilities, const char *decorations, const char *globals,
                           const char *body)
{
    return test_assemble(test_format("OpCapability Shader\n%s\n"
                                     "OpMemoryModel Logical GLSL450\n"
                                     "OpEntryPoint GLCompute %%main \"main\" %%buffer\n"
                                     "OpExecutionMode %%main LocalSize 1 1 1\n%s\n"
                                     "OpDecorate %%Buffer Block\n"
                                     "OpMemberDecorate %%Buffer 0 Offset 0\n"
                                     "OpDecorate %%buffer DescriptorSet 0\n"
                                     "OpDecorate %%buffer Binding 0\n"
                                     "%%void = OpTypeVoid\n%%bool = OpTypeBool\n%%float = OpTypeFloat 32\n"
                                     "%%uint = OpTypeInt 32 0\n%%int = OpTypeInt 32 1\n"
                                     "%%uint_0 = OpConstant %%uint 0\n%%uint_1 = OpConstant %%uint 1\n"
                                     "%%uint_2 = OpConstant %%uint 2\n"
                                     "%%Buffer = OpTypeStruct %%uint\n"
                                     "%%buffer_pointer = OpTypePointer StorageBuffer %%Buffer\n"
                                     "%%word_pointer = OpTypePointer StorageBuffer %%uint\n"
                                     "%%buffer = OpVariable %%buffer_pointer StorageBuffer\n"
                                     "%%signature = OpTypeFunction %%void\n%s\n"
                                     "%%main = OpFunction %%void None %%signature\n%%entry = OpLabel\n"
                                     "%%word = OpAccessChain %%word_pointer %%buffer %%uint_0\n%s\n"
                                     "OpFunctionEnd\n",
                                     capabilities, decorations, globals, body));
}

unsigned count_stray_handles(const VkrefitStageResult *result)
{
    Arena arena = {.failure = test_arena()->failure}, scratch = arena;
    SpirvModule module = test_result_module(result);
    IrShader *shader = spirv_read_for_target(
        &arena, &scratch, &module, &(VkrefitStageInfo){.keep_entry_points = true}, TEST_DESCRIPTOR_SIZES);
    unsigned count = 0;
    ir_foreach_function (function, shader) {
        ir_foreach_block (block, function) {
            ir_foreach_instruction (handle, block) {
                if (!ir_type_is_handle(handle->type) ||
                    (handle->op != IR_LOAD && !ir_is_spirv(handle, SpvOpSampledImage)))
                    continue;
                ir_foreach_use (use, handle)
                    count += use->user->block != block;
            }
        }
    }
    arena_free(&arena);
    arena_free(&scratch);
    return count;
}

const char *round_trip(SpirvModule module)
{
    test_validate(module);
    VkrefitStageInfo stage = {.keep_entry_points = true, .keep_specialization = true};
    IrShader *shader = spirv_read_for_writing(test_arena(), test_arena(), &module, &stage);
    ir_check(shader, "reading");
    SpirvModule written = spirv_write(shader);
    test_validate(written);
    assert_int_equal(written.words[2], module.words[2]);
    assert_int_equal(
        written.function_instructions,
        spirv_load(test_arena(), written.words, written.word_count * sizeof(uint32_t)).function_instructions);
    return test_disassemble(written);
}
