/* Measures what the layer adds to frames on lavapipe: the CPU time of all threads, once the shaders are
 * compiled. Each way of running has a process, and they take turns, so that a busy machine slows all alike.
 *   build/tests/profile/bench-profile CAPTURE-FOLDER      with VK_ICD_FILENAMES naming lavapipe */
#include "scene.h"

#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { ROUNDS = 21 };

typedef struct {
    const char *name, *body;
    uint32_t layers; /* of overdraw, or else thousands of invocations */
    bool computes;
    uint32_t passes; /* each with so many layers, of which all but the first are then hidden */
} Workload;

static const Workload workloads[] = {
    {"flat colour", "", 100, false, 0},
    {"four lights",
     "for (uint i = 0; i < n; i++) { vec3 d = vec3(i, 1, 2) - p.xyz; float a = dot(d, d);"
     "if (a < 6) c += pow(max(dot(normalize(d), normalize(p.zxy)), 0.0), 9.5) * exp(-a) + sin(a); }",
     60, false, 0},
    {"ray march",
     "for (uint i = 0; i < 8 * n; i++) { float d = length(sin(p.xyz) * cos(p.yzx)) - 0.1;"
     "if (d < 0.02) break; p.xyz += 0.05 * d; c += d; }",
     8, false, 0},
    {"compute loop", "for (uint i = 0; i < 16 * n; i++) c = c * 0.9 + sqrt(c + p.x);", 60, true, 0},
    {"small passes", "", 5, false, 20},
};

static const struct {
    const char *name, *mode, *trigger;
} ways[] = {{"no layer", NULL, ""},
            {"log", "log", ""},
            {"idle", "profile", "/nonexistent/trigger"},
            {"counting", "profile", ""}};

/* Shared by the processes. */
typedef struct {
    sem_t turns[ARRAY_SIZE(ways)];
    double times[ARRAY_SIZE(ways)][ARRAY_SIZE(workloads)][1 + ROUNDS]; /* the first round compiles */
} Board;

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
                   .keeps_depth = !workload->passes});
}

static double time_frame(const Workload *workload, VkPipeline pipeline)
{
    double start = cpu_seconds();
    VkCommandBuffer commands = scene_begin();
    if (workload->computes)
        scene_dispatch(commands, pipeline, 4, 16 * workload->layers);
    for (uint32_t pass = 0; !workload->computes && pass < MAX(workload->passes, 1); pass++) {
        scene_begin_pass(commands, 0);
        for (uint32_t i = 0; i < workload->layers; i++)
            scene_draw(commands, pipeline, 4, 3);
        vkCmdEndRendering(commands);
    }
    scene_run(commands);
    /* The layer's threads read and log the counts meanwhile. */
    usleep(3000);
    return cpu_seconds() - start;
}

static _Noreturn void play(size_t way, Board *board)
{
    setenv(ways[way].mode ? "VKREFIT" : "VKREFIT_DISABLE", "1", true);
    setenv("VKREFIT_MODE", ways[way].mode ? ways[way].mode : "", true);
    setenv("VKREFIT_TRIGGER", ways[way].trigger, true);
    scene_start(NEEDS_SPEED);
    for (size_t i = 0; i < ARRAY_SIZE(workloads); i++) {
        VkPipeline pipeline = create_pipeline(&workloads[i]);
        for (int round = 0; round <= ROUNDS; round++) {
            sem_wait(&board->turns[way]);
            board->times[way][i][round] = time_frame(&workloads[i], pipeline);
            sem_post(&board->turns[(way + 1) % ARRAY_SIZE(ways)]);
        }
    }
    scene_end();
}

static bool play_all(Board *board)
{
    pid_t players[ARRAY_SIZE(ways)];
    for (size_t way = 0; way < ARRAY_SIZE(ways); way++)
        sem_init(&board->turns[way], true, way == 0);
    bool is_whole = true;
    for (size_t way = 0; way < ARRAY_SIZE(ways); way++) {
        if ((players[way] = fork()) == 0)
            play(way, board);
        is_whole &= players[way] > 0;
    }
    for (size_t ended = 0; is_whole && ended < ARRAY_SIZE(ways); ended++) {
        int status;
        pid_t player = wait(&status);
        is_whole = player > 0 && status == 0;
        for (size_t way = 0; way < ARRAY_SIZE(ways); way++)
            players[way] = players[way] == player ? 0 : players[way];
    }
    /* They would wait for the turn of one that has failed. */
    for (size_t way = 0; way < ARRAY_SIZE(ways); way++) {
        if (players[way] > 0)
            kill(players[way], SIGKILL);
    }
    return is_whole;
}

static int compare_values(const void *first, const void *second)
{
    return ORDER(*(const double *)first, *(const double *)second);
}

/* Of the times or, if `base` is given, of their ratios to it in each round. */
static double median(const double *times, const double *base)
{
    double values[ROUNDS];
    for (int round = 1; round <= ROUNDS; round++)
        values[round - 1] = times[round] / (base ? base[round] : 1);
    qsort(values, ROUNDS, sizeof *values, compare_values);
    return values[ROUNDS / 2];
}

int main(int argc, char **argv)
{
    Board *board = mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (argc != 2 || board == MAP_FAILED) {
        fputs("usage: bench-profile CAPTURE-FOLDER\n", stderr);
        return 2;
    }
    setenv("XDG_DATA_DIRS", BUILD_DATA_FOLDER, true);
    setenv("VKREFIT_DIR", argv[1], true);
    setenv("VKREFIT_TARGETS", "none", true);
    setenv("VKREFIT_QUIET", "1", true);
    if (!play_all(board)) {
        fputs("bench-profile: a run failed. Does VK_ICD_FILENAMES name lavapipe?\n", stderr);
        return 1;
    }
    for (size_t i = 0; i < ARRAY_SIZE(workloads); i++) {
        printf("%-13s %6.2f ms", workloads[i].name, 1000 * median(board->times[0][i], NULL));
        for (size_t way = 1; way < ARRAY_SIZE(ways); way++)
            printf("   %s %.2f", ways[way].name, median(board->times[way][i], board->times[0][i]));
        putchar('\n');
    }
    return 0;
}
