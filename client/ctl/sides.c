#include "client/ctl/sides.h"

#include "report/notes.h"

struct cli_option *reference_options(struct reference_settings *settings,
                                     struct cli_option table[REFERENCE_OPTIONS])
{
    const struct cli_option options[REFERENCE_OPTIONS] = {
        {"ref-samples", "N", option_count, &settings->samples,
         "the samples per pixel of REF, a picture or sums"},
        {"ref-variance", "FILE", option_text, &settings->variance,
         "the variance of one sample of the picture REF"},
        {"ref-exact", NULL, option_bool, &settings->exact, "REF is one picture, without noise"},
        {"ref-running", NULL, option_bool, &settings->running, "REF's files are running averages"},
        {NULL},
    };
    return options_put(table, options);
}

bool reference_is_one_picture(const struct reference_settings *settings)
{
    return settings->samples || settings->variance || settings->exact;
}

struct cli_option exact_option(struct file_settings *settings)
{
    return (struct cli_option){"exact", NULL, option_bool, &settings->exact,
                               "TEST is one picture, without noise"};
}

static int refuse_both(const char *one, const char *other, struct error *err)
{
    return error_set(err, PARITY_EINVAL, "%s and %s contradict each other; leave one out", one, other);
}

static int check_contradictions(const parity_question *question, const struct side_settings *settings,
                                struct error *err)
{
    const struct reference_settings *ref = &settings->ref;
    const struct file_settings *test = &settings->files;
    if (ref->exact && (ref->samples || ref->variance))
        return refuse_both("--ref-exact", ref->samples ? "--ref-samples" : "--ref-variance", err);
    if (ref->running && (ref->exact || ref->variance))
        return refuse_both("--ref-running", ref->exact ? "--ref-exact" : "--ref-variance", err);
    if (test->exact && (test->samples || test->running))
        return refuse_both("--exact", test->samples ? "--samples" : "--running", err);
    if (settings->expected_path && (question->all_layers || question->layer_count > 1))
        return error_set(err, PARITY_EINVAL,
                         "an expected picture is for one layer; for several, use compare with --ref-exact");
    return PARITY_OK;
}

static int refuse_unread(const char *option, const char *operand, struct error *err)
{
    if (!operand)
        return error_set(err, PARITY_EINVAL, "%s is for a reference, and a furnace test has none", option);
    error_format(err, PARITY_EINVAL, "%s is for reading pictures or folders, and %s is a %s", option, operand,
                 operand_is_state(operand) ? "state file" : "job");
    operand_hint(operand, err);
    return err->code;
}

static int check_reference_options(const parity_question *question, const struct side_settings *settings,
                                   struct error *err)
{
    const struct reference_settings *ref = &settings->ref;
    const char *of_ref = ref->samples    ? "--ref-samples"
                         : ref->variance ? "--ref-variance"
                         : ref->exact    ? "--ref-exact"
                         : ref->running  ? "--ref-running"
                                         : NULL;
    if (check_contradictions(question, settings, err))
        return err->code;
    /* Scripts that give --ref-samples with any folder as the test, whatever REF is, must go on working. */
    bool tolerated = !ref->variance && !ref->exact && !ref->running && operand_is_files(question->test);
    if (of_ref && !tolerated && !operand_is_files(question->ref))
        return refuse_unread(of_ref, question->ref, err);
    return PARITY_OK;
}

int sides_check(const parity_question *question, const struct side_settings *settings, struct error *err)
{
    const struct file_settings *files = &settings->files;
    if (check_reference_options(question, settings, err))
        return err->code;
    if (operand_is_files(question->test))
        return PARITY_OK;
    if (files->exact || files->running)
        return refuse_unread(files->exact ? "--exact" : "--running", question->test, err);
    if ((files->spp || files->samples || files->warmup) && !operand_is_files(question->ref))
        return error_set(
            err, PARITY_EINVAL,
            "--spp, --samples and --warmup are for reading folders; for a job, give them to push");
    return PARITY_OK;
}

bool needs_true_counts(const struct accumulator *side)
{
    return side &&
           (side->noise.origin == PARITY_NOISE_BORROWED || side->noise.origin == PARITY_NOISE_PER_SAMPLE);
}

struct file_settings sides_test_files(struct sides *sides, const struct side_settings *settings)
{
    const parity_question *question = &sides->question;
    struct file_settings files = settings->files;
    files.layers = question->layers;
    files.layer_count = question->layer_count;
    files.all_layers = question->all_layers;
    files.paired = question->paired;
    files.may_stand_in = question->ref != NULL;
    files.needs_counts = needs_true_counts(sides->ref);
    files.model = &sides->model;
    return files;
}

struct file_settings sides_reference_files(struct sides *sides, const struct side_settings *settings)
{
    struct file_settings files = sides_test_files(sides, settings);
    files.is_reference = files.may_stand_in = true;
    files.samples = settings->ref.samples;
    files.variance = settings->ref.variance;
    files.running = settings->ref.running;
    files.exact = settings->ref.exact || !sides->question.ref;
    return files;
}

static const char *reference_of(const struct sides *sides, const struct side_settings *settings)
{
    return sides->question.ref ? sides->question.ref : settings->expected_path;
}

static int read_reference(struct sides *sides, const struct side_settings *settings, struct error *err)
{
    const char *path = reference_of(sides, settings);
    struct file_settings files = sides_reference_files(sides, settings);
    parity_status status;
    if (path_read(path, &files, &sides->ref, err))
        return err->code;
    if (files.running || is_picture(sides->ref))
        return PARITY_OK;
    accumulator_status(sides->ref, &status);
    if (status.running_averages && files.notes)
        notes_add(files.notes, "running_reference", path, "if these are running averages, say so with %s",
                  files.in_suite ? "the key 'ref-running'" : "--ref-running");
    return PARITY_OK;
}

static int read_test(struct sides *sides, const struct side_settings *settings, struct error *err)
{
    struct file_settings files = sides_test_files(sides, settings);
    if (!path_read(sides->question.test, &files, &sides->test, err))
        return PARITY_OK;
    struct error cause = *err;
    if (cause.code == PARITY_EINVAL && files.running && operand_is_files(sides->question.ref) &&
        !settings->ref.running)
        error_format(err, cause.code, "%s; --running is for TEST, and --ref-running for REF", cause.message);
    return cause.code;
}

/* The layers that a request finds in the first of some files; false if that is a plain picture. What is wrong
 * with the files shows when they are read. */
static bool peek(const char *files, size_t most_files, const struct layer_request *request,
                 struct layers *layers)
{
    struct path_list list = {0};
    struct picture picture = {0};
    struct error unused;
    bool found = !path_list_add_pictures(&list, files, &unused) && list.count <= most_files &&
                 !picture_read(list.paths[0], request, &picture, &unused) && picture.layers;
    if (found)
        *layers = *picture.layers;
    picture_finish(&picture);
    path_list_finish(&list);
    return found;
}

static bool names_layers(const parity_question *question)
{
    return question->layer_count || question->all_layers;
}

void sides_follow_lone_layer(struct sides *sides, const struct layers *held, const char *files)
{
    const char *name = held->items->name;
    struct layers found;
    if (names_layers(&sides->question) || held->count != 1 || layers_are_plain(held) ||
        !peek(files, SIZE_MAX, &(struct layer_request){&name, 1}, &found))
        return;
    copy_text(sides->lone_layer, sizeof sides->lone_layer, name);
    sides->layers[0] = sides->lone_layer;
    sides->question.layers = sides->layers;
    sides->question.layer_count = 1;
    model_adopt_names(&sides->model, held, sides->layers, 1);
}

/* `stored` is NULL for files. Of those, only an export has a named layer without being asked for one. */
static void follow_side(struct sides *sides, const char *operand, const struct accumulator *stored,
                        const char *other_files)
{
    struct layers exported;
    if (stored)
        sides_follow_lone_layer(sides, stored->layers, other_files);
    else if (!names_layers(&sides->question) &&
             peek(operand, 1, &(struct layer_request){.with_variance = true}, &exported))
        sides_follow_lone_layer(sides, &exported, other_files);
}

int sides_read_stored(struct sides *sides, const char *operand, struct ctl *ctl, struct accumulator **side,
                      struct error *err)
{
    static const struct file_settings none;
    if (!operand || operand_is_files(operand))
        return PARITY_OK;
    if (operand_is_path(operand)) {
        if (path_read(operand, &none, side, err))
            return err->code;
    } else if (!ctl) {
        return error_set(err, PARITY_EINVAL, "%s is a job, where a path is needed", operand);
    } else if (operand_read(ctl, operand, &none, side)) {
        return (*err = ctl->err).code;
    }
    model_adopt_names(&sides->model, (*side)->layers, sides->question.layers, sides->question.layer_count);
    return PARITY_OK;
}

static bool lacks_layer(const struct accumulator *side, const char *name)
{
    return side && layers_look_up(side->layers, name) < 0;
}

static bool is_layered(const struct accumulator *side)
{
    return side && side->layers->count > 1;
}

void sides_name_layers(struct sides *sides)
{
    const struct model *model = &sides->model;
    parity_question *question = &sides->question;
    if (!model->path[0] || question->layer_count == 0)
        return;
    for (uint32_t i = 0; i < question->layer_count; i++)
        sides->layers[i] = model->layer_names[i][0] ? model->layer_names[i] : question->layers[i];
    question->layers = sides->layers;
}

/* Once a name has chosen a picture from the files, a side with one layer has no choice left to make. */
static void drop_spent_name(struct sides *sides)
{
    const struct model *model = &sides->model;
    parity_question *question = &sides->question;
    bool answered = model->path[0] && (model->has_layers || !model->has_stand_in);
    if (answered && question->layer_count == 1 && !is_layered(sides->ref) && !is_layered(sides->test) &&
        (lacks_layer(sides->ref, *question->layers) || lacks_layer(sides->test, *question->layers))) {
        question->layers = NULL;
        question->layer_count = 0;
    }
}

parity_question sides_question(struct sides *sides)
{
    parity_question for_files = sides->question;
    sides_name_layers(sides);
    drop_spent_name(sides);
    parity_question settled = sides->question;
    sides->question = for_files;
    return settled;
}

/* A job cannot tell a count of 1 from none. */
static void note_doubtful_counts(const char *name, const struct accumulator *side,
                                 const struct accumulator *other, json_t *notes)
{
    if (!needs_true_counts(other) || !side || is_picture(side) || side->weights.least != 1 ||
        side->kind != PARITY_BATCHES)
        return;
    json_t *own = notes ? NULL : json_array();
    notes_add(
        notes ? notes : own, "doubtful_counts", name,
        "it has batches that count as 1 sample, as files without a count do; if they hold more, the other "
        "side's noise is misjudged, and the verdict may be wrong. --spp gives the true count");
    notes_log(own);
    json_decref(own);
}

int sides_read(struct sides *sides, const parity_question *question, const struct side_settings *settings,
               struct ctl *ctl, struct error *err)
{
    *sides = (struct sides){*question};
    const char *ref = reference_of(sides, settings);
    if (sides_check(question, settings, err) ||
        sides_read_stored(sides, question->ref, ctl, &sides->ref, err) ||
        sides_read_stored(sides, question->test, ctl, &sides->test, err))
        return err->code;
    if (ref && !sides->test)
        follow_side(sides, ref, sides->ref, question->test);
    if (ref && !sides->ref)
        follow_side(sides, question->test, sides->test, ref);
    if ((ref && !sides->ref && read_reference(sides, settings, err)) ||
        (!sides->test && read_test(sides, settings, err)))
        return err->code;
    const struct file_settings *files = &settings->files;
    sides->question = sides_question(sides);
    if (!operand_is_files(question->test))
        note_doubtful_counts(question->test, sides->test, sides->ref, files->notes);
    if (!files->spp || !operand_is_files(question->ref))
        note_doubtful_counts(question->ref, sides->ref, sides->test, files->notes);
    return PARITY_OK;
}

int sides_read_reference(struct sides *sides, const parity_question *question,
                         const struct side_settings *settings, const struct layers *test_layers,
                         struct error *err)
{
    *sides = (struct sides){*question};
    if (check_reference_options(question, settings, err) ||
        sides_read_stored(sides, question->ref, NULL, &sides->ref, err))
        return err->code;
    if (!sides->ref && test_layers)
        sides_follow_lone_layer(sides, test_layers, reference_of(sides, settings));
    if (!sides->ref && read_reference(sides, settings, err))
        return err->code;
    sides_name_layers(sides);
    return PARITY_OK;
}

void sides_finish(struct sides *sides)
{
    accumulator_destroy(sides->ref);
    accumulator_destroy(sides->test);
    sides->ref = sides->test = NULL;
}
