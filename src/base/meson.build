# libparity compiles these again, and hides their names.
base_client_sources = files('atomic_file.c', 'averages.c', 'clock.c', 'error.c', 'figures.c', 'layer_names.c', 'layers.c', 'names.c')

base_lib = static_library('base', base_client_sources, 'pages.c', 'thread_pool.c',
  include_directories: includes, dependencies: [threads, libm], build_by_default: false)
base = declare_dependency(link_with: base_lib, include_directories: includes, dependencies: [threads, libm])
embed_script = files('embed.py')
