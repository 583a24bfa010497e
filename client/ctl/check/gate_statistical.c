/* compare and furnace: the command's batches must converge to a reference, or to a constant. */
#include <inttypes.h>
#include <math.h>

#include "base/util.h"
#include "client/ctl/check/gate.h"
#include "client/ctl/judge.h"
#include "client/ctl/launch/feed.h"
#include "client/ctl/launch/inquiry.h"
#include "client/ctl/launch/seeds.h"
#include "client/ctl/operand.h"
#include "client/ctl/question.h"
#include "report/notes.h"
#include "report/result.h"
#include "report/words.h"

struct statistical_settings {
    struct question_settings asked;
    struct file_settings files;
    const char *reference_command;
    uint64_t max_batches;
};

struct trial {
    struct case_run *run;
    const struct statistical_settings *settings;
    parity_client *client;
    struct question_settings asked;
    struct feed reference, test;
    parity_result result;
    struct inquiry inquiry; /* while the commands run */
};

static const struct cli_option *begin(struct suite_case *item, struct arena *arena, bool compares)
{
    struct statistical_settings *settings = item->settings = arena_allocate(arena, sizeof *settings);
    question_settings_init(&settings->asked);
    question_settings_omit(&settings->asked, compares ? "expected" : "paired");
    settings->files.typed_layers = (struct layer_list){&settings->files.layers, &settings->files.layer_count};
    const struct cli_option own[] = {
        {"output", "PATH", option_text, &item->output},
        {"spp", "", option_count, &settings->files.spp},
        {"layer", "", option_layer, &settings->files.typed_layers},
        {"max-batches", "", option_count, &settings->max_batches},
        {compares ? "reference" : NULL, "PATH", option_text, &item->stored},
        {"reference-command", "", option_text, &settings->reference_command},
        {NULL},
    };
    return OPTIONS_JOIN(arena, own, settings->asked.table);
}

static const struct cli_option *begin_compare(struct suite_case *item, struct arena *arena)
{
    return begin(item, arena, true);
}

static const struct cli_option *begin_furnace(struct suite_case *item, struct arena *arena)
{
    return begin(item, arena, false);
}

static int settle(struct suite_case *item, struct arena *arena, struct error *err)
{
    struct statistical_settings *settings = item->settings;
    bool compares = item->gate == &gate_compare;
    if (compares && !item->stored && !settings->reference_command)
        item->stored = arena_format(arena, "references/%s.parity", item->name);
    settings->files.warmup = item->warmup;
    settings->files.paired = settings->asked.question.paired;
    settings->files.in_suite = true;
    struct question_settings maskless = {settings->asked.question};
    return question_settings_complete(&maskless, compares ? "reference" : NULL, "test", err);
}

static bool succeeds(struct trial *trial, int code)
{
    struct error err;
    return !library_error(code, &err) || case_error(trial->run, &err);
}

static int ask(struct trial *trial, const parity_question *question)
{
    trial->result.size = sizeof trial->result;
    return parity_ask(trial->client, question, &trial->result);
}

/* A picture of another size is the command's fault. */
static bool is_answered(struct trial *trial, int code)
{
    if (code == PARITY_EMISMATCH)
        return case_conclude(trial->run, CASE_FAIL, "%s", parity_last_error());
    return succeeds(trial, code);
}

/* Waits a moment. Finishes the command once it has ended, or has streamed enough. */
static bool poll_feed(struct trial *trial, struct feed *feed)
{
    if (!launch_is_running(feed->launch))
        return true;
    uint64_t most = trial->settings->max_batches;
    bool ended = process_poll(&feed->launch->process, POLL_MILLISECONDS);
    struct error err;
    if (feed_count(feed, &err) && err.code != PARITY_ENOJOB)
        return case_error(trial->run, &err);
    return ended || (most && feed->batches >= most) ? case_finish_command(trial->run, feed->launch) : true;
}

static enum news await_batches(void *context)
{
    struct trial *trial = context;
    struct feed *reference = &trial->reference, *test = &trial->test;
    uint64_t before = reference->batches + test->batches;
    if (!poll_feed(trial, reference) || !poll_feed(trial, test) ||
        (!launch_is_running(reference->launch) && !launch_is_running(test->launch)))
        return NEWS_END;
    return reference->batches + test->batches > before ? NEWS_BATCHES : NEWS_NONE;
}

static bool has_time_left(void *context)
{
    struct trial *trial = context;
    char note[48];
    snprintf(note, sizeof note, "%" PRIu64 " batches",
             (trial->test.launch ? trial->test : trial->reference).batches);
    return trial->inquiry.decided ||
           case_may_go_on(trial->run, trial->reference.batches + trial->test.batches ? note : NULL);
}

static bool start(struct trial *trial, struct feed *feed, struct launch *launch, uint32_t seed)
{
    struct arena *arena = &trial->run->arena;
    struct error err;
    return (!feed_attach(feed, launch, seed, arena, &err) && !launch_start(launch, arena, &err)) ||
           case_error(trial->run, &err);
}

static bool start_reference(struct trial *trial)
{
    struct case_run *run = trial->run;
    const struct suite_case *item = run->item;
    const char *own = trial->settings->reference_command;
    struct launch *launch =
        case_command(run, own ? "reference-command" : "command", own ? own : item->command,
                     !own && item->output ? item->output : case_file(run, "reference"));
    return start(trial, &trial->reference, launch,
                 seed_of_reference(item->seed, trial->asked.question.paired));
}

static bool start_commands(struct trial *trial)
{
    struct case_run *run = trial->run;
    const struct suite_case *item = run->item;
    if (run->blesses)
        return start_reference(trial);
    if (item->stored && !succeeds(trial, parity_load(trial->client, trial->reference.job, item->stored,
                                                     PARITY_LOAD_TEMPORARY)))
        return false;
    if (!item->stored && trial->settings->reference_command && !start_reference(trial))
        return false;
    const char *output = item->output ? item->output : case_file(run, "test");
    return start(trial, &trial->test, case_command(run, "command", item->command, output), item->seed);
}

static bool collect(struct trial *trial, struct feed *feed, const struct file_settings *files)
{
    struct error err;
    int code = feed_collect(feed, files, case_was_cut_short(trial->run), &err);
    bool its_fault = code == PARITY_ENOJOB || code == PARITY_EFORMAT || code == PARITY_EMISMATCH;
    return !code || case_conclude(trial->run, its_fault ? CASE_FAIL : CASE_ERROR, "%s", err.message);
}

/* Returns whether there are batches to judge. */
static bool render(struct trial *trial)
{
    struct case_run *run = trial->run;
    struct error err;
    trial->inquiry = (struct inquiry){trial->client,  run->blesses ? NULL : &trial->asked.question,
                                      &trial->result, .context = trial,
                                      await_batches,  has_time_left};
    if (start_commands(trial))
        is_answered(trial, inquiry_follow(&trial->inquiry, &err));
    case_finish_command(run, trial->reference.launch);
    case_finish_command(run, trial->test.launch);
    bool well = !run->report.summary && !interruption();
    struct model model = {0};
    struct file_settings files = trial->settings->files;
    files.notes = trial->run->report.notes;
    files.model = &model;
    return (well || case_was_cut_short(trial->run)) && collect(trial, &trial->reference, &files) &&
           collect(trial, &trial->test, &files);
}

static const char *reference_name(const struct trial *trial)
{
    return trial->run->item->stored ? trial->run->item->stored : "reference-command";
}

/* The map has every batch, those that came while the commands were being stopped too. Its figures
 * replace the verdict's own, so that the two agree; the first verdict stands whatever they say. */
static int draw_map(struct trial *trial, struct error *err)
{
    parity_question question = trial->asked.question;
    const char *path = case_file(trial->run, "map.png");
    struct accumulator *reference = NULL, *test = NULL;
    parity_result result = {.size = sizeof result};
    question.ref = question.ref ? reference_name(trial) : NULL;
    question.test = "command";
    bool failed = (question.ref && job_fetch(trial->client, trial->reference.job, &reference, err)) ||
                  job_fetch(trial->client, trial->test.job, &test, err) ||
                  judge_here((struct query){&question, reference, test}, path, &result, err);
    accumulator_destroy(reference);
    accumulator_destroy(test);
    if (failed)
        return err->code;
    trial->run->report.picture = path;
    if (result.verdict == trial->result.verdict)
        trial->result = result;
    return PARITY_OK;
}

static void record_result(struct trial *trial)
{
    struct case_report *report = &trial->run->report;
    struct draft draft;
    FILE *out = draft_begin(&draft);
    struct error err;
    bool lacks_map =
        (trial->result.verdict != PARITY_PASS || case_was_cut_short(trial->run)) && draw_map(trial, &err);
    result_print(out, palette_for(out), &trial->result, reference_name(trial), "command");
    notes_print(out, report->notes);
    if (lacks_map)
        fprintf(out, "There is no heat map: %s\n", err.message);
    case_set_details(trial->run, draft_end(&draft, &trial->run->arena));
    report->result = result_json(&trial->result);
    if (json_array_size(report->notes))
        json_object_set(report->result, "notes", report->notes);
}

static void judge(struct trial *trial)
{
    static const enum case_status statuses[] = {
        [PARITY_PASS] = CASE_PASS, [PARITY_FAIL] = CASE_FAIL, [PARITY_UNDECIDED] = CASE_UNDECIDED};
    if (!trial->inquiry.decided && !is_answered(trial, ask(trial, &trial->asked.question)))
        return;
    const parity_result *result = &trial->result;
    record_result(trial);
    /* A log shows no details of a pass, and a warning may be why it passed. */
    const char *summary = result->summary;
    for (uint32_t i = 0; result->verdict == PARITY_PASS && i < result->warning_count; i++)
        summary = arena_format(&trial->run->arena, "%s; warning: %s", summary, result->warnings[i]);
    case_conclude(trial->run, statuses[result->verdict], "%s", summary);
}

/* A reference that no later run could be judged against must not replace one that can. */
static bool reference_is_fit(struct trial *trial)
{
    parity_status status = {.size = sizeof status};
    parity_question alone = trial->asked.question;
    if (!succeeds(trial, parity_get_status(trial->client, trial->reference.job, &status)))
        return false;
    if (status.nonfinite && !alone.allow_nonfinite)
        return case_conclude(trial->run, CASE_FAIL, "not blessed: %" PRIu64 " of its batches had NaN or Inf",
                             status.nonfinite);
    if (status.running_averages)
        return case_conclude(trial->run, CASE_ERROR, "not blessed: its batches " RUNNING_AVERAGES_ADVICE);
    alone.test = alone.ref;
    alone.ref = NULL;
    alone.paired = false;
    return succeeds(trial, ask(trial, &alone)) &&
           (!isnan(trial->result.lower[0]) ||
            case_conclude(trial->run, CASE_ERROR, "not blessed: %s", trial->result.summary));
}

/* NULL if the same batches were rendered again. The files differ even then, in their dates and sources. */
static const char *describe_change(struct trial *trial)
{
    struct case_run *run = trial->run;
    const parity_result *result = &trial->result;
    parity_question whole = PARITY_QUESTION_INIT;
    whole.ref = trial->test.job;
    whole.test = trial->reference.job;
    whole.allow_nonfinite = true;
    if (parity_load(trial->client, whole.ref, run->item->stored, PARITY_LOAD_TEMPORARY) || ask(trial, &whole))
        return arena_format(&run->arena, "%s", parity_last_error());
    bool can_pair = true;
    if (trial->asked.question.paired) {
        parity_question paired = whole;
        parity_result pairs = {.size = sizeof pairs};
        paired.method = PARITY_SEQUENTIAL;
        paired.paired = true;
        can_pair = !parity_ask(trial->client, &paired, &pairs) && pairs.pairs == pairs.test_batches;
    }
    if (can_pair && result->worst_z == 0 && result->ref_samples == result->test_samples &&
        result->ref_batches == result->test_batches)
        return NULL;
    return arena_format(&run->arena, "R G B by %+.2f%% %+.2f%% %+.2f%%; %" PRIu64 " spp, was %" PRIu64,
                        100 * result->difference[0], 100 * result->difference[1], 100 * result->difference[2],
                        result->test_samples, result->ref_samples);
}

static void bless(struct trial *trial)
{
    const char *fresh = case_file(trial->run, "reference.parity");
    if (reference_is_fit(trial) && succeeds(trial, parity_save(trial->client, trial->reference.job, fresh)))
        case_bless(trial->run, fresh, describe_change(trial));
}

static struct feed feed_for(struct trial *trial, const char *role)
{
    struct case_run *run = trial->run;
    return (struct feed){trial->client, run->socket,
                         arena_format(&run->arena, "%s-%zu", role, run->number + 1)};
}

static void run_trial(struct trial *trial)
{
    struct case_run *run = trial->run;
    struct error err;
    trial->reference = feed_for(trial, "reference");
    trial->test = feed_for(trial, "test");
    const char *reference = run->item->gate == &gate_compare ? trial->reference.job : NULL;
    if (question_settings_complete(&trial->asked, reference, trial->test.job, &err))
        case_error(run, &err);
    else if (render(trial))
        (run->blesses ? bless : judge)(trial);
    question_settings_finish(&trial->asked);
    /* The daemon serves the whole suite. Either job may not exist. */
    parity_drop(trial->client, trial->reference.job);
    parity_drop(trial->client, trial->test.job);
}

static void run_case(struct case_run *run)
{
    const struct statistical_settings *settings = run->item->settings;
    if (run->item->stored && !run->blesses && !case_stored_is_usable(run, "reference"))
        return;
    struct trial trial = {run, settings, .asked = {settings->asked.question, settings->asked.mask_path}};
    parity_options options = PARITY_OPTIONS_INIT;
    options.socket = run->socket;
    if (succeeds(&trial, parity_connect(&options, &trial.client)))
        run_trial(&trial);
    parity_close(trial.client);
}

const struct gate gate_compare = {"compare", .needs_daemon = true, .begin = begin_compare, .settle = settle,
                                  .run = run_case};
const struct gate gate_furnace = {"furnace", .needs_daemon = true, .begin = begin_furnace, .settle = settle,
                                  .run = run_case};
