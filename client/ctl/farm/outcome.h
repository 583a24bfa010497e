/* How a merge went, as the JSON object that gather leaves for farm and that both print. */
#ifndef PARITY_FARM_OUTCOME_H
#define PARITY_FARM_OUTCOME_H

#include "client/ctl/ctl.h"
#include "client/ctl/farm/directory.h"

/* The caller owns it. */
json_t *outcome_create(const struct directory *directory);

/* The first problem's code becomes the outcome's error. */
void outcome_add_problem(json_t *outcome, struct directory *directory, uint32_t shard,
                         const struct error *problem);
/* A problem for each shard that has no file, with the end of its log. */
void outcome_add_missing(json_t *outcome, struct directory *directory, const struct survey *survey);
void outcome_add_repeat(json_t *outcome, uint32_t shard, uint32_t earlier);
void outcome_set_error(json_t *outcome, const struct error *err);
bool outcome_failed(const json_t *outcome);

/* Problems and warnings, on stderr. */
void outcome_print_trouble(const json_t *outcome);
/* What follows those: the JSON object, or a line about the merged file. Returns the exit status. */
enum exit_status outcome_report(const struct ctl *ctl, json_t *outcome);

#endif
