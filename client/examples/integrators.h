/* Two unbiased estimators of the same picture, with different noise. */
#ifndef TRACER_INTEGRATORS_H
#define TRACER_INTEGRATORS_H

#include "scene.h"

enum integrator {
    INTEGRATOR_BSDF, /* finds the lamp only by bouncing into it */
    INTEGRATOR_NEE,  /* next-event estimation: also aims at the lamp from each matte surface */
};

struct transport {
    enum scene scene;
    enum integrator integrator;
    bool bug; /* a forgotten bounce limit cuts long paths short, and their light is lost */
};

/* One sample of the radiance that arrives along the ray. */
vec trace_path(const struct transport *transport, struct ray ray, struct random *random);

#endif
