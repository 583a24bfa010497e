parityd(1) "parity"

# NAME

parityd - accumulate what Monte Carlo renderers push, and judge it

# SYNOPSIS

*parityd* [_OPTION_]...

# DESCRIPTION

*parityd* listens on a Unix socket. For each job it keeps the mean and variance of what renderers push through
*libparity*(3), and it answers *parityctl*(1).

It runs in the foreground. SIGTERM or SIGINT saves every job and stops it. To have systemd start it on first use:

```
systemctl --user enable --now parityd.socket
```

# OPTIONS

@OPTIONS@

# FILES

_$XDG_RUNTIME_DIR/parity/parity.sock_
	The socket, unless *--socket* or *$PARITY_SOCKET* names another. Without *$XDG_RUNTIME_DIR* it is in
	_/tmp/parity-UID_.

_$XDG_STATE_HOME/parity_, _~/.local/state/parity_
	The jobs.

_/run/parity/parity.sock_, _/var/lib/parity_
	The same for the system service, which serves the group *parity*.

# EXIT STATUS

0 after a stop with every job saved, else 2.

# SEE ALSO

*parityctl*(1), *libparity*(3), and the manual in @DOCS@/docs
