#include "cli/options.h"
#include "tests/unit/harness.h"

START_TEST(sizes_take_binary_units)
{
    struct error err;
    size_t bytes;
    ck_assert_int_eq(option_bytes("1.5G", &bytes, &err), PARITY_OK);
    ck_assert_uint_eq(bytes, 3u << 29);
    ck_assert_int_eq(option_bytes("64 MiB", &bytes, &err), PARITY_OK);
    ck_assert_uint_eq(bytes, 64u << 20);
    ck_assert_int_eq(option_bytes("4X", &bytes, &err), PARITY_EINVAL);
    ck_assert_int_eq(option_bytes("-1", &bytes, &err), PARITY_EINVAL);
}
END_TEST

START_TEST(shares_take_percent_but_no_decimal_comma)
{
    struct error err;
    double share;
    ck_assert_int_eq(option_share("50%", &share, &err), PARITY_OK);
    ck_assert_double_eq(share, 0.5);
    ck_assert_int_eq(option_share("0,5", &share, &err), PARITY_EINVAL);
    ck_assert_int_eq(option_share("nan", &share, &err), PARITY_EINVAL);
}
END_TEST

START_TEST(options_mix_with_operands_until_dashes)
{
    struct error err;
    struct cli_operands operands;
    uint32_t block = 0;
    const struct cli_option table[] = {{"block", "N", option_u32, &block, ""}, {NULL}};
    const struct cli_option *const tables[] = {table, NULL};
    char *argv[] = {"compare", "a", "--block", "5", "b", "--", "--block=7", NULL};
    ck_assert_int_eq(options_parse(7, argv, tables, &operands, &err), PARITY_OK);
    ck_assert_uint_eq(block, 5);
    ck_assert_int_eq(operands.count, 3);
    ck_assert_int_eq(operands.before_dashes, 2);
    ck_assert_str_eq(operands.words[2], "--block=7");

    char *abbreviated[] = {"compare", "--blo=3", NULL};
    ck_assert_int_eq(options_parse(2, abbreviated, tables, &operands, &err), PARITY_EINVAL);
    char *unfinished[] = {"compare", "--block", NULL};
    ck_assert_int_eq(options_parse(2, unfinished, tables, &operands, &err), PARITY_EINVAL);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, sizes_take_binary_units);
    tcase_add_test(tests, shares_take_percent_but_no_decimal_comma);
    tcase_add_test(tests, options_mix_with_operands_until_dashes);
}
