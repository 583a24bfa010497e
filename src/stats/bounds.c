#include "stats/bounds.h"

#include <math.h>

/* log x = e ln 2 + 2 atanh((m - 1) / (m + 1)), for x = m 2^e. */
static double logarithm(double x)
{
    int exponent;
    double mantissa = frexp(x, &exponent), ratio = (mantissa - 1) / (mantissa + 1), series = 0;
    for (int odd = 35; odd > 0; odd -= 2)
        series = series * ratio * ratio + 1.0 / odd;
    return exponent * M_LN2 + 2 * ratio * series;
}

/* e^x - 1 = 2^k (e^r - 1) + 2^k - 1, for x = k ln 2 + r from 0 to 700. It has no branch, so it vectorises. */
static inline double exp_minus_one(double x)
{
    const double to_integer = 0x1.8p52; /* adding this rounds, and leaves the integer in the low bits */
    union {
        double real;
        uint64_t bits;
    } power = {x * M_LOG2E + to_integer};
    double r = x - (power.real - to_integer) * M_LN2, series = 1;
    power.bits = (power.bits + 1023) << 52;
#pragma GCC unroll 12
    for (int n = 12; n > 1; n--)
        series = 1 + series * (r * (1.0 / n));
    return power.real * (series * r) + (power.real - 1);
}

static inline double student(double z_squared, double dof)
{
    double exponent = z_squared / (dof - 0.5);
    return dof * exp_minus_one(MIN(exponent, 700));
}

/* Welch and Satterthwaite, and never below the smaller side's. */
static inline double welch(double a, double a_dof, double b, double b_dof)
{
    double dof = ratio_or_zero((a + b) * (a + b), a * a / a_dof + b * b / b_dof), least = MIN(a_dof, b_dof);
    return MAX(least, dof);
}

/* Bernstein's form: a rare jump adds a term that is linear in the boundary's square. */
static inline double half_width(double z_squared, double spread_squared, double jump)
{
    double linear = z_squared * jump / 2;
    return linear + sqrt(linear * linear + spread_squared);
}

double boundary_squared(double looks, double alpha)
{
    return (1 + 1 / looks) * (logarithm(1 + looks) - 2 * logarithm(alpha));
}

/* The tail is close to the density over sqrt(z^2 + 2). */
double tail_squared(double tail)
{
    double z_squared = -2 * logarithm(tail);
    for (int i = 0; i < 3; i++)
        z_squared = -2 * logarithm(tail) - logarithm(2 * M_PI * (z_squared + 2));
    return z_squared;
}

/* A normal tail falls at least as fast as exp(-z^2 / 2). */
double shared_z_limit(double z, double channels)
{
    return channels > PLANE_CHANNELS ? sqrt(z * z + 2 * logarithm(channels / PLANE_CHANNELS)) : z;
}

double student_squared(double z_squared, double dof)
{
    return student(z_squared, dof);
}

double combined_dof(double a, double a_dof, double b, double b_dof)
{
    return welch(a, a_dof, b, b_dof);
}

void bounds_of_run(const struct estimate *ref_estimate, const struct estimate *test_estimate, size_t first,
                   size_t count, double fail_z_squared, double pass_z_squared, double least_size,
                   struct bounds *restrict bounds)
{
    const struct estimate ref = *ref_estimate, test = *test_estimate;
    double dof[BOUNDS_RUN], fail_spread[BOUNDS_RUN], pass_spread[BOUNDS_RUN];
    for (size_t k = 0, i = first; k < count; k++, i++) {
        double spread = welch(ref.variance[i], ref.dof[i], test.variance[i], test.dof[i]);
        double independent = welch(ref.independent[i], ref.dof[i], test.independent[i], test.dof[i]);
        double ref_jump = MAX(ref.up[i], ref.down[i]), test_jump = MAX(test.up[i], test.down[i]);
        double ref_least = ref_jump * ref_jump, test_least = test_jump * test_jump;
        dof[k] = MIN(spread, independent);
        bounds->ref_variance[k] = MAX(ref.variance[i], ref_least);
        bounds->variance[k] = bounds->ref_variance[k] + MAX(test.variance[i], test_least);
    }
    for (size_t k = 0; k < count; k++) {
        fail_spread[k] = student(fail_z_squared, dof[k]) * bounds->variance[k];
        pass_spread[k] = student(pass_z_squared, dof[k]) * bounds->variance[k];
    }
    for (size_t k = 0, i = first; k < count; k++, i++) {
        double delta = test.mean[i] - ref.mean[i], size = MAX(fabs(ref.mean[i]), fabs(test.mean[i]));
        size = MAX(size, least_size);
        /* An upward event that the reference has not yet met makes the difference look too high. */
        double jump_below = MAX(ref.up[i], test.down[i]), jump_above = MAX(test.up[i], ref.down[i]);
        double lowest = half_width(pass_z_squared, pass_spread[k], jump_below) - delta;
        double highest = half_width(pass_z_squared, pass_spread[k], jump_above) + delta;
        bounds->delta[k] = delta;
        bounds->size[k] = size;
        bounds->below[k] = half_width(fail_z_squared, fail_spread[k], jump_below) + BOUNDS_FLOOR * size;
        bounds->above[k] = half_width(fail_z_squared, fail_spread[k], jump_above) + BOUNDS_FLOOR * size;
        bounds->largest[k] = MAX(lowest, highest);
    }
}

void bounds_widen(struct bounds *bounds, const double *error, size_t count)
{
    for (size_t k = 0; k < count; k++) {
        bounds->below[k] += error[k];
        bounds->above[k] += error[k];
        bounds->largest[k] += error[k];
    }
}
