# All that scripts/demo and scripts/test need, from conda-forge alone. docs/install.md has the commands.
name: parity
channels: [conda-forge, nodefaults]
dependencies:
  # To build.
  - c-compiler
  - cxx-compiler
  - binutils
  - meson
  - ninja
  - pkg-config
  - patchelf
  - jansson
  - libmicrohttpd
  - libpng
  - libtiff
  - libuv
  - msgpack-c
  - openexr
  - xxhash
  - zlib
  # To test.
  - check
  - junitparser
  - msgpack-python
  - numpy
  - pytest
  - pytest-xdist
  - scipy
  - tmux
  - valgrind
