/* The large sections. Those of planes hold each in turn, without the channels that a narrow one repeats. */
#include <math.h>
#include <stdlib.h>

#include "store/compact.h"
#include "store/section.h"

#define LARGEST_PAIR_SUM 1e57
#define TRIPLES_AT_ONCE 1024

static_assert(sizeof(struct stored_pair_indices) == sizeof(((struct pairs *)0)->seen),
              "more pair indices need a new section");

static const uint8_t compact_array_bytes[PLANE_ARRAYS] = {sizeof(double),       COMPACT_SPREAD_BYTES,
                                                          COMPACT_SPREAD_BYTES, COMPACT_MEAN_BYTES,
                                                          COMPACT_SPREAD_BYTES, COMPACT_SPREAD_BYTES};
#define COMPACT_CELL_BYTES (sizeof(double) + COMPACT_MEAN_BYTES + 4 * (size_t)COMPACT_SPREAD_BYTES)

static size_t real_bytes(const struct section *section, size_t if_compact)
{
    return section->form == FORM_COMPACT ? if_compact : sizeof(double);
}

static void write_triples(struct writing *out, const struct plane *plane, const double *triples, size_t count,
                          size_t compact_bytes)
{
    char packed[sizeof *triples * PLANE_CHANNELS * TRIPLES_AT_ONCE];
    size_t each = real_bytes(out->section, compact_bytes);
    if (plane->width == PLANE_CHANNELS && each == sizeof *triples) {
        state_stream_write(&out->stream, triples, PLANE_CHANNELS * count * sizeof *triples);
        return;
    }
    for (size_t done = 0; done < count;) {
        size_t bytes = 0;
        for (size_t end = MIN(count, done + TRIPLES_AT_ONCE); done < end; done++)
            for (size_t c = 0; c < plane->width; c++, bytes += each)
                memcpy(packed + bytes, &(uint64_t){leading_bytes(triples[PLANE_CHANNELS * done + c], each)},
                       sizeof(uint64_t));
        state_stream_write(&out->stream, packed, bytes);
    }
}

static void read_reals(struct reading *in, double *reals, size_t count, size_t compact_bytes, double least,
                       double most)
{
    size_t in_range = 0, each = real_bytes(in->section, compact_bytes);
    if (state_stream_read(&in->stream, reals, count * each))
        return;
    /* Here and below from the end, so that none is overwritten before it has moved. */
    for (size_t i = count; each < sizeof *reals && i-- > 0;) {
        uint64_t leading;
        memcpy(&leading, (const char *)reals + i * each, sizeof leading);
        reals[i] = from_leading_bytes(leading, each);
    }
    /* A NaN that got in would make every comparison with it false, and so pass. */
    for (size_t i = 0; i < count; i++)
        in_range += (reals[i] >= least) & (reals[i] <= most);
    if (in_range != count)
        state_stream_damaged(&in->stream, "it holds impossible values");
}

static void read_triples(struct reading *in, const struct plane *plane, double *triples, size_t count,
                         size_t compact_bytes, double least, double most)
{
    size_t width = plane->width;
    read_reals(in, triples, width * count, compact_bytes, least, most);
    for (size_t i = PLANE_CHANNELS * count; width < PLANE_CHANNELS && i-- > 0;)
        triples[i] = triples[i / PLANE_CHANNELS * width + MIN(i % PLANE_CHANNELS, width - 1)];
}

/* The plane of the job that is the file's index-th. The release that wrote it may have chosen another main
 * layer. */
static struct plane *plane_in_file(const struct reading *in, size_t index)
{
    const struct layer *layer = in->layers.items;
    for (; index >= divide_up(layer->channels, PLANE_CHANNELS); layer++)
        index -= divide_up(layer->channels, PLANE_CHANNELS);
    const struct plane *first =
        accumulator_layer(in->job, (uint32_t)layers_find(in->job->layers, layer->name));
    return &in->job->planes[(size_t)(first - in->job->planes) + index];
}

static void write_arrays(struct writing *out)
{
    const struct accumulator *job = out->job;
    for (size_t k = out->section->first_array; k < out->section->first_array + out->section->arrays; k++)
        for (const struct plane *plane = job->planes; plane < job->planes + job->plane_count; plane++)
            write_triples(out, plane, plane_values(plane, &plane_arrays[k]), job->grid.cells,
                          compact_array_bytes[k]);
}

static void read_arrays(struct reading *in)
{
    for (size_t k = in->section->first_array; k < in->section->first_array + in->section->arrays; k++) {
        const struct plane_array *array = &plane_arrays[k];
        for (size_t i = 0; i < in->job->plane_count; i++) {
            const struct plane *plane = plane_in_file(in, i);
            read_triples(in, plane, plane_values(plane, array), in->job->grid.cells, compact_array_bytes[k],
                         array->least, array->most);
        }
    }
}

/* For a row's means, then its M2. */
static double *allocate_row(struct state_stream *stream, size_t width)
{
    double *row = malloc(2 * (PLANE_CHANNELS * sizeof *row) * width);
    if (!row)
        stream->code = error_no_memory(stream->err);
    return row;
}

static void write_pixels(struct writing *out)
{
    const struct accumulator *job = out->job;
    size_t width = job->grid.width;
    double *row = allocate_row(&out->stream, width);
    for (const struct plane *plane = job->planes; row && plane < job->planes + job->plane_count; plane++) {
        for (uint32_t y = 0; y < job->grid.height && !out->stream.code; y++) {
            plane_get_row(plane, y, row, row + PLANE_CHANNELS * width);
            write_triples(out, plane, row, width, COMPACT_MEAN_BYTES);
            write_triples(out, plane, row + PLANE_CHANNELS * width, width, COMPACT_SPREAD_BYTES);
        }
    }
    free(row);
}

static void read_pixels(struct reading *in)
{
    size_t width = in->job->grid.width;
    double *row = allocate_row(&in->stream, width);
    for (size_t i = 0; row && i < in->job->plane_count && !in->stream.code; i++) {
        struct plane *plane = plane_in_file(in, i);
        double *m2 = row + PLANE_CHANNELS * width;
        for (uint32_t y = 0; y < in->job->grid.height && !in->stream.code; y++) {
            read_triples(in, plane, row, width, COMPACT_MEAN_BYTES, -LARGEST_STORED_MEAN,
                         LARGEST_STORED_MEAN);
            read_triples(in, plane, m2, width, COMPACT_SPREAD_BYTES, -LARGEST_STORED_M2, LARGEST_STORED_M2);
            plane_set_row(plane, y, row, m2);
        }
        plane_summarise(plane);
    }
    free(row);
}

static size_t count_folds(const struct accumulator *job)
{
    size_t count = 0;
    for (size_t fold = 0; fold < FOLDS; fold++)
        count += job->fold_samples[fold] > 0;
    return count;
}

static void write_fold(struct writing *out)
{
    const struct accumulator *job = out->job;
    size_t fold = 0;
    for (size_t passed = 0; !job->fold_samples[fold] || passed++ < out->item;)
        fold++;
    struct stored_fold record = {fold, job->fold_samples[fold]};
    state_stream_write(&out->stream, &record, sizeof record);
    for (const struct plane *plane = job->planes; plane < job->planes + job->plane_count; plane++)
        state_stream_write(&out->stream, plane->folds[fold],
                           lattice_points(&job->grid.lattice) * sizeof(float));
}

static void read_fold(struct reading *in)
{
    struct accumulator *job = in->job;
    struct stored_fold record = {0};
    state_stream_read(&in->stream, &record, sizeof record);
    bool possible = record.fold < FOLDS && record.samples > 0 && record.samples <= job->root_weights.total;
    for (uint64_t later = record.fold; later < FOLDS; later++)
        possible &= !job->fold_samples[later];
    if (!possible) {
        state_stream_damaged(&in->stream, "its folds are impossible");
        return;
    }
    job->fold_samples[record.fold] = record.samples;
    for (size_t i = 0; i < job->plane_count; i++) {
        float *greys = plane_in_file(in, i)->folds[record.fold];
        size_t points = lattice_points(&job->grid.lattice), finite = 0;
        state_stream_read(&in->stream, greys, points * sizeof *greys);
        for (size_t point = 0; point < points; point++)
            finite += isfinite(greys[point]) != 0;
        if (finite != points)
            state_stream_damaged(&in->stream, "it holds impossible values");
    }
}

static void write_compact_folds(struct writing *out)
{
    const struct accumulator *job = out->job;
    state_stream_write(&out->stream, job->fold_samples, sizeof job->fold_samples);
    for (const struct plane *plane = job->planes; plane < job->planes + job->plane_count; plane++) {
        for (size_t point = 0; point < lattice_points(&job->grid.lattice); point++) {
            struct compact_point compact = compact_point_of(plane, point);
            state_stream_write(&out->stream, &compact, sizeof compact);
        }
    }
}

static void read_compact_folds(struct reading *in)
{
    struct accumulator *job = in->job;
    struct compact_point compact;
    state_stream_read(&in->stream, job->fold_samples, sizeof job->fold_samples);
    for (size_t i = 0; i < job->plane_count; i++) {
        struct plane *plane = plane_in_file(in, i);
        for (size_t point = 0; point < lattice_points(&job->grid.lattice) &&
                               !state_stream_read(&in->stream, &compact, sizeof compact);
             point++) {
            if (isfinite(compact.step))
                compact_point_restore(plane, point, &compact);
            else
                state_stream_damaged(&in->stream, "it holds impossible values");
        }
    }
}

static size_t count_scatter(const struct accumulator *job)
{
    return job->scatter_steps > 0;
}

static void write_scatter(struct writing *out)
{
    const struct accumulator *job = out->job;
    size_t each = out->section->per_plane_cell;
    state_stream_write(&out->stream, &job->scatter_steps, sizeof job->scatter_steps);
    for (const struct plane *plane = job->planes; plane < job->planes + job->plane_count; plane++)
        for (size_t cell = 0; cell < job->grid.cells; cell++)
            state_stream_write(&out->stream,
                               &(uint64_t){leading_bytes(plane->increments.scatter[cell], each)}, each);
}

static void read_scatter(struct reading *in)
{
    struct accumulator *job = in->job;
    state_stream_read(&in->stream, &job->scatter_steps, sizeof job->scatter_steps);
    if ((double)job->scatter_steps >= pixel_dof(job->kind, &job->weights))
        state_stream_damaged(&in->stream, "it holds impossible values");
    for (size_t i = 0; i < job->plane_count; i++)
        read_reals(in, plane_in_file(in, i)->increments.scatter, job->grid.cells, COMPACT_SPREAD_BYTES, 0,
                   LARGEST_STORED_SCATTER);
}

static size_t count_pair_groups(const struct accumulator *job)
{
    return pair_groups_filled(job->pairs);
}

static void write_pair_group(struct writing *out)
{
    const struct accumulator *job = out->job;
    const struct pair_group *group = job->pairs->groups;
    for (size_t passed = 0; !group->batches || passed++ < out->item;)
        group++;
    struct stored_pair_group record = {(uint64_t)(group - job->pairs->groups), group->batches, group->weight};
    state_stream_write(&out->stream, &record, sizeof record);
    for (const struct plane *plane = job->planes; plane < job->planes + job->plane_count; plane++)
        write_triples(out, plane, group->sums + PLANE_CHANNELS * first_paired_block(plane), job->grid.blocks,
                      sizeof(double));
}

static bool may_come_next(const struct stored_pair_group *record, const struct accumulator *job)
{
    for (uint64_t later = record->group; job->pairs && later < PAIR_GROUPS; later++)
        if (job->pairs->groups[later].batches)
            return false;
    return job->pairs && record->group < PAIR_GROUPS && record->batches > 0 &&
           record->weight >= record->batches && record->weight <= job->weights.total;
}

static void read_pair_group(struct reading *in)
{
    struct accumulator *job = in->job;
    struct stored_pair_group record = {0};
    if (state_stream_read(&in->stream, &record, sizeof record) || !may_come_next(&record, job)) {
        state_stream_damaged(&in->stream, "its pair groups are impossible");
        return;
    }
    if ((in->stream.code =
             pairs_reserve(&job->pairs, (unsigned)record.group, accumulator_blocks(job), in->stream.err)))
        return;
    struct pair_group *group = &job->pairs->groups[record.group];
    group->batches = record.batches;
    group->weight = record.weight;
    for (size_t i = 0; i < job->plane_count; i++) {
        const struct plane *plane = plane_in_file(in, i);
        read_triples(in, plane, group->sums + PLANE_CHANNELS * first_paired_block(plane), job->grid.blocks,
                     sizeof(double), -LARGEST_PAIR_SUM, LARGEST_PAIR_SUM);
    }
}

static size_t count_pair_indices(const struct accumulator *job)
{
    return count_pair_groups(job) > 0;
}

static void write_pair_indices(struct writing *out)
{
    state_stream_write(&out->stream, out->job->pairs->seen, sizeof(struct stored_pair_indices));
}

static void read_pair_indices(struct reading *in)
{
    if ((in->job->pairs = calloc(1, sizeof *in->job->pairs)))
        state_stream_read(&in->stream, in->job->pairs->seen, sizeof(struct stored_pair_indices));
    else
        in->stream.code = error_no_memory(in->stream.err);
}

static size_t count_archive(const struct accumulator *job)
{
    return job->ledger.archive.count;
}

static void write_archived(struct writing *out)
{
    state_stream_write(&out->stream, &out->job->ledger.archive.fingerprints[out->item], sizeof(uint64_t));
}

static void read_archived(struct reading *in)
{
    struct archive *archive = &in->job->ledger.archive;
    if (!(in->stream.code = ledger_reserve_archive(&in->job->ledger, in->items, in->stream.err)))
        state_stream_read(&in->stream, &archive->fingerprints[archive->count++], sizeof(uint64_t));
}

static_assert(FOLDS == 16 && sizeof(struct compact_point) == 20, "other folds need new sections");
static_assert(PLANE_ARRAYS == 6, "each of a plane's arrays needs a section");

#define EXACT_ARRAYS(first, count)                                                                           \
    .per_cell = (count) * sizeof(double), .form = FORM_EXACT, .first_array = (first), .arrays = (count)

/* In the order of enum section_id. */
const struct section bulk_sections[SECTIONS - FIRST_BULK_SECTION] = {
    {"scatter", count_scatter, write_scatter, read_scatter, 1, sizeof(uint64_t),
     .per_plane_cell = sizeof(double), .optional = true, .form = FORM_EXACT},
    {"short scatter", count_scatter, write_scatter, read_scatter, 1, sizeof(uint64_t),
     .per_plane_cell = COMPACT_SPREAD_BYTES, .optional = true, .form = FORM_COMPACT},
    {"cell means", NULL, write_arrays, read_arrays, 1, EXACT_ARRAYS(CELL_MEANS, 1)},
    {"cell m2", NULL, write_arrays, read_arrays, 1, EXACT_ARRAYS(CELL_M2, 1)},
    {"cell m3", NULL, write_arrays, read_arrays, 1, EXACT_ARRAYS(CELL_M3, 1)},
    {"roots", count_roots, write_arrays, read_arrays, 1, EXACT_ARRAYS(ROOT_MEANS, 3)},
    {"pixels", NULL, write_pixels, read_pixels, 1, .per_pixel = 2 * sizeof(double), .form = FORM_EXACT},
    {"folds", count_folds, write_fold, read_fold, FOLDS, sizeof(struct stored_fold),
     .per_point = sizeof(float), .form = FORM_EXACT},
    {"compact cells", NULL, write_arrays, read_arrays, 1, .per_cell = COMPACT_CELL_BYTES,
     .form = FORM_COMPACT, .arrays = PLANE_ARRAYS},
    {"compact pixels", NULL, write_pixels, read_pixels, 1,
     .per_pixel = COMPACT_MEAN_BYTES + COMPACT_SPREAD_BYTES, .form = FORM_COMPACT},
    {"compact folds", count_roots, write_compact_folds, read_compact_folds, 1, FOLDS * sizeof(uint64_t),
     .per_point = sizeof(struct compact_point), .form = FORM_COMPACT},
    {"pair indices", count_pair_indices, write_pair_indices, read_pair_indices, 1,
     sizeof(struct stored_pair_indices)},
    {"pair groups", count_pair_groups, write_pair_group, read_pair_group, PAIR_GROUPS,
     sizeof(struct stored_pair_group), .per_block = sizeof(double)},
    {"archive", count_archive, write_archived, read_archived, LIMIT_ARCHIVED_FRAMES, sizeof(uint64_t),
     .optional = true},
};

int bulk_check(struct reading *in, const size_t items[SECTIONS])
{
    uint64_t samples = 0;
    for (size_t fold = 0; fold < FOLDS; fold++)
        samples += MIN(in->job->fold_samples[fold], 2 * LIMIT_SAMPLES);
    bool has_its_roots = items[SECTION_COMPACT_CELLS] || items[SECTION_ROOTS] == count_roots(in->job);
    if (samples != in->job->root_weights.total || !has_its_roots)
        return state_stream_damaged(&in->stream, "its folds and roots do not match their totals");
    return in->stream.code;
}
