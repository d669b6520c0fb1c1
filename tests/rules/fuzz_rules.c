/* A libFuzzer entry: any text is refused with a place in it, or gives rules that the prover can write out. */
#include "opt/prove/prove.h"
#include "opt/rules/match.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

typedef struct {
    Arena arena;
    VkrefitRuleFile file;
} Input;

static void parse_and_write(void *argument)
{
    Input *input = argument;
    Rules rules = rules_parse_files(&input->arena, &input->file, 1);
    for (uint32_t i = 0; i < rules.count; i++) {
        RuleInstances instances = prove_list_instances(&input->arena, rules.items[i]);
        if (instances.count && !prove_find_inexpressible(rules.items[i]))
            prove_write_query(&input->arena, instances.items, prove_has_symmetries(instances.items));
    }
    rule_index_new(&input->arena, &rules);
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
