#include "client/ctl/check/function_counts.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/util.h"
#include "client/ctl/check/records.h"

/* A function with less than this share of the total is not stored, so a smaller move cannot be told. */
#define LEAST_SHARE 0.0005
#define MOVES_SHOWN 8

struct move {
    const char *name;
    json_int_t was, is;
};

const char *grouped(uint64_t count, struct arena *arena)
{
    const char *groups = "";
    for (; count >= 1000; count /= 1000)
        groups = arena_format(arena, ",%03" PRIu64 "%s", count % 1000, groups);
    return arena_format(arena, "%" PRIu64 "%s", count, groups);
}

static const char *path_of(struct case_run *run)
{
    return arena_format(&run->arena, "%s.functions.json", run->item->stored);
}

/* NULL unless they belong to that count: an older release updates a baseline without them. */
static json_t *stored_counts(json_t *record, const char *toolchain, const char *name, uint64_t total)
{
    json_t *entry = json_object_get(json_object_get(json_object_get(record, "toolchains"), toolchain), name);
    return (uint64_t)json_integer_value(json_object_get(entry, "instructions")) == total
               ? json_object_get(entry, "functions")
               : NULL;
}

static json_t *entry_for(const struct instruction_count *count)
{
    json_t *kept = json_object(), *value;
    const char *name;
    json_object_foreach(count->functions, name, value)
    {
        if ((double)json_integer_value(value) >= LEAST_SHARE * (double)count->total)
            json_object_set(kept, name, value);
    }
    return json_pack("{sI so}", "instructions", (json_int_t)count->total, "functions", kept);
}

static json_t *member(json_t *object, const char *key)
{
    if (!json_is_object(json_object_get(object, key)))
        json_object_set_new(object, key, json_object());
    return json_object_get(object, key);
}

int functions_store(struct case_run *run, const char *toolchain, const struct instruction_count *count,
                    struct error *err)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    json_t *record;
    pthread_mutex_lock(&lock);
    int code = suite_record_read(path_of(run), &record, err);
    if (!code) {
        record = record ? record : json_pack("{si}", "version", RECORD_VERSION);
        json_object_set_new(member(member(record, "toolchains"), toolchain), run->item->name,
                            entry_for(count));
        code = write_json_file(path_of(run), record, err);
    }
    json_decref(record);
    pthread_mutex_unlock(&lock);
    return code;
}

static int largest_first(const void *a, const void *b)
{
    const struct move *first = a, *second = b;
    json_int_t ahead = llabs(second->is - second->was) - llabs(first->is - first->was);
    return ahead ? (ahead > 0) - (ahead < 0) : strcmp(first->name, second->name);
}

static size_t find_moves(json_t *before, json_t *now, double least, struct move *moves)
{
    size_t count = 0;
    const char *name;
    json_t *value;
    json_object_foreach(now, name, value)
    {
        moves[count++] =
            (struct move){name, json_integer_value(json_object_get(before, name)), json_integer_value(value)};
    }
    json_object_foreach(before, name, value)
    {
        if (!json_object_get(now, name))
            moves[count++] = (struct move){name, json_integer_value(value), 0};
    }
    qsort(moves, count, sizeof *moves, largest_first);
    size_t shown = 0;
    while (shown < MIN(count, MOVES_SHOWN) && (double)llabs(moves[shown].is - moves[shown].was) > least)
        shown++;
    return shown;
}

static void report_moves(struct case_run *run, json_t *before, json_t *now, uint64_t baseline, FILE *out)
{
    struct arena *arena = &run->arena;
    struct move *moves =
        arena_allocate(arena, (json_object_size(before) + json_object_size(now)) * sizeof *moves);
    size_t count = find_moves(before, now, LEAST_SHARE * (double)baseline, moves);
    json_t *listed = json_array();
    if (count)
        fputs("  the functions that moved most, by their own instructions:\n", out);
    for (const struct move *move = moves; move < moves + count; move++) {
        const char *by = arena_format(arena, "%c%s", move->is < move->was ? '-' : '+',
                                      grouped((uint64_t)llabs(move->is - move->was), arena));
        fprintf(out, "  %14s  %s (%s)\n", by, move->name,
                move->was ? arena_format(arena, "was %s", grouped((uint64_t)move->was, arena))
                          : "was next to none");
        json_array_append_new(listed, json_pack("{ss sI sI}", "name", move->name, "instructions", move->is,
                                                "baseline", move->was));
    }
    json_object_set_new(run->report.result, "functions", listed);
}

void functions_report(struct case_run *run, const char *toolchain, const struct instruction_count *count,
                      uint64_t baseline)
{
    struct draft draft;
    FILE *out = draft_begin(&draft);
    json_t *record;
    struct error err;
    fputs(run->report.details, out);
    int code = suite_record_read(path_of(run), &record, &err);
    json_t *before = code ? NULL : stored_counts(record, toolchain, run->item->name, baseline);
    if (before)
        report_moves(run, before, count->functions, baseline, out);
    else
        fprintf(out, "  functions  %s\n",
                code ? err.message
                     : "this baseline has none to compare; they are stored with the next count");
    json_decref(record);
    run->report.details = draft_end(&draft, &run->arena);
}
