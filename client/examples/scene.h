/* A closed room with a ceiling lamp and three balls. */
#ifndef TRACER_SCENE_H
#define TRACER_SCENE_H

#include <stdbool.h>

#include "random.h"
#include "vector.h"

enum scene {
    SCENE_BOX,
    /* The same room in thermal equilibrium: each surface emits what it absorbs (Kirchhoff's law), so the
     * radiance is 1 everywhere, and any other answer is energy that the integrator lost or made up. */
    SCENE_FURNACE,
};

enum finish {
    MATTE,
    MIRROR,
    GLASS,
};

struct ray {
    vec origin, direction; /* of length 1 */
};

struct hit {
    double distance;
    vec point;
    vec normal; /* into the room, or out of a ball */
    enum finish finish;
    vec albedo, emission;
    bool on_lamp;
};

/* (u, v) is the place on the film: (0, 0) its centre, v = 0.5 its top edge. */
struct ray camera_ray(double u, double v);
/* The room is closed, so every ray hits something. */
struct hit scene_intersect(enum scene scene, struct ray ray);

/* A uniformly chosen point of the lamp. */
vec lamp_point(struct random *random);
/* The density, per solid angle, with which lamp_point picks the point seen that way at that distance. */
double lamp_density(vec direction, double distance);

#endif
