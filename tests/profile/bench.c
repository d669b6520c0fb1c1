/* Measures what the layer adds to frames on lavapipe: the CPU time of all threads, once the shaders are
 * compiled. build/tests/profile/bench-profile CAPTURE-FOLDER      with VK_ICD_FILENAMES naming lavapipe */
#include "scene.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { ROUNDS = 5 };

typedef struct {
    const char *name, *body;
    uint32_t layers; /* of overdraw, or else thousands of invocations */
    bool computes;
} Workload;

static const Workload workloads[] = {
    {"flat colour", "", 300, false},
    {"four lights",
     "for (uint i = 0; i < n; i++) { vec3 d = vec3(i, 1, 2) - p.xyz; float a = dot(d, d);"
     "if (a < 6) c += pow(max(dot(normalize(d), normalize(p.zxy)), 0.0), 9.5) * exp(-a) + sin(a); }",
     60, false},
    {"ray march",
     "for (uint i = 0; i < 8 * n; i++) { float d = length(sin(p.xyz) * cos(p.yzx)) - 0.1;"
     "if (d < 0.02) break; p.xyz += 0.05 * d; c += d; }",
     8, false},
    {"compute loop", "for (uint i = 0; i < 16 * n; i++) c = c * 0.9 + sqrt(c + p.x);", 60, true},
};

static const struct {
    const char *name, *mode, *frames;
} ways[] = {
    {"no layer", NULL, ""}, {"log", "log", ""}, {"idle", "profile", "999999"}, {"counting", "profile", ""}};

static double cpu_seconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static VkPipeline create_pipeline(const Workload *workload)
{
    if (workload->computes)
        return scene_compute(
            test_glsl("comp", test_format(GLSL_START "layout(local_size_x = 64) in; void main() {"
                                                     "vec4 p = vec4(gl_LocalInvocationIndex); float c = 0; "
                                                     "%s words[gl_LocalInvocationIndex] = uint(c); }",
                                          workload->body)),
            NULL);
    SpirvModule fragment = test_glsl(
        "frag", test_format(GLSL_START "layout(location = 0) out vec4 color; void main() {"
                                       "vec4 p = gl_FragCoord / 32; float c = 0; %s color = p * c; }",
                            workload->body));
    return scene_graphics(
        (Graphics){{[VKREFIT_STAGE_VERTEX] = scene_vertex_shader(), [VKREFIT_STAGE_FRAGMENT] = fragment},
                   .keeps_depth = true});
}

/* The best frame's. */
static double time_frames(const Workload *workload)
{
    VkPipeline pipeline = create_pipeline(workload);
    double best = 1e9;
    for (int round = 0; round <= ROUNDS; round++) {
        double start = cpu_seconds();
        VkCommandBuffer commands = scene_begin();
        if (workload->computes) {
            scene_dispatch(commands, pipeline, 4, 16 * workload->layers);
        } else {
            scene_begin_pass(commands, 0);
            for (uint32_t i = 0; i < workload->layers; i++)
                scene_draw(commands, pipeline, 4, 3);
            vkCmdEndRendering(commands);
        }
        scene_run(commands);
        double time = cpu_seconds() - start;
        best = round && time < best ? time : best;
    }
    return best;
}

static _Noreturn void play(size_t way, double *times)
{
    setenv(ways[way].mode ? "VKREFIT" : "VKREFIT_DISABLE", "1", true);
    setenv("VKREFIT_MODE", ways[way].mode ? ways[way].mode : "", true);
    setenv("VKREFIT_FRAMES", ways[way].frames, true);
    scene_start(NEEDS_SPEED);
    for (size_t i = 0; i < ARRAY_SIZE(workloads); i++)
        times[i] = time_frames(&workloads[i]);
    scene_end();
}

int main(int argc, char **argv)
{
    double(*times)[ARRAY_SIZE(workloads)] = mmap(NULL, ARRAY_SIZE(ways) * sizeof *times,
                                                 PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (argc != 2 || times == MAP_FAILED) {
        fputs("usage: bench-profile CAPTURE-FOLDER\n", stderr);
        return 2;
    }
    setenv("XDG_DATA_DIRS", BUILD_DATA_FOLDER, true);
    setenv("VKREFIT_DIR", argv[1], true);
    setenv("VKREFIT_TARGETS", "none", true);
    for (size_t way = 0; way < ARRAY_SIZE(ways); way++) {
        int status = 1;
        pid_t child = fork();
        if (child == 0)
            play(way, times[way]);
        if (waitpid(child, &status, 0) < 0 || status != 0)
            return 1;
    }
    for (size_t i = 0; i < ARRAY_SIZE(workloads); i++) {
        printf("%-13s %6.2f ms", workloads[i].name, 1000 * times[0][i]);
        for (size_t way = 1; way < ARRAY_SIZE(ways); way++)
            printf("   %s %.2f", ways[way].name, times[way][i] / times[0][i]);
        putchar('\n');
    }
    return 0;
}
