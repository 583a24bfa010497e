scdoc = find_program('scdoc', required: get_option('man'), native: true)
if not scdoc.found() or not get_option('man').require(meson.can_run_host_binaries()).allowed()
  subdir_done()
endif

# The commands and options come from the programs' own --help, so they cannot go stale.
render = find_program('render.py')
foreach page, program : {'parityctl.1': [parityctl], 'parityd.1': [parityd], 'libparity.3': []}
  custom_target(page, input: page + '.scd', output: page, capture: true,
    command: [render, scdoc, '@INPUT@', get_option('prefix') / doc_dir, program],
    install: true, install_dir: get_option('mandir') / 'man' + page.split('.')[1])
endforeach
