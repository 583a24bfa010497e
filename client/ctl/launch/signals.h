/* What signals do to parityctl. */
#ifndef PARITY_LAUNCH_SIGNALS_H
#define PARITY_LAUNCH_SIGNALS_H

/* From now on a limit on file size is an error, and a signal to stop leaves no unfinished file. */
void signals_set_up(void);

/* Makes Ctrl-C and the like set a flag instead, so that commands can be stopped before parityctl ends. */
void interruption_catch(void);
/* The signal that came, or 0. */
int interruption(void);
/* Dies of that signal, which tells a calling script to stop too. */
void interruption_obey(const char *last_words);

#endif
