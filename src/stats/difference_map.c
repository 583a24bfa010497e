/* The picture is taken one widest square at a time, from single pixels upwards. What is drawn at one size is
 * left out of the next, so that a lamp's edge does not tint the wall around it. */
#include "stats/difference_map.h"

#include <float.h>

#include "stats/diagnosis.h"
#include "stats/estimate.h"
#include "stats/result.h"
#include "stats/rounding.h"
#include "stats/sides.h"

#define LEAST_SIDE 16
#define MOST_SIDE 64
#define MOST_SQUARES (MOST_SIDE * MOST_SIDE)
/* In standard errors. */
#define ALONE 4.5        /* a square that stands out by itself */
#define IN_COMPANY 2     /* one among neighbours that vary too much */
#define COMPANY 3.5      /* that variation */
#define FAINT 2.5        /* a widest square fades in from here */
#define NOISE_RANGE 8    /* of a widest square: the least range */
#define WITHIN_RANGE 0.9 /* of the area that stands out */
#define UNSEEN 0.1       /* of a region: if no more of the picture stands out, the map has missed it */
#define LEAST_OCTAVE (-160)
#define BINS 1280 /* four to an octave, which covers every float */

/* Sums over the pixels that are not drawn yet. */
struct square {
    double ref[3], difference[3], variance[3];
    double pixels;
    double error[3], z[3];
    bool drawn;
};

struct histogram {
    double bins[BINS], total;
};

struct work {
    struct reading readings[2][MOST_SQUARES];
    struct square squares[MOST_SQUARES];
    float drawn[MOST_SQUARES]; /* NaN until then */
    struct histogram shown, errors;
    int side;        /* of the part in hand, in pixels */
    double selected; /* pixels in it */
    bool absolute;
    double correlation;
};

size_t difference_map_workspace_bytes(void)
{
    return sizeof(struct work);
}

static void histogram_add(struct histogram *histogram, double value, double weight)
{
    int octave;
    double mantissa = frexp(fabs(value), &octave);
    if (!isnormal(mantissa))
        return;
    histogram->bins[MAX(0, MIN(4 * (octave - LEAST_OCTAVE) + (int)(8 * mantissa) - 4, BINS - 1))] += weight;
    histogram->total += weight;
}

static double histogram_quantile(const struct histogram *histogram, double share)
{
    int bin = 0;
    for (double below = histogram->bins[0]; below < share * histogram->total && bin < BINS - 1;)
        below += histogram->bins[++bin];
    return histogram->total > 0 ? ldexp((bin % 4 + 4) / 8.0, bin / 4 + LEAST_OCTAVE) : 0;
}

/* The next of 1, 2, 4, 10, 20... */
static double round_up(double value)
{
    double power = 1;
    while (power > value)
        power /= 10;
    while (10 * power <= value)
        power *= 10;
    return power * (value <= power ? 1 : value <= 2 * power ? 2 : value <= 4 * power ? 4 : 10);
}

static void read_part(struct work *work, const struct sides *sides, int left, int top)
{
    const struct accumulator *jobs[2] = {job_of(sides->of[0].means), job_of(sides->of[1].means)};
    for (enum side side = 0; side < 2; side++)
        side_read(sides, side, (struct window){left, top, work->side, work->side}, work->readings[side]);
    work->selected = 0;
    for (int i = 0; i < work->side * work->side; i++) {
        const struct reading *ref = &work->readings[SIDE_REF][i], *test = &work->readings[SIDE_TEST][i];
        struct square *square = &work->squares[i];
        *square = (struct square){
            .pixels = selection_has(sides->selection, left + i % work->side, top + i / work->side)};
        for (size_t c = 0; square->pixels > 0 && c < 3; c++) {
            double rounding = rounding_error(jobs[SIDE_REF], fabs(ref->mean[c])) +
                              rounding_error(jobs[SIDE_TEST], fabs(test->mean[c]));
            square->ref[c] = ref->mean[c];
            square->variance[c] = ref->variance[c] + test->variance[c];
            square->difference[c] = test->mean[c] - ref->mean[c];
            if (square->variance[c] < rounding * rounding)
                square->difference[c] = beyond_rounding(square->difference[c], rounding);
        }
        work->selected += square->pixels;
        work->drawn[i] = NAN;
    }
}

/* A few batches often understate a pixel's noise, so it is taken to have at least its neighbours'. */
static void find_z(struct work *work, int side, int x, int y)
{
    int count = work->side / side;
    struct square *square = &work->squares[y * count + x];
    double around[3] = {0}, pixels = 0;
    for (int row = MAX(y - 1, 0); row <= MIN(y + 1, count - 1); row++) {
        for (int column = MAX(x - 1, 0); column <= MIN(x + 1, count - 1); column++) {
            pixels += work->squares[row * count + column].pixels;
            for (size_t c = 0; c < 3; c++)
                around[c] += work->squares[row * count + column].variance[c];
        }
    }
    /* Noise that the pixels of a block share may be shared further still. */
    double further = MAX(1, MIN(work->correlation, (double)side * side / (BLOCK_SIDE * BLOCK_SIDE)));
    double together = MIN(work->correlation * further, square->pixels);
    for (size_t c = 0; c < 3; c++) {
        double flat = DIAGNOSIS_FLAT / ALONE * (fabs(square->ref[c]) + fabs(square->difference[c]));
        square->error[c] =
            sqrt(together * MAX(square->variance[c], around[c] * square->pixels / pixels) + flat * flat);
        square->z[c] = ratio_or_zero(square->difference[c], square->error[c]);
    }
}

/* Whether its neighbours' differences vary more than noise allows, as along an edge or over a texture. */
static bool has_company(const struct work *work, int count, int x, int y, size_t channel)
{
    double neighbours = 0, sum = 0, squares = 0;
    for (int row = MAX(y - 2, 0); row <= MIN(y + 2, count - 1); row++) {
        for (int column = MAX(x - 2, 0); column <= MIN(x + 2, count - 1); column++) {
            const struct square *square = &work->squares[row * count + column];
            neighbours += square->pixels > 0;
            sum += square->z[channel];
            squares += square->z[channel] * square->z[channel];
        }
    }
    return neighbours > 8 && squares - sum * sum / neighbours > neighbours + COMPANY * sqrt(2 * neighbours);
}

static size_t clearest_channel(const struct square *square)
{
    size_t clearest = 0;
    for (size_t c = 1; c < 3; c++)
        clearest = fabs(square->z[c]) > fabs(square->z[clearest]) ? c : clearest;
    return clearest;
}

static void draw_square(struct work *work, int side, int x, int y, double value)
{
    for (int row = y * side; row < (y + 1) * side; row++)
        for (int column = x * side; column < (x + 1) * side; column++)
            if (isnan(work->drawn[row * work->side + column]))
                work->drawn[row * work->side + column] = (float)MAX(-FLT_MAX, MIN(value, FLT_MAX));
}

static void draw_squares(struct work *work, int side)
{
    int count = work->side / side;
    for (int i = 0; i < count * count; i++)
        if (work->squares[i].pixels > 0)
            find_z(work, side, i % count, i / count);
    for (int i = 0; i < count * count; i++) {
        struct square *square = &work->squares[i];
        if (square->pixels == 0)
            continue;
        size_t c = clearest_channel(square);
        double z = fabs(square->z[c]);
        double unit =
            work->absolute ? square->pixels : difference_unit(square->ref[c], square->difference[c]);
        double value = square->difference[c] / unit;
        if (z > ALONE || (side <= 2 && z > IN_COMPANY && has_company(work, count, i % count, i / count, c))) {
            draw_square(work, side, i % count, i / count, value);
            square->drawn = true;
            histogram_add(&work->shown, value, square->pixels);
        } else if (count == 1) {
            /* Among many squares that differ, zero would be a false claim. */
            double fade = square->pixels < work->selected / 2 ? 1 : MAX(z - FAINT, 0) / (ALONE - FAINT);
            draw_square(work, side, 0, 0, value * fade * fade);
            histogram_add(&work->errors, square->error[c] / unit, square->pixels);
        }
    }
}

/* In place: a joined square never lies after its parts. */
static void join_squares(struct work *work, int side)
{
    int count = work->side / side;
    for (int y = 0; y < count; y += 2) {
        for (int x = 0; x < count; x += 2) {
            struct square joined = {0};
            for (int i = 0; i < 4; i++) {
                const struct square *part = &work->squares[(y + i / 2) * count + x + i % 2];
                if (part->pixels == 0 || part->drawn)
                    continue;
                joined.pixels += part->pixels;
                for (size_t c = 0; c < 3; c++) {
                    joined.ref[c] += part->ref[c];
                    joined.difference[c] += part->difference[c];
                    joined.variance[c] += part->variance[c];
                }
            }
            work->squares[y / 2 * (count / 2) + x / 2] = joined;
        }
    }
}

static float *value_at(const struct difference_map *map, uint32_t x, uint32_t y)
{
    size_t row = (y - map->window.y) / map->shrink, column = (x - map->window.x) / map->shrink;
    return &map->values[row * divide_up(map->window.width, map->shrink) + column];
}

static void shrink_part(struct difference_map *map, const struct work *work, const struct sides *sides,
                        uint32_t left, uint32_t top)
{
    parity_rect part = rect_overlap(map->window, (parity_rect){left, top, map->widest, map->widest});
    for (uint32_t y = part.y; y < part.y + part.height; y++) {
        for (uint32_t x = part.x; x < part.x + part.width; x++) {
            if (!selection_has(sides->selection, x, y))
                continue;
            float value = work->drawn[(y - top) * map->widest + x - left], *kept = value_at(map, x, y);
            if (isnan(*kept) || fabsf(value) > fabsf(*kept))
                *kept = value;
        }
    }
}

static void fill_map(struct difference_map *map, const struct sides *sides, void *workspace)
{
    const struct grid *grid = sides->grid;
    parity_rect window = map->window;
    struct work *work = memset(workspace, 0, sizeof *work);
    for (work->side = LEAST_SIDE; work->side < MOST_SIDE && 8u * work->side < MAX(grid->width, grid->height);)
        work->side *= 2;
    map->widest = work->side;
    work->absolute = map->absolute;
    double correlations[] = {side_correlation(sides, SIDE_REF), side_correlation(sides, SIDE_TEST)};
    work->correlation = MAX(1, MAX(correlations[0], correlations[1]));
    for (size_t i = 0; i < divide_up(window.width, map->shrink) * divide_up(window.height, map->shrink); i++)
        map->values[i] = NAN;

    for (uint32_t top = window.y - window.y % map->widest;
         sides_know_noise(sides) && top < window.y + window.height; top += map->widest) {
        for (uint32_t left = window.x - window.x % map->widest; left < window.x + window.width;
             left += map->widest) {
            read_part(work, sides, (int)left, (int)top);
            draw_squares(work, 1);
            for (int side = 1; side < work->side; side *= 2) {
                join_squares(work, side);
                draw_squares(work, 2 * side);
            }
            shrink_part(map, work, sides, left, top);
        }
    }
    double shown = histogram_quantile(&work->shown, WITHIN_RANGE),
           noise = NOISE_RANGE * histogram_quantile(&work->errors, 0.5);
    map->range = shown + noise > 0 ? round_up(MAX(shown, noise)) : 1;
    map->shown = work->shown.total;
}

/* What is past the range stands out by itself, and stays. */
static void fill_rect(struct difference_map *map, parity_rect rect, double value)
{
    for (uint32_t y = rect.y; y < rect.y + rect.height; y++)
        for (uint32_t x = rect.x; x < rect.x + rect.width; x++)
            if (fabsf(*value_at(map, x, y)) < map->range)
                *value_at(map, x, y) = (float)value;
}

static void add_regions(struct difference_map *map, const parity_result *result)
{
    double largest = 0;
    uint32_t widest = map->widest;
    /* Where only the noise may have changed, a region's plain mean is chance. */
    if (result->change != PARITY_CHANGE_NONE && result->change != PARITY_CHANGE_BRIGHTNESS &&
        !result->typical)
        return;
    for (uint32_t i = 0; i < result->region_count; i++)
        if (result->regions[i].cell < map->widest)
            return;
    for (uint32_t i = result->region_count; i-- > 0;) {
        parity_rect rect = rect_overlap(result->regions[i].rect, map->window);
        double value = map->absolute ? result->region_delta[i] : result->region_overall[i];
        if (map->shown > UNSEEN * rect.width * rect.height)
            continue;
        fill_rect(map, rect, value);
        largest = MAX(largest, fabs(value));
        widest = MAX(widest, MAX(rect.width, rect.height));
    }
    map->widest = widest;
    if (isnormal(largest))
        map->range = round_up(largest);
}

int difference_map_draw(struct difference_map *map, const struct query *query, const parity_result *result,
                        void *workspace, struct error *err)
{
    struct selection selection;
    if (selection_init(&selection, query->question, &query->test->grid, err))
        return err->code;
    struct judged_planes planes = query_planes(query, result);
    struct sides sides = sides_of(query->question, planes.ref, planes.test, &selection);
    map->absolute = result->absolute;
    fill_map(map, &sides, workspace);
    add_regions(map, result);
    return PARITY_OK;
}
