#include "stats/patterns.h"

#include "stats/bounds.h"
#include "stats/pattern_pixels.h"
#include "stats/pattern_scores.h"
#include "stats/result.h"

/* Each pair of groups is counted twice, and a gain that depends on the difference adds up to a half more. */
#define LEARNED_INFLATION 2.5
#define PIXELS_SHARE 0.01
#define FEW_FOLDS 7
#define EARLY_PUSHES 32

/* Each tail's share of the budget. A learned template has one, since only a positive score is evidence, and
 * the others two. A shift shows strongly, so it needs little. */
static const struct {
    parity_pattern_kind kind;
    double share;
} tested[] = {
    [TEMPLATE_FINE] = {PARITY_PATTERN_FINE, 0.14},     [TEMPLATE_WIDE] = {PARITY_PATTERN_WIDE, 0.15},
    [TEMPLATE_BLUR] = {PARITY_PATTERN_BLUR, 0.25},     [TEMPLATE_SHIFT_X] = {PARITY_PATTERN_SHIFT, 0.05},
    [TEMPLATE_SHIFT_Y] = {PARITY_PATTERN_SHIFT, 0.05},
};

struct workspace {
    struct fold_window window;
    double scoring[];
};

size_t patterns_workspace_bytes(void)
{
    return sizeof(struct workspace) + scoring_bytes();
}

/* A template's mean score, and what is known of its error. */
struct score {
    double mean;
    double by_folds;  /* its variance, whatever the correlation between pixels */
    double by_points; /* and were they independent, which a few points alone cannot make small */
    double third;     /* cumulant */
    double step;      /* what the largest possible sample adds to it */
    double floor, norm;
    double inflation; /* of both variances: a noisy template shares its noise with the other groups' scores */
};

/* Each group's template is scaled by `scaled_as`'s norm, so that all give a pattern the same score. */
static struct score score_of(const struct pattern_sides *sides, const struct template_sums *groups,
                             const struct template_sums *scaled_as)
{
    struct score score = {.inflation = 1};
    double folds[FOLDS], steps = 0, count = (double)sides->folds;
    for (size_t group = 0; group < GROUPS; group++) {
        const struct template_sums *sums = &groups[group];
        double scale = ratio_or_zero(1, scaled_as[group].norm), weight = group_weight(sides, group),
               part = weight * scale;
        for (size_t fold = group; fold < sides->folds; fold += GROUPS)
            score.mean += sides->weights[fold] * (folds[fold] = scale * sums->scores[fold / GROUPS]);
        score.by_points += part * part * sums->second;
        score.third += part * part * part * sums->third;
        score.floor += part * sums->floor;
        score.norm += part * sums->norm;
        score.step = MAX(score.step, scale * sums->largest * sides->hearing->question->max_sample /
                                         sides->unit / sides->samples);
        steps += part * scale * sums->steps;
    }
    /* The first takes a fold's variance to fall with its samples, and the second does not. */
    double weighted = 0, plain = 0;
    for (size_t fold = 0; fold < sides->folds; fold++) {
        double square = (folds[fold] - score.mean) * (folds[fold] - score.mean);
        weighted += sides->weights[fold] * square;
        plain += sides->weights[fold] * sides->weights[fold] * square * count;
    }
    score.by_folds = MAX(weighted, plain) / (count - 1);
    score.by_points = MAX(score.by_points, steps);
    return score;
}

static struct score judged_score(const struct pattern_sides *sides, const struct pattern_sums *sums,
                                 enum template shape)
{
    struct score score = score_of(sides, sums->templates[shape], sums->templates[shape]);
    if (shape == TEMPLATE_FINE || shape == TEMPLATE_WIDE) {
        score.mean = MAX(score.mean, 0);
        score.inflation = LEARNED_INFLATION;
    } else if (shape == TEMPLATE_BLUR) {
        struct score echo = score_of(sides, sums->templates[TEMPLATE_ECHO], sums->templates[shape]);
        /* Slices of one stratified sequence bias the score by the echo, which is itself noisy. */
        score.floor += 2 * MAX(echo.mean, 0);
        score.inflation += MIN(echo.norm, 1);
        /* It rests on the few points of sharp edges, so neither variance is well known. */
        score.by_folds = MAX(score.by_folds, score.by_points);
    }
    return score;
}

/* The limits are the squared multiples of by_points' and by_folds' standard errors that chance may reach. */
static double clarity_of(const struct score *score, double normal, double student)
{
    double against = ratio_or_zero(score->mean > 0 ? -score->third : score->third, score->by_points);
    double linear = normal * MAX(score->step, against) / 2;
    double spread = score->inflation * MAX(student * score->by_folds, normal * score->by_points);
    return ratio_or_zero(fabs(score->mean), linear + sqrt(linear * linear + spread) + score->floor);
}

/* Looks after each of 32 pushes are worth ten independent ones, and each later doubling gets less of the
 * budget. So do the first few looks, where noise of a bounded range has heavier tails than Student's t. */
static double looks_worth(const struct pattern_sides *sides)
{
    double steps = sides->folds < FEW_FOLDS ? 2 : 1;
    for (uint64_t pushes = sides->pushes; pushes > EARLY_PUSHES; pushes = divide_up(pushes, 2))
        steps++;
    return 10 * steps * steps;
}

static void score_selection(const struct pattern_sides *sides, struct workspace *workspace,
                            struct pattern_sums *sums)
{
    const parity_rect region = sides->hearing->selection->region;
    uint32_t stride = sides->hearing->test->job->grid.lattice.stride;
    uint32_t right = (uint32_t)divide_up(region.x + region.width, stride),
             bottom = (uint32_t)divide_up(region.y + region.height, stride);
    for (uint32_t y = region.y / stride; y < bottom; y += WINDOW_SIDE)
        for (uint32_t x = region.x / stride; x < right; x += WINDOW_SIDE)
            if (window_load(&workspace->window, sides,
                            (parity_rect){x, y, MIN(WINDOW_SIDE, right - x), MIN(WINDOW_SIDE, bottom - y)}))
                score_window(&workspace->window, sides, workspace->scoring, sums);
}

enum pattern_outcome patterns_judge(const struct hearing *hearing, double alpha, void *workspace)
{
    struct pattern_sides sides;
    struct pattern_sums sums = {0};
    if (!pattern_sides_init(&sides, hearing))
        return PATTERN_ABSENT;
    footprint_init(&sums.footprint, &hearing->test->job->grid.lattice);
    score_selection(&sides, workspace, &sums);

    parity_pattern *pattern = &hearing->result->pattern;
    *pattern = (parity_pattern){PARITY_PATTERN_FINE, .size = NAN};
    bool hinted = false;
    for (enum template shape = 0; shape < COUNT_OF(tested); shape++) {
        struct score score = judged_score(&sides, &sums, shape);
        double tail = alpha * tested[shape].share, normal = tail_squared(tail / looks_worth(&sides));
        double clarity = clarity_of(&score, normal, student_squared(normal, (double)sides.folds - 1));
        /* An early pass waits for what would fail at a single look, were its variance known. */
        hinted |=
            sides.pushes <= EARLY_PUSHES && clarity_of(&score, tail_squared(tail), tail_squared(tail)) > 1;
        if (clarity > pattern->clarity) {
            pattern->kind = tested[shape].kind;
            pattern->clarity = clarity;
        }
    }
    if (hinted || pattern->clarity > 1)
        footprint_locate(&sums.footprint, hearing, pattern);
    if (pattern->clarity > 1)
        return PATTERN_FOUND;

    struct pixel_findings pixels =
        judge_pixels(hearing, alpha * PIXELS_SHARE / looks_worth(&sides), sides.least_floor);
    if (pixels.pattern.clarity > pattern->clarity || (pixels.hinted && !hinted))
        *pattern = pixels.pattern;
    if (pattern->clarity > 1)
        return PATTERN_FOUND;
    warn_of_hidden_detail(&sides);
    return hinted || (pixels.hinted && sides.pushes <= EARLY_PUSHES) ? PATTERN_HINTED : PATTERN_ABSENT;
}
