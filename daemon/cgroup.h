/* The memory that control groups allow this process. libuv before 1.45 reads only the root of version 1, and
 * later ones only the process's own group, while systemd and Slurm put their limits on a group above it. */
#ifndef PARITY_DAEMON_CGROUP_H
#define PARITY_DAEMON_CGROUP_H

#include <stdint.h>

/* The least limit of its group and those above, or UINT64_MAX. /proc and /sys are looked for under `root`. */
uint64_t cgroup_memory_limit(const char *root);

#endif
