/* parityctl gather: demands every shard, and merges them in order, holding two accumulators at a time. */
#include <inttypes.h>
#include <stdlib.h>

#include "client/ctl/farm/outcome.h"
#include "client/ctl/launch/files.h"
#include "report/terminal.h"
#include "store/state.h"

/* A shard's oldest and newest frames. Two equally long runs of frames that overlap share one of these. */
struct witness {
    uint64_t frames[2];
    bool known;
};

struct gathering {
    struct directory directory;
    bool allow_nonfinite;
    json_t *outcome;
    struct accumulator *merged;
    struct witness *witnesses; /* a merged ledger remembers only the latest shards' frames */
};

static int by_value(const void *a, const void *b)
{
    uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

/* Notes the first earlier shard that this one repeats, and returns whether there is one. */
static bool find_repeat(struct gathering *gathering, uint32_t shard, const struct ledger *ledger)
{
    uint64_t sorted[LEDGER_FINGERPRINTS];
    size_t count = ledger->fingerprint_count;
    if (count == 0)
        return false;
    gathering->witnesses[shard] =
        (struct witness){{ledger->fingerprints[0], ledger->fingerprints[count - 1]}, true};
    memcpy(sorted, ledger->fingerprints, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, by_value);
    for (uint32_t earlier = 0; earlier < shard; earlier++) {
        const struct witness *witness = &gathering->witnesses[earlier];
        for (size_t i = 0; witness->known && i < 2; i++) {
            if (bsearch(&witness->frames[i], sorted, count, sizeof *sorted, by_value)) {
                outcome_add_repeat(gathering->outcome, shard, earlier);
                return true;
            }
        }
    }
    return false;
}

static int read_shard(struct gathering *gathering, uint32_t shard, struct accumulator **part,
                      struct error *err)
{
    const char *path = shard_file(&gathering->directory, shard, STATE_SUFFIX);
    int code = state_read_path(path, part, err);
    if (!code && (*part)->weights.count == 0)
        code = error_set(err, PARITY_EFORMAT, "%s is empty", path);
    if (code == PARITY_EFORMAT) {
        shard_set_aside(&gathering->directory, shard);
        return error_prefix(err, "set aside");
    }
    if (!code && (*part)->incidents.nonfinite && !gathering->allow_nonfinite)
        return error_set(err, PARITY_ENONFINITE,
                         "%" PRIu64
                         " of its pushes held NaN or Inf (%s); mend the renderer and remove %s, or "
                         "merge the rest with --allow-nonfinite",
                         (*part)->incidents.nonfinite, (*part)->first_nonfinite, path);
    return code;
}

static int add_shard(struct gathering *gathering, uint32_t shard, struct error *err)
{
    struct accumulator *part = NULL, *merged = gathering->merged;
    int code = read_shard(gathering, shard, &part, err);
    if (!code) {
        bool repeats = find_repeat(gathering, shard, &part->ledger);
        if (!merged) {
            part->sealed = false;
            gathering->merged = part;
            return PARITY_OK;
        }
        uint64_t known_repeats = merged->incidents.repeated + part->incidents.repeated;
        code =
            accumulator_merge(merged, part, err) ? error_prefix(err, "does not fit the shards before it") : 0;
        /* So that every verdict on the merged file warns too. */
        if (repeats && merged->incidents.repeated == known_repeats)
            merged->incidents.repeated++;
    }
    accumulator_destroy(part);
    return code;
}

static int merge_shards(struct gathering *gathering, struct error *err)
{
    struct directory *directory = &gathering->directory;
    gathering->witnesses = arena_allocate(&directory->arena, directory->shards * sizeof(struct witness));
    for (uint32_t shard = 0; shard < directory->shards; shard++) {
        struct error problem;
        progress_show("merging shard %u of %u", shard + 1, directory->shards);
        if (add_shard(gathering, shard, &problem))
            outcome_add_problem(gathering->outcome, directory, shard, &problem);
    }
    progress_clear();
    if (outcome_failed(gathering->outcome))
        return PARITY_OK;

    parity_status status;
    const char *path = directory_file(directory, MERGED_FILE);
    if (state_write_path(gathering->merged, path, err))
        return err->code;
    accumulator_status(gathering->merged, &status);
    json_object_update_new(gathering->outcome,
                           json_pack("{sosIsIsI}", "path", json_text(path), "batches",
                                     (json_int_t)status.batches, "samples", (json_int_t)status.samples,
                                     "repeated", (json_int_t)status.repeated));
    return PARITY_OK;
}

static enum exit_status gather(struct ctl *ctl, struct gathering *gathering)
{
    struct directory *directory = &gathering->directory;
    struct survey survey;
    struct error trouble;
    if (directory_open(directory, &ctl->err) || directory_retire_merge(directory, &ctl->err))
        return EXIT_ERROR;
    directory_survey(directory, SURVEY_NAMES, &survey);
    json_t *outcome = gathering->outcome = outcome_create(directory);
    json_object_set_new(outcome, "left_out", json_integer(survey.beyond));
    outcome_add_missing(outcome, directory, &survey);
    if (!outcome_failed(outcome) && merge_shards(gathering, &trouble))
        outcome_set_error(outcome, &trouble);
    outcome_print_trouble(outcome);
    if (write_json_file(directory_file(directory, OUTCOME_FILE), outcome, &ctl->err))
        return EXIT_ERROR;
    return outcome_report(ctl, outcome);
}

static enum exit_status run(struct ctl *ctl)
{
    struct gathering gathering = {0};
    const struct cli_option more[] = {
        {"allow-nonfinite", NULL, option_bool, &gathering.allow_nonfinite,
         "merge shards that had NaN or Inf pushes refused"},
        {NULL},
    };
    enum exit_status status =
        ctl_parse(ctl, directory_options(&gathering.directory), more) ? EXIT_ERROR : gather(ctl, &gathering);
    json_decref(gathering.outcome);
    accumulator_destroy(gathering.merged);
    arena_finish(&gathering.directory.arena);
    return status;
}

const struct command command_gather = {
    "gather",
    "--shards N --out DIR",
    "merge a farm's shards, if all are there",
    "Merges shards 0 to N - 1 into DIR/merged.parity, and names any that rendered the same frames. If one\n"
    "is missing, empty or damaged, it names that and leaves no merged file.",
    0,
    0,
    run,
};
