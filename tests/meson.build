check = dependency('check', required: get_option('tests'))
if not check.found()
  subdir_done()
endif

subdir('unit')
subdir('bench')
subdir('picture_dump')
subdir('fuzz')
subdir('faults')
