#include "image/exr_header.h"

#include <ImfBoxAttribute.h>
#include <ImfChannelList.h>
#include <ImfStdIO.h>
#include <ImfTileDescriptionAttribute.h>
#include <ImfVersion.h>
#include <ImfXdr.h>

#include <memory>
#include <string>

#include "base/parity_types.h"

extern "C" {
#include "base/names.h"
}

namespace
{

/* Numbers from the file format, since an older library has no names for them. */
constexpr int HTJ2K_256 = 10, HTJ2K_32 = 11;

template <typename Number> Number read_number(Imf::IStream &in)
{
    Number number;
    Imf::Xdr::read<Imf::StreamIO>(in, number);
    return number;
}

std::string read_name(Imf::IStream &in)
{
    char name[Imf::Name::SIZE + 1] = "";
    Imf::Xdr::read<Imf::StreamIO>(in, Imf::Name::MAX_LENGTH, name);
    return name;
}

int lacks(const std::string &feature, error *err)
{
    return error_set(err, PARITY_EVERSION,
                     "it uses %s, which parity's OpenEXR (" OPENEXR_VERSION_STRING
                     ") cannot read; save it as an ordinary EXR with ZIP or PIZ compression, or build parity "
                     "with a newer OpenEXR",
                     feature.c_str());
}

int check_compression(int method, error *err)
{
    if (method < Imf::NUM_COMPRESSION_METHODS)
        return PARITY_OK;
    return lacks(method == HTJ2K_256 || method == HTJ2K_32 ? "HTJ2K compression"
                                                           : "compression method " + std::to_string(method),
                 err);
}

/* Goes on from where OpenEXR would, which for a type that it knows may not be where the size says. */
int check_attribute(Imf::IStream &in, const std::string &name, int version, size_t file_bytes, error *err)
{
    const std::string type = read_name(in);
    const uint32_t size = read_number<uint32_t>(in);
    if (in.tellg() + size > file_bytes)
        return error_set(
            err, PARITY_EFORMAT,
            "the EXR is truncated or damaged: an attribute claims %u bytes, and the file has %zu", size,
            file_bytes);
    if (name == "compression" && type == name)
        return check_compression(read_number<unsigned char>(in), err);
    if (!Imf::Attribute::knownType(type.c_str())) {
        in.seekg(in.tellg() + size);
        return PARITY_OK;
    }
    std::unique_ptr<Imf::Attribute> value(Imf::Attribute::newAttribute(type.c_str()));
    value->readValueFrom(in, int(size), version);
    const auto *box = dynamic_cast<Imf::Box2iAttribute *>(value.get());
    if (box && !box->value().isEmpty() && (name == "dataWindow" || name == "displayWindow"))
        return check_picture_size(width_of(box->value()), height_of(box->value()), err);
    const auto *tiles = dynamic_cast<Imf::TileDescriptionAttribute *>(value.get());
    if (tiles && name == "tiles" && check_picture_size(tiles->value().xSize, tiles->value().ySize, err))
        return error_prefix(err, "its tiles");
    return PARITY_OK;
}

/* A little above what each achieves on a black picture. Deflate's best is 1032. */
double best_ratio(Imf::Compression compression)
{
    switch (compression) {
    case Imf::NO_COMPRESSION:
        return 1;
    case Imf::RLE_COMPRESSION:
    case Imf::B44_COMPRESSION:
    case Imf::B44A_COMPRESSION:
        return 64;
    case Imf::ZIPS_COMPRESSION:
    case Imf::ZIP_COMPRESSION:
    case Imf::PIZ_COMPRESSION:
    case Imf::PXR24_COMPRESSION:
        return 2048;
    case Imf::DWAA_COMPRESSION:
    case Imf::DWAB_COMPRESSION:
        return 128 * 2048;
    default:
        return INFINITY;
    }
}

} // namespace

int exr_check_headers(const char *path, size_t file_bytes, error *err)
{
    Imf::StdIFStream in(path);
    in.seekg(sizeof Imf::MAGIC);
    const int version = read_number<int>(in);
    if (Imf::getVersion(version) > Imf::EXR_VERSION)
        return lacks("version " + std::to_string(Imf::getVersion(version)) + " of the format", err);
    if (!Imf::supportsFlags(Imf::getFlags(version)))
        return lacks("a newer feature of the format", err);
    /* An empty name ends a header, and an empty header ends a multipart file's list of them. */
    size_t attributes;
    do {
        attributes = 0;
        for (std::string name; !(name = read_name(in)).empty(); attributes++)
            if (int code = check_attribute(in, name, version, file_bytes, err))
                return code;
    } while (attributes && Imf::isMultiPart(version));
    return PARITY_OK;
}

bool exr_can_hold(const Imf::Header &part, size_t file_bytes)
{
    const double pixels = double(width_of(part.dataWindow()) * height_of(part.dataWindow()));
    double bytes = 0;
    for (auto entry = part.channels().begin(); entry != part.channels().end(); ++entry) {
        const Imf::Channel &channel = entry.channel();
        bytes += pixels / channel.xSampling / channel.ySampling * (channel.type == Imf::HALF ? 2 : 4);
    }
    return bytes <= double(file_bytes) * best_ratio(part.compression());
}
