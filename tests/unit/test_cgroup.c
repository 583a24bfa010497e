/* The memory limit of control groups, read from imitations of /proc and /sys. */
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/util.h"
#include "daemon/cgroup.h"
#include "tests/unit/harness.h"

#define V2 "/sys/fs/cgroup"
#define V1 "/sys/fs/cgroup/memory"

static const struct {
    const char *groups;
    const char *files[3][2];
    uint64_t limit;
} systems[] = {
    {"0::/a/b\n", {{V2 "/a/b/memory.max", "1000\n"}, {V2 "/a/memory.max", "max\n"}}, 1000},
    /* Slurm and systemd limit a group above the process's own. */
    {"0::/job/step/task\n",
     {{V2 "/job/step/task/memory.max", "max\n"}, {V2 "/job/memory.max", "2000\n"}},
     2000},
    {"0::/a/b\n", {{V2 "/a/b/memory.max", "5000\n"}, {V2 "/a/memory.high", "3000\n"}}, 3000},
    /* A container has its own group at the root, whichever name /proc gives it. */
    {"0::/\n", {{V2 "/memory.max", "4000\n"}}, 4000},
    {"4:memory:/docker/1f\n0::/\n", {{V1 "/memory.limit_in_bytes", "5000\n"}}, 5000},
    {"5:cpu:/x\n4:memory:/a:b\n",
     {{V1 "/a:b/memory.limit_in_bytes", "6000\n"}, {V1 "/x/memory.limit_in_bytes", "1\n"}},
     6000},
    {"0::/a\n", {{V2 "/a/memory.max", "max\n"}, {V2 "/other/memory.max", "1\n"}}, UINT64_MAX},
    {"nonsense\n", {{V2 "/memory.max", "1\n"}}, UINT64_MAX},
    {NULL, {{V2 "/memory.max", "1\n"}}, UINT64_MAX},
};

static void put_file(const char *root, const char *name, const char *text)
{
    char path[256];
    snprintf(path, sizeof path, "%s%s", root, name);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    FILE *file = fopen(path, "w");
    ck_assert_ptr_nonnull(file);
    fputs(text, file);
    ck_assert_int_eq(fclose(file), 0);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

START_TEST(the_least_limit_above_the_process_counts)
{
    char root[] = "/tmp/parity-cgroup-XXXXXX";
    ck_assert_ptr_nonnull(mkdtemp(root));
    if (systems[_i].groups)
        put_file(root, "/proc/self/cgroup", systems[_i].groups);
    for (size_t i = 0; systems[_i].files[i][0]; i++)
        put_file(root, systems[_i].files[i][0], systems[_i].files[i][1]);
    uint64_t limit = cgroup_memory_limit(root);
    nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    ck_assert_uint_eq(limit, systems[_i].limit);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_least_limit_above_the_process_counts, 0, COUNT_OF(systems));
}
