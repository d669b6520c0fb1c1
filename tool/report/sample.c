#include "report/sample.h"

#include "util/arena.h"

#include <math.h>
#include <stdlib.h>

/* P(|T| <= sqrt(degrees) * tan(angle)): Abramowitz and Stegun, 26.7.3 and 26.7.4. */
static double probability_within(double angle, size_t degrees)
{
    double cosine = cos(angle), sum = 0;
    double term = degrees % 2 ? cosine : 1;
    for (size_t power = degrees % 2; power + 2 <= degrees; power += 2) {
        sum += term;
        term *= cosine * cosine * (double)(power + 1) / (double)(power + 2);
    }
    return degrees % 2 ? (angle + sin(angle) * sum) * 2 / M_PI : sin(angle) * sum;
}

double sample_critical_t(size_t degrees_of_freedom)
{
    /* It lies between the values for the normal distribution and for one degree. */
    double low = 1.9, high = 12.8;
    while (high - low > 1e-7) {
        double t = (low + high) / 2;
        double angle = atan(t / sqrt((double)degrees_of_freedom));
        *(probability_within(angle, degrees_of_freedom) < 0.95 ? &low : &high) = t;
    }
    return (low + high) / 2;
}

static int compare_values(const void *first, const void *second)
{
    return ORDER(*(const double *)first, *(const double *)second);
}

SampleSummary sample_summarize(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_values);
    SampleSummary summary = {values[0], values[count - 1],
                             .median = (values[(count - 1) / 2] + values[count / 2]) / 2};
    for (size_t i = 0; i < count; i++)
        summary.mean += values[i];
    summary.mean /= (double)count;
    if (count < 2)
        return summary;

    double squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += (values[i] - summary.mean) * (values[i] - summary.mean);
    double margin = sample_critical_t(count - 1) * sqrt(squares / (double)(count - 1) / (double)count);
    summary.low = summary.mean - margin;
    summary.high = summary.mean + margin;
    return summary;
}
