/* A shader that writes to memory is tested after it has run, so it would count hidden fragments. Asking for
 * early tests mends that, but also writes depth and counts samples before the shader has had its say. */
#include "counters.h"

const char *early_tests_obstacle(uint32_t effects, unsigned on, bool has_query)
{
    if (effects & VKREFIT_EFFECT_DEPTH_EXPORT)
        return "the shader writes depth or stencil";
    if (effects & VKREFIT_EFFECT_STORAGE_WRITE)
        return "the shader writes to memory";
    bool writes = (on & FRAGMENT_DEPTH_TEST && on & FRAGMENT_DEPTH_WRITE) ||
                  (on & FRAGMENT_STENCIL_TEST && on & FRAGMENT_STENCIL_WRITE);
    if (!writes && !has_query)
        return NULL;
    if (effects & VKREFIT_EFFECT_DISCARD)
        return writes ? "the shader discards, and depth or stencil is written"
                      : "the shader discards during a query";
    if (effects & VKREFIT_EFFECT_SAMPLE_MASK)
        return writes ? "the shader writes the sample mask, and depth or stencil is written"
                      : "the shader writes the sample mask during a query";
    if (on & FRAGMENT_ALPHA_TO_COVERAGE)
        return writes ? "alpha to coverage is on, and depth or stencil is written"
                      : "alpha to coverage is on during a query";
    if (writes && (effects & VKREFIT_EFFECT_ATTACHMENT_READ || on & FRAGMENT_DEPTH_FEEDBACK))
        return "the shader may read the depth or stencil that is written";
    return NULL;
}

TestOrder early_tests_choose(uint32_t effects, FragmentTests tests)
{
    unsigned possible = tests.on | tests.dynamic | (FRAGMENT_ALL_TESTS & ~tests.known);
    if (!early_tests_obstacle(effects, possible, true))
        return TESTS_EARLY;
    bool can_gain = possible & FRAGMENT_CAN_HIDE && !early_tests_obstacle(effects, tests.on, false);
    return can_gain ? TESTS_BY_DRAW : TESTS_LATE;
}
