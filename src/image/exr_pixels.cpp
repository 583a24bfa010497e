#include "image/exr_pixels.h"

#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfInputPart.h>
#include <ImfRgbaFile.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <memory>
#include <string>

#include "image/exr_header.h"

extern "C" {
#include "base/thread_pool.h"
#include "base/util.h"
}

namespace
{

using Imath::Box2i;

/* Threads take bands of rows as they become free, since noise takes far longer to decode than a flat sky. */
constexpr int BAND_UNIT_ROWS = 32;
constexpr int TALLEST_BLOCK_ROWS = 256; /* of DWAB, and of the compressions that came after it */
constexpr size_t PIXELS_WORTH_A_THREAD = 1 << 15;
constexpr size_t MOST_THREADS = 8;

struct Band {
    Box2i rows;
    error err;
};

/* One part being decoded. OpenEXR's own threads are not used: it crashes if one cannot be started. */
struct Decoding {
    const char *path;
    Imf::MultiPartInputFile &file;
    int part;
    std::vector<Transfer> stored, rebuilt;
    std::vector<Band> bands;
    std::atomic<size_t> next_band;
};

/* Row y of the data window, of which `row` has a value for each `sampling` pixels. */
void copy_visible(const float *row, int sampling, int y, const Imf::Header &header, const Transfer &transfer)
{
    const Box2i &data = header.dataWindow(), &display = header.displayWindow();
    const int left = std::max(data.min.x, display.min.x), right = std::min(data.max.x, display.max.x);
    if (y < display.min.y || y > display.max.y || left > right)
        return;
    float *to = transfer.to + (size_t(y - display.min.y) * width_of(display) + size_t(left - display.min.x)) *
                                  transfer.stride;
    for (int x = left - data.min.x; x <= right - data.min.x; x++, to += transfer.stride)
        *to = row[sampling == 1 ? x : x / sampling];
}

/* Whether OpenEXR can write the channel straight into the picture. It takes one place for each channel. */
bool needs_no_copy(const Decoding &decoding, const Transfer &transfer)
{
    const Imf::Header &header = decoding.file.header(decoding.part);
    const Imf::Channel &channel = header.channels()[transfer.channel];
    const auto is_twin = [&](const Transfer &other) { return strcmp(other.channel, transfer.channel) == 0; };
    return header.dataWindow() == header.displayWindow() && channel.xSampling == 1 &&
           channel.ySampling == 1 &&
           std::count_if(decoding.stored.begin(), decoding.stored.end(), is_twin) == 1;
}

/* Other channels go through a strip as tall as a band's unit. OpenEXR keeps a taller block until its last row
 * has been asked for. */
void read_stored(const Decoding &decoding, Imf::MultiPartInputFile &file, const Box2i &rows)
{
    const Imf::Header &header = decoding.file.header(decoding.part);
    const size_t width = width_of(rows);
    Imf::FrameBuffer direct;
    std::vector<Transfer> copied;
    std::map<std::string, std::vector<float>> strips;
    for (const Transfer &transfer : decoding.stored) {
        if (needs_no_copy(decoding, transfer)) {
            direct.insert(transfer.channel, Imf::Slice::Make(Imf::FLOAT, transfer.to, header.dataWindow(),
                                                             transfer.stride * sizeof(float)));
        } else {
            copied.push_back(transfer);
            strips[transfer.channel].resize(width * std::min<size_t>(height_of(rows), BAND_UNIT_ROWS));
        }
    }
    Imf::InputPart part(file, decoding.part);
    for (int top = rows.min.y; top <= rows.max.y; top += BAND_UNIT_ROWS) {
        const Box2i strip({rows.min.x, top}, {rows.max.x, std::min(top + BAND_UNIT_ROWS - 1, rows.max.y)});
        Imf::FrameBuffer buffer = direct;
        for (auto &[name, values] : strips) {
            const Imf::Channel &channel = header.channels()[name];
            buffer.insert(name,
                          Imf::Slice::Make(Imf::FLOAT, values.data(), strip, sizeof(float),
                                           width * sizeof(float), channel.xSampling, channel.ySampling));
        }
        part.setFrameBuffer(buffer);
        part.readPixels(strip.min.y, strip.max.y);
        for (const Transfer &transfer : copied) {
            const Imf::Channel &channel = header.channels()[transfer.channel];
            const float *values = strips[transfer.channel].data();
            for (int y = top; y <= strip.max.y; y++)
                copy_visible(values + size_t((y - top) / channel.ySampling) * width, channel.xSampling, y,
                             header, transfer);
        }
    }
}

/* Only RgbaInputFile rebuilds subsampled chroma. It works in half floats, as such files do. */
void read_rebuilt(const Decoding &decoding, const char *luminance, const Box2i &rows)
{
    const char *dot = strrchr(luminance, '.');
    Opened<Imf::RgbaInputFile> opened(decoding.path, std::string(luminance, dot ? dot : luminance));
    if (opened.file.dataWindow() != decoding.file.header(decoding.part).dataWindow())
        throw std::runtime_error("it changed while it was being read");
    std::vector<Imf::Rgba> pixels(width_of(rows));
    std::vector<float> row(pixels.size());
    opened.file.setFrameBuffer(Imf::ComputeBasePointer(pixels.data(), Imath::V2i(rows.min.x, 0), 0), 1, 0);
    for (int y = rows.min.y; y <= rows.max.y; y++) {
        opened.file.readPixels(y);
        for (const Transfer &transfer : decoding.rebuilt) {
            static constexpr half Imf::Rgba::*colours[] = {&Imf::Rgba::r, &Imf::Rgba::g, &Imf::Rgba::b};
            if (transfer.channel != luminance)
                continue;
            for (size_t x = 0; x < row.size(); x++)
                row[x] = pixels[x].*colours[transfer.rebuilt];
            copy_visible(row.data(), 1, y, decoding.file.header(decoding.part), transfer);
        }
    }
}

int read_band(const Decoding &decoding, Imf::MultiPartInputFile &file, const Box2i &rows, error *err)
{
    if (file.parts() <= decoding.part ||
        file.header(decoding.part).dataWindow() != decoding.file.header(decoding.part).dataWindow())
        return error_set(err, PARITY_EIO, "the file changed while it was being read");
    if (!decoding.stored.empty())
        read_stored(decoding, file, rows);
    for (const Transfer &transfer : decoding.rebuilt)
        if (transfer.rebuilt == 0)
            read_rebuilt(decoding, transfer.channel, rows);
    return PARITY_OK;
}

void decode_bands(void *context, size_t worker)
{
    Decoding &decoding = *static_cast<Decoding *>(context);
    std::unique_ptr<Opened<Imf::MultiPartInputFile>> own; /* an open file serves one thread at a time */
    for (size_t number; (number = decoding.next_band++) < decoding.bands.size();) {
        Band &band = decoding.bands[number];
        band.err.code = guarded_read(&band.err, [&] {
            if (worker > 0 && !own)
                own.reset(new auto(open_parts(decoding.path)));
            return read_band(decoding, own ? own->file : decoding.file, band.rows, &band.err);
        });
        if (band.err.code)
            return;
    }
}

/* As tall as the file's blocks, so that none is decoded twice. Rebuilding chroma opens the file for each. */
std::vector<Band> split_into_bands(const Decoding &decoding)
{
    const Imf::Header &header = decoding.file.header(decoding.part);
    const Box2i &data = header.dataWindow();
    size_t block_rows = header.compression() >= Imf::DWAB_COMPRESSION || !decoding.rebuilt.empty()
                            ? TALLEST_BLOCK_ROWS
                            : BAND_UNIT_ROWS;
    if (header.hasTileDescription())
        block_rows = std::clamp<size_t>(header.tileDescription().ySize, 1, height_of(data));
    const int rows = int(divide_up(block_rows, BAND_UNIT_ROWS) * BAND_UNIT_ROWS);
    std::vector<Band> bands;
    for (int top = data.min.y; top <= data.max.y; top += rows)
        bands.push_back({Box2i({data.min.x, top}, {data.max.x, std::min(top + rows - 1, data.max.y)}), {}});
    return bands;
}

int decode_part(Decoding &decoding, error *err)
{
    for (const Transfer &transfer : decoding.stored)
        if (BAND_UNIT_ROWS % decoding.file.header(decoding.part).channels()[transfer.channel].ySampling)
            return error_set(err, PARITY_EFORMAT,
                             "its channels are subsampled; save them at full resolution");
    decoding.bands = split_into_bands(decoding);
    const Box2i &data = decoding.file.header(decoding.part).dataWindow();
    const size_t workers =
        std::clamp<size_t>(width_of(data) * height_of(data) / PIXELS_WORTH_A_THREAD, 1,
                           std::min<size_t>({available_cpus(), MOST_THREADS, decoding.bands.size()}));
    thread_pool *pool = thread_pool_create(unsigned(workers));
    parallel_for(pool, workers, decode_bands, &decoding);
    thread_pool_destroy(pool);
    for (const Band &band : decoding.bands)
        if (band.err.code)
            return (*err = band.err).code;
    return PARITY_OK;
}

} // namespace

int exr_read_pixels(const char *path, Imf::MultiPartInputFile &file, const std::vector<Transfer> &transfers,
                    error *err)
{
    for (int part = 0; part < file.parts(); part++) {
        Decoding decoding{path, file, part, {}, {}, {}, 0};
        for (const Transfer &transfer : transfers)
            if (transfer.part == part)
                (transfer.rebuilt == AS_STORED ? decoding.stored : decoding.rebuilt).push_back(transfer);
        if (decoding.stored.size() + decoding.rebuilt.size() > 0 && decode_part(decoding, err))
            return err->code;
    }
    return PARITY_OK;
}
