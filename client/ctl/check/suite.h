/* A suite file, read into cases. Paths in it are relative to its folder, which must be the current one. */
#ifndef PARITY_CHECK_SUITE_H
#define PARITY_CHECK_SUITE_H

#include "client/ctl/check/suite_case.h"

struct suite {
    struct suite_case *cases;
    size_t count;
    struct arena arena; /* owns it all, after a failure too */
};

/* Reads the file whole, and refuses any mistake in it before anything runs. */
int suite_read(const char *path, struct suite *suite, struct error *err);

#endif
