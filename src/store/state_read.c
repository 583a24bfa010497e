#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/names.h"
#include "store/state_format.h"

/* Above what 2^53 samples of the largest float give, and low enough that no query overflows. */
#define LARGEST_MEAN 1e39
#define LARGEST_M2 1e95
#define LARGEST_M3 1e135
#define LARGEST_PAIR_SUM 1e57

static int damaged(struct error *err, const char *how)
{
    return error_set(err, PARITY_EFORMAT, "the state file is damaged: %s", how);
}

static int read_preamble(struct state_stream *stream)
{
    struct state_preamble preamble;
    if (state_stream_read(stream, &preamble, sizeof preamble))
        return stream->code;
    if (memcmp(preamble.magic, STATE_MAGIC, sizeof preamble.magic) != 0)
        return error_set(stream->err, PARITY_EFORMAT,
                         "not a parity state file, or one that was changed as text");
    if (preamble.checksum != XXH3_64bits(&preamble, offsetof(struct state_preamble, checksum)))
        return damaged(stream->err, "its first bytes fail their checksum");
    if ((preamble.version & ~STATE_HAS_ARCHIVE) != STATE_VERSION)
        return error_set(stream->err, PARITY_EVERSION,
                         "the state file has format version %" PRIu64
                         ", and this release reads up to %d; upgrade parity",
                         preamble.version & ~STATE_HAS_ARCHIVE, STATE_VERSION);
    return PARITY_OK;
}

static bool is_plain_text(const char *text, size_t capacity)
{
    size_t length = 0;
    while (length < capacity && text[length] >= ' ' && text[length] <= '~')
        length++;
    return length < capacity && text[length] == '\0';
}

static bool header_is_possible(const struct state_header *header)
{
    struct error ignored;
    const struct stored_totals *totals = &header->totals;
    bool weighed = totals->pushes == 0
                       ? totals->samples == 0
                       : totals->least >= 1 && totals->least <= totals->samples / totals->pushes &&
                             totals->reciprocals > 0 && totals->reciprocals <= (double)totals->pushes &&
                             header->milestones > 0;
    return check_picture_size(header->width, header->height, &ignored) == PARITY_OK &&
           header->kind <= PARITY_SUMS && header->sources <= LIMIT_SOURCES &&
           header->fingerprints <= LEDGER_FINGERPRINTS && header->milestones <= LEDGER_HISTORY &&
           header->arrivals <= LEDGER_RECENT && header->pair_groups <= PAIR_GROUPS &&
           header->archived <= LIMIT_ARCHIVED_FRAMES && weighed && totals->samples <= LIMIT_SAMPLES &&
           is_plain_text(header->first_nonfinite, sizeof header->first_nonfinite);
}

/* After this, the file really holds as much as the header claims, so it is safe to allocate for. */
static int read_header(struct state_stream *stream, struct state_header *header)
{
    if (stream->code || read_preamble(stream) || state_stream_read(stream, header, sizeof *header))
        return stream->err->code;
    if (!header_is_possible(header))
        return damaged(stream->err, "its header is impossible");
    uint64_t expected = state_bytes_for(header);
    if (expected != stream->place.bytes)
        return error_set(stream->err, PARITY_EFORMAT,
                         "the state file is %s: it has %" PRIu64 " bytes, and its header describes %" PRIu64,
                         expected > stream->place.bytes ? "truncated" : "damaged", stream->place.bytes,
                         expected);
    return PARITY_OK;
}

static int check_sources(const struct accumulator *accumulator, struct error *err)
{
    const struct ledger *ledger = &accumulator->ledger;
    uint64_t pushes = 0, samples = 0;
    for (size_t i = 0; i < ledger->source_count; i++) {
        const struct source *source = &ledger->sources[i];
        if (!is_plain_text(source->name, sizeof source->name) || check_source_name(source->name, err) ||
            (i > 0 && strcmp(source[-1].name, source->name) >= 0))
            return damaged(err, "its sources are misnamed or out of order");
        pushes += source->pushes;
        samples += source->samples;
    }
    if (pushes != accumulator->weights.count || samples != accumulator->weights.total)
        return damaged(err, "its sources do not add up to its totals");
    return PARITY_OK;
}

static int read_records(struct state_stream *stream, const struct state_header *header,
                        struct accumulator *accumulator)
{
    struct ledger *ledger = &accumulator->ledger;
    if (ledger_reserve_sources(ledger, header->sources, stream->err))
        return stream->err->code;
    accumulator->sealed = header->sealed != 0;
    accumulator->trail.longest = header->longest_trail;
    accumulator->anchors.echoed = header->echoed;
    accumulator->half = header->half != 0;
    accumulator->colour.known = header->colour.known;
    memcpy(accumulator->colour.chromaticities, header->colour.chromaticities,
           sizeof header->colour.chromaticities);
    accumulator->weights = (struct weights){.count = header->totals.pushes,
                                            .total = header->totals.samples,
                                            .least = header->totals.least,
                                            .reciprocals = header->totals.reciprocals};
    const struct stored_incidents *had = &header->incidents;
    accumulator->incidents = (struct incidents){.nonfinite = had->nonfinite,
                                                .torn = had->torn,
                                                .repeated = had->repeated,
                                                .lossy = had->lossy,
                                                .cancelled = had->cancelled};
    memcpy(accumulator->first_nonfinite, header->first_nonfinite, sizeof header->first_nonfinite);
    ledger->archive.wanted = header->wants_archive != 0;
    ledger->source_count = header->sources;
    ledger->fingerprint_count = header->fingerprints;
    ledger->milestone_count = header->milestones;
    ledger->arrival_count = header->arrivals;
    for (struct source *to = ledger->sources; to < ledger->sources + ledger->source_count; to++) {
        struct stored_source from = {0};
        state_stream_read(stream, &from, sizeof from);
        *to = (struct source){.sequence = from.sequence, .pushes = from.pushes, .samples = from.samples};
        memcpy(to->name, from.name, sizeof from.name);
    }
    state_stream_read(stream, ledger->fingerprints, ledger->fingerprint_count * sizeof *ledger->fingerprints);
    for (struct milestone *to = ledger->milestones; to < ledger->milestones + ledger->milestone_count; to++) {
        struct stored_milestone from = {0};
        state_stream_read(stream, &from, sizeof from);
        *to = (struct milestone){
            .time = from.time, .pushes = from.pushes, .samples = from.samples, .noise = from.noise};
        memcpy(to->mean, from.mean, sizeof from.mean);
        memcpy(to->variance, from.variance, sizeof from.variance);
    }
    for (struct arrival *to = ledger->arrivals; to < ledger->arrivals + ledger->arrival_count; to++) {
        struct stored_arrival from = {0};
        state_stream_read(stream, &from, sizeof from);
        *to = (struct arrival){.time = from.time, .samples = from.samples};
    }
    return stream->code ? stream->code : check_sources(accumulator, stream->err);
}

/* A NaN that got in would make every comparison with it false, and so pass. */
static int read_values(struct state_stream *stream, double *values, size_t count, double least, double most)
{
    if (state_stream_read(stream, values, count * sizeof *values))
        return stream->code;
    size_t in_range = 0;
    for (size_t i = 0; i < count; i++)
        in_range += (values[i] >= least) & (values[i] <= most);
    return stream->code = in_range == count ? PARITY_OK : damaged(stream->err, "it holds impossible values");
}

static int read_moments(struct state_stream *stream, struct accumulator *accumulator)
{
    size_t cell_values = 3 * accumulator->grid.cells, row_values = 3 * (size_t)accumulator->grid.width;
    double *row = malloc(2 * row_values * sizeof *row);
    if (!row)
        return error_no_memory(stream->err);
    read_values(stream, accumulator->planes->cells.mean, cell_values, -LARGEST_MEAN, LARGEST_MEAN);
    read_values(stream, accumulator->planes->cells.m2, cell_values, 0, LARGEST_M2);
    read_values(stream, accumulator->planes->cells.m3, cell_values, -LARGEST_M3, LARGEST_M3);
    for (uint32_t y = 0; y < accumulator->grid.height; y++) {
        if (read_values(stream, row, row_values, -LARGEST_MEAN, LARGEST_MEAN) ||
            read_values(stream, row + row_values, row_values, -LARGEST_M2, LARGEST_M2))
            break;
        plane_set_row(accumulator->planes, y, row, row + row_values);
    }
    free(row);
    return stream->code;
}

static int read_pairs(struct state_stream *stream, uint32_t groups, struct accumulator *accumulator)
{
    uint8_t seen[sizeof accumulator->pairs->seen];
    if (groups == 0 || state_stream_read(stream, seen, sizeof seen))
        return stream->code;
    for (uint64_t next = 0; groups > 0; groups--) {
        struct state_pair_group record;
        if (state_stream_read(stream, &record, sizeof record))
            return stream->code;
        if (record.group < next || record.group >= PAIR_GROUPS || record.batches == 0 ||
            record.weight < record.batches || record.weight > accumulator->weights.total)
            return damaged(stream->err, "its pair groups are impossible");
        if (pairs_reserve(&accumulator->pairs, (unsigned)record.group, accumulator->grid.blocks, stream->err))
            return stream->err->code;
        struct pair_group *group = &accumulator->pairs->groups[record.group];
        group->batches = record.batches;
        group->weight = record.weight;
        if (read_values(stream, group->sums, 3 * accumulator->grid.blocks, -LARGEST_PAIR_SUM,
                        LARGEST_PAIR_SUM))
            return stream->code;
        next = record.group + 1;
    }
    memcpy(accumulator->pairs->seen, seen, sizeof seen);
    return PARITY_OK;
}

static int read_archive(struct state_stream *stream, uint32_t count, struct ledger *ledger)
{
    if (ledger_reserve_archive(ledger, count, stream->err))
        return stream->err->code;
    ledger->archive.count = count;
    return state_stream_read(stream, ledger->archive.fingerprints, count * sizeof(uint64_t));
}

/* Hashes whatever is still unread, then compares. */
static int read_checksum(struct state_stream *stream)
{
    XXH64_hash_t stored = 0;
    uint8_t skipped[1 << 16];
    for (uint64_t end = stream->place.bytes - sizeof stored; !stream->code && stream->at < end;)
        state_stream_read(stream, skipped, MIN(sizeof skipped, end - stream->at));
    XXH64_hash_t computed = XXH3_64bits_digest(stream->hash);
    if (state_stream_read(stream, &stored, sizeof stored))
        return stream->code;
    return stored == computed ? PARITY_OK : damaged(stream->err, "it fails its checksum");
}

int state_peek(struct state_place place, struct state_outline *outline, struct error *err)
{
    struct state_stream stream;
    struct state_header header = {0};
    state_stream_init(&stream, place, err);
    int code = read_header(&stream, &header);
    if (!code) {
        size_t blocks = divide_up(header.width, BLOCK_SIDE) * divide_up(header.height, BLOCK_SIDE);
        *outline = (struct state_outline){accumulator_bytes_for(header.width, header.height, NULL) +
                                          header.sources * sizeof(struct source) +
                                          header.archived * sizeof(uint64_t) +
                                          (header.pair_groups ? sizeof(struct pairs) : 0) +
                                          3 * sizeof(double) * blocks * header.pair_groups};
        code = state_stream_read(&stream, outline->first_source, header.sources ? LIMIT_SOURCE_NAME : 0);
    }
    state_stream_finish(&stream);
    return code;
}

/* All but the pixels. The caller finishes the ledger, even after a failure. */
static int scan_records(struct state_place place, struct accumulator *records, struct error *err)
{
    struct state_stream stream;
    struct state_header header = {0};
    state_stream_init(&stream, place, err);
    bool failed =
        read_header(&stream, &header) || read_records(&stream, &header, records) || read_checksum(&stream);
    state_stream_finish(&stream);
    if (failed)
        return err->code;
    grid_init(&records->grid, header.width, header.height);
    records->kind = header.kind;
    return PARITY_OK;
}

int state_scan(struct state_place place, parity_status *status, uint64_t *identity, struct error *err)
{
    struct accumulator records = {.layers = &plain_layers};
    int code = scan_records(place, &records, err);
    if (!code) {
        accumulator_status(&records, status);
        *identity = accumulator_identity(&records);
    }
    ledger_finish(&records.ledger);
    return code;
}

int state_find_source(struct state_place place, const char *name, struct source *source, struct error *err)
{
    struct accumulator records = {.layers = &plain_layers};
    int code = scan_records(place, &records, err);
    *source = code ? (struct source){0} : ledger_source(&records.ledger, name);
    ledger_finish(&records.ledger);
    return code;
}

int state_read(struct state_place place, struct accumulator **accumulator, struct error *err)
{
    struct state_stream stream;
    struct state_header header = {0};
    struct accumulator *made = NULL;
    state_stream_init(&stream, place, err);
    bool failed = read_header(&stream, &header) ||
                  accumulator_create(header.width, header.height, header.kind, NULL, &made, err) ||
                  read_records(&stream, &header, made) || read_moments(&stream, made) ||
                  read_pairs(&stream, header.pair_groups, made) ||
                  read_archive(&stream, header.archived, &made->ledger) || read_checksum(&stream);
    state_stream_finish(&stream);
    if (failed) {
        accumulator_destroy(made);
        return err->code;
    }
    plane_summarise(made->planes);
    *accumulator = made;
    return PARITY_OK;
}

int state_open(const char *path, struct state_place *place, struct error *err)
{
    struct stat status;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a pipe must not block the open */
    if (fd < 0)
        return error_set(err, PARITY_EIO, "cannot open %s: %s", path, strerror(errno));
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode)) {
        close(fd);
        return error_set(err, PARITY_EIO, "cannot read %s: it is not a regular file", path);
    }
    *place = (struct state_place){.fd = fd, .bytes = (uint64_t)status.st_size};
    return PARITY_OK;
}

int state_read_path(const char *path, struct accumulator **accumulator, struct error *err)
{
    struct state_place place;
    if (state_open(path, &place, err))
        return err->code;
    int code = state_read(place, accumulator, err);
    close(place.fd);
    return code ? error_prefix(err, "%s", path) : PARITY_OK;
}
