#include "client/ctl/map.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/figures.h"
#include "image/heat_map.h"
#include "proto/question.h"
#include "report/differences.h"
#include "stats/difference_map.h"
#include "stats/result.h"

static size_t shrunk_pixels(const parity_result *result)
{
    uint32_t shrink = heat_map_shrink(result->width, result->height);
    return divide_up(result->width, shrink) * divide_up(result->height, shrink);
}

/* Adds the means of squares of pixels to a zeroed picture. */
static void shrink_into(float *picture, const struct plane *plane, uint32_t shrink, double *row)
{
    const struct grid *grid = &plane->job->grid;
    struct level squares = level_of_side(grid->width, grid->height, shrink);
    for (uint32_t y = 0; y < grid->height; y++) {
        plane_get_row(plane, y, row, NULL);
        for (uint32_t x = 0; x < grid->width; x++) {
            float *square = picture + 3 * cell_at(&squares, x / shrink, y / shrink);
            double share = 1 / cell_pixels(grid, &squares, x / shrink, y / shrink);
            for (size_t c = 0; c < 3; c++)
                square[c] += (float)(row[3 * (size_t)x + c] * share);
        }
    }
}

/* A job, and its file, keep that place only as the end of a sentence: "the first at (X, Y)". */
static parity_rect first_nonfinite(const struct accumulator *job)
{
    char *place = job ? strrchr(job->first_nonfinite, '(') : NULL;
    if (!place)
        return (parity_rect){0};
    unsigned long x = strtoul(place + 1, &place, 10), y = *place == ',' ? strtoul(place + 1, &place, 10) : 0;
    bool is_known = *place == ')' && x < job->grid.width && y < job->grid.height;
    return is_known ? (parity_rect){x, y, 1, 1} : (parity_rect){0};
}

/* `pictures` is zeroed, and has room for the reference, the test and their difference. */
static int draw(const char *path, const struct query *query, const parity_result *result, float *pictures,
                void *workspace, struct error *err)
{
    const parity_question *question = query->question;
    const double *expected = question->expected;
    struct judged_planes planes = query_planes(query, result);
    uint32_t shrink = heat_map_shrink(result->width, result->height);
    size_t values = 3 * shrunk_pixels(result);
    for (size_t i = 0; !planes.ref && i < values; i++)
        pictures[i] = (float)expected[i % 3];
    if (planes.ref)
        shrink_into(pictures, planes.ref, shrink, workspace);
    shrink_into(pictures + values, planes.test, shrink, workspace);
    struct difference_map difference = {pictures + 2 * values, shrink, {0, 0, result->width, result->height}};
    if (difference_map_draw(&difference, query, result, workspace, err))
        return err->code;

    char value[3 * sizeof(struct figure) + 4];
    bool grey = expected[0] == expected[1] && expected[1] == expected[2];
    snprintf(value, sizeof value, grey ? "%s" : "%s, %s, %s", number(expected[0], 6).text,
             number(expected[1], 6).text, number(expected[2], 6).text);
    struct figure differences[PARITY_REGIONS_MAX];
    for (uint32_t i = 0; i < result->region_count; i++)
        differences[i] =
            result_failed_by_pattern(result) ? (struct figure){"detail"} : region_difference(result, i);
    struct heat_map map = {.result = result,
                           .differences = differences,
                           .ref_name = question->ref ? question->ref
                                       : planes.ref  ? "picture"
                                                     : value,
                           .test_name = question->test,
                           .method_name = method_names[result->method],
                           .ref = pictures,
                           .test = pictures + values,
                           .z = query->z_map,
                           .block = query_blocks(question, result->width, result->height).side,
                           .z_range = 2 * question->z,
                           .difference = difference.values,
                           .difference_range = difference.range,
                           .widest = difference.widest,
                           .nonfinite = {first_nonfinite(query->ref), first_nonfinite(query->test)}};
    return heat_map_write(path, &map, err);
}

int map_write(const char *path, const struct query *query, const parity_result *result, struct error *err)
{
    float *pictures = calloc((3 + 3 + 1) * shrunk_pixels(result), sizeof *pictures);
    size_t row_bytes = 3 * sizeof(double) * result->width, map_bytes = difference_map_workspace_bytes();
    void *workspace = malloc(MAX(row_bytes, map_bytes));
    int code =
        pictures && workspace ? draw(path, query, result, pictures, workspace, err) : error_no_memory(err);
    free(pictures);
    free(workspace);
    return code;
}
