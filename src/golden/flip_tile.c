/* A pixel's error is colour^(1 - feature). colour is the distance between the two pictures as the eye blurs
 * them, and feature is how much their edges or points differ in strength.
 *
 * The paper blurs in YyCxCz. That is linear in X, Y and Z, so Y, X - Y and Y - Z serve without its scales
 * and offset. X and Z are divided by the D65 white's throughout. */
#include "golden/flip_tile.h"

#include "golden/cielab.h"
#include "golden/flip_exposures.h"
#include "golden/vector_math.h"

#define WHITE_X 0.950428545f
#define WHITE_Z 1.088900371f
#define COLOUR_EXPONENT 0.7f
/* The first 40% of the colour distances take 95% of the range of errors. */
#define KNEE_DISTANCE 0.4f
#define KNEE_ERROR 0.95f
/* The tone curve is white from 12.1 on. Under the floor nothing shows, and squares would be slow subnormals.
 */
#define TONE_CEILING 16.0f
#define TONE_FLOOR 1e-9f

/* Filters work on this many pixels at a time, whose sums stay in registers. */
#define BLOCK 32
#define MOST_STRIDE (FLIP_TILE_WIDTH + 2 * FLIP_MOST_RADIUS + BLOCK)

enum opponent {
    ACHROMATIC,
    RED_GREEN,
    BLUE_YELLOW,
    OPPONENTS,
};

struct colour {
    float red, green, blue;
};

struct xyz {
    float x, y, z;
};

/* One row of a picture as the eye takes it in. */
struct seen_row {
    _Alignas(64) float lightness[FLIP_TILE_WIDTH];
    float a[FLIP_TILE_WIDTH], b[FLIP_TILE_WIDTH], edge[FLIP_TILE_WIDTH], point[FLIP_TILE_WIDTH];
};

static size_t stride_of(const struct flip_filters *filters)
{
    return BLOCK * divide_up(FLIP_TILE_WIDTH + 2 * (size_t)filters->radius, BLOCK);
}

/* A row holds the three opponent channels, one after another. */
static size_t picture_floats(const struct flip_filters *filters)
{
    return (FLIP_TILE_HEIGHT + 2 * (size_t)filters->radius) * OPPONENTS * stride_of(filters);
}

size_t flip_tile_bytes(const struct flip_filters *filters)
{
    return sizeof(struct flip_tile) + 2 * picture_floats(filters) * sizeof(float);
}

KERNEL struct xyz xyz_from_rgb(struct colour c)
{
    return (struct xyz){
        0.41238656f / WHITE_X * c.red + 0.35759149f / WHITE_X * c.green + 0.18045049f / WHITE_X * c.blue,
        0.21263682f * c.red + 0.71518298f * c.green + 0.07218020f * c.blue,
        0.01933062f / WHITE_Z * c.red + 0.11919716f / WHITE_Z * c.green + 0.95037259f / WHITE_Z * c.blue};
}

KERNEL float within_unit(float value)
{
    value = value > 0 ? value : 0;
    return value < 1 ? value : 1;
}

KERNEL struct colour displayable_rgb(struct xyz c)
{
    return (struct colour){
        within_unit(3.241003275f * WHITE_X * c.x - 1.537398934f * c.y - 0.498615861f * WHITE_Z * c.z),
        within_unit(-0.969224334f * WHITE_X * c.x + 1.875930071f * c.y + 0.041554224f * WHITE_Z * c.z),
        within_unit(0.055639423f * WHITE_X * c.x - 0.204011202f * c.y + 1.057148933f * WHITE_Z * c.z)};
}

/* The Hunt effect: colours differ less in the dark. */
KERNEL struct lab hunt_lab(struct colour colour)
{
    struct xyz xyz = xyz_from_rgb(colour);
    struct lab lab = lab_from_xyz(xyz.x, xyz.y, xyz.z);
    return (struct lab){lab.lightness, 0.01f * lab.lightness * lab.a, 0.01f * lab.lightness * lab.b};
}

KERNEL float length(float x, float y)
{
    return sqrtf(x * x + y * y);
}

/* From the HyAB distance of Abasi et al. (2020). */
KERNEL float colour_distance(struct lab p, struct lab q)
{
    return fractional_power(fabsf(p.lightness - q.lightness) + length(p.a - q.a, p.b - q.b), COLOUR_EXPONENT);
}

KERNEL float tone_map(float x)
{
    x = x > TONE_FLOOR ? x : 0;
    x = x < TONE_CEILING ? x : TONE_CEILING;
    return within_unit(x * (TONE_A * x + TONE_B) / (x * (TONE_C * x + TONE_D) + TONE_E));
}

/* Fills a row with the pixels from (left, y) on. Past its edges a picture repeats its edge pixels. */
KERNEL void load_row(const struct tile_source *source, int left, int y, float gain, int stride, float *row)
{
    int width = (int)source->raster->width, first = MAX(-left, 0), end = MIN(width - left, stride);
    float *restrict red = row, *restrict green = red + stride, *restrict blue = green + stride;
    flip_load_linear(source, (size_t)y * width + (left + first), end - first, red + first, green + first,
                     blue + first);
    for (int x = 0; x < first; x++)
        red[x] = red[first], green[x] = green[first], blue[x] = blue[first];
    for (int x = end; x < stride; x++)
        red[x] = red[end - 1], green[x] = green[end - 1], blue[x] = blue[end - 1];
    if (gain != FLIP_AS_STORED)
        for (int x = 0; x < stride; x++)
            red[x] = tone_map(gain * red[x]), green[x] = tone_map(gain * green[x]),
            blue[x] = tone_map(gain * blue[x]);
    for (int x = 0; x < stride; x++) {
        struct xyz c = xyz_from_rgb((struct colour){red[x], green[x], blue[x]});
        red[x] = c.y, green[x] = c.x - c.y, blue[x] = c.y - c.z;
    }
}

enum symmetry {
    EVEN,
    ODD,
};

/* Filters count pixels, a multiple of BLOCK, whose neighbours lie step floats apart. */
KERNEL void convolve(const struct flip_filter *filter, enum symmetry symmetry, const float *restrict in,
                     ptrdiff_t step, int count, float *restrict out)
{
    for (int x = 0; x < count; x += BLOCK) {
        float sums[BLOCK];
        const float *on = in + x, *back = in + x;
        for (int i = 0; i < BLOCK; i++)
            sums[i] = filter->weights[0] * on[i];
        for (int k = 1; k <= filter->radius; k++) {
            on += step, back -= step;
            for (int i = 0; i < BLOCK; i++)
                sums[i] += filter->weights[k] * (symmetry == ODD ? on[i] - back[i] : on[i] + back[i]);
        }
        for (int i = 0; i < BLOCK; i++)
            out[x + i] = sums[i];
    }
}

/* row is a loaded row, with those that the filters reach above and below it. */
KERNEL void see_row(const struct flip_filters *filters, const float *row, struct seen_row *restrict seen)
{
    _Alignas(64) float down[MOST_STRIDE], blurred[4][FLIP_TILE_WIDTH], edge[2][FLIP_TILE_WIDTH],
        point[2][FLIP_TILE_WIDTH];
    const float *across = down + filters->radius;
    int stride = (int)stride_of(filters);
    ptrdiff_t step = (ptrdiff_t)OPPONENTS * stride;

    const struct flip_filter *blurs[] = {&filters->achromatic, &filters->red_green, &filters->blue_yellow[0],
                                         &filters->blue_yellow[1]};
    for (ptrdiff_t i = 0; i < (ptrdiff_t)COUNT_OF(blurs); i++) {
        convolve(blurs[i], EVEN, row + MIN(i, BLUE_YELLOW) * stride, step, stride, down);
        convolve(blurs[i], EVEN, across, 1, FLIP_TILE_WIDTH, blurred[i]);
    }
    convolve(&filters->smooth, EVEN, row, step, stride, down);
    convolve(&filters->edge, ODD, across, 1, FLIP_TILE_WIDTH, edge[0]);
    convolve(&filters->point, EVEN, across, 1, FLIP_TILE_WIDTH, point[0]);
    convolve(&filters->edge, ODD, row, step, stride, down);
    convolve(&filters->smooth, EVEN, across, 1, FLIP_TILE_WIDTH, edge[1]);
    convolve(&filters->point, EVEN, row, step, stride, down);
    convolve(&filters->smooth, EVEN, across, 1, FLIP_TILE_WIDTH, point[1]);

    for (int x = 0; x < FLIP_TILE_WIDTH; x++) {
        float y = blurred[ACHROMATIC][x], blue_yellow = blurred[BLUE_YELLOW][x] + blurred[BLUE_YELLOW + 1][x];
        struct lab lab =
            hunt_lab(displayable_rgb((struct xyz){y + blurred[RED_GREEN][x], y, y - blue_yellow}));
        seen->lightness[x] = lab.lightness, seen->a[x] = lab.a, seen->b[x] = lab.b;
        seen->edge[x] = length(edge[0][x], edge[1][x]);
        seen->point[x] = length(point[0][x], point[1][x]);
    }
}

KERNEL void raise_row(const struct seen_row *restrict p, const struct seen_row *restrict q,
                      float *restrict errors)
{
    float farthest = colour_distance(hunt_lab((struct colour){0, 1, 0}), hunt_lab((struct colour){0, 0, 1}));
    float knee = KNEE_DISTANCE * farthest;
    float steep = KNEE_ERROR / knee, shallow = (1 - KNEE_ERROR) / (farthest - knee);
    _Alignas(64) float colour[FLIP_TILE_WIDTH];
    for (int x = 0; x < FLIP_TILE_WIDTH; x++) {
        float distance = colour_distance((struct lab){p->lightness[x], p->a[x], p->b[x]},
                                         (struct lab){q->lightness[x], q->a[x], q->b[x]});
        colour[x] = distance < knee ? steep * distance : KNEE_ERROR + shallow * (distance - knee);
    }
    for (int x = 0; x < FLIP_TILE_WIDTH; x++) {
        float edge = fabsf(p->edge[x] - q->edge[x]), point = fabsf(p->point[x] - q->point[x]);
        float feature = sqrtf((float)M_SQRT1_2 * MAX(edge, point));
        float error = within_unit(fractional_power(colour[x], within_unit(1 - feature)));
        errors[x] = MAX(errors[x], error);
    }
}

KERNEL void raise_errors(struct flip_tile *tile, const struct flip_pair *pair, float gain)
{
    const struct flip_filters *filters = &pair->filters;
    const struct tile_source *sources[2] = {&pair->expected, &pair->actual};
    int radius = filters->radius, stride = (int)stride_of(filters);
    int last_row = (int)pair->expected.raster->height - 1;
    ptrdiff_t step = (ptrdiff_t)OPPONENTS * stride;
    for (int row = -radius; row < tile->rows + radius; row++) {
        struct seen_row seen[2];
        int y = MAX(0, MIN(tile->top + row, last_row)), ready = row - radius;
        for (size_t side = 0; side < 2; side++) {
            float *top = tile->planes + side * picture_floats(filters) + radius * step;
            load_row(sources[side], tile->left - radius, y, gain, stride, top + row * step);
            if (ready >= 0)
                see_row(filters, top + ready * step, &seen[side]);
        }
        if (ready >= 0)
            raise_row(&seen[0], &seen[1], tile->errors[ready]);
    }
}

FOR_AVX2 static void raise_errors_avx2(struct flip_tile *tile, const struct flip_pair *pair, float gain)
{
    raise_errors(tile, pair, gain);
}

FOR_AVX512 static void raise_errors_avx512(struct flip_tile *tile, const struct flip_pair *pair, float gain)
{
    raise_errors(tile, pair, gain);
}

void flip_tile_raise_errors(struct flip_tile *tile, const struct flip_pair *pair, float gain)
{
    if (pair->vectors == VECTORS_AVX512)
        raise_errors_avx512(tile, pair, gain);
    else if (pair->vectors == VECTORS_AVX2)
        raise_errors_avx2(tile, pair, gain);
    else
        raise_errors(tile, pair, gain);
}
