/* Why a verdict is what it is, and what weakens it, as codes and numbers. src/report has their words. */
#ifndef PARITY_STATS_FINDINGS_H
#define PARITY_STATS_FINDINGS_H

#include <stdbool.h>

#include "base/layers.h"

enum side {
    SIDE_REF,
    SIDE_TEST
};

/* A comment lists the figures that come with a code. */
enum reason {
    REASON_NONE,
    /* For an error. */
    REASON_NO_PAIR_INDICES,
    REASON_TOO_FEW_OBSERVATIONS, /* how many */
    REASON_OTHER_LAYERS,         /* the error has its message already */
    REASON_NO_NOISE_TO_ASSUME,
    REASON_NO_ROOTS,
    /* Whatever the method. */
    REASON_NONFINITE,
    REASON_TORN,
    /* The block method. */
    REASON_BLOCKS_DIFFER,
    REASON_MEAN_DIFFERS, /* the limit of z */
    REASON_BLOCKS_AGREE,
    /* The sequential method. */
    REASON_TOO_FEW_PUSHES, /* how many; how many it takes */
    REASON_TOO_FEW_PAIRS,  /* the same */
    REASON_TOO_SOON,       /* the pairs that a pass takes */
    REASON_BACKGROUND,
    REASON_CELLS_DIFFER, /* nonzero if the clearest region is all that was judged */
    REASON_WITHIN,       /* the index of the finest scale that it covers */
    REASON_TOO_WIDE,     /* the bounds over the tolerance */
    REASON_PATTERN,      /* no cell differs, but the result's pattern shows */
    REASON_PATTERN_HINT, /* the cells would pass, but that pattern is too likely yet */
    /* The regression method. */
    REASON_ROOTS_DIFFER,   /* and the values do not; the result's change says what that means */
    REASON_ROOTS_ALONE,    /* the same, where neither a gain nor the amount of noise can be why */
    REASON_TYPICAL_WITHIN, /* as REASON_WITHIN, of the roots */
    REASON_RARE_HINT,      /* the roots would pass, but the plain means are too far apart yet */
};

enum caveat {
    /* Of one side. */
    CAVEAT_NONFINITE,
    CAVEAT_RUNNING_AVERAGES,
    CAVEAT_UNEQUAL_WEIGHTS,
    CAVEAT_REPEATED,
    CAVEAT_LOSSY,
    CAVEAT_COARSE,
    CAVEAT_ASSUMED_NOISE,
    CAVEAT_ASSUMED_SAMPLES,
    CAVEAT_ASSUMED_INDEPENDENT,
    CAVEAT_CANCELLATION, /* the share of values */
    CAVEAT_CORRELATED,   /* the ratio of variances */
    CAVEAT_FIREFLIES,    /* the skewness */
    CAVEAT_SEED_BLIND,   /* an enum frozen_kind; one such pixel's x and y */
    /* Of both. */
    CAVEAT_BLACK, /* nonzero if a region or mask left some pixels out */
    CAVEAT_SHARED_FRAMES,
    CAVEAT_UNPAIRED, /* the shift that would pair them, or 0 */
    CAVEAT_HALF,     /* how far rounding can have moved the picture */
    CAVEAT_UNUSED_OPTION,
    CAVEAT_NO_MEANS,
    CAVEAT_STANDS_IN, /* the index of each side's layer */
    CAVEAT_BACKGROUND,
    CAVEAT_UNJUDGED_LAYERS,
    /* Of the block method. */
    CAVEAT_CHANCE, /* blocks expected to fail */
    CAVEAT_DARK,   /* the mean */
    CAVEAT_FEW_SAMPLES,
    CAVEAT_NARROW_FAIL,
    CAVEAT_ALLOWANCE, /* the worst block's x, y and z */
    /* Of the sequential method. */
    CAVEAT_MAX_SAMPLE,  /* what pixels average */
    CAVEAT_EDGE_BLOCKS, /* pixels left out */
    CAVEAT_NOISY_REFERENCE,
    CAVEAT_NO_FOLDS,      /* of one side */
    CAVEAT_HIDDEN_DETAIL, /* of one side; the share of a pixel that its noise hides */
    /* Of the regression method. */
    CAVEAT_RARE_SAMPLES,  /* the bound on the whole picture's plain mean */
    CAVEAT_VALUES_ONLY,   /* an enum roots_lack */
    CAVEAT_OTHER_SAMPLES, /* each side's samples in a push */
};

/* Why the regression method judged no roots. */
enum roots_lack {
    ROOTS_USABLE,
    ROOTS_SIGNED,
    ROOTS_TOO_FEW,
    ROOTS_ROUNDED_UNALIKE,
};

/* Pixels that vary between one side's batches, and not between the other's. */
enum frozen_kind {
    FROZEN_EDGE,
    FROZEN_COLOUR,
    FROZEN_KINDS,
};

struct warning {
    enum caveat code;
    enum side side;
    double figures[3];
    const char *layer; /* NULL for that of the result's figures */
};

struct conclusion {
    enum reason code;
    enum side side;
    double figures[2];
};

struct findings {
    struct conclusion conclusion;
    double clarity, excess;             /* as in a layer's result */
    bool dark_blocker;                  /* it is all but black beside the picture */
    double passing_abs_tolerance;       /* one that would give a pass; NaN if none is known */
    parity_rect one_place;              /* where the difference lies, if that is the result's spread */
    struct name_run no_means, unjudged; /* the layers that were left out */
    struct name_run black;              /* those that must pass, and hold nothing on either side */
    uint32_t warning_count;
    struct warning warnings[PARITY_WARNINGS_MAX];
};

static inline void findings_warn(struct findings *findings, struct warning warning)
{
    if (findings->warning_count < PARITY_WARNINGS_MAX)
        findings->warnings[findings->warning_count++] = warning;
}

static inline bool findings_have(const struct findings *findings, enum caveat code)
{
    for (uint32_t i = 0; i < findings->warning_count; i++)
        if (findings->warnings[i].code == code)
            return true;
    return false;
}

#endif
