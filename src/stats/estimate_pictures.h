/* The sequential method's estimate of a finished picture, which lacks what only pushes can show. */
#ifndef PARITY_STATS_ESTIMATE_PICTURES_H
#define PARITY_STATS_ESTIMATE_PICTURES_H

#include "stats/estimate.h"

/* Completes an estimate_plane with what the other side shows. Does nothing unless the plane is a picture's.
 */
void estimate_picture(struct estimate *estimate, const struct plane *plane, const struct estimate *other,
                      const struct plane *other_plane, const struct hearing *hearing,
                      const struct coverage *coverage);
/* Gives the estimate the lender's noise, jumps included, at that share of its variance. 0 does nothing. */
void estimate_borrow(struct estimate *estimate, struct estimate *lender, const struct grid *grid,
                     double share);

#endif
