# Retort's side of weights.py. Built only when asked for.
add_executable(weights_probe EXCLUDE_FROM_ALL weights_probe.cpp)
target_link_libraries(weights_probe PRIVATE retort_weights)
target_precompile_headers(weights_probe REUSE_FROM retort_pch)
