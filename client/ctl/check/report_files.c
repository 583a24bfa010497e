#include "client/ctl/check/report_files.h"

#include <errno.h>
#include <unistd.h>

#include "base/atomic_file.h"
#include "base/util.h"
#include "client/ctl/launch/files.h"

static const struct {
    const char *flag, *opening;
    void (*print)(FILE *out, const struct suite_report *report);
} forms[REPORT_FORMS] = {
    [REPORT_JUNIT] = {"--junit", SUITE_JUNIT_OPENING, suite_print_junit},
    [REPORT_HTML] = {"--html", SUITE_HTML_OPENING, suite_print_html},
};

static bool is_file(const char *path)
{
    struct stat status;
    return path && stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static bool opens_with(const char *path, const char *opening)
{
    FILE *file = is_file(path) ? fopen(path, "re") : NULL;
    if (!file)
        return false;
    while (*opening && getc(file) == *opening)
        opening++;
    fclose(file);
    return !*opening;
}

/* NULL unless the first word is that flag. */
static const char *value_of(const char *flag, char *const *words)
{
    size_t length = strlen(flag);
    if (strncmp(words[0], flag, length) != 0)
        return NULL;
    return words[0][length] == '=' ? words[0] + length + 1 : words[0][length] ? NULL : words[1];
}

void report_files_salvage(struct report_files *files, char *const *words, struct arena *arena)
{
    *files = (struct report_files){0};
    for (; *words; words++)
        for (enum report_form form = 0; form < REPORT_FORMS; form++)
            if (opens_with(value_of(forms[form].flag, words), forms[form].opening))
                files->paths[form] = canonical_path(value_of(forms[form].flag, words), arena);
}

static int remove_report(const char *path, struct error *err)
{
    if (is_file(path) && unlink(path) != 0)
        return error_set(err, PARITY_EIO, "cannot replace %s: %s", path, strerror(errno));
    return PARITY_OK;
}

int report_files_begin(struct report_files *files, const char *suite, struct arena *arena, struct error *err)
{
    int code = PARITY_OK;
    for (enum report_form form = 0; form < REPORT_FORMS; form++) {
        const char *path = files->paths[form] = canonical_path(files->paths[form], arena);
        if (path && strcmp(path, canonical_path(suite, arena)) == 0) {
            files->paths[form] = NULL;
            code = error_set(err, PARITY_EINVAL, "%s would overwrite the suite, %s", forms[form].flag, suite);
        } else if (remove_report(path, err)) {
            code = err->code;
        }
    }
    return code;
}

int report_files_write(const struct report_files *files, const struct suite_report *report,
                       struct arena *arena, struct error *err)
{
    int code = PARITY_OK;
    for (enum report_form form = 0; form < REPORT_FORMS; form++) {
        const char *path = files->paths[form];
        if (!path)
            continue;
        struct draft draft;
        forms[form].print(draft_begin(&draft), report);
        const char *text = draft_end(&draft, arena);
        if (remove_report(path, err) || make_parent_folders(path, err) ||
            atomic_file_write(path, text, draft.length, err))
            code = err->code;
    }
    return code;
}

void report_files_write_error(const struct report_files *files, struct suite_report report,
                              const char *message, struct arena *arena)
{
    const struct case_report whole = {"(the run)", "parityctl", "check", .status = CASE_ERROR,
                                      .summary = message};
    const struct case_report **cases = arena_allocate(arena, (report.count + 1) * sizeof(void *));
    for (size_t i = 0; i < report.count; i++)
        cases[i] = report.cases[i];
    cases[report.count++] = &whole;
    report.cases = cases;
    struct error unheard; /* the user is told of the first */
    report_files_write(files, &report, arena, &unheard);
}
