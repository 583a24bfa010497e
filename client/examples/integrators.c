#include "integrators.h"

#define PI 3.14159265358979323846
#define GLASS_INDEX 1.5
#define FAINT_PATH 0.15 /* throughput */
#define LONG_PATH 64    /* bounces; one caught inside glass never grows faint */
#define BUG_BOUNCE_LIMIT 5

/* Density cos / pi: the normal plus a uniform point of the unit sphere (Marsaglia, 1972). */
static vec scatter_matte(vec normal, struct random *random)
{
    double u, v, square;
    do {
        u = 2 * random_uniform(random) - 1;
        v = 2 * random_uniform(random) - 1;
        square = u * u + v * v;
    } while (square >= 1);
    double stretch = 2 * sqrt(1 - square);
    return normalize(add(normal, (vec){u * stretch, v * stretch, 1 - 2 * square}));
}

static vec reflect(vec direction, vec normal)
{
    return subtract(direction, scale(normal, 2 * dot(direction, normal)));
}

/* Reflects or refracts, with the odds of Fresnel's equations. */
static vec scatter_glass(vec direction, vec outward, struct random *random)
{
    bool entering = dot(direction, outward) < 0;
    vec normal = entering ? outward : scale(outward, -1);
    double ratio = entering ? 1 / GLASS_INDEX : GLASS_INDEX;
    double cos_in = -dot(direction, normal);
    double sin2_out = ratio * ratio * (1 - cos_in * cos_in);
    if (sin2_out >= 1)
        return reflect(direction, normal);
    double cos_out = sqrt(1 - sin2_out);
    double s = (ratio * cos_in - cos_out) / (ratio * cos_in + cos_out);
    double p = (cos_in - ratio * cos_out) / (cos_in + ratio * cos_out);
    if (random_uniform(random) < (s * s + p * p) / 2)
        return reflect(direction, normal);
    return normalize(add(scale(direction, ratio), scale(normal, ratio * cos_in - cos_out)));
}

static vec scatter(const struct hit *hit, vec direction, struct random *random)
{
    if (hit->finish == MATTE)
        return scatter_matte(hit->normal, random);
    return hit->finish == MIRROR ? reflect(direction, hit->normal)
                                 : scatter_glass(direction, hit->normal, random);
}

/* The share of a path's light that one of two ways of finding it may claim (Veach's power heuristic). */
static double claim(double density, double other_density)
{
    return density * density / (density * density + other_density * other_density);
}

/* The lamp's light on a matte surface of albedo 1, by aiming at it. */
static vec aim_at_lamp(enum scene scene, const struct hit *from, struct random *random)
{
    vec offset = subtract(lamp_point(random), from->point);
    if (from->normal.y == -1 || dot(offset, from->normal) <= 0)
        return (vec){0, 0, 0};
    vec direction = normalize(offset);
    struct hit seen = scene_intersect(scene, (struct ray){from->point, direction});
    if (!seen.on_lamp)
        return (vec){0, 0, 0};
    double density = lamp_density(direction, seen.distance);
    double matte_density = dot(direction, from->normal) / PI;
    return scale(seen.emission, matte_density / density * claim(density, matte_density));
}

vec trace_path(const struct transport *transport, struct ray ray, struct random *random)
{
    vec radiance = {0, 0, 0}, throughput = {1, 1, 1};
    double matte_density = 0; /* of this ray, if the lamp was also aimed at from its origin */
    for (int bounce = 0;; bounce++) {
        struct hit hit = scene_intersect(transport->scene, ray);
        if (hit.on_lamp && matte_density > 0)
            hit.emission =
                scale(hit.emission, claim(matte_density, lamp_density(ray.direction, hit.distance)));
        radiance = add(radiance, multiply(throughput, hit.emission));
        throughput = multiply(throughput, hit.albedo);

        bool aims = transport->integrator == INTEGRATOR_NEE && hit.finish == MATTE;
        if (aims)
            radiance = add(radiance, multiply(throughput, aim_at_lamp(transport->scene, &hit, random)));

        /* Russian roulette: end faint paths at random, and let the survivors make up for them. */
        double survival = bounce < LONG_PATH ? largest(throughput) / FAINT_PATH : 0.9;
        if (survival < 1) {
            if (random_uniform(random) >= survival)
                return radiance;
            throughput = scale(throughput, 1 / survival);
        }
        if (transport->bug && bounce == BUG_BOUNCE_LIMIT)
            return radiance;
        ray = (struct ray){hit.point, scatter(&hit, ray.direction, random)};
        matte_density = aims ? dot(ray.direction, hit.normal) / PI : 0;
    }
}
