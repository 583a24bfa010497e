/* Assembles batches from tiles. Batches are pushed in the order of their numbers, so the job's bits do not
 * depend on which thread finished first. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/util.h"
#include "client/lib/push.h"

struct assembly {
    struct assembly *next_spare;
    size_t missing; /* pixels not yet copied in */
    uint8_t *claimed;
    float pixels[];
};

struct parity_tiles {
    pthread_mutex_t lock;
    parity_client *client;
    struct outgoing push; /* of batch 0, without its pixels */
    bool bottom_up, pushing;
    uint64_t oldest; /* the next batch to push */
    struct assembly *open[LIMIT_OPEN_TILE_BATCHES], *spares;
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
    **tiles = (parity_tiles){.client = client, .push = push, .bottom_up = ours.layout.bottom_up != 0};
    pthread_mutex_init(&(*tiles)->lock, NULL);
    return PARITY_OK;
}

static struct assembly *new_assembly(parity_tiles *tiles)
{
    size_t pixels = (size_t)tiles->push.request.width * tiles->push.request.height;
    struct assembly *assembly = tiles->spares;
    if (assembly)
        tiles->spares = assembly->next_spare;
    else if (!(assembly = malloc(sizeof *assembly + pixels * (3 * sizeof(float) + 1))))
        return NULL;
    assembly->missing = pixels;
    assembly->claimed = memset(assembly->pixels + 3 * pixels, 0, pixels);
    return assembly;
}

/* Reserves the tile's pixels, which can then be copied without the lock. */
static int claim(parity_tiles *tiles, uint64_t number, parity_rect tile, struct assembly **claimed,
                 struct error *err)
{
    if (number < tiles->oldest)
        return error_set(err, PARITY_EINVAL, "batch %" PRIu64 " is already complete", number);
    if (number - tiles->oldest >= LIMIT_OPEN_TILE_BATCHES)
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

static int push_assembly(const parity_tiles *tiles, const struct assembly *assembly, uint64_t number,
                         struct error *err)
{
    struct outgoing push = tiles->push;
    if (push.request.pair_index >= 0)
        push.request.pair_index += (int64_t)number;
    plane_init(push.planes, assembly->pixels, &(parity_layout){push.request.width, push.request.height},
               sizeof(float), err);
    return client_run(tiles->client, push_action, &push);
}

/* One thread pushes at a time, without the lock, so that the others can go on delivering tiles. */
static int push_finished(parity_tiles *tiles, struct error *err)
{
    if (tiles->pushing)
        return PARITY_OK;
    int code = PARITY_OK;
    tiles->pushing = true;
    for (struct assembly **place;
         *(place = &tiles->open[tiles->oldest % LIMIT_OPEN_TILE_BATCHES]) && !(*place)->missing;) {
        struct assembly *assembly = *place;
        uint64_t number = tiles->oldest++;
        *place = NULL;
        pthread_mutex_unlock(&tiles->lock);
        if (push_assembly(tiles, assembly, number, err))
            code = error_prefix(err, "batch %" PRIu64 " was dropped", number);
        pthread_mutex_lock(&tiles->lock);
        assembly->next_spare = tiles->spares;
        tiles->spares = assembly;
    }
    tiles->pushing = false;
    return code;
}

int parity_tiles_put(parity_tiles *tiles, uint64_t number, uint32_t x, uint32_t y,
                     const parity_layout *layout, const float *pixels)
{
    struct error *err = thread_error();
    struct plane plane;
    if (!tiles)
        return error_set(err, PARITY_EINVAL, "the tiles are NULL");
    if (plane_init(&plane, pixels, layout, sizeof *pixels, err))
        return err->code;
    uint32_t width = tiles->push.request.width, height = tiles->push.request.height;
    if ((uint64_t)x + layout->width > width || (uint64_t)y + layout->height > height)
        return error_set(err, PARITY_EINVAL, "the %ux%u tile at (%u, %u) reaches outside the %ux%u picture",
                         layout->width, layout->height, x, y, width, height);
    parity_rect tile = {x, tiles->bottom_up ? height - y - layout->height : y, layout->width, layout->height};

    struct assembly *assembly = NULL;
    pthread_mutex_lock(&tiles->lock);
    int code = claim(tiles, number, tile, &assembly, err);
    pthread_mutex_unlock(&tiles->lock);
    if (code)
        return code;
    for (uint32_t row = 0; row < tile.height; row++)
        plane_pack_row(&plane, row, assembly->pixels + 3 * ((size_t)(tile.y + row) * width + tile.x));

    pthread_mutex_lock(&tiles->lock);
    assembly->missing -= (size_t)tile.width * tile.height;
    code = push_finished(tiles, err);
    pthread_mutex_unlock(&tiles->lock);
    return code;
}

int parity_tiles_destroy(parity_tiles *tiles)
{
    if (!tiles)
        return PARITY_OK;
    int code = PARITY_OK;
    for (size_t i = 0; i < LIMIT_OPEN_TILE_BATCHES; i++) {
        if (tiles->open[i])
            code = error_set(thread_error(), PARITY_EINVAL,
                             "batch %" PRIu64 " was unfinished, so it and any later were not pushed",
                             tiles->oldest);
        free(tiles->open[i]);
    }
    for (struct assembly *spare = tiles->spares, *next; spare; spare = next) {
        next = spare->next_spare;
        free(spare);
    }
    pthread_mutex_destroy(&tiles->lock);
    free(tiles);
    return code;
}
