#include "client/ctl/check/records.h"

#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/util.h"
#include "client/ctl/launch/files.h"

#define WARMUP_SUFFIX ".warmup.json"

static int damaged(const char *path, const char *why, struct error *err)
{
    return error_set(err, PARITY_EFORMAT, "%s is damaged (%s); mend it, or delete it and run --update", path,
                     why);
}

int suite_record_read(const char *path, json_t **record, struct error *err)
{
    *record = NULL;
    FILE *file = fopen(path, "re");
    if (!file)
        return errno == ENOENT ? PARITY_OK
                               : error_set(err, PARITY_EIO, "cannot read %s: %s", path, strerror(errno));
    json_error_t problem;
    json_t *root = json_loadf(file, JSON_REJECT_DUPLICATES, &problem);
    fclose(file);
    if (!root) {
        char why[sizeof problem.text + 32];
        snprintf(why, sizeof why, "line %d: %s", problem.line, problem.text);
        return damaged(path, why, err);
    }
    json_int_t version = json_integer_value(json_object_get(root, "version"));
    if (version == RECORD_VERSION) {
        *record = root;
        return PARITY_OK;
    }
    json_decref(root);
    if (version > RECORD_VERSION)
        return error_set(err, PARITY_EVERSION, "%s is from a newer release of parity; upgrade", path);
    return damaged(path, "it has no version", err);
}

/* Releases record. */
static int record_write(const char *path, json_t *record, struct error *err)
{
    int code = write_json_file(path, record, err);
    json_decref(record);
    return code;
}

static bool holds_only_counts(json_t *toolchains)
{
    const char *toolchain, *name;
    json_t *counts, *count;
    json_object_foreach(toolchains, toolchain, counts)
    {
        if (!json_is_object(counts))
            return false;
        json_object_foreach(counts, name, count)
        {
            if (json_integer_value(count) <= 0)
                return false;
        }
    }
    return json_is_object(toolchains);
}

static int baseline_load(const char *path, json_t **record, struct error *err)
{
    if (suite_record_read(path, record, err))
        return err->code;
    if (!*record)
        *record = json_pack("{si s{}}", "version", RECORD_VERSION, "instructions");
    if (holds_only_counts(json_object_get(*record, "instructions")))
        return PARITY_OK;
    json_decref(*record);
    return damaged(path, "\"instructions\" must map toolchains to cases to whole counts", err);
}

int baseline_read(const char *path, const char *toolchain, const char *name, uint64_t *instructions,
                  char *others, size_t capacity, struct error *err)
{
    json_t *record, *counts;
    if (baseline_load(path, &record, err))
        return err->code;
    *instructions = 0;
    others[0] = '\0';
    const char *key;
    json_object_foreach(json_object_get(record, "instructions"), key, counts)
    {
        json_t *count = json_object_get(counts, name);
        size_t used = strlen(others);
        if (strcmp(key, toolchain) == 0)
            *instructions = (uint64_t)json_integer_value(count);
        else if (count)
            snprintf(others + used, capacity - used, "%s'%s'", used ? ", " : "", key);
    }
    json_decref(record);
    return PARITY_OK;
}

static int baseline_change(const char *path, const char *toolchain, const char *name, uint64_t instructions,
                           struct error *err)
{
    json_t *record;
    if (baseline_load(path, &record, err))
        return err->code;
    json_t *entry = json_pack("{s{s{sI}}}", "instructions", toolchain, name, (json_int_t)instructions);
    int failed = json_object_update_recursive(record, entry);
    json_decref(entry);
    if (!failed)
        return record_write(path, record, err);
    json_decref(record);
    return error_set(err, PARITY_EINVAL, "%s takes only cases and toolchains whose names are UTF-8", path);
}

int baseline_write(const char *path, const char *toolchain, const char *name, uint64_t instructions,
                   struct error *err)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    int code = baseline_change(path, toolchain, name, instructions, err);
    pthread_mutex_unlock(&lock);
    return code;
}

int warmup_read(const char *stored, uint32_t *frames, struct error *err)
{
    char path[PATH_MAX + sizeof WARMUP_SUFFIX];
    snprintf(path, sizeof path, "%s" WARMUP_SUFFIX, stored);
    json_t *record;
    if (suite_record_read(path, &record, err))
        return err->code;
    json_int_t value = 0;
    bool valid =
        !record || (json_unpack(record, "{sI}", "warmup", &value) == 0 && value >= 0 && value <= UINT32_MAX);
    json_decref(record);
    *frames = (uint32_t)value;
    return valid ? PARITY_OK : damaged(path, "\"warmup\" must be a whole number", err);
}

int warmup_write(const char *stored, uint32_t frames, struct error *err)
{
    char path[PATH_MAX + sizeof WARMUP_SUFFIX];
    snprintf(path, sizeof path, "%s" WARMUP_SUFFIX, stored);
    if (frames > 0)
        return record_write(
            path, json_pack("{si sI}", "version", RECORD_VERSION, "warmup", (json_int_t)frames), err);
    if (unlink(path) != 0 && errno != ENOENT)
        return error_set(err, PARITY_EIO, "cannot remove %s: %s", path, strerror(errno));
    return PARITY_OK;
}
