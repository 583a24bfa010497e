/* A job's picture, for the library's own use. */
#ifndef PARITY_LIB_PICTURES_H
#define PARITY_LIB_PICTURES_H

#include "client/lib/session.h"

/* As parity_get_picture, but it leaves the job's trouble for another call. */
int picture_fetch(struct session *session, const parity_status *job, double *mean, double *variance,
                  struct error *err);

#endif
