#include "client/ctl/check/case_pictures.h"

#include <string.h>

#include "image/diff_panels.h"

static void draw_alone(struct case_run *run, const char *actual, const char *layer)
{
    const char *path = case_file(run, "diff.png");
    struct raster raster;
    struct error unheard; /* the case has said why a picture cannot be read */
    if (!raster_read(actual, layer, &raster, &unheard) &&
        !diff_panels_write(path, &(struct diff_panels){.actual = &raster, .caption = ""}, &unheard))
        run->report.picture = path;
    raster_finish(&raster);
}

/* The next case, or the next run, overwrites a fixed output. */
static const char *kept_copy(struct case_run *run, const char *actual)
{
    const char *extension = strrchr(basename(actual), '.');
    const char *copy = case_file(run, arena_format(&run->arena, "actual%s", extension ? extension : ""));
    struct error unheard;
    return copy_file(actual, copy, &unheard) ? NULL : copy;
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
