#include "support/support.h"

#include "opt/rules.h"

#include <glob.h>
#include <inttypes.h>
#include <spirv-tools/libspirv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

/* Holds what tests never free where the leak checker can see it. */
static void *keep(void *object)
{
    static void **objects;
    static size_t count;
    void **grown = realloc(objects, (count + 1) * sizeof *objects);
    if (!grown || !object)
        abort();
    objects = grown;
    return objects[count++] = object;
}

static void fail_test(const Failure *failure)
{
    fail_msg("%s", failure->reason);
}

Arena *test_arena(void)
{
    static Failure failure = {.on_raise = fail_test};
    Arena *arena = keep(calloc(1, sizeof *arena));
    arena->failure = &failure;
    return arena;
}

char *test_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text;
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    assert_true(length >= 0);
    return keep(text);
}

SpirvModule test_assemble(const char *text)
{
    spv_context context = spvContextCreate(SPV_ENV_VULKAN_1_3);
    spv_binary binary = NULL;
    spv_diagnostic diagnostic = NULL;
    if (spvTextToBinary(context, text, strlen(text), &binary, &diagnostic) != SPV_SUCCESS)
        fail_msg("line %zu: %s", diagnostic->position.line + 1, diagnostic->error);
    SpirvModule module = spirv_load(test_arena(), binary->code, binary->wordCount * sizeof(uint32_t));
    spvBinaryDestroy(binary);
    spvContextDestroy(context);
    return module;
}

SpirvModule test_load(const char *path)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        fail_msg("cannot open %s", path);
    fseek(file, 0, SEEK_END);
    size_t size = ftell(file);
    rewind(file);
    Arena *arena = test_arena();
    void *code = arena_allocate(arena, size, 1);
    assert_int_equal(fread(code, 1, size, file), size);
    fclose(file);
    return spirv_load(arena, code, size);
}

/* glslang takes longer to start than most tests take to run, so its output is kept between runs. */
SpirvModule test_glsl_with(const char *options, const char *stage, const char *source)
{
    const char *command = test_format("'%s' --stdin --quiet %s -S %s", GLSLANG, options, stage);
    uint64_t key = XXH3_64bits_withSeed(source, strlen(source), XXH3_64bits(command, strlen(command)));
    const char *path = test_format("%s/%016" PRIx64 ".spv", GLSL_CACHE, key);
    if (access(path, F_OK) == 0)
        return test_load(path);

    const char *unfinished = test_format("%s.%d", path, getpid());
    FILE *glslang = popen(test_format("%s -o '%s'", command, unfinished), "w");
    assert_non_null(glslang);
    fprintf(glslang, "%s%s\n", strstr(source, "#version") ? "" : "#version 460\n", source);
    if (pclose(glslang) != 0)
        fail_msg("glslang refused:\n%s", source);
    assert_int_equal(rename(unfinished, path), 0);
    return test_load(path);
}

SpirvModule test_glsl(const char *stage, const char *source)
{
    return test_glsl_with("--target-env vulkan1.2", stage, source);
}

const char *test_disassemble(SpirvModule module)
{
    char *text = vkrefit_disassemble_spirv(module.words, module.word_count * sizeof(uint32_t));
    assert_non_null(text);
    return keep(text);
}

void test_validate(SpirvModule module)
{
    VkrefitError error;
    if (!spirv_validate(test_arena()->failure, &module, (VkrefitDevice){0}, &error))
        fail_msg("%s", error.message);
}

SpirvModule test_with_version(SpirvModule module, uint32_t version)
{
    uint32_t *words = arena_copy(test_arena(), module.words, module.word_count, sizeof *words);
    words[1] = version;
    module.words = words;
    return module;
}

TestPaths test_corpus(void)
{
    const char *folder = getenv("VKREFIT_CORPUS");
    if (!folder) {
        print_message("VKREFIT_CORPUS names no folder of folders of .spv files\n");
        skip();
    }
    glob_t found;
    assert_int_equal(glob(test_format("%s/*/*.spv", folder), 0, NULL, &found), 0);
    Arena *arena = test_arena();
    TestPaths paths = {0};
    for (size_t i = 0; i < found.gl_pathc; i++)
        array_push(arena, &paths, arena_text(arena, found.gl_pathv[i]));
    globfree(&found);
    return paths;
}

IrShader *test_read(SpirvModule module)
{
    test_validate(module);
    return spirv_read_for_target(test_arena(), test_arena(), &module, &(VkrefitStageInfo){0},
                                 TEST_DESCRIPTOR_SIZES);
}

IrShader *test_optimize_ir(IrShader *shader, OptOptions options, const char *disabled_rules)
{
    Arena *arena = test_arena();
    const RuleSet *rules =
        rules_load(arena, NULL, 0, (VkrefitNames){&disabled_rules, disabled_rules != NULL});
    Optimizer optimizer = {rules, arena_array(arena, uint32_t, rules_count(rules)), .options = options,
                           .check = true};
    opt_prepare(shader, &optimizer);
    opt_main(shader, &optimizer);
    return shader;
}

const VkrefitCompiler *test_compiler(const VkrefitCompilerInfo *info)
{
    static const VkrefitCompiler *plain;
    if (!info && plain)
        return plain;
    VkrefitCompilerInfo checked = info ? *info : (VkrefitCompilerInfo){0};
    checked.check = true;
    VkrefitError error;
    VkrefitCompiler *compiler = vkrefit_compiler_create(&checked, &error);
    if (!compiler)
        fail_msg("%s", error.message);
    if (!info)
        plain = compiler;
    return keep(compiler);
}

const VkrefitPipeline *test_optimize(VkrefitStageInfo stage, const VkrefitCompilerInfo *info)
{
    VkrefitPipelineInfo pipeline = {
        .stages = &stage, .stage_count = 1, .validate_output = true, .print_ir = true};
    return keep(vkrefit_optimize(test_compiler(info), &pipeline));
}

const char *test_result_text(const VkrefitStageResult *result)
{
    if (result->status != VKREFIT_OK)
        fail_msg("%s", result->reason);
    return test_disassemble(test_result_module(result));
}

const char *test_optimized_text(SpirvModule module, const VkrefitCompilerInfo *info)
{
    return test_result_text(vkrefit_stage_result(test_optimize(test_stage(module), info), 0));
}

const VkrefitProgram *test_generate(SpirvModule module, const VkrefitCompilerInfo *info,
                                    VkrefitGenerateInfo request)
{
    request.listing = true;
    return keep(vkrefit_generate(test_optimize(test_stage(module), info), &request));
}

unsigned test_count(const char *text, const char *part)
{
    unsigned count = 0;
    for (const char *at = strstr(text, part); at; at = strstr(at + strlen(part), part))
        count++;
    return count;
}

uint64_t test_counter(VkrefitCounters counters, const char *name)
{
    for (size_t i = 0; i < counters.count; i++) {
        if (strcmp(counters.items[i].name, name) == 0)
            return counters.items[i].value;
    }
    return 0;
}

void test_assert_count(const char *text, const char *part, unsigned least, unsigned most, const char *file,
                       int line)
{
    unsigned count = test_count(text, part);
    if (count >= least && count <= most)
        return;
    fprintf(stderr, "%s\n'%s' occurs %u times above; expected %s%u\n", text, part, count,
            least == most ? "" : "at least ", least);
    _fail(file, line);
}

uint64_t test_random(uint64_t *state)
{
    uint64_t mixed = *state += UINT64_C(0x9e3779b97f4a7c15);
    mixed = (mixed ^ mixed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
    return mixed ^ mixed >> 31;
}
