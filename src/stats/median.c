#include "stats/median.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/util.h"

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
