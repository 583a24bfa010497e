#include "client/ctl/judge.h"

const struct command command_furnace = {
    "furnace",
    "TEST [--expected X|R,G,B] [OPTION]...",
    "is a scene as bright as it must be?",
    "Tests that every pixel converges to the expected value. TEST is a job, a .parity file or a folder\n"
    "of EXR or PFM batches (a path has a slash).\n\n"
    "The block method (the default) fails large noisy pictures by chance; use --method sequential there.",
    1,
    1,
    judge_command,
};
