/* A kind of check that a case can apply. Each is one file that defines a struct gate. */
#ifndef PARITY_CHECK_GATE_H
#define PARITY_CHECK_GATE_H

#include "client/ctl/check/case_run.h"
#include "client/ctl/launch/option_tables.h"

struct gate {
    const char *name;
    bool needs_daemon;
    bool shares_stored; /* its stored file has an entry for each case */
    /* Gives the case its default settings, and returns the keys that change them. */
    const struct cli_option *(*begin)(struct suite_case *item, struct arena *arena);
    /* Once the keys are in: fills in what is left, and refuses what does not go together. */
    int (*settle)(struct suite_case *item, struct arena *arena, struct error *err);
    /* Concludes the case, unless it is interrupted. */
    void (*run)(struct case_run *run);
};

extern const struct gate gate_golden, gate_compare, gate_furnace, gate_instructions;

/* An option_parser, into a const struct gate *. */
int option_gate(const char *text, void *target, struct error *err);

#endif
