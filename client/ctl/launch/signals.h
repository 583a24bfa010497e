/* What signals do to parityctl, unless a command sets up more. */
#ifndef PARITY_LAUNCH_SIGNALS_H
#define PARITY_LAUNCH_SIGNALS_H

/* From now on a limit on file size is an error, and a signal to stop leaves no unfinished file. */
void signals_set_up(void);

#endif
