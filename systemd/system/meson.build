# Not libdir, which may name an architecture.
system_units = 'lib/systemd/system'

configure_file(input: 'parityd.service.in', output: '@BASENAME@', configuration: unit_values, install_dir: system_units)
install_data('parityd.socket', install_dir: system_units)
install_data('parity.conf', install_dir: 'lib/sysusers.d')
