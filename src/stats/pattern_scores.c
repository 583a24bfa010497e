#include "stats/pattern_scores.h"

#include "stats/estimate.h"

#define SATURATION 100 /* the squared z at which a point's say stops growing */
#define LANES 4        /* no more than the margin, into which a row's last may reach */

/* A filter takes a window as one long row. What it makes of the margin's outer part is never used. */
struct scoring {
    const struct fold_window *window;
    const struct pattern_sides *sides;
    size_t pitch, count;
    window_values sum[GROUPS], squares[GROUPS]; /* weighted, of the group's differences */
    window_values step;
    /* Without the held group. */
    window_values difference, middle, noise, variance, floor;
    window_values held, shape, weight, near, far, spare;
};

size_t scoring_bytes(void)
{
    return sizeof(struct scoring);
}

static inline void average_along(float *restrict into, const float *restrict values, size_t count,
                                 size_t step, size_t reach)
{
    size_t edge = reach * step;
    memset(into, 0, edge * sizeof *into);
    memset(into + count - edge, 0, edge * sizeof *into);
    for (size_t i = edge; i < count - edge; i++) {
        float sum = values[i];
        for (size_t k = 1; k <= reach; k++)
            sum += values[i - k * step] + values[i + k * step];
        into[i] = sum * (1.0f / (float)(2 * reach + 1));
    }
}

/* The mean of the square that reaches that far each way. `into` may be `values`. */
static inline void box(struct scoring *at, float *into, const float *values, size_t reach)
{
    average_along(at->spare, values, at->count, 1, reach);
    average_along(into, at->spare, at->count, at->pitch, reach);
}

static void largest_along(float *restrict into, const float *restrict values, size_t count, size_t step)
{
    memcpy(into, values, count * sizeof *into);
    for (size_t i = 2 * step; i < count - 2 * step; i++) {
        float before = MAX(values[i - step], values[i - 2 * step]),
              after = MAX(values[i + step], values[i + 2 * step]);
        float around = MAX(before, after);
        into[i] = MAX(values[i], around);
    }
}

/* One more sample may hit what is brightest nearby. A firefly, being on one side, sets no step. */
static void set_steps(struct scoring *at)
{
    const struct fold_window *window = at->window;
    float per_sample = (float)(1 / at->sides->samples);
    float largest = (float)MIN(at->sides->hearing->question->max_sample / at->sides->unit, WINDOW_LARGEST);
    for (size_t i = 0; i < at->count; i++) {
        float both = MIN(fabsf(window->mean[SIDE_REF][i]), fabsf(window->mean[SIDE_TEST][i]));
        at->step[i] = MAX(both, largest) * per_sample;
    }
    largest_along(at->spare, at->step, at->count, 1);
    largest_along(at->step, at->spare, at->count, at->pitch);
}

static void sum_group(struct scoring *at, size_t group)
{
    float *restrict sum = at->sum[group], *restrict squares = at->squares[group];
    memset(sum, 0, at->count * sizeof *sum);
    memset(squares, 0, at->count * sizeof *squares);
    for (size_t fold = group; fold < at->sides->folds; fold += GROUPS) {
        const float *restrict difference = at->window->difference[fold],
                              weight = (float)at->sides->weights[fold];
        for (size_t i = 0; i < at->count; i++) {
            sum[i] += weight * difference[i];
            squares[i] += weight * difference[i] * difference[i];
        }
    }
}

static void sum_others(float *restrict into, const window_values *groups, size_t held, float scale,
                       size_t count)
{
    const float *a = groups[(held + 1) % GROUPS], *b = groups[(held + 2) % GROUPS],
                *c = groups[(held + 3) % GROUPS];
    for (size_t i = 0; i < count; i++)
        into[i] = (a[i] + b[i] + c[i]) * scale;
}

static inline float beyond(float value, float floor)
{
    float excess = fabsf(value) - floor;
    return copysignf(MAX(excess, 0), value);
}

/* A still side's noise is the same in every fold, so holding some out does not hide it. */
static void allow_for_still_noise(struct scoring *at, float train_weight)
{
    const float *restrict own = at->window->still_variance, lent = (float)at->sides->lent;
    box(at, at->far, own, 2);
    for (size_t i = 0; i < at->count; i++) {
        float variance = MAX(own[i], at->far[i]) * (1 + lent) + lent * train_weight * at->variance[i];
        at->floor[i] += STILL_SIGMAS * sqrtf(variance);
        at->noise[i] += variance;
        at->variance[i] += variance;
    }
}

/* Weights that came from the held folds would hide their fireflies, and bias the score. */
static void hold_out(struct scoring *at, size_t group)
{
    const struct pattern_sides *sides = at->sides;
    float weight = (float)group_weight(sides, group), per_weight = 1 / weight;
    float per_dof = 1 / (float)(sides->folds - group_size(sides, group) - 1);
    sum_others(at->difference, at->sum, group, 1 / (1 - weight), at->count);
    sum_others(at->noise, at->squares, group, 1 / (1 - weight), at->count);
    sum_others(at->middle, at->window->middle, group, 1 / (1 - weight), at->count);
    const float *restrict sum = at->sum[group], *restrict floor = at->window->floor;
    for (size_t i = 0; i < at->count; i++) {
        float spread = at->noise[i] - at->difference[i] * at->difference[i];
        at->noise[i] = MAX(spread, 0) * per_dof;
        at->held[i] = sum[i] * per_weight;
        at->floor[i] = floor[i];
    }
    box(at, at->variance, at->noise, 2);
    for (size_t i = 0; i < at->count; i++)
        at->variance[i] = (at->variance[i] + at->noise[i]) / 2;
    if (sides->noisy_still)
        allow_for_still_noise(at, 1 - weight);
    for (size_t i = 0; i < at->count; i++)
        at->variance[i] += floor[i] * floor[i] + at->step[i] * at->step[i];
}

/* Keeps the difference in `shape` where its surroundings stand above their noise. */
static void learn(struct scoring *at, float noise_share)
{
    for (size_t i = 0; i < at->count; i++) {
        float shape = at->shape[i] = beyond(at->shape[i], at->floor[i]);
        float excess = (shape * shape - noise_share * at->noise[i]) / (noise_share * at->variance[i]);
        at->far[i] = MIN(excess, SATURATION);
    }
    box(at, at->far, at->far, 4);
    for (size_t i = 0; i < at->count; i++) {
        float excess = MAX(at->far[i], 0), shape = at->shape[i];
        at->far[i] = excess * excess / (1 + excess * excess);
        at->weight[i] = at->window->selected[i] * at->far[i] * shape /
                        (at->variance[i] + shape * shape * (1.0f / SATURATION));
    }
}

/* Leaves in `far` what the shape was multiplied by. */
static void weigh_shape(struct scoring *at)
{
    for (size_t i = 0; i < at->count; i++) {
        float shape = at->shape[i] = beyond(at->shape[i], at->floor[i]);
        at->far[i] = at->window->inner[i] / (at->variance[i] + shape * shape * (1.0f / SATURATION));
        at->weight[i] = at->far[i] * shape;
    }
}

typedef float lanes __attribute__((vector_size(4 * LANES), aligned(4), may_alias));
typedef int32_t lane_bits __attribute__((vector_size(4 * LANES)));

static inline lanes at_place(const float *values, size_t i)
{
    return *(const lanes *)(values + i);
}

static inline float total_of(lanes values)
{
    return (values[0] + values[1]) + (values[2] + values[3]);
}

static void project(const struct scoring *at, size_t group, struct template_sums *sums)
{
    const struct fold_window *window = at->window;
    size_t held = group_size(at->sides, group);
    const float *folds[FOLDS / GROUPS];
    for (size_t k = 0; k < FOLDS / GROUPS; k++)
        folds[k] = window->difference[group + MIN(k, held - 1) * GROUPS];
    lanes scores[FOLDS / GROUPS] = {0}, norm = {0}, second = {0}, third = {0}, steps = {0}, floor = {0};
    for (size_t y = WINDOW_MARGIN; y < WINDOW_MARGIN + window->rect.height; y++) {
        for (size_t i = y * at->pitch + WINDOW_MARGIN, end = i + window->rect.width; i < end; i += LANES) {
            lanes weight = at_place(at->weight, i), part = weight * at_place(at->held, i),
                  step = weight * at_place(at->step, i);
            lanes size = (lanes)((lane_bits)weight & INT32_MAX);
            for (size_t k = 0; k < FOLDS / GROUPS; k++)
                scores[k] += weight * at_place(folds[k], i);
            norm += weight * at_place(at->shape, i);
            second += part * part;
            third += part * part * part;
            steps += step * step;
            floor += size * at_place(at->floor, i);
        }
    }
    for (size_t k = 0; k < held; k++)
        sums->scores[k] += total_of(scores[k]);
    sums->norm += total_of(norm);
    sums->second += total_of(second);
    sums->third += total_of(third);
    sums->steps += total_of(steps);
    sums->floor += total_of(floor);
    for (size_t i = 0; at->sides->hearing->question->max_sample > 0 && i < at->count; i++)
        sums->largest = MAX(sums->largest, fabsf(at->weight[i]));
}

static void add_footprint(const struct scoring *at, struct footprint *footprint)
{
    const parity_rect rect = at->window->rect;
    for (uint32_t y = 0; y < rect.height; y++) {
        for (uint32_t x = 0; x < rect.width;) {
            struct spot *spot = footprint_at(footprint, rect.x + x, rect.y + y);
            uint32_t end = MIN(rect.width, ((rect.x + x) | ((1u << footprint->shift) - 1)) + 1 - rect.x);
            float score = 0, squares = 0, brightness = 0;
            for (size_t i = (y + WINDOW_MARGIN) * at->pitch + WINDOW_MARGIN + x; x < end; x++, i++) {
                float part = at->weight[i] * at->held[i];
                score += part;
                squares += part * part;
                brightness += fabsf(at->weight[i]) * (fabsf(at->middle[i]) + fabsf(at->difference[i]) / 2);
            }
            *spot =
                (struct spot){spot->score + score, spot->squares + squares, spot->brightness + brightness};
        }
    }
}

/* A picture that borrows its noise hides its own fireflies, so only where it is the darker side counts. */
static void mind_borrowed(struct scoring *at)
{
    float sign = side_is(at->sides->hearing->ref, PARITY_NOISE_BORROWED) ? 1 : -1;
    for (size_t i = 0; at->sides->lent > 0 && i < at->count; i++)
        at->weight[i] = sign * at->weight[i] > 0 ? at->weight[i] : 0;
}

static void score_learned(struct scoring *at, size_t group, struct pattern_sums *sums)
{
    memcpy(at->shape, at->difference, at->count * sizeof *at->shape);
    learn(at, 1);
    mind_borrowed(at);
    project(at, group, &sums->templates[TEMPLATE_FINE][group]);
    add_footprint(at, &sums->footprint);

    box(at, at->near, at->difference, 1);
    memcpy(at->shape, at->near, at->count * sizeof *at->shape);
    learn(at, 1.0f / 9);
    mind_borrowed(at);
    project(at, group, &sums->templates[TEMPLATE_WIDE][group]);
}

/* It needs the difference, smoothed once, that score_learned leaves in `near`. */
static void score_blur(struct scoring *at, size_t group, struct pattern_sums *sums)
{
    box(at, at->shape, at->middle, 1);
    box(at, at->shape, at->shape, 1);
    box(at, at->near, at->near, 1);
    for (size_t i = 0; i < at->count; i++)
        at->shape[i] -= at->middle[i];
    weigh_shape(at);
    project(at, group, &sums->templates[TEMPLATE_BLUR][group]);
    for (size_t i = 0; i < at->count; i++) {
        at->shape[i] = (at->near[i] - at->difference[i]) / 2;
        at->weight[i] = at->far[i] * at->shape[i];
    }
    project(at, group, &sums->templates[TEMPLATE_ECHO][group]);
}

static void score_shift(struct scoring *at, size_t step, size_t group, struct template_sums *sums)
{
    for (size_t i = step; i < at->count - step; i++)
        at->shape[i] = (at->middle[i - step] - at->middle[i + step]) / 2;
    weigh_shape(at);
    project(at, group, sums);
}

void score_window(const struct fold_window *window, const struct pattern_sides *sides, void *room,
                  struct pattern_sums *sums)
{
    struct scoring *at = room;
    at->window = window;
    at->sides = sides;
    at->pitch = window->pitch;
    at->count = window->count;
    set_steps(at);
    for (size_t group = 0; group < GROUPS; group++)
        sum_group(at, group);
    for (size_t group = 0; group < GROUPS; group++) {
        hold_out(at, group);
        score_learned(at, group, sums);
        if (sides->lent > 0)
            continue;
        score_blur(at, group, sums);
        score_shift(at, 1, group, &sums->templates[TEMPLATE_SHIFT_X][group]);
        score_shift(at, at->pitch, group, &sums->templates[TEMPLATE_SHIFT_Y][group]);
    }
}
