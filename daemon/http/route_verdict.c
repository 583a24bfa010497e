/* A pair's or a furnace's verdict, its past, and two planes over the blocks: z, and the relative difference.
 */
#include "cli/question_flags.h"
#include "daemon/http/snapshot.h"
#include "report/answer.h"
#include "report/json.h"
#include "report/result.h"
#include "stats/result.h"
#include "stats/sequential.h"

static struct snapshot_size measure(const parity_question *question, const parity_status *test)
{
    struct level blocks = query_blocks(question, test->width, test->height);
    return (struct snapshot_size){2 * (3 * (size_t)blocks.columns * blocks.rows),
                                  query_workspace_bytes(question, test->width, test->height)};
}

static json_t *rgb_json(const double rgb[3])
{
    return json_pack("[ooo]", json_number_or_null(rgb[0]), json_number_or_null(rgb[1]),
                     json_number_or_null(rgb[2]));
}

/* The test as it was, against the reference as it is: which of them was rendered first does not matter. */
static json_t *past_json(const struct query *query, struct judged_planes planes)
{
    const struct ledger *test = &query->test->ledger, *ref = query->ref ? &query->ref->ledger : NULL;
    json_t *past = json_array();
    /* A ledger follows only its job's first plane. */
    if (planes.test != query->test->planes ||
        (ref && (planes.ref != query->ref->planes || ref->milestone_count == 0)))
        return past;
    const struct milestone *now = ref ? &ref->milestones[ref->milestone_count - 1] : NULL;
    const double *truth = now ? now->mean : query->question->expected;
    for (const struct milestone *then = test->milestones; then < test->milestones + test->milestone_count;
         then++) {
        double difference[3], bound[3];
        for (size_t c = 0; c < 3; c++) {
            double unit = difference_unit(truth[c], then->mean[c]);
            difference[c] = (then->mean[c] - truth[c]) / unit;
            bound[c] = sequential_past_bound(query, now, then, c) / unit;
        }
        json_array_append_new(past, json_pack("{sIsoso}", "samples", (json_int_t)then->samples, "difference",
                                              rgb_json(difference), "bound", rgb_json(bound)));
    }
    return past;
}

static int take(const struct task *task, const parity_question *question, float *floats, void *workspace,
                json_t **head, struct error *err)
{
    struct query query = {question, task->other ? task->other->accumulator : NULL, task->job->accumulator,
                          workspace, floats};
    parity_result result = {.size = sizeof result};
    if (query_run(&query, &result, err))
        return err->code;
    const struct level *blocks = query.test->grid.levels;
    struct judged_planes planes = query_planes(&query, &result);
    size_t values = 3 * query.test->grid.blocks;
    for (size_t i = 0; i < values; i++) {
        double ref = planes.ref ? planes.ref->cells.mean[i] : question->expected[i % 3];
        double test = planes.test->cells.mean[i];
        floats[values + i] = (float)((test - ref) / difference_unit(ref, test));
    }
    *head = json_pack("{sososisisi}", "result", result_json(&result), "past", past_json(&query, planes),
                      "columns", blocks->columns, "rows", blocks->rows, "step", blocks->side);
    return PARITY_OK;
}

struct reading {
    const struct cli_option *const *known;
    struct error *err;
};

/* An unknown name is refused: ignoring it would give the verdict on another question. */
static enum MHD_Result read_argument(void *context, enum MHD_ValueKind kind, const char *name,
                                     const char *text)
{
    (void)kind;
    const struct reading *reading = context;
    const struct cli_option *argument = options_find(reading->known, name);
    if (!argument)
        error_set(reading->err, PARITY_EINVAL,
                  "a verdict takes only ref, test and the options of a question, not '%s'", name);
    else if (argument->parse(text ? text : "", argument->target, reading->err))
        error_prefix(reading->err, "%s", name);
    return reading->err->code ? MHD_NO : MHD_YES;
}

static int read_question(const struct exchange *exchange, parity_question *question,
                         struct layer_list *layers, struct error *err)
{
    const struct cli_option sides[] = {
        {"ref", NULL, option_text, &question->ref},
        {"test", NULL, option_text, &question->test},
        {NULL},
    };
    struct cli_option options[QUESTION_FIELDS_MAX];
    question_flags(question, layers, options);
    struct reading reading = {(const struct cli_option *const[]){sides, options, NULL}, err};
    MHD_get_connection_values(exchange->connection, MHD_GET_ARGUMENT_KIND, read_argument, &reading);
    if (!err->code && question->block != BLOCK_SIDE)
        return error_set(err, PARITY_EINVAL, "block must be %d here, the side of the reply's blocks",
                         BLOCK_SIDE);
    return err->code ? err->code : question_check(question, err);
}

enum MHD_Result route_verdict(const struct exchange *exchange)
{
    static const struct snapshot_type verdict_snapshot = {measure, take};
    parity_question question = PARITY_QUESTION_INIT;
    question.test = "";
    question.method = PARITY_SEQUENTIAL;
    struct layer_list layers;
    struct error err = {0};
    return read_question(exchange, &question, &layers, &err)
               ? reply_error(exchange, &err)
               : snapshot_start(exchange, &verdict_snapshot, &question);
}
