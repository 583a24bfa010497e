#include <stdlib.h>

#include "base/atomic_file.h"
#include "store/state_format.h"

static struct state_header header_of(const struct accumulator *accumulator)
{
    const struct ledger *ledger = &accumulator->ledger;
    const struct weights *weights = &accumulator->weights;
    const struct incidents *had = &accumulator->incidents;
    struct state_header header = {
        .width = accumulator->grid.width,
        .height = accumulator->grid.height,
        .kind = accumulator->kind,
        .sealed = accumulator->sealed,
        .sources = (uint32_t)ledger->source_count,
        .fingerprints = (uint32_t)ledger->fingerprint_count,
        .milestones = (uint32_t)ledger->milestone_count,
        .arrivals = (uint32_t)ledger->arrival_count,
        .colour.known = accumulator->colour.known,
        .totals = {weights->count, weights->total, weights->least, weights->reciprocals},
        .incidents = {had->nonfinite, had->torn, had->repeated, had->lossy, had->cancelled},
        .half = accumulator->half,
        .longest_trail = accumulator->trail.longest,
        .echoed = accumulator->anchors.echoed,
        .wants_archive = ledger->archive.wanted,
    };
    memcpy(header.colour.chromaticities, accumulator->colour.chromaticities,
           sizeof header.colour.chromaticities);
    memcpy(header.first_nonfinite, accumulator->first_nonfinite, sizeof header.first_nonfinite);
    for (unsigned group = 0; accumulator->pairs && group < PAIR_GROUPS; group++)
        header.pair_groups += accumulator->pairs->groups[group].batches > 0;
    return header;
}

uint64_t state_bytes(const struct accumulator *accumulator)
{
    struct state_header header = header_of(accumulator);
    return state_bytes_for(&header);
}

static void write_records(struct state_stream *stream, const struct state_header *header,
                          const struct ledger *ledger)
{
    struct state_preamble preamble = {.version = STATE_VERSION + (header->archived ? STATE_HAS_ARCHIVE : 0)};
    memcpy(preamble.magic, STATE_MAGIC, sizeof preamble.magic);
    preamble.checksum = XXH3_64bits(&preamble, offsetof(struct state_preamble, checksum));
    state_stream_write(stream, &preamble, sizeof preamble);
    state_stream_write(stream, header, sizeof *header);
    for (const struct source *from = ledger->sources; from < ledger->sources + ledger->source_count; from++) {
        struct stored_source to = {"", from->sequence, from->pushes, from->samples};
        memcpy(to.name, from->name, sizeof to.name);
        state_stream_write(stream, &to, sizeof to);
    }
    state_stream_write(stream, ledger->fingerprints,
                       ledger->fingerprint_count * sizeof *ledger->fingerprints);
    for (const struct milestone *from = ledger->milestones;
         from < ledger->milestones + ledger->milestone_count; from++) {
        struct stored_milestone to = {from->time, from->pushes, from->samples, from->noise};
        memcpy(to.mean, from->mean, sizeof to.mean);
        memcpy(to.variance, from->variance, sizeof to.variance);
        state_stream_write(stream, &to, sizeof to);
    }
    for (const struct arrival *from = ledger->arrivals; from < ledger->arrivals + ledger->arrival_count;
         from++)
        state_stream_write(stream, &(struct stored_arrival){from->time, from->samples},
                           sizeof(struct stored_arrival));
}

static void write_moments(struct state_stream *stream, const struct accumulator *accumulator)
{
    size_t cell_bytes = 3 * sizeof(double) * accumulator->grid.cells,
           row_values = 3 * (size_t)accumulator->grid.width;
    state_stream_write(stream, accumulator->planes->cells.mean, cell_bytes);
    state_stream_write(stream, accumulator->planes->cells.m2, cell_bytes);
    state_stream_write(stream, accumulator->planes->cells.m3, cell_bytes);
    double *row = malloc(2 * row_values * sizeof *row);
    if (!row)
        stream->code = error_no_memory(stream->err);
    for (uint32_t y = 0; row && !stream->code && y < accumulator->grid.height; y++) {
        plane_get_row(accumulator->planes, y, row, row + row_values);
        state_stream_write(stream, row, 2 * row_values * sizeof *row);
    }
    free(row);
}

static void write_pairs(struct state_stream *stream, const struct pairs *pairs, size_t blocks)
{
    state_stream_write(stream, pairs->seen, sizeof pairs->seen);
    for (unsigned index = 0; index < PAIR_GROUPS; index++) {
        const struct pair_group *group = &pairs->groups[index];
        if (!group->batches)
            continue;
        struct state_pair_group record = {index, group->batches, group->weight};
        state_stream_write(stream, &record, sizeof record);
        state_stream_write(stream, group->sums, 3 * blocks * sizeof(double));
    }
}

int state_write(const struct accumulator *accumulator, struct state_place place, struct error *err)
{
    struct state_header header = header_of(accumulator);
    const struct archive *archive = &accumulator->ledger.archive;
    header.archived = place.archive ? (uint32_t)archive->count : 0;
    struct state_stream stream;
    if (state_stream_init(&stream, place, err) == PARITY_OK) {
        write_records(&stream, &header, &accumulator->ledger);
        write_moments(&stream, accumulator);
        if (header.pair_groups)
            write_pairs(&stream, accumulator->pairs, accumulator->grid.blocks);
        state_stream_write(&stream, archive->fingerprints, header.archived * sizeof *archive->fingerprints);
        XXH64_hash_t checksum = XXH3_64bits_digest(stream.hash);
        state_stream_write(&stream, &checksum, sizeof checksum);
        state_stream_flush(&stream);
    }
    state_stream_finish(&stream);
    return stream.code;
}

int state_write_path(const struct accumulator *accumulator, const char *path, struct error *err)
{
    struct atomic_file file;
    if (atomic_file_open(&file, path, err))
        return err->code;
    if (state_write(accumulator, (struct state_place){.fd = file.fd}, err)) {
        atomic_file_abandon(&file);
        return error_prefix(err, "cannot write %s", path);
    }
    return atomic_file_commit(&file, err);
}
