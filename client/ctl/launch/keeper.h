/* A small process between parityctl and a user's command. Whatever the command starts is left to it when its
 * own parent ends, so it can stop all of them, even those that have left the command's process group. It does
 * so when the command ends, or when its standard input does, which is also how it learns that parityctl was
 * killed.
 *
 * It is parityctl itself under another name. That input is a socket, on which it sends an int, 0 or the errno
 * of starting the command, and then a keeper_report if the command ends by itself. */
#ifndef PARITY_LAUNCH_KEEPER_H
#define PARITY_LAUNCH_KEEPER_H

#define KEEPER_NAME "parity-keeper"

struct keeper_report {
    int exit_status, signal;
    double cpu_seconds; /* of the command and all that it waited for */
};

_Noreturn void keeper_main(char *const *command);

#endif
