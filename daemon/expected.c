#include "daemon/expected.h"

#include "base/pages.h"
#include "proto/question.h"
#include "stats/given.h"

#define SIDE_NAME "the expected picture"

size_t expected_bytes(const parity_question *question)
{
    struct layers layers = {.count = 1, .items = {{PLAIN_LAYER, question->expected_channels}}};
    return accumulator_bytes_for(question->expected_width, question->expected_height, &layers) +
           question_picture_bytes(question);
}

static int describe_layer(const parity_question *question, const struct layers *layers, struct layer *layer,
                          struct error *err)
{
    int index =
        question->layer_count ? layers_look_up(layers, question->layers[0]) : (int)layers_main(layers);
    if (index < 0)
        return error_set(err, PARITY_EMISMATCH, "%s has no layer '%s'; it has %s", question->test,
                         question->layers[0], layers_named(layers).text);
    *layer = (struct layer){.channels = question->expected_channels};
    const struct layer *theirs = &layers->items[index];
    copy_text(layer->name, sizeof layer->name, theirs->name);
    bool is_grey = question->expected_channels == 1 && layers_are_plain(layers);
    if (theirs->channels == question->expected_channels || is_grey)
        return PARITY_OK;
    return error_set(err, PARITY_EMISMATCH, SIDE_NAME " has %u channel%s, but layer '%s' of %s has %u",
                     question->expected_channels, question->expected_channels == 1 ? "" : "s", theirs->name,
                     question->test, theirs->channels);
}

static void cut_into_planes(const parity_question *question, const struct layer *layer, double *planes)
{
    size_t pixels = (size_t)question->expected_width * question->expected_height;
    for (uint32_t first = 0; first < layer->channels; first += PLANE_CHANNELS) {
        size_t width = plane_width(layer, first);
        for (size_t i = 0; i < pixels; i++, planes += width)
            memcpy(planes, question->expected_picture + i * layer->channels + first, width * sizeof *planes);
    }
}

int expected_create(const parity_question *question, const struct accumulator *test,
                    struct accumulator **expected, struct error *err)
{
    struct layers layers = {.count = 1};
    if (check_same_size(question->test, &test->grid, SIDE_NAME, question->expected_width,
                        question->expected_height, err) ||
        describe_layer(question, test->layers, layers.items, err))
        return err->code;
    double *planes = pages_allocate(question_picture_bytes(question));
    if (!planes)
        return error_no_memory(err);
    cut_into_planes(question, layers.items, planes);
    struct given_picture picture = {.width = question->expected_width,
                                    .height = question->expected_height,
                                    .layers = &layers,
                                    .origin = PARITY_NOISE_NONE,
                                    .precision = PARITY_FLOAT64,
                                    .mean = planes};
    int code = accumulator_from_picture(&picture, expected, err) ? error_prefix(err, SIDE_NAME) : PARITY_OK;
    pages_free(planes, question_picture_bytes(question));
    return code;
}
