#include "client/ctl/launch/rounds.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/figures.h"
#include "client/ctl/launch/signals.h"
#include "report/notes.h"
#include "report/result.h"

/* A command hangs if it takes this many times as long as the slowest before it, and this long. */
#define HANG_FACTOR 20
#define LEAST_HANG_SECONDS 60.0
#define FIRST_HANG_SECONDS 3600.0
/* When time is up anyway, it takes less to tell a hang from a batch that was under way. */
#define LATE_HANG_FACTOR 5
#define LEAST_LATE_HANG_SECONDS 1.0
/* Times the reference's samples, beyond which a like test can narrow the bounds by only 3%. */
#define FUTILE_FACTOR 16

int option_extension(const char *text, void *target, struct error *err)
{
    const char *bare = text + (text[0] == '.');
    if (!bare[0] || bare[strspn(bare, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789")])
        return error_set(err, PARITY_EINVAL,
                         "expected the end of a file's name, such as exr or pfm, not '%s'", text);
    return option_text(bare, target, err);
}

int rounds_prepare(struct rounds *rounds, const struct renderer **unfit, struct error *err)
{
    rounds->ref.is_reference = true;
    struct renderer *const both[] = {&rounds->ref, &rounds->test};
    for (size_t i = 0; i < COUNT_OF(both); i++) {
        struct renderer *renderer = both[i];
        char *path = arena_format(&rounds->arena, "%s/%s.%s", rounds->folder,
                                  renderer->is_reference ? "reference" : "test", rounds->settings.extension);
        renderer->sides = rounds->sides;
        renderer->settings = rounds->files;
        *unfit = renderer;
        if (renderer->model.line && renderer_prepare(renderer, rounds->settings.seed, path, err))
            return err->code;
    }
    /* A batch that has no partner says nothing. */
    const struct accumulator *stored = rounds->ref.model.line ? NULL : rounds->sides->ref;
    if (stored && rounds->sides->question.paired)
        rounds->settings.most =
            MIN(rounds->settings.most, stored->weights.count - MIN(stored->weights.count, rounds->test.next));
    return PARITY_OK;
}

static bool has_more(const struct rounds *rounds, const struct renderer *renderer)
{
    return renderer->model.line && !(renderer->renders_once && rounds->planned > 0);
}

static bool is_due(const struct rounds *rounds, const struct renderer *renderer, const struct renderer *other)
{
    return has_more(rounds, renderer) && (renderer->renders_once || !has_more(rounds, other) ||
                                          other->renders_once || renderer->next <= other->next);
}

static void enqueue(struct rounds *rounds, struct renderer *renderer)
{
    struct batch *batch = renderer_next_batch(renderer);
    batch->renderer = renderer;
    *(rounds->first ? &rounds->last->next : &rounds->first) = batch;
    rounds->last = batch;
    rounds->unstarted = rounds->unstarted ? rounds->unstarted : batch;
    rounds->queued++;
}

static bool plan_round(struct rounds *rounds)
{
    bool ref = is_due(rounds, &rounds->ref, &rounds->test),
         test = is_due(rounds, &rounds->test, &rounds->ref);
    if (rounds->planned == rounds->settings.most || (!ref && !test))
        return false;
    if (ref)
        enqueue(rounds, &rounds->ref);
    if (test)
        enqueue(rounds, &rounds->test);
    rounds->last->ends_round = true;
    rounds->planned++;
    return true;
}

static double hang_seconds(const struct rounds *rounds, const struct renderer *renderer)
{
    if (rounds->settings.batch_timeout > 0)
        return rounds->settings.batch_timeout;
    return renderer->gathered ? MAX(LEAST_HANG_SECONDS, HANG_FACTOR * renderer->slowest) : FIRST_HANG_SECONDS;
}

static void give_up(const struct rounds *rounds, struct batch *batch, const char *option)
{
    batch_give_up(batch, arena_format(&batch->arena, "allow it with %s%s",
                                      rounds->files->files.in_suite ? "the key " : "--", option));
}

/* Polls those that run, and starts more. A slow batch holds back those after it, so that the pictures that
 * wait for their turn stay few. Returns how many are running. */
static size_t tend(struct rounds *rounds, struct process **running)
{
    size_t count = 0;
    bool failed = false;
    for (struct batch *batch = rounds->first; batch != rounds->unstarted; batch = batch->next) {
        if (batch_poll(batch) && batch->seconds > hang_seconds(rounds, batch->renderer))
            give_up(rounds, batch, "batch-timeout");
        if (launch_is_running(&batch->launch))
            running[count++] = &batch->launch.process;
        failed |= batch->err.code != PARITY_OK;
    }
    while (!failed && count < rounds->settings.jobs &&
           (rounds->unstarted || (rounds->queued < 2 * rounds->settings.jobs && plan_round(rounds)))) {
        struct batch *batch = rounds->unstarted;
        rounds->unstarted = batch->next;
        batch_start(batch);
        if (!(failed = batch->err.code))
            running[count++] = &batch->launch.process;
    }
    return count;
}

static enum news take_first(struct rounds *rounds)
{
    struct batch *batch = rounds->first, **latest = &rounds->latest[!batch->renderer->is_reference];
    rounds->first = batch->next;
    rounds->queued--;
    batch_destroy(*latest);
    *latest = batch;
    if (batch->err.code || renderer_gather(batch->renderer, batch, &batch->err)) {
        rounds->culprit = batch;
        rounds->ending = ENDING_ERROR;
        return NEWS_END;
    }
    rounds->done += batch->ends_round;
    if (batch->ends_round)
        rounds->asked = sides_question(rounds->sides);
    return batch->ends_round ? NEWS_BATCHES : NEWS_NONE;
}

static bool hangs_at_timeout(const struct rounds *rounds, const struct batch *batch)
{
    double usual =
        batch->renderer->gathered ? batch->renderer->slowest : MAX(rounds->ref.slowest, rounds->test.slowest);
    return launch_is_running(&batch->launch) && rounds->settings.batch_timeout == 0 &&
           batch->seconds >
               MAX(LATE_HANG_FACTOR * usual, MIN(LEAST_LATE_HANG_SECONDS, rounds->settings.timeout / 2));
}

static enum news await_round(void *context)
{
    struct rounds *rounds = context;
    struct process *running[LIMIT_RUN_JOBS];
    if (interruption()) {
        rounds->ending = ENDING_INTERRUPTED;
        return NEWS_END;
    }
    size_t count = tend(rounds, running);
    bool is_late = clock_monotonic() - rounds->started > rounds->settings.timeout;
    if (rounds->first && is_late && hangs_at_timeout(rounds, rounds->first)) {
        give_up(rounds, rounds->first, "timeout");
        return take_first(rounds);
    }
    if (!rounds->first || is_late) {
        rounds->ending = rounds->first ? ENDING_TIMEOUT : ENDING_BATCHES;
        return NEWS_END;
    }
    if (!launch_is_running(&rounds->first->launch))
        return take_first(rounds);
    processes_await(running, count, POLL_MILLISECONDS);
    return NEWS_NONE;
}

bool rounds_need_better_reference(const struct rounds *rounds)
{
    return rounds->has_result && rounds->result->work_on_both && !rounds->result->paired &&
           !rounds->ref.model.line;
}

static bool is_futile(const struct rounds *rounds)
{
    const parity_result *result = rounds->result;
    return rounds->settings.may_despair && rounds_need_better_reference(rounds) &&
           result->test_batches >= FUTILE_FACTOR * result->ref_batches &&
           result->test_samples >= FUTILE_FACTOR * result->ref_samples;
}

static bool review(void *context)
{
    struct rounds *rounds = context;
    rounds->elapsed = clock_monotonic() - rounds->started;
    rounds->has_result = rounds->inquiry.has_result;
    rounds->show(rounds->context);
    if (is_futile(rounds))
        rounds->ending = ENDING_REFERENCE;
    return !rounds->ending;
}

static void stop_all(struct rounds *rounds)
{
    for (struct batch *batch = rounds->first; batch; batch = batch->next)
        process_hang_up(&batch->launch.process);
    while (rounds->first) {
        struct batch *batch = rounds->first;
        rounds->first = batch->next;
        batch_destroy(batch);
    }
}

/* A round may have been cut in two, and the block method has its one look only at the count that was planned.
 */
static int ask_at_end(struct rounds *rounds, struct error *err)
{
    bool is_block = rounds->sides->question.method == PARITY_BLOCK;
    rounds->has_result = false;
    if (!rounds->result || (is_block && rounds->ending != ENDING_BATCHES))
        return PARITY_OK;
    rounds->asked = sides_question(rounds->sides);
    int code = inquiry_ask(&rounds->inquiry, err);
    rounds->has_result = !code;
    if (!code && rounds->result->verdict != PARITY_UNDECIDED)
        rounds->ending = ENDING_VERDICT;
    return code == PARITY_ETOOFEW || code == PARITY_ENOJOB ? PARITY_OK : code;
}

/* The folder is gone by the time that anyone reads of it. */
static void hide_folder(struct rounds *rounds, struct error *err)
{
    const char *folder = arena_format(&rounds->arena, "%s/", rounds->folder);
    text_rename_job(err->message, sizeof err->message, folder, "");
    notes_drop_folder(rounds->files->files.notes, folder);
}

int rounds_run(struct rounds *rounds, struct error *err)
{
    *err = (struct error){0};
    rounds->started = clock_monotonic();
    rounds->inquiry = (struct inquiry){.question = rounds->result ? &rounds->asked : NULL,
                                       .result = rounds->result,
                                       .context = rounds,
                                       .await = await_round,
                                       .review = review,
                                       .sides = rounds->sides};
    rounds->asked = rounds->sides->question;
    int code = inquiry_follow(&rounds->inquiry, err);
    stop_all(rounds);
    if (rounds->culprit) {
        code = (*err = rounds->culprit->err).code;
        error_format_prefix(err, "batch %u, with seed %u", rounds->culprit->number, rounds->culprit->seed);
    } else if (rounds->inquiry.decided) {
        rounds->ending = ENDING_VERDICT;
    } else if (!code) {
        code = ask_at_end(rounds, err);
    }
    if (code)
        rounds->ending = ENDING_ERROR;
    rounds->elapsed = clock_monotonic() - rounds->started;
    hide_folder(rounds, err);
    return code;
}

const char *rounds_ending_words(struct rounds *rounds)
{
    const char *batches =
        arena_format(&rounds->arena, "%" PRIu64 " batch%s", rounds->done, rounds->done == 1 ? "" : "es");
    if (rounds->ending == ENDING_REFERENCE)
        return arena_format(&rounds->arena, "gave up on so noisy a reference after %s", batches);
    if (rounds->ending == ENDING_TIMEOUT)
        return arena_format(&rounds->arena, "timed out after %g s, with %s", rounds->settings.timeout,
                            batches);
    return arena_format(&rounds->arena, "%s %s",
                        rounds->ending == ENDING_INTERRUPTED ? "interrupted after"
                        : rounds->ending == ENDING_BATCHES   ? "stopped at the limit of"
                                                             : "stopped after",
                        batches);
}

void rounds_finish(struct rounds *rounds)
{
    batch_destroy(rounds->latest[0]);
    batch_destroy(rounds->latest[1]);
    renderer_finish(&rounds->ref);
    renderer_finish(&rounds->test);
    arena_finish(&rounds->arena);
}
