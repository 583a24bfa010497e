#include "report/golden_folders.h"

#include "report/json.h"
#include "report/terminal.h"

static const struct {
    const char *name, *verdict, *counted;
} statuses[FILE_STATUSES] = {
    [FILE_ERROR] = {"error", "error", "could not be judged"},
    [FILE_MISMATCH] = {"mismatch", "fail", "mismatched"},
    [FILE_FAIL] = {"fail", "fail", "failed"},
    [FILE_MISSING] = {"missing", "fail", "missing"},
    [FILE_EXTRA] = {"extra", "fail", "extra"},
    [FILE_PASS] = {"pass", "pass", "passed"},
};

const struct golden_file *golden_worst_file(const struct golden_folders *folders)
{
    const struct golden_file *worst = folders->files;
    for (size_t i = 0; i < folders->count; i++)
        if (folders->files[i].status < worst->status)
            worst = &folders->files[i];
    return worst;
}

static size_t count_of(const struct golden_folders *folders, enum file_status status)
{
    size_t count = 0;
    for (size_t i = 0; i < folders->count; i++)
        count += folders->files[i].status == status;
    return count;
}

static struct golden_line counts_line(const struct golden_folders *folders)
{
    struct golden_line line = {""};
    const char *separator = ": ";
    golden_line_add(&line, "%zu picture%s", folders->count, folders->count == 1 ? "" : "s");
    for (enum file_status status = 0; status < FILE_STATUSES; status++) {
        if (!count_of(folders, status))
            continue;
        golden_line_add(&line, "%s%zu %s", separator, count_of(folders, status), statuses[status].counted);
        separator = ", ";
    }
    return line;
}

struct golden_line golden_folders_summary(const struct golden_folders *folders)
{
    struct golden_line line = counts_line(folders);
    const struct golden_file *worst = golden_worst_file(folders);
    if (worst->status != FILE_PASS)
        golden_line_add(&line, "; %s: %s", worst->name, worst->summary);
    return line;
}

static json_t *warnings_of(const struct golden_folders *folders)
{
    json_t *warnings = json_array();
    struct name_run ignored = {0};
    for (size_t i = 0; i < folders->count; i++) {
        const json_t *own = json_object_get(folders->files[i].result, "warnings");
        for (size_t j = 0; j < json_array_size(own); j++) {
            struct golden_line line = {""};
            golden_line_add(&line, "%s: %s", folders->files[i].name,
                            json_string_value(json_array_get(own, j)));
            json_array_append_new(warnings, json_text(line.text));
        }
    }
    for (size_t i = 0; i < folders->ignored_count; i++)
        name_run_add(&ignored, folders->ignored[i]);
    if (ignored.count) {
        struct golden_line line = {""};
        golden_line_add(&line, "only PNG, TIFF, EXR and PFM files are compared, and not %s", ignored.text);
        json_array_append_new(warnings, json_text(line.text));
    }
    return warnings;
}

void golden_folders_print(FILE *out, const struct golden_folders *folders)
{
    const struct palette *palette = palette_for(out);
    enum file_status worst = golden_worst_file(folders)->status;
    if (worst == FILE_ERROR)
        fprintf(out, "%sERROR%s", palette->bad, palette->reset);
    else
        print_verdict_word(out, worst == FILE_PASS ? PARITY_PASS : PARITY_FAIL);
    fprintf(out, "  %s\n", counts_line(folders).text);
    for (const struct golden_file *file = folders->files; file < folders->files + folders->count; file++) {
        struct golden_line line;
        copy_printable(line.text, sizeof line.text, file->name);
        fprintf(out, "  %s%-8s%s %s: %s\n", file->status == FILE_PASS ? palette->dim : palette->bad,
                statuses[file->status].name, palette->reset, line.text, file->summary);
        if (file->diff_path)
            fprintf(out, "  %-8s diff picture: %s\n", "", file->diff_path);
    }
    json_t *warnings = warnings_of(folders);
    golden_print_warnings(out, warnings);
    json_decref(warnings);
}

json_t *golden_folders_json(const struct golden_folders *folders)
{
    json_t *files = json_array(), *counts = json_object();
    for (enum file_status status = 0; status < FILE_STATUSES; status++)
        json_object_set_new(counts, statuses[status].name,
                            json_integer((json_int_t)count_of(folders, status)));
    for (const struct golden_file *file = folders->files; file < folders->files + folders->count; file++) {
        json_t *object = json_pack("{sosssssoso}", "name", json_text(file->name), "status",
                                   statuses[file->status].name, "verdict", statuses[file->status].verdict,
                                   "summary", json_text(file->summary), "diff", json_text(file->diff_path));
        json_object_update_missing(object, file->result);
        json_array_append_new(files, object);
    }
    return json_pack("{sssosososo}", "verdict", statuses[golden_worst_file(folders)->status].verdict,
                     "summary", json_text(golden_folders_summary(folders).text), "counts", counts, "files",
                     files, "warnings", warnings_of(folders));
}
