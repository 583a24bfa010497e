#include "client/ctl/sides.h"
#include "store/state.h"

static int save(struct ctl *ctl, const char *operand, const struct side_settings *settings, const char *path)
{
    const struct reference_settings *ref = &settings->ref;
    bool as_reference = reference_is_one_picture(ref) || ref->running;
    struct file_settings files = settings->files;
    struct sides sides = {.question = {.ref = operand,
                                       .test = operand,
                                       .paired = files.paired,
                                       .layers = files.layers,
                                       .layer_count = files.layer_count,
                                       .all_layers = files.all_layers}};
    if (check_state_output(path, &ctl->err) ||
        (as_reference && sides_check(&sides.question, settings, &ctl->err)))
        return ctl->err.code;
    if (as_reference)
        files = sides_reference_files(&sides, settings);
    warn_of_idle_layers(operand, &files, "saved");
    if (!operand_is_path(operand))
        return ctl_connect(ctl, NULL) ? ctl->err.code
                                      : library_error(parity_save(ctl->client, operand, path), &ctl->err);
    struct accumulator *accumulator = NULL;
    int code = operand_read(ctl, operand, &files, &accumulator)
                   ? ctl->err.code
                   : state_write_path(accumulator, path, &ctl->err);
    accumulator_destroy(accumulator);
    return code;
}

static enum exit_status run(struct ctl *ctl)
{
    struct side_settings settings = {0};
    struct cli_option options[FILE_OPTIONS + REFERENCE_OPTIONS];
    const struct cli_option more[] = {
        {"paired", NULL, option_bool, &settings.files.paired, "number a folder's batches"}, {NULL}};
    reference_options(&settings.ref, file_options(&settings.files, options));
    if (ctl_parse(ctl, options, more))
        return EXIT_ERROR;
    const char *job = ctl->operands.words[0], *path = ctl->operands.words[1];
    if (save(ctl, job, &settings, path))
        return EXIT_ERROR;
    return ctl_done(ctl, json_pack("{soso}", "job", json_text(job), "path", json_text(path)),
                    "saved %s as %s", job, path);
}

const struct command command_save = {
    "save",
    "JOB|PATH OUT.parity",
    "write a job to a state file",
    "The file holds everything: status, compare and furnace take it in place of the job, with no daemon.\n"
    "It replaces OUT.parity whole or not at all.\n"
    "With a --ref- option, PATH is read as compare reads REF, so a finished picture can be loaded as a job.",
    2,
    2,
    run,
};
