/* usage: mutants SECONDS SEED MODULE...
 *
 * Compiles mutants of the modules, and counts how they end. One that compiles is mutated further, so that
 * tolerable faults pile up. One that finds a fault, crashes or hangs is saved in the current folder. */
#include "mutation.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { HANG_SECONDS = 30, TRIES_A_MODULE = 100, MOST_WORDS = 1 << 22 };

/* Shared with the child that compiles, so that it survives a crash. */
typedef struct {
    uint64_t seed, fates[MUTANT_FATE_COUNT], crashes;
    time_t end;
    SpirvModule *modules;
    size_t module_count, word_count;
    uint32_t words[MOST_WORDS]; /* of the mutant at hand */
} Campaign;

static void report(const Campaign *campaign, const char *finding)
{
    const char *path = test_format("mutant-%" PRIx64 ".spv", campaign->seed);
    FILE *file = fopen(path, "wb");
    if (!file ||
        fwrite(campaign->words, sizeof *campaign->words, campaign->word_count, file) !=
            campaign->word_count ||
        fclose(file))
        perror(path);
    fprintf(stderr, "%s: %s\n", path, finding);
}

static void mutate_a_module(Campaign *campaign, Arena *arena)
{
    SpirvModule parent = campaign->modules[test_random(&campaign->seed) % campaign->module_count];
    for (unsigned i = 0; i < TRIES_A_MODULE; i++) {
        Words mutant = mutate(arena, parent, &campaign->seed);
        campaign->word_count = MIN(mutant.count, MOST_WORDS);
        memcpy(campaign->words, mutant.items, campaign->word_count * sizeof *campaign->words);
        alarm(HANG_SECONDS);
        VkrefitError error;
        MutantFate fate = mutant_fate(test_compiler(NULL), mutant, &error);
        campaign->fates[fate]++;
        if (fate == MUTANT_FAULT)
            report(campaign, error.message);
        if (fate == MUTANT_VALID || fate == MUTANT_TOLERATED)
            parent = (SpirvModule){.words = mutant.items, .word_count = mutant.count};
    }
}

static _Noreturn void compile_mutants(Campaign *campaign)
{
    Arena *arena = test_arena();
    while (time(NULL) < campaign->end) {
        mutate_a_module(campaign, arena);
        arena_reset(arena);
    }
    exit(EXIT_SUCCESS);
}

int main(int count, char **arguments)
{
    Campaign *campaign =
        mmap(NULL, sizeof *campaign, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (count < 4 || campaign == MAP_FAILED) {
        fputs("usage: mutants SECONDS SEED MODULE...\n", stderr);
        return 2;
    }
    campaign->module_count = count - 3;
    campaign->modules = arena_array(test_arena(), SpirvModule, campaign->module_count);
    for (int i = 3; i < count; i++)
        campaign->modules[i - 3] = test_load(arguments[i]);
    campaign->seed = strtoull(arguments[2], NULL, 10);
    campaign->end = time(NULL) + strtol(arguments[1], NULL, 10);

    while (time(NULL) < campaign->end) {
        int status = 0;
        pid_t child = fork();
        if (!child)
            compile_mutants(campaign);
        if (child < 0 || waitpid(child, &status, 0) < 0) {
            perror("mutants");
            return 2;
        }
        if (status) {
            campaign->crashes++;
            report(campaign, WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM ? "hung" : "crashed");
        }
    }
    const uint64_t *fates = campaign->fates;
    printf("%" PRIu64 " valid, %" PRIu64 " tolerated, %" PRIu64 " invalid, %" PRIu64 " unsupported, %" PRIu64
           " faults, %" PRIu64 " crashes or hangs\n",
           fates[MUTANT_VALID], fates[MUTANT_TOLERATED], fates[MUTANT_INVALID], fates[MUTANT_UNSUPPORTED],
           fates[MUTANT_FAULT], campaign->crashes);
    return fates[MUTANT_FAULT] || campaign->crashes;
}
