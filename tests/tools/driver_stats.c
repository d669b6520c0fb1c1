/* driver-stats [--isa] FILE.spv...
 *
 * A program that makes a pipeline of each vertex, fragment or compute module, as the target `driver` does,
 * but in its own process and under any layers. It prints each one's time and statistics as a line of JSON. A
 * module that crashes the driver is reported, and the run goes on. --isa prints listings on stderr. */
#include "drivers/worker/builder.h"
#include "tool.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static uint64_t wall_time_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void put_program(JsonWriter *json, const RecordProgram *program)
{
    json_put_number(json, "cpu_us", program->time_us);
    json_put_text(json, "error", program->reason);
    if (program->listing)
        fprintf(stderr, "==== Assembly\n%s\n", program->listing);
    if (!program->statistics.count)
        return;
    json_put_number(json, "subgroup_size", program->subgroup_size);
    json_open_object(json, "stats");
    array_foreach (const VkrefitCounter, counter, &program->statistics)
        json_put_number(json, counter->name, counter->value);
    json_close_object(json);
}

/* With no `device`, it says that the driver crashed. */
static void report(const DriverDevice *device, const char *path, bool listings)
{
    Arena arena = {.failure = &tool_failure};
    JsonWriter json;
    json_begin(&json, &arena);
    json_open_object(&json, NULL);
    json_put_text(&json, "file", path);
    RecordStage stage = {0};
    const char *error = device ? tool_read_stage(&arena, path, &stage.info) : "driver crashed";
    json_put_text(&json, "error", error);
    if (!error) {
        DriverRequest request = {.pipeline.stages = {&stage, 1},
                                 .codes = &(Bytes){stage.info.code, stage.info.code_size},
                                 .listings = listings};
        uint64_t start = wall_time_us();
        builder_compile(&arena, device, &request);
        json_put_number(&json, "wall_us", wall_time_us() - start);
        put_program(&json, stage.result.programs.items);
    }
    json_close_object(&json);
    puts(json_end(&json, NULL));
    arena_free(&arena);
}

int main(int argc, char **argv)
{
    bool listings = argc > 1 && strcmp(argv[1], "--isa") == 0;
    if (argc < 2 + listings) {
        fprintf(stderr, "usage: driver-stats [--isa] FILE.spv...\n");
        return TOOL_CANNOT_RUN;
    }
    setenv("MESA_SHADER_CACHE_DISABLE", "true", 0);
    setvbuf(stdout, NULL, _IOLBF, 0);

    /* Shared, so that after a crash the next child goes on with the next file. */
    int *next = mmap(NULL, sizeof *next, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    REQUIRE(next != MAP_FAILED);
    for (*next = 1 + listings; *next < argc; ++*next) {
        if (fork() == 0) {
            for (const DriverDevice *device = tool_open_device(); *next < argc; ++*next)
                report(device, argv[*next], listings);
            exit(0); /* lets a layer finish its log */
        }
        int status = 0;
        wait(&status);
        if (WIFEXITED(status) && WEXITSTATUS(status) == TOOL_CANNOT_RUN)
            return TOOL_CANNOT_RUN;
        if (*next < argc)
            report(NULL, argv[*next], false);
    }
    return 0;
}
