/* Runs a whole daemon in this process for each input, with two clients and a state directory.
 * It needs an empty working directory, best in memory.
 *
 * An input is a byte that sets the memory limit, then steps of the form: flags, map, SEPARATOR, filler,
 * SEPARATOR. The harness adds the prefix, and a payload of the right length made from the filler, so that
 * mutations reach past the framing. The daemon's tick is stopped, so a lost wake-up shows as a timeout. */
#include <sys/mman.h>
#include <unistd.h>

#include "daemon/sockets.h"
#include "daemon/state_directory.h"
#include "stats/given.h"
#include "store/state.h"
#include "tests/fuzz/fuzz.h"

#define SEPARATOR 0xc1 /* the one byte that starts no msgpack value */
#define LARGEST_PAYLOAD ((size_t)128 << 10)
#define MEMORY_STEP ((size_t)8 << 10)

enum step_flags {
    SECOND_CLIENT = 1,
    UNFRAMED = 2, /* the map goes as it is */
    WITH_MEMFD = 4,
    HURRIED = 8, /* the next step does not wait for the daemon */
    BARE_FILLER = 16,
    THEN_HANG_UP = 32,
};

static struct server server;
static int clients[2];
static char payload[LARGEST_PAYLOAD];

/* Returns once the daemon has nothing to do. */
static void settle(void)
{
    static char replies[1 << 16];
    for (int quiet_turns = 0; quiet_turns < 3; quiet_turns++) {
        uv_run(&server.loop, server.scheduler.running ? UV_RUN_ONCE : UV_RUN_NOWAIT);
        for (size_t i = 0; i < COUNT_OF(clients); i++)
            if (recv(clients[i], replies, sizeof replies, 0) > 0 || server.scheduler.running)
                quiet_turns = 0;
    }
}

static int connect_client(void)
{
    int ends[2];
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
    connection_accept(&server, ends[0]);
    return ends[1];
}

static void send_with_memfd(int client, struct msghdr message, size_t bytes)
{
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof(int))];
    } control = {
        .header = {.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS}};
    int fd = memfd_create("fuzz", MFD_ALLOW_SEALING);
    REQUIRE(write(fd, payload, bytes) == (ssize_t)bytes && fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK) == 0);
    memcpy(CMSG_DATA(&control.header), &fd, sizeof fd);
    message.msg_control = &control;
    message.msg_controllen = sizeof control;
    sendmsg(client, &message, MSG_NOSIGNAL);
    close(fd);
}

static size_t repeat_into_payload(struct iovec filler, uint64_t bytes)
{
    if (filler.iov_len == 0 || bytes > sizeof payload)
        return 0;
    memcpy(payload, filler.iov_base, MIN(filler.iov_len, bytes));
    for (size_t done = filler.iov_len; done < bytes; done *= 2)
        memcpy(payload + done, payload, MIN(done, bytes - done));
    return bytes;
}

static size_t write_finished_picture(void)
{
    static const float black[17 * 9 * 3];
    struct given_picture picture = {
        .width = 17, .height = 9, .origin = PARITY_NOISE_BORROWED, .samples = 64, .mean = black};
    struct state_place place = {.memory = payload};
    struct accumulator *job = NULL;
    struct error err;
    REQUIRE(!accumulator_from_picture(&picture, &job, &err) && !state_write(job, place, &err));
    size_t bytes = state_bytes(job, place);
    accumulator_destroy(job);
    return bytes;
}

/* A load gets the last checkpoint of job "a", or without one a finished picture. */
static size_t read_checkpoint(void)
{
    char path[PATH_MAX];
    state_directory_path(&server, "a", path);
    FILE *file = fopen(path, "rb");
    if (!file)
        return write_finished_picture();
    size_t bytes = fread(payload, 1, sizeof payload, file);
    fclose(file);
    return bytes;
}

static size_t make_payload(struct iovec map, struct iovec filler)
{
    struct error err;
    struct request request = {0};
    struct layers *layers = NULL;
    struct frame_reader reader = {.prefix.map_bytes = (uint32_t)map.iov_len, .map = map.iov_base};
    msgpack_object object;
    struct object_pool pool = {0};
    bool understood = !frame_reader_parse(&reader, &pool, &object, &err) &&
                      !request_unpack(&object, &request, &err) &&
                      !request_unpack_layers(&object, &request, &layers, &err);
    object_pool_finish(&pool);
    uint64_t bytes = !understood             ? 0
                     : request.op == OP_PUSH ? push_bytes(&request)
                                             : question_bytes(&request.question.options);
    request_finish(&request);
    free(layers);
    return understood && request.op == OP_LOAD ? read_checkpoint() : repeat_into_payload(filler, bytes);
}

static void take_step(unsigned flags, struct iovec map, struct iovec filler)
{
    int *client = &clients[flags & SECOND_CLIENT];
    size_t bytes =
        flags & BARE_FILLER ? repeat_into_payload(filler, filler.iov_len) : make_payload(map, filler);
    struct frame_prefix prefix = {FRAME_MAGIC, (uint32_t)map.iov_len, bytes};
    struct iovec parts[] = {{&prefix, flags & UNFRAMED ? 0 : sizeof prefix}, map, {payload, bytes}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = COUNT_OF(parts)};
    if (flags & WITH_MEMFD)
        send_with_memfd(*client, message, repeat_into_payload(filler, 4096));
    else
        sendmsg(*client, &message, MSG_NOSIGNAL);
    if (flags & THEN_HANG_UP) {
        close(*client);
        *client = connect_client();
    }
    if (flags & HURRIED)
        uv_run(&server.loop, UV_RUN_NOWAIT);
    else
        settle();
}

static struct iovec next_field(const uint8_t **at, const uint8_t *end)
{
    const uint8_t *start = *at, *separator = memchr(start, SEPARATOR, (size_t)(end - start));
    *at = separator ? separator + 1 : end;
    return (struct iovec){(void *)start, (size_t)((separator ? separator : end) - start)};
}

static void check_accounts(void)
{
    size_t charged = 0;
    buffers_free_idle(&server);
    for (size_t i = 0; i < server.jobs.count; i++) {
        const struct job *job = server.jobs.items[i];
        REQUIRE(job->exists && !job->temporary && job->holds == 0);
        charged += job->accumulator ? accumulator_bytes(job->accumulator) : 0;
    }
    REQUIRE(server.memory.used == charged && server.memory.incoming == 0 && server.memory.shared == 0 &&
            server.memory.moving == 0);
}

/* Each job must have left a file that loads, and nothing else may be there. */
static void check_and_remove_files(void)
{
    struct error err;
    char path[PATH_MAX];
    for (size_t i = 0; i < server.jobs.count; i++) {
        const parity_status *status = &server.jobs.items[i]->status;
        struct accumulator *loaded = NULL;
        state_directory_path(&server, status->job, path);
        REQUIRE(!state_read_path(path, &loaded, &err) && loaded->weights.total == status->samples);
        accumulator_destroy(loaded);
        unlink(path);
    }
    unlink("state/" STATE_LOCK_FILE);
    REQUIRE(rmdir(server.config.state_dir) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err;
    if (size == 0)
        return 0;
    struct config config = {.socket = "socket",
                            .state_dir = "state",
                            .memory_limit = (data[0] + 1) * MEMORY_STEP,
                            .threads = 1,
                            .checkpoint_seconds = 1000,
                            .stall_seconds = 1000};
    REQUIRE(!server_init(&server, &config, &err));
    uv_timer_stop(&server.tick);
    clients[0] = connect_client();
    clients[1] = connect_client();
    for (const uint8_t *at = data + 1, *end = data + size; at < end;) {
        unsigned flags = *at++;
        struct iovec map = next_field(&at, end), filler = next_field(&at, end);
        take_step(flags, map, filler);
    }

    /* Stop either in the middle of things, or after every request was answered. */
    for (size_t i = 0; i < COUNT_OF(clients); i++)
        shutdown(clients[i], SHUT_WR);
    while (data[0] % 2 && server.connection_count > 0)
        settle();
    server_stop(&server);
    REQUIRE(server_run(&server));
    check_accounts();
    check_and_remove_files();
    server_finish(&server);
    close(clients[0]);
    close(clients[1]);
    return 0;
}
