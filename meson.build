project('parity', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 0.61',
  default_options: ['c_std=c11', 'cpp_std=c++17', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
if host_machine.endian() != 'little'
  error('parity needs a little-endian host: pixels go to the wire and to disk as they lie in memory')
endif

# Contraction into FMA would make the bits depend on the machine.
common_args = ['-D_GNU_SOURCE', '-DPARITY_VERSION="@0@"'.format(meson.project_version()),
  '-ffp-contract=off', '-fno-math-errno', '-Wshadow', '-Wvla']
add_project_arguments(common_args, '-Wmissing-prototypes', '-Wno-missing-field-initializers', language: 'c')
add_project_arguments(common_args, language: 'cpp')

includes = include_directories('.', 'src')
libm = cc.find_library('m', required: false)
threads = dependency('threads')
msgpack = dependency('msgpack-c', 'msgpack')

subdir('src/base')
subdir('proto')
subdir('client/lib')

# A renderer that has parity as a subproject gets libparity alone.
if get_option('tools').disable_auto_if(meson.is_subproject()).allowed()
  add_languages('cpp', native: false)
  jansson = dependency('jansson')

  subdir('src/cli')
  subdir('src/stats')
  subdir('src/store')
  subdir('src/image')
  subdir('src/golden')
  subdir('src/report')
  subdir('daemon')
  subdir('client/ctl')
  subdir('client/examples')
  subdir('client/python')
  subdir('client/blender')
  subdir('tests')

  doc_dir = get_option('datadir') / 'doc/parity'
  install_subdir('docs', install_dir: doc_dir)
  install_data('LICENSE', install_dir: doc_dir)
  install_data('proto/PROTOCOL.md', install_dir: doc_dir / 'proto')
  subdir('completions')
  subdir('man')
  subdir('systemd')
endif
