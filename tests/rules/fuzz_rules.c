/* A libFuzzer entry: any text is refused with a place in it, or gives rules that the prover can write out. */
#include "opt/prove/query.h"
#include "opt/prove/tester.h"
#include "opt/rules/match.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

typedef struct {
    Arena arena;
    VkrefitRuleFile file;
} Input;

static void test_and_write(Arena *arena, const RuleInstance *instance)
{
    Readings readings = prove_list_readings(arena, instance);
    for (uint32_t i = 0; i < readings.formulas.count; i++) {
        tester_refutes(tester_new(arena, readings.formulas.items[i]), 10);
        for (Opening opening = 0; opening <= OPEN_NOTHING; opening++)
            prove_write_query(arena, readings.formulas.items[i], (Goal){.opening = opening});
    }
}

static void parse_and_write(void *argument)
{
    Input *input = argument;
    Rules rules = rules_parse_files(&input->arena, &input->file, 1);
    for (uint32_t i = 0; i < rules.count; i++) {
        RuleInstances instances = prove_list_instances(&input->arena, rules.items[i]);
        if (instances.count)
            test_and_write(&input->arena, instances.items);
    }
    rule_index_new(&input->arena, &rules, false);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Failure failure = {0};
    Input input = {{.failure = &failure}, {"fuzz", (const char *)data, size}};
    if (!failure_guard(&failure, parse_and_write, &input) && strncmp(failure.reason, "fuzz:", 5) != 0)
        abort();
    arena_free(&input.arena);
    return 0;
}
