/* A picture that is flipped about either axis, or both. */
#include "stats/cause_search.h"

#define GLANCE 8 /* patches, which rule most flips out cheaply */
#define LEAST_SHARE 0.9

static struct fit fit_flip(const struct evidence *evidence, bool across, bool down, size_t step)
{
    const struct grid *grid = evidence->sides.grid;
    struct fit fit = {0};
    for (size_t patch = step / 2; patch < patch_count(evidence); patch += step) {
        const struct spot *spots = patch_at(evidence, patch);
        struct reading mirrored[PATCH_SPOTS];
        struct window window = {across ? (int)grid->width - BLOCK_SIDE - (int)spots->x : (int)spots->x,
                                down ? (int)grid->height - BLOCK_SIDE - (int)spots->y : (int)spots->y,
                                BLOCK_SIDE, BLOCK_SIDE};
        side_read(&evidence->sides, SIDE_REF, window, mirrored);
        size_t mirror = (across ? BLOCK_SIDE - 1 : 0) + (down ? PATCH_SPOTS - BLOCK_SIDE : 0);
        for (size_t i = 0; i < PATCH_SPOTS; i++)
            fit_add(&fit, &evidence->patches, &spots[i], SIDE_REF, &mirrored[i ^ mirror]);
    }
    return fit;
}

struct suspect find_flip(const struct evidence *evidence)
{
    static const char *const forms[] = {"", "horizontal", "vertical", "both"};
    struct suspect found[COUNT_OF(forms)] = {0};
    for (size_t axes = 1; axes < COUNT_OF(forms); axes++) {
        struct fit fit = fit_flip(evidence, axes & 1, axes & 2, patch_count(evidence) / GLANCE | 1);
        if (fit.after - 3 * sqrt(fit.chance) > MAX(fit.before, 0) / 2)
            continue;
        fit = fit_flip(evidence, axes & 1, axes & 2, 1);
        found[axes] = (struct suspect){cause_of(PARITY_CAUSE_FLIP, forms[axes]), fit};
        suspect_weigh(&found[axes], LEAST_SHARE);
    }
    /* Either axis alone inverts a checkerboard, which is no sign of a flipped picture. */
    if (found[1].cause.explains > 0 && found[2].cause.explains > 0)
        return found[0];
    const struct suspect *one = &found[found[1].cause.explains > 0 ? 1 : 2], *both = &found[3];
    bool both_is_closer =
        both->fit.after < one->fit.after - 3 * sqrt(one->fit.chance) - LEAST_NOISE * one->fit.before;
    return one->cause.explains > 0 && !(both->cause.explains > 0 && both_is_closer) ? *one : *both;
}
