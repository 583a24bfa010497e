#include "client/ctl/ctl.h"
#include "report/json.h"

static enum exit_status run(struct ctl *ctl)
{
    if (ctl_parse(ctl, NULL, NULL))
        return EXIT_ERROR;
    if (ctl->json)
        json_print(json_pack("{ss}", "version", PARITY_VERSION));
    else
        puts("parityctl " PARITY_VERSION);
    return EXIT_PASS;
}

const struct command command_version = {"version", "", "print the version", "Prints the version.", 0, 0, run};
