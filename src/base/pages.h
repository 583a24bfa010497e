/* Picture-sized memory: zeroed, aligned for any vector, in huge pages where the kernel offers them, and
 * given back to the system when freed, so that the memory budget means what it says. */
#ifndef PARITY_BASE_PAGES_H
#define PARITY_BASE_PAGES_H

#include <stddef.h>

void *pages_allocate(size_t bytes); /* NULL when out of memory */
void pages_free(void *pages, size_t bytes);

#endif
