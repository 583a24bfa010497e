/* A page's file, which embed.py has built into the program. A list of them ends in one with no path. */
#ifndef PARITY_BASE_ASSET_H
#define PARITY_BASE_ASSET_H

#include <stddef.h>

struct asset {
    const char *path, *content_type;
    const char *sha256; /* in base64, as a content security policy names it */
    const unsigned char *bytes;
    size_t size;
};

#endif
