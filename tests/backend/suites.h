#pragma once

int run_program_tests(void);
int run_pass_tests(void);
int run_code_tests(void);
int run_origin_tests(void);
