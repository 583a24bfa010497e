#include "client/ctl/check/case_pictures.h"

#include <string.h>

#include "image/diff_panels.h"
#include "store/state.h"

static const char *file_of(struct case_run *run, const char *stem, const char *extension)
{
    return arena_format(&run->arena, "%s/%s%s", run->folder, stem, extension);
}

/* Errors go unheard in this file: a case says what is wrong with its files, and a picture only adds to that.
 */
static void draw(struct case_run *run, const struct raster *expected, const struct raster *actual)
{
    const char *path = file_of(run, "diff", ".png");
    if (!diff_panels_write(path, &(struct diff_panels){expected, actual, .caption = ""}, &(struct error){0}))
        run->report.picture = path;
}

static void draw_alone(struct case_run *run, const char *actual, const char *layer)
{
    struct raster raster;
    if (!raster_read(actual, layer, &raster, &(struct error){0}))
        draw(run, NULL, &raster);
    raster_finish(&raster);
}

/* Of its main layer. Without samples for NULL. */
static struct raster mean_of(const struct accumulator *job)
{
    if (!job)
        return (struct raster){.type = SAMPLE_FLOAT};
    struct raster mean = {job->grid.width, job->grid.height, PLANE_CHANNELS, SAMPLE_FLOAT};
    size_t row_values = (size_t)PLANE_CHANNELS * mean.width;
    double *row = calloc(row_values, sizeof *row);
    float *samples = mean.samples = row ? malloc(raster_bytes(&mean)) : NULL;
    for (uint32_t y = 0; samples && y < mean.height; y++) {
        plane_get_row(job->planes, y, row, NULL);
        for (size_t i = 0; i < row_values; i++)
            *samples++ = (float)row[i];
    }
    free(row);
    return mean;
}

void case_show_means(struct case_run *run, const struct accumulator *expected,
                     const struct accumulator *actual)
{
    struct raster old = mean_of(expected), new = mean_of(actual);
    if (new.samples)
        draw(run, old.samples ? &old : NULL, &new);
    raster_finish(&old);
    raster_finish(&new);
}

void case_show_references(struct case_run *run, const char *fresh)
{
    struct accumulator *old = NULL, *new = NULL;
    state_read_path(run->item->stored, &old, &(struct error){0});
    state_read_path(fresh, &new, &(struct error){0});
    case_show_means(run, old, new);
    accumulator_destroy(old);
    accumulator_destroy(new);
}

/* The next case, or the next run, overwrites a fixed output. */
static const char *kept_copy(struct case_run *run, const char *actual)
{
    const char *extension = strrchr(basename(actual), '.');
    const char *copy = file_of(run, "actual", extension ? extension : "");
    return copy_file(actual, copy, &(struct error){0}) ? NULL : copy;
}

void case_show_actual(struct case_run *run, const char *actual, const char *layer)
{
    bool is_bad = case_status_is_bad(run->report.status);
    /* A first --update would leave a folder for every case, which only a page has a use for. */
    if (!run->report.picture && (is_bad || (run->report.status == CASE_UPDATED && run->illustrated)))
        draw_alone(run, actual, layer);
    if (is_bad)
        run->report.actual = run->item->output ? kept_copy(run, actual) : actual;
}
