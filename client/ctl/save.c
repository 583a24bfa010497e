#include "client/ctl/operand.h"
#include "store/state.h"

static int save(struct ctl *ctl, const char *operand, const struct file_settings *files, const char *path)
{
    if (check_state_output(path, &ctl->err))
        return ctl->err.code;
    if (!operand_is_path(operand))
        return ctl_connect(ctl, NULL) ? ctl->err.code
                                      : library_error(parity_save(ctl->client, operand, path), &ctl->err);
    struct accumulator *accumulator = NULL;
    int code = operand_read(ctl, operand, files, &accumulator)
                   ? ctl->err.code
                   : state_write_path(accumulator, path, &ctl->err);
    accumulator_destroy(accumulator);
    return code;
}

static enum exit_status run(struct ctl *ctl)
{
    struct file_settings files = {0};
    struct cli_option options[FILE_OPTIONS];
    const struct cli_option more[] = {
        {"paired", NULL, option_bool, &files.paired, "number a folder's batches"}, {NULL}};
    file_options(&files, options);
    if (ctl_parse(ctl, options, more))
        return EXIT_ERROR;
    const char *job = ctl->operands.words[0], *path = ctl->operands.words[1];
    if (save(ctl, job, &files, path))
        return EXIT_ERROR;
    return ctl_done(ctl, json_pack("{soso}", "job", json_text(job), "path", json_text(path)),
                    "saved %s as %s", job, path);
}

const struct command command_save = {
    "save",
    "JOB|DIR OUT.parity",
    "write a job to a state file",
    "The file holds everything: status, compare and furnace take it in place of the job, with no daemon.\n"
    "It replaces OUT.parity whole or not at all.",
    2,
    2,
    run,
};
