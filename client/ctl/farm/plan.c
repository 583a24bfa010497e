#include "client/ctl/farm/plan.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/atomic_file.h"
#include "base/names.h"
#include "client/ctl/launch/files.h"
#include "client/ctl/operand.h"
#include "report/json.h"

#define PLAN_FILE "plan.json"
#define READING_FILE "reading.json"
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
    struct arena *arena = &directory->arena;
    struct cli_option files[FILE_OPTIONS];
    file_options(&plan->files, files);
    return OPTIONS_JOIN(arena, directory_options(directory), options,
                        options_noted(arena, files, &plan->file_options));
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

static int by_text(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* The caller owns it. The order of the options does not matter. */
static json_t *reading_record(struct plan *plan, struct arena *arena)
{
    struct words *words = &plan->file_options;
    if (words->count)
        qsort(words->items, words->count, sizeof *words->items, by_text);
    return json_pack("{so}", "options",
                     json_text(words->count ? words_quoted(words->items, arena) : "no options"));
}

static int check_reading(struct plan *plan, struct directory *directory, struct error *err)
{
    json_t *record, *ours = reading_record(plan, &directory->arena);
    int code = record_read(directory_file(directory, READING_FILE), &record, err);
    const char *theirs = json_string_value(json_object_get(record, "options"));
    if (record && !json_equal(record, ours))
        code =
            error_set(err, PARITY_EMISMATCH,
                      "the shards in %s were read from files with %s, and this run has %s; give the same, or "
                      "choose another --out",
                      directory->path, theirs ? theirs : "other options",
                      json_string_value(json_object_get(ours, "options")));
    json_decref(record);
    json_decref(ours);
    return code;
}

int plan_check(struct plan *plan, struct directory *directory, struct error *err)
{
    json_t *record;
    if (record_read(directory_file(directory, PLAN_FILE), &record, err))
        return err->code;
    int code = record ? compare_with_record(plan, directory, record, err) : PARITY_OK;
    json_decref(record);
    return code ? code : check_reading(plan, directory, err);
}

/* Unlike rename, link never replaces a file, and unlike flock it works on every shared file system. */
static int offer_record(struct directory *directory, const char *file, const json_t *record,
                        struct error *err)
{
    char name[RANDOM_NAME_BYTES];
    const char *path = directory_file(directory, file);
    if (access(path, F_OK) == 0)
        return PARITY_OK;
    if (random_name(name, err))
        return err->code;
    const char *offer =
        directory_file(directory, arena_format(&directory->arena, ATOMIC_FILE_PREFIX "%s", name));
    if (write_json_file(offer, record, err))
        return err->code;
    int code = link(offer, path) == 0 || errno == EEXIST
                   ? sync_parent_directory(path, err)
                   : error_set(err, PARITY_EIO, "cannot create %s: %s", path, strerror(errno));
    unlink(offer);
    return code;
}

static int record_plan(struct plan *plan, struct directory *directory, bool replace, struct error *err)
{
    uint32_t seed = plan->seed;
    if (!plan->has_seed && getentropy(&seed, sizeof seed) != 0)
        return error_set(err, PARITY_EIO, "cannot draw a seed: %s", strerror(errno));
    json_t *record = json_pack("{sisIsoss}", "format", PLAN_FORMAT, "seed", (json_int_t)seed, "command",
                               json_text(words_quoted(plan->command, &directory->arena)), "command_digest",
                               command_digest(plan, &directory->arena));
    int code = replace ? write_json_file(directory_file(directory, PLAN_FILE), record, err)
                       : offer_record(directory, PLAN_FILE, record, err);
    json_decref(record);
    return code ? code : plan_check(plan, directory, err);
}

int plan_settle(struct plan *plan, struct directory *directory, struct error *err)
{
    return record_plan(plan, directory, false, err);
}

int plan_replace(struct plan *plan, struct directory *directory, bool has_shards, struct error *err)
{
    if (has_shards && plan_check(plan, directory, err))
        return err->code;
    if (!has_shards)
        unlink(directory_file(directory, READING_FILE));
    return record_plan(plan, directory, true, err);
}

int plan_settle_reading(struct plan *plan, struct directory *directory, struct error *err)
{
    json_t *record = reading_record(plan, &directory->arena);
    int code = offer_record(directory, READING_FILE, record, err);
    json_decref(record);
    return code ? code : check_reading(plan, directory, err);
}
