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
#include <cstring>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "parity.h"

extern "C" {
#include "base/atomic_file.h"
#include "base/names.h"
#include "base/stated_limits.h"
#include "base/thread_pool.h"
#include "image/exr.h"
#include "image/exr_layers.h"
}

namespace
{

using Imath::Box2i;

/* Rows decoded at once: the tallest block of any compression. */
constexpr int STRIP_ROWS = 256;
constexpr unsigned MOST_THREADS = 8;
constexpr size_t RGBA = 4;
constexpr const char *SAMPLES_ATTRIBUTE = "samplesPerPixel";

/* Fills RGBA floats for a strip of the data window. */
using StripReader = std::function<void(const Box2i &strip, float *rgba)>;

void set_up_library()
{
    static std::once_flag once;
    std::call_once(once, [] {
        Imf::Header::setMaxImageSize(LIMIT_SIDE, LIMIT_SIDE);
        Imf::Header::setMaxTileSize(LIMIT_SIDE, LIMIT_SIDE);
        Imf::setGlobalThreadCount(int(std::min(available_cpus(), MOST_THREADS)));
    });
}

size_t width_of(const Box2i &box)
{
    return size_t(int64_t(box.max.x) - box.min.x + 1);
}

size_t height_of(const Box2i &box)
{
    return size_t(int64_t(box.max.y) - box.min.y + 1);
}

int choose_layer(const Imf::MultiPartInputFile &file, const char *wanted, exr_layer *layer, error *err)
{
    std::vector<exr_channel> channels;
    for (int part = 0; part < file.parts(); part++) {
        const Imf::Header &header = file.header(part);
        if (header.hasType() && Imf::isDeepData(header.type()))
            continue;
        for (auto channel = header.channels().begin(); channel != header.channels().end(); ++channel)
            channels.push_back({part, file.parts() > 1 ? header.name().c_str() : "", channel.name()});
    }
    if (channels.empty() && file.header(0).hasType() && Imf::isDeepData(file.header(0).type()))
        return error_set(err, PARITY_EFORMAT,
                         "it is a deep EXR, with a list of samples in each pixel; flatten it first");
    return exr_choose_layer(channels.data(), channels.size(), wanted, layer, err);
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

void describe(const Imf::MultiPartInputFile &file, const exr_layer &layer, picture *out)
{
    const Imf::Header &header = file.header(layer.part);
    out->width = uint32_t(width_of(header.displayWindow()));
    out->height = uint32_t(height_of(header.displayWindow()));
    out->samples = recorded_samples(header, layer.name);
    if (!out->samples)
        out->samples = recorded_samples(file.header(0), layer.name);
    out->lossy = lossy_name(header, layer);
    const auto primaries =
        Imf::hasChromaticities(header) ? Imf::chromaticities(header) : Imf::Chromaticities();
    float *coordinate = out->chromaticities;
    for (const auto &point : {primaries.red, primaries.green, primaries.blue, primaries.white}) {
        *coordinate++ = point.x;
        *coordinate++ = point.y;
    }
    out->has_chromaticities = true;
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
    auto file = std::make_shared<Imf::RgbaInputFile>(
        path, std::string(layer.channels[ROLE_LUMINANCE], layer.prefix_length));
    return [file](const Box2i &strip, float *rgba) {
        std::vector<Imf::Rgba> row(width_of(strip));
        file->setFrameBuffer(Imf::ComputeBasePointer(row.data(), Imath::V2i(strip.min.x, 0), 0), 1, 0);
        for (int y = strip.min.y; y <= strip.max.y; y++) {
            file->readPixels(y);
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

/* The display window, black where there is no data. The caller frees it. */
float *read_display_window(const Imf::Header &header, const StripReader &read_strip, size_t channels)
{
    const Box2i &data = header.dataWindow(), &display = header.displayWindow();
    std::unique_ptr<float[]> rgba(
        new float[width_of(data) * std::min<size_t>(height_of(data), STRIP_ROWS) * RGBA]);
    std::unique_ptr<float, void (*)(void *)> pixels(nullptr, free);
    for (int top = data.min.y; top <= data.max.y; top += STRIP_ROWS) {
        const Box2i strip({data.min.x, top}, {data.max.x, std::min(top + STRIP_ROWS - 1, data.max.y)});
        read_strip(strip, rgba.get());
        /* Only now, so that a header which lies about its size is found out first. */
        if (!pixels)
            pixels.reset(static_cast<float *>(
                calloc(width_of(display) * height_of(display), channels * sizeof(float))));
        if (!pixels)
            throw std::bad_alloc();
        copy_visible(rgba.get(), strip, display, channels, pixels.get());
    }
    return pixels.release();
}

int read_or_throw(const char *path, const char *wanted, picture *out, unsigned *channels, error *err)
{
    Imf::MultiPartInputFile file(path, Imf::globalThreadCount(), false);
    exr_layer layer;
    if (int code = choose_layer(file, wanted, &layer, err))
        return code;
    const Imf::Header &header = file.header(layer.part);
    for (const Box2i &window : {header.displayWindow(), header.dataWindow()})
        if (int code = check_picture_size(width_of(window), height_of(window), err))
            return code;
    if (!file.partComplete(layer.part))
        return error_set(err, PARITY_EFORMAT, "the EXR is incomplete; has the renderer finished writing it?");
    bool chroma = layer.kind == LAYER_LUMINANCE_CHROMA;
    if (chroma && layer.part != 0)
        return error_set(err, PARITY_EFORMAT,
                         "luminance and chroma can be read only from an EXR's first part");

    unsigned count = channels && layer.channels[ROLE_ALPHA] ? 4 : 3;
    if (channels)
        *channels = count;
    describe(file, layer, out);
    out->rgb = read_display_window(
        header, chroma ? chroma_reader(path, layer) : channel_reader(file, layer, count), count);
    return PARITY_OK;
}

std::string encode(const picture &mean, const float *variance)
{
    Imf::Header header(int(mean.width), int(mean.height));
    if (mean.has_chromaticities) {
        const float *xy = mean.chromaticities;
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

int exr_read(const char *path, const char *layer, picture *picture, unsigned *channels, error *err)
try {
    set_up_library();
    return read_or_throw(path, layer, picture, channels, err);
} catch (const std::bad_alloc &) {
    return error_no_memory(err);
} catch (const std::exception &failure) {
    return error_set(err, PARITY_EFORMAT, "the EXR is truncated, damaged or too large (%s)", failure.what());
}

int picture_write_exr(const char *path, const picture *mean, const float *variance, error *err)
try {
    set_up_library();
    const std::string bytes = encode(*mean, variance);
    return atomic_file_write(path, bytes.data(), bytes.size(), err);
} catch (const std::exception &failure) {
    return error_set(err, PARITY_EIO, "cannot write %s: %s", path, failure.what());
}
