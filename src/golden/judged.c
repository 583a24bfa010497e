#include "golden/judged.h"

#include "base/util.h"
#include "image/srgb.h"

static uint8_t *pixel_at(const struct raster *raster, size_t pixel)
{
    return (uint8_t *)raster->samples + pixel * raster_pixel_bytes(raster);
}

/* Into a type that is no narrower, and perhaps with an alpha more. */
static void convert_pixel(struct raster *to, size_t place, const struct raster *from, size_t pixel)
{
    for (unsigned channel = 0; channel < to->channels; channel++) {
        double value = raster_value(from, pixel, channel);
        size_t at = place * to->channels + channel;
        if (to->type == SAMPLE_U8)
            ((uint8_t *)to->samples)[at] = (uint8_t)lround(value * UINT8_MAX);
        else if (to->type == SAMPLE_U16)
            ((uint16_t *)to->samples)[at] = (uint16_t)lround(value * UINT16_MAX);
        else
            ((float *)to->samples)[at] =
                (float)(from->type == SAMPLE_FLOAT || channel == 3 ? value : linear_from_srgb(value));
    }
}

/* `to` has its size and form already. */
static int crop(struct raster *to, const struct raster *from, uint32_t left, uint32_t top, struct error *err)
{
    to->samples = to->type == SAMPLE_FLOAT ? malloc(raster_bytes(to)) : pages_allocate(raster_bytes(to));
    if (!to->samples)
        return error_no_memory(err);
    for (size_t y = 0; y < to->height; y++) {
        size_t first = (top + y) * from->width + left;
        if (to->type == from->type && to->channels == from->channels)
            memcpy(pixel_at(to, y * to->width), pixel_at(from, first), to->width * raster_pixel_bytes(to));
        else
            for (size_t x = 0; x < to->width; x++)
                convert_pixel(to, y * to->width + x, from, first + x);
    }
    return PARITY_OK;
}

/* Both get one form, so that a pixel of one can be copied into the other. */
static int copy_box(struct judged_pair *pair, struct error *err)
{
    const struct raster expected = pair->expected, actual = pair->actual;
    pair->expected = pair->actual =
        (struct raster){pair->box.width, pair->box.height, MAX(expected.channels, actual.channels),
                        MAX(expected.type, actual.type)};
    pair->is_copy = true;
    int code = crop(&pair->expected, &expected, pair->box.x, pair->box.y, err);
    return code ? code : crop(&pair->actual, &actual, pair->box.x, pair->box.y, err);
}

static void equalise(struct judged_pair *pair, size_t pixel)
{
    const struct raster *expected = &pair->expected;
    for (unsigned channel = 0; expected->type == SAMPLE_FLOAT && channel < expected->channels; channel++)
        if (!isfinite(raster_value(expected, pixel, channel)))
            ((float *)expected->samples)[pixel * expected->channels + channel] = 0;
    memcpy(pixel_at(&pair->actual, pixel), pixel_at(expected, pixel), raster_pixel_bytes(expected));
}

/* Each pixel that is not chosen becomes the golden's nearest chosen one to its left, else to its right, else
 * the one above. Its own value would still count as a filter's surroundings, and in the choice of FLIP's
 * exposures. */
static void fill_gaps(struct judged_pair *pair, size_t frame_width)
{
    size_t width = pair->box.width;
    for (size_t y = 0; y < pair->box.height; y++) {
        const uint8_t *chosen = pair->chosen + (pair->box.y + y) * frame_width + pair->box.x;
        const uint8_t *nearest = memchr(chosen, 1, width);
        for (size_t x = 0; x < width; x++) {
            if (chosen[x]) {
                nearest = &chosen[x];
                continue;
            }
            size_t source = nearest ? y * width + (size_t)(nearest - chosen) : (y - 1) * width + x;
            memcpy(pixel_at(&pair->expected, y * width + x), pixel_at(&pair->expected, source),
                   raster_pixel_bytes(&pair->expected));
            equalise(pair, y * width + x);
        }
    }
}

static int check_fit(const struct golden_selection *selection, uint32_t width, uint32_t height,
                     struct error *err)
{
    parity_rect region = selection->region;
    if (selection->mask && (selection->mask_width != width || selection->mask_height != height))
        return error_set(err, PARITY_EINVAL, "the mask is %ux%u, but the pictures are %ux%u",
                         selection->mask_width, selection->mask_height, width, height);
    if (region.x + region.width > width || region.y + region.height > height)
        return error_set(err, PARITY_EINVAL, "the region %u,%u,%u,%u reaches outside the %ux%u pictures",
                         region.x, region.y, region.width, region.height, width, height);
    return PARITY_OK;
}

/* Narrows the box, which starts as the whole frame. */
static int choose(struct judged_pair *pair, const struct golden_selection *selection, struct error *err)
{
    size_t width = pair->box.width;
    parity_rect region = selection->region.width ? selection->region : pair->box;
    uint32_t left = UINT32_MAX, top = UINT32_MAX, right = 0, bottom = 0;
    if (!(pair->chosen = calloc(width, pair->box.height)))
        return error_no_memory(err);
    pair->pixels = 0;
    for (uint32_t y = region.y; y < region.y + region.height; y++) {
        for (uint32_t x = region.x; x < region.x + region.width; x++) {
            if (selection->mask && !selection->mask[y * width + x])
                continue;
            pair->chosen[y * width + x] = 1;
            pair->pixels++;
            left = MIN(left, x);
            right = MAX(right, x);
            top = MIN(top, y);
            bottom = y;
        }
    }
    if (!pair->pixels)
        return error_set(err, PARITY_EINVAL, "the mask has no white pixel%s, so nothing would be judged",
                         selection->region.width ? " in the region" : "");
    pair->box = (parity_rect){left, top, right - left + 1, bottom - top + 1};
    return PARITY_OK;
}

int judged_pair_init(struct judged_pair *pair, const struct raster *expected, const struct raster *actual,
                     const struct golden_selection *selection, struct error *err)
{
    uint32_t width = expected->width, height = expected->height;
    *pair = (struct judged_pair){*expected, *actual, false, {0, 0, width, height}, (uint64_t)width * height};
    if (width != actual->width || height != actual->height)
        return error_set(err, PARITY_EMISMATCH, "the sizes differ: %ux%u and %ux%u", width, height,
                         actual->width, actual->height);
    if (!selection->mask && !selection->region.width)
        return PARITY_OK;
    if (check_fit(selection, width, height, err) || choose(pair, selection, err) || copy_box(pair, err))
        return err->code;
    fill_gaps(pair, width);
    return PARITY_OK;
}

int judged_pair_equalise(struct judged_pair *pair, const uint8_t *marks, struct error *err)
{
    if (!pair->is_copy && copy_box(pair, err))
        return err->code;
    for (size_t pixel = 0; pixel < (size_t)pair->box.width * pair->box.height; pixel++)
        if (marks[pixel])
            equalise(pair, pixel);
    return PARITY_OK;
}

void judged_pair_finish(struct judged_pair *pair)
{
    if (pair->is_copy) {
        raster_finish(&pair->expected);
        raster_finish(&pair->actual);
    }
    free(pair->chosen);
}
