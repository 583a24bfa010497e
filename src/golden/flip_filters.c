#include "golden/flip_filters.h"

#include <math.h>

#include "base/util.h"

#define SIGMAS_KEPT 3
/* In degrees: the width of an edge to the eye, which is two standard deviations of its detector. */
#define FEATURE_WIDTH 0.082
/* A weight under this share of the centre's is lost in a float's rounding. */
#define NEGLIGIBLE 1e-8

/* A term of a contrast sensitivity function: a sqrt(pi / b) exp(-pi^2 d^2 / b), at d degrees. */
struct sensitivity {
    double a, b;
};

static const struct sensitivity achromatic = {1, 0.0047}, red_green = {1, 0.0053},
                                blue_yellow[2] = {{34.1, 0.04}, {13.5, 0.025}};

static double sigma_of(struct sensitivity term, double ppd)
{
    return ppd * sqrt(term.b / 2) / M_PI;
}

static double gaussian(int distance, double sigma)
{
    return exp(-distance * distance / (2 * sigma * sigma));
}

static double gaussian_sum(int radius, double sigma)
{
    double sum = 0;
    for (int k = -radius; k <= radius; k++)
        sum += gaussian(k, sigma);
    return sum;
}

/* Running it down and across multiplies a flat picture by share. */
static void make_blur(struct flip_filter *filter, int radius, double sigma, double share)
{
    double scale = sqrt(share) / gaussian_sum(radius, sigma);
    for (int k = 0; k <= radius && gaussian(k, sigma) > NEGLIGIBLE; k++) {
        filter->weights[k] = (float)(scale * gaussian(k, sigma));
        filter->radius = k;
    }
}

/* In each detector the positive weights add up to 1, and the negative ones to -1. */
static void make_detectors(struct flip_filters *filters, int radius, double sigma)
{
    double slope[FLIP_MOST_RADIUS + 1], bend[FLIP_MOST_RADIUS + 1];
    double slopes = 0, positive_bends = 0, negative_bends = 0;
    for (int k = 0; k <= radius; k++) {
        slope[k] = k * gaussian(k, sigma);
        bend[k] = (k * k / (sigma * sigma) - 1) * gaussian(k, sigma);
        slopes += slope[k];
        *(bend[k] > 0 ? &positive_bends : &negative_bends) += (k ? 2 : 1) * fabs(bend[k]);
    }
    filters->edge.radius = filters->point.radius = radius;
    for (int k = 0; k <= radius; k++) {
        filters->edge.weights[k] = (float)(slope[k] / slopes);
        filters->point.weights[k] = (float)(bend[k] / (bend[k] > 0 ? positive_bends : negative_bends));
    }
}

void flip_filters_init(struct flip_filters *filters, double ppd)
{
    int radius = (int)ceil(SIGMAS_KEPT * sigma_of(blue_yellow[0], ppd));
    make_blur(&filters->achromatic, radius, sigma_of(achromatic, ppd), 1);
    make_blur(&filters->red_green, radius, sigma_of(red_green, ppd), 1);

    double masses[2];
    for (int i = 0; i < 2; i++)
        masses[i] = blue_yellow[i].a * sqrt(M_PI / blue_yellow[i].b) *
                    pow(gaussian_sum(radius, sigma_of(blue_yellow[i], ppd)), 2);
    for (int i = 0; i < 2; i++)
        make_blur(&filters->blue_yellow[i], radius, sigma_of(blue_yellow[i], ppd),
                  masses[i] / (masses[0] + masses[1]));

    double feature_sigma = ppd * FEATURE_WIDTH / 2;
    int feature_radius = (int)ceil(SIGMAS_KEPT * feature_sigma);
    make_blur(&filters->smooth, feature_radius, feature_sigma, 1);
    make_detectors(filters, feature_radius, feature_sigma);
    filters->radius = MAX(radius, feature_radius);
}
