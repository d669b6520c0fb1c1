/* Our generators' figures beside a real driver's, for the shaders that one log has from both. */
#pragma once

#include "record/json.h"
#include "report/report.h"

typedef struct {
    const ReportShader *shader; /* the driver's */
    const RecordProgram *ours;
    double distance; /* in instructions: 0 if they are equal */
} PredictedShader;

typedef struct {
    const VkrefitStatistic *statistic;
    uint64_t ours, drivers; /* totals */
    double median_error;    /* signed, as a fraction of the driver's figure */
    double share_within;    /* PREDICTION_TOLERANCE_PERCENT */
    double order;           /* Spearman's rank correlation; NaN if one side has only one value */
} PredictedFigure;

#define PREDICTION_TOLERANCE_PERCENT 10

typedef struct {
    const ReportTarget *generator, *driver;
    bool is_same_chip;
    ARRAY(PredictedShader) shaders; /* the furthest off first */
    ARRAY(PredictedFigure) figures; /* cost first, then instructions */
} Prediction;

typedef ARRAY(Prediction) Predictions;

/* One for each driver that has a generator of its family beside it. None for a comparison. */
Predictions predictions_of(Arena *arena, const Report *report);
/* For formats with little room: drivers_notes(), and then each prediction in one sentence. */
Strings predictions_with_notes(Arena *arena, const Report *report);
void predictions_print(Report *report, FILE *stream);
/* The members of an open object. */
void prediction_put_json(JsonWriter *json, const Report *report, const Prediction *prediction);
