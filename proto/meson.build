proto_sources = files('codec.c', 'frame.c', 'messages.c', 'question.c', 'question_check.c', 'result.c')

proto_lib = static_library('proto', proto_sources, dependencies: [base, msgpack], build_by_default: false)
proto = declare_dependency(link_with: proto_lib, dependencies: [base, msgpack])
