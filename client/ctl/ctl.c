#include "client/ctl/ctl.h"

#include <stdlib.h>
#include <string.h>

static void print_help(const struct command *command, const struct cli_option *const *tables)
{
    const char *label = "Usage:";
    for (const char *form = command->usage; form; label = "      ") {
        const char *end = strchrnul(form, '\n');
        printf("%s parityctl %s %.*s\n", label, command->name, (int)(end - form), form);
        form = *end ? end + 1 : NULL;
    }
    printf("\n%s\n\nOptions:\n", command->details);
    options_print(stdout, tables);
}

int ctl_parse(struct ctl *ctl, const struct cli_option *options, const struct cli_option *more_options)
{
    static const struct cli_option none[] = {{NULL}};
    const struct command *command = ctl->command;
    bool help = false;
    const struct cli_option common[] = {
        {"socket", "PATH", option_text, &ctl->socket,
         "the daemon's socket (default: $PARITY_SOCKET, else your own)"},
        {"json", NULL, option_bool, &ctl->json, "print JSON"},
        {"help", NULL, option_bool, &help, "print this help"},
        {NULL},
    };
    const struct cli_option *const tables[] = {options ? options : none, more_options ? more_options : none,
                                               common, NULL};
    if (options_parse(ctl->argc, ctl->argv, tables, &ctl->operands, &ctl->err))
        return ctl->err.code;
    if (help) {
        print_help(command, tables);
        exit(EXIT_PASS);
    }
    int count = ctl->operands.count;
    if (count < command->min_operands || count > command->max_operands)
        return error_set(&ctl->err, PARITY_EINVAL,
                         "too %s operands. Usage: parityctl %s %.*s (--help says more)",
                         count < command->min_operands ? "few" : "many", command->name,
                         (int)strcspn(command->usage, "\n"), command->usage);
    return PARITY_OK;
}
