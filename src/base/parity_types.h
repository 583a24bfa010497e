/* The types that libparity, parityd and parityctl share. Programs include parity.h, which has the calls and
 * the rules by which these structs grow. */
#ifndef PARITY_TYPES_H
#define PARITY_TYPES_H

#include <stddef.h>
#include <stdint.h>

typedef enum parity_error {
    PARITY_OK = 0,
    PARITY_EINVAL = 1,     /* a bad argument or option */
    PARITY_ENOMEM = 2,     /* out of memory, or past the daemon's memory limit */
    PARITY_ECONNECT = 3,   /* no daemon, or it went away */
    PARITY_ETIMEOUT = 4,   /* the daemon did not answer in time */
    PARITY_EPROTOCOL = 5,  /* a malformed or unknown message */
    PARITY_ENOJOB = 6,     /* no job has that name */
    PARITY_EMISMATCH = 7,  /* sizes, kinds or colour spaces differ */
    PARITY_ENONFINITE = 8, /* a push held NaN or Inf */
    PARITY_ETOOFEW = 9,    /* too few batches or samples to estimate the noise */
    PARITY_ESEALED = 10,   /* the job takes no more pushes */
    PARITY_EEXIST = 11,    /* the job, source or batch index is already there */
    PARITY_ELIMIT = 12,    /* past a stated limit */
    PARITY_EIO = 13,       /* a file could not be read or written */
    PARITY_EFORMAT = 14,   /* a file is damaged, or of the wrong type */
    PARITY_EVERSION = 15,  /* a file or peer is newer than this build */
    PARITY_ELOST = 16,     /* the daemon no longer has some earlier, unflushed pushes */
} parity_error;

/* ---- Jobs ---- */

#define PARITY_NAME_MAX 128 /* a job's name: A-Z a-z 0-9 _ . - and first a letter or digit */

/* A layer is a named group of channels, such as a pass, an alpha or the bands of a spectrum. */
#define PARITY_CHANNELS_MAX 256    /* in all of a job's layers */
#define PARITY_LAYER_NAME_MAX 63   /* bytes */
#define PARITY_CHANNEL_NAME_MAX 31 /* bytes */

typedef enum parity_precision {
    PARITY_FLOAT32 = 0,
    PARITY_FLOAT64 = 1,
} parity_precision;

typedef enum parity_kind {
    PARITY_BATCHES = 0,
    PARITY_SUMS = 1,
} parity_kind;

typedef struct parity_status {
    size_t size;
    char job[PARITY_NAME_MAX + 8];
    uint32_t width, height;
    uint32_t kind; /* a parity_kind */
    uint32_t sealed;
    uint64_t batches;   /* pushes applied */
    uint64_t samples;   /* per pixel */
    uint64_t sources;   /* clients that have pushed */
    uint64_t nonfinite; /* pushes refused for NaN or Inf */
    uint64_t repeated;  /* pushes equal to an earlier one */
    uint64_t torn;      /* pushes whose shared buffer changed while it was being read */
    double mean[3];
    double noise;              /* a pixel's RMS standard error over the picture's mean; NaN until known */
    double convergence;        /* noise falls as samples to this power, ideally -0.5; NaN until known */
    double rate;               /* recent samples per pixel a second; NaN until known */
    double last_push;          /* seconds since 1970; NaN if none */
    double idle_seconds;       /* since then */
    uint64_t reloads;          /* times that the daemon, short of memory, evicted it and read it back */
    uint32_t running_averages; /* nonzero: the pushes look like running averages, so noise is understated */
    uint32_t layers, channels; /* 1 and 3 for a plain picture */
    char layer[PARITY_LAYER_NAME_MAX +
               1];  /* the main one: the mean and noise are of its first three channels */
    uint64_t timed; /* pushes that came with their CPU time */
    double seconds; /* their sum */
} parity_status;

/* ---- Questions ---- */

/* Equal to parityctl's exit statuses. */
typedef enum parity_verdict {
    PARITY_PASS = 0,
    PARITY_FAIL = 1,
    PARITY_UNDECIDED = 3,
} parity_verdict;

typedef enum parity_method {
    PARITY_BLOCK = 0,
    PARITY_SEQUENTIAL = 1,
    PARITY_REGRESSION = 2, /* the sequential method for one renderer, before and after a change */
} parity_method;

/* How a side's noise is known. All but the first are finished pictures, in place of pushes. */
typedef enum parity_noise {
    PARITY_NOISE_MEASURED = 0,   /* from the spread of its pushes */
    PARITY_NOISE_GIVEN = 1,      /* it came with the variance of its mean */
    PARITY_NOISE_PER_SAMPLE = 2, /* with that of one sample, and is taken to have as many as the other side */
    PARITY_NOISE_BORROWED = 3,   /* with a count of samples, each taken to be as noisy as the other side's */
    PARITY_NOISE_NONE = 4,       /* it is exact */
} parity_noise;

typedef struct parity_rect {
    uint32_t x, y, width, height;
} parity_rect;

typedef struct parity_question {
    size_t size;
    const char *ref; /* NULL: a furnace test against `expected` */
    const char *test;
    double expected[3];
    uint32_t method;          /* a parity_method */
    uint32_t allow_nonfinite; /* nonzero: judge a job even though it had NaN or Inf pushes refused */

    uint32_t block;  /* block method: a block's side, in pixels */
    uint32_t finest; /* sequential: the smallest cell side that a pass must cover */
    double z;        /* block: the largest z that passes */
    double max_fail; /* block: the share of blocks that may fail a comparison */
    double floor;    /* block: the least relative noise assumed */

    double tolerance;     /* sequential: overall; 0: 0.01, or 0.001 for a furnace (more for halves) */
    double alpha;         /* sequential: the false-alarm budget */
    double max_sample;    /* sequential: the largest value that one sample can have; 0: unknown */
    uint32_t independent; /* sequential: nonzero declares that pixels share no randomness */
    uint32_t paired;      /* sequential: nonzero tests the differences of batches of equal pair_index */

    parity_rect region;  /* judge only this part; all zero: the whole picture */
    const uint8_t *mask; /* judge only pixels whose byte is nonzero; NULL: all */
    uint32_t mask_width, mask_height;

    /* Sequential: an overall difference that a pass allows however dark the picture is, for signed data. */
    double abs_tolerance;

    /* Named layers must all pass, and are the only ones judged. With all_layers, any layer that is a mean of
     * samples can fail, and the main one must pass too. With neither, a comparison is as with all_layers, and
     * a furnace judges the main layer. */
    const char *const *layers;
    uint32_t layer_count;
    uint32_t all_layers;

    /* A furnace's true picture in place of `expected`: rows from the top, a pixel's channels side by side. */
    const double *expected_picture;
    uint32_t expected_width, expected_height, expected_channels;
} parity_question;
#define PARITY_QUESTION_INIT                                                                                 \
    {                                                                                                        \
        sizeof(parity_question), NULL, NULL, {1, 1, 1}, PARITY_BLOCK, 0, 8, 8, 4.5, 0.01, 1e-4, 0, 0.01, 0,  \
            0, 0, {0, 0, 0, 0}, NULL, 0, 0, 0, NULL, 0, 0, NULL, 0, 0, 0                                     \
    }

#define PARITY_SCALES_MAX 16
#define PARITY_REGIONS_MAX 16
#define PARITY_WARNINGS_MAX 16

/* What the sequential method knows at one cell size. All are relative to the cell's brightness. */
typedef struct parity_scale {
    uint32_t cell;    /* side, in pixels */
    uint32_t differ;  /* cells that differ */
    double bound;     /* no cell's difference is larger than this */
    double tolerance; /* what a pass allows a full cell */
    double visible;   /* the smallest difference that a typical cell would show */
    double excess;    /* the largest bound over tolerance of any cell; a pass needs 1 or less */
} parity_scale;

typedef struct parity_region {
    parity_rect rect;
    double difference; /* relative, at its clearest block or cell */
    uint32_t channel;
    uint32_t cell; /* the side of the blocks or cells that showed it */
} parity_region;

/* One layer's own verdict. Its figures are over the whole picture, in its most telling channel. */
typedef struct parity_layer_result {
    char name[PARITY_LAYER_NAME_MAX + 1];
    char channel_name[PARITY_CHANNEL_NAME_MAX + 1];
    uint32_t verdict;  /* a parity_verdict */
    uint32_t required; /* nonzero: the job passes only once this layer does */
    uint32_t channels, channel;
    uint32_t absolute; /* as in a result */
    parity_rect where; /* its clearest region; all zero if it has none */
    double clarity;    /* its clearest difference over what chance allows */
    double excess;     /* sequential: its bounds over the tolerance; a pass needs 1 or less */
    double ref_mean, test_mean, difference, lower, upper;
} parity_layer_result;

/* A difference that is finer than the cells, or spread too thinly for them. */
typedef enum parity_pattern_kind {
    PARITY_PATTERN_NONE = 0, /* the pattern test did not run */
    PARITY_PATTERN_FINE = 1, /* of single pixels */
    PARITY_PATTERN_WIDE = 2, /* of a few pixels together */
    PARITY_PATTERN_SHIFT = 3,
    PARITY_PATTERN_BLUR = 4,
} parity_pattern_kind;

/* The pattern that shows most clearly. */
typedef struct parity_pattern {
    uint32_t kind;     /* a parity_pattern_kind */
    parity_rect where; /* most of it lies */
    double clarity;    /* its score over what chance allows; above 1 is a fail */
    double size;       /* of a typical pixel's difference there, relative to its brightness */
} parity_pattern;

typedef enum parity_cause_kind {
    PARITY_CAUSE_GAIN = 0,
    PARITY_CAUSE_SHIFT = 1,
    PARITY_CAUSE_BLUR = 2,
    PARITY_CAUSE_FLIP = 3,
    PARITY_CAUSE_CHANNEL_ORDER = 4,
    PARITY_CAUSE_ENCODING = 5,
    PARITY_CAUSE_CLAMP = 6,
} parity_cause_kind;

#define PARITY_CAUSES_MAX 4

/* A change that would turn the reference into the test. A size that its kind lacks is NaN, or empty. */
typedef struct parity_cause {
    uint32_t kind;    /* a parity_cause_kind */
    double explains;  /* a share of the difference */
    double factor[3]; /* a gain's */
    double x, y;      /* a shift's, in pixels to the right and down */
    double sigma;     /* a blur's standard deviation in pixels; below zero if the test is sharper */
    double loss;      /* a clamp's: the share of the light that it removes */
    double level;     /* a clamp of pixels: the value at which they stop */
    char form[24];    /* a gain's name, a flip's axis, the channels' order, or which way an encoding went */
} parity_cause;

/* Where most of a difference lies. */
typedef enum parity_spread {
    PARITY_SPREAD_UNKNOWN = 0,
    PARITY_SPREAD_EVERYWHERE = 1,
    PARITY_SPREAD_DIM = 2,
    PARITY_SPREAD_BRIGHT = 3,
    PARITY_SPREAD_EDGES = 4,
    PARITY_SPREAD_ONE_PLACE = 5,
} parity_spread;

/* What the regression method makes of a fail. */
typedef enum parity_change {
    PARITY_CHANGE_NONE = 0,
    PARITY_CHANGE_BRIGHTNESS = 1,
    PARITY_CHANGE_NOISE = 2,
    PARITY_CHANGE_EITHER = 3, /* it cannot tell yet */
} parity_change;

/* The cell that is furthest from a pass. Its figures are as in a parity_scale. */
typedef struct parity_blocker {
    parity_rect rect; /* all zero if nothing blocks */
    uint32_t cell, channel;
    double bound, tolerance;
} parity_blocker;

#define PARITY_LINES_MAX 4

/* A part of a verdict's explanation, for people: its wording may change. */
typedef struct parity_line {
    char label[16]; /* "how much", "where", "why" or "to do" */
    char text[640];
} parity_line;

/* A value that is unknown, or that the method does not give, is NaN; such a count is 0. */
typedef struct parity_result {
    size_t size;
    uint32_t verdict; /* a parity_verdict */
    uint32_t method;  /* a parity_method */
    uint32_t furnace; /* nonzero for a furnace test */
    uint32_t paired;
    char summary[512]; /* the verdict's reason, as a sentence */
    uint32_t width, height;
    uint64_t pixels; /* judged */
    uint64_t ref_batches, ref_samples, test_batches, test_samples;
    double ref_mean[3], test_mean[3]; /* over the pixels judged */

    /* The whole picture's (test - ref) / |ref| for each channel, and its bounds. */
    double difference[3], lower[3], upper[3];
    /* The smallest relative differences that would show: overall, and in a typical block or finest cell. */
    double visible_image, visible_block;

    /* The block method. */
    uint64_t blocks, failed, allowed;
    double image_z, worst_z;
    int32_t worst_bx, worst_by, worst_channel;
    uint32_t block;

    /* The sequential method. Work is what a pass would still take, for the test side. */
    double tolerance;
    double work_factor; /* total samples needed over samples so far */
    double batches_needed, seconds_needed;
    uint64_t pairs; /* batches matched */

    uint32_t scale_count, region_count, warning_count;
    uint32_t regions_omitted;
    parity_scale scales[PARITY_SCALES_MAX];    /* finest first */
    parity_region regions[PARITY_REGIONS_MAX]; /* clearest first */
    char warning_codes[PARITY_WARNINGS_MAX][24];
    char warnings[PARITY_WARNINGS_MAX][400];
    /* Each region's own relative difference in its channel, over the pixels judged in its rect. */
    double region_overall[PARITY_REGIONS_MAX];

    /* Nonzero near a mean of zero, where relative figures say little. The deltas are test - ref: each
     * region's, and the most that it can be at each scale. */
    uint32_t absolute;
    double region_delta[PARITY_REGIONS_MAX], scale_delta[PARITY_SCALES_MAX];
    uint32_t ref_noise, test_noise; /* how each side's is known: a parity_noise */

    parity_pattern pattern;

    /* Of a fail. */
    uint32_t cause_count;
    parity_cause causes[PARITY_CAUSES_MAX]; /* likeliest first */
    uint32_t spread;                        /* a parity_spread */
    double spread_share;                    /* of the difference, that lies there */
    uint32_t change;                        /* regression: a parity_change */
    double noise_ratio; /* regression: the test's noise for each push over the reference's */
    uint32_t typical;   /* regression: nonzero if differences and bounds are of typical brightness */

    /* Of an undecided answer. Either option alone would make it a pass; NaN and 0 if it would not. */
    parity_blocker blocker;
    double passing_tolerance;
    uint32_t passing_finest;
    uint32_t work_on_both; /* nonzero: the work is for each side, not for the test alone */

    /* Where the block method warns that it may mislead: what the sequential method says of the same jobs. */
    uint32_t has_sequential, sequential_verdict;
    char sequential_summary[512];

    uint32_t line_count;                 /* 0 from release 0.1.0's daemon */
    parity_line lines[PARITY_LINES_MAX]; /* to show under the summary */

    /* The figures above are those of up to three channels of the first of `layers`, from first_channel on.
     * Where there are fewer, the last is repeated. Both counts are 0 for plain pictures. */
    char layer[PARITY_LAYER_NAME_MAX + 1];
    uint32_t first_channel, channel_count;
    char channel_names[3][PARITY_CHANNEL_NAME_MAX + 1];
    uint32_t layer_count;
    parity_layer_result layers[PARITY_CHANNELS_MAX]; /* those that differ, clearest first; then any awaited */

    /* Of the main layer, or the first that was asked for. Its variance is the mean of the judged pixels',
     * over its channels. The bounds hold 95 times in 100. */
    double efficiency, efficiency_lower,
        efficiency_upper; /* the reference's variance x CPU time over the test's */
    /* One sample's standard deviation in the test, over that in the reference. */
    double sample_noise, sample_noise_lower, sample_noise_upper;
    char efficiency_summary[256]; /* as a sentence, to show under the lines; empty if unknown, and for a fail
                                   */
} parity_result;

#endif
