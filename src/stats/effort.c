#include "stats/effort.h"

#include "base/stated_limits.h"

void effort_merge(struct effort *into, const struct weights *into_weights, const struct effort *other,
                  const struct weights *other_weights)
{
    if (into->timed && other->timed) {
        double held = (double)into_weights->total, added = (double)other_weights->total;
        double delta = other->seconds / added - into->seconds / held;
        into->jitter += delta * delta * blend_of(held, added).gain;
    }
    into->counted += other->counted;
    into->timed += other->timed;
    into->seconds += other->seconds;
    into->jitter += other->jitter;
}

bool effort_is_possible(const struct effort *effort, const struct weights *weights)
{
    double most = 2 * LIMIT_PUSH_SECONDS * (double)effort->timed; /* with room for rounding */
    return effort->counted <= weights->count && effort->timed <= weights->count &&
           (effort->seconds > 0) == (effort->timed > 0) && effort->seconds >= 0 && effort->seconds <= most &&
           effort->jitter >= 0 && effort->jitter <= most * most;
}
