report_lib = static_library('report',
  'escape.c',
  'golden.c',
  'json.c',
  'suite_html.c',
  'suite_junit.c',
  'suite_report.c',
  'terminal.c',
  dependencies: [base, jansson],
)
report = declare_dependency(link_with: report_lib, dependencies: [base, jansson])
