#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "report/result.h"
#include "report/words.h"
#include "stats/running.h"

#define TEXT_WIDTH 66 /* so that a row fits 80 columns */
#define SLOW_CONVERGENCE (-0.25)
#define PUSHES_TO_TELL 16
#define CONVERGED_NOISE 1e-3
#define STALL_INTERVALS 5 /* usual gaps between pushes */
#define LEAST_STALL_SECONDS 3.0
#define FIRST_STALL_SECONDS 60.0 /* before the usual gap is known */

void print_row(FILE *out, const char *colour, const struct palette *palette, const char *label,
               const char *format, ...)
{
    char text[2048];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    for (const char *rest = text; *rest; label = "") {
        size_t length = strlen(rest);
        if (length > TEXT_WIDTH) {
            const char *space = memrchr(rest, ' ', TEXT_WIDTH + 1);
            length = space ? (size_t)(space - rest) : strcspn(rest, " ");
        }
        fprintf(out, "  %s%-*s%s %.*s\n", colour, LABEL_WIDTH, label, palette->reset, (int)length, rest);
        rest += length + strspn(rest + length, " ");
    }
}

bool status_stopped_converging(const parity_status *status)
{
    return status->batches >= PUSHES_TO_TELL && status->convergence > SLOW_CONVERGENCE &&
           status->noise > CONVERGED_NOISE;
}

double status_seconds_until_stall(const parity_status *status)
{
    double gap = (double)status->samples / (double)status->batches / status->rate;
    if (isnan(status->idle_seconds))
        return INFINITY;
    return (isnan(gap) ? FIRST_STALL_SECONDS : MAX(LEAST_STALL_SECONDS, STALL_INTERVALS * gap)) -
           status->idle_seconds;
}

static struct sentence add_trouble(struct troubles *troubles, const char *label, bool fails)
{
    struct trouble *trouble = &troubles->items[troubles->count++];
    *trouble = (struct trouble){label, fails};
    return SENTENCE_IN(trouble->text);
}

struct troubles status_troubles(const parity_status *status)
{
    struct troubles found = {0};
    if (status->nonfinite)
        say(add_trouble(&found, "NaN or Inf", true), "%" PRIu64 " push%s refused, so every verdict is a fail",
            status->nonfinite, status->nonfinite == 1 ? "" : "es");
    if (status->torn)
        say(add_trouble(&found, "torn", true),
            "%" PRIu64 " shared buffers changed while being read, so every verdict is a fail", status->torn);
    if (status->running_averages)
        say(add_trouble(&found, "warning", false), "its pushes " RUNNING_AVERAGES_ADVICE);
    if (status->repeated)
        say(add_trouble(&found, "warning", false),
            "an earlier frame is repeated by %" PRIu64
            " of the pushes: the same seed twice, unless the scene is noise-free",
            status->repeated);
    if (status->reloads)
        say(add_trouble(&found, "warning", false),
            "parityd is short of memory, and has evicted this job to disk and read it back %" PRIu64
            " time%s; raise its --memory-limit, or use fewer jobs at once",
            status->reloads, status->reloads == 1 ? "" : "s");
    if (status_stopped_converging(status))
        say(add_trouble(&found, "warning", false),
            "it has stopped converging: fireflies keep arriving, or the picture is drifting");
    return found;
}

static void print_trouble(FILE *out, const struct palette *palette, const parity_status *status)
{
    struct troubles found = status_troubles(status);
    for (const struct trouble *trouble = found.items; trouble < found.items + found.count; trouble++)
        print_row(out, trouble->fails ? palette->bad : palette->caution, palette, trouble->label, "%s",
                  trouble->text);
}

static void print_pushes(FILE *out, const struct palette *palette, const parity_status *status)
{
    const char *dim = palette->dim;
    print_row(out, dim, palette, "samples", "%" PRIu64 " per pixel, in %" PRIu64 " %s", status->samples,
              status->batches,
              status->kind == PARITY_SUMS ? (status->batches == 1 ? "push of sums" : "pushes of sums")
                                          : (status->batches == 1 ? "batch" : "batches"));
    print_row(out, dim, palette, "sources", "%" PRIu64, status->sources);
    if (isnan(status->rate))
        print_row(out, dim, palette, "rate", "not known yet");
    else
        print_row(out, dim, palette, "rate", "%s spp/s", number(status->rate, 3).text);
    if (status->timed && status->timed == status->batches)
        print_row(out, dim, palette, "CPU time", "%s s, or %s s for each sample per pixel",
                  number(status->seconds, 3).text, number(status->seconds / (double)status->samples, 3).text);
    else if (status->timed)
        print_row(out, dim, palette, "CPU time",
                  "%s s in %" PRIu64 " of the pushes; an efficiency needs the time of every one",
                  number(status->seconds, 3).text, status->timed);
}

static void print_mean(FILE *out, const struct palette *palette, const parity_status *status)
{
    struct figure first = number(status->mean[0], 6), second = number(status->mean[1], 6),
                  third = number(status->mean[2], 6);
    if (!status->layer[0] || (strcmp(status->layer, PLAIN_LAYER) == 0 && status->channels >= PLANE_CHANNELS))
        print_row(out, palette->dim, palette, "mean", "R %s   G %s   B %s", first.text, second.text,
                  third.text);
    else if (status->mean[0] == status->mean[1] && status->mean[1] == status->mean[2])
        print_row(out, palette->dim, palette, "mean", "%s in %s", first.text, status->layer);
    else
        print_row(out, palette->dim, palette, "mean", "%s   %s   %s in %s", first.text, second.text,
                  third.text, status->layer);
}

void status_print(FILE *out, const struct palette *palette, const parity_status *status)
{
    const char *dim = palette->dim;
    fprintf(out, "%s%s%s%s\n", palette->bold, status->job, palette->reset, status->sealed ? " (sealed)" : "");
    print_row(out, dim, palette, "size", "%ux%u", status->width, status->height);
    /* Only a finished picture knows its noise from one batch. */
    if (status->kind == PARITY_BATCHES && status->batches == 1 && !isnan(status->noise))
        print_row(out, dim, palette, "samples", "%" PRIu64 " per pixel, in a finished picture",
                  status->samples);
    else
        print_pushes(out, palette, status);
    if (status->batches)
        print_mean(out, palette, status);
    if (isnan(status->noise))
        print_row(out, dim, palette, "noise", "not known yet");
    else if (status->running_averages)
        print_row(out, dim, palette, "noise", "well over the %s per pixel that it seems",
                  percent(status->noise).text);
    else if (isnan(status->convergence))
        print_row(out, dim, palette, "noise", "%s per pixel", percent(status->noise).text);
    else
        print_row(out, dim, palette, "noise", "%s per pixel, falling as n^%.2f (ideal 1/√n is n^-0.50)",
                  percent(status->noise).text, status->convergence);
    if (!isnan(status->idle_seconds))
        print_row(out, dim, palette, "last push", "%s ago", duration(status->idle_seconds).text);
    print_trouble(out, palette, status);
}

void status_print_heading(FILE *out, const struct palette *palette, int name_width)
{
    fprintf(out, "%s%-*s  %11s  %8s  %8s  %8s  %10s%s\n", palette->dim, name_width, "JOB", "SIZE", "PUSHES",
            "SPP", "NOISE", "LAST PUSH", palette->reset);
}

void status_print_row(FILE *out, const parity_status *status, int name_width)
{
    char size[24];
    snprintf(size, sizeof size, "%ux%u", status->width, status->height);
    fprintf(out, "%-*s  %11s  %8" PRIu64 "  %8" PRIu64 "  %8s  %10s%s%s%s%s%s\n", name_width, status->job,
            size, status->batches, status->samples, isnan(status->noise) ? "-" : percent(status->noise).text,
            duration(status->idle_seconds).text, status->sealed ? "  sealed" : "",
            status->nonfinite ? "  NaN" : "", status->torn ? "  torn" : "",
            status->running_averages ? "  running averages" : "", status->reloads ? "  reloaded" : "");
}
