#include "suites.h"

int main(void)
{
    return test_folding_against_smt() + test_folding_against_lavapipe() != 0;
}
