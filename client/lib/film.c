#include <stdlib.h>

#include "base/util.h"
#include "client/lib/client.h"

struct parity_film {
    parity_client *client;
    char job[PARITY_NAME_MAX + 1];
    uint32_t width, height;
    double *sum, *sum_sq;
    uint32_t *counts;
};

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
    *made = (parity_film){client,
                          "",
                          width,
                          height,
                          calloc(3 * pixels, sizeof(double)),
                          calloc(3 * pixels, sizeof(double)),
                          calloc(pixels, sizeof(uint32_t))};
    copy_text(made->job, sizeof made->job, job);
    if (!made->sum || !made->sum_sq || !made->counts) {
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
    free(film->sum);
    free(film->sum_sq);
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
    size_t pixel = (size_t)y * film->width + x;
    for (size_t c = 0; c < 3; c++) {
        film->sum[3 * pixel + c] += rgb[c];
        film->sum_sq[3 * pixel + c] += (double)rgb[c] * rgb[c];
    }
    film->counts[pixel]++;
    return PARITY_OK;
}

int parity_film_push(parity_film *film)
{
    struct error *err = thread_error();
    if (!film)
        return error_set(err, PARITY_EINVAL, "the film is NULL");
    size_t pixels = (size_t)film->width * film->height;
    for (size_t pixel = 1; pixel < pixels; pixel++)
        if (film->counts[pixel] != film->counts[0])
            return error_set(
                err, PARITY_EINVAL,
                "job '%s': pixel (0, 0) has %u samples but (%zu, %zu) has %u; a film needs the same "
                "number in each, black ones included",
                film->job, film->counts[0], pixel % film->width, pixel / film->width, film->counts[pixel]);
    if (film->counts[0] == 0)
        return PARITY_OK;

    parity_sums sums = PARITY_SUMS_INIT;
    sums.job = film->job;
    sums.layout = (parity_layout){film->width, film->height};
    sums.samples = film->counts[0];
    sums.precision = PARITY_FLOAT64;
    int code = parity_push_sums(film->client, &sums, film->sum, film->sum_sq);
    if (code == PARITY_OK || code == PARITY_ENONFINITE) {
        memset(film->sum, 0, 3 * pixels * sizeof *film->sum);
        memset(film->sum_sq, 0, 3 * pixels * sizeof *film->sum_sq);
        memset(film->counts, 0, pixels * sizeof *film->counts);
    }
    return code;
}
