#include <stdlib.h>

#include "client/lib/layouts.h"
#include "client/lib/push.h"
#include "client/lib/uneven.h"

struct parity_film {
    parity_client *client;
    unsigned made_in; /* a fork generation */
    char job[PARITY_NAME_MAX + 1];
    uint32_t channels;
    struct counted_sums added;
    double seconds; /* that those took */
    struct uneven uneven;
    /* For rescaled sums. Also, an interrupted push may have arrived, so it must go again from here as it was,
     * apart from later samples. */
    double *spare;
    uint64_t interrupted_weight;
    double interrupted_seconds;
    struct layers layers;
};

static size_t pixels_of(const parity_film *film)
{
    return (size_t)film->added.width * film->added.height;
}

static int check_owner(const parity_film *film, struct error *err)
{
    return fork_check(film->made_in, "this film was made", "make one in each process", err);
}

static int film_init(parity_film *film, const char *job, const parity_layer *layers, uint32_t count,
                     struct error *err)
{
    struct counted_sums *added = &film->added;
    if (check_job_name(job, err) || check_picture_size(added->width, added->height, err) ||
        layers_from_caller(&film->layers, layers, count, err))
        return err->code;
    copy_text(film->job, sizeof film->job, job);
    film->made_in = fork_generation();
    film->channels = layers_channels(&film->layers);
    added->layers = &film->layers;
    added->sums = calloc(pixels_of(film) * film->channels, 2 * sizeof(double));
    added->counts = calloc(pixels_of(film), sizeof(uint32_t));
    film->spare = calloc(pixels_of(film) * film->channels, 2 * sizeof(double)); /* untouched until needed */
    return added->sums && added->counts && film->spare ? uneven_init(&film->uneven, added, err)
                                                       : error_no_memory(err);
}

int parity_film_create_layers(parity_client *client, const char *job, uint32_t width, uint32_t height,
                              const parity_layer *layers, uint32_t count, parity_film **film)
{
    struct error *err = thread_error();
    if (!client || !film)
        return error_set(err, PARITY_EINVAL, "the client or the place for the film is NULL");
    if (!(*film = calloc(1, sizeof **film)))
        return error_no_memory(err);
    (*film)->client = client;
    (*film)->added = (struct counted_sums){.width = width, .height = height};
    if (film_init(*film, job, layers, count, err) == PARITY_OK)
        return PARITY_OK;
    parity_film_destroy(*film);
    *film = NULL;
    return err->code;
}

int parity_film_create(parity_client *client, const char *job, uint32_t width, uint32_t height,
                       parity_film **film)
{
    parity_layer plain = {.size = sizeof plain, .name = PLAIN_LAYER, .channels = PLANE_CHANNELS};
    return parity_film_create_layers(client, job, width, height, &plain, 1, film);
}

void parity_film_destroy(parity_film *film)
{
    if (!film)
        return;
    free(film->added.sums);
    free(film->added.counts);
    free(film->spare);
    uneven_finish(&film->uneven);
    free(film);
}

static inline void add_to_plane(double *sum, size_t squares, const float *values, size_t width)
{
    for (size_t c = 0; c < width; c++) {
        sum[c] += values[c];
        sum[squares + c] += (double)values[c] * values[c];
    }
}

/* Inlined, so that a plain sample takes no loop over layers. */
static inline __attribute__((always_inline)) int add_sample(parity_film *film, uint32_t x, uint32_t y,
                                                            const float *values, uint32_t count)
{
    if (!film || !values)
        return error_set(thread_error(), PARITY_EINVAL, "the film or the sample is NULL");
    if (x >= film->added.width || y >= film->added.height)
        return error_set(thread_error(), PARITY_EINVAL, "pixel (%u, %u) is outside the %ux%u film", x, y,
                         film->added.width, film->added.height);
    if (count != film->channels)
        return error_set(thread_error(), PARITY_EMISMATCH,
                         "the film has %u channels, in %s, but the sample has %u", film->channels,
                         layers_named(&film->layers).text, count);
    if (film->made_in != fork_generation())
        return check_owner(film, thread_error());
    size_t pixel = (size_t)y * film->added.width + x, pixels = pixels_of(film);
    double *plane = film->added.sums;
    film->added.counts[pixel]++;
    if (count <= PLANE_CHANNELS && film->layers.count == 1) {
        add_to_plane(plane + count * pixel, count * pixels, values, count);
        return PARITY_OK;
    }
    for (const struct layer *layer = film->layers.items; layer < film->layers.items + film->layers.count;
         layer++) {
        for (uint32_t first = 0, width; first < layer->channels; first += width) {
            width = plane_width(layer, first);
            add_to_plane(plane + width * pixel, count * pixels, values, width);
            plane += width * pixels;
            values += width;
        }
    }
    return PARITY_OK;
}

int parity_film_add(parity_film *film, uint32_t x, uint32_t y, const float rgb[3])
{
    return add_sample(film, x, y, rgb, PLANE_CHANNELS);
}

int parity_film_add_layers(parity_film *film, uint32_t x, uint32_t y, const float *values, uint32_t count)
{
    return add_sample(film, x, y, values, count);
}

int parity_film_add_seconds(parity_film *film, double seconds)
{
    struct error *err = thread_error();
    if (!film)
        return error_set(err, PARITY_EINVAL, "the film is NULL");
    if (check_owner(film, err) || check_seconds(seconds, err) || check_seconds(film->seconds + seconds, err))
        return err->code;
    film->seconds += seconds;
    return PARITY_OK;
}

enum fate {
    FATE_DONE, /* the daemon took them, or they themselves hold NaN */
    FATE_INTERRUPTED,
    FATE_KEPT,
};

static int push_sums(const parity_film *film, const double *values, uint64_t weight, double seconds,
                     enum fate *fate, struct error *err)
{
    parity_sums sums = PARITY_SUMS_INIT;
    struct outgoing push;
    sums.job = film->job;
    sums.layout = (parity_layout){film->added.width, film->added.height};
    sums.samples = weight;
    sums.seconds = seconds;
    sums.precision = PARITY_FLOAT64;
    *fate = FATE_KEPT;
    if (outgoing_sums_init(&push, &sums, err))
        return err->code;
    push.pixels.layers = &film->layers;
    push.pixels = pixels_packed_in(&push.pixels, values);
    push.waits = true;
    int code = push_run(film->client, &push);
    if (code == PARITY_OK || (code == PARITY_ENONFINITE && push.refused))
        *fate = FATE_DONE;
    else if (push.interrupted)
        *fate = FATE_INTERRUPTED;
    return code;
}

static int push_added(parity_film *film, struct error *err)
{
    struct counted_sums *added = &film->added;
    uint64_t weight = uneven_weight(&film->uneven, added);
    bool as_they_are = added->even && weight == added->counts[0];
    enum fate fate;
    if (!as_they_are)
        uneven_rescale(&film->uneven, added, weight, film->spare);
    int code = push_sums(film, as_they_are ? added->sums : film->spare, weight, film->seconds, &fate, err);
    if (fate == FATE_KEPT)
        return code;
    size_t bytes = pixels_of(film) * film->channels * 2 * sizeof(double);
    if (fate == FATE_INTERRUPTED && as_they_are)
        memcpy(film->spare, added->sums, bytes);
    film->interrupted_weight = fate == FATE_INTERRUPTED ? weight : 0;
    film->interrupted_seconds = film->seconds;
    film->seconds = 0;
    uneven_remember(&film->uneven, added, weight);
    memset(added->sums, 0, bytes);
    memset(added->counts, 0, pixels_of(film) * sizeof *added->counts);
    return code;
}

int parity_film_push(parity_film *film)
{
    struct error *err = thread_error();
    if (!film)
        return error_set(err, PARITY_EINVAL, "the film is NULL");
    if (check_owner(film, err))
        return err->code;
    const uint32_t *counts = film->added.counts;
    size_t pixels = pixels_of(film), empty = 0, unlike = 0, first_empty = 0;
    for (size_t pixel = 0; pixel < pixels; pixel++) {
        unlike += counts[pixel] != counts[0];
        empty += counts[pixel] == 0;
    }
    film->added.even = unlike == 0;
    while (empty > 0 && counts[first_empty] > 0)
        first_empty++;
    /* Nothing could stand in for such a pixel without making the job seem surer than it is. */
    if (empty > 0 && empty < pixels)
        return error_set(
            err, PARITY_EINVAL,
            "job '%s': %zu pixel%s no sample since the last push, the first at (%zu, %zu); the others' "
            "stay on the film: give each pixel at least one, black ones included, and push again",
            film->job, empty, empty == 1 ? " has" : "s have", first_empty % film->added.width,
            first_empty / film->added.width);

    if (film->interrupted_weight) {
        enum fate fate;
        int code =
            push_sums(film, film->spare, film->interrupted_weight, film->interrupted_seconds, &fate, err);
        if (fate == FATE_DONE)
            film->interrupted_weight = 0;
        if (code)
            return code;
    }
    return empty ? PARITY_OK : push_added(film, err);
}
