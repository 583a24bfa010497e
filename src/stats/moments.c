#include "stats/moments.h"

#include <math.h>

struct blend blend_of(double held, double added)
{
    double share = added / (held + added);
    return (struct blend){.share = share, .gain = held * share};
}

void weights_add(struct weights *weights, uint64_t weight)
{
    weights_merge(weights, &(struct weights){1, weight, weight, 1 / (double)weight});
}

void weights_merge(struct weights *into, const struct weights *other)
{
    if (other->count == 0)
        return;
    into->least = into->count ? MIN(into->least, other->least) : other->least;
    into->count += other->count;
    into->total += other->total;
    into->reciprocals += other->reciprocals;
}

bool weights_are_lopsided(const struct weights *weights)
{
    return (double)weights->total * weights->reciprocals >
           8 * (double)weights->count * (double)weights->count;
}

struct spread_scales spread_of_pushes(const struct weights *weights)
{
    double count = (double)weights->count, total = (double)weights->total;
    /* M3 is expected to come mostly from the lightest pushes, but very light ones meet no rare event. */
    double reciprocals = weights_are_lopsided(weights) ? count * count / total : weights->reciprocals;
    return (struct spread_scales){count < 2 ? NAN : 1 / ((count - 1) * total),
                                  1 / ((reciprocals - (3 * count - 2) / total) * total * total), count - 1,
                                  total / (double)weights->least};
}

static void add_run(double *restrict mean, double *restrict m2, double *restrict m3,
                    const double *restrict sums, size_t values, double pixels, struct blend blend)
{
    double skew_gain = blend.gain * (1 - 2 * blend.share);
    for (size_t i = 0; i < values; i++) {
        double delta = sums[i] / pixels - mean[i];
        m3[i] += delta * (delta * delta * skew_gain - 3 * blend.share * m2[i]);
        m2[i] += delta * delta * blend.gain;
        mean[i] += delta * blend.share;
    }
}

void moments_add_row(const struct moments *moments, const struct grid *grid, const struct level *level,
                     uint32_t y, const double *sums, const double *pixels, struct blend blend)
{
    for (uint32_t x = 0, run; x < level->columns; x += run) {
        /* All but a row's last cell are of one size. */
        run = pixels || x + 1 == level->columns ? 1 : level->columns - 1;
        size_t cell = cell_at(level, x, y), i = 3 * cell;
        double count = pixels ? pixels[cell] : cell_pixels(grid, level, x, y);
        if (count > 0)
            add_run(moments->mean + i, moments->m2 + i, moments->m3 + i, sums + i, 3 * (size_t)run, count,
                    blend);
    }
}

void moments_merge(const struct moments *into, const struct moments *other, size_t values, struct blend blend)
{
    double kept = 1 - blend.share;
    for (size_t i = 0; i < values; i++) {
        double delta = other->mean[i] - into->mean[i];
        into->m3[i] += other->m3[i] + delta * delta * delta * blend.gain * (kept - blend.share) +
                       3 * delta * (kept * other->m2[i] - blend.share * into->m2[i]);
        into->m2[i] += other->m2[i] + delta * delta * blend.gain;
        into->mean[i] += delta * blend.share;
    }
}
