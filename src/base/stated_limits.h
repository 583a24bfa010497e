/* Every stated limit. docs/daemon.md explains them to users. */
#ifndef PARITY_BASE_STATED_LIMITS_H
#define PARITY_BASE_STATED_LIMITS_H

#include <stdint.h>

#define LIMIT_SIDE 65536u                     /* a picture's width or height */
#define LIMIT_PIXELS (UINT64_C(1) << 28)      /* 16384 x 16384 */
#define LIMIT_EXR_CHANNELS 8192u              /* over all parts of a file */
#define LIMIT_FILE_VALUES (UINT64_C(1) << 31) /* read from one file: 8 GiB of floats */
#define LIMIT_SPP (UINT64_C(1) << 40)         /* samples per pixel in one push */
#define LIMIT_SAMPLES (UINT64_C(1) << 53)     /* in a job: weights stay exact in a double */
#define LIMIT_PUSH_SECONDS 1e12               /* of CPU time */
#define LIMIT_SOURCE_NAME 63
#define LIMIT_COLOUR_ID 127
#define LIMIT_SOURCES 100000u                       /* in a job */
#define LIMIT_ARCHIVED_FRAMES (1u << 20)            /* that a job can check a named source's rerun against */
#define LIMIT_PAIR_INDEX (1u << 17)                 /* one past the last */
#define LIMIT_OPEN_TILE_BATCHES 64u                 /* unfinished at once */
#define LIMIT_FAILED_TILE_BYTES ((size_t)256 << 20) /* of batches kept to be pushed again */
#define LIMIT_CHILD_RECORDS 100000u                 /* a client's forked children, each once for each job */
#define LIMIT_JOBS 10000u
#define LIMIT_CONNECTIONS 1000u
#define LIMIT_REQUEST_BYTES 65536u /* a request's msgpack map */
#define LIMIT_REPLY_BYTES 262144u  /* a reply's */
#define LIMIT_PIPELINE 4u          /* requests that the daemon reads ahead on a connection */
#define LIMIT_SHARED_BUFFERS 4u    /* on a connection */
#define LIMIT_LIST_PAGE 64u        /* jobs in one reply */

/* FLIP; docs/golden.md states these. */
#define LIMIT_LEAST_PPD 1   /* pixels for each degree of the view */
#define LIMIT_MOST_PPD 1000 /* its filters grow with this */

/* Farms; docs/farm.md states these. */
#define LIMIT_SHARDS 10000u       /* a shard's files are numbered with four digits */
#define LIMIT_QUEUED_SHARDS 5000u /* half of Slurm's default MaxJobCount, which all its users share */

/* The dashboard; docs/dashboard.md states these. */
#define LIMIT_HTTP_CONNECTIONS 64u
#define LIMIT_HTTP_LIST 200u         /* jobs in one reply */
#define LIMIT_HTTP_PICTURE_SIDE 960u /* larger pictures are thinned */

/* parityctl run; docs/run.md states this. */
#define LIMIT_RUN_JOBS 256u /* commands at once, each of which takes two descriptors */

/* Suites; docs/suites.md states these. */
#define LIMIT_SUITE_BYTES (1u << 20)
#define LIMIT_SUITE_CASES 10000u
#define LIMIT_SCENE_DEPTH 32u                  /* folders that a glob's two stars stand for */
#define LIMIT_COMMAND_DEPTH 100u               /* of its quotes and brackets */
#define LIMIT_COMMAND_OUTPUT 16384u            /* bytes kept, from its end */
#define REPORT_USUAL_PICTURE_BYTES (12u << 20) /* unless it has very many pictures */
#define LIMIT_REPORT_PICTURE_BYTES (64u << 20) /* inside one HTML report */

#endif
