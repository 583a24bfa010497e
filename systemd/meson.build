# Without libsystemd the daemon could neither take the socket nor report that it is ready.
if not libsystemd.found()
  subdir_done()
endif

unit_values = {'parityd': (get_option('prefix') / get_option('bindir') / 'parityd').replace('%', '%%')}
subdir('user')
subdir('system')
