#pragma once

/* Returns how many tests failed. */
int foz_run_tests(void);
