check_sources = files(
  'arena.c',
  'callgrind.c',
  'case_keys.c',
  'case_run.c',
  'command.c',
  'files.c',
  'gate_golden.c',
  'gate_instructions.c',
  'ini_file.c',
  'placeholders.c',
  'process.c',
  'progress.c',
  'records.c',
  'runner.c',
  'scenes.c',
  'suite.c',
)
inih = dependency('inih')
