#include <math.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/names.h"
#include "base/util.h"
#include "client/ctl/launch/inquiry.h"
#include "client/ctl/question.h"
#include "client/ctl/sides.h"
#include "client/ctl/watch_view.h"
#include "report/result.h"

#define REDRAW_SECONDS 1.0 /* keeps the clocks on a terminal moving */
#define LEAST_PAUSE_SECONDS 0.02
#define LONGEST_PAUSE_SECONDS 3.0
#define REST_FACTOR 15 /* times as long as a question held its jobs */
#define RESTART_SECONDS 10.0
#define LONGEST_WAIT_SECONDS 3600.0
#define PUSHES_FOR_TARGET 4 /* fewer say little about noise */

struct watch {
    struct ctl *ctl;
    struct question_settings settings;
    struct side_settings files;
    struct sides sides; /* for its names of the layers, and an expected picture */
    bool has_question;
    char loaded_ref[RANDOM_NAME_BYTES + 16]; /* the temporary job of a reference that is a path */
    double timeout, started, status_at, idle_then;
    uint64_t token; /* of the last change */
    bool has_looked, changed;
    enum exit_status status;
    struct inquiry inquiry;
    struct watched watched;
    struct watch_view view;
};

/* The reference, or the expected picture. The job need not exist yet. */
static int read_reference(struct watch *watch)
{
    struct ctl *ctl = watch->ctl;
    parity_question *question = &watch->settings.question;
    struct layers layers;
    struct error unused;
    job_layers(ctl->client, question->test, &layers, &unused);
    watch->files.files.notes = ctl->notes;
    if (sides_read_reference(&watch->sides, question, &watch->files, &layers, &ctl->err))
        return ctl->err.code;
    question->layers = watch->sides.question.layers;
    question->layer_count = watch->sides.question.layer_count;
    return PARITY_OK;
}

static int load_reference(struct watch *watch)
{
    struct ctl *ctl = watch->ctl;
    char unique[RANDOM_NAME_BYTES];
    if (random_name(unique, &ctl->err))
        return ctl->err.code;
    snprintf(watch->loaded_ref, sizeof watch->loaded_ref, "reference-%.12s", unique);
    bool failed = read_reference(watch) || job_store(ctl->client, watch->loaded_ref, watch->sides.ref,
                                                     PARITY_LOAD_TEMPORARY, &ctl->err);
    sides_finish(&watch->sides);
    watch->settings.question.ref = watch->loaded_ref;
    return failed ? ctl->err.code : PARITY_OK;
}

static int prepare(struct watch *watch)
{
    struct ctl *ctl = watch->ctl;
    struct watched *watched = &watch->watched;
    parity_question *question = &watch->settings.question;
    question_settings_fix_method(&watch->settings, PARITY_SEQUENTIAL);
    question_settings_allow_picture(&watch->settings, &watch->files.expected_path);
    struct cli_option options[3 + REFERENCE_OPTIONS] = {
        {"timeout", "S", option_positive, &watch->timeout, "give up after this many seconds, with exit 3"},
        {"target-noise", "SHARE", option_share, &watched->target_noise,
         "stop at this noise, such as 0.01 or 1%"},
        verbose_option(&ctl->verbose),
    };
    reference_options(&watch->files.ref, options + 3);
    if (ctl_parse(ctl, options, watch->settings.table))
        return ctl->err.code;
    if (question->method == PARITY_BLOCK)
        return error_set(&ctl->err, PARITY_EINVAL,
                         "watch uses the sequential or the regression method: the block method raises false "
                         "alarms when asked again and again");
    watched->ref = ctl->operands.count > 1 ? ctl->operands.words[0] : NULL;
    watched->test = ctl->operands.words[ctl->operands.count - 1];
    watch->has_question = watched->ref || !isnan(question->expected[0]);
    if (!watch->has_question &&
        (question->tolerance > 0 || question->abs_tolerance > 0 || question->region.width ||
         watch->settings.mask_path || question->layer_count || question->all_layers))
        return error_set(&ctl->err, PARITY_EINVAL,
                         "a tolerance, region, mask or layer needs a question: give REF, or --expected");
    watched->verbose = ctl->verbose;
    watch->view = (struct watch_view){.json = ctl->json, .live = !ctl->json && is_terminal(stdout)};
    if (check_job_name(watched->test, &ctl->err) ||
        question_settings_complete(&watch->settings, watched->ref, watched->test, &ctl->err) ||
        sides_check(question, &watch->files, &ctl->err) || ctl_connect(ctl, NULL))
        return ctl->err.code;
    if (watch->files.expected_path)
        return read_reference(watch);
    return watched->ref && operand_is_path(watched->ref) ? load_reference(watch) : PARITY_OK;
}

static int note_main_layer(const parity_layer_status *layer, void *watched)
{
    copy_text(((struct watched *)watched)->main_layer, PARITY_LAYER_NAME_MAX + 1, layer->name);
    return true;
}

static int refresh_status(struct watch *watch)
{
    struct watched *watched = &watch->watched;
    watched->status.size = sizeof watched->status;
    watch->status_at = clock_monotonic();
    int code = parity_get_status(watch->ctl->client, watched->test, &watched->status);
    watched->missing = code == PARITY_ENOJOB ? watched->test : NULL;
    watch->idle_then = watched->status.idle_seconds;
    if (code || watched->status.layers < 2)
        watched->main_layer[0] = '\0';
    else if (!watched->main_layer[0])
        parity_list_layers(watch->ctl->client, watched->test, note_main_layer, watched);
    return watched->missing ? PARITY_OK : library_error(code, &watch->ctl->err);
}

static double seconds_until_stall(const struct watched *watched)
{
    return watched->missing ? INFINITY : status_seconds_until_stall(&watched->status);
}

/* Sets the ending, if this is it. */
static enum exit_status decide(struct watch *watch)
{
    struct watched *watched = &watch->watched;
    const parity_status *status = &watched->status;
    bool alone = !watch->has_question && !watched->missing;
    if (watch->inquiry.decided) {
        watched->ending = "verdict";
        return (enum exit_status)watched->result.verdict;
    }
    if (alone && ((status->nonfinite && !watch->settings.question.allow_nonfinite) || status->torn)) {
        watched->ending = "verdict";
        return EXIT_FAIL;
    }
    uint64_t observations = status->kind == PARITY_SUMS ? status->samples : status->batches;
    if (!watched->missing && watched->target_noise > 0 && observations >= PUSHES_FOR_TARGET &&
        status->noise <= watched->target_noise) {
        watched->ending = status->running_averages ? "running_averages" : "target";
        return alone && !status->running_averages ? EXIT_PASS : EXIT_UNDECIDED;
    }
    if (watched->elapsed >= watch->timeout)
        watched->ending = "timeout";
    return EXIT_UNDECIDED;
}

static uint32_t wait_ms(const struct watch *watch)
{
    const struct watched *watched = &watch->watched;
    double seconds =
        MIN(watch->timeout - watched->elapsed, watch->view.live ? REDRAW_SECONDS : LONGEST_WAIT_SECONDS);
    if (!watched->stalled)
        seconds = MIN(seconds, seconds_until_stall(watched));
    return (uint32_t)ceil(1000 * MAX(seconds, 0));
}

/* Sits out a restart of the daemon, unless the reference was on loan to it. */
static int await_change(const struct watch *watch, uint32_t timeout_ms, uint64_t *token)
{
    const parity_question *question = &watch->settings.question;
    int code;
    double gone_since = INFINITY;
    while ((code = parity_wait(watch->ctl->client, question->test, question->ref, timeout_ms, token)) ==
           PARITY_ECONNECT) {
        double now = clock_monotonic();
        gone_since = MIN(gone_since, now);
        if (watch->loaded_ref[0] || now - gone_since > RESTART_SECONDS ||
            now - watch->started > watch->timeout)
            break;
        timeout_ms = 0;
        usleep(100000);
    }
    return library_error(code, &watch->ctl->err);
}

static enum news await_batches(void *context)
{
    struct watch *watch = context;
    uint64_t before = watch->token;
    watch->status = EXIT_ERROR; /* until the review */
    if (await_change(watch, watch->has_looked ? wait_ms(watch) : 0, &watch->token))
        return NEWS_END;
    watch->changed = !watch->has_looked || watch->token != before;
    watch->has_looked = true;
    if (watch->changed && refresh_status(watch))
        return NEWS_END;
    return watch->changed && !watch->watched.missing ? NEWS_BATCHES : NEWS_NONE;
}

static bool review(void *context)
{
    struct watch *watch = context;
    struct watched *watched = &watch->watched;
    if (!watched->missing && watch->inquiry.code == PARITY_ENOJOB) {
        if (watch->loaded_ref[0])
            return !library_error(PARITY_ENOJOB, &watch->ctl->err);
        watched->missing = watched->ref ? watched->ref : watched->test;
    }
    double now = clock_monotonic();
    bool was_stalled = watched->stalled;
    watched->has_result = watch->has_question && !watched->missing && !watch->inquiry.code;
    if (watched->has_result && watch->loaded_ref[0])
        result_rename_job(&watched->result, watch->loaded_ref, watched->ref);
    watched->elapsed = now - watch->started;
    watched->status.idle_seconds = watch->idle_then + (now - watch->status_at);
    watched->stalled = seconds_until_stall(watched) <= 0;
    watch->status = decide(watch);
    if (watch->changed || watch->view.live || watched->ending || watched->stalled != was_stalled)
        watch_view_show(&watch->view, watched);
    /* A question holds its jobs, so leave most of their time to the renderers. */
    double pause = MIN(REST_FACTOR * (now - watch->status_at),
                       MIN(LONGEST_PAUSE_SECONDS, watch->timeout - watched->elapsed));
    if (watch->changed && !watched->ending)
        usleep((useconds_t)(1e6 * MAX(LEAST_PAUSE_SECONDS, pause)));
    return !watched->ending;
}

static enum exit_status follow(struct watch *watch)
{
    watch->started = clock_monotonic();
    watch->inquiry =
        (struct inquiry){watch->ctl->client,     watch->has_question ? &watch->settings.question : NULL,
                         &watch->watched.result, .context = watch,
                         await_batches,          review,
                         watch->sides.ref};
    return inquiry_follow(&watch->inquiry, &watch->ctl->err) ? EXIT_ERROR : watch->status;
}

static enum exit_status run(struct ctl *ctl)
{
    struct watch watch = {.ctl = ctl, .timeout = INFINITY};
    question_settings_init(&watch.settings);
    enum exit_status status = prepare(&watch) ? EXIT_ERROR : follow(&watch);
    if (status == EXIT_ERROR && watch.loaded_ref[0])
        text_rename_job(ctl->err.message, sizeof ctl->err.message, watch.loaded_ref, watch.watched.ref);
    sides_finish(&watch.sides);
    question_settings_finish(&watch.settings);
    return status;
}

const struct command command_watch = {
    "watch",
    "JOB [--target-noise SHARE]\nREF TEST [OPTION]...\nJOB --expected X|FILE [OPTION]...",
    "follow a render live, until there is a verdict",
    "Shows one job converging, a pair being compared, or a furnace, by the sequential method unless\n"
    "--method is regression. The jobs need not exist yet, and REF may be a .parity file, a folder or one\n"
    "picture.\n\n"
    "It exits 0 or 1 with the verdict as soon as there is one, 0 when one job alone reaches the target\n"
    "noise, and 3 at the timeout, when a question is still undecided at the target noise, or when it is\n"
    "running averages that seem to reach it.",
    1,
    2,
    run,
};
