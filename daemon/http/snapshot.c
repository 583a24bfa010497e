#include "daemon/http/snapshot.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "base/clock.h"

#define HEAD_BYTES ((size_t)LIMIT_REPLY_BYTES) /* room for the JSON, before the floats */
#define HEAD_BYTES_PER_LAYER ((size_t)2 << 10)
#define REST_FACTOR 19         /* times as long as the snapshot held its jobs */
#define QUIET_SECONDS 3.0      /* without a change to any job, after which there is no ingest to rest for */
#define MOST_OWED_SECONDS 30.0 /* of rests that urgent snapshots have put off */
#define UNSENT_SHARE 16        /* replies on their way may hold one part in so many of the memory limit */

struct snapshot {
    struct task task;
    struct http *http;
    struct MHD_Connection *connection;
    const struct snapshot_type *type;
    struct arguments arguments;
    bool urgent; /* someone has just asked for it, and has nothing to look at meanwhile */
    bool repeat;
    TAILQ_ENTRY(snapshot) entry;

    struct snapshot_size size;
    size_t head_bytes;
    char tag[48];
    double seconds; /* for which it held its jobs */
    char *body;     /* in the task's scratch buffer */
    size_t body_bytes;
};

static struct snapshot *snapshot_of(struct task *task)
{
    return CONTAINER_OF(task, struct snapshot, task);
}

/* An ETag: revisions are never reused, even by a restarted daemon. */
static void make_tag(struct snapshot *snapshot)
{
    const struct job_table *jobs = &snapshot->http->server->jobs;
    const parity_question *question = &snapshot->arguments.question;
    const struct job *test = job_find(jobs, question->test),
                     *ref = question->ref ? job_find(jobs, question->ref) : NULL;
    snprintf(snapshot->tag, sizeof snapshot->tag, "\"%" PRIx64 "-%" PRIx64 "\"", test ? test->revision : 0,
             ref ? ref->revision : 0);
}

static size_t workspace_offset(const struct snapshot *snapshot)
{
    return snapshot->head_bytes + divide_up(snapshot->size.floats, 2) * sizeof(double);
}

static int plan(struct task *task, struct error *err)
{
    (void)err;
    struct snapshot *snapshot = snapshot_of(task);
    make_tag(snapshot);
    snapshot->size = snapshot->type->measure(&snapshot->arguments, &task->job->status);
    snapshot->head_bytes = HEAD_BYTES + HEAD_BYTES_PER_LAYER * task->job->status.layers;
    task->scratch_bytes = workspace_offset(snapshot) + snapshot->size.workspace_bytes;
    return PARITY_OK;
}

/* Puts the JSON's line just before the floats. */
static int add_head(struct snapshot *snapshot, char *scratch, const json_t *head, struct error *err)
{
    size_t length = head ? json_dumpb(head, scratch, snapshot->head_bytes, JSON_COMPACT) : 0;
    if (length == 0 || length >= snapshot->head_bytes)
        return error_no_memory(err);
    size_t padded = divide_up(length + 1, sizeof(float)) * sizeof(float);
    snapshot->body = memmove(scratch + snapshot->head_bytes - padded, scratch, length);
    memset(snapshot->body + length, ' ', padded - length);
    snapshot->body[padded - 1] = '\n';
    snapshot->body_bytes = padded + snapshot->size.floats * sizeof(float);
    return PARITY_OK;
}

static int run(struct task *task, struct error *err)
{
    struct snapshot *snapshot = snapshot_of(task);
    char *scratch = task->scratch->memory;
    json_t *head = NULL;
    double start = clock_monotonic();
    int code = snapshot->type->take(task, &snapshot->arguments, (float *)(scratch + snapshot->head_bytes),
                                    scratch + workspace_offset(snapshot), &head, err);
    if (!code)
        code = add_head(snapshot, scratch, head, err);
    json_decref(head);
    snapshot->seconds = clock_monotonic() - start;
    return code;
}

struct query snapshot_query(const struct task *task, const struct arguments *arguments, void *workspace)
{
    return (struct query){&arguments->question, task->other ? task->other->accumulator : NULL,
                          task->job->accumulator, workspace, .for_page = arguments->for_page};
}

static void done(struct task *task)
{
    struct snapshot *snapshot = snapshot_of(task);
    struct http *http = snapshot->http;
    http->taking = false;
    double now = clock_monotonic(), owed = MAX(0, MIN(http->rest_until - now, MOST_OWED_SECONDS));
    http->rest_until = now + owed + REST_FACTOR * snapshot->seconds;
    http->short_rest_until = now + snapshot->seconds;
    http->changed_at += snapshot->seconds; /* it was not quiet of its own accord */
    http->unsent_bytes += task->scratch ? task->scratch->bytes : 0;
    MHD_resume_connection(snapshot->connection);
    http_wake(http);
}

static void refuse(struct snapshot *snapshot, const char *message)
{
    TAILQ_REMOVE(&snapshot->http->waiting, snapshot, entry);
    error_format(&snapshot->task.err, PARITY_ECONNECT, "%s", message);
    MHD_resume_connection(snapshot->connection);
}

/* A page hangs up when its question changes, which libmicrohttpd does not notice of a suspended connection.
 * Other clients may have closed only their own half. */
static bool is_given_up(const struct snapshot *snapshot)
{
    char byte;
    int fd = MHD_get_connection_info(snapshot->connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    return (snapshot->urgent || snapshot->repeat) && recv(fd, &byte, 1, MSG_PEEK | MSG_DONTWAIT) == 0;
}

/* The first that is urgent, or else the first. */
static struct snapshot *next_in_turn(struct http *http)
{
    struct snapshot *next = NULL;
    for (struct snapshot *snapshot = TAILQ_FIRST(&http->waiting), *after; snapshot; snapshot = after) {
        after = TAILQ_NEXT(snapshot, entry);
        if (is_given_up(snapshot)) {
            refuse(snapshot, "the request was given up");
            http_wake(http);
        } else if (!next || (snapshot->urgent && !next->urgent)) {
            next = snapshot;
        }
    }
    return next;
}

static void end_rest_if_quiet(struct http *http)
{
    double now = clock_monotonic();
    if (http->revision != http->server->jobs.revision)
        http->changed_at = now;
    http->revision = http->server->jobs.revision;
    if (now - http->changed_at > QUIET_SECONDS)
        http->rest_until = http->short_rest_until = now;
}

double snapshots_advance(struct http *http)
{
    static const struct task_type snapshot_task = {
        .needs_pixels = true, .keeps_scratch = true, .plan = plan, .run = run, .done = done};
    struct server *server = http->server;
    if (http->taking || server->stopping)
        return INFINITY;
    end_rest_if_quiet(http);
    struct snapshot *next = next_in_turn(http);
    if (!next || http->unsent_bytes > server->config.memory_limit / UNSENT_SHARE)
        return INFINITY;
    double rest = (next->urgent ? http->short_rest_until : http->rest_until) - clock_monotonic();
    if (rest > 0)
        return rest;
    TAILQ_REMOVE(&http->waiting, next, entry);
    http->taking = true;
    const parity_question *question = &next->arguments.question;
    task_submit(server, &next->task, &snapshot_task, question->test, question->ref);
    return INFINITY;
}

void snapshots_abandon(struct http *http)
{
    while (!TAILQ_EMPTY(&http->waiting))
        refuse(TAILQ_FIRST(&http->waiting), "parityd is stopping");
}

static enum MHD_Result send_tagged(const struct exchange *exchange, unsigned status)
{
    struct snapshot *snapshot = *exchange->state;
    /* The body lasts until the request is completed, when the snapshot is destroyed. */
    struct MHD_Response *response =
        MHD_create_response_from_buffer(snapshot->body_bytes, snapshot->body, MHD_RESPMEM_PERSISTENT);
    if (response)
        MHD_add_response_header(response, MHD_HTTP_HEADER_ETAG, snapshot->tag);
    return reply_send(exchange, status, reply_prepare(response, "application/octet-stream"));
}

enum MHD_Result snapshot_start(const struct exchange *exchange, const struct snapshot_type *type)
{
    struct snapshot *snapshot = malloc(sizeof *snapshot);
    if (!snapshot)
        return MHD_NO;
    const char *known = http_header(exchange, MHD_HTTP_HEADER_IF_NONE_MATCH),
               *prefer = http_header(exchange, MHD_HTTP_HEADER_PREFER);
    *snapshot = (struct snapshot){.http = exchange->http,
                                  .connection = exchange->connection,
                                  .type = type,
                                  .urgent = prefer && strcmp(prefer, "wait=0") == 0,
                                  .repeat = known != NULL};
    *exchange->state = snapshot;
    const parity_question *question = &snapshot->arguments.question;
    struct error *err = &snapshot->task.err;
    arguments_init(&snapshot->arguments);
    if (type->read_arguments(exchange, &snapshot->arguments, err) || check_job_name(question->test, err) ||
        (question->ref && check_job_name(question->ref, err)))
        return reply_error(exchange, err);

    make_tag(snapshot);
    if (known && strcmp(known, snapshot->tag) == 0)
        return send_tagged(exchange, MHD_HTTP_NOT_MODIFIED);
    TAILQ_INSERT_TAIL(&exchange->http->waiting, snapshot, entry);
    MHD_suspend_connection(exchange->connection);
    return MHD_YES;
}

enum MHD_Result snapshot_reply(const struct exchange *exchange)
{
    const struct snapshot *snapshot = *exchange->state;
    return snapshot->task.err.code ? reply_error(exchange, &snapshot->task.err)
                                   : send_tagged(exchange, MHD_HTTP_OK);
}

void snapshot_destroy(struct snapshot *snapshot)
{
    struct buffer *scratch = snapshot->task.scratch;
    snapshot->http->unsent_bytes -= scratch ? scratch->bytes : 0;
    buffer_give(snapshot->http->server, scratch);
    free(snapshot);
}
