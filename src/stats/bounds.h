/* The sequential method's bounds on a difference.
 *
 * They use only arithmetic that IEEE 754 rounds exactly. libm's exp and log pick their code by processor,
 * and would make the last bits of a result depend on it. */
#ifndef PARITY_STATS_BOUNDS_H
#define PARITY_STATS_BOUNDS_H

#include "stats/estimate.h"

#define BOUNDS_FLOOR 1e-4 /* a relative difference that never counts */
#define BOUNDS_RUN 96     /* values that are worked on together: a whole number of cells */

/* e^x, for x of 0 or more. It stops growing at e^700. */
double exponential(double x);

/* The square of Robbins' (1970) normal-mixture boundary, in standard errors. */
double boundary_squared(double looks, double alpha);
/* The square of the normal quantile with that one-sided tail, for tails under 1%. */
double tail_squared(double tail);
/* A limit for z under which that many channels fail by chance no more often than three do under `z`. */
double shared_z_limit(double z, double channels);
/* The square of the Student's t that has about the same tail. */
double student_squared(double z_squared, double dof);
/* Of a sum of two variances. */
double combined_dof(double a, double a_dof, double b, double b_dof);

/* The chance that a standard normal exceeds z, to within 1%. */
double normal_tail(double z);
/* How far a pass allows the truth to lie beyond an estimate. jump is a rare event's size in that direction.
 */
double pass_reach(double z_squared, double spread_squared, double jump);

/* What the cells of one level are held to. */
struct boundaries {
    double fail_z_squared, pass_z_squared;
    double lopsided;   /* the weight for a jump that only one side makes */
    double least_size; /* that the floor is a share of */
};

/* For a run of cells and channels. */
struct bounds {
    double delta[BOUNDS_RUN], size[BOUNDS_RUN], variance[BOUNDS_RUN];
    /* At every look, the true difference lies within delta - below and delta + above. */
    double below[BOUNDS_RUN], above[BOUNDS_RUN];
    double least[BOUNDS_RUN], most[BOUNDS_RUN]; /* and within these at this one, which is enough for a pass */
};

void bounds_of_run(const struct estimate *ref, const struct estimate *test, size_t first, size_t count,
                   struct boundaries boundaries, struct bounds *bounds);
/* Widens them by an error that no samples average out, given for each of the run's values. */
void bounds_widen(struct bounds *bounds, const double *error, size_t count);

#endif
