harness_lib = static_library('harness', 'harness.c', dependencies: [base, check])
harness = declare_dependency(link_with: harness_lib, dependencies: [base, check])

# test_NAME.c, and what it links with.
unit_tests = {
  'golden': [golden],
  'image': [image],
  'options': [cli],
}

foreach name, dependencies : unit_tests
  test(name, executable('test_' + name, 'test_' + name + '.c', dependencies: [harness, dependencies]),
    protocol: 'tap', suite: 'unit', timeout: 300)
endforeach
