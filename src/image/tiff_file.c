#include "image/tiff_file.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <unistd.h>

#include "base/names.h"
#include "base/stated_limits.h"
#include "base/util.h"

static const struct compression {
    uint16_t code;
    double best_ratio; /* no stream expands by more */
    const char *lossy;
} compressions[] = {
    {COMPRESSION_NONE, 1},
    {COMPRESSION_PACKBITS, 64},
    {COMPRESSION_DEFLATE, 2048},
    {COMPRESSION_ADOBE_DEFLATE, 2048},
    {COMPRESSION_LZW, 4096},
    {COMPRESSION_JPEG, 4096, "JPEG"},
    {COMPRESSION_LZMA, 8192},
    {COMPRESSION_ZSTD, 32768},
    {COMPRESSION_CCITTRLE, LIMIT_SIDE},
    {COMPRESSION_CCITTFAX3, LIMIT_SIDE},
    {COMPRESSION_CCITTFAX4, LIMIT_SIDE},
};

/* libtiff skips some tags that it cannot read, even a palette, so the end of the file is noticed here. */
static tmsize_t read_bytes(thandle_t handle, void *into, tmsize_t wanted)
{
    struct tiff_file *file = handle;
    tmsize_t done = 0;
    for (ssize_t count = 1; done < wanted && count > 0; done += MAX(count, 0))
        count = pread(file->input->fd, (char *)into + done, wanted - done, (off_t)(file->position + done));
    file->position += done;
    file->ran_out |= done < wanted;
    return done;
}

static toff_t seek(thandle_t handle, toff_t offset, int whence)
{
    struct tiff_file *file = handle;
    uint64_t from = whence == SEEK_CUR ? file->position : whence == SEEK_END ? file->input->size : 0;
    return file->position = from + offset;
}

static toff_t size_of(thandle_t handle)
{
    return ((struct tiff_file *)handle)->input->size;
}

static int leave_open(thandle_t handle)
{
    (void)handle;
    return 0;
}

/* handle is NULL in a message that is of no one file. */
__attribute__((format(printf, 3, 0))) static void keep_error(thandle_t handle, const char *module,
                                                             const char *format, va_list arguments)
{
    struct tiff_file *file = handle;
    char text[sizeof file->complaint];
    (void)module;
    vsnprintf(text, sizeof text, format, arguments);
    if (file && !file->complaint[0])
        copy_printable(file->complaint, sizeof file->complaint, text);
}

__attribute__((format(printf, 3, 0))) static void keep_warning(thandle_t handle, const char *module,
                                                               const char *format, va_list arguments)
{
    if (handle && ((struct tiff_file *)handle)->is_strict)
        keep_error(handle, module, format, arguments);
}

/* Before 4.5, libtiff has handlers only for the whole process. Its own would print. */
static void set_handlers(void)
{
    TIFFSetErrorHandler(NULL);
    TIFFSetWarningHandler(NULL);
    TIFFSetErrorHandlerExt(keep_error);
    TIFFSetWarningHandlerExt(keep_warning);
}

int tiff_check(const struct tiff_file *file, bool succeeded, struct error *err)
{
    if (file->ran_out)
        return error_set(err, PARITY_EFORMAT,
                         "the TIFF is truncated or damaged; has the renderer finished writing it?");
    if (succeeded && !(file->is_strict && file->complaint[0]))
        return PARITY_OK;
    if (errno == ENOMEM)
        return error_no_memory(err);
    return error_set(err, PARITY_EFORMAT, "the TIFF is truncated or damaged (%s)",
                     file->complaint[0] ? file->complaint : "it has no picture");
}

/* For tags of one 16-bit value. */
static uint16_t short_tag(const struct tiff_file *file, uint32_t tag, uint16_t absent)
{
    uint16_t value;
    return TIFFGetField(file->library, tag, &value) ? value : absent;
}

static uint32_t long_tag(const struct tiff_file *file, uint32_t tag, uint32_t absent)
{
    uint32_t value;
    return TIFFGetField(file->library, tag, &value) && value ? value : absent;
}

int tiff_open(struct tiff_file *file, const struct input_file *input, struct error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_handlers);
    *file = (struct tiff_file){.input = input};
    errno = 0;
    /* "m" is for no mapping. Nothing is written, but libtiff wants a function for it. */
    file->library =
        TIFFClientOpen("TIFF", "rm", file, read_bytes, read_bytes, seek, leave_open, size_of, NULL, NULL);
    if (tiff_check(file, file->library != NULL, err))
        return err->code;
    file->is_float = short_tag(file, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT) == SAMPLEFORMAT_IEEEFP;
    return PARITY_OK;
}

void tiff_close(struct tiff_file *file)
{
    if (file->library)
        TIFFClose(file->library);
}

static int read_sample_type(struct tiff_file *file, struct error *err)
{
    uint16_t format = short_tag(file, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
    bool is_unsigned = format == SAMPLEFORMAT_UINT || format == SAMPLEFORMAT_VOID;
    uint16_t bits = file->bits = short_tag(file, TIFFTAG_BITSPERSAMPLE, 1);
    if (file->is_float ? bits == 16 || bits == 32 || bits == 64 : is_unsigned && bits >= 1 && bits <= 16)
        return PARITY_OK;
    return error_set(err, PARITY_EFORMAT,
                     "the TIFF holds %u-bit %s, which are not read; save it with 8 or 16 bits, or as float",
                     bits,
                     file->is_float               ? "floats"
                     : is_unsigned                ? "integers"
                     : format == SAMPLEFORMAT_INT ? "signed integers"
                                                  : "complex numbers");
}

static const char *colour_model_name(uint16_t photometric)
{
    switch (photometric) {
    case PHOTOMETRIC_MINISWHITE:
        return "floats with 0 for white";
    case PHOTOMETRIC_PALETTE:
        return "floats with a palette";
    case PHOTOMETRIC_SEPARATED:
        return "CMYK";
    case PHOTOMETRIC_YCBCR:
        return "YCbCr";
    case PHOTOMETRIC_CIELAB:
    case PHOTOMETRIC_ICCLAB:
    case PHOTOMETRIC_ITULAB:
        return "CIELAB";
    case PHOTOMETRIC_LOGL:
    case PHOTOMETRIC_LOGLUV:
        return "LogLuv";
    default:
        return "neither RGB nor grey";
    }
}

static int read_colour_model(struct tiff_file *file, struct error *err)
{
    uint16_t model = short_tag(file, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    if (model == PHOTOMETRIC_YCBCR && short_tag(file, TIFFTAG_COMPRESSION, 0) == COMPRESSION_JPEG &&
        !file->in_planes && TIFFSetField(file->library, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB))
        model = PHOTOMETRIC_RGB;
    file->photometric = model;
    bool is_for_integers = model == PHOTOMETRIC_MINISWHITE || model == PHOTOMETRIC_PALETTE;
    if (model == PHOTOMETRIC_RGB || model == PHOTOMETRIC_MINISBLACK || (is_for_integers && !file->is_float))
        return PARITY_OK;
    return error_set(err, PARITY_EFORMAT,
                     "the TIFF's colours are %s, and are not read; save it as RGB or grey",
                     colour_model_name(model));
}

/* Many writers do not say what their extra samples are, and some call all but the first of R, G and B extra.
 */
static int read_channels(struct tiff_file *file, struct error *err)
{
    uint16_t extra_count = 0, *extras = NULL;
    file->samples = short_tag(file, TIFFTAG_SAMPLESPERPIXEL, 1);
    if (file->samples > PARITY_CHANNELS_MAX)
        return error_set(err, PARITY_ELIMIT, "the TIFF has %u channels, past the limit of %u", file->samples,
                         PARITY_CHANNELS_MAX);
    TIFFGetField(file->library, TIFFTAG_EXTRASAMPLES, &extra_count, &extras);
    file->alpha = -1;
    for (int i = extra_count - 1; i >= 0; i--)
        if (extras[i] != EXTRASAMPLE_UNSPECIFIED && file->samples - extra_count + i > 0)
            file->alpha = file->samples - extra_count + i;
    unsigned before_alpha = (unsigned)(file->alpha < 0 ? file->samples : file->alpha);
    if (file->photometric == PHOTOMETRIC_RGB && before_alpha < PLANE_CHANNELS)
        return error_set(err, PARITY_EFORMAT, "the TIFF is damaged: it is RGB, with %u colours",
                         before_alpha);
    bool may_be_rgb = file->photometric == PHOTOMETRIC_RGB || file->photometric == PHOTOMETRIC_MINISBLACK;
    file->colours = may_be_rgb && before_alpha >= PLANE_CHANNELS ? PLANE_CHANNELS : 1;
    if (file->alpha < 0 && file->samples == file->colours + 1)
        file->alpha = file->colours;
    return PARITY_OK;
}

static int64_t offset_in_frame(const struct tiff_file *file, uint32_t position_tag, uint32_t resolution_tag)
{
    float position = 0, resolution = 1;
    TIFFGetField(file->library, position_tag, &position);
    TIFFGetField(file->library, resolution_tag, &resolution);
    return llround(fmin(fmax((double)position * resolution, 0), UINT32_MAX));
}

/* RenderMan and OpenImageIO record the frame of a cropped picture in tags of Pixar's. */
static int read_windows(struct tiff_file *file, struct error *err)
{
    struct window *data = &file->data;
    *data =
        (struct window){0, 0, long_tag(file, TIFFTAG_IMAGEWIDTH, 0), long_tag(file, TIFFTAG_IMAGELENGTH, 0)};
    file->frame_width = long_tag(file, TIFFTAG_PIXAR_IMAGEFULLWIDTH, data->width);
    file->frame_height = long_tag(file, TIFFTAG_PIXAR_IMAGEFULLLENGTH, data->height);
    if (file->frame_width != data->width || file->frame_height != data->height) {
        data->x = offset_in_frame(file, TIFFTAG_XPOSITION, TIFFTAG_XRESOLUTION);
        data->y = offset_in_frame(file, TIFFTAG_YPOSITION, TIFFTAG_YRESOLUTION);
    }
    file->orientation = short_tag(file, TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT);
    if (long_tag(file, TIFFTAG_IMAGEDEPTH, 1) > 1)
        return error_set(err, PARITY_EFORMAT, "the TIFF is a volume, not a picture");
    return check_picture_size(data->width, data->height, err)
               ? err->code
               : check_picture_size(file->frame_width, file->frame_height, err);
}

static int find_compression(const struct tiff_file *file, const struct compression **found, struct error *err)
{
    uint16_t code = short_tag(file, TIFFTAG_COMPRESSION, COMPRESSION_NONE);
    for (*found = compressions; *found < compressions + COUNT_OF(compressions); ++*found)
        if ((*found)->code == code && TIFFIsCODECConfigured(code))
            return PARITY_OK;
    const TIFFCodec *codec = TIFFFindCODEC(code);
    return error_set(err, PARITY_EFORMAT,
                     "the TIFF's compression, %s (%u), is not read; save it with ZIP, LZW or none",
                     codec ? codec->name : "an unknown one", code);
}

static int read_chunks(struct tiff_file *file, double best_ratio, struct error *err)
{
    uint32_t width = file->data.width, height = file->data.height;
    file->is_tiled = TIFFIsTiled(file->library);
    file->chunk_width = file->is_tiled ? long_tag(file, TIFFTAG_TILEWIDTH, 0) : width;
    file->chunk_height = file->is_tiled ? long_tag(file, TIFFTAG_TILELENGTH, 0)
                                        : MIN(long_tag(file, TIFFTAG_ROWSPERSTRIP, height), height);
    if (check_picture_size(file->chunk_width, file->chunk_height, err))
        return error_prefix(err, "the TIFF's tiles");
    file->row_bytes =
        divide_up((size_t)file->chunk_width * (file->in_planes ? 1 : file->samples) * file->bits, 8);

    size_t tile_values =
        (size_t)file->chunk_width * file->chunk_height * (file->in_planes ? 1 : file->samples);
    double values = file->is_tiled ? (double)tile_values * TIFFNumberOfTiles(file->library)
                                   : (double)width * height * file->samples;
    if (values * file->bits / 8 > (double)file->input->size * best_ratio)
        return error_set(err, PARITY_EFORMAT,
                         "the TIFF is truncated or damaged: %zu bytes cannot hold %ux%u pixels",
                         file->input->size, MAX(width, file->chunk_width), MAX(height, file->chunk_height));
    if (MAX(values, (double)file->frame_width * file->frame_height * file->samples) > LIMIT_FILE_VALUES)
        return error_set(err, PARITY_ELIMIT, "%u channels of %ux%u pixels are more than 2^31 values",
                         file->samples, file->frame_width, file->frame_height);
    return PARITY_OK;
}

int tiff_read_tags(struct tiff_file *file, struct error *err)
{
    const struct compression *compression;
    file->in_planes = short_tag(file, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG) == PLANARCONFIG_SEPARATE;
    if (read_colour_model(file, err) || read_sample_type(file, err) || read_channels(file, err) ||
        read_windows(file, err) || find_compression(file, &compression, err))
        return err->code;
    file->lossy = compression->lossy;
    return read_chunks(file, compression->best_ratio, err);
}
