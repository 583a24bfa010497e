# systemd looks here under /usr, /usr/local and ~/.local alike.
user_units = get_option('datadir') / 'systemd/user'

configure_file(input: 'parityd.service.in', output: '@BASENAME@', configuration: unit_values, install_dir: user_units)
install_data('parityd.socket', install_dir: user_units)
