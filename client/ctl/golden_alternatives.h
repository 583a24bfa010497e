/* Goldens that a glob names, of which a picture must match any one. */
#ifndef PARITY_CTL_GOLDEN_ALTERNATIVES_H
#define PARITY_CTL_GOLDEN_ALTERNATIVES_H

#include "client/ctl/golden_gate.h"
#include "client/ctl/launch/words.h"

/* One that no backslash escapes. */
bool has_wildcard(const char *pattern);
bool has_wildcard_of(const char *pattern, const char *wildcards);
/* A pattern that matches just that text. */
const char *wildcards_escaped(const char *text, struct arena *arena);

/* In natural order; perhaps none. The picture to be judged, which may be NULL, is never one of them. */
int golden_find_alternatives(const char *pattern, const char *actual_path, struct arena *arena,
                             struct words *found, struct error *err);
/* A path that the pattern matches, and where there is nothing yet. The extension is for a pattern that leaves
 * it open. */
int golden_name_alternative(const char *pattern, const char *extension, struct arena *arena,
                            const char **path, struct error *err);

/* As golden_compare_files, with the report of the nearest. One that cannot be read is an error, unless
 * another matches. */
int golden_compare_alternatives(const struct words *expected, const char *actual_path,
                                const struct golden_request *request, const char *diff_path,
                                struct arena *arena, struct golden_report *report, struct error *err);

#endif
