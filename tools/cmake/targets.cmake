# Functions that turn folders into targets. Sources are found by pattern, so a new file needs no CMake edit.

# <torch/torch.h> stays out: even precompiled, it makes every file several times slower to compile.
set(RETORT_PRECOMPILED_HEADERS
    <ATen/ATen.h> <spdlog/fmt/fmt.h> <spdlog/fmt/ranges.h> <algorithm> <array> <chrono> <cmath> <cstdint>
    <filesystem> <fstream> <functional> <map> <memory> <numeric> <optional> <ranges> <set> <span> <sstream>
    <string> <string_view> <unordered_map> <utility> <variant> <vector>)

# Stands in for the sources of a target that has none.
set(RETORT_EMPTY_SOURCE "${PROJECT_BINARY_DIR}/empty.cpp")
file(CONFIGURE OUTPUT "${RETORT_EMPTY_SOURCE}" CONTENT "")

# What all of Retort's code is compiled with.
add_library(retort_base INTERFACE)
target_include_directories(retort_base INTERFACE "${PROJECT_SOURCE_DIR}/framework" "${PROJECT_SOURCE_DIR}")
target_link_libraries(retort_base INTERFACE LibTorch::LibTorch spdlog::spdlog Threads::Threads)

# retort_add_precompiled_header(<target> <header>...)
function(retort_add_precompiled_header target)
  add_library(${target} OBJECT "${RETORT_EMPTY_SOURCE}")
  target_link_libraries(${target} PRIVATE retort_base)
  target_precompile_headers(${target} PRIVATE ${ARGN})
endfunction()

retort_add_precompiled_header(retort_pch ${RETORT_PRECOMPILED_HEADERS})

# retort_add_library(<name> <folder> [LINKS <target>...] [EXCLUDE <regex>] [PCH <target>])
# Makes the static library retort_<name> from every .cpp under the folder.
function(retort_add_library name folder)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "EXCLUDE;PCH" "LINKS")
  cmake_path(ABSOLUTE_PATH folder NORMALIZE)
  cmake_path(APPEND folder "*.cpp" OUTPUT_VARIABLE pattern)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${pattern}")
  if(arg_EXCLUDE)
    list(FILTER sources EXCLUDE REGEX "${arg_EXCLUDE}")
  endif()
  if(NOT sources)
    set(sources "${RETORT_EMPTY_SOURCE}")
  endif()
  if(NOT arg_PCH)
    set(arg_PCH retort_pch)
  endif()
  add_library(retort_${name} STATIC ${sources})
  target_link_libraries(retort_${name} PUBLIC retort_base ${arg_LINKS})
  target_precompile_headers(retort_${name} REUSE_FROM ${arg_PCH})
  # Half of a file's time goes to ATen's templates, precompiled or not. A batch pays that once.
  set_target_properties(retort_${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 6)
endfunction()
