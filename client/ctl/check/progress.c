#include "client/ctl/check/progress.h"

#include "base/clock.h"
#include "base/util.h"
#include "client/ctl/launch/arena.h"
#include "report/escape.h"
#include "report/terminal.h"

#define REDRAW_SECONDS 0.1

static void draw(const struct progress *progress)
{
    struct arena arena = {0};
    struct draft draft;
    FILE *line = draft_begin(&draft);
    for (size_t i = 0; i < progress->total; i++) {
        fputs(progress->notes[i][0] ? "  " : "", line);
        print_plain(line, progress->notes[i], strlen(progress->notes[i]));
    }
    progress_show("[%zu/%zu]%s", progress->done, progress->total, draft_end(&draft, &arena));
    arena_finish(&arena);
}

void progress_note(struct progress *progress, size_t number, const char *name, double seconds,
                   const char *note)
{
    pthread_mutex_lock(&progress->lock);
    snprintf(progress->notes[number], PROGRESS_NOTE_BYTES, "%s (%.0f s%s%s)", name, seconds, note ? ", " : "",
             note ? note : "");
    if (clock_monotonic() > progress->drawn + REDRAW_SECONDS) {
        progress->drawn = clock_monotonic();
        draw(progress);
    }
    pthread_mutex_unlock(&progress->lock);
}

void progress_done(struct progress *progress, size_t number, const struct case_report *report)
{
    pthread_mutex_lock(&progress->lock);
    progress->notes[number][0] = '\0';
    progress->done++;
    progress->drawn = 0;
    progress_clear();
    if (progress->out) {
        case_print_line(progress->out, report, progress->name_width);
        fflush(progress->out);
    }
    pthread_mutex_unlock(&progress->lock);
}
