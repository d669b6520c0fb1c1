/* Modules that the validator rejects. */
#include "suites.h"

int main(void)
{
    return run_edit_tests() + run_pipeline_tests();
}
