/* A case's sheet (image/sheet.h) as the figures of a page. */
#ifndef PARITY_REPORT_SUITE_PICTURES_H
#define PARITY_REPORT_SUITE_PICTURES_H

#include <stdio.h>

/* What a page may still spend on pictures, and on how many. */
struct picture_budget {
    size_t bytes, sheets;
};

struct picture_budget picture_budget_for(size_t sheets);
/* Takes one sheet's share of the budget, or less. */
void print_sheet(FILE *out, const char *path, struct picture_budget *budget);

#endif
