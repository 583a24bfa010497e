cli_lib = static_library('cli', 'options.c', 'question_flags.c', dependencies: proto)
cli = declare_dependency(link_with: cli_lib, dependencies: proto)
