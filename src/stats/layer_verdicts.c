#include "stats/layer_verdicts.h"

#include <math.h>
#include <stdio.h>

#include "stats/block.h"
#include "stats/diagnosis.h"
#include "stats/result.h"
#include "stats/sequential.h"

static struct judged_planes planes_of(const struct query *query, const struct chosen_layer *chosen,
                                      uint32_t channel)
{
    size_t plane = channel / PLANE_CHANNELS;
    return (struct judged_planes){query->ref ? accumulator_layer(query->ref, chosen->ref) + plane : NULL,
                                  accumulator_layer(query->test, chosen->test) + plane};
}

static const struct chosen_layer *chosen_by_name(const struct query *query, const struct choice *choice,
                                                 const char *name)
{
    const struct chosen_layer *chosen = choice->items;
    while (chosen + 1 < choice->items + choice->count && strcmp(chosen_name(query, chosen).name, name) != 0)
        chosen++;
    return chosen;
}

struct judged_planes leading_planes(const struct query *query, const struct choice *choice,
                                    const parity_result *result)
{
    return planes_of(query, chosen_by_name(query, choice, result->layer), result->first_channel);
}

static void name_channel(char *text, size_t capacity, struct named_layer layer, uint32_t channel)
{
    static const char *const letters[] = {"R", "G", "B"}, *const colours[] = {"red", "green", "blue"};
    uint32_t channels = layer.layers->items[layer.index].channels;
    const char *name = channel < channels ? layers_channel_name(layer.layers, layer.index, channel) : "";
    if (layer.channels == PLANE_CHANNELS &&
        (name[0] ? strcmp(name, letters[channel]) == 0 : layer.index == 0))
        name = colours[channel];
    if (name[0] || layer.channels == 1)
        copy_text(text, capacity, name[0] ? name : "value");
    else
        snprintf(text, capacity, "channel %u", channel);
}

/* Either of these alone would give a pass, as in a result. */
struct passing_options {
    double tolerance;
    uint32_t finest;
    double abs_tolerance;
};

static void raise_to(double *option, double needed)
{
    if (isnan(needed) || needed > *option)
        *option = needed;
}

/* An option gives the job a pass only if it gives one to every plane that is awaited. */
static void await_plane(struct passing_options *options, const parity_result *plane)
{
    raise_to(&options->tolerance, plane->passing_tolerance);
    options->finest =
        options->finest && plane->passing_finest ? MAX(options->finest, plane->passing_finest) : 0;
}

/* The means of cells that touch a far background say nothing of the surfaces in them. */
static void mind_background(const struct hearing *hearing)
{
    parity_result *result = hearing->result;
    if (result->verdict == PARITY_FAIL || isnan(result->difference[0]) ||
        !has_far_background(hearing->test, hearing->selection))
        return;
    warn(hearing, (struct warning){CAVEAT_BACKGROUND});
    if (result->method != PARITY_BLOCK) {
        conclude(hearing, PARITY_UNDECIDED, (struct conclusion){REASON_BACKGROUND});
        result->batches_needed = result->seconds_needed = result->work_factor = NAN;
        result_drop_advice(result);
        hearing->findings->passing_abs_tolerance = NAN;
    }
}

/* Judges the plane that holds one channel of a layer, into the hearing's result and findings. */
static int hear(const struct query *query, const struct chosen_layer *chosen, uint32_t channel,
                struct hearing *hearing, struct error *err)
{
    const parity_question *question = query->question;
    struct judged_planes planes = planes_of(query, chosen, channel);
    struct named_layer layer = chosen_name(query, chosen);
    parity_result *result = hearing->result;
    hearing->ref = planes.ref;
    hearing->test = planes.test;
    hearing->magnitude = MAX(signed_magnitude(planes.test, hearing->selection),
                             planes.ref ? signed_magnitude(planes.ref, hearing->selection) : 0);
    hearing->findings->warning_count = 0;
    hearing->findings->clarity = hearing->findings->excess = hearing->findings->passing_abs_tolerance = NAN;
    hearing->findings->dark_blocker = false;
    result_init(hearing);
    result->absolute =
        hearing->magnitude > 0 || (question->method != PARITY_BLOCK && question->abs_tolerance > 0);
    if (!layers_are_plain(layer.layers)) {
        copy_text(result->layer, sizeof result->layer, layer.name);
        result->first_channel = planes.test->first;
        result->channel_count = MIN(PLANE_CHANNELS, layer.channels - result->first_channel);
    }
    for (uint32_t c = 0; c < result->channel_count; c++)
        name_channel(result->channel_names[c], sizeof *result->channel_names, layer,
                     result->first_channel + c);

    int code = (question->method == PARITY_BLOCK ? block_judge : sequential_judge)(hearing, err);
    mind_background(hearing);
    result->absolute |= result_is_near_zero(result);
    return code;
}

static parity_layer_result layer_result_of(const struct hearing *hearing, bool required, uint32_t channels)
{
    const parity_result *result = hearing->result;
    size_t c = result_clearest_channel(result);
    if (result->verdict == PARITY_FAIL && result->region_count && result->lower[c] <= 0 &&
        result->upper[c] >= 0)
        c = result->regions->channel;
    parity_layer_result layer = {.verdict = result->verdict,
                                 .required = required,
                                 .channels = channels,
                                 .channel = result->first_channel + (uint32_t)c,
                                 .absolute = result->absolute,
                                 .where = result->regions->rect,
                                 .clarity = hearing->findings->clarity,
                                 .excess = hearing->findings->excess,
                                 .ref_mean = result->ref_mean[c],
                                 .test_mean = result->test_mean[c],
                                 .difference = result->difference[c],
                                 .lower = result->lower[c],
                                 .upper = result->upper[c]};
    copy_text(layer.name, sizeof layer.name, result->layer);
    copy_text(layer.channel_name, sizeof layer.channel_name, result->channel_names[c]);
    return layer;
}

/* Of two planes of one layer, or two layers that stand in a pass's way: which has more to say. */
static bool is_worse(const parity_layer_result *a, const parity_layer_result *b)
{
    if (a->verdict != b->verdict)
        return a->verdict == PARITY_FAIL || b->verdict == PARITY_PASS;
    return a->verdict == PARITY_FAIL || isnan(a->excess) ? a->clarity > b->clarity : a->excess > b->excess;
}

static bool stands_in_the_way(const parity_layer_result *layer)
{
    return layer->verdict == PARITY_FAIL || (layer->required && layer->verdict == PARITY_UNDECIDED);
}

static void insert_layer(parity_layer_result *layers, uint32_t count, const parity_layer_result *layer)
{
    for (; count > 0 && stands_in_the_way(layer) &&
           (!stands_in_the_way(&layers[count - 1]) || is_worse(layer, &layers[count - 1]));
         count--)
        layers[count] = layers[count - 1];
    layers[count] = *layer;
}

/* A pass of the job must tell of these, whichever layer's figures it shows. */
static const enum caveat doubt_codes[] = {CAVEAT_ALLOWANCE, CAVEAT_BACKGROUND, CAVEAT_RARE_SAMPLES};

static void keep_doubts(const struct findings *findings, const char *layer, struct warning *doubts)
{
    for (const struct warning *warning = findings->warnings;
         warning < findings->warnings + findings->warning_count; warning++) {
        for (size_t i = 0; i < COUNT_OF(doubt_codes); i++) {
            if (warning->code == doubt_codes[i] && !doubts[i].layer) {
                doubts[i] = *warning;
                doubts[i].layer = layer;
            }
        }
    }
}

static void tell_doubts(const struct hearing *hearing, const struct warning *doubts)
{
    for (size_t i = 0; hearing->result->verdict == PARITY_PASS && i < COUNT_OF(doubt_codes); i++)
        if (doubts[i].layer && !findings_have(hearing->findings, doubt_codes[i]))
            warn(hearing, doubts[i]);
}

int hear_layers(const struct query *query, const struct choice *choice, struct hearing *hearing,
                struct error *err)
{
    parity_result *result = hearing->result;
    struct warning doubts[COUNT_OF(doubt_codes)] = {0};
    struct passing_options options = {0, 1};
    for (uint32_t i = 0; i < choice->count; i++) {
        struct named_layer named = chosen_name(query, &choice->items[i]);
        parity_layer_result worst = {0};
        for (uint32_t first = 0; first < named.channels; first += PLANE_CHANNELS) {
            if (hear(query, &choice->items[i], first, hearing, err))
                return err->code;
            parity_layer_result plane = layer_result_of(hearing, choice->items[i].required, named.channels);
            if (first == 0 || is_worse(&plane, &worst))
                worst = plane;
            if (plane.required && plane.verdict == PARITY_UNDECIDED)
                await_plane(&options, result);
            /* With that option, a plane that passed by its roots must pass by its values. */
            if (plane.required)
                raise_to(&options.abs_tolerance, hearing->findings->passing_abs_tolerance);
            keep_doubts(hearing->findings, named.name, doubts);
        }
        insert_layer(result->layers, i, &worst);
    }
    const struct chosen_layer *leader = chosen_by_name(query, choice, result->layers->name);
    if (planes_of(query, leader, result->layers->channel).test != hearing->test &&
        hear(query, leader, result->layers->channel, hearing, err))
        return err->code;
    result->layer_count = result->channel_count ? choice->count : 0;
    if (result->verdict == PARITY_UNDECIDED && result->layers->required) {
        result->passing_tolerance = options.tolerance;
        result->passing_finest = options.finest;
        hearing->findings->passing_abs_tolerance = options.abs_tolerance;
    }
    tell_doubts(hearing, doubts);
    return PARITY_OK;
}
