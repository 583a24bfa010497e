/* What differs between the versions of the file: how the sections are found, and which it can hold. */
#ifndef PARITY_STORE_FORMAT_H
#define PARITY_STORE_FORMAT_H

#include "store/section.h"

/* Where a file's sections lie, in rising order. One that it lacks has no bytes. Start from all zero. */
struct contents {
    struct extent {
        uint64_t at, bytes;
    } sections[SECTIONS];
    uint64_t end; /* of the last, where the checksum is */
};

/* Each deals with what lies between the preamble and the last checksum. */
struct format {
    uint64_t version;
    int (*read_contents)(struct state_stream *stream, struct contents *contents);
    uint64_t (*bytes)(const struct accumulator *job, struct state_place place);
    void (*write)(struct writing *out);
};

extern const struct format format_1, format_2;

int format_1_check(const struct accumulator *job, struct error *err);

#endif
