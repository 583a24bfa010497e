/* What a job remembers of its pushes besides their moments. Only the sources and the archive can grow. */
#ifndef PARITY_STATS_LEDGER_H
#define PARITY_STATS_LEDGER_H

#include <stdbool.h>

#include "base/error.h"
#include "base/stated_limits.h"

#define LEDGER_FINGERPRINTS 1024
#define LEDGER_HISTORY 128
#define LEDGER_RECENT 16

struct source {
    char name[LIMIT_SOURCE_NAME + 1]; /* padded with zeros */
    uint64_t sequence;                /* the last that was applied, or refused as not finite */
    uint64_t pushes, samples;         /* applied */
};

/* The job just after a push. */
struct milestone {
    double time;
    uint64_t pushes, samples;
    double noise;
    double mean[3];
    double variance[3]; /* of that mean, from its spread over the pushes; NaN after the first */
};

struct arrival {
    double time;
    uint64_t samples; /* in the job by then */
};

/* Fingerprints too old for the ledger's own list. A rerun of a named source is checked against them, so a job
 * keeps them once such a source has pushed. */
struct archive {
    bool wanted;
    uint64_t *fingerprints; /* oldest first */
    size_t count, capacity;
};

struct ledger {
    struct source *sources; /* in name order */
    size_t source_count, source_capacity;
    size_t fingerprint_count, milestone_count, arrival_count;
    uint64_t fingerprints[LEDGER_FINGERPRINTS];  /* of the latest distinct frames, oldest first */
    struct milestone milestones[LEDGER_HISTORY]; /* spaced evenly on a log scale; the last is the present */
    struct arrival arrivals[LEDGER_RECENT];      /* the latest pushes, oldest first */
    struct archive archive;
};

void ledger_finish(struct ledger *ledger);
/* The memory that it holds outside itself. */
size_t ledger_bytes(const struct ledger *ledger);

struct source *ledger_find_source(const struct ledger *ledger, const char *name);
/* A copy; all zero for an unknown name. */
struct source ledger_source(const struct ledger *ledger, const char *name);
/* Makes room for `count` sources in all. Earlier pointers to sources end here. */
int ledger_reserve_sources(struct ledger *ledger, size_t count, struct error *err);
/* Needs room, and a name that is not there yet. */
struct source *ledger_add_source(struct ledger *ledger, const char *name);

/* Among the latest. */
bool ledger_has_fingerprint(const struct ledger *ledger, uint64_t fingerprint);
/* False if it was there already. */
bool ledger_add_fingerprint(struct ledger *ledger, uint64_t fingerprint);

int ledger_reserve_archive(struct ledger *ledger, size_t capacity, struct error *err);
/* The capacity that the archive needs before that many more fingerprints are added. */
size_t ledger_archive_needs(const struct ledger *ledger, size_t added);
/* The search starts near the job's frame number `likely`. */
bool ledger_has_archived(const struct ledger *ledger, uint64_t fingerprint, uint64_t likely);

void ledger_add_milestone(struct ledger *ledger, const struct milestone *milestone);
/* At least this many times fewer pushes, of equal weight, would say as much about noise that is each push's
 * own. */
double ledger_concentration(const struct ledger *ledger);
/* Both NaN until there is enough to go on. */
double ledger_rate(const struct ledger *ledger);
double ledger_convergence(const struct ledger *ledger);

#endif
