#include "stats/block.h"

#include <float.h>
#include <math.h>

#include "stats/bounds.h"
#include "stats/diagnosis.h"
#include "stats/median.h"
#include "stats/regions.h"
#include "stats/result.h"
#include "stats/rounding.h"

/* One side, a row of blocks at a time. */
struct row_sums {
    const struct plane *plane;           /* NULL for a furnace's expected value */
    double scale;                        /* from M2 to variance */
    const double *mean, *m2, *magnitude; /* this row's: each block's mean, and the others' sums over it */
    double *own_mean, *own_m2, *own_magnitude;
    double total[3], total_m2[3];
};

struct judge {
    const parity_question *question;
    const struct selection *selection;
    const struct grid *grid;
    struct level blocks;
    double limit; /* of z */
    struct row_sums ref, test;
    double *pixels;           /* in each block of this row */
    double *delta, *variance; /* of each block and channel of this row, the floor included */
    double *rounding;         /* of the same; 0 unless a side was rounded */
    double total_rounding[3];
    double *scatter;           /* two values for each of the same; for a borrowed noise */
    double total_scatter[3];   /* what that adds to the variance of the picture's total */
    double *row_mean, *row_m2; /* one row of pixels */
    struct mark *marks;        /* not cleared until a block fails */
    double *visible;           /* a sample of blocks */
    size_t sampled, noisy, stride;
};

size_t block_workspace_bytes(struct level blocks, uint32_t width)
{
    size_t doubles =
        (6 * 3 + 1 + 5 * 3) * (size_t)blocks.columns + 2 * (3 * (size_t)width) + 3 * DIAGNOSIS_SAMPLE;
    return doubles * sizeof(double) + (size_t)blocks.columns * blocks.rows * sizeof(struct mark);
}

static void side_init(struct row_sums *side, const struct plane *plane, const struct plane *other,
                      const struct judge *judge, char **workspace)
{
    size_t values = 3 * (size_t)judge->blocks.columns;
    *side = (struct row_sums){.plane = plane};
    side->mean = side->own_mean = workspace_take(workspace, values, sizeof(double));
    side->m2 = side->own_m2 = workspace_take(workspace, values, sizeof(double));
    side->magnitude = side->own_magnitude = workspace_take(workspace, values, sizeof(double));
    if (plane) {
        side->scale = pixel_variance_scale(plane->job) * own_noise_factor(plane, other) *
                      (1 + lent_share(plane, other));
        return;
    }
    for (size_t i = 0; i < values; i++) {
        side->own_mean[i] = judge->question->expected[i % 3];
        side->own_m2[i] = side->own_magnitude[i] = 0;
    }
}

static void sum_pixels(struct judge *judge, struct row_sums *side, uint32_t row)
{
    uint32_t size = judge->blocks.side, columns = judge->blocks.columns;
    memset(judge->pixels, 0, columns * sizeof(double));
    memset(side->own_mean, 0, 3 * sizeof(double) * columns);
    memset(side->own_m2, 0, 3 * sizeof(double) * columns);
    memset(side->own_magnitude, 0, 3 * sizeof(double) * columns);
    for (uint32_t y = row * size; y < MIN((row + 1) * size, judge->grid->height); y++) {
        plane_get_row(side->plane, y, judge->row_mean, judge->row_m2);
        for (uint32_t x = 0; x < judge->grid->width; x++) {
            if (!selection_has(judge->selection, x, y))
                continue;
            size_t block = x / size;
            judge->pixels[block]++;
            for (size_t c = 0; c < 3; c++) {
                side->own_mean[3 * block + c] += judge->row_mean[3 * (size_t)x + c];
                side->own_m2[3 * block + c] += MAX(judge->row_m2[3 * (size_t)x + c], 0);
                side->own_magnitude[3 * block + c] += fabs(judge->row_mean[3 * (size_t)x + c]);
            }
        }
    }
    for (size_t i = 0; i < 3 * (size_t)columns; i++)
        side->own_mean[i] /= MAX(judge->pixels[i / 3], 1);
}

static void read_row(struct judge *judge, struct row_sums *side, uint32_t row)
{
    const struct level *blocks = &judge->blocks;
    if (!side->plane)
        return;
    if (blocks->side == BLOCK_SIDE && judge->selection->everything) {
        /* Ingest keeps these current, so the default question never touches a pixel. */
        side->mean = side->plane->cells.mean + 3 * cell_at(blocks, 0, row);
        side->m2 = side->plane->blocks.m2 + 3 * cell_at(blocks, 0, row);
        side->magnitude = side->plane->blocks.magnitude + 3 * cell_at(blocks, 0, row);
        for (uint32_t x = 0; (row == 0 || row + 1 == blocks->rows) && x < blocks->columns; x++)
            judge->pixels[x] = cell_pixels(judge->grid, blocks, x, row);
    } else {
        sum_pixels(judge, side, row);
    }
    double total[3] = {0}, total_m2[3] = {0};
    for (size_t x = 0; x < blocks->columns; x++) {
        for (size_t c = 0; c < 3; c++) {
            total[c] += side->mean[3 * x + c] * judge->pixels[x];
            total_m2[c] += side->m2[3 * x + c];
        }
    }
    for (size_t c = 0; c < 3; c++) {
        side->total[c] += total[c];
        side->total_m2[c] += total_m2[c];
    }
}

static double floor_variance(double floor, double ref)
{
    double least = floor * MAX(1, fabs(ref));
    return least * least;
}

/* With no floor and no noise, equal is 0 and unequal is as far as a z can be. */
static double z_score(double delta, double variance)
{
    return delta == 0 ? 0 : MIN(fabs(delta) / sqrt(variance), DBL_MAX);
}

static void compare_row(const struct judge *judge, double *restrict delta, double *restrict variance)
{
    const struct row_sums *ref = &judge->ref, *test = &judge->test;
    double floor = judge->question->floor;
    /* In runs of blocks of one size, which make one vectorised loop. */
    for (size_t x = 0, end = 0; x < judge->blocks.columns; x = end) {
        double per_pixel = 1 / (judge->pixels[x] * judge->pixels[x]);
        while (end < judge->blocks.columns && judge->pixels[end] == judge->pixels[x])
            end++;
        for (size_t i = 3 * x; i < 3 * end; i++) {
            delta[i] = test->mean[i] - ref->mean[i];
            variance[i] = (ref->m2[i] * ref->scale + test->m2[i] * test->scale) * per_pixel +
                          floor_variance(floor, ref->mean[i]);
        }
    }
}

/* A borrowed variance knows only the fireflies that the lender has met. The scatter of a block's pixels'
 * differences about their mean shows those of both sides, and the larger counts. */
static void allow_for_scatter(struct judge *judge, uint32_t row)
{
    size_t values = 3 * (size_t)judge->blocks.columns;
    uint32_t size = judge->blocks.side;
    double *sum = memset(judge->scatter, 0, 2 * values * sizeof(double)), *squares = sum + values;
    double *ref = judge->row_mean, *test = judge->row_m2;
    for (uint32_t y = row * size; y < MIN((row + 1) * size, judge->grid->height); y++) {
        plane_get_row(judge->ref.plane, y, ref, NULL);
        plane_get_row(judge->test.plane, y, test, NULL);
        for (size_t x = 0; x < judge->grid->width; x++) {
            for (size_t c = 0; c < 3 && selection_has(judge->selection, (uint32_t)x, y); c++) {
                double difference = test[3 * x + c] - ref[3 * x + c];
                sum[3 * (x / size) + c] += difference;
                squares[3 * (x / size) + c] += difference * difference;
            }
        }
    }
    for (size_t i = 0; i < values; i++) {
        double pixels = judge->pixels[i / 3];
        if (pixels < 2)
            continue;
        double variance = (squares[i] - sum[i] * sum[i] / pixels) / (pixels * (pixels - 1));
        judge->total_scatter[i % 3] += MAX(variance - judge->variance[i], 0) * pixels * pixels;
        judge->variance[i] = MAX(judge->variance[i], variance);
    }
}

static void allow_for_rounding(struct judge *judge)
{
    const struct row_sums *ref = &judge->ref, *test = &judge->test;
    for (size_t i = 0; i < 3 * (size_t)judge->blocks.columns; i++) {
        double pixels = judge->pixels[i / 3];
        if (pixels == 0)
            continue;
        judge->rounding[i] = rounding_error(job_of(ref->plane), ref->magnitude[i] / pixels) +
                             rounding_error(job_of(test->plane), test->magnitude[i] / pixels);
        judge->total_rounding[i % 3] += judge->rounding[i] * pixels;
        judge->delta[i] = beyond_rounding(judge->delta[i], judge->rounding[i]);
    }
}

static void score_block(struct judge *judge, uint32_t x, uint32_t y, parity_result *result)
{
    struct mark mark = {0};
    for (uint32_t c = 0; c < 3; c++) {
        size_t i = 3 * (size_t)x + c;
        double z = z_score(judge->delta[i], judge->variance[i]), ref = judge->ref.mean[i],
               test = judge->test.mean[i];
        if (z > result->worst_z) {
            result->worst_z = z;
            result->worst_bx = (int32_t)x;
            result->worst_by = (int32_t)y;
            result->worst_channel = (int32_t)c;
        }
        if (z > judge->limit && z > mark.clarity)
            mark =
                (struct mark){(float)MIN(z, FLT_MAX), (float)((test - ref) / difference_unit(ref, test)), c};
    }
    if (mark.clarity == 0)
        return;
    if (result->failed++ == 0)
        memset(judge->marks, 0, (size_t)judge->blocks.columns * judge->blocks.rows * sizeof mark);
    judge->marks[cell_at(&judge->blocks, x, y)] = mark;
}

static void score_row(struct judge *judge, uint32_t y, parity_result *result)
{
    for (uint32_t x = 0; x < judge->blocks.columns; x++) {
        if (judge->pixels[x] == 0)
            continue;
        result->blocks++;
        /* Few blocks fail or are the worst so far, and the rest need no square root. */
        double notable = MIN(result->worst_z, judge->limit), squared = notable * notable * (1 - 1e-9);
        const double *delta = judge->delta + 3 * (size_t)x, *variance = judge->variance + 3 * (size_t)x;
        if (delta[0] * delta[0] > squared * variance[0] || delta[1] * delta[1] > squared * variance[1] ||
            delta[2] * delta[2] > squared * variance[2])
            score_block(judge, x, y, result);
    }
}

/* Notes, for every stride-th block, what difference would fail it. */
static void sample_row(struct judge *judge, uint32_t y)
{
    size_t past = cell_at(&judge->blocks, 0, y) % judge->stride;
    for (size_t x = past ? judge->stride - past : 0; x < judge->blocks.columns; x += judge->stride) {
        for (size_t i = 3 * x; judge->pixels[x] > 0 && i < 3 * x + 3 && judge->sampled < 3 * DIAGNOSIS_SAMPLE;
             i++) {
            double ref = judge->ref.mean[i], test = judge->test.mean[i];
            if (ref == 0 && test == 0)
                continue;
            judge->noisy += judge->variance[i] > 2 * floor_variance(judge->question->floor, ref);
            judge->visible[judge->sampled++] =
                (judge->limit * sqrt(judge->variance[i]) + judge->rounding[i]) / difference_unit(ref, test);
        }
    }
}

static void map_row(const struct judge *judge, float *z)
{
    for (size_t i = 0; i < 3 * (size_t)judge->blocks.columns; i++)
        if (judge->pixels[i / 3] > 0)
            z[i] =
                (float)copysign(MIN(z_score(judge->delta[i], judge->variance[i]), FLT_MAX), judge->delta[i]);
}

static void add_to_region(const void *context, parity_rect part, size_t c, struct region_sums *sums)
{
    const struct judge *judge = context;
    const struct plane *ref = judge->ref.plane, *test = judge->test.plane;
    uint32_t column = part.x / BLOCK_SIDE, row = part.y / BLOCK_SIDE;
    size_t block = cell_at(judge->grid->levels, column, row);
    double pixels = cell_pixels(judge->grid, judge->grid->levels, column, row);
    if (!judge->selection->mask && part.width * part.height == pixels) {
        sums->ref += pixels * (ref ? ref->cells.mean[3 * block + c] : judge->question->expected[c]);
        sums->test += pixels * test->cells.mean[3 * block + c];
        sums->pixels += pixels;
        return;
    }
    struct tile ref_room, test_room;
    const struct tile *ref_tile = ref ? plane_block(ref, block, &ref_room) : NULL,
                      *test_tile = plane_block(test, block, &test_room);
    for (uint32_t y = part.y; y < part.y + part.height; y++) {
        for (uint32_t x = part.x; x < part.x + part.width; x++) {
            if (!selection_has(judge->selection, x, y))
                continue;
            size_t i = y % BLOCK_SIDE * TILE_LANES + 3 * (size_t)(x % BLOCK_SIDE) + c;
            sums->ref += ref_tile ? ref_tile->mean[i] : judge->question->expected[c];
            sums->test += test_tile->mean[i];
            sums->pixels++;
        }
    }
}

static void score_image(const struct judge *judge, struct block_evidence *evidence, parity_result *result)
{
    const struct row_sums *ref = &judge->ref, *test = &judge->test;
    double pixels = (double)result->pixels;
    result->image_z = result->visible_image = 0;
    for (size_t c = 0; c < 3; c++) {
        if (ref->plane)
            result->ref_mean[c] = ref->total[c] / pixels;
        result->test_mean[c] = test->total[c] / pixels;
        double ref_variance = ref->total_m2[c] * ref->scale / (pixels * pixels);
        double test_variance = test->total_m2[c] * test->scale / (pixels * pixels);
        double variance = ref_variance + test_variance +
                          floor_variance(judge->question->floor, result->ref_mean[c]) +
                          judge->total_scatter[c] / (pixels * pixels);
        double delta = result->test_mean[c] - result->ref_mean[c];
        double unit = difference_unit(result->ref_mean[c], result->test_mean[c]);
        double rounding = judge->total_rounding[c] / pixels;
        double visible = (judge->limit * sqrt(variance) + rounding) / unit;
        result->image_z = MAX(result->image_z, z_score(beyond_rounding(delta, rounding), variance));
        result->difference[c] = delta / unit;
        result->lower[c] = delta / unit - visible;
        result->upper[c] = delta / unit + visible;
        result->visible_image = MAX(result->visible_image, visible);
        evidence->rounding = MAX(evidence->rounding, rounding / unit);
        evidence->ref_variance += ref_variance;
        evidence->test_variance += test_variance;
    }
    /* A furnace is judged by its blocks alone, however exactly its mean is known. */
    if (!ref->plane)
        result->visible_image = fmax(result->visible_image, result->visible_block);
}

static void decide(const struct hearing *hearing, double limit)
{
    const parity_question *question = hearing->question;
    parity_result *result = hearing->result;
    result->allowed = result->furnace ? 0 : (uint64_t)(question->max_fail * (double)result->blocks);
    hearing->findings->clarity = MAX(result->worst_z, result->furnace ? 0 : result->image_z) / limit;
    if (result->failed > result->allowed)
        conclude(hearing, PARITY_FAIL, (struct conclusion){REASON_BLOCKS_DIFFER});
    else if (!result->furnace && result->image_z > limit)
        conclude(hearing, PARITY_FAIL, (struct conclusion){REASON_MEAN_DIFFERS, .figures = {limit}});
    else
        conclude(hearing, PARITY_PASS, (struct conclusion){REASON_BLOCKS_AGREE});
}

static bool has_enough(const struct hearing *hearing, enum side side)
{
    const struct accumulator *job = job_of(plane_on(hearing, side));
    uint64_t count = job && !is_picture(job) ? observation_count(job->kind, &job->weights) : 2;
    if (count < 2)
        conclude(hearing, PARITY_UNDECIDED,
                 (struct conclusion){REASON_TOO_FEW_OBSERVATIONS, side, {(double)count}});
    return count >= 2;
}

struct level block_level(const parity_question *question, uint32_t width, uint32_t height)
{
    return level_of_side(width, height, MIN(question->block, LIMIT_SIDE));
}

int block_judge(const struct hearing *hearing, struct error *err)
{
    const parity_question *question = hearing->question;
    const struct selection *selection = hearing->selection;
    const struct grid *grid = &hearing->test->job->grid;
    parity_result *result = hearing->result;
    struct level blocks = block_level(question, grid->width, grid->height);
    clear_z_map(hearing, &blocks);
    if (!has_enough(hearing, SIDE_REF) || !has_enough(hearing, SIDE_TEST))
        return err->code = PARITY_ETOOFEW;

    struct judge judge = {question, selection, grid, blocks, shared_z_limit(question->z, hearing->channels)};
    size_t columns = judge.blocks.columns;
    char *workspace = hearing->workspace;
    side_init(&judge.ref, hearing->ref, hearing->test, &judge, &workspace);
    side_init(&judge.test, hearing->test, hearing->ref, &judge, &workspace);
    judge.pixels = workspace_take(&workspace, columns, sizeof(double));
    judge.delta = workspace_take(&workspace, 3 * columns, sizeof(double));
    judge.variance = workspace_take(&workspace, 3 * columns, sizeof(double));
    judge.rounding =
        memset(workspace_take(&workspace, 3 * columns, sizeof(double)), 0, 3 * columns * sizeof(double));
    judge.scatter = workspace_take(&workspace, 2 * (3 * columns), sizeof(double));
    judge.row_mean = workspace_take(&workspace, 3 * (size_t)grid->width, sizeof(double));
    judge.row_m2 = workspace_take(&workspace, 3 * (size_t)grid->width, sizeof(double));
    judge.visible = workspace_take(&workspace, 3 * DIAGNOSIS_SAMPLE, sizeof(double));
    judge.marks = workspace_take(&workspace, columns * judge.blocks.rows, sizeof(struct mark));
    judge.stride = diagnosis_stride(selection, &judge.blocks);

    result->block = question->block;
    result->pixels = selection->pixels;
    result->worst_z = 0;
    for (uint32_t y = 0; y < judge.blocks.rows; y++) {
        read_row(&judge, &judge.ref, y);
        read_row(&judge, &judge.test, y);
        compare_row(&judge, judge.delta, judge.variance);
        if (side_is(hearing->ref, PARITY_NOISE_BORROWED) || side_is(hearing->test, PARITY_NOISE_BORROWED))
            allow_for_scatter(&judge, y);
        if (either_is_rounded(hearing))
            allow_for_rounding(&judge);
        score_row(&judge, y, result);
        sample_row(&judge, y);
        if (hearing->z_map)
            map_row(&judge, hearing->z_map + 3 * cell_at(&judge.blocks, 0, y));
    }

    struct block_evidence evidence = {.noisy_share = (double)judge.noisy / (double)MAX(judge.sampled, 1)};
    result->visible_block = median(judge.visible, judge.sampled);
    score_image(&judge, &evidence, result);
    if (result->failed)
        regions_add(&(struct region_list){result, selection}, &judge.blocks, judge.marks);
    regions_measure(result, add_to_region, &judge);
    decide(hearing, judge.limit);
    warn_of_block_method(hearing, &evidence);
    return PARITY_OK;
}
