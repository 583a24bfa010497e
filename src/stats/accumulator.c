#include "stats/accumulator.h"

#include <math.h>
#include <stdlib.h>
#include <xxhash.h>

#include "base/names.h"
#include "base/pages.h"

#define CHROMATICITY_TOLERANCE 1e-3f /* writers round the same primaries differently */

/* The tiles come first in one allocation, and the arrays after them. */
static size_t storage_bytes(const struct grid *grid)
{
    size_t doubles = 3 * ((3 + FOLD_TOGETHER) * grid->cells + 3 * grid->blocks) +
                     (TRAIL_STEPS + ANCHORS) * trail_room(grid);
    return grid->blocks * sizeof(struct tile) + doubles * sizeof(double) +
           FOLD_TOGETHER * sizeof(struct band_report) * grid->levels[0].rows;
}

static void lay_out(struct accumulator *accumulator)
{
    size_t cell_values = 3 * accumulator->grid.cells, block_values = 3 * accumulator->grid.blocks;
    double *next = (double *)(accumulator->tiles + accumulator->grid.blocks);
    accumulator->cells = (struct moments){next, next + cell_values, next + 2 * cell_values};
    next += 3 * cell_values;
    accumulator->blocks = (struct block_sums){next, next + block_values, next + 2 * block_values};
    next += 3 * block_values;
    for (size_t i = 0; i < TRAIL_STEPS; i++, next += trail_room(&accumulator->grid))
        accumulator->trail.probes[i] = next;
    for (size_t i = 0; i < ANCHORS; i++, next += trail_room(&accumulator->grid))
        accumulator->anchors.probes[i] = next;
    struct band_report *bands = (struct band_report *)(next + FOLD_TOGETHER * cell_values);
    for (size_t i = 0; i < FOLD_TOGETHER; i++) {
        accumulator->scanned[i] = next + i * cell_values;
        accumulator->bands[i] = bands + i * accumulator->grid.levels[0].rows;
    }
}

int accumulator_create(uint32_t width, uint32_t height, parity_kind kind, struct accumulator **accumulator,
                       struct error *err)
{
    if (check_picture_size(width, height, err))
        return err->code;
    struct accumulator *made = calloc(1, sizeof *made);
    if (!made)
        return error_no_memory(err);
    grid_init(&made->grid, width, height);
    made->kind = kind;
    made->kernels = kernels_default();
    made->tiles = pages_allocate(storage_bytes(&made->grid));
    if (!made->tiles) {
        free(made);
        return error_set(err, PARITY_ENOMEM, "out of memory for a picture of %ux%u", width, height);
    }
    lay_out(made);
    *accumulator = made;
    return PARITY_OK;
}

void accumulator_destroy(struct accumulator *accumulator)
{
    if (!accumulator)
        return;
    pages_free(accumulator->tiles, storage_bytes(&accumulator->grid));
    pairs_destroy(accumulator->pairs);
    ledger_finish(&accumulator->ledger);
    free(accumulator);
}

size_t accumulator_bytes_for(uint32_t width, uint32_t height)
{
    struct grid grid;
    grid_init(&grid, width, height);
    return sizeof(struct accumulator) + storage_bytes(&grid);
}

size_t accumulator_bytes(const struct accumulator *accumulator)
{
    return sizeof *accumulator + storage_bytes(&accumulator->grid) + ledger_bytes(&accumulator->ledger) +
           pairs_bytes(accumulator->pairs, accumulator->grid.blocks);
}

int check_same_size(const char *a_name, const struct grid *a, const char *b_name, uint32_t b_width,
                    uint32_t b_height, struct error *err)
{
    if (a->width == b_width && a->height == b_height)
        return PARITY_OK;
    return error_set(err, PARITY_EMISMATCH, "the sizes differ: %s is %ux%u, but %s is %ux%u", a_name,
                     a->width, a->height, b_name, b_width, b_height);
}

int check_same_colour(const char *a_name, const struct colour_space *a, const char *b_name,
                      const struct colour_space *b, struct error *err)
{
    static const char *const points[] = {"red", "green", "blue", "white"};
    for (size_t i = 0; a->known && b->known && i < 4; i++) {
        const float *p = a->chromaticities + 2 * i, *q = b->chromaticities + 2 * i;
        if (!(fabsf(p[0] - q[0]) <= CHROMATICITY_TOLERANCE && fabsf(p[1] - q[1]) <= CHROMATICITY_TOLERANCE))
            return error_set(err, PARITY_EMISMATCH,
                             "the chromaticities differ: %s has %s at (%.4g, %.4g), but %s at (%.4g, %.4g); "
                             "convert both to one colour space",
                             a_name, points[i], p[0], p[1], b_name, q[0], q[1]);
    }
    return PARITY_OK;
}

int check_same_kind(const char *a_name, parity_kind a, const char *b_name, parity_kind b, struct error *err)
{
    static const char *const kinds[] = {[PARITY_BATCHES] = "batches", [PARITY_SUMS] = "sums"};
    if (a == b)
        return PARITY_OK;
    return error_set(err, PARITY_EMISMATCH, "a job takes one kind of push: %s holds %s, but %s holds %s",
                     a_name, kinds[a], b_name, kinds[b]);
}

uint64_t observation_count(parity_kind kind, const struct weights *weights)
{
    return kind == PARITY_SUMS ? weights->total : weights->count;
}

double variance_scale(parity_kind kind, const struct weights *weights)
{
    uint64_t count = observation_count(kind, weights);
    return count < 2 ? NAN : 1 / ((double)(count - 1) * (double)weights->total);
}

/* The part of a picture's row that lies in one tile. */
struct row_piece {
    struct tile *tile;
    size_t in_tile, in_row, bytes;
};

static struct row_piece row_piece(const struct accumulator *accumulator, uint32_t column, uint32_t y)
{
    const struct grid *grid = &accumulator->grid;
    return (struct row_piece){&accumulator->tiles[cell_at(grid->levels, column, y / BLOCK_SIDE)],
                              y % BLOCK_SIDE * TILE_LANES, column * TILE_LANES,
                              3 * sizeof(double) * cell_extent(grid->width, BLOCK_SIDE, column)};
}

void accumulator_get_row(const struct accumulator *accumulator, uint32_t y, double *mean, double *m2)
{
    for (uint32_t column = 0; column < accumulator->grid.levels[0].columns; column++) {
        struct row_piece piece = row_piece(accumulator, column, y);
        if (mean)
            memcpy(mean + piece.in_row, piece.tile->mean + piece.in_tile, piece.bytes);
        if (m2)
            memcpy(m2 + piece.in_row, piece.tile->m2 + piece.in_tile, piece.bytes);
    }
}

void accumulator_set_row(struct accumulator *accumulator, uint32_t y, const double *mean, const double *m2)
{
    for (uint32_t column = 0; column < accumulator->grid.levels[0].columns; column++) {
        struct row_piece piece = row_piece(accumulator, column, y);
        memcpy(piece.tile->mean + piece.in_tile, mean + piece.in_row, piece.bytes);
        memcpy(piece.tile->m2 + piece.in_tile, m2 + piece.in_row, piece.bytes);
    }
}

void accumulator_estimate_row(const struct accumulator *accumulator, uint32_t y, double *mean,
                              double *variance)
{
    double scale = variance_scale(accumulator->kind, &accumulator->weights);
    accumulator_get_row(accumulator, y, mean, variance);
    for (size_t i = 0; variance && i < 3 * (size_t)accumulator->grid.width; i++)
        variance[i] = MAX(variance[i], 0) * scale;
}

void accumulator_summarise(struct accumulator *accumulator)
{
    accumulator->kernels->summarise(accumulator->tiles, accumulator->grid.blocks, accumulator->blocks);
}

void band_report_add(struct band_report *report, struct block_sums sums, size_t blocks)
{
    double m2 = 0, magnitude = 0;
    for (size_t i = 0; i < 3 * blocks; i += 3) {
        m2 += sums.m2[i] + sums.m2[i + 1] + sums.m2[i + 2];
        magnitude += sums.magnitude[i] + sums.magnitude[i + 1] + sums.magnitude[i + 2];
    }
    report->m2 += m2;
    report->magnitude += magnitude;
}

void accumulator_add_milestone(struct accumulator *accumulator, const struct weights *weights,
                               const struct band_report *totals, double time)
{
    const struct grid *grid = &accumulator->grid;
    double values = 3.0 * grid->width * grid->height;
    double error = sqrt(totals->m2 * variance_scale(accumulator->kind, weights) / values);
    struct milestone milestone = {time, weights->count, weights->total,
                                  totals->magnitude > 0 ? error / (totals->magnitude / values) : error};
    for (size_t c = 0, whole = 3 * (grid->cells - 1); c < 3; c++) {
        milestone.mean[c] = accumulator->cells.mean[whole + c];
        milestone.variance[c] = accumulator->cells.m2[whole + c] * variance_scale(PARITY_BATCHES, weights);
    }
    ledger_add_milestone(&accumulator->ledger, &milestone);
}

void accumulator_status(const struct accumulator *accumulator, parity_status *status)
{
    static const struct milestone unknown = {.time = NAN, .noise = NAN, .mean = {NAN, NAN, NAN}};
    const struct ledger *ledger = &accumulator->ledger;
    const struct milestone *now =
        ledger->milestone_count ? &ledger->milestones[ledger->milestone_count - 1] : &unknown;
    *status = (parity_status){
        .size = sizeof *status,
        .width = accumulator->grid.width,
        .height = accumulator->grid.height,
        .kind = accumulator->kind,
        .sealed = accumulator->sealed,
        .batches = accumulator->weights.count,
        .samples = accumulator->weights.total,
        .sources = ledger->source_count,
        .nonfinite = accumulator->incidents.nonfinite,
        .repeated = accumulator->incidents.repeated,
        .torn = accumulator->incidents.torn,
        .mean = {now->mean[0], now->mean[1], now->mean[2]},
        .noise = now->noise,
        .convergence = ledger_convergence(ledger),
        .rate = ledger_rate(ledger),
        .last_push = now->time,
        .idle_seconds = NAN,
        .running_averages = looks_like_running_averages(accumulator),
    };
}

/* The first milestone is never thinned out, and holds the time and the mean of the first push. */
uint64_t accumulator_identity(const struct accumulator *accumulator)
{
    const struct ledger *ledger = &accumulator->ledger;
    return XXH3_64bits_withSeed(ledger->milestones,
                                MIN(ledger->milestone_count, 1) * sizeof *ledger->milestones,
                                accumulator->incidents.nonfinite || accumulator->incidents.torn);
}
