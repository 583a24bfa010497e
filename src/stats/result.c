#include "stats/result.h"

#include <math.h>

void result_init(parity_result *result, const parity_question *question, const struct accumulator *ref,
                 const struct accumulator *test)
{
    *result = (parity_result){
        .size = sizeof *result,
        .verdict = PARITY_UNDECIDED,
        .method = question->method,
        .furnace = !ref,
        .paired = question->paired != 0,
        .width = test->grid.width,
        .height = test->grid.height,
        .ref_batches = ref ? ref->weights.count : 0,
        .ref_samples = ref ? ref->weights.total : 0,
        .test_batches = test->weights.count,
        .test_samples = test->weights.total,
        .worst_bx = -1,
        .worst_by = -1,
        .worst_channel = -1,
    };
    for (size_t c = 0; c < 3; c++) {
        result->ref_mean[c] = ref ? NAN : question->expected[c];
        result->test_mean[c] = result->difference[c] = result->lower[c] = result->upper[c] = NAN;
    }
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
