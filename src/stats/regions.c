#include "stats/regions.h"

#include <math.h>
#include <stdbool.h>

#include "stats/result.h"

#define NO_CELL UINT32_MAX
#define STANDS_OUT 3 /* times the difference of the region around it */

parity_rect pixels_of_cells(const struct selection *selection, uint32_t side, parity_rect cells)
{
    return rect_overlap(
        (parity_rect){cells.x * side, cells.y * side, cells.width * side, cells.height * side},
        selection->region);
}

static bool repeats(const parity_region *inner, const parity_region *outer)
{
    const parity_rect *a = &inner->rect, *b = &outer->rect;
    return inner->cell != outer->cell && a->x >= b->x && a->y >= b->y && a->x + a->width <= b->x + b->width &&
           a->y + a->height <= b->y + b->height && inner->difference * outer->difference > 0 &&
           fabs(inner->difference) < STANDS_OUT * fabs(outer->difference);
}

/* Removes the regions that a new one takes in, and returns the best clarity among them and it. */
static float absorb(struct region_list *list, const parity_region *region, float clarity)
{
    parity_result *result = list->result;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < result->region_count; i++) {
        const parity_region *other = &result->regions[i];
        if (repeats(other, region) &&
            (other->rect.width < region->rect.width || other->rect.height < region->rect.height)) {
            clarity = MAX(clarity, list->clarity[i]);
        } else {
            result->regions[kept] = *other;
            list->clarity[kept++] = list->clarity[i];
        }
    }
    result->region_count = kept;
    return clarity;
}

static void insert(struct region_list *list, const parity_region *region, float clarity)
{
    parity_result *result = list->result;
    for (uint32_t i = 0; i < result->region_count; i++)
        if (repeats(region, &result->regions[i]))
            return;
    clarity = absorb(list, region, clarity);
    uint32_t place = result->region_count;
    if (place < PARITY_REGIONS_MAX)
        result->region_count++;
    else
        result->regions_omitted++;
    for (; place > 0 && list->clarity[place - 1] < clarity; place--) {
        if (place < PARITY_REGIONS_MAX) {
            result->regions[place] = result->regions[place - 1];
            list->clarity[place] = list->clarity[place - 1];
        }
    }
    if (place < PARITY_REGIONS_MAX) {
        result->regions[place] = *region;
        list->clarity[place] = clarity;
    }
}

/* Flood-fills from `start` through cells that touch, corners included, and differ in the same direction. */
static void add_region(struct region_list *list, const struct level *level, struct mark *marks,
                       uint32_t start)
{
    struct mark clearest = marks[start];
    uint32_t left = UINT32_MAX, top = UINT32_MAX, right = 0, bottom = 0;
    marks[start].clarity = 0;
    marks[start].next = NO_CELL;
    for (uint32_t waiting = start; waiting != NO_CELL;) {
        uint32_t x = waiting % level->columns, y = waiting / level->columns;
        waiting = marks[waiting].next;
        left = MIN(left, x), right = MAX(right, x), top = MIN(top, y), bottom = MAX(bottom, y);
        for (uint32_t row = y ? y - 1 : 0; row < MIN(y + 2, level->rows); row++) {
            for (uint32_t column = x ? x - 1 : 0; column < MIN(x + 2, level->columns); column++) {
                struct mark *mark = &marks[(size_t)row * level->columns + column];
                if (mark->clarity == 0 || (mark->difference > 0) != (clearest.difference > 0))
                    continue;
                if (mark->clarity > clearest.clarity)
                    clearest = *mark;
                mark->clarity = 0;
                mark->next = waiting;
                waiting = row * level->columns + column;
            }
        }
    }
    parity_rect cells = {left, top, right + 1 - left, bottom + 1 - top};
    parity_region region = {pixels_of_cells(list->selection, level->side, cells), clearest.difference,
                            clearest.channel, level->side};
    insert(list, &region, clearest.clarity);
}

void regions_add(struct region_list *list, const struct level *level, struct mark *marks)
{
    for (uint32_t cell = 0; level->columns > 0 && cell < level->columns * level->rows; cell++)
        if (marks[cell].clarity != 0)
            add_region(list, level, marks, cell);
}

void regions_measure(parity_result *result, region_adder *add, const void *context)
{
    for (uint32_t i = 0; i < result->region_count; i++) {
        const parity_rect rect = result->regions[i].rect;
        struct region_sums sums = {0};
        for (uint32_t y = rect.y - rect.y % BLOCK_SIDE; y < rect.y + rect.height; y += BLOCK_SIDE)
            for (uint32_t x = rect.x - rect.x % BLOCK_SIDE; x < rect.x + rect.width; x += BLOCK_SIDE)
                add(context, rect_overlap(rect, (parity_rect){x, y, BLOCK_SIDE, BLOCK_SIDE}),
                    result->regions[i].channel, &sums);
        double pixels = MAX(sums.pixels, 1), ref = sums.ref / pixels, test = sums.test / pixels;
        result->region_delta[i] = test - ref;
        result->region_overall[i] = (test - ref) / difference_unit(ref, test);
    }
}
