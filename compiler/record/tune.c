#include "record/tune.h"

#include <math.h>
#include <string.h>
#include <xxhash.h>

#define DOUBT_PER_ROOT 0.6

int record_compare_scores(const RecordScore *challenger, const RecordScore *holder, size_t count)
{
    uint64_t own = 0, other = 0;
    bool runs_better = false;
    for (size_t i = 0; i < count; i++) {
        if (challenger[i].waves < holder[i].waves || challenger[i].spills > holder[i].spills)
            return 1;
        runs_better |= challenger[i].waves > holder[i].waves || challenger[i].spills < holder[i].spills;
        own += challenger[i].instructions + challenger[i].doubt;
        other += holder[i].instructions + holder[i].doubt;
    }
    return own != other ? ORDER(own, other) : -runs_better;
}

/* ---- Measuring ---- */

static bool counts_spills(const char *statistic)
{
    static const char *const words[] = {"spill", "scratch", "STP Count", "LDP Count"};
    for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
        if (strcasestr(statistic, words[i]))
            return true;
    }
    return false;
}

static const VkrefitCounter *find_counter(const RecordProgram *program, const char *name)
{
    return name ? record_counter(program->statistics, name) : NULL;
}

/* Returns NULL, or why the program cannot be compared. */
static const char *add_to_score(RecordScore *score, const RecordProgram *program)
{
    if (program->status != RECORD_OK)
        return program->reason ? program->reason : "the target gave no program";
    if (program->merged_into)
        return NULL;
    const RecordDriver *driver = program->driver;
    const VkrefitFamily *family = vkrefit_target_family(driver ? driver->like : program->target);
    if (!family && !driver)
        return "the target's statistics are unknown";
    const VkrefitCounter *instructions =
        find_counter(program, family ? family->instructions->name : driver->instructions);
    const VkrefitCounter *waves = find_counter(program, family ? family->waves->name : driver->waves);
    if (!instructions)
        return "the driver counts no instructions";
    score->instructions += instructions->value;
    /* A generator that schedules no-ops strays from its driver, by about the root of a program's length. */
    if (!driver && find_counter(program, "NOPs Count"))
        score->doubt += (uint64_t)(DOUBT_PER_ROOT * sqrt((double)instructions->value));
    if (waves)
        score->waves = score->waves ? MIN(score->waves, waves->value) : waves->value;
    array_foreach (const VkrefitCounter, counter, &program->statistics)
        score->spills += counts_spills(counter->name) ? counter->value : 0;
    return NULL;
}

typedef struct {
    Arena *arena;
    const RecordSetup *setup;
    const RecordTuner *tuner;
    const RecordPipeline *pipeline;
    ARRAY(uint64_t) tried; /* hashes of code */
} Search;

typedef struct {
    size_t variant;
    VkrefitPipeline *optimized;
    RecordScore *scores; /* by stage */
    const char *problem; /* why there are none */
} Candidate;

static const char *score_stages(const RecordPipeline *measured, RecordScore *scores)
{
    for (size_t i = 0; i < measured->stages.count; i++) {
        const RecordResult *result = &measured->stages.items[i].result;
        const char *problem = result->programs.count ? NULL : "the target gave no program";
        for (size_t j = 0; !problem && j < result->programs.count; j++)
            problem = add_to_score(&scores[i], &result->programs.items[j]);
        if (problem)
            return problem;
    }
    return NULL;
}

static void measure(const Search *search, Candidate *candidate)
{
    const RecordTuner *tuner = search->tuner;
    Arena scratch = {.failure = search->arena->failure, .unlimited = true};
    RecordPipeline measured = *search->pipeline;
    measured.stages.items =
        arena_copy(&scratch, measured.stages.items, measured.stages.count, sizeof(RecordStage));
    candidate->scores = arena_array(search->arena, RecordScore, measured.stages.count);
    bool is_whole = measured.stages.items && candidate->scores &&
                    record_note_optimized(&scratch, candidate->optimized, &measured);
    if (is_whole && record_is_driver_target(tuner->target))
        tuner->ask_driver(tuner->user, &scratch, tuner->target, candidate->optimized, &measured);
    else if (is_whole)
        is_whole =
            record_generate(&scratch, tuner->target, (RecordExtras){0}, candidate->optimized, &measured);
    const char *problem = is_whole ? score_stages(&measured, candidate->scores) : "out of memory";
    candidate->problem = problem ? arena_text(search->arena, problem) : NULL;
    if (problem && !candidate->problem)
        candidate->problem = "out of memory";
    arena_free(&scratch);
}

/* ---- Searching ---- */

/* Many variants come to the same code. */
static bool is_new(Search *search, const VkrefitPipeline *optimized)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < search->pipeline->stages.count; i++) {
        const VkrefitStageResult *result = vkrefit_stage_result(optimized, i);
        hash = XXH3_64bits_withSeed(result->code, result->code_size, hash);
    }
    array_foreach (const uint64_t, tried, &search->tried) {
        if (*tried == hash)
            return false;
    }
    return array_push(search->arena, &search->tried, hash);
}

static bool is_all_valid(const Search *search, const VkrefitPipeline *optimized)
{
    for (size_t i = 0; i < search->pipeline->stages.count; i++) {
        const VkrefitStageResult *result = vkrefit_stage_result(optimized, i);
        if (result->status != VKREFIT_OK || result->validator_message)
            return false;
    }
    return true;
}

static Candidate try_variant(Search *search, size_t variant, unsigned flags)
{
    Candidate candidate = {variant, record_optimize_variant(search->setup, search->pipeline, flags, variant),
                           .problem = "out of memory"};
    if (candidate.optimized && !is_all_valid(search, candidate.optimized))
        candidate.problem = "not every stage can be substituted";
    else if (candidate.optimized && is_new(search, candidate.optimized))
        measure(search, &candidate);
    /* The first is the yardstick, and a driver makes about the same of the plain one. */
    bool is_unchanged = search->tried.count == 1 || variant == VKREFIT_VARIANT_PLAIN;
    for (size_t i = 0; is_unchanged && !candidate.problem && i < search->pipeline->stages.count; i++)
        candidate.scores[i].doubt = 0;
    return candidate;
}

/* Only the plain variant, and only where it is an improvement by itself, wins against a level original. */
static void challenge(Search *search, Candidate *best, size_t variant, unsigned flags)
{
    bool wins_ties = variant == VKREFIT_VARIANT_PLAIN && best->variant == VKREFIT_VARIANT_ORIGINAL;
    flags = (flags & ~(wins_ties ? 0 : RECORD_KEEP_UNIMPROVED)) | RECORD_INPUT_IS_VALID;
    Candidate challenger = try_variant(search, variant, flags);
    if (!challenger.problem &&
        record_compare_scores(challenger.scores, best->scores, search->pipeline->stages.count) < wins_ties) {
        vkrefit_pipeline_destroy(best->optimized);
        *best = challenger;
    } else {
        vkrefit_pipeline_destroy(challenger.optimized);
    }
}

VkrefitPipeline *record_tune(Arena *arena, const RecordSetup *setup, const RecordTuner *tuner,
                             RecordPipeline *pipeline, unsigned flags)
{
    Search search = {arena, setup, tuner, .pipeline = pipeline};
    size_t first = flags & RECORD_KEEP_UNIMPROVED ? VKREFIT_VARIANT_ORIGINAL : VKREFIT_VARIANT_DEFAULT;
    const Candidate baseline = try_variant(&search, first, flags);
    Candidate best = baseline;
    if (baseline.problem) {
        vkrefit_pipeline_destroy(baseline.optimized);
        best =
            (Candidate){VKREFIT_VARIANT_PLAIN,
                        .optimized = record_optimize_variant(setup, pipeline, flags, VKREFIT_VARIANT_PLAIN)};
    } else {
        challenge(&search, &best, VKREFIT_VARIANT_PLAIN, flags);
    }
    for (size_t variant = 0; !baseline.problem && vkrefit_variant_name(variant); variant++) {
        if (variant != first && variant != VKREFIT_VARIANT_ORIGINAL && variant != VKREFIT_VARIANT_PLAIN)
            challenge(&search, &best, variant, flags);
    }
    for (size_t i = 0; i < pipeline->stages.count; i++) {
        pipeline->stages.items[i].tuning = (RecordTuning){
            .target = tuner->target,
            .variant = vkrefit_variant_name(best.variant),
            .reason = baseline.problem,
            .instructions_before = baseline.problem ? 0 : baseline.scores[i].instructions,
            .instructions_after = baseline.problem ? 0 : best.scores[i].instructions,
        };
    }
    return best.optimized;
}
