# A wheel installs it as parityd and as parityctl.
executable('launcher', 'building/launcher.c')
