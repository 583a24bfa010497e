/* unpack_map against msgpack-c's own reader. */
#include <math.h>

#include "proto/unpack.h"
#include "tests/unit/harness.h"

#define WRAPPER "\x81\xa1k" /* {"k": the value that follows} */
#define WRAPPER_BYTES (sizeof WRAPPER - 1)

static bool is_same(const msgpack_object *a, const msgpack_object *b)
{
    if (a->type != b->type)
        return false;
    if (a->type == MSGPACK_OBJECT_FLOAT32 || a->type == MSGPACK_OBJECT_FLOAT64)
        return a->via.u64 == b->via.u64 || (isnan(a->via.f64) && isnan(b->via.f64));
    if (a->type != MSGPACK_OBJECT_ARRAY && a->type != MSGPACK_OBJECT_MAP)
        return msgpack_object_equal(*a, *b);
    bool same = a->via.array.size == b->via.array.size;
    for (size_t i = 0; same && i < a->via.array.size; i++)
        same = a->type == MSGPACK_OBJECT_ARRAY ? is_same(&a->via.array.ptr[i], &b->via.array.ptr[i])
                                               : is_same(&a->via.map.ptr[i].key, &b->via.map.ptr[i].key) &&
                                                     is_same(&a->via.map.ptr[i].val, &b->via.map.ptr[i].val);
    return same;
}

/* Returns whether they accept the bytes. */
static bool assert_readers_agree(const char *bytes, size_t size, struct object_pool *pool)
{
    struct error err;
    msgpack_object ours;
    msgpack_unpacked theirs = {0};
    size_t used = 0;
    bool valid = msgpack_unpack_next(&theirs, bytes, size, &used) == MSGPACK_UNPACK_SUCCESS && used == size;
    int code = unpack_map(bytes, size, pool, &ours, &err);
    if (code != (valid ? PARITY_OK : PARITY_EPROTOCOL) || (valid && !is_same(&ours, &theirs.data)))
        ck_abort_msg("they differ on %zu bytes of type 0x%02x", size, (uint8_t)bytes[WRAPPER_BYTES]);
    msgpack_unpacked_destroy(&theirs);
    return valid;
}

/* Keeps the 32-bit count of an array or a map small, since msgpack-c reserves what it declares. */
static size_t put_byte(struct rng *rng, char *into, uint8_t byte)
{
    *into = (char)byte;
    if (byte != 0xdd && byte != 0xdf)
        return 1;
    memcpy(into + 1, (char[]){0, 0, 0, (char)rng_between(rng, 0, 3)}, 4);
    return 5;
}

START_TEST(every_type_is_read_alike_and_cut_at_any_byte)
{
    struct rng rng = {1};
    struct object_pool pool = {0};
    for (uint32_t type = 0; type <= 0xff; type++) {
        size_t accepted = 0;
        for (uint32_t trial = 0; trial < 40; trial++) {
            char bytes[64] = WRAPPER;
            size_t size = WRAPPER_BYTES + put_byte(&rng, bytes + WRAPPER_BYTES, (uint8_t)type);
            while (size + 5 <= sizeof bytes) {
                bool wild = rng_between(&rng, 0, 39) < trial;
                size += put_byte(&rng, bytes + size, wild ? rng_between(&rng, 0, 0xff) : 0);
            }
            for (size_t kept = 0; kept <= size; kept++)
                accepted += assert_readers_agree(bytes, kept, &pool);
        }
        ck_assert_msg((accepted == 0) == (type == 0xc1), "%zu of type 0x%02x were accepted", accepted, type);
    }
    object_pool_finish(&pool);
}
END_TEST

START_TEST(maps_and_arrays_nest_32_deep)
{
    struct object_pool pool = {0};
    for (size_t arrays = 1; arrays < 40; arrays++) {
        char bytes[64] = WRAPPER;
        memset(bytes + WRAPPER_BYTES, 0x91, arrays - 1);
        bytes[WRAPPER_BYTES + arrays - 1] = '\x90';
        ck_assert(assert_readers_agree(bytes, WRAPPER_BYTES + arrays, &pool) == (arrays < 32));
    }
    object_pool_finish(&pool);
}
END_TEST

START_TEST(the_pool_grows_for_items_that_are_there_and_no_others)
{
    static const char boast[] = WRAPPER "\xdd\x7f\xff\xff\xff";
    static char thousands[WRAPPER_BYTES + 3 + 0x1000] = WRAPPER "\xdc\x10";
    struct object_pool pool = {0};
    struct error err;
    msgpack_object map;
    ck_assert_int_eq(unpack_map(boast, sizeof boast - 1, &pool, &map, &err), PARITY_EPROTOCOL);
    ck_assert_uint_eq(pool.capacity, 0);
    ck_assert(assert_readers_agree(WRAPPER "\x01", WRAPPER_BYTES + 1, &pool));
    ck_assert(assert_readers_agree(thousands, sizeof thousands, &pool));
    object_pool_finish(&pool);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, every_type_is_read_alike_and_cut_at_any_byte);
    tcase_add_test(tests, maps_and_arrays_nest_32_deep);
    tcase_add_test(tests, the_pool_grows_for_items_that_are_there_and_no_others);
}
