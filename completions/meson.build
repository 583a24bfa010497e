datadir = get_option('datadir')
install_data('parity.bash', 'parity.bash', rename: ['parityctl', 'parityd'],
  install_dir: datadir / 'bash-completion/completions')
install_data('parity.zsh', rename: '_parity', install_dir: datadir / 'zsh/site-functions')
install_data('parity.fish', 'parity.fish', rename: ['parityctl.fish', 'parityd.fish'],
  install_dir: datadir / 'fish/vendor_completions.d')
