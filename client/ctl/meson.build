ctl_sources = files(
  'ctl.c',
  'golden.c',
  'golden_gate.c',
  'main.c',
  'version.c',
)

ctl_dependencies = [
  cli,
  golden,
  image,
  report,
]

parityctl = executable('parityctl', ctl_sources, dependencies: ctl_dependencies, install: true)
