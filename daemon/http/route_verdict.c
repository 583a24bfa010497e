/* A pair's or a furnace's verdict, its past, and two planes over the blocks: z, and the relative difference.
 */
#include "daemon/http/snapshot.h"
#include "report/answer.h"
#include "report/cause_words.h"
#include "report/differences.h"
#include "report/json.h"
#include "report/result.h"
#include "stats/result.h"
#include "stats/sequential.h"

static int read_arguments(const struct exchange *exchange, struct arguments *arguments, struct error *err)
{
    const struct cli_option own[] = {{"for-page", NULL, option_bool, &arguments->for_page}, {NULL}};
    return arguments_read_question(exchange, arguments, own, err);
}

static struct snapshot_size measure(const struct arguments *arguments, const parity_status *test)
{
    const parity_question *question = &arguments->question;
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

/* Names it as the job's route does. */
static json_t *plane_json(const struct plane *plane)
{
    return plane ? json_pack("{sosi}", "layer", json_text(plane->job->layers->items[plane->layer].name),
                             "channel", plane->first)
                 : json_null();
}

/* What parityctl would print of each of the result's causes and layers. */
static json_t *words_json(const parity_result *result)
{
    json_t *causes = json_array(), *layers = json_array();
    for (uint32_t i = 0; i < result->cause_count; i++) {
        parity_line line = {0};
        say_cause(SENTENCE_IN(line.text), result, &result->causes[i]);
        json_array_append_new(causes, json_text(line.text));
    }
    for (const parity_layer_result *layer = result->layers; layer < result->layers + result->layer_count;
         layer++)
        json_array_append_new(layers, isnan(layer->difference) ? json_null()
                                                               : json_text(layer_difference(layer).text));
    return json_pack("{soso}", "causes", causes, "layers", layers);
}

static int take(const struct task *task, const struct arguments *arguments, float *floats, void *workspace,
                json_t **head, struct error *err)
{
    const parity_question *question = &arguments->question;
    struct query query = snapshot_query(task, arguments, workspace);
    query.z_map = floats;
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
    *head = json_pack("{sososos{soso}sisisi}", "result", result_json(&result), "words", words_json(&result),
                      "past", past_json(&query, planes), "planes", "ref", plane_json(planes.ref), "test",
                      plane_json(planes.test), "columns", blocks->columns, "rows", blocks->rows, "step",
                      blocks->side);
    return PARITY_OK;
}

enum MHD_Result route_verdict(const struct exchange *exchange)
{
    static const struct snapshot_type verdict_snapshot = {read_arguments, measure, take};
    return snapshot_start(exchange, &verdict_snapshot);
}
