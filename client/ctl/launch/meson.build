launch_sources = files(
  'arena.c',
  'feed.c',
  'files.c',
  'inquiry.c',
  'launch.c',
  'placeholders.c',
  'private_daemon.c',
  'process.c',
  'seeds.c',
  'shell_script.c',
  'signals.c',
  'words.c',
)
