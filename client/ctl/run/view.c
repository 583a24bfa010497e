#include "client/ctl/run/view.h"

#include <inttypes.h>
#include <math.h>

#include "report/command_log.h"
#include "report/notes.h"
#include "report/result.h"

#define REDRAW_SECONDS 0.1
#define LOG_SECONDS 30.0

static const char *const ending_names[] = {[ENDING_VERDICT] = "verdict",
                                           [ENDING_BATCHES] = "batches",
                                           [ENDING_REFERENCE] = "reference",
                                           [ENDING_TIMEOUT] = "timeout",
                                           [ENDING_INTERRUPTED] = "interrupted"};

static bool has_bounds(const struct rounds *rounds)
{
    return rounds->has_result && rounds->result->scale_count > 0;
}

static void print_bounds(FILE *out, const struct rounds *rounds)
{
    const parity_result *result = rounds->result;
    double lower = INFINITY, upper = -INFINITY, excess = 0;
    for (int c = 0; c < 3; c++) {
        lower = fmin(lower, result->lower[c]);
        upper = fmax(upper, result->upper[c]);
    }
    for (uint32_t i = 0; i < result->scale_count; i++)
        excess = fmax(excess, result->scales[i].excess);
    if (isfinite(upper - lower) && !result->absolute)
        fprintf(out, "  %s to %s", signed_percent(lower).text, signed_percent(upper).text);
    if (result->verdict != PARITY_UNDECIDED)
        return;
    if (isfinite(excess) && excess > 1)
        fprintf(out, "  %s times the tolerance", number(excess, 2).text);
    if (rounds_need_better_reference(rounds))
        fputs("; a pass needs a less noisy reference", out);
    else if (isfinite(result->batches_needed))
        fprintf(out, "; about %s more to pass", number(ceil(result->batches_needed), 2).text);
}

void run_view_progress(struct run_view *view, const struct rounds *rounds)
{
    bool live = is_terminal(stderr), has_doubled = has_bounds(rounds) && rounds->done >= 2 * view->doubled_at;
    if (rounds->elapsed < view->shown_at + (live ? REDRAW_SECONDS : LOG_SECONDS) && !has_doubled)
        return;
    *view = (struct run_view){has_doubled ? MAX(rounds->done, 1) : view->doubled_at, rounds->elapsed};
    struct arena arena = {0};
    struct draft draft;
    FILE *out = draft_begin(&draft);
    fprintf(out, "%4" PRIu64 " %-7s %6s", rounds->done, rounds->done == 1 ? "batch" : "batches",
            duration(rounds->elapsed).text);
    if (has_bounds(rounds))
        print_bounds(out, rounds);
    const char *line = draft_end(&draft, &arena);
    if (live)
        progress_show("%s", line);
    else
        fprintf(stderr, "%s\n", line);
    arena_finish(&arena);
}

static const char *lack_of_result(struct rounds *rounds)
{
    return arena_format(&rounds->arena, "%s, %s", rounds_ending_words(rounds),
                        rounds->asked.method == PARITY_BLOCK && rounds->ending != ENDING_BATCHES
                            ? "before the block method's one look"
                            : "too few to measure the noise");
}

static json_t *with_ending(json_t *object, const struct rounds *rounds)
{
    json_object_set_new(object, "end", json_string(ending_names[rounds->ending]));
    json_object_set_new(object, "elapsed", json_real(rounds->elapsed));
    json_object_set_new(object, "rendered",
                        json_pack("{sIsI}", "ref", (json_int_t)rounds->ref.gathered, "test",
                                  (json_int_t)rounds->test.gathered));
    return object;
}

static void print_outcome(const struct ctl *ctl, struct rounds *rounds)
{
    const struct palette *palette = palette_for(stdout);
    if (!rounds->has_result) {
        print_verdict_word(stdout, PARITY_UNDECIDED);
        printf("  %s\n", lack_of_result(rounds));
        return;
    }
    result_print(stdout, palette, rounds->result, rounds->asked.ref, rounds->asked.test, ctl->verbose);
    if (rounds->ending == ENDING_TIMEOUT)
        print_row(stdout, palette->dim, palette, "run", "%s", rounds_ending_words(rounds));
    else
        print_row(stdout, palette->dim, palette, "run", "%s, in %s", rounds_ending_words(rounds),
                  duration(rounds->elapsed).text);
}

enum exit_status run_view_result(struct ctl *ctl, struct rounds *rounds)
{
    progress_clear();
    if (ctl->json) {
        ctl_print_json(ctl, with_ending(rounds->has_result ? result_json(rounds->result)
                                                           : json_pack("{ssss}", "verdict", "undecided",
                                                                       "summary", lack_of_result(rounds)),
                                        rounds));
    } else {
        print_outcome(ctl, rounds);
        notes_print(stdout, ctl->notes);
        json_array_clear(ctl->notes);
    }
    return rounds->has_result ? (enum exit_status)rounds->result->verdict : EXIT_UNDECIDED;
}

enum exit_status run_view_reference(struct ctl *ctl, struct rounds *rounds, const char *path)
{
    uint64_t held = rounds->sides->ref ? rounds->sides->ref->weights.count : 0;
    progress_clear();
    ctl_done(ctl,
             with_ending(json_pack("{sosI}", "path", json_text(path), "batches", (json_int_t)held), rounds),
             "%s; %s holds %" PRIu64, rounds_ending_words(rounds), path, held);
    if (rounds->sides->ref && rounds->sides->ref->incidents.nonfinite)
        return EXIT_FAIL;
    return rounds->ending == ENDING_BATCHES ? EXIT_PASS : EXIT_UNDECIDED;
}

void run_view_culprit(struct ctl *ctl, struct rounds *rounds)
{
    struct batch *batch = rounds->culprit;
    const char **output = &batch->launch.known.values[PLACE_OUTPUT], *printed = batch->launch.process.output;
    *output = basename(*output); /* its folder is about to go */
    const char *command = launch_as_typed(&batch->launch, &batch->arena);
    progress_clear();
    fprintf(stderr, "parityctl: %s\nTo run it again:\n  %s\n", ctl->err.message, command);
    if (printed[0])
        fputs("The end of its output:\n", stderr);
    log_print(stderr, "  | ", log_tail(printed));
    if (ctl->json)
        json_print(json_pack("{sssosIsIsoso}", "error", error_name(ctl->err.code), "message",
                             json_text(ctl->err.message), "batch", (json_int_t)batch->number, "seed",
                             (json_int_t)batch->seed, "command", json_text(command), "output",
                             json_text(printed)));
    ctl->err.code = PARITY_OK;
}
