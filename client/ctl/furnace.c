#include "client/ctl/judge.h"

const struct command command_furnace = {
    "furnace",
    "TEST [--expected X|R,G,B|FILE] [OPTION]...",
    "is a scene as bright as it must be?",
    "Tests that every pixel converges to the expected value, or to an exact picture. TEST is a job, a\n"
    ".parity file, a folder of EXR, PFM or TIFF batches, an export, or with --exact one picture. A path has\n"
    "a slash.\n\n"
    "The block method (the default) fails large noisy pictures by chance; use --method sequential there.",
    1,
    1,
    judge_command,
};
