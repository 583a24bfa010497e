/* An operand is a job, a state file or a folder of pictures. */
#ifndef PARITY_CTL_OPERAND_H
#define PARITY_CTL_OPERAND_H

#include "client/ctl/ctl.h"
#include "client/ctl/push_files.h"

/* It has a slash, or ends in .parity. */
bool operand_is_path(const char *operand);
bool operand_is_state(const char *operand);
/* Under another name, a state file would not be taken for one. */
int check_state_output(const char *path, struct error *err);

/* The caller owns *accumulator. Only a job needs the daemon. Errors go to ctl->err. */
int operand_read(struct ctl *ctl, const char *operand, const struct file_settings *settings,
                 struct accumulator **accumulator);
int job_fetch(parity_client *client, const char *job, struct accumulator **accumulator, struct error *err);
/* Makes a job of the accumulator; flags are those of parity_load. */
int job_store(parity_client *client, const char *job, const struct accumulator *accumulator, unsigned flags,
              struct error *err);

/* After an error about an operand taken as a job: if a file or folder has that name, says how to mean it. */
void operand_hint(const char *operand, struct error *err);
/* The same for two operands, of which either may be NULL. */
void operands_hint(const char *first, const char *second, struct error *err);

/* --spp, --samples, --layer and --warmup. */
#define FILE_OPTIONS 5
void file_options(struct file_settings *settings, struct cli_option table[FILE_OPTIONS]);

#endif
