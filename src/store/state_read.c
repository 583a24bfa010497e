#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/format.h"

struct reader {
    struct reading in;
    struct contents contents;
    struct grid grid;
    size_t items[SECTIONS];
};

static int read_contents(struct state_stream *stream, struct contents *contents)
{
    static const struct format *const formats[] = {&format_1, &format_2};
    struct stored_preamble preamble = {0};
    if (state_stream_read(stream, &preamble, sizeof preamble))
        return stream->code;
    if (memcmp(preamble.magic, STATE_MAGIC, sizeof preamble.magic) != 0)
        return error_set(stream->err, PARITY_EFORMAT,
                         "not a parity state file, or one that was changed as text");
    if (preamble.checksum != XXH3_64bits(&preamble, offsetof(struct stored_preamble, checksum)))
        return state_stream_damaged(stream, "its first bytes fail their checksum");
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (preamble.version == formats[i]->version)
            return formats[i]->read_contents(stream, contents);
    return error_set(stream->err, PARITY_EVERSION,
                     "the state file has format version %" PRIu64
                     ", and this release reads up to %d; upgrade parity",
                     preamble.version, STATE_FORMAT);
}

static int check_length(const struct reader *reader)
{
    const struct state_stream *stream = &reader->in.stream;
    uint64_t expected = reader->contents.end + sizeof(XXH64_hash_t);
    if (expected == stream->place.bytes)
        return PARITY_OK;
    return error_set(stream->err, PARITY_EFORMAT,
                     "the state file is %s: it has %" PRIu64 " bytes, and its header describes %" PRIu64,
                     expected > stream->place.bytes ? "truncated" : "damaged", stream->place.bytes, expected);
}

static int count_items(struct reader *reader, enum section_id first, enum section_id end)
{
    bool compact = reader->contents.sections[SECTION_COMPACT_PIXELS].bytes > 0;
    for (enum section_id id = first; id < end; id++) {
        const struct section *section = section_of(id);
        uint64_t bytes = reader->contents.sections[id].bytes,
                 each = section_item_bytes(id, &reader->grid, &reader->in.layers);
        reader->items[id] = bytes / each;
        size_t most = section_fits_form(id, compact) ? section->most : 0;
        if (bytes % each || bytes / each > most || (!bytes && most && !section->count))
            return error_set(reader->in.stream.err, PARITY_EFORMAT,
                             "the state file is damaged: its section '%s' %s", section->name,
                             bytes ? "has an impossible size" : "is missing");
    }
    return PARITY_OK;
}

static int read_sections(struct reader *reader, enum section_id first, enum section_id end)
{
    struct reading *in = &reader->in;
    for (enum section_id id = first; id < end; id++) {
        in->section = section_of(id);
        in->items = reader->items[id];
        state_stream_skip_to(&in->stream, reader->contents.sections[id].at);
        for (in->item = 0; in->item < in->items && !in->stream.code; in->item++)
            in->section->read(in);
    }
    return in->stream.code;
}

static int check_layers(struct reading *in)
{
    return layers_check(&in->layers, in->stream.err)
               ? state_stream_damaged(&in->stream, "its layers are impossible")
               : PARITY_OK;
}

/* After this, the file really holds as much as it claims, so it is safe to allocate for. The caller finishes
 * the stream, even after a failure. */
static int reader_start(struct reader *reader, struct state_place place, struct error *err)
{
    struct reading *in = &reader->in;
    *reader = (struct reader){.in.layers = plain_layers};
    bool failed = state_stream_init(&in->stream, place, err) ||
                  read_contents(&in->stream, &reader->contents) || check_length(reader) ||
                  count_items(reader, 0, FIRST_RECORD_SECTION) ||
                  read_sections(reader, 0, FIRST_RECORD_SECTION) ||
                  shape_to_grid(&in->stream, &in->shape, &reader->grid) || check_layers(in) ||
                  count_items(reader, FIRST_RECORD_SECTION, SECTIONS);
    return failed ? err->code : PARITY_OK;
}

static int read_records(struct reader *reader)
{
    return read_sections(reader, FIRST_RECORD_SECTION, FIRST_BULK_SECTION) ? reader->in.stream.code
                                                                           : records_check(&reader->in);
}

static int read_checksum(struct reader *reader)
{
    state_stream_skip_to(&reader->in.stream, reader->contents.end);
    return state_stream_read_checksum(&reader->in.stream, "it fails its checksum");
}

static size_t memory_for(const struct reader *reader)
{
    const struct layers *layers = &reader->in.layers;
    const size_t *items = reader->items;
    return accumulator_bytes_for(reader->grid.width, reader->grid.height, layers) +
           items[SECTION_SOURCES] * sizeof(struct source) + items[SECTION_ARCHIVE] * sizeof(uint64_t) +
           items[SECTION_PAIR_INDICES] * sizeof(struct pairs) +
           items[SECTION_PAIR_GROUPS] * PLANE_CHANNELS * sizeof(double) * reader->grid.blocks *
               layers_planes(layers);
}

int state_peek(struct state_place place, struct state_outline *outline, struct error *err)
{
    struct reader reader;
    int code = reader_start(&reader, place, err);
    if (!code) {
        *outline = (struct state_outline){memory_for(&reader)};
        code =
            state_stream_peek(&reader.in.stream, reader.contents.sections[SECTION_SOURCES].at,
                              outline->first_source, reader.items[SECTION_SOURCES] ? LIMIT_SOURCE_NAME : 0);
    }
    state_stream_finish(&reader.in.stream);
    return code;
}

/* All but the bulk. The records' layers are the reader's. The caller finishes their ledger, even after a
 * failure. */
static int scan_records(struct reader *reader, struct state_place place, struct accumulator *records,
                        struct error *err)
{
    int code = reader_start(reader, place, err);
    *records = (struct accumulator){.grid = reader->grid, .layers = &reader->in.layers};
    reader->in.job = records;
    if (!code) {
        records->kind = reader->in.shape.kind;
        code = read_records(reader) ? err->code : read_checksum(reader);
    }
    state_stream_finish(&reader->in.stream);
    return code;
}

int state_scan(struct state_place place, parity_status *status, uint64_t *identity, struct error *err)
{
    struct reader reader;
    struct accumulator records;
    int code = scan_records(&reader, place, &records, err);
    if (!code) {
        accumulator_status(&records, status);
        *identity = accumulator_identity(&records);
    }
    ledger_finish(&records.ledger);
    return code;
}

int state_find_source(struct state_place place, const char *name, struct source *source, struct error *err)
{
    struct reader reader;
    struct accumulator records;
    int code = scan_records(&reader, place, &records, err);
    *source = code ? (struct source){0} : ledger_source(&records.ledger, name);
    ledger_finish(&records.ledger);
    return code;
}

int state_read(struct state_place place, struct accumulator **accumulator, struct error *err)
{
    struct reader reader;
    struct reading *in = &reader.in;
    bool failed =
        reader_start(&reader, place, err) ||
        accumulator_create(in->shape.width, in->shape.height, in->shape.kind, &in->layers, &in->job, err) ||
        read_records(&reader) || read_sections(&reader, FIRST_BULK_SECTION, SECTIONS) ||
        bulk_check(in, reader.items) || read_checksum(&reader);
    state_stream_finish(&in->stream);
    if (failed) {
        accumulator_destroy(in->job);
        return err->code;
    }
    *accumulator = in->job;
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
