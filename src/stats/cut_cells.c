#include "stats/cut_cells.h"

#include <math.h>

#define PLAINLY_SHARED 1.5 /* a ratio of variances that independent pieces seldom show in 16 folds */

struct cutting {
    struct estimate *estimate;
    const struct plane *plane;
    const struct coverage *coverage;
    unsigned folds; /* that hold samples; 0 if too few do */
};

/* One channel of a cell. All are of totals over pixels, and of the selected ones unless they say otherwise.
 */
struct totals {
    double sum, variance, third;
    double pieces;          /* the variance, were the pieces independent */
    double like_whole;      /* the variance, were they correlated as the parts of the whole cell are */
    double whole;           /* the whole cell's standard deviation */
    double inside, outside; /* the most that those of the selected part and of the rest can be */
};

struct part {
    struct totals channels[3];
    double folds[FOLDS];
    double pieces_spread; /* the sum of each piece's spread over the folds */
};

static double spread_over_folds(const struct accumulator *job, const double totals[FOLDS])
{
    double held = 0, mean = 0, m2 = 0;
    for (size_t fold = 0; fold < FOLDS; fold++) {
        if (job->fold_samples[fold] == 0)
            continue;
        struct blend blend = blend_of(held, (double)job->fold_samples[fold]);
        double delta = totals[fold] - mean;
        m2 += delta * delta * blend.gain;
        mean += delta * blend.share;
        held += (double)job->fold_samples[fold];
    }
    return m2;
}

static void sum_folds(const struct plane *plane, const struct level *level, uint32_t x, uint32_t y,
                      struct part *piece)
{
    const struct lattice *lattice = &plane->job->grid.lattice;
    uint32_t side = level->side / lattice->stride;
    uint32_t columns = cell_extent(lattice->columns, side, x), rows = cell_extent(lattice->rows, side, y);
    double totals[FOLDS] = {0};
    /* All folds at once, so that no addition waits for the one before. An empty fold is zero. */
    for (size_t row = (size_t)y * side, end = row + rows; row < end; row++)
        for (size_t point = row * lattice->columns + (size_t)x * side, last = point + columns; point < last;
             point++)
            for (size_t fold = 0; fold < FOLDS; fold++)
                totals[fold] += plane->folds[fold][point];
    memcpy(piece->folds, totals, sizeof totals);
    piece->pieces_spread = spread_over_folds(plane->job, piece->folds);
}

/* The variance of a part's total over the sum of its pieces' variances. */
static double ratio_in_folds(const struct plane *plane, const struct part *part)
{
    double ratio = ratio_or_zero(spread_over_folds(plane->job, part->folds), part->pieces_spread);
    double stride = plane->job->grid.lattice.stride;
    /* A sparse lattice averages less of the pixels' own noise away, which dilutes what they share. */
    return ratio + (stride * stride - 1) * MAX(0, ratio - PLAINLY_SHARED);
}

/* Sums over a cell's children, of one channel's totals and of what gives their correlation. */
struct joined {
    struct totals sums;
    double whole_squares, like_whole_roots;
};

static void join(struct joined *joined, const struct totals *child)
{
    struct totals *sums = &joined->sums;
    sums->sum += child->sum;
    sums->variance += child->variance;
    sums->third += child->third;
    sums->pieces += child->pieces;
    sums->like_whole += child->like_whole;
    sums->whole += child->whole;
    sums->inside += child->inside;
    sums->outside += child->outside;
    joined->whole_squares += child->whole * child->whole;
    joined->like_whole_roots += sqrt(child->like_whole);
}

/* The folds see just the selected part, but in grey; the whole cell sees each channel, but a lamp that is
 * left out can drown the rest. So the larger counts. Whatever the correlation, standard deviations at most
 * add. */
static struct totals cut_totals(const struct cutting *cutting, const struct joined *joined, double whole,
                                double fold_ratio)
{
    const struct accumulator *job = cutting->plane->job;
    struct totals sums = joined->sums, cut = sums;
    double correlation =
        ratio_or_zero(whole * whole - joined->whole_squares, sums.whole * sums.whole - joined->whole_squares);
    double crossed = joined->like_whole_roots * joined->like_whole_roots - sums.like_whole;
    cut.like_whole = MAX(0, sums.like_whole + MIN(correlation, 1) * crossed);
    cut.whole = whole;
    cut.inside = MIN(sums.inside, whole + sums.outside);
    cut.outside = MIN(sums.outside, whole + sums.inside);
    cut.variance = cut.inside * cut.inside;
    if (is_picture(job) && !job->noise.has_spread)
        cut.variance = sums.pieces;
    else if (cutting->folds)
        cut.variance = MIN(cut.variance, MAX(sums.pieces * fold_ratio, cut.like_whole));
    double together = MAX(1, ratio_or_zero(cut.variance, sums.variance));
    cut.third *= together * together;
    return cut;
}

/* NOLINTNEXTLINE(misc-no-recursion): once for each level */
static struct part part_of(const struct cutting *cutting, const struct level *level, size_t cell)
{
    struct estimate *estimate = cutting->estimate;
    uint32_t x = (uint32_t)((cell - level->first) % level->columns),
             y = (uint32_t)((cell - level->first) / level->columns);
    double pixels = cutting->coverage->pixels[cell], all = cell_pixels(cutting->coverage->grid, level, x, y);
    struct part part = {0};
    if (pixels == 0 || pixels == all) {
        for (size_t c = 0, i = 3 * cell; c < 3; c++, i++) {
            double whole = sqrt(estimate->variance[i]) * all, variance = whole * whole;
            part.channels[c] = pixels == 0 ? (struct totals){.whole = whole, .outside = whole}
                                           : (struct totals){estimate->mean[i] * all,
                                                             variance,
                                                             estimate->third[i] * all * all * all,
                                                             variance,
                                                             variance,
                                                             whole,
                                                             whole};
        }
        if (pixels > 0 && cutting->folds)
            sum_folds(cutting->plane, level, x, y, &part);
        return part;
    }

    struct joined joined[3] = {0};
    size_t children[4];
    for (int k = cell_children(level - 1, x, y, children); k-- > 0;) {
        struct part child = part_of(cutting, level - 1, children[k]);
        for (size_t c = 0; c < 3; c++)
            join(&joined[c], &child.channels[c]);
        for (size_t fold = 0; fold < FOLDS; fold++)
            part.folds[fold] += child.folds[fold];
        part.pieces_spread += child.pieces_spread;
    }
    double fold_ratio = ratio_in_folds(cutting->plane, &part);
    for (size_t c = 0, i = 3 * cell; c < 3; c++, i++) {
        struct totals cut = cut_totals(cutting, &joined[c], sqrt(estimate->variance[i]) * all, fold_ratio);
        part.channels[c] = cut;
        estimate->mean[i] = cut.sum / pixels;
        estimate->variance[i] = cut.variance / (pixels * pixels);
        estimate->third[i] = cut.third / (pixels * pixels * pixels);
        if (cutting->folds && cut.variance < cut.inside * cut.inside)
            estimate->dof[i] = MIN(estimate->dof[i], cutting->folds - 1);
    }
    return part;
}

void set_cut_cells(struct estimate *estimate, const struct plane *plane, const struct coverage *coverage)
{
    if (coverage->everything)
        return;
    unsigned folds = 0;
    for (size_t fold = 0; fold < FOLDS; fold++)
        folds += plane->job->fold_samples[fold] > 0;
    struct cutting cutting = {estimate, plane, coverage, folds < SEQUENTIAL_MIN_PUSHES ? 0 : folds};
    part_of(&cutting, coverage->grid->levels + coverage->top, coverage->whole);
}
