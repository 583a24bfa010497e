#include "stats/result.h"

#include <math.h>

#define ABSURD_BOUND 10 /* times the mean */
#define ABSURD_CELL_BOUND 100

void result_drop_advice(parity_result *result)
{
    result->blocker = (parity_blocker){.bound = NAN, .tolerance = NAN};
    result->passing_tolerance = NAN;
    result->passing_finest = 0;
}

/* The list of layers is long, and is left as it is. */
void result_init(const struct hearing *hearing)
{
    const parity_question *question = hearing->question;
    const struct accumulator *ref = job_of(hearing->ref), *test = hearing->test->job;
    parity_result *result = memset(hearing->result, 0, offsetof(parity_result, layers));
    result->size = sizeof *result;
    result->verdict = PARITY_UNDECIDED;
    result->method = question->method;
    result->furnace = !question->ref;
    result->paired = question->paired != 0;
    result->width = test->grid.width;
    result->height = test->grid.height;
    result->ref_batches = question->ref ? ref->weights.count : 0;
    result->ref_samples = question->ref ? ref->weights.total : 0;
    result->ref_noise = ref ? ref->noise.origin : PARITY_NOISE_NONE;
    result->test_batches = test->weights.count;
    result->test_samples = test->weights.total;
    result->test_noise = test->noise.origin;
    result->efficiency_summary[0] = '\0';
    result->worst_bx = result->worst_by = result->worst_channel = -1;
    for (size_t c = 0; c < 3; c++) {
        result->ref_mean[c] = ref ? NAN : question->expected[c];
        result->test_mean[c] = result->difference[c] = result->lower[c] = result->upper[c] = NAN;
    }
    result->pattern.clarity = result->pattern.size = result->spread_share = result->noise_ratio = NAN;
    result->efficiency = result->efficiency_lower = result->efficiency_upper = NAN;
    result->sample_noise = result->sample_noise_lower = result->sample_noise_upper = NAN;
    result_drop_advice(result);
    result->visible_image = result->visible_block = result->image_z = result->worst_z = NAN;
    result->tolerance = result->work_factor = result->batches_needed = result->seconds_needed = NAN;
}

double difference_unit(double ref, double test)
{
    return ref != 0 ? fabs(ref) : test != 0 ? fabs(test) : 1;
}

size_t result_clearest_channel(const parity_result *result)
{
    size_t clearest = 0;
    double best = 0;
    for (size_t c = 0; c < 3; c++) {
        double clarity =
            result->difference[c] /
            (result->difference[c] - (result->difference[c] > 0 ? result->lower[c] : result->upper[c]));
        if (clarity > best) {
            best = clarity;
            clearest = c;
        }
    }
    return clearest;
}

bool result_is_near_zero(const parity_result *result)
{
    for (size_t c = 0; c < 3; c++)
        if ((result->ref_mean[c] == 0 && fabs(result->test_mean[c]) > 0) ||
            (result->upper[c] - result->lower[c] > 2 * ABSURD_BOUND && result->lower[c] < 0 &&
             result->upper[c] > 0))
            return true;
    /* So can a cell's, in a pass that is all but black there. */
    return result->verdict == PARITY_UNDECIDED && result->scale_count &&
           result->scales[0].bound > ABSURD_CELL_BOUND;
}
