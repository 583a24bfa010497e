#include "client/lib/pixels.h"

#include <math.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "base/names.h"
#include "base/util.h"

int view_init(struct view *view, const void *pixels, const parity_layout *layout, size_t value_bytes,
              struct error *err)
{
    if (!pixels || !layout)
        return error_set(err, PARITY_EINVAL, "the pixels or their layout are NULL");
    if (check_picture_size(layout->width, layout->height, err))
        return err->code;
    *view = (struct view){pixels, *layout, value_bytes};
    if (layout->channels == 0)
        view->layout.channels = 3;
    if (view->layout.channels != 3 && view->layout.channels != 4)
        return error_set(err, PARITY_EINVAL, "a pixel has 3 or 4 channels, not %u", layout->channels);
    size_t row_bytes = value_bytes * view->layout.channels * layout->width;
    if (layout->row_stride == 0)
        view->layout.row_stride = row_bytes;
    if (view->layout.row_stride < row_bytes || view->layout.row_stride % value_bytes)
        return error_set(err, PARITY_EINVAL,
                         "row_stride is %zu, and must be a multiple of %zu bytes and at least %zu",
                         layout->row_stride, value_bytes, row_bytes);
    return PARITY_OK;
}

const void *view_row(const struct view *view, uint32_t y)
{
    const parity_layout *layout = &view->layout;
    return (const char *)view->pixels + (layout->bottom_up ? layout->height - 1 - y : y) * layout->row_stride;
}

/* Adding one to an exponent of all ones carries into the sign bit. Integers vectorise; isfinite does not. */
static bool all_finite(const void *values, size_t count, size_t value_bytes)
{
    uint32_t exponent = value_bytes == sizeof(float) ? 0x7f800000 : 0x7ff00000, one = exponent & -exponent;
    uint32_t carries = 0, word;
    if (value_bytes == sizeof(float)) {
        for (size_t i = 0; i < count; i++) {
            memcpy(&word, (const char *)values + 4 * i, sizeof word);
            carries |= (word & exponent) + one;
        }
    } else {
        for (size_t i = 0; i < count; i++) {
            memcpy(&word, (const char *)values + 8 * i + 4, sizeof word);
            carries |= (word & exponent) + one;
        }
    }
    return carries >> 31 == 0;
}

static inline void drop_alpha(char *restrict into, const char *restrict row, size_t width, size_t value_bytes)
{
    for (size_t x = 0; x < width; x++)
        memcpy(into + 3 * value_bytes * x, row + 4 * value_bytes * x, 3 * value_bytes);
}

bool view_pack_row(const struct view *view, uint32_t y, void *into)
{
    const void *row = view_row(view, y);
    size_t width = view->layout.width;
    if (into && view->layout.channels == 3)
        memcpy(into, row, 3 * width * view->value_bytes);
    else if (into && view->value_bytes == sizeof(float))
        drop_alpha(into, row, width, sizeof(float));
    else if (into)
        drop_alpha(into, row, width, sizeof(double));
    return all_finite(into ? into : row, 3 * width, view->value_bytes);
}

static size_t packed_row_bytes(const struct view *view)
{
    return 3 * view->value_bytes * view->layout.width;
}

bool view_is_packed(const struct view *view)
{
    return view->layout.row_stride == packed_row_bytes(view) && !view->layout.bottom_up;
}

size_t view_packed_bytes(const struct view *view)
{
    return packed_row_bytes(view) * view->layout.height;
}

#ifdef __SSE2__
#define STREAMED_BYTES ((size_t)8 << 20) /* a smaller frame is better left in cache for the daemon */

/* Copies and checks in one pass, with stores that do not first read the memory that they replace. */
static bool stream_floats(float *into, const float *from, size_t count)
{
    const __m128i exponent = _mm_set1_epi32(0x7f800000);
    __m128i bad = _mm_setzero_si128();
    size_t whole = count - count % 16;
    for (size_t line = 0; line < whole; line += 16) {
        _mm_prefetch((const char *)(from + line) + 2048, _MM_HINT_T0);
        for (size_t i = line; i < line + 16; i += 4) {
            __m128i values = _mm_loadu_si128((const __m128i *)(from + i));
            bad = _mm_or_si128(bad, _mm_cmpeq_epi32(_mm_and_si128(values, exponent), exponent));
            _mm_stream_si128((__m128i *)(into + i), values);
        }
    }
    _mm_sfence();
    memcpy(into + whole, from + whole, (count - whole) * sizeof *from);
    return _mm_movemask_epi8(bad) == 0 && all_finite(from + whole, count - whole, sizeof *from);
}
#endif

bool view_pack(const struct view *view, void *into)
{
#ifdef __SSE2__
    size_t bytes = view_packed_bytes(view);
    if (into && (uintptr_t)into % sizeof(__m128i) == 0 && view->value_bytes == sizeof(float) &&
        view_is_packed(view) && bytes >= STREAMED_BYTES)
        return stream_floats(into, view->pixels, bytes / sizeof(float));
#endif
    bool finite = true;
    for (uint32_t y = 0; y < view->layout.height; y++)
        finite &= view_pack_row(view, y, into ? (char *)into + y * packed_row_bytes(view) : NULL);
    return finite;
}

bool views_widen(const struct view *views, const double *less, double *into)
{
    bool finite = true;
    size_t at = 0;
    for (const struct view *view = views; view < views + 2; view++) {
        for (uint32_t y = 0; y < view->layout.height; y++) {
            const void *row = view_row(view, y);
            for (size_t x = 0; x < view->layout.width; x++) {
                for (size_t c = 0, i = x * view->layout.channels; c < 3; c++, i++, at++) {
                    double value = view->value_bytes == sizeof(double) ? ((const double *)row)[i]
                                                                       : ((const float *)row)[i];
                    into[at] = less ? value - less[at] : value;
                    finite &= isfinite(value) != 0;
                }
            }
        }
    }
    return finite;
}
