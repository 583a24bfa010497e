#include <malloc.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "cli/options.h"
#include "daemon/cgroup.h"
#include "daemon/server.h"

#define EXIT_ERROR 2
#define MOST_THREADS 256
#define SPARE_WORKERS 4 /* for checkpoints, which wait on the disk, and for questions */

static const char *environment(const char *name)
{
    const char *value = getenv(name);
    return value && value[0] ? value : NULL;
}

/* A daemon on a socket of its own keeps its jobs beside it, so that it never takes the usual one's. */
static int default_state_dir(const struct config *config, char path[PATH_MAX], struct error *err)
{
    const char *socket = config->socket ? config->socket : environment("PARITY_SOCKET"), *base;
    if (socket)
        snprintf(path, PATH_MAX, "%s.state", socket);
    else if ((base = environment("XDG_STATE_HOME")))
        snprintf(path, PATH_MAX, "%s/parity", base);
    else if ((base = environment("HOME")))
        snprintf(path, PATH_MAX, "%s/.local/state/parity", base);
    else
        return error_set(err, PARITY_EINVAL, "HOME is not set; give --state-dir or --no-state");
    return PARITY_OK;
}

static size_t default_memory_limit(void)
{
    uint64_t total = uv_get_total_memory(), allowed = cgroup_memory_limit("");
    return MIN(total, allowed) / 2;
}

static int configure(int argc, char **argv, struct config *config, char state_dir[PATH_MAX],
                     struct error *err)
{
    bool help = false, version = false, no_state = false;
    *config = (struct config){.memory_limit = default_memory_limit(),
                              .threads = MIN(available_cpus(), 8),
                              .checkpoint_seconds = 30,
                              .stall_seconds = 10};
    const struct cli_option options[] = {
        {"socket", "PATH", option_text, &config->socket,
         "where to listen (default: $PARITY_SOCKET, else in $XDG_RUNTIME_DIR)"},
        {"state-dir", "DIR", option_text, &config->state_dir,
         "where jobs are kept (default: ~/.local/state/parity, or SOCKET.state)"},
        {"no-state", NULL, option_bool, &no_state, "keep nothing on disk"},
        {"memory-limit", "SIZE", option_bytes, &config->memory_limit,
         "such as 4G (default: half of the machine's or the cgroup's memory)"},
        {"http", "127.0.0.1:PORT", option_http_address, &config->http,
         "serve the dashboard and /metrics; port 0 is any free one"},
        {"group", "NAME", option_text, &config->group, "let this group use the socket too"},
        {"threads", "N", option_u32, &config->threads,
         "that share one large frame (default: the cores, up to 8)"},
        {"checkpoint-interval", "S", option_positive, &config->checkpoint_seconds,
         "save unflushed pushes after this long (default 30)"},
        {"stall-timeout", "S", option_positive, &config->stall_seconds,
         "drop a peer that stalls mid-message this long (default 10)"},
        {"exit-with-parent", NULL, option_bool, &config->exit_with_parent,
         "stop when the parent process has gone"},
        {"quiet", NULL, option_bool, &config->quiet, "log only trouble"},
        {"version", NULL, option_bool, &version, "print the version"},
        {"help", NULL, option_bool, &help, "print this help"},
        {NULL},
    };
    const struct cli_option *const tables[] = {options, NULL};
    struct cli_operands operands;
    if (options_parse(argc, argv, tables, &operands, err))
        return err->code;
    if (help) {
        puts("Usage: parityd [OPTION]...\n\nAccumulates what renderers push, and answers parityctl. It runs "
             "in the foreground;\n"
             "SIGTERM or Ctrl-C saves every job and stops it.\n\nOptions:");
        options_print(stdout, tables);
    } else if (version) {
        puts("parityd " PARITY_VERSION);
    }
    if (help || version)
        exit(EXIT_SUCCESS);

    if (operands.count > 0)
        return error_set(err, PARITY_EINVAL, "unexpected argument '%s'; --help lists the options",
                         operands.words[0]);
    if (config->threads < 1 || config->threads > MOST_THREADS)
        return error_set(err, PARITY_EINVAL, "--threads must be from 1 to %d", MOST_THREADS);
    if (no_state && config->state_dir)
        return error_set(err, PARITY_EINVAL, "--no-state and --state-dir contradict each other");
    if (no_state || config->state_dir)
        return PARITY_OK;
    config->state_dir = state_dir;
    return default_state_dir(config, state_dir, err);
}

static void prepare_process(const struct config *config)
{
    /* Both become errors of the write that caused them. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    /* With a heap for each worker, what one frees the others cannot use, and together they pass the limit. */
    mallopt(M_ARENA_MAX, 1);

    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    char workers[16];
    snprintf(workers, sizeof workers, "%u", config->threads + SPARE_WORKERS);
    setenv("UV_THREADPOOL_SIZE", workers, true);
}

int main(int argc, char **argv)
{
    static struct server server;
    struct config config;
    struct error err;
    char state_dir[PATH_MAX];
    if (configure(argc, argv, &config, state_dir, &err)) {
        log_line("%s", err.message);
        return EXIT_ERROR;
    }
    prepare_process(&config);
    if (server_init(&server, &config, &err)) {
        log_line("%s", err.message);
        return EXIT_ERROR;
    }
    if (!config.quiet)
        log_line("listening on %s, with %zu jobs in %s", server.listener.address.sun_path, server.jobs.count,
                 config.state_dir ? config.state_dir : "memory only");
    bool saved = server_run(&server);
    server_finish(&server);
    return saved ? EXIT_SUCCESS : EXIT_ERROR;
}
