find_package(GTest CONFIG REQUIRED)

add_compile_options(-O0) # Tests spend their time in the libraries, and compile far sooner this way.
retort_add_precompiled_header(retort_test_pch ${RETORT_PRECOMPILED_HEADERS} <gmock/gmock.h> <gtest/gtest.h>)
target_link_libraries(retort_test_pch PRIVATE GTest::gmock)

if(RETORT_TEST_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${RETORT_TEST_COMPILER_LAUNCHER})
endif()

retort_add_library(test_support support LINKS retort_weights GTest::gmock PCH retort_test_pch)
target_compile_definitions(retort_test_support PUBLIC "RETORT_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\""
                                                      "RETORT_BIN_DIR=\"${CMAKE_RUNTIME_OUTPUT_DIRECTORY}\"")
target_link_libraries(retort_test_support PRIVATE $<TARGET_NAME_IF_EXISTS:JPEG::JPEG> $<TARGET_NAME_IF_EXISTS:PNG::PNG>)
set_source_files_properties(support/image_files.cpp PROPERTIES COMPILE_DEFINITIONS
                            "RETORT_WRITES_IMAGES=$<AND:$<TARGET_EXISTS:JPEG::JPEG>,$<TARGET_EXISTS:PNG::PNG>>")

set(folders_that_run_models nn passes runtime losses models)
set(folders_that_run_programs train interop distributed gpu end_to_end)

# Each folder is one executable and one ctest test, because every process pays for loading LibTorch.
file(GLOB_RECURSE all_sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cpp)
list(TRANSFORM all_sources REPLACE "/.*" "" OUTPUT_VARIABLE folders)
list(REMOVE_DUPLICATES folders)
list(REMOVE_ITEM folders support)

foreach(folder IN LISTS folders)
  set(target ${folder}_tests)
  set(sources ${all_sources})
  list(FILTER sources INCLUDE REGEX "^${folder}/")
  add_executable(${target} ${sources})
  target_precompile_headers(${target} REUSE_FROM retort_test_pch)
  target_link_libraries(${target} PRIVATE retort_test_support GTest::gmock_main)

  if(folder IN_LIST folders_that_run_programs)
    target_link_libraries(${target} PRIVATE retort_cli)
    add_dependencies(${target} programs)
  elseif(folder IN_LIST folders_that_run_models)
    target_link_libraries(${target} PRIVATE retort_models retort_runtime retort_losses)
  else()
    target_link_libraries(${target} PRIVATE retort_${folder})
  endif()

  add_test(NAME ${target} COMMAND ${target} --gtest_brief=1)
  set_tests_properties(${target} PROPERTIES TIMEOUT 1200)
  if(NOT folder STREQUAL "gpu") # The others expect a CPU's bits from `device: auto`.
    set_tests_properties(${target} PROPERTIES ENVIRONMENT "CUDA_VISIBLE_DEVICES=")
  endif()
endforeach()
