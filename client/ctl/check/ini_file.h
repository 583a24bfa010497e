/* A suite file's syntax: sections of keys and values, each with its line. */
#ifndef PARITY_CHECK_INI_FILE_H
#define PARITY_CHECK_INI_FILE_H

#include "base/error.h"
#include "client/ctl/launch/arena.h"

struct ini_setting {
    struct ini_setting *next;
    const char *key; /* in lower case, with - for _ */
    const char *value;
    int line;
};

struct ini_section {
    struct ini_section *next;
    const char *name;
    struct ini_setting *settings;
    int line;
};

/* path's last part is opened, in the current folder; messages show it whole. The arena owns *sections,
 * which are in the file's order. No section comes twice, nor any key but `layer`. */
int ini_file_read(const char *path, struct arena *arena, struct ini_section **sections, struct error *err);

/* The first. NULL if section is NULL or lacks the key. */
const struct ini_setting *ini_find(const struct ini_section *section, const char *key);

#endif
