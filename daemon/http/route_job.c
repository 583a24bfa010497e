/* A job's status, its history, and the picture of its main layer's first plane. A large picture is thinned
 * rather than averaged: that reads a fraction of it, and what is shown stays real pixels with their real
 * noise. */
#include <math.h>

#include "daemon/http/snapshot.h"
#include "report/json.h"
#include "report/result.h"

#define VALUES 4 /* to a pixel: its mean, and the RMS of the three standard errors */

static struct level shown_pixels(const parity_status *status)
{
    return level_of_side(status->width, status->height,
                         (uint32_t)divide_up(MAX(status->width, status->height), LIMIT_HTTP_PICTURE_SIDE));
}

static struct snapshot_size measure(const parity_question *question, const parity_status *status)
{
    (void)question;
    struct level shown = shown_pixels(status);
    return (struct snapshot_size){VALUES * (size_t)shown.columns * shown.rows,
                                  2 * (3 * sizeof(double) * status->width)};
}

static json_t *history_json(const struct ledger *ledger)
{
    json_t *history = json_array();
    for (size_t i = 0; i < ledger->milestone_count; i++) {
        const struct milestone *then = &ledger->milestones[i];
        json_array_append_new(history, json_pack("{sIso}", "samples", (json_int_t)then->samples, "noise",
                                                 json_number_or_null(then->noise)));
    }
    return history;
}

static int take(const struct task *task, const parity_question *question, float *pixel, void *workspace,
                json_t **head, struct error *err)
{
    (void)err;
    const struct accumulator *accumulator = task->job->accumulator;
    parity_status status;
    accumulator_status(accumulator, &status);
    copy_text(status.job, sizeof status.job, question->test);
    struct level shown = shown_pixels(&status);
    double *mean = workspace, *m2 = mean + 3 * (size_t)status.width;
    double scale = pixel_variance_scale(accumulator) / 3;
    for (uint32_t y = 0; y < status.height; y += shown.side) {
        plane_get_row(accumulator->planes, y, mean, m2);
        for (size_t x = 0; x < status.width; x += shown.side, pixel += VALUES) {
            for (size_t c = 0; c < 3; c++)
                pixel[c] = (float)mean[3 * x + c];
            pixel[3] = (float)sqrt(MAX(m2[3 * x] + m2[3 * x + 1] + m2[3 * x + 2], 0) * scale);
        }
    }
    *head =
        json_pack("{sosososbsisisi}", "status", status_json(&status), "layer",
                  json_text(accumulator->layers->items->name), "history", history_json(&accumulator->ledger),
                  "stopped_converging", status_stopped_converging(&status), "columns", shown.columns, "rows",
                  shown.rows, "step", shown.side);
    return PARITY_OK;
}

enum MHD_Result route_job(const struct exchange *exchange)
{
    static const struct snapshot_type job_snapshot = {measure, take};
    const char *name = http_argument(exchange, "name");
    return snapshot_start(exchange, &job_snapshot, &(parity_question){.test = name ? name : ""});
}
