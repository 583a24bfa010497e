#include "base/util.h"
#include "client/lib/client.h"

#define CONFIRMATION_SECONDS 0.25
#define LONGEST_TYPED_LAYER 255 /* with a prefix; as in an EXR file */

static int check_layer_names(const parity_question *options, struct error *err)
{
    if (options->layer_count > PARITY_CHANNELS_MAX)
        return error_set(err, PARITY_ELIMIT, "the question names %u layers, and the limit is %d",
                         options->layer_count, PARITY_CHANNELS_MAX);
    for (uint32_t i = 0; i < options->layer_count; i++) {
        if (!options->layers || !options->layers[i])
            return error_set(err, PARITY_EINVAL, "the name of the question's layer %u is NULL", i);
        if (strlen(options->layers[i]) > LONGEST_TYPED_LAYER)
            return error_set(err, PARITY_EINVAL, "no layer has a name as long as '%.80s...'",
                             options->layers[i]);
    }
    return PARITY_OK;
}

/* The request borrows what theirs points to. */
static int read_question(struct request *request, const parity_question *theirs, struct error *err)
{
    struct wire_question *wire = &request->question;
    parity_question *options = &wire->options;
    request_init(request, OP_ASK);
    if (sized_read(options, sizeof *options, theirs, SIZE_THROUGH(parity_question, mask_height), err))
        return err->code;
    if (!options->mask)
        options->mask_width = options->mask_height = 0;
    if (!options->expected_picture)
        options->expected_width = options->expected_height = options->expected_channels = 0;
    if (check_job_name(options->test, err) || (options->ref && check_job_name(options->ref, err)) ||
        check_layer_names(options, err) || question_check_payload(options, err))
        return err->code;
    if ((options->mask && !options->mask_width) || (options->expected_picture && !options->expected_width))
        return error_set(err, PARITY_EINVAL, "the %s has no pixels; set its width and height",
                         options->mask && !options->mask_width ? "mask" : "expected picture");
    copy_text(wire->test, sizeof wire->test, options->test);
    copy_text(wire->ref, sizeof wire->ref, options->ref ? options->ref : "");
    request->has_question = true;
    return PARITY_OK;
}

int parity_ask(parity_client *client, const parity_question *question, parity_result *result)
{
    struct error *err = thread_error();
    struct request request;
    if (sized_check(result, SIZE_THROUGH(parity_result, warnings), err) ||
        read_question(&request, question, err))
        return err->code;

    /* Each method's reply leaves out the other's figures. */
    parity_result ours = {.verdict = PARITY_UNDECIDED};
    codec_blank(result_record(&ours).fields, &ours);
    const parity_question *options = &request.question.options;
    struct cargo cargo = {
        .parts = {{(void *)options->expected_picture, question_picture_bytes(options)},
                  {(void *)options->mask, (size_t)options->mask_width * options->mask_height}}};
    if (client_request(client, &request, &cargo, result_record(&ours)))
        return err->code;
    sized_write(result, &ours, sizeof ours);
    return PARITY_OK;
}

static int attach(struct session *session, void *context, struct error *err)
{
    const struct request *request = context;
    const struct wire_question *question = &request->question;
    if (link_check_version(&session->link, request, err))
        return err->code;
    /* Replies still on their way answer the question before this one. */
    struct stream *stream =
        session_drain(session, 0, err) ? NULL : session_open(session, question->test, err);
    struct wire_question copy;
    if (!stream || question_copy(&copy, question, err))
        return err->code;
    struct wire_question before = stream->question;
    stream->has_question = true;
    stream->question = copy;
    question_release(&before);
    stream_forget_answer(stream);
    return PARITY_OK;
}

int parity_attach(parity_client *client, const parity_question *question)
{
    struct error *err = thread_error();
    struct request request;
    if (read_question(&request, question, err))
        return err->code;
    if (request.question.options.mask)
        return error_set(err, PARITY_EINVAL, "an attached question takes a region, but no mask");
    if (request.question.options.expected_picture)
        return error_set(err, PARITY_EINVAL, "an attached question takes an expected colour, but no picture");
    if (request.question.options.method == PARITY_BLOCK)
        request.question.options.method = PARITY_SEQUENTIAL;
    return client_run(client, attach, &request);
}

int parity_decision(parity_client *client, const char *job, parity_verdict *verdict)
{
    struct error *err = thread_error();
    if (!client || !verdict)
        return error_set(err, PARITY_EINVAL, "the client or the place for the verdict is NULL");
    *verdict = PARITY_UNDECIDED;
    if (check_job_name(job, err) || client_lock(client, err))
        return err->code;

    int code = PARITY_OK;
    session_collect(&client->session, 0);
    struct stream *stream = session_find(&client->session, job);
    /* Since the verdict came, another client may have dropped or spoilt the job or its reference. */
    if (stream && (stream->answer.verdict != PARITY_UNDECIDED ||
                   (stream->answer.deferred && client->session.flight_count == 0)))
        session_glance(&client->session, stream, CONFIRMATION_SECONDS);
    if (!stream || !stream->has_question) {
        code = error_set(err, PARITY_EINVAL, "job '%s' has no question attached by this client", job);
    } else if (stream->answer.error[0]) {
        code = error_from_name(stream->answer.error);
        error_format(err, code, "%s", stream->answer.message);
    } else {
        *verdict = stream->answer.verdict;
    }
    pthread_mutex_unlock(&client->lock);
    return code;
}
