report_lib = static_library('report',
  'golden.c',
  'json.c',
  'terminal.c',
  dependencies: [base, jansson],
)
report = declare_dependency(link_with: report_lib, dependencies: [base, jansson])
