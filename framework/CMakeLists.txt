if(TARGET LibTorch::CUDA AND LibTorch_CUDA_LIBRARY)
  set(links_cuda ON)
  set(unused_runtime "/without_cuda\\.cpp$")
else()
  set(unused_runtime "/runtime/cuda/")
endif()
if(TARGET oneDNN::oneDNN)
  string(APPEND unused_runtime "|/without_onednn\\.cpp$")
else()
  message(STATUS "Planned and int8 convolutions are off: they need oneDNN 3, built for OpenMP")
  string(APPEND unused_runtime "|/runtime/onednn/")
endif()

set(unused_data "^$")
foreach(format JPEG PNG WEBP)
  if(NOT TARGET ${format}::${format})
    message(STATUS "${format} files cannot be read: the library was not found")
    string(TOLOWER "|/images/${format}\\.cpp$" decoder)
    string(APPEND unused_data "${decoder}")
  endif()
endforeach()

# One library a folder. Each may use only what it links, which keeps the folders in layers.
retort_add_library(core core LINKS xxHash::headers)
retort_add_library(config config LINKS retort_core yaml-cpp::yaml-cpp)
retort_add_library(weights weights LINKS retort_config nlohmann_json::nlohmann_json ZLIB::ZLIB)
retort_add_library(distributed distributed LINKS retort_weights)
retort_add_library(nn nn LINKS retort_weights)
retort_add_library(passes passes LINKS retort_nn)
retort_add_library(runtime runtime LINKS retort_passes retort_distributed EXCLUDE "${unused_runtime}")
retort_add_library(data data LINKS retort_weights EXCLUDE "${unused_data}")
retort_add_library(losses losses LINKS retort_nn)
retort_add_library(optim optim LINKS retort_weights)
retort_add_library(metrics metrics LINKS retort_weights)
retort_add_library(inference inference LINKS retort_runtime retort_data retort_metrics)
retort_add_library(train train LINKS retort_inference retort_losses retort_optim)
retort_add_library(interop interop LINKS retort_nn)

# Given to one file, so that a new version recompiles nothing else.
set_source_files_properties(core/version.cpp PROPERTIES
                            COMPILE_DEFINITIONS "RETORT_VERSION=\"${PROJECT_VERSION}\"")

if(CURL_FOUND AND OpenSSL_FOUND)
  target_link_libraries(retort_weights PRIVATE CURL::libcurl OpenSSL::Crypto)
  target_compile_definitions(retort_weights PRIVATE RETORT_HAS_DOWNLOADS=1)
else()
  message(STATUS "Downloads are off: they need libcurl and OpenSSL")
  target_compile_definitions(retort_weights PRIVATE RETORT_HAS_DOWNLOADS=0)
endif()

foreach(format JPEG PNG WEBP)
  target_link_libraries(retort_data PRIVATE $<TARGET_NAME_IF_EXISTS:${format}::${format}>)
  target_compile_definitions(retort_data PRIVATE RETORT_HAS_${format}=$<TARGET_EXISTS:${format}::${format}>)
endforeach()

target_link_libraries(retort_distributed PRIVATE LibTorch::Gloo)
target_link_libraries(retort_runtime PRIVATE $<TARGET_NAME_IF_EXISTS:oneDNN::oneDNN>)
include(runtime/cuda/cuda.cmake)

# Hot loops. The precompiled header is valid only for the flags it was built with.
file(GLOB_RECURSE kernels CONFIGURE_DEPENDS runtime/kernels/*.cpp data/kernels/*.cpp)
set_source_files_properties(${kernels} PROPERTIES COMPILE_OPTIONS "-O3;-fno-math-errno;-fno-trapping-math"
                                                  SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)

# These also round after each operation, as torchvision does.
file(GLOB augmentation_kernels CONFIGURE_DEPENDS data/augmentations/kernels/*.cpp)
set_source_files_properties(${augmentation_kernels} PROPERTIES
                            COMPILE_OPTIONS "-O3;-fno-math-errno;-fno-trapping-math;-ffp-contract=off"
                            SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
