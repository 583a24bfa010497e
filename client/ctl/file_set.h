/* The picture files that an operand stands for, and how they are to be read. */
#ifndef PARITY_CTL_FILE_SET_H
#define PARITY_CTL_FILE_SET_H

#include <jansson.h>

#include "cli/question_flags.h"
#include "client/ctl/alike.h"

struct file_settings {
    /* As in a question. With neither, a file is its one picture, as plain RGB. */
    const char *const *layers;
    uint32_t layer_count, all_layers;
    struct layer_list typed_layers; /* where --layer keeps them */
    bool may_stand_in;              /* a file with one plain picture may stand for the one layer named */

    uint64_t spp;      /* of each batch, or from one running average to the next; 0: what the files record */
    uint64_t samples;  /* in sums, or in a finished picture; 0: what their file records */
    uint32_t warmup;   /* leave out the samples of this many files first */
    bool running;      /* each file is the average of all samples so far */
    bool needs_counts; /* refuse batches whose sample count is unknown, which else weigh 1 */
    bool paired;       /* number the batches, from first_index */
    uint32_t first_index;

    bool is_reference; /* so one picture alone is a finished one, and no batch */
    bool exact;        /* it is one picture, without noise */
    const char
        *variance; /* may be NULL; else it is one picture, and this file has the variance of one sample */

    bool in_suite;       /* no progress line, and every note goes to `notes`, for the reports */
    json_t *notes;       /* where to add them; if NULL, they go to stderr */
    struct model *model; /* may be NULL; else files must match it, and the first file read fills it */
};

enum file_set_kind {
    SET_BATCHES,
    SET_SUMS,              /* a file of sums, then one of their squares */
    SET_MEAN_AND_VARIANCE, /* NAME, then NAME_var: the variance of one sample */
};

struct file_set {
    struct path_list list;
    enum file_set_kind kind;
};

/* Files and folders. The names of the pictures decide the kind. The caller finishes it even after a failure.
 */
int file_set_find(struct file_set *set, char *const *paths, size_t count, struct error *err);
void file_set_finish(struct file_set *set);

/* Where the variance of a picture would lie beside it. False if there can be no such name. */
bool variance_path_of(const char *picture, char path[PATH_MAX]);

/* Reads the layers that the settings ask for, under the names that the model has for them. */
int file_read(const char *path, const struct file_settings *settings, bool with_variance,
              struct picture *picture, struct error *err);
/* Takes notes on a file that was read, unless notes is NULL, and checks it against the model. */
int file_admit(const char *path, const struct picture *picture, struct model *model, json_t *notes,
               struct error *err);

#endif
