/* All that a renderer needs in order to talk to parity. Read it from the bottom up.
 *
 * parity measures noise from the spread between batches, so there is one rule: each batch is the linear,
 * undenoised mean of fresh samples, with random numbers that no other batch has used.
 *
 * Renderers come in three shapes. Copy the one that is like yours. */
#include "stream.h"

#include <inttypes.h>
#include <parity.h>
#include <stdio.h>
#include <time.h>

struct link {
    const struct render *render;
    float *frame;
    parity_client *client;
    parity_batch batch; /* what each push holds */
    parity_tiles *tiles;
    parity_film *film;
    uint64_t first_batch, pushed;
    double seconds; /* that the last batch took */
};

/* libparity never prints or exits. Each call returns a code, and leaves a message with its thread. */
static bool ok(int code)
{
    if (code != PARITY_OK)
        fprintf(stderr, "parity-tracer: %s\n", parity_last_error());
    return code == PARITY_OK;
}

/* Seconds are optional, and give a comparison its efficiency. clock() counts the CPU time of all threads. */
static bool render_next(struct link *link, struct render_hooks hooks)
{
    hooks.context = link;
    clock_t start = clock();
    bool done = render_batch(link->render, link->first_batch + link->pushed, link->frame, &hooks);
    link->seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
    return done;
}

/* Shape 1, whole frames. The push returns once the pixels are handed over, so the frame can be reused. */
static bool push_frame(struct link *link)
{
    if (!render_next(link, (struct render_hooks){0}))
        return false;
    parity_batch batch = link->batch;
    batch.seconds = link->seconds;
    if (batch.pair_index >= 0)
        batch.pair_index += (int64_t)link->pushed;
    return ok(parity_push_batch(link->client, &batch, link->frame));
}

/* Shape 2, tiles, from any thread in any order. A batch is pushed when its last tile arrives. */
static bool put_tile(void *context, const struct tile *tile)
{
    struct link *link = context;
    parity_layout layout = {tile->width, tile->height, .row_stride = link->render->width * sizeof(float[3])};
    return ok(parity_tiles_put_timed(link->tiles, link->pushed, tile->x, tile->y, &layout, tile->rgb,
                                     tile->seconds));
}

static bool push_tiles(struct link *link)
{
    if (!link->tiles && !ok(parity_tiles_create(link->client, &link->batch, &link->tiles)))
        return false;
    return render_next(link, (struct render_hooks){.tile_done = put_tile});
}

/* Shape 3, single samples, added to a film. Push it whenever all pixels have had equally many. */
static bool add_sample(void *context, uint32_t x, uint32_t y, const float rgb[3])
{
    struct link *link = context;
    return ok(parity_film_add(link->film, x, y, rgb));
}

static bool push_film(struct link *link)
{
    parity_layout size = link->batch.layout;
    if (!link->film &&
        !ok(parity_film_create(link->client, link->batch.job, size.width, size.height, &link->film)))
        return false;
    return render_next(link, (struct render_hooks){.sample_done = add_sample}) &&
           ok(parity_film_add_seconds(link->film, link->seconds)) && ok(parity_film_push(link->film));
}

/* Early stop: the daemon answers this question in its replies to pushes. */
static bool attach_question(parity_client *client, const struct stream *stream)
{
    parity_question question = PARITY_QUESTION_INIT;
    question.test = stream->job;
    question.ref = stream->ref;
    question.paired = stream->paired && stream->ref;
    for (int channel = 0; channel < 3; channel++)
        question.expected[channel] = stream->expected;
    return ok(parity_attach(client, &question));
}

static bool push_batches(struct link *link, const struct stream *stream)
{
    static bool (*const push[])(struct link *) = {
        [PUSH_FRAMES] = push_frame, [PUSH_TILES] = push_tiles, [PUSH_FILM] = push_film};
    if (stream->until_decided && !attach_question(link->client, stream))
        return false;

    parity_verdict verdict = PARITY_UNDECIDED;
    for (; link->pushed < stream->warmup + stream->batches && verdict == PARITY_UNDECIDED; link->pushed++) {
        if (!push[stream->shape](link))
            return false;
        if (stream->until_decided && !ok(parity_decision(link->client, stream->job, &verdict)))
            return false;
    }

    /* Only after a flush are the batches safe from a crash. */
    if (!ok(parity_flush(link->client, NULL)))
        return false;
    /* And only then is the last one sure to be answered. */
    if (stream->until_decided && !ok(parity_decision(link->client, stream->job, &verdict)))
        return false;
    const char *answer = verdict == PARITY_PASS   ? ": pass"
                         : verdict == PARITY_FAIL ? ": fail"
                                                  : ": undecided";
    printf("%s: %" PRIu64 " batches of %" PRIu64 " spp%s\n", stream->job, link->pushed - stream->warmup,
           link->batch.spp, stream->until_decided ? answer : "");
    return true;
}

bool stream_to_parity(const struct stream *stream, const struct render *render, float *frame)
{
    struct link link = {render, frame, .batch = PARITY_BATCH_INIT, .first_batch = stream->first_batch};
    link.batch.job = stream->job;
    link.batch.layout = (parity_layout){render->width, render->height};
    link.batch.spp = render->spp;
    link.batch.counted = true;
    /* Two renderers on the same seeds say which batches belong together; their shared noise then cancels. */
    if (stream->paired)
        link.batch.pair_index = (int64_t)stream->first_batch;

    parity_options options = PARITY_OPTIONS_INIT;
    options.socket = stream->socket;
    options.warmup = (uint32_t)stream->warmup; /* for scenes that take some frames to settle */
    /* By default a push does not wait for its reply, and the verdict comes a batch or two late. Waiting
     * ends the job on the very batch that decided it, so whoever asks afterwards gets the same answer. */
    options.synchronous = stream->until_decided;
    bool done = ok(parity_connect(&options, &link.client)) && push_batches(&link, stream);

    parity_film_destroy(link.film);
    parity_tiles_destroy(link.tiles);
    int closed = parity_close(link.client);
    return done && ok(closed);
}
