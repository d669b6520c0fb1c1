/* Usage: test_layer [PATTERN], where the pattern chooses tests by name. */
#include "suites.h"

int main(int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    shaders_set_up();
    int failures = test_loading() + test_pipelines() + test_libraries() + test_substitution() +
                   test_survival() + test_cache() + test_settings() + test_executables() + test_lavapipe() +
                   test_stress();
    return failures != 0;
}
