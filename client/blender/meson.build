# meson compile -C build blender-addon
custom_target('blender-addon',
  output: 'parity_blender.zip',
  command: [import('python').find_installation(), files('make_zip.py'), libparity, '@OUTPUT@'],
  build_always_stale: true,
  build_by_default: false,
)
