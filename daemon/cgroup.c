#include "daemon/cgroup.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/util.h"

static const struct limit_file {
    const char *controllers; /* as a line of /proc/self/cgroup has them: none for version 2 */
    const char *mount, *name;
} limit_files[] = {
    {"", "/sys/fs/cgroup", "memory.max"},
    {"", "/sys/fs/cgroup", "memory.high"}, /* past this, the kernel all but stops the process */
    {"memory", "/sys/fs/cgroup/memory", "memory.limit_in_bytes"},
};

/* A file that is missing, or says "max", sets no limit. */
static uint64_t read_limit(const char *path)
{
    char text[32] = "", *end = text;
    FILE *file = fopen(path, "re");
    if (!file)
        return UINT64_MAX;
    uint64_t limit = fgets(text, sizeof text, file) ? strtoull(text, &end, 10) : 0;
    fclose(file);
    return end == text ? UINT64_MAX : limit;
}

static uint64_t least_from(const char *root, const struct limit_file *file, const char *group)
{
    uint64_t least = UINT64_MAX;
    for (const char *end = group + strlen(group); end; end = memrchr(group, '/', (size_t)(end - group))) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s%s%.*s/%s", root, file->mount, (int)(end - group), group, file->name);
        uint64_t limit = read_limit(path);
        least = MIN(least, limit);
    }
    return least;
}

uint64_t cgroup_memory_limit(const char *root)
{
    char line[PATH_MAX];
    uint64_t least = UINT64_MAX;
    snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
    FILE *groups = fopen(line, "re");
    if (!groups)
        return least;
    while (fgets(line, sizeof line, groups)) {
        char *rest = line; /* NUMBER:CONTROLLERS:GROUP */
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":"), *group = strsep(&rest, "\n");
        for (size_t i = 0; group && i < COUNT_OF(limit_files); i++) {
            uint64_t limit = strcmp(controllers, limit_files[i].controllers) == 0
                                 ? least_from(root, &limit_files[i], group)
                                 : UINT64_MAX;
            least = MIN(least, limit);
        }
    }
    fclose(groups);
    return least;
}
