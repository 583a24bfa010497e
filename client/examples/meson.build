tracer = executable('parity-tracer',
  'integrators.c',
  'main.c',
  'render.c',
  'scene.c',
  'stream.c',
  dependencies: [libparity_dep, threads, libm],
  install: true,
)
