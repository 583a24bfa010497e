#include "client/ctl/check/reference.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <math.h>
#include <unistd.h>

#include "client/ctl/check/case_pictures.h"
#include "client/ctl/judge.h"
#include "image/input_file.h"
#include "report/result.h"
#include "report/words.h"
#include "store/compact.h"
#include "store/state.h"

static bool holds_state(const char *path)
{
    struct state_place place;
    struct state_outline outline;
    struct error err;
    if (state_open(path, &place, &err))
        return false;
    int code = state_peek(place, &outline, &err);
    close(place.fd);
    return code == PARITY_OK || code == PARITY_EVERSION;
}

/* A state file may have any name here. */
bool reference_is_users_own(const char *path)
{
    if (operand_is_state(path))
        return false;
    return is_missing(path) ? fnmatch("*/", path, 0) == 0 || format_of_name(path) != FORMAT_UNKNOWN
                            : !holds_state(path);
}

/* None, if there is no such job yet. */
static const struct layers *layers_of(struct trial *trial, const struct feed *feed)
{
    struct layers *layers = arena_allocate(&trial->run->arena, sizeof *layers);
    struct error unused;
    job_layers(trial->client, feed->job, layers, &unused);
    return layers;
}

static bool load_own(struct trial *trial)
{
    struct case_run *run = trial->run;
    const char *path = run->item->stored;
    parity_question question = trial->asked.question;
    struct side_settings settings = trial->settings->sides;
    struct error err;
    question.ref = strchr(path, '/') ? path : arena_format(&run->arena, "./%s", path);
    settings.files.notes = run->report.notes;
    bool failed =
        sides_read_reference(&trial->sides, &question, &settings, NULL, &err) ||
        job_store(trial->client, trial->reference.job, trial->sides.ref, PARITY_LOAD_TEMPORARY, &err);
    trial->needs_counts = needs_true_counts(trial->sides.ref);
    sides_finish(&trial->sides);
    return !failed || case_error(run, &err);
}

static bool read_expected(struct trial *trial)
{
    struct side_settings settings = trial->settings->sides;
    struct error err;
    settings.files.notes = trial->run->report.notes;
    if (sides_read_reference(&trial->sides, &trial->asked.question, &settings, NULL, &err))
        return case_error(trial->run, &err);
    trial->inquiry.expected = trial->sides.ref;
    return true;
}

/* Not one that --update wrote, whose layer may be left from a key that has since been taken out. */
void reference_lead_to_its_layer(struct trial *trial)
{
    const struct accumulator *expected = trial->inquiry.expected;
    if (trial->test.launch && (expected || trial->run->item->read_only))
        sides_follow_lone_layer(&trial->sides,
                                expected ? expected->layers : layers_of(trial, &trial->reference),
                                trial->test.launch->known.values[PLACE_OUTPUT]);
}

/* A finished picture counts as one push, so no other reference need be read here. */
static bool stored_needs_counts(struct trial *trial)
{
    struct accumulator *stored = NULL;
    struct error err;
    struct feed feed = trial->reference;
    bool needs = !feed_count(&feed, &err) && feed.batches == 1 &&
                 !state_read_path(trial->run->item->stored, &stored, &err) && needs_true_counts(stored);
    accumulator_destroy(stored);
    return needs;
}

static bool load(struct trial *trial)
{
    const struct suite_case *item = trial->run->item;
    const parity_question *question = &trial->asked.question;
    struct error err;
    if (item->read_only)
        return load_own(trial);
    if (library_error(parity_load(trial->client, trial->reference.job, item->stored, PARITY_LOAD_TEMPORARY),
                      &err))
        return case_error(trial->run, &err);
    trial->needs_counts = stored_needs_counts(trial);
    model_adopt_names(&trial->sides.model, layers_of(trial, &trial->reference), question->layers,
                      question->layer_count);
    return reference_has_layers(trial);
}

bool reference_read(struct trial *trial)
{
    return (!trial->run->item->stored || load(trial)) &&
           (!trial->settings->sides.expected_path || read_expected(trial));
}

/* The first release stored the one layer that a case named as a plain picture. */
static bool may_stand_in(const parity_question *question, const struct layers *held)
{
    return question->layer_count == 1 && !question->all_layers && layers_are_plain(held);
}

bool reference_has_layers(struct trial *trial)
{
    struct case_run *run = trial->run;
    const parity_question *question = &trial->asked.question;
    if (!run->item->stored || run->item->read_only)
        return true;
    const struct layers *held = layers_of(trial, &trial->reference), *made = layers_of(trial, &trial->test);
    struct name_run lacking = {0};
    for (uint32_t i = 0; i < question->layer_count && !may_stand_in(question, held); i++)
        if (layers_look_up(held, question->layers[i]) < 0)
            name_run_add(&lacking, question->layers[i]);
    bool all = !lacking.count && made->count > 1 &&
               (question->all_layers || (!question->layer_count && held->count > 1));
    for (uint32_t i = 0; all && i < made->count; i++)
        if (layer_is_mean(made->items[i].name) && layers_find(held, made->items[i].name) < 0)
            name_run_add(&lacking, made->items[i].name);
    return !lacking.count ||
           case_conclude(run, CASE_ERROR, "%s lacks the layer%s %s, and holds only %s; %s", run->item->stored,
                         lacking.count == 1 ? "" : "s", lacking.text, layers_named(held).text,
                         run->updating ? "another case wrote it, so give this one a reference of its own"
                                       : "run --update");
}

const char *reference_doubt(struct trial *trial)
{
    const struct suite_case *item = trial->run->item;
    const parity_question *question = &trial->asked.question;
    if (!item->stored || item->read_only || !may_stand_in(question, layers_of(trial, &trial->reference)))
        return "";
    return arena_format(
        &trial->run->arena,
        "; %s does not say which layer it holds: if it was not made with 'layer = %s', run --update",
        item->stored, question->layers[0]);
}

/* They have no heat map. */
static void show_unequal_sizes(struct trial *trial)
{
    struct accumulator *reference = NULL, *test = NULL;
    struct error err;
    if (!job_fetch(trial->client, trial->reference.job, &reference, &err) &&
        !job_fetch(trial->client, trial->test.job, &test, &err) &&
        check_same_size(REFERENCE_ROLE, &reference->grid, TEST_ROLE, test->grid.width, test->grid.height,
                        &err))
        case_show_means(trial->run, reference, test);
    accumulator_destroy(reference);
    accumulator_destroy(test);
}

bool reference_blame(struct trial *trial, const struct error *refusal)
{
    struct error err = *refusal;
    text_rename_job(err.message, sizeof err.message, trial->reference.job, REFERENCE_ROLE);
    text_rename_job(err.message, sizeof err.message, trial->test.job, TEST_ROLE);
    if (err.code != PARITY_EMISMATCH)
        return case_error(trial->run, &err);
    show_unequal_sizes(trial);
    return reference_has_layers(trial) &&
           case_conclude(trial->run, CASE_FAIL, "%s%s", err.message, reference_doubt(trial));
}

/* A reference that no later run could be judged against must not replace one that can. */
static bool is_fit(struct trial *trial, const struct accumulator *fresh)
{
    parity_question alone = trial->asked.question;
    parity_status status;
    struct error err;
    accumulator_status(fresh, &status);
    if (status.nonfinite && !alone.allow_nonfinite)
        return case_conclude(trial->run, CASE_FAIL, "not blessed: %" PRIu64 " of its batches had NaN or Inf",
                             status.nonfinite);
    if (status.running_averages)
        return case_conclude(trial->run, CASE_ERROR, "not blessed: its batches " RUNNING_AVERAGES_ADVICE);
    if (is_picture(fresh))
        return true;
    alone.test = "the reference";
    alone.ref = NULL;
    alone.paired = false;
    if (alone.method == PARITY_REGRESSION) /* which needs two sides */
        alone.method = PARITY_SEQUENTIAL;
    if (may_stand_in(&alone, fresh->layers))
        alone.layer_count = 0;
    if (judge_here((struct query){&alone, NULL, fresh}, NULL, &trial->result, &err))
        return case_error(trial->run, &err);
    return !isnan(trial->result.lower[0]) ||
           case_conclude(trial->run, CASE_ERROR, "not blessed: %s", trial->result.summary);
}

static bool same_pixels(const struct accumulator *a, uint32_t a_layer, const struct accumulator *b,
                        uint32_t b_layer)
{
    const struct plane *ours = accumulator_layer(a, a_layer), *theirs = accumulator_layer(b, b_layer);
    struct tile rooms[2];
    for (size_t i = 0; i < divide_up(a->layers->items[a_layer].channels, PLANE_CHANNELS); i++)
        for (size_t block = 0; block < a->grid.blocks; block++)
            if (!tiles_are_alike_when_compact(plane_block(&ours[i], block, &rooms[0]),
                                              plane_block(&theirs[i], block, &rooms[1])))
                return false;
    return true;
}

static bool can_pair(const struct accumulator *old, const struct accumulator *fresh, parity_result *result)
{
    parity_question paired = PARITY_QUESTION_INIT;
    struct error err;
    paired.ref = paired.test = "";
    paired.method = PARITY_SEQUENTIAL;
    paired.paired = paired.allow_nonfinite = true;
    return !judge_here((struct query){&paired, old, fresh}, NULL, result, &err) &&
           result->pairs == result->test_batches;
}

/* NULL if the same batches were rendered again. The files differ even then, in their dates and sources. */
static const char *describe_change(struct trial *trial, const struct accumulator *old,
                                   const struct accumulator *fresh)
{
    struct arena *arena = &trial->run->arena;
    parity_result *result = &trial->result;
    parity_question whole = PARITY_QUESTION_INIT;
    uint8_t place[PARITY_CHANNELS_MAX];
    struct error err;
    whole.ref = "the old one";
    whole.test = "the new one";
    whole.allow_nonfinite = true;
    if (check_same_size(whole.ref, &old->grid, whole.test, fresh->grid.width, fresh->grid.height, &err) ||
        check_same_colour(whole.ref, &old->colour, whole.test, &fresh->colour, &err) ||
        layers_match(whole.test, fresh->layers, whole.ref, old->layers, place, &err))
        return arena_format(arena, "%s", err.message);

    struct name_run changed = {0};
    for (uint32_t i = 0; i < fresh->layers->count; i++)
        if (!same_pixels(fresh, i, old, place[i]))
            name_run_add(&changed, fresh->layers->items[i].name);
    parity_status was, is;
    accumulator_status(old, &was);
    accumulator_status(fresh, &is);
    if (!changed.count && was.samples == is.samples && was.batches == is.batches &&
        old->noise.origin == fresh->noise.origin &&
        (!trial->asked.question.paired || can_pair(old, fresh, result)))
        return trial->asked.question.method != PARITY_BLOCK &&
                       old->root_weights.count < fresh->root_weights.count
                   ? "not its pixels; it now serves the pattern test and the regression method"
                   : NULL;
    const char *what =
        changed.count ? arena_format(arena, "the pixels of %s", changed.text) : "not its pixels";
    if (layers_are_plain(fresh->layers) &&
        !judge_here((struct query){&whole, old, fresh}, NULL, result, &err))
        what = arena_format(arena, "R G B by %+.2f%% %+.2f%% %+.2f%%", 100 * result->difference[0],
                            100 * result->difference[1], 100 * result->difference[2]);
    return arena_format(arena, "%s; %" PRIu64 " spp, was %" PRIu64, what, is.samples, was.samples);
}

static void replace_with(struct trial *trial, const char *path, struct accumulator *fresh)
{
    struct case_run *run = trial->run;
    struct accumulator *old = NULL;
    struct error err;
    if (!is_picture(fresh) && state_write_compact(fresh, path, &err))
        case_error(run, &err);
    else if (state_read_path(run->item->stored, &old, &err))
        case_bless(run, path, err.message);
    else if (is_picture(old) && !is_picture(fresh))
        case_conclude(run, CASE_ERROR,
                      "not blessed: %s holds a finished picture; remove it, if batches are to take its place",
                      run->item->stored);
    else
        case_bless(run, path, describe_change(trial, old, fresh));
    accumulator_destroy(old);
}

void reference_bless(struct trial *trial)
{
    const char *path = case_file(trial->run, "reference.parity");
    struct accumulator *fresh = NULL;
    struct error err;
    if (library_error(parity_save(trial->client, trial->reference.job, path), &err) ||
        state_read_path(path, &fresh, &err))
        case_error(trial->run, &err);
    else if (is_fit(trial, fresh))
        replace_with(trial, path, fresh);
    accumulator_destroy(fresh);
}
