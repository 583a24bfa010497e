/* Renders batches, tile by tile, on several threads. Knows nothing of parity. */
#ifndef TRACER_RENDER_H
#define TRACER_RENDER_H

#include "integrators.h"

#define RENDER_THREADS_MAX 256

struct render {
    struct transport transport;
    uint32_t width, height;
    uint64_t spp, seed, threads;
};

struct tile {
    uint32_t x, y, width, height;
    const float *rgb; /* its top left pixel, inside the frame */
    double seconds;   /* of CPU time that it took */
};

/* Called on the rendering threads; either may be NULL. Returning false abandons the batch. */
struct render_hooks {
    bool (*sample_done)(void *context, uint32_t x, uint32_t y, const float rgb[3]);
    bool (*tile_done)(void *context, const struct tile *tile);
    void *context;
};

/* Fills frame (RGB, top row first) with each pixel's mean of spp samples. They depend on the seed, the
 * batch's number and the pixel, and on nothing else. */
bool render_batch(const struct render *render, uint64_t number, float *frame,
                  const struct render_hooks *hooks);

#endif
