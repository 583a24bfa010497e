#include "client/lib/overlap.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "client/lib/boundary.h"
#include "client/lib/pictures.h"

#define FEWEST_VALUES 384 /* with noise; the median of fewer is too unsure */
#define MOST_PIXELS 16384 /* that are looked at, spread over the picture */
#define SMALL_START 16    /* samples: a first total of no more is taken for a fresh render's */
#define CLOSE 0.35        /* the largest |T - S| / T at which a render that goes on is unmistakable */
#define LEEWAY 2.5        /* the factor by which a measured distance may miss its expected one */
#define ROUNDING 1e-3     /* a distance that counts as none */
#define TELLING_SHARE 0.5 /* of the distance: a smaller drop is lost in its own error */

#define HOW_TO_RESUME                                                                                        \
    "To resume, connect with warmup 1 and no source name, and start at the last total that was pushed, or "  \
    "later: that first push only marks where to count from. Or use a new job"

struct distances {
    const struct outgoing *push;
    const double *mean, *variance; /* the job's, three wide */
    size_t start, width;           /* of the same plane, in the packed totals */
    size_t pixel_step;
    double *items;
    size_t count;
};

static void measure_run(const struct run *run, void *context)
{
    struct distances *distances = context;
    const struct outgoing *push = distances->push;
    const struct pixels *pixels = &push->pixels;
    size_t end = distances->start + distances->width * pixels->width * pixels->height;
    double divisor = push->request.kind == PARITY_SUMS ? (double)push->total_samples : 1;
    double spacing = push->request.half ? 0x1p-10 : 0x1p-18;
    for (size_t at = MAX(run->at, distances->start); at < MIN(run->at + run->count, end); at++) {
        size_t pixel = (at - distances->start) / distances->width;
        if (pixel % distances->pixel_step)
            continue;
        size_t place = PLANE_CHANNELS * pixel + (at - distances->start) % distances->width, i = at - run->at;
        double value = pixels->value_bytes == sizeof(double) ? ((const double *)run->values)[i]
                                                             : ((const float *)run->values)[i];
        double mean = distances->mean[place], variance = distances->variance[place];
        double difference = value / divisor - mean, squared = difference * difference / variance;
        if (sqrt(variance) > spacing * fabs(mean) && isfinite(squared))
            distances->items[distances->count++] = squared;
    }
}

static int compare_doubles(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

/* Of the square of Student's t: a fit that is within 2% from one degree of freedom up. */
static double median_squared_t(double dof)
{
    return 0.455 * (1 + 0.74 / dof + 0.46 / (dof * dof));
}

/* The variance of the two means' difference, in units of v. It is taken from the median over the noisy values
 * of the main plane, which fireflies do not move. NaN if that is unknown. */
static int measure_distance(struct session *session, const struct outgoing *push, const parity_status *job,
                            double *distance, struct error *err)
{
    const struct layers *layers = push->pixels.layers;
    int layer = layers->count == 1 ? 0 : layers_find(layers, job->layer);
    uint64_t looks = job->kind == PARITY_SUMS ? job->samples : job->batches;
    size_t pixels = (size_t)job->width * job->height, values = PLANE_CHANNELS * pixels;
    *distance = NAN;
    if (layer < 0 || looks < 2)
        return PARITY_OK;
    double *memory = malloc(sizeof *memory * (2 * values + PLANE_CHANNELS * MIN(pixels, MOST_PIXELS)));
    if (!memory)
        return error_no_memory(err);
    struct distances distances = {.push = push,
                                  .mean = memory,
                                  .variance = memory + values,
                                  .start = pixels * channels_before(layers, (uint32_t)layer),
                                  .width = plane_width(&layers->items[layer], 0),
                                  .pixel_step = (pixels + MOST_PIXELS - 1) / MOST_PIXELS,
                                  .items = memory + 2 * values};
    int code = picture_fetch(session, job, memory, memory + values, err);
    if (!code)
        pixels_visit(&push->pixels, NULL, measure_run, &distances);
    if (distances.count >= FEWEST_VALUES) {
        qsort(distances.items, distances.count, sizeof *distances.items, compare_doubles);
        *distance = distances.items[distances.count / 2] / median_squared_t((double)(looks - 1));
    }
    free(memory);
    /* A daemon with no room for the picture may still take the push. */
    return session->link.fd < 0 ? code : PARITY_OK;
}

static double expected_distance(double job, double total, double shared)
{
    return (job + total - 2 * shared) / total;
}

/* The distance must not be too small either: stratified renders agree better than their pushes' variance
 * says, whatever their seeds. */
static bool goes_on(double distance, double job, double total)
{
    double expected = expected_distance(job, total, MIN(job, total));
    return expected <= CLOSE && distance <= expected * LEEWAY + ROUNDING &&
           distance >= expected / (LEEWAY * LEEWAY);
}

/* A resumed render would bring one source's share of the job. */
static bool is_independent(double distance, const parity_status *job, double total)
{
    double samples = (double)job->samples, apart = expected_distance(samples, total, 0);
    double resumed = expected_distance(samples, total, MIN(samples / (double)MAX(job->sources, 1), total));
    return resumed <= (1 - TELLING_SHARE) * apart && distance > (apart + resumed) / 2;
}

/* No larger than the job's usual push, or far behind its only source. */
static bool starts_afresh(const parity_status *job, uint64_t total)
{
    return total <= MAX(SMALL_START, job->samples / job->batches) ||
           (job->sources == 1 && total < job->samples / 2);
}

int overlap_check(struct session *session, const struct outgoing *push, bool *possible, struct error *err)
{
    struct request request;
    parity_status job = {0};
    uint64_t total = push->total_samples;
    *possible = false;
    if (job_request(&request, OP_STATUS, push->request.job, err) ||
        session_exchange(session, &request, NULL, status_record(&job), err))
        return err->code == PARITY_ENOJOB ? PARITY_OK : err->code;
    /* What does not fit the job is for the daemon to refuse. */
    if (job.batches == 0 || job.kind != push->request.kind || job.width != push->pixels.width ||
        job.height != push->pixels.height)
        return PARITY_OK;
    bool fresh = starts_afresh(&job, total);
    if (fresh && total <= job.samples / 2)
        return PARITY_OK;

    double distance;
    if (measure_distance(session, push, &job, &distance, err))
        return err->code;
    bool same = goes_on(distance, (double)job.samples, (double)total);
    /* The variance of sums knows nothing of stratification, so it is too weak a ground for a refusal. */
    if (same && job.kind != PARITY_SUMS)
        return error_set(err, PARITY_EEXIST,
                         "job '%s' has %" PRIu64 " spp of the render that this total of %" PRIu64
                         " is from, and they would count twice. " HOW_TO_RESUME,
                         job.job, job.samples, total);
    *possible = same || (!fresh && !is_independent(distance, &job, (double)total));
    return PARITY_OK;
}

void overlap_warn(const struct outgoing *push)
{
    thread_warn("job '%s' already had samples, and took this client's first total of %" PRIu64
                " spp as all new. That is right for a render with its own seed, but a resumed one now counts "
                "twice. " HOW_TO_RESUME,
                push->request.job, push->total_samples);
}
