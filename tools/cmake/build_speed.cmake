# Uses ccache and mold where they are installed.

set(RETORT_CCACHE_DIR "" CACHE PATH "Where ccache keeps its results; empty for its own default")
find_program(RETORT_CCACHE ccache)
if(RETORT_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # Relative paths let checkouts and build folders share results.
  set(ccache_settings "CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}" CCACHE_NOHASHDIR=1
                      CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime)
  if(RETORT_CCACHE_DIR)
    list(APPEND ccache_settings "CCACHE_DIR=${RETORT_CCACHE_DIR}")
  endif()
  set(CMAKE_CXX_COMPILER_LAUNCHER env ${ccache_settings} "${RETORT_CCACHE}")

  # Tests are given absolute folders as macros. Keyed by preprocessed text, only the files that expand
  # those macros differ between checkouts.
  set(RETORT_TEST_COMPILER_LAUNCHER env ${ccache_settings} CCACHE_NODIRECT=1
      "CCACHE_IGNOREOPTIONS=-DRETORT_SOURCE_DIR=* -DRETORT_BIN_DIR=*" "${RETORT_CCACHE}")

  add_compile_options(-fpch-preprocess)
endif()

find_program(RETORT_MOLD ld.mold)
if(RETORT_MOLD)
  include(CheckLinkerFlag)
  cmake_path(GET RETORT_MOLD PARENT_PATH mold_folder)
  # mold 2.40 cannot read the script by which GCC links libatomic, which Retort does not need.
  set(mold_options "-B${mold_folder}" -fuse-ld=mold -fno-link-libatomic)
  check_linker_flag(CXX "${mold_options}" RETORT_MOLD_WORKS)
  if(RETORT_MOLD_WORKS)
    add_link_options(${mold_options})
  endif()
endif()
