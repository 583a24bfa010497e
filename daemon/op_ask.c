/* Questions. */
#include <math.h>

#include "base/clock.h"
#include "base/names.h"
#include "daemon/expected.h"
#include "daemon/requests.h"
#include "report/answer.h"

#define VERSION_1_REPLY_BYTES 65536 /* such a client reads no more, and many layers take more */

/* A job answers no paced question for this many times as long as its last answer took, unless it is small. */
#define REST_FACTOR 9
#define SMALL_JOB_VALUES ((uint64_t)3 * 512 * 512)

/* Completes the question's pointers, and checks it. */
static int prepare_question(struct call *call, struct error *err)
{
    struct wire_question *wire = &call->request.question;
    wire->options.test = wire->test;
    wire->options.ref = wire->ref[0] ? wire->ref : NULL;
    if (check_job_name(wire->test, err) || (wire->ref[0] && check_job_name(wire->ref, err)))
        return err->code;
    return question_check(&wire->options, err);
}

int ask_check(struct call *call, struct error *err)
{
    const parity_question *options = &call->request.question.options;
    if (!call->request.has_question)
        return error_set(err, PARITY_EPROTOCOL, "an ask needs a 'question'");
    if (prepare_question(call, err) || question_check_payload(options, err))
        return err->code;
    return check_payload(call, question_bytes(options), err);
}

static int plan_question(struct task *task, struct error *err)
{
    (void)err;
    const parity_question *question = &call_of(task)->request.question.options;
    const parity_status *test = &task->job->status;
    task->scratch_bytes = query_workspace_bytes(question, test->width, test->height);
    task->growth = question->expected_picture ? expected_bytes(question) : 0;
    return PARITY_OK;
}

static int answer(struct task *task, parity_result *result, struct error *err)
{
    const parity_question *question = &call_of(task)->request.question.options;
    struct accumulator *expected = NULL;
    int code = question->expected_picture ? expected_create(question, task->job->accumulator, &expected, err)
                                          : PARITY_OK;
    if (code)
        return code;
    struct query query = {question, task->other ? task->other->accumulator : expected, task->job->accumulator,
                          task->scratch->memory};
    code = query_run(&query, result, err);
    accumulator_destroy(expected);
    return code;
}

static int run_ask(struct task *task, struct error *err)
{
    parity_result result;
    struct call *call = call_of(task);
    if (answer(task, &result, err) || call_encode(call, result_record(&result), 0, err))
        return err->code;
    if (call->connection->version > 1 || call->encoded.size <= VERSION_1_REPLY_BYTES)
        return PARITY_OK;
    result.layer_count = 0;
    return call_encode(call, result_record(&result), 0, err);
}

void ask_start(struct call *call)
{
    static const struct task_type ask_task = {
        .needs_pixels = true, .plan = plan_question, .run = run_ask, .done = call_task_done};
    parity_question *options = &call->request.question.options;
    if (options->expected_width)
        options->expected_picture = call->payload->memory;
    if (options->mask_width)
        options->mask = (const uint8_t *)call->payload->memory + question_picture_bytes(options);
    task_submit(call->connection->server, &call->task, &ask_task, options->test, options->ref);
}

static int run_attached(struct task *task, struct error *err)
{
    parity_result result;
    struct answer *reply = &call_of(task)->reply.answer;
    double start = clock_monotonic();
    int code = answer(task, &result, err);
    call_of(task)->answer_seconds = clock_monotonic() - start;
    if (code)
        return code;
    reply->verdict = result.verdict;
    copy_text(reply->message, sizeof reply->message, result.summary);
    return PARITY_OK;
}

/* A push was applied whatever became of its question. */
static void send_answer(struct call *call, const struct error *err)
{
    struct answer *reply = &call->reply.answer;
    if (err->code)
        copy_text(reply->message, sizeof reply->message, err->message);
    if (err->code && err->code != PARITY_ENOJOB)
        copy_text(reply->error, sizeof reply->error, error_name(err->code));
    call_answer(call, reply_record(&call->reply, call->request.op));
}

static void attached_done(struct task *task)
{
    const struct wire_question *question = &call_of(task)->request.question;
    if (task->job)
        task->job->rests_until = clock_monotonic() + REST_FACTOR * call_of(task)->answer_seconds;
    call_of(task)->reply.answer.basis = jobs_basis(&task->server->jobs, question->test, question->ref);
    send_answer(call_of(task), &task->err);
}

static int refuse_picture(const parity_question *question, struct error *err)
{
    if (question->expected_width || question->expected_height || question->expected_channels)
        return error_set(err, PARITY_EINVAL, "a push's question takes an expected colour, but no picture");
    return PARITY_OK;
}

static bool is_resting(const struct job *job)
{
    const parity_status *status = &job->status;
    return (uint64_t)status->width * status->height * status->channels > SMALL_JOB_VALUES &&
           clock_monotonic() < job->rests_until;
}

void answer_with_attached(struct call *call)
{
    static const struct task_type attached_task = {
        .needs_pixels = true, .plan = plan_question, .run = run_attached, .done = attached_done};
    struct wire_question *wire = &call->request.question;
    struct error err;
    if (!call->request.has_question) {
        call_answer(call, reply_record(&call->reply, call->request.op));
        return;
    }
    struct job *job = job_find(&call->connection->server->jobs, call->request.job);
    copy_text(wire->test, sizeof wire->test, call->request.job);
    if (wire->options.method == PARITY_BLOCK)
        wire->options.method = PARITY_SEQUENTIAL;
    call->reply.has_answer = true;
    call->reply.answer.verdict = PARITY_UNDECIDED;
    call->answer_seconds = 0;
    if (prepare_question(call, &err) || refuse_picture(&wire->options, &err)) {
        send_answer(call, &err);
    } else if (call->request.paced && job && is_resting(job)) {
        call->reply.answer.deferred = true;
        send_answer(call, &(struct error){0});
    } else {
        if (job)
            job->rests_until = INFINITY; /* until this answer has its cost */
        task_submit(call->connection->server, &call->task, &attached_task, wire->test, wire->options.ref);
    }
}
