#include <sys/mman.h>
#include <unistd.h>

#include "image/tiff.h"
#include "image/tiff_file.h"
#include "tests/fuzz/fuzz.h"

/* A sound file may be far larger than this, and would only spend the fuzzer's memory. */
#define MOST_BYTES (1 << 24)

static bool is_too_large(const struct input_file *input)
{
    struct tiff_file file;
    struct error err;
    bool too_large = !tiff_open(&file, input, &err) && !tiff_read_tags(&file, &err) &&
                     ((size_t)file.frame_width * file.frame_height * file.samples > MOST_BYTES ||
                      (size_t)file.data.width * file.data.height > MOST_BYTES ||
                      file.row_bytes * file.chunk_height > MOST_BYTES);
    tiff_close(&file);
    return too_large;
}

static void read_as_its_kind(const struct input_file *input)
{
    struct error err = {0};
    struct raster raster = {0};
    struct picture picture = {0};
    struct layer_request request = {.all = input->size % 2, .as_raster = input->size % 4 == 2};
    if (tiff_holds_integers(input) ? tiff_read_integers(input, &raster, &err)
                                   : tiff_read_floats(input, &request, &picture, &err))
        REQUIRE(err.message[0]);
    else
        REQUIRE((raster.samples && raster_bytes(&raster)) || (picture.values && picture_values(&picture)));
    raster_finish(&raster);
    picture_finish(&picture);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct input_file input = {"fuzz", memfd_create("fuzz", 0), size};
    REQUIRE(write(input.fd, data, size) == (ssize_t)size);
    if (!is_too_large(&input))
        read_as_its_kind(&input);
    close(input.fd);
    return 0;
}
