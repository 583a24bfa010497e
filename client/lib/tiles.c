/* Assembles batches from tiles. Batches are pushed in the order of their numbers, so the job's bits do not
 * depend on which thread finished first. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/util.h"
#include "client/lib/layouts.h"
#include "client/lib/packing.h"
#include "client/lib/push.h"

/* A call of parity_tiles_put. */
struct put {
    uint64_t number;
    parity_rect tile;
};

struct assembly {
    struct assembly *next; /* among the spares, or the failed */
    uint64_t number;
    struct put reporter; /* that returned the failure of its push */
    bool mended;         /* it has been pushed since */
    size_t missing;      /* pixels not yet copied in */
    double seconds;      /* of its tiles, and if running, of earlier batches; NaN if any had none */
    uint8_t *claimed;
    float pixels[];
};

/* A thread inside parity_tiles_put. */
struct visitor {
    LIST_ENTRY(visitor) entry;
    struct put put;
    double seconds;
    uint64_t failures; /* of the batches that it pushed */
    struct error first_failure;
};

struct parity_tiles {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    parity_client *client;
    unsigned made_in;      /* a fork generation */
    struct outgoing push;  /* of batch 0, without its pixels */
    struct layers *layers; /* those of the first tile that was taken */
    bool bottom_up, pushing;
    uint64_t oldest; /* the next batch to push */
    double seconds;  /* of a running average, before that batch */
    struct assembly *open[LIMIT_OPEN_TILE_BATCHES], *spares;
    LIST_HEAD(, visitor) visitors;
    struct assembly *failed; /* the latest batches whose pushes failed, newest first */
};

int parity_tiles_create(parity_client *client, const parity_batch *batch, parity_tiles **tiles)
{
    struct error *err = thread_error();
    parity_batch ours;
    struct outgoing push;
    if (!client || !tiles)
        return error_set(err, PARITY_EINVAL, "the client or the place for the tiles is NULL");
    *tiles = NULL;
    if (batch_read(&ours, batch, err) || outgoing_init(&push, &ours, err))
        return err->code;
    if (!(*tiles = malloc(sizeof **tiles)))
        return error_no_memory(err);
    push.leaves_trouble = true;
    **tiles = (parity_tiles){.client = client,
                             .made_in = fork_generation(),
                             .push = push,
                             .bottom_up = ours.layout.bottom_up != 0};
    pthread_mutex_init(&(*tiles)->lock, NULL);
    pthread_cond_init(&(*tiles)->changed, NULL);
    return PARITY_OK;
}

static struct assembly *new_assembly(parity_tiles *tiles)
{
    size_t pixels = (size_t)tiles->push.request.width * tiles->push.request.height;
    size_t values = pixels_values(&tiles->push.pixels);
    struct assembly *assembly = tiles->spares;
    if (assembly)
        tiles->spares = assembly->next;
    else if (!(assembly = malloc(sizeof *assembly + values * sizeof(float) + pixels)))
        return NULL;
    assembly->missing = pixels;
    assembly->seconds = 0;
    assembly->claimed = memset(assembly->pixels + values, 0, pixels);
    return assembly;
}

static void keep_as_spare(parity_tiles *tiles, struct assembly *assembly)
{
    assembly->next = tiles->spares;
    tiles->spares = assembly;
}

static bool is_too_far_ahead(const parity_tiles *tiles, uint64_t number)
{
    return number >= tiles->oldest && number - tiles->oldest >= LIMIT_OPEN_TILE_BATCHES;
}

/* Reserves the tile's pixels, which can then be copied without the lock. */
static int claim(parity_tiles *tiles, uint64_t number, parity_rect tile, struct assembly **claimed,
                 struct error *err)
{
    if (number < tiles->oldest)
        return error_set(err, PARITY_EINVAL, "batch %" PRIu64 " is already complete", number);
    if (is_too_far_ahead(tiles, number))
        return error_set(err, PARITY_ELIMIT,
                         "batch %" PRIu64 " is %u or more ahead of batch %" PRIu64 ", which is unfinished",
                         number, LIMIT_OPEN_TILE_BATCHES, tiles->oldest);
    struct assembly **place = &tiles->open[number % LIMIT_OPEN_TILE_BATCHES];
    if (!*place && !(*place = new_assembly(tiles)))
        return error_no_memory(err);

    size_t width = tiles->push.request.width;
    uint8_t *corner = (*place)->claimed + tile.y * width + tile.x;
    for (size_t row = 0; row < tile.height; row++)
        if (memchr(corner + row * width, 1, tile.width))
            return error_set(err, PARITY_EINVAL,
                             "the %ux%u tile at (%u, %u) overlaps another of batch %" PRIu64, tile.width,
                             tile.height, tile.x, tile.y, number);
    for (size_t row = 0; row < tile.height; row++)
        memset(corner + row * width, 1, tile.width);
    *claimed = *place;
    return PARITY_OK;
}

static void keep_as_failed(parity_tiles *tiles, struct assembly *assembly)
{
    size_t bytes = pixels_values(&tiles->push.pixels) * sizeof(float), kept = 1;
    assembly->next = tiles->failed;
    tiles->failed = assembly;
    for (; assembly->next && kept < LIMIT_OPEN_TILE_BATCHES && (kept + 1) * bytes <= LIMIT_FAILED_TILE_BYTES;
         kept++)
        assembly = assembly->next;
    if (assembly->next)
        keep_as_spare(tiles, assembly->next);
    assembly->next = NULL;
}

/* One thread pushes at a time, without the lock, so that the others can go on delivering tiles. */
static int push_assembly(parity_tiles *tiles, struct assembly *assembly, struct visitor *visitor)
{
    uint64_t number = assembly->number;
    struct error *err = thread_error();
    struct outgoing push = tiles->push;
    if (push.request.pair_index >= 0)
        push.request.pair_index += (int64_t)number;
    push.total_samples *= number + 1;
    push.request.seconds = isnan(assembly->seconds) ? 0 : assembly->seconds;
    push.pixels = pixels_packed_in(&push.pixels, assembly->pixels);
    tiles->pushing = true;
    pthread_mutex_unlock(&tiles->lock);
    int code = push_run(tiles->client, &push);
    pthread_mutex_lock(&tiles->lock);
    tiles->pushing = false;
    pthread_cond_broadcast(&tiles->changed);
    assembly->mended = code == PARITY_OK;
    assembly->reporter = visitor->put;
    /* A running average brings the samples of all before it. */
    for (struct assembly *failed = tiles->failed; !code && push.total_samples && failed;
         failed = failed->next)
        failed->mended = true;
    if (code && visitor->failures++ == 0)
        error_format(&visitor->first_failure, code, "batch %" PRIu64 " %s: %s", number,
                     push.interrupted ? "may not have arrived" : "was dropped", err->message);
    return code;
}

/* False if it is unfinished, or another thread is pushing. */
static bool push_oldest(parity_tiles *tiles, struct visitor *visitor)
{
    struct assembly **place = &tiles->open[tiles->oldest % LIMIT_OPEN_TILE_BATCHES], *assembly = *place;
    if (tiles->pushing || !assembly || assembly->missing)
        return false;
    *place = NULL;
    assembly->number = tiles->oldest++;
    if (tiles->push.total_samples)
        tiles->seconds = assembly->seconds += tiles->seconds;
    int code = push_assembly(tiles, assembly, visitor);
    (code && code != PARITY_ENONFINITE ? keep_as_failed : keep_as_spare)(tiles, assembly);
    return true;
}

static bool oldest_may_move(const parity_tiles *tiles)
{
    for (const struct visitor *visitor = LIST_FIRST(&tiles->visitors); visitor;
         visitor = LIST_NEXT(visitor, entry))
        if (!is_too_far_ahead(tiles, visitor->put.number))
            return true;
    return tiles->pushing;
}

/* A slow daemon holds the renderer back. Only a batch that nobody is finishing makes a tile too early. */
static void wait_for_room(parity_tiles *tiles, struct visitor *visitor)
{
    while (is_too_far_ahead(tiles, visitor->put.number)) {
        if (push_oldest(tiles, visitor))
            continue;
        if (!oldest_may_move(tiles))
            return;
        pthread_cond_wait(&tiles->changed, &tiles->lock);
    }
}

static struct placement place_of(const parity_tiles *tiles, parity_rect tile)
{
    return (struct placement){tiles->push.request.width, tiles->push.request.height, tile.x, tile.y};
}

/* Whether the put repeats a tile of that failed batch, or the call that reported it. */
static bool repeats(const parity_tiles *tiles, const struct assembly *failed, const struct put *put,
                    const struct pixels *pixels)
{
    struct placement place = place_of(tiles, put->tile);
    return failed->number == put->number ? pixels_equal(pixels, &place, failed->pixels)
                                         : memcmp(&failed->reporter, put, sizeof *put) == 0;
}

/* Pushes again, oldest first, the failed batches that the put repeats. Of running averages the newest
 * stands for them all, and an older one would be a step back. False if there are none. */
static bool push_again(parity_tiles *tiles, struct visitor *visitor, const struct pixels *pixels)
{
    for (bool any = false;;) {
        struct assembly *oldest = NULL;
        for (struct assembly *failed = tiles->failed; failed; failed = failed->next) {
            if (repeats(tiles, failed, &visitor->put, pixels)) {
                any = true;
                oldest = failed->mended ? oldest : failed;
            }
        }
        if (!oldest || visitor->failures)
            return any;
        if (tiles->pushing)
            pthread_cond_wait(&tiles->changed, &tiles->lock);
        else
            push_assembly(tiles, tiles->push.total_samples ? tiles->failed : oldest, visitor);
    }
}

/* The first tile fixes the layers. `views` has room for this one's. */
static int fit_layers(parity_tiles *tiles, struct pixels *pixels, struct view *views, struct error *err)
{
    if (!tiles->layers) {
        if (!(tiles->layers = malloc(sizeof *tiles->layers)))
            return error_no_memory(err);
        *tiles->layers = *pixels->layers;
        tiles->push.pixels.layers = tiles->layers;
    }
    return pixels_reorder(pixels, views, "the first tile", tiles->layers, "this one", err);
}

/* Needs the lock, but copies without it. */
static int take_tile(parity_tiles *tiles, struct visitor *visitor, struct pixels pixels, struct error *err)
{
    struct assembly *assembly = NULL;
    struct view views[PARITY_CHANNELS_MAX];
    parity_rect tile = visitor->put.tile;
    struct placement place = place_of(tiles, tile);
    if (fit_layers(tiles, &pixels, views, err))
        return err->code;
    if (push_again(tiles, visitor, &pixels))
        return PARITY_OK;
    wait_for_room(tiles, visitor);
    if (claim(tiles, visitor->put.number, tile, &assembly, err))
        return err->code;
    pthread_mutex_unlock(&tiles->lock);
    pixels_pack(&pixels, &place, assembly->pixels);
    pthread_mutex_lock(&tiles->lock);
    assembly->seconds += visitor->seconds > 0 ? visitor->seconds : NAN;
    assembly->missing -= (size_t)tile.width * tile.height;
    return PARITY_OK;
}

/* A thread with a failure to report leaves the finished batches to any other that is still here. */
static void push_finished(parity_tiles *tiles, struct visitor *visitor)
{
    while ((!visitor->failures || (LIST_FIRST(&tiles->visitors) == visitor && !LIST_NEXT(visitor, entry))) &&
           push_oldest(tiles, visitor))
        ;
}

static int report_failures(const struct visitor *visitor, const struct error *own, struct error *err)
{
    char more[64] = "";
    if (visitor->failures > 1)
        snprintf(more, sizeof more, "; the pushes of %" PRIu64 " later batches failed too",
                 visitor->failures - 1);
    const struct error *first = own->code ? own : &visitor->first_failure;
    if (first->code)
        error_format(err, first->code, "%s%s%s%s", own->message, own->code && visitor->failures ? "; " : "",
                     visitor->first_failure.message, more);
    return first->code;
}

static int put_tile(parity_tiles *tiles, uint64_t number, uint32_t x, uint32_t y, const struct pixels *pixels,
                    double seconds, struct error *err)
{
    if (!tiles)
        return error_set(err, PARITY_EINVAL, "the tiles are NULL");
    if (fork_check(tiles->made_in, "this set of tiles was made", "make one in each process", err) ||
        check_seconds(seconds, err))
        return err->code;
    uint32_t width = tiles->push.request.width, height = tiles->push.request.height;
    if ((uint64_t)x + pixels->width > width || (uint64_t)y + pixels->height > height)
        return error_set(err, PARITY_EINVAL, "the %ux%u tile at (%u, %u) reaches outside the %ux%u picture",
                         pixels->width, pixels->height, x, y, width, height);
    parity_rect tile = {x, tiles->bottom_up ? height - y - pixels->height : y, pixels->width, pixels->height};

    struct visitor visitor = {.put = {number, tile}, .seconds = seconds};
    struct error own = {0};
    pthread_mutex_lock(&tiles->lock);
    LIST_INSERT_HEAD(&tiles->visitors, &visitor, entry);
    take_tile(tiles, &visitor, *pixels, &own);
    push_finished(tiles, &visitor);
    /* A tile that was not taken is no repeat when it comes again. */
    for (struct assembly *failed = tiles->failed; own.code && failed; failed = failed->next)
        if (memcmp(&failed->reporter, &visitor.put, sizeof visitor.put) == 0)
            failed->reporter = (struct put){0};
    LIST_REMOVE(&visitor, entry);
    pthread_cond_broadcast(&tiles->changed);
    pthread_mutex_unlock(&tiles->lock);
    return report_failures(&visitor, &own, err);
}

int parity_tiles_put_timed(parity_tiles *tiles, uint64_t number, uint32_t x, uint32_t y,
                           const parity_layout *layout, const float *pixels, double seconds)
{
    struct error *err = thread_error();
    struct pixels tile = {.parts = 1, .value_bytes = sizeof(float)};
    struct view view;
    return pixels_from_layout(&tile, &view, layout, pixels, NULL, err)
               ? err->code
               : put_tile(tiles, number, x, y, &tile, seconds, err);
}

int parity_tiles_put_layers_timed(parity_tiles *tiles, uint64_t number, uint32_t x, uint32_t y,
                                  const parity_layout *layout, const parity_layer *layers, uint32_t count,
                                  double seconds)
{
    struct error *err = thread_error();
    struct pixels tile = {.parts = 1, .value_bytes = sizeof(float)};
    struct layered room;
    return pixels_from_layers(&tile, &room, layout, layers, count, err)
               ? err->code
               : put_tile(tiles, number, x, y, &tile, seconds, err);
}

int parity_tiles_put(parity_tiles *tiles, uint64_t number, uint32_t x, uint32_t y,
                     const parity_layout *layout, const float *pixels)
{
    return parity_tiles_put_timed(tiles, number, x, y, layout, pixels, 0);
}

int parity_tiles_put_layers(parity_tiles *tiles, uint64_t number, uint32_t x, uint32_t y,
                            const parity_layout *layout, const parity_layer *layers, uint32_t count)
{
    return parity_tiles_put_layers_timed(tiles, number, x, y, layout, layers, count, 0);
}

static void free_list(struct assembly *assembly)
{
    for (struct assembly *next; assembly; assembly = next) {
        next = assembly->next;
        free(assembly);
    }
}

int parity_tiles_destroy(parity_tiles *tiles)
{
    /* In a forked child the batches are the parent's, and one of its threads may have been changing them. */
    if (!tiles || tiles->made_in != fork_generation())
        return PARITY_OK;
    int code = PARITY_OK;
    for (size_t i = 0; i < LIMIT_OPEN_TILE_BATCHES; i++) {
        if (tiles->open[i])
            code = error_set(thread_error(), PARITY_EINVAL,
                             "batch %" PRIu64 " was unfinished, so it and any later were not pushed",
                             tiles->oldest);
        free(tiles->open[i]);
    }
    free_list(tiles->spares);
    free_list(tiles->failed);
    free(tiles->layers);
    pthread_cond_destroy(&tiles->changed);
    pthread_mutex_destroy(&tiles->lock);
    free(tiles);
    return code;
}
