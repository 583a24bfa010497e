#include "client/ctl/running_files.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/averages.h"

#define DIGITS "0123456789"
#define STEP_ADVICE "--spp N says that each file adds N samples per pixel"

struct numbers {
    const char *before, *after;
};

/* The first number that differs between two names; both NULL if they differ in another way. */
static struct numbers differing_numbers(const char *before, const char *after)
{
    size_t same = 0;
    while (before[same] && before[same] == after[same])
        same++;
    while (same > 0 && isdigit((unsigned char)before[same - 1]))
        same--;
    if (!isdigit((unsigned char)before[same]) || !isdigit((unsigned char)after[same]))
        return (struct numbers){NULL};
    return (struct numbers){before + same, after + same};
}

static uint64_t rise_between(const char *before, const char *after)
{
    struct numbers numbers = differing_numbers(before, after);
    return numbers.before ? strtoull(numbers.after, NULL, 10) - strtoull(numbers.before, NULL, 10) : 0;
}

/* As f10 before f2. */
static bool is_sorted_as_text(const char *before, const char *after)
{
    struct numbers numbers = differing_numbers(before, after);
    return numbers.before && *numbers.before != '0' &&
           strspn(numbers.before, DIGITS) > strspn(numbers.after, DIGITS);
}

int check_series(const struct path_list *list, uint64_t step, struct error *err)
{
    char **paths = list->paths;
    for (size_t i = 1; i < list->count; i++)
        if (is_sorted_as_text(paths[i - 1], paths[i]))
            return error_set(err, PARITY_EINVAL,
                             "%s comes before %s, as a shell's * sorts them, but running averages must be in "
                             "order; give their folder instead",
                             paths[i - 1], paths[i]);
    for (size_t i = 2; step && i < list->count; i++) {
        uint64_t first = rise_between(paths[i - 2], paths[i - 1]),
                 second = rise_between(paths[i - 1], paths[i]);
        if (first && second && first != second)
            return error_set(err, PARITY_EINVAL,
                             "%s, %s and %s are not evenly numbered, but " STEP_ADVICE
                             "; give every file of the render in order, or let each record its total",
                             paths[i - 2], paths[i - 1], paths[i]);
    }
    return PARITY_OK;
}

static int check_total(const struct running_files *run, const char *path, uint64_t step, uint64_t recorded,
                       uint64_t total, struct error *err)
{
    if (step > LIMIT_SPP)
        return error_set(err, PARITY_ELIMIT, "a push has 1 to 2^40 samples per pixel");
    if (!total)
        return error_set(err, PARITY_EINVAL,
                         "%s records no sample count, which a running average needs; " STEP_ADVICE, path);
    if (total <= run->total)
        return error_set(err, PARITY_EINVAL,
                         "%s records %" PRIu64 " samples, after %" PRIu64
                         " in %s, but a running average's total must "
                         "rise; if the files record something else, " STEP_ADVICE,
                         path, total, run->total, run->path);
    bool records_totals = run->recorded && recorded && recorded != run->recorded;
    if (records_totals && (recorded != total || run->recorded != run->total))
        return error_set(err, PARITY_EINVAL,
                         "%s and %s record %" PRIu64 " and %" PRIu64
                         " samples, but --spp, the step from file to file, "
                         "makes them %" PRIu64 " and %" PRIu64 "; leave it out",
                         run->path, path, run->recorded, recorded, run->total, total);
    return PARITY_OK;
}

/* Into the run's average, which is then no longer needed. */
static bool take_differences(struct running_files *run, uint64_t total, const struct picture *picture)
{
    const struct layers *layers = layers_or_plain(picture->layers);
    size_t pixels = (size_t)picture->width * picture->height;
    bool coarse = false;
    for (uint32_t i = 0; i < layers->count; i++) {
        size_t first = pixels * channels_before(layers, i), count = pixels * layers->items[i].channels;
        struct average_step step = average_step(run->total, total, picture->half, &run->history);
        if (!layer_is_mean(layers->items[i].name)) {
            memcpy(run->average + first, picture->values + first, count * sizeof(float));
            continue;
        }
        average_step_take(&step, run->average + first, picture->values + first, run->average + first,
                          run->noisy + first, count);
        coarse |= average_step_is_coarse(&step);
    }
    return coarse;
}

int running_files_take(struct running_files *run, const char *path, size_t index, uint64_t step,
                       struct picture *picture, struct push *push, struct error *err)
{
    uint64_t total = step ? (index + 1) * step : picture->samples;
    size_t count = picture_values(picture);
    if (check_total(run, path, step, picture->samples, total, err))
        return err->code;
    if (run->path) {
        push->coarse = take_differences(run, total, picture);
    } else {
        run->average = malloc(count * sizeof *run->average);
        run->noisy = calloc(count, sizeof *run->noisy);
        if (!run->average || !run->noisy)
            return error_no_memory(err);
        memcpy(run->average, picture->values, count * sizeof *run->average);
    }
    float *batch = run->average;
    run->average = picture->values;
    picture->values = batch;
    push->samples = total - run->total;
    run->path = path;
    run->total = total;
    run->recorded = picture->samples;
    return PARITY_OK;
}

void running_files_finish(struct running_files *run)
{
    free(run->average);
    free(run->noisy);
    *run = (struct running_files){0};
}
