#include "client/ctl/history.h"

#include <stdlib.h>

#include "report/notes.h"

#define NOTE_CODE "flawed_job"
#define FIRST_NONFINITE "first: "

/* A history is words such as "torn=2", which count pushes. After FIRST_NONFINITE comes a sentence. */
enum flaw {
    NONFINITE,
    TORN,
    RUNNING,
    REPEATED,
    COARSE,
    LOSSY,
    HALF,
    FLAWS
};

static const struct {
    const char *key;
    const char *consequence; /* NULL if it needs no note */
} flaws[FLAWS] = {
    [NONFINITE] = {"nonfinite", "had NaN or Inf, so every verdict on it is a fail"},
    [TORN] = {"torn", "changed while being read, so every verdict on it is a fail"},
    [RUNNING] = {"running_averages",
                 "looked like running averages, so its variance is far too low to be used"},
    [REPEATED] = {"repeated",
                  "repeated an earlier frame, so its variance is too low unless the scene is noise-free"},
    [COARSE] = {"coarse",
                "came from running averages too coarse for their step, so its variance is partly rounding"},
    [LOSSY] = {"lossy"},
    [HALF] = {"half"},
};

static void note_flaw(json_t *notes, const char *path, enum flaw flaw, uint64_t pushes)
{
    if (pushes && flaws[flaw].consequence)
        notes_add(notes, NOTE_CODE, path, "%llu of its job's pushes %s", (unsigned long long)pushes,
                  flaws[flaw].consequence);
}

void history_record(const struct accumulator *job, const char *path, struct export_record *record,
                    json_t *notes)
{
    const struct incidents *incidents = &job->incidents;
    const uint64_t counts[FLAWS] = {
        [NONFINITE] = incidents->nonfinite,
        [TORN] = incidents->torn,
        [RUNNING] = looks_like_running_averages(job) ? job->weights.count : 0,
        [REPEATED] = incidents->repeated,
        [COARSE] = incidents->coarse,
        [LOSSY] = incidents->lossy,
        [HALF] = job->half,
    };
    char *text = record->history;
    size_t length = 0;
    for (enum flaw flaw = 0; flaw < FLAWS; flaw++) {
        note_flaw(notes, path, flaw, counts[flaw]);
        if (counts[flaw])
            length += (size_t)snprintf(text + length, sizeof record->history - length, "%s=%llu ",
                                       flaws[flaw].key, (unsigned long long)counts[flaw]);
    }
    if (incidents->nonfinite)
        snprintf(text + length, sizeof record->history - length, FIRST_NONFINITE "%s", job->first_nonfinite);
}

static uint64_t count_in(const char *history, enum flaw flaw)
{
    size_t length = strlen(flaws[flaw].key);
    for (const char *word = history; *word && strncmp(word, FIRST_NONFINITE, strlen(FIRST_NONFINITE)) != 0;) {
        if (strncmp(word, flaws[flaw].key, length) == 0 && word[length] == '=')
            return MIN(strtoull(word + length + 1, NULL, 10), LIMIT_SAMPLES);
        word += strcspn(word, " ");
        word += strspn(word, " ");
    }
    return 0;
}

int history_restore(const char *history, const char *path, struct accumulator *picture, json_t *notes,
                    struct error *err)
{
    const char *first = strstr(history, FIRST_NONFINITE);
    if (first)
        copy_text(picture->first_nonfinite, sizeof picture->first_nonfinite, first + strlen(FIRST_NONFINITE));
    picture->incidents.nonfinite = count_in(history, NONFINITE);
    picture->incidents.torn = count_in(history, TORN);
    picture->incidents.lossy |= count_in(history, LOSSY) > 0;
    picture->half |= count_in(history, HALF) > 0;
    if (picture->noise.origin != PARITY_NOISE_GIVEN)
        return PARITY_OK;
    note_flaw(notes, path, REPEATED, count_in(history, REPEATED));
    note_flaw(notes, path, COARSE, count_in(history, COARSE));
    return count_in(history, RUNNING)
               ? error_set(err, PARITY_EINVAL,
                           "%s: its job's pushes %s; push them with --running, and export again", path,
                           flaws[RUNNING].consequence)
               : PARITY_OK;
}
