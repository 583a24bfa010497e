#include "client/ctl/judge.h"

const struct command command_compare = {
    "compare",
    "REF TEST [OPTION]...",
    "do two renderers converge to the same picture?",
    "REF and TEST are jobs, .parity files, folders of EXR, PFM or TIFF batches, or exports. A path has a\n"
    "slash or ends in .parity; with paths alone no daemon is needed.\n\n"
    "REF may also be one converged picture. Its noise comes from its sample count, recorded or given\n"
    "by --ref-samples, from --ref-variance or a NAME_var.exr beside it, or is none with --ref-exact.\n\n"
    "The block method (the default) is for one look at finished renders. The sequential method stays\n"
    "honest however often you look, and says undecided (exit 3) until it can tell. The regression method\n"
    "is the same for one renderer before and after a change: fireflies do not slow it, and a change of\n"
    "noise fails it too.",
    2,
    2,
    judge_command,
};
