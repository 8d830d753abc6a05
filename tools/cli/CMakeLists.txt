retort_add_library(cli . LINKS retort_train retort_interop retort_models cxxopts::cxxopts EXCLUDE "_main\\.cpp$")

# Each <name>_main.cpp becomes bin/<name>. The target `programs` builds them all.
add_custom_target(programs)
file(GLOB mains CONFIGURE_DEPENDS *_main.cpp)
foreach(main IN LISTS mains)
  string(REGEX REPLACE ".*/(.+)_main\\.cpp$" "\\1" program "${main}")
  add_executable(${program} "${main}")
  target_link_libraries(${program} PRIVATE retort_cli)
  target_precompile_headers(${program} REUSE_FROM retort_pch)
  add_dependencies(programs ${program})
endforeach()
