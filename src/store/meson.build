store_lib = static_library('store', 'compact.c', 'format_1.c', 'format_2.c', 'section_bulk.c', 'section_records.c',
  'state_merge.c', 'state_read.c', 'state_stream.c', 'state_write.c',
  c_args: vectorise, dependencies: stats)
store = declare_dependency(link_with: store_lib, dependencies: stats)
