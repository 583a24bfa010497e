/* What compare and furnace share. */
#ifndef PARITY_CTL_JUDGE_H
#define PARITY_CTL_JUDGE_H

#include "client/ctl/sides.h"
#include "stats/query.h"

/* The last operand is the test, and any before it the reference. */
enum exit_status judge_command(struct ctl *ctl);

struct cli_option map_option(const char **path);
/* Either may be NULL. */
int check_map_path(const char *map, const char *mask, struct error *err);

/* Reads the sides that a checked question names, and answers it here. Errors go to ctl->err. */
int judge_operands(struct ctl *ctl, const parity_question *question, const struct side_settings *settings,
                   const char *map_path, parity_result *result);
/* Answers a checked question, and draws its heat map unless map_path is NULL. The query needs only its
 * question and sides. */
int judge_here(struct query query, const char *map_path, parity_result *result, struct error *err);
/* Prints the result as text or JSON, and returns its verdict. */
enum exit_status judge_report(const struct ctl *ctl, const parity_question *question,
                              const parity_result *result);

#endif
