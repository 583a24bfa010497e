#include "client/ctl/watch_view.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/layers.h"
#include "report/json.h"
#include "report/result.h"

#define BAR_WIDTH 20

static bool has_status(const struct watched *watched)
{
    return watched->missing != watched->test;
}

/* The share of the samples that the target noise takes, if noise goes on falling as 1/sqrt(n). */
static double target_progress(const struct watched *watched)
{
    double ratio = watched->target_noise / watched->status.noise;
    return watched->target_noise > 0 && !watched->status.running_averages ? (ratio >= 1 ? 1 : ratio * ratio)
                                                                          : NAN;
}

static double seconds_to_target(const struct watched *watched)
{
    return (1 / target_progress(watched) - 1) * (double)watched->status.samples / watched->status.rate;
}

static void print_json(const struct watched *watched)
{
    json_t *object =
        watched->has_result ? result_json(&watched->result) : json_pack("{ss}", "verdict", "undecided");
    if (has_status(watched) && !watched->has_result) {
        json_decref(object);
        object = status_json(&watched->status);
    }
    if (has_status(watched))
        json_object_set_new(object, "status", status_json(&watched->status));
    json_object_set_new(object, "waiting_for", json_text(watched->missing));
    json_object_set_new(object, "elapsed", json_real(watched->elapsed));
    json_object_set_new(object, "stalled", json_boolean(watched->stalled));
    json_object_set_new(object, "seconds_to_target", json_number_or_null(seconds_to_target(watched)));
    json_object_set_new(object, "end", json_text(watched->ending));
    json_print(object);
}

/* The summary names only the furthest from a pass. */
static void print_awaited(const parity_result *result)
{
    struct name_run awaited = {0};
    for (uint32_t i = 1; result->verdict == PARITY_UNDECIDED && i < result->layer_count; i++)
        if (result->layers[i].required && result->layers[i].verdict == PARITY_UNDECIDED)
            name_run_add(&awaited, result->layers[i].name);
    if (awaited.count)
        printf("; also awaited: %s", awaited.text);
}

static void print_line(const struct watched *watched)
{
    const parity_status *status = &watched->status;
    printf("%7.1f s  ", watched->elapsed);
    if (watched->missing) {
        printf("waiting for %s\n", watched->missing);
        return;
    }
    printf("%s: %" PRIu64 " spp, noise %s", watched->test, status->samples, percent(status->noise).text);
    if (watched->main_layer[0])
        printf(" in %s", watched->main_layer);
    if (isfinite(seconds_to_target(watched)))
        printf(", target in %s", duration(seconds_to_target(watched)).text);
    if (watched->has_result) {
        printf("; %s: %s", verdict_name(watched->result.verdict), watched->result.summary);
        print_awaited(&watched->result);
    }
    if (watched->stalled)
        printf("; warning: stalled, with no push for %s", duration(status->idle_seconds).text);
    if (status->running_averages && !watched->has_result)
        printf("; warning: its pushes look like running averages");
    if (status_stopped_converging(status))
        printf("; warning: it has stopped converging");
    putchar('\n');
}

static void print_progress(FILE *out, const struct palette *palette, const char *label, double share,
                           const char *goal, double seconds)
{
    char bar[BAR_WIDTH + 1] = {0};
    for (int i = 0; i < BAR_WIDTH; i++)
        bar[i] = i + 0.5 < share * BAR_WIDTH ? '#' : '.';
    print_row(out, palette->dim, palette, label, "[%s] %s%s%s", bar, goal, seconds > 0 ? " in about " : "",
              seconds > 0 ? duration(seconds).text : "");
}

static const char *ending_words(const char *ending)
{
    return strcmp(ending, "timeout") == 0  ? "timed out"
           : strcmp(ending, "target") == 0 ? "reached the target noise"
                                           : "the noise of running averages cannot be measured; gave up";
}

static void print_screen(FILE *out, const struct palette *palette, const struct watched *watched)
{
    if (has_status(watched)) {
        status_print(out, palette, &watched->status);
        if (watched->main_layer[0])
            print_row(out, palette->dim, palette, "layers", "%u; the mean and noise are of %s",
                      watched->status.layers, watched->main_layer);
        if (watched->target_noise > 0 && !watched->status.running_averages)
            print_progress(out, palette, "target", target_progress(watched),
                           percent(watched->target_noise).text, seconds_to_target(watched));
        if (watched->has_result && watched->result.verdict == PARITY_UNDECIDED)
            print_progress(out, palette, "progress", 1 / watched->result.work_factor, "a verdict",
                           watched->result.seconds_needed);
        if (watched->stalled)
            print_row(out, palette->caution, palette, "warning", "stalled: is the renderer still running?");
    }
    if (watched->missing)
        fprintf(out, "waiting for %s%s%s (%s)\n", palette->bold, watched->missing, palette->reset,
                duration(watched->elapsed).text);
    if (watched->has_result)
        result_print(out, palette, &watched->result, watched->ref, watched->test, watched->verbose);
    if (watched->ending && strcmp(watched->ending, "verdict") != 0)
        fprintf(out, "%s after %s\n", ending_words(watched->ending), duration(watched->elapsed).text);
}

/* Going back up works only if nothing wrapped or scrolled away, so all but the last view are cut to fit. */
static void redraw(struct watch_view *view, const struct watched *watched)
{
    char *text = NULL;
    size_t size = 0;
    FILE *screen = open_memstream(&text, &size);
    if (!screen)
        return;
    print_screen(screen, palette_for(stdout), watched);
    fclose(screen);

    struct winsize window = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
    int most = window.ws_row > 1 ? window.ws_row - 1 : 23;
    if (view->lines > 0)
        printf("\033[%dA\r", view->lines);
    view->lines = 0;
    if (watched->ending) {
        /* Erasing from the top left corner would make tmux keep the old view in its history. */
        printf("\033[K\n\033[J\033[A%s", text);
    } else {
        fputs("\033[?7l", stdout);
        for (char *rest = text, *line; view->lines < most && (line = strsep(&rest, "\n")) && rest;
             view->lines++)
            printf("\033[K%s\n", line);
        fputs("\033[J\033[?7h", stdout);
    }
    free(text);
}

void watch_view_show(struct watch_view *view, const struct watched *watched)
{
    if (view->json)
        print_json(watched);
    else if (view->live)
        redraw(view, watched);
    else if (watched->ending)
        print_screen(stdout, palette_for(stdout), watched);
    else
        print_line(watched);
    fflush(stdout);
}
