#include "stats/causes.h"

#include "stats/cause_search.h"
#include "stats/spread.h"

#define SHOWN 1            /* standard errors of the patches' difference, below which they can name nothing */
#define SHOWN_AFTER_GAIN 4 /* the same, of what a gain leaves */
#define LEAST_PIXELS 32    /* some cause or other fits fewer */
#define SAME_LIGHT 0.007   /* how far the mean of an encoded picture may be off */
#define LEAST_SECOND_SHARE 0.8 /* of what a gain leaves */

size_t causes_workspace_bytes(uint32_t width, uint32_t height)
{
    return evidence_workspace_bytes(width, height);
}

static bool is_found(const struct suspect *suspect)
{
    return suspect->cause.explains > 0;
}

/* Those that nothing else resembles come first, and spare the search for the rest. */
static struct suspect find_in_patches(const struct evidence *evidence)
{
    static struct suspect (*const searches[])(const struct evidence *) = {
        find_recolouring, find_clamped_pixels, find_flip, find_shift, find_blur};
    struct suspect best = {0};
    if (evidence->difference.after <= SHOWN * sqrt(evidence->difference.chance))
        return best;
    for (size_t i = 0; i < COUNT_OF(searches) && fit_share(&best.fit, 1) < NEARLY_ALL; i++) {
        struct suspect suspect = searches[i](evidence);
        if (suspect.cause.explains > best.cause.explains)
            best = suspect;
    }
    return best;
}

/* A gain also fits lost fireflies, and in a picture of one colour swapped channels or an encoding. */
static struct suspect gain_or_better(const struct evidence *evidence, const struct suspect *gain)
{
    struct suspect rival = find_recolouring(evidence);
    double closer = gain->fit.after - rival.fit.after,
           chance = 2 * sqrt(gain->fit.chance) + LEAST_NOISE * gain->fit.before;
    if (is_found(&rival) &&
        (closer > chance || (closer >= -chance && fabs(rival.fit.left) < SAME_LIGHT * rival.fit.light)))
        return rival;
    struct clamp_finding clamp = find_clamped_samples(evidence);
    return clamp.lost_samples ? clamp.suspect : *gain;
}

/* A shift or a blur keeps all the light, so one that fits loosely where some was lost only mimics a clamp. */
static bool loses_light(const struct evidence *evidence, const struct suspect *suspect)
{
    return (suspect->cause.kind == PARITY_CAUSE_SHIFT || suspect->cause.kind == PARITY_CAUSE_BLUR) &&
           suspect->cause.explains < LEAST_SECOND_SHARE &&
           !(isnan(clamp_loss(evidence, SIDE_TEST)) && isnan(clamp_loss(evidence, SIDE_REF)));
}

static struct suspect find_another(const struct evidence *evidence)
{
    if (evidence->sides.selection->pixels < LEAST_PIXELS)
        return (struct suspect){0};
    struct suspect best = find_in_patches(evidence);
    return is_found(&best) && !loses_light(evidence, &best) ? best : find_clamped_samples(evidence).suspect;
}

static void add_cause(parity_result *result, parity_cause cause)
{
    if (!(cause.explains > 0))
        return;
    uint32_t place = result->cause_count++;
    for (; place > 0 && result->causes[place - 1].explains < cause.explains; place--)
        result->causes[place] = result->causes[place - 1];
    result->causes[place] = cause;
}

/* Two renderers may differ both in exposure and in another way. */
static bool find_gain_and_more(const struct hearing *hearing, struct sides sides, struct suspect gain)
{
    struct evidence evidence;
    if (gain.fit.after <= SHOWN_AFTER_GAIN * sqrt(gain.fit.chance) ||
        fit_share(&gain.fit, 0) < 1 - NEARLY_ALL)
        return false;
    memcpy(sides.of[SIDE_REF].gain, gain.cause.factor, sizeof gain.cause.factor);
    evidence_gather(&evidence, sides, hearing->workspace);
    struct suspect more = find_shift(&evidence);
    if (fit_share(&more.fit, 1) < LEAST_SECOND_SHARE)
        more = find_blur(&evidence);
    if (!is_found(&more) || fit_share(&more.fit, 1) < LEAST_SECOND_SHARE)
        return false;
    gain.cause.explains = fit_share(&gain.fit, 0);
    more.cause.explains *= 1 - gain.cause.explains;
    hearing->result->spread = PARITY_SPREAD_UNKNOWN;
    hearing->result->spread_share = NAN;
    add_cause(hearing->result, gain.cause);
    add_cause(hearing->result, more.cause);
    return true;
}

void causes_find(const struct hearing *hearing)
{
    parity_result *result = hearing->result;
    struct evidence evidence;
    evidence_gather(&evidence, sides_of(hearing->question, hearing->ref, hearing->test, hearing->selection),
                    hearing->workspace);
    struct gain_finding gain = find_gain(&evidence);
    struct suspect best =
        is_found(&gain.suspect) ? gain_or_better(&evidence, &gain.suspect) : find_another(&evidence);
    if (!is_found(&best))
        spread_find(&evidence, result, &hearing->findings->one_place);
    bool is_partial = gain.measured && !is_found(&gain.suspect) && best.cause.explains < NEARLY_ALL;
    if (!is_partial || !find_gain_and_more(hearing, evidence.sides, gain.suspect))
        add_cause(result, best.cause);
}
