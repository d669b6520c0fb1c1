/* The built-in rules that z3 cannot prove in full. docs/rules.md lists them. */
#include "opt/prove/prove.h"

const ProveException prove_exceptions[] = {
    {0},
};
