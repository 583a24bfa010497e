proto_sources = files('codec.c', 'frame.c', 'messages.c', 'question.c', 'question_check.c', 'result.c', 'unpack.c')

# Its library's name differs between systems, and some have no static one. See unpack.h.
msgpack_headers = msgpack.partial_dependency(compile_args: true, includes: true)

proto_lib = static_library('proto', proto_sources, dependencies: [base, msgpack_headers], build_by_default: false)
proto = declare_dependency(link_with: proto_lib, dependencies: [base, msgpack_headers])
