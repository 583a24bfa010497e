executable('judge_stream', 'judge_stream.c', dependencies: words)
executable('time_ingest', 'time_ingest.c', c_args: '-O3', dependencies: [base, libparity_dep])
toolchain = ' '.join([cc.get_id(), cc.version(), host_machine.cpu_family(), '-O' + get_option('optimization')] +
  get_option('c_args'))
executable('count_kernels', 'count_kernels.c', c_args: '-DTOOLCHAIN="@0@"'.format(toolchain),
  dependencies: words)
shared_module('count_allocations', 'count_allocations.c', name_prefix: '',
  override_options: ['b_sanitize=none'])
executable('push_steadily', 'push_steadily.c', dependencies: libparity_dep)
