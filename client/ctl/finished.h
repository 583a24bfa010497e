/* One finished picture in place of batches: an export, a converged or exact picture, or a mean with the
 * variance of one sample. */
#ifndef PARITY_CTL_FINISHED_H
#define PARITY_CTL_FINISHED_H

#include "client/ctl/file_set.h"

/* Succeeds, with *accumulator NULL, if the files are batches or sums. The settings need a model and notes. */
int finished_read(const struct file_set *set, const struct file_settings *settings,
                  struct accumulator **accumulator, struct error *err);

#endif
