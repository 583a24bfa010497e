#include <ImfChannelList.h>
#include <ImfIntAttribute.h>
#include <ImfOpaqueAttribute.h>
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
#include "base/stated_limits.h"
#include "image/exr_selection.h"
}

namespace
{

using Imath::Box2i;

/* For the picture to own. */
template <typename Value> Value *zeroed(size_t count)
{
    void *memory = calloc(count, sizeof(Value));
    if (!memory)
        throw std::bad_alloc();
    return static_cast<Value *>(memory);
}

/* Black where the file has no data. If it has data everywhere, clearing would only keep the threads waiting.
 */
float *room_for_pixels(const Imf::MultiPartInputFile &file, size_t count)
{
    for (int part = 0; part < file.parts(); part++)
        if (file.header(part).dataWindow() != file.header(part).displayWindow())
            return zeroed<float>(count);
    void *memory = malloc(count * sizeof(float));
    if (!memory)
        throw std::bad_alloc();
    return static_cast<float *>(memory);
}

const char *text_attribute(const Imf::Header &header, const char *name)
{
    const auto *text = header.findTypedAttribute<Imf::StringAttribute>(name);
    return text ? text->value().c_str() : "";
}

bool is_subsampled(const Imf::Channel &channel)
{
    return channel.xSampling != 1 || channel.ySampling != 1;
}

void list_part(const Imf::MultiPartInputFile &file, int part, std::vector<exr_channel> &channels)
{
    const std::string variance = VARIANCE_LAYER ".";
    const Imf::Header &header = file.header(part);
    const Imf::ChannelList &list = header.channels();
    const auto *lone_width = header.findTypedAttribute<Imf::IntAttribute>(LONE_WIDTH_ATTRIBUTE);
    const char *part_name =
        file.parts() > 1 ? header.name().c_str() : text_attribute(header, LONE_NAME_ATTRIBUTE);
    for (auto channel = list.begin(); channel != list.end(); ++channel) {
        const std::string name = channel.name();
        const bool is_variance =
            name.rfind(variance, 0) == 0 && list.findChannel(name.substr(variance.size()));
        const std::string mean = name.substr(is_variance ? variance.size() : 0);
        if (lone_width && lone_width->value() == 1 && (mean == "G" || mean == "B"))
            continue;
        const auto twin = list.find(variance + name);
        channels.push_back({part_name, channel.name(), twin == list.end() ? nullptr : twin.name(), part,
                            is_variance, header.hasType() && Imf::isDeepData(header.type()),
                            channel.channel().type == Imf::UINT, is_subsampled(channel.channel())});
    }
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

const char *lossy_name(const Imf::Header &header, Imf::PixelType type)
{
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
    return aces && aces->value() == 1 ? COLOUR_ID_ACES : text_attribute(header, COLOUR_ATTRIBUTE);
}

colour_label colour_of(const Imf::MultiPartInputFile &file, int own_part, bool is_xyz)
{
    const Imf::Header &header = file.header(own_part);
    const char *id = colour_id(header);
    if (is_xyz && strcmp(id, COLOUR_ID_DATA) != 0)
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

/* Adds what one more layer says of the picture. */
void describe_layer(const Imf::MultiPartInputFile &file, const exr_layer &layer, bool is_first, picture *out)
{
    const Imf::Header &header = file.header(layer.group->part);
    uint64_t samples = recorded_samples(header, layer.name);
    if (!samples)
        samples = recorded_samples(file.header(0), layer.name);
    if (samples && (!out->samples || samples < out->samples))
        out->samples = samples;
    if (is_rebuilt(&layer))
        out->lossy = "luminance/chroma";
    for (uint32_t c = 0; c < layer.width; c++) {
        const Imf::PixelType type = header.channels()[layer.channels[c]->name].type;
        out->lossy = out->lossy ? out->lossy : lossy_name(header, type);
        out->half |= type == Imf::HALF || is_rebuilt(&layer);
        out->whole_numbers |= type == Imf::UINT;
    }
    const bool is_xyz = layer.is_picture && layer.group->kind == GROUP_XYZ && !out->choice.stands_in;
    const colour_label colour = colour_of(file, layer.group->part, is_xyz);
    if (is_first || out->colour.kind == COLOUR_DATA || colour.kind == COLOUR_ENCODED)
        out->colour = colour;
    out->choice.has_smaller_levels |=
        header.hasTileDescription() && header.tileDescription().mode != Imf::ONE_LEVEL;
}

void describe(const Imf::MultiPartInputFile &file, const exr_selection &selection, picture *out)
{
    const exr_layer &main = selection.sources[layers_main(&selection.layers)];
    const Imf::Header &header = file.header(main.group->part);
    const Box2i &data = header.dataWindow(), &display = header.displayWindow();
    out->width = uint32_t(width_of(display));
    out->height = uint32_t(height_of(display));
    out->data = {int64_t(data.min.x) - display.min.x, int64_t(data.min.y) - display.min.y,
                 uint32_t(width_of(data)), uint32_t(height_of(data))};
    describe_layer(file, main, true, out);
    for (uint32_t i = 0; i < selection.layers.count; i++)
        describe_layer(file, selection.sources[i], false, out);
    out->choice.has_alpha = selection.alpha != nullptr;
    copy_printable(out->exported.history, sizeof out->exported.history,
                   text_attribute(header, HISTORY_ATTRIBUTE));
    if (!layers_are_plain(&selection.layers))
        *(out->layers = zeroed<layers>(1)) = selection.layers;
}

int check_readable(const Imf::MultiPartInputFile &file, const exr_layer &layer, bool is_named,
                   size_t file_bytes, error *err)
{
    const int part = layer.group->part;
    const Imf::Header &header = file.header(part);
    if (header.hasType() && !Imf::isSupportedType(header.type()))
        return error_set(err, PARITY_EVERSION,
                         "its picture is in a newer kind of part than scanlines or tiles");
    if (!file.partComplete(part))
        return error_set(err, PARITY_EFORMAT,
                         "the EXR is incomplete or truncated; has the renderer finished writing it?");
    if (!exr_can_hold(header, file_bytes))
        return error_set(err, PARITY_EFORMAT,
                         "the EXR is truncated or damaged: %zu bytes cannot hold %zux%zu pixels", file_bytes,
                         width_of(header.dataWindow()), height_of(header.dataWindow()));
    if (header.displayWindow() != file.header(0).displayWindow())
        return error_set(err, PARITY_EFORMAT, "the EXR is damaged: its parts have different display windows");
    if (is_rebuilt(&layer))
        return part == 0 ? PARITY_OK
                         : error_set(err, PARITY_EFORMAT,
                                     "luminance and chroma can be read only from an EXR's first part");
    for (uint32_t c = 0; !is_named && c < layer.width; c++)
        if (layer.channels[c]->subsampled)
            return error_set(err, PARITY_EFORMAT,
                             "its channels are subsampled; save them at full resolution");
    return PARITY_OK;
}

std::vector<Transfer> list_transfers(const exr_selection &selection, const picture &out)
{
    std::vector<Transfer> transfers;
    for (uint32_t i = 0; i < selection.layers.count; i++) {
        const exr_layer &layer = selection.sources[i];
        for (uint32_t c = 0; c < selection.layers.items[i].channels; c++) {
            const exr_channel &channel = *layer.channels[is_rebuilt(&layer) || layer.width == 1 ? 0 : c];
            const value_place place = picture_place(&out, i, c);
            transfers.push_back({channel.part, channel.name, out.values + place.first, place.stride,
                                 is_rebuilt(&layer) ? int(c) : AS_STORED});
            if (selection.with_variance)
                transfers.push_back(
                    {channel.part, channel.variance, out.exported.variance + place.first, place.stride});
        }
    }
    if (selection.alpha)
        transfers.push_back(
            {selection.alpha->part, selection.alpha->name, out.values + PLANE_CHANNELS, PLANE_CHANNELS + 1});
    return transfers;
}

/* Keeps them only if each layer has one that was made from these very pixels. */
void read_spreads(const Imf::MultiPartInputFile &file, const exr_selection &selection, picture *out)
{
    export_record &record = out->exported;
    uint32_t sound = 0;
    record.spreads = zeroed<spread>(selection.layers.count);
    for (uint32_t i = 0; i < selection.layers.count; i++) {
        const exr_channel &first = *selection.sources[i].channels[0];
        const auto *stored =
            file.header(first.part)
                .findTypedAttribute<Imf::OpaqueAttribute>(std::string(SPREAD_ATTRIBUTE) + first.name);
        uint64_t checksum = 0;
        if (!stored || size_t(stored->dataSize()) < sizeof checksum + sizeof(double))
            continue;
        spread &spread = record.spreads[i];
        spread.count = (size_t(stored->dataSize()) - sizeof checksum) / sizeof(double);
        spread.values = zeroed<double>(spread.count);
        memcpy(&checksum, stored->data(), sizeof checksum);
        memcpy(spread.values, stored->data() + sizeof checksum, spread.count * sizeof(double));
        sound += checksum == spread_checksum(*out, i, spread);
    }
    if (sound < selection.layers.count)
        picture_drop_spreads(out);
}

int read_or_throw(const input_file &input, const layer_request &request, picture *out, error *err)
{
    if (int code = exr_check_headers(input.path, input.size, err))
        return code;
    auto opened = open_parts(input.path);
    Imf::MultiPartInputFile &file = opened.file;
    std::vector<exr_channel> channels;
    for (int part = 0; part < file.parts(); part++)
        list_part(file, part, channels);
    exr_contents contents{};
    const std::unique_ptr<exr_contents, void (*)(exr_contents *)> finishing(&contents, exr_contents_finish);
    const auto selection = std::make_unique<exr_selection>();
    if (exr_contents_init(&contents, channels.data(), channels.size(), err) ||
        exr_select(&contents, &request, selection.get(), &out->choice, err))
        return err->code;
    for (uint32_t i = 0; i < selection->layers.count; i++)
        if (check_readable(file, selection->sources[i], request.count > 0, input.size, err))
            return err->code;

    describe(file, *selection, out);
    const size_t values = picture_values(out);
    if (values > LIMIT_FILE_VALUES)
        return error_set(
            err, PARITY_ELIMIT,
            "%u channels of %ux%u pixels are more than 2^31 values; choose fewer layers with --layer",
            layers_channels(&selection->layers), out->width, out->height);
    out->values = room_for_pixels(file, values);
    if (selection->with_variance)
        out->exported.variance = room_for_pixels(file, values);
    if (exr_read_pixels(input.path, file, list_transfers(*selection, *out), err))
        return err->code;
    if (selection->with_variance)
        read_spreads(file, *selection, out);
    return PARITY_OK;
}

} // namespace

int exr_read(const input_file *file, const layer_request *request, picture *picture, error *err)
{
    return guarded_read(err, [&] { return read_or_throw(*file, *request, picture, err); });
}
