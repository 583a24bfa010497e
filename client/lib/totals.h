/* A renderer's running sums or running average, as far as a job has them. Only their growth is pushed, so the
 * daemon keeps no picture for each source. */
#ifndef PARITY_LIB_TOTALS_H
#define PARITY_LIB_TOTALS_H

#include "client/lib/pixels.h"

struct totals {
    /* Packed: sums and their squares in double, or an average in float. */
    void *values, *interrupted; /* the second is what an interrupted push would make them */
    uint64_t samples;
    double seconds, interrupted_seconds; /* that all those samples took; 0 if unknown */
    uint32_t width, height, parts;
    struct layers *layers;
    uint8_t *noisy; /* these two are an average's; see base/averages.h */
    bool was_fine;
    bool counted;   /* false while the job holds none of them */
    bool inherited; /* through a fork: only the parent knows what became of them */
};

/* Makes them empty, in the shape of those pixels. */
int totals_restart(struct totals *totals, const struct pixels *pixels, struct error *err);
void totals_finish(struct totals *totals);

/* Refuses what cannot be a later state of these totals, and else gives the pixels their order of layers.
 * `views` has room for them all. */
int totals_check(struct totals *totals, struct pixels *pixels, struct view *views, uint64_t samples,
                 struct error *err);

struct growth {
    bool finite;
    const char *coarse; /* the name of a layer whose average can no longer hold its steps, or NULL */
};

/* Packs the sums, or the batch, that would bring the totals to those pixels. */
struct growth totals_growth(struct totals *totals, const struct pixels *pixels, uint64_t samples, bool half,
                            void *into);
/* The same of the seconds. 0 unless both totals are known, and they grew. */
double totals_seconds_since(const struct totals *totals, double seconds);
/* Writes the pixels as totals keep them. */
void totals_record(const struct pixels *pixels, void *into);

#endif
