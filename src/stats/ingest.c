#include "stats/ingest.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <xxhash.h>

#define PARALLEL_BLOCKS 4096 /* below this, waking a thread costs more than it saves */
#define CACHED_BLOCKS 32     /* tiles that stay in cache while each push is folded into them */

/* A push that has passed its checks. */
struct admitted {
    const struct push *push;
    struct blend blend;
    struct weights weights; /* the job's, with it */
};

struct pass {
    struct accumulator *accumulator;
    struct admitted admitted[FOLD_TOGETHER];
    size_t count;
};

/* A block at the picture's edge, padded with zeros. */
struct edge_block {
    double values[TILE_VALUES], squares[TILE_VALUES];
};

static size_t value_bytes(const struct push *push)
{
    return push->precision == PARITY_FLOAT64 ? sizeof(double) : sizeof(float);
}

static const void *pad_block(const struct push *push, const void *corner, uint32_t x, uint32_t y,
                             double *into)
{
    size_t size = value_bytes(push);
    memset(into, 0, TILE_VALUES * size);
    for (size_t row = 0; row < cell_extent(push->height, BLOCK_SIDE, y); row++)
        memcpy((char *)into + row * TILE_LANES * size, (const char *)corner + row * 3 * push->width * size,
               3 * size * cell_extent(push->width, BLOCK_SIDE, x));
    return into;
}

/* Up to `most` blocks of the push, from block (x, y) on. */
static struct strip strip_at(const struct push *push, uint32_t x, uint32_t y, size_t most,
                             struct edge_block *edge)
{
    size_t stride = 3 * (size_t)push->width;
    size_t offset = ((size_t)y * BLOCK_SIDE * stride + x * TILE_LANES) * value_bytes(push);
    struct strip strip = {(const char *)push->values + offset,
                          push->kind == PARITY_SUMS ? (const char *)push->squares + offset : NULL,
                          stride,
                          1,
                          push->precision,
                          (double)push->samples};
    if (x < push->width / BLOCK_SIDE && y < push->height / BLOCK_SIDE) {
        strip.blocks = MIN(most, push->width / BLOCK_SIDE - x);
        return strip;
    }
    strip.values = pad_block(push, strip.values, x, y, edge->values);
    if (strip.squares)
        strip.squares = pad_block(push, strip.squares, x, y, edge->squares);
    strip.stride = TILE_LANES;
    return strip;
}

/* Scans the push that is next to be admitted. */
static void scan_band(void *context, size_t y)
{
    const struct pass *pass = context;
    const struct accumulator *accumulator = pass->accumulator;
    const struct level *blocks = accumulator->grid.levels;
    struct band_report report = {0};
    struct edge_block edge;
    for (uint32_t x = 0; x < blocks->columns;) {
        struct strip strip =
            strip_at(pass->admitted[pass->count].push, x, (uint32_t)y, blocks->columns, &edge);
        double *sums = accumulator->scanned[pass->count] + 3 * cell_at(blocks, x, (uint32_t)y);
        report.cancelled += accumulator->kernels->scan(&strip, sums);
        x += (uint32_t)strip.blocks;
    }
    accumulator->bands[pass->count][y] = report;
}

static void fold_band(void *context, size_t band)
{
    const struct pass *pass = context;
    const struct accumulator *accumulator = pass->accumulator;
    const struct level *blocks = accumulator->grid.levels;
    struct band_report reports[FOLD_TOGETHER] = {0};
    struct edge_block edge;
    struct strip strip = {0};
    uint32_t y = (uint32_t)band;
    for (uint32_t x = 0; x < blocks->columns; x += (uint32_t)strip.blocks) {
        size_t block = cell_at(blocks, x, y);
        struct block_sums sums = block_sums_from(&accumulator->blocks, block);
        for (size_t i = 0; i < pass->count; i++) {
            strip = strip_at(pass->admitted[i].push, x, y, CACHED_BLOCKS, &edge);
            reports[i].torn |=
                !accumulator->kernels->fold(&strip, accumulator->scanned[i] + 3 * block,
                                            pass->admitted[i].blend, accumulator->tiles + block, sums);
            band_report_add(&reports[i], sums, strip.blocks);
        }
    }
    for (size_t i = 0; i < pass->count; i++) {
        moments_add_row(&accumulator->cells, &accumulator->grid, blocks, y, accumulator->scanned[i], NULL,
                        pass->admitted[i].blend);
        accumulator->bands[i][band] = reports[i];
    }
}

static struct band_report total_of_bands(const struct accumulator *accumulator, size_t slot)
{
    struct band_report total = {0};
    for (uint32_t y = 0; y < accumulator->grid.levels[0].rows; y++) {
        const struct band_report *band = &accumulator->bands[slot][y];
        total.cancelled += band->cancelled;
        total.torn |= band->torn;
        total.m2 += band->m2;
        total.magnitude += band->magnitude;
    }
    return total;
}

static double value_at(const struct push *push, const void *plane, size_t i)
{
    return push->precision == PARITY_FLOAT64 ? ((const double *)plane)[i] : ((const float *)plane)[i];
}

static bool pixel_is_finite(const struct push *push, size_t pixel)
{
    double largest = FLT_MAX * (push->kind == PARITY_SUMS ? (double)push->samples : 1);
    for (size_t i = 3 * pixel; i < 3 * pixel + 3; i++)
        if (!(fabs(value_at(push, push->values, i)) <= largest) ||
            (push->kind == PARITY_SUMS && !(fabs(value_at(push, push->squares, i)) <= FLT_MAX * largest)))
            return false;
    return true;
}

static int refuse_nonfinite(struct accumulator *accumulator, const struct push *push, struct error *err)
{
    size_t count = 0, first = 0;
    for (size_t pixel = (size_t)push->width * push->height; pixel-- > 0;) {
        if (!pixel_is_finite(push, pixel)) {
            count++;
            first = pixel;
        }
    }
    char found[sizeof accumulator->first_nonfinite] = {0};
    snprintf(found, sizeof found, "%zu pixel%s NaN or Inf, the first at (%zu, %zu)", count,
             count == 1 ? " is" : "s are", first % push->width, first / push->width);
    if (accumulator->incidents.nonfinite++ == 0)
        memcpy(accumulator->first_nonfinite, found, sizeof found);
    return error_set(err, PARITY_ENONFINITE, "%s; this batch is left out, and every verdict is now a fail",
                     found);
}

static size_t archive_capacity_for(const struct ledger *ledger, const struct push *push)
{
    return ledger->archive.wanted || push->verify_resend ? ledger_archive_needs(ledger, FOLD_TOGETHER) : 0;
}

/* Every check that needs no pixels, and every allocation. */
static int check_and_reserve(struct accumulator *accumulator, const struct push *push, struct error *err)
{
    struct ledger *ledger = &accumulator->ledger;
    if (accumulator->sealed)
        return error_set(err, PARITY_ESEALED,
                         "it is sealed against further pushes; 'parityctl seal --undo' opens it");
    if (check_same_size("the job", &accumulator->grid, "this push", push->width, push->height, err) ||
        check_same_kind("the job", accumulator->kind, "this push", push->kind, err) ||
        check_same_colour("the job", &accumulator->colour, "this push", &push->colour, err))
        return err->code;
    if (push->samples == 0 || push->samples > LIMIT_SPP ||
        accumulator->weights.total + push->samples > LIMIT_SAMPLES)
        return error_set(err, PARITY_ELIMIT,
                         "a push has 1 to 2^40 samples per pixel, and a job at most 2^53");
    if (push->pair_index >= LIMIT_PAIR_INDEX)
        return error_set(err, PARITY_ELIMIT, "a pair index must be below %u", LIMIT_PAIR_INDEX);
    if (push->pair_index >= 0) {
        uint32_t index = (uint32_t)push->pair_index;
        if (pairs_have(accumulator->pairs, index))
            return error_set(err, PARITY_EEXIST, "it already has a batch with pair index %u", index);
        if (pairs_reserve(&accumulator->pairs, pair_group_of(index), accumulator->grid.blocks, err))
            return err->code;
    }
    if (ledger_reserve_archive(ledger, archive_capacity_for(ledger, push), err))
        return err->code;
    return ledger_find_source(ledger, push->source)
               ? PARITY_OK
               : ledger_reserve_sources(ledger, ledger->source_count + 1, err);
}

/* Leaves the push's sums in the next free slot. False if it is not finite. */
static bool scan_push(struct pass *pass, const struct push *push, struct thread_pool *pool)
{
    const struct grid *grid = &pass->accumulator->grid;
    double *sums = pass->accumulator->scanned[pass->count];
    pass->admitted[pass->count].push = push;
    parallel_for(pool, grid->levels[0].rows, scan_band, pass);
    grid_sum_up(grid, sums);
    /* Doubles cannot overflow from summing values in the range of floats. */
    const double *whole = sums + 3 * (grid->cells - 1);
    return isfinite(whole[0] + whole[1] + whole[2]);
}

/* Frames with the same block sums to the last bit are the same frame. */
static uint64_t scanned_fingerprint(const struct pass *pass)
{
    const struct accumulator *accumulator = pass->accumulator;
    return XXH3_64bits(accumulator->scanned[pass->count], 3 * accumulator->grid.blocks * sizeof(double));
}

/* A job keeps no push's own weight, only what the source's add up to and the least of all. */
static int check_same_labels(const struct accumulator *accumulator, const struct push *push,
                             struct error *err)
{
    struct source source = ledger_source(&accumulator->ledger, push->source);
    uint64_t least = accumulator->weights.least, others = (source.pushes - MIN(source.pushes, 1)) * least;
    bool weighs_alike = push->samples >= least && push->samples + others <= source.samples;
    bool paired_alike = push->pair_index < 0 || accumulator->pairs;
    if (weighs_alike && paired_alike)
        return PARITY_OK;
    return error_set(err, PARITY_EEXIST, "source '%s' has already sent these pixels %s; drop the job first",
                     push->source, weighs_alike ? "without a pair index" : "with another sample count");
}

/* A source name that is used again for new renders would otherwise drop them, and leave the old ones to pass.
 */
static int check_resend(struct pass *pass, const struct push *push, struct thread_pool *pool,
                        struct error *err)
{
    const struct accumulator *accumulator = pass->accumulator;
    const struct ledger *ledger = &accumulator->ledger;
    if (!push->verify_resend)
        return PARITY_OK;
    if (check_same_size("the job", &accumulator->grid, "this push", push->width, push->height, err) ||
        check_same_kind("the job", accumulator->kind, "this push", push->kind, err) ||
        check_same_colour("the job", &accumulator->colour, "this push", &push->colour, err))
        return err->code;
    if (scan_push(pass, push, pool)) {
        uint64_t fingerprint = scanned_fingerprint(pass);
        if (ledger_has_fingerprint(ledger, fingerprint) ||
            ledger_has_archived(ledger, fingerprint, push->sequence - 1))
            return check_same_labels(accumulator, push, err);
    } else if (accumulator->incidents.nonfinite > 0) {
        return error_set(err, PARITY_ENONFINITE,
                         "this batch has NaN or Inf, and is left out as it was before");
    }
    bool remembers_all =
        ledger->fingerprint_count + ledger->archive.count + accumulator->incidents.repeated >=
        accumulator->weights.count;
    return error_set(err, PARITY_EEXIST,
                     "source '%s' has already sent %s as its push %" PRIu64
                     "; for new renders, drop the job or use another source name",
                     push->source,
                     remembers_all ? "other pixels"
                                   : "other pixels, or ones that the job no longer remembers,",
                     push->sequence);
}

static double grey_at(const struct push *push, size_t pixel)
{
    return value_at(push, push->values, 3 * pixel) + value_at(push, push->values, 3 * pixel + 1) +
           value_at(push, push->values, 3 * pixel + 2);
}

/* Probes are differences of neighbours, which cancels noise that they share. Those of pixels are the least
 * correlated, and those of cells miss no noise, however sparse. Returns how many. */
static size_t take_probes(const struct push *push, const struct grid *grid, const double *sums,
                          double probes[TRAIL_PROBES])
{
    const struct level *level = grid->levels + (grid->blocks >= 4 * TRAIL_PROBES);
    size_t twos = (size_t)level->columns * level->rows / 2, of_cells = MIN(twos, TRAIL_PROBES / 2);
    memset(probes, 0, of_cells * sizeof *probes);
    sums += 3 * level->first;
    for (size_t first = 0; first < twos; first += of_cells)
        for (size_t i = 0; i < MIN(of_cells, twos - first); i++, sums += 6)
            probes[i] += sums[0] + sums[1] + sums[2] - (sums[3] + sums[4] + sums[5]);

    size_t pixels = (size_t)push->width * push->height, of_pixels = MIN(pixels - 1, TRAIL_PROBES - of_cells);
    double per_sample = push->kind == PARITY_SUMS ? 1 / (double)push->samples : 1;
    double spacing = (double)(pixels - 1) / (double)of_pixels, offset = 0;
    for (size_t i = 0; i < of_pixels; i++) {
        size_t pixel = (size_t)((double)i * spacing + offset * (spacing - 1));
        probes[of_cells + i] = (grey_at(push, pixel) - grey_at(push, pixel + 1)) * per_sample;
        offset += offset < 0.382 ? 0.618 : -0.382; /* the golden ratio keeps them out of line */
    }
    return of_cells + of_pixels;
}

static void look_for_running_averages(struct accumulator *accumulator, const struct push *push,
                                      const struct source *source, const double *sums)
{
    bool follows = trail_follows(&accumulator->trail, source, accumulator->ledger.source_count),
         listens = anchors_listen(&accumulator->anchors);
    if (!follows && !listens)
        return;
    double probes[TRAIL_PROBES];
    size_t count = take_probes(push, &accumulator->grid, sums, probes);
    if (follows)
        trail_add(&accumulator->trail, probes, count, push->samples);
    if (listens)
        anchors_add(&accumulator->anchors, probes, count);
}

/* Checks the push and does its bookkeeping. Its pixels are folded later, which cannot fail. */
static int admit(struct pass *pass, const struct push *push, struct thread_pool *pool, struct error *err)
{
    struct accumulator *accumulator = pass->accumulator;
    const struct grid *grid = &accumulator->grid;
    if (check_and_reserve(accumulator, push, err))
        return err->code;
    struct source *source = ledger_find_source(&accumulator->ledger, push->source);
    if (!source)
        source = ledger_add_source(&accumulator->ledger, push->source);
    source->sequence = push->sequence;
    accumulator->ledger.archive.wanted |= push->verify_resend;

    struct admitted *admitted = &pass->admitted[pass->count];
    double *sums = accumulator->scanned[pass->count];
    if (!scan_push(pass, push, pool))
        return refuse_nonfinite(accumulator, push, err);

    source->pushes++;
    source->samples += push->samples;
    admitted->blend = blend_of((double)accumulator->weights.total, (double)push->samples);
    weights_add(&accumulator->weights, push->samples);
    admitted->weights = accumulator->weights;
    if (!accumulator->colour.known)
        accumulator->colour = push->colour;
    if (push->pair_index >= 0)
        pairs_add(accumulator->pairs, (uint32_t)push->pair_index, push->samples, sums, grid->blocks);

    if (ledger_add_fingerprint(&accumulator->ledger, scanned_fingerprint(pass)))
        look_for_running_averages(accumulator, push, source, sums);
    else
        accumulator->incidents.repeated++;
    accumulator->incidents.lossy += push->lossy;
    accumulator->half |= push->half;
    /* One sample has no variance to lose. */
    accumulator->incidents.cancelled +=
        push->samples > 1 ? total_of_bands(accumulator, pass->count).cancelled : 0;
    pass->count++;
    return PARITY_OK;
}

static void fold_admitted(struct pass *pass, struct thread_pool *pool)
{
    struct accumulator *accumulator = pass->accumulator;
    const struct grid *grid = &accumulator->grid;
    parallel_for(pool, grid->levels[0].rows, fold_band, pass);
    for (size_t i = 0; i < pass->count; i++) {
        const struct admitted *admitted = &pass->admitted[i];
        for (const struct level *level = grid->levels + 1; level < grid->levels + grid->level_count; level++)
            for (uint32_t y = 0; y < level->rows; y++)
                moments_add_row(&accumulator->cells, grid, level, y, accumulator->scanned[i], NULL,
                                admitted->blend);
        struct band_report totals = total_of_bands(accumulator, i);
        accumulator->incidents.torn += totals.torn;
        accumulator_add_milestone(accumulator, &admitted->weights, &totals, admitted->push->time);
    }
}

void accumulator_push(struct accumulator *accumulator, const struct push *pushes, size_t count,
                      struct thread_pool *pool, struct push_outcome *outcomes)
{
    struct pass pass = {.accumulator = accumulator};
    if (accumulator->grid.blocks < PARALLEL_BLOCKS)
        pool = NULL;
    for (size_t i = 0; i < count; i++) {
        struct push_outcome *outcome = &outcomes[i];
        const struct source *source = ledger_find_source(&accumulator->ledger, pushes[i].source);
        outcome->duplicate = source && pushes[i].sequence <= source->sequence;
        outcome->err.code =
            (outcome->duplicate ? check_resend : admit)(&pass, &pushes[i], pool, &outcome->err);
        outcome->batches = accumulator->weights.count;
        outcome->samples = accumulator->weights.total;
        outcome->source = ledger_source(&accumulator->ledger, pushes[i].source);
    }
    if (pass.count > 0)
        fold_admitted(&pass, pool);
}

size_t push_growth(const struct accumulator *accumulator, const struct push *push)
{
    size_t bytes = 0;
    const struct pairs *pairs = accumulator ? accumulator->pairs : NULL;
    if (push->pair_index >= 0 && push->pair_index < LIMIT_PAIR_INDEX &&
        !(pairs && pairs->groups[pair_group_of((uint32_t)push->pair_index)].sums))
        bytes += sizeof *pairs + 3 * sizeof(double) * divide_up(push->width, BLOCK_SIDE) *
                                     divide_up(push->height, BLOCK_SIDE);
    if (!accumulator)
        return bytes;
    const struct ledger *ledger = &accumulator->ledger;
    if (!ledger_find_source(ledger, push->source) && ledger->source_count == ledger->source_capacity)
        bytes += (ledger->source_capacity + 1) * sizeof(struct source);
    size_t archived = archive_capacity_for(ledger, push);
    return bytes + (archived - MIN(archived, ledger->archive.capacity)) * sizeof(uint64_t);
}
