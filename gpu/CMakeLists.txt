# The libraries that are loaded into an app, and the probe. Part of each agent's build.
include(CheckIncludeFileCXX)
check_include_file_cxx(CL/cl_layer.h has_opencl -DCL_TARGET_OPENCL_VERSION=300)
check_include_file_cxx(level_zero/layers/zel_tracing_api.h has_level_zero)
if(NOT has_opencl OR NOT has_level_zero OR NOT cxx_std_17 IN_LIST CMAKE_CXX_COMPILE_FEATURES)
  message(STATUS "Tracers: left out; they need C++17 and the headers of OpenCL and Level Zero")
  return()
endif()

set(CMAKE_CXX_STANDARD 17)
add_compile_definitions(CL_TARGET_OPENCL_VERSION=300)
xprof_library(target/inject/client LINKS ${CMAKE_DL_LIBS})
xprof_library(gpu/common)
link_libraries(xprof_gpu_common)

file(GLOB tracer_sources CONFIGURE_DEPENDS opencl/*.cpp level_zero/*.cpp ../target/inject/itt/*.cpp)
add_library(xprof-tracer MODULE ${tracer_sources})
file(GLOB preload_sources CONFIGURE_DEPENDS preload/*.cpp ../target/inject/preload/*.cpp)
add_library(xprof-preload MODULE ${preload_sources})
file(GLOB probe_sources CONFIGURE_DEPENDS probe/*.cpp)
add_executable(xprof-probe ${probe_sources})

if(XPROF_BUILDING_AGENT)
  # They carry their own C++ library and hide it, so that the app's, of whatever age, is left alone.
  foreach(name tracer preload probe)
    target_link_options(xprof-${name} PRIVATE -static-libstdc++ -Wl,--gc-sections,--exclude-libs,ALL,--build-id
                        -Wl,-z,nodelete,-z,defs $<$<CONFIG:Release>:-Wl,--strip-debug>)
  endforeach()
  target_link_options(xprof-tracer PRIVATE "-Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
  target_link_options(xprof-preload PRIVATE "-Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/preload/exports.map")
  foreach(name tracer preload)
    # Binding a call at its first use takes more stack than a signal handler may have.
    target_link_options(xprof-${name} PRIVATE -Wl,-z,now)
    set_target_properties(xprof-${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
  endforeach()
endif()
