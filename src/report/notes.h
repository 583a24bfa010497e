/* Notes say how picture files were read, where a user might assume otherwise. They are kept as the JSON array
 * that docs/inputs.md describes, in which a note that holds for many files stands once. */
#ifndef PARITY_REPORT_NOTES_H
#define PARITY_REPORT_NOTES_H

#include <jansson.h>
#include <stdio.h>

#include "image/picture.h"

/* Returns the note if it is new, so that keys can be added to it; else NULL. */
json_t *notes_add(json_t *notes, const char *code, const char *path, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* On whatever of the file is not judged, or not understood. */
void notes_on_picture(json_t *notes, const char *path, const struct picture *picture);
/* That two files have data in different places. */
void notes_on_windows(json_t *notes, const char *path, const struct picture *picture, const char *other_path,
                      const struct picture *other);

/* Such as "judged R, G, B of 'Combined', and not 'Depth'", with `room` bytes for the names left out. */
struct phrase choice_text(const struct channel_choice *choice, size_t room);

/* Takes a folder, with its slash, off the paths in them. */
void notes_drop_folder(json_t *notes, const char *folder);

/* As rows under a result. */
void notes_print(FILE *out, const json_t *notes);
/* As lines on stderr. */
void notes_log(const json_t *notes);

#endif
