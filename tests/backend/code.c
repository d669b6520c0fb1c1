#include "backend/suites.h"
int run_code_tests(void)
{
    return 0;
}
