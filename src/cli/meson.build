cli_lib = static_library('cli', 'options.c', dependencies: base)
cli = declare_dependency(link_with: cli_lib, dependencies: base)
