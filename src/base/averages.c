#include "base/averages.h"

#include <float.h>
#include <math.h>

#define HALF_SPACING 0x1p-10f
#define HALF_LEAST_SPACING 0x1p-24f
#define HARMLESS 0x1p-11 /* a relative error in each batch, which shrinks as they are averaged */
#define SUMMING_JITTER 8 /* a renderer that sums a constant in float32 sees its average wander */
#define STRAY_SHARE 1024 /* one value in so many may lie on the edge between two roundings */

struct average_step average_step(uint64_t samples_before, uint64_t samples, bool half, bool *was_fine)
{
    struct average_step step = {.magnification = (double)samples / (double)(samples - samples_before),
                                .spacing = half ? HALF_SPACING : FLT_EPSILON,
                                .least_spacing = half ? HALF_LEAST_SPACING : FLT_TRUE_MIN};
    step.fine = step.magnification * step.spacing < HARMLESS;
    *was_fine |= step.fine;
    /* Only a fine step tells noise from jitter. Without one, whatever moves may be noise. */
    step.jitter = *was_fine ? SUMMING_JITTER : 0;
    return step;
}

void average_step_take(struct average_step *step, const float *before, const float *after, float *batch,
                       uint8_t *noisy, size_t count)
{
    const struct average_step given = *step; /* a copy, which no store can change, lets the loop vectorise */
    size_t noisy_count = 0, lost = 0;
    for (size_t i = 0; i < count; i++) {
        float from = before[i], to = after[i];
        float moved = fabsf(to - from), spacing = fabsf(to) * given.spacing + given.least_spacing;
        uint8_t is_noisy = noisy[i] | (moved > given.jitter * spacing);
        noisy[i] = is_noisy;
        noisy_count += is_noisy;
        lost += is_noisy & (moved <= spacing);
        batch[i] = (float)(from + ((double)to - from) * given.magnification);
    }
    step->values += count;
    step->noisy += noisy_count;
    step->lost += lost;
}

/* Half of normal steps are within one spacing when they measure about two. Rounding, with a variance of a
 * sixth of a spacing squared, then adds 4% to theirs. */
bool average_step_is_coarse(const struct average_step *step)
{
    return !step->fine && step->lost > step->noisy / 2 && step->lost > step->values / STRAY_SHARE;
}
