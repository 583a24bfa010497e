#include <inttypes.h>
#include <math.h>

#include "base/layers.h"
#include "report/differences.h"
#include "report/noise_words.h"
#include "report/result.h"
#include "stats/grid.h"
#include "stats/result.h"

#define REGIONS_SHOWN 3
#define SENTENCE_MAX 2048

static void print_side(FILE *out, const struct palette *palette, const char *label, const char *name,
                       uint32_t noise, uint64_t batches, uint64_t samples)
{
    if (noise == PARITY_NOISE_MEASURED)
        print_row(out, palette->dim, palette, label, "%s (%" PRIu64 " spp in %" PRIu64 " push%s)", name,
                  samples, batches, batches == 1 ? "" : "es");
    else if (noise == PARITY_NOISE_NONE || noise == PARITY_NOISE_PER_SAMPLE)
        print_row(out, palette->dim, palette, label, "%s (%s)", name,
                  noise == PARITY_NOISE_NONE ? "an exact picture"
                                             : "a picture with the variance of one sample");
    else
        print_row(out, palette->dim, palette, label, "%s (a picture of %" PRIu64 " spp%s)", name, samples,
                  noise == PARITY_NOISE_GIVEN ? ", with its variance" : "");
}

static void print_differing_layer(FILE *out, const struct palette *palette, const char *label,
                                  const parity_layer_result *layer, int name_width)
{
    char where[64] = "";
    if (layer->lower <= 0 && layer->upper >= 0 && layer->where.width)
        snprintf(where, sizeof where, "; differs in %ux%u at (%u, %u)", layer->where.width,
                 layer->where.height, layer->where.x, layer->where.y);
    print_row(out, palette->bad, palette, label, "%-*s  %s%s%s%s", name_width, layer->name,
              layer_difference(layer).text, layer->channels > 1 ? " in " : "",
              layer->channels > 1 ? layer->channel_name : "", where);
}

static void print_layers_with(FILE *out, const struct palette *palette, const parity_result *result,
                              const char *label, parity_verdict verdict, bool required)
{
    struct name_run run = {0};
    for (const parity_layer_result *layer = result->layers; layer < result->layers + result->layer_count;
         layer++)
        if (layer->verdict == verdict && (verdict == PARITY_PASS || (layer->required != 0) == required))
            name_run_add(&run, layer->name);
    if (run.count)
        print_row(out, palette->dim, palette, label, "%s", run.text);
}

static void print_layers(FILE *out, const struct palette *palette, const parity_result *result)
{
    uint32_t differing = 0;
    int name_width = 0;
    for (; differing < result->layer_count && result->layers[differing].verdict == PARITY_FAIL; differing++)
        name_width = MAX(name_width, (int)strlen(result->layers[differing].name));
    for (uint32_t i = 0; i < differing; i++)
        print_differing_layer(out, palette, i ? "" : "differ", &result->layers[i], name_width);
    print_layers_with(out, palette, result, "awaited", PARITY_UNDECIDED, true);
    print_layers_with(out, palette, result, "too noisy", PARITY_UNDECIDED, false);
    print_layers_with(out, palette, result, "pass", PARITY_PASS, true);
}

static void print_channels(FILE *out, const struct palette *palette, const parity_result *result)
{
    for (uint32_t c = 0; c < channel_count(result) && !isnan(result->difference[c]); c++)
        print_row(out, palette->dim, palette, channel_name(result, c), "%s%s %s against %s",
                  bounded_difference(result, c).text,
                  result->typical ? " for typical pixels; plain means" : ":",
                  number(result->test_mean[c], 6).text, number(result->ref_mean[c], 6).text);
}

static void print_region(FILE *out, const struct palette *palette, const parity_result *result, uint32_t i)
{
    const parity_region *region = &result->regions[i];
    char clearest[80] = "";
    if (MAX(region->rect.width, region->rect.height) > region->cell && !result->absolute &&
        !result_failed_by_pattern(result))
        snprintf(clearest, sizeof clearest, "; its clearest %ux%u, %s", region->cell, region->cell,
                 signed_percent(region->difference).text);
    print_row(out, palette->dim, palette, i == 0 ? "regions" : "", "%ux%u at (%u, %u): %s%s in %s%s",
              region->rect.width, region->rect.height, region->rect.x, region->rect.y,
              region_difference(result, i).text, result->typical ? " for typical pixels" : "",
              channel_name(result, region->channel), clearest);
}

static void print_places(FILE *out, const struct palette *palette, const parity_result *result)
{
    if (result->worst_bx >= 0)
        print_row(out, palette->dim, palette, "worst", "z = %s in %s, in the block at (%u, %u)",
                  number(result->worst_z, 3).text, channel_name(result, (uint32_t)result->worst_channel),
                  (uint32_t)result->worst_bx * result->block, (uint32_t)result->worst_by * result->block);
    uint32_t shown = MIN(result->region_count, REGIONS_SHOWN),
             more = result->region_count - shown + result->regions_omitted;
    for (uint32_t i = 0; i < shown; i++)
        print_region(out, palette, result, i);
    if (more)
        print_row(out, palette->dim, palette, "", "and %u more region%s", more, more == 1 ? "" : "s");
}

static void print_scales(FILE *out, const struct palette *palette, const parity_result *result)
{
    for (uint32_t i = result->scale_count; i-- > 0;) {
        const parity_scale *scale = &result->scales[i];
        char label[32] = "overall", note[48] = "";
        if (i + 1 < result->scale_count)
            snprintf(label, sizeof label, "%ux%u", scale->cell, scale->cell);
        if (scale->excess > 1 && result->verdict == PARITY_PASS)
            snprintf(note, sizeof note, "  (under --finest, so not required)");
        else if (scale->excess > 1)
            snprintf(note, sizeof note, "  %stoo wide%s", palette->caution, palette->reset);
        if (scale->differ)
            print_row(out, palette->dim, palette, label, "%s%u cell%s%s", palette->bad, scale->differ,
                      scale->differ == 1 ? " differs" : "s differ", palette->reset);
        else if (result->verdict != PARITY_FAIL && result->absolute)
            print_row(out, palette->dim, palette, label, "within %s, %s times what is allowed%s",
                      scale_bound(result, i).text, number(scale->excess, 2).text, note);
        else if (result->verdict != PARITY_FAIL)
            print_row(out, palette->dim, palette, label, "within %-7s of %6s allowed%s",
                      percent(scale->bound).text, percent(scale->tolerance).text, note);
    }
}

static void print_limits(FILE *out, const struct palette *palette, const parity_result *result)
{
    uint32_t side = result->method == PARITY_BLOCK ? result->block : BLOCK_SIDE;
    if (!isnan(result->visible_block) && result->absolute)
        print_row(out, palette->dim, palette, "to fail", "takes about %s overall",
                  visible_overall(result).text);
    else if (!isnan(result->visible_block))
        print_row(out, palette->dim, palette, "to fail",
                  "takes about %s overall, or %s in a typical %ux%u block", visible_overall(result).text,
                  percent(result->visible_block).text, side, side);
}

static void print_noise(FILE *out, const struct palette *palette, const parity_result *result)
{
    char per_sample[SENTENCE_MAX] = "";
    say_sample_noise(SENTENCE_IN(per_sample), result);
    if (!isnan(result->noise_ratio))
        print_row(out, palette->dim, palette, "noise",
                  "%s times the reference's, in a typical pixel of one batch",
                  number(result->noise_ratio, 3).text);
    if (per_sample[0])
        print_row(out, palette->dim, palette, isnan(result->noise_ratio) ? "noise" : "", "the test has %s",
                  per_sample);
}

static void print_details(FILE *out, const struct palette *palette, const parity_result *result,
                          const char *ref, const char *test)
{
    if (!result->furnace)
        print_side(out, palette, "ref", ref, result->ref_noise, result->ref_batches, result->ref_samples);
    print_side(out, palette, "test", test, result->test_noise, result->test_batches, result->test_samples);
    if (result->paired)
        print_row(out, palette->dim, palette, "pairs", "%" PRIu64 " matched", result->pairs);
    if (result->pixels && result->pixels < (uint64_t)result->width * result->height)
        print_row(out, palette->dim, palette, "judged", "%" PRIu64 " pixels of %ux%u", result->pixels,
                  result->width, result->height);
    if (result->layer_count > 1 && !isnan(result->difference[0]))
        print_layers(out, palette, result);
    if (result->layer_count && !isnan(result->difference[0]))
        print_row(out, palette->dim, palette, "layer", "%s", result->layer);
    print_channels(out, palette, result);
    print_places(out, palette, result);
    print_scales(out, palette, result);
    print_limits(out, palette, result);
    print_noise(out, palette, result);
    if (result->has_sequential)
        print_row(out, palette->dim, palette, "sequential", "%s: %s",
                  verdict_name(result->sequential_verdict), result->sequential_summary);
}

static void print_line(FILE *out, const struct palette *palette, const char *label, const char *text)
{
    fprintf(out, "  %s%-*s%s %s\n", palette->dim, LABEL_WIDTH, label, palette->reset, text);
}

void result_print(FILE *out, const struct palette *palette, const parity_result *result, const char *ref,
                  const char *test, bool verbose)
{
    if (result->verdict == PARITY_PASS)
        fprintf(out, "%sPASS", palette->good);
    else if (result->verdict == PARITY_FAIL)
        fprintf(out, "%sFAIL", palette->bad);
    else
        fprintf(out, "%sUNDECIDED", palette->caution);
    fprintf(out, "%s  %s%s%s\n", palette->reset, palette->bold, result->summary, palette->reset);
    for (const parity_line *line = result->lines; line < result->lines + result->line_count; line++)
        print_line(out, palette, line->label, line->text);
    if (result->efficiency_summary[0])
        print_line(out, palette, "efficiency", result->efficiency_summary);
    /* The first release's daemon sends no lines. */
    if (verbose || result->line_count == 0)
        print_details(out, palette, result, ref, test);
    for (uint32_t i = 0; i < result->warning_count; i++)
        print_row(out, palette->caution, palette, "warning", "%s", result->warnings[i]);
}

void text_rename_job(char *text, size_t capacity, const char *job, const char *name)
{
    for (char *at = text; (at = strstr(at, job)); at += strnlen(at, strlen(name))) {
        char rest[SENTENCE_MAX];
        copy_text(rest, sizeof rest, at + strlen(job));
        snprintf(at, capacity - (size_t)(at - text), "%s%s", name, rest);
    }
}

void result_rename_job(parity_result *result, const char *job, const char *name)
{
    text_rename_job(result->summary, sizeof result->summary, job, name);
    text_rename_job(result->sequential_summary, sizeof result->sequential_summary, job, name);
    for (uint32_t i = 0; i < result->warning_count; i++)
        text_rename_job(result->warnings[i], sizeof *result->warnings, job, name);
}
