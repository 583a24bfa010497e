/* Calling OpenEXR, for the C++ files here. */
#ifndef PARITY_IMAGE_EXR_LIBRARY_H
#define PARITY_IMAGE_EXR_LIBRARY_H

#include <ImfHeader.h>
#include <ImfMultiPartInputFile.h>
#include <ImfStdIO.h>
#include <ImfThreading.h>

#include <xxhash.h>

#include <cerrno>
#include <cstring>
#include <filesystem>

#include "base/parity_types.h"

extern "C" {
#include "image/exr.h"
}

constexpr const char *SAMPLES_ATTRIBUTE = "samplesPerPixel";
constexpr const char *COLOUR_ATTRIBUTE = "colorInteropID";

/* An export's own. R, G and B may be a layer of another name, or a scalar three times over. */
constexpr const char *LONE_NAME_ATTRIBUTE = "parity.layer";
constexpr const char *LONE_WIDTH_ATTRIBUTE = "parity.channels";
constexpr const char *HISTORY_ATTRIBUTE = "parity.history";
/* Followed by the name of a layer's first channel. Its type is unknown to other programs, which skip it. It
 * holds a checksum, then doubles. */
constexpr const char *SPREAD_ATTRIBUTE = "parity.spread.";
constexpr const char *SPREAD_TYPE = "paritySpread";

/* Of a layer's spread, and of the pixels that it describes. */
inline uint64_t spread_checksum(const picture &picture, uint32_t layer, const spread &spread)
{
    const layers *all = layers_or_plain(picture.layers);
    const size_t pixels = size_t(picture.width) * picture.height,
                 first = pixels * channels_before(all, layer),
                 bytes = pixels * all->items[layer].channels * sizeof(float);
    uint64_t sum = XXH3_64bits_withSeed(picture.values + first, bytes, picture.width);
    sum = XXH3_64bits_withSeed(picture.exported.variance + first, bytes, sum);
    return XXH3_64bits_withSeed(spread.values, spread.count * sizeof(double), sum);
}

inline void set_up_library()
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
inline Opened<Imf::MultiPartInputFile> open_parts(const char *path)
{
    return Opened<Imf::MultiPartInputFile>(path, 0, false);
}

#endif
