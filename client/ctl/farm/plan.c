#include "client/ctl/farm/plan.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/atomic_file.h"
#include "base/names.h"
#include "client/ctl/launch/files.h"
#include "client/ctl/launch/words.h"
#include "report/json.h"

#define PLAN_FILE "plan.json"
#define PLAN_FORMAT 1

static int option_seed(const char *text, void *target, struct error *err)
{
    struct plan *plan = target;
    plan->has_seed = true;
    return option_u32(text, &plan->seed, err);
}

const struct cli_option *plan_options(struct plan *plan, struct directory *directory)
{
    const struct cli_option options[] = {
        {"seed", "N", option_seed, plan, "what the shards' seeds come from (default: random for each DIR)"},
        {"same-picture", NULL, option_bool, &plan->same_picture, "go on in DIR although COMMAND has changed"},
        {NULL},
    };
    return OPTIONS_JOIN(&directory->arena, directory_options(directory), options);
}

int plan_take_command(struct plan *plan, const struct cli_operands *operands, struct error *err)
{
    if (operands->before_dashes > 0)
        return error_set(err, PARITY_EINVAL,
                         "put -- before the command '%s', so that its options stay its own",
                         operands->words[0]);
    plan->command = operands->words;
    return PARITY_OK;
}

/* JSON cannot hold every byte that a command can, so commands are compared by this. */
static const char *command_digest(const struct plan *plan, struct arena *arena)
{
    const char *text = words_quoted(plan->command, arena);
    return arena_format(arena, "%016" PRIx64, (uint64_t)XXH3_64bits(text, strlen(text)));
}

static int compare_with_record(struct plan *plan, struct directory *directory, json_t *record,
                               struct error *err)
{
    const char *path = directory_file(directory, PLAN_FILE), *command, *digest;
    json_int_t seed;
    if (json_integer_value(json_object_get(record, "format")) > PLAN_FORMAT)
        return error_set(err, PARITY_EVERSION, "%s is from a newer release of parity", path);
    if (json_unpack(record, "{sIssss}", "seed", &seed, "command", &command, "command_digest", &digest) != 0)
        return error_set(err, PARITY_EFORMAT, "%s is not a farm's plan; choose another --out", path);
    if (plan->has_seed && plan->seed != seed)
        return error_set(err, PARITY_EMISMATCH,
                         "%s was begun with --seed %lld; leave --seed out, or choose another --out",
                         directory->path, (long long)seed);
    if (!plan->same_picture && strcmp(digest, command_digest(plan, &directory->arena)) != 0)
        return error_set(err, PARITY_EMISMATCH,
                         "%s was begun with another command. Choose another --out, or add --same-picture if "
                         "this one renders the same picture as: %s",
                         directory->path, command);
    plan->seed = (uint32_t)seed;
    plan->has_seed = true;
    return PARITY_OK;
}

int plan_check(struct plan *plan, struct directory *directory, struct error *err)
{
    json_t *record;
    if (record_read(directory_file(directory, PLAN_FILE), &record, err))
        return err->code;
    int code = record ? compare_with_record(plan, directory, record, err) : PARITY_OK;
    json_decref(record);
    return code;
}

static int write_plan(const struct plan *plan, const char *path, struct arena *arena, struct error *err)
{
    uint32_t seed = plan->seed;
    if (!plan->has_seed && getentropy(&seed, sizeof seed) != 0)
        return error_set(err, PARITY_EIO, "cannot draw a seed: %s", strerror(errno));
    json_t *record = json_pack("{sisIsoss}", "format", PLAN_FORMAT, "seed", (json_int_t)seed, "command",
                               json_text(words_quoted(plan->command, arena)), "command_digest",
                               command_digest(plan, arena));
    int code = write_json_file(path, record, err);
    json_decref(record);
    return code;
}

/* Unlike rename, link never replaces a file, and unlike flock it works on every shared file system. */
static int offer_plan(const struct plan *plan, struct directory *directory, struct error *err)
{
    char name[RANDOM_NAME_BYTES];
    if (random_name(name, err))
        return err->code;
    const char *path = directory_file(directory, PLAN_FILE);
    const char *offer =
        directory_file(directory, arena_format(&directory->arena, ATOMIC_FILE_PREFIX "%s", name));
    if (write_plan(plan, offer, &directory->arena, err))
        return err->code;
    int code = link(offer, path) == 0 || errno == EEXIST
                   ? sync_parent_directory(path, err)
                   : error_set(err, PARITY_EIO, "cannot create %s: %s", path, strerror(errno));
    unlink(offer);
    return code;
}

int plan_settle(struct plan *plan, struct directory *directory, struct error *err)
{
    if (access(directory_file(directory, PLAN_FILE), F_OK) != 0 && offer_plan(plan, directory, err))
        return err->code;
    return plan_check(plan, directory, err);
}

int plan_replace(struct plan *plan, struct directory *directory, struct error *err)
{
    if (write_plan(plan, directory_file(directory, PLAN_FILE), &directory->arena, err))
        return err->code;
    return plan_check(plan, directory, err);
}
