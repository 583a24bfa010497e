#include "tests/unit/harness.h"

#include <stdio.h>

/* SplitMix64 (Steele, Lea and Flood 2014). */
uint64_t rng_next(struct rng *rng)
{
    uint64_t bits = rng->state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return bits ^ (bits >> 31);
}

double rng_uniform(struct rng *rng)
{
    return ((double)(rng_next(rng) >> 12) + 0.5) * 0x1p-52;
}

uint32_t rng_between(struct rng *rng, uint32_t least, uint32_t most)
{
    return least + (uint32_t)(rng_next(rng) % ((uint64_t)most - least + 1));
}

int main(void)
{
    Suite *suite = suite_create("parity");
    TCase *tests = tcase_create("unit");
    tcase_set_timeout(tests, 120);
    add_tests(tests);
    suite_add_tcase(suite, tests);

    SRunner *runner = srunner_create(suite);
    srunner_set_tap(runner, "-");
    srunner_run_all(runner, CK_SILENT);
    int run = srunner_ntests_run(runner), failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    if (run == 0)
        fputs("no test ran: is CK_RUN_CASE or CK_RUN_SUITE mistyped?\n", stderr);
    return run == 0 || failed > 0;
}
