/* A shift or a blur is a filter, applied to either side to match the other. Only the filtered side's pixels
 * need be independent, and it is the other that a real shift or blur has mixed. */
#include "stats/cause_search.h"

#define REACH_PATCHES 8 /* that the search for whole pixels looks at */
#define OFFSETS (2 * LONGEST_SHIFT + 1)
#define RADIUS 12 /* of the widest blur */
#define MOST_TAPS (2 * RADIUS + 1)
#define LEAST_SIGMA 0.2
#define GROWTH 1.5 /* from one try to the next */
#define MOST_SIGMA 4
#define LEAST_SHIFT_SHARE 0.7
#define LEAST_LONG_SHARE 0.85 /* a long shift may fit one edge and slide along it */
#define LEAST_BLUR_SHARE 0.65
#define PROMISING 0.15  /* of the difference: a first try that explains less ends a search */
#define OPPOSITE 0.25   /* of what a filter explains: its opposite must explain less */
#define ALIKE 0.02      /* of that: fits that are closer go to the simpler */
#define REPEAT 0.25     /* the same, for whole pixels on a few patches */
#define ONE_SIDED 0.4   /* of the difference */
#define LEAST_HALO 0.02 /* of what a blur explains */
#define AMPLE 40        /* standard errors of the difference, that a search needs at most */
/* Sharpening the softer side must explain this many standard errors, or this share of the difference. */
#define OWN_ERRORS 3
#define OWN_SHARE 0.1

struct taps {
    int first, count; /* the offsets that it reads */
    double weights[MOST_TAPS];
};

enum measure {
    ACROSS,
    DOWN,
    SIGMA,
};

/* A shift or a blur, as it would turn one side into the other. */
struct filter {
    enum side changed;
    double size[3]; /* by enum measure */
    bool undone;    /* a blur's change is subtracted, which sharpens with little gain of noise */
};

static struct taps taps_of(double shift, double sigma)
{
    if (sigma == 0) {
        double first = floor(-shift), part = -shift - first;
        return (struct taps){(int)first, part > 0 ? 2 : 1, {1 - part, part}};
    }
    if (sigma < 0) /* an unsharp mask */
        return (struct taps){-1, 3, {-sigma * sigma / 2, 1 + sigma * sigma, -sigma * sigma / 2}};
    /* Steps of diffusion give a bell of exactly that variance, with no exp. */
    double bell[MOST_TAPS + 2] = {[RADIUS + 1] = 1}, total = 0;
    int steps = (int)ceil(1.5 * sigma * sigma), radius = MIN(steps, MIN((int)ceil(2.5 * sigma), RADIUS));
    for (int step = 0; step < steps; step++) {
        double before = 0;
        for (int i = 1; i <= MOST_TAPS; i++) {
            double here = bell[i];
            bell[i] += sigma * sigma / (2 * steps) * (before - 2 * here + bell[i + 1]);
            before = here;
        }
    }
    struct taps taps = {-radius, 2 * radius + 1};
    for (int i = 0; i < taps.count; i++)
        total += bell[RADIUS + 1 - radius + i];
    for (int i = 0; i < taps.count; i++)
        taps.weights[i] = bell[RADIUS + 1 - radius + i] / total;
    return taps;
}

static struct taps smoothed_taps(struct taps taps)
{
    struct taps wider = {taps.first - 1, taps.count + 2};
    for (int i = 0; i < taps.count; i++)
        for (int k = 0; k < 3; k++)
            wider.weights[i + k] += taps.weights[i] * smoothing[k];
    return wider;
}

/* Filters each of the rows at every spacing-th place, and writes it as a column. */
static void filter_rows(const struct taps *taps, const struct reading *restrict from, int width, int rows,
                        int spacing, struct reading *restrict into)
{
    for (int row = 0; row < rows; row++) {
        for (int x = 0; x < BLOCK_SIDE / spacing; x++) {
            struct reading sum = {0};
            for (int tap = 0; tap < taps->count; tap++) {
                const struct reading *source = &from[row * width + x * spacing + tap];
                for (size_t c = 0; c < 3; c++) {
                    sum.mean[c] += taps->weights[tap] * source->mean[c];
                    sum.variance[c] += taps->weights[tap] * taps->weights[tap] * source->variance[c];
                }
            }
            into[x * rows + row] = sum;
        }
    }
}

/* What a shift brings in from outside the picture is unknown, so a margin is left out. */
static bool is_inside(const struct grid *grid, const struct spot *spot, int margin_x, int margin_y)
{
    int x = (int)spot->x, y = (int)spot->y;
    return MIN(x, (int)grid->width - 1 - x) >= margin_x && MIN(y, (int)grid->height - 1 - y) >= margin_y;
}

struct search {
    const struct evidence *evidence;
    const struct view *view;
    int margin_x, margin_y;
    size_t step; /* from one patch to the next */
};

/* Makes a blurred pixel 2 * own - blurred. `centre` is its own weight in the blur. */
static void undo_blur(struct reading *blurred, const struct reading *own, double centre)
{
    for (size_t c = 0; c < 3; c++) {
        blurred->mean[c] = 2 * own->mean[c] - blurred->mean[c];
        blurred->variance[c] += 4 * (1 - centre) * own->variance[c];
    }
}

static struct fit fit_filter(const struct search *search, struct filter filter)
{
    const struct evidence *evidence = search->evidence;
    struct taps across = taps_of(filter.size[ACROSS], filter.size[SIGMA]),
                down = taps_of(filter.size[DOWN], filter.size[SIGMA]);
    int spacing = search->view->spacing, side = BLOCK_SIDE / spacing;
    if (spacing > 1) {
        across = smoothed_taps(across);
        down = smoothed_taps(down);
    }
    struct reading columns[BLOCK_SIDE * (BLOCK_SIDE + 2 * RADIUS)] = {0}, copy[PATCH_SPOTS];
    int width = BLOCK_SIDE - spacing + across.count, height = BLOCK_SIDE - spacing + down.count;
    struct fit fit = {0};
    for (size_t patch = 0; patch < patch_count(evidence); patch += search->step) {
        const struct spot *spots = search->view->spots + patch * side * side;
        side_read(&evidence->sides, filter.changed,
                  (struct window){(int)spots->x + across.first, (int)spots->y + down.first, width, height},
                  evidence->readings);
        filter_rows(&across, evidence->readings, width, height, spacing, columns);
        filter_rows(&down, columns, height, side, spacing, copy);
        for (int i = 0; filter.undone && i < side * side; i++)
            undo_blur(&copy[i], &spots[i].of[filter.changed],
                      across.weights[-across.first] * down.weights[-down.first]);
        for (int i = 0; i < side * side; i++)
            if (is_inside(evidence->sides.grid, &spots[i], search->margin_x, search->margin_y))
                fit_add(&fit, search->view, &spots[i], filter.changed, &copy[i]);
    }
    fit.size_variance *= spacing; /* smoothed spots overlap */
    return fit;
}

/* A clear difference is measured on fewer patches. */
static struct search search_of(const struct evidence *evidence, const struct view *view, int margin_x,
                               int margin_y)
{
    const struct grid *grid = evidence->sides.grid;
    const struct fit *whole = &evidence->difference;
    size_t step = 1;
    while (patch_count(evidence) / (step + 2) >= 12 &&
           whole->after * whole->after > AMPLE * AMPLE * whole->chance * (double)(step + 2))
        step += 2;
    return (struct search){evidence, view, MIN(margin_x, (int)grid->width / 3),
                           MIN(margin_y, (int)grid->height / 3), step};
}

struct attempt {
    struct filter filter;
    double explained, before;
};

static struct attempt attempt(const struct search *search, struct filter filter)
{
    struct fit fit = fit_filter(search, filter);
    return (struct attempt){filter, fit.before - fit.after, fit.before};
}

static struct attempt better(struct attempt a, struct attempt b)
{
    return b.explained > a.explained ? b : a;
}

static struct attempt moved(const struct search *search, struct filter filter, enum measure measure,
                            double by)
{
    filter.size[measure] += by;
    return attempt(search, filter);
}

/* Tries a step each way, and then the top of the parabola through the three. */
static struct attempt improve(const struct search *search, struct attempt best, enum measure measure,
                              double step)
{
    struct attempt less = moved(search, best.filter, measure, -step),
                   more = moved(search, best.filter, measure, step);
    double bend = 2 * best.explained - less.explained - more.explained;
    double top = bend > 0 ? (more.explained - less.explained) / (2 * bend) : 0;
    if (fabs(top) > 0.05)
        best = better(best, moved(search, best.filter, measure, step * MAX(-2, MIN(top, 2))));
    return better(better(best, less), more);
}

/* What did no better than its opposite only averages a difference away. */
static struct suspect conclude_with(struct search search, struct attempt best, struct filter opposite,
                                    double least_share, parity_cause_kind kind)
{
    struct suspect suspect = {cause_of(kind, "")};
    if (attempt(&search, opposite).explained > OPPOSITE * best.explained)
        return suspect;
    search.step = 1;
    suspect.fit = fit_filter(&search, best.filter);
    suspect_weigh(&suspect, least_share);
    return suspect;
}

/* Near the border a shift may have brought in anything. */
static double promise_of(const struct evidence *evidence, size_t patch, size_t channel)
{
    const struct spot *spots = patch_at(evidence, patch);
    double sum = 0;
    for (size_t i = 0; i < PATCH_SPOTS; i++)
        sum += spot_size(&evidence->patches, &spots[i], channel);
    for (int margin = BLOCK_SIDE; margin <= LONGEST_SHIFT; margin += BLOCK_SIDE)
        if (!is_inside(evidence->sides.grid, spots, margin, margin) ||
            !is_inside(evidence->sides.grid, spots + PATCH_SPOTS - 1, margin, margin))
            sum /= 4;
    return sum;
}

/* What each shift of the reference by whole pixels leaves of a patch, in one channel. */
static void add_offsets(const struct evidence *evidence, size_t patch, size_t channel,
                        double left[OFFSETS][OFFSETS])
{
    const struct spot *spots = patch_at(evidence, patch);
    double means[WINDOW_SIDE * WINDOW_SIDE], noise[WINDOW_SIDE * WINDOW_SIDE];
    side_read(&evidence->sides, SIDE_REF,
              (struct window){(int)spots->x - LONGEST_SHIFT, (int)spots->y - LONGEST_SHIFT, WINDOW_SIDE,
                              WINDOW_SIDE},
              evidence->readings);
    for (size_t i = 0; i < COUNT_OF(means); i++) {
        means[i] = evidence->readings[i].mean[channel];
        noise[i] = evidence->readings[i].variance[channel] * evidence->patches.noise_factor[SIDE_REF];
    }
    /* A third of the pixels are enough. */
    for (size_t i = 0; i < PATCH_SPOTS; i += 3) {
        double weight = spots[i].weight, test = spots[i].of[SIDE_TEST].mean[channel];
        for (size_t y = 0; y < OFFSETS; y++) {
            size_t first = (y + i / BLOCK_SIDE) * WINDOW_SIDE + i % BLOCK_SIDE;
            for (size_t x = 0; x < OFFSETS; x++)
                left[y][x] +=
                    weight * ((test - means[first + x]) * (test - means[first + x]) - noise[first + x]);
        }
    }
}

static bool is_hollow(double left[OFFSETS][OFFSETS], int x, int y)
{
    for (int row = MAX(y - 1, 0); row <= MIN(y + 1, OFFSETS - 1); row++)
        for (int column = MAX(x - 1, 0); column <= MIN(x + 1, OFFSETS - 1); column++)
            if (left[row][column] < left[y][x])
                return false;
    return true;
}

/* A pattern may repeat, so this is the shortest that fits about as well as any, and better than those beside
 * it. */
static struct filter whole_shift(const struct evidence *evidence)
{
    double left[OFFSETS][OFFSETS] = {0};
    double *promise = evidence->scratch;
    for (size_t i = 0; i < 3 * patch_count(evidence); i++)
        promise[i] = promise_of(evidence, i / 3, i % 3);
    for (size_t taken = 0; taken < MIN(REACH_PATCHES, patch_count(evidence)); taken++) {
        size_t best = 0;
        for (size_t i = 0; i < 3 * patch_count(evidence); i++)
            best = promise[i] > promise[best] ? i : best;
        add_offsets(evidence, best / 3, best % 3, left);
        for (size_t c = 0; c < 3; c++)
            promise[best / 3 * 3 + c] = -INFINITY;
    }
    double least = INFINITY, shortest = INFINITY;
    for (size_t i = 0; i < (size_t)OFFSETS * OFFSETS; i++)
        least = MIN(least, left[i / OFFSETS][i % OFFSETS]);
    struct filter filter = {SIDE_REF};
    for (int y = -LONGEST_SHIFT; y <= LONGEST_SHIFT; y++) {
        for (int x = -LONGEST_SHIFT; x <= LONGEST_SHIFT; x++) {
            double excess = left[LONGEST_SHIFT - y][LONGEST_SHIFT - x] - least;
            if (excess <= REPEAT * (left[LONGEST_SHIFT][LONGEST_SHIFT] - least) && x * x + y * y < shortest &&
                is_hollow(left, LONGEST_SHIFT - x, LONGEST_SHIFT - y)) {
                shortest = x * x + y * y;
                filter = (struct filter){SIDE_REF, {x, y}};
            }
        }
    }
    return filter;
}

static struct filter reversed(struct filter filter, enum side changed)
{
    return (struct filter){changed, {-filter.size[ACROSS], -filter.size[DOWN]}};
}

static struct attempt or_simpler(const struct search *search, struct attempt best, enum measure axis,
                                 double size)
{
    if (best.filter.size[axis] == size)
        return best;
    struct filter filter = best.filter;
    filter.size[axis] = size;
    struct attempt simpler = attempt(search, filter);
    return simpler.explained >= (1 - ALIKE) * best.explained ? simpler : best;
}

/* A shift or a blur brightens some pixels and darkens others; or if it does not, as on a ramp, light that was
 * added fits as well. */
static bool is_one_sided(const struct evidence *evidence)
{
    const struct view *patches = &evidence->patches;
    double sums[3] = {0}, weight = 0;
    for (const struct spot *spot = patches->spots; spot < patches->spots + patches->count; spot++) {
        weight += spot->weight;
        for (size_t c = 0; c < 3; c++)
            sums[c] += spot->weight * spot_difference(spot, c);
    }
    return sums[0] * sums[0] + sums[1] * sums[1] + sums[2] * sums[2] >
           ONE_SIDED * weight * evidence->difference.after;
}

struct suspect find_shift(const struct evidence *evidence)
{
    if (is_one_sided(evidence))
        return (struct suspect){0};
    struct filter whole = whole_shift(evidence);
    struct view smooth = evidence_smooth(evidence);
    struct search search =
        search_of(evidence, &smooth, (int)fabs(whole.size[ACROSS]) + 2, (int)fabs(whole.size[DOWN]) + 2);
    struct attempt best = attempt(&search, whole);
    if (best.explained < 0)
        best = (struct attempt){{SIDE_REF}, 0, best.before};
    static const double steps[] = {0.4, 0.15, 0.06};
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        best = improve(&search, improve(&search, best, ACROSS, steps[i]), DOWN, steps[i]);
        if (i == 0)
            best = better(best, attempt(&search, reversed(best.filter, SIDE_TEST)));
        if (i == 1 && best.explained <= PROMISING * MAX(best.before, 0))
            return (struct suspect){0};
    }
    for (enum measure axis = ACROSS; axis <= DOWN; axis++) {
        best = or_simpler(&search, best, axis, floor(best.filter.size[axis] + 0.5));
        best = or_simpler(&search, best, axis, 0);
    }
    /* A highlight that one side lacks can be shifted out of a patch, but not into it. */
    if (attempt(&search, reversed(best.filter, other_side(best.filter.changed))).explained <
        best.explained / 2)
        return (struct suspect){0};
    bool is_long = fabs(best.filter.size[ACROSS]) + fabs(best.filter.size[DOWN]) > 1.5;
    struct suspect suspect =
        conclude_with(search, best, reversed(best.filter, best.filter.changed),
                      is_long ? LEAST_LONG_SHARE : LEAST_SHIFT_SHARE, PARITY_CAUSE_SHIFT);
    double sign = best.filter.changed == SIDE_REF ? 1 : -1;
    suspect.cause.x = 0 + sign * best.filter.size[ACROSS];
    suspect.cause.y = 0 + sign * best.filter.size[DOWN];
    return suspect;
}

static struct attempt widen(const struct search *search, struct attempt best)
{
    for (struct attempt wider = best; wider.explained > 0 && wider.explained >= best.explained;) {
        best = wider;
        if (fabs(best.filter.size[SIGMA]) > MOST_SIGMA)
            return (struct attempt){0};
        wider = moved(search, best.filter, SIGMA, best.filter.size[SIGMA] * (GROWTH - 1));
    }
    return best.explained > PROMISING * MAX(best.before, 0)
               ? improve(search, best, SIGMA, 0.2 * best.filter.size[SIGMA])
               : (struct attempt){0};
}

static struct filter blur_of(enum side changed, double sigma)
{
    return (struct filter){changed, {[SIGMA] = sigma}};
}

/* A blur also removes any pattern that was added. But what a blur took is more of the detail that it left. */
static bool lost_own_detail(struct search search, struct filter blur)
{
    search.step = 1;
    blur.undone = true;
    struct fit fit = fit_filter(&search, blur);
    return fit.before - fit.after > MIN(OWN_ERRORS * sqrt(fit.explained_squares), OWN_SHARE * fit.before);
}

struct suspect find_blur(const struct evidence *evidence)
{
    if (is_one_sided(evidence))
        return (struct suspect){0};
    struct search search = search_of(evidence, &evidence->patches, 2, 2);
    struct attempt first = better(attempt(&search, blur_of(SIDE_REF, LEAST_SIGMA)),
                                  attempt(&search, blur_of(SIDE_TEST, LEAST_SIGMA)));
    struct attempt best = widen(&search, first);
    enum side sharp = first.filter.changed;
    if (best.explained > 0 && best.explained < NEARLY_ALL * best.before)
        best = better(best, widen(&search, attempt(&search, blur_of(other_side(sharp), -LEAST_SIGMA))));
    if (best.explained <= 0)
        return (struct suspect){0};
    double sigma = fabs(best.filter.size[SIGMA]);
    struct suspect suspect =
        conclude_with(search, best, blur_of(other_side(sharp), sigma), LEAST_BLUR_SHARE, PARITY_CAUSE_BLUR);
    /* A highlight that one side lacks can be blurred away, but its halo is then missing. */
    if (suspect.fit.by_adding < LEAST_HALO * (suspect.fit.before - suspect.fit.after) ||
        !lost_own_detail(search, blur_of(other_side(sharp), sigma)))
        return (struct suspect){0};
    suspect.cause.sigma = sharp == SIDE_REF ? sigma : -sigma;
    return suspect;
}
