cmake_minimum_required(VERSION 3.16)
project(parity-ospray LANGUAGES C CXX) # OSPRay's own package needs C++

find_package(parity 0.1 REQUIRED)
find_package(ospray 3.2 REQUIRED)

add_executable(parity-ospray main.c)
target_link_libraries(parity-ospray PRIVATE parity::parity ospray::ospray)

if(TARGET parity::parityctl)
  enable_testing()
  configure_file(suite.ini suite.ini COPYONLY) # a suite's commands run in its folder
  add_test(NAME materials COMMAND parity::parityctl check suite.ini)
endif()
