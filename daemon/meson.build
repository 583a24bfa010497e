libuv = dependency('libuv')
libsystemd = dependency('libsystemd', required: get_option('systemd'))

subdir('http')

# All but main(), so that tests and fuzzers can link it.
daemon_sources = http_sources + files(
  'call.c',
  'cgroup.c',
  'checkpoint.c',
  'checkpoint_task.c',
  'connection.c',
  'connection_input.c',
  'eviction.c',
  'expected.c',
  'intake.c',
  'jobs.c',
  'listener.c',
  'log.c',
  'memory.c',
  'op_ask.c',
  'op_picture.c',
  'op_push.c',
  'op_state.c',
  'op_status.c',
  'requests.c',
  'server.c',
  'service.c',
  'shared_memory.c',
  'state_directory.c',
  'tasks.c',
)
daemon_dependencies = [libsystemd, libuv, proto, store] + http_dependencies

daemon_lib = static_library('daemon', daemon_sources, dependencies: daemon_dependencies,
  c_args: libsystemd.found() ? ['-DHAVE_SYSTEMD'] : [])
daemon = declare_dependency(link_with: daemon_lib, dependencies: daemon_dependencies)

parityd = executable('parityd', 'main.c', dependencies: [cli, daemon], install: true)
