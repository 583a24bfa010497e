/* Numbers as a person would write them. */
#ifndef PARITY_BASE_FIGURES_H
#define PARITY_BASE_FIGURES_H

struct figure {
    char text[32];
};

/* To that many significant digits, but with the whole part in full: "0.00025", "1.5", "72750". Only what
 * would be a long row of zeros gets an exponent: "1e-12", "3.4e38". */
struct figure number(double value, int digits);

/* A share as a percentage with about three digits, such as "1.02%" or "+0.031%". */
struct figure percent(double share);
struct figure signed_percent(double share);

/* Such as "0.4 s", "3 min" or "2.5 h". */
struct duration {
    char text[32];
};
struct duration duration(double seconds);

#endif
