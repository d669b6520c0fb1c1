/* Tells what the chip lacks from what vkrefit lacks. A chip has what Turnip offers on it. */
#include "adreno/assess.h"
#include "adreno/chip.h"

const char *adreno_explain_refusal(const Target *target, LowerFeature feature)
{
    const AdrenoChip *chip = target->chip;
    bool has_it = feature == LOWER_FEATURE_DENSITY_MAPS || feature == LOWER_FEATURE_CLOCKS ||
                  (feature == LOWER_FEATURE_INT64_IMAGES && chip->has_wide_atomics) ||
                  (feature == LOWER_FEATURE_RAY_QUERIES && chip->generation >= ADRENO_A7XX);
    if (feature == LOWER_FEATURE_OTHER)
        return NULL;
    return has_it ? "which the chip has but vkrefit lacks" : "which the chip lacks";
}
