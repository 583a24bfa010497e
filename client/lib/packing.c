#include "client/lib/packing.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define STREAMED_BYTES ((size_t)8 << 20) /* a smaller frame is better left in cache for the daemon */

struct packing {
    char *into;
    size_t value_bytes;
    bool good;
};

/* Adding one to an exponent of all ones carries into the sign bit. Integers vectorise; isfinite does not. */
bool values_are_finite(const void *values, size_t count, size_t value_bytes)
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

static void copy_run(const struct run *run, void *context)
{
    struct packing *packing = context;
    size_t size = packing->value_bytes;
    if (packing->into)
        memcpy(packing->into + run->at * size, run->values, run->count * size);
    packing->good &= values_are_finite(run->values, run->count, size);
}

#ifdef __SSE2__
/* Copies and checks floats in one pass, with stores that do not first read the lines that they replace. */
static void stream_run(const struct run *run, void *context)
{
    const size_t per_line = LINE_BYTES / sizeof(float);
    const __m128i exponent = _mm_set1_epi32(0x7f800000);
    struct packing *packing = context;
    const float *from = run->values;
    float *into = (float *)packing->into + run->at;
    size_t start = MIN(run->count, -(uintptr_t)into % LINE_BYTES / sizeof(float));
    size_t end = run->count - (run->count - start) % per_line;
    __m128i bad = _mm_setzero_si128();
    for (size_t line = start; line < end; line += per_line) {
        _mm_prefetch((const char *)(from + line) + 2048, _MM_HINT_T0);
        for (size_t i = line; i < line + per_line; i += 4) {
            __m128i values = _mm_loadu_si128((const __m128i *)(from + i));
            bad = _mm_or_si128(bad, _mm_cmpeq_epi32(_mm_and_si128(values, exponent), exponent));
            _mm_stream_si128((__m128i *)(into + i), values);
        }
    }
    packing->good &= _mm_movemask_epi8(bad) == 0;
    copy_run(&(struct run){from, start, run->at}, context);
    copy_run(&(struct run){from + end, run->count - end, run->at + end}, context);
}
#endif

bool pixels_pack(const struct pixels *pixels, const struct placement *place, void *into)
{
    struct packing packing = {into, pixels->value_bytes, true};
#ifdef __SSE2__
    if (into && pixels->value_bytes == sizeof(float) &&
        pixels_values(pixels) * sizeof(float) >= STREAMED_BYTES) {
        pixels_visit(pixels, place, stream_run, &packing);
        _mm_sfence();
        return packing.good;
    }
#endif
    pixels_visit(pixels, place, copy_run, &packing);
    return packing.good;
}

static void compare_run(const struct run *run, void *context)
{
    struct packing *packing = context;
    size_t size = packing->value_bytes;
    packing->good =
        packing->good && memcmp(packing->into + run->at * size, run->values, run->count * size) == 0;
}

bool pixels_equal(const struct pixels *pixels, const struct placement *place, const void *packed)
{
    struct packing packing = {(char *)packed, pixels->value_bytes, true};
    pixels_visit(pixels, place, compare_run, &packing);
    return packing.good;
}
