/* The command line of the targets' simulator programs. */
#include "simulator/binary.h"

#include "differential/random_shader.h"
#include "support/support.h"

#include <fts.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static const char usage[] =
    "Usage: %s [OPTION]... [MODULE or FOLDER]...\n"
    "Compiles each module, runs its code in the simulator and checks the results.\n"
    "Modules joined by + are the stages of one pipeline.\n"
    "  --target NAME     compile for this target\n"
    "  --registers N     allow only so many registers\n"
    "  --seed N          for the inputs, and the first random shader\n"
    "  --random N        also check N random compute shaders\n"
    "  --disable-pass P  switch a pass off; may be repeated\n"
    "  --lavapipe        also compare compute shaders and captured draws with lavapipe\n"
    "  --mesa            run what RADV or Turnip in VKREFIT_MESA makes of a module, and not our code\n"
    "  --verbose         also list the modules that are right\n"
    "Exits with 1 if any result is wrong.\n";

enum { MOST_DISABLED_PASSES = 32, RANDOM_STATEMENTS = 40 };

typedef struct {
    SimulatorSetup setup;
    bool is_verbose;
    unsigned verdicts[SIMULATOR_NOT_RUN + 1], not_compiled, on_lavapipe;

    Arena arena;
    const char *path;
    ARRAY(SpirvModule) modules;
} Tally;

static void count(Tally *tally, const char *name, SimulatorResult result)
{
    bool is_not_compiled =
        result.verdict == SIMULATOR_NOT_RUN && strstr(result.detail, "not compiled: ") == result.detail;
    tally->not_compiled += is_not_compiled;
    tally->verdicts[result.verdict] += !is_not_compiled;
    tally->on_lavapipe += result.matches_lavapipe;
    if (result.verdict != SIMULATOR_RIGHT)
        printf("%s\t%s\t%s\n", result.verdict == SIMULATOR_WRONG ? "wrong" : "not run", name, result.detail);
    else if (tally->is_verbose)
        printf("right\t%s\t%u words, and %u not judged\n", name, result.compared, result.unjudged);
    fflush(stdout);
}

/* In a process of its own, so that a crash is one wrong result. */
static SimulatorResult check_apart(const SimulatorSetup *setup, const SpirvModule *modules,
                                   size_t module_count)
{
    SimulatorResult *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    SimulatorResult result = {.verdict = SIMULATOR_WRONG, .detail = "crashed"};
    if (shared == MAP_FAILED)
        return (SimulatorResult){.verdict = SIMULATOR_NOT_RUN, .detail = "out of memory"};
    *shared = result;
    pid_t child = fork();
    if (child == 0) {
        *shared = simulator_check_pipeline(setup, modules, module_count);
        _exit(0);
    }
    waitpid(child, NULL, 0);
    result = *shared;
    munmap(shared, sizeof *shared);
    /* Lavapipe may have refused the module, which is no fault of the code. */
    if (setup->uses_lavapipe && !strcmp(result.detail, "crashed")) {
        SimulatorSetup alone = *setup;
        alone.uses_lavapipe = false;
        return check_apart(&alone, modules, module_count);
    }
    return result;
}

static void load_module(Tally *tally, const char *path)
{
    FILE *file = fopen(path, "rb");
    long size = file && !fseek(file, 0, SEEK_END) ? ftell(file) : -1;
    if (size < 0)
        failure_raise(tally->arena.failure, VKREFIT_INVALID, "cannot be read");
    char *bytes = arena_allocate(&tally->arena, size + 1, 1);
    rewind(file);
    size = fread(bytes, 1, size, file);
    fclose(file);
    array_push(&tally->arena, &tally->modules, spirv_load(&tally->arena, bytes, size));
}

static void load_modules(void *argument)
{
    Tally *tally = argument;
    char *path = arena_format(&tally->arena, "%s", tally->path);
    memset(&tally->modules, 0, sizeof tally->modules);
    for (char *joint; (joint = strstr(path, ".spv+")); path = joint + strlen(".spv+")) {
        joint[strlen(".spv")] = 0;
        load_module(tally, path);
    }
    load_module(tally, path);
}

/* A lone module is checked in this process, for the debugger's sake. */
static void check_file(Tally *tally, const char *path, bool is_alone)
{
    Failure failure = {0};
    tally->arena = (Arena){.failure = &failure};
    tally->path = path;
    SimulatorResult result = {.verdict = SIMULATOR_NOT_RUN};
    if (failure_guard(&failure, load_modules, tally))
        result = (is_alone ? simulator_check_pipeline : check_apart)(&tally->setup, tally->modules.items,
                                                                     tally->modules.count);
    else
        snprintf(result.detail, sizeof result.detail, "not compiled: %.900s", failure.reason);
    count(tally, path, result);
    arena_free(&tally->arena);
    tally->arena.failure = NULL;
}

static int compare_names(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static void check_paths(Tally *tally, char **paths)
{
    FTS *tree = *paths ? fts_open(paths, FTS_LOGICAL, compare_names) : NULL;
    for (const FTSENT *entry; tree && (entry = fts_read(tree));) {
        const char *extension = strrchr(entry->fts_name, '.');
        if (entry->fts_info != FTS_D && entry->fts_info != FTS_DP &&
            (!entry->fts_level || (extension && !strcmp(extension, ".spv"))))
            check_file(tally, entry->fts_path, !entry->fts_level && !paths[1]);
    }
    if (tree)
        fts_close(tree);
}

int simulator_main(int argument_count, char **arguments, SimulatorSetup setup)
{
    static const struct option options[] = {
        {"target", required_argument, NULL, 't'},
        {"registers", required_argument, NULL, 'r'},
        {"seed", required_argument, NULL, 's'},
        {"random", required_argument, NULL, 'n'},
        {"disable-pass", required_argument, NULL, 'd'},
        {"lavapipe", no_argument, NULL, 'l'},
        {"mesa", no_argument, NULL, 'm'},
        {"verbose", no_argument, NULL, 'v'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    Tally tally = {.setup = setup};
    const char *disabled[MOST_DISABLED_PASSES];
    VkrefitCompilerInfo info = {.check = true, .disabled_passes = {disabled, 0}};
    unsigned long random_count = 0;
    for (int option; (option = getopt_long(argument_count, arguments, "", options, NULL)) != -1;) {
        switch (option) {
        case 't': tally.setup.target = optarg; break;
        case 'r': tally.setup.register_limit = strtoul(optarg, NULL, 0); break;
        case 's': tally.setup.seed = strtoul(optarg, NULL, 0); break;
        case 'n': random_count = strtoul(optarg, NULL, 0); break;
        case 'd':
            disabled[MIN(info.disabled_passes.count, MOST_DISABLED_PASSES - 1)] = optarg;
            info.disabled_passes.count += info.disabled_passes.count < MOST_DISABLED_PASSES;
            break;
        case 'l': tally.setup.uses_lavapipe = true; break;
        case 'm': tally.setup.check_module = simulator_check_mesa; break;
        case 'v': tally.is_verbose = true; break;
        default: printf(usage, arguments[0]); return option == 'h' ? 0 : 2;
        }
    }
    if (tally.setup.check_module == simulator_check_mesa && (!setup.run_binary || !getenv("VKREFIT_MESA"))) {
        fprintf(stderr, "--mesa needs a vendor's simulator, and in VKREFIT_MESA a folder that "
                        "scripts/setup-mesa has filled\n");
        return 2;
    }
    VkrefitError error;
    VkrefitCompiler *compiler = vkrefit_compiler_create(&info, &error);
    if (!compiler) {
        fprintf(stderr, "%s\n", error.message);
        return 2;
    }
    tally.setup.compiler = compiler;

    check_paths(&tally, arguments + optind);
    for (unsigned long seed = tally.setup.seed; seed < tally.setup.seed + random_count; seed++) {
        SpirvModule module = test_glsl("comp", random_shader(seed, RANDOM_ALL, RANDOM_STATEMENTS));
        count(&tally, test_format("random shader %lu", seed), simulator_check_module(&tally.setup, module));
    }
    printf("%u right (%u of them also as on lavapipe), %u wrong, %u not run; %u not compiled\n",
           tally.verdicts[SIMULATOR_RIGHT], tally.on_lavapipe, tally.verdicts[SIMULATOR_WRONG],
           tally.verdicts[SIMULATOR_NOT_RUN], tally.not_compiled);
    vkrefit_compiler_destroy(compiler);
    return tally.verdicts[SIMULATOR_WRONG] != 0;
}
