/* As its variance falls from v to w, the estimate of a difference of zero goes from d to a normal of mean
 * d w / v and variance w (1 - w / v). That gives each cell's chance of still blocking a pass after more work.
 * Their sum is the number of blockers to expect, and the forecast is the work that makes it small. */
#include "stats/forecast.h"

#include <math.h>

#define HANDS 37          /* a level's cells are dealt into these, and two cells stand for each */
#define POOLED_DOF 24     /* the weight of what a cell's pixels say of its variance, against its own pushes */
#define EVEN_ODDS 0.7     /* blockers to expect: e^-0.7 is a half */
#define HOPELESS 2.5      /* the same, with no end of work */
#define ENDLESS 1e4       /* times the work that the bounds alone suggest */
#define LIKELY_BIAS 0.4   /* of the tolerance: the spread of true differences of the whole picture */
#define LASTING_MOST 0.6  /* of the tolerance; a larger difference fails before this one would pass */
#define BEYOND_CHANCE 0.6 /* of the squared boundary for failing: a difference past it is partly real */
#define HALVINGS 11

struct side_noise {
    double variance, dof, third, step;
};

/* One channel of a cell, as shares of what a pass allows it. */
struct prospect {
    double cells; /* that it stands for */
    struct side_noise sides[2];
    double delta, lasting; /* lasting: the part that more samples will leave */
    double room;           /* that rounding leaves */
    double z_squared;
};

struct outlook {
    const struct survey *survey;
    enum growth growth;
    bool borrowed;    /* one side's noise is known from the other's pushes */
    double shares[2]; /* of each side's variance, that a first guess at the work would leave */
    size_t count;
    struct prospect prospects[2 * HANDS * PARITY_SCALES_MAX];
};

static const struct estimate *side_of(const struct survey *survey, enum side side)
{
    return side == SIDE_REF ? &survey->ref : &survey->test;
}

static bool grows(enum growth growth, enum side side)
{
    return growth != (side == SIDE_REF ? GROWTH_TEST : GROWTH_REF);
}

/* Whether its variance will be better known. */
static bool learns(const struct outlook *outlook, enum side side)
{
    return outlook->borrowed || grows(outlook->growth, side);
}

/* A cell's channel, and the variance that it will have against what a pass allows. */
struct candidate {
    struct place place;
    double noise;
};

static inline void keep_noisiest(const struct outlook *outlook, struct place place, double tolerance,
                                 struct candidate *noisiest)
{
    const struct survey *survey = outlook->survey;
    for (size_t c = 0, i = 3 * place.cell; c < 3; c++, i++) {
        double variance = survey->ref.variance[i] * outlook->shares[SIDE_REF] +
                          survey->test.variance[i] * outlook->shares[SIDE_TEST];
        double allowed =
            tolerance * MAX(MAX(fabs(survey->ref.mean[i]), survey->typical[c]), survey->least_size);
        if (variance > noisiest->noise * allowed * allowed)
            *noisiest = (struct candidate){{place.level, place.cell, c}, variance / (allowed * allowed)};
    }
}

/* A side's variances over those that independent pixels would give, on average over some cells. */
static double pooled_ratio(const struct estimate *side, const struct place *places, size_t count)
{
    double total = 0, noisy = 0;
    for (size_t k = 0; k < count; k++) {
        for (size_t i = 3 * places[k].cell; i < 3 * places[k].cell + 3; i++) {
            total += ratio_or_zero(side->variance[i], side->independent[i]);
            noisy += side->independent[i] > 0;
        }
    }
    return ratio_or_zero(total, noisy);
}

static void add_prospect(struct outlook *outlook, struct place place, double cells, const double pooled[2],
                         struct boundaries boundaries)
{
    const struct survey *survey = outlook->survey;
    size_t i = 3 * place.cell + place.channel;
    double unit =
        1 / (survey_tolerance(survey, place.cell) * survey_brightness(survey, place.cell, place.channel));
    struct prospect *prospect = &outlook->prospects[outlook->count++];
    *prospect = (struct prospect){cells, .delta = (survey->test.mean[i] - survey->ref.mean[i]) * unit,
                                  .room = 1 - (survey->rounded ? survey->rounding[i] * unit : 0),
                                  .z_squared = boundaries.pass_z_squared};
    double variance = 0;
    for (enum side side = SIDE_REF; side <= SIDE_TEST; side++) {
        /* The largest of many variances from a few pushes is mostly luck, which will not last. */
        const struct estimate *own = side_of(survey, side);
        double usual = own->independent[i] * pooled[side];
        double dof = outlook->borrowed ? survey->ref.dof[i] + survey->test.dof[i] : own->dof[i];
        double trust = learns(outlook, side) && usual > 0 ? POOLED_DOF / (POOLED_DOF + dof) : 0;
        prospect->sides[side] =
            (struct side_noise){(own->variance[i] + trust * (usual - own->variance[i])) * unit * unit,
                                own->dof[i], own->third[i] * unit * unit * unit, own->step[i] * unit};
        variance += prospect->sides[side].variance;
    }
    double prior = place.level == survey->coverage->top ? LIKELY_BIAS * LIKELY_BIAS : 0;
    double chance = BEYOND_CHANCE * boundaries.fail_z_squared * variance,
           squared = prospect->delta * prospect->delta;
    double real = MAX(ratio_or_zero(prior, prior + variance), ratio_or_zero(squared - chance, squared));
    prospect->lasting =
        copysign(MIN(fabs(prospect->delta) * real, LASTING_MOST * prospect->room), prospect->delta);
}

/* The noisiest of each hand stands for itself, so that a caustic's few cells all count. Evenly spaced cells
 * stand for the rest. */
static void add_level(struct outlook *outlook, uint32_t l)
{
    const struct survey *survey = outlook->survey;
    const struct coverage *coverage = survey->coverage;
    size_t peers = coverage->peers[l], hands = MIN(peers, HANDS), spaced = 0;
    struct candidate worsts[HANDS];
    struct place usual[HANDS];
    double pixels = 0, tolerance = 0, pooled[2];
    for (size_t cell = coverage->grid->levels[l].first, dealt = 0; dealt < peers; cell++) {
        if (coverage->pixels[cell] == 0)
            continue;
        if (coverage->pixels[cell] != pixels)
            tolerance = survey_tolerance(survey, cell);
        pixels = coverage->pixels[cell];
        struct place place = {l, cell};
        if (dealt < HANDS)
            worsts[dealt] = (struct candidate){place};
        keep_noisiest(outlook, place, tolerance, &worsts[dealt % HANDS]);
        if (dealt++ * hands >= spaced * peers) {
            struct candidate candidate = {place};
            keep_noisiest(outlook, place, tolerance, &candidate);
            usual[spaced++] = candidate.place;
        }
    }
    for (enum side side = SIDE_REF; side <= SIDE_TEST; side++)
        pooled[side] = pooled_ratio(side_of(survey, side), usual, spaced);
    struct boundaries boundaries = survey_boundaries(survey, l);
    for (size_t k = 0; k < spaced; k++) {
        bool counted = false;
        for (size_t hand = 0; hand < spaced; hand++)
            counted |= worsts[hand].place.cell == usual[k].cell;
        add_prospect(outlook, worsts[k].place, 1, pooled, boundaries);
        if (!counted)
            add_prospect(outlook, usual[k], (double)peers / (double)hands - 1, pooled, boundaries);
    }
}

static double chance_of_blocking(const struct outlook *outlook, const struct prospect *prospect,
                                 double factor)
{
    struct side_noise then[2];
    double now = 0, left = 0, variance = 0;
    for (enum side side = SIDE_REF; side <= SIDE_TEST; side++) {
        struct side_noise noise = prospect->sides[side];
        double share = grows(outlook->growth, side) ? 1 / factor : 1;
        then[side] = (struct side_noise){noise.variance * share, noise.dof / share,
                                         noise.third * share * share, noise.step * share};
        now += noise.variance;
        left += then[side].variance;
        variance += MAX(then[side].variance, then[side].step * then[side].step);
    }
    const struct side_noise *ref = &then[SIDE_REF], *test = &then[SIDE_TEST];
    double dof = outlook->borrowed ? (prospect->sides[SIDE_REF].dof + prospect->sides[SIDE_TEST].dof) * factor
                                   : combined_dof(ref->variance, ref->dof, test->variance, test->dof);
    double spread = student_squared(prospect->z_squared, dof) * variance, kept = ratio_or_zero(left, now);
    double jump = ratio_or_zero(test->third - ref->third, variance), step = MAX(ref->step, test->step);
    double centre = prospect->lasting + (prospect->delta - prospect->lasting) * kept;
    /* The bounds' own width is uncertain too. */
    double error = sqrt((left + spread / (2 * dof)) * (1 - kept)) + 1e-9;
    double above = prospect->room - centre - pass_reach(prospect->z_squared, spread, MAX(step, jump));
    double below = prospect->room + centre - pass_reach(prospect->z_squared, spread, MAX(step, -jump));
    return MIN(normal_tail(above / error) + normal_tail(below / error), 0.999);
}

/* Minus the logarithm of the chance of a pass. */
static double blockers_after(const struct outlook *outlook, double factor)
{
    double blockers = 0;
    for (size_t k = 0; k < outlook->count; k++) {
        double chance = chance_of_blocking(outlook, &outlook->prospects[k], factor);
        blockers += outlook->prospects[k].cells * chance / sqrt(1 - chance);
    }
    return blockers;
}

double forecast_work(const struct survey *survey, enum growth growth)
{
    double enough = ENDLESS * survey->excess * survey->excess, too_little = 1;
    if (!isfinite(enough))
        return NAN;
    struct outlook outlook = {survey, growth,
                              side_is(survey->hearing->ref, PARITY_NOISE_BORROWED) ||
                                  side_is(survey->hearing->test, PARITY_NOISE_BORROWED)};
    for (enum side side = SIDE_REF; side <= SIDE_TEST; side++)
        outlook.shares[side] = grows(growth, side) ? 1 / (survey->excess * survey->excess) : 1;
    for (uint32_t l = survey_finest_level(survey); l <= survey->coverage->top; l++)
        add_level(&outlook, l);
    double lasting = blockers_after(&outlook, enough);
    if (!(lasting <= HOPELESS))
        return NAN;
    for (int i = 0; i < HALVINGS; i++) {
        double middle = sqrt(enough * too_little);
        *(blockers_after(&outlook, middle) <= lasting + EVEN_ODDS ? &enough : &too_little) = middle;
    }
    return enough;
}
