/* The bytes of a .parity file; docs/state-files.md has every one. Little-endian, in this order:
 *
 *   preamble, the number of sections, an entry for each, XXH3-64 of all that,
 *   the sections, XXH3-64 of all the above.
 *
 * Format 1 has a fixed header in place of the entries, and a fixed run of the same sections.
 *
 * These structs are frozen. What a job gains goes into a new section. */
#ifndef PARITY_STORE_STATE_FORMAT_H
#define PARITY_STORE_STATE_FORMAT_H

#include <assert.h>
#include <stdint.h>

#define STATE_MAGIC "PARITY\r\n" /* a transfer in text mode breaks it */

/* The same in every version, so that a newer file is never taken for a damaged one. */
struct stored_preamble {
    char magic[8];
    uint64_t version;
    uint64_t checksum; /* of the 16 bytes before it */
};

struct stored_entry {
    char name[15];
    uint8_t optional;
    uint64_t bytes;
};

struct stored_shape {
    uint32_t width, height, kind;
};

struct stored_layer {
    char name[64];
    uint32_t channels;
};

struct stored_channel {
    char name[32];
};

struct stored_colour {
    uint32_t known;
    float chromaticities[8];
};

struct stored_colour_id {
    char text[128];
};

struct stored_totals {
    uint64_t pushes, samples, least;
    double reciprocals;
};

struct stored_effort {
    uint64_t counted, timed;
    double seconds, jitter;
};

struct stored_incidents {
    uint64_t nonfinite, torn, repeated, lossy, cancelled;
};

struct stored_note {
    char text[160];
};

struct stored_rounding {
    uint64_t half, coarse;
};

struct stored_noise {
    uint32_t origin, has_spread;
    double dof, looks;
};

struct stored_trail {
    uint32_t longest, echoed;
};

struct stored_source {
    char name[64];
    uint64_t sequence, pushes, samples;
};

struct stored_milestone {
    double time;
    uint64_t pushes, samples;
    double noise, mean[3], variance[3];
};

struct stored_arrival {
    double time;
    uint64_t samples;
};

struct stored_fold {
    uint64_t fold, samples;
};

struct stored_pair_indices {
    uint8_t bits[16384];
};

struct stored_pair_group {
    uint64_t group, batches, weight;
};

struct v1_counts {
    uint32_t sources, fingerprints, milestones, arrivals, pair_groups;
};

struct v1_header {
    struct stored_shape shape;
    uint32_t sealed;
    struct v1_counts counts;
    struct stored_colour colour;
    struct stored_totals totals;
    struct stored_incidents incidents;
    struct stored_note first_nonfinite;
};

static_assert(sizeof(struct stored_entry) == 24 && sizeof(struct v1_header) == 304, "a format is frozen");

#endif
