words_lib = static_library('words', 'answer.c', 'cause_words.c', 'differences.c', 'lines.c', 'noise_words.c', 'reason_words.c', 'warning_words.c', 'words.c',
  dependencies: [base, proto, stats])
words = declare_dependency(link_with: words_lib, dependencies: [base, proto, stats])

report_assets = custom_target(input: files('page/report.css', 'page/report.js'), output: 'report_assets.c',
  command: [find_program('python3'), embed_script, '@OUTPUT@', 'report_assets', '@INPUT@'])

report_lib = static_library('report',
  report_assets,
  'command_log.c',
  'escape.c',
  'golden.c',
  'golden_figures.c',
  'golden_folders.c',
  'json.c',
  'notes.c',
  'result_json.c',
  'result_text.c',
  'status_text.c',
  'suite_html.c',
  'suite_junit.c',
  'suite_pictures.c',
  'suite_report.c',
  'terminal.c',
  dependencies: [base, image, jansson, words],
)
report = declare_dependency(link_with: report_lib, dependencies: [base, image, jansson, words])
