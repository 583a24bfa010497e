/* Calling OpenEXR, for the C++ files here. */
#ifndef PARITY_IMAGE_EXR_LIBRARY_H
#define PARITY_IMAGE_EXR_LIBRARY_H

#include <ImfHeader.h>
#include <ImfMultiPartInputFile.h>
#include <ImfStdIO.h>
#include <ImfThreading.h>

#include <cerrno>
#include <cstring>
#include <filesystem>

#include "base/parity_types.h"

extern "C" {
#include "image/exr.h"
}

constexpr const char *SAMPLES_ATTRIBUTE = "samplesPerPixel";
constexpr const char *COLOUR_ATTRIBUTE = "colorInteropID";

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
