/* Which of a suite's cases the words on the command line stand for. */
#ifndef PARITY_CHECK_SELECTION_H
#define PARITY_CHECK_SELECTION_H

#include "client/ctl/check/suite.h"

struct selection {
    const char *const *wanted; /* with none, every case is */
    const char **excluded;
    size_t wanted_count, excluded_count;
    const struct gate *gate; /* NULL: any */
    const char *description; /* selection_apply sets it, if it leaves a case out */
};

/* Takes the other cases out of the suite. A word that matches nothing is an error, and so is an empty rest.
 */
int selection_apply(struct selection *selection, struct suite *suite, struct error *err);

#endif
