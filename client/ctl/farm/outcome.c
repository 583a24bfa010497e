#include "client/ctl/farm/outcome.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/util.h"
#include "client/ctl/launch/files.h"
#include "report/escape.h"

#define SHARDS_NAMED 10 /* in text; JSON has them all */
#define LOG_ENDING_BYTES 400
#define OWN_PREFIX "parityctl: "

static const char *text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static long long number_at(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

json_t *outcome_create(const struct directory *directory)
{
    return json_pack("{sIs[]s[]}", "shards", (json_int_t)directory->shards, "problems", "repeats");
}

void outcome_set_error(json_t *outcome, const struct error *err)
{
    json_object_set_new(outcome, "error", json_string(error_name(err->code)));
    json_object_set_new(outcome, "message", json_text(err->message));
}

bool outcome_failed(const json_t *outcome)
{
    return json_object_get(outcome, "error") != NULL;
}

void outcome_add_problem(json_t *outcome, struct directory *directory, uint32_t shard,
                         const struct error *problem)
{
    json_t *problems = json_object_get(outcome, "problems");
    const char *log = shard_file(directory, shard, ".log");
    json_array_append_new(problems, json_pack("{sIsoso}", "shard", (json_int_t)shard, "problem",
                                              json_text(problem->message), "log",
                                              json_text(is_missing(log) ? NULL : log)));
    struct error whole;
    error_format(&whole, outcome_failed(outcome) ? error_from_name(text_at(outcome, "error")) : problem->code,
                 "%zu of %u shards failed, so nothing was merged; running again renders only what is missing",
                 json_array_size(problems), directory->shards);
    outcome_set_error(outcome, &whole);
}

/* The last line with anything on it, or NULL. */
static const char *log_ending(const char *path, char bytes[LOG_ENDING_BYTES + 1])
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    off_t size = lseek(fd, 0, SEEK_END);
    ssize_t count = pread(fd, bytes, LOG_ENDING_BYTES, MAX(size - LOG_ENDING_BYTES, 0));
    close(fd);
    while (count > 0 && (unsigned char)bytes[count - 1] <= ' ')
        count--;
    if (count <= 0)
        return NULL;
    bytes[count] = '\0';
    const char *line = bytes + count;
    while (line > bytes && line[-1] != '\n' && line[-1] != '\r')
        line--;
    /* A renderer's progress may have left the line open. */
    const char *own = strstr(line, OWN_PREFIX);
    return own ? own + strlen(OWN_PREFIX) : line;
}

void outcome_add_missing(json_t *outcome, struct directory *directory, const struct survey *survey)
{
    for (uint32_t shard = 0; shard < directory->shards; shard++) {
        if (survey->saved[shard])
            continue;
        char bytes[LOG_ENDING_BYTES + 1];
        const char *ending = log_ending(shard_file(directory, shard, ".log"), bytes);
        struct error problem;
        error_format(&problem, PARITY_EIO, "not saved%s%s", ending ? ": " : "", ending ? ending : "");
        outcome_add_problem(outcome, directory, shard, &problem);
    }
}

void outcome_add_repeat(json_t *outcome, uint32_t shard, uint32_t earlier)
{
    json_array_append_new(json_object_get(outcome, "repeats"),
                          json_pack("{sIsI}", "shard", (json_int_t)shard, "of", (json_int_t)earlier));
}

static void print_problem(const json_t *entry)
{
    const char *problem = text_at(entry, "problem"), *log = text_at(entry, "log");
    print_plain(stderr, problem, strlen(problem));
    fprintf(stderr, " (%s%s)\n", log[0] ? "log: " : "it left no log", log);
}

static void print_repeat(const json_t *entry)
{
    fprintf(stderr, "rendered the same frames as shard %lld\n", number_at(entry, "of"));
}

static void print_shards(const json_t *entries, void (*print)(const json_t *entry))
{
    size_t count = json_array_size(entries);
    for (size_t i = 0; i < MIN(count, SHARDS_NAMED); i++) {
        fprintf(stderr, OWN_PREFIX "shard %lld: ", number_at(json_array_get(entries, i), "shard"));
        print(json_array_get(entries, i));
    }
    if (count > SHARDS_NAMED)
        fprintf(stderr, OWN_PREFIX "and %zu more shards, which --json lists\n", count - SHARDS_NAMED);
}

void outcome_print_trouble(const json_t *outcome)
{
    print_shards(json_object_get(outcome, "repeats"), print_repeat);
    if (number_at(outcome, "repeated"))
        fprintf(stderr,
                OWN_PREFIX
                "warning: %lld of %lld pushes repeat an earlier frame. Unless the scene is noise-free, "
                "the command ignores $PARITY_SEED, and the merged file understates its noise\n",
                number_at(outcome, "repeated"), number_at(outcome, "batches"));
    if (number_at(outcome, "left_out"))
        fprintf(stderr, OWN_PREFIX "warning: %lld saved shards are past --shards %lld, and were left out\n",
                number_at(outcome, "left_out"), number_at(outcome, "shards"));
    print_shards(json_object_get(outcome, "problems"), print_problem);
    if (outcome_failed(outcome))
        fprintf(stderr, OWN_PREFIX "%s\n", text_at(outcome, "message"));
}

enum exit_status outcome_report(const struct ctl *ctl, json_t *outcome)
{
    if (!outcome_failed(outcome))
        return ctl_done(ctl, json_incref(outcome), "merged %lld shards into %s: %lld spp",
                        number_at(outcome, "shards"), text_at(outcome, "path"),
                        number_at(outcome, "samples"));
    if (ctl->json)
        json_print(json_incref(outcome));
    return EXIT_ERROR;
}
