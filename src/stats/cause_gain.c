/* A gain is fitted to the cells. Lost light that is spread widely looks much like one, so it must also hold
 * in each kind of place: dim and bright, of each colour, and each part of the picture. */
#include "stats/cause_search.h"
#include "stats/estimate.h"

#define ROUNDS 3
#define LEAST_SHARE 0.9 /* of the difference */
#define SURE_SHARE 0.97 /* the same, where something speaks against a gain */
#define NOISE_SCATTER 5 /* of one squared sample, over its mean */
#define LOST_PATHS 15   /* the most noise that they take, over their light */
#define MOST_NOISE_LOST 0.5
#define LARGE_GAIN 0.25
#define LAMP 30       /* times what is dark */
#define GROUPS 9      /* of cells, at most */
#define SAME_ERRORS 3 /* factors that are closer are taken for one */
#define NAME_ERRORS 3
#define NAME_SLACK 0.001 /* for rounding */
#define NAME_WIDEST 0.02 /* wider bounds single nothing out */

static const struct {
    double value;
    const char *name, *inverse;
} names[] = {
    {M_PI, "π", "1/π"},       {2 * M_PI, "2π", "1/(2π)"},  {4 * M_PI, "4π", "1/(4π)"},
    {M_PI / 2, "π/2", "2/π"}, {M_PI * M_PI, "π²", "1/π²"}, {2, "2", "1/2"},
    {4, "4", "1/4"},          {255, "255", "1/255"},       {-1, "-1", "-1"},
};

struct gain {
    double factor[3], error[3];
    double mean, mean_error; /* over the channels that are not black */
    double *weights;         /* three to a cell */
    double totals[3];        /* of the reference, by those weights */
};

/* A large gain in the materials spares the lamps that are seen directly. They hold none of the difference. */
static bool is_spared_lamp(const struct evidence *evidence, const double factor[3], const struct spot *spot)
{
    double change = fabs(grey_of(factor) - 1), ref = grey_of(spot->of[SIDE_REF].mean),
           test = grey_of(spot->of[SIDE_TEST].mean);
    return change > LARGE_GAIN && MIN(ref, test) > LAMP * evidence->dark &&
           fabs(test - ref) < change * ref / 2;
}

static double left_by(const struct gain *gain, const struct spot *cell, size_t c)
{
    return cell->of[SIDE_TEST].mean[c] - gain->factor[c] * cell->of[SIDE_REF].mean[c];
}

static double noise_left(const struct gain *gain, const struct view *cells, const struct spot *cell, size_t c)
{
    return cells->noise_factor[SIDE_TEST] * cell->of[SIDE_TEST].variance[c] +
           cells->noise_factor[SIDE_REF] * cell->of[SIDE_REF].variance[c] * gain->factor[c] * gain->factor[c];
}

/* Both sides' estimate of the test, with that share for the test's own. */
static struct reading blend_sides(const struct gain *gain, const struct spot *cell, double share)
{
    struct reading blend;
    for (size_t c = 0; c < 3; c++) {
        double rest = (1 - share) * gain->factor[c];
        blend.mean[c] = rest * cell->of[SIDE_REF].mean[c] + share * cell->of[SIDE_TEST].mean[c];
        blend.variance[c] =
            rest * rest * cell->of[SIDE_REF].variance[c] + share * share * cell->of[SIDE_TEST].variance[c];
    }
    return blend;
}

/* A factor is the ratio of two means with the same weights, so noise in the reference does not shrink it. */
static void refine(const struct evidence *evidence, struct gain *gain)
{
    const struct view *cells = &evidence->cells;
    double scatter = LEAST_NOISE * LEAST_NOISE, tests[3] = {0};
    for (const struct spot *cell = cells->spots; cell < cells->spots + cells->count; cell++) {
        for (size_t c = 0; c < 3; c++) {
            double left = left_by(gain, cell, c), level = blend_sides(gain, cell, 0.5).mean[c];
            scatter += ratio_or_zero(left * left, left * left + level * level) / (12 * (double)cells->count);
        }
    }
    memset(gain->totals, 0, sizeof gain->totals);
    for (size_t i = 0; i < cells->count; i++) {
        const struct spot *cell = &cells->spots[i];
        struct reading blend = blend_sides(gain, cell, evidence->test_share);
        bool spared = is_spared_lamp(evidence, gain->factor, cell);
        for (size_t c = 0; c < 3; c++) {
            double mean = blend.mean[c], dark = evidence->dark * MIN(1, fabs(gain->factor[c]));
            double weight = ratio_or_zero(gain->factor[c] < 0 ? -mean : mean,
                                          blend.variance[c] + scatter * (mean * mean + dark * dark));
            weight = gain->weights[3 * i + c] = spared ? 0 : weight;
            gain->totals[c] += weight * cell->of[SIDE_REF].mean[c];
            tests[c] += weight * cell->of[SIDE_TEST].mean[c];
        }
    }
    for (size_t c = 0; c < 3; c++)
        if (gain->totals[c] > 0)
            gain->factor[c] = tests[c] / gain->totals[c];
}

/* Noise that neighbours share may be shared by the whole picture, where no cell's scatter shows it. */
static double shared_variance(const struct evidence *evidence, size_t channel)
{
    double relative = 0;
    for (enum side side = 0; side < 2; side++) {
        const struct plane *plane = evidence->sides.of[side].noise;
        if (evidence->cells.noise_factor[side] <= 1)
            continue;
        size_t whole = 3 * (plane->job->grid.cells - 1) + channel;
        relative += ratio_or_zero(plane->cells.m2[whole] * accumulator_spread(plane->job).variance,
                                  plane->cells.mean[whole] * plane->cells.mean[whole]);
    }
    return relative;
}

/* Each is the larger of what the cells' noise and their scatter give. */
static void find_errors(const struct evidence *evidence, struct gain *gain)
{
    const struct view *cells = &evidence->cells;
    double scatter[3] = {0}, noise[3] = {0}, joint = 0, apart = 0, lit = 0, sum = 0, shared = 0;
    for (size_t i = 0; i < cells->count; i++) {
        double together = 0;
        for (size_t c = 0; c < 3; c++) {
            double weight = ratio_or_zero(gain->weights[3 * i + c], gain->totals[c]);
            double pull = weight * left_by(gain, &cells->spots[i], c);
            scatter[c] += pull * pull;
            noise[c] += weight * weight * noise_left(gain, cells, &cells->spots[i], c);
            together += pull;
        }
        joint += together * together;
    }
    for (size_t c = 0; c < 3; c++) {
        double whole = shared_variance(evidence, c) * gain->factor[c] * gain->factor[c];
        gain->error[c] = sqrt(MAX(MAX(scatter[c], noise[c]), whole));
        apart += noise[c];
        shared = MAX(shared, whole);
        lit += gain->totals[c] > 0 || gain->factor[c] == 0;
        sum += gain->totals[c] > 0 ? gain->factor[c] : 0;
    }
    gain->mean = lit > 0 ? sum / lit : 1;
    gain->mean_error = sqrt(MAX(ratio_or_zero(MAX(joint, apart), lit * lit), shared));
}

enum grouping {
    BY_BRIGHTNESS,
    BY_COLOUR,
    BY_PLACE,
    GROUPINGS
};

static double key_of(const struct evidence *evidence, const struct gain *gain, const struct spot *cell,
                     size_t c, enum grouping grouping)
{
    /* With this share, the blend's noise is unrelated to that of what is left. */
    double ref = side_samples(&evidence->sides, SIDE_REF) * evidence->noise_change,
           test = side_samples(&evidence->sides, SIDE_TEST);
    struct reading blend = blend_sides(gain, cell, ref > 0 && test > 0 ? test / (ref + test) : ref > 0);
    return grouping == BY_BRIGHTNESS ? blend.mean[c] : ratio_or_zero(blend.mean[c], grey_of(blend.mean));
}

/* The mean square, less noise, by which groups of cells want another factor. */
static struct fit misfit(const struct evidence *evidence, const struct gain *gain, enum grouping grouping)
{
    const struct view *cells = &evidence->cells;
    const parity_rect *region = &evidence->sides.selection->region;
    double *keys = gain->weights + 3 * cells->count, chance[GROUPS] = {0};
    struct fit fit = {0};
    for (size_t c = 0; c < 3; c++) {
        double left[GROUPS] = {0}, noise[GROUPS] = {0}, total[GROUPS] = {0};
        for (size_t i = 0; i < cells->count; i++)
            keys[i] = key_of(evidence, gain, &cells->spots[i], c, grouping);
        double limits[3];
        quartiles(keys, cells->count, limits);
        for (size_t i = 0; i < cells->count; i++) {
            const struct spot *cell = &cells->spots[i];
            double key = key_of(evidence, gain, cell, c, grouping), weight = gain->weights[3 * i + c];
            size_t group = grouping == BY_PLACE ? 3 * part_of(cell->y, region->y, region->height, 3) +
                                                      part_of(cell->x, region->x, region->width, 3)
                                                : quarter_of(key, limits);
            left[group] += weight * left_by(gain, cell, c);
            noise[group] += weight * weight * noise_left(gain, cells, cell, c);
            total[group] += weight * cell->of[SIDE_REF].mean[c];
        }
        for (size_t group = 0; group < GROUPS; group++) {
            double scale = total[group] > 0 ? ratio_or_zero(1, total[group] * gain->totals[c]) : 0;
            fit.after += scale * (left[group] * left[group] - noise[group]);
            chance[group] += scale * noise[group];
        }
    }
    for (size_t group = 0; group < GROUPS; group++)
        fit.after_variance += 2 * chance[group] * chance[group];
    /* As if the darker side were scaled up: else any picture that is dark enough would fit. */
    double largest = MAX(fabs(gain->factor[0]), MAX(fabs(gain->factor[1]), fabs(gain->factor[2])));
    double scale = largest > 0 ? MIN(1, largest) : 1;
    fit.before = fit.after;
    for (size_t c = 0; c < 3; c++)
        fit.before += (gain->factor[c] - 1) * (gain->factor[c] - 1) * scale * scale;
    return fit;
}

static struct fit fit_to(const struct evidence *evidence, const struct view *view, const double factor[3])
{
    double least = MIN(fabs(factor[0]), MIN(fabs(factor[1]), fabs(factor[2])));
    enum side darker = least > 0 && fabs(factor[0] * factor[1] * factor[2]) < 1 ? SIDE_TEST : SIDE_REF;
    struct fit fit = {0};
    for (const struct spot *spot = view->spots; spot < view->spots + view->count; spot++) {
        if (is_spared_lamp(evidence, factor, spot))
            continue;
        struct reading copy = spot->of[darker];
        for (size_t c = 0; c < 3; c++) {
            double scale = darker == SIDE_REF ? factor[c] : 1 / factor[c];
            copy.mean[c] *= scale;
            copy.variance[c] *= scale * scale;
        }
        fit_add(&fit, view, spot, darker, &copy);
    }
    return fit;
}

/* Whether more is left than the least share allows, beyond that many standard errors of noise. */
static bool leaves_much(const struct fit *fit, double errors)
{
    return fit->after - errors * sqrt(fit->chance) > (1 - LEAST_SHARE) * MAX(fit->before, 0);
}

/* The weights all but ignore a lamp, which may hold half of the light. */
static bool misses_total(const struct view *cells, const struct gain *gain)
{
    double left = 0, noise = 0, change = 0;
    for (const struct spot *cell = cells->spots; cell < cells->spots + cells->count; cell++) {
        for (size_t c = 0; c < 3; c++) {
            left += cell->pixels * left_by(gain, cell, c);
            noise += (double)cell->pixels * cell->pixels * noise_left(gain, cells, cell, c);
            change += cell->pixels * fabs((gain->factor[c] - 1) * cell->of[SIDE_REF].mean[c]);
        }
    }
    return fabs(left) > MAX(SAME_ERRORS * sqrt(noise), change / 4);
}

static const char *name_of(double factor, double error)
{
    double reach = (NAME_ERRORS * error + NAME_SLACK * fabs(factor));
    for (size_t i = 0; reach < NAME_WIDEST * fabs(factor) && i < COUNT_OF(names); i++) {
        if (fabs(factor - names[i].value) <= reach)
            return names[i].name;
        if (fabs(factor - 1 / names[i].value) <= reach)
            return names[i].inverse;
    }
    return "";
}

/* Gives all channels one factor if their errors allow it. Returns whether the size is known. */
static bool describe(const struct gain *gain, parity_cause *cause)
{
    bool same = true, clear = false;
    for (size_t c = 0; c < 3; c++) {
        double factor = gain->factor[c], error = gain->error[c] + LEAST_NOISE * fabs(factor);
        same &= fabs(factor - gain->mean) <= SAME_ERRORS * error || (factor == 1 && gain->totals[c] <= 0);
        clear |= fabs(factor - 1) > CLEAR_SIZE * error;
    }
    *cause = cause_of(PARITY_CAUSE_GAIN, same ? name_of(gain->mean, gain->mean_error) : "");
    for (size_t c = 0; c < 3; c++)
        cause->factor[c] = same ? gain->mean : gain->factor[c];
    return same ? fabs(gain->mean - 1) > CLEAR_SIZE * (gain->mean_error + LEAST_NOISE) : clear;
}

struct gain_finding find_gain(const struct evidence *evidence)
{
    struct gain gain = {.weights = evidence->scratch};
    struct gain_finding finding = {0};
    memcpy(gain.factor, evidence->scale, sizeof gain.factor);
    for (int round = 0; round < ROUNDS; round++)
        refine(evidence, &gain);
    find_errors(evidence, &gain);
    finding.measured = describe(&gain, &finding.suspect.cause);
    if (!finding.measured)
        return finding;

    struct fit cells = fit_to(evidence, &evidence->cells, gain.factor);
    finding.suspect.fit = fit_to(evidence, &evidence->patches, gain.factor);
    double share = 1, sure_share = 1;
    bool uneven = fabs(gain.mean - 1) < LARGE_GAIN && misses_total(&evidence->cells, &gain);
    for (enum grouping grouping = 0; grouping < GROUPINGS; grouping++) {
        struct fit fit = misfit(evidence, &gain, grouping);
        uneven |= fit.after > 4 * sqrt(fit.after_variance);
        share = MIN(share, fit_share(&fit, 0));
        sure_share = MIN(sure_share, fit_share(&fit, 1));
    }
    /* Lost paths take several times as much of the noise as of the light. So may another estimator. */
    double lost = fabs(gain.mean) - 1, noise_lost = (evidence->noise_change - 1) * (lost < 0 ? -1 : 1);
    double dof = MIN(evidence->sides.of[SIDE_REF].dof, evidence->sides.of[SIDE_TEST].dof);
    double noise_error = NOISE_SCATTER / sqrt(dof * (double)evidence->sides.selection->pixels);
    bool suspicious = noise_lost > 2 * fabs(lost) + MIN(noise_error, fabs(lost));
    if (noise_lost > 2 * (fabs(lost) + noise_error) &&
        noise_lost < MIN(LOST_PATHS * fabs(lost), MOST_NOISE_LOST))
        return finding;
    if (sure_share >= (suspicious || uneven ? SURE_SHARE : LEAST_SHARE) && !leaves_much(&cells, 2) &&
        !leaves_much(&finding.suspect.fit, 3))
        finding.suspect.cause.explains = MIN(share, fit_share(&cells, -1));
    return finding;
}
