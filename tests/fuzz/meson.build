# libFuzzer targets. They link only with clang; scripts/fuzz builds and runs them.
foreach name, dependencies : {'pfm': image, 'protocol': daemon, 'state': [store, words],
    'tiff': [image, libtiff]}
  executable('fuzz_' + name, 'fuzz_' + name + '.c', dependencies: dependencies,
    link_args: '-fsanitize=fuzzer', build_by_default: false)
endforeach
