#include "scene.h"

#include <stddef.h>

/* Nearer hits are the surface that the ray has just left. */
#define NEAREST 1e-9
#define FLOOR_TILE 0.45

static const vec room_low = {-1.35, 0, -1}, room_high = {1.35, 2, 3.2};
static const vec camera = {0, 1, 3.1};
static const double focal_length = 1.2; /* in film heights */

/* The lamp is a rectangle of the ceiling. */
static const vec lamp_low = {-0.9, 2, -0.6}, lamp_high = {0.9, 2, 1.2};
static const vec lamp_emission = {2.6, 2.4, 2.1};

static const vec white = {0.6, 0.6, 0.6}, grey = {0.22, 0.22, 0.24};
static const vec red = {0.6, 0.1, 0.07}, teal = {0.08, 0.42, 0.45};

static const struct ball {
    vec centre;
    double radius;
    enum finish finish;
    vec albedo;
} balls[] = {
    {{-0.6, 0.48, -0.3}, 0.48, MIRROR, {0.92, 0.76, 0.46}},
    {{0.62, 0.42, 0.2}, 0.42, GLASS, {1, 1, 1}},
    {{-0.12, 0.2, 0.45}, 0.2, MATTE, {0.1, 0.2, 0.6}},
};

struct ray camera_ray(double u, double v)
{
    return (struct ray){camera, normalize((vec){u, v, -focal_length})};
}

static double distance_to_wall(double origin, double direction, double low, double high)
{
    return direction == 0 ? INFINITY : ((direction > 0 ? high : low) - origin) / direction;
}

static vec floor_albedo(vec point)
{
    int column = (int)((point.x - room_low.x) / FLOOR_TILE), row = (int)((point.z - room_low.z) / FLOOR_TILE);
    return (column + row) % 2 ? white : grey;
}

static struct hit hit_room(struct ray ray)
{
    vec from = ray.origin, towards = ray.direction;
    double side = distance_to_wall(from.x, towards.x, room_low.x, room_high.x);
    double level = distance_to_wall(from.y, towards.y, room_low.y, room_high.y);
    double end = distance_to_wall(from.z, towards.z, room_low.z, room_high.z);

    struct hit hit = {.distance = -largest((vec){-side, -level, -end}), .finish = MATTE, .albedo = white};
    hit.point = add(from, scale(towards, hit.distance));
    if (hit.distance == side) {
        hit.normal.x = towards.x > 0 ? -1 : 1;
        hit.albedo = towards.x > 0 ? teal : red;
    } else if (hit.distance == end) {
        hit.normal.z = towards.z > 0 ? -1 : 1;
    } else if (towards.y < 0) {
        hit.normal.y = 1;
        hit.albedo = floor_albedo(hit.point);
    } else {
        hit.normal.y = -1;
        hit.on_lamp = hit.point.x >= lamp_low.x && hit.point.x <= lamp_high.x && hit.point.z >= lamp_low.z &&
                      hit.point.z <= lamp_high.z;
    }
    return hit;
}

static double distance_to_ball(const struct ball *ball, struct ray ray)
{
    vec offset = subtract(ball->centre, ray.origin);
    double along = dot(offset, ray.direction);
    double discriminant = along * along - dot(offset, offset) + ball->radius * ball->radius;
    if (discriminant < 0)
        return INFINITY;
    double half_chord = sqrt(discriminant);
    if (along - half_chord > NEAREST)
        return along - half_chord;
    return along + half_chord > NEAREST ? along + half_chord : INFINITY;
}

struct hit scene_intersect(enum scene scene, struct ray ray)
{
    struct hit hit = hit_room(ray);
    for (size_t i = 0; i < sizeof balls / sizeof *balls; i++) {
        double distance = distance_to_ball(&balls[i], ray);
        if (distance < hit.distance) {
            vec point = add(ray.origin, scale(ray.direction, distance));
            vec normal = normalize(subtract(point, balls[i].centre));
            hit = (struct hit){distance, point, normal, balls[i].finish, balls[i].albedo};
        }
    }
    if (scene == SCENE_FURNACE)
        hit.emission = subtract((vec){1, 1, 1}, hit.albedo);
    else if (hit.on_lamp)
        hit.emission = lamp_emission;
    return hit;
}

vec lamp_point(struct random *random)
{
    double u = random_uniform(random);
    double v = random_uniform(random);
    return add(lamp_low, multiply(subtract(lamp_high, lamp_low), (vec){u, 0, v}));
}

double lamp_density(vec direction, double distance)
{
    double area = (lamp_high.x - lamp_low.x) * (lamp_high.z - lamp_low.z);
    return distance * distance / (area * direction.y);
}
