#include "stats/choice.h"

static const char *ref_name(const parity_question *question)
{
    return question->ref ? question->ref : "the expected picture";
}

/* NULL for a furnace, whose expected picture is for any layer that is named. */
static const struct accumulator *named_ref(const struct query *query)
{
    return query->question->ref ? query->ref : NULL;
}

static bool is_lone(const struct accumulator *job)
{
    return job->layers->count == 1;
}

struct named_layer chosen_name(const struct query *query, const struct chosen_layer *chosen)
{
    const struct layers *ref = query->ref ? query->ref->layers : NULL, *test = query->test->layers;
    bool by_ref = ref && query->question->ref && layers_are_plain(test);
    const struct layers *layers = by_ref ? ref : test;
    uint32_t index = by_ref ? chosen->ref : chosen->test;
    return (struct named_layer){
        layers, index, layers->items[index].name,
        MAX(test->items[chosen->test].channels, ref ? ref->items[chosen->ref].channels : 0)};
}

static int check_widths(const struct query *query, const struct chosen_layer *chosen, struct error *err)
{
    const parity_question *question = query->question;
    const struct layers *test = query->test->layers;
    const struct layer *layer = &test->items[chosen->test];
    if (!query->ref) {
        bool grey =
            question->expected[0] == question->expected[1] && question->expected[1] == question->expected[2];
        return grey || layer->channels == PLANE_CHANNELS
                   ? PARITY_OK
                   : error_set(err, PARITY_EMISMATCH,
                               "the expected value has three channels, but layer '%s' has %u", layer->name,
                               layer->channels);
    }
    /* A grey file is read as a plain picture. */
    const struct layers *ref = query->ref->layers;
    if ((layers_are_plain(ref) && layer->channels == 1) ||
        (layers_are_plain(test) && ref->items[chosen->ref].channels == 1))
        return PARITY_OK;
    return layer_match(ref_name(question), ref, chosen->ref, question->test, test, chosen->test, err);
}

static int add(const struct query *query, struct choice *choice, int ref, int test, bool required,
               struct error *err)
{
    struct chosen_layer chosen = {(uint8_t)ref, (uint8_t)test, required};
    for (struct chosen_layer *held = choice->items; held < choice->items + choice->count; held++) {
        if (held->test == chosen.test) {
            held->required |= required;
            return PARITY_OK;
        }
    }
    if (check_widths(query, &chosen, err))
        return err->code;
    choice->items[choice->count++] = chosen;
    return PARITY_OK;
}

static int refuse_name(const char *typed, const char *side, const struct accumulator *job, struct error *err)
{
    return error_set(err, PARITY_EMISMATCH, "%s has no one layer called '%s'; it has %s", side, typed,
                     layers_named(job->layers).text);
}

static int add_named(const struct query *query, const char *typed, struct choice *choice, struct error *err)
{
    const parity_question *question = query->question;
    bool alone = question->layer_count == 1 && !question->all_layers;
    int test = layers_look_up(query->test->layers, typed);
    int ref = named_ref(query) ? layers_look_up(query->ref->layers, typed) : 0;
    if (alone && question->ref && test < 0 && ref >= 0 && layers_are_plain(query->test->layers))
        test = 0;
    if (alone && ref < 0 && test >= 0 && named_ref(query) && layers_are_plain(query->ref->layers))
        ref = 0;
    if (test < 0)
        return refuse_name(typed, question->test, query->test, err);
    return ref < 0 ? refuse_name(typed, question->ref, query->ref, err)
                   : add(query, choice, ref, test, true, err);
}

/* The layer of `job` that a lone layer is set against: its namesake, else the main one. */
static int counterpart(const struct accumulator *job, const struct accumulator *lone)
{
    return MAX(layers_find(job->layers, lone->layers->items->name), 0);
}

static int add_main(const struct query *query, struct choice *choice, struct findings *findings,
                    struct error *err)
{
    const struct accumulator *ref = query->ref, *test = query->test;
    int ours = ref && is_lone(ref) ? counterpart(test, ref) : 0;
    int theirs = ref && is_lone(test) ? counterpart(ref, test) : 0;
    const struct layers *longer = ref && is_lone(test) ? ref->layers : test->layers;
    for (uint32_t i = 0; i < longer->count; i++)
        if (i != (uint32_t)MAX(ours, theirs))
            name_run_add(&findings->unjudged, longer->items[i].name);
    return add(query, choice, theirs, ours, true, err);
}

static bool lacks_a_mean(const struct layers *layers, const struct layers *wanted)
{
    for (uint32_t i = 0; i < wanted->count; i++)
        if (layers_find(layers, wanted->items[i].name) < 0 &&
            (i == 0 || layer_is_mean(wanted->items[i].name)))
            return true;
    return false;
}

static int add_all(const struct query *query, struct choice *choice, struct findings *findings,
                   struct error *err)
{
    const struct layers *test = query->test->layers, *ref = query->ref ? query->ref->layers : test;
    uint8_t place[PARITY_CHANNELS_MAX];
    if (lacks_a_mean(ref, test) || lacks_a_mean(test, ref)) {
        findings->conclusion.code = REASON_OTHER_LAYERS;
        return layers_match(ref_name(query->question), ref, query->question->test, test, place, err);
    }
    for (uint32_t i = 0; i < test->count; i++) {
        const char *name = test->items[i].name;
        if ((i == 0 || layer_is_mean(name)) &&
            add(query, choice, layers_find(ref, name), (int)i, i == 0, err))
            return err->code;
    }
    return PARITY_OK;
}

static void note_no_means(const struct layers *layers, const struct choice *choice, struct findings *findings)
{
    bool chosen[PARITY_CHANNELS_MAX] = {0};
    for (uint32_t i = 0; i < choice->count; i++)
        chosen[choice->items[i].test] = true;
    for (uint32_t i = 0; i < layers->count; i++)
        if (!chosen[i])
            name_run_add(&findings->no_means, layers->items[i].name);
}

int choose_layers(const struct query *query, struct choice *choice, struct findings *findings,
                  struct error *err)
{
    const parity_question *question = query->question;
    bool both_lone = is_lone(query->test) && (!query->ref || is_lone(query->ref));
    bool both_layered = named_ref(query) && !is_lone(query->ref) && !is_lone(query->test);
    bool all = question->all_layers ? !both_lone : question->layer_count == 0 && both_layered;
    choice->count = 0;
    if (all ? add_all(query, choice, findings, err)
            : question->layer_count == 0 && add_main(query, choice, findings, err))
        return err->code;
    for (uint32_t i = 0; i < question->layer_count; i++)
        if (add_named(query, question->layers[i], choice, err))
            return err->code;
    if (all)
        note_no_means(query->test->layers, choice, findings);
    return PARITY_OK;
}
