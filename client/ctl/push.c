#include <inttypes.h>
#include <limits.h>

#include "base/names.h"
#include "client/ctl/operand.h"
#include "report/result.h"

#define NOT_GIVEN UINT32_MAX
/* A render's later averages hold its earlier samples. From one source, the job takes the same files again as
 * a resend, and refuses any others in their place. */
#define RUNNING_SOURCE "running"

static int find_files(struct ctl *ctl, const char *sum, const char *sum_sq, struct file_set *set)
{
    struct error *err = &ctl->err;
    size_t paths = (size_t)ctl->operands.count - 1;
    if (paths > 0 && !sum && !sum_sq)
        return file_set_find(set, ctl->operands.words + 1, paths, err);
    if (paths > 0 || !sum || !sum_sq)
        return error_set(err, PARITY_EINVAL,
                         "give either files and folders of batches, or both --sum and --sum-sq");
    set->kind = SET_SUMS;
    if (path_list_add_pictures(&set->list, sum, err) || path_list_add_pictures(&set->list, sum_sq, err))
        return err->code;
    return set->list.count == 2 ? PARITY_OK
                                : error_set(err, PARITY_EINVAL, "--sum and --sum-sq each take one file");
}

/* Paired batches go on from those that the job has, but running averages are always given from the first. */
static int choose_first_index(struct ctl *ctl, const char *job, bool one_render,
                              struct file_settings *settings)
{
    parity_status status = {.size = sizeof status};
    if (settings->first_index != NOT_GIVEN) {
        settings->paired = true;
        return PARITY_OK;
    }
    int code = settings->paired && !one_render ? parity_get_status(ctl->client, job, &status) : PARITY_OK;
    settings->first_index = (uint32_t)MIN(status.batches + status.nonfinite, LIMIT_PAIR_INDEX);
    return code == PARITY_ENOJOB ? PARITY_OK : library_error(code, &ctl->err);
}

static int adopt_layer_names(struct ctl *ctl, const char *job, const struct file_settings *settings)
{
    struct layers layers = {0};
    int code = settings->layer_count ? job_layers(ctl->client, job, &layers, &ctl->err) : PARITY_OK;
    model_adopt_names(settings->model, &layers, settings->layers, settings->layer_count);
    return code == PARITY_ENOJOB ? PARITY_OK : code;
}

static void explain_second_render(const char *job, struct error *err)
{
    struct error cause = *err;
    error_format(
        err, cause.code,
        "%s already has running averages, and these may hold the same samples. To go on with that render, "
        "give all its files from the first, with the same options; for a render with other seeds, add "
        "--source NAME (%s)",
        job, cause.message);
}

static enum exit_status report(struct ctl *ctl, const char *job)
{
    parity_status status = {.size = sizeof status};
    parity_counters counters = PARITY_COUNTERS_INIT;
    if (library_error(parity_get_status(ctl->client, job, &status), &ctl->err))
        return EXIT_ERROR;
    parity_get_counters(ctl->client, &counters);
    uint64_t pushed = counters.pushes - counters.duplicates;
    json_t *object = status_json(&status);
    json_object_set_new(object, "pushed", json_integer((json_int_t)pushed));
    json_object_set_new(object, "duplicates", json_integer((json_int_t)counters.duplicates));
    return ctl_done(ctl, object, "%s: pushed %" PRIu64 "%s; it has %" PRIu64 " spp in %" PRIu64 " push%s",
                    job, pushed, counters.duplicates ? ", as this source had sent the rest before" : "",
                    status.samples, status.batches, status.batches == 1 ? "" : "es");
}

static enum exit_status run(struct ctl *ctl)
{
    const char *sum = NULL, *sum_sq = NULL;
    parity_options client = PARITY_OPTIONS_INIT;
    struct model model = {0};
    struct file_settings settings = {.first_index = NOT_GIVEN, .model = &model, .notes = ctl->notes};
    struct cli_option files[FILE_OPTIONS];
    const struct cli_option options[] = {
        {"sum", "FILE", option_text, &sum, "each pixel's sum of samples"},
        {"sum-sq", "FILE", option_text, &sum_sq, "and of their squares"},
        {"paired", NULL, option_bool, &settings.paired, "number the batches, for compare --paired"},
        {"first-index", "N", option_u32, &settings.first_index,
         "--paired, from N (default: the job's count so far)"},
        {"source", "NAME", option_text, &client.source,
         "makes a rerun of this command a resend, counted once"},
        {NULL},
    };
    file_options(&settings, files);
    if (ctl_parse(ctl, files, options))
        return EXIT_ERROR;

    const char *job = ctl->operands.words[0];
    bool one_render = settings.running && !client.source;
    if (one_render)
        client.source = RUNNING_SOURCE;
    struct file_set set = {0};
    bool failed = check_job_name(job, &ctl->err) || find_files(ctl, sum, sum_sq, &set) ||
                  ctl_connect(ctl, &client) || choose_first_index(ctl, job, one_render, &settings) ||
                  adopt_layer_names(ctl, job, &settings) ||
                  push_files(ctl->client, job, &set, &settings, &ctl->err);
    file_set_finish(&set);
    if (failed && one_render && ctl->err.code == PARITY_EEXIST)
        explain_second_render(job, &ctl->err);
    /* That a job met NaN must survive a crash too. */
    if (failed && ctl->err.code != PARITY_ENONFINITE)
        return EXIT_ERROR;
    return library_error(parity_flush(ctl->client, job), &ctl->err) || failed ? EXIT_ERROR : report(ctl, job);
}

const struct command command_push = {
    "push",
    "JOB FILE|DIR... [OPTION]...\nJOB --sum FILE --sum-sq FILE --samples N",
    "add EXR, PFM or float TIFF pictures to a job",
    "Each file is one batch: a linear picture rendered with a seed of its own. A folder gives its\n"
    "pictures in natural order. The first push creates the job, and fixes its layers.\n\n"
    "With --running, each file is one render's average so far, and records its total of samples; if\n"
    "not, --spp is the step from file to file. Run it again on the grown folder to add the new files.\n\n"
    "Nothing is pushed unless every file can be read. On exit 0 the job is safely on disk.",
    1,
    INT_MAX,
    run,
};
