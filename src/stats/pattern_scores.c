#include "stats/pattern_scores.h"

#include "stats/estimate.h"

#define SATURATION 100  /* the squared z at which a point's say stops growing */
#define STILL_SIGMAS 3  /* of a still side's noise, which never counts */
#define STANDS_OUT 0.25 /* a gain that noise alone seldom gives */
#define LEAST_VARIANCE 1e-200

/* A filter takes a window as one long row. What it makes of the margin's outer part is never used. */
struct scoring {
    const struct window *window;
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

static inline void average_along(double *restrict into, const double *restrict values, size_t count,
                                 size_t step, size_t reach)
{
    size_t edge = reach * step;
    memset(into, 0, edge * sizeof *into);
    memset(into + count - edge, 0, edge * sizeof *into);
    for (size_t i = edge; i < count - edge; i++) {
        double sum = values[i];
        for (size_t k = 1; k <= reach; k++)
            sum += values[i - k * step] + values[i + k * step];
        into[i] = sum * (1.0 / (double)(2 * reach + 1));
    }
}

/* The mean of the square that reaches that far each way. `into` may be `values`. */
static inline void box(struct scoring *at, double *into, const double *values, size_t reach)
{
    average_along(at->spare, values, at->count, 1, reach);
    average_along(into, at->spare, at->count, at->pitch, reach);
}

static void largest_along(double *restrict into, const double *restrict values, size_t count, size_t step)
{
    memcpy(into, values, count * sizeof *into);
    for (size_t i = 2 * step; i < count - 2 * step; i++) {
        double before = MAX(values[i - step], values[i - 2 * step]),
               after = MAX(values[i + step], values[i + 2 * step]);
        double around = MAX(before, after);
        into[i] = MAX(values[i], around);
    }
}

/* One more sample may hit what is brightest nearby. A firefly, being on one side, sets no step. */
static void set_steps(struct scoring *at)
{
    const struct window *window = at->window;
    double largest = at->sides->hearing->question->max_sample, per_sample = 1 / at->sides->samples;
    for (size_t i = 0; i < at->count; i++) {
        double both = MIN(fabs(window->mean[SIDE_REF][i]), fabs(window->mean[SIDE_TEST][i]));
        at->step[i] = MAX(both, largest) * per_sample;
    }
    largest_along(at->spare, at->step, at->count, 1);
    largest_along(at->step, at->spare, at->count, at->pitch);
}

static void sum_group(struct scoring *at, size_t group)
{
    double *restrict sum = at->sum[group], *restrict squares = at->squares[group];
    memset(sum, 0, at->count * sizeof *sum);
    memset(squares, 0, at->count * sizeof *squares);
    for (size_t fold = group; fold < at->sides->folds; fold += GROUPS) {
        const double *restrict difference = at->window->difference[fold], weight = at->sides->weights[fold];
        for (size_t i = 0; i < at->count; i++) {
            sum[i] += weight * difference[i];
            squares[i] += weight * difference[i] * difference[i];
        }
    }
}

static void sum_others(double *restrict into, const window_values *groups, size_t held, double scale,
                       size_t count)
{
    const double *a = groups[(held + 1) % GROUPS], *b = groups[(held + 2) % GROUPS],
                 *c = groups[(held + 3) % GROUPS];
    for (size_t i = 0; i < count; i++)
        into[i] = (a[i] + b[i] + c[i]) * scale;
}

static inline double beyond(double value, double floor)
{
    double excess = fabs(value) - floor;
    return copysign(MAX(excess, 0), value);
}

/* A still side's noise is the same in every fold, so holding some out does not hide it. */
static void allow_for_still_noise(struct scoring *at, double train_weight)
{
    const double *restrict own = at->window->still_variance, lent = at->sides->lent;
    box(at, at->far, own, 2);
    for (size_t i = 0; i < at->count; i++) {
        double variance = MAX(own[i], at->far[i]) * (1 + lent) + lent * train_weight * at->variance[i];
        at->floor[i] += STILL_SIGMAS * sqrt(variance);
        at->noise[i] += variance;
        at->variance[i] += variance;
    }
}

/* Weights that came from the held folds would hide their fireflies, and bias the score. */
static void hold_out(struct scoring *at, size_t group)
{
    const struct pattern_sides *sides = at->sides;
    double weight = group_weight(sides, group), per_weight = 1 / weight;
    double per_dof = 1 / (double)(sides->folds - group_size(sides, group) - 1);
    sum_others(at->difference, at->sum, group, 1 / (1 - weight), at->count);
    sum_others(at->noise, at->squares, group, 1 / (1 - weight), at->count);
    sum_others(at->middle, at->window->middle, group, 1 / (1 - weight), at->count);
    const double *restrict sum = at->sum[group], *restrict floor = at->window->floor;
    for (size_t i = 0; i < at->count; i++) {
        double spread = at->noise[i] - at->difference[i] * at->difference[i];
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
        at->variance[i] += floor[i] * floor[i] + at->step[i] * at->step[i] + LEAST_VARIANCE;
}

/* Keeps the difference in `shape` where its surroundings stand above their noise, and leaves the gain in
 * `far`. */
static void learn(struct scoring *at, double noise_share)
{
    for (size_t i = 0; i < at->count; i++) {
        double shape = at->shape[i] = beyond(at->shape[i], at->floor[i]);
        double excess = (shape * shape - noise_share * at->noise[i]) / (noise_share * at->variance[i]);
        at->far[i] = MIN(excess, SATURATION);
    }
    box(at, at->far, at->far, 4);
    for (size_t i = 0; i < at->count; i++) {
        double excess = MAX(at->far[i], 0), shape = at->shape[i];
        at->far[i] = excess * excess / (1 + excess * excess);
        at->weight[i] = at->window->selected[i] * at->far[i] * shape /
                        (at->variance[i] + shape * shape * (1.0 / SATURATION));
    }
}

/* Leaves in `far` what the shape was multiplied by. */
static void weigh_shape(struct scoring *at)
{
    for (size_t i = 0; i < at->count; i++) {
        double shape = beyond(at->shape[i], at->floor[i]);
        at->far[i] = at->window->inner[i] / (at->variance[i] + shape * shape * (1.0 / SATURATION));
        at->weight[i] = at->far[i] * shape;
    }
}

typedef double lanes __attribute__((vector_size(8 * 2), aligned(8), may_alias));

static inline lanes at_place(const double *values, size_t i)
{
    return *(const lanes *)(values + i);
}

static inline double total_of(lanes values)
{
    return values[0] + values[1];
}

static void project(const struct scoring *at, size_t group, struct template_sums *sums)
{
    const struct window *window = at->window;
    size_t held = group_size(at->sides, group);
    const double *folds[FOLDS / GROUPS];
    for (size_t k = 0; k < FOLDS / GROUPS; k++)
        folds[k] = window->difference[group + MIN(k, held - 1) * GROUPS];
    lanes scores[FOLDS / GROUPS] = {0}, norm = {0}, second = {0}, third = {0}, steps = {0}, floor = {0};
    double largest = 0;
    for (size_t y = WINDOW_MARGIN; y < WINDOW_MARGIN + window->rect.height; y++) {
        for (size_t i = y * at->pitch + WINDOW_MARGIN, end = i + window->rect.width; i < end; i += 2) {
            lanes weight = at_place(at->weight, i), part = weight * at_place(at->held, i),
                  step = weight * at_place(at->step, i);
            lanes size = {fabs(weight[0]), fabs(weight[1])};
            for (size_t k = 0; k < FOLDS / GROUPS; k++)
                scores[k] += weight * at_place(folds[k], i);
            norm += weight * at_place(at->variance, i) * weight;
            second += part * part;
            third += part * part * part;
            steps += step * step;
            floor += size * at_place(at->floor, i);
            largest = MAX(largest, MAX(size[0], size[1]));
        }
    }
    for (size_t k = 0; k < held; k++)
        sums->scores[k] += total_of(scores[k]);
    sums->norm += total_of(norm);
    sums->second += total_of(second);
    sums->third += total_of(third);
    sums->steps += total_of(steps);
    sums->floor += total_of(floor);
    sums->largest = MAX(sums->largest, largest);
}

static void add_footprint(const struct scoring *at, struct footprint *footprint)
{
    const parity_rect rect = at->window->rect;
    for (size_t y = 0; y < rect.height; y++) {
        for (size_t x = 0, i = (y + WINDOW_MARGIN) * at->pitch + WINDOW_MARGIN; x < rect.width; x++, i++) {
            double gain = at->far[i] * at->window->selected[i], column = (double)(rect.x + x),
                   row = (double)(rect.y + y);
            if (gain < STANDS_OUT)
                continue;
            double size = fabs(at->middle[i]) + fabs(at->difference[i]) / 2;
            footprint->total += gain;
            footprint->x += gain * column;
            footprint->y += gain * row;
            footprint->xx += gain * column * column;
            footprint->yy += gain * row * row;
            footprint->difference += gain * at->difference[i] * at->held[i] / at->variance[i];
            footprint->brightness += gain * size * size / at->variance[i];
        }
    }
}

/* A picture that borrows its noise hides its own fireflies, so only where it is the darker side counts. */
static void mind_borrowed(struct scoring *at)
{
    double sign = side_is(at->sides->hearing->ref, PARITY_NOISE_BORROWED) ? 1 : -1;
    for (size_t i = 0; at->sides->lent > 0 && i < at->count; i++)
        at->weight[i] = sign * at->weight[i] > 0 ? at->weight[i] : 0;
}

static void score_learned(struct scoring *at, size_t group, struct pattern_sums *sums)
{
    memcpy(at->shape, at->difference, at->count * sizeof *at->shape);
    learn(at, 1);
    mind_borrowed(at);
    project(at, group, &sums->templates[TEMPLATE_FINE][group]);
    if (group == 0)
        add_footprint(at, &sums->footprint);

    box(at, at->near, at->difference, 1);
    memcpy(at->shape, at->near, at->count * sizeof *at->shape);
    learn(at, 1.0 / 9);
    mind_borrowed(at);
    project(at, group, &sums->templates[TEMPLATE_WIDE][group]);
}

/* It needs the smoothed difference that score_learned leaves in `near`. */
static void score_blur(struct scoring *at, size_t group, struct pattern_sums *sums)
{
    box(at, at->shape, at->middle, 1);
    for (size_t i = 0; i < at->count; i++)
        at->shape[i] -= at->middle[i];
    weigh_shape(at);
    project(at, group, &sums->templates[TEMPLATE_BLUR][group]);
    for (size_t i = 0; i < at->count; i++)
        at->weight[i] = at->far[i] * (at->near[i] - at->difference[i]) / 2;
    project(at, group, &sums->templates[TEMPLATE_ECHO][group]);
}

static void score_shift(struct scoring *at, size_t step, size_t group, struct template_sums *sums)
{
    for (size_t i = step; i < at->count - step; i++)
        at->shape[i] = (at->middle[i - step] - at->middle[i + step]) / 2;
    weigh_shape(at);
    project(at, group, sums);
}

void score_window(const struct window *window, const struct pattern_sides *sides, void *room,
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
