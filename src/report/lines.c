/* What follows a verdict's summary: how much, where, why, and what to do. */
#include <inttypes.h>
#include <math.h>

#include "report/cause_words.h"
#include "report/differences.h"
#include "report/noise_words.h"
#include "stats/result.h"

#define REGIONS_NAMED 2

static enum reason reason_of(const struct answer_parts *answer)
{
    return answer->findings->conclusion.code;
}

static bool has_warning(const struct answer_parts *answer, enum caveat code)
{
    return findings_have(answer->findings, code);
}

/* Whether the block method's verdict is not borne out. */
static bool is_disputed(const parity_result *result)
{
    return result->has_sequential && result->sequential_verdict != result->verdict;
}

static bool whole_differs(const parity_result *result, size_t c)
{
    return result->lower[c] > 0 || result->upper[c] < 0;
}

static bool is_whole_picture(const parity_result *result, const parity_rect *rect)
{
    return rect->width == result->width && rect->height == result->height;
}

/* The one that sets "within X overall". */
static size_t widest_channel(const parity_result *result)
{
    size_t widest = 0;
    double most = 0;
    for (size_t c = 0; c < channel_count(result); c++) {
        double reach = MAX(result->upper[c], -result->lower[c]) *
                       (result->absolute ? difference_unit(result->ref_mean[c], result->test_mean[c]) : 1);
        if (reach > most) {
            most = reach;
            widest = c;
        }
    }
    return widest;
}

static void say_channel(struct sentence out, const parity_result *result, size_t channel)
{
    if (channel_count(result) > 1 || result->first_channel)
        say(out, " in %s", channel_name(result, channel));
}

static void say_rect(struct sentence out, const parity_rect *rect)
{
    say(out, "the %ux%u at (%u, %u)", rect->width, rect->height, rect->x, rect->y);
}

/* A batch that records no count weighs one sample, whatever it holds. */
static const char *unit_of(uint64_t samples, uint64_t batches)
{
    return samples != batches ? " spp" : batches == 1 ? " batch" : " batches";
}

static void say_samples(struct sentence out, const parity_result *result)
{
    const char *unit = unit_of(result->test_samples, result->test_batches),
               *ref_unit = unit_of(result->ref_samples, result->ref_batches);
    if (result->test_noise == PARITY_NOISE_NONE || !result->test_samples)
        return;
    say(out, ", from %" PRIu64 "%s", result->test_samples, unit);
    if (result->ref_samples && result->ref_noise != PARITY_NOISE_NONE &&
        result->ref_noise != PARITY_NOISE_PER_SAMPLE)
        say(out, " against %" PRIu64 "%s", result->ref_samples, strcmp(ref_unit, unit) != 0 ? ref_unit : "");
}

static bool noise_changed(const parity_result *result)
{
    return result->change == PARITY_CHANGE_NOISE || result->change == PARITY_CHANGE_EITHER;
}

/* What failed need not show in the whole picture's mean. Says its own size then, and picks its channel. */
static bool say_local_size(struct sentence out, const struct answer_parts *answer, size_t *channel)
{
    const parity_result *result = answer->result;
    const parity_region *region = result->regions;
    if (reason_of(answer) == REASON_PATTERN && !isnan(result->pattern.size)) {
        say(out, "about %s in a pixel", percent(result->pattern.size).text);
    } else if (reason_of(answer) == REASON_PATTERN || reason_of(answer) == REASON_ROOTS_ALONE) {
        say(out, "%s times what chance allows", number(answer->findings->clarity, 2).text);
    } else if (reason_of(answer) != REASON_ROOTS_DIFFER && result->verdict == PARITY_FAIL &&
               result->region_count && !whole_differs(result, *channel)) {
        *channel = region->channel;
        say(out, "%s at its clearest",
            (result->absolute ? region_difference(result, 0) : signed_percent(region->difference)).text);
    }
    return out.text[0] != '\0';
}

static void say_how_much(struct sentence out, const struct answer_parts *answer)
{
    const parity_result *result = answer->result;
    size_t c = result->verdict == PARITY_FAIL ? result_clearest_channel(result) : widest_channel(result);
    if (job_is_spoilt(answer))
        return;
    if (isnan(result->difference[c])) {
        say(out, "not known yet");
        say_samples(out, result);
        return;
    }
    if (say_local_size(out, answer, &c))
        say(out, ", and %s", whole_difference(result, c).text); /* its bounds would read as a pass */
    else if (noise_changed(result))
        say(out, "%s times the noise; %s", number(result->noise_ratio, 2).text,
            bounded_difference(result, c).text);
    else
        say(out, "%s", bounded_difference(result, c).text);
    say(out, " %s", result->typical ? "for typical pixels" : "overall");
    say_channel(out, result, c);
    if (!noise_changed(result))
        say_samples(out, result);
    if (result->verdict != PARITY_FAIL && sample_noise_is_notable(result) && isnan(result->efficiency)) {
        say(out, "; ");
        say_sample_noise(out, result);
    }
}

static void say_worst_block(struct sentence out, const parity_result *result)
{
    say(out, "at (%u, %u), with z = %s", (uint32_t)result->worst_bx * result->block,
        (uint32_t)result->worst_by * result->block, number(result->worst_z, 3).text);
}

static void say_pattern_place(struct sentence out, const parity_result *result)
{
    say(out, "in the fine detail, ");
    if (isnan(result->pattern.size)) {
        say(out, "too thinly spread to locate");
    } else if (is_whole_picture(result, &result->pattern.where)) {
        say(out, "across the picture");
    } else {
        say(out, "mostly of ");
        say_rect(out, &result->pattern.where);
    }
}

static void say_place(struct sentence out, const parity_result *result, const parity_rect *rect)
{
    say(out, "%s", is_whole_picture(result, rect) ? "across the picture" : "in ");
    if (!is_whole_picture(result, rect))
        say_rect(out, rect);
}

static void say_regions(struct sentence out, const parity_result *result)
{
    static const char *const ways[2][2] = {{"darker", "brighter"}, {"lower", "higher"}};
    uint32_t named = MIN(result->region_count, REGIONS_NAMED),
             more = result->region_count - named + result->regions_omitted;
    const char *const *way = ways[result->absolute != 0];
    for (const parity_region *region = result->regions; region < result->regions + named; region++) {
        bool twin = region + 1 < result->regions + named &&
                    memcmp(&region->rect, &region[1].rect, sizeof region->rect) == 0;
        bool up = region->difference > 0, first = region == result->regions;
        say(out, "%s", first ? "" : more ? ", " : " and ");
        if (!noise_changed(result) && (first || up != (region[-1].difference > 0)))
            say(out, "%s ", way[up]);
        if (!noise_changed(result) && twin && up != (region[1].difference > 0))
            say(out, "and %s by turns ", way[!up]);
        say_place(out, result, &region->rect);
        region += twin;
    }
    if (more)
        say(out, ", and in %u more", more);
}

static void say_where_it_differs(struct sentence out, const struct answer_parts *answer)
{
    const parity_result *result = answer->result;
    if (reason_of(answer) == REASON_PATTERN) {
        say_pattern_place(out, result);
    } else if (result->spread == PARITY_SPREAD_ONE_PLACE &&
               (result->region_count == 0 || is_whole_picture(result, &result->regions->rect))) {
        say(out, "mostly in ");
        say_rect(out, &answer->findings->one_place);
    } else if (result->region_count == 0) {
        say(out, "spread over %s, too thinly to show in any one place", whole_name(result));
    } else if (is_whole_picture(result, &result->regions->rect)) {
        say(out, "across the picture");
        if (result->method == PARITY_BLOCK) {
            say(out, "; the worst block is ");
            say_worst_block(out, result);
        }
    } else {
        say_regions(out, result);
    }
}

static void say_blocker(struct sentence out, const parity_result *result)
{
    const parity_blocker *blocker = &result->blocker;
    if (blocker->cell == result->scales[result->scale_count - 1].cell)
        say(out, "%s", whole_name(result));
    else
        say_rect(out, &blocker->rect);
    say(out, " blocks a pass");
    if (result->absolute) {
        say_channel(out, result, blocker->channel);
        return;
    }
    say(out, ": it may be %s off", percent(blocker->bound).text);
    say_channel(out, result, blocker->channel);
    say(out, ", and %s is allowed", percent(blocker->tolerance).text);
}

static void say_layers(struct sentence out, const parity_result *result)
{
    struct name_run awaited = {0};
    uint32_t alike = 0;
    for (uint32_t i = 1; i < result->layer_count; i++) {
        alike += result->layers[i].verdict != PARITY_FAIL;
        if (result->layers[i].required && result->layers[i].verdict == PARITY_UNDECIDED)
            name_run_add(&awaited, result->layers[i].name);
    }
    if (result->verdict == PARITY_FAIL && alike)
        say(out, "; %u other layer%s no difference", alike, alike == 1 ? " shows" : "s show");
    if (result->verdict == PARITY_UNDECIDED && awaited.count)
        say(out, "; also awaited: %s", awaited.text);
}

static void say_where(struct sentence out, const struct answer_parts *answer)
{
    const parity_result *result = answer->result;
    if (job_is_spoilt(answer))
        return;
    if (result->verdict == PARITY_FAIL) {
        say_where_it_differs(out, answer);
    } else if (result->method == PARITY_BLOCK) {
        say(out, "%s", result->failed ? "in too few blocks to fail it" : "in no block");
        if (result->worst_bx >= 0) {
            say(out, "; the worst is ");
            say_worst_block(out, result);
        }
    } else if (result->verdict == PARITY_PASS) {
        say(out, "nowhere: no cell differs%s", result->pattern.kind ? ", nor does the fine detail" : "");
    } else if (reason_of(answer) == REASON_PATTERN_HINT) {
        say(out, "what blocks a pass lies ");
        say_pattern_place(out, result);
    } else if (reason_of(answer) == REASON_RARE_HINT) {
        say(out, "the whole picture's plain mean blocks a pass");
    } else if (result->blocker.cell && result->scale_count) {
        say_blocker(out, result);
    }
    if (out.text[0])
        say_layers(out, result);
    if (out.text[0] && result->pixels < (uint64_t)result->width * result->height)
        say(out, "; %s of the picture was judged",
            percent((double)result->pixels / result->width / result->height).text);
}

static void say_why_it_fails(struct sentence out, const struct answer_parts *answer)
{
    const parity_result *result = answer->result;
    if (result->change == PARITY_CHANGE_NOISE) {
        say(out, "pixels vary %s from batch to batch, as after a change of sampling or of batch size",
            result->noise_ratio > 1 ? "more" : "less");
        return;
    }
    if (reason_of(answer) == REASON_ROOTS_ALONE) {
        say(out, "the values are spread differently, as by noise of another shape or a faint fine pattern");
        return;
    }
    if (result->change == PARITY_CHANGE_EITHER) {
        say(out, "a change of noise moves typical pixels too, and the plain means do not settle it");
        return;
    }
    /* The summary says so when the roots alone show it, and a pattern need not change the brightness. */
    if (result->change == PARITY_CHANGE_BRIGHTNESS && reason_of(answer) == REASON_CELLS_DIFFER)
        say(out, "the brightness changed; ");
    size_t length = strlen(out.text);
    say_causes(out, result);
    if (!out.text[length])
        say(out, "no cause can be named at this level of noise");
}

static void say_what_blocks_miss(struct sentence out, const struct answer_parts *answer)
{
    say(out, "the block method misses it: ");
    if (answer->second->result->cause_count)
        say_causes(out, answer->second->result);
    else
        say(out, "%s", answer->result->sequential_summary);
}

static void say_why_it_passes(struct sentence out, const struct answer_parts *answer)
{
    const parity_result *result = answer->result;
    if (result->method == PARITY_BLOCK && result->furnace)
        say(out, "each block is within its own noise of the expected value; the mean is not judged");
    else if (result->method == PARITY_BLOCK)
        say(out, "%s differ by no more than their noise explains",
            result->failed ? "the mean and nearly all blocks" : "the mean and the blocks");
    else if (answer->query->question->abs_tolerance > 0)
        say(out, "every bound is inside the tolerance: %s or %s overall, and more for smaller cells",
            percent(result->tolerance).text, number(answer->query->question->abs_tolerance, 3).text);
    else
        say(out, "every bound is inside the tolerance: %s%s overall, and more for smaller cells",
            percent(result->tolerance).text, result->absolute ? " of the values' size" : "");
}

static const char *why_undecided(const struct answer_parts *answer)
{
    switch (reason_of(answer)) {
    case REASON_TOO_FEW_PUSHES:
    case REASON_TOO_FEW_PAIRS:
        return "the noise is measured from how pushes vary, and so few do not show it";
    case REASON_TOO_SOON:
        return "a change that touches few paths can be missing from so few pairs";
    case REASON_BACKGROUND:
        return "the background's huge values swamp the cells that touch it";
    case REASON_RARE_HINT:
        return "the plain means are further apart than noise usually puts them, but not beyond doubt";
    case REASON_PATTERN_HINT:
        return "it differs more than noise usually does, but not yet beyond doubt";
    default:
        if (has_warning(answer, CAVEAT_HALF))
            return "rounding to 16-bit floats hides a difference of this size";
        if (answer->findings->dark_blocker)
            return "that part is all but black, so a share of its brightness is tiny beside its noise";
        return has_warning(answer, CAVEAT_NOISY_REFERENCE)
                   ? "the reference is too noisy: more samples of the test alone cannot bring a pass"
                   : "there is still too much noise to rule out a difference of that size";
    }
}

static void say_why(struct sentence out, const struct answer_parts *answer)
{
    const parity_result *result = answer->result;
    if (reason_of(answer) == REASON_NONFINITE)
        say(out, "pushes with NaN or Inf are refused, and leaving them out can bias the rest");
    else if (reason_of(answer) == REASON_TORN)
        say(out, "that push may hold parts of two frames");
    else if (is_disputed(result) && result->sequential_verdict == PARITY_FAIL)
        say_what_blocks_miss(out, answer);
    else if (is_disputed(result) && result->verdict == PARITY_FAIL &&
             (!result->cause_count || result->sequential_verdict == PARITY_PASS))
        say(out, "%s a false alarm, for the reason in the warning",
            result->sequential_verdict == PARITY_PASS ? "probably" : "perhaps");
    else if (result->verdict == PARITY_FAIL)
        say_why_it_fails(out, answer);
    else if (result->verdict == PARITY_PASS)
        say_why_it_passes(out, answer);
    else
        say(out, "%s", why_undecided(answer));
}

static void say_check(struct sentence out, const struct answer_parts *answer)
{
    const parity_result *result = answer->result;
    size_t length = strlen(out.text);
    if (reason_of(answer) == REASON_ROOTS_ALONE)
        say(out, "check the sampler and the textures, or judge the brightness with --method sequential");
    else if (result->change == PARITY_CHANGE_NOISE)
        say(out, "if the sampling was meant to change, judge the brightness with --method sequential");
    else if (result->change == PARITY_CHANGE_EITHER)
        say(out, "render more batches to tell which, or judge the brightness with --method sequential");
    else
        say_what_to_check(out, result);
    if (!out.text[length])
        say(out, "see what lies there, %s", answer->query->for_page ? "in the maps" : "with --map OUT.png");
}

static void say_work(struct sentence out, const struct answer_parts *answer)
{
    const parity_result *result = answer->result;
    if (reason_of(answer) == REASON_BACKGROUND) {
        say(out, "leave the background out with %s", selecting_options(answer->query));
    } else if (has_warning(answer, CAVEAT_HALF)) {
        say(out, "save 32-bit floats");
    } else if (result->batches_needed > 0 && isfinite(result->batches_needed)) {
        say(out, "render %s %s more %s", result->scale_count ? "about" : "at least",
            number(result->batches_needed, 2).text, result->batches_needed == 1 ? "batch" : "batches");
        if (result->work_on_both)
            say(out, " a side");
        /* The page gives the time itself, and only while the jobs stream. */
        if (result->seconds_needed >= 1 && !answer->query->for_page)
            say(out, " (%s)", duration(result->seconds_needed).text);
    } else if (has_warning(answer, CAVEAT_NOISY_REFERENCE)) {
        say(out, "give the reference more samples");
    } else {
        say(out, "render more samples");
    }
}

static void say_passing_options(struct sentence out, const struct answer_parts *answer)
{
    const parity_result *result = answer->result;
    /* The share that a black part needs would let anything through elsewhere. */
    bool dark = answer->findings->dark_blocker;
    bool by_tolerance =
        dark ? answer->findings->passing_abs_tolerance > 0 : !isnan(result->passing_tolerance);
    if (by_tolerance && dark)
        say(out, "; --abs-tolerance %s", number(answer->findings->passing_abs_tolerance, 6).text);
    else if (by_tolerance)
        say(out, "; --tolerance %s%%", number(100 * result->passing_tolerance, 6).text);
    if (result->passing_finest)
        say(out, "%s--finest %u", by_tolerance ? " or " : "; ", result->passing_finest);
    if (by_tolerance || result->passing_finest)
        say(out, " would pass now");
}

static void say_second_opinion(struct sentence out, const struct answer_parts *answer)
{
    const struct answer_parts *second = answer->second;
    const parity_result *result = answer->result;
    parity_verdict verdict = second->result->verdict;
    if (verdict == PARITY_UNDECIDED) {
        say(out, "--method sequential says undecided: go by that, and ");
        say_work(out, second);
    } else if (verdict == PARITY_PASS) {
        say(out, "%s",
            is_disputed(result) ? "--method sequential says pass: go by that"
                                : "nothing: --method sequential says pass too");
    } else {
        say(out, "--method sequential says fail%s ", is_disputed(result) ? ": go by that, and" : " too;");
        say_check(out, is_disputed(result) ? second : answer);
    }
}

static void say_what_to_do(struct sentence out, const struct answer_parts *answer)
{
    const parity_result *result = answer->result;
    if (reason_of(answer) == REASON_NONFINITE) {
        say(out, "find what makes them in the renderer; --allow-nonfinite judges the rest");
    } else if (reason_of(answer) == REASON_TORN) {
        say(out, "leave a frame alone until its push returns, then render the job again");
    } else if (has_warning(answer, CAVEAT_RUNNING_AVERAGES) && !answer->second) {
        say(out, "mend the pushes as the warning says, and ask again");
    } else if (has_warning(answer, CAVEAT_BLACK) && result->verdict != PARITY_FAIL) {
        say(out, "find out why both sides are black, as the warning says");
    } else if (has_warning(answer, CAVEAT_SEED_BLIND) && result->verdict == PARITY_FAIL) {
        say(out, "first rule out the seed, as the warning says; one long render may have no such bias");
    } else if (answer->second) {
        say_second_opinion(out, answer);
    } else if (result->verdict == PARITY_FAIL) {
        say_check(out, answer);
    } else if (result->verdict == PARITY_UNDECIDED) {
        say_work(out, answer);
        say_passing_options(out, answer);
    } else if (result->typical) {
        say(out, "nothing, unless rare bright samples matter: --method sequential bounds those too");
    } else {
        say(out, "nothing%s", result->warning_count ? ", but read the warning" : "");
        say(out, "%s", result->warning_count > 1 ? "s" : "");
    }
}

/* Less noise is no merit in a wrong picture. */
static void say_merit(struct sentence out, const struct answer_parts *answer)
{
    const parity_result *result = answer->result;
    if (isnan(result->efficiency) || result->verdict == PARITY_FAIL ||
        (result->has_sequential && result->sequential_verdict == PARITY_FAIL))
        return;
    if (result->verdict == PARITY_PASS && !is_disputed(result))
        say(out, "no bias shows within the bounds, and ");
    else
        say(out, "a bias is not ruled out yet, but ");
    say_efficiency(out, result);
}

void write_lines(const struct answer_parts *answer)
{
    static const struct {
        const char *label;
        void (*say)(struct sentence, const struct answer_parts *);
    } kinds[] = {
        {"how much", say_how_much}, {"where", say_where}, {"why", say_why}, {"to do", say_what_to_do}};
    parity_result *result = answer->result;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        parity_line *line = &result->lines[result->line_count];
        copy_text(line->label, sizeof line->label, kinds[i].label);
        kinds[i].say(SENTENCE_IN(line->text), answer);
        result->line_count += line->text[0] != '\0';
    }
    say_merit(SENTENCE_IN(result->efficiency_summary), answer);
}
