/* Compiles one loop for several instruction sets. None reorders or fuses arithmetic: all give the same bits.
 */
#ifndef PARITY_GOLDEN_DISPATCH_H
#define PARITY_GOLDEN_DISPATCH_H

enum vector_width {
    VECTORS_PORTABLE,
    VECTORS_AVX2,
    VECTORS_AVX512,
};

#define KERNEL static inline __attribute__((always_inline))

#ifdef __x86_64__
#define FOR_AVX2 __attribute__((target("avx2")))
#define FOR_AVX512 __attribute__((target("avx512f")))
#else
#define FOR_AVX2
#define FOR_AVX512
#endif

static inline enum vector_width widest_vectors(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f"))
        return VECTORS_AVX512;
    if (__builtin_cpu_supports("avx2"))
        return VECTORS_AVX2;
#endif
    return VECTORS_PORTABLE;
}

#endif
