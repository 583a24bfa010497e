#include "report/golden.h"
#include "client/ctl/ctl.h"
#include "client/ctl/golden_gate.h"
#include "report/json.h"

static enum exit_status run(struct ctl *ctl)
{
    struct golden_settings settings = GOLDEN_DEFAULTS;
    struct golden_options gate_options = golden_options_for(&settings);
    const char *diff_path = NULL;
    const struct cli_option options[] = {
        {"diff", "OUT.png", option_text, &diff_path, "on failure, draw expected, actual and difference here"},
        {NULL},
    };
    struct golden_result result;
    if (ctl_parse(ctl, gate_options.table, options) ||
        golden_compare_files(ctl->operands.words[0], ctl->operands.words[1], &settings, diff_path, &result,
                             &ctl->err))
        return EXIT_ERROR;

    if (ctl->json) {
        json_print(golden_json(&result));
    } else {
        golden_print(stdout, &result);
        if (result.verdict != PARITY_PASS && !diff_path)
            puts("Add --diff OUT.png to see the difference.");
    }
    return result.verdict == PARITY_PASS ? EXIT_PASS : EXIT_FAIL;
}

const struct command command_golden = {
    "golden",
    "EXPECTED ACTUAL [--tier family|lockdown|exact] [--diff OUT.png]",
    "compare a deterministic picture with its golden",
    "Compares two PNG, EXR or PFM pictures as they would be displayed. No daemon is needed.\n\n"
    "  family     it looks the same: SSIM >= 0.998, and every pixel's delta E (CIE 1976) < 1\n"
    "  lockdown   only rounding changed: SSIM >= 0.9999, and no channel differs by more than 1 in 255\n"
    "  exact      every value that is judged is equal\n\n"
    "A change in alpha, or a NaN or Inf, fails in every tier. A threshold given below replaces\n"
    "the tier's own, or adds to them. Exit status: 0 pass, 1 fail, 2 error.",
    2,
    2,
    run,
};
