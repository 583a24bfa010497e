/* A farm's directory, which is all that its processes share. Each shard is one file under a fixed name, so
 * however often it is rendered, it counts once. */
#ifndef PARITY_FARM_DIRECTORY_H
#define PARITY_FARM_DIRECTORY_H

#include <jansson.h>

#include "base/stated_limits.h"
#include "client/ctl/launch/option_tables.h"

#define MERGED_FILE "merged.parity"
#define MERGE_LOG "merge.log"
#define OUTCOME_FILE "outcome.json"

struct directory {
    const char *path; /* absolute, once opened */
    uint32_t shards;
    struct arena arena; /* holds every path */
};

/* --shards and --out. */
const struct cli_option *directory_options(struct directory *directory);
/* Checks those options. Touches no file. */
int directory_open(struct directory *directory, struct error *err);
int directory_create(struct directory *directory, struct error *err);

const char *directory_file(struct directory *directory, const char *name);
const char *shard_file(struct directory *directory, uint32_t shard, const char *suffix);

/* Which shards have a file, past directory->shards too. */
struct survey {
    bool saved[LIMIT_SHARDS];
    uint32_t wanted, beyond; /* how many, below and from directory->shards */
};

#define SURVEY_NAMES false
#define SURVEY_HEADERS true /* a file that is cut short, or is no state file, does not count */
void directory_survey(struct directory *directory, bool headers, struct survey *survey);

/* Renames a shard's file so that it counts as missing. */
void shard_set_aside(struct directory *directory, uint32_t shard);
/* Takes away the last merge's results, which no longer stand for the shards. */
int directory_retire_merge(struct directory *directory, struct error *err);
/* Removes what tasks left when they were killed while saving. */
void directory_sweep(struct directory *directory);

/* *record is NULL if the file is not there, and otherwise the caller's. */
int record_read(const char *path, json_t **record, struct error *err);

#endif
