check_sources = files(
  'callgrind.c',
  'case_keys.c',
  'case_run.c',
  'command.c',
  'gate_golden.c',
  'gate_instructions.c',
  'gate_statistical.c',
  'ini_file.c',
  'progress.c',
  'records.c',
  'report_files.c',
  'runner.c',
  'scenes.c',
  'selection.c',
  'suite.c',
  'suite_case.c',
)
inih = dependency('inih')
