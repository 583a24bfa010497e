#include "render.h"

#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

#define TILE_SIDE 16u

struct work {
    const struct render *render;
    const struct render_hooks *hooks;
    struct random random;
    float *frame;
    atomic_uint next_tile;
    atomic_bool abandoned;
};

static void store(float rgb[3], vec colour)
{
    rgb[0] = (float)colour.x;
    rgb[1] = (float)colour.y;
    rgb[2] = (float)colour.z;
}

static bool render_pixel(const struct work *work, uint32_t x, uint32_t y)
{
    const struct render *render = work->render;
    size_t pixel = (size_t)y * render->width + x;
    struct random of_pixel = random_branch(work->random, pixel);
    vec sum = {0, 0, 0};
    for (uint64_t sample = 0; sample < render->spp; sample++) {
        /* So that a change to one path leaves the others as they were, which is what pairing relies on. */
        struct random random = random_branch(of_pixel, sample);
        double u = (x + random_uniform(&random) - render->width / 2.0) / render->height;
        double v = 0.5 - (y + random_uniform(&random)) / render->height;
        vec radiance = trace_path(&render->transport, camera_ray(u, v), &random);
        sum = add(sum, radiance);
        float rgb[3];
        store(rgb, radiance);
        if (work->hooks->sample_done && !work->hooks->sample_done(work->hooks->context, x, y, rgb))
            return false;
    }
    store(work->frame + 3 * pixel, scale(sum, 1 / (double)render->spp));
    return true;
}

static double thread_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static bool render_tile(const struct work *work, uint32_t left, uint32_t top)
{
    uint32_t width = work->render->width, height = work->render->height;
    struct tile tile = {left, top, width - left < TILE_SIDE ? width - left : TILE_SIDE,
                        height - top < TILE_SIDE ? height - top : TILE_SIDE,
                        work->frame + 3 * ((size_t)top * width + left)};
    double start = thread_seconds();
    for (uint32_t y = top; y < top + tile.height; y++)
        for (uint32_t x = left; x < left + tile.width; x++)
            if (!render_pixel(work, x, y))
                return false;
    tile.seconds = thread_seconds() - start;
    return !work->hooks->tile_done || work->hooks->tile_done(work->hooks->context, &tile);
}

static void *render_tiles(void *argument)
{
    struct work *work = argument;
    uint32_t columns = (work->render->width + TILE_SIDE - 1) / TILE_SIDE;
    while (!work->abandoned) {
        uint32_t tile = work->next_tile++;
        if (tile / columns * TILE_SIDE >= work->render->height)
            break;
        if (!render_tile(work, tile % columns * TILE_SIDE, tile / columns * TILE_SIDE))
            work->abandoned = true;
    }
    return NULL;
}

bool render_batch(const struct render *render, uint64_t number, float *frame,
                  const struct render_hooks *hooks)
{
    struct work work = {render, hooks, random_branch((struct random){render->seed}, number), frame};
    pthread_t threads[RENDER_THREADS_MAX];
    size_t started = 0;
    while (started + 1 < render->threads && pthread_create(&threads[started], NULL, render_tiles, &work) == 0)
        started++;
    render_tiles(&work);
    while (started > 0)
        pthread_join(threads[--started], NULL);
    return !work.abandoned;
}
