/* What a route that reads pixels is asked, from its query string. */
#ifndef PARITY_DAEMON_HTTP_ARGUMENTS_H
#define PARITY_DAEMON_HTTP_ARGUMENTS_H

#include "cli/question_flags.h"
#include "daemon/http/routes.h"

/* Its texts are the request's, and last as long. It points into itself, so it cannot be moved. */
struct arguments {
    parity_question question; /* of one job, only its test */
    struct layer_list layers;
    parity_rect window; /* all zero: the whole picture */
    const char *layer;  /* NULL: the main one */
    uint32_t channel;
    bool for_page;
};

/* Before any argument is read. */
void arguments_init(struct arguments *arguments);
/* Reads ref, test, a question's options and the route's `own`, and refuses any other. */
int arguments_read_question(const struct exchange *exchange, struct arguments *arguments,
                            const struct cli_option *own, struct error *err);
/* Reads those of a table that are there, and ignores any other. */
int arguments_read(const struct exchange *exchange, const struct cli_option *table, struct error *err);

/* The part of a picture that a reply covers, in cells that are few enough to send. */
struct window_cells {
    parity_rect rect; /* empty if the window lies outside the picture */
    struct level cells;
};
struct window_cells window_cells_of(const struct arguments *arguments, uint32_t width, uint32_t height);
/* Adds where its cells lie to a reply's JSON. Refuses an empty one. */
int window_cells_describe(const struct window_cells *window, json_t *head, struct error *err);

#endif
