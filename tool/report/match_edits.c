/* A game that names nothing gives only one sign of an edit: a module is gone, and a new one has taken its
 * place, beside the same stages and with the same state. Where several share a place, fingerprints decide. */
#include "record/fingerprint.h"
#include "report/match_parts.h"

#include <stdlib.h>

/* How many modules of one log may share a place. Each is compared with each of the other log. */
#define MOST_COMPARED 128
/* Among more, the order of sizes says too little. */
#define MOST_ORDERED 8

typedef struct Module {
    uint64_t hash;
    const RecordResult *result;
    bool is_in[2];
    RecordFingerprint *fingerprint; /* NULL if the log has none */
    struct Module *counterpart;
    uint64_t last_place; /* in which it was listed */
} Module;

/* What two uses of a module must have in common to be in one place. */
typedef struct {
    Facet facets;
    bool other_stages;
    bool only_additions; /* the later module must have every trait of the earlier */
} Round;

typedef struct {
    Arena *arena;
    ARRAY(const Candidate *) candidates; /* that may still have an open module */
    HashSet modules;
    Round round;
    Members uses;
    ARRAY(Module *) rivals[2]; /* in one place */
    uint64_t place_count;
} Finder;

static void add_modules(Finder *finder, const Candidate *candidate)
{
    array_foreach (const RecordStage, stage, &candidate->pipeline->stages) {
        HashSlot *slot = hash_set_number_slot(finder->arena, &finder->modules, stage->module);
        if (!slot->item)
            slot->item = arena_copy(finder->arena, &(Module){stage->module, .result = &stage->result}, 1,
                                    sizeof(Module));
        Module *module = slot->item;
        module->is_in[candidate->side] = true;
        RecordFingerprint fingerprint;
        if (!candidate->partner && !module->fingerprint &&
            record_parse_fingerprint(stage->result.fingerprint, &fingerprint))
            module->fingerprint = arena_copy(finder->arena, &fingerprint, 1, sizeof fingerprint);
    }
}

uint64_t match_edited_module(const HashSet *edits, uint64_t hash)
{
    const Module *module = hash_set_find_number(edits, hash);
    if (!module || !module->counterpart)
        return 0;
    return module->is_in[AFTER] ? hash : module->counterpart->hash;
}

/* ---- Places ---- */

static bool is_open(const Module *module)
{
    return module->hash && module->is_in[BEFORE] != module->is_in[AFTER] && !module->counterpart;
}

/* A use's rank says whether its place is particular enough to pair modules without fingerprints. */
static void add_uses(Finder *finder, const Candidate *candidate)
{
    Round round = finder->round;
    const RecordPipeline *pipeline = candidate->pipeline;
    const LogDigests *digests = &log_entry(pipeline)->digests;
    uint64_t others = 0;
    for (size_t i = 0; round.other_stages && i < pipeline->stages.count; i++) {
        uint64_t hash = pipeline->stages.items[i].module,
                 edited = match_edited_module(&finder->modules, hash);
        if (!is_open(hash_set_find_number(&finder->modules, hash)))
            others += edited ? edited : hash;
    }
    bool has_state = digests->specialization || digests->layout || digests->formats;
    bool is_particular = others || (round.facets & FACET_LAYOUT && (has_state || candidate->stem));
    uint64_t place =
        key_number(key_number(match_facet_key(candidate, round.facets), candidate->stem), others);
    array_foreach (const RecordStage, stage, &pipeline->stages) {
        Module *module = hash_set_find_number(&finder->modules, stage->module);
        if (is_open(module))
            groups_add(finder->arena, &finder->uses,
                       (Member){key_text(key_number(place, stage->info.stage), stage->info.entry),
                                candidate->side, is_particular, .item = module});
    }
}

/* Returns whether all have fingerprints. */
static bool list_rivals(Finder *finder, const Group *place)
{
    bool have_fingerprints = true;
    finder->place_count++;
    for (Side side = BEFORE; side <= AFTER; side++) {
        finder->rivals[side].count = 0;
        array_foreach (const Member, use, &place->sides[side]) {
            Module *module = use->item;
            if (!is_open(module) || module->last_place == finder->place_count)
                continue;
            module->last_place = finder->place_count;
            have_fingerprints &= module->fingerprint != NULL;
            array_push(finder->arena, &finder->rivals[side], module);
        }
    }
    return have_fingerprints;
}

/* ---- Choosing among the modules of a place ---- */

static void join_if_alike(const Finder *finder, Module *before, Module *after, bool is_particular)
{
    if (before->fingerprint && after->fingerprint) {
        /* What share of the smaller one's traits the other must have. */
        unsigned percent = is_particular ? 70 : 95;
        RecordOverlap overlap = record_compare_fingerprints(before->fingerprint, after->fingerprint);
        if (100 * overlap.both < percent * (overlap.both + MIN(overlap.first_only, overlap.second_only)) ||
            (finder->round.only_additions && overlap.first_only))
            return;
    } else if (!is_particular) {
        return;
    }
    before->counterpart = after;
    after->counterpart = before;
}

typedef struct {
    unsigned distance;
    size_t index; /* SIZE_MAX if two are equally near */
} Nearest;

static void offer(Nearest *nearest, bool is_first, unsigned distance, size_t index)
{
    if (is_first || distance < nearest->distance)
        *nearest = (Nearest){distance, index};
    else if (distance == nearest->distance)
        nearest->index = SIZE_MAX;
}

/* Joins those that are nearest to each other. An edit may add much, but keeps most of what was there. */
static void join_nearest(Finder *finder, bool is_particular)
{
    enum { WEIGHT_OF_LOSS = 4 };
    Module **before = finder->rivals[BEFORE].items, **after = finder->rivals[AFTER].items;
    size_t before_count = finder->rivals[BEFORE].count, after_count = finder->rivals[AFTER].count;
    if (!before_count || !after_count || MAX(before_count, after_count) > MOST_COMPARED)
        return;
    Nearest to_before[MOST_COMPARED], to_after[MOST_COMPARED];
    for (size_t i = 0; i < before_count; i++) {
        for (size_t j = 0; j < after_count; j++) {
            RecordOverlap overlap =
                record_compare_fingerprints(before[i]->fingerprint, after[j]->fingerprint);
            unsigned distance = WEIGHT_OF_LOSS * overlap.first_only + overlap.second_only;
            offer(&to_before[i], j == 0, distance, j);
            offer(&to_after[j], i == 0, distance, i);
        }
    }
    for (size_t i = 0; i < before_count; i++) {
        size_t j = to_before[i].index;
        if (j != SIZE_MAX && to_after[j].index == i)
            join_if_alike(finder, before[i], after[j], is_particular);
    }
}

static int compare_sizes(const void *first, const void *second)
{
    const Module *a = *(Module *const *)first, *b = *(Module *const *)second;
    uint32_t a_size = a->result->instructions_before, b_size = b->result->instructions_before;
    return a_size != b_size ? ORDER(a_size, b_size) : ORDER(a->hash, b->hash);
}

/* Of all ways to pair them, this one shows the least growth. */
static void join_by_size(Finder *finder, size_t most, bool is_particular)
{
    size_t count = finder->rivals[BEFORE].count;
    if (count != finder->rivals[AFTER].count || count > most)
        return;
    array_sort(&finder->rivals[BEFORE], compare_sizes);
    array_sort(&finder->rivals[AFTER], compare_sizes);
    for (size_t i = 0; i < count; i++)
        join_if_alike(finder, finder->rivals[BEFORE].items[i], finder->rivals[AFTER].items[i], is_particular);
}

static void run_round(Finder *finder, Round round, bool is_last_resort)
{
    finder->round = round;
    finder->uses.count = 0;
    size_t kept = 0;
    array_foreach (const Candidate *, candidate, &finder->candidates) {
        size_t count = finder->uses.count;
        add_uses(finder, *candidate);
        if (finder->uses.count > count)
            finder->candidates.items[kept++] = *candidate;
    }
    finder->candidates.count = kept;
    for (Group place = {0}; groups_next(&finder->uses, &place);) {
        bool is_particular = place.sides[BEFORE].items->rank;
        if (list_rivals(finder, &place) && !is_last_resort)
            join_nearest(finder, is_particular);
        else
            join_by_size(finder, is_last_resort ? MOST_ORDERED : 1, is_particular);
    }
}

HashSet match_edits(Arena *arena, Candidates candidates)
{
    static const Round narrowest = {FACET_MAIN, .other_stages = true};
    const Round rounds[] = {
        /* A shader that gains a texture changes its layout, and a new one may then take its old place. */
        {FACET_MAIN & ~FACET_LAYOUT, .only_additions = true},
        /* Twice, since one stage's edit helps to place the other's. */
        narrowest,
        narrowest,
        {.facets = FACET_MAIN},
        {FACET_MAIN & ~FACET_LAYOUT, .other_stages = true},
        {.facets = FACET_MAIN & ~FACET_LAYOUT},
        {FACET_SHAPE, .other_stages = true},
    };
    Finder finder = {.arena = arena};
    array_foreach (const Candidate, candidate, &candidates) {
        add_modules(&finder, candidate);
        if (!candidate->partner && !candidate->file)
            array_push(arena, &finder.candidates, candidate);
    }
    for (size_t i = 0; i < ARRAY_SIZE(rounds); i++)
        run_round(&finder, rounds[i], false);
    run_round(&finder, narrowest, true);
    return finder.modules;
}
