#include "stats/ledger.h"

#include <math.h>
#include <stdlib.h>

#include "base/util.h"

#define MILESTONE_SPACING 1.1
#define LEAST_PAUSE_SECONDS 10
#define PAUSE_FACTOR 5 /* times as long as any other gap between pushes */

void ledger_finish(struct ledger *ledger)
{
    free(ledger->sources);
    free(ledger->archive.fingerprints);
}

size_t ledger_bytes(const struct ledger *ledger)
{
    return ledger->source_capacity * sizeof(struct source) + ledger->archive.capacity * sizeof(uint64_t);
}

/* The place of the first source whose name is not before `name`. */
static size_t source_place(const struct ledger *ledger, const char *name)
{
    size_t low = 0, high = ledger->source_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (strcmp(ledger->sources[middle].name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct source *ledger_find_source(const struct ledger *ledger, const char *name)
{
    size_t place = source_place(ledger, name);
    bool found = place < ledger->source_count && strcmp(ledger->sources[place].name, name) == 0;
    return found ? &ledger->sources[place] : NULL;
}

struct source ledger_source(const struct ledger *ledger, const char *name)
{
    const struct source *source = ledger_find_source(ledger, name);
    return source ? *source : (struct source){0};
}

int ledger_reserve_sources(struct ledger *ledger, size_t count, struct error *err)
{
    if (count > LIMIT_SOURCES)
        return error_set(err, PARITY_ELIMIT,
                         "a job takes at most %u sources; push several batches from each client",
                         LIMIT_SOURCES);
    if (count <= ledger->source_capacity)
        return PARITY_OK;
    size_t capacity = MAX(count, 2 * ledger->source_capacity);
    struct source *sources = realloc(ledger->sources, capacity * sizeof *sources);
    if (!sources)
        return error_no_memory(err);
    ledger->sources = sources;
    ledger->source_capacity = capacity;
    return PARITY_OK;
}

struct source *ledger_add_source(struct ledger *ledger, const char *name)
{
    size_t place = source_place(ledger, name);
    struct source *source = &ledger->sources[place];
    memmove(source + 1, source, (ledger->source_count++ - place) * sizeof *source);
    *source = (struct source){0};
    copy_text(source->name, sizeof source->name, name);
    return source;
}

/* Appends to a list that forgets its oldest item when full. */
static void append_latest(void *items, size_t *count, size_t capacity, const void *item, size_t size)
{
    if (*count == capacity)
        memmove(items, (char *)items + size, --*count * size);
    memcpy((char *)items + (*count)++ * size, item, size);
}

bool ledger_has_fingerprint(const struct ledger *ledger, uint64_t fingerprint)
{
    for (size_t i = 0; i < ledger->fingerprint_count; i++)
        if (ledger->fingerprints[i] == fingerprint)
            return true;
    return false;
}

bool ledger_add_fingerprint(struct ledger *ledger, uint64_t fingerprint)
{
    if (ledger_has_fingerprint(ledger, fingerprint))
        return false;
    struct archive *archive = &ledger->archive;
    if (ledger->fingerprint_count == LEDGER_FINGERPRINTS && archive->count < archive->capacity)
        archive->fingerprints[archive->count++] = ledger->fingerprints[0];
    append_latest(ledger->fingerprints, &ledger->fingerprint_count, LEDGER_FINGERPRINTS, &fingerprint,
                  sizeof fingerprint);
    return true;
}

int ledger_reserve_archive(struct ledger *ledger, size_t capacity, struct error *err)
{
    struct archive *archive = &ledger->archive;
    if (capacity <= archive->capacity)
        return PARITY_OK;
    uint64_t *fingerprints = realloc(archive->fingerprints, capacity * sizeof *fingerprints);
    if (!fingerprints)
        return error_no_memory(err);
    archive->fingerprints = fingerprints;
    archive->capacity = capacity;
    return PARITY_OK;
}

size_t ledger_archive_needs(const struct ledger *ledger, size_t added)
{
    const struct archive *archive = &ledger->archive;
    bool fits = ledger->fingerprint_count + archive->count + added <= LEDGER_FINGERPRINTS + archive->capacity;
    return fits ? archive->capacity : MIN(2 * archive->capacity + LEDGER_FINGERPRINTS, LIMIT_ARCHIVED_FRAMES);
}

bool ledger_has_archived(const struct ledger *ledger, uint64_t fingerprint, uint64_t likely)
{
    const struct archive *archive = &ledger->archive;
    for (size_t i = 0; i < archive->count; i++)
        if (archive->fingerprints[(likely + i) % archive->count] == fingerprint)
            return true;
    return false;
}

void ledger_add_milestone(struct ledger *ledger, const struct milestone *milestone)
{
    struct arrival arrival = {milestone->time, milestone->samples};
    append_latest(ledger->arrivals, &ledger->arrival_count, LEDGER_RECENT, &arrival, sizeof arrival);

    struct milestone *list = ledger->milestones;
    size_t count = ledger->milestone_count;
    if (count >= 2 && (double)list[count - 1].samples < MILESTONE_SPACING * (double)list[count - 2].samples)
        count--; /* it was kept only for being the present */
    if (count == LEDGER_HISTORY) {
        count /= 2;
        for (size_t i = 0; i < count; i++)
            list[i] = list[2 * i];
    }
    list[count] = *milestone;
    ledger->milestone_count = count + 1;
}

/* Kish's (1965) design effect, n sum(w^2) / sum(w)^2, as if the pushes between two milestones were alike. */
double ledger_concentration(const struct ledger *ledger)
{
    double squares = 0, pushes = 0, samples = 0;
    for (const struct milestone *then = ledger->milestones;
         then < ledger->milestones + ledger->milestone_count; then++) {
        double added = (double)then->samples - samples;
        squares += added * added / ((double)then->pushes - pushes);
        pushes = (double)then->pushes;
        samples = (double)then->samples;
    }
    return pushes * squares / (samples * samples);
}

static double gap_before(const struct arrival *arrival)
{
    return arrival->time - arrival[-1].time;
}

/* The push that ended a pause in rendering, or NULL. Workers that finish together leave long gaps too, but
 * then as many pushes follow a gap as came before it. */
static const struct arrival *end_of_pause(const struct arrival *first, const struct arrival *last)
{
    const struct arrival *longest = last;
    for (const struct arrival *arrival = first + 1; arrival < last; arrival++)
        longest = gap_before(arrival) > gap_before(longest) ? arrival : longest;
    for (const struct arrival *arrival = first + 1; arrival <= last; arrival++)
        if (arrival != longest && PAUSE_FACTOR * gap_before(arrival) > gap_before(longest))
            return NULL;
    return gap_before(longest) > LEAST_PAUSE_SECONDS && last + 1 - longest < longest - first ? longest : NULL;
}

double ledger_rate(const struct ledger *ledger)
{
    if (ledger->arrival_count < 2)
        return NAN;
    const struct arrival *first = ledger->arrivals, *last = first + ledger->arrival_count - 1,
                         *resumed = end_of_pause(first, last);
    double seconds = last->time - first->time - (resumed ? gap_before(resumed) : 0);
    uint64_t samples =
        last->samples - first->samples - (resumed ? resumed->samples - resumed[-1].samples : 0);
    return seconds > 0 ? (double)samples / seconds : NAN;
}

/* Noise is relative to the pixels' magnitude. In a signed picture that is zero but for its noise, both fall
 * together, and their ratio stays near the 1.25 of a normal distribution. */
static bool is_all_noise(const struct milestone *now)
{
    for (size_t c = 0; c < 3; c++)
        if (now->mean[c] * now->mean[c] > 25 * now->variance[c])
            return false;
    return now->noise > 0.9 && now->noise < 3;
}

/* The slope of log noise on log samples, since the job had a quarter of its samples. */
double ledger_convergence(const struct ledger *ledger)
{
    for (size_t i = ledger->milestone_count; i-- > 0;) {
        const struct milestone *then = &ledger->milestones[i],
                               *now = &ledger->milestones[ledger->milestone_count - 1];
        if (then->samples <= now->samples / 4 && then->noise > 0 && now->noise > 0 && !is_all_noise(now))
            return log(now->noise / then->noise) / log((double)now->samples / (double)then->samples);
    }
    return NAN;
}
