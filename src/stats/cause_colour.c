/* Causes that change each pixel by itself: swapped channels, an encoding, and a clamp of the finished pixel.
 */
#include "stats/cause_search.h"
#include "stats/estimate.h"

#define GLANCE 48      /* spots, which rule most out cheaply */
#define CLOSE_LOOK 512 /* spots, which choose among the rest */
#define GLANCE_SHARE 0.6
#define LEAST_SHARE 0.9
#define LEAST_CLAMP_SHARE 0.8
#define MOST_LEFT 0.15 /* of the light */
#define PLATEAU 1e-3   /* pixels this close to the largest value are at the clamp */

static const char *const orders[] = {"BGR", "GRB", "RBG", "GBR", "BRG"};

struct recolouring {
    parity_cause_kind kind;
    enum side changed;
    const char *form;
    bool srgb;      /* an encoding: or else gamma 2.2 */
    double batches; /* that were changed one by one; 0 if it was their mean */
    double level;   /* a clamp */
};

/* The 11th or 12th root of a positive value, by Newton's method, which unlike pow gives the same bits
 * everywhere. */
static double root(double value, int degree)
{
    int exponent;
    double mantissa = frexp(value, &exponent);
    int rest = (exponent % degree + degree) % degree;
    double scaled = mantissa * (1 << rest),
           guess = (1 + rest * (0.7 + 0.3 * rest / degree) / degree) * (0.885 + 0.117 * mantissa);
    for (int step = 0; step < 2; step++) {
        double square = guess * guess, fifth = square * square * guess;
        guess += (scaled / (fifth * fifth * (degree == 12 ? guess : 1)) - guess) / degree;
    }
    return ldexp(guess, (exponent - rest) / degree);
}

static void encode(const struct recolouring *how, double *mean, double *variance)
{
    double linear = *mean, slope = 12.92;
    if (linear <= (how->srgb ? 0.0031308 : 0)) {
        *mean *= slope;
    } else {
        int degree = how->srgb ? 12 : 11; /* the exponent is 5 over it */
        double base = root(linear, degree), exponent = 5.0 / degree;
        double curve = base * base * base * base * base * (how->srgb ? 1.055 : 1);
        /* The curve bends, so the mean of encoded batches is below their encoded mean. */
        double noise = MIN(how->batches * *variance / (linear * linear), 1);
        *mean = curve * (1 - exponent * (1 - exponent) / 2 * noise) - (how->srgb ? 0.055 : 0);
        slope = exponent * curve / linear;
    }
    *variance *= slope * slope;
}

/* Batches that scatter evenly about a mean near the level lose their upper part. */
static void clamp(const struct recolouring *how, double *mean, double *variance)
{
    double reach = sqrt(3 * how->batches * *variance), over = *mean + reach - how->level;
    if (over <= 0)
        return;
    double cut = over < 2 * reach ? over / (2 * reach) : 1;
    *mean = cut < 1 ? *mean - cut * over / 2 : how->level;
    *variance *= (1 - cut) * (1 - cut);
}

static struct reading recolour(const struct recolouring *how, const struct reading *from)
{
    struct reading copy = *from;
    for (size_t c = 0; c < 3; c++) {
        if (how->kind == PARITY_CAUSE_CHANNEL_ORDER) {
            size_t source = (how->form[c] != 'R') + (how->form[c] == 'B');
            copy.mean[c] = from->mean[source];
            copy.variance[c] = from->variance[source];
        } else if (how->kind == PARITY_CAUSE_ENCODING) {
            encode(how, &copy.mean[c], &copy.variance[c]);
        } else {
            clamp(how, &copy.mean[c], &copy.variance[c]);
        }
    }
    return copy;
}

static struct fit fit_of(const struct view *view, const struct recolouring *how, size_t step)
{
    struct fit fit = {0};
    for (size_t i = 0; i < view->count; i += step) {
        struct reading copy = recolour(how, &view->spots[i].of[how->changed]);
        fit_add(&fit, view, &view->spots[i], how->changed, &copy);
    }
    return fit;
}

/* Keeps the closest of an order or an encoding. */
static void consider(const struct view *view, struct recolouring how, struct recolouring *best,
                     double *best_share)
{
    struct fit fit = fit_of(view, &how, view->count / GLANCE | 1);
    if (fit_share(&fit, 0) < GLANCE_SHARE)
        return;
    fit = fit_of(view, &how, view->count / CLOSE_LOOK | 1);
    double share = ratio_or_zero(fit.before - fit.after, fit.before);
    if (share > *best_share) {
        *best = how;
        *best_share = share;
    }
}

static struct suspect suspect_of(const struct view *view, const struct recolouring *how, double least_share)
{
    struct suspect suspect = {cause_of(how->kind, how->form), fit_of(view, how, 1)};
    /* Whatever darkens a bright picture explains most of its difference from a dark one. */
    if (fabs(suspect.fit.left) < MOST_LEFT * suspect.fit.light)
        suspect_weigh(&suspect, least_share);
    return suspect;
}

static double batches_of(const struct evidence *evidence, enum side side)
{
    const struct plane *plane = evidence->sides.of[side].means;
    return plane ? (double)plane->job->weights.count : 0;
}

struct suspect find_recolouring(const struct evidence *evidence)
{
    static const char *const encodings[2][2] = {
        [SIDE_REF] = {"gamma_encoded", "srgb_encoded"}, [SIDE_TEST] = {"gamma_decoded", "srgb_decoded"}};
    const struct view *patches = &evidence->patches;
    const struct plane *test = evidence->sides.of[SIDE_TEST].means;
    struct recolouring best = {0};
    double share = 0;
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        if (test->width == 3 || (test->width == 2 && orders[i][2] == 'B'))
            consider(patches, (struct recolouring){PARITY_CAUSE_CHANNEL_ORDER, SIDE_REF, orders[i]}, &best,
                     &share);
    for (enum side linear = 0; linear < 2; linear++) {
        for (int variant = 0; variant < 4; variant++) {
            bool srgb = variant < 2;
            double batches = variant % 2 ? batches_of(evidence, linear) : 0;
            consider(
                patches,
                (struct recolouring){PARITY_CAUSE_ENCODING, linear, encodings[linear][srgb], srgb, batches},
                &best, &share);
        }
    }
    return share > 0 ? suspect_of(patches, &best, LEAST_SHARE) : (struct suspect){0};
}

/* A dimmer lamp is flat too. So the level must be 1, or the other side must vary where this one is flat. */
static bool is_cut_off(const struct view *view, enum side clamped, double level)
{
    double least = INFINITY, most = 0, count = 0;
    for (const struct spot *spot = view->spots; spot < view->spots + view->count; spot++) {
        for (size_t c = 0; spot->pixels && c < 3; c++) {
            if (spot->of[clamped].mean[c] < level * (1 - PLATEAU))
                continue;
            const struct reading *other = &spot->of[other_side(clamped)];
            least = MIN(least, other->mean[c] + 3 * sqrt(other->variance[c]));
            most = MAX(most, other->mean[c] - 3 * sqrt(other->variance[c]));
            count++;
        }
    }
    return count > 3 && (fabs(level - 1) < PLATEAU || most > 1.1 * least);
}

struct suspect find_clamped_pixels(const struct evidence *evidence)
{
    const struct view *patches = &evidence->patches;
    double largest[2] = {0};
    for (const struct spot *spot = patches->spots; spot < patches->spots + patches->count; spot++)
        for (size_t i = 0; spot->pixels && i < 6; i++)
            largest[i / 3] = MAX(largest[i / 3], spot->of[i / 3].mean[i % 3]);
    enum side clamped = largest[SIDE_TEST] < largest[SIDE_REF] ? SIDE_TEST : SIDE_REF;
    double loss = clamp_loss(evidence, clamped);
    if (isnan(loss) || largest[clamped] <= 0 || !evidence->sides.of[clamped].means ||
        !is_cut_off(patches, clamped, largest[clamped]))
        return (struct suspect){0};
    struct recolouring how = {PARITY_CAUSE_CLAMP, other_side(clamped), "pixels", .level = largest[clamped]};
    struct suspect suspect = suspect_of(patches, &how, LEAST_CLAMP_SHARE);
    how.batches = batches_of(evidence, how.changed);
    struct suspect of_batches = suspect_of(patches, &how, LEAST_CLAMP_SHARE);
    if (of_batches.cause.explains > suspect.cause.explains)
        suspect = of_batches;
    suspect.cause.loss = loss;
    suspect.cause.level = how.level;
    return suspect;
}
