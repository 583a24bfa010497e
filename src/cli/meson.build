cli_lib = static_library('cli', 'options.c', 'question_values.c', dependencies: base)
cli = declare_dependency(link_with: cli_lib, dependencies: base)
