libparity_sources = files('boundary.c', 'buffers.c', 'client.c', 'family.c', 'film.c', 'forks.c', 'jobs.c',
  'link.c', 'payload.c', 'plane.c', 'push.c', 'questions.c', 'session.c', 'state_transfer.c', 'stream.c', 'sums.c',
  'tiles.c')

libparity = both_libraries('parity', libparity_sources, base_client_sources, proto_sources,
  c_args: ['-O3', '-include', meson.current_source_dir() / 'private_symbols.h'],
  include_directories: [includes, '../include'],
  dependencies: [msgpack, threads, libm],
  gnu_symbol_visibility: 'hidden',
  version: '0.1.0',
  install: not meson.is_subproject(),
)

# Static, so that a program that uses it runs from wherever it is put.
libparity_dep = declare_dependency(link_with: libparity.get_static_lib(),
  include_directories: include_directories('../include'), dependencies: [msgpack, threads, libm])
meson.override_dependency('parity', libparity_dep)

if not meson.is_subproject()
  install_headers('../include/parity.h', '../../src/base/parity_types.h')
  import('pkgconfig').generate(libparity, description: 'Streams renderer output to parityd and asks for verdicts')
endif
