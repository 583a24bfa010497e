run_sources = files(
  'command.c',
  'kept.c',
  'view.c',
)
