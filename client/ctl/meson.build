ctl_sources = files(
  'alike.c',
  'compare.c',
  'ctl.c',
  'dashboard.c',
  'drop.c',
  'export.c',
  'file_batches.c',
  'file_set.c',
  'finished.c',
  'furnace.c',
  'golden.c',
  'golden_alternatives.c',
  'golden_folders.c',
  'golden_gate.c',
  'golden_options.c',
  'history.c',
  'judge.c',
  'load.c',
  'main.c',
  'map.c',
  'merge.c',
  'operand.c',
  'push.c',
  'push_files.c',
  'question.c',
  'running_files.c',
  'save.c',
  'seal.c',
  'sides.c',
  'status.c',
  'version.c',
  'watch.c',
  'watch_view.c',
)

subdir('launch')
ctl_sources += launch_sources
subdir('run')
ctl_sources += run_sources
subdir('check')
ctl_sources += check_sources
subdir('farm')
ctl_sources += farm_sources

ctl_dependencies = [
  cli,
  golden,
  image,
  libparity_dep,
  report,
  store,
]

parityctl = executable('parityctl', ctl_sources, dependencies: ctl_dependencies, install: true)
