#include <stdlib.h>
#include <strings.h>

#include "client/ctl/operand.h"

static int write_estimate(const struct accumulator *accumulator, const struct colour_label *of_files,
                          const char *path, struct error *err)
{
    const struct grid *grid = &accumulator->grid;
    size_t row_values = 3 * (size_t)grid->width, values = row_values * grid->height;
    double *row = malloc(2 * row_values * sizeof *row);
    float *planes = malloc(2 * values * sizeof *planes);
    bool has_variance = observation_count(accumulator->kind, &accumulator->weights) >= 2;
    int code = row && planes ? PARITY_OK : error_no_memory(err);
    for (size_t y = 0; row && planes && y < grid->height; y++) {
        plane_estimate_row(accumulator->planes, (uint32_t)y, row, row + row_values);
        for (size_t i = 0; i < row_values; i++) {
            planes[y * row_values + i] = (float)row[i];
            planes[values + y * row_values + i] = (float)row[row_values + i];
        }
    }
    struct picture mean = {grid->width, grid->height, planes, accumulator->weights.total,
                           .colour = *of_files};
    if (!of_files->id[0] && accumulator->colour.known)
        mean.colour = colour_label_from("", accumulator->colour.chromaticities);
    if (!code)
        code = picture_write_exr(path, &mean, has_variance ? planes + values : NULL, err);
    if (!code && !has_variance)
        fprintf(stderr, "parityctl: warning: one batch has no variance, so %s holds only the mean\n", path);
    free(row);
    free(planes);
    return code;
}

static int export_to(struct ctl *ctl, const char *operand, const struct file_settings *files,
                     const char *path)
{
    const char *dot = strrchr(path, '.');
    struct accumulator *accumulator = NULL;
    if (!dot || strcasecmp(dot, ".exr") != 0)
        return error_set(&ctl->err, PARITY_EINVAL,
                         "export writes EXR, so the output must end in .exr, unlike %s", path);
    if (operand_read(ctl, operand, files, &accumulator))
        return ctl->err.code;
    int code = accumulator->weights.count == 0
                   ? error_set(&ctl->err, PARITY_ETOOFEW, "too few batches: %s has none", operand)
                   : write_estimate(accumulator, &files->model->picture.colour, path, &ctl->err);
    accumulator_destroy(accumulator);
    return code;
}

static enum exit_status run(struct ctl *ctl)
{
    struct model model = {0};
    struct file_settings files = {.model = &model};
    struct cli_option options[FILE_OPTIONS];
    file_options(&files, options);
    if (ctl_parse(ctl, options, NULL))
        return EXIT_ERROR;
    const char *job = ctl->operands.words[0], *path = ctl->operands.words[1];
    if (export_to(ctl, job, &files, path))
        return EXIT_ERROR;
    return ctl_done(ctl, json_pack("{soso}", "job", json_text(job), "path", json_text(path)), "wrote %s",
                    path);
}

const struct command command_export = {
    "export",
    "JOB|FILE.parity|DIR OUT.exr",
    "write a job's mean and variance as EXR",
    "R, G and B hold the mean. variance.R, .G and .B hold the variance of that mean.",
    2,
    2,
    run,
};
