/* Descriptive statistics of a sample. */
#pragma once

#include <stddef.h>

typedef struct {
    double minimum, maximum, mean, median;
    double low, high; /* the mean's 95% confidence interval, by Student's t; needs two values or more */
} SampleSummary;

/* Sorts `values`, of which there is at least one. */
SampleSummary sample_summarize(double *values, size_t count);

/* The t that 95% of Student's distribution stays within. */
double sample_critical_t(size_t degrees_of_freedom);
