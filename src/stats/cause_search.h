/* The searches for each kind of cause. */
#ifndef PARITY_STATS_CAUSE_SEARCH_H
#define PARITY_STATS_CAUSE_SEARCH_H

#include "stats/cause_evidence.h"

#define NEARLY_ALL 0.95 /* of a difference: no better cause is looked for */

struct gain_finding {
    struct suspect suspect; /* it has the factors even if they explain nothing */
    bool measured;          /* they differ from 1, and are known well enough to be told */
};
struct gain_finding find_gain(const struct evidence *evidence);

/* Swapped channels, or an encoding. */
struct suspect find_recolouring(const struct evidence *evidence);
struct suspect find_flip(const struct evidence *evidence);
struct suspect find_shift(const struct evidence *evidence);
struct suspect find_blur(const struct evidence *evidence);
struct suspect find_clamped_pixels(const struct evidence *evidence);

struct clamp_finding {
    struct suspect suspect;
    bool lost_samples; /* rare bright ones, whether or not a clamp took them */
};
struct clamp_finding find_clamped_samples(const struct evidence *evidence);

/* The share of the other side's light that a side lacks, below zero for the reference. NaN unless it is known
 * to a tenth. */
double clamp_loss(const struct evidence *evidence, enum side clamped);

#endif
