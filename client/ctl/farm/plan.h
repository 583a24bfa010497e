/* What a directory's shards are rendered with. It is recorded there, so that later runs neither mix in
 * another picture nor reuse a seed. */
#ifndef PARITY_FARM_PLAN_H
#define PARITY_FARM_PLAN_H

#include "client/ctl/farm/directory.h"
#include "client/ctl/push_files.h"

struct plan {
    char **command;
    uint32_t seed;
    bool has_seed;              /* given, or settled */
    bool same_picture;          /* the user vouches for a command that differs from the recorded one */
    struct file_settings files; /* for a command that writes its batches */
    struct words file_options;  /* the same, as words to hand on */
};

/* With the directory's. */
const struct cli_option *plan_options(struct plan *plan, struct directory *directory);
int plan_take_command(struct plan *plan, const struct cli_operands *operands, struct error *err);

/* Refuses a plan that differs from the recorded one, and otherwise takes its seed. Writes nothing. */
int plan_check(struct plan *plan, struct directory *directory, struct error *err);
/* The same, but records the plan if there is none. Of processes that race to, all get the winner's. */
int plan_settle(struct plan *plan, struct directory *directory, struct error *err);
/* The same, for a directory that has no tasks. Until a shard is saved there is nothing to mix with, so any
 * plan is taken, and a mistyped command can simply be put right. */
int plan_replace(struct plan *plan, struct directory *directory, bool has_shards, struct error *err);
/* For a shard that was read from files: makes its file options part of the plan. Shards that were streamed
 * owe nothing to those, and can be asked about any of their layers. */
int plan_settle_reading(struct plan *plan, struct directory *directory, struct error *err);

#endif
