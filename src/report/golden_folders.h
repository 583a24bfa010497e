/* The comparison of two folders of pictures, as text and as JSON. */
#ifndef PARITY_REPORT_GOLDEN_FOLDERS_H
#define PARITY_REPORT_GOLDEN_FOLDERS_H

#include "report/golden.h"

/* In the order of how much they need a reader's attention. */
enum file_status {
    FILE_ERROR,
    FILE_MISMATCH, /* in size or colour space */
    FILE_FAIL,
    FILE_MISSING, /* from the actual folder */
    FILE_EXTRA,
    FILE_PASS,
    FILE_STATUSES,
};

struct golden_file {
    const char *name; /* below each folder */
    enum file_status status;
    const char *summary;
    const char *diff_path; /* NULL unless a diff picture was written */
    json_t *result;        /* as golden_json gives it; NULL unless it passed or failed */
    bool actual_is_unsound;
};

struct golden_folders {
    struct golden_file *files;
    size_t count;
    char **ignored; /* the paths of files that are no pictures */
    size_t ignored_count;
};

/* The first of those that need attention most. There is at least one file. */
const struct golden_file *golden_worst_file(const struct golden_folders *folders);
/* How many files had each status, and what is wrong with the worst. */
struct golden_line golden_folders_summary(const struct golden_folders *folders);
void golden_folders_print(FILE *out, const struct golden_folders *folders);
json_t *golden_folders_json(const struct golden_folders *folders);

#endif
