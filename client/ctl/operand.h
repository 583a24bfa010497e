/* An operand is a job, a state file, a folder of pictures or one picture. */
#ifndef PARITY_CTL_OPERAND_H
#define PARITY_CTL_OPERAND_H

#include "client/ctl/ctl.h"
#include "client/ctl/push_files.h"

/* It has a slash, or ends in .parity. */
bool operand_is_path(const char *operand);
bool operand_is_state(const char *operand);
/* Pictures, and so neither a job nor a state file. False for NULL. */
bool operand_is_files(const char *operand);
/* Under another name, a state file would not be taken for one. */
int check_state_output(const char *path, struct error *err);

/* The caller owns *accumulator. Only a job needs the daemon. Errors go to ctl->err. */
int operand_read(struct ctl *ctl, const char *operand, const struct file_settings *settings,
                 struct accumulator **accumulator);
/* The same for a path, with the notes and the error where the caller wants them. */
int path_read(const char *path, const struct file_settings *settings, struct accumulator **accumulator,
              struct error *err);
int job_fetch(parity_client *client, const char *job, struct accumulator **accumulator, struct error *err);
/* Makes a job of the accumulator; flags are those of parity_load. */
int job_store(parity_client *client, const char *job, const struct accumulator *accumulator, unsigned flags,
              struct error *err);

/* For a command that takes a job or a state file whole. `fate` is what becomes of its layers, as "saved". */
void warn_of_idle_layers(const char *operand, const struct file_settings *settings, const char *fate);

/* After an error about an operand taken as a job: if a file or folder has that name, says how to mean it. */
void operand_hint(const char *operand, struct error *err);
/* The same for two operands, of which either may be NULL. */
void operands_hint(const char *first, const char *second, struct error *err);

/* Each of these writes options into a table, and returns where they end, so that more can follow. */
struct cli_option *options_put(struct cli_option *table, const struct cli_option *options);
/* --spp, --samples, --running and --warmup. */
#define BATCH_OPTIONS 5
struct cli_option *batch_options(struct file_settings *settings, struct cli_option table[BATCH_OPTIONS]);
/* Those, --layer and --all-layers, for a command that has no question to take them from. */
#define FILE_OPTIONS (BATCH_OPTIONS + 2)
struct cli_option *file_options(struct file_settings *settings, struct cli_option table[FILE_OPTIONS]);

#endif
