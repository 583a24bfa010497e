/* Usage: push_steadily WAY shared|inline COUNTER_FILE...
 * Pushes in one of libparity's ways, and prints the two files' counts after each hundred pushes. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "parity.h"

#define SIDE 64
#define PUSHES 1000

struct pusher {
    const char *way;
    parity_client *client;
    parity_tiles *tiles;
    parity_film *film;
    float pixels[4 * SIDE * SIDE];
};

static void ok(int code)
{
    if (code != PARITY_OK) {
        fprintf(stderr, "push_steadily: %s\n", parity_last_error());
        exit(2);
    }
}

static bool is_way(const struct pusher *pusher, const char *way)
{
    return strcmp(pusher->way, way) == 0;
}

/* As many as a job can have, all of the same pixels. */
static void push_layers(const struct pusher *pusher, parity_batch batch)
{
    static char names[PARITY_CHANNELS_MAX][4];
    parity_layer layers[PARITY_CHANNELS_MAX];
    for (unsigned i = 0; i < PARITY_CHANNELS_MAX; i++) {
        snprintf(names[i], sizeof names[i], "%u", i);
        layers[i] = (parity_layer){sizeof *layers, names[i], 1, .pixels = pusher->pixels};
    }
    batch.layout = (parity_layout){8, 4};
    ok(parity_push_layers(pusher->client, &batch, layers, PARITY_CHANNELS_MAX));
}

static void push(struct pusher *pusher, uint64_t number)
{
    parity_layout layout = {SIDE, SIDE, is_way(pusher, "rgba") ? 4 : 3};
    parity_batch batch = {sizeof batch, "job", layout, 1, -1};
    parity_sums sums = {sizeof sums, "job", layout, number + 1, PARITY_FLOAT32, is_way(pusher, "cumulative"),
                        -1};
    batch.running = is_way(pusher, "running");
    batch.spp += batch.running * number;
    float *pixels = pusher->pixels;
    pixels[0] = number % 2 ? 1e4f : -1e4f; /* keeps a question undecided */
    if (is_way(pusher, "borrowed"))
        ok(parity_borrow_frame(pusher->client, SIDE, SIDE, &pixels));
    for (uint32_t pixel = 0; is_way(pusher, "film") && pixel < SIDE * SIDE; pixel++)
        ok(parity_film_add(pusher->film, pixel % SIDE, pixel / SIDE, pixels));

    if (is_way(pusher, "film"))
        ok(parity_film_push(pusher->film));
    else if (is_way(pusher, "layers"))
        push_layers(pusher, batch);
    else if (is_way(pusher, "tiles"))
        ok(parity_tiles_put(pusher->tiles, number, 0, 0, &layout, pixels));
    else if (is_way(pusher, "sums") || is_way(pusher, "cumulative"))
        ok(parity_push_sums(pusher->client, &sums, pixels, pixels));
    else
        ok(parity_push_batch(pusher->client, &batch, pixels));
}

static void print_count(const char *path)
{
    uint64_t count = 0;
    int fd = open(path, O_RDONLY);
    ok(read(fd, &count, sizeof count) != sizeof count);
    close(fd);
    printf("%" PRIu64 "\n", count);
}

int main(int argc, char **argv)
{
    static struct pusher pusher;
    if (argc != 5)
        return 2;
    parity_options options = {sizeof options, .inline_only = strcmp(argv[2], "inline") == 0};
    parity_batch batch = {sizeof batch, "job", {SIDE, SIDE}, 1, -1};
    parity_question question = PARITY_QUESTION_INIT;
    pusher.way = argv[1];
    question.test = "job";
    question.expected[0] = question.expected[1] = question.expected[2] = 0;
    ok(parity_connect(&options, &pusher.client));
    ok(parity_tiles_create(pusher.client, &batch, &pusher.tiles));
    ok(parity_film_create(pusher.client, "job", SIDE, SIDE, &pusher.film));
    if (is_way(&pusher, "question"))
        ok(parity_attach(pusher.client, &question));

    for (uint64_t number = 0; number < PUSHES; number++) {
        push(&pusher, number);
        if (number % 100 == 99) {
            ok(parity_sync(pusher.client));
            print_count(argv[3]);
            print_count(argv[4]);
        }
    }
    parity_film_destroy(pusher.film);
    ok(parity_tiles_destroy(pusher.tiles));
    ok(parity_close(pusher.client));
    return 0;
}
