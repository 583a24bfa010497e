/* A set of files, read one push at a time. */
#ifndef PARITY_CTL_FILE_BATCHES_H
#define PARITY_CTL_FILE_BATCHES_H

#include "client/ctl/running_files.h"
#include "stats/ingest.h"

/* What one push is made of. */
struct item {
    const char *path;
    struct picture values, squares;
    struct push push;
};

/* It points into itself. */
struct reading {
    const struct file_set *set;
    struct file_settings settings; /* with a model, and with notes */
    size_t count;                  /* of items */
    bool is_noted;                 /* an earlier pass has taken the notes */

    struct model own_model;
    json_t *own_notes;
    const char *first_path; /* the others must have its layers */
    struct layers layers;
    bool stands_in;
    const char *counted, *uncounted; /* the first file that records its samples, and the first without */
    struct running_files running;
};

/* The caller finishes the reading even after a failure. */
int reading_init(struct reading *reading, const struct file_set *set, const struct file_settings *settings,
                 struct error *err);
void reading_finish(struct reading *reading, bool failed);

/* Items are read in order, and a new pass starts at 0. The verb is for the progress line, if there is to be
 * one. The caller finishes the item even after a failure. */
int item_read(struct item *item, struct reading *reading, size_t number, const char *verb, struct error *err);
/* Makes the accumulator if it is NULL. After PARITY_ENONFINITE it has counted the item as refused. */
int item_accumulate(struct item *item, const char *source, struct thread_pool *pool,
                    struct accumulator **accumulator, struct error *err);
void item_finish(struct item *item);

#endif
