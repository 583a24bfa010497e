/* Picture files as pushes: to a daemon, or into an accumulator of one's own. */
#ifndef PARITY_CTL_PUSH_FILES_H
#define PARITY_CTL_PUSH_FILES_H

#include "client/ctl/file_set.h"
#include "parity.h"
#include "stats/accumulator.h"

/* Pushes nothing unless every file can be read and they all match: it reads them twice, and holds one at a
 * time. One with NaN or Inf is refused and counted by the job; the rest are pushed, and the error is
 * returned. It does not flush. */
int push_files(parity_client *client, const char *job, const struct file_set *set,
               const struct file_settings *settings, struct error *err);
/* Files with NaN or Inf are counted in the accumulator, and named on stderr. */
int accumulate_files(const struct file_set *set, const struct file_settings *settings,
                     struct accumulator **accumulator, struct error *err);

#endif
