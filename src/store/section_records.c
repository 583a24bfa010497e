/* The sections that say what a job is, and what it has been through. */
#include "base/names.h"
#include "store/section.h"

static_assert(sizeof(struct stored_channel) == PARITY_CHANNEL_NAME_MAX + 1 &&
                  sizeof(((struct stored_layer *)0)->name) == PARITY_LAYER_NAME_MAX + 1 &&
                  sizeof(((struct stored_source *)0)->name) == LIMIT_SOURCE_NAME + 1 &&
                  sizeof(struct stored_colour_id) == LIMIT_COLOUR_ID + 1 &&
                  sizeof(struct stored_note) == sizeof(((struct accumulator *)0)->first_nonfinite),
              "longer text needs a new section");

static void put(struct writing *out, const void *item)
{
    state_stream_write(&out->stream, item, out->section->bytes);
}

static void take(struct reading *in, void *item)
{
    if (state_stream_read(&in->stream, item, in->section->bytes))
        memset(item, 0, in->section->bytes);
}

static bool take_flag(struct reading *in)
{
    uint32_t flag;
    take(in, &flag);
    return flag != 0;
}

static void write_shape(struct writing *out)
{
    put(out, &(struct stored_shape){out->job->grid.width, out->job->grid.height, out->job->kind});
}

static void read_shape(struct reading *in)
{
    take(in, &in->shape);
}

int shape_to_grid(struct state_stream *stream, const struct stored_shape *shape, struct grid *grid)
{
    struct error ignored;
    if (check_picture_size(shape->width, shape->height, &ignored) || shape->kind > PARITY_SUMS)
        return state_stream_damaged(stream, "its header is impossible");
    grid_init(grid, shape->width, shape->height);
    return stream->code;
}

static size_t count_layers(const struct accumulator *job)
{
    return layers_are_plain(job->layers) ? 0 : job->layers->count;
}

static void write_layer(struct writing *out)
{
    const struct layer *from = &out->job->layers->items[out->item];
    struct stored_layer to = {.channels = from->channels};
    copy_text(to.name, sizeof to.name, from->name);
    put(out, &to);
}

static void read_layer(struct reading *in)
{
    struct stored_layer from;
    struct layer *to = &in->layers.items[in->item];
    take(in, &from);
    memcpy(to->name, from.name, sizeof from.name);
    to->channels = from.channels;
    in->layers.count = (uint32_t)in->items;
}

static size_t count_channels(const struct accumulator *job)
{
    return job->layers->name_count;
}

static void write_channel(struct writing *out)
{
    struct stored_channel to = {0};
    copy_text(to.name, sizeof to.name, out->job->layers->channel_names[out->item]);
    put(out, &to);
}

static void read_channel(struct reading *in)
{
    take(in, in->layers.channel_names[in->layers.name_count++]);
}

static size_t count_seal(const struct accumulator *job)
{
    return job->sealed;
}

static void write_seal(struct writing *out)
{
    put(out, &(uint32_t){out->job->sealed});
}

static void read_seal(struct reading *in)
{
    in->job->sealed = take_flag(in);
}

static size_t count_colour(const struct accumulator *job)
{
    return job->colour.known != 0;
}

static void write_colour(struct writing *out)
{
    struct stored_colour to = {out->job->colour.known};
    memcpy(to.chromaticities, out->job->colour.chromaticities, sizeof to.chromaticities);
    put(out, &to);
}

static void read_colour(struct reading *in)
{
    struct stored_colour from;
    take(in, &from);
    in->job->colour.known = from.known;
    memcpy(in->job->colour.chromaticities, from.chromaticities, sizeof from.chromaticities);
}

static size_t count_colour_id(const struct accumulator *job)
{
    return job->colour.id[0] != '\0';
}

static void write_colour_id(struct writing *out)
{
    struct stored_colour_id to = {0};
    copy_text(to.text, sizeof to.text, out->job->colour.id);
    put(out, &to);
}

static void read_colour_id(struct reading *in)
{
    struct error ignored;
    take(in, in->job->colour.id);
    if (check_colour_id(in->job->colour.id, &ignored))
        state_stream_damaged(&in->stream, "its colour space's ID is not text");
}

static void put_weights(struct writing *out, const struct weights *from)
{
    put(out, &(struct stored_totals){from->count, from->total, from->least, from->reciprocals});
}

static struct weights take_weights(struct reading *in)
{
    struct stored_totals from;
    take(in, &from);
    return (struct weights){
        .count = from.pushes, .total = from.samples, .least = from.least, .reciprocals = from.reciprocals};
}

static void write_totals(struct writing *out)
{
    put_weights(out, &out->job->weights);
}

static void read_totals(struct reading *in)
{
    in->job->weights = take_weights(in);
}

size_t count_roots(const struct accumulator *job)
{
    return job->root_weights.count > 0;
}

static void write_root_totals(struct writing *out)
{
    put_weights(out, &out->job->root_weights);
}

static void read_root_totals(struct reading *in)
{
    in->job->root_weights = take_weights(in);
}

static size_t count_effort(const struct accumulator *job)
{
    return job->effort.counted || job->effort.timed;
}

static void write_effort(struct writing *out)
{
    const struct effort *from = &out->job->effort;
    put(out, &(struct stored_effort){from->counted, from->timed, from->seconds, from->jitter});
}

static void read_effort(struct reading *in)
{
    struct stored_effort from;
    take(in, &from);
    in->job->effort = (struct effort){
        .counted = from.counted, .timed = from.timed, .seconds = from.seconds, .jitter = from.jitter};
}

static size_t count_incidents(const struct accumulator *job)
{
    const struct incidents *had = &job->incidents;
    return had->nonfinite || had->torn || had->repeated || had->lossy || had->cancelled;
}

static void write_incidents(struct writing *out)
{
    const struct incidents *from = &out->job->incidents;
    put(out, &(struct stored_incidents){from->nonfinite, from->torn, from->repeated, from->lossy,
                                        from->cancelled});
}

static void read_incidents(struct reading *in)
{
    struct stored_incidents from;
    take(in, &from);
    in->job->incidents = (struct incidents){.nonfinite = from.nonfinite,
                                            .torn = from.torn,
                                            .repeated = from.repeated,
                                            .lossy = from.lossy,
                                            .cancelled = from.cancelled};
}

static size_t count_nonfinite(const struct accumulator *job)
{
    return job->first_nonfinite[0] != '\0';
}

/* The note can hold a layer's name, and release 0.1.0 refuses all but ASCII. */
static void write_nonfinite(struct writing *out)
{
    struct stored_note to = {0};
    copy_text(to.text, sizeof to.text, out->job->first_nonfinite);
    for (char *c = to.text; out->stream.place.format_1 && *c; c++)
        if ((unsigned char)*c > '~')
            *c = '?';
    put(out, &to);
}

static bool is_text(const char *text, size_t capacity)
{
    size_t length = 0;
    while (length < capacity && (unsigned char)text[length] >= ' ' && text[length] != '\x7f')
        length++;
    return length < capacity && text[length] == '\0';
}

static void read_nonfinite(struct reading *in)
{
    take(in, in->job->first_nonfinite);
    if (!is_text(in->job->first_nonfinite, sizeof in->job->first_nonfinite))
        state_stream_damaged(&in->stream, "its note of a non-finite push is not text");
}

static size_t count_rounding(const struct accumulator *job)
{
    return job->half || job->incidents.coarse;
}

static void write_rounding(struct writing *out)
{
    put(out, &(struct stored_rounding){out->job->half, out->job->incidents.coarse});
}

static void read_rounding(struct reading *in)
{
    struct stored_rounding from;
    take(in, &from);
    in->job->half = from.half != 0;
    in->job->incidents.coarse = from.coarse;
}

static size_t count_noise(const struct accumulator *job)
{
    return is_picture(job);
}

static void write_noise(struct writing *out)
{
    const struct noise *from = &out->job->noise;
    put(out, &(struct stored_noise){from->origin, from->has_spread, from->dof, from->looks});
}

static void read_noise(struct reading *in)
{
    struct stored_noise from;
    take(in, &from);
    in->job->noise = (struct noise){
        .origin = from.origin, .has_spread = from.has_spread != 0, .dof = from.dof, .looks = from.looks};
    if (!is_picture(in->job) || !noise_is_possible(&in->job->noise))
        state_stream_damaged(&in->stream, "its record of the picture's noise is impossible");
}

static size_t count_trail(const struct accumulator *job)
{
    return job->trail.longest || job->anchors.echoed;
}

static void write_trail(struct writing *out)
{
    put(out, &(struct stored_trail){out->job->trail.longest, out->job->anchors.echoed});
}

static void read_trail(struct reading *in)
{
    struct stored_trail from;
    take(in, &from);
    in->job->trail.longest = from.longest;
    in->job->anchors.echoed = from.echoed;
}

static size_t count_archiving(const struct accumulator *job)
{
    return job->ledger.archive.wanted;
}

static void write_archiving(struct writing *out)
{
    put(out, &(uint32_t){out->job->ledger.archive.wanted});
}

static void read_archiving(struct reading *in)
{
    in->job->ledger.archive.wanted = take_flag(in);
}

static size_t count_sources(const struct accumulator *job)
{
    return job->ledger.source_count;
}

static void write_source(struct writing *out)
{
    const struct source *from = &out->job->ledger.sources[out->item];
    struct stored_source to = {"", from->sequence, from->pushes, from->samples};
    memcpy(to.name, from->name, sizeof to.name);
    put(out, &to);
}

static void read_source(struct reading *in)
{
    struct ledger *ledger = &in->job->ledger;
    struct stored_source from;
    struct error ignored;
    if ((in->stream.code = ledger_reserve_sources(ledger, in->items, in->stream.err)))
        return;
    take(in, &from);
    struct source *to = &ledger->sources[ledger->source_count++];
    *to = (struct source){.sequence = from.sequence, .pushes = from.pushes, .samples = from.samples};
    memcpy(to->name, from.name, sizeof from.name);
    if (!is_text(to->name, sizeof to->name) || check_source_name(to->name, &ignored) ||
        (in->item > 0 && strcmp(to[-1].name, to->name) >= 0))
        state_stream_damaged(&in->stream, "its sources are misnamed or out of order");
}

static size_t count_fingerprints(const struct accumulator *job)
{
    return job->ledger.fingerprint_count;
}

static void write_fingerprint(struct writing *out)
{
    put(out, &out->job->ledger.fingerprints[out->item]);
}

static void read_fingerprint(struct reading *in)
{
    take(in, &in->job->ledger.fingerprints[in->job->ledger.fingerprint_count++]);
}

static size_t count_milestones(const struct accumulator *job)
{
    return job->ledger.milestone_count;
}

static void write_milestone(struct writing *out)
{
    const struct milestone *from = &out->job->ledger.milestones[out->item];
    struct stored_milestone to = {from->time, from->pushes, from->samples, from->noise};
    memcpy(to.mean, from->mean, sizeof to.mean);
    memcpy(to.variance, from->variance, sizeof to.variance);
    put(out, &to);
}

static void read_milestone(struct reading *in)
{
    struct stored_milestone from;
    struct milestone *to = &in->job->ledger.milestones[in->job->ledger.milestone_count++];
    take(in, &from);
    *to = (struct milestone){
        .time = from.time, .pushes = from.pushes, .samples = from.samples, .noise = from.noise};
    memcpy(to->mean, from.mean, sizeof from.mean);
    memcpy(to->variance, from.variance, sizeof from.variance);
}

static size_t count_arrivals(const struct accumulator *job)
{
    return job->ledger.arrival_count;
}

static void write_arrival(struct writing *out)
{
    const struct arrival *from = &out->job->ledger.arrivals[out->item];
    put(out, &(struct stored_arrival){from->time, from->samples});
}

static void read_arrival(struct reading *in)
{
    struct stored_arrival from;
    take(in, &from);
    in->job->ledger.arrivals[in->job->ledger.arrival_count++] =
        (struct arrival){.time = from.time, .samples = from.samples};
}

const struct section record_sections[FIRST_BULK_SECTION] = {
    [SECTION_SHAPE] = {"shape", NULL, write_shape, read_shape, 1, sizeof(struct stored_shape)},
    [SECTION_LAYERS] = {"layers", count_layers, write_layer, read_layer, PARITY_CHANNELS_MAX,
                        sizeof(struct stored_layer)},
    [SECTION_CHANNELS] = {"channels", count_channels, write_channel, read_channel, PARITY_CHANNELS_MAX,
                          sizeof(struct stored_channel)},
    [SECTION_SEAL] = {"seal", count_seal, write_seal, read_seal, 1, sizeof(uint32_t)},
    [SECTION_COLOUR] = {"colour", count_colour, write_colour, read_colour, 1, sizeof(struct stored_colour)},
    [SECTION_COLOUR_ID] = {"colour id", count_colour_id, write_colour_id, read_colour_id, 1,
                           sizeof(struct stored_colour_id)},
    [SECTION_TOTALS] = {"totals", NULL, write_totals, read_totals, 1, sizeof(struct stored_totals)},
    [SECTION_ROOT_TOTALS] = {"root totals", count_roots, write_root_totals, read_root_totals, 1,
                             sizeof(struct stored_totals)},
    [SECTION_EFFORT] = {"effort", count_effort, write_effort, read_effort, 1, sizeof(struct stored_effort),
                        .optional = true},
    [SECTION_INCIDENTS] = {"incidents", count_incidents, write_incidents, read_incidents, 1,
                           sizeof(struct stored_incidents)},
    [SECTION_NONFINITE] = {"nonfinite", count_nonfinite, write_nonfinite, read_nonfinite, 1,
                           sizeof(struct stored_note)},
    [SECTION_ROUNDING] = {"rounding", count_rounding, write_rounding, read_rounding, 1,
                          sizeof(struct stored_rounding)},
    [SECTION_NOISE] = {"noise", count_noise, write_noise, read_noise, 1, sizeof(struct stored_noise)},
    [SECTION_TRAIL] = {"trail", count_trail, write_trail, read_trail, 1, sizeof(struct stored_trail)},
    [SECTION_ARCHIVING] = {"archiving", count_archiving, write_archiving, read_archiving, 1, sizeof(uint32_t),
                           .optional = true},
    [SECTION_SOURCES] = {"sources", count_sources, write_source, read_source, LIMIT_SOURCES,
                         sizeof(struct stored_source)},
    [SECTION_FINGERPRINTS] = {"fingerprints", count_fingerprints, write_fingerprint, read_fingerprint,
                              LEDGER_FINGERPRINTS, sizeof(uint64_t)},
    [SECTION_MILESTONES] = {"milestones", count_milestones, write_milestone, read_milestone, LEDGER_HISTORY,
                            sizeof(struct stored_milestone)},
    [SECTION_ARRIVALS] = {"arrivals", count_arrivals, write_arrival, read_arrival, LEDGER_RECENT,
                          sizeof(struct stored_arrival)},
};

static bool weights_are_possible(const struct weights *weights)
{
    if (weights->count == 0)
        return weights->total == 0 && weights->reciprocals == 0;
    return weights->least >= 1 && weights->least <= weights->total / weights->count &&
           weights->total <= LIMIT_SAMPLES && weights->reciprocals > 0 &&
           weights->reciprocals <= (double)weights->count;
}

static bool totals_are_possible(const struct accumulator *job)
{
    const struct weights *all = &job->weights, *rooted = &job->root_weights;
    return weights_are_possible(all) && weights_are_possible(rooted) &&
           effort_is_possible(&job->effort, all) &&
           (all->count ? job->ledger.milestone_count > 0 : !is_picture(job)) &&
           rooted->count <= (is_picture(job) ? 0 : all->count) && rooted->total <= all->total &&
           (rooted->count == all->count) == (rooted->total == all->total);
}

int records_check(struct reading *in)
{
    const struct accumulator *job = in->job;
    uint64_t pushes = 0, samples = 0;
    for (size_t i = 0; i < job->ledger.source_count; i++) {
        pushes += job->ledger.sources[i].pushes;
        samples += job->ledger.sources[i].samples;
    }
    if (!totals_are_possible(job))
        return state_stream_damaged(&in->stream, "its totals are impossible");
    if (pushes != job->weights.count || samples != job->weights.total)
        return state_stream_damaged(&in->stream, "its sources do not add up to its totals");
    return in->stream.code;
}
