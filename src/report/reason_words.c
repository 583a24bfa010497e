#include <inttypes.h>
#include <math.h>

#include "report/differences.h"
#include "report/words.h"
#include "stats/result.h"

static void say_cells_differ(struct sentence out, const parity_result *result, bool everywhere)
{
    const parity_region *region = result->regions;
    const parity_rect *rect = &region->rect;
    const parity_scale *whole = &result->scales[result->scale_count - 1];
    if (result->region_count == 0 || region->cell == whole->cell || (everywhere && whole->differ)) {
        say(out, "%s differs by %s", whole_name(result),
            bounded_difference(result, result_clearest_channel(result)).text);
        return;
    }
    if (everywhere) {
        say(out, "%ux%u cells differ across the picture", region->cell, region->cell);
        if (!result->absolute)
            say(out, ", the clearest by %s", signed_percent(region->difference).text);
        return;
    }
    say(out, "the %ux%u region at (%u, %u) differs by %s", rect->width, rect->height, rect->x, rect->y,
        region_difference(result, 0).text);
    if (whole->differ && region->channel != result_clearest_channel(result))
        say(out, " in %s", channel_name(result, region->channel));
    /* Its cells can cancel, as when the picture is shifted. */
    if (!result->absolute && 2 * fabs(result->region_overall[0]) < fabs(region->difference))
        say(out, ", and its clearest cell by %s", signed_percent(region->difference).text);
}

static void say_blocks(struct sentence out, const parity_result *result)
{
    say(out, "%" PRIu64 " of %" PRIu64 " blocks differ (%" PRIu64 " allowed)", result->failed, result->blocks,
        result->allowed);
}

void say_reason(struct sentence out, const struct answer_parts *answer)
{
    const struct conclusion *conclusion = &answer->findings->conclusion;
    const parity_result *result = answer->result;
    const struct accumulator *job = job_on(answer->query, conclusion->side);
    const char *name = name_on(answer->query, conclusion->side);
    const double *figures = conclusion->figures;
    switch (conclusion->code) {
    case REASON_NONE:
        break;
    case REASON_NO_PAIR_INDICES:
        say(out, "%s has no pair indices; push it with --paired, or set pair_index", name);
        break;
    case REASON_TOO_FEW_OBSERVATIONS:
        say(out, "too few %s: %s has %.0f, and estimating noise takes at least 2",
            job->kind == PARITY_SUMS ? "samples" : "batches", name, figures[0]);
        break;
    case REASON_OTHER_LAYERS:
        say(out, "; --layer can choose any that both have");
        break;
    case REASON_NO_NOISE_TO_ASSUME:
        say(out, "%s is a single picture, and the other side shows no noise to assume for it; %s", name,
            job->noise.origin == PARITY_NOISE_PER_SAMPLE ? "give its count of samples"
            : conclusion->side == SIDE_REF
                ? "give its variance with --ref-variance, or declare it --ref-exact"
                : "render several batches, or declare it --exact");
        break;
    case REASON_NO_ROOTS:
        say(out, "the regression method compares batches, and %s %s; use --method sequential", name,
            !job || is_picture(job) ? "is a finished picture"
                                    : "was saved by release 0.1.0, which kept too little of them");
        break;
    case REASON_ROOTS_DIFFER:
        say(out, "%s",
            result->change == PARITY_CHANGE_NOISE ? "the noise has changed, and no change of brightness shows"
            : result->change == PARITY_CHANGE_EITHER
                ? "the brightness or the noise has changed; it is too soon to tell which"
                : "the brightness of typical pixels has changed");
        break;
    case REASON_ROOTS_ALONE:
        say(out, "typical pixels have changed, though no change shows in the cells' means or the noise");
        break;
    case REASON_TYPICAL_WITHIN:
        say(out, "the brightness of typical pixels is within %s overall",
            scale_bound(result, result->scale_count - 1).text);
        break;
    case REASON_RARE_HINT:
        say(out, "typical pixels are within the tolerance, but rare bright samples may differ");
        break;
    case REASON_NONFINITE:
        say(out, "%s produced non-finite values: %s", name, job->first_nonfinite);
        break;
    case REASON_TORN:
        say(out, "%s cannot be trusted: a client wrote to a shared buffer while it was being read", name);
        break;
    case REASON_BLOCKS_DIFFER:
        say_blocks(out, result);
        break;
    case REASON_MEAN_DIFFERS:
        say(out, "%s differs by %s (z = %s, limit %s)", whole_name(result),
            whole_difference(result, result_clearest_channel(result)).text, number(result->image_z, 3).text,
            number(figures[0], 6).text);
        break;
    case REASON_BLOCKS_AGREE:
        say_blocks(out, result);
        say(out, "; a difference under %s overall could not have been seen", visible_overall(result).text);
        break;
    case REASON_TOO_FEW_PUSHES:
        say(out, "%s has %.0f of the %.0f pushes that a verdict takes", name, figures[0], figures[1]);
        if (observation_count(job->kind, &job->weights) >= 2)
            say(out, "; if its pixels are independent, --independent can judge it now");
        break;
    case REASON_TOO_FEW_PAIRS:
        say(out, "%.0f of the %.0f pairs that a verdict takes are matched", figures[0], figures[1]);
        break;
    case REASON_TOO_SOON:
        say(out, "it is within the tolerance so far, but a small change can take %.0f pairs to show",
            figures[0]);
        break;
    case REASON_BACKGROUND:
        say(out, "no difference shows, but the background is too far away for the surfaces to count");
        break;
    case REASON_CELLS_DIFFER:
        say_cells_differ(out, result, figures[0] != 0);
        break;
    case REASON_WITHIN: {
        const parity_scale *finest = &result->scales[(size_t)figures[0]];
        say(out, "any difference is within %s overall, and within %s in each %ux%u cell",
            scale_bound(result, result->scale_count - 1).text, scale_bound(result, (size_t)figures[0]).text,
            finest->cell, finest->cell);
        break;
    }
    case REASON_PATTERN:
        say(out, "the cells agree, but the fine detail differs");
        break;
    case REASON_PATTERN_HINT:
        say(out, "it is within the tolerance, but the fine detail may differ");
        break;
    case REASON_TOO_WIDE:
        say(out, "no difference yet, but the bounds are %s times the tolerance", number(figures[0], 3).text);
        if (result->absolute && answer->query->question->abs_tolerance == 0)
            say(out, "; near a mean of zero, give --abs-tolerance");
        break;
    }
}
