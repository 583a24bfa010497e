#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfIntAttribute.h>
#include <ImfOutputFile.h>
#include <ImfStandardAttributes.h>

#include "image/exr_library.h"

extern "C" {
#include "base/atomic_file.h"
}

namespace
{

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
    add_layer("", mean.values);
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

int picture_write_exr(const char *path, const picture *mean, const float *variance, error *err)
{
    return guarded(PARITY_EIO, "cannot encode an EXR", err, [&] {
        const std::string bytes = encode(*mean, variance);
        return atomic_file_write(path, bytes.data(), bytes.size(), err);
    });
}
