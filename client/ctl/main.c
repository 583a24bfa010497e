#include <errno.h>
#include <limits.h>

#include "base/util.h"
#include "client/ctl/ctl.h"
#include "client/ctl/launch/keeper.h"
#include "client/ctl/launch/signals.h"
#include "report/json.h"
#include "report/notes.h"
#include "report/terminal.h"

#define STACK_BYTES (1 << 20)

#define COMMAND(name) extern const struct command command_##name;
#include "client/ctl/commands.h"
#undef COMMAND

static const struct command *const commands[] = {
#define COMMAND(name) &command_##name,
#include "client/ctl/commands.h"
#undef COMMAND
};

static void print_overview(FILE *out)
{
    fputs("Usage: parityctl [--socket PATH] [--json] COMMAND ...\n\n"
          "Asks whether renderers converge to the right picture.\n\nCommands:\n",
          out);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(out, "  %-10s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\nExit status: 0 pass or done, 1 fail, 2 error, 3 undecided.\n"
          "'parityctl help COMMAND' describes a command.\n",
          out);
}

/* The place of the first word that is not a common option or its value. */
static int command_place(int argc, char **argv)
{
    int at = 1;
    while (at < argc && (strcmp(argv[at], "--json") == 0 || strncmp(argv[at], "--socket", 8) == 0))
        at += strcmp(argv[at], "--socket") == 0 ? 2 : 1;
    return at;
}

static enum exit_status run_command(struct ctl *ctl, const char *name, int argc, char **argv)
{
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(name, commands[i]->name) == 0) {
            ctl->command = commands[i];
            ctl->argc = argc;
            ctl->argv = argv;
            return commands[i]->run(ctl);
        }
    }
    error_set(&ctl->err, PARITY_EINVAL, "unknown command '%s'; 'parityctl --help' lists them", name);
    return EXIT_ERROR;
}

static enum exit_status run_help(struct ctl *ctl)
{
    if (ctl_parse(ctl, NULL, NULL))
        return EXIT_ERROR;
    if (ctl->operands.count == 0) {
        print_overview(stdout);
        return EXIT_PASS;
    }
    char flag[] = "--help", *words[] = {ctl->operands.words[0], flag, NULL};
    return run_command(ctl, words[0], COUNT_OF(words) - 1, words);
}

const struct command command_help = {
    "help",
    "[COMMAND]",
    "describe a command",
    "Prints what 'parityctl COMMAND --help' does, or lists the commands.",
    0,
    INT_MAX,
    run_help,
};

static enum exit_status dispatch(struct ctl *ctl, int argc, char **argv)
{
    /* Known before parsing, so that a usage error is JSON too. */
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++)
        ctl->json |= strcmp(argv[i], "--json") == 0;

    int at = command_place(argc, argv);
    if (at >= argc) {
        print_overview(stderr);
        error_set(&ctl->err, PARITY_EINVAL, "no command given");
        return EXIT_ERROR;
    }
    const char *name = strcmp(argv[at], "--version") == 0 ? "version" : argv[at];
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0) {
        print_overview(stdout);
        return EXIT_PASS;
    }
    /* Common options that came first now follow the command's name. */
    memmove(argv + 2, argv + 1, (size_t)(at - 1) * sizeof *argv);
    return run_command(ctl, name, argc - 1, argv + 1);
}

/* Under a limit on memory, a stack that has to grow late is a crash, where the heap gives an error. */
static __attribute__((noinline)) void grow_stack(void)
{
    volatile char room[STACK_BYTES];
    room[0] = 0;
    (void)room;
}

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[0], KEEPER_NAME) == 0)
        keeper_main(argv + 1);
    grow_stack();
    struct ctl ctl = {.notes = json_array()};
    signals_set_up();
    enum exit_status status = dispatch(&ctl, argc, argv);
    parity_close(ctl.client);
    if (status != EXIT_ERROR && (fflush(stdout) != 0 || ferror(stdout))) {
        error_set(&ctl.err, PARITY_EIO, "cannot write the output: %s", strerror(errno));
        status = EXIT_ERROR;
    }
    notes_log(ctl.notes);
    json_decref(ctl.notes);
    /* A command that has reported its own errors leaves err empty. */
    if (status == EXIT_ERROR && ctl.err.code) {
        progress_clear();
        fprintf(stderr, "parityctl: %s\n", ctl.err.message);
        if (ctl.json)
            json_print(json_pack("{ssso}", "error", error_name(ctl.err.code), "message",
                                 json_text(ctl.err.message)));
    }
    return ctl.unsure_status && status > EXIT_FAIL ? ctl.unsure_status : (int)status;
}
