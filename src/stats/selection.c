#include "stats/selection.h"

#include "stats/accumulator.h"

static uint64_t count_selected(const struct selection *selection, parity_rect within)
{
    uint64_t count = 0;
    for (uint32_t y = within.y; y < within.y + within.height; y++)
        for (uint32_t x = within.x; x < within.x + within.width; x++)
            count += selection_has(selection, x, y);
    return count;
}

int selection_init(struct selection *selection, const parity_question *question, const struct grid *grid,
                   struct error *err)
{
    parity_rect region = question->region;
    if (!region.x && !region.y && !region.width && !region.height)
        region = (parity_rect){0, 0, grid->width, grid->height};
    if ((uint64_t)region.x + region.width > grid->width || (uint64_t)region.y + region.height > grid->height)
        return error_set(err, PARITY_EINVAL,
                         "the region of %ux%u at (%u, %u) reaches outside the %ux%u picture", region.width,
                         region.height, region.x, region.y, grid->width, grid->height);
    if (question->mask &&
        check_same_size("the picture", grid, "the mask", question->mask_width, question->mask_height, err))
        return err->code;

    *selection = (struct selection){.region = region, .mask = question->mask, .width = grid->width};
    selection->pixels =
        question->mask ? count_selected(selection, region) : (uint64_t)region.width * region.height;
    selection->everything = selection->pixels == (uint64_t)grid->width * grid->height;
    if (selection->pixels == 0)
        return error_set(err, PARITY_EINVAL, "the region and mask leave no pixel to judge");
    return PARITY_OK;
}

bool selection_covers(const struct selection *selection, const struct grid *grid, uint32_t x, uint32_t y)
{
    if (selection->everything)
        return true;
    parity_rect block = {x * BLOCK_SIDE, y * BLOCK_SIDE, cell_extent(grid->width, BLOCK_SIDE, x),
                         cell_extent(grid->height, BLOCK_SIDE, y)};
    if (!selection->mask)
        return selection_has(selection, block.x, block.y) &&
               selection_has(selection, block.x + block.width - 1, block.y + block.height - 1);
    return count_selected(selection, block) == (uint64_t)block.width * block.height;
}
