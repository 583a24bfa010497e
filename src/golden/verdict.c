/* Outliers are counted first. If the allowance covers them they are made equal, as the pixels outside a mask
 * are, and the pictures are measured again, so that no measure needs to know of either. */
#include "golden/verdict.h"

#include "base/util.h"
#include "golden/flip.h"

struct judging {
    struct judged_pair pair;
    struct golden_rules rules;
    struct thread_pool *pool;
    struct golden_result *result;
    struct golden_marks marks; /* these two cover the pair's box */
    float *flip_errors;
};

static size_t box_pixels(const struct judging *judging)
{
    return (size_t)judging->pair.box.width * judging->pair.box.height;
}

static int measure(struct judging *judging, struct error *err)
{
    return golden_measure(&judging->pair.expected, &judging->pair.actual, &judging->rules, judging->pool,
                          widest_vectors(), &judging->result->metrics, judging->marks, err);
}

/* Returns whether it holds. */
static bool apply(struct judging *judging, enum golden_measure measure, double value)
{
    double limit = judging->rules.limits[measure];
    if (!golden_is_finite(&judging->result->metrics))
        value = NAN;
    bool broken = breaks_limit(measure, value, limit);
    judging->result->criteria[measure] = (struct golden_criterion){value, limit, broken};
    return !broken;
}

static int apply_allowance(struct judging *judging, double waived_outliers, struct error *err)
{
    struct golden_result *result = judging->result;
    const struct golden_metrics *metrics = &result->metrics;
    for (enum golden_measure hard = MEASURE_HARD_DELTA_E; hard < MEASURE_COUNT; hard++)
        if ((double)metrics->outliers <= waived_outliers)
            judging->rules.limits[hard] = NAN;
    bool covered = apply(judging, MEASURE_OUTLIERS, (double)metrics->outliers);
    covered &= apply(judging, MEASURE_HARD_DELTA_E, metrics->max_delta_e);
    covered &= apply(judging, MEASURE_HARD_DIFF, metrics->max_diff);
    covered &= apply(judging, MEASURE_HARD_ABS_ERROR, metrics->max_any_abs_error);
    if (!covered || !judging->marks.outliers || !metrics->outliers)
        return PARITY_OK;
    result->forgiven = metrics->outliers;
    if (judging->marks.steps)
        memset(judging->marks.steps, 0, box_pixels(judging));
    return judged_pair_equalise(&judging->pair, judging->marks.outliers, err) ? err->code
                                                                              : measure(judging, err);
}

/* The mean and the largest are those of the judged pixels. */
static int measure_flip(struct judging *judging, bool keeps_errors, struct error *err)
{
    const struct judged_pair *pair = &judging->pair;
    struct golden_result *result = judging->result;
    struct flip_figures figures;
    bool has_gaps = pair->pixels < box_pixels(judging);
    if ((keeps_errors || has_gaps) && !(judging->flip_errors = calloc(box_pixels(judging), sizeof(float))))
        return error_no_memory(err);
    if (flip_measure(&pair->expected, &pair->actual, result->flip.ppd, judging->pool, widest_vectors(),
                     &figures, judging->flip_errors, err))
        return err->code;
    result->flip = (struct golden_flip){figures.mean, figures.max, result->flip.ppd, figures.hdr};
    if (!has_gaps)
        return PARITY_OK;
    result->flip.mean = result->flip.max = 0;
    for (size_t y = 0; y < pair->box.height; y++) {
        for (size_t x = 0; x < pair->box.width; x++) {
            float *error = &judging->flip_errors[y * pair->box.width + x];
            if (!pair->chosen[(pair->box.y + y) * result->width + pair->box.x + x])
                *error = 0;
            result->flip.mean += *error / (double)pair->pixels;
            result->flip.max = MAX(result->flip.max, *error);
        }
    }
    return PARITY_OK;
}

/* From the box to the frame. */
static void move_places(struct golden_metrics *metrics, parity_rect box)
{
    struct pixel_place *places[] = {&metrics->worst, &metrics->changed_min, &metrics->changed_max,
                                    &metrics->nonfinite_expected.first, &metrics->nonfinite_actual.first};
    for (size_t i = 0; i < COUNT_OF(places); i++)
        *places[i] = (struct pixel_place){places[i]->x + box.x, places[i]->y + box.y};
}

static void conclude(struct judging *judging)
{
    struct golden_result *result = judging->result;
    struct golden_metrics *metrics = &result->metrics;
    /* The pixels that a mask leaves out lose nothing, and must not dilute what the others lose. */
    if (result->judged < box_pixels(judging))
        metrics->ssim =
            fmax(-1, 1 - (1 - metrics->ssim) * (double)box_pixels(judging) / (double)result->judged);
    move_places(metrics, judging->pair.box);
    apply(judging, MEASURE_SSIM, metrics->ssim);
    apply(judging, MEASURE_FLIP, result->flip.mean);
    apply(judging, MEASURE_DELTA_E, metrics->max_delta_e);
    apply(judging, MEASURE_DIFF, metrics->max_diff);
    apply(judging, MEASURE_ALPHA_DIFF, metrics->max_alpha_diff);
    apply(judging, MEASURE_CHANGED, (double)metrics->changed);
    apply(judging, MEASURE_ABS_ERROR, metrics->max_abs_error);
    apply(judging, MEASURE_REL_ERROR, metrics->max_rel_error);
    for (enum golden_measure measure = 0; measure < MEASURE_COUNT; measure++)
        if (result->criteria[measure].broken)
            result->verdict = PARITY_FAIL;
}

/* A map of the box, as one of the frame. */
static void *widened(const struct judging *judging, const void *map, size_t item_bytes)
{
    parity_rect box = judging->pair.box;
    size_t width = judging->result->width;
    uint8_t *frame = calloc(width * judging->result->height, item_bytes);
    for (size_t y = 0; frame && y < box.height; y++)
        memcpy(frame + ((box.y + y) * width + box.x) * item_bytes,
               (const uint8_t *)map + y * box.width * item_bytes, box.width * item_bytes);
    return frame;
}

static int hand_over_maps(struct judging *judging, struct golden_maps *maps, struct error *err)
{
    maps->steps = widened(judging, judging->marks.steps, 1);
    maps->flip = judging->flip_errors ? widened(judging, judging->flip_errors, sizeof(float)) : NULL;
    maps->judged = judging->pair.chosen;
    judging->pair.chosen = NULL;
    return maps->steps && (maps->flip || !judging->flip_errors) ? PARITY_OK : error_no_memory(err);
}

static int judge_pair(struct judging *judging, const struct golden_settings *settings,
                      struct golden_maps *maps, struct error *err)
{
    struct golden_result *result = judging->result;
    result->judged = judging->pair.pixels;
    judging->rules =
        golden_rules_for(settings, result->judged, result->inputs[0].half || result->inputs[1].half);
    if ((maps && !(judging->marks.steps = calloc(box_pixels(judging), 1))) ||
        (judging->rules.limits[MEASURE_OUTLIERS] > 0 &&
         !(judging->marks.outliers = calloc(box_pixels(judging), 1))))
        return error_no_memory(err);
    if (measure(judging, err) || apply_allowance(judging, settings->waived_outliers, err))
        return err->code;
    if (!isnan(settings->limits[MEASURE_FLIP]) && golden_is_finite(&result->metrics) &&
        measure_flip(judging, maps != NULL, err))
        return err->code;
    conclude(judging);
    return maps && result->verdict != PARITY_PASS ? hand_over_maps(judging, maps, err) : PARITY_OK;
}

static bool is_black(const struct raster *raster, const uint8_t *chosen)
{
    for (size_t pixel = 0; pixel < (size_t)raster->width * raster->height; pixel++)
        for (unsigned c = 0; c < 3 && (!chosen || chosen[pixel]); c++)
            if (raster_value(raster, pixel, c) != 0)
                return false;
    return true;
}

int golden_judge(const struct raster *expected, const struct raster *actual,
                 const struct golden_settings *settings, const struct golden_selection *selection,
                 struct thread_pool *pool, struct golden_result *result, struct golden_maps *maps,
                 struct error *err)
{
    *result = (struct golden_result){PARITY_PASS,
                                     golden_tier_name(golden_tier_of(settings)),
                                     expected->width,
                                     expected->height,
                                     .flip.ppd = isnan(settings->ppd) ? FLIP_DEFAULT_PPD : settings->ppd,
                                     .inputs = {expected->metadata, actual->metadata}};
    struct judging judging = {.pool = pool, .result = result};
    int code = judged_pair_init(&judging.pair, expected, actual, selection, err);
    result->black = !code && is_black(expected, judging.pair.chosen) && is_black(actual, judging.pair.chosen);
    if (!code)
        code = judge_pair(&judging, settings, maps, err);
    judged_pair_finish(&judging.pair);
    free(judging.marks.steps);
    free(judging.marks.outliers);
    free(judging.flip_errors);
    return code;
}

void golden_maps_finish(struct golden_maps *maps)
{
    free(maps->steps);
    free(maps->flip);
    free(maps->judged);
}
