parityctl(1) "parity"

# NAME

parityctl - ask whether renderers converge to the right picture

# SYNOPSIS

*parityctl* [*--socket* _PATH_] [*--json*] _COMMAND_ ...

# DESCRIPTION

Monte Carlo renderers stream frames to *parityd*(1). *parityctl* asks whether two of them converge to the same
picture, and whether a scene is as bright as it must be. It also guards golden pictures and instruction counts.

An operand with a slash, or that ends in _.parity_, is a path: a state file or a folder of pictures. Any other is
a job in the daemon. With paths alone no daemon is needed.

A verdict has five lines: pass, fail or undecided; how much the pictures differ; where; why; and what to do. Warnings
follow, and *--verbose* adds the details.

# OPTIONS

Every command takes these.

*--socket* _PATH_
	The daemon's socket. The default is *$PARITY_SOCKET*, else _$XDG_RUNTIME_DIR/parity/parity.sock_.

*--json*
	Print one JSON object; *watch* prints one a line.

*--help*
	Describe the command.

# COMMANDS

@COMMANDS@

# EXIT STATUS

0 for a pass or when done, 1 for a fail, 2 for an error, 3 when undecided. With *run --bisect*, the last two are 125.

# ENVIRONMENT

*PARITY_SOCKET*
	The default for *--socket*.

*NO_COLOR*
	Turns colour off. Only a terminal gets any.

# EXAMPLES

```
parityctl run --ref-command './old --seed {seed} -o {output}' \\
              --command './new --seed {seed} -o {output}'
parityctl push old renders/old/
parityctl push new renders/new/
parityctl compare old new --method sequential
parityctl compare old new --method regression --verbose
```

# SEE ALSO

*parityd*(1), *libparity*(3), and the manual in @DOCS@/docs
