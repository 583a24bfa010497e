/* The command writes a picture, which must match its golden or one of several; or a folder of them. */
#include <fnmatch.h>

#include "base/util.h"
#include "client/ctl/check/gate.h"
#include "client/ctl/check/golden_case.h"
#include "client/ctl/check/golden_update.h"
#include "client/ctl/golden_folders.h"

struct golden_key {
    struct suite_case *item;
    struct arena *arena;
};

/* It fills the placeholders itself, since a * in a scene's name is no wildcard. */
static int option_golden(const char *text, void *target, struct error *err)
{
    const struct golden_key *key = target;
    struct golden_case *settings = key->item->settings;
    struct placeholders names = case_names(key->item);
    if (placeholders_fill(&names, text, key->arena, &key->item->stored, err))
        return err->code;
    for (enum placeholder which = 0; which < PLACEHOLDERS; which++)
        if (names.values[which])
            names.values[which] = wildcards_escaped(names.values[which], key->arena);
    return placeholders_fill(&names, text, key->arena, &settings->pattern, err);
}

static const struct cli_option *begin(struct suite_case *item, struct arena *arena)
{
    struct golden_case *settings = item->settings = arena_allocate(arena, sizeof *settings);
    const struct cli_option own[] = {
        {"golden", "GLOB", option_golden,
         arena_copy(arena, &(struct golden_key){item, arena}, sizeof(struct golden_key))},
        {"output", "PATH", option_text, &item->output},
        {NULL},
    };
    return OPTIONS_JOIN(arena, own, golden_options_for(&settings->request, arena));
}

static const char *extension_of(const char *path)
{
    const char *dot = path ? strrchr(basename(path), '.') : NULL;
    return dot ? dot : ".png";
}

static int settle_glob(struct suite_case *item, struct arena *arena, struct error *err)
{
    struct golden_case *settings = item->settings;
    struct words found;
    if (golden_find_alternatives(settings->pattern, item->output, arena, &found, err))
        return err->code;
    /* Brackets alone, which match nothing, are more likely part of a new golden's name. */
    if (!found.count && !has_wildcard_of(settings->pattern, "*?"))
        return PARITY_OK;
    settings->form = GOLDEN_GLOB;
    if (!has_picture_extension(item->stored))
        settings->extension = extension_of(found.count ? found.items[0] : item->output);
    if (item->output && fnmatch(canonical_path(settings->pattern, arena), canonical_path(item->output, arena),
                                FNM_PATHNAME | FNM_PERIOD) == 0)
        return error_set(err, PARITY_EINVAL, "the output %s would be one of the goldens %s", item->output,
                         item->stored);
    return PARITY_OK;
}

static int settle(struct suite_case *item, struct arena *arena, struct error *err)
{
    struct golden_case *settings = item->settings;
    if (!item->stored)
        item->stored = arena_format(arena, "golden/%s%s", item->name, extension_of(item->output));
    settings->extension = extension_of(item->stored);
    bool ends_in_slash = item->stored[strlen(item->stored) - 1] == '/';
    if (settings->pattern && has_wildcard(settings->pattern) && is_missing(item->stored))
        return ends_in_slash ? error_set(err, PARITY_EINVAL, "a glob finds goldens, and not folders of them")
                             : settle_glob(item, arena, err);
    if (!ends_in_slash && !is_folder(item->stored))
        return PARITY_OK;
    bool is_one_picture = item->output && has_picture_extension(item->output);
    item->stored = path_in(item->stored, is_one_picture ? basename(item->output) : "", arena);
    settings->form = is_one_picture ? GOLDEN_FILE : GOLDEN_FOLDER;
    return PARITY_OK;
}

/* alternatives is empty without a glob. */
static void check_picture(struct case_run *run, const struct words *alternatives, const char *actual)
{
    const struct golden_request *request = &golden_case_of(run)->request;
    const char *diff_path = case_file(run, "diff.png");
    struct golden_report report;
    struct error err;
    if (alternatives->count
            ? golden_compare_alternatives(alternatives, actual, request, diff_path, &run->arena, &report,
                                          &err)
            : golden_compare_files(run->item->stored, actual, request, diff_path, &run->arena, &report, &err))
        golden_case_refuse(run, &report, &err);
    else
        case_conclude(run, report.verdict == PARITY_PASS ? CASE_PASS : CASE_FAIL, "%s",
                      golden_case_record(run, &report));
}

static bool alternatives_are_usable(struct case_run *run, struct words *usable)
{
    struct words all;
    if (!golden_case_alternatives(run, usable, &all))
        return false;
    if (!all.count)
        return case_lacks(run, arena_format(&run->arena, "golden matches %s", run->item->stored));
    if (usable->count)
        return true;
    golden_case_narrow(run, all.items[0]);
    return case_stored_is_usable(run, "golden");
}

/* Returns whether there is something to judge, or to show. */
static bool run_command(struct case_run *run, struct launch *launch)
{
    return case_run_command(run, launch) || case_was_cut_short(run);
}

static bool fail_for_no_picture(struct case_run *run)
{
    return case_conclude(run, CASE_FAIL, "the command wrote no picture at %s",
                         run->item->output ? run->item->output : "{output}");
}

static bool is_fresh(struct case_run *run, const struct launch *launch, const char *actual)
{
    struct error err;
    return !launch_check_fresh(launch, actual, &err) || case_conclude(run, CASE_FAIL, "%s", err.message);
}

static void run_for_picture(struct case_run *run)
{
    const struct golden_case *settings = golden_case_of(run);
    bool is_glob = settings->form == GOLDEN_GLOB;
    struct words alternatives = {0};
    if (!run->blesses &&
        !(is_glob ? alternatives_are_usable(run, &alternatives) : case_stored_is_usable(run, "golden")))
        return;
    const char *actual = run->item->output
                             ? run->item->output
                             : case_file(run, arena_format(&run->arena, "actual%s", settings->extension));
    struct launch *launch = case_command(run, "command", run->item->command, actual);
    if (!run_command(run, launch) || (is_missing(actual) && !fail_for_no_picture(run)) ||
        !is_fresh(run, launch, actual))
        return;
    if (run->blesses)
        (is_glob ? golden_update_glob : golden_update_file)(run, actual);
    else
        check_picture(run, &alternatives, actual);
    golden_case_show(run, actual);
}

static void check_folder(struct case_run *run, const char *actual)
{
    struct golden_folders folders;
    struct error err;
    struct draft draft;
    if (golden_compare_folders(run->item->stored, actual, &golden_case_of(run)->request,
                               case_file(run, "diff"), &run->arena, &folders, &err)) {
        case_error(run, &err);
        return;
    }
    const struct golden_file *worst = golden_worst_file(&folders);
    run->report.result = golden_folders_json(&folders);
    run->report.picture = worst->diff_path;
    for (size_t i = 0; i < folders.count; i++)
        json_array_extend(run->report.notes, json_object_get(folders.files[i].result, "notes"));
    golden_folders_print(draft_begin(&draft), &folders);
    case_set_details(run, draft_end(&draft, &run->arena));
    case_conclude(run,
                  worst->status == FILE_PASS                                 ? CASE_PASS
                  : worst->status == FILE_ERROR && !worst->actual_is_unsound ? CASE_ERROR
                                                                             : CASE_FAIL,
                  "%s", golden_case_warned(run, golden_folders_summary(&folders).text));
    if (worst->status != FILE_MISSING)
        golden_case_show(run, path_in(actual, worst->name, &run->arena));
    golden_folders_finish(&folders);
}

/* Their paths; none if there is no such folder. */
static bool list_pictures(struct case_run *run, const char *folder, struct words *paths)
{
    struct error err;
    *paths = (struct words){0};
    if (!is_missing(folder) && golden_list_folder(folder, &run->arena, paths, NULL, &err))
        return case_error(run, &err);
    for (size_t i = 0; i < paths->count; i++)
        paths->items[i] = (char *)path_in(folder, paths->items[i], &run->arena);
    return true;
}

static bool goldens_are_usable(struct case_run *run)
{
    struct words goldens;
    if (!list_pictures(run, run->item->stored, &goldens))
        return false;
    return goldens.count ? case_stored_is_usable(run, "golden")
                         : case_lacks(run, arena_format(&run->arena, "golden in %s", run->item->stored));
}

static void run_for_folder(struct case_run *run)
{
    const char *actual =
        path_in(run->item->output ? run->item->output : case_file(run, "actual"), "", &run->arena);
    struct words pictures;
    if ((!run->blesses && !goldens_are_usable(run)) || !list_pictures(run, actual, &pictures))
        return;
    /* A launch's own snapshot is of batches, which leaves out PNGs and deeper folders. */
    struct snapshot before = snapshot_of(pictures.items, pictures.count, &run->arena);
    struct launch *launch = case_command(run, "command", run->item->command, actual);
    if (!run_command(run, launch) || !list_pictures(run, actual, &pictures) ||
        (!pictures.count && !fail_for_no_picture(run)))
        return;
    launch->before = before;
    for (size_t i = 0; i < pictures.count; i++)
        if (!is_fresh(run, launch, pictures.items[i]))
            return;
    (run->blesses ? golden_update_folder : check_folder)(run, actual);
}

static void run_case(struct case_run *run)
{
    (golden_case_of(run)->form == GOLDEN_FOLDER ? run_for_folder : run_for_picture)(run);
}

const struct gate gate_golden = {"golden", .begin = begin, .settle = settle, .run = run_case};
