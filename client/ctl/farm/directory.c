#include "client/ctl/farm/directory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/atomic_file.h"
#include "base/clock.h"
#include "client/ctl/launch/files.h"
#include "store/state.h"

#define SHARD_PREFIX "shard-"
#define SHARD_DIGITS 4
#define ABANDONED_AFTER_SECONDS 3600

const struct cli_option *directory_options(struct directory *directory)
{
    const struct cli_option options[] = {
        {"shards", "N", option_u32, &directory->shards, "how many shards there are"},
        {"out", "DIR", option_text, &directory->path, "where they are kept; every node must see it"},
        {NULL},
    };
    return OPTIONS_JOIN(&directory->arena, options);
}

int directory_open(struct directory *directory, struct error *err)
{
    if (!directory->path || !directory->path[0])
        return error_set(err, PARITY_EINVAL, "give --out DIR, the directory for the shards");
    if (directory->shards < 1 || directory->shards > LIMIT_SHARDS)
        return error_set(err, directory->shards ? PARITY_ELIMIT : PARITY_EINVAL,
                         "give --shards N, from 1 to %u", LIMIT_SHARDS);
    struct stat status;
    if (stat(directory->path, &status) == 0 && !S_ISDIR(status.st_mode))
        return error_set(err, PARITY_EIO, "--out: %s is not a directory", directory->path);
    directory->path = canonical_path(directory->path, &directory->arena);
    return PARITY_OK;
}

int directory_create(struct directory *directory, struct error *err)
{
    return make_parent_folders(directory_file(directory, MERGED_FILE), err);
}

const char *directory_file(struct directory *directory, const char *name)
{
    size_t length = strlen(directory->path);
    return arena_format(&directory->arena, "%s%s%s", directory->path,
                        directory->path[length - 1] == '/' ? "" : "/", name);
}

const char *shard_file(struct directory *directory, uint32_t shard, const char *suffix)
{
    return directory_file(
        directory, arena_format(&directory->arena, SHARD_PREFIX "%0*u%s", SHARD_DIGITS, shard, suffix));
}

static bool is_shard_name(const char *name, uint32_t *shard)
{
    if (strncmp(name, SHARD_PREFIX, strlen(SHARD_PREFIX)) != 0)
        return false;
    const char *digits = name + strlen(SHARD_PREFIX);
    *shard = (uint32_t)strtoul(digits, NULL, 10);
    return strspn(digits, "0123456789") == SHARD_DIGITS && strcmp(digits + SHARD_DIGITS, STATE_SUFFIX) == 0;
}

static bool has_sound_header(const char *path)
{
    struct state_place place;
    struct state_outline outline;
    struct error err;
    /* A file that cannot be read, or is from a newer release, is not to be rendered over. */
    if (state_open(path, &place, &err))
        return true;
    int code = state_peek(place, &outline, &err);
    close(place.fd);
    return code != PARITY_EFORMAT;
}

/* Listing the directory also makes an NFS client forget which names it had found absent. */
void directory_survey(struct directory *directory, bool headers, struct survey *survey)
{
    *survey = (struct survey){0};
    DIR *listing = opendir(directory->path);
    if (!listing)
        return;
    uint32_t shard;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (!is_shard_name(entry->d_name, &shard) || survey->saved[shard] ||
            (headers && !has_sound_header(directory_file(directory, entry->d_name))))
            continue;
        survey->saved[shard] = true;
        ++*(shard < directory->shards ? &survey->wanted : &survey->beyond);
    }
    closedir(listing);
}

void shard_set_aside(struct directory *directory, uint32_t shard)
{
    rename(shard_file(directory, shard, STATE_SUFFIX), shard_file(directory, shard, ".damaged"));
}

/* The merged file is kept: its shards may have been deleted to save space. */
int directory_retire_merge(struct directory *directory, struct error *err)
{
    const char *merged = directory_file(directory, MERGED_FILE);
    if ((unlink(directory_file(directory, OUTCOME_FILE)) != 0 && errno != ENOENT) ||
        (rename(merged, directory_file(directory, "previous" STATE_SUFFIX)) != 0 && errno != ENOENT))
        return error_set(err, PARITY_EIO, "cannot put away the last merge in %s: %s", directory->path,
                         strerror(errno));
    return PARITY_OK;
}

void directory_sweep(struct directory *directory)
{
    DIR *listing = opendir(directory->path);
    if (!listing)
        return;
    struct stat status;
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (strncmp(entry->d_name, ATOMIC_FILE_PREFIX, strlen(ATOMIC_FILE_PREFIX)) == 0 &&
            fstatat(dirfd(listing), entry->d_name, &status, 0) == 0 &&
            clock_wall() - (double)status.st_mtime > ABANDONED_AFTER_SECONDS)
            unlinkat(dirfd(listing), entry->d_name, 0);
    closedir(listing);
}

int record_read(const char *path, json_t **record, struct error *err)
{
    json_error_t problem;
    *record = NULL;
    if (is_missing(path) || (*record = json_load_file(path, 0, &problem)))
        return PARITY_OK;
    return error_set(err, PARITY_EFORMAT, "cannot read %s: %s; restore or remove it", path, problem.text);
}
