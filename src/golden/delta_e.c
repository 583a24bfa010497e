#include "golden/delta_e.h"

#include <math.h>

#include "golden/cielab.h"

/* sRGB's primaries to XYZ, each row divided by the D65 white. */
KERNEL struct lab lab_at(const struct tile *tile, int row, int x)
{
    float red = tile->linear[0][row][x], green = tile->linear[1][row][x], blue = tile->linear[2][row][x];
    return lab_from_xyz(0.433946f * red + 0.376214f * green + 0.189825f * blue,
                        0.212671f * red + 0.715160f * green + 0.072169f * blue,
                        0.017757f * red + 0.109469f * green + 0.872705f * blue);
}

KERNEL void compare(const struct tile *restrict a, const struct tile *restrict b, int row,
                    struct row_differences *restrict out)
{
    for (int x = 0; x < TILE_WIDTH; x++) {
        struct lab p = lab_at(a, row, x), q = lab_at(b, row, x);
        struct lab d = {p.lightness - q.lightness, p.a - q.a, p.b - q.b};
        out->delta_e_squared[x] = d.lightness * d.lightness + d.a * d.a + d.b * d.b;
    }
    for (int x = 0; x < TILE_WIDTH; x++) {
        float largest = 0, alpha = fabsf(a->level[ALPHA][row][x] - b->level[ALPHA][row][x]);
        int32_t changed = a->linear[ALPHA][row][x] != b->linear[ALPHA][row][x];
        for (int channel = 0; channel < 3; channel++) {
            float levels = fabsf(a->level[channel][row][x] - b->level[channel][row][x]);
            largest = MAX(largest, levels);
            changed |= a->linear[channel][row][x] != b->linear[channel][row][x];
        }
        out->colour_levels[x] = largest;
        out->alpha_levels[x] = alpha;
        out->changed[x] = changed;
    }
}

FOR_AVX2 static void compare_avx2(const struct tile *a, const struct tile *b, int row,
                                  struct row_differences *out)
{
    compare(a, b, row, out);
}

FOR_AVX512 static void compare_avx512(const struct tile *a, const struct tile *b, int row,
                                      struct row_differences *out)
{
    compare(a, b, row, out);
}

void compare_row(const struct tile *a, const struct tile *b, int row, struct row_differences *differences,
                 enum vector_width vectors)
{
    if (vectors == VECTORS_AVX512)
        compare_avx512(a, b, row, differences);
    else if (vectors == VECTORS_AVX2)
        compare_avx2(a, b, row, differences);
    else
        compare(a, b, row, differences);
}
