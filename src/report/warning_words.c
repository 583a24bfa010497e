#include <inttypes.h>
#include <math.h>

#include "proto/question.h"
#include "report/differences.h"
#include "report/words.h"

#define USE_SEQUENTIAL "--method sequential allows for this"

static void say_correlated(struct sentence out, const char *name, double times, bool block)
{
    if (block)
        say(out,
            "the pixels of %s are correlated (splatting, denoising, shared random numbers): its means vary "
            "%.1f times as much as independent pixels allow, which causes false alarms; " USE_SEQUENTIAL,
            name, times);
    else
        say(out,
            "the pixels of %s were declared independent, but are correlated: its means vary %.1f times as "
            "much as that allows; leave out --independent",
            name, times);
}

static void say_unpaired(struct sentence out, const parity_question *question, double shift)
{
    say(out, "the paired batches of %s and %s share little or no noise, so pairing gains nothing; ",
        question->ref, question->test);
    if (shift == 0)
        say(out, "check that each index has the same seed on both sides");
    else
        say(out, "the seeds are off by one: the test's batch i matches the reference's i %c 1",
            shift < 0 ? '-' : '+');
}

static void say_no_folds(struct sentence out, const char *name, double pushes, double folded, bool judged)
{
    if (judged)
        say(out,
            "only %.0f of the %.0f pushes to %s were judged finer than 8x8; release 0.1.0 saved the rest",
            folded, pushes, name);
    else if (folded < pushes)
        say(out,
            "%s was saved by release 0.1.0, which kept no fine detail, so nothing finer than 8x8 was judged",
            name);
    else
        say(out,
            "the pair indices of %s fall into too few of its %d folds, so nothing finer than 8x8 was judged; "
            "number them 0, 1, 2 and so on",
            name, FOLDS);
}

static void say_seed_blind(struct sentence out, const char *name, const double *figures)
{
    bool edge = figures[0] == FROZEN_EDGE;
    say(out,
        "%s may ignore its seed in part, so that its batches share one error: %s, as at (%.0f, %.0f), vary "
        "only on the other side; make the seed change %s",
        name, edge ? "pixels on edges" : "some colours", figures[1], figures[2],
        edge ? "the positions in a pixel, or try another sampler" : "the wavelengths too");
}

static void say_black(struct sentence out, const struct answer_parts *answer, bool selected)
{
    if (answer->result->layer_count)
        say(out, "in %s, ", answer->findings->black.text);
    say(out, "both sides are wholly black%s, so their agreement says nothing; check %s",
        selected ? " where they were judged" : "",
        selected ? "the region or mask, and that the renderer drew something"
                 : "that the renderer drew something: its lights, camera and range of samples");
}

static void say_unused(struct sentence out, const parity_question *question)
{
    size_t count = 0;
    for (const char *flag; (flag = question_unused_option(question, count)); count++)
        say(out, "%s%s",
            count == 0                                    ? ""
            : question_unused_option(question, count + 1) ? ", "
                                                          : " and ",
            flag);
    say(out, " ha%s no effect on the %s", count == 1 ? "s" : "ve",
        question->method == PARITY_BLOCK        ? "block method's verdict; add --method sequential"
        : question->method == PARITY_REGRESSION ? "regression method"
                                                : "sequential method");
}

const char *say_warning(struct sentence out, const struct answer_parts *answer, const struct warning *warning)
{
    const parity_question *question = answer->query->question;
    const parity_result *result = answer->result;
    const struct accumulator *job = job_on(answer->query, warning->side);
    const char *name = name_on(answer->query, warning->side);
    const char *other = name_on(answer->query, warning->side == SIDE_REF ? SIDE_TEST : SIDE_REF);
    const double *figures = warning->figures;
    bool block = question->method == PARITY_BLOCK;
    if (warning->layer)
        say(out, "in %s, ", warning->layer);
    switch (warning->code) {
    case CAVEAT_NONFINITE:
        say(out, "%s had %" PRIu64 " non-finite push%s refused (%s); %s", name, job->incidents.nonfinite,
            job->incidents.nonfinite == 1 ? "" : "es", job->first_nonfinite,
            question->allow_nonfinite ? "leaving them out can bias it" : "--allow-nonfinite judges the rest");
        return "nonfinite";
    case CAVEAT_RUNNING_AVERAGES:
        say(out, "the pushes to %s " RUNNING_AVERAGES_ADVICE, name);
        return "progressive";
    case CAVEAT_UNEQUAL_WEIGHTS:
        say(out,
            "the pushes to %s are very unequal (%" PRIu64
            " spp in the lightest, %s on average), so fireflies or "
            "noise that a whole batch shares can cause false alarms; use batches of about one size, "
            "and check their sample counts",
            name, job->weights.least,
            number((double)job->weights.total / (double)job->weights.count, 2).text);
        return "unequal_weights";
    case CAVEAT_REPEATED:
        say(out,
            "%" PRIu64 " of the %" PRIu64 " pushes to %s repeat an earlier frame; unless the scene is "
            "noise-free, the same seed was used twice, which hides noise and causes false alarms",
            job->incidents.repeated, job->weights.count, name);
        return "repeated";
    case CAVEAT_LOSSY:
        say(out,
            "%" PRIu64 " of the pushes to %s went through lossy compression, which can shift the mean "
            "(DWAA and B44 by about 0.07%%); save with ZIP or PIZ",
            job->incidents.lossy, name);
        return "lossy";
    case CAVEAT_COARSE:
        say(out,
            "%" PRIu64
            " of the running averages pushed to %s were too coarse to hold their last step, so its noise "
            "is partly rounding; push less often, in 32-bit floats, or start the average afresh",
            job->incidents.coarse, name);
        return "coarse";
    case CAVEAT_ASSUMED_NOISE:
        say(out,
            "%s has no variance, so each of its %" PRIu64
            " samples is assumed to be as noisy as one of %s; if "
            "they are noisier, that causes false alarms",
            name, job->weights.total, other);
        return "assumed_noise";
    case CAVEAT_ASSUMED_SAMPLES:
        say(out, "%s records no sample count, so it is assumed to have as many samples as %s; %s gives it",
            name, other, warning->side == SIDE_REF ? "--ref-samples" : "--samples");
        return "assumed_samples";
    case CAVEAT_ASSUMED_INDEPENDENT:
        say(out,
            "%s has only its pixels' variances, so they are assumed to be no more correlated than those of "
            "%s",
            name, other);
        return "assumed_independent";
    case CAVEAT_STANDS_IN:
        say(out, "%s of %s was set against %s of %s; check that they are the same thing",
            answer->query->ref->layers->items[(size_t)figures[0]].name, question->ref,
            answer->query->test->layers->items[(size_t)figures[1]].name, question->test);
        return "other_layer";
    case CAVEAT_BACKGROUND:
        say(out,
            "values of 1e9 or more, as in a depth's background, hide any difference in the surfaces "
            "near them; "
            "leave them out with %s, or judge a mist pass",
            selecting_options(answer->query));
        return "background";
    case CAVEAT_NO_MEANS:
        say(out, "left out, as no means of samples: %s; --layer judges one all the same",
            answer->findings->no_means.text);
        return "no_means";
    case CAVEAT_UNJUDGED_LAYERS:
        say(out, "only %s was judged, and not %s%s", result->layer, answer->findings->unjudged.text,
            question->ref ? "; the other side has one layer, or is files read without --all-layers"
                          : "; --layer or --all-layers adds them");
        return "unjudged_layers";
    case CAVEAT_CANCELLATION:
        say(out,
            "%s of the sums pushed to %s give a negative variance: it was lost to float32 cancellation, or "
            "the squares belong to other sums; sum in double",
            percent(figures[0]).text, name);
        return "cancellation";
    case CAVEAT_CORRELATED:
        say_correlated(out, name, sqrt(figures[0]), block);
        return "correlated";
    case CAVEAT_FIREFLIES:
        say(out, "%s has fireflies (skewness %.1f)%s", name, figures[0],
            block ? " and the two sides' noise is unequal, which causes false alarms; " USE_SEQUENTIAL
                  : "; any too rare to have been sampled yet can cause a false alarm unless --max-sample "
                    "declares the largest possible sample");
        return "fireflies";
    case CAVEAT_SEED_BLIND:
        say_seed_blind(out, name, figures);
        return "seed_blind";
    case CAVEAT_BLACK:
        say_black(out, answer, figures[0] != 0);
        return "black";
    case CAVEAT_SHARED_FRAMES:
        say(out, "%s and %s hold identical frames, so they are not independent; use other seeds, or --paired",
            question->ref, question->test);
        return "shared_frames";
    case CAVEAT_UNPAIRED:
        say_unpaired(out, question, figures[0]);
        return "unpaired";
    case CAVEAT_HALF:
        say(out,
            "rounding to 16-bit floats can have moved the picture by %s, which hides smaller differences "
            "however many samples there are; save 32-bit floats",
            percent(figures[0]).text);
        return "half";
    case CAVEAT_UNUSED_OPTION:
        say_unused(out, question);
        return "unused_option";
    case CAVEAT_CHANCE:
        say(out,
            "with %" PRIu64 " blocks, about %s are expected to fail by chance alone, and %" PRIu64
            " may; " USE_SEQUENTIAL,
            result->blocks, number(figures[0], 2).text, result->allowed);
        return "chance";
    case CAVEAT_DARK:
        say(out,
            "the picture is so dark (mean %s) that the floor of %s dominates and hides differences; "
            "lower --floor, or use --method sequential, which is relative",
            number(figures[0], 3).text, number(question->floor, 6).text);
        return "dark";
    case CAVEAT_FEW_SAMPLES:
        say(out, "too few samples to see a difference under %s, so this pass says little",
            visible_overall(result).text);
        return "few_samples";
    case CAVEAT_NARROW_FAIL:
        say(out,
            "this fail rests on %" PRIu64 " block%s, with z up to %s; bright samples that one side has yet "
            "to draw can do as much, and " USE_SEQUENTIAL,
            result->failed, result->failed == 1 ? "" : "s", number(result->worst_z, 3).text);
        return "narrow_fail";
    case CAVEAT_ALLOWANCE:
        say(out,
            "this pass rests on the allowance for failed blocks: the one at (%.0f, %.0f) has z = %s, "
            "far beyond chance; --max-fail 0 would fail it",
            figures[0], figures[1], number(figures[2], 3).text);
        return "allowance";
    case CAVEAT_MAX_SAMPLE:
        say(out, "the largest sample was declared as %s, but pixels average %s",
            number(question->max_sample, 6).text, number(figures[0], 3).text);
        return "max_sample";
    case CAVEAT_EDGE_BLOCKS:
        say(out,
            "%.0f selected pixels were not judged, as they lie in 8x8 blocks that the region or mask cuts",
            figures[0]);
        return "edge_blocks";
    case CAVEAT_NO_FOLDS:
        say_no_folds(out, name, (double)job->weights.count, figures[1], figures[0] == 0);
        return "no_folds";
    case CAVEAT_HIDDEN_DETAIL:
        say(out,
            "the noise of %s hides fine detail that differs by under about %s; its batches, or a .parity "
            "file of them, would show more",
            name, percent(figures[0]).text);
        return "hidden_detail";
    case CAVEAT_RARE_SAMPLES:
        say(out,
            "this pass gives rare bright samples little weight; with them, the whole picture is within %s",
            percent(figures[0]).text);
        return "rare_samples";
    case CAVEAT_VALUES_ONLY:
        say(out, "only the means were compared, as by the sequential method: %s",
            figures[0] == ROOTS_SIGNED    ? "signed data has no typical brightness"
            : figures[0] == ROOTS_TOO_FEW ? "comparing typical pixels takes 4 new pushes a side"
                                          : "one side alone was rounded to 16-bit floats");
        return "values_only";
    case CAVEAT_OTHER_SAMPLES:
        say(out,
            "the batches of %s have %s spp and those of %s %s, which the regression method takes as a change "
            "of noise",
            question->ref, number(figures[0], 3).text, question->test, number(figures[1], 3).text);
        return "other_samples";
    case CAVEAT_NOISY_REFERENCE:
        say(out, "%s is too noisy for a pass at this tolerance; it needs more samples too", name);
        return "noisy_reference";
    }
    return "";
}
