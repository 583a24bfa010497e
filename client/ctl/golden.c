#include <errno.h>

#include "client/ctl/ctl.h"
#include "client/ctl/golden_alternatives.h"
#include "client/ctl/golden_folders.h"
#include "client/ctl/launch/files.h"

struct invocation {
    struct ctl *ctl;
    struct golden_request request;
    const char *expected, *actual, *diff_path;
    struct arena arena;
};

static enum exit_status judge_folders(struct invocation *call)
{
    struct ctl *ctl = call->ctl;
    struct golden_folders folders;
    if (call->diff_path && has_picture_extension(call->diff_path) && !is_folder(call->diff_path)) {
        error_format(&ctl->err, PARITY_EINVAL,
                     "two folders have a diff picture for each file; give --diff a folder, not %s",
                     call->diff_path);
        return EXIT_ERROR;
    }
    if (golden_compare_folders(call->expected, call->actual, &call->request, call->diff_path, &call->arena,
                               &folders, &ctl->err))
        return EXIT_ERROR;
    const struct golden_file *worst = golden_worst_file(&folders);
    if (ctl->json) {
        json_print(golden_folders_json(&folders));
    } else {
        golden_folders_print(stdout, &folders);
        if (worst->status == FILE_FAIL && !call->diff_path)
            puts("Add --diff FOLDER to see the differences.");
    }
    golden_folders_finish(&folders);
    return worst->status == FILE_PASS ? EXIT_PASS : worst->status == FILE_ERROR ? EXIT_ERROR : EXIT_FAIL;
}

static int compare_with_glob(struct invocation *call, struct golden_report *report, struct error *err)
{
    struct words found;
    if (is_folder(call->actual))
        return error_set(err, PARITY_EINVAL, "the goldens of a glob are for one picture, and %s is a folder",
                         call->actual);
    if (golden_find_alternatives(call->expected, call->actual, &call->arena, &found, err))
        return err->code;
    if (!found.count)
        return error_set(err, PARITY_EIO, "no golden matches %s", call->expected);
    return golden_compare_alternatives(&found, call->actual, &call->request, call->diff_path, &call->arena,
                                       report, err);
}

/* Beside a file, a folder stands for its file of that name. */
static int compare(struct invocation *call, struct golden_report *report, struct error *err)
{
    bool is_glob = is_missing(call->expected) && has_wildcard(call->expected);
    if (is_folder(call->expected))
        call->expected = path_in(call->expected, basename(call->actual), &call->arena);
    else if (is_folder(call->actual) && !is_glob)
        call->actual = path_in(call->actual, basename(call->expected), &call->arena);
    if (call->diff_path && is_folder(call->diff_path))
        call->diff_path = golden_diff_in(call->diff_path, basename(call->actual), &call->arena);
    if (is_glob)
        return compare_with_glob(call, report, err);
    return golden_compare_files(call->expected, call->actual, &call->request, call->diff_path, &call->arena,
                                report, err);
}

static enum exit_status judge_picture(struct invocation *call)
{
    struct golden_report report = {0};
    if (compare(call, &report, &call->ctl->err))
        return EXIT_ERROR;
    if (call->ctl->json) {
        json_print(golden_json(&report));
    } else {
        golden_print(stdout, &report);
        if (report.shown && golden_layer_fails(report.shown) && !call->diff_path)
            puts("Add --diff OUT.png to see the difference.");
    }
    return report.verdict == PARITY_PASS ? EXIT_PASS : EXIT_FAIL;
}

static int parse(struct invocation *call, struct error *err)
{
    const struct golden_settings *settings = &call->request.settings;
    const struct cli_option options[] = {
        {"diff", "OUT.png", option_text, &call->diff_path,
         "on failure, draw expected, actual and difference here; for folders, a folder"},
        {NULL},
    };
    if (ctl_parse(call->ctl, golden_options_for(&call->request, &call->arena), options))
        return err->code;
    if (!isnan(settings->ppd) && isnan(settings->limits[MEASURE_FLIP]))
        return error_set(err, PARITY_EINVAL, "--ppd is for FLIP, which only --max-flip measures");
    call->expected = call->ctl->operands.words[0];
    call->actual = call->ctl->operands.words[1];
    /* Else the message would be of a golden of that name. */
    if (is_folder(call->expected) && is_missing(call->actual))
        return error_set(err, PARITY_EIO, "%s: %s", call->actual, strerror(ENOENT));
    return PARITY_OK;
}

static enum exit_status run(struct ctl *ctl)
{
    struct invocation call = {ctl};
    enum exit_status status = EXIT_ERROR;
    if (!parse(&call, &ctl->err))
        status =
            is_folder(call.expected) && is_folder(call.actual) ? judge_folders(&call) : judge_picture(&call);
    arena_finish(&call.arena);
    return status;
}

const struct command command_golden = {
    "golden",
    "EXPECTED|'GLOB' ACTUAL [--tier family|lockdown|exact] [--diff OUT.png]",
    "compare a deterministic picture with its golden",
    "Compares two PNG, TIFF, EXR or PFM pictures as they would be displayed. No daemon is needed.\n"
    "Either may be a folder, or both. With a glob in quotes, any golden that matches passes.\n\n"
    "  family     it looks the same: SSIM >= 0.998, and every pixel's delta E (CIE 1976) < 1\n"
    "  lockdown   only rounding changed: SSIM >= 0.9999, and no channel differs by more than 1 in 255,\n"
    "             or than one step of a half float\n"
    "  exact      every value that is judged is equal\n\n"
    "A change in alpha, or a NaN or Inf, fails in every tier. A threshold given below replaces\n"
    "the tier's own, or adds to them. Without --tier, --max-flip, --max-abs-error and --max-rel-error\n"
    "take the tier's place. Exit status: 0 pass, 1 fail, 2 error.",
    2,
    2,
    run,
};
