/* The small, versioned JSON files that a suite keeps in its user's repository. docs/suites.md shows both. */
#ifndef PARITY_CHECK_RECORDS_H
#define PARITY_CHECK_RECORDS_H

#include <jansson.h>

#include "base/error.h"

#define RECORD_VERSION 1

/* Any of them, checked for its version. *record is NULL if the file does not exist, or after an error. */
int suite_record_read(const char *path, json_t **record, struct error *err);

/* A case's instruction count under a toolchain; 0 if the file has none or does not exist.
 * `others` gets the toolchains under which it does have one, for a message. */
int baseline_read(const char *path, const char *toolchain, const char *name, uint64_t *instructions,
                  char *others, size_t capacity, struct error *err);
/* Keeps every other entry. Any thread may call. */
int baseline_write(const char *path, const char *toolchain, const char *name, uint64_t instructions,
                   struct error *err);

/* The warm-up with which a golden or reference was made. It is kept beside it, unless it is 0. */
int warmup_read(const char *stored, uint32_t *frames, struct error *err);
int warmup_write(const char *stored, uint32_t frames, struct error *err);

#endif
