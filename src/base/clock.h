#ifndef PARITY_BASE_CLOCK_H
#define PARITY_BASE_CLOCK_H

/* Both in seconds: for intervals, and since 1970. */
double clock_monotonic(void);
double clock_wall(void);

#endif
