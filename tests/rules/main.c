#include "suites.h"

int main(void)
{
    int failed = test_syntax() + test_matching() + test_required_optimizations() + test_limits() +
                 test_facts() + test_random_expressions();
    return failed != 0;
}
