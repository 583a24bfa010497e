/* What must be known of an EXR before OpenEXR opens it. The library allocates whatever an attribute claims,
 * and cannot tell a newer file from a damaged one. For C++; messages name no file. */
#ifndef PARITY_IMAGE_EXR_HEADER_H
#define PARITY_IMAGE_EXR_HEADER_H

#include <ImfHeader.h>

struct error;

/* Like OpenEXR, throws if the file ends too soon. */
int exr_check_headers(const char *path, size_t file_bytes, error *err);
/* Whether a file of this size could hold the part's pixels, however well they were compressed. */
bool exr_can_hold(const Imf::Header &part, size_t file_bytes);

inline size_t width_of(const Imath::Box2i &box)
{
    return size_t(int64_t(box.max.x) - box.min.x + 1);
}

inline size_t height_of(const Imath::Box2i &box)
{
    return size_t(int64_t(box.max.y) - box.min.y + 1);
}

#endif
