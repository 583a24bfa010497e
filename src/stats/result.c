#include "stats/result.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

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

void result_conclude(parity_result *result, parity_verdict verdict, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(result->summary, sizeof result->summary, format, args);
    va_end(args);
    result->verdict = verdict;
}

void result_qualify(parity_result *result, const char *caveat)
{
    size_t length = strlen(result->summary);
    if (!strstr(result->summary, caveat))
        copy_text(result->summary + length, sizeof result->summary - length, caveat);
}

void result_warn(parity_result *result, const char *code, const char *format, ...)
{
    if (result->warning_count == PARITY_WARNINGS_MAX)
        return;
    uint32_t place = result->warning_count++;
    va_list args;
    va_start(args, format);
    vsnprintf(result->warnings[place], sizeof result->warnings[place], format, args);
    va_end(args);
    copy_text(result->warning_codes[place], sizeof result->warning_codes[place], code);
}

const char *channel_name(size_t channel)
{
    return channel == 0 ? "red" : channel == 1 ? "green" : "blue";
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

struct bounded bounded_difference(const parity_result *result, size_t channel)
{
    struct bounded shown;
    double difference = result->difference[channel], lower = result->lower[channel],
           upper = result->upper[channel];
    double wider = MAX(upper - difference, difference - lower),
           narrower = MIN(upper - difference, difference - lower);
    bool hides_difference = fabs(difference) <= wider && (lower > 0 || upper < 0);
    if (wider <= 1.25 * narrower && !hides_difference)
        snprintf(shown.text, sizeof shown.text, "%s ± %s", signed_percent(difference).text,
                 percent(wider).text);
    else
        snprintf(shown.text, sizeof shown.text, "%s (%s to %s)", signed_percent(difference).text,
                 signed_percent(lower).text, signed_percent(upper).text);
    return shown;
}

/* Moves the values for which (value < pivot), or (value <= pivot), to the front, without branches. */
static size_t partition(double *values, size_t count, double pivot, bool or_equal)
{
    size_t front = 0;
    for (size_t i = 0; i < count; i++) {
        double value = values[i];
        values[i] = values[front];
        values[front] = value;
        front += or_equal ? !(value > pivot) : value < pivot;
    }
    return front;
}

/* Hoare's FIND: leaves the value of that rank in its place, with nothing larger before it. */
static void select_rank(double *values, size_t count, size_t rank)
{
    for (uint64_t random = 1; count > 1;) {
        random = random * UINT64_C(6364136223846793005) + 1;
        double pivot = values[(random >> 32) % count];
        size_t settled = partition(values, count, pivot, false);
        if (rank < settled) {
            count = settled;
            continue;
        }
        /* A pivot that is the least must still make progress, as in a flat picture. */
        if (settled == 0 && rank < (settled = partition(values, count, pivot, true)))
            return;
        values += settled;
        count -= settled;
        rank -= settled;
    }
}

double median(double *values, size_t count)
{
    if (count == 0)
        return NAN;
    select_rank(values, count, count / 2);
    if (count % 2)
        return values[count / 2];
    double below = values[0];
    for (size_t i = 1; i < count / 2; i++)
        below = MAX(below, values[i]);
    return (below + values[count / 2]) / 2;
}
