#include "backend/suites.h"

int main(void)
{
    return run_program_tests() + run_pass_tests() + run_code_tests() + run_origin_tests() != 0;
}
