#include "stats/kernels.h"

#include <stdlib.h>

extern const struct kernels kernels_portable, kernels_avx2, kernels_avx512;

void kernels_supported(const struct kernels *list[4])
{
    *list++ = &kernels_portable;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        *list++ = &kernels_avx2;
    if (__builtin_cpu_supports("avx512f"))
        *list++ = &kernels_avx512;
#endif
    *list = NULL;
}

const struct kernels *kernels_default(void)
{
    const char *wanted = getenv("PARITY_KERNELS");
    const struct kernels *list[4], *const *chosen = list;
    kernels_supported(list);
    while (chosen[1] && !(wanted && strcmp(wanted, (*chosen)->name) == 0))
        chosen++;
    return *chosen;
}
