/* Files that are one render's running averages, turned into the batches between them. */
#ifndef PARITY_CTL_RUNNING_FILES_H
#define PARITY_CTL_RUNNING_FILES_H

#include "client/ctl/file_set.h"
#include "stats/ingest.h"

/* Starts as all zero, and is so again once finished. */
struct running_files {
    const char *path; /* of the file before; NULL if there is none */
    float *average;
    uint64_t total, recorded;
    uint8_t *noisy;
    bool history;
};

/* Refuses files that a shell has sorted as text. With a step given, numbers in their names must rise evenly:
 * 1, 2, 4, 8 are surely totals. */
int check_series(const struct path_list *list, uint64_t step, struct error *err);

/* Turns the picture, the render's file number `index`, into its batch, and sets the push's samples and
 * `coarse`. `step` is the samples from file to file, or 0 if each records its total. */
int running_files_take(struct running_files *run, const char *path, size_t index, uint64_t step,
                       struct picture *picture, struct push *push, struct error *err);
void running_files_finish(struct running_files *run);

#endif
