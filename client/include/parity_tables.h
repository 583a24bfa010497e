/* For bindings: libparity's own tables, so that another language needs no copy of the structs that grow, and
 * gains each new option and figure with the library. The rules of parity.h hold here too. */
#ifndef PARITY_TABLES_H
#define PARITY_TABLES_H

#include "parity.h"

#ifdef __cplusplus
extern "C" {
#endif

/* These three set *json, which the caller gives to parity_json_free. NaN is null, and infinity is 1e999. */

/* `sizes` has the bytes of a `question`, a `result` and a `status`. `members` lists those of a question, each
 * with its `name` and `offset`. An option also has `notation`, which implies its type, and `help`. */
PARITY_API int parity_tables_json(char **json);
/* With the keys of parityctl's JSON. */
PARITY_API int parity_result_json(const parity_result *result, char **json);
PARITY_API int parity_status_json(const parity_status *status, char **json);
PARITY_API void parity_json_free(char *json);

/* Gives a question the values of PARITY_QUESTION_INIT. Set question->size first. */
PARITY_API int parity_question_init(parity_question *question);

#ifdef __cplusplus
}
#endif
#endif
