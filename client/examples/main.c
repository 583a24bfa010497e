/* parity-tracer: a small path tracer. This file is its command line; stream.c is the part about parity. */
#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "stream.h"

#define EXIT_ERROR 2
#define SIDE_MAX 16384
#define BATCHES 32
#define BATCHES_UNTIL_DECIDED 1000

static const char usage[] =
    "Usage: parity-tracer --job NAME [OPTIONS]        stream batches to parityd\n"
    "       parity-tracer --out FILE.pfm [OPTIONS]    save their mean; needs no daemon\n"
    "\n"
    "What to render:\n"
    "  --scene box|furnace       a lit room (default), or one whose radiance must be 1\n"
    "  --integrator bsdf|nee     BSDF sampling, or next-event estimation (default)\n"
    "  --bug                     cut long paths short: too dark by a percent or two\n"
    "  --size WxH                default 160x120\n"
    "  --spp N                   samples per pixel in each batch (default 8)\n"
    "  --batches N               default 32; with --until-decided, at most 1000\n"
    "  --warmup N                batches to drop before those (default $PARITY_WARMUP)\n"
    "  --seed N                  default $PARITY_SEED, else made from the job's name\n"
    "  --first-batch N           default $PARITY_SHARD times --batches, else 0\n"
    "  --threads N               default: one for each CPU; never changes the picture\n"
    "\n"
    "How to stream it:\n"
    "  --job NAME                default $PARITY_JOB\n"
    "  --socket PATH             default $PARITY_SOCKET, else your own daemon's\n"
    "  --push frames|tiles|film  which part of libparity to use (default frames)\n"
    "  --paired                  number the batches for paired questions; the default seed is then 0\n"
    "  --until-decided           stop at the verdict, and print it, against one of:\n"
    "  --ref JOB                   another job\n"
    "  --expected X                a furnace's radiance\n"
    "\n"
    "Exit status: 0 when the batches are safely stored, whatever the verdict; 2 on an error.\n";

struct settings {
    struct render render;
    struct stream stream;
    const char *out;
    const char *seed, *first_batch; /* as typed: their defaults depend on other options */
};

static _Noreturn void refuse(const char *problem)
{
    fprintf(stderr, "parity-tracer: %s; --help says more\n", problem);
    exit(EXIT_ERROR);
}

static _Noreturn void refuse_value(const char *name, const char *expected, const char *text)
{
    fprintf(stderr, "parity-tracer: %s must be %s, not '%s'\n", name, expected, text);
    exit(EXIT_ERROR);
}

static uint64_t whole(const char *name, const char *text, uint64_t least, uint64_t most)
{
    char *end, expected[80];
    errno = 0;
    uint64_t value = strtoull(text, &end, 10);
    if (isdigit((unsigned char)text[0]) && !*end && !errno && value >= least && value <= most)
        return value;
    snprintf(expected, sizeof expected, "a whole number from %" PRIu64 " to %" PRIu64, least, most);
    refuse_value(name, expected, text);
}

static double real(const char *name, const char *text)
{
    char *end;
    double value = strtod(text, &end);
    if (end == text || *end || !isfinite(value))
        refuse_value(name, "a number", text);
    return value;
}

/* The place of text among choices such as "box|furnace". */
static int choice(const char *name, const char *text, const char *choices)
{
    const char *word = choices;
    for (int place = 0; *word; place++) {
        size_t length = strcspn(word, "|");
        if (length == strlen(text) && strncmp(word, text, length) == 0)
            return place;
        word += length + (word[length] == '|');
    }
    refuse_value(name, choices, text);
}

static void parse_size(char *text, struct render *render)
{
    char *cross = strpbrk(text, "xX");
    if (!cross)
        refuse_value("--size", "like 160x120", text);
    *cross = '\0';
    render->width = (uint32_t)whole("the width", text, 1, SIDE_MAX);
    render->height = (uint32_t)whole("the height", cross + 1, 1, SIDE_MAX);
}

static const struct option options[] = {
    {"scene", required_argument, NULL, 'c'},
    {"integrator", required_argument, NULL, 'i'},
    {"bug", no_argument, NULL, 'g'},
    {"size", required_argument, NULL, 'z'},
    {"spp", required_argument, NULL, 'n'},
    {"batches", required_argument, NULL, 'b'},
    {"warmup", required_argument, NULL, 'w'},
    {"seed", required_argument, NULL, 's'},
    {"first-batch", required_argument, NULL, 'f'},
    {"threads", required_argument, NULL, 't'},
    {"job", required_argument, NULL, 'j'},
    {"socket", required_argument, NULL, 'k'},
    {"push", required_argument, NULL, 'p'},
    {"paired", no_argument, NULL, 'a'},
    {"until-decided", no_argument, NULL, 'u'},
    {"ref", required_argument, NULL, 'r'},
    {"expected", required_argument, NULL, 'e'},
    {"out", required_argument, NULL, 'o'},
    {"help", no_argument, NULL, 'h'},
    {NULL},
};

static void take_option(struct settings *settings, int option, char *text)
{
    struct render *render = &settings->render;
    struct stream *stream = &settings->stream;
    /* clang-format off */
    switch (option) {
    case 'c': render->transport.scene = choice("--scene", text, "box|furnace"); break;
    case 'i': render->transport.integrator = choice("--integrator", text, "bsdf|nee"); break;
    case 'g': render->transport.bug = true; break;
    case 'z': parse_size(text, render); break;
    case 'n': render->spp = whole("--spp", text, 1, UINT32_MAX); break;
    case 'b': stream->batches = whole("--batches", text, 1, INT32_MAX); break;
    case 'w': stream->warmup = whole("--warmup", text, 0, INT32_MAX); break;
    case 's': settings->seed = text; break;
    case 'f': settings->first_batch = text; break;
    case 't': render->threads = whole("--threads", text, 1, RENDER_THREADS_MAX); break;
    case 'j': stream->job = text; break;
    case 'k': stream->socket = text; break;
    case 'p': stream->shape = choice("--push", text, "frames|tiles|film"); break;
    case 'a': stream->paired = true; break;
    case 'u': stream->until_decided = true; break;
    case 'r': stream->ref = text; break;
    case 'e': stream->expected = real("--expected", text); break;
    case 'o': settings->out = text; break;
    case 'h': fputs(usage, stdout); exit(0);
    default: refuse("cannot go on with that option");
    }
    /* clang-format on */
}

static const char *environment(const char *name)
{
    const char *value = getenv(name);
    return value && value[0] ? value : NULL;
}

/* Two jobs must not share their noise by accident. */
static uint64_t seed_from_name(const char *name)
{
    struct random random = {0};
    for (; *name; name++)
        random = random_branch(random, (unsigned char)*name);
    return random.state;
}

static void check_together(const struct settings *settings)
{
    const struct stream *stream = &settings->stream;
    int questions = (stream->ref != NULL) + !isnan(stream->expected);
    if (!settings->out && !stream->job)
        refuse("give --job NAME to stream, or --out FILE.pfm to save");
    if (questions != stream->until_decided)
        refuse("--until-decided goes with one of --ref JOB and --expected X");
    if (settings->out && stream->until_decided)
        refuse("--out asks no daemon, so it cannot go with --until-decided");
    if (stream->paired && stream->shape == PUSH_FILM)
        refuse("a film's pushes are not numbered, so --paired needs --push frames or tiles");
}

static struct settings parse_settings(int argc, char **argv)
{
    long cpus = sysconf(_SC_NPROCESSORS_ONLN);
    struct settings settings = {
        .render = {{SCENE_BOX, INTEGRATOR_NEE}, 160, 120, .spp = 8},
        .stream = {.job = environment("PARITY_JOB"), .expected = NAN},
        .seed = environment("PARITY_SEED"),
    };
    struct stream *stream = &settings.stream;
    const char *warmup = environment("PARITY_WARMUP"), *shard = environment("PARITY_SHARD");
    settings.render.threads = cpus < 1 ? 1 : cpus > RENDER_THREADS_MAX ? RENDER_THREADS_MAX : (uint64_t)cpus;
    stream->warmup = warmup ? whole("PARITY_WARMUP", warmup, 0, INT32_MAX) : 0;

    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;)
        take_option(&settings, option, optarg);
    if (optind < argc)
        refuse_value("each argument", "an option", argv[optind]);
    check_together(&settings);

    if (isnan(stream->expected))
        stream->expected = 1;
    if (!stream->batches)
        stream->batches = stream->until_decided ? BATCHES_UNTIL_DECIDED : BATCHES;
    if (settings.seed)
        settings.render.seed = whole("the seed", settings.seed, 0, UINT64_MAX);
    else if (!settings.out && !stream->paired)
        settings.render.seed = seed_from_name(stream->job);
    if (settings.first_batch)
        stream->first_batch = whole("--first-batch", settings.first_batch, 0, INT64_MAX / 2);
    else if (shard)
        stream->first_batch = whole("PARITY_SHARD", shard, 0, INT32_MAX) * stream->batches;
    return settings;
}

/* PFM's rows run bottom to top, and its negative scale says little-endian. */
static bool write_pfm(const char *path, const struct render *render, const float *frame)
{
    FILE *file = fopen(path, "wb");
    bool written = file && fprintf(file, "PF\n%u %u\n-1\n", render->width, render->height) > 0;
    for (size_t row = render->height; written && row-- > 0;)
        written =
            fwrite(frame + 3 * row * render->width, sizeof(float[3]), render->width, file) == render->width;
    if (file && fclose(file) != 0)
        written = false;
    if (!written)
        fprintf(stderr, "parity-tracer: cannot write %s: %s\n", path, strerror(errno));
    return written;
}

static void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory)
        refuse("out of memory: try a smaller --size");
    return memory;
}

/* The mean of the batches that streaming would have counted. */
static bool save_mean(const struct settings *settings, float *frame, size_t values)
{
    const struct stream *stream = &settings->stream;
    double *sum = allocate(values, sizeof *sum);
    for (uint64_t batch = 0; batch < stream->batches; batch++) {
        render_batch(&settings->render, stream->first_batch + stream->warmup + batch, frame,
                     &(struct render_hooks){0});
        for (size_t i = 0; i < values; i++)
            sum[i] += frame[i];
    }
    for (size_t i = 0; i < values; i++)
        frame[i] = (float)(sum[i] / (double)stream->batches);
    free(sum);
    return write_pfm(settings->out, &settings->render, frame);
}

int main(int argc, char **argv)
{
    struct settings settings = parse_settings(argc, argv);
    size_t values = (size_t)settings.render.width * settings.render.height * 3;
    float *frame = allocate(values, sizeof *frame);
    bool done = settings.out ? save_mean(&settings, frame, values)
                             : stream_to_parity(&settings.stream, &settings.render, frame);
    free(frame);
    return done ? 0 : EXIT_ERROR;
}
