#include "stats/estimate_pictures.h"

#include "stats/diagnosis.h"

/* As with 1 / factor times the samples. */
static void scale_noise(struct estimate *estimate, const struct estimate *from, const struct grid *grid,
                        double factor)
{
    for (size_t i = 0; i < 3 * grid->cells; i++) {
        estimate->variance[i] = from->variance[i] * factor;
        estimate->independent[i] = from->independent[i] * factor;
        estimate->third[i] = from->third[i] * factor * factor;
        estimate->step[i] = from->step[i] * factor;
    }
}

static bool is_correlated(const struct estimate *estimate, const struct plane *plane,
                          const struct hearing *hearing, const struct coverage *coverage)
{
    const double *whole = estimate->independent + 3 * coverage->whole;
    return plane && diagnose(plane, hearing->selection, whole[0] + whole[1] + whole[2]).correlated;
}

void estimate_picture(struct estimate *estimate, const struct plane *plane, const struct estimate *other,
                      const struct plane *other_plane, const struct hearing *hearing,
                      const struct coverage *coverage)
{
    if (!plane || !is_picture(plane->job) || plane->job->noise.has_spread)
        return;
    bool has_variance = side_is(plane, PARITY_NOISE_GIVEN) || side_is(plane, PARITY_NOISE_PER_SAMPLE);
    scale_noise(estimate, estimate, coverage->grid, has_variance ? own_noise_factor(plane, other_plane) : 0);
    /* A filter that spreads a sample over pixels on one side most likely does so on the other. */
    if (has_variance && is_correlated(other, other_plane, hearing, coverage))
        for (size_t i = 0; i < 3 * coverage->grid->cells; i++)
            estimate->variance[i] *= MAX(1, ratio_or_zero(other->variance[i], other->independent[i]));
}

void estimate_borrow(struct estimate *estimate, struct estimate *lender, const struct grid *grid,
                     double share)
{
    if (share == 0)
        return;
    scale_noise(estimate, lender, grid, share);
    /* Both variances are one measurement, so together they keep its degrees of freedom. */
    for (size_t i = 0; i < 3 * grid->cells; i++) {
        estimate->up[i] = lender->up[i] * share;
        estimate->down[i] = lender->down[i] * share;
        estimate->dof[i] = lender->dof[i] * share / (1 + share);
        lender->dof[i] /= 1 + share;
    }
}
