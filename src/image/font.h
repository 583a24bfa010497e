#ifndef PARITY_IMAGE_FONT_H
#define PARITY_IMAGE_FONT_H

#include <stdbool.h>

/* Printable ASCII. Any other character's glyph is an ellipsis. */
bool font_has(char character);

/* A glyph is its rows from the top, each five dots ('#' is ink) and a space. Row 7 is the last above the
 * baseline; blank rows at the bottom are left out. */
#define FONT_ROW_LENGTH 6
const char *font_glyph(char character);

#endif
