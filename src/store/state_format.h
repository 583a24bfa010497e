/* The .parity file, version 1; docs/state-files.md has every byte. Little-endian, in this order:
 *
 *   preamble, header, sources, fingerprints, milestones, arrivals,
 *   cell means, cell M2, cell M3, each pixel row's means then M2,
 *   if there are pair groups: the index bitmap, then each group's record and sums,
 *   with STATE_HAS_ARCHIVE: the archived fingerprints,
 *   XXH3-64 of all the above.
 *
 * These structs are the format. Changing one takes a new version, and a reader for this one. */
#ifndef PARITY_STORE_STATE_FORMAT_H
#define PARITY_STORE_STATE_FORMAT_H

#include <assert.h>
#include <xxhash.h>

#include "store/state.h"

#define STATE_MAGIC "PARITY\r\n" /* a transfer in text mode breaks it */
#define STATE_VERSION 1
/* Added to the version, so that a release that lacks the archive refuses the file as newer. */
#define STATE_HAS_ARCHIVE (UINT64_C(1) << 32)

/* The same in every version, so that a newer file is never taken for a damaged one. */
struct state_preamble {
    char magic[8];
    uint64_t version;
    uint64_t checksum; /* of the 16 bytes before it */
};

struct stored_colour {
    uint32_t known;
    float chromaticities[8];
};

struct stored_totals {
    uint64_t pushes, samples, least;
    double reciprocals;
};

struct stored_incidents {
    uint64_t nonfinite, torn, repeated, lossy, cancelled;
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

struct state_header {
    uint32_t width, height, kind, sealed;
    uint32_t sources, fingerprints, milestones, arrivals, pair_groups;
    struct stored_colour colour;
    struct stored_totals totals;
    struct stored_incidents incidents;
    char first_nonfinite[128];
    /* Release 0.1.0 takes the rest for the end of that text: it writes zeros, and ignores what it reads. */
    uint32_t half;
    uint32_t wants_archive, archived;
    uint32_t longest_trail, echoed;
    uint32_t unused[3];
};

struct state_pair_group {
    uint64_t group, batches, weight;
};

static_assert(sizeof(struct state_header) == 304 && sizeof(struct stored_source) == 88 &&
                  sizeof(struct stored_milestone) == 80 && sizeof(struct stored_arrival) == 16 &&
                  LIMIT_PAIR_INDEX == 131072,
              "this changes the state file's format");

uint64_t state_bytes_for(const struct state_header *header);

/* Sequential bytes with a running checksum. After an error it moves nothing more, and keeps the error. */
struct state_stream {
    struct state_place place;
    uint64_t at;
    XXH3_state_t *hash;
    uint8_t *buffer; /* writes to a file gather here */
    size_t buffered;
    struct error *err;
    int code;
};

int state_stream_init(struct state_stream *stream, struct state_place place, struct error *err);
void state_stream_finish(struct state_stream *stream);
int state_stream_read(struct state_stream *stream, void *bytes, size_t count);
void state_stream_write(struct state_stream *stream, const void *bytes, size_t count);
int state_stream_flush(struct state_stream *stream);

#endif
