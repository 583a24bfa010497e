#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <unistd.h>

#include "client/ctl/operand.h"
#include "report/result.h"
#include "store/state.h"

/* Someone who forgets OUT names an input in its place. */
static int keep_if_unmerged(const char *path, const struct accumulator *merged, struct error *err)
{
    struct state_place place;
    struct state_outline outline;
    char backup[PATH_MAX];
    if (state_open(path, &place, err))
        return PARITY_OK;
    int code = state_peek(place, &outline, err);
    close(place.fd);
    if (code || ledger_find_source(&merged->ledger, outline.first_source))
        return PARITY_OK;
    snprintf(backup, sizeof backup, "%s~", path);
    if (rename(path, backup) != 0)
        return error_set(err, PARITY_EIO, "cannot keep %s as %s: %s", path, backup, strerror(errno));
    fprintf(stderr, "parityctl: %s held other renders, which are kept as %s\n", path, backup);
    return PARITY_OK;
}

/* The old file is moved only once the new one is written. */
static int write_merged(const char *path, const struct accumulator *merged, struct error *err)
{
    struct atomic_file file;
    if (state_write_draft(merged, path, false, &file, err))
        return err->code;
    if (keep_if_unmerged(path, merged, err) == PARITY_OK)
        return atomic_file_commit(&file, err);
    atomic_file_abandon(&file);
    return err->code;
}

static enum exit_status run(struct ctl *ctl)
{
    if (ctl_parse(ctl, NULL, NULL))
        return EXIT_ERROR;
    const char *path = ctl->operands.words[0];
    size_t count = (size_t)ctl->operands.count - 1;
    struct accumulator *merged = NULL;
    parity_status status;
    bool failed =
        check_state_output(path, &ctl->err) ||
        state_merge_paths((const char *const *)ctl->operands.words + 1, count, &merged, &ctl->err) ||
        write_merged(path, merged, &ctl->err);
    if (!failed)
        accumulator_status(merged, &status);
    accumulator_destroy(merged);
    if (failed)
        return EXIT_ERROR;

    if (status.repeated)
        fprintf(stderr,
                "parityctl: warning: %" PRIu64
                " pushes repeat an earlier frame; unless the scene is noise-free, "
                "the same seed was used twice\n",
                status.repeated);
    json_t *object = status_json(&status);
    json_object_del(object, "job");
    json_object_set_new(object, "path", json_text(path));
    return ctl_done(ctl, object, "merged %zu into %s: %" PRIu64 " spp from %" PRIu64 " sources", count, path,
                    status.samples, status.sources);
}

const struct command command_merge = {
    "merge",
    "OUT.parity IN.parity...",
    "add state files together",
    "Gives what one job would hold after all their pushes. The order of the inputs changes no bit.\n"
    "A source that is in two of them is refused, as it would count twice. No daemon is needed.\n"
    "An OUT.parity that holds other renders is kept as OUT.parity~.",
    2,
    INT_MAX,
    run,
};
