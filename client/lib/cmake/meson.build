# Not in libdir: whether CMake looks in lib64 or lib/x86_64-linux-gnu depends on the system and the compiler.
cmake_dir = get_option('prefix') / 'lib/cmake/parity'

# Meson's own module for these would need CMake.
foreach name : ['parityConfig.cmake', 'parityConfigVersion.cmake']
  configure_file(input: name + '.in', output: name, install_dir: cmake_dir, configuration: {
    'cmake_dir': cmake_dir,
    'include_dir': get_option('prefix') / get_option('includedir'),
    'library_dir': get_option('prefix') / get_option('libdir'),
    'program_dir': get_option('prefix') / get_option('bindir'),
    'pointer_bytes': cc.sizeof('void *'),
    'soname': 'libparity.so.' + libparity_version.split('.')[0],
    'version': meson.project_version(),
  })
endforeach
