#include "daemon/http/arguments.h"

#include "stats/selection.h"

void arguments_init(struct arguments *arguments)
{
    *arguments = (struct arguments){PARITY_QUESTION_INIT};
    arguments->question.test = "";
    arguments->question.method = PARITY_SEQUENTIAL;
}

static int parse(const struct cli_option *option, const char *text, struct error *err)
{
    return option->parse(text, option->target, err) ? error_prefix(err, "%s", option->name) : PARITY_OK;
}

int arguments_read(const struct exchange *exchange, const struct cli_option *table, struct error *err)
{
    for (const struct cli_option *option = table; option->name; option++) {
        const char *text = http_argument(exchange, option->name);
        if (text && parse(option, text, err))
            return err->code;
    }
    return PARITY_OK;
}

struct strict_reading {
    const struct cli_option *const *known;
    struct error *err;
};

/* An unknown name is refused: ignoring it would give the verdict on another question. */
static enum MHD_Result read_strictly(void *context, enum MHD_ValueKind kind, const char *name,
                                     const char *text)
{
    (void)kind;
    const struct strict_reading *reading = context;
    const struct cli_option *option = options_find(reading->known, name);
    if (option)
        parse(option, text ? text : "", reading->err);
    else
        error_set(reading->err, PARITY_EINVAL,
                  "a verdict takes only ref, test and the options of a question, not '%s'", name);
    return reading->err->code ? MHD_NO : MHD_YES;
}

int arguments_read_question(const struct exchange *exchange, struct arguments *arguments,
                            const struct cli_option *own, struct error *err)
{
    parity_question *question = &arguments->question;
    const struct cli_option sides[] = {
        {"ref", NULL, option_text, &question->ref},
        {"test", NULL, option_text, &question->test},
        {NULL},
    };
    struct cli_option options[QUESTION_FIELDS_MAX];
    question_flags(question, &arguments->layers, options);
    struct strict_reading reading = {(const struct cli_option *const[]){sides, options, own, NULL}, err};
    MHD_get_connection_values(exchange->connection, MHD_GET_ARGUMENT_KIND, read_strictly, &reading);
    if (!err->code && question->block != BLOCK_SIDE)
        return error_set(err, PARITY_EINVAL, "block must be %d here, the side of the reply's blocks",
                         BLOCK_SIDE);
    return err->code ? err->code : question_check(question, err);
}

struct window_cells window_cells_of(const struct arguments *arguments, uint32_t width, uint32_t height)
{
    parity_rect rect = {0, 0, width, height};
    if (arguments->window.width)
        rect = rect_overlap(rect, arguments->window);
    size_t step = divide_up(MAX(rect.width, rect.height), LIMIT_HTTP_PICTURE_SIDE);
    return (struct window_cells){rect, level_of_side(rect.width, rect.height, (uint32_t)MAX(step, 1))};
}

int window_cells_describe(const struct window_cells *window, json_t *head, struct error *err)
{
    const parity_rect *rect = &window->rect;
    if (!rect->width)
        return error_set(err, PARITY_EINVAL, "the window lies outside the picture");
    json_t *keys = json_pack("{s{sisisisi}sisisi}", "window", "x", rect->x, "y", rect->y, "width",
                             rect->width, "height", rect->height, "columns", window->cells.columns, "rows",
                             window->cells.rows, "step", window->cells.side);
    return json_object_update_new(head, keys) ? error_no_memory(err) : PARITY_OK;
}
