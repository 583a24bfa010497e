/* Every rule by which parityctl gives a command its seed. Stored references and farm directories were
 * rendered by them, so none may change. Renderers often keep a seed in an int, and add a batch's number to
 * it, so seeds stay below 2^31 and far apart. */
#ifndef PARITY_LAUNCH_SEEDS_H
#define PARITY_LAUNCH_SEEDS_H

#include <stdbool.h>

#include "base/error.h"

/* An option_parser, into a uint32_t, for a test's seed that has room for its reference's. */
int option_test_seed(const char *text, void *target, struct error *err);
uint32_t seed_of_reference(uint32_t test_seed, bool paired);

/* The seed of one of many runs that are to share no noise. It differs for each index. */
uint32_t seed_in_series(uint32_t series, uint32_t index);
/* The same for a command that renders one batch. Two sides that are to share no noise have lanes 0 and 1. */
uint32_t seed_of_batch(uint32_t series, uint32_t lane, uint32_t batch);

#endif
