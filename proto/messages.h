/* The requests and replies of PROTOCOL.md, as structs. The table of a status also gives parityctl's JSON, so
 * the two always have the same keys. */
#ifndef PARITY_PROTO_MESSAGES_H
#define PARITY_PROTO_MESSAGES_H

#include "base/layers.h"
#include "base/stated_limits.h"
#include "proto/question.h"
#include "proto/result.h"

enum operation {
    OP_NONE,
    OP_HELLO,
    OP_BUFFER,
    OP_PUSH,
    OP_SOURCE,
    OP_FLUSH,
    OP_STATUS,
    OP_LIST,
    OP_WAIT,
    OP_ASK,
    OP_PICTURE,
    OP_SAVE,
    OP_LOAD,
    OP_SEAL,
    OP_DROP,
    OP_DASHBOARD,
    OP_LAYERS,
    OP_COUNT,
};

struct request {
    uint32_t op;
    uint32_t version;
    uint64_t sequence, samples, token;
    int64_t pair_index, buffer; /* -1 for none */
    uint32_t width, height, kind, precision, lossy, half, coarse, counted, verify_resend;
    double seconds;
    const struct layers *layers; /* a push's; NULL for a plain picture. They have a record of their own */
    uint32_t chromaticity_count;
    float chromaticities[8];
    char colour_id[LIMIT_COLOUR_ID + 1];
    uint32_t timeout_ms, sealed, replace, temporary, format;
    uint32_t channels; /* of a picture's layer */
    char layer[PARITY_LAYER_NAME_MAX + 1];
    char session[LIMIT_SOURCE_NAME + 1];
    char job[PARITY_NAME_MAX + 1], other[PARITY_NAME_MAX + 1], after[PARITY_NAME_MAX + 1];
    char source[LIMIT_SOURCE_NAME + 1];
    uint32_t has_question, paced;
    struct wire_question question;
};

/* With the value that each key has when it is absent. */
void request_init(struct request *request, enum operation op);
struct record request_record(const struct request *request);
/* Whatever it returns, request_finish frees the request's lists. */
int request_unpack(const msgpack_object *map, struct request *request, struct error *err);
void request_finish(struct request *request);
/* Then takes a push's layers from the same map, and checks them. They go into *room, which is allocated when
 * first needed, and is the caller's to free. */
int request_unpack_layers(const msgpack_object *map, struct request *request, struct layers **room,
                          struct error *err);
/* Of no fields if layers is NULL. */
struct record layers_record(const struct layers *layers);

static inline size_t precision_bytes(uint32_t precision)
{
    return precision == PARITY_FLOAT64 ? sizeof(double) : sizeof(float);
}

/* The bytes of a push's pixels. */
uint64_t push_bytes(const struct request *push);

/* Every reply starts with this. */
struct reply_head {
    uint32_t ok;
    char error[24];
    char message[sizeof((struct error *)0)->message];
};

/* What any operation's reply may hold, but for a status, a list and a result. */
struct reply {
    uint32_t version;
    char server[32];
    uint32_t duplicate, durable;
    uint64_t batches, samples, token, basis;
    uint64_t source_sequence, source_pushes, source_samples;
    uint32_t width, height;
    char url[256];
    uint32_t has_answer;
    struct answer {
        uint64_t basis;
        uint32_t verdict, deferred;
        char error[24]; /* empty unless the question could not be answered */
        char message[512];
    } answer;
};

struct job_page {
    uint32_t count, more;
    parity_status jobs[LIMIT_LIST_PAGE];
};

struct layer_report {
    struct layers layers; /* first, so that their tables hold for this too */
    uint32_t channels;
    double means[PARITY_CHANNELS_MAX], noises[PARITY_CHANNELS_MAX]; /* of each channel, and of each layer */
};

struct record reply_head_record(const struct reply_head *head);
struct record reply_record(const struct reply *reply, enum operation op);
struct record status_record(const parity_status *status);
struct record page_record(const struct job_page *page);
struct record layer_report_record(const struct layer_report *report);

#endif
