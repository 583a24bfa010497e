executable('pusher', 'pusher.c', dependencies: libparity_dep)
shared_module('faulty_disk', 'faulty_disk.c', override_options: ['b_sanitize=none'])
