#include "client/lib/stream.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/util.h"

struct stream *stream_create(const char *job, bool named, parity_counters *counters)
{
    struct stream *stream = calloc(1, sizeof *stream);
    if (!stream)
        return NULL;
    copy_text(stream->job, sizeof stream->job, job);
    stream->named = named;
    stream->counters = counters;
    stream_forget_answer(stream);
    return stream;
}

static void free_arrays(struct stream *stream)
{
    free(stream->strays);
    totals_finish(&stream->totals);
}

void stream_destroy(struct stream *stream)
{
    free_arrays(stream);
    question_release(&stream->question);
    free(stream);
}

void stream_inherit(struct stream *stream, bool torn)
{
    struct stream parent = *stream;
    if (!torn)
        free_arrays(stream);
    *stream = (struct stream){.next = parent.next,
                              .counters = parent.counters,
                              .named = parent.named,
                              .warmed = parent.warmed,
                              .totals.inherited = parent.totals.inherited || parent.totals.values,
                              .has_question = parent.has_question,
                              .question = parent.question};
    memcpy(stream->job, parent.job, sizeof stream->job);
    stream_forget_answer(stream);
}

bool stream_is_rerunning(const struct stream *stream)
{
    return stream->named && stream->held.pushes + stream->in_flight.pushes < stream->source_pushes;
}

uint64_t stream_next_sequence(const struct stream *stream)
{
    return 1 + (stream_is_rerunning(stream) ? stream->held.pushes
                                            : MAX(stream->sequence, stream->source_sequence));
}

int stream_reserve_stray(struct stream *stream, struct error *err)
{
    if (stream->stray_count < stream->stray_capacity)
        return PARITY_OK;
    size_t capacity = 2 * stream->stray_capacity + 1;
    struct stray *strays = realloc(stream->strays, capacity * sizeof *strays);
    if (!strays)
        return error_no_memory(err);
    stream->strays = strays;
    stream->stray_capacity = capacity;
    return PARITY_OK;
}

static void tally_add(struct tally *tally, struct tally more)
{
    tally->pushes += more.pushes;
    tally->samples += more.samples;
}

static void tally_subtract(struct tally *tally, struct tally less)
{
    tally->pushes -= MIN(tally->pushes, less.pushes);
    tally->samples -= MIN(tally->samples, less.samples);
}

void stream_forget_answer(struct stream *stream)
{
    stream->answer = (struct answer){.verdict = PARITY_UNDECIDED};
}

static void publish(const struct stream *stream)
{
    if (stream->record)
        child_record_set(stream->record, stream->held.pushes, stream->held.samples);
}

static void forget_totals(struct stream *stream)
{
    stream->totals.counted = stream->totals.inherited = false;
}

void stream_forget(struct stream *stream)
{
    forget_totals(stream);
    stream_forget_answer(stream);
    stream->held = stream->lost = (struct tally){0};
    stream->stray_count = stream->refusals = stream->interrupted.sequence = stream->source_pushes = 0;
    stream->warmed = 0;
    stream->doubt = DOUBT_NONE;
    stream->proven = stream->unconfirmed = stream->unflushed = stream->fed_by_children = false;
    publish(stream);
}

void stream_note_loss(struct stream *stream, struct tally missing)
{
    tally_add(&stream->lost, missing);
    stream->counters->lost_pushes += missing.pushes;
    stream->counters->lost_samples += missing.samples;
}

/* Forgets the strays after that sequence number, and takes them out of `missing`: no call vouched for them.
 */
static void forget_strays(struct stream *stream, uint64_t after, struct tally *missing)
{
    while (stream->stray_count > 0 && stream->strays[stream->stray_count - 1].sequence > after)
        tally_subtract(missing, (struct tally){1, stream->strays[--stream->stray_count].samples});
}

/* `newest` is 1 if the latest push is known to be among those kept. Whatever is missing then went before it,
 * and not in a crash, which takes the latest first. */
static void reconcile(struct stream *stream, const struct reply *reply, uint64_t newest)
{
    struct tally kept = {reply->source_pushes, reply->source_samples}, missing = stream->held;
    stream->source_sequence = reply->source_sequence;
    stream->source_pushes = kept.pushes;
    tally_subtract(&missing, kept);
    if (missing.pushes == 0) {
        /* A loaded file can bring back pushes that were dropped. A rerun has yet to reach what lies ahead. */
        if (kept.pushes > stream->held.pushes && reply->source_sequence <= stream->sequence) {
            stream->held = kept;
            stream->totals.counted |= stream->totals.samples > 0 && !newest;
        }
        return;
    }
    bool emptied = kept.pushes <= newest;
    bool on_purpose = stream->doubt == DOUBT_REPLACED || (emptied && (newest || stream->doubt == DOUBT_NONE));
    forget_strays(stream, newest ? 0 : reply->source_sequence, &missing);
    stream_forget_answer(stream);
    stream->held = kept;
    stream->proven = false;
    if (emptied)
        forget_totals(stream);
    /* A crash leaves the renderer warm, and cannot take what was flushed. */
    if (emptied && (on_purpose || !stream->unflushed))
        stream->warmed = 0;
    if (on_purpose)
        return;
    stream_note_loss(stream, missing);
    stream->counters->pushes -= MIN(stream->counters->pushes, missing.pushes);
}

static void take_answer(struct stream *stream, const struct reply *reply)
{
    if (reply->has_answer && stream->answer.verdict == PARITY_UNDECIDED)
        stream->answer = reply->answer;
}

static void take_reply(struct stream *stream, const struct reply *reply)
{
    stream->counters->duplicates += reply->duplicate != 0;
    reconcile(stream, reply, !reply->duplicate);
    publish(stream);
    take_answer(stream, reply);
}

void stream_launch(struct stream *stream, uint64_t samples)
{
    tally_add(&stream->in_flight, (struct tally){1, samples});
    stream->counters->pushes++;
    stream->unflushed = true;
}

void stream_land(struct stream *stream, uint64_t samples, const struct reply *reply)
{
    tally_subtract(&stream->in_flight, (struct tally){1, samples});
    tally_add(&stream->held, (struct tally){1, samples});
    take_reply(stream, reply);
}

void stream_note_refusal(struct stream *stream, int code)
{
    stream->proven = false;
    if (code == PARITY_ENONFINITE) /* every verdict is now a fail */
        stream_forget_answer(stream);
}

void stream_land_refused(struct stream *stream, uint64_t samples, const struct error *refusal)
{
    struct error earlier;
    tally_subtract(&stream->in_flight, (struct tally){1, samples});
    stream->counters->pushes--;
    stream_note_refusal(stream, refusal->code);
    /* Most of the daemon's messages start with the job's name already. */
    error_format(&earlier, refusal->code, "job '%s': ", stream->job);
    size_t named = strlen(earlier.message);
    const char *reason =
        refusal->message + (strncmp(refusal->message, earlier.message, named) == 0 ? named : 0);
    error_format(&earlier, refusal->code, "job '%s': an earlier push was refused: %s", stream->job, reason);
    stream_defer(stream, &earlier);
}

void stream_claim(struct stream *stream, struct stray *stray, const struct reply *reply)
{
    memmove(stray, stray + 1, (size_t)(stream->strays + --stream->stray_count - stray) * sizeof *stray);
    stream->counters->pushes++;
    stream->unflushed = true;
    take_reply(stream, reply);
}

void stream_note_reconnection(struct stream *stream)
{
    stream->unconfirmed |= stream->in_flight.pushes > 0;
    tally_add(&stream->held, stream->in_flight);
    stream->in_flight = (struct tally){0};
    stream->proven = false;
    if (stream->doubt == DOUBT_NONE && (stream->held.pushes > 0 || stream->interrupted.sequence))
        stream->doubt = DOUBT_CONNECTION;
}

void stream_note_replacement(struct stream *stream)
{
    stream->doubt = DOUBT_REPLACED;
    stream->proven = false;
    stream_forget_answer(stream);
}

static void adopt_interrupted(struct stream *stream)
{
    struct totals *totals = &stream->totals;
    if (!stream->interrupted.total_samples) {
        stream->strays[stream->stray_count++] = stream->interrupted;
        return;
    }
    void *older = totals->values;
    totals->values = totals->interrupted;
    totals->interrupted = older;
    totals->samples = stream->interrupted.total_samples;
    totals->seconds = totals->interrupted_seconds;
    totals->counted = stream->unflushed = true;
    stream->counters->pushes++;
}

void stream_settle(struct stream *stream, const struct reply *kept)
{
    bool arrived = stream->interrupted.sequence && kept->source_sequence >= stream->interrupted.sequence;
    if (arrived)
        tally_add(&stream->held, (struct tally){1, stream->interrupted.samples});
    reconcile(stream, kept, arrived);
    if (arrived)
        adopt_interrupted(stream);
    publish(stream);
    if (kept->basis != stream->answer.basis && stream->answer.verdict != PARITY_UNDECIDED)
        stream_forget_answer(stream);
    take_answer(stream, kept);
    stream->interrupted.sequence = 0;
    stream->doubt = DOUBT_NONE;
    stream->unconfirmed = false;
}

void stream_defer(struct stream *stream, const struct error *refusal)
{
    if (stream->refusals++ == 0)
        stream->first_refusal = *refusal;
}

bool stream_has_trouble(const struct stream *stream)
{
    return stream->lost.pushes > 0 || stream->refusals > 0;
}

static void describe_trouble(const struct stream *stream, struct error *trouble)
{
    char more[48] = "";
    if (stream->refusals > 1)
        snprintf(more, sizeof more, " (and %" PRIu64 " more after it)", stream->refusals - 1);
    const char *refusal = stream->refusals ? stream->first_refusal.message : "";
    if (stream->lost.pushes == 0)
        error_format(trouble, stream->first_refusal.code, "%s%s", refusal, more);
    else
        error_format(trouble, PARITY_ELOST, "job '%s' lost %" PRIu64 " push%s (%" PRIu64 " spp)%s%s%s",
                     stream->job, stream->lost.pushes, stream->lost.pushes == 1 ? "" : "es",
                     stream->lost.samples, stream->refusals ? "; " : "", refusal, more);
}

int stream_report(struct stream *stream, bool and_the_rest, struct error *err)
{
    enum {
        ROOM_FOR_ENDING = 200
    };
    char told[sizeof err->message - ROOM_FOR_ENDING] = "", rest[64] = "";
    size_t untold = 0;
    int code = PARITY_OK;
    for (; stream; stream = and_the_rest ? stream->next : NULL) {
        if (!stream_has_trouble(stream))
            continue;
        struct error trouble;
        describe_trouble(stream, &trouble);
        size_t length = strlen(told);
        if (code && length + strlen("; ") + strlen(trouble.message) >= sizeof told) {
            untold++;
            continue;
        }
        if (code)
            length += (size_t)snprintf(told + length, sizeof told - length, "; ");
        copy_text(told + length, sizeof told - length, trouble.message);
        if (!code || trouble.code == PARITY_ELOST)
            code = trouble.code;
        stream->lost = (struct tally){0};
        stream->refusals = 0;
    }
    if (untold)
        snprintf(rest, sizeof rest, "; there is more to report, of %zu other job%s", untold,
                 untold == 1 ? "" : "s");
    if (code)
        error_format(err, code, "%s%s%s", told, rest,
                     code == PARITY_ELOST
                         ? "; parityd restarted or lost the connection before a flush, or the "
                           "job was replaced; pushing can go on"
                         : "");
    return code;
}
