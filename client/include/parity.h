/* libparity: stream a renderer's output to parityd, and ask whether it is right.
 *
 * Errors.    A call returns PARITY_OK or a parity_error; parity_last_error() has the full message.
 *            The library never prints, exits or raises a signal, and every wait has a timeout.
 * Threads.   Any thread may call with any handle; calls on one client take turns. Only a handle's
 *            close or destroy must come after all its other calls.
 * Forks.     A child may go on with a client, and its parent's flush covers what it pushed. A film,
 *            tiles, a loan, running totals or a named source from before the fork are refused there.
 * Ownership. A pointer argument is borrowed until the call returns, unless the call says otherwise.
 * Growth.    A struct that starts with `size` may gain members at its end. Start from its _INIT macro.
 * Pictures.  Linear RGB, or named layers of any channels. Top row first unless bottom_up is set.
 * Versions.  What a daemon is too old for is refused by name, with PARITY_EVERSION.
 */
#ifndef PARITY_H
#define PARITY_H

#include "parity_types.h"

#ifdef __cplusplus
extern "C" {
#endif

#define PARITY_API __attribute__((visibility("default")))

/* ---- Errors ---- */

/* The message of this thread's last failed call. Valid until its next call. */
PARITY_API const char *parity_last_error(void);
/* The latest warning of this thread's calls, once; else NULL. Valid until its next call. Only running
 * totals give one: an average whose floats can no longer hold its steps, or totals that may be resumed. */
PARITY_API const char *parity_take_warning(void);
/* A code's stable name, such as "nonfinite". Static storage. */
PARITY_API const char *parity_error_name(int code);
/* The library's version, such as "0.1.0". Static storage. */
PARITY_API const char *parity_version(void);

/* ---- Connecting ---- */

typedef struct parity_client parity_client;

typedef struct parity_options {
    size_t size;
    const char *socket;   /* NULL: $PARITY_SOCKET, else the default */
    const char *source;   /* NULL: a random id. A name (63 bytes at most) makes a rerun count as a resend */
    uint32_t timeout_ms;  /* the longest wait without progress; 0: 30 s */
    uint32_t warmup;      /* drop this many pushes at the start of each job */
    uint32_t synchronous; /* nonzero: each push waits until it is applied */
    uint32_t inline_only; /* nonzero: no shared memory */
} parity_options;
#define PARITY_OPTIONS_INIT                                                                                  \
    {                                                                                                        \
        sizeof(parity_options), NULL, NULL, 0, 0, 0, 0                                                       \
    }

/* options may be NULL. The caller owns *client, which is NULL on failure. A client whose daemon goes
 * away reconnects by itself at its next call. */
PARITY_API int parity_connect(const parity_options *options, parity_client **client);
/* Waits for pushes under way and reports any trouble, then frees the client whatever it returns. NULL is
 * fine. */
PARITY_API int parity_close(parity_client *client);

/* ---- Pushing ----
 *
 * Pushes are pipelined: a call returns once the pixels are handed over. A wrong size, kind or set of layers
 * and non-finite pixels are still refused by the call itself.
 *
 * PARITY_OK means that the frame is counted once, or reported later. Trouble that shows later (PARITY_ELOST,
 * a job sealed meanwhile) belongs to its job. It is returned once: by the next call that names the job,
 * which then does nothing else, or by parity_sync, parity_flush or parity_close.
 *
 * After any errors the same frame may be pushed again, and counts once. After PARITY_ECONNECT or
 * PARITY_ETIMEOUT it may have arrived; the library finds that out, and a different frame counts as well.
 * When a job is dropped, its warm-up, running totals and attached verdict start over.
 *
 * A client's first running totals (a running average, or cumulative sums) count whole. An average that
 * clearly holds samples which the job has, as a resumed render's does, is refused with PARITY_EEXIST; totals
 * that may hold some give a warning. To resume, connect with a warmup of 1 and no source, and start no
 * earlier than the last total pushed: that first push only marks where to count from. */

/* How a caller's pixels lie in memory. */
typedef struct parity_layout {
    uint32_t width, height;
    uint32_t channels;  /* 3, or 4 when each pixel ends in an alpha to ignore; 0: 3 */
    uint32_t bottom_up; /* nonzero: the first row in memory is the picture's bottom */
    size_t row_stride;  /* bytes from one row to the next; 0: no padding */
} parity_layout;

/* A named group of channels, such as a pass, an alpha or the bands of a spectrum. A job's first push fixes
 * its set of layers, with PARITY_CHANNELS_MAX channels at most; their order is free. A plain picture is one
 * layer, "RGB". Layers may lie in one interleaved buffer, and are read where they are. */
typedef struct parity_layer {
    size_t size;
    const char *name;
    uint32_t channels;                /* side by side in a pixel */
    uint32_t in_planes;               /* nonzero: cut into threes already, as PROTOCOL.md lays out a push */
    const char *const *channel_names; /* one for each; NULL: none */
    const void *pixels;               /* the first channel of the first row's first pixel: floats, or sums */
    const void *squares;              /* of sums, laid out alike */
    size_t pixel_stride;              /* bytes from one pixel to the next; 0: no padding */
    ptrdiff_t row_stride;             /* and from one row to the next, which may lie before it */
} parity_layer;
#define PARITY_LAYER_INIT                                                                                    \
    {                                                                                                        \
        sizeof(parity_layer), NULL, 3, 0, NULL, NULL, NULL, 0, 0                                             \
    }

typedef struct parity_batch {
    size_t size;
    const char *job;
    parity_layout layout;
    uint64_t spp;                /* samples per pixel: the batch's weight */
    int64_t pair_index;          /* for paired questions, which seed made this batch, from 0; else -1 */
    const float *chromaticities; /* x and y of red, green, blue and white; NULL: unknown */
    uint64_t lossy;              /* nonzero: the pixels went through lossy compression */
    uint64_t half;               /* nonzero: they were rounded to 16-bit floats, which verdicts allow for */
    uint32_t running; /* nonzero: a running average, of spp samples so far; only the new ones count */
    uint32_t coarse; /* nonzero: the caller took it from averages too coarse for it, which verdicts warn of */
    const char *colour_id; /* as in an EXR's colorInteropID; it tells spaces without chromaticities apart.
                              NULL: none */
    double seconds;        /* of CPU time that it took, or if running, all its samples so far; 0: unknown */
    uint64_t counted; /* nonzero: an spp of 1 is a real count, so noise for each sample can be compared */
} parity_batch;
#define PARITY_BATCH_INIT                                                                                    \
    {                                                                                                        \
        sizeof(parity_batch), NULL, {0, 0, 0, 0, 0}, 1, -1, NULL, 0, 0, 0, 0, NULL, 0, 0                     \
    }

/* Pushes the mean of batch->spp fresh samples for each pixel. */
PARITY_API int parity_push_batch(parity_client *client, const parity_batch *batch, const float *pixels);
/* The same for layers. Here and below, a layout beside layers gives only width, height and bottom_up. */
PARITY_API int parity_push_layers(parity_client *client, const parity_batch *batch,
                                  const parity_layer *layers, uint32_t count);

/* Lends a buffer of width * height * 3 floats, with arbitrary contents, that the daemon reads in place.
 * Draw into it and give it to parity_push_batch (RGB, top down, no padding), which takes it back unless it
 * fails. One is on loan at a time: borrowing again ends the earlier loan. Its pixels are not checked until
 * the daemon reads them, so PARITY_ENONFINITE comes from a later call. */
PARITY_API int parity_borrow_frame(parity_client *client, uint32_t width, uint32_t height, float **pixels);

typedef struct parity_sums {
    size_t size;
    const char *job;
    parity_layout layout; /* of both buffers */
    uint64_t samples;     /* summed in each pixel */
    uint32_t precision;   /* a parity_precision */
    uint32_t cumulative;  /* nonzero: running totals; only the growth since the last push is sent */
    int64_t pair_index;   /* these six as in parity_batch */
    const float *chromaticities;
    uint64_t lossy, half;
    const char *colour_id;
    double seconds;
} parity_sums;
#define PARITY_SUMS_INIT                                                                                     \
    {                                                                                                        \
        sizeof(parity_sums), NULL, {0, 0, 0, 0, 0}, 0, PARITY_FLOAT32, 0, -1, NULL, 0, 0, NULL, 0            \
    }

/* Pushes each pixel's sum of samples and sum of squared samples. */
PARITY_API int parity_push_sums(parity_client *client, const parity_sums *sums, const void *sum,
                                const void *sum_sq);
PARITY_API int parity_push_layer_sums(parity_client *client, const parity_sums *sums,
                                      const parity_layer *layers, uint32_t count);

/* Tiles: assembles batches from tiles that any threads finish in any order. */
typedef struct parity_tiles parity_tiles;

/* batch gives the job, spp, width and height. If its bottom_up is set, a tile's y counts from the bottom.
 * A pair_index of 0 or more is that of batch number 0. If it is running, batch n is the average of
 * (n + 1) * spp samples. The client must outlive *tiles. */
PARITY_API int parity_tiles_create(parity_client *client, const parity_batch *batch, parity_tiles **tiles);
/* Copies in the tile at (x, y) of batch `number`, counted from 0. Each batch is pushed, in order, when its
 * last pixel arrives; a push that fails is reported here, and later batches go on without it unless
 * this put is repeated. Tiles must not overlap, and `number` must be within 64 of the oldest unfinished
 * batch. Waits while 64 batches are queued for the daemon. Earlier trouble is left for other calls. */
PARITY_API int parity_tiles_put(parity_tiles *tiles, uint64_t number, uint32_t x, uint32_t y,
                                const parity_layout *layout, const float *pixels);
/* The same for layers. Every tile must have those of the first. */
PARITY_API int parity_tiles_put_layers(parity_tiles *tiles, uint64_t number, uint32_t x, uint32_t y,
                                       const parity_layout *layout, const parity_layer *layers,
                                       uint32_t count);
/* Both, with the CPU seconds that the tile's new samples took. A batch has seconds only if all its tiles do;
 * those given to parity_tiles_create are not used. */
PARITY_API int parity_tiles_put_timed(parity_tiles *tiles, uint64_t number, uint32_t x, uint32_t y,
                                      const parity_layout *layout, const float *pixels, double seconds);
PARITY_API int parity_tiles_put_layers_timed(parity_tiles *tiles, uint64_t number, uint32_t x, uint32_t y,
                                             const parity_layout *layout, const parity_layer *layers,
                                             uint32_t count, double seconds);
/* Frees tiles. PARITY_EINVAL says that an unfinished batch was thrown away. NULL is fine. */
PARITY_API int parity_tiles_destroy(parity_tiles *tiles);

/* Film: sums single samples, and their squares, in double. */
typedef struct parity_film parity_film;

/* The client must outlive *film. */
PARITY_API int parity_film_create(parity_client *client, const char *job, uint32_t width, uint32_t height,
                                  parity_film **film);
/* Of the layers it takes only the names and channels. */
PARITY_API int parity_film_create_layers(parity_client *client, const char *job, uint32_t width,
                                         uint32_t height, const parity_layer *layers, uint32_t count,
                                         parity_film **film);
/* Takes no lock: threads may add at once to different pixels, but not during parity_film_push. */
PARITY_API int parity_film_add(parity_film *film, uint32_t x, uint32_t y, const float rgb[3]);
/* One sample of `count` values: the channels of each of the film's layers in turn. */
PARITY_API int parity_film_add_layers(parity_film *film, uint32_t x, uint32_t y, const float *values,
                                      uint32_t count);
/* Adds CPU seconds that the film's samples took; they go with those samples. For one thread at a time. */
PARITY_API int parity_film_add_seconds(parity_film *film, double seconds);
/* Pushes what was added since the last push. Pixels may have unequal numbers of samples, but each needs one.
 * The samples stay on the film after an error, unless they themselves hold NaN or Inf. */
PARITY_API int parity_film_push(parity_film *film);
PARITY_API void parity_film_destroy(parity_film *film);

/* Waits until every push so far is applied, and reports every job's trouble. */
PARITY_API int parity_sync(parity_client *client);
/* Waits until the job is on disk, safe from a crash or power loss. NULL: each job that this client fed.
 * It does so even when it has trouble to report. */
PARITY_API int parity_flush(parity_client *client, const char *job);

typedef struct parity_counters {
    size_t size;
    uint64_t pushes;     /* accepted, less any later refused or lost */
    uint64_t shared;     /* sent through shared memory */
    uint64_t warmup;     /* dropped as warm-up */
    uint64_t duplicates; /* that the daemon already had */
    uint64_t lost_pushes, lost_samples;
    uint64_t reconnects;
    uint64_t coarse; /* running averages too coarse for their steps; see parity_take_warning */
} parity_counters;
#define PARITY_COUNTERS_INIT                                                                                 \
    {                                                                                                        \
        sizeof(parity_counters), 0, 0, 0, 0, 0, 0, 0, 0                                                      \
    }

/* This client's own totals. Never talks to the daemon. */
PARITY_API int parity_get_counters(parity_client *client, parity_counters *counters);

/* ---- Jobs ---- */

/* Set status->size first. */
PARITY_API int parity_get_status(parity_client *client, const char *job, parity_status *status);

/* Calls visit for each job, in name order, until it returns nonzero. visit may use the client. */
typedef int (*parity_job_visitor)(const parity_status *status, void *context);
PARITY_API int parity_list_jobs(parity_client *client, parity_job_visitor visit, void *context);

/* Sleeps until the daemon says that `job` or `other` (may be NULL) differs from what *token stands for,
 * or timeout_ms pass; then updates *token, which an unchanged job leaves equal. Start with 0, which stands
 * for jobs that do not exist yet. Holds the client meanwhile. */
PARITY_API int parity_wait(parity_client *client, const char *job, const char *other, uint32_t timeout_ms,
                           uint64_t *token);

/* What its pointers lead to lasts until the visitor returns. */
typedef struct parity_layer_status {
    size_t size;
    const char *name;
    uint32_t channels;
    const char *const *channel_names; /* "" for one without */
    const double *mean;               /* of each channel */
    double noise;                     /* as in parity_status */
} parity_layer_status;

/* Calls visit for each of the job's layers, the main one first, until it returns nonzero. */
typedef int (*parity_layer_visitor)(const parity_layer_status *layer, void *context);
PARITY_API int parity_list_layers(parity_client *client, const char *job, parity_layer_visitor visit,
                                  void *context);

/* Fills width * height * 3 doubles each: the mean, and the variance of that mean (NaN until known).
 * Either may be NULL. PARITY_EMISMATCH if the job has another size. Of a job with layers it gives the main
 * one's first three channels, repeating the last of fewer. */
PARITY_API int parity_get_picture(parity_client *client, const char *job, uint32_t width, uint32_t height,
                                  double *mean, double *variance);
/* The same for the layer of exactly that name, with width * height * channels doubles each. */
PARITY_API int parity_get_layer_picture(parity_client *client, const char *job, const char *layer,
                                        uint32_t width, uint32_t height, uint32_t channels, double *mean,
                                        double *variance);

PARITY_API int parity_drop(parity_client *client, const char *job);
/* Makes the job refuse pushes (sealed nonzero) or take them again, durably. */
PARITY_API int parity_seal(parity_client *client, const char *job, int sealed);

/* Writes the job as a .parity state file: at path, atomically, or to fd at its offset. */
PARITY_API int parity_save(parity_client *client, const char *job, const char *path);
PARITY_API int parity_save_fd(parity_client *client, const char *job, int fd);

#define PARITY_LOAD_REPLACE 1u   /* take the place of a job of that name */
#define PARITY_LOAD_TEMPORARY 2u /* keep it off the disk, and drop it when this connection ends */

/* Creates a job from a state file: at path, or the whole of the seekable fd. */
PARITY_API int parity_load(parity_client *client, const char *job, const char *path, unsigned flags);
PARITY_API int parity_load_fd(parity_client *client, const char *job, int fd, unsigned flags);

/* The dashboard's URL, token included; 256 bytes are enough. PARITY_EINVAL if parityd has no --http. */
PARITY_API int parity_dashboard_url(parity_client *client, char *url, size_t capacity);

/* ---- Questions ---- */

/* Compares two jobs, or tests a furnace. Set result->size first. A verdict of fail is still PARITY_OK. */
PARITY_API int parity_ask(parity_client *client, const parity_question *question, parity_result *result);

/* Early stop: has the daemon answer the question after this client's pushes to question->test. It is copied,
 * uses the sequential method unless it names the regression method, and takes a region but no mask or
 * expected picture. While a large job's pushes come fast, only some are answered. The last one always is, by
 * the end of parity_sync or parity_flush. */
PARITY_API int parity_attach(parity_client *client, const parity_question *question);
/* The first pass or fail that a push's reply has brought, else PARITY_UNDECIDED. It waits for 0.25 s at most,
 * and only to confirm that a verdict's jobs still stand, or to have the last push answered. An error says why
 * the question had no answer; a ref that does not exist yet is undecided. */
PARITY_API int parity_decision(parity_client *client, const char *job, parity_verdict *verdict);

#ifdef __cplusplus
}
#endif
#endif
