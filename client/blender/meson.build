# meson compile -C build blender-addon
custom_target('blender-addon',
  output: 'parity_blender.zip',
  command: [import('python').find_installation(), files('make_zip.py'), meson.project_build_root(), '@OUTPUT@'],
  depends: [libparity, parityd, parityctl],
  build_always_stale: true,
  build_by_default: false,
)

# The headless script. Blender's Python may not search the prefix, so the package lies where the zip has it,
# with links to the installed library and daemon.
blender_dir = get_option('datadir') / 'parity/blender'
modules_dir = blender_dir / 'parity_blender/modules'
install_data('push_batches.py', install_dir: blender_dir)
install_subdir('parity_blender', install_dir: blender_dir,
  exclude_directories: '__pycache__', exclude_files: ['blender_manifest.toml', 'parity.pyi'])
install_subdir('../python/parity', install_dir: modules_dir,
  exclude_directories: ['__pycache__', 'distribution/__pycache__'])

to_prefix = '..'
foreach part : modules_dir.split('/')
  to_prefix = to_prefix / '..'
endforeach
install_symlink('libparity.so.0', install_dir: modules_dir / 'parity',
  pointing_to: to_prefix / get_option('libdir') / 'libparity.so.0')
install_symlink('parityd', install_dir: modules_dir / 'parity/bin',
  pointing_to: '..' / to_prefix / get_option('bindir') / 'parityd')
