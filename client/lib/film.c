#include <stdlib.h>

#include "base/util.h"
#include "client/lib/push.h"

struct parity_film {
    parity_client *client;
    unsigned made_in; /* a fork generation */
    char job[PARITY_NAME_MAX + 1];
    uint32_t width, height;
    double *sums; /* then their squares */
    uint32_t *counts;
    /* An interrupted push may have arrived, so it must go again as it was, apart from later samples. */
    double *interrupted;
    uint32_t interrupted_samples;
};

static size_t pixels_of(const parity_film *film)
{
    return (size_t)film->width * film->height;
}

static int check_owner(const parity_film *film, struct error *err)
{
    return fork_check(film->made_in, "this film was made", "make one in each process", err);
}

int parity_film_create(parity_client *client, const char *job, uint32_t width, uint32_t height,
                       parity_film **film)
{
    struct error *err = thread_error();
    if (!client || !film)
        return error_set(err, PARITY_EINVAL, "the client or the place for the film is NULL");
    *film = NULL;
    if (check_job_name(job, err) || check_picture_size(width, height, err))
        return err->code;
    size_t pixels = (size_t)width * height;
    parity_film *made = malloc(sizeof *made);
    if (!made)
        return error_no_memory(err);
    *made = (parity_film){.client = client,
                          .made_in = fork_generation(),
                          .width = width,
                          .height = height,
                          .sums = calloc(6 * pixels, sizeof(double)),
                          .counts = calloc(pixels, sizeof(uint32_t)),
                          .interrupted = calloc(6 * pixels, sizeof(double))}; /* untouched until needed */
    copy_text(made->job, sizeof made->job, job);
    if (!made->sums || !made->counts || !made->interrupted) {
        parity_film_destroy(made);
        return error_no_memory(err);
    }
    *film = made;
    return PARITY_OK;
}

void parity_film_destroy(parity_film *film)
{
    if (!film)
        return;
    free(film->sums);
    free(film->interrupted);
    free(film->counts);
    free(film);
}

int parity_film_add(parity_film *film, uint32_t x, uint32_t y, const float rgb[3])
{
    if (!film || !rgb)
        return error_set(thread_error(), PARITY_EINVAL, "the film or the sample is NULL");
    if (x >= film->width || y >= film->height)
        return error_set(thread_error(), PARITY_EINVAL, "pixel (%u, %u) is outside the %ux%u film", x, y,
                         film->width, film->height);
    if (film->made_in != fork_generation())
        return check_owner(film, thread_error());
    size_t pixel = (size_t)y * film->width + x;
    double *sum = film->sums + 3 * pixel, *sum_sq = sum + 3 * pixels_of(film);
    for (size_t c = 0; c < 3; c++) {
        sum[c] += rgb[c];
        sum_sq[c] += (double)rgb[c] * rgb[c];
    }
    film->counts[pixel]++;
    return PARITY_OK;
}

/* Empties `values` when the daemon is done with them: it took them, or they themselves hold NaN. */
static int push_sums(const parity_film *film, double *values, uint32_t *samples, bool *interrupted,
                     struct error *err)
{
    parity_sums sums = PARITY_SUMS_INIT;
    struct outgoing push;
    sums.job = film->job;
    sums.layout = (parity_layout){film->width, film->height};
    sums.samples = *samples;
    sums.precision = PARITY_FLOAT64;
    if (outgoing_sums_init(&push, &sums, values, values + 3 * pixels_of(film), err))
        return err->code;
    push.waits = true;
    int code = client_run(film->client, push_action, &push);
    *interrupted = push.interrupted;
    if (code == PARITY_OK || (code == PARITY_ENONFINITE && push.refused)) {
        memset(values, 0, 6 * pixels_of(film) * sizeof *values);
        *samples = 0;
    }
    return code;
}

int parity_film_push(parity_film *film)
{
    struct error *err = thread_error();
    if (!film)
        return error_set(err, PARITY_EINVAL, "the film is NULL");
    if (check_owner(film, err))
        return err->code;
    size_t pixels = pixels_of(film);
    for (size_t pixel = 1; pixel < pixels; pixel++)
        if (film->counts[pixel] != film->counts[0])
            return error_set(
                err, PARITY_EINVAL,
                "job '%s': pixel (0, 0) has %u samples but (%zu, %zu) has %u; a film needs the same "
                "number in each, black ones included",
                film->job, film->counts[0], pixel % film->width, pixel / film->width, film->counts[pixel]);

    bool interrupted = false;
    uint32_t samples = film->counts[0];
    if (film->interrupted_samples &&
        push_sums(film, film->interrupted, &film->interrupted_samples, &interrupted, err))
        return err->code;
    if (samples == 0)
        return PARITY_OK;
    int code = push_sums(film, film->sums, &samples, &interrupted, err);
    if (samples && interrupted) {
        double *empty = film->interrupted;
        film->interrupted = film->sums;
        film->interrupted_samples = samples;
        film->sums = empty;
    }
    if (!samples || interrupted)
        memset(film->counts, 0, pixels * sizeof *film->counts);
    return code;
}
