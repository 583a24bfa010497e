/* SSIM (Wang, Bovik, Sheikh and Simoncelli, 2004), rewritten in s = a + b and d = a - b:
 *
 *     SSIM = (1 - 2 mean(d)^2 / (mean(s)^2 + mean(d)^2 + 2 C1)) (1 - 2 var(d) / (var(s) + var(d) + 2 C2))
 *
 * That needs four blurs instead of five, and is exactly 1 wherever nothing changed. */
#include "golden/ssim.h"

#define RADIUS (SSIM_WINDOW / 2)
#define C1 (0.01 * WHITE_LEVEL * 0.01 * WHITE_LEVEL)
#define C2 (0.03 * WHITE_LEVEL * 0.03 * WHITE_LEVEL)

enum moment {
    SUM,
    DIFFERENCE,
    SUM_SQUARED,
    DIFFERENCE_SQUARED,
};

/* exp(-k^2 / (2 * 1.5^2)) at distance k from the centre, normalised over the window. */
static const double gaussian[RADIUS + 1] = {0.26601172486179436, 0.2130055377112537,   0.10936068950970002,
                                            0.03600077212843083, 0.007598758135239185, 0.00102838008447911};

KERNEL double blur(const double *centre, ptrdiff_t stride)
{
    double sum = gaussian[0] * centre[0];
    for (ptrdiff_t k = 1; k <= RADIUS; k++)
        sum += gaussian[k] * (centre[-k * stride] + centre[k * stride]);
    return sum;
}

KERNEL void fill_moments(const float *restrict a, const float *restrict b, int row,
                         struct ssim_scratch *restrict scratch)
{
    for (int x = 0; x < TILE_STRIDE; x++) {
        double sum = (double)a[x] + b[x], difference = (double)a[x] - b[x];
        scratch->moments[SUM][row][x] = sum;
        scratch->moments[DIFFERENCE][row][x] = difference;
        scratch->moments[SUM_SQUARED][row][x] = sum * sum;
        scratch->moments[DIFFERENCE_SQUARED][row][x] = difference * difference;
    }
}

KERNEL void add_row_of_windows(const struct ssim_scratch *restrict scratch, int row, double *restrict losses)
{
    _Alignas(64) double down[SSIM_MOMENTS][TILE_STRIDE];
    for (int moment = 0; moment < SSIM_MOMENTS; moment++)
        for (int x = 0; x < TILE_STRIDE; x++)
            down[moment][x] = blur(&scratch->moments[moment][row + RADIUS][x], TILE_STRIDE);

    for (int x = 0; x < TILE_WIDTH; x++) {
        double mean_s = blur(&down[SUM][x + RADIUS], 1), mean_d = blur(&down[DIFFERENCE][x + RADIUS], 1);
        double variance_s = blur(&down[SUM_SQUARED][x + RADIUS], 1) - mean_s * mean_s;
        double variance_d = blur(&down[DIFFERENCE_SQUARED][x + RADIUS], 1) - mean_d * mean_d;
        /* Rounding can leave a flat window's variance below zero. */
        variance_s = variance_s > 0 ? variance_s : 0;
        variance_d = variance_d > 0 ? variance_d : 0;
        double luminance = 2 * mean_d * mean_d / (mean_s * mean_s + mean_d * mean_d + 2 * C1);
        double structure = 2 * variance_d / (variance_s + variance_d + 2 * C2);
        losses[x] += luminance + structure - luminance * structure;
    }
}

/* Whole rows are computed, and each column has its own sum, so no vector width changes the order. */
KERNEL void add_losses(const struct tile *a, const struct tile *b, int rows, struct ssim_scratch *scratch,
                       double *losses)
{
    for (int channel = 0; channel < 3; channel++) {
        for (int row = 0; row < rows + SSIM_WINDOW - 1; row++) {
            fill_moments(a->level[channel][row], b->level[channel][row], row, scratch);
            if (row >= SSIM_WINDOW - 1)
                add_row_of_windows(scratch, row - (SSIM_WINDOW - 1), losses);
        }
    }
}

FOR_AVX2 static void add_losses_avx2(const struct tile *a, const struct tile *b, int rows,
                                     struct ssim_scratch *scratch, double *losses)
{
    add_losses(a, b, rows, scratch, losses);
}

FOR_AVX512 static void add_losses_avx512(const struct tile *a, const struct tile *b, int rows,
                                         struct ssim_scratch *scratch, double *losses)
{
    add_losses(a, b, rows, scratch, losses);
}

__attribute__((noinline)) double ssim_loss(const struct tile *a, const struct tile *b, int columns, int rows,
                                           struct ssim_scratch *scratch, enum vector_width vectors)
{
    _Alignas(64) double losses[TILE_WIDTH] = {0};
    if (vectors == VECTORS_AVX512)
        add_losses_avx512(a, b, rows, scratch, losses);
    else if (vectors == VECTORS_AVX2)
        add_losses_avx2(a, b, rows, scratch, losses);
    else
        add_losses(a, b, rows, scratch, losses);
    double total = 0;
    for (int x = 0; x < columns; x++)
        total += losses[x];
    return total;
}
