#include "client/ctl/launch/seeds.h"

#include <xxhash.h>

#include "cli/options.h"

#define REFERENCE_OFFSET 1000000000u
#define SERIES_STRIDE 1327217885u /* odd, and 2^31 over the golden ratio */

int option_test_seed(const char *text, void *target, struct error *err)
{
    if (option_u32(text, target, err) || *(uint32_t *)target >= REFERENCE_OFFSET)
        return error_set(err, PARITY_EINVAL, "expected a whole number below %u, not '%s'", REFERENCE_OFFSET,
                         text);
    return PARITY_OK;
}

uint32_t seed_of_reference(uint32_t test_seed, bool paired)
{
    return paired ? test_seed : test_seed + REFERENCE_OFFSET;
}

/* An odd stride repeats no seed. A golden one keeps any number of them far apart (Knuth's multiplicative
 * hashing). */
uint32_t seed_in_series(uint32_t series, uint32_t index)
{
    return ((uint32_t)XXH3_64bits(&series, sizeof series) + index * SERIES_STRIDE) & INT32_MAX;
}

uint32_t seed_of_batch(uint32_t series, uint32_t lane, uint32_t batch)
{
    return seed_in_series(series, 2 * batch + lane);
}
