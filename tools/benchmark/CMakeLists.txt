# Retort's side of weights.py. Built only when asked for.
add_executable(weights_probe EXCLUDE_FROM_ALL weights_probe.cpp)
target_link_libraries(weights_probe PRIVATE retort_weights)
target_precompile_headers(weights_probe REUSE_FROM retort_pch)

# Retort's side of loader.py.
add_executable(loader_probe EXCLUDE_FROM_ALL loader_probe.cpp)
target_link_libraries(loader_probe PRIVATE retort_data retort_runtime)
target_precompile_headers(loader_probe REUSE_FROM retort_pch)
