#include "image/pfm.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err = {0};
    struct picture picture;
    if (pfm_decode(data, size, &picture, &err)) {
        REQUIRE(err.message[0]);
        return 0;
    }
    size_t pixels = (size_t)picture.width * picture.height;
    REQUIRE(pixels > 0 && pixels * sizeof(float) < size);
    picture_finish(&picture);
    return 0;
}
