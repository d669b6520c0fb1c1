/* Judges a shader's culling, from Vulkan's rules and in double precision. A triangle that is within a
 * rounding error of a limit may go either way. */
#include "engine.h"

#include "ir/float_bits.h"

#include <math.h>

CullingTally engine_culling_tally;

typedef enum { NO, PERHAPS, YES } Answer;

typedef struct {
    double x[3], y[3], w[3];
} Triangle;

static const double margin = 1e-4;

static Answer is_less(double a, double b, double scale)
{
    return a < b - margin * scale ? YES : a > b + margin * scale ? NO : PERHAPS;
}

static double output(const Element *vertex, LowerSlot slot, unsigned component)
{
    return ir_float_from_bits(vertex->words[slot][component], 32);
}

static Answer is_clipped(const Drawn *drawn)
{
    Answer answer = NO;
    for (unsigned i = 0; i < 8; i++) {
        LowerSlot slot = LOWER_SLOT_DISTANCES0 + i / 4;
        Answer all = YES;
        for (unsigned k = 0; k < 3; k++) {
            double distance =
                drawn->corners[k]->written[slot] >> i % 4 & 1 ? output(drawn->corners[k], slot, i % 4) : 0;
            all = MIN(all, distance < -1e-30 ? YES : distance < 0 ? PERHAPS : NO);
        }
        answer = MAX(answer, all);
    }
    return answer;
}

/* By the determinant of the corners before projection, which needs no care for those behind the eye. */
static Answer faces_away(const Triangle *triangle, uint32_t settings)
{
    double determinant = 0, size = 0;
    for (unsigned i = 0; i < 3; i++) {
        unsigned j = (i + 1) % 3, k = (i + 2) % 3;
        double first = triangle->x[j] * triangle->y[k], second = triangle->x[k] * triangle->y[j];
        determinant += triangle->w[i] * (first - second);
        size += fabs(triangle->w[i]) * (fabs(first) + fabs(second));
    }
    Answer is_counterclockwise = is_less(determinant, 0, size);
    bool is_front = (is_counterclockwise == YES) == !!(settings & AMD_FRONT_IS_COUNTERCLOCKWISE);
    return is_counterclockwise == PERHAPS                           ? PERHAPS
           : settings & (is_front ? AMD_CULL_FRONT : AMD_CULL_BACK) ? YES
                                                                    : NO;
}

static void find_bounds(const double *axis, const double *w, double *low, double *high)
{
    *low = fmin(axis[0] / w[0], fmin(axis[1] / w[1], axis[2] / w[2]));
    *high = fmax(axis[0] / w[0], fmax(axis[1] / w[1], axis[2] / w[2]));
}

static Answer is_outside(const Triangle *triangle)
{
    Answer answer = NO;
    for (unsigned axis = 0; axis < 2; axis++) {
        double low, high;
        find_bounds(axis ? triangle->y : triangle->x, triangle->w, &low, &high);
        answer = MAX(answer, MAX(is_less(high, -1, 1), is_less(1, low, 1)));
    }
    return answer;
}

static Answer is_between_samples(const Triangle *triangle, const DrawSettings *settings)
{
    double precision = ldexp(1, (int8_t)(settings->cull_settings >> AMD_CULL_PRECISION_BIT));
    Answer answer = NO;
    for (unsigned axis = 0; axis < 2 && settings->cull_settings & AMD_CULL_SMALL; axis++) {
        double low, high;
        find_bounds(axis ? triangle->y : triangle->x, triangle->w, &low, &high);
        low = low * settings->viewport[axis] + settings->viewport[2 + axis] - precision;
        high = high * settings->viewport[axis] + settings->viewport[2 + axis] + precision;
        double sample = floor((low + high) / 2) + 0.5, scale = 1 + fabs(sample);
        answer = MAX(answer, MAX(is_less(high, sample, scale), is_less(sample, low, scale)));
    }
    return answer;
}

/* Gives the tally that a certain answer belongs to. */
static Answer must_be_culled(const Drawn *drawn, const DrawSettings *settings, unsigned **tally)
{
    Triangle triangle;
    unsigned ahead = 0;
    for (unsigned i = 0; i < 3; i++) {
        triangle.x[i] = output(drawn->corners[i], LOWER_SLOT_POSITION, 0);
        triangle.y[i] = output(drawn->corners[i], LOWER_SLOT_POSITION, 1);
        triangle.w[i] = output(drawn->corners[i], LOWER_SLOT_POSITION, 3);
        double size = fabs(triangle.x[i]) + fabs(triangle.y[i]), w = fabs(triangle.w[i]);
        if (!(w > 1e-15 && w < 1e15 && size / w < 1e15) || (size && size / w < 1e-15))
            return PERHAPS;
        ahead += triangle.w[i] > 0;
    }
    CullingTally *all = &engine_culling_tally;
    const struct {
        Answer answer;
        unsigned *tally;
    } tests[] = {
        {ahead ? NO : YES, &all->behind},
        {is_clipped(drawn), &all->clipped},
        {faces_away(&triangle, settings->cull_settings), &all->facing_away},
        {ahead == 3 ? is_outside(&triangle) : NO, &all->outside},
        {ahead == 3 ? is_between_samples(&triangle, settings) : NO, &all->between_samples},
    };
    Answer answer = NO;
    *tally = &all->kept;
    for (size_t i = 0; i < ARRAY_SIZE(tests) && answer != YES; i++) {
        answer = MAX(answer, tests[i].answer);
        *tally = answer == YES ? tests[i].tally : *tally;
    }
    return answer;
}

static bool is_same(const Element *a, const Element *b)
{
    return memcmp(a->written, b->written, sizeof a->written) == 0 &&
           memcmp(a->words, b->words, sizeof a->words) == 0;
}

void engine_judge_culling(const Engine *all, const Engine *culled, bool compares_outputs)
{
    const Drawn *kept = culled->drawn.items, *end = kept + culled->drawn.count;
    array_foreach (const Drawn, drawn, &all->drawn) {
        bool is_kept = kept < end && kept->key == drawn->key;
        unsigned *tally = NULL;
        Answer answer = drawn->was_tested ? must_be_culled(drawn, &culled->settings, &tally) : NO;
        /* RADV leaves some triangles to the rasterizer that we cull. */
        if (answer == (is_kept ? YES : NO) && !(is_kept && all->simulation->is_foreign))
            simulator_fail(all->simulation, "triangle %td is %s", drawn - all->drawn.items,
                           is_kept ? "not culled" : "culled, but may be visible");
        if (tally && answer != PERHAPS)
            ++*tally;
        for (unsigned k = 0; k < 3 && is_kept && compares_outputs; k++) {
            if (!is_same(drawn->corners[k], kept->corners[k]) || !is_same(drawn->own, kept->own))
                simulator_fail(all->simulation, "triangle %td changes when others are culled",
                               drawn - all->drawn.items);
        }
        kept += is_kept;
    }
    if (kept != end)
        simulator_fail(all->simulation, "culling makes a new triangle");
}
