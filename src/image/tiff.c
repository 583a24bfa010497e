/* A TIFF's samples get the names that they would have in an EXR, so that one rule chooses among both. */
#include "image/tiff.h"

#include "base/util.h"
#include "image/exr_selection.h"
#include "image/tiff_pixels.h"

#define LEVELS (UINT16_MAX + 1)

struct reader {
    struct tiff_file file;
    char names[PARITY_CHANNELS_MAX][16];
    struct exr_channel channels[PARITY_CHANNELS_MAX]; /* one for each sample */
    struct exr_contents contents;
    struct exr_selection selection;
    struct tiff_transfer transfers[PARITY_CHANNELS_MAX];
    size_t transfer_count;
    uint16_t levels[PLANE_CHANNELS + 1][LEVELS]; /* for each channel of a raster of integers */
};

bool tiff_holds_integers(const struct input_file *input)
{
    struct tiff_file file;
    struct error unused;
    bool holds = !tiff_open(&file, input, &unused) && !file.is_float;
    tiff_close(&file);
    return holds;
}

static void name_channels(struct reader *reader)
{
    const struct tiff_file *file = &reader->file;
    for (int i = 0; i < file->samples; i++) {
        if (i < file->colours || i == file->alpha)
            reader->names[i][0] = (i == file->alpha ? "A" : file->colours == 1 ? "Y" : &"RGB"[i])[0];
        else
            snprintf(reader->names[i], sizeof *reader->names, "channel%d", i);
        reader->channels[i] = (struct exr_channel){"", reader->names[i]};
    }
}

static int choose_channels(struct reader *reader, const struct input_file *input, bool is_float,
                           const struct layer_request *request, struct picture *metadata, struct error *err)
{
    struct tiff_file *file = &reader->file;
    if (tiff_open(file, input, err) || tiff_read_tags(file, err))
        return err->code;
    if (file->is_float != is_float)
        return error_set(err, PARITY_EIO, "the file changed while it was being read");
    *metadata = tiff_metadata(file);
    name_channels(reader);
    if (exr_contents_init(&reader->contents, reader->channels, file->samples, err) ||
        exr_select(&reader->contents, request, &reader->selection, &metadata->choice, err))
        return err->code;
    metadata->choice.has_alpha = reader->selection.alpha != NULL;
    return PARITY_OK;
}

static void add_transfer(struct reader *reader, const struct exr_channel *channel, char *values,
                         enum sample_type type, struct value_place place)
{
    reader->transfers[reader->transfer_count++] =
        (struct tiff_transfer){(unsigned)(channel - reader->channels), values + place.first * type,
                               place.stride, type == SAMPLE_FLOAT ? NULL : reader->levels[place.first]};
}

static int note_further_pages(struct tiff_file *file, struct channel_choice *choice, struct error *err)
{
    uint32_t width = 0;
    if (TIFFLastDirectory(file->library))
        return PARITY_OK;
    if (tiff_check(file, TIFFReadDirectory(file->library), err))
        return err->code;
    TIFFGetField(file->library, TIFFTAG_IMAGEWIDTH, &width);
    choice->has_smaller_levels = width == MAX(file->data.width / 2, 1) && file->is_tiled;
    if (!choice->has_smaller_levels)
        name_list_add(&choice->left_out, "further pages");
    return PARITY_OK;
}

static int read_selection(struct reader *reader, struct picture *metadata, void *values,
                          enum sample_type type, struct error *err)
{
    const struct exr_selection *selection = &reader->selection;
    for (uint32_t i = 0; i < selection->layers.count; i++) {
        const struct exr_layer *layer = &selection->sources[i];
        for (uint32_t c = 0; c < selection->layers.items[i].channels; c++)
            add_transfer(reader, layer->channels[layer->width == 1 ? 0 : c], values, type,
                         picture_place(metadata, i, c));
    }
    if (selection->alpha)
        add_transfer(reader, selection->alpha, values, type, picture_place(metadata, 0, PLANE_CHANNELS));
    return tiff_read_pixels(&reader->file, reader->transfers, reader->transfer_count, type, err)
               ? err->code
               : note_further_pages(&reader->file, &metadata->choice, err);
}

static void reader_destroy(struct reader *reader)
{
    tiff_close(&reader->file);
    exr_contents_finish(&reader->contents);
    free(reader);
}

static int read_floats(struct reader *reader, struct picture *picture, struct error *err)
{
    if (!layers_are_plain(&reader->selection.layers)) {
        if (!(picture->layers = malloc(sizeof *picture->layers)))
            return error_no_memory(err);
        *picture->layers = reader->selection.layers;
    }
    if (!(picture->values = calloc(picture_values(picture), sizeof(float))))
        return error_no_memory(err);
    return read_selection(reader, picture, picture->values, SAMPLE_FLOAT, err);
}

int tiff_read_floats(const struct input_file *input, const struct layer_request *request,
                     struct picture *picture, struct error *err)
{
    struct reader *reader = calloc(1, sizeof *reader);
    if (!reader)
        return error_no_memory(err);
    int code = choose_channels(reader, input, true, request, picture, err)
                   ? err->code
                   : read_floats(reader, picture, err);
    reader_destroy(reader);
    return code;
}

/* A palette has 16 bits. Writers widen 8 to that by repeating them, by adding zeros, or not at all. Returns
 * the shift that undoes it, or -1 if it needs all 16. */
static int narrowing_shift(uint16_t *const palette[PLANE_CHANNELS], unsigned entries)
{
    bool is_narrow = true, is_repeated = true, is_padded = true;
    for (unsigned i = 0; i < PLANE_CHANNELS * entries; i++) {
        uint16_t level = palette[i / entries][i % entries];
        is_narrow &= level <= UINT8_MAX;
        is_repeated &= level % 257 == 0;
        is_padded &= level % 256 == 0;
    }
    return is_narrow ? 0 : is_repeated || is_padded ? 8 : -1;
}

/* Returns the type that holds the levels. */
static enum sample_type fill_levels(struct reader *reader)
{
    const struct tiff_file *file = &reader->file;
    uint16_t *palette[PLANE_CHANNELS];
    bool has_palette = file->photometric == PHOTOMETRIC_PALETTE &&
                       TIFFGetField(file->library, TIFFTAG_COLORMAP, &palette[0], &palette[1], &palette[2]);
    unsigned most = (1u << file->bits) - 1;
    int shift = has_palette ? narrowing_shift(palette, most + 1) : 0;
    unsigned white = shift < 0 || (!has_palette && UINT8_MAX % most != 0) ? UINT16_MAX : UINT8_MAX;
    for (unsigned stored = 0; stored <= most; stored++) {
        unsigned level = (stored * white + most / 2) / most;
        unsigned grey = file->photometric == PHOTOMETRIC_MINISWHITE ? white - level : level;
        for (unsigned c = 0; c < PLANE_CHANNELS; c++)
            reader->levels[c][stored] = has_palette ? palette[c][stored] >> MAX(shift, 0) : (uint16_t)grey;
        reader->levels[PLANE_CHANNELS][stored] = (uint16_t)level;
    }
    return white == UINT8_MAX ? SAMPLE_U8 : SAMPLE_U16;
}

static int read_integers(struct reader *reader, struct raster *raster, struct error *err)
{
    raster->width = raster->metadata.width;
    raster->height = raster->metadata.height;
    raster->channels = PLANE_CHANNELS + raster->metadata.choice.has_alpha;
    raster->type = fill_levels(reader);
    if (!(raster->samples = pages_allocate(raster_bytes(raster))))
        return error_no_memory(err);
    int code = read_selection(reader, &raster->metadata, raster->samples, raster->type, err);
    if (code)
        raster_finish(raster);
    return code;
}

int tiff_read_integers(const struct input_file *input, struct raster *raster, struct error *err)
{
    struct reader *reader = calloc(1, sizeof *reader);
    if (!reader)
        return error_no_memory(err);
    int code = choose_channels(reader, input, false, &(struct layer_request){.as_raster = true},
                               &raster->metadata, err)
                   ? err->code
                   : read_integers(reader, raster, err);
    reader_destroy(reader);
    return code;
}
