/* Format 2: a list of named sections, then those sections. */
#include "store/format.h"

#define LARGEST_FILE (UINT64_C(1) << 62)

/* SECTIONS if this release does not know it. */
static enum section_id id_of(const struct stored_entry *entry)
{
    enum section_id id = 0;
    while (id < SECTIONS && strncmp(entry->name, section_of(id)->name, sizeof entry->name) != 0)
        id++;
    return id;
}

static int refuse_as_newer(struct state_stream *stream, struct stored_entry entry)
{
    for (char *c = entry.name; c < entry.name + sizeof entry.name && *c; c++)
        if (*c < ' ' || *c > '~')
            *c = '?';
    return stream->code =
               error_set(stream->err, PARITY_EVERSION,
                         "the state file is from a newer release: this one cannot read its section "
                         "'%.*s'; upgrade parity",
                         (int)sizeof entry.name, entry.name);
}

/* The list has a checksum of its own, so that a damaged name is not taken for a new one. */
static int read_contents(struct state_stream *stream, struct contents *contents)
{
    uint64_t count = 0;
    struct stored_entry entry = {0}, needed = {0};
    bool is_newer = false, in_order = true;
    state_stream_read(stream, &count, sizeof count);
    contents->end = stream->at + count * sizeof entry + sizeof(XXH64_hash_t);
    for (enum section_id next = 0; count > 0 && !state_stream_read(stream, &entry, sizeof entry); count--) {
        enum section_id id = id_of(&entry);
        if (id < SECTIONS) {
            in_order &= id >= next;
            next = id + 1;
            contents->sections[id] = (struct extent){contents->end, entry.bytes};
        } else if (!entry.optional && !is_newer) {
            is_newer = true;
            needed = entry;
        }
        contents->end = MIN(contents->end + MIN(entry.bytes, LARGEST_FILE), LARGEST_FILE);
    }
    if (state_stream_read_checksum(stream, "its list of sections fails its checksum"))
        return stream->code;
    if (is_newer)
        return refuse_as_newer(stream, needed);
    return in_order ? PARITY_OK : state_stream_damaged(stream, "its sections are repeated or out of order");
}

static size_t items_of(enum section_id id, const struct accumulator *job, struct state_place place)
{
    bool wanted = id == SECTION_ARCHIVE ? place.archive : section_fits_form(id, place.compact);
    return wanted ? section_count(id, job) : 0;
}

/* Returns how many there are. */
static uint64_t list_sections(const struct accumulator *job, struct state_place place,
                              struct stored_entry entries[SECTIONS])
{
    uint64_t count = 0;
    for (enum section_id id = 0; id < SECTIONS; id++) {
        struct stored_entry entry = {.optional = section_of(id)->optional,
                                     .bytes = items_of(id, job, place) *
                                              section_item_bytes(id, &job->grid, job->layers)};
        copy_text(entry.name, sizeof entry.name, section_of(id)->name);
        if (entry.bytes)
            entries[count++] = entry;
    }
    return count;
}

static uint64_t bytes_of(const struct accumulator *job, struct state_place place)
{
    struct stored_entry entries[SECTIONS];
    uint64_t count = list_sections(job, place, entries), bytes = sizeof count + sizeof(XXH64_hash_t);
    for (size_t i = 0; i < count; i++)
        bytes += sizeof entries[i] + entries[i].bytes;
    return bytes;
}

static void write_sections(struct writing *out)
{
    struct stored_entry entries[SECTIONS];
    struct state_place place = out->stream.place;
    uint64_t count = list_sections(out->job, place, entries);
    state_stream_write(&out->stream, &count, sizeof count);
    state_stream_write(&out->stream, entries, count * sizeof *entries);
    state_stream_write_checksum(&out->stream);
    for (enum section_id id = 0; id < SECTIONS; id++)
        section_write(out, id, items_of(id, out->job, place));
}

const struct format format_2 = {2, read_contents, bytes_of, write_sections};
