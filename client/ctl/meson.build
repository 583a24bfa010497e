ctl_sources = files(
  'ctl.c',
  'main.c',
  'version.c',
)

ctl_dependencies = [
  cli,
  report,
]

parityctl = executable('parityctl', ctl_sources, dependencies: ctl_dependencies, install: true)
