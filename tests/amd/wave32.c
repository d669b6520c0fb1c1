/* navi21 in wave32, which no target offers. */
#include "wave.h"

#include "compiler.h"

const Target *navi21_target(void)
{
    return compiler_find_target("navi21");
}

const Target *wave32_target(void)
{
    static AmdChip chip;
    static Target target;
    chip = *(const AmdChip *)navi21_target()->chip;
    chip.wave_size = 32;
    target = *navi21_target();
    target.chip = &chip;
    return &target;
}
