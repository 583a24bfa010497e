/* One pass over tiles, which skips those that are stored alike as far as the filters reach. Each tile has its
 * own tally, and the tallies are added in order, so threads do not change the sum. */
#include "golden/flip.h"

#include <math.h>
#include <stdatomic.h>

#include "base/util.h"
#include "golden/flip_tile.h"

struct tally {
    double sum;
    float max;
};

struct measurement {
    struct flip_pair pair;
    const struct flip_figures *figures;
    float *errors;
    char *workspaces; /* a struct flip_tile for each worker */
    struct tally *tallies;
    size_t tiles_across, tile_count;
    atomic_size_t next_tile;
};

static bool stored_alike(const struct flip_pair *pair, const struct flip_tile *tile)
{
    const struct raster *a = pair->expected.raster, *b = pair->actual.raster;
    if (a->type != b->type || a->channels != b->channels)
        return false;
    int radius = pair->filters.radius, left = MAX(tile->left - radius, 0);
    size_t bytes = (MIN(tile->left + tile->columns + radius, (int)a->width) - left) * raster_pixel_bytes(a);
    for (int y = MAX(tile->top - radius, 0); y < MIN(tile->top + tile->rows + radius, (int)a->height); y++) {
        size_t offset = ((size_t)y * a->width + left) * raster_pixel_bytes(a);
        if (memcmp((const char *)a->samples + offset, (const char *)b->samples + offset, bytes) != 0)
            return false;
    }
    return true;
}

static void find_errors(const struct measurement *measurement, struct flip_tile *tile)
{
    const struct flip_exposures *exposures = &measurement->figures->exposures;
    if (!measurement->figures->hdr)
        flip_tile_raise_errors(tile, &measurement->pair, FLIP_AS_STORED);
    for (unsigned i = 0; i < exposures->count; i++) {
        double stops = exposures->start + i * (exposures->stop - exposures->start) / (exposures->count - 1);
        flip_tile_raise_errors(tile, &measurement->pair, (float)exp2(stops));
        if (exposures->negated_too)
            flip_tile_raise_errors(tile, &measurement->pair, -(float)exp2(stops));
    }
}

/* Each column has its own sum and maximum, so that the loop vectorises. */
static struct tally tally_of(const struct flip_tile *tile)
{
    float sums[FLIP_TILE_WIDTH] = {0}, maxima[FLIP_TILE_WIDTH] = {0};
    for (int row = 0; row < tile->rows; row++) {
        for (int x = 0; x < FLIP_TILE_WIDTH; x++) {
            sums[x] += tile->errors[row][x];
            maxima[x] = MAX(maxima[x], tile->errors[row][x]);
        }
    }
    struct tally tally = {0};
    for (int x = 0; x < tile->columns; x++)
        tally = (struct tally){tally.sum + sums[x], MAX(tally.max, maxima[x])};
    return tally;
}

static void measure_tiles(void *context, size_t worker)
{
    struct measurement *measurement = context;
    const struct raster *raster = measurement->pair.expected.raster;
    struct flip_tile *tile =
        (struct flip_tile *)(measurement->workspaces + worker * flip_tile_bytes(&measurement->pair.filters));
    for (size_t index; (index = atomic_fetch_add(&measurement->next_tile, 1)) < measurement->tile_count;) {
        tile->left = (int)(index % measurement->tiles_across) * FLIP_TILE_WIDTH;
        tile->top = (int)(index / measurement->tiles_across) * FLIP_TILE_HEIGHT;
        tile->columns = MIN(FLIP_TILE_WIDTH, (int)raster->width - tile->left);
        tile->rows = MIN(FLIP_TILE_HEIGHT, (int)raster->height - tile->top);
        memset(tile->errors, 0, sizeof tile->errors);
        if (!stored_alike(&measurement->pair, tile)) {
            find_errors(measurement, tile);
            measurement->tallies[index] = tally_of(tile);
        }
        for (int row = 0; measurement->errors && row < tile->rows; row++)
            memcpy(measurement->errors + (size_t)(tile->top + row) * raster->width + tile->left,
                   tile->errors[row], tile->columns * sizeof(float));
    }
}

static int measure_pair(struct measurement *measurement, struct thread_pool *pool,
                        struct flip_figures *figures, struct error *err)
{
    const struct raster *raster = measurement->pair.expected.raster;
    measurement->tiles_across = divide_up(raster->width, FLIP_TILE_WIDTH);
    measurement->tile_count = measurement->tiles_across * divide_up(raster->height, FLIP_TILE_HEIGHT);
    size_t workers = pool ? MIN(available_cpus(), measurement->tile_count) : 1;
    size_t workspace_bytes = workers * flip_tile_bytes(&measurement->pair.filters);
    measurement->workspaces = pages_allocate(workspace_bytes);
    measurement->tallies = calloc(measurement->tile_count, sizeof *measurement->tallies);
    int code = measurement->workspaces && measurement->tallies ? PARITY_OK : error_no_memory(err);
    if (!code) {
        parallel_for(pool, workers, measure_tiles, measurement);
        double sum = 0;
        for (size_t i = 0; i < measurement->tile_count; i++) {
            sum += measurement->tallies[i].sum;
            figures->max = MAX(figures->max, measurement->tallies[i].max);
        }
        figures->mean = sum / ((double)raster->width * raster->height);
    }
    pages_free(measurement->workspaces, workspace_bytes);
    free(measurement->tallies);
    return code;
}

int flip_measure(const struct raster *expected, const struct raster *actual, double ppd,
                 struct thread_pool *pool, enum vector_width vectors, struct flip_figures *figures,
                 float *errors, struct error *err)
{
    if (expected->width != actual->width || expected->height != actual->height)
        return error_set(err, PARITY_EMISMATCH, "the sizes differ: %ux%u and %ux%u", expected->width,
                         expected->height, actual->width, actual->height);
    if (!(ppd >= LIMIT_LEAST_PPD && ppd <= LIMIT_MOST_PPD))
        return error_set(err, PARITY_EINVAL, "FLIP takes from %d to %d pixels per degree, not %g",
                         LIMIT_LEAST_PPD, LIMIT_MOST_PPD, ppd);
    *figures = (struct flip_figures){.hdr = expected->type == SAMPLE_FLOAT || actual->type == SAMPLE_FLOAT};
    struct measurement measurement = {.pair.vectors = vectors, .figures = figures, .errors = errors};
    struct flip_pair *pair = &measurement.pair;
    flip_filters_init(&pair->filters, ppd);

    int code = tile_source_init(&pair->expected, expected, err);
    if (!code)
        code = tile_source_init(&pair->actual, actual, err);
    if (!code && figures->hdr)
        code = flip_choose_exposures(&pair->expected, &pair->actual, &figures->exposures, err);
    if (!code)
        code = measure_pair(&measurement, pool, figures, err);
    tile_source_finish(&pair->expected);
    tile_source_finish(&pair->actual);
    return code;
}
