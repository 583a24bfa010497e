/* The timed loops of speed.py. Each prints one number: seconds a frame, or for `latency` seconds at the
 * 99th percentile.
 *
 *     time_ingest loop|socket|shared|borrowed|inline WIDTH HEIGHT FRAMES CLIENTS
 *     time_ingest latency WIDTH HEIGHT REQUESTS CLIENTS     (0 clients: idle)
 *
 * Clients are threads that each push FRAMES to one job, `bench`, of the daemon at $PARITY_SOCKET. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/atomic_file.h"
#include "base/clock.h"
#include "base/pages.h"
#include "base/util.h"
#include "parity.h"

#define MOST_CLIENTS 64
#define SOURCE_FRAMES 3 /* taken in turn, like the library's buffers, so that none stays in cache */
#define WARM_FRAMES 12  /* by then the library has made all its buffers */
#define REQUEST_GAP_US 1000

struct bench {
    const char *mode;
    uint32_t width, height, clients;
    size_t frames, values;
    float *sources[SOURCE_FRAMES];
    pthread_barrier_t warm;
    atomic_bool stop;
    int sockets[2];
};

static void require(bool holds)
{
    if (!holds) {
        fprintf(stderr, "time_ingest failed: %s\n", parity_last_error());
        exit(2);
    }
}

static void *touched_pages(size_t bytes)
{
    void *pages = pages_allocate(bytes);
    require(pages);
    return memset(pages, 0, bytes);
}

#ifdef __x86_64__
__attribute__((target_clones("avx512f", "avx2", "default")))
#endif
static void
add_frame(double *restrict sum, double *restrict squares, const float *restrict frame, size_t values)
{
    for (size_t i = 0; i < values; i++) {
        sum[i] += frame[i];
        squares[i] += (double)frame[i] * frame[i];
    }
}

static double time_loop(const struct bench *bench)
{
    double *sum = touched_pages(bench->values * sizeof *sum),
           *squares = touched_pages(bench->values * sizeof *sum);
    double start = clock_monotonic();
    for (size_t frame = 0; frame < bench->frames; frame++)
        add_frame(sum, squares, bench->sources[frame % SOURCE_FRAMES], bench->values);
    double seconds = clock_monotonic() - start;
    require(sum[0] > 0 && squares[0] > 0);
    return seconds / (double)bench->frames;
}

static void *write_frames(void *context)
{
    const struct bench *bench = context;
    struct error err;
    for (size_t frame = 0; frame < bench->frames; frame++)
        require(!write_all(bench->sockets[0], bench->sources[frame % SOURCE_FRAMES],
                           bench->values * sizeof(float), &err));
    return NULL;
}

static double time_socket(struct bench *bench)
{
    size_t bytes = bench->values * sizeof(float);
    void *into = touched_pages(bytes);
    pthread_t writer;
    require(socketpair(AF_UNIX, SOCK_STREAM, 0, bench->sockets) == 0);
    double start = clock_monotonic();
    require(pthread_create(&writer, NULL, write_frames, bench) == 0);
    for (size_t frame = 0; frame < bench->frames; frame++)
        require(recv(bench->sockets[1], into, bytes, MSG_WAITALL) == (ssize_t)bytes);
    pthread_join(writer, NULL);
    return (clock_monotonic() - start) / (double)bench->frames;
}

static void push_frames(struct bench *bench, parity_client *client, size_t count)
{
    parity_batch batch = {sizeof batch, "bench", {bench->width, bench->height}, 1, -1};
    for (size_t frame = 0; frame < count && !bench->stop; frame++) {
        float *pixels = bench->sources[frame % SOURCE_FRAMES];
        if (strcmp(bench->mode, "borrowed") == 0) {
            require(!parity_borrow_frame(client, bench->width, bench->height, &pixels));
            if (pixels[0] == 0) /* a renderer draws every frame, at its own cost; once is enough here */
                memcpy(pixels, bench->sources[0], bench->values * sizeof *pixels);
        }
        require(!parity_push_batch(client, &batch, pixels));
    }
    require(!parity_sync(client));
}

static void *run_client(void *context)
{
    struct bench *bench = context;
    parity_options options = {sizeof options, .inline_only = strcmp(bench->mode, "inline") == 0};
    parity_client *client;
    require(!parity_connect(&options, &client));
    push_frames(bench, client, WARM_FRAMES);
    pthread_barrier_wait(&bench->warm);
    push_frames(bench, client, strcmp(bench->mode, "latency") == 0 ? SIZE_MAX : bench->frames);
    pthread_barrier_wait(&bench->warm);
    require(!parity_close(client));
    return NULL;
}

static int shortest_first(const void *a, const void *b)
{
    double difference = *(const double *)a - *(const double *)b;
    return (difference > 0) - (difference < 0);
}

static double time_status(size_t requests)
{
    parity_client *client;
    parity_status status = {.size = sizeof status};
    parity_batch batch = {sizeof batch, "other", {1, 1}, 1, -1};
    double *seconds = touched_pages(requests * sizeof *seconds);
    require(!parity_connect(NULL, &client) && !parity_push_batch(client, &batch, (float[3]){0}));
    for (size_t i = 0; i < requests; i++) {
        usleep(REQUEST_GAP_US);
        double start = clock_monotonic();
        require(!parity_get_status(client, "other", &status));
        seconds[i] = clock_monotonic() - start;
    }
    require(!parity_close(client));
    qsort(seconds, requests, sizeof *seconds, shortest_first);
    return seconds[requests * 99 / 100];
}

static double time_clients(struct bench *bench)
{
    pthread_t threads[MOST_CLIENTS];
    uint32_t clients = bench->clients;
    pthread_barrier_init(&bench->warm, NULL, clients + 1);
    for (uint32_t i = 0; i < clients; i++)
        require(pthread_create(&threads[i], NULL, run_client, bench) == 0);
    pthread_barrier_wait(&bench->warm);
    double start = clock_monotonic(),
           latency = strcmp(bench->mode, "latency") == 0 ? time_status(bench->frames) : 0;
    bench->stop = latency > 0;
    pthread_barrier_wait(&bench->warm);
    double seconds = clock_monotonic() - start;
    for (uint32_t i = 0; i < clients; i++)
        pthread_join(threads[i], NULL);
    return latency > 0 ? latency : seconds / (double)(bench->frames * clients);
}

int main(int argc, char **argv)
{
    static struct bench bench;
    require(argc == 6);
    bench.mode = argv[1];
    bench.width = (uint32_t)strtoul(argv[2], NULL, 10);
    bench.height = (uint32_t)strtoul(argv[3], NULL, 10);
    bench.frames = strtoul(argv[4], NULL, 10);
    bench.clients = (uint32_t)strtoul(argv[5], NULL, 10);
    bench.values = 3 * (size_t)bench.width * bench.height;
    require(bench.clients <= MOST_CLIENTS);
    for (size_t frame = 0; frame < SOURCE_FRAMES; frame++) {
        bench.sources[frame] = touched_pages(bench.values * sizeof(float));
        for (size_t i = 0; i < bench.values; i++)
            bench.sources[frame][i] = (float)(1 + (i + frame) * 2654435761u % 1000) / 500;
    }
    printf("%.9g\n", strcmp(bench.mode, "loop") == 0     ? time_loop(&bench)
                     : strcmp(bench.mode, "socket") == 0 ? time_socket(&bench)
                                                         : time_clients(&bench));
    return 0;
}
