/* Format 1, of release 0.1.0: a fixed header, whose parts are sections, then a fixed run of other sections.
 */
#include "store/format.h"

static const struct {
    enum section_id id;
    size_t offset;
} in_header[] = {
    {SECTION_SHAPE, offsetof(struct v1_header, shape)},
    {SECTION_SEAL, offsetof(struct v1_header, sealed)},
    {SECTION_COLOUR, offsetof(struct v1_header, colour)},
    {SECTION_TOTALS, offsetof(struct v1_header, totals)},
    {SECTION_INCIDENTS, offsetof(struct v1_header, incidents)},
    {SECTION_NONFINITE, offsetof(struct v1_header, first_nonfinite)},
};

#define AFTER_HEADER 10

struct body {
    struct {
        enum section_id id;
        size_t items;
    } runs[AFTER_HEADER];
};

static struct body body_of(const struct v1_counts *counts)
{
    return (struct body){{
        {SECTION_SOURCES, counts->sources},
        {SECTION_FINGERPRINTS, counts->fingerprints},
        {SECTION_MILESTONES, counts->milestones},
        {SECTION_ARRIVALS, counts->arrivals},
        {SECTION_CELL_MEANS, 1},
        {SECTION_CELL_M2, 1},
        {SECTION_CELL_M3, 1},
        {SECTION_PIXELS, 1},
        {SECTION_PAIR_INDICES, counts->pair_groups > 0},
        {SECTION_PAIR_GROUPS, counts->pair_groups},
    }};
}

static void lay_out(const struct grid *grid, const struct v1_counts *counts, struct contents *contents)
{
    for (size_t i = 0; i < COUNT_OF(in_header); i++)
        contents->sections[in_header[i].id] = (struct extent){
            sizeof(struct stored_preamble) + in_header[i].offset, section_of(in_header[i].id)->bytes};
    contents->end = sizeof(struct stored_preamble) + sizeof(struct v1_header);
    struct body body = body_of(counts);
    for (size_t i = 0; i < AFTER_HEADER; i++) {
        uint64_t bytes = body.runs[i].items * section_item_bytes(body.runs[i].id, grid, &plain_layers);
        contents->sections[body.runs[i].id] = (struct extent){contents->end, bytes};
        contents->end += bytes;
    }
}

static int read_contents(struct state_stream *stream, struct contents *contents)
{
    struct v1_header header = {0};
    struct grid grid;
    if (state_stream_peek(stream, stream->at, &header, sizeof header) ||
        shape_to_grid(stream, &header.shape, &grid))
        return stream->code;
    lay_out(&grid, &header.counts, contents);
    return PARITY_OK;
}

static struct v1_counts counts_of(const struct accumulator *job)
{
    return (struct v1_counts){
        (uint32_t)section_count(SECTION_SOURCES, job),     (uint32_t)section_count(SECTION_FINGERPRINTS, job),
        (uint32_t)section_count(SECTION_MILESTONES, job),  (uint32_t)section_count(SECTION_ARRIVALS, job),
        (uint32_t)section_count(SECTION_PAIR_GROUPS, job),
    };
}

static uint64_t bytes_of(const struct accumulator *job, struct state_place place)
{
    (void)place;
    struct contents contents;
    struct v1_counts counts = counts_of(job);
    lay_out(&job->grid, &counts, &contents);
    return contents.end - sizeof(struct stored_preamble);
}

static void write_sections(struct writing *out)
{
    struct v1_counts counts = counts_of(out->job);
    for (size_t i = 0; i < COUNT_OF(in_header); i++) {
        if (in_header[i].offset == offsetof(struct v1_header, counts) + sizeof counts)
            state_stream_write(&out->stream, &counts, sizeof counts);
        section_write(out, in_header[i].id, 1);
    }
    struct body body = body_of(&counts);
    for (size_t i = 0; i < AFTER_HEADER; i++)
        section_write(out, body.runs[i].id, body.runs[i].items);
}

const struct format format_1 = {1, read_contents, bytes_of, write_sections};

int format_1_check(const struct accumulator *job, struct error *err)
{
    const struct layers *layers = job->layers;
    if (is_picture(job))
        return error_set(err, PARITY_EVERSION, "state format 1 cannot hold a finished picture");
    if (layers->count > 1)
        return error_set(err, PARITY_EVERSION, "state format 1 cannot hold several layers (%s)",
                         layers_named(layers).text);
    if (layers->items->channels != PLANE_CHANNELS)
        return error_set(err, PARITY_EVERSION, "state format 1 holds 3 channels, and layer '%s' has %u",
                         layers->items->name, layers->items->channels);
    return PARITY_OK;
}
