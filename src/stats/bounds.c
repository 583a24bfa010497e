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

double exponential(double x)
{
    return 1 + exp_minus_one(MIN(x, 700));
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

/* Borjesson and Sundberg (1979). */
double normal_tail(double z)
{
    double size = MIN(fabs(z), 30),
           density = M_2_SQRTPI / (2 * M_SQRT2) / (1 + exp_minus_one(size * size / 2));
    double tail = density / (0.661 * size + 0.339 * sqrt(size * size + 5.51));
    return z < 0 ? 1 - tail : tail;
}

/* To first order in the skew, this is the quantile of a studentised mean. */
static inline double reach(double z_squared, double spread_squared, double jump)
{
    return half_width(z_squared, spread_squared, jump * (2.0 / 3));
}

double pass_reach(double z_squared, double spread_squared, double jump)
{
    return reach(z_squared, spread_squared, jump);
}

static inline double at_least_square(double variance, double step)
{
    return MAX(variance, step * step);
}

void bounds_of_run(const struct estimate *ref_estimate, const struct estimate *test_estimate, size_t first,
                   size_t count, struct boundaries boundaries, struct bounds *restrict bounds)
{
    const struct estimate ref = *ref_estimate, test = *test_estimate;
    const double fail_z_squared = boundaries.fail_z_squared, pass_z_squared = boundaries.pass_z_squared;
    double dof[BOUNDS_RUN], fail_t_squared[BOUNDS_RUN], pass_t_squared[BOUNDS_RUN];
    for (size_t k = 0, i = first; k < count; k++, i++) {
        double spread = welch(ref.variance[i], ref.dof[i], test.variance[i], test.dof[i]);
        double independent = welch(ref.independent[i], ref.dof[i], test.independent[i], test.dof[i]);
        dof[k] = MIN(spread, independent);
    }
    for (size_t k = 0; k < count; k++) {
        fail_t_squared[k] = student(fail_z_squared, dof[k]);
        pass_t_squared[k] = student(pass_z_squared, dof[k]);
    }
    for (size_t k = 0, i = first; k < count; k++, i++) {
        double size = MAX(MAX(fabs(ref.mean[i]), fabs(test.mean[i])), boundaries.least_size);
        double variance = at_least_square(ref.variance[i], MAX(ref.up[i], ref.down[i])) +
                          at_least_square(test.variance[i], MAX(test.up[i], test.down[i]));
        /* An upward event that the reference has not yet met makes the difference look too high. */
        double lowers = MAX(ref.up[i], test.down[i]), raises = MAX(test.up[i], ref.down[i]);
        double lopsided = boundaries.lopsided * (lowers - raises), spread = fail_t_squared[k] * variance;
        bounds->delta[k] = test.mean[i] - ref.mean[i];
        bounds->size[k] = size;
        bounds->variance[k] = variance;
        bounds->below[k] =
            half_width(fail_z_squared, spread, lowers + MAX(lopsided, 0)) + BOUNDS_FLOOR * size;
        bounds->above[k] =
            half_width(fail_z_squared, spread, raises - MIN(lopsided, 0)) + BOUNDS_FLOOR * size;
    }
    /* A pass needs every cell, so one that met a firefly blocks it unaided: each has only its own skew. */
    for (size_t k = 0, i = first; k < count; k++, i++) {
        double variance =
            at_least_square(ref.variance[i], ref.step[i]) + at_least_square(test.variance[i], test.step[i]);
        double jump = ratio_or_zero(test.third[i] - ref.third[i], variance);
        double step = MAX(ref.step[i], test.step[i]), spread = pass_t_squared[k] * variance;
        bounds->least[k] = bounds->delta[k] - reach(pass_z_squared, spread, MAX(step, -jump));
        bounds->most[k] = bounds->delta[k] + reach(pass_z_squared, spread, MAX(step, jump));
    }
}

void bounds_widen(struct bounds *bounds, const double *error, size_t count)
{
    for (size_t k = 0; k < count; k++) {
        bounds->below[k] += error[k];
        bounds->above[k] += error[k];
        bounds->least[k] -= error[k];
        bounds->most[k] += error[k];
    }
}
