#include "client/ctl/operand.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "client/ctl/finished.h"
#include "report/notes.h"
#include "store/state.h"

bool operand_is_state(const char *operand)
{
    const char *dot = strrchr(operand, '.');
    return dot && strcmp(dot, STATE_SUFFIX) == 0;
}

bool operand_is_path(const char *operand)
{
    return strchr(operand, '/') || operand_is_state(operand);
}

bool operand_is_files(const char *operand)
{
    return operand && operand_is_path(operand) && !operand_is_state(operand);
}

static bool may_mean_path(const char *operand)
{
    return operand && !operand_is_path(operand) && access(operand, F_OK) == 0;
}

void operands_hint(const char *first, const char *second, struct error *err)
{
    struct error cause = *err;
    bool about_job =
        cause.code == PARITY_ENOJOB || cause.code == PARITY_ECONNECT || cause.code == PARITY_EINVAL;
    bool both = may_mean_path(first) && may_mean_path(second);
    const char *one = may_mean_path(first) ? first : second;
    if (about_job && may_mean_path(one) && !strstr(cause.message, "write ./"))
        error_format(err, cause.code, "%s (a word without a slash is a job: for the path%s, write ./%s%s%s)",
                     cause.message, both ? "s" : "", one, both ? " ./" : "", both ? second : "");
}

void operand_hint(const char *operand, struct error *err)
{
    operands_hint(operand, NULL, err);
}

void warn_of_idle_layers(const char *operand, const struct file_settings *settings, const char *fate)
{
    if (settings->layer_count && !operand_is_files(operand))
        fprintf(stderr, "parityctl: warning: --layer is for reading pictures, so every layer of %s is %s\n",
                operand, fate);
}

static int memory_file(int *fd, struct error *err)
{
    *fd = memfd_create("parity-state", MFD_CLOEXEC);
    return *fd < 0 ? error_set(err, PARITY_EIO, "cannot make a temporary file: %s", strerror(errno))
                   : PARITY_OK;
}

int job_fetch(parity_client *client, const char *job, struct accumulator **accumulator, struct error *err)
{
    int fd;
    if (memory_file(&fd, err))
        return err->code;
    int code = library_error(parity_save_fd(client, job, fd), err);
    if (!code)
        code = state_read((struct state_place){.fd = fd, .bytes = (uint64_t)lseek(fd, 0, SEEK_END)},
                          accumulator, err);
    close(fd);
    return code;
}

static int store_as(bool format_1, parity_client *client, const char *job,
                    const struct accumulator *accumulator, unsigned flags, struct error *err)
{
    int fd;
    if (memory_file(&fd, err))
        return err->code;
    int code = state_write(accumulator, (struct state_place){.fd = fd, .format_1 = format_1}, err);
    if (!code)
        code = library_error(parity_load_fd(client, job, fd, flags), err);
    close(fd);
    return code;
}

/* The daemon of release 0.1.0 reads only format 1. */
int job_store(parity_client *client, const char *job, const struct accumulator *accumulator, unsigned flags,
              struct error *err)
{
    int code = store_as(false, client, job, accumulator, flags, err);
    if (code == PARITY_EVERSION)
        code = store_as(true, client, job, accumulator, flags, err);
    return code == PARITY_EVERSION ? error_prefix(err, "this parityd is too old, so upgrade it") : code;
}

static int read_files(const char *path, const struct file_settings *settings,
                      struct accumulator **accumulator, struct error *err)
{
    struct file_set set;
    bool failed = file_set_find(&set, (char *const *)&path, 1, err) ||
                  finished_read(&set, settings, accumulator, err) ||
                  (!*accumulator && accumulate_files(&set, settings, accumulator, err));
    file_set_finish(&set);
    return failed ? err->code : PARITY_OK;
}

int path_read(const char *path, const struct file_settings *settings, struct accumulator **accumulator,
              struct error *err)
{
    if (operand_is_state(path))
        return state_read_path(path, accumulator, err);
    struct model model = {0};
    struct file_settings full = *settings;
    json_t *own_notes = settings->notes ? NULL : json_array();
    full.model = settings->model ? settings->model : &model;
    full.notes = settings->notes ? settings->notes : own_notes;
    int code = read_files(path, &full, accumulator, err);
    notes_log(own_notes);
    json_decref(own_notes);
    return code;
}

int operand_read(struct ctl *ctl, const char *operand, const struct file_settings *settings,
                 struct accumulator **accumulator)
{
    struct error *err = &ctl->err;
    if (operand_is_path(operand)) {
        struct file_settings noting = *settings;
        noting.notes = ctl->notes;
        return path_read(operand, &noting, accumulator, err);
    }
    if (!ctl_connect(ctl, NULL) && !job_fetch(ctl->client, operand, accumulator, err))
        return PARITY_OK;
    operand_hint(operand, err);
    return err->code;
}

struct cli_option *options_put(struct cli_option *table, const struct cli_option *options)
{
    while (options->name)
        *table++ = *options++;
    *table = *options;
    return table;
}

struct cli_option *batch_options(struct file_settings *settings, struct cli_option table[BATCH_OPTIONS])
{
    const struct cli_option options[BATCH_OPTIONS] = {
        {"spp", "N", option_count, &settings->spp,
         "the samples per pixel that each file adds (default: as it records, else 1)"},
        {"samples", "N", option_count, &settings->samples,
         "how many samples sums or a finished picture hold"},
        {"running", NULL, option_bool, &settings->running, "the files are one render's running averages"},
        {"warmup", "N", option_u32, &settings->warmup, "leave out the samples of the first N files"},
        {NULL},
    };
    return options_put(table, options);
}

struct cli_option *file_options(struct file_settings *settings, struct cli_option table[FILE_OPTIONS])
{
    settings->typed_layers.names = &settings->layers;
    settings->typed_layers.count = &settings->layer_count;
    const struct cli_option options[FILE_OPTIONS - BATCH_OPTIONS + 1] = {
        {"layer", "NAME", option_layer, &settings->typed_layers, "an EXR layer to read; may be repeated"},
        {"all-layers", NULL, option_switch, &settings->all_layers,
         "read every layer that is a mean of samples"},
        {NULL},
    };
    return options_put(batch_options(settings, table), options);
}

int check_state_output(const char *path, struct error *err)
{
    if (operand_is_state(path))
        return PARITY_OK;
    return error_set(err, PARITY_EINVAL, "a state file's name must end in " STATE_SUFFIX ", unlike %s", path);
}
