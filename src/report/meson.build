report_lib = static_library('report',
  'escape.c',
  'golden.c',
  'json.c',
  'result_json.c',
  'result_text.c',
  'status_text.c',
  'suite_html.c',
  'suite_junit.c',
  'suite_report.c',
  'terminal.c',
  dependencies: [base, jansson, proto, stats],
)
report = declare_dependency(link_with: report_lib, dependencies: [base, jansson, proto, stats])
