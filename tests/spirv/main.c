#include "suites.h"

int main(void)
{
    return run_bad_input_tests() + run_ir_tests() + run_round_trip_tests() + run_specialization_tests() +
           run_extension_tests() + run_fast_math_tests() + run_placement_tests() + run_pipeline_tests() +
           run_corpus_tests();
}
