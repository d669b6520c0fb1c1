#include "simulator/binary.h"

#include "program.h"
#include "support/support.h"

#include <ctype.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static BinaryLine parse_line(Arena *arena, char *text)
{
    char *rest;
    BinaryLine line = {.key = strtok_r(text, " ", &rest), .name = ""};
    for (char *word, *end; (word = strtok_r(NULL, " ", &rest));) {
        uint64_t number = strtoull(word, &end, 16);
        if (*end) {
            line.name = word;
            break;
        }
        array_push(arena, &line.numbers, number);
        if (number >> 32)
            array_push(arena, &line.numbers, number >> 32);
    }
    return line;
}

static SimulatorBinary parse(Arena *arena, const char *text)
{
    SimulatorBinary binary = {0};
    char *rest = arena_format(arena, "%s", text);
    for (char *line; (line = strsep(&rest, "\n"));) {
        if (islower((unsigned char)*line))
            array_push(arena, &binary.lines, parse_line(arena, line));
    }
    return binary;
}

const BinaryLine *binary_next(const SimulatorBinary *binary, const char *key, const BinaryLine *previous)
{
    for (uint32_t i = previous ? previous - binary->lines.items + 1 : 0; i < binary->lines.count; i++) {
        if (strcmp(binary->lines.items[i].key, key) == 0)
            return &binary->lines.items[i];
    }
    return NULL;
}

uint32_t binary_number(const SimulatorBinary *binary, const char *key)
{
    const BinaryLine *line = binary_next(binary, key, NULL);
    return line ? line->numbers.items[0] : 0;
}

Words binary_words(Arena *arena, const SimulatorBinary *binary, const char *key)
{
    Words words = {0};
    for (const BinaryLine *line = NULL; (line = binary_next(binary, key, line));) {
        array_foreach (const uint32_t, number, &line->numbers)
            array_push(arena, &words, *number);
    }
    return words;
}

static SimulatorResult not_compiled(const char *reason)
{
    SimulatorResult result = {.verdict = SIMULATOR_NOT_RUN};
    snprintf(result.detail, sizeof result.detail, "not compiled: %.*s", (int)strcspn(reason, "\n"), reason);
    return result;
}

static VkrefitState state_of(const SimulatorBinary *binary)
{
    ARRAY(VkrefitBinding) bindings = {0};
    for (const BinaryLine *line = NULL; (line = binary_next(binary, "binding", line));) {
        const uint32_t *numbers = line->numbers.items;
        array_push(test_arena(), &bindings,
                   (VkrefitBinding){numbers[0], numbers[1], numbers[2], .count = numbers[3]});
    }
    return (VkrefitState){.bindings = bindings.items, .binding_count = bindings.count};
}

SimulatorResult simulator_check_binary(const SimulatorSetup *setup, SpirvModule module, const char *text)
{
    SimulatorBinary binary = parse(test_arena(), text);
    if (!binary_next(&binary, "code", NULL))
        return not_compiled(strstr(text, "failed: ") ? strstr(text, "failed: ") : text);
    VkrefitStageInfo stage = test_stage(module);
    VkrefitPipeline *pipeline = vkrefit_optimize(
        test_compiler(NULL),
        &(VkrefitPipelineInfo){.stages = &stage, .stage_count = 1, .state = state_of(&binary)});
    VkrefitProgram *ours = vkrefit_generate(pipeline, &(VkrefitGenerateInfo){.target = setup->target});
    SimulatorResult result;
    if (ours->status == VKREFIT_OK) {
        binary.job = program_job(ours);
        result = simulator_check(
            &(SimulatorSetup){.target = setup->target, .run = setup->run_binary, .seed = setup->seed}, module,
            &binary, binary_number(&binary, "subgroup_size"));
    } else {
        result = not_compiled(ours->reason);
    }
    vkrefit_program_destroy(ours);
    vkrefit_pipeline_destroy(pipeline);
    return result;
}

static const char *read_all(FILE *file)
{
    Text text = {.arena = test_arena()};
    for (char part[256]; file && fgets(part, sizeof part, file);)
        text_format(&text, "%s", part);
    return text_string(&text);
}

static const char *ask_mesa(const char *target, SpirvModule module)
{
    const char *folder = getenv("TMPDIR");
    char *path = test_format("%s/vkrefit-module-XXXXXX", folder ? folder : "/tmp");
    int file = mkstemp(path);
    if (file < 0)
        return "no temporary file";
    ssize_t size = (ssize_t)(module.word_count * sizeof *module.words);
    /* A sanitizer's library comes after the driver's shim. */
    const char *command = test_format("ASAN_OPTIONS=verify_asan_link_order=0:detect_leaks=0 "
                                      "\"$VKREFIT_MESA/with-driver\" '%s' '%s' '%s' 2>&1",
                                      target, DRIVER_BINARY, path);
    FILE *tool = write(file, module.words, size) == size ? popen(command, "r") : NULL;
    const char *text = read_all(tool);
    if (tool)
        pclose(tool);
    close(file);
    unlink(path);
    return text;
}

SimulatorResult simulator_check_mesa(const SimulatorSetup *setup, SpirvModule module)
{
    return simulator_check_binary(setup, module, ask_mesa(setup->target, module));
}

static const char *read_file(const char *path)
{
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    const char *text = read_all(file);
    fclose(file);
    return text;
}

SpirvModule simulator_load_shader(const char *name)
{
    return test_glsl(strrchr(name, '.') + 1, read_file(test_format(SIMULATOR_FOLDER "/shaders/%s", name)));
}

static void assert_result(SimulatorResult result, const char *path, const char *source)
{
    if (result.verdict != SIMULATOR_RIGHT)
        fail_msg("%s, %s: %s", path, source, result.detail);
    assert_true(result.compared >= 64);
}

void simulator_assert_binaries(const SimulatorSetup *setup)
{
    const char *mesa = getenv("VKREFIT_MESA");
    glob_t found;
    assert_int_equal(glob(test_format(SIMULATOR_FOLDER "/binaries/%s*/*", setup->target), 0, NULL, &found),
                     0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *path = found.gl_pathv[i];
        SpirvModule module = simulator_load_shader(strrchr(path, '/') + 1);
        assert_result(simulator_check_binary(setup, module, read_file(path)), path, "as stored");
        if (mesa && *mesa && !strstr(path, "-wave32/"))
            assert_result(simulator_check_mesa(setup, module), path, "from VKREFIT_MESA");
    }
    globfree(&found);
}
