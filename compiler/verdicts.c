#include "verdicts.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

struct Verdict {
    Verdict *next;
    XXH128_hash_t key; /* of the module and the device */
    bool is_valid;
    char message[];
};

/* If memory is short, the module is just validated again. */
static void remember(Verdict *_Atomic *bucket, XXH128_hash_t key, bool is_valid, const char *message)
{
    size_t size = strlen(message) + 1;
    Verdict *verdict = malloc(sizeof *verdict + size);
    if (!verdict)
        return;
    *verdict = (Verdict){.next = atomic_load(bucket), .key = key, .is_valid = is_valid};
    memcpy(verdict->message, message, size);
    while (!atomic_compare_exchange_weak(bucket, &verdict->next, verdict))
        continue;
}

bool verdicts_validate(Verdicts *verdicts, Failure *failure, const SpirvModule *module, VkrefitDevice device,
                       VkrefitError *error)
{
    XXH128_hash_t key = XXH3_128bits_withSeed(module->words, module->word_count * sizeof *module->words,
                                              (uint64_t)device.api_version << 32 | device.features);
    Verdict *_Atomic *bucket = &verdicts->buckets[key.low64 % ARRAY_SIZE(verdicts->buckets)];
    for (const Verdict *verdict = atomic_load(bucket); verdict; verdict = verdict->next) {
        if (XXH128_isEqual(verdict->key, key)) {
            snprintf(error->message, sizeof error->message, "%s", verdict->message);
            return verdict->is_valid;
        }
    }
    bool is_valid = spirv_validate(failure, module, device, error);
    remember(bucket, key, is_valid, is_valid ? "" : error->message);
    return is_valid;
}

void verdicts_clear(Verdicts *verdicts)
{
    for (size_t i = 0; i < ARRAY_SIZE(verdicts->buckets); i++) {
        for (Verdict *verdict = atomic_exchange(&verdicts->buckets[i], NULL), *next; verdict;
             verdict = next) {
            next = verdict->next;
            free(verdict);
        }
    }
}
