#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>
#include <ImfInputPart.h>
#include <ImfIntAttribute.h>
#include <ImfMultiPartInputFile.h>
#include <ImfOutputFile.h>
#include <ImfPartType.h>
#include <ImfRgbaFile.h>
#include <ImfStandardAttributes.h>
#include <ImfStdIO.h>
#include <ImfThreading.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "image/exr_header.h"
#include "base/parity_types.h"

extern "C" {
#include "base/atomic_file.h"
#include "base/thread_pool.h"
#include "base/util.h"
#include "image/exr.h"
#include "image/exr_layers.h"
}

namespace
{

using Imath::Box2i;

/* Rows decoded at once: the tallest block of any compression. */
constexpr int STRIP_ROWS = 256;
/* Threads take a band of rows each. Few blocks are taller than this, so few are decoded twice. */
constexpr size_t BAND_UNIT_ROWS = 32;
constexpr size_t PIXELS_WORTH_A_THREAD = 1 << 15;
constexpr size_t MOST_THREADS = 8;
constexpr size_t RGBA = 4;
constexpr const char *SAMPLES_ATTRIBUTE = "samplesPerPixel";
constexpr const char *COLOUR_ATTRIBUTE = "colorInteropID";

/* Fills RGBA floats for a strip of the data window. */
using StripReader = std::function<void(const Box2i &strip, float *rgba)>;

void set_up_library()
{
    Imf::staticInitialize();
    /* Else its pool of no threads is made in mid-read, where a failed allocation hangs. */
    Imf::globalThreadCount();
}

/* Runs a step that calls OpenEXR, and turns what that throws into an error. */
template <typename Step> int guarded(int code, const char *problem, error *err, Step step)
{
    errno = 0;
    try {
        set_up_library();
        return step();
    } catch (const std::bad_alloc &) {
        return error_no_memory(err);
    } catch (const std::exception &failure) {
        /* OpenEXR and zlib pass many a failed allocation on as bad data. */
        if (errno == ENOMEM)
            return error_no_memory(err);
        char cause[sizeof err->message / 2];
        copy_printable(cause, sizeof cause, failure.what());
        return error_set(err, code, "%s (%s)", problem, cause);
    }
}

template <typename Step> int guarded_read(error *err, Step step)
{
    return guarded(PARITY_EFORMAT, "the EXR is truncated or damaged", err, step);
}

/* OpenEXR reads on after a block has failed, and its own stream would clear the errno that says why. */
struct Stream : Imf::StdIFStream {
    explicit Stream(const char *path) : StdIFStream(path)
    {
    }

    bool read(char *bytes, int count) override
    {
        const int before = errno;
        const bool more = StdIFStream::read(bytes, count);
        errno = before;
        return more;
    }

    /* Called from OpenEXR 3.3 on, which without it fills what a truncated file lacks with zeros. */
    int64_t size()
    {
        return int64_t(std::filesystem::file_size(fileName()));
    }
};

template <typename File> struct Opened {
    Stream stream;
    File file;

    template <typename... Options>
    explicit Opened(const char *path, Options... options) : stream(path), file(stream, options...)
    {
    }
};

/* With no threads, and no mending of an unfinished file. */
Opened<Imf::MultiPartInputFile> open_parts(const char *path)
{
    return Opened<Imf::MultiPartInputFile>(path, 0, false);
}

std::vector<exr_channel> list_channels(const Imf::MultiPartInputFile &file)
{
    std::vector<exr_channel> channels;
    for (int part = 0; part < file.parts(); part++) {
        const Imf::Header &header = file.header(part);
        for (auto channel = header.channels().begin(); channel != header.channels().end(); ++channel)
            channels.push_back({part, file.parts() > 1 ? header.name().c_str() : "", channel.name(),
                                header.hasType() && Imf::isDeepData(header.type())});
    }
    return channels;
}

/* Cycles records a count for each view layer. A layer of none, such as the composite, has their common count.
 */
uint64_t recorded_samples(const Imf::Header &header, const std::string &layer)
{
    const std::string before = "cycles.", after = ".samples";
    if (const auto *count = header.findTypedAttribute<Imf::IntAttribute>(SAMPLES_ATTRIBUTE))
        return uint64_t(std::max(count->value(), 0));
    std::set<uint64_t> counts;
    std::map<std::string, uint64_t> owners;
    for (auto attribute = header.begin(); attribute != header.end(); ++attribute) {
        const std::string name = attribute.name();
        const auto *text = header.findTypedAttribute<Imf::StringAttribute>(name);
        if (!text || name.size() <= before.size() + after.size() || name.rfind(before, 0) != 0 ||
            name.substr(name.size() - after.size()) != after)
            continue;
        uint64_t count = uint64_t(std::max(strtoll(text->value().c_str(), nullptr, 10), 0LL));
        const std::string view_layer = name.substr(before.size(), name.size() - before.size() - after.size());
        if (layer.rfind(view_layer + ".", 0) == 0)
            owners[view_layer] = count;
        counts.insert(count);
    }
    /* "A" and "A.001" may both match; the longer sorts last. */
    if (!owners.empty())
        return owners.rbegin()->second;
    return counts.size() == 1 ? *counts.begin() : 0;
}

const char *lossy_name(const Imf::Header &header, const exr_layer &layer)
{
    if (layer.kind == LAYER_LUMINANCE_CHROMA)
        return "luminance/chroma";
    Imf::PixelType type = header.channels()[layer.channels[ROLE_RED]].type;
    switch (header.compression()) {
    case Imf::DWAA_COMPRESSION:
        return "DWAA";
    case Imf::DWAB_COMPRESSION:
        return "DWAB";
    case Imf::B44_COMPRESSION:
        return type == Imf::HALF ? "B44" : nullptr;
    case Imf::B44A_COMPRESSION:
        return type == Imf::HALF ? "B44A" : nullptr;
    case Imf::PXR24_COMPRESSION:
        return type == Imf::FLOAT ? "PXR24" : nullptr;
    default:
        return nullptr;
    }
}

const char *colour_id(const Imf::Header &header)
{
    const auto *aces = header.findTypedAttribute<Imf::IntAttribute>("acesImageContainerFlag");
    const auto *id = header.findTypedAttribute<Imf::StringAttribute>(COLOUR_ATTRIBUTE);
    return aces && aces->value() == 1 ? COLOUR_ID_ACES : id ? id->value().c_str() : "";
}

colour_label colour_of(const Imf::MultiPartInputFile &file, const exr_layer &layer)
{
    const Imf::Header &header = file.header(layer.part);
    const char *id = colour_id(header);
    if (layer.kind == LAYER_XYZ && strcmp(id, COLOUR_ID_DATA) != 0)
        id = COLOUR_ID_XYZ;
    /* The colour parts of a file share one space, which a writer may name only once. */
    for (int part = 0; !*id && part < file.parts(); part++)
        if (strcmp(colour_id(file.header(part)), COLOUR_ID_DATA) != 0)
            id = colour_id(file.header(part));
    if (!Imf::hasChromaticities(header))
        return colour_label_from(id, nullptr);
    const auto &[red, green, blue, white] = Imf::chromaticities(header);
    const float xy[] = {red.x, red.y, green.x, green.y, blue.x, blue.y, white.x, white.y};
    return colour_label_from(id, xy);
}

void describe(const Imf::MultiPartInputFile &file, const exr_layer &layer, picture *out)
{
    const Imf::Header &header = file.header(layer.part);
    const Box2i &data = header.dataWindow(), &display = header.displayWindow();
    out->width = uint32_t(width_of(display));
    out->height = uint32_t(height_of(display));
    out->data = {int64_t(data.min.x) - display.min.x, int64_t(data.min.y) - display.min.y,
                 uint32_t(width_of(data)), uint32_t(height_of(data))};
    out->samples = recorded_samples(header, layer.name);
    if (!out->samples)
        out->samples = recorded_samples(file.header(0), layer.name);
    out->lossy = lossy_name(header, layer);
    out->half = layer.kind == LAYER_LUMINANCE_CHROMA;
    for (size_t role = 0; layer.kind != LAYER_LUMINANCE_CHROMA && role < ROLE_ALPHA; role++) {
        out->half |= header.channels()[layer.channels[role]].type == Imf::HALF;
        out->whole_numbers |= header.channels()[layer.channels[role]].type == Imf::UINT;
    }
    out->colour = colour_of(file, layer);
    out->choice.has_smaller_levels =
        header.hasTileDescription() && header.tileDescription().mode != Imf::ONE_LEVEL;
}

StripReader channel_reader(Imf::MultiPartInputFile &file, const exr_layer &layer, size_t channels)
{
    return [&file, &layer, channels](const Box2i &strip, float *rgba) {
        Imf::FrameBuffer buffer;
        for (size_t role = 0; role < channels; role++)
            if (!buffer.findSlice(layer.channels[role]))
                buffer.insert(layer.channels[role],
                              Imf::Slice::Make(Imf::FLOAT, rgba + role, strip, RGBA * sizeof(float)));
        Imf::InputPart part(file, layer.part);
        part.setFrameBuffer(buffer);
        part.readPixels(strip.min.y, strip.max.y);
        if (layer.channels[ROLE_RED] == layer.channels[ROLE_GREEN])
            for (size_t i = 0; i < width_of(strip) * height_of(strip) * RGBA; i += RGBA)
                rgba[i + 1] = rgba[i + 2] = rgba[i];
    };
}

/* Only RgbaInputFile rebuilds subsampled chroma. It works in half floats, as such files do. */
StripReader chroma_reader(const char *path, const exr_layer &layer)
{
    auto opened = std::make_shared<Opened<Imf::RgbaInputFile>>(
        path, std::string(layer.channels[ROLE_LUMINANCE], layer.prefix_length));
    return [opened](const Box2i &strip, float *rgba) {
        std::vector<Imf::Rgba> row(width_of(strip));
        opened->file.setFrameBuffer(Imf::ComputeBasePointer(row.data(), Imath::V2i(strip.min.x, 0), 0), 1, 0);
        for (int y = strip.min.y; y <= strip.max.y; y++) {
            opened->file.readPixels(y);
            for (const Imf::Rgba &pixel : row)
                for (float value : {pixel.r, pixel.g, pixel.b, pixel.a})
                    *rgba++ = value;
        }
    };
}

void copy_visible(const float *rgba, const Box2i &strip, const Box2i &display, size_t channels, float *pixels)
{
    int left = std::max(strip.min.x, display.min.x), right = std::min(strip.max.x, display.max.x);
    for (int y = std::max(strip.min.y, display.min.y); y <= std::min(strip.max.y, display.max.y); y++) {
        const float *from = rgba + size_t(y - strip.min.y) * width_of(strip) * RGBA;
        float *to = pixels + size_t(y - display.min.y) * width_of(display) * channels;
        for (int x = left; x <= right; x++)
            for (size_t channel = 0; channel < channels; channel++)
                to[size_t(x - display.min.x) * channels + channel] =
                    from[size_t(x - strip.min.x) * RGBA + channel];
    }
}

struct Band {
    Box2i rows;
    error err;
};

/* One picture being decoded. OpenEXR's own threads are not used: it crashes if one cannot be started. */
struct Decoding {
    const char *path;
    Imf::MultiPartInputFile &file;
    const exr_layer &layer;
    size_t channels;
    float *pixels;
    std::vector<Band> bands;
};

int read_band(const Decoding &decoding, Imf::MultiPartInputFile &file, const Box2i &rows, error *err)
{
    const exr_layer &layer = decoding.layer;
    const Imf::Header &header = decoding.file.header(layer.part);
    if (file.parts() <= layer.part || file.header(layer.part).dataWindow() != header.dataWindow())
        return error_set(err, PARITY_EIO, "the file changed while it was being read");
    const StripReader read_strip = layer.kind == LAYER_LUMINANCE_CHROMA
                                       ? chroma_reader(decoding.path, layer)
                                       : channel_reader(file, layer, decoding.channels);
    std::unique_ptr<float[]> rgba(
        new float[width_of(rows) * std::min<size_t>(height_of(rows), STRIP_ROWS) * RGBA]);
    for (int top = rows.min.y; top <= rows.max.y; top += STRIP_ROWS) {
        const Box2i strip({rows.min.x, top}, {rows.max.x, std::min(top + STRIP_ROWS - 1, rows.max.y)});
        read_strip(strip, rgba.get());
        copy_visible(rgba.get(), strip, header.displayWindow(), decoding.channels, decoding.pixels);
    }
    return PARITY_OK;
}

void decode_band(void *context, size_t number)
{
    Decoding &decoding = *static_cast<Decoding *>(context);
    Band &band = decoding.bands[number];
    band.err.code = guarded_read(&band.err, [&] {
        if (number == 0)
            return read_band(decoding, decoding.file, band.rows, &band.err);
        /* An open file serves one thread at a time. */
        auto own = open_parts(decoding.path);
        return read_band(decoding, own.file, band.rows, &band.err);
    });
}

std::vector<Band> split_into_bands(const Box2i &data)
{
    const size_t worthwhile = width_of(data) * height_of(data) / PIXELS_WORTH_A_THREAD;
    const size_t threads =
        std::clamp<size_t>(worthwhile, 1, std::min<size_t>(available_cpus(), MOST_THREADS));
    const int rows = int(divide_up(height_of(data), threads * BAND_UNIT_ROWS) * BAND_UNIT_ROWS);
    std::vector<Band> bands;
    for (int top = data.min.y; top <= data.max.y; top += rows)
        bands.push_back({Box2i({data.min.x, top}, {data.max.x, std::min(top + rows - 1, data.max.y)}), {}});
    return bands;
}

/* The display window, black where there is no data. */
int read_pixels(const char *path, Imf::MultiPartInputFile &file, const exr_layer &layer, size_t channels,
                picture *out, error *err)
{
    Decoding decoding{path,     file,    layer,
                      channels, nullptr, split_into_bands(file.header(layer.part).dataWindow())};
    decoding.pixels =
        static_cast<float *>(calloc(size_t(out->width) * out->height, channels * sizeof(float)));
    if (!decoding.pixels)
        return error_no_memory(err);
    thread_pool *pool = thread_pool_create(unsigned(decoding.bands.size()));
    parallel_for(pool, decoding.bands.size(), decode_band, &decoding);
    thread_pool_destroy(pool);
    for (const Band &band : decoding.bands) {
        if (band.err.code) {
            free(decoding.pixels);
            return (*err = band.err).code;
        }
    }
    out->rgb = decoding.pixels;
    return PARITY_OK;
}

int check_readable(const Imf::MultiPartInputFile &file, const exr_layer &layer, size_t file_bytes, error *err)
{
    const Imf::Header &header = file.header(layer.part);
    if (header.hasType() && !Imf::isSupportedType(header.type()))
        return error_set(err, PARITY_EVERSION,
                         "its picture is in a newer kind of part than scanlines or tiles");
    if (!file.partComplete(layer.part))
        return error_set(err, PARITY_EFORMAT,
                         "the EXR is incomplete or truncated; has the renderer finished writing it?");
    if (!exr_can_hold(header, file_bytes))
        return error_set(err, PARITY_EFORMAT,
                         "the EXR is truncated or damaged: %zu bytes cannot hold %zux%zu pixels", file_bytes,
                         width_of(header.dataWindow()), height_of(header.dataWindow()));
    if (layer.kind == LAYER_LUMINANCE_CHROMA)
        return layer.part == 0 ? PARITY_OK
                               : error_set(err, PARITY_EFORMAT,
                                           "luminance and chroma can be read only from an EXR's first part");
    for (size_t role = 0; role < ROLE_ALPHA; role++) {
        const Imf::Channel &channel = header.channels()[layer.channels[role]];
        if (channel.xSampling != 1 || channel.ySampling != 1)
            return error_set(err, PARITY_EFORMAT,
                             "its channels are subsampled; save them at full resolution");
    }
    return PARITY_OK;
}

int read_or_throw(const input_file &input, const char *wanted, picture *out, unsigned *channels, error *err)
{
    if (int code = exr_check_headers(input.path, input.size, err))
        return code;
    auto opened = open_parts(input.path);
    Imf::MultiPartInputFile &file = opened.file;
    const std::vector<exr_channel> all = list_channels(file);
    exr_layer layer;
    if (exr_choose_layer(all.data(), all.size(), wanted, &layer, err) ||
        check_readable(file, layer, input.size, err) ||
        exr_describe_choice(all.data(), all.size(), &layer, channels != nullptr, &out->choice, err))
        return err->code;
    unsigned count = channels && layer.channels[ROLE_ALPHA] ? 4 : 3;
    if (channels)
        *channels = count;
    describe(file, layer, out);
    return read_pixels(input.path, file, layer, count, out, err);
}

std::string encode(const picture &mean, const float *variance)
{
    Imf::Header header(int(mean.width), int(mean.height));
    if (*colour_label_id(&mean.colour))
        header.insert(COLOUR_ATTRIBUTE, Imf::StringAttribute(colour_label_id(&mean.colour)));
    if (mean.colour.has_chromaticities) {
        const float *xy = mean.colour.chromaticities;
        Imf::addChromaticities(header, {{xy[0], xy[1]}, {xy[2], xy[3]}, {xy[4], xy[5]}, {xy[6], xy[7]}});
    }
    if (mean.samples > 0 && mean.samples <= INT_MAX)
        header.insert(SAMPLES_ATTRIBUTE, Imf::IntAttribute(int(mean.samples)));
    Imf::FrameBuffer buffer;
    auto add_layer = [&](const std::string &prefix, const float *rgb) {
        for (const char *channel : {"R", "G", "B"}) {
            header.channels().insert(prefix + channel, Imf::Channel(Imf::FLOAT));
            buffer.insert(prefix + channel,
                          Imf::Slice::Make(Imf::FLOAT, rgb++, header.dataWindow(), 3 * sizeof(float)));
        }
    };
    add_layer("", mean.rgb);
    if (variance)
        add_layer("variance.", variance);

    /* In memory, because OutputFile finishes in its destructor, which would hide a full disk. */
    Imf::StdOSStream stream;
    {
        Imf::OutputFile file(stream, header);
        file.setFrameBuffer(buffer);
        file.writePixels(int(mean.height));
    }
    return stream.str();
}

} // namespace

int exr_read(const input_file *file, const char *layer, picture *picture, unsigned *channels, error *err)
{
    return guarded_read(err, [&] { return read_or_throw(*file, layer, picture, channels, err); });
}

int picture_write_exr(const char *path, const picture *mean, const float *variance, error *err)
{
    return guarded(PARITY_EIO, "cannot encode an EXR", err, [&] {
        const std::string bytes = encode(*mean, variance);
        return atomic_file_write(path, bytes.data(), bytes.size(), err);
    });
}
