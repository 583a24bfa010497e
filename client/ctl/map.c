#include "client/ctl/map.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/figures.h"
#include "image/heat_map.h"
#include "report/differences.h"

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

int map_write(const char *path, const struct query *query, const parity_result *result, struct error *err)
{
    const parity_question *question = query->question;
    const double *expected = question->expected;
    struct judged_planes planes = query_planes(query, result);
    uint32_t shrink = heat_map_shrink(result->width, result->height);
    size_t values = 3 * divide_up(result->width, shrink) * divide_up(result->height, shrink);
    float *ref = calloc(2 * values, sizeof *ref);
    double *row = malloc(3 * sizeof *row * result->width);
    int code = ref && row ? PARITY_OK : error_no_memory(err);
    if (!code) {
        char value[3 * sizeof(struct figure) + 4];
        bool grey = expected[0] == expected[1] && expected[1] == expected[2];
        snprintf(value, sizeof value, grey ? "%s" : "%s, %s, %s", number(expected[0], 6).text,
                 number(expected[1], 6).text, number(expected[2], 6).text);
        for (size_t i = 0; !planes.ref && i < values; i++)
            ref[i] = (float)expected[i % 3];
        if (planes.ref)
            shrink_into(ref, planes.ref, shrink, row);
        shrink_into(ref + values, planes.test, shrink, row);
        struct figure differences[PARITY_REGIONS_MAX];
        for (uint32_t i = 0; i < result->region_count; i++)
            differences[i] = region_difference(result, i);
        struct heat_map map = {.result = result,
                               .differences = differences,
                               .ref_name = question->ref ? question->ref
                                           : planes.ref  ? "picture"
                                                         : value,
                               .test_name = question->test,
                               .ref = ref,
                               .test = ref + values,
                               .z = query->z_map,
                               .block = query_blocks(question, result->width, result->height).side,
                               .z_range = 2 * question->z};
        code = heat_map_write(path, &map, err);
    }
    free(ref);
    free(row);
    return code;
}
