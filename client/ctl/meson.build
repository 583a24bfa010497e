ctl_sources = files(
  'ctl.c',
  'golden.c',
  'golden_gate.c',
  'main.c',
  'version.c',
)

subdir('check')
ctl_sources += check_sources

ctl_dependencies = [
  cli,
  golden,
  image,
  inih,
  report,
]

parityctl = executable('parityctl', ctl_sources, dependencies: ctl_dependencies, install: true)
