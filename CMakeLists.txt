cmake_minimum_required(VERSION 4.4)
project(Retort VERSION 0.1.0 LANGUAGES CXX)

option(RETORT_BUILD_TESTS "Build the tests" ON)
option(RETORT_WARNINGS_AS_ERRORS "Treat compiler warnings in Retort's code as errors" OFF)
option(RETORT_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

include(tools/cmake/compiler.cmake)
include(tools/cmake/build_speed.cmake)
include(third_party/dependencies.cmake)
include(tools/cmake/targets.cmake)

add_subdirectory(framework)
add_subdirectory(models)
add_subdirectory(tools/cli)
add_subdirectory(tools/benchmark)

if(RETORT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
