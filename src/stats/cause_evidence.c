#include "stats/cause_evidence.h"

#include "stats/estimate.h"
#include "stats/median.h"

#define DARK 0.1                  /* of the typical brightness */
#define UNLIKE_NOISE 1.5          /* a ratio of variances past which the sides are different estimators */
#define SMOOTHING_GAIN (64.0 / 9) /* a pixel's variance over a smoothed one's */
#define BEYOND_NOISE 16           /* variances */
#define MOST_PATCHES 96
/* Of more blocks than this, fewer patches say as much, as they are well chosen. */
#define SMALL_PICTURE 4096
#define CHOSEN_PATCHES 36
#define LEAST_SPOTS 3
#define CANDIDATES 24 /* blocks, of which one becomes a patch */
/* Independent noise leaves a quarter of the pixels this close, in variances. */
#define CLOSE 0.1
#define SHARED_NOISE 0.45

static size_t most_patches(size_t blocks)
{
    return blocks <= SMALL_PICTURE ? MIN(blocks, MOST_PATCHES) : CHOSEN_PATCHES;
}

size_t evidence_workspace_bytes(uint32_t width, uint32_t height)
{
    size_t blocks = divide_up(width, BLOCK_SIDE) * divide_up(height, BLOCK_SIDE);
    size_t pixels = most_patches(blocks) * PATCH_SPOTS;
    return (MIN(blocks, MOST_CELLS) + pixels + pixels / 4) * sizeof(struct spot) +
           2 * pixels * sizeof(double) + sizeof(struct reading[WINDOW_SIDE][WINDOW_SIDE]);
}

/* The blocks that the region touches. */
static parity_rect blocks_of(const struct selection *selection)
{
    parity_rect region = selection->region;
    uint32_t x = region.x / BLOCK_SIDE, y = region.y / BLOCK_SIDE;
    return (parity_rect){x, y, (uint32_t)divide_up(region.x + region.width, BLOCK_SIDE) - x,
                         (uint32_t)divide_up(region.y + region.height, BLOCK_SIDE) - y};
}

/* A block's claim to be a patch. */
struct claim {
    double strength;
    uint32_t column, row;
    bool differs; /* beyond its noise, which then outranks any detail */
};

/* How far the block's difference stands above its noise. */
static double difference_claim(const struct reading sums[2])
{
    double squares = 0, noise = 0;
    for (size_t c = 0; c < 3; c++) {
        double ref = sums[SIDE_REF].mean[c], test = sums[SIDE_TEST].mean[c];
        squares += (test - ref) * (test - ref);
        noise += sums[SIDE_REF].variance[c] + sums[SIDE_TEST].variance[c] + 1e-8 * (ref * ref + test * test);
    }
    return ratio_or_zero(squares, noise);
}

/* How far its detail does, which is where a shift or a blur shows. Only its order counts, or the choice would
 * favour blocks whose noise happens to be underestimated. */
static double detail_claim(const struct sides *sides, const struct claim *claim, const struct reading sums[2])
{
    const struct grid *grid = sides->grid;
    size_t i = 3 * cell_at(grid->levels, claim->column, claim->row);
    double pixels = cell_pixels(grid, grid->levels, claim->column, claim->row), detail = 0, noise = 0;
    for (enum side side = 0; side < 2; side++) {
        const struct plane *plane = sides->of[side].means;
        for (size_t c = 0; plane && c < 3; c++) {
            double square = plane->blocks.square[i + c], mean = plane->cells.mean[i + c];
            detail += square - pixels * mean * mean;
            noise += sums[side].variance[c] + 1e-4 * square;
        }
    }
    int order;
    frexp(1 + ratio_or_zero(detail, noise) / 2, &order);
    return order;
}

/* What a weight may depend on. A spot with a firefly must count for less, but that darkens the side that has
 * more of them, unless every sample is treated alike on whichever side it is. So the means are pooled, and
 * the variance takes in their difference as one more observation. A difference beyond all noise adds to the
 * level, so that a few pixels that are black on one side cannot outweigh the rest. */
struct surroundings {
    double level, noise;
};

static inline struct surroundings blend_of_sides(const struct evidence *evidence, const struct reading *ref,
                                                 const struct reading *test, double dof)
{
    double share = evidence->test_share, rest = 1 - share, level = 0, variance = 0, apart = 0;
    for (size_t c = 0; c < 3; c++) {
        double mean = rest * ref->mean[c] + share * test->mean[c], difference = test->mean[c] - ref->mean[c];
        level += mean * mean +
                 MAX(difference * difference - BEYOND_NOISE * (ref->variance[c] + test->variance[c]), 0);
        variance += rest * rest * ref->variance[c] + share * share * test->variance[c];
        apart += difference * difference;
    }
    return (struct surroundings){level / 3,
                                 (share * rest > 0 ? variance / (share * rest) + apart / dof : variance) / 3};
}

static double joint_dof(const struct evidence *evidence)
{
    return evidence->sides.of[SIDE_REF].dof + evidence->sides.of[SIDE_TEST].dof;
}

static struct reading smoothed(const struct reading *centre, int width)
{
    struct reading sum = {0};
    for (int i = 0; i < 9; i++) {
        double weight = smoothing[i / 3] * smoothing[i % 3];
        for (size_t c = 0; c < 3; c++) {
            const struct reading *reading = centre + (i / 3 - 1) * width + i % 3 - 1;
            sum.mean[c] += weight * reading->mean[c];
            sum.variance[c] += weight * weight * reading->variance[c];
        }
    }
    return sum;
}

/* A spot is weighed by the pixels around it too, as a shift or a blur brings in their light and noise. */
static void add_patch(const struct evidence *evidence, struct view *view, uint32_t left, uint32_t top)
{
    int halo = view->spacing, width = BLOCK_SIDE + 2 * halo;
    struct reading *readings[2] = {evidence->readings, evidence->readings + width * width};
    struct surroundings across[BLOCK_SIDE + 4][BLOCK_SIDE] = {0}; /* sums along the rows */
    for (enum side side = 0; side < 2; side++)
        side_read(&evidence->sides, side, (struct window){(int)left - halo, (int)top - halo, width, width},
                  readings[side]);
    for (int y = 0; y < width; y++) {
        struct surroundings blends[BLOCK_SIDE + 4];
        for (int x = 0; x < width; x++)
            blends[x] = blend_of_sides(evidence, &readings[SIDE_REF][y * width + x],
                                       &readings[SIDE_TEST][y * width + x], joint_dof(evidence));
        for (int x = 0; x < BLOCK_SIDE; x++) {
            for (int column = x; column <= x + 2 * halo; column++) {
                across[y][x].level += blends[column].level;
                across[y][x].noise += blends[column].noise;
            }
        }
    }
    double share = 1.0 / ((2 * halo + 1) * (2 * halo + 1));
    /* Each patch skips other pixels, so that no fine pattern hides between the spots. */
    int turn = (int)(view->count / (PATCH_SPOTS / 4));
    for (int y = turn / 2 % view->spacing; y < BLOCK_SIDE; y += view->spacing) {
        for (int x = turn % view->spacing; x < BLOCK_SIDE; x += view->spacing) {
            struct spot spot = {.x = left + x,
                                .y = top + y,
                                .pixels = selection_has(evidence->sides.selection, left + x, top + y)};
            for (enum side side = 0; side < 2; side++) {
                const struct reading *centre = &readings[side][(y + halo) * width + x + halo];
                spot.of[side] = view->spacing == 1 ? *centre : smoothed(centre, width);
            }
            for (int row = y; row <= y + 2 * halo; row++) {
                spot.level += share * across[row][x].level;
                spot.noise += share * across[row][x].noise;
            }
            spot.noise /= view->spacing == 1 ? 1 : SMOOTHING_GAIN;
            view->spots[view->count++] = spot;
        }
    }
}

/* The blocks of a cell, or of a run of cells, give one patch between them. It is in turn the one that differs
 * most clearly, lest a small fault be missed, and the one with the clearest detail. */
static void choose_patches(struct evidence *evidence)
{
    const struct view *cells = &evidence->cells;
    parity_rect all = blocks_of(evidence->sides.selection);
    size_t patches = MIN(most_patches(evidence->sides.grid->blocks), cells->count),
           side = evidence->cell_side / BLOCK_SIDE;
    for (size_t patch = 0; patch < patches; patch++) {
        size_t first = patch * cells->count / patches, end = (patch + 1) * cells->count / patches;
        size_t blocks = (end - first) * side * side, seen = 0;
        struct claim best = {-INFINITY};
        for (size_t i = 0; i < blocks; i += seen ? blocks / CANDIDATES | 1 : 1) {
            const struct spot *cell = &cells->spots[first + i / (side * side)];
            struct claim claim = {0, cell->x / BLOCK_SIDE + i % side, cell->y / BLOCK_SIDE + i / side % side};
            struct reading sums[2] = {0};
            if (claim.column >= all.x + all.width || claim.row >= all.y + all.height ||
                sides_add_blocks(&evidence->sides, claim.column, claim.row, 1, sums) == 0)
                continue;
            seen++;
            double difference = patch % 2 ? difference_claim(sums) : 0;
            claim.differs = difference > BEYOND_NOISE;
            claim.strength = claim.differs ? difference : detail_claim(&evidence->sides, &claim, sums);
            if (claim.differs != best.differs ? claim.differs : claim.strength > best.strength)
                best = claim;
        }
        add_patch(evidence, &evidence->patches, best.column * BLOCK_SIDE, best.row * BLOCK_SIDE);
    }
}

static void gather_cells(struct evidence *evidence)
{
    parity_rect all = blocks_of(evidence->sides.selection);
    uint32_t side = 1;
    while (divide_up(all.width, side) * divide_up(all.height, side) > MOST_CELLS)
        side++;
    evidence->cell_side = side * BLOCK_SIDE;
    for (uint32_t top = all.y; top < all.y + all.height; top += side) {
        for (uint32_t left = all.x; left < all.x + all.width; left += side) {
            struct spot cell = {.x = left * BLOCK_SIDE, .y = top * BLOCK_SIDE};
            double pixels = 0;
            for (uint32_t row = top; row < MIN(top + side, all.y + all.height); row++)
                pixels += sides_add_blocks(&evidence->sides, left, row, MIN(side, all.x + all.width - left),
                                           cell.of);
            if (pixels == 0)
                continue;
            for (size_t i = 0; i < 6; i++) {
                cell.of[i / 3].mean[i % 3] /= pixels;
                cell.of[i / 3].variance[i % 3] /= pixels * pixels;
            }
            cell.pixels = (uint32_t)pixels;
            evidence->cells.spots[evidence->cells.count++] = cell;
        }
    }
}

static bool shares_noise(const struct view *view)
{
    double noisy = 0, close = 0;
    for (const struct spot *spot = view->spots; spot < view->spots + view->count; spot++) {
        for (size_t c = 0; spot->pixels && c < 3; c++) {
            double difference = spot_difference(spot, c), noise = spot_noise(view, spot, c);
            noisy += noise > 0;
            close += difference * difference < CLOSE * noise;
        }
    }
    return close > SHARED_NOISE * noisy + sqrt(noisy);
}

static double typical_brightness(const struct view *cells, double *scratch)
{
    size_t count = 0;
    for (const struct spot *cell = cells->spots; cell < cells->spots + cells->count; cell++) {
        scratch[count] = 0;
        for (size_t i = 0; i < 6; i++)
            scratch[count] += fabs(cell->of[i / 3].mean[i % 3]) / 6;
        count += scratch[count] > 0;
    }
    return count ? median(scratch, count) : 0;
}

static void compare_scales(struct evidence *evidence)
{
    const struct view *cells = &evidence->cells;
    for (size_t c = 0; c < 3; c++) {
        double ref = 0, test = 0, agreement = 0;
        for (const struct spot *cell = cells->spots; cell < cells->spots + cells->count; cell++) {
            ref += fabs(cell->of[SIDE_REF].mean[c]);
            test += fabs(cell->of[SIDE_TEST].mean[c]);
            agreement += cell->of[SIDE_REF].mean[c] * cell->of[SIDE_TEST].mean[c];
        }
        evidence->scale[c] = ref > 0 ? (agreement < 0 ? -test : test) / ref : 1;
    }
}

/* No pooling is fair to different estimators, so the quieter one sets the weights alone. */
static void compare_noise(struct evidence *evidence)
{
    const struct view *cells = &evidence->cells;
    double samples[2] = {side_samples(&evidence->sides, 0), side_samples(&evidence->sides, 1)}, sums[2] = {0};
    for (const struct spot *cell = cells->spots; cell < cells->spots + cells->count; cell++) {
        for (size_t c = 0; c < 3; c++) {
            double ref =
                cell->of[SIDE_REF].variance[c] * samples[SIDE_REF] * evidence->scale[c] * evidence->scale[c];
            double test = cell->of[SIDE_TEST].variance[c] * samples[SIDE_TEST];
            double pooled = ref * samples[SIDE_REF] + test * samples[SIDE_TEST];
            sums[SIDE_REF] += ratio_or_zero(ref, pooled);
            sums[SIDE_TEST] += ratio_or_zero(test, pooled);
        }
    }
    double change = evidence->noise_change =
        sums[SIDE_REF] > 0 && sums[SIDE_TEST] > 0 ? sums[SIDE_TEST] / sums[SIDE_REF] : 1;
    if (samples[SIDE_REF] == 0 || samples[SIDE_TEST] == 0)
        evidence->test_share = samples[SIDE_REF] > 0;
    else if (change > UNLIKE_NOISE || change < 1 / UNLIKE_NOISE)
        evidence->test_share = change < 1;
    else
        evidence->test_share = samples[SIDE_TEST] / (samples[SIDE_REF] + samples[SIDE_TEST]);
}

/* A weight is one over the spot's variance plus the view's mean relative difference, squared, at the spot's
 * brightness. So a lamp's noisy edge counts for little, and a background without noise for just its area. */
static void weigh(struct view *view, double dark)
{
    double relative = 0, count = 0;
    for (struct spot *spot = view->spots; spot < view->spots + view->count; spot++) {
        double squares = 0;
        for (size_t c = 0; spot->pixels && c < 3; c++)
            squares += spot_difference(spot, c) * spot_difference(spot, c) / 3;
        relative += ratio_or_zero(squares, squares + spot->level + dark * dark);
        count += spot->pixels > 0;
    }
    relative = ratio_or_zero(relative, count) + LEAST_NOISE * LEAST_NOISE;
    for (struct spot *spot = view->spots; spot < view->spots + view->count; spot++)
        spot->weight = ratio_or_zero(spot->pixels > 0, spot->noise + relative * (spot->level + dark * dark));
}

void evidence_gather(struct evidence *evidence, struct sides sides, void *workspace)
{
    char *next = workspace;
    size_t pixels = most_patches(sides.grid->blocks) * PATCH_SPOTS;
    struct view *cells = &evidence->cells, *patches = &evidence->patches;
    *evidence = (struct evidence){sides, .patches = {.spacing = 1, .noise_factor = {1, 1}}};
    cells->spots = workspace_take(&next, MIN(sides.grid->blocks, MOST_CELLS), sizeof(struct spot));
    patches->spots = workspace_take(&next, pixels, sizeof(struct spot));
    evidence->spare = workspace_take(&next, pixels / 4, sizeof(struct spot));
    evidence->scratch = workspace_take(&next, 2 * pixels, sizeof(double));
    evidence->readings = workspace_take(&next, 1, sizeof(struct reading[WINDOW_SIDE][WINDOW_SIDE]));

    gather_cells(evidence);
    compare_scales(evidence);
    compare_noise(evidence);
    for (struct spot *cell = cells->spots; cell < cells->spots + cells->count; cell++) {
        struct surroundings blend = blend_of_sides(evidence, &cell->of[SIDE_REF], &cell->of[SIDE_TEST],
                                                   joint_dof(evidence) * cell->pixels);
        cell->level = blend.level;
        cell->noise = blend.noise;
    }
    choose_patches(evidence);
    bool shared = shares_noise(patches);
    for (enum side side = 0; side < 2; side++) {
        patches->noise_factor[side] = !shared;
        cells->noise_factor[side] = shared ? 0 : side_correlation(&evidence->sides, side);
    }
    evidence->dark = DARK * typical_brightness(cells, evidence->scratch);
    weigh(cells, evidence->dark);
    weigh(patches, evidence->dark);
    evidence->difference = fit_nothing(patches);
}

struct view evidence_smooth(const struct evidence *evidence)
{
    const double *factor = evidence->cells.noise_factor;
    struct view view = {
        evidence->spare, 0, 2, {MIN(factor[0], SMOOTHING_GAIN), MIN(factor[1], SMOOTHING_GAIN)}};
    for (size_t patch = 0; patch < patch_count(evidence); patch++)
        add_patch(evidence, &view, patch_at(evidence, patch)->x, patch_at(evidence, patch)->y);
    weigh(&view, evidence->dark);
    return view;
}

void quartiles(double *keys, size_t count, double limits[3])
{
    limits[1] = median(keys, count); /* which leaves the lower half first */
    limits[0] = median(keys, count / 2);
    limits[2] = median(keys + count / 2, count - count / 2);
}

void fit_add(struct fit *fit, const struct view *view, const struct spot *spot, enum side changed,
             const struct reading *copy)
{
    const struct reading *from = &spot->of[changed], *to = &spot->of[other_side(changed)];
    double before = 0, after = 0, chance = 0, pull = 0;
    for (size_t c = 0; c < 3; c++) {
        double weight = spot->weight, left = to->mean[c] - copy->mean[c];
        double noise = view->noise_factor[other_side(changed)] * to->variance[c] +
                       view->noise_factor[changed] * copy->variance[c];
        before += spot_size(view, spot, c);
        after += weight * (left * left - noise);
        chance += weight * noise;
        fit->left += weight * left;
        fit->light += weight * fabs(to->mean[c]);
        pull += weight * left * (copy->mean[c] - from->mean[c]);
    }
    fit->before += before;
    fit->explained_squares += (before - after) * (before - after);
    fit->by_adding += grey_of(copy->mean) > grey_of(from->mean) ? before - after : 0;
    fit->after += after;
    fit->after_variance += after * after;
    fit->chance += 2 * chance * chance;
    fit->size_variance += pull * pull;
}

struct fit fit_nothing(const struct view *view)
{
    struct fit fit = {0};
    for (const struct spot *spot = view->spots; spot < view->spots + view->count; spot++)
        fit_add(&fit, view, spot, SIDE_REF, &spot->of[SIDE_REF]);
    return fit;
}

double fit_share(const struct fit *fit, double errors)
{
    double explained = fit->before - fit->after;
    return explained > 0 ? explained / (explained + MAX(fit->after + errors * sqrt(fit->after_variance), 0))
                         : 0;
}

parity_cause cause_of(parity_cause_kind kind, const char *form)
{
    parity_cause cause = {kind,         0,           {NAN, NAN, NAN}, .x = NAN, .y = NAN,
                          .sigma = NAN, .loss = NAN, .level = NAN};
    copy_text(cause.form, sizeof cause.form, form);
    return cause;
}

void suspect_weigh(struct suspect *suspect, double least_share)
{
    const struct fit *fit = &suspect->fit;
    double explained = fit->before - fit->after;
    if (fit_share(fit, 1) >= least_share && explained > CLEAR_SIZE * sqrt(fit->size_variance) &&
        explained * explained > LEAST_SPOTS * fit->explained_squares)
        suspect->cause.explains = fit_share(fit, 0);
}
