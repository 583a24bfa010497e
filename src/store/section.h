/* The sections of a state file: each is a run of equal items. To store something new, add one.
 *
 * A section that would hold only defaults is left out, and a job must make sense without it, since older
 * files lack it. Mark it optional only if a job that has lost it gives no wrong verdict: a release that does
 * not know it drops it, because it could not keep it true through more pushes or a merge. */
#ifndef PARITY_STORE_SECTION_H
#define PARITY_STORE_SECTION_H

#include "store/state_format.h"
#include "store/state_stream.h"

/* In the order of the file. */
enum section_id {
    /* What the job is made from. */
    SECTION_SHAPE,
    SECTION_LAYERS,
    SECTION_CHANNELS,
    /* Its records, which give its status. */
    SECTION_SEAL,
    SECTION_COLOUR,
    SECTION_COLOUR_ID,
    SECTION_TOTALS,
    SECTION_ROOT_TOTALS,
    SECTION_EFFORT,
    SECTION_INCIDENTS,
    SECTION_NONFINITE,
    SECTION_ROUNDING,
    SECTION_NOISE,
    SECTION_TRAIL,
    SECTION_ARCHIVING,
    SECTION_SOURCES,
    SECTION_FINGERPRINTS,
    SECTION_MILESTONES,
    SECTION_ARRIVALS,
    /* Its bulk, which a scan only checksums. */
    SECTION_SCATTER,
    SECTION_COMPACT_SCATTER,
    SECTION_CELL_MEANS,
    SECTION_CELL_M2,
    SECTION_CELL_M3,
    SECTION_ROOTS,
    SECTION_PIXELS,
    SECTION_FOLDS,
    SECTION_COMPACT_CELLS,
    SECTION_COMPACT_PIXELS,
    SECTION_COMPACT_FOLDS,
    SECTION_PAIR_INDICES,
    SECTION_PAIR_GROUPS,
    SECTION_ARCHIVE,
    SECTIONS,
    FIRST_RECORD_SECTION = SECTION_SEAL,
    FIRST_BULK_SECTION = SECTION_SCATTER,
};

/* A job on its way out, and the item that is due. */
struct writing {
    struct state_stream stream;
    const struct accumulator *job;
    const struct section *section;
    size_t item;
};

/* A job on its way in. */
struct reading {
    struct state_stream stream;
    struct stored_shape shape;
    struct layers layers;    /* in the file's order */
    struct accumulator *job; /* from the records on. In a scan it has no planes */
    const struct section *section;
    size_t item, items;
};

struct section {
    const char *name;
    size_t (*count)(const struct accumulator *job); /* NULL: every file of its form has it, with one item */
    /* One item. They leave their errors in the stream. */
    void (*write)(struct writing *out);
    void (*read)(struct reading *in);
    size_t most; /* items */

    size_t bytes;                            /* of an item */
    unsigned per_pixel, per_cell, per_block; /* its bytes after those, for each channel */
    unsigned per_point;                      /* and for each plane and point of the lattice */
    unsigned per_plane_cell;                 /* and for each plane and cell */
    bool optional;
    enum {
        FORM_EITHER,
        FORM_EXACT,
        FORM_COMPACT
    } form;
    unsigned first_array, arrays; /* of a plane, if it holds any */
};

extern const struct section record_sections[FIRST_BULK_SECTION];
extern const struct section bulk_sections[SECTIONS - FIRST_BULK_SECTION];

static inline const struct section *section_of(enum section_id id)
{
    return id < FIRST_BULK_SECTION ? &record_sections[id] : &bulk_sections[id - FIRST_BULK_SECTION];
}

/* A file holds its planes in one of two forms. */
static inline bool section_fits_form(enum section_id id, bool compact)
{
    return section_of(id)->form != (compact ? FORM_EXACT : FORM_COMPACT);
}

static inline size_t section_count(enum section_id id, const struct accumulator *job)
{
    return section_of(id)->count ? section_of(id)->count(job) : 1;
}

static inline uint64_t section_item_bytes(enum section_id id, const struct grid *grid,
                                          const struct layers *layers)
{
    const struct section *section = section_of(id);
    uint64_t values = (uint64_t)section->per_pixel * grid->width * grid->height +
                      section->per_cell * grid->cells + section->per_block * grid->blocks;
    return section->bytes + layers_channels(layers) * values +
           (section->per_point * lattice_points(&grid->lattice) + section->per_plane_cell * grid->cells) *
               layers_planes(layers);
}

static inline void section_write(struct writing *out, enum section_id id, size_t items)
{
    out->section = section_of(id);
    for (out->item = 0; out->item < items && !out->stream.code; out->item++)
        out->section->write(out);
}

size_t count_roots(const struct accumulator *job);

/* Refuses a shape that no job has. */
int shape_to_grid(struct state_stream *stream, const struct stored_shape *shape, struct grid *grid);
/* Whether the records that were read agree with each other. */
int records_check(struct reading *in);
/* Whether the bulk agrees with them. */
int bulk_check(struct reading *in, const size_t items[SECTIONS]);

#endif
