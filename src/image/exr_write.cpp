#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfIntAttribute.h>
#include <ImfOpaqueAttribute.h>
#include <ImfOutputFile.h>
#include <ImfStandardAttributes.h>

#include "image/exr_library.h"

extern "C" {
#include "base/atomic_file.h"
#include "image/exr_layers.h"
}

namespace
{

Imf::Header header_of(const picture &mean)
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
    if (mean.exported.history[0])
        header.insert(HISTORY_ATTRIBUTE, Imf::StringAttribute(mean.exported.history));
    return header;
}

void add_spread(Imf::Header &header, const picture &mean, uint32_t layer, const std::string &first_channel)
{
    const spread &spread = mean.exported.spreads[layer];
    const uint64_t checksum = spread_checksum(mean, layer, spread);
    std::string bytes(reinterpret_cast<const char *>(&checksum), sizeof checksum);
    bytes.append(reinterpret_cast<const char *>(spread.values), spread.count * sizeof(double));
    if (bytes.size() > INT_MAX)
        return;
    Imf::StdISStream stream;
    stream.str(bytes);
    Imf::OpaqueAttribute attribute(SPREAD_TYPE);
    attribute.readValueFrom(stream, int(bytes.size()), 0);
    header.insert(SPREAD_ATTRIBUTE + first_channel, attribute);
}

void add_channel(Imf::Header &header, Imf::FrameBuffer &buffer, const std::string &name, const float *values,
                 value_place place)
{
    if (header.channels().findChannel(name))
        throw std::runtime_error("two layers would both have the channel " + name);
    header.channels().insert(name, Imf::Channel(Imf::FLOAT));
    buffer.insert(name, Imf::Slice::Make(Imf::FLOAT, values + place.first, header.dataWindow(),
                                         place.stride * sizeof(float)));
}

int add_layer(Imf::Header &header, Imf::FrameBuffer &buffer, const picture &mean, uint32_t index, error *err)
{
    const layers *all = layers_or_plain(mean.layers);
    const layer &layer = all->items[index];
    const bool lone = all->count == 1 && (layer.channels == 1 || layer.channels == PLANE_CHANNELS);
    char names[PARITY_CHANNELS_MAX][EXR_NAME_BYTES];
    if (exr_name_channels(lone ? &plain_layers : all, index, names, err))
        return err->code;
    if (lone && !layers_are_plain(all)) {
        header.insert(LONE_NAME_ATTRIBUTE, Imf::StringAttribute(layer.name));
        header.insert(LONE_WIDTH_ATTRIBUTE, Imf::IntAttribute(int(layer.channels)));
    }
    for (uint32_t c = 0; c < (lone ? PLANE_CHANNELS : layer.channels); c++) {
        const value_place place = picture_place(&mean, index, c % layer.channels);
        add_channel(header, buffer, names[c], mean.values, place);
        if (mean.exported.variance)
            add_channel(header, buffer, std::string(VARIANCE_LAYER ".") + names[c], mean.exported.variance,
                        place);
    }
    if (mean.exported.spreads)
        add_spread(header, mean, index, names[0]);
    return PARITY_OK;
}

int write_or_throw(const char *path, const picture &mean, error *err)
{
    Imf::Header header = header_of(mean);
    Imf::FrameBuffer buffer;
    for (uint32_t i = 0; i < layers_or_plain(mean.layers)->count; i++)
        if (add_layer(header, buffer, mean, i, err))
            return err->code;

    /* In memory, because OutputFile finishes in its destructor, which would hide a full disk. */
    Imf::StdOSStream stream;
    {
        Imf::OutputFile file(stream, header);
        file.setFrameBuffer(buffer);
        file.writePixels(int(mean.height));
    }
    const std::string bytes = stream.str();
    return atomic_file_write(path, bytes.data(), bytes.size(), err);
}

} // namespace

int picture_write_exr(const char *path, const picture *picture, error *err)
{
    return guarded(PARITY_EIO, "cannot encode an EXR", err,
                   [&] { return write_or_throw(path, *picture, err); });
}
