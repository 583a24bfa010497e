libparity_sources = files('boundary.c', 'buffers.c', 'client.c', 'family.c', 'film.c', 'forks.c', 'frames.c',
  'jobs.c', 'json.c', 'layouts.c', 'link.c', 'overlap.c', 'packing.c', 'payload.c', 'pictures.c', 'pixels.c',
  'push.c', 'questions.c', 'session.c', 'state_transfer.c', 'stream.c', 'tables.c', 'tiles.c', 'totals.c',
  'uneven.c')

# Part of libc since glibc 2.34. There is no libm either: at -O3, sqrt is an instruction.
libparity_needs = [threads]

libparity_version = '0.1.0'
libparity = shared_library('parity', libparity_sources, base_client_sources, proto_sources,
  c_args: ['-O3', '-fno-lto'], # objcopy needs machine code
  include_directories: [includes, '../include'],
  dependencies: [libparity_needs, msgpack_headers],
  gnu_symbol_visibility: 'hidden',
  version: libparity_version,
  install: not meson.is_subproject(),
)

# The static library is linked into renderers, whose names must not clash with its inner ones. So its objects
# become one, in which those names are local. The compiler's own do not start in lower case, and stay global,
# but for the marks that AddressSanitizer puts on ours.
libparity_joined = custom_target(input: libparity.extract_all_objects(recursive: false), output: 'joined.o',
  command: [cc.cmd_array(), '-r', '-nostdlib', '-o', '@OUTPUT@', '@INPUT@'])
libparity_hidden = custom_target(input: libparity_joined, output: 'parity.o',
  command: [find_program('objcopy'), '--wildcard', '--localize-symbol=!parity_*',
    '--localize-symbol=[[:lower:]]*', '--localize-symbol=__odr_asan*', '@INPUT@', '@OUTPUT@'])
libparity_static = static_library('parity', libparity_hidden, install: not meson.is_subproject())

# Static, so that a program that uses it runs from wherever it is put.
libparity_dep = declare_dependency(link_with: libparity_static,
  include_directories: include_directories('../include'), dependencies: libparity_needs)
meson.override_dependency('parity', libparity_dep)

if not meson.is_subproject()
  install_headers('../include/parity.h', '../include/parity_tables.h', '../../src/base/parity_types.h')
  import('pkgconfig').generate(libparity, libraries_private: libparity_needs,
    description: 'Streams renderer output to parityd and asks for verdicts')
  subdir('cmake')
endif
