#include "work/rule_watch.h"

#include "base/arenas.h"
#include "base/messages.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { IN_SPIRV = 1 << 0, IN_MACHINE_CODE = 1 << 1, PLACES = 2 };

/* What held a rule back in some pipelines. */
typedef struct {
    const char *text;
    unsigned places;
    size_t pipelines;
    const Input *first; /* in the inputs' order */
} Obstacle;

typedef struct {
    const char *name;
    unsigned matched, fired; /* places */
    ARRAY(Obstacle) obstacles;
} WatchedRule;

struct RuleWatch {
    ARRAY(WatchedRule) rules;
    pthread_mutex_t lock;
    Arena arena;
};

/* For each place, the match of one rule that came closest to firing. */
typedef struct {
    uint64_t rule; /* first, as the key of a set */
    unsigned progress[PLACES];
    const char *obstacles[PLACES];
} Closest;

/* Of the pipeline that this thread is compiling. A place is tried again as the code changes, so an obstacle
 * counts only if the rule fires nowhere in the end. */
static _Thread_local struct {
    Arena arena;
    HashSet closest;
} current;

/* Selects no rule: this is how the library lists them. */
static bool add_rule(void *user, const char *name)
{
    RuleWatch *watch = user;
    array_push(command_arena(), &watch->rules, (WatchedRule){.name = arena_text(command_arena(), name)});
    return false;
}

RuleWatch *rule_watch_new(const VkrefitRuleFile *file)
{
    RuleWatch *watch = arena_new(command_arena(), RuleWatch);
    *watch = (RuleWatch){.lock = PTHREAD_MUTEX_INITIALIZER, .arena = TOOL_ARENA};
    VkrefitError error;
    if (!vkrefit_prove(&(VkrefitProveInfo){file, 1, add_rule, .user = watch}, &error))
        command_fail("%s", error.message);
    return watch;
}

/* ---- Listening ---- */

static void hear(void *user, const VkrefitRuleMatch *match)
{
    const RuleWatch *watch = user;
    if (match->rule >= watch->rules.count)
        return;
    if (!current.closest.count)
        current.arena = TOOL_ARENA;
    HashSlot *slot = hash_set_number_slot(&current.arena, &current.closest, match->rule);
    if (!slot->item)
        slot->item = arena_copy(&current.arena, &(Closest){.rule = match->rule}, 1, sizeof(Closest));
    Closest *closest = slot->item;
    if (match->progress > closest->progress[match->is_machine_code]) {
        closest->progress[match->is_machine_code] = match->progress;
        closest->obstacles[match->is_machine_code] = arena_text(&current.arena, match->obstacle);
    }
}

VkrefitRuleWatcher rule_watch_watcher(RuleWatch *watch)
{
    return (VkrefitRuleWatcher){hear, watch};
}

static void count_obstacle(RuleWatch *watch, WatchedRule *rule, const char *text, unsigned places,
                           const Input *input)
{
    array_foreach (Obstacle, obstacle, &rule->obstacles) {
        if (obstacle->places == places && strcmp(obstacle->text, text) == 0) {
            obstacle->pipelines++;
            obstacle->first = MIN(obstacle->first, input);
            return;
        }
    }
    array_push(&watch->arena, &rule->obstacles,
               (Obstacle){arena_text(&watch->arena, text), places, 1, input});
}

static void count_pipeline(RuleWatch *watch, const Closest *closest, const Input *input)
{
    WatchedRule *rule = &watch->rules.items[closest->rule];
    unsigned fired = 0;
    for (unsigned place = 0; place < PLACES; place++) {
        rule->matched |= (closest->progress[place] != 0) << place;
        fired |= (closest->progress[place] && !closest->obstacles[place]) << place;
    }
    rule->fired |= fired;
    /* Machine code is made from that SPIR-V. */
    const char *in_spirv = closest->obstacles[0], *in_machine_code = fired ? NULL : closest->obstacles[1];
    if (in_spirv && in_machine_code && strcmp(in_spirv, in_machine_code) == 0) {
        count_obstacle(watch, rule, in_spirv, IN_SPIRV | IN_MACHINE_CODE, input);
        return;
    }
    if (in_spirv)
        count_obstacle(watch, rule, in_spirv, IN_SPIRV, input);
    if (in_machine_code)
        count_obstacle(watch, rule, in_machine_code, IN_MACHINE_CODE, input);
}

void rule_watch_end_pipeline(const Batch *batch, BatchJob *job, const RecordPipeline *pipeline,
                             const VkrefitPipeline *optimized)
{
    (void)pipeline;
    (void)optimized;
    RuleWatch *watch = (RuleWatch *)batch->context;
    pthread_mutex_lock(&watch->lock);
    hash_set_foreach (slot, &current.closest)
        count_pipeline(watch, slot->item, job->input);
    pthread_mutex_unlock(&watch->lock);
    arena_free(&current.arena);
    current.closest = (HashSet){0};
}

/* ---- Telling ---- */

static int commonest_first(const void *first, const void *second)
{
    const Obstacle *a = first, *b = second;
    if (a->pipelines != b->pipelines)
        return ORDER(b->pipelines, a->pipelines);
    return a->places != b->places ? ORDER(a->places, b->places) : strcmp(a->text, b->text);
}

void rule_watch_print(RuleWatch *watch)
{
    static const char *const places[] = {NULL, "the emitted SPIR-V of ", "the machine code of ", ""};
    array_foreach (WatchedRule, rule, &watch->rules) {
        if (!rule->fired)
            command_error("rule %s never fired", rule->name);
        else if (!(rule->matched & IN_SPIRV))
            command_error("rule %s fired only in machine code; nothing in the emitted SPIR-V matches it",
                          rule->name);
        array_sort(&rule->obstacles, commonest_first);
        array_foreach (const Obstacle, obstacle, &rule->obstacles) {
            const char *others =
                obstacle->pipelines > 1
                    ? arena_format(command_arena(), "%zu pipelines, as in ", obstacle->pipelines)
                    : "";
            command_error("rule %s matched but did not fire in %s%s%s: %s", rule->name,
                          places[obstacle->places], others, obstacle->first->path, obstacle->text);
        }
    }
    arena_free(&watch->arena);
}
