/* The formats that tell a gate's result too. `gate` is NULL if there is none. */
#pragma once

#include "report/gate.h"

void report_print_markdown(Report *report, const Gate *gate, FILE *stream);
void report_print_json(Report *report, const Gate *gate, FILE *stream);
