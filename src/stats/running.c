#include "stats/running.h"

#include <math.h>

#include "stats/accumulator.h"
#include "stats/median.h"

#define PROBES_FOR_VOTE 250  /* that moved */
#define PROBES_IF_POOLED 400 /* from several pushes, which share steps */
#define UNCORRELATED 0.18    /* half of what independent batches show */
#define NOT_ALIGNED 0.35
#define STEEPEST_WEIGHTS 4
#define TURNS_WAITED 8
#define PUSHES_BEFORE_REST 16
#define LONGEST_REST 124
#define PUSHES_FOR_HISTORY 8
#define CURVE_SPREAD 1.3
#define SCATTER_CAP 30 /* times the median */
#define WALK_ODDS 1e4
#define PUSHES_FOR_ECHO 130 /* the second pass of up to 128 renders */
#define BOTH_ECHOED                                                                                          \
    3 /* every frame leans to the less noisy of two unequal anchors, so one proves nothing                   \
       */
#define ECHO_ERRORS 5
#define LEAST_ECHO 0.2
#define MOST_ECHO 0.55
#define EARLY_STRETCHES 4
#define LATE_STRETCHES 3
#define FALLEN 0.7
#define ROUNDING_NOISE 1e-5 /* of a push, over the picture's mean */

bool trail_follows(struct trail *trail, const struct source *source, size_t source_count)
{
    if (trail->offered++ < trail->rest_until)
        return false;
    /* A new source carries on from the last, as when each file is pushed by a run of its own. */
    if (source->pushes > 1 && strcmp(source->name, trail->source) != 0) {
        if (trail->frames > 0 && ++trail->passed_over < TURNS_WAITED * source_count)
            return false;
        trail->frames = trail->passed_over = 0;
    }
    memcpy(trail->source, source->name, sizeof trail->source);
    return true;
}

static inline void add_steps(struct step_products *sums, double a, double b, double c, double scale)
{
    sums->squares[0] += a * a * scale;
    sums->squares[1] += b * b * scale;
    sums->squares[2] += c * c * scale;
    sums->crossed[0] += b * c * scale;
    sums->crossed[1] += a * c * scale;
    sums->crossed[2] += a * b * scale;
}

static void add_probes(struct ballot *restrict ballot, const double *const frames[TRAIL_STEPS + 1],
                       size_t count)
{
    for (size_t i = 0; i < count; i++) {
        double a = frames[1][i] - frames[0][i], b = frames[2][i] - frames[1][i],
               c = frames[3][i] - frames[2][i];
        double length = a * a + b * b + c * c;
        if (!isnormal(length))
            continue;
        ballot->moved++;
        add_steps(&ballot->plain, a, b, c, 1);
        add_steps(&ballot->levelled, a, b, c, 1 / length);
    }
    ballot->pushes++;
}

static bool correlations_within(const struct step_products *sums, double least, double most)
{
    for (size_t i = 0; i < TRAIL_STEPS; i++) {
        double lengths =
            sqrt(sums->squares[(i + 1) % TRAIL_STEPS]) * sqrt(sums->squares[(i + 2) % TRAIL_STEPS]);
        if (!(sums->crossed[i] > least * lengths && sums->crossed[i] < most * lengths))
            return false;
    }
    return true;
}

/* An independent batch's noise comes with one step and leaves with the next, so the two are opposed. A
 * drift's steps agree. A running average's are each made of new samples, and are unrelated. Where noise comes
 * in rare hits, most probes are fading from the last one, and only the plain sums tell that from a drift. */
static bool steps_are_unrelated(const struct ballot *ballot)
{
    bool fading = correlations_within(&ballot->plain, -NOT_ALIGNED, NOT_ALIGNED);
    return correlations_within(&ballot->levelled, -UNCORRELATED, fading ? 1 : UNCORRELATED);
}

static void vote(struct trail *trail)
{
    /* A small picture has fewer votes in as many pushes, so each counts for more. */
    uint32_t worth = 1 + (uint32_t)ilogb(trail->ballot.pushes);
    trail->streak = steps_are_unrelated(&trail->ballot) ? trail->streak + worth : 0;
    trail->longest = MAX(trail->longest, trail->streak);
    trail->ballot = (struct ballot){0};
    /* So that a long, honest job pays next to nothing. */
    if (trail->streak == 0 && trail->offered >= PUSHES_BEFORE_REST) {
        trail->rest_until = trail->offered + MIN(trail->offered / 4, LONGEST_REST);
        trail->frames = 0;
    }
}

void trail_add(struct trail *trail, const double *probes, size_t count, uint64_t weight)
{
    size_t oldest = trail->frames % TRAIL_STEPS, middle = (oldest + 1) % TRAIL_STEPS,
           newest = (oldest + 2) % TRAIL_STEPS;
    /* A batch far heavier than the one before has too little noise of its own to show. */
    if (trail->frames >= TRAIL_STEPS && trail->weights[middle] <= STEEPEST_WEIGHTS * trail->weights[oldest] &&
        trail->weights[newest] <= STEEPEST_WEIGHTS * trail->weights[middle]) {
        const double *frames[] = {trail->probes[oldest], trail->probes[middle], trail->probes[newest],
                                  probes};
        add_probes(&trail->ballot, frames, count);
    }
    memcpy(trail->probes[oldest], probes, count * sizeof *probes);
    trail->weights[oldest] = weight;
    trail->frames++;
    if (trail->ballot.moved >= (trail->ballot.pushes == 1 ? PROBES_FOR_VOTE : PROBES_IF_POOLED))
        vote(trail);
}

bool anchors_listen(const struct anchors *anchors)
{
    return anchors->echoed != BOTH_ECHOED && anchors->frames < PUSHES_FOR_ECHO;
}

/* An independent frame is as likely to lean towards either anchor, probe by probe. The second average of an
 * anchor's render is half that anchor, and leans its way at two probes in three. */
void anchors_add(struct anchors *anchors, const double *probes, size_t count)
{
    if (anchors->frames++ < ANCHORS) {
        memcpy(anchors->probes[anchors->frames - 1], probes, count * sizeof *probes);
        return;
    }
    const double *first = anchors->probes[0], *second = anchors->probes[1];
    int towards_first = 0, towards_second = 0;
    for (size_t i = 0; i < count; i++) {
        double lean = (2 * probes[i] - first[i] - second[i]) * (first[i] - second[i]);
        towards_first += lean > 0;
        towards_second += lean < 0;
    }
    double leaning = towards_first + towards_second, excess = fabs((double)towards_first - towards_second);
    if (excess > MAX(ECHO_ERRORS * sqrt(leaning), LEAST_ECHO * leaning) && excess < MOST_ECHO * leaning)
        anchors->echoed |= towards_first > towards_second ? 1 : 2;
}

static double m2_at(const struct milestone *milestone)
{
    return milestone->pushes < 2 ? 0
                                 : milestone->noise * milestone->noise * (double)(milestone->pushes - 1) *
                                       (double)milestone->samples;
}

/* The variance of one of the pushes that lead up to milestone i, whatever their weights. */
static double variance_before(const struct ledger *ledger, size_t i)
{
    const struct milestone *to = &ledger->milestones[i], *from = to - 1;
    return (m2_at(to) - m2_at(from)) / ((double)to->samples - (double)from->samples);
}

/* Batches that share a low-discrepancy sequence echo each other too, but do not grow smoother. */
static bool frames_grow_smoother(const struct ledger *ledger)
{
    size_t count = ledger->milestone_count;
    double early[EARLY_STRETCHES], late = 0;
    if (count <= EARLY_STRETCHES + LATE_STRETCHES)
        return false;
    for (size_t i = 0; i < EARLY_STRETCHES; i++)
        early[i] = variance_before(ledger, 1 + i);
    for (size_t i = count - LATE_STRETCHES; i < count; i++)
        late = fmax(late, variance_before(ledger, i));
    return late < FALLEN * median(early, EARLY_STRETCHES);
}

/* Equal batches each add as much to a pixel's M2. After k running averages it is in proportion to
 * (1 + 1/k) (1 + 1/2 + ... + 1/k) - 2. */
static bool noise_follows_the_curve(const struct ledger *ledger)
{
    double least = INFINITY, most = 0, m2_before = 0, curve_before = 0, harmonic = 0;
    uint64_t terms = 0;
    for (size_t i = 1; i < ledger->milestone_count && ledger->milestones[i].pushes <= LEDGER_HISTORY; i++) {
        const struct milestone *then = &ledger->milestones[i];
        while (terms < then->pushes)
            harmonic += 1 / (double)++terms;
        double k = (double)then->pushes, m2 = m2_at(then);
        double curve = (1 + 1 / k) * harmonic - 2, ratio = (m2 - m2_before) / (curve - curve_before);
        least = MIN(least, ratio);
        most = MAX(most, ratio);
        if (!(ratio > 0 && most < CURVE_SPREAD * least))
            return false;
        m2_before = m2;
        curve_before = curve;
    }
    return terms >= PUSHES_FOR_HISTORY;
}

/* The pushes between two milestones. */
struct stretch {
    double brightness, weight, place;
};

static struct stretch stretch_before(const struct ledger *ledger, size_t i)
{
    static const struct milestone start = {0};
    const struct milestone *to = &ledger->milestones[i], *from = i ? to - 1 : &start;
    double before = from->mean[0] + from->mean[1] + from->mean[2],
           after = to->mean[0] + to->mean[1] + to->mean[2];
    double weight = (double)to->samples - (double)from->samples;
    return (struct stretch){before + (after - before) * (double)to->samples / weight, weight,
                            ((double)from->pushes + 1 + (double)to->pushes) / 2};
}

/* The variance for a weight of 1, were the stretches independent. Each is capped, so that a firefly does not
 * count against that. */
static double scatter_of(const struct stretch *stretches, size_t count)
{
    double scratch[LEDGER_HISTORY], scatter = 0;
    for (size_t i = 0; i < count; i++)
        scratch[i] = stretches[i].brightness;
    double centre = median(scratch, count);
    for (size_t i = 0; i < count; i++)
        scratch[i] =
            (stretches[i].brightness - centre) * (stretches[i].brightness - centre) * stretches[i].weight;
    double cap = SCATTER_CAP * median(scratch, count);
    for (size_t i = 0; i < count; i++)
        scatter += MIN(scratch[i], cap) / (double)count;
    return scatter;
}

/* Sets a walk of the picture's brightness, whose step from push j to k has a variance of 1/j - 1/k, against
 * independent pushes and against a steady drift. With each model's scale fitted, the odds are the product
 * over the steps of the ratio of their standard deviations. */
static bool brightness_walks(const struct ledger *ledger)
{
    size_t count = ledger->milestone_count;
    struct stretch stretches[LEDGER_HISTORY];
    if (count < PUSHES_FOR_HISTORY)
        return false;
    for (size_t i = 0; i < count; i++)
        stretches[i] = stretch_before(ledger, i);
    double scatter = scatter_of(stretches, count), walk = 0, drift = 0, over_scatter = 1, over_drift = 1;
    for (const struct stretch *from = stretches, *to = from + 1; to < stretches + count; from++, to++) {
        double step = to->brightness - from->brightness, pushes = to->place - from->place;
        walk += step * step / (1 / from->place - 1 / to->place) / (double)(count - 1);
        drift += step * step / (pushes * pushes) / (double)(count - 1);
    }
    for (const struct stretch *from = stretches, *to = from + 1; to < stretches + count; from++, to++) {
        double variance = walk * (1 / from->place - 1 / to->place), pushes = to->place - from->place;
        over_scatter *= sqrt(scatter / to->weight / variance);
        over_drift *= sqrt(drift * pushes * pushes / variance);
    }
    return over_scatter > WALK_ODDS && over_drift > 1;
}

/* A flat picture's running average wanders in its last bits, and so do the batches that are taken from it. */
static bool is_only_rounding(const struct ledger *ledger)
{
    if (ledger->milestone_count == 0)
        return false;
    const struct milestone *last = &ledger->milestones[ledger->milestone_count - 1];
    return last->noise * sqrt((double)last->pushes) < ROUNDING_NOISE;
}

/* For a job that was stored without a trail, has too few independent pixels for one, or mixes renders. */
static bool history_shows_it(const struct accumulator *job)
{
    if (is_only_rounding(&job->ledger))
        return false;
    const struct weights *weights = &job->weights;
    bool equal_batches = job->kind == PARITY_BATCHES && weights->least * weights->count == weights->total;
    return (equal_batches && noise_follows_the_curve(&job->ledger)) || brightness_walks(&job->ledger) ||
           (job->anchors.echoed == BOTH_ECHOED && frames_grow_smoother(&job->ledger));
}

bool looks_like_running_averages(const struct accumulator *job)
{
    /* A long job has had many tries, so each doubling of its pushes takes a streak of one more. */
    uint32_t longest = job->trail.longest;
    return (longest > 0 && job->weights.count >> MIN(longest + 2ull, 63) == 0) || history_shows_it(job);
}

static uint64_t streak_shown(const struct accumulator *job)
{
    return MAX(job->trail.longest, history_shows_it(job) ? job->weights.count : 0);
}

uint32_t merged_longest(const struct accumulator *a, const struct accumulator *b)
{
    return (uint32_t)MIN(streak_shown(a) + streak_shown(b), UINT32_MAX);
}
