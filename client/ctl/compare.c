#include "client/ctl/judge.h"

const struct command command_compare = {
    "compare",
    "REF TEST [OPTION]...",
    "do two renderers converge to the same picture?",
    "REF and TEST are jobs, .parity files or folders of EXR or PFM batches. A path has a slash or\n"
    "ends in .parity; with paths alone no daemon is needed.\n\n"
    "The block method (the default) is for one look at finished renders. The sequential method stays\n"
    "honest however often you look, and says undecided (exit 3) until it can tell.",
    2,
    2,
    judge_command,
};
