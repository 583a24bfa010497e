/* A question's difference map, as `--map` draws it, over a window. */
#include "daemon/http/snapshot.h"
#include "report/answer.h"
#include "report/json.h"
#include "stats/difference_map.h"

static int read_arguments(const struct exchange *exchange, struct arguments *arguments, struct error *err)
{
    const struct cli_option own[] = {{"window", NULL, option_region, &arguments->window}, {NULL}};
    return arguments_read_question(exchange, arguments, own, err);
}

static struct snapshot_size measure(const struct arguments *arguments, const parity_status *test)
{
    struct level cells = window_cells_of(arguments, test->width, test->height).cells;
    size_t query_bytes = query_workspace_bytes(&arguments->question, test->width, test->height);
    return (struct snapshot_size){(size_t)cells.columns * cells.rows,
                                  MAX(query_bytes, difference_map_workspace_bytes())};
}

static int take(const struct task *task, const struct arguments *arguments, float *floats, void *workspace,
                json_t **head, struct error *err)
{
    struct query query = snapshot_query(task, arguments, workspace);
    query.verdict_only = true;
    parity_result result = {.size = sizeof result};
    if (query_run(&query, &result, err))
        return err->code;
    struct window_cells window = window_cells_of(arguments, result.width, result.height);
    struct difference_map map = {floats, window.cells.side, window.rect};
    if (difference_map_draw(&map, &query, &result, workspace, err))
        return err->code;
    *head = json_pack("{sosisbso}", "layer", json_text(result.layer), "first_channel", result.first_channel,
                      "absolute", map.absolute, "range", json_number_or_null(map.range));
    return window_cells_describe(&window, *head, err);
}

enum MHD_Result route_difference(const struct exchange *exchange)
{
    static const struct snapshot_type difference_snapshot = {read_arguments, measure, take};
    return snapshot_start(exchange, &difference_snapshot);
}
