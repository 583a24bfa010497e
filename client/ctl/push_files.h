/* Picture files as pushes: to a daemon, or into an accumulator of one's own. */
#ifndef PARITY_CTL_PUSH_FILES_H
#define PARITY_CTL_PUSH_FILES_H

#include <jansson.h>

#include "client/ctl/alike.h"
#include "parity.h"
#include "stats/accumulator.h"

struct file_settings {
    const char *layer; /* may be NULL */
    uint64_t spp;      /* of each batch; 0: what its file records, else 1 */
    uint64_t samples;  /* in sums; 0: what their file records */
    uint32_t warmup;   /* leave out this many files first */
    bool paired;       /* number the batches, from first_index */
    uint32_t first_index;
    bool in_suite;       /* no progress line, and every note goes to `notes`, for the reports */
    json_t *notes;       /* where to add them; if NULL, they go to stderr */
    struct model *model; /* may be NULL; else files must match it, and the first file read fills it */
};

/* Batches, or one file of sums and one of their squares. */
struct file_set {
    struct path_list list;
    bool sums;
};

/* Files and folders. One folder that holds just `sum` and `sum_sq` pictures is sums. */
int file_set_find(struct file_set *set, char *const *paths, size_t count, struct error *err);
void file_set_finish(struct file_set *set);

/* Pushes nothing unless every file can be read and they all match: it reads them twice, and holds one at a
 * time. One with NaN or Inf is refused and counted by the job; the rest are pushed, and the error is
 * returned. It does not flush. */
int push_files(parity_client *client, const char *job, const struct file_set *set,
               const struct file_settings *settings, struct error *err);
/* Files with NaN or Inf are counted in the accumulator, and named on stderr. */
int accumulate_files(const struct file_set *set, const struct file_settings *settings,
                     struct accumulator **accumulator, struct error *err);

#endif
