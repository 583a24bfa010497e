/* A libparity client that a test steers a line at a time: pusher TIMEOUT_MS INLINE_ONLY SYNCHRONOUS.
 *
 * It takes "push JOB MARK", "flush JOB" and "sync". After connecting, each of those and closing, it prints
 * the error's name, its pushes, its lost pushes and the message. A frame is black but for a 1 at MARK in each
 * third. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "parity.h"

#define SIDE 64
#define MARKS ((size_t)SIDE * SIDE)

static int push(parity_client *client, const char *job, size_t mark)
{
    float pixels[3 * MARKS] = {0};
    parity_batch batch = PARITY_BATCH_INIT;
    batch.job = job;
    batch.layout.width = batch.layout.height = SIDE;
    for (size_t third = 0; third < 3; third++)
        pixels[third * MARKS + mark % MARKS] = 1;
    return parity_push_batch(client, &batch, pixels);
}

static void report(parity_client *client, int code)
{
    parity_counters counters = PARITY_COUNTERS_INIT;
    if (client)
        parity_get_counters(client, &counters);
    printf("%s %" PRIu64 " %" PRIu64 " %s\n", parity_error_name(code), counters.pushes, counters.lost_pushes,
           code ? parity_last_error() : "-");
    fflush(stdout);
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    parity_client *client;
    parity_options options = PARITY_OPTIONS_INIT;
    options.timeout_ms = (uint32_t)strtoul(argv[1], NULL, 10);
    options.inline_only = argv[2][0] == '1';
    options.synchronous = argv[3][0] == '1';
    int code = parity_connect(&options, &client);
    report(client, code);
    for (char line[256]; fgets(line, sizeof line, stdin);) {
        const char *verb = strtok(line, " \n"), *job = strtok(NULL, " \n"), *mark = strtok(NULL, " \n");
        report(client, mark                         ? push(client, job, strtoul(mark, NULL, 10))
                       : strcmp(verb, "flush") == 0 ? parity_flush(client, job)
                                                    : parity_sync(client));
    }
    report(NULL, parity_close(client));
    return 0;
}
