/* A folder of pictures against a folder of goldens, matched by their names. */
#ifndef PARITY_CTL_GOLDEN_FOLDERS_H
#define PARITY_CTL_GOLDEN_FOLDERS_H

#include "client/ctl/golden_gate.h"
#include "client/ctl/launch/words.h"
#include "report/golden_folders.h"

bool has_picture_extension(const char *path);
const char *path_in(const char *folder, const char *name, struct arena *arena);
void sort_naturally(struct words *words);

/* Adds the names of the pictures below a folder, at any depth, and unless `others` is NULL the paths of the
 * other files. What is hidden is in neither. */
int golden_list_folder(const char *folder, struct arena *arena, struct words *pictures, struct words *others,
                       struct error *err);
/* Where the diff picture of the file of that name goes. */
const char *golden_diff_in(const char *folder, const char *name, struct arena *arena);

/* Two folders with no picture between them are an error. diff_folder may be NULL, and need not exist. The
 * caller finishes the folders after a success. */
int golden_compare_folders(const char *expected, const char *actual, const struct golden_request *request,
                           const char *diff_folder, struct arena *arena, struct golden_folders *folders,
                           struct error *err);
void golden_folders_finish(struct golden_folders *folders);

#endif
