/* The file that a compare case names as its reference: a state file that --update keeps, or the user's own
 * picture or folder. */
#ifndef PARITY_CHECK_REFERENCE_H
#define PARITY_CHECK_REFERENCE_H

#include "client/ctl/check/trial.h"

/* Whether the path is anything but a state file, or the place for one. */
bool reference_is_users_own(const char *path);

/* Makes it the reference's job. */
bool reference_load(struct trial *trial);
/* A furnace's true picture, which the trial's sides then hold. */
bool reference_read_expected(struct trial *trial);
/* If the user's own picture is one named layer, has that layer read from the command's files. */
void reference_lead_to_its_layer(struct trial *trial);
/* Whether a stored reference has the layers that the case asks for, as far as they are known yet. */
bool reference_has_layers(struct trial *trial);
/* What to add to the summary of a fail, if the stored reference may be of another layer; else "". */
const char *reference_doubt(struct trial *trial);

/* Ends an --update, with the reference's job. */
void reference_bless(struct trial *trial);

#endif
