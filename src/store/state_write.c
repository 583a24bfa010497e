#include "store/format.h"

static const struct format *format_for(struct state_place place)
{
    return place.format_1 ? &format_1 : &format_2;
}

uint64_t state_bytes(const struct accumulator *accumulator, struct state_place place)
{
    return sizeof(struct stored_preamble) + format_for(place)->bytes(accumulator, place) +
           sizeof(XXH64_hash_t);
}

int state_write(const struct accumulator *accumulator, struct state_place place, struct error *err)
{
    struct writing out = {.job = accumulator};
    const struct format *format = format_for(place);
    if (place.format_1 && format_1_check(accumulator, err))
        return err->code;
    state_stream_init(&out.stream, place, err);
    state_stream_write(&out.stream, STATE_MAGIC, strlen(STATE_MAGIC));
    state_stream_write(&out.stream, &format->version, sizeof format->version);
    state_stream_write_checksum(&out.stream);
    format->write(&out);
    state_stream_write_checksum(&out.stream);
    state_stream_flush(&out.stream);
    state_stream_finish(&out.stream);
    return out.stream.code;
}

static int write_draft(const struct accumulator *accumulator, const char *path, struct state_place place,
                       struct atomic_file *file, struct error *err)
{
    if (atomic_file_open(file, path, err))
        return err->code;
    place.fd = file->fd;
    if (state_write(accumulator, place, err) == PARITY_OK)
        return PARITY_OK;
    atomic_file_abandon(file);
    return error_prefix(err, "cannot write %s", path);
}

int state_write_draft(const struct accumulator *accumulator, const char *path, bool archive,
                      struct atomic_file *file, struct error *err)
{
    return write_draft(accumulator, path, (struct state_place){.archive = archive}, file, err);
}

int state_write_path(const struct accumulator *accumulator, const char *path, struct error *err)
{
    struct atomic_file file;
    return state_write_draft(accumulator, path, false, &file, err) ? err->code
                                                                   : atomic_file_commit(&file, err);
}

int state_write_compact(struct accumulator *accumulator, const char *path, struct error *err)
{
    struct atomic_file file;
    struct state_place place = {.compact = true};
    struct ledger *ledger = &accumulator->ledger;
    uint64_t most = state_bytes(accumulator, (struct state_place){.format_1 = true});
    ledger->arrival_count = 0;
    while (accumulator->plane_count == 1 && ledger->milestone_count > 1 &&
           state_bytes(accumulator, place) > most)
        memmove(ledger->milestones, ledger->milestones + 1,
                --ledger->milestone_count * sizeof *ledger->milestones);
    return write_draft(accumulator, path, place, &file, err) ? err->code : atomic_file_commit(&file, err);
}
