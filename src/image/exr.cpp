#include <ImfChannelList.h>
#include <ImfIntAttribute.h>
#include <ImfPartType.h>
#include <ImfStandardAttributes.h>

#include <algorithm>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "image/exr_header.h"
#include "image/exr_pixels.h"

extern "C" {
#include "image/exr_groups.h"
}

namespace
{

using Imath::Box2i;
using Floats = std::unique_ptr<float, void (*)(void *)>;

Floats black_values(size_t count)
{
    Floats values(static_cast<float *>(calloc(count, sizeof(float))), free);
    if (!values)
        throw std::bad_alloc();
    return values;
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

const char *lossy_name(const Imf::Header &header, const exr_group &layer)
{
    if (layer.kind == GROUP_LUMINANCE_CHROMA)
        return "luminance/chroma";
    Imf::PixelType type = header.channels()[layer.channels[ROLE_RED]->name].type;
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

colour_label colour_of(const Imf::MultiPartInputFile &file, const exr_group &layer)
{
    const Imf::Header &header = file.header(layer.part);
    const char *id = colour_id(header);
    if (layer.kind == GROUP_XYZ && strcmp(id, COLOUR_ID_DATA) != 0)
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

void describe(const Imf::MultiPartInputFile &file, const exr_group &layer, picture *out)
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
    out->half = layer.kind == GROUP_LUMINANCE_CHROMA;
    for (size_t role = 0; layer.kind != GROUP_LUMINANCE_CHROMA && role < ROLE_ALPHA; role++) {
        out->half |= header.channels()[layer.channels[role]->name].type == Imf::HALF;
        out->whole_numbers |= header.channels()[layer.channels[role]->name].type == Imf::UINT;
    }
    out->colour = colour_of(file, layer);
    out->choice.has_smaller_levels =
        header.hasTileDescription() && header.tileDescription().mode != Imf::ONE_LEVEL;
}

int check_readable(const Imf::MultiPartInputFile &file, const exr_group &layer, size_t file_bytes, error *err)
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
    if (layer.kind == GROUP_LUMINANCE_CHROMA)
        return layer.part == 0 ? PARITY_OK
                               : error_set(err, PARITY_EFORMAT,
                                           "luminance and chroma can be read only from an EXR's first part");
    for (size_t role = 0; role < ROLE_ALPHA; role++) {
        const Imf::Channel &channel = header.channels()[layer.channels[role]->name];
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
    exr_group layer;
    if (exr_choose_picture(all.data(), all.size(), wanted, &layer, err) ||
        check_readable(file, layer, input.size, err) ||
        exr_describe_choice(all.data(), all.size(), &layer, channels != nullptr, &out->choice, err))
        return err->code;
    unsigned count = channels && layer.channels[ROLE_ALPHA] ? 4 : 3;
    if (channels)
        *channels = count;
    describe(file, layer, out);
    Floats values = black_values(size_t(out->width) * out->height * count);
    std::vector<Transfer> transfers;
    const bool chroma = layer.kind == GROUP_LUMINANCE_CHROMA;
    for (size_t role = 0; role < count; role++) {
        const bool rebuilt = chroma && role != ROLE_ALPHA;
        transfers.push_back({layer.part, layer.channels[rebuilt ? size_t(ROLE_LUMINANCE) : role]->name,
                             values.get() + role, count, rebuilt ? int(role) : AS_STORED});
    }
    if (exr_read_pixels(input.path, file, transfers, err))
        return err->code;
    out->values = values.release();
    return PARITY_OK;
}

} // namespace

int exr_read(const input_file *file, const char *layer, picture *picture, unsigned *channels, error *err)
{
    return guarded_read(err, [&] { return read_or_throw(*file, layer, picture, channels, err); });
}
