/* The file that a compare case names as its reference: a state file that --update keeps, or the user's own
 * picture or folder. */
#ifndef PARITY_CHECK_REFERENCE_H
#define PARITY_CHECK_REFERENCE_H

#include "client/ctl/check/trial.h"

/* Whether the path is anything but a state file, or the place for one. */
bool reference_is_users_own(const char *path);

/* Makes it the reference's job, if the case has one. A furnace's true picture goes to the trial's sides. */
bool reference_read(struct trial *trial);
/* If the user's own picture is one named layer, has that layer read from the command's files. */
void reference_lead_to_its_layer(struct trial *trial);
/* Whether a stored reference has the layers that the case asks for, as far as they are known yet. */
bool reference_has_layers(struct trial *trial);
/* What to add to the summary of a fail, if the stored reference may be of another layer; else "". */
const char *reference_doubt(struct trial *trial);
/* Concludes a case whose question was refused. A picture of another size, or with other layers, is the
 * command's fault, unless the reference is out of date. */
bool reference_blame(struct trial *trial, const struct error *refusal);

/* Ends an --update, with the reference's job. */
void reference_bless(struct trial *trial);

#endif
