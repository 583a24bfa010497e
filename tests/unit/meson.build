harness_lib = static_library('harness', 'harness.c', dependencies: [base, check])
harness = declare_dependency(link_with: harness_lib, dependencies: [base, check])

jobs = declare_dependency(sources: 'jobs.c', dependencies: stats)
private_daemon = declare_dependency(sources: '../../client/ctl/launch/private_daemon.c', dependencies: libparity_dep)

# test_NAME.c, and what it links with.
unit_tests = {
  'accumulator': [jobs],
  'cgroup': [daemon],
  'compact': [jobs, store],
  'flip': [golden],
  'golden': [golden],
  'image': [image],
  'layers': [jobs],
  'library': [jobs, private_daemon],
  'options': [cli],
  'proto': [proto],
  'state': [jobs, store],
  'unpack': [proto, msgpack],
}

foreach name, dependencies : unit_tests
  test(name, executable('test_' + name, 'test_' + name + '.c', dependencies: [harness, dependencies]),
    depends: parityd, protocol: 'tap', suite: 'unit', timeout: 300)
endforeach
