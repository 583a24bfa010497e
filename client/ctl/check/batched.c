#include "client/ctl/check/batched.h"

#include <inttypes.h>

#include "base/clock.h"
#include "client/ctl/check/progress.h"
#include "client/ctl/check/reference.h"

struct batched {
    struct trial *trial;
    struct side_settings files;
    struct rounds rounds;
};

static void show(void *context)
{
    const struct batched *batched = context;
    const struct case_run *run = batched->trial->run;
    char note[48];
    snprintf(note, sizeof note, "%" PRIu64 " batches", batched->rounds.done);
    progress_note(run->progress, run->number, run->item->name, clock_monotonic() - run->started, note);
}

static bool read_reference(struct trial *trial)
{
    struct case_run *run = trial->run;
    struct error err;
    bool is_stored = run->item->stored && !run->blesses;
    if (!run->blesses && !reference_read(trial))
        return false;
    trial->sides.question = trial->asked.question;
    return !is_stored || !job_fetch(trial->client, trial->reference.job, &trial->sides.ref, &err) ||
           case_error(run, &err);
}

static void choose_commands(struct batched *batched)
{
    struct case_run *run = batched->trial->run;
    const char *own = batched->trial->settings->reference_command;
    struct launch test = *case_command(run, "command", run->item->command, NULL);
    if (!run->blesses)
        batched->rounds.test.model = test;
    if (run->blesses || (own && !run->item->stored))
        batched->rounds.ref.model = own ? *case_command(run, "reference-command", own, NULL) : test;
}

/* The report outlives the batch. */
static void record_command(struct case_run *run, const struct batch *batch)
{
    if (!batch)
        return;
    struct launch *launch = arena_copy(&run->arena, &batch->launch, sizeof *launch);
    const char **values = launch->known.values;
    values[PLACE_SEED] = arena_format(&run->arena, "%s", values[PLACE_SEED]);
    values[PLACE_BATCH] = arena_format(&run->arena, "%s", values[PLACE_BATCH]);
    values[PLACE_OUTPUT] = case_file(run, basename(values[PLACE_OUTPUT]));
    case_record_command(run, launch);
}

/* The rest of the gate works on jobs. */
static bool store(struct trial *trial, const struct feed *feed, const struct renderer *renderer,
                  const struct accumulator *side)
{
    struct error err;
    return !renderer->gathered || !side || !job_store(trial->client, feed->job, side, 0, &err) ||
           case_error(trial->run, &err);
}

static bool conclude(struct batched *batched, const struct error *err)
{
    struct trial *trial = batched->trial;
    struct case_run *run = trial->run;
    struct rounds *rounds = &batched->rounds;
    if (interruption() || !store(trial, &trial->reference, &rounds->ref, trial->sides.ref) ||
        !store(trial, &trial->test, &rounds->test, trial->sides.test))
        return false;
    trial->asked.question.layers = rounds->asked.layers;
    trial->asked.question.layer_count = rounds->asked.layer_count;
    if (rounds->culprit) {
        bool is_ours = err->code == PARITY_ENOMEM || err->code == PARITY_EINVAL || err->code == PARITY_EEXIST;
        run->report.timed_out = err->code == PARITY_ETIMEOUT;
        case_conclude(run, is_ours ? CASE_ERROR : CASE_FAIL, "%s", err->message);
        return case_was_cut_short(run) && trial->sides.test && trial->asked.question.method != PARITY_BLOCK;
    }
    if (err->code)
        return reference_blame(trial, err);
    if (run->blesses)
        return rounds->ending == ENDING_BATCHES ||
               case_conclude(run, CASE_ERROR, "not blessed: %s", rounds_ending_words(rounds));
    trial->inquiry.decided = rounds->has_result;
    trial->unfinished = arena_format(&run->arena, "%s", rounds_ending_words(rounds));
    return rounds->has_result ||
           case_conclude(run, CASE_UNDECIDED, "%s, too few to judge", trial->unfinished);
}

bool render_batches(struct trial *trial)
{
    struct case_run *run = trial->run;
    struct batched batched = {trial, trial->settings->sides};
    struct rounds *rounds = &batched.rounds;
    if (!read_reference(trial))
        return false;
    batched.files.files.notes = run->report.notes;
    *rounds = (struct rounds){trial->settings->rounds,
                              &batched.files,
                              &trial->sides,
                              .folder = run->folder,
                              .result = run->blesses ? NULL : &trial->result,
                              .show = show,
                              .context = &batched};
    rounds->settings.jobs = 1;
    rounds->settings.seed = run->item->seed;
    rounds->settings.timeout = run->item->timeout;
    choose_commands(&batched);
    const struct renderer *unfit;
    struct error err;
    if (!rounds_prepare(rounds, &unfit, &err))
        rounds_run(rounds, &err);
    record_command(run, rounds->latest[0]);
    record_command(run, rounds->latest[1]);
    bool has_batches = conclude(&batched, &err);
    rounds_finish(rounds);
    return has_batches;
}
