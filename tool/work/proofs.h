/* Proves rules on all cores, and prints each verdict. */
#pragma once

#include "base/strings.h"

#include <stdio.h>

#define PROOF_DEFAULT_TIMEOUT 60

typedef struct {
    const VkrefitRuleFile *files; /* none: the built-in rules */
    size_t file_count;
    Strings only, except; /* patterns of names */
    uint32_t timeout;     /* in seconds, for each query */
    uint32_t threads;
    FILE *stream;
} ProofRequest;

/* Returns the exit status of `vkrefit prove`. */
int proofs_run(const ProofRequest *request);
