#include "client/ctl/ctl.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#define TIMEOUT_MS 120000 /* flushing a 16K job can take a minute */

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
        return error_set(&ctl->err, PARITY_EINVAL, "too %s. Usage: parityctl %s %.*s (--help says more)",
                         count < command->min_operands ? "few operands"
                                                       : "many operands; a command or a pattern needs quotes",
                         command->name, (int)strcspn(command->usage, "\n"), command->usage);
    return PARITY_OK;
}

struct cli_option verbose_option(bool *verbose)
{
    return (struct cli_option){"verbose", NULL, option_bool, verbose,
                               "add a verdict's details: each layer, channel, region and scale"};
}

int library_error(int code, struct error *err)
{
    return code ? error_set(err, code, "%s", parity_last_error()) : PARITY_OK;
}

static int add_layer(const parity_layer_status *layer, void *layers)
{
    struct error unused;
    return layers_add(layers, layer->name, layer->channels, layer->channel_names, &unused);
}

int job_layers(parity_client *client, const char *job, struct layers *layers, struct error *err)
{
    layers->count = layers->name_count = 0;
    return library_error(parity_list_layers(client, job, add_layer, layers), err);
}

int ctl_connect(struct ctl *ctl, const parity_options *options)
{
    parity_options ours = options ? *options : (parity_options)PARITY_OPTIONS_INIT;
    ours.socket = ctl->socket;
    ours.timeout_ms = TIMEOUT_MS;
    return ctl->client ? PARITY_OK : library_error(parity_connect(&ours, &ctl->client), &ctl->err);
}

void ctl_print_json(const struct ctl *ctl, json_t *object)
{
    if (json_array_size(ctl->notes))
        json_object_set(object, "notes", ctl->notes);
    json_print(object);
    json_array_clear(ctl->notes);
}

enum exit_status ctl_done(const struct ctl *ctl, json_t *object, const char *format, ...)
{
    if (ctl->json) {
        ctl_print_json(ctl, object);
        return EXIT_PASS;
    }
    json_decref(object);
    va_list args;
    va_start(args, format);
    vprintf(format, args);
    va_end(args);
    putchar('\n');
    return EXIT_PASS;
}
