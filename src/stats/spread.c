#include "stats/spread.h"

#include "stats/estimate.h"

#define SHOWN 4.5 /* standard errors of a view's difference */
#define MOST 0.8  /* of the difference */
#define MOST_AT_EDGES 0.7
#define ONE_PLACE 0.3 /* of the area, at most */
#define EVEN 0.8
#define UNLIKE_BRIGHTNESS 1.5 /* between the quartiles, below which no part is dim or bright */
#define PARTS 12              /* of a side */
#define LONGEST_PLACE 9

static double size_of(const struct view *view, const struct spot *spot)
{
    return spot_size(view, spot, 0) + spot_size(view, spot, 1) + spot_size(view, spot, 2);
}

struct tally {
    double size, area;
};

/* Each holds all that lies above it and to its left. */
struct tallies {
    struct tally to[PARTS + 1][PARTS + 1];
};

static void take_tallies(struct tallies *tallies, const struct view *view, const parity_rect *region)
{
    struct tally(*to)[PARTS + 1] = memset(tallies->to, 0, sizeof tallies->to);
    for (const struct spot *spot = view->spots; spot < view->spots + view->count; spot++) {
        if (!spot->pixels)
            continue;
        struct tally *part = &to[1 + part_of(spot->y, region->y, region->height, PARTS)]
                                [1 + part_of(spot->x, region->x, region->width, PARTS)];
        part->size += size_of(view, spot);
        part->area += spot->pixels;
    }
    for (size_t y = 1; y <= PARTS; y++) {
        for (size_t x = 1; x <= PARTS; x++) {
            to[y][x].size += to[y - 1][x].size + to[y][x - 1].size - to[y - 1][x - 1].size;
            to[y][x].area += to[y - 1][x].area + to[y][x - 1].area - to[y - 1][x - 1].area;
        }
    }
}

static struct tally inside(const struct tallies *tallies, size_t left, size_t top, size_t right,
                           size_t bottom)
{
    const struct tally *a = &tallies->to[bottom][right], *b = &tallies->to[bottom][left],
                       *c = &tallies->to[top][right], *d = &tallies->to[top][left];
    return (struct tally){a->size - b->size - c->size + d->size, a->area - b->area - c->area + d->area};
}

static parity_rect rect_of_parts(const parity_rect *region, size_t left, size_t top, size_t right,
                                 size_t bottom)
{
    size_t x = left * region->width / PARTS, y = top * region->height / PARTS;
    return (parity_rect){region->x + (uint32_t)x, region->y + (uint32_t)y,
                         (uint32_t)(divide_up(right * region->width, PARTS) - x),
                         (uint32_t)(divide_up(bottom * region->height, PARTS) - y)};
}

/* The most that a small rectangle holds. It must not be long, or it could join two places. */
static double size_in_one_place(const struct tallies *tallies, const parity_rect *region, parity_rect *where)
{
    double most = 0;
    for (size_t top = 0; top < PARTS; top++) {
        for (size_t bottom = top + 1; bottom <= MIN(PARTS, top + LONGEST_PLACE); bottom++) {
            for (size_t left = 0; left < PARTS; left++) {
                for (size_t right = left + 1; right <= MIN(PARTS, left + LONGEST_PLACE); right++) {
                    struct tally place = inside(tallies, left, top, right, bottom);
                    if (place.area > ONE_PLACE * tallies->to[PARTS][PARTS].area || place.size <= most)
                        continue;
                    most = place.size;
                    *where = rect_of_parts(region, left, top, right, bottom);
                }
            }
        }
    }
    return most;
}

/* Over a third of each side at a time: 1 if all differ alike, and a half if half of them do not differ. */
static double evenness(const struct tallies *tallies)
{
    double sum = 0, squares = 0;
    for (size_t top = 0; top < PARTS; top += PARTS / 3) {
        for (size_t left = 0; left < PARTS; left += PARTS / 3) {
            struct tally part = inside(tallies, left, top, left + PARTS / 3, top + PARTS / 3);
            sum += sqrt(MAX(part.size, 0) * part.area);
            squares += MAX(part.size, 0);
        }
    }
    return ratio_or_zero(sum * sum, squares * tallies->to[PARTS][PARTS].area);
}

static double brightness_of(const struct evidence *evidence, const struct spot *spot)
{
    return fabs((1 - evidence->test_share) * grey_of(spot->of[SIDE_REF].mean) +
                evidence->test_share * grey_of(spot->of[SIDE_TEST].mean));
}

/* The contrast across a pixel of a patch, on the side that has more. It leaves out the pixel's own noise. */
static double contrast_at(const struct view *view, size_t index)
{
    size_t x = index % BLOCK_SIDE, y = index / BLOCK_SIDE % BLOCK_SIDE;
    const struct spot *spot = &view->spots[index],
                      *around[] = {spot - (x > 0 ? 1 : -1), spot + (x < BLOCK_SIDE - 1 ? 1 : -1),
                                   spot - (y > 0 ? BLOCK_SIDE : -BLOCK_SIDE),
                                   spot + (y < BLOCK_SIDE - 1 ? BLOCK_SIDE : -BLOCK_SIDE)};
    double contrast = 0;
    for (enum side side = 0; side < 2; side++) {
        double least = INFINITY, most = -INFINITY;
        for (size_t i = 0; i < COUNT_OF(around); i++) {
            double grey = grey_of(around[i]->of[side].mean);
            least = MIN(least, grey);
            most = MAX(most, grey);
        }
        contrast = MAX(contrast, ratio_or_zero(most - least, fabs(most) + fabs(least)));
    }
    return contrast;
}

/* The spots, ranked by keys that lie at the start of the scratch. */
struct ranking {
    double quartiles[3];
    double sizes[4]; /* of the difference between them */
};

static struct ranking rank(const struct evidence *evidence, const struct view *view)
{
    const double *keys = evidence->scratch;
    double *sorted = evidence->scratch + view->count;
    size_t count = 0;
    for (size_t i = 0; i < view->count; i++)
        if (view->spots[i].pixels)
            sorted[count++] = keys[i];
    struct ranking ranking = {0};
    quartiles(sorted, count, ranking.quartiles);
    for (size_t i = 0; i < view->count; i++)
        ranking.sizes[quarter_of(keys[i], ranking.quartiles)] += size_of(view, &view->spots[i]);
    return ranking;
}

static double clarity_of(const struct fit *fit)
{
    return fit->after > 0 ? fit->after / sqrt(fit->chance) : 0;
}

static bool holds(parity_result *result, parity_spread spread, double share, double least)
{
    if (share < least)
        return false;
    result->spread = spread;
    result->spread_share = MIN(share, 1);
    return true;
}

void spread_find(const struct evidence *evidence, parity_result *result, parity_rect *one_place)
{
    const struct view *cells = &evidence->cells, *patches = &evidence->patches;
    struct fit coarse = fit_nothing(cells), fine = evidence->difference;
    bool fine_shows = clarity_of(&fine) > SHOWN, coarse_shows = clarity_of(&coarse) > SHOWN;
    if (!fine_shows && !coarse_shows)
        return;
    result->spread_share = 0;
    /* Cells cover everything, but average fine detail away. */
    bool by_pixels = fine_shows && (!coarse_shows || cells->count == patch_count(evidence));
    const struct view *view = by_pixels ? patches : cells;
    double whole = by_pixels ? fine.after : coarse.after;
    struct tallies tallies;
    take_tallies(&tallies, view, &evidence->sides.selection->region);
    if (holds(result, PARITY_SPREAD_ONE_PLACE,
              size_in_one_place(&tallies, &evidence->sides.selection->region, one_place) / whole, MOST))
        return;

    for (size_t i = 0; fine_shows && i < patches->count; i++)
        evidence->scratch[i] = contrast_at(patches, i);
    if (fine_shows &&
        holds(result, PARITY_SPREAD_EDGES, rank(evidence, patches).sizes[3] / fine.after, MOST_AT_EDGES))
        return;

    for (size_t i = 0; i < view->count; i++)
        evidence->scratch[i] = brightness_of(evidence, &view->spots[i]);
    struct ranking light = rank(evidence, view);
    if (light.quartiles[2] > UNLIKE_BRIGHTNESS * light.quartiles[0] &&
        (holds(result, PARITY_SPREAD_DIM, (light.sizes[0] + light.sizes[1]) / whole, MOST) ||
         holds(result, PARITY_SPREAD_BRIGHT, (light.sizes[2] + light.sizes[3]) / whole, MOST)))
        return;
    holds(result, PARITY_SPREAD_EVERYWHERE, evenness(&tallies) >= EVEN, 1);
}
